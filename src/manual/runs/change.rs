//! What can happen in a run. This is the stored format: a released kind never changes its
//! meaning, and a new field needs a default.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::observation::Observation;
use super::plan::{Plan, Revision};
use crate::base::blobs::Evidence;
use crate::base::error::{Result, refuse};
use crate::base::hash::ContentHash;
use crate::base::store::journal::{Event, EventId};

pub type RunEvent = Event<Change>;

/// A position in a run's plan.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EntryId(pub usize);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AttemptRef {
    pub entry: EntryId,
    /// Attempts are numbered from 1.
    pub attempt: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Passed,
    Failed,
    Blocked,
    Skipped,
}

impl Outcome {
    /// Of two results that make up one, this counts.
    pub fn worse(self, other: Self) -> Self {
        std::cmp::max_by_key(self, other, |outcome| outcome.gravity())
    }

    pub const ALL: [Self; 4] = [Self::Passed, Self::Failed, Self::Blocked, Self::Skipped];

    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Blocked => "blocked",
            Self::Skipped => "skipped",
        }
    }

    /// Failed or blocked: the case must be tested again.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Blocked)
    }

    /// A worse outcome has a higher number.
    pub(super) fn gravity(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Skipped => 1,
            Self::Blocked => 2,
            Self::Failed => 3,
        }
    }

    pub fn parse(name: &str) -> Result<Self> {
        match Self::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(name.trim())) {
            Some(outcome) => Ok(outcome),
            None => refuse!(
                InvalidStatus,
                "`{name}` is no verdict; use passed, failed, blocked or skipped"
            ),
        }
    }
}

/// One verdict, on one attempt or on many.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    pub outcome: Outcome,
    pub targets: Vec<AttemptRef>,
    /// Where it is only a proposal. The rules move targets here; callers leave it empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub proposals: Vec<AttemptRef>,
    /// The step, from 1, that gets the same outcome.
    pub step: Option<usize>,
    pub note: Option<String>,
    /// If this is unset, the rules take the time since this actor began the attempt.
    pub duration_ms: Option<u64>,
    /// The time of the newest verdict on these cases, in any run, that its writer had, or the
    /// epoch if there was none. It keeps their order when a clock is set back. The ledger sets it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follows: Option<Timestamp>,
}

impl Recording {
    pub fn new(outcome: Outcome, targets: Vec<AttemptRef>) -> Self {
        Self {
            outcome,
            targets,
            proposals: Vec::new(),
            step: None,
            note: None,
            duration_ms: None,
            follows: None,
        }
    }

    /// `at`, or the moment after the verdict that this one follows, whichever is later.
    pub(super) fn ordered_at(&self, at: Timestamp) -> Timestamp {
        let just_after =
            |earlier: Timestamp| earlier.checked_add(SignedDuration::from_millis(1)).ok();
        self.follows.and_then(just_after).map_or(at, |earliest| at.max(earliest))
    }
}

/// A verdict under review.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub target: AttemptRef,
    pub verdict: EventId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "data")]
pub enum Change {
    #[serde(rename = "run_started.v1")]
    Start(Arc<Plan>),
    #[serde(rename = "run_paused.v1")]
    Pause,
    #[serde(rename = "run_resumed.v1")]
    Resume,
    #[serde(rename = "run_cancelled.v1")]
    Cancel { reason: Option<String> },
    #[serde(rename = "run_finalized.v1")]
    Finalize { force: bool },
    #[serde(rename = "run_reopened.v1")]
    Reopen,

    /// The case was shown in full to an agent, whose time on it starts here.
    #[serde(rename = "case_begun.v1")]
    Begin { target: AttemptRef },
    #[serde(rename = "step_recorded.v1")]
    Step { target: AttemptRef, step: usize, outcome: Outcome, note: Option<String> },
    #[serde(rename = "verdict_recorded.v1")]
    Verdict(Recording),
    /// `target` is the new attempt. The rules set `despite_block` if a dependency holds it back.
    /// The event supersedes the verdicts that its author saw.
    #[serde(rename = "retest_queued.v1")]
    Retest {
        target: AttemptRef,
        despite_block: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        revision: Option<Revision>,
    },
    /// Confirms agents' verdicts, accepts proposals and settles conflicts.
    #[serde(rename = "verdicts_accepted.v1")]
    Accept { choices: Vec<Choice> },
    #[serde(rename = "verdicts_rejected.v1")]
    Reject { choices: Vec<Choice> },

