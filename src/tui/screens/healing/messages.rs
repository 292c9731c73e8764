//! What the Healing screen's background work sends back, and what the screen asks in the editor.

use super::preview::Preview;
use crate::base::error::Result;
use crate::healing::{Suggestion, SuggestionId};

pub enum Loaded {
    /// Only this count is read while another screen is in sight.
    Pending(usize),
    All(Vec<Suggestion>),
}

#[derive(Clone, Copy)]
pub enum Decision {
    Approve,
    Reject,
}

pub struct Decided {
    pub decision: Decision,
    pub chosen: Vec<Suggestion>,
    /// The cursor goes on to this suggestion.
    pub next: Option<SuggestionId>,
    pub all: Vec<Suggestion>,
}

pub enum Message {
    Loaded(Result<Loaded>),
    Preview(Preview),
    Decided(Decided),
    Undone {
        what: String,
        ids: Vec<SuggestionId>,
        all: Vec<Suggestion>,
    },
    Verified {
        asked: Vec<SuggestionId>,
        judged: Result<Vec<Suggestion>>,
    },
    SelectorChecked {
        id: SuggestionId,
        typed: String,
        changed: Result<Suggestion>,
        all: Vec<Suggestion>,
    },
}

#[derive(Clone)]
pub enum Prompt {
    Selector(SuggestionId),
}
