//! The console's input, which comes as records of keys that go down and up.

use std::io;
use std::time::{Duration, Instant};

use crossterm::event::{self, Event, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use crossterm_winapi::{Console, EventFlags, Handle, InputRecord, KeyEventRecord};

use super::keys::{self, Keyboard, Stroke};
pub use super::screen::screen;

pub const CAN_SUSPEND: bool = false;
/// A read that waits could not be called off when an editor is to have the keys, so this one looks.
const LOOK_AGAIN: Duration = Duration::from_millis(4);
const POLL: Duration = Duration::from_millis(100);
/// A long paste comes in several pieces, with pauses between them.
const WITHIN_PASTE: Duration = Duration::from_millis(80);
/// The bits of a record's state, for the right key and the left one.
const MODIFIERS: [(u32, KeyModifiers); 3] =
    [(0x03, KeyModifiers::ALT), (0x0c, KeyModifiers::CONTROL), (0x10, KeyModifiers::SHIFT)];

#[derive(Default)]
pub struct Input {
    keyboard: Keyboard,
    has_begun: bool,
}

impl Input {
    /// Returns nothing if nothing has come for a while.
    pub fn read(&mut self) -> io::Result<Vec<Event>> {
        let console = Console::from(Handle::current_in_handle()?);
        let mut burst = Vec::new();
        // Wine's console reads its terminal only once a program has waited for it, as this does.
        if !std::mem::replace(&mut self.has_begun, true) && event::poll(Duration::ZERO)? {
            // The Enter that started testdeck may come up only now.
            burst.extend(Some(event::read()?).filter(|first| !first.is_key_release()));
        }
        let mut records = records_within(&console, POLL)?;
        while !records.is_empty() {
            burst.extend(records.into_iter().filter_map(|record| self.event(record)));
            let patience = if keys::is_paste(&burst) { WITHIN_PASTE } else { Duration::ZERO };
            records = records_within(&console, patience)?;
        }
        Ok(keys::with_paste_joined(burst))
    }

    fn event(&mut self, record: InputRecord) -> Option<Event> {
        match record {
            InputRecord::KeyEvent(key) => self.keyboard.translate(stroke(&key)),
            InputRecord::MouseEvent(mouse) => mouse_event(&mouse).map(Event::Mouse),
            InputRecord::WindowBufferSizeEvent(_) => {
                crossterm::terminal::size().ok().map(|(columns, rows)| Event::Resize(columns, rows))
            }
            InputRecord::FocusEvent(_) | InputRecord::MenuEvent(_) => None,
        }
    }
}

fn records_within(console: &Console, time: Duration) -> io::Result<Vec<InputRecord>> {
    let began = Instant::now();
    loop {
        let records = console.read_console_input()?;
        if !records.is_empty() || began.elapsed() >= time {
            return Ok(records);
        }
        std::thread::sleep(LOOK_AGAIN);
    }
}

fn stroke(record: &KeyEventRecord) -> Stroke {
    let held = MODIFIERS.into_iter().filter(|(bits, _)| record.control_key_state.has_state(*bits));
    Stroke {
        is_down: record.key_down,
        key: record.virtual_key_code,
        unit: record.u_char,
        modifiers: held.map(|(_, modifier)| modifier).collect(),
    }
}

/// Only clicks and the wheel mean anything to the console.
fn mouse_event(record: &crossterm_winapi::MouseEvent) -> Option<MouseEvent> {
    let buttons = record.button_state;
    let kind = match record.event_flags {
        EventFlags::PressOrRelease | EventFlags::DoubleClick if buttons.left_button() => {
            MouseEventKind::Down(MouseButton::Left)
        }
        EventFlags::MouseWheeled if buttons.scroll_down() => MouseEventKind::ScrollDown,
        EventFlags::MouseWheeled => MouseEventKind::ScrollUp,
        _ => return None,
    };
    let place = record.mouse_position;
    let (column, row) = u16::try_from(place.x).ok().zip(u16::try_from(place.y).ok())?;
    Some(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE })
}

pub fn wake_reader() {}

/// The console drops the marks around a paste, so none are asked for.
pub fn mark_pastes(_is_wanted: bool) -> io::Result<()> {
    Ok(())
}

/// Whether the console takes escape sequences, which this also asks it to.
pub fn takes_escapes() -> bool {
    crossterm::ansi_support::supports_ansi()
}

pub fn suspend() {}
