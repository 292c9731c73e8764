//! The run on screen: what is committed, with the tester's own pending changes on top.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use crate::base::actor::SeatId;
use crate::base::error::Result;
use crate::base::hash::ContentHash;
use crate::base::store::journal;
use crate::manual::console_state::Place;
use crate::manual::runs::{
    AttemptRef, Choice, EntryId, EntryState, Estimates, EventId, Outcome, Policy, Request, Run,
    RunStatus,
};
use crate::tui::widgets::case::Sheet;

#[derive(Debug, Clone, Copy)]
pub struct Following {
    pub agent: Option<SeatId>,
    /// Where the tester was.
    pub home: (EntryId, usize),
}

/// How the cursor came to its case.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    InTurn,
    ByHand,
    ToReview,
}

pub struct Session {
    /// The checks that the browser offers for the step that was judged last.
    pub offer: Option<Box<crate::replay::tester::Offer>>,
    /// What the screen shows and keys act on.
    pub run: Run,
    committed: Run,
    pending: VecDeque<Request>,
    policy: Policy,

    pub entry: EntryId,
    /// Steps count from 1.
    pub step: usize,
    pub arrival: Arrival,
    pub following: Option<Following>,
    /// The case pane's first line, once the tester has scrolled it.
    pub scroll: Option<usize>,
    pub selection: BTreeSet<EntryId>,
    pub query: String,
    /// What matches the query, in plan order. The cursor's case is always among them.
    pub listed: Vec<EntryId>,
    pub refusals: HashMap<EntryId, String>,
    /// A sheet is `None` while it loads.
    pub sheets: HashMap<EntryId, Option<Sheet>>,
    /// Which text of each case its sheet was last read for.
    pub asked_texts: HashMap<EntryId, ContentHash>,

    estimates: Option<Estimates>,
    pub time_left: Option<Duration>,
    /// The oldest is first, so that a new verdict never changes what the key confirms.
    pub reviews: Vec<Choice>,
    is_stale: bool,

    spent: HashMap<AttemptRef, Duration>,
    timing: Option<(AttemptRef, Timestamp)>,
}

impl Session {
    pub fn new(run: Run, policy: Policy, place: Option<Place>) -> Self {
        let mut session = Self {
            offer: None,
            committed: run.clone(),
            listed: run.ids().collect(),
            run,
            pending: VecDeque::new(),
            policy,
            entry: EntryId(0),
            step: 1,
            arrival: Arrival::InTurn,
            following: None,
            scroll: None,
            selection: BTreeSet::new(),
            query: String::new(),
            refusals: HashMap::new(),
            sheets: HashMap::new(),
            asked_texts: HashMap::new(),
            estimates: None,
            time_left: None,
            reviews: Vec::new(),
            is_stale: true,
            spent: HashMap::new(),
            timing: None,
        };
        if let Some(place) = place.filter(|place| session.run.contains(place.target.entry)) {
            session.go_to(place.target.entry, Arrival::InTurn);
            if place.target == session.target() {
                session.set_step(place.step);
                session.spent.insert(place.target, Duration::from_millis(place.spent_ms));
            }
        }
        session
    }

    pub fn target(&self) -> AttemptRef {
        self.run.latest(self.entry)
    }

    pub fn state(&self) -> &EntryState {
        self.run.state(self.entry)
    }

    pub fn step_count(&self) -> usize {
        self.run.entry(self.entry).step_count
    }

    /// A case may have no steps.
    pub fn current_step(&self) -> Option<usize> {
        (self.step_count() > 0).then_some(self.step)
    }

    pub fn sheet(&self) -> Option<&Sheet> {
        self.sheets.get(&self.entry)?.as_ref()
    }

    pub fn is_exploratory(&self) -> bool {
        self.run.plan.charter.is_some()
    }

    fn is_saving(&self) -> bool {
        !self.pending.is_empty()
    }

    /// The selection or, without one, the case under the cursor.
    pub fn chosen(&self) -> Vec<EntryId> {
        if self.selection.is_empty() {
            vec![self.entry]
        } else {
            Vec::from_iter(self.selection.clone())
        }
    }

    pub fn row(&self) -> usize {
        self.listed.partition_point(|&id| id < self.entry)
    }

    /// Lands on the step that failed, or on the one after the last with a result.
    pub fn go_to(&mut self, entry: EntryId, arrival: Arrival) {
        self.entry = entry;
        self.arrival = arrival;
        let attempt = &self.run.state(entry).latest;
        let next = attempt.steps.keys().next_back().map_or(1, |last| last + 1);
        self.set_step(attempt.failed_step().unwrap_or(next));
        if let Err(row) = self.listed.binary_search(&entry) {
            self.listed.insert(row, entry);
        }
        self.is_stale |= !self.query.is_empty();
        self.lap(self.following.is_none());
    }

    pub fn set_step(&mut self, step: usize) {
        self.step = step.clamp(1, self.step_count().max(1));
        self.scroll = None;
    }

    /// Moves to the first match unless the cursor is on one.
    pub fn set_query(&mut self, query: &str) {
        query.clone_into(&mut self.query);
        self.listed = self.matching();
        let first = self.listed.first().filter(|_| !self.listed.contains(&self.entry));
        match first.copied() {
            Some(first) => self.go_to(first, Arrival::ByHand),
            None if self.listed.is_empty() => self.listed.push(self.entry),
            None => {}
        }
    }

