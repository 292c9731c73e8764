//! The one text field. Its text goes to whoever opened it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::style::Style;
use tui_textarea::{CursorMove, DataCursor, TextArea, WrapMode};
use unicode_segmentation::UnicodeSegmentation;

use super::App;
use crate::base::text;
use crate::tui::context::{Field, FieldKind, Offer, Pick, Shortcut, stepped};
use crate::tui::routing::Prompt;
use crate::tui::screens::Move;
use crate::tui::theme::Role;

pub struct Editor {
    pub field: Field,
    pub area: TextArea<'static>,
    /// The offer under the cursor.
    pub chosen: usize,
}

impl Editor {
    pub fn text(&self) -> String {
        self.area.lines().join("\n")
    }

    /// An emoji or an accented letter may be several characters, which go and are passed as one.
    fn characters_passed_by(&self, key: KeyEvent) -> usize {
        let DataCursor(row, column) = self.area.cursor();
        let line = self.area.lines().get(row).map_or("", String::as_str);
        let caret = line.char_indices().nth(column).map_or(line.len(), |(at, _)| at);
        let symbol = match key.code {
            _ if !key.modifiers.is_empty() || self.area.is_selecting() => None,
            KeyCode::Backspace | KeyCode::Left => line[..caret].graphemes(true).next_back(),
            KeyCode::Delete | KeyCode::Right => line[caret..].graphemes(true).next(),
            _ => None,
        };
        symbol.map_or(1, |symbol| symbol.chars().count())
    }

    /// Whether Up and Down move in a list, and not in the text.
    pub fn has_list(&self) -> bool {
        !self.field.offers.is_empty() || self.field.kind == FieldKind::Filter
    }
}

impl App {
    /// Opens the field on its draft, if there is one.
    pub(super) fn open_editor(&mut self, mut field: Field) {
        let mut area = TextArea::default();
        area.set_cursor_line_style(Style::new());
        area.set_wrap_mode(WrapMode::WordOrGlyph);
        area.set_placeholder_text(field.example);
        area.set_placeholder_style(self.cx.theme[Role::Muted]);
        if let Some(draft) = field.subject.and_then(|subject| self.cx.drafts.get(subject)) {
            area.insert_str(text::printable(draft));
        }
        if let Some(template) = field.template.take() {
            if area.is_empty() {
                area.insert_str(text::printable(&template));
            }
            area.move_cursor(CursorMove::Jump(0, u16::MAX));
        }

        let typed = field.typed.take();
        let has_offers = !field.offers.is_empty();
        self.cx.last_key.expects_typing = false;
        self.editor = Some(Editor { field, area, chosen: 0 });
        match typed {
            Some(typed) => self.insert(&typed),
            None if has_offers => {}
            None => self.renew_offers(),
        }
    }

    pub(super) fn paste_into_editor(&mut self, text: &str) {
        match self.editor.as_ref().and_then(|editor| editor.field.on_paste.clone()) {
            Some(prompt) => self.answer_with(prompt, text.to_owned()),
            None => self.insert(text),
        }
    }

