//! The state of one entry, which follows from the events that name it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::change::{AttemptRef, Change, Choice, EntryId, Outcome, Recording, RunEvent};
use super::observation::Observed;
use super::plan::Revision;
use crate::base::actor::Actor;
use crate::base::blobs::Evidence;
use crate::base::error::Result;
use crate::base::store::journal::EventId;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Status {
    Pending,
    InProgress,
    Passed,
    Failed,
    Blocked,
    Skipped,
}

impl Status {
    /// A rerun repeats these, unless it is told otherwise.
    pub const UNSUCCESSFUL: [Self; 2] = [Self::Failed, Self::Blocked];

    /// Reads a verdict's name, or a word for having none.
    pub fn parse(typed: &str) -> Result<Self> {
        match typed.trim().to_lowercase().as_str() {
            "untested" | "pending" | "open" => Ok(Self::Pending),
            _ => Outcome::parse(typed).map(Self::from).map_err(|cause| {
                cause.code.error(format!(
                    "`{typed}` is no status; use passed, failed, blocked, skipped or untested"
                ))
            }),
        }
    }

    pub fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::InProgress)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::InProgress => "in progress",
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Blocked => "blocked",
            Self::Skipped => "skipped",
        }
    }
}

impl From<Outcome> for Status {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Passed => Self::Passed,
            Outcome::Failed => Self::Failed,
            Outcome::Blocked => Self::Blocked,
            Outcome::Skipped => Self::Skipped,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Verdict {
    pub event: EventId,
    pub actor: Actor,
    pub at: Timestamp,
    /// See [`super::Recording::follows`].
    pub follows: Option<Timestamp>,
    /// Its place among the case's verdicts in all runs: `at`, unless a clock was set back.
    pub ordered_at: Timestamp,
    pub outcome: Outcome,
    pub step: Option<usize>,
    pub duration_ms: Option<u64>,
    /// A proposal counts for nothing until a person accepts it.
    pub is_proposal: bool,
    pub confirmed_by: Option<Actor>,
    /// Who replaced or rejected it. It stays visible, and counts for nothing.
    pub overruled_by: Option<Actor>,
}

impl Verdict {
    pub fn is_a_persons(&self) -> bool {
        self.actor.is_person() || self.confirmed_by.is_some()
    }

