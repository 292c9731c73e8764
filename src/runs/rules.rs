//! Whether an actor may make a change, and the event that it becomes.

use jiff::Timestamp;

use super::attempt::{Attempt, Verdict};
use super::change::{AttemptRef, Change, Choice, Outcome, Recording, RunEvent};
use super::state::{Run, RunStatus};
use crate::actor::Actor;
use crate::error::{Code, Error, Result, refuse};
use crate::project::Project;
use crate::project::settings::AgentVerdicts;
use crate::store::journal::{self, EventId};
use crate::text;

const MAX_NOTE_CHARS: usize = 20_000;
const MAX_LABEL_CHARS: usize = 500;

/// A change that someone asks for. Its id and time become the event's.
#[derive(Debug, Clone)]
pub struct Request {
    pub id: EventId,
    pub at: Timestamp,
    pub actor: Actor,
    pub change: Change,
}

impl Request {
    pub fn new(actor: &Actor, change: Change) -> Self {
        Self { id: EventId::random(), at: journal::now(), actor: actor.clone(), change }
    }
}

/// What the rules need to know from outside the run.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    pub user: String,
    pub agent_verdicts: AgentVerdicts,
}

impl Policy {
    pub fn of(project: &Project) -> Self {
        let agent_verdicts = project.settings().pairing.agent_verdicts;
        Self { user: project.user_name().to_owned(), agent_verdicts }
    }
}

impl Run {
    /// The event to append, or `None` where the request repeats what already holds.
    pub fn decide(&self, request: Request, policy: &Policy) -> Result<Option<RunEvent>> {
        let Request { id, at, actor, change } = request;
        let (run, clock) = (Some(self.id), self.next_clock());
        let mut event = RunEvent { id, run, clock, at, actor, supersedes: vec![], body: change };
        self.check_references(&event.body)?;
        let is_news = self.judge(&mut event, policy)?;
        event.supersedes.sort();
        event.supersedes.dedup();
        Ok(is_news.then_some(event))
    }

    fn check_references(&self, change: &Change) -> Result<()> {
        let step = match change {
            Change::Step { step, .. } => Some(*step),
            Change::Verdict(Recording { step, .. })
            | Change::Note { step, .. }
            | Change::Attach { step, .. } => *step,
            _ => None,
        };
        for mut target in change.targets() {
            if matches!(change, Change::Retest { .. }) {
                target.attempt = target.attempt.saturating_sub(1);
            }
            self.existing(target)?;
            let steps = self.entry(target.entry).step_count;
            if let Some(step) = step.filter(|step| !(1..=steps).contains(step)) {
                let (name, steps) = (self.name_of(target.entry), text::counted(steps, "step"));
                refuse!(InvalidParams, "{name} has {steps}, so there is no step {step}");
            }
        }
        Ok(())
    }

