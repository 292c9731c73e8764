//! What a screen may ask of the shell, or through it of another screen.

use std::path::PathBuf;

use super::field::Field;
use super::pager::Pager;
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::manual::cases::CaseKey;
use crate::manual::docs::{self, Passage};
use crate::manual::pairing::Screen as ScreenId;
use crate::manual::runs::history::RunSummary;
use crate::manual::runs::{EntryId, RunId, Source};
use crate::services::jobs::JobId;
use crate::tui::action::Action;

/// What only the event loop can do. Keys wait until it is done.
#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    Quit,
    Suspend,
    Redraw,
    Edit(PathBuf),
    /// The editor opens the file at a line.
    EditAt(PathBuf, u32),
    Copy(String),
}

pub enum Request {
    Effect(Effect),
    Show(ScreenId),
    Inform(String),
    Warn(String),
    /// The console has changed the store, and reads it anew without waiting to be told.
    Refresh,
    TellOfChangedCases,

    Ask(Field),
    /// The text goes into the open editor.
    Insert(String),
    /// The detail goes beside the open editor's offer with that label.
    DescribeOffer {
        label: &'static str,
        detail: String,
    },
    Read(Pager),
    /// Without any passage, the shell asks what to search for.
    ReadDocs(Vec<Result<Passage>>),
    ShowEvidence(EntryId),

    // These go to the Run screen.
    StartRun {
        source: Source,
        name: Option<String>,
    },
    OpenRun(RunId),
    ActOnRun {
        action: Action,
        run: Option<RunSummary>,
        compare_with: Option<RunId>,
    },

    // These go to the Suites screen.
    WriteCase,
    EditCase(CaseKey),
    DeselectCases,

    /// The Fleet screen tells when these jobs end.
    AwaitJobs(Vec<JobId>),
}

impl Request {
    /// Reads the passages behind a case's source references.
    pub fn read_docs(ws: &Workspace, references: &[String]) -> Self {
        Self::ReadDocs(references.iter().map(|reference| docs::passage(ws, reference)).collect())
    }

    pub fn edit(file: PathBuf) -> Self {
        Self::Effect(Effect::Edit(file))
    }
}
