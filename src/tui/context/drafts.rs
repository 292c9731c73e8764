//! The tester's drafts, and which of them the store does not have yet.

use std::collections::HashMap;

use crate::base::error::{Error, Result};
use crate::manual::console_state::{self, DraftEdit, Subject};

#[derive(Default)]
pub struct Drafts {
    pub texts: console_state::Drafts,
    /// For each draft that has changed, the text that the store last had from this console.
    unsaved: HashMap<Subject, String>,
    /// It is set when saving failed, until there is a reason to try again.
    pub error: Option<Error>,
    saves_under_way: usize,
}

impl Drafts {
    pub fn get(&self, subject: Subject) -> Option<&String> {
        self.texts.get(&subject)
    }

    pub fn set(&mut self, subject: Subject, text: String) {
        let before = if text.trim().is_empty() {
            self.texts.remove(&subject)
        } else {
            self.texts.insert(subject, text)
        };
        self.unsaved.entry(subject).or_insert(before.unwrap_or_default());
        self.error = None;
    }

    pub fn clear(&mut self, subject: Subject) {
        self.set(subject, String::new());
    }

    pub fn is_saving(&self) -> bool {
        self.saves_under_way > 0
    }

    pub fn has_unsaved(&self) -> bool {
        !self.unsaved.is_empty()
    }

    pub fn unsaved_texts(&self) -> impl Iterator<Item = &String> {
        self.unsaved.keys().filter_map(|subject| self.texts.get(subject))
    }

    /// Takes what is to be saved now. The caller reports back to [`Self::end_save`].
    pub fn begin_save(&mut self) -> Option<Vec<DraftEdit>> {
        if self.unsaved.is_empty() || self.error.is_some() {
            return None;
        }
        self.saves_under_way += 1;
        let edit = |(subject, before)| {
            let after = self.texts.get(&subject).cloned().unwrap_or_default();
            DraftEdit { subject, before, after }
        };
        Some(self.unsaved.drain().map(edit).collect())
    }

    /// Drafts that fail to be saved are tried again after the next edit, and on leaving.
    pub fn end_save(&mut self, edits: Vec<DraftEdit>, saved: Result<()>) {
        self.saves_under_way -= 1;
        if let Err(error) = saved {
            self.unsaved.extend(edits.into_iter().map(|edit| (edit.subject, edit.before)));
            self.error = Some(error);
        }
    }
}
