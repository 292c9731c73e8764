//! What changed between two runs. Cases are matched by address, and each is in one group.

use std::collections::HashMap;

use serde::Serialize;

use crate::manual::runs::{EntryId, Run, Status};

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Comparison {
    /// Passed before, and failed after.
    pub newly_failing: Vec<Compared>,
    /// Failed after, and before it was new or had neither passed nor failed. Each says which.
    pub first_failing: Vec<Compared>,
    pub still_failing: Vec<Compared>,
    /// Passed before, and is blocked after.
    pub newly_blocked: Vec<Compared>,
    /// Failed before, and passed after.
    pub fixed: Vec<Compared>,
    /// Failed before, and after it has neither passed nor failed.
    pub not_rerun: Vec<Compared>,
    /// Passed in both.
    pub unchanged: usize,
    /// The rest: failed in neither, and lacks a pass in one.
    pub not_comparable: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Compared {
    pub address: String,
    pub title: String,
    /// Unset where the run lacks the case.
    pub before: Option<Status>,
    pub after: Option<Status>,
    /// Either result is an agent's that no person has confirmed.
    pub is_unconfirmed: bool,
    pub in_conflict: bool,
    /// The case was edited between the runs.
    pub is_edited: bool,
}

impl Comparison {
    /// The groups with their headings, the most urgent first.
    pub fn groups(&self) -> [(&'static str, Vec<&Compared>); 7] {
        let was_blocked = |case: &&Compared| case.before == Some(Status::Blocked);
        let (blocked_before, untested_before) = self.first_failing.iter().partition(was_blocked);
        [
            ("Newly failing", self.newly_failing.iter().collect()),
            ("Failing, blocked before", blocked_before),
            ("Failing, not tested before", untested_before),
            ("Still failing", self.still_failing.iter().collect()),
            ("Newly blocked", self.newly_blocked.iter().collect()),
            ("Fixed", self.fixed.iter().collect()),
            ("Failed before, not rerun", self.not_rerun.iter().collect()),
        ]
    }

    fn add(&mut self, before: Option<Side<'_>>, after: Option<Side<'_>>) {
        use Status::{Blocked, Failed, Passed};
        let status = |side: Option<Side<'_>>| side.map(|(run, id)| run.state(id).status());
        let group = match (status(before), status(after)) {
            (Some(Passed), Some(Failed)) => &mut self.newly_failing,
            (Some(Failed), Some(Failed)) => &mut self.still_failing,
            (_, Some(Failed)) => &mut self.first_failing,
            (Some(Failed), Some(Passed)) => &mut self.fixed,
            (Some(Failed), _) => &mut self.not_rerun,
            (Some(Passed), Some(Blocked)) => &mut self.newly_blocked,
            (Some(Passed), Some(Passed)) => return self.unchanged += 1,
            _ => return self.not_comparable += 1,
        };
        let sides = || before.into_iter().chain(after);
        let attempts = || sides().map(|(run, id)| &run.state(id).latest);
        let entries = || sides().map(|(run, id)| run.entry(id));
        group.extend(entries().next_back().map(|entry| Compared {
            address: entry.address(),
            title: entry.title.clone(),
            before: status(before),
            after: status(after),
            is_unconfirmed:
                attempts().any(|attempt| {
                    attempt.verdict().is_some_and(|verdict| verdict.is_unconfirmed())
                }),
            in_conflict: attempts().any(|attempt| attempt.rival().is_some()),
            is_edited: entries().any(|other| other.snapshot != entry.snapshot),
        }));
    }
}

type Side<'a> = (&'a Run, EntryId);

pub fn compare(before: &Run, after: &Run) -> Comparison {
    let address = |run: &Run, id| run.entry(id).address();
    let mut unmatched: HashMap<_, _> = before.ids().map(|id| (address(before, id), id)).collect();
    let mut comparison = Comparison::default();
    for id in after.ids() {
        let earlier = unmatched.remove(&address(after, id));
        comparison.add(earlier.map(|id| (before, id)), Some((after, id)));
    }
    for id in before.ids().filter(|&id| unmatched.contains_key(&address(before, id))) {
        comparison.add(Some((before, id)), None);
    }
    comparison
}
