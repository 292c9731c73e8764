//! How often people have overruled each agent.

use std::collections::BTreeMap;

use super::{Attempt, Run, Verdict, access, load};
use crate::base::error::Result;
use crate::base::workspace::Workspace;

pub const RUNS_COUNTED: u32 = 20;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Record {
    pub verdicts: usize,
    /// A person has confirmed these, rejected them, or given a verdict of their own.
    pub reviewed: usize,
    pub overruled: usize,
}

/// By each agent's name, over the newest runs.
pub fn of_recent_runs(ws: &Workspace) -> Result<BTreeMap<String, Record>> {
    let mut records = BTreeMap::new();
    for summary in access::newest(ws, RUNS_COUNTED)? {
        count(&load(ws, summary.id)?, &mut records);
    }
    Ok(records)
}

/// A person who replaces a verdict by the same one has agreed with it.
fn is_overruled(attempt: &Attempt, verdict: &Verdict) -> bool {
    let agrees = |other: &Verdict| other.actor.is_person() && other.outcome == verdict.outcome;
    verdict.overruled_by.is_some() && !attempt.standing().any(agrees)
}

fn count(run: &Run, records: &mut BTreeMap<String, Record>) {
    for attempt in run.ids().flat_map(|id| run.state(id).attempts()) {
        for verdict in attempt.verdicts.iter().filter(|verdict| verdict.actor.is_agent()) {
            let record = records.entry(verdict.actor.name.clone()).or_default();
            record.verdicts += 1;
            record.reviewed +=
                usize::from(verdict.confirmed_by.is_some() || verdict.overruled_by.is_some());
            record.overruled += usize::from(is_overruled(attempt, verdict));
        }
    }
}
