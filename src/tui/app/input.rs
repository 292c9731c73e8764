//! Keys, pastes and the mouse, turned into actions.

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};

use super::Pane;
use super::session::Arrival;
use super::{App, Purpose};
use crate::manual::pairing::Screen;
use crate::tui::action::Action;
use crate::tui::view::Hit;

const WHEEL_LINES: isize = 3;

impl App {
    pub(super) fn on_input(&mut self, event: Event) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.on_key(key),
            Event::Paste(text) => self.on_paste(&text),
            Event::Mouse(mouse) => self.on_mouse(mouse),
            Event::Resize(..) => (self.needs_draw, self.was_resized) = (true, true),
            _ => {}
        }
    }

    fn on_key(&mut self, key: KeyEvent) {
        self.needs_draw = true;
        let action = self.keys.action(key.into(), self.context());
        // Esc and the next key of a burst arrive as one Alt key. Alt-b and Alt-f are what
        // Option-Left and Option-Right send, and must never become a verdict.
        if let KeyCode::Char(c) = key.code
            && key.modifiers - KeyModifiers::SHIFT == KeyModifiers::ALT
            && action.is_none()
            && !matches!(c, 'b' | 'f')
        {
            self.held.push_front(Event::Key(KeyCode::Char(c).into()));
            return self.on_key(KeyCode::Esc.into());
        }
        let is_chord = key.modifiers.contains(KeyModifiers::CONTROL);
        match action {
            Some(action @ (Action::Quit | Action::Suspend | Action::Redraw)) if is_chord => {
                self.perform(action);
            }
            _ if self.editor.is_some() => self.edit(key),
            Some(action) => self.perform(action),
            None => {}
        }
    }

    fn on_paste(&mut self, text: &str) {
        self.needs_draw = true;
        if let Some(Purpose::Note(note)) = self.editor.as_ref().map(|editor| &editor.purpose) {
            self.paste_into_note(note.spot, text.to_owned());
        } else if self.editor.is_some() {
            self.insert(text);
        } else if self.screen == Screen::Run && self.overlay.is_none() && self.session.is_some() {
            self.take_dropped(text.to_owned());
        } else if self.screen != Screen::Run && self.overlay.is_none() {
            self.perform(Action::Filter);
            self.insert(text);
        }
    }

    fn on_mouse(&mut self, mouse: MouseEvent) {
        let wheel = match mouse.kind {
            MouseEventKind::ScrollDown => Some(1),
            MouseEventKind::ScrollUp => Some(-1),
            MouseEventKind::Down(MouseButton::Left) => None,
            _ => return,
        };
        let Some(hit) = self.geometry.hit(mouse.column, mouse.row) else { return };
        self.needs_draw = true;
        match (wheel, hit) {
            (None, Hit::Offer(index)) => self.choose(index),
            (Some(by), Hit::Text | Hit::Step(_)) => self.scroll(by * WHEEL_LINES),
            _ if self.editor.is_some() => {}
            (None, Hit::Action(action)) => self.perform(action),
            (Some(by), Hit::Entry(_)) => self.change_case(by),
            (None, Hit::Entry(id)) => self.jump(id, Arrival::ByHand),
            (None, Hit::Step(step)) => {
                if let Some(session) = self.at_work() {
                    session.set_step(step);
                }
            }
            (_, Hit::Group(row) | Hit::Case(row)) => {
                self.suites.is_on_cases = matches!(hit, Hit::Case(_));
                match wheel {
                    Some(by) => self.suites.move_by(by),
                    None => self.suites.move_to(row),
                }
            }
            (Some(by), Hit::Suggestion(_)) => self.healing.move_by(by),
            (None, Hit::Suggestion(row)) => self.healing.move_to(row),
            (Some(by), Hit::Job(_)) => self.fleet.move_by(Pane::Jobs, by),
            (None, Hit::Job(row)) => self.fleet.move_to(Pane::Jobs, row),
            (Some(by), Hit::Failure(_)) => self.fleet.move_by(Pane::Failures, by),
            (None, Hit::Failure(row)) => self.fleet.move_to(Pane::Failures, row),
            (Some(by), Hit::PastRun(_)) => self.history.move_by(by),
            (None, Hit::PastRun(row)) => self.history.move_to(row),
            _ => {}
        }
    }
}