    pub fn matching(&self) -> Vec<EntryId> {
        self.run.matching(&self.query, &self.policy.user)
    }

    pub fn estimates(&self) -> Option<&Estimates> {
        self.estimates.as_ref()
    }

    pub fn set_estimates(&mut self, estimates: Estimates) {
        self.estimates = Some(estimates);
        self.is_stale = true;
    }

    /// Shows the change at once. Returns `false` for a repeat, which needs no commit.
    pub fn propose(&mut self, request: &Request) -> Result<bool> {
        let Some(event) = self.run.decide(request.clone(), &self.policy)? else { return Ok(false) };
        for entry in self.run.apply(Arc::new(event))? {
            self.refusals.remove(&entry);
        }
        self.pending.push_back(request.clone());
        self.is_stale = true;
        Ok(true)
    }

    /// Takes in the store's answer to a request, or its news. Returns whether the view changed.
    pub fn reconcile(&mut self, answered: Option<EventId>, committed: Option<Run>) -> bool {
        self.pending.retain(|request| Some(request.id) != answered);
        if let Some(committed) = committed {
            self.committed = committed;
        }
        // A run that was purged has been loaded anew, with as many events.
        let is_as_shown = Arc::ptr_eq(&self.committed.plan, &self.run.plan)
            && self.committed.events().len() + self.pending.len() == self.run.events().len();
        if is_as_shown && (answered.is_none() || self.is_saving()) {
            return false;
        }
        let stop =
            |session: &Self| session.state().latest.step_for_a_person().map(|(step, _)| step);
        let earlier_stop = stop(self);
        self.run = self.committed.clone();
        for request in &self.pending {
            // What no longer applies will be refused by the store, and shown as refused then.
            if let Ok(Some(event)) = self.run.decide(request.clone(), &self.policy) {
                let _ = self.run.apply(Arc::new(event));
            }
        }
        // The tester takes over at the step at which a replay of this case has just stopped.
        if let Some(step) = stop(self).filter(|step| Some(*step) != earlier_stop) {
            self.set_step(step);
        }
        self.is_stale = true;
        true
    }

    pub fn settle(&mut self, is_working: bool) {
        self.lap(is_working);
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        if !self.query.is_empty() {
            self.listed = self.matching();
            if let Err(row) = self.listed.binary_search(&self.entry) {
                self.listed.insert(row, self.entry);
            }
        }
        self.time_left = self.estimates.as_ref().and_then(|known| known.time_left(&self.run));
        self.reviews = self.waiting_reviews();
    }

    pub fn review_of(&self, id: EntryId) -> Option<Choice> {
        let verdict = self.run.state(id).latest.under_review()?;
        Some(Choice { target: self.run.latest(id), verdict: verdict.event })
    }

    pub fn waiting_reviews(&self) -> Vec<Choice> {
        let totals = self.run.totals;
        if totals.unconfirmed + totals.proposed + totals.conflicts == 0 {
            return Vec::new();
        }
        let since = |id| Some((self.run.state(id).latest.under_review()?.at, id));
        let mut waiting: Vec<_> = self.run.ids().filter_map(since).collect();
        waiting.sort_unstable();
        waiting.into_iter().filter_map(|(_, id)| self.review_of(id)).collect()
    }

    /// Passes come last.
    pub fn reviews_by_urgency(&self) -> Vec<Choice> {
        let mut waiting = self.waiting_reviews();
        let verdict = |choice: &Choice| self.run.attempt(choice.target)?.under_review();
        waiting.sort_by_key(|choice| {
            verdict(choice).is_some_and(|verdict| verdict.outcome == Outcome::Passed)
        });
        waiting
    }

    /// Time counts for an attempt while the cursor is on it and the run is running.
    fn lap(&mut self, is_working: bool) {
        let is_counted = is_working
            && self.state().latest.verdict().is_none_or(|verdict| !verdict.is_a_persons());
        let wanted = is_counted.then(|| self.target());
        if self.timing.map(|(target, _)| target) != wanted {
            if let Some((target, _)) = self.timing {
                self.spent.insert(target, self.spent_on(target));
            }
            self.timing = wanted.map(|target| (target, journal::now()));
        }
    }

    pub fn spent_on(&self, target: AttemptRef) -> Duration {
        let running = self.timing.filter(|(timed, _)| *timed == target);
        let lap = running.map(|(_, since)| self.run.active_between(since, journal::now()));
        self.spent.get(&target).copied().unwrap_or_default() + lap.unwrap_or_default()
    }

    pub fn is_timing(&self) -> bool {
        self.run.status == RunStatus::Running && self.state().status().is_open()
    }

    /// The time on the case so far, or what it took.
    pub fn timer(&self) -> Option<Duration> {
        if self.is_exploratory() {
            return Some(self.run.active_time(journal::now()));
        }
        match self.state().latest.verdict() {
            Some(verdict) => verdict.duration_ms.map(Duration::from_millis),
            None => (self.run.status.is_active() && self.following.is_none())
                .then(|| self.spent_on(self.target())),
        }
    }
}