    /// Pasted text is text, never keys.
    pub(super) fn insert(&mut self, text: &str) {
        let Some(editor) = &mut self.editor else { return };
        // Terminals paste a line break as a carriage return.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        if editor.field.is_prose() {
            editor.area.insert_str(text::printable(&text));
        } else {
            editor.area.insert_str(text::printable(text.trim_matches('\n')).replace('\n', " "));
        }
        self.text_changed();
    }

    pub(super) fn edit(&mut self, key: KeyEvent) {
        self.cx.notices.drop_those_read();
        let Some(editor) = &mut self.editor else { return };
        let is_pressed = |shortcut: &&Shortcut| shortcut.key == key.into();
        if let Some(shortcut) = editor.field.shortcuts.iter().find(is_pressed) {
            let prompt = shortcut.prompt.clone();
            let text = editor.text();
            return self.answer_with(prompt, text);
        }

        match (key.code, key.modifiers) {
            (KeyCode::Esc, _) => self.leave_editor(),
            (KeyCode::Enter, _) if editor.field.kind == FieldKind::Document => self.insert("\n"),
            (KeyCode::Char('s'), KeyModifiers::CONTROL) => self.save_editor(),
            (KeyCode::Enter, KeyModifiers::ALT | KeyModifiers::SHIFT)
            | (KeyCode::Char('j'), KeyModifiers::CONTROL)
                if editor.field.is_prose() =>
            {
                self.insert("\n");
            }
            (KeyCode::Enter, _) | (KeyCode::Char('j' | 'm'), KeyModifiers::CONTROL) => {
                self.save_editor();
            }
            (KeyCode::Down | KeyCode::Tab, _) if editor.has_list() => self.move_in_list(1),
            (KeyCode::Up | KeyCode::BackTab, _) if editor.has_list() => self.move_in_list(-1),
            // This key works as in a shell; the field's own meaning for it is undo.
            (KeyCode::Char('u'), KeyModifiers::CONTROL) => {
                editor.area.delete_line_by_head();
                self.text_changed();
            }
            (KeyCode::Char(letter), _) if text::is_unprintable(letter) => {}
            _ => {
                let mut has_changed = false;
                for _ in 0..editor.characters_passed_by(key) {
                    has_changed |= editor.area.input(key);
                }
                if has_changed {
                    self.text_changed();
                }
            }
        }
    }

    fn move_in_list(&mut self, by: isize) {
        let Some(editor) = &mut self.editor else { return };
        editor.chosen = stepped(editor.chosen, by, editor.field.offers.len());
        if editor.field.kind == FieldKind::Filter {
            self.go(Move::List(by));
        }
    }

    fn text_changed(&mut self) {
        let Some(editor) = &self.editor else { return };
        if let Some(subject) = editor.field.subject {
            self.cx.drafts.set(subject, editor.text());
        } else if editor.field.kind == FieldKind::Filter {
            self.screens.get_mut(self.cx.screen).set_filter(&editor.text());
        }
        self.renew_offers();
    }

    fn renew_offers(&mut self) {
        let Some(editor) = &self.editor else { return };
        let typed = editor.text().trim().to_owned();
        match editor.field.prompt.clone() {
            Prompt::Screen(prompt) => {
                let offers = self.screens.offers(&mut self.cx, &prompt, &typed);
                self.set_offers(offers);
            }
            Prompt::Shell(prompt) => self.renew_own_offers(&prompt, typed),
            Prompt::Filter => {}
        }
    }

    pub(super) fn set_offers(&mut self, offers: Vec<Offer>) {
        if let Some(editor) = &mut self.editor {
            editor.field.offers = offers;
            editor.chosen = 0;
        }
    }

    pub(super) fn describe_offer(&mut self, label: &str, detail: String) {
        let mut offers = self.editor.iter_mut().flat_map(|editor| &mut editor.field.offers);
        if let Some(offer) = offers.find(|offer| offer.label == label) {
            offer.detail = detail;
        }
    }

    fn leave_editor(&mut self) {
        let Some(editor) = self.editor.take() else { return };
        if editor.field.kind == FieldKind::Filter {
            self.screens.get_mut(self.cx.screen).set_filter("");
        } else if let Some(subject) = editor.field.subject {
            self.tell_of_draft(subject);
        }
    }

    pub(super) fn choose(&mut self, index: usize) {
        if let Some(editor) = &mut self.editor {
            editor.chosen = index;
            self.save_editor();
        }
    }

    fn save_editor(&mut self) {
        let Some(editor) = &mut self.editor else { return };
        // What was wrong with the last answer is no longer news.
        self.cx.notices.refusal = None;
        let prompt = editor.field.prompt.clone();
        let text = match editor.field.offers.get(editor.chosen).map(|offer| &offer.pick) {
            None => editor.text().trim().to_owned(),
            Some(Pick::Text(text)) => text.clone(),
            Some(Pick::Send(_)) => {
                if let Pick::Send(message) = editor.field.offers.swap_remove(editor.chosen).pick {
                    self.cx.send(message);
                }
                self.editor = None;
                return;
            }
        };
        self.answer_with(prompt, text);
    }

    /// The editor stays open unless the prompt's owner lets it close.
    fn answer_with(&mut self, prompt: Prompt, text: String) {
        let editor = self.editor.take();
        let may_close = match prompt {
            Prompt::Screen(prompt) => self.screens.answer(&mut self.cx, prompt, text),
            Prompt::Shell(prompt) => {
                self.answer(prompt, text);
                true
            }
            Prompt::Filter => true,
        };
        if !may_close {
            self.editor = editor;
        }
    }
}
