//! A run, folded from its events. Cloning one is cheap, whatever its size.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use jiff::Timestamp;
use rpds::{HashTrieMapSync, HashTrieSetSync, VectorSync};
use serde::{Deserialize, Serialize};

use super::attempt::{Attempt, EntryState, Status};
use super::change::{AttemptRef, Change, EntryId, Outcome, RunEvent};
use super::plan::{Entry, Plan};
use crate::base::actor::Actor;
use crate::base::error::{Result, refuse};
use crate::base::store::journal::{EventId, RunId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum RunStatus {
    Running,
    Paused,
    Completed,
    Cancelled,
}

impl RunStatus {
    pub const ALL: [Self; 4] = [Self::Running, Self::Paused, Self::Completed, Self::Cancelled];

    pub fn is_active(self) -> bool {
        matches!(self, Self::Running | Self::Paused)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Paused => "paused",
            Self::Completed => "completed",
            Self::Cancelled => "cancelled",
        }
    }
}

/// Each entry counts once, by its latest attempt.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    pub total: usize,
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    pub blocked: usize,
    /// Entries in progress count as pending.
    pub pending: usize,
    /// Agents' verdicts that count and that no person has confirmed.
    pub unconfirmed: usize,
    pub proposed: usize,
    /// These are in `failed` too.
    pub conflicts: usize,
}

impl Totals {
    pub fn done(&self) -> usize {
        self.total - self.pending
    }

    /// The rate is in percent of all entries, to one decimal. It is 100 only if all have passed.
    pub fn pass_rate(&self) -> Option<f64> {
        let highest = if self.passed < self.total { 99.9 } else { 100.0 };
        let rate = (1000.0 * self.passed as f64 / self.total as f64).round() / 10.0;
        (self.total > 0).then_some(rate.min(highest))
    }