    /// Whether an agent gave it and no person has confirmed it.
    pub fn is_unconfirmed(&self) -> bool {
        self.actor.is_agent() && self.confirmed_by.is_none()
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct StepResult {
    pub outcome: Outcome,
    pub actor: Actor,
    pub at: Timestamp,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Note {
    pub actor: Actor,
    pub at: Timestamp,
    pub step: Option<usize>,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Attachment {
    pub event: EventId,
    pub actor: Actor,
    pub at: Timestamp,
    pub step: Option<usize>,
    pub evidence: Evidence,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Attempt {
    /// Who last had it shown in full, and when.
    pub begun: Option<(Actor, Timestamp)>,
    /// The keys are step numbers, which start at 1.
    pub steps: BTreeMap<usize, StepResult>,
    /// Every verdict given, overruled ones too. See [`Self::verdict`].
    pub verdicts: Vec<Verdict>,
    pub notes: Vec<Note>,
    pub observations: Vec<Observed>,
    pub attachments: Vec<Attachment>,
    pub bugs: Vec<String>,
    /// The clock of the retest that made it, which is its place at the end of the queue.
    pub(super) queued_at: u32,
    pub(super) despite_block: bool,
    /// Who asked for this retest, and which verdicts they had seen.
    pub(super) retest: Option<Arc<RunEvent>>,
}

impl Attempt {
    /// Verdicts and proposals that nobody has overruled.
    pub fn standing(&self) -> impl Iterator<Item = &Verdict> {
        self.verdicts.iter().filter(|verdict| verdict.overruled_by.is_none())
    }

    /// The verdict that counts. Of several that disagree it is the worst, and of equal ones a
    /// person's, then the first.
    pub fn verdict(&self) -> Option<&Verdict> {
        let counting = self.standing().filter(|verdict| !verdict.is_proposal);
        counting.min_by_key(|verdict| (Reverse(verdict.outcome.gravity()), !verdict.is_a_persons()))
    }

    /// How it counts in every total. A conflict is a failure until a person settles it.
    pub fn outcome(&self) -> Option<Outcome> {
        match self.rival() {
            Some(_) => Some(Outcome::Failed),
            None => self.verdict().map(|verdict| verdict.outcome),
        }
    }

    /// A proposal that would change the result.
    pub fn proposal(&self) -> Option<&Verdict> {
        let counted = self.verdict().map(|verdict| verdict.outcome);
        self.standing().find(|verdict| verdict.is_proposal && Some(verdict.outcome) != counted)
    }

    /// A verdict from another machine that disagrees with the one that counts.
    pub fn rival(&self) -> Option<&Verdict> {
        let counted = self.verdict()?.outcome;
        self.standing().find(|verdict| !verdict.is_proposal && verdict.outcome != counted)
    }

    /// The verdict that a person is asked to accept or reject.
    pub fn under_review(&self) -> Option<&Verdict> {
        let in_doubt = |verdict: &&Verdict| self.rival().is_some() || verdict.is_unconfirmed();
        self.proposal().or(self.verdict().filter(in_doubt))
    }

    /// The edited text that this attempt took, in place of the one before it.
    pub fn revision(&self) -> Option<&Revision> {
        match &self.retest.as_ref()?.body {
            Change::Retest { revision, .. } => revision.as_ref(),
            _ => None,
        }
    }

    pub fn failed_step(&self) -> Option<usize> {
        self.steps
            .iter()
            .find(|(_, step)| step.outcome == Outcome::Failed)
            .map(|(number, _)| *number)
    }

    fn apply(&mut self, event: &Arc<RunEvent>, this: AttemptRef) {
        match &event.body {
            Change::Begin { .. } => self.begun = Some((event.actor.clone(), event.at)),
            Change::Step { step, outcome, note, .. } => {
                self.add_note(Some(*step), note.as_deref(), event);
                self.mark_step(*step, *outcome, event);
            }
            Change::Verdict(recording) => self.add_verdict(recording, this, event),
            Change::Retest { despite_block, .. } => {
                self.queued_at = event.clock;
                self.despite_block = *despite_block;
                self.retest = Some(event.clone());
            }
            Change::Accept { choices } => self.accept(chosen_verdict(choices, this), event),
            Change::Reject { choices } => self.reject(chosen_verdict(choices, this), event),
            Change::Note { step, text, .. } => self.add_note(*step, Some(text.as_str()), event),
            Change::Observe { step, observation, .. } => self.observations.push(Observed {
                event: event.id,
                actor: event.actor.clone(),
                at: event.at,
                step: *step,
                observation: observation.clone(),
            }),
            // Its removal was undone on a machine that has yet to send the file.
            Change::Attach { evidence, .. } if evidence.erasure().is_some() => {}
            Change::Attach { step, evidence, .. } => self.attach(*step, evidence, event),
            Change::Detach { attachment, .. } => {
                self.attachments.retain(|attached| attached.event != *attachment);
            }
            Change::LinkBug { reference, .. } if !self.bugs.contains(reference) => {
                self.bugs.push(reference.clone());
            }
            _ => {}
        }
    }

    fn add_note(&mut self, step: Option<usize>, text: Option<&str>, event: &RunEvent) {
        if let Some(text) = text {
            let actor = event.actor.clone();
            self.notes.push(Note { actor, at: event.at, step, text: text.to_owned() });
        }
    }

    fn add_verdict(&mut self, recording: &Recording, this: AttemptRef, event: &RunEvent) {
        self.add_note(recording.step, recording.note.as_deref(), event);
        let is_proposal = recording.proposals.binary_search(&this).is_ok();
        if let Some(step) = recording.step
            && !is_proposal
        {
            self.mark_step(step, recording.outcome, event);
        }

        self.overrule(event);
        self.verdicts.push(Verdict {
            event: event.id,
            actor: event.actor.clone(),
            at: event.at,
            follows: recording.follows,
            ordered_at: recording.ordered_at(event.at),
            outcome: recording.outcome,
            step: recording.step,
            duration_ms: recording.duration_ms,
            is_proposal,
            confirmed_by: None,
            overruled_by: None,
        });
    }

    /// Acceptance also lifts an overruling that this person had not seen, so that two people who
    /// settled differently are in conflict, not left with nothing.
    fn accept(&mut self, chosen: Option<EventId>, event: &RunEvent) {
        self.overrule(event);
        for verdict in self.verdicts.iter_mut().filter(|verdict| Some(verdict.event) == chosen) {
            verdict.is_proposal = false;
            verdict.overruled_by = None;
            verdict.confirmed_by = Some(event.actor.clone());
            // Whoever accepts a failure now says that it holds now.
            if verdict.outcome.is_failure() {
                verdict.ordered_at = verdict.ordered_at.max(event.at);
            }
        }
    }

    /// A confirmed failure without a rival cannot be rejected, so this person had not seen the
    /// confirmation. The failure then stays, as it does if the confirmation comes second.
    fn reject(&mut self, chosen: Option<EventId>, event: &RunEvent) {
        let is_kept = |verdict: &Verdict| {
            Some(verdict.event) == chosen
                && verdict.outcome.is_failure()
                && verdict.confirmed_by.is_some()
        };
        if self.rival().is_none() && self.standing().any(is_kept) {
            return;
        }
        for verdict in self.verdicts.iter_mut().filter(|verdict| Some(verdict.event) == chosen) {
            verdict.overruled_by = Some(event.actor.clone());
            self.steps.retain(|_, step| step.actor != verdict.actor);
            self.begun = None;
        }
    }

    fn attach(&mut self, step: Option<usize>, evidence: &Evidence, event: &RunEvent) {
        self.attachments.push(Attachment {
            event: event.id,
            actor: event.actor.clone(),
            at: event.at,
            step,
            evidence: evidence.clone(),
        });
    }

    fn mark_step(&mut self, step: usize, outcome: Outcome, event: &RunEvent) {
        let is_a_persons = self.steps.get(&step).is_some_and(|result| result.actor.is_person());
        if event.actor.is_person() || !is_a_persons {
            self.steps
                .insert(step, StepResult { outcome, actor: event.actor.clone(), at: event.at });
        }
    }

    fn overrule(&mut self, event: &RunEvent) {
        for verdict in
            self.verdicts.iter_mut().filter(|verdict| event.supersedes.contains(&verdict.event))
        {
            verdict.overruled_by.get_or_insert_with(|| event.actor.clone());
        }
    }
}

fn chosen_verdict(choices: &[Choice], target: AttemptRef) -> Option<EventId> {
    choices.iter().find(|choice| choice.target == target).map(|choice| choice.verdict)
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct EntryState {
    /// The oldest attempt comes first.
    pub earlier: Vec<Attempt>,
    pub latest: Attempt,
    pub assignee: Option<String>,
    /// The entry at the root of a dependency chain that has not passed.
    pub(super) held_by: Option<EntryId>,
    /// This rises when a decision is taken back, which changes the handle.
    pub(super) generation: u32,
    /// The events in force.
    pub(super) events: Vec<Arc<RunEvent>>,
}

impl EntryState {
    pub fn attempt_count(&self) -> usize {
        self.earlier.len() + 1
    }

    /// The oldest attempt comes first.
    pub fn attempts(&self) -> impl DoubleEndedIterator<Item = &Attempt> {
        self.earlier.iter().chain([&self.latest])
    }

    pub fn attempt(&self, number: usize) -> Option<&Attempt> {
        self.attempts().nth(number.checked_sub(1)?)
    }

    /// The verdict that counts on the last attempt that has one.
    pub fn last_verdict(&self) -> Option<&Verdict> {
        self.attempts().rev().find_map(Attempt::verdict)
    }

    /// The outcome of the last attempt that has one.
    pub fn last_outcome(&self) -> Option<Outcome> {
        self.attempts().rev().find_map(Attempt::outcome)
    }

    /// There is one only while the entry is blocked by a dependency and not by a verdict.
    pub fn blocked_by(&self) -> Option<EntryId> {
        self.held_by.filter(|_| self.latest.verdict().is_none() && !self.latest.despite_block)
    }

    /// The latest attempt decides the status.
    pub fn status(&self) -> Status {
        match self.latest.outcome() {
            Some(outcome) => outcome.into(),
            None if self.blocked_by().is_some() => Status::Blocked,
            None if self.latest.begun.is_some() || !self.latest.steps.is_empty() => {
                Status::InProgress
            }
            None => Status::Pending,
        }
    }

    /// Whether a person has recorded a step, or given or confirmed a verdict, in any attempt.
    pub fn is_a_persons(&self) -> bool {
        self.attempts().any(|attempt| {
            attempt.steps.values().any(|step| step.actor.is_person())
                || attempt.standing().any(Verdict::is_a_persons)
        })
    }

    pub(super) fn has_history(&self) -> bool {
        !self.events.is_empty() || self.generation > 0
    }

    /// Whether it is unassigned, or assigned to this name.
    pub fn is_open_to(&self, name: &str) -> bool {
        self.assignee.is_none() || self.is_assigned_to(name)
    }

    pub fn is_assigned_to(&self, name: &str) -> bool {
        self.assignee.as_ref().is_some_and(|to| to.to_lowercase() == name.to_lowercase())
    }

    pub(super) fn apply(&mut self, event: &Arc<RunEvent>, this: AttemptRef) {
        self.events.push(event.clone());
        if let Change::Assign { to, .. } = &event.body {
            self.assignee.clone_from(to);
            return;
        }
        if matches!(event.body, Change::Reject { .. }) {
            self.generation += 1;
        }
        // An attempt can begin without its retest, which may have been undone on another machine.
        if this.attempt > self.attempt_count() {
            self.earlier.push(std::mem::take(&mut self.latest));
        }
        let earlier = self.earlier.get_mut(this.attempt.saturating_sub(1));
        earlier.unwrap_or(&mut self.latest).apply(event, this);
        self.settle_precedence(event, this);
    }

    /// Derives everything anew without the given events.
    pub(super) fn forget(&mut self, id: EntryId, undone: &[EventId]) {
        let before = std::mem::take(self);
        let mut generation = before.generation;
        for event in &before.events {
            if undone.contains(&event.id) {
                generation += u32::from(event.body.is_decision());
            } else if let Some(this) =
                event.body.targets().into_iter().find(|target| target.entry == id)
            {
                self.apply(event, this);
            }
        }
        self.generation = generation;
        self.held_by = before.held_by;
    }
}
