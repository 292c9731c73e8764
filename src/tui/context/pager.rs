//! A text to read at length, which covers the screen.

use std::cell::RefCell;

use ratatui::text::Line;

use crate::tui::action::Action;
use crate::tui::routing::Routed;
use crate::tui::theme::Role;

/// Text that wraps beside its lead.
pub struct Paragraph {
    pub lead: String,
    pub lead_role: Role,
    pub text: String,
    pub role: Role,
}

impl Paragraph {
    pub fn new(lead: impl Into<String>, lead_role: Role, text: impl Into<String>) -> Self {
        Self { lead: lead.into(), lead_role, text: text.into(), role: Role::Text }
    }

    pub fn styled(text: impl Into<String>, role: Role) -> Self {
        Self { role, ..Self::new("", role, text) }
    }

    pub fn plain(text: impl Into<String>) -> Self {
        Self::styled(text, Role::Text)
    }

    /// A heading follows an empty line.
    pub fn heading(text: impl Into<String>) -> [Self; 2] {
        [Self::plain(""), Self::styled(text, Role::Strong)]
    }
}

/// The lines for one width are kept, since a long text is slow to wrap.
#[derive(Default)]
pub struct Wrapped {
    pub width: u16,
    pub lines: Vec<Line<'static>>,
}

pub struct Pager {
    pub title: String,
    pub paragraphs: Vec<Paragraph>,
    pub top: usize,
    /// What opens outside, from the project's root.
    pub file: Option<String>,
    /// The footer offers this action.
    pub action: Option<Action>,
    /// The action closes the pager and sends this.
    pub on_action: Option<Box<Routed>>,
    pub wrapped: RefCell<Wrapped>,
}

impl Pager {
    pub fn new(title: impl Into<String>, paragraphs: impl IntoIterator<Item = Paragraph>) -> Self {
        let paragraphs = paragraphs.into_iter().skip_while(|paragraph| paragraph.text.is_empty());
        Self {
            title: title.into(),
            paragraphs: paragraphs.collect(),
            top: 0,
            file: None,
            action: None,
            on_action: None,
            wrapped: RefCell::default(),
        }
    }

    pub fn confirming(self, action: Action, message: impl Into<Routed>) -> Self {
        Self { action: Some(action), on_action: Some(Box::new(message.into())), ..self }
    }
}
