//! Changing cases: the text of one, or the priority, tags or suite of many.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::catalogue::Catalogue;
use super::loading;
use super::messages::{Message, Prompt};
use super::state::Suites;
use crate::base::error::{Code, Error};
use crate::base::hash::ContentHash;
use crate::base::text;
use crate::manual::cases::edit::{self, Edit, Edited};
use crate::manual::cases::{CaseKey, Priority};
use crate::manual::console_state::Subject;
use crate::tui::action::Action;
use crate::tui::context::{Context, Field, FieldKind, Offer, ScreenId};

/// A case whose text is in the editor.
#[derive(Clone)]
pub struct OpenText {
    key: CaseKey,
    /// This is the text that its file had.
    was: String,
}

impl OpenText {
    /// A draft belongs to one version of the file, so that it never undoes a later change.
    fn subject(&self) -> Subject {
        Subject::CaseText(ContentHash::of(format!("{}\n{}", self.key, self.was)))
    }
}

pub fn edit_text(cx: &mut Context, key: CaseKey) {
    cx.hold_for(move |ws| Ok(Message::TextRead(OpenText { was: edit::body(ws, &key)?, key })));
}

pub fn show_text(cx: &mut Context, open: OpenText) {
    let revert = KeyEvent::new(KeyCode::Char('r'), KeyModifiers::CONTROL);
    let field = Field::new(Prompt::Text(open.clone()), format!("Edit {}", open.key.id), "save")
        .kind(FieldKind::Document)
        .draft(open.subject())
        .shortcut(revert, "discard", Prompt::DiscardText(open.clone()));
    cx.ask(Field { template: Some(open.was), ..field });
}

pub fn discard_text(cx: &mut Context, open: &OpenText) {
    cx.drafts.clear(open.subject());
    cx.inform(format!("{} is as it was.", open.key.id));
}

pub fn reopen_text(cx: &mut Context, open: OpenText, text: String, error: &Error) {
    cx.drafts.set(open.subject(), text);
    show_text(cx, open);
    match error.code {
        Code::SourceChanged => {
            cx.warn("Its file has changed meanwhile · Ctrl-S again replaces that change")
        }
        _ => cx.refuse(error),
    }
}

pub fn priorities_like(typed: &str) -> Vec<Offer> {
    let names = Priority::ALL.into_iter().map(Priority::name);
    names.filter(|name| name.starts_with(&typed.to_lowercase())).map(Offer::text).collect()
}

impl Suites {
    pub(super) fn save_text(&self, cx: &mut Context, open: OpenText, text: String) {
        let is_searching = !self.query.is_empty();
        cx.hold_for(move |ws| {
            Ok(match edit::replace_body(ws, &open.key, &open.was, &text) {
                Ok(edited) => {
                    let catalogue = loading::load_for(ws, is_searching)?;
                    Message::Edited { edited, catalogue, draft: Some(open.subject()) }
                }
                Err(error) => {
                    let was = edit::body(ws, &open.key).unwrap_or(open.was);
                    Message::TextRefused { open: OpenText { was, key: open.key }, text, error }
                }
            })
        });
    }

    /// Gives the selection or else the case under the cursor; in the tree, all that is listed.
    fn cases_to_edit(&self) -> Vec<CaseKey> {
        match self.current() {
            _ if !self.selection.is_empty() => self.selection.iter().cloned().collect(),
            Some(case) if self.is_on_cases => vec![case.key.clone()],
            _ => self.listed_keys().cloned().collect(),
        }
    }

    pub(super) fn ask_edit(&self, cx: &mut Context, action: Action) {
        let keys = self.cases_to_edit();
        let cases = match &keys[..] {
            [] => return cx.inform("There is no case here."),
            [only] => only.id.clone(),
            several => text::counted(several.len(), "case"),
        };
        cx.ask(match action {
            Action::SetPriority => {
                Field::new(Prompt::Priority(keys), format!("Priority of {cases}"), "set")
            }
            Action::SetTags => Field::new(Prompt::Tags(keys), format!("Tags of {cases}"), "change")
                .example("smoke, -draft adds the first and removes the second"),
            _ => Field::new(Prompt::Suite(keys), format!("Move {cases} to"), "move")
                .example("a suite, new or not, such as checkout/cards"),
        });
    }

    pub(super) fn apply_edit(&self, cx: &mut Context, keys: Vec<CaseKey>, change: Edit) {
        let is_searching = !self.query.is_empty();
        cx.hold_for(move |ws| {
            let edited = edit::apply(ws, &keys, &change)?;
            Ok(Message::Edited {
                edited,
                catalogue: loading::load_for(ws, is_searching)?,
                draft: None,
            })
        });
    }

    pub(super) fn take_edited(&mut self, cx: &mut Context, edited: Edited, catalogue: Catalogue) {
        self.take_catalogue(cx, catalogue);
        self.selection.clear();
        if edited.keys.is_empty() {
            return cx.inform("Nothing had to change.");
        }
        let cases = text::counted(edited.keys.len(), "case");
        match cx.screen {
            ScreenId::Suites => {
                cx.inform(format!("Changed {cases} · {} undoes", cx.key(Action::Undo)))
            }
            _ => cx.inform("The case is saved."),
        }
        self.undoable.push(edited);
    }

    /// Returns whether there was an edit to take back.
    pub(super) fn undo_edit(&mut self, cx: &mut Context) -> bool {
        let Some(edited) = self.undoable.pop() else { return false };
        let is_searching = !self.query.is_empty();
        cx.hold_for(move |ws| {
            let count = edited.keys.len();
            edited.undo(ws)?;
            Ok(Message::EditUndone(count, loading::load_for(ws, is_searching)?))
        });
        true
    }
}