    fn judge(&self, event: &mut RunEvent, policy: &Policy) -> Result<bool> {
        let RunEvent { actor, at, supersedes, body, .. } = event;
        match body {
            Change::Start(_) => refuse!(InvalidTransition, "this run has already started"),
            Change::Pause => {
                self.require_running()?;
                self.require_owner(actor, policy)?;
                *supersedes = self.judge_halt(actor, "pause")?;
            }
            Change::Resume => {
                self.require(self.status == RunStatus::Paused)?;
                self.require_owner(actor, policy)?;
            }
            Change::Cancel { reason } => {
                self.require(self.status.is_active())?;
                tidy_optional(reason, MAX_NOTE_CHARS)?;
                *supersedes = self.judge_halt(actor, "cancel")?;
            }
            Change::Finalize { force } => {
                self.require_running()?;
                if self.totals.pending > 0 && !*force && self.plan.charter.is_none() {
                    let pending = text::counted(self.totals.pending, "case");
                    refuse!(TestsPending, "{pending} without a verdict; finish, or force it");
                }
                if self.totals.pending > 0 {
                    *supersedes = self.judge_halt(actor, "finalize")?;
                }
            }
            Change::Reopen => {
                require_person(actor, "reopen a run")?;
                self.require(!self.status.is_active())?;
            }
            Change::Begin { target } => {
                self.require_running()?;
                let attempt = self.require_open(*target, actor, Code::TestNotPending)?;
                return Ok(attempt.begun.as_ref().is_none_or(|(by, _)| by != actor));
            }
            Change::Step { target, step, outcome, note } => {
                self.require_running()?;
                tidy_optional(note, MAX_NOTE_CHARS)?;
                let attempt = self.require_open(*target, actor, Code::TestNotInProgress)?;
                if let Some(earlier) = attempt.steps.get(step) {
                    if earlier.actor == *actor {
                        return Ok(earlier.outcome != *outcome);
                    }
                    if !actor.is_person() || earlier.actor.is_person() {
                        let (name, was) = (self.name_of(target.entry), earlier.outcome.name());
                        let by = &earlier.actor;
                        refuse!(TestNotInProgress, "{by} already {was} step {step} of {name}");
                    }
                }
            }
            Change::Verdict(recording) => {
                self.require_running()?;
                return self.judge_verdict(recording, (actor, *at), policy, supersedes);
            }
            Change::Retest { target, despite_block } => {
                self.require_running()?;
                let state = self.state(target.entry);
                if state.status().is_open() || target.attempt != state.attempt_count() + 1 {
                    let name = self.name_of(target.entry);
                    refuse!(TestNotCompleted, "{name} has no verdict yet, so it needs no retest");
                }
                *despite_block = state.held_by.is_some();
                supersedes.extend(state.latest.verdicts.iter().map(|verdict| verdict.event));
            }
            Change::Accept { choices } => *supersedes = self.judge_review(choices, actor, true)?,
            Change::Reject { choices } => *supersedes = self.judge_review(choices, actor, false)?,
            Change::Note { text, .. } => tidy(text, "a note", MAX_NOTE_CHARS)?,
            Change::Attach { target, step, evidence } => {
                tidy_optional(&mut evidence.caption, MAX_LABEL_CHARS)?;
                let mut attached = self.existing(*target)?.attachments.iter();
                return Ok(!attached.any(|a| (a.step, &a.evidence) == (*step, &*evidence)));
            }
            Change::Detach { target, attachment } => {
                require_person(actor, "remove evidence")?;
                supersedes.push(*attachment);
                return Ok(self
                    .existing(*target)?
                    .attachments
                    .iter()
                    .any(|a| a.event == *attachment));
            }
            Change::LinkBug { target, reference } => {
                *reference = text::one_line(reference);
                tidy(reference, "a bug reference", MAX_LABEL_CHARS)?;
                return Ok(!self.existing(*target)?.bugs.contains(reference));
            }
            Change::Assign { entries, to } => {
                *to = to.as_deref().map(text::one_line);
                tidy_optional(to, MAX_LABEL_CHARS)?;
                entries.sort();
                entries.dedup();
                entries.retain(|&entry| self.state(entry).assignee != *to);
                return Ok(!entries.is_empty());
            }
            Change::Undo { event } => *supersedes = self.judge_undo(*event, actor)?,
        }
        Ok(true)
    }

    /// An agent may stop a run short only while no tester has recorded in it. Its event then
    /// supersedes the run's start, by which the fold knows to lift it if a merge shows otherwise.
    fn judge_halt(&self, actor: &Actor, action: &str) -> Result<Vec<EventId>> {
        if !actor.is_agent() {
            return Ok(Vec::new());
        }
        if let Some(tester) = &self.first_tester {
            refuse!(NotAllowed, "{tester} has recorded in this run; ask the tester to {action} it");
        }
        Ok(self.events().take(1).map(|start| start.id).collect())
    }

    fn judge_verdict(
        &self,
        recording: &mut Recording,
        (actor, at): (&Actor, Timestamp),
        policy: &Policy,
        supersedes: &mut Vec<EventId>,
    ) -> Result<bool> {
        tidy_optional(&mut recording.note, MAX_NOTE_CHARS)?;
        let mut asked = std::mem::take(&mut recording.targets);
        asked.append(&mut recording.proposals);
        asked.sort();
        asked.dedup();
        for &target in &asked {
            let attempt = self.existing(target)?;
            let is_repeat = |v: &Verdict| v.actor == *actor && v.outcome == recording.outcome;
            if attempt.standing().any(is_repeat) {
                continue;
            }
            let is_own_failure =
                |step: &usize| attempt.steps[step].actor == *actor && Some(*step) != recording.step;
            if let Some(step) = attempt.failed_step().filter(is_own_failure)
                && actor.is_agent()
                && recording.outcome == Outcome::Passed
                && asked.len() == 1
            {
                refuse!(
                    InvalidStatus,
                    "you recorded step {step} as failed; fail the case, or correct that step first"
                );
            }
            let state = self.state(target.entry);
            let is_proposal = actor.is_agent()
                && (policy.agent_verdicts == AgentVerdicts::Propose || state.is_a_persons());
            if is_proposal && attempt.verdict().is_some_and(|verdict| verdict.actor.is_person()) {
                self.require_latest(target, Code::TestNotInProgress)?;
            } else {
                self.require_open(target, actor, Code::TestNotInProgress)?;
            }
            if actor.is_person() {
                supersedes.extend(attempt.standing().map(|verdict| verdict.event));
            } else if let Some(first) = attempt.standing().find(|verdict| verdict.is_proposal) {
                return Err(self.already(target, first, Code::TestNotInProgress));
            }
            if is_proposal { &mut recording.proposals } else { &mut recording.targets }
                .push(target);
        }
        if let ([target], None) = (&asked[..], recording.duration_ms) {
            let begun = self.existing(*target)?.begun.as_ref().filter(|(by, _)| by == actor);
            recording.duration_ms =
                begun.map(|(_, since)| self.active_between(*since, at).as_millis() as u64);
        }
        Ok(!(recording.targets.is_empty() && recording.proposals.is_empty()))
    }

