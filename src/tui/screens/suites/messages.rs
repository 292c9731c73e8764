//! What the Suites screen's background work sends back, and what the screen asks in the editor.

use super::catalogue::Catalogue;
use crate::base::error::{Error, Result};
use crate::manual::cases::{Case, CaseKey};
use crate::manual::runs::RunId;
use crate::tui::widgets::case::Sheet;

pub enum Message {
    /// This is the catalogue as it was last indexed, with its version.
    Indexed(Result<(i64, Catalogue)>),
    /// The files have been checked. There is a catalogue only if they had changed.
    Checked(Result<Option<Catalogue>>),
    Reveal(CaseKey, Catalogue),
    Preview(Option<Sheet>),
    Continue(RunId),
    CaseWritten(Case),
    ImportRefused {
        typed: String,
        error: Error,
    },
    ConfirmImport(String),
    Imported {
        tally: String,
        first: Option<CaseKey>,
    },
}

#[derive(Clone)]
pub enum Prompt {
    SuiteForCase,
    Case { suite: String },
    Import,
}