    fn count(&mut self, state: &EntryState, by: isize) {
        let status = match state.status() {
            Status::Pending | Status::InProgress => &mut self.pending,
            Status::Passed => &mut self.passed,
            Status::Failed => &mut self.failed,
            Status::Blocked => &mut self.blocked,
            Status::Skipped => &mut self.skipped,
        };
        let attempt = &state.latest;
        for (counter, applies) in [
            (status, true),
            (
                &mut self.unconfirmed,
                attempt.verdict().is_some_and(|verdict| verdict.is_unconfirmed()),
            ),
            (&mut self.proposed, attempt.proposal().is_some()),
            (&mut self.conflicts, attempt.rival().is_some()),
        ] {
            *counter = counter.saturating_add_signed(if applies { by } else { 0 });
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
struct Halt {
    start: Timestamp,
    end: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Run {
    pub id: RunId,
    pub plan: Arc<Plan>,
    pub started_at: Timestamp,
    pub started_by: Actor,
    pub status: RunStatus,
    /// When it was finalized or cancelled.
    pub ended_at: Option<Timestamp>,
    pub totals: Totals,
    pub spans_suites: bool,
    pub(super) reopenings: u32,
    /// The first person or command line to record anything in it.
    pub(super) first_tester: Option<Actor>,
    /// An agent has stopped it short, knowing of no tester's work in it.
    is_halted_by_agent: bool,
    was_halted_by_agent: bool,
    /// The times when it was not running. The last may still last.
    halts: Vec<Halt>,
    /// Most entries of a large run are untouched, and take no room.
    states: VectorSync<Option<Arc<EntryState>>>,
    /// The entries whose latest attempt has an edited text.
    revised: HashTrieMapSync<usize, Entry>,
    dependents: Arc<Vec<Vec<EntryId>>>,
    log: VectorSync<Arc<RunEvent>>,
    undone: HashTrieSetSync<EventId>,
}

impl Run {
    /// The same events give the same run, in whatever order they come.
    pub fn from_events(mut events: Vec<Arc<RunEvent>>) -> Result<Self> {
        events.sort_by_key(|event| event.order());
        let mut events = events.into_iter();
        let Some(mut run) = events.next().and_then(Self::started) else {
            refuse!(ReconstructionFailed, "the run's journal does not begin with a valid start");
        };
        for event in events {
            run.apply(event)?;
        }
        Ok(run)
    }

    fn started(event: Arc<RunEvent>) -> Option<Self> {
        let Change::Start(plan) = &event.body else { return None };
        let total = plan.entries.len();
        let mut dependents = vec![Vec::new(); total];
        for (index, entry) in plan.entries.iter().enumerate() {
            for needed in entry.needs.clone().unwrap_or_default() {
                dependents.get_mut(..index)?.get_mut(needed)?.push(EntryId(index));
            }
        }
        Some(Self {
            id: event.run?,
            plan: plan.clone(),
            started_at: event.at,
            started_by: event.actor.clone(),
            status: RunStatus::Running,
            ended_at: None,
            totals: Totals { total, pending: total, ..Totals::default() },
            spans_suites: plan
                .entries
                .windows(2)
                .any(|pair| pair[0].key.suite != pair[1].key.suite),
            reopenings: 0,
            first_tester: None,
            is_halted_by_agent: false,
            was_halted_by_agent: false,
            halts: Vec::new(),
            states: std::iter::repeat_n(None, total).collect(),
            revised: HashTrieMapSync::default(),
            dependents: Arc::new(dependents),
            log: [event].into_iter().collect(),
            undone: HashTrieSetSync::default(),
        })
    }

    /// Folds in an event that sorts after all others. Returns the entries that it changed.
    pub fn apply(&mut self, event: Arc<RunEvent>) -> Result<Vec<EntryId>> {
        let targets = event.body.targets();
        if targets.iter().any(|target| target.entry.0 >= self.totals.total) {
            refuse!(ReconstructionFailed, "event {} names a case that its run lacks", event.id);
        }

        let mut changed = BTreeSet::new();
        for target in targets {
            self.update(target.entry, |state| state.apply(&event, target));
            changed.insert(target.entry);
        }
        if matches!(event.body, Change::Undo { .. }) {
            let undone = event.supersedes.iter().filter_map(|id| self.event(*id));
            changed
                .extend(undone.flat_map(|undone| undone.body.targets()).map(|target| target.entry));
            for &id in &changed {
                self.update(id, |state| state.forget(id, &event.supersedes));
            }
            for id in &event.supersedes {
                self.undone.insert_mut(*id);
            }
        }

        if matches!(event.body, Change::Retest { .. } | Change::Undo { .. }) {
            changed.iter().for_each(|id| self.follow_revision(*id));
        }
        self.follow_lifecycle(&event);
        self.log.push_back_mut(event);
        self.derive_blocking(changed.clone());
        Ok(changed.into_iter().collect())
    }

    /// Puts the end of the log in order, after [`Self::apply`] was given events that were late.
    pub(super) fn sort_last_events(&mut self, count: usize) {
        let mut last: Vec<_> = self.events().rev().take(count).cloned().collect();
        last.sort_by_key(|event| event.order());
        for (index, event) in (self.log.len() - last.len()..).zip(last) {
            self.log.set_mut(index, event);
        }
    }

    /// Whether an agent has ever paused or ended it.
    pub(super) fn has_agents_halt(&self) -> bool {
        self.was_halted_by_agent
    }

    fn follow_revision(&mut self, id: EntryId) {
        let entry = self.entry_in(self.latest(id));
        if entry == self.plan.entries[id.0] {
            self.revised.remove_mut(&id.0);
        } else {
            self.revised.insert_mut(id.0, entry);
        }
    }

    /// Merged journals can hold transitions that no longer apply; those change nothing.
    fn follow_lifecycle(&mut self, event: &RunEvent) {
        let is_testers = event.actor.is_tester();
        if is_testers && event.body.is_recording() {
            self.first_tester.get_or_insert_with(|| event.actor.clone());
        }
        let is_halt =
            matches!(event.body, Change::Pause | Change::Cancel { .. } | Change::Finalize { .. });
        let is_agents_halt = is_halt && event.actor.is_agent() && !event.supersedes.is_empty();
        // A tester's own halt stands, even where an agent's came first.
        if is_halt && is_testers {
            self.is_halted_by_agent = false;
        }

        let status = match (&event.body, self.status) {
            _ if is_agents_halt && self.first_tester.is_some() => return,
            (Change::Step { .. } | Change::Verdict(_), _)
                if is_testers && self.is_halted_by_agent =>
            {
                RunStatus::Running
            }
            (Change::Pause, RunStatus::Running) => RunStatus::Paused,
            (Change::Resume, RunStatus::Paused) => RunStatus::Running,
            (Change::Finalize { .. }, now) if now.is_active() => RunStatus::Completed,
            (Change::Cancel { .. }, now) if now.is_active() => RunStatus::Cancelled,
            (Change::Reopen, now) if !now.is_active() => {
                self.reopenings += 1;
                RunStatus::Running
            }
            _ => return,
        };

        match self.halts.last_mut() {
            _ if self.status == RunStatus::Running => {
                self.halts.push(Halt { start: event.at, end: None })
            }
            Some(halt) if status == RunStatus::Running => halt.end = Some(event.at),
            _ => {}
        }
        self.status = status;
        self.is_halted_by_agent = is_agents_halt;
        self.was_halted_by_agent |= is_agents_halt;
        self.ended_at = (!status.is_active()).then_some(event.at);
    }

    fn update(&mut self, id: EntryId, change: impl FnOnce(&mut EntryState)) {
        if let Some(state) = self.states.get_mut(id.0) {
            let state = Arc::make_mut(state.get_or_insert_default());
            self.totals.count(state, -1);
            change(state);
            self.totals.count(state, 1);
        }
    }

    /// Dependencies come earlier in the plan, so one pass in plan order settles a chain.
    fn derive_blocking(&mut self, mut changed: BTreeSet<EntryId>) {
        while let Some(id) = changed.pop_first() {
            for &dependent in &self.dependents.clone()[id.0] {
                let held_by = self.needs(dependent).find_map(|needed| self.obstacle(needed));
                if held_by != self.state(dependent).held_by {
                    self.update(dependent, |state| state.held_by = held_by);
                    changed.insert(dependent);
                }
            }
        }
    }

    /// The root cause for which this entry holds back its dependents. A retest that is only
    /// queued releases nothing.
    fn obstacle(&self, id: EntryId) -> Option<EntryId> {
        let state = self.state(id);
        state.blocked_by().or(match state.last_outcome() {
            Some(outcome) => (outcome != Outcome::Passed).then_some(id),
            None => state.held_by,
        })
    }

    pub fn needs(&self, id: EntryId) -> impl Iterator<Item = EntryId> + use<> {
        self.entry(id).needs.clone().unwrap_or_default().map(EntryId)
    }

    pub fn dependents(&self, id: EntryId) -> &[EntryId] {
        &self.dependents[id.0]
    }

    pub fn contains(&self, id: EntryId) -> bool {
        id.0 < self.totals.total
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = EntryId> + Clone + use<> {
        (0..self.totals.total).map(EntryId)
    }

    /// Gives the entry as its latest attempt has it. `id` must be one of this run's.
    pub fn entry(&self, id: EntryId) -> &Entry {
        // Most runs have no edited text, and are spared the hashing.
        let revised = Some(&self.revised).filter(|revised| !revised.is_empty());
        revised.and_then(|revised| revised.get(&id.0)).unwrap_or(&self.plan.entries[id.0])
    }

    /// Gives the entry with the text that this attempt was made on.
    pub fn entry_in(&self, target: AttemptRef) -> Entry {
        let planned = &self.plan.entries[target.entry.0];
        let so_far = self.state(target.entry).attempts().take(target.attempt);
        match so_far.filter_map(Attempt::revision).last() {
            Some(revision) => planned.revised(revision),
            None => planned.clone(),
        }
    }

    /// `id` must be one of this run's.
    pub fn state(&self, id: EntryId) -> &EntryState {
        static UNTOUCHED: LazyLock<EntryState> = LazyLock::new(EntryState::default);
        self.states[id.0].as_deref().unwrap_or(&UNTOUCHED)
    }

    /// Each entry's state in turn, or `None` if nothing has happened to it. In a large run this is
    /// much faster than asking for each.
    pub(super) fn touched_states(&self) -> impl Iterator<Item = (EntryId, Option<&EntryState>)> {
        self.ids().zip(self.states.iter().map(Option::as_deref))
    }

    pub fn latest(&self, entry: EntryId) -> AttemptRef {
        AttemptRef { entry, attempt: self.state(entry).attempt_count() }
    }

    pub fn attempt(&self, target: AttemptRef) -> Option<&Attempt> {
        if !self.contains(target.entry) {
            return None;
        }
        self.state(target.entry).attempt(target.attempt)
    }

    /// The audit trail, oldest first.
    pub fn events(&self) -> impl DoubleEndedIterator<Item = &Arc<RunEvent>> + ExactSizeIterator {
        self.log.iter()
    }

    pub fn event(&self, id: EventId) -> Option<&Arc<RunEvent>> {
        self.events().rev().find(|event| event.id == id)
    }

    pub fn is_undone(&self, id: EventId) -> bool {
        self.undone.contains(&id)
    }

    pub(super) fn next_clock(&self) -> u32 {
        self.log.last().map_or(0, |event| event.clock.saturating_add(1))
    }

    /// The time between two moments in which the run was running.
    pub fn active_between(&self, from: Timestamp, to: Timestamp) -> Duration {
        let span = |from: Timestamp, to: Timestamp| {
            Duration::try_from(to.duration_since(from)).unwrap_or_default()
        };
        let halts = self.halts.iter();
        let halted = halts.map(|halt| span(halt.start.max(from), halt.end.unwrap_or(to).min(to)));
        span(from, to).saturating_sub(halted.sum())
    }

    /// Pauses do not count.
    pub fn active_time(&self, now: Timestamp) -> Duration {
        self.active_between(self.started_at, self.ended_at.unwrap_or(now))
    }
}
