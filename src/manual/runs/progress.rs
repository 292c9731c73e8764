//! How a run is shared out: what each person has done, what is left, and when it should end.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::Serialize;

use super::change::Outcome;
use super::estimate::Estimates;
use super::state::Run;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Share {
    pub name: String,
    pub is_agent: bool,
    pub passed: usize,
    pub failed: usize,
    pub blocked: usize,
    pub skipped: usize,
    /// The cases without a verdict that are assigned to them.
    pub left: usize,
    #[serde(skip)]
    time_left: Duration,
}

impl Share {
    pub fn label(&self) -> String {
        if self.is_agent { format!("{} (agent)", self.name) } else { self.name.clone() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Progress {
    /// People come first, each by name.
    pub shares: Vec<Share>,
    pub left: usize,
    pub unassigned: usize,
    /// How many people the time assumes.
    pub testers: usize,
    /// `None` while nothing says how long a case takes.
    pub seconds_left: Option<u64>,
}

impl Progress {
    pub fn add_agent(&mut self, name: &str) {
        if !self.shares.iter().any(|share| share.is_agent && share.name == name) {
            self.shares.push(Share { name: name.to_owned(), is_agent: true, ..Share::default() });
        }
    }
}

#[derive(Default)]
struct Shares(BTreeMap<(bool, String), Share>);

impl Shares {
    fn of(&mut self, name: &str, is_agent: bool) -> &mut Share {
        let new = || Share { name: name.to_owned(), is_agent, ..Share::default() };
        self.0.entry((is_agent, name.to_lowercase())).or_insert_with(new)
    }

    /// An assignment is only a name, which may be an agent's.
    fn of_assignee(&mut self, name: &str) -> &mut Share {
        let is_agent = self.0.contains_key(&(true, name.to_lowercase()));
        self.of(name, is_agent)
    }
}

impl Run {
    /// The people who are `at_work` share the unassigned cases, and each does their own. Agents
    /// count for nothing in the time, as their verdicts wait for a person.
    pub fn progress(&self, estimates: &Estimates, at_work: &[&str]) -> Progress {
        let mut shares = Shares::default();
        for attempt in self.ids().map(|id| &self.state(id).latest) {
            let Some((verdict, outcome)) = attempt.verdict().zip(attempt.outcome()) else {
                continue;
            };
            let share = shares.of(&verdict.actor.name, verdict.actor.is_agent());
            *match outcome {
                Outcome::Passed => &mut share.passed,
                Outcome::Failed => &mut share.failed,
                Outcome::Blocked => &mut share.blocked,
                Outcome::Skipped => &mut share.skipped,
            } += 1;
        }
        let mut unassigned = 0;
        for state in self.ids().map(|id| self.state(id)).filter(|state| state.status().is_open()) {
            match &state.assignee {
                Some(name) => shares.of_assignee(name).left += 1,
                None => unassigned += 1,
            }
        }

        let times = estimates.of_open_entries(self);
        let mut common = Duration::ZERO;
        for &(id, time) in times.iter().flatten() {
            let sum = match &self.state(id).assignee {
                Some(name) => &mut shares.of_assignee(name).time_left,
                None => &mut common,
            };
            *sum = sum.saturating_add(time);
        }
        let testers = BTreeSet::from_iter(at_work.iter().map(|name| name.to_lowercase()));
        at_work.iter().for_each(|name| _ = shares.of(name, false));
        let theirs = testers.iter().map(|name| shares.of(name, false).time_left);
        let testers = testers.len().max(1);
        let shared_out = theirs.fold(common, Duration::saturating_add) / testers as u32;

        let shares = Vec::from_iter(shares.0.into_values());
        let longest = shares.iter().map(|share| share.time_left).fold(shared_out, Duration::max);
        let seconds_left = times.map(|_| longest.as_secs());
        Progress { shares, left: self.totals.pending, unassigned, testers, seconds_left }
    }
}
