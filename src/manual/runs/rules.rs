//! Whether an actor may make a change, and the event that it becomes.

use jiff::Timestamp;

use super::attempt::{Attempt, Verdict};
use super::change::{AttemptRef, Change, Choice, EntryId, Outcome, Recording, RunEvent};
use super::state::{Run, RunStatus};
use crate::base::actor::{Actor, ActorKind};
use crate::base::blobs::Evidence;
use crate::base::error::{Code, Error, Result, refuse};
use crate::base::project::Project;
use crate::base::project::settings::AgentVerdicts;
use crate::base::store::journal::{self, EventId};
use crate::base::text;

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
    pub requires_evidence: bool,
}

impl Policy {
    pub fn of(project: &Project) -> Self {
        let pairing = &project.settings().pairing;
        Self {
            user: project.user_name().to_owned(),
            agent_verdicts: pairing.agent_verdicts,
            requires_evidence: pairing.require_evidence,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Review {
    Accept,
    Reject,
}

impl Run {
    /// The event to append, or `None` where the request repeats what already holds.
    pub fn decide(&self, request: Request, policy: &Policy) -> Result<Option<RunEvent>> {
        let Request { id, at, actor, change } = request;
        let run = Some(self.id);
        let clock = self.next_clock();
        let mut event = RunEvent { id, run, clock, at, actor, supersedes: vec![], body: change };
        self.check_references(&event.body)?;
        let changes_anything = self.judge(&mut event, policy)?;
        event.supersedes.sort();
        event.supersedes.dedup();
        Ok(changes_anything.then_some(event))
    }

    fn check_references(&self, change: &Change) -> Result<()> {
        let step = match change {
            Change::Step { step, .. } | Change::Observe { step, .. } => Some(*step),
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
            let steps = self.entry_in(target).step_count;
            if let Some(step) = step.filter(|step| !(1..=steps).contains(step)) {
                let name = self.name_of(target.entry);
                let steps = text::counted(steps, "step");
                refuse!(InvalidParams, "{name} has {steps}, so there is no step {step}");
            }
        }
        Ok(())
    }

    /// Refuses the event or completes it. Returns whether it changes anything.
    fn judge(&self, event: &mut RunEvent, policy: &Policy) -> Result<bool> {
        let RunEvent { actor, at, supersedes, body, .. } = event;
        match body {
            Change::Start(_) => refuse!(InvalidTransition, "this run has already started"),
            Change::Pause => *supersedes = self.judge_pause(actor, policy)?,
            Change::Resume => self.judge_resume(actor, policy)?,
            Change::Cancel { reason } => *supersedes = self.judge_cancel(reason, actor)?,
            Change::Finalize { force } => *supersedes = self.judge_finalize(*force, actor)?,
            Change::Reopen => self.judge_reopen(actor)?,
            Change::Begin { target } => return self.judge_begin(*target, actor),
            Change::Step { target, step, outcome, note } => {
                return self.judge_step(*target, *step, *outcome, note, actor);
            }
            Change::Verdict(recording) => {
                return self.judge_verdict(recording, actor, *at, policy, supersedes);
            }
            Change::Retest { target, despite_block, revision } => {
                *supersedes = self.judge_retest(*target, revision.is_some())?;
                *despite_block = self.state(target.entry).held_by.is_some();
            }
            Change::Accept { choices } => {
                *supersedes = self.judge_review(choices, actor, Review::Accept)?
            }
            Change::Reject { choices } => {
                *supersedes = self.judge_review(choices, actor, Review::Reject)?
            }
            Change::Note { text, .. } => tidy(text, "a note", MAX_NOTE_CHARS)?,
            Change::Observe { observation, .. } => {
                tidy_optional(&mut observation.observed, MAX_NOTE_CHARS)?;
            }
            Change::Attach { target, step, evidence } => {
                return self.judge_attach(*target, *step, evidence);
            }
            Change::Detach { target, attachment } => {
                supersedes.push(*attachment);
                return self.judge_detach(*target, *attachment, actor);
            }
            Change::LinkBug { target, reference } => return self.judge_link(*target, reference),
            Change::Assign { entries, to } => return self.judge_assign(entries, to),
            Change::Undo { event } => *supersedes = self.judge_undo(*event, actor)?,
        }
        Ok(true)
    }

    fn judge_pause(&self, actor: &Actor, policy: &Policy) -> Result<Vec<EventId>> {
        self.require_running()?;
        self.require_owner(actor, policy)?;
        self.judge_halt(actor, "pause")
    }

    fn judge_resume(&self, actor: &Actor, policy: &Policy) -> Result<()> {
        self.require(self.status == RunStatus::Paused)?;
        self.require_owner(actor, policy)
    }

    fn judge_cancel(&self, reason: &mut Option<String>, actor: &Actor) -> Result<Vec<EventId>> {
        self.require(self.status.is_active())?;
        tidy_optional(reason, MAX_NOTE_CHARS)?;
        self.judge_halt(actor, "cancel")
    }

    fn judge_finalize(&self, force: bool, actor: &Actor) -> Result<Vec<EventId>> {
        self.require_running()?;
        if self.totals.pending == 0 {
            return Ok(Vec::new());
        }
        if !force && self.plan.charter.is_none() {
            let pending = text::counted(self.totals.pending, "case");
            refuse!(TestsPending, "{pending} without a verdict; finish, or force it");
        }
        self.judge_halt(actor, "finalize")
    }

    fn judge_reopen(&self, actor: &Actor) -> Result<()> {
        require_person(actor, "reopen a run")?;
        self.require(!self.status.is_active())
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

    fn judge_begin(&self, target: AttemptRef, actor: &Actor) -> Result<bool> {
        self.require_running()?;
        let attempt = self.require_open(target, actor, Code::TestNotPending)?;
        Ok(attempt.begun.as_ref().is_none_or(|(by, _)| by != actor))
    }

    fn judge_step(
        &self,
        target: AttemptRef,
        step: usize,
        outcome: Outcome,
        note: &mut Option<String>,
        actor: &Actor,
    ) -> Result<bool> {
        self.require_running()?;
        tidy_optional(note, MAX_NOTE_CHARS)?;
        let attempt = self.require_open(target, actor, Code::TestNotInProgress)?;

        let Some(earlier) = attempt.steps.get(&step) else { return Ok(true) };
        if earlier.actor == *actor {
            return Ok(earlier.outcome != outcome);
        }
        // A replay that stopped leaves the whole case to whoever takes it next.
        let was_replayed = earlier.actor.kind == ActorKind::Runner;
        if !was_replayed && (!actor.is_person() || earlier.actor.is_person()) {
            let name = self.name_of(target.entry);
            let was = earlier.outcome.name();
            let by = &earlier.actor;
            refuse!(TestNotInProgress, "{by} already {was} step {step} of {name}");
        }
        Ok(true)
    }

    fn judge_verdict(
        &self,
        recording: &mut Recording,
        actor: &Actor,
        at: Timestamp,
        policy: &Policy,
        supersedes: &mut Vec<EventId>,
    ) -> Result<bool> {
        self.require_running()?;
        tidy_optional(&mut recording.note, MAX_NOTE_CHARS)?;
        let mut asked = std::mem::take(&mut recording.targets);
        asked.append(&mut recording.proposals);
        asked.sort();
        asked.dedup();

        for &target in &asked {
            let attempt = self.existing(target)?;
            let is_repeat =
                |verdict: &Verdict| verdict.actor == *actor && verdict.outcome == recording.outcome;
            if attempt.standing().any(is_repeat) {
                continue;
            }
            if asked.len() == 1 {
                refuse_pass_over_own_failure(attempt, recording, actor)?;
            }
            let is_agents_pass = actor.is_agent() && recording.outcome == Outcome::Passed;
            if policy.requires_evidence && is_agents_pass && !attempt.has_evidence_by(actor) {
                refuse!(
                    NotAllowed,
                    "this project takes no pass without evidence; first say what you observed in a \
                     step of {}, or attach a screenshot",
                    self.name_of(target.entry)
                );
            }

            let is_proposal = actor.is_agent()
                && (policy.agent_verdicts == AgentVerdicts::Propose
                    || self.state(target.entry).is_a_persons());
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
            if is_proposal {
                recording.proposals.push(target);
            } else {
                recording.targets.push(target);
            }
        }

        if let [target] = asked[..]
            && recording.duration_ms.is_none()
        {
            recording.duration_ms = self.time_spent_ms(target, actor, at)?;
        }
        Ok(!recording.targets.is_empty() || !recording.proposals.is_empty())
    }

    /// The time from when this actor began the attempt until `at`, without pauses.
    fn time_spent_ms(
        &self,
        target: AttemptRef,
        actor: &Actor,
        at: Timestamp,
    ) -> Result<Option<u64>> {
        let begun = self.existing(target)?.begun.as_ref().filter(|(by, _)| by == actor);
        Ok(begun.map(|(_, since)| self.active_between(*since, at).as_millis() as u64))
    }

    /// Returns the verdicts that the retest's author has seen.
    /// A case that is still open may begin again with an edited text.
    fn judge_retest(&self, target: AttemptRef, has_new_text: bool) -> Result<Vec<EventId>> {
        self.require_running()?;
        let state = self.state(target.entry);
        if (state.status().is_open() && !has_new_text)
            || target.attempt != state.attempt_count() + 1
        {
            let name = self.name_of(target.entry);
            refuse!(TestNotCompleted, "{name} has no verdict yet, so it needs no retest");
        }
        Ok(state.latest.verdicts.iter().map(|verdict| verdict.event).collect())
    }

    /// Returns the verdicts that the review puts aside.
    fn judge_review(
        &self,
        choices: &mut Vec<Choice>,
        actor: &Actor,
        review: Review,
    ) -> Result<Vec<EventId>> {
        require_person(actor, "accept or reject a verdict")?;
        choices.sort_by_key(|choice| choice.target);
        choices.dedup_by_key(|choice| choice.target.entry);
        if choices.is_empty() {
            refuse!(NothingToReview, "no verdict here waits for review");
        }

        let is_accepted = review == Review::Accept;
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
            if chosen.is_proposal || !(is_accepted || is_conflict) {
                self.require_running()?;
            }
            let standing = attempt.standing().map(|verdict| verdict.event);
            put_aside.extend(standing.filter(|&event| (event == chosen.event) != is_accepted));
        }
        Ok(put_aside)
    }

    fn judge_attach(
        &self,
        target: AttemptRef,
        step: Option<usize>,
        evidence: &mut Evidence,
    ) -> Result<bool> {
        tidy_optional(&mut evidence.caption, MAX_LABEL_CHARS)?;
        let attachments = &self.existing(target)?.attachments;
        Ok(!attachments.iter().any(|known| known.step == step && known.evidence == *evidence))
    }

    fn judge_detach(&self, target: AttemptRef, attachment: EventId, actor: &Actor) -> Result<bool> {
        require_person(actor, "remove evidence")?;
        Ok(self.existing(target)?.attachments.iter().any(|known| known.event == attachment))
    }

    fn judge_link(&self, target: AttemptRef, reference: &mut String) -> Result<bool> {
        *reference = text::one_line(reference);
        tidy(reference, "a bug reference", MAX_LABEL_CHARS)?;
        Ok(!self.existing(target)?.bugs.contains(reference))
    }

    fn judge_assign(&self, entries: &mut Vec<EntryId>, to: &mut Option<String>) -> Result<bool> {
        *to = to.as_deref().map(text::one_line);
        tidy_optional(to, MAX_LABEL_CHARS)?;
        entries.sort();
        entries.dedup();
        entries.retain(|&entry| self.state(entry).assignee != *to);
        Ok(!entries.is_empty())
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
            let name = self.name_of(target.entry);
            let root = self.name_of(root);
            return Err(code.error(format!("{name} is blocked until a retest of {root} passes")));
        }
        Ok(&state.latest)
    }

    fn already(&self, target: AttemptRef, first: &Verdict, code: Code) -> Error {
        let name = self.name_of(target.entry);
        let by = &first.actor;
        let outcome = first.outcome.name();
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

    /// A person need not be the owner, because a merged run belongs to a colleague.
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

/// An agent may not pass a case in which it has itself failed another step.
fn refuse_pass_over_own_failure(
    attempt: &Attempt,
    recording: &Recording,
    actor: &Actor,
) -> Result<()> {
    if actor.is_agent()
        && recording.outcome == Outcome::Passed
        && let Some(step) = attempt.failed_step()
        && attempt.steps[&step].actor == *actor
        && Some(step) != recording.step
    {
        refuse!(
            InvalidStatus,
            "you recorded step {step} as failed; fail the case, or correct that step first"
        );
    }
    Ok(())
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
