//! Keys, pastes and the mouse, turned into actions.

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};

use super::App;
use crate::base::text;
use crate::tui::action::{Action, KeyContext};
use crate::tui::context::{Hit, ScreenId};
use crate::tui::keymap::Key;
use crate::tui::routing::TABS;
use crate::tui::screens::Move;

const WHEEL_LINES: isize = 3;

impl App {
    pub(super) fn on_input(&mut self, event: Event) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.on_key(key),
            Event::Paste(text) => self.on_paste(&text),
            Event::Mouse(mouse) => self.on_mouse(mouse),
            Event::Resize(..) => {
                self.cx.needs_draw = true;
                self.was_resized = true;
            }
            _ => {}
        }
    }

    fn on_key(&mut self, key: KeyEvent) {
        self.cx.needs_draw = true;
        let action = self.cx.keys.action(key.into(), self.key_context());
        // Esc and the next key of a burst arrive as one Alt key. Alt-b and Alt-f are what
        // Option-Left and Option-Right send, and must never become a verdict.
        if let KeyCode::Char(letter) = key.code
            && key.modifiers - KeyModifiers::SHIFT == KeyModifiers::ALT
            && action.is_none()
            && !matches!(letter, 'b' | 'f')
        {
            self.held.push_front(Event::Key(KeyCode::Char(letter).into()));
            return self.on_key(KeyCode::Esc.into());
        }
        let is_chord = key.modifiers.contains(KeyModifiers::CONTROL);
        match action {
            Some(action @ (Action::Quit | Action::Suspend | Action::Redraw)) if is_chord => {
                self.perform(action);
            }
            _ if self.editor.is_some() => self.edit(key),
            Some(action) => self.perform(action),
            None => self.explain_key(key.into()),
        }
    }

    /// Names the key that the tester probably meant, or the screen on which this one works.
    fn explain_key(&mut self, key: Key) {
        let keys = &self.cx.keys;
        let in_other_case =
            key.in_other_case().and_then(|other| keys.action(other, self.key_context()));
        let here =
            in_other_case.map(|action| format!("{} is {}", keys.hint(action), action.label()));
        let elsewhere = TABS.iter().filter(|tab| tab.id != self.cx.screen).find_map(|tab| {
            let action = keys.action(key, KeyContext::Screen(tab.id))?;
            Some(format!(
                "it is {} in {}, which {} shows",
                action.label(),
                tab.name,
                keys.hint(tab.action)
            ))
        });
        match text::non_blank(Vec::from_iter(here.into_iter().chain(elsewhere)).join(" · ")) {
            Some(hint) => self.cx.inform(format!("{key} does nothing here · {hint}")),
            None => self.tell_of_dead_key(&key.to_string()),
        }
    }

    fn on_paste(&mut self, text: &str) {
        self.cx.needs_draw = true;
        if self.editor.is_some() {
            return self.paste_into_editor(text);
        }
        if self.overlay.is_some() {
            return;
        }
        if self.cx.screen == ScreenId::Run {
            return self.screens.run.take_dropped(&mut self.cx, text.to_owned());
        }
        self.perform(Action::Filter);
        self.deliver();
        self.insert(text);
    }

    fn on_mouse(&mut self, mouse: MouseEvent) {
        let wheel = match mouse.kind {
            MouseEventKind::ScrollDown => Some(1),
            MouseEventKind::ScrollUp => Some(-1),
            MouseEventKind::Down(MouseButton::Left) => None,
            _ => return,
        };
        let Some(hit) = self.cx.geometry.hit(mouse.column, mouse.row) else { return };
        self.cx.needs_draw = true;
        match (wheel, hit) {
            (None, Hit::Offer(index)) => self.choose(index),
            (Some(by), Hit::Text | Hit::TextPart(_)) => self.scroll(by * WHEEL_LINES),
            _ if self.editor.is_some() => {}
            (None, Hit::Action(action)) => self.perform(action),
            (None, Hit::TextPart(part)) => self.go(Move::ClickText(part)),
            (None, Hit::Row(list, row)) => self.go(Move::Click(list, row)),
            (Some(by), Hit::Row(list, _)) => self.go(Move::Wheel(list, by)),
            _ => {}
        }
    }
}