    /// A note that `explains` a verdict is undone together with it.
    #[serde(rename = "note_added.v1")]
    Note { target: AttemptRef, step: Option<usize>, text: String, explains: Option<EventId> },
    #[serde(rename = "step_observed.v1")]
    Observe { target: AttemptRef, step: usize, observation: Observation },
    #[serde(rename = "evidence_added.v1")]
    Attach { target: AttemptRef, step: Option<usize>, evidence: Evidence },
    #[serde(rename = "evidence_removed.v1")]
    Detach { target: AttemptRef, attachment: EventId },
    #[serde(rename = "bug_linked.v1")]
    LinkBug { target: AttemptRef, reference: String },
    #[serde(rename = "cases_assigned.v1")]
    Assign { entries: Vec<EntryId>, to: Option<String> },

    /// Everything that this event supersedes is as if it had not happened.
    #[serde(rename = "undone.v1")]
    Undo { event: EventId },
}

impl Change {
    /// Queues the attempt with the text of the one before it.
    pub fn retest(target: AttemptRef) -> Self {
        Self::Retest { target, despite_block: false, revision: None }
    }

    /// The attempts that this change names.
    pub fn targets(&self) -> Vec<AttemptRef> {
        match self {
            Self::Begin { target }
            | Self::Step { target, .. }
            | Self::Retest { target, .. }
            | Self::Note { target, .. }
            | Self::Observe { target, .. }
            | Self::Attach { target, .. }
            | Self::Detach { target, .. }
            | Self::LinkBug { target, .. } => vec![*target],
            Self::Verdict(verdict) => [&verdict.targets[..], &verdict.proposals].concat(),
            Self::Accept { choices } | Self::Reject { choices } => {
                choices.iter().map(|choice| choice.target).collect()
            }
            Self::Assign { entries, .. } => {
                entries.iter().map(|&entry| AttemptRef { entry, attempt: 1 }).collect()
            }
            Self::Start(_)
            | Self::Pause
            | Self::Resume
            | Self::Cancel { .. }
            | Self::Finalize { .. }
            | Self::Reopen
            | Self::Undo { .. } => Vec::new(),
        }
    }

    /// The case texts that it brings into its run.
    pub fn snapshots_mut(&mut self) -> Vec<&mut ContentHash> {
        match self {
            Self::Start(plan) => {
                Arc::make_mut(plan).entries.iter_mut().map(|entry| &mut entry.snapshot).collect()
            }
            Self::Retest { revision: Some(revision), .. } => vec![&mut revision.snapshot],
            _ => Vec::new(),
        }
    }

    pub fn snapshots(&self) -> Vec<ContentHash> {
        match self {
            Self::Start(plan) => plan.entries.iter().map(|entry| entry.snapshot).collect(),
            Self::Retest { revision: Some(revision), .. } => vec![revision.snapshot],
            _ => Vec::new(),
        }
    }

    /// The file that it attaches, unless that was erased.
    pub fn evidence(&self) -> Option<&Evidence> {
        match self {
            Self::Attach { evidence, .. } if evidence.erasure().is_none() => Some(evidence),
            _ => None,
        }
    }

    /// Whether it puts something on a case's record.
    pub fn is_recording(&self) -> bool {
        self.is_decision()
            || matches!(
                self,
                Self::Note { .. }
                    | Self::Observe { .. }
                    | Self::Attach { .. }
                    | Self::LinkBug { .. }
            )
    }

    /// Whether it bears on a result, unlike a note or an assignment.
    pub fn is_decision(&self) -> bool {
        matches!(
            self,
            Self::Step { .. }
                | Self::Verdict(_)
                | Self::Retest { .. }
                | Self::Accept { .. }
                | Self::Reject { .. }
        )
    }
}
