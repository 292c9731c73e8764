//! One connected agent: its presence, its claim, and what a call without a handle means.

use std::sync::{Mutex, MutexGuard, PoisonError};

use jiff::{SignedDuration, Timestamp};

use super::activity::Feed;
use super::claims::{self, Claims, Manner, awaits_verdict};
use super::seats::{self, Focus, Seat};
use super::teammates;
use crate::base::actor::{Actor, SeatId};
use crate::base::error::{Code, Result, refuse};
use crate::base::store::Durability;
use crate::base::store::journal::{self, Seq};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::runs::{
    self, AttemptRef, Change, EntryId, Evidence, Observation, Outcome, Recording, Run, RunId,
    Status, Transaction, history,
};

/// Calls that change nothing renew the lease at most this often, to spare the store.
const RENEWAL: SignedDuration = SignedDuration::from_secs(5);
const MAX_ACTION_CHARS: usize = 200;
const MAX_LOST_CLAIMS: usize = 20;

pub struct Agent {
    pub(super) ws: Workspace,
    pub(super) id: SeatId,
    pub(super) actor: Actor,
    seat: Mutex<Option<Seat>>,
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    /// The handle of the case last shown in full. Undo changes a handle, and so voids this.
    shown: Option<String>,
    /// The case last shown or decided.
    recent: Option<(RunId, AttemptRef)>,
    renewed: Timestamp,
    cursor: Seq,
}

/// A case that was handed to an agent.
pub struct Served {
    pub run: Run,
    pub target: AttemptRef,
    /// Another agent that has it. This one may read it, and gets no claim.
    pub claimed_by: Option<Actor>,
}

pub struct Decision {
    pub outcome: Outcome,
    pub note: Option<String>,
    pub evidence: Vec<Evidence>,
}

#[derive(Default)]
pub struct StepProof {
    pub observed: Option<String>,
    pub picture: Option<Evidence>,
}

pub struct Decided {
    pub run: Run,
    pub target: AttemptRef,
    pub is_proposal: bool,
    pub newly_blocked: Vec<EntryId>,
}

impl Agent {
    /// Without an id it stands for every client of that name that cannot be told apart, so it
    /// must not be served cases.
    pub fn new(ws: &Workspace, name: &str, id: Option<SeatId>) -> Result<Self> {
        let cursor = ws.store().read(journal::last_seq)?;
        Ok(Self {
            ws: ws.clone(),
            id: id.unwrap_or_else(SeatId::random),
            actor: Actor::agent(name, id),
            seat: Mutex::default(),
            memory: Mutex::new(Memory { cursor, renewed: journal::now(), ..Memory::default() }),
        })
    }

