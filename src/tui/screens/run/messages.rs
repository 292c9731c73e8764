//! What the Run screen's background work sends back, and what the screen asks in the editor.

use std::path::PathBuf;

use crate::base::error::Result;
use crate::base::store::batch::Batch;
use crate::base::workspace::Workspace;
use crate::manual::bundle::Merged;
use crate::manual::cases::Case;
use crate::manual::console_state::{self, Place, Subject};
use crate::manual::runs::{
    self, AttemptRef, Change, EntryId, Estimates, EventId, Evidence, Recording, Revision, Run,
    RunId, Started,
};
use crate::services::jobs::JobId;
use crate::trackers::{Destination, Sent, Service};
use crate::tui::context::Offer;
use crate::tui::widgets::case::Sheet;

/// The step of an attempt that a note or evidence is bound to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Spot {
    pub run: RunId,
    pub target: AttemptRef,
    pub step: Option<usize>,
}

impl Spot {
    /// Gives a name such as `TC-104, step 2`.
    pub fn name(self, run: &Run) -> String {
        let case = run.name_of(self.target.entry);
        match self.step {
            Some(step) => format!("{case}, step {step}"),
            None => case,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct NoteFor {
    pub spot: Spot,
    /// The verdict that the note gives the reason for.
    pub explains: Option<EventId>,
    pub moves_on: bool,
}

/// A run, and where this person left it.
pub struct Opened {
    pub run: Run,
    pub place: Option<Place>,
}

impl Opened {
    pub fn load(ws: &Workspace, id: RunId) -> Result<Self> {
        let run = runs::load(ws, id)?;
        let place = console_state::place(ws, ws.project().user_name(), id)?;
        Ok(Self { run, place })
    }
}

/// The store's answer to a change that is already on screen.
pub struct Commit {
    pub run: RunId,
    pub request: EventId,
    pub change: Change,
    /// A finalized run comes with the promise that its reports will be written.
    pub result: Result<(Run, Option<Batch>)>,
    /// Why a recording could not follow the review of its verdict.
    pub recording_error: Option<crate::base::error::Error>,
}

pub enum EvidenceSource {
    Clipboard,
    NewestScreenshot,
    Path(String),
    Command(String),
}

/// What is made of a run once every change so far has committed.
pub enum Output {
    Report,
    AuditTrail,
    Bundle,
    Bug { service: Service, target: AttemptRef, draft: String },
    Publication(Destination),
}

pub enum Message {
    Started(Started),
    Opened(Opened),
    /// Someone else has started this run.
    Announced(Opened),
    /// The agent that the tester follows has gone to this run.
    Followed(Opened),
    Estimated(RunId, Estimates),
    Sheets(RunId, Result<Vec<(EntryId, Sheet)>>),
    Committed(Commit),
    NextCase(Option<EntryId>),
    /// The attempt is to take this text. There is none if the case has not been edited.
    Revised(RunId, AttemptRef, Option<Revision>),

    AskEvidence(Spot),
    Attach(Spot, EvidenceSource),
    Fetched {
        spot: Spot,
        was_command: bool,
        evidence: Result<Evidence>,
    },
    /// This text was pasted on the case, and names no file.
    Pasted(String),

    BugSaved(Spot, PathBuf),
    BugFiled {
        subject: Subject,
        draft: String,
        sent: Sent,
    },
    Trackers(Spot, Vec<Offer>),
    Published(Sent),

    Produce(Run, Output),
    /// The finalized run's reports can now be written without waiting for the team's server.
    EvidenceFetched(RunId, Option<Batch>),
    ReportsWritten(PathBuf),
    OpenReport(PathBuf),
    Merged(Merged),
    CaseFiles(Vec<Case>),
    AutomationStarted(Vec<JobId>),
    Browser(super::browser::News),
}

#[derive(Clone)]
pub enum Prompt {
    Note(NoteFor),
    NoteThenEvidence(NoteFor),
    PasteIntoNote(Spot),
    Failures(RunId, Recording),
    NoteForCase,
    Evidence(Spot),
    Assignee(RunId, Vec<EntryId>),

    Bug(Spot),
    CopyBug,
    BugToTracker(Spot),
    BugTracker(Spot),
    BugReference(Spot),
    Destination(RunId),

    Charter,
    Minutes { mission: String },
    Bundle,
    CancelReason(RunId),
    RerunStatuses(RunId),
}