    /// Returns the verdicts that the review puts aside.
    fn judge_review(
        &self,
        choices: &mut Vec<Choice>,
        actor: &Actor,
        accept: bool,
    ) -> Result<Vec<EventId>> {
        require_person(actor, "accept or reject a verdict")?;
        choices.sort_by_key(|choice| choice.target);
        choices.dedup_by_key(|choice| choice.target.entry);
        if choices.is_empty() {
            refuse!(NothingToReview, "no verdict here waits for review");
        }
        let mut put_aside = Vec::new();
        for choice in choices {
            let attempt = self.existing(choice.target)?;
            let is_conflict = attempt.rival().is_some();
            let chosen = attempt.standing().find(|verdict| verdict.event == choice.verdict);
            let Some(chosen) = chosen.filter(|verdict| is_conflict || verdict.is_unconfirmed())
            else {
                let name = self.name_of(choice.target.entry);
                refuse!(NothingToReview, "that verdict on {name} no longer waits for review");
            };
            // Confirming and settling choose among verdicts that count. The rest makes new ones.
            if chosen.is_proposal || !(accept || is_conflict) {
                self.require_running()?;
            }
            let standing = attempt.standing().map(|verdict| verdict.event);
            put_aside.extend(standing.filter(|&event| (event == chosen.event) != accept));
        }
        Ok(put_aside)
    }

    fn existing(&self, target: AttemptRef) -> Result<&Attempt> {
        let missing = || Code::InvalidHandle.error("that attempt is not in the run, or was undone");
        self.attempt(target).ok_or_else(missing)
    }

    fn require_latest(&self, target: AttemptRef, code: Code) -> Result<()> {
        if target == self.latest(target.entry) {
            return Ok(());
        }
        let name = self.name_of(target.entry);
        Err(code.error(format!("{name} has been queued for a retest; use its latest attempt")))
    }

    /// The attempt, if this actor may still decide it.
    fn require_open(&self, target: AttemptRef, actor: &Actor, code: Code) -> Result<&Attempt> {
        self.require_latest(target, code)?;
        let state = self.state(target.entry);
        if let Some(first) = state.latest.verdict()
            && (first.is_a_persons() || !actor.is_person())
        {
            return Err(self.already(target, first, code));
        }
        if let Some(root) = state.blocked_by().filter(|_| !actor.is_person()) {
            let (name, root) = (self.name_of(target.entry), self.name_of(root));
            return Err(code.error(format!("{name} is blocked until a retest of {root} passes")));
        }
        Ok(&state.latest)
    }

    fn already(&self, target: AttemptRef, first: &Verdict, code: Code) -> Error {
        let (name, by, outcome) = (self.name_of(target.entry), &first.actor, first.outcome.name());
        code.error(if first.is_proposal {
            format!("{by} already proposed {name} as {outcome}; a person decides")
        } else {
            format!("{by} already {outcome} {name}; retest it to record another verdict")
        })
    }

    pub fn require_running(&self) -> Result<()> {
        self.require(self.status == RunStatus::Running)
    }

    fn require(&self, is_allowed: bool) -> Result<()> {
        match self.status {
            _ if is_allowed => Ok(()),
            RunStatus::Running => refuse!(InvalidTransition, "the run is already running"),
            RunStatus::Paused => refuse!(InvalidTransition, "the run is paused; resume it first"),
            ended => refuse!(
                InvalidTransition,
                "the run is {}; a person can reopen it in the console",
                ended.name()
            ),
        }
    }

    /// A person may always: a merged run belongs to a colleague.
    fn require_owner(&self, actor: &Actor, policy: &Policy) -> Result<()> {
        if !actor.is_person() && self.plan.owner != policy.user {
            refuse!(
                NotOwner,
                "the run is {}'s; pause or resume it in the console",
                self.plan.owner
            );
        }
        Ok(())
    }
}

fn require_person(actor: &Actor, action: &str) -> Result<()> {
    if !actor.is_person() {
        refuse!(NotAllowed, "only a person at the console can {action}");
    }
    Ok(())
}

fn tidy(text: &mut String, what: &str, limit: usize) -> Result<()> {
    *text = text.trim().to_owned();
    if text.is_empty() {
        refuse!(InvalidParams, "{what} needs some text");
    }
    if text.chars().count() > limit {
        refuse!(LimitExceeded, "{what} is limited to {limit} characters; attach a file instead");
    }
    Ok(())
}

pub(super) fn tidy_optional(text: &mut Option<String>, limit: usize) -> Result<()> {
    *text = text.take().and_then(text::non_blank);
    text.as_mut().map_or(Ok(()), |text| tidy(text, "this text", limit))
}