    pub fn actor(&self) -> &Actor {
        &self.actor
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Shows the agent as connected, and renews its claim. A door calls it before each call.
    pub fn arrive(&self) -> Result<()> {
        let mut seat = self.seat.lock().unwrap_or_else(PoisonError::into_inner);
        seat.iter().try_for_each(|seat| seat.keep(&self.actor))?;
        let silence = journal::now().duration_since(self.memory().renewed);
        if seat.is_none() {
            *seat = Some(Seat::take(&self.ws, self.id, &self.actor)?);
        } else if silence >= RENEWAL {
            self.ws
                .store()
                .write(Durability::Cache, |db| seats::update(db, self.id, None, None))?;
        } else {
            return Ok(());
        }
        self.memory().renewed = journal::now();
        Ok(())
    }

    /// Gives up its seat and claim until it arrives again. Dropping it does the same.
    pub fn leave(&self) {
        self.seat.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    pub fn has_lapsed(&self) -> bool {
        seats::has_lapsed(&self.ws, self.memory().renewed + RENEWAL)
    }

    pub fn was_last_shown(&self, handle: &str) -> bool {
        self.memory().shown.as_deref() == Some(handle.trim())
    }

    /// Tells the console of an action that is no change to a run.
    pub fn announce(&self, action: &str) -> Result<()> {
        let action = shorten(action);
        self.ws
            .store()
            .write(Durability::Cache, |db| seats::update(db, self.id, Some(&action), None))
    }

    /// The run that an id names or, without one, the only active run.
    pub fn run(&self, reference: Option<&str>) -> Result<Run> {
        let ws = &self.ws;
        ws.store().read(|db| runs::load_in(ws, db, history::resolve(db, reference)?.id))
    }

    fn run_of(&self, handle: &str) -> Result<RunId> {
        self.ws.store().read(|db| history::run_of_handle(db, handle))
    }

    /// One commit for the changes, and for what the console shows of the last of them.
    pub fn transact<T>(
        &self,
        run: RunId,
        durability: Durability,
        operation: impl FnOnce(&mut Transaction<'_>) -> Result<T>,
    ) -> Result<(Run, T)> {
        runs::transact(&self.ws, run, durability, |tx| {
            let known = tx.run().events().len();
            let value = operation(tx)?;
            let run = tx.run();
            if let Some(event) = run.events().next_back()
                && run.events().len() > known
            {
                let entry = event.body.targets().last().map(|target| target.entry);
                let focus = entry.map(|_| Focus { run: Some(run.id), entry, ..Focus::default() });
                seats::update(
                    tx.db,
                    self.id,
                    Some(&shorten(&run.describe(event))),
                    focus.as_ref(),
                )?;
            }
            Ok(value)
        })
    }

    pub fn record(&self, run: RunId, change: Change) -> Result<Run> {
        let (run, _) =
            self.transact(run, Durability::Record, |tx| tx.apply(&self.actor, change))?;
        Ok(run)
    }

    /// The case that [`Self::serve_next`] would give, without claiming it.
    pub fn next(&self, run: &Run, manner: Manner) -> Result<Option<EntryId>> {
        let claims = self.ws.store().read(|db| Claims::read(&self.ws, db, run))?;
        Ok(self.choose(run, &claims, manner).filter(|_| run.status.is_active()))
    }

    fn choose(&self, run: &Run, claims: &Claims, manner: Manner) -> Option<EntryId> {
        let recent = self.memory().recent;
        let recent = recent.filter(|(id, _)| *id == run.id && manner == Manner::Alongside);
        let after = recent.map(|(_, target)| target.entry);
        claims.next_for_agent(run, self.id, &self.actor.name, manner, after)
    }

    /// Claims and begins the next case. The door must show it in full.
    pub fn serve_next(&self, run: RunId, manner: Manner) -> Result<Served> {
        if teammates::are_possible(&self.ws) {
            self.claim_among_teammates(run, manner)?;
        }
        self.serve(run, |run, claims| match self.choose(run, claims, manner) {
            Some(id) => Ok(run.latest(id)),
            None => Err(Code::NoPendingTests.error(why_none_is_free(run))),
        })
    }

    /// Holds a case that no other machine has asked for first, if one is free.
    fn claim_among_teammates(&self, id: RunId, manner: Manner) -> Result<()> {
        let ws = &self.ws;
        let mut lost: Option<EntryId> = None;
        for losses in 0..MAX_LOST_CLAIMS {
            let (wanted, is_new) = ws.store().write(Durability::Cache, |db| {
                let run = runs::load_in(ws, db, id)?;
                let claims = Claims::read(ws, db, &run)?;
                let wanted = match lost {
                    None => self.choose(&run, &claims, manner),
                    // Those who lost the same case must not all turn to the next one.
                    Some(EntryId(lost)) => {
                        let after = Some(EntryId(lost + fastrand::usize(..=losses * losses)));
                        claims.next_for_agent(&run, self.id, &self.actor.name, manner, after)
                    }
                };
                let is_new = wanted != claims.held_by(self.id);
                wanted.map(|entry| claims::hold(db, self.id, &run, entry)).transpose()?;
                Ok((wanted, is_new))
            })?;
            let Some(wanted) = wanted.filter(|_| is_new) else { return Ok(()) };

            teammates::confirm_claims(ws);
            let claims = ws.store().read(|db| Claims::read(ws, db, &runs::load_in(ws, db, id)?))?;
            if claims.held_by(self.id) == Some(wanted) && !claims.elsewhere().contains(&wanted) {
                return Ok(());
            }
            ws.store().write(Durability::Cache, |db| seats::release_claim(db, self.id))?;
            lost = Some(wanted);
        }
        refuse!(NoPendingTests, "teammates took each free case first; try again")
    }

    pub fn serve_handle(&self, handle: &str) -> Result<Served> {
        if teammates::are_possible(&self.ws) {
            self.claim_handle_among_teammates(handle)?;
        }
        self.serve(self.run_of(handle)?, |run, _| run.resolve_handle(handle))
    }

    fn claim_handle_among_teammates(&self, handle: &str) -> Result<()> {
        let ws = &self.ws;
        let id = self.run_of(handle)?;
        ws.store().write(Durability::Cache, |db| {
            let run = runs::load_in(ws, db, id)?;
            let entry = run.resolve_handle(handle)?.entry;
            match Claims::read(ws, db, &run)?.other_agent_on(entry, self.id) {
                None if awaits_verdict(&run, entry) => claims::hold(db, self.id, &run, entry),
                _ => Ok(()),
            }
        })?;
        teammates::confirm_claims(ws);
        Ok(())
    }

    fn serve(
        &self,
        run: RunId,
        pick: impl FnOnce(&Run, &Claims) -> Result<AttemptRef>,
    ) -> Result<Served> {
        let (run, (target, claimed_by)) = self.transact(run, Durability::Cache, |tx| {
            tx.run().require_running()?;
            let claims = Claims::read(&self.ws, tx.db, tx.run())?;
            let target = pick(tx.run(), &claims)?;
            let rival = claims.other_agent_on(target.entry, self.id).cloned();
            if rival.is_none() || target != tx.run().latest(target.entry) {
                tx.apply(&self.actor, Change::Begin { target })?;
                claims::hold(tx.db, self.id, tx.run(), target.entry)?;
            }
            Ok((target, rival))
        })?;
        let mut memory = self.memory();
        memory.shown = Some(run.handle(target));
        memory.recent = Some((run.id, target));
        Ok(Served { run, target, claimed_by })
    }

    /// The handle of the case last shown in full, if that still waits for a verdict.
    fn case_in_hand(&self) -> Result<String> {
        let advice = "take a case first";
        let shown = self.memory().shown.clone();
        let run = match &shown {
            Some(handle) => Some(runs::load(&self.ws, self.run_of(handle)?)?),
            None => None,
        };
        let active_run = run.filter(|run| run.status.is_active());
        let (Some(handle), Some(run)) = (shown, active_run) else {
            self.run(None)?.require_running()?;
            refuse!(NoTestInProgress, "you have not been shown a case; {advice}");
        };
        run.require_running()?;
        let target = run.resolve_handle(&handle)?;
        if target != run.latest(target.entry) || !awaits_verdict(&run, target.entry) {
            let name = run.name_of(target.entry);
            let state = run.state(target.entry);
            let by = state.last_verdict().or(state.latest.proposal());
            let by =
                by.map(|verdict| format!(" ({} by {})", verdict.outcome.name(), verdict.actor));
            let by = by.unwrap_or_default();
            refuse!(TestNotInProgress, "{name}, the case you last saw, is finished{by}; {advice}");
        }
        Ok(handle)
    }

    pub fn has_case_in_hand(&self) -> bool {
        self.case_in_hand().is_ok()
    }

    /// Clients that cannot be told apart have no case of their own.
    fn require_handle_if_anonymous(&self, handle: Option<&str>) -> Result<()> {
        if handle.is_none() && self.actor.agent_id.is_none() {
            refuse!(NoTestInProgress, "this connection has no session");
        }
        Ok(())
    }

    fn or_case_in_hand(&self, handle: Option<&str>) -> Result<String> {
        self.require_handle_if_anonymous(handle)?;
        match handle {
            Some(handle) => Ok(handle.to_owned()),
            None => self.case_in_hand(),
        }
    }

    /// Without a handle it applies only to the case last shown in full, so that a repeated
    /// call cannot mark an unseen one.
    pub fn decide(&self, handle: Option<&str>, decision: Decision) -> Result<Decided> {
        require_reason(decision.outcome, decision.note.as_deref(), Code::NotesRequired, "notes")?;
        let handle = self.or_case_in_hand(handle)?;
        self.record_verdict(self.run_of(&handle)?, decision, |tx| tx.run().resolve_handle(&handle))
    }

    /// Unlike a pass or a fail, it may take the next case unseen.
    pub fn skip(&self, handle: Option<&str>, decision: Decision) -> Result<Decided> {
        require_reason(decision.outcome, decision.note.as_deref(), Code::InvalidParams, "reason")?;
        self.require_handle_if_anonymous(handle)?;
        match self.or_case_in_hand(handle) {
            Ok(handle) => self.decide(Some(&handle), decision),
            Err(error) if !error.code.is_callers_fault() => Err(error),
            // It meant the case that it saw, not knowing that someone was faster.
            Err(error) if error.code == Code::TestNotInProgress && self.was_overtaken()? => {
                Err(error)
            }
            Err(_) => self.record_verdict(self.run(None)?.id, decision, |tx| {
                let run = tx.run();
                run.require_running()?;
                match self.choose(run, &Claims::read(&self.ws, tx.db, run)?, Manner::Alongside) {
                    Some(id) => Ok(run.latest(id)),
                    None => Err(Code::NoTestInProgress.error(why_none_is_free(run))),
                }
            }),
        }
    }

    /// Whether the case that it last dealt with has no verdict of its own.
    fn was_overtaken(&self) -> Result<bool> {
        let Some((run, target)) = self.memory().recent else { return Ok(false) };
        let run = runs::load(&self.ws, run)?;
        let mut verdicts = run.attempt(target).into_iter().flat_map(|attempt| &attempt.verdicts);
        Ok(!verdicts.any(|verdict| verdict.actor == self.actor))
    }

    fn record_verdict(
        &self,
        run: RunId,
        Decision { outcome, note, evidence }: Decision,
        pick: impl FnOnce(&Transaction<'_>) -> Result<AttemptRef>,
    ) -> Result<Decided> {
        let (run, (before, target)) = self.transact(run, Durability::Record, |tx| {
            let before = tx.run().clone();
            let target = pick(tx)?;
            for evidence in evidence {
                tx.apply(&self.actor, Change::Attach { target, step: None, evidence })?;
            }
            let recording = Recording { note, ..Recording::new(outcome, vec![target]) };
            tx.apply(&self.actor, Change::Verdict(recording))?;
            Ok((before, target))
        })?;
        self.memory().recent = Some((run.id, target));
        let is_proposal = self.has_proposed(&run, target);
        let newly_blocked = match run.dependents(target.entry) {
            [] => Vec::new(),
            _ => newly_blocked(&before, &run),
        };
        Ok(Decided { run, target, is_proposal, newly_blocked })
    }

    pub(super) fn has_proposed(&self, run: &Run, target: AttemptRef) -> bool {
        let mut standing = run.attempt(target).into_iter().flat_map(|attempt| attempt.standing());
        standing.any(|verdict| verdict.is_proposal && verdict.actor == self.actor)
    }

    /// A step's result does not decide its case.
    pub fn record_step(
        &self,
        handle: Option<&str>,
        step: usize,
        outcome: Outcome,
        note: Option<String>,
        proof: StepProof,
    ) -> Result<(Run, AttemptRef)> {
        require_reason(outcome, note.as_deref(), Code::NotesRequired, "notes")?;
        let handle = self.or_case_in_hand(handle)?;
        self.transact(self.run_of(&handle)?, Durability::Record, |tx| {
            let target = tx.run().resolve_handle(&handle)?;
            tx.apply(&self.actor, Change::Step { target, step, outcome, note })?;
            if let Some(observed) = proof.observed.and_then(text::non_blank) {
                let observation =
                    Observation { observed: Some(observed), ..Observation::default() };
                tx.apply(&self.actor, Change::Observe { target, step, observation })?;
            }
            if let Some(evidence) = proof.picture {
                tx.apply(&self.actor, Change::Attach { target, step: Some(step), evidence })?;
            }
            Ok(target)
        })
    }

    /// Refuses a step whose result this agent could not record, before it does anything.
    pub fn check_step(&self, handle: Option<&str>, step: usize) -> Result<(Run, AttemptRef)> {
        let handle = self.or_case_in_hand(handle)?;
        let run = runs::load(&self.ws, self.run_of(&handle)?)?;
        let target = run.resolve_handle(&handle)?;
        let change = Change::Step { target, step, outcome: Outcome::Passed, note: None };
        run.decide(runs::Request::new(&self.actor, change), &runs::Policy::of(self.ws.project()))?;
        Ok((run, target))
    }

    /// Where a note or a screenshot goes: without a handle, to the case that this agent last
    /// dealt with, finished or not, else to the one case in progress.
    pub fn subject(&self, handle: Option<&str>) -> Result<(RunId, AttemptRef)> {
        self.require_handle_if_anonymous(handle)?;
        if let Some(handle) = handle {
            let run = runs::load(&self.ws, self.run_of(handle)?)?;
            return Ok((run.id, run.resolve_handle(handle)?));
        }
        let recent = self.memory().recent;
        if let Some((run, target)) = recent
            && runs::load(&self.ws, run)?.status.is_active()
        {
            return Ok((run, target));
        }
        let run = self.run(None)?;
        let mut begun = run.ids().filter(|&id| run.state(id).status() == Status::InProgress);
        match (begun.next(), begun.next()) {
            (Some(only), None) => Ok((run.id, run.latest(only))),
            (None, _) => refuse!(NoTestInProgress, "no case is in progress; take one first"),
            _ => refuse!(MultipleTestsInProgress, "several are in progress; finish all but one"),
        }
    }

    /// How far this agent has read the journal: at first, to where it joined.
    pub fn cursor(&self) -> Result<Seq> {
        match self.actor.agent_id {
            Some(_) => Ok(self.memory().cursor),
            None => self.ws.store().read(journal::last_seq),
        }
    }

    /// The first page after a cursor that has any events.
    pub fn activity(&self, after: Seq, with_own: bool) -> Result<Feed> {
        Feed::wanted(&self.ws, after, |event| with_own || event.actor != self.actor)
    }

    /// Notes how far the door's reply took the agent.
    pub fn has_read(&self, cursor: Seq) {
        self.memory().cursor = cursor;
    }
}

fn shorten(action: &str) -> String {
    text::one_line(action).chars().take(MAX_ACTION_CHARS).collect()
}

/// Anything but a pass must say why.
pub(super) fn require_reason(
    outcome: Outcome,
    reason: Option<&str>,
    code: Code,
    argument: &str,
) -> Result<()> {
    if outcome != Outcome::Passed && reason.and_then(text::non_blank).is_none() {
        return Err(code.error(format!("say in `{argument}` why it is {}", outcome.name())));
    }
    Ok(())
}

pub(super) fn newly_blocked(before: &Run, after: &Run) -> Vec<EntryId> {
    let is_blocked = |run: &Run, id| run.state(id).blocked_by().is_some();
    after.ids().filter(|&id| is_blocked(after, id) && !is_blocked(before, id)).collect()
}

fn why_none_is_free(run: &Run) -> String {
    match run.totals.pending {
        0 => "every case has a verdict; finalize the run".into(),
        pending => format!(
            "no case is free: the {pending} left are with others, wait for a dependency or wait \
             for the tester's review; try again after wait_for_activity"
        ),
    }
}
