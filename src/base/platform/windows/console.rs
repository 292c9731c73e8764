//! The console's input, which comes as records of keys that go down and up.

use std::io;
use std::time::{Duration, Instant};

use crossterm::event::{self, Event};

use super::keys::{self, Keyboard};
pub use super::screen::screen;

pub const CAN_SUSPEND: bool = false;
/// Nothing can wake the reader, so it looks up this often.
const POLL: Duration = Duration::from_millis(100);
/// Keys that follow each other within this time have come in one piece.
const AT_ONCE: Duration = Duration::from_millis(2);
/// A long paste comes in several pieces, with pauses between them.
const WITHIN_PASTE: Duration = Duration::from_millis(80);

#[derive(Default)]
pub struct Input {
    keyboard: Keyboard,
}

impl Input {
    /// Returns nothing if nothing has come for a while.
    pub fn read(&mut self) -> io::Result<Vec<Event>> {
        let mut burst = Vec::new();
        let mut has_more = event::poll(POLL)?;
        while has_more {
            burst.extend(self.keyboard.translate(event::read()?));
            let is_text = burst.last().and_then(keys::letter_of).is_some();
            has_more = is_text
                && if keys::is_paste(&burst) { event::poll(WITHIN_PASTE)? } else { has_next()? };
        }
        Ok(keys::with_paste_joined(burst))
    }
}

/// This spins, since the shortest wait that Windows offers would hold each key for 16 ms.
fn has_next() -> io::Result<bool> {
    let began = Instant::now();
    // A poll also comes back empty for a record that is no event, such as that of Shift.
    let mut tries = 0;
    while began.elapsed() < AT_ONCE || tries < keys::MOST_SILENT_RECORDS {
        if event::poll(Duration::ZERO)? {
            return Ok(true);
        }
        tries += 1;
    }
    Ok(false)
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
