//! What the Suites screen's background work sends back, and what the screen asks in the editor.

use std::collections::HashMap;

use super::catalogue::Catalogue;
use super::editing::OpenText;
use super::impact;
use super::import_preview::ImportPreview;
use crate::base::error::{Error, Result};
use crate::manual::cases::edit::Edited;
use crate::manual::cases::{Case, CaseKey, Selection};
use crate::manual::console_state::Subject;
use crate::manual::runs::{Outcome, RunId};
use crate::tui::widgets::case::Sheet;

pub enum Message {
    /// This is the catalogue as it was last indexed, with its version.
    Indexed(Result<(i64, Catalogue)>),
    /// The files have been checked. There is a catalogue only if they had changed.
    Checked(Result<Option<Catalogue>>),
    Reveal(CaseKey, Catalogue),
    Preview(Option<Sheet>),
    SearchReady(Result<()>),
    Results(Result<HashMap<CaseKey, Outcome>>),
    Continue(RunId),
    Saved(String, Catalogue),
    TextRead(OpenText),
    TextRefused {
        open: OpenText,
        text: String,
        error: Error,
    },
    Edited {
        edited: Edited,
        catalogue: Catalogue,
        draft: Option<Subject>,
    },
    EditUndone(usize, Catalogue),
    CaseWritten(Case),
    Impact(impact::News),
    ImportRefused {
        typed: String,
        error: Error,
    },
    ImportPrepared(Box<ImportPreview>),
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
    ColumnRole,
    RunName,
    Impact,

    SelectionName(Box<Selection>),
    Configurations(Box<Selection>),
    Assignees(Box<Selection>),

    Text(OpenText),
    DiscardText(OpenText),
    Priority(Vec<CaseKey>),
    Tags(Vec<CaseKey>),
    Suite(Vec<CaseKey>),
}
