//! How a screen describes the text field that it wants the editor to open.

use crossterm::event::KeyEvent;

use crate::manual::console_state::Subject;
use crate::tui::keymap::Key;
use crate::tui::routing::{Prompt, Routed};

/// It decides the field's height and look.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FieldKind {
    Plain,
    Filter,
    /// The offers are the hits of a search.
    Search,
    /// The preface is a question from an agent.
    Reply,
    /// The text is a note on a case.
    Note,
    /// The field starts at several lines and grows.
    Tall,
    /// The field takes the whole screen.
    Page,
    /// It is a page in which Enter breaks the line, and Ctrl-S saves.
    Document,
}

/// A key that answers another prompt with the field's text.
pub struct Shortcut {
    pub key: Key,
    pub label: &'static str,
    pub prompt: Prompt,
}

pub struct Field {
    pub prompt: Prompt,
    pub title: String,
    /// What Enter does, for the footer.
    pub verb: &'static str,
    pub kind: FieldKind,
    /// Prose is kept as a draft under this subject, and may have several lines.
    pub subject: Option<Subject>,
    /// It is shown above the field.
    pub preface: String,
    /// It is shown in the empty field.
    pub example: &'static str,
    /// It goes into the field as if the tester had typed it.
    pub typed: Option<String>,
    /// It fills a field that has no draft, and becomes the draft only once it is edited.
    pub template: Option<String>,
    pub offers: Vec<Offer>,
    pub shortcuts: Vec<Shortcut>,
    /// A paste answers this prompt, in place of going into the field.
    pub on_paste: Option<Prompt>,
}

impl Field {
    pub fn new(prompt: impl Into<Prompt>, title: impl Into<String>, verb: &'static str) -> Self {
        Self {
            prompt: prompt.into(),
            title: title.into(),
            verb,
            kind: FieldKind::Plain,
            subject: None,
            preface: String::new(),
            example: "",
            typed: None,
            template: None,
            offers: Vec::new(),
            shortcuts: Vec::new(),
            on_paste: None,
        }
    }

    pub fn kind(self, kind: FieldKind) -> Self {
        Self { kind, ..self }
    }

    pub fn draft(self, subject: Subject) -> Self {
        Self { subject: Some(subject), ..self }
    }

    pub fn preface(self, preface: &str) -> Self {
        Self { preface: preface.into(), ..self }
    }

    pub fn example(self, example: &'static str) -> Self {
        Self { example, ..self }
    }

    pub fn typed(self, text: &str) -> Self {
        Self { typed: Some(text.into()), ..self }
    }

    pub fn offers(self, offers: Vec<Offer>) -> Self {
        Self { offers, ..self }
    }

    pub fn shortcut(
        mut self,
        key: KeyEvent,
        label: &'static str,
        prompt: impl Into<Prompt>,
    ) -> Self {
        self.shortcuts.push(Shortcut { key: key.into(), label, prompt: prompt.into() });
        self
    }

    pub fn is_prose(&self) -> bool {
        self.subject.is_some()
    }
}

/// What choosing an offer does.
pub enum Pick {
    /// The prompt is answered with this text.
    Text(String),
    Send(Routed),
}

/// A ready answer, listed under the field.
pub struct Offer {
    pub label: String,
    pub detail: String,
    pub pick: Pick,
}

impl Offer {
    pub fn text(text: &str) -> Self {
        Self { label: text.into(), detail: String::new(), pick: Pick::Text(text.into()) }
    }

    pub fn sending(label: impl Into<String>, message: impl Into<Routed>) -> Self {
        Self { label: label.into(), detail: String::new(), pick: Pick::Send(message.into()) }
    }
}

/// Offers the names that contain what is typed, and then the typed text if it is none of them.
pub fn completions<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Vec<Offer> {
    let lower = typed.to_lowercase();
    let mut names: Vec<_> =
        names.into_iter().filter(|name| name.to_lowercase().contains(&lower)).collect();
    names.sort_by_key(|name| name.to_lowercase() != lower);

    let is_new = !typed.is_empty() && names.first().is_none_or(|name| name.to_lowercase() != lower);
    let new = is_new.then(|| Offer { detail: "new".into(), ..Offer::text(typed) });
    names.into_iter().map(Offer::text).chain(new).collect()
}
