//! How often people have overruled each agent.

use std::collections::BTreeMap;

use super::{Attempt, Run, Verdict, access, load};
use crate::base::error::Result;
use crate::base::workspace::Workspace;

const MOST_RUNS: u32 = 20;
/// Counting reads whole runs, so it stops before the one that would take it past so many cases.
const MOST_CASES: usize = 20_000;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Record {
    pub verdicts: usize,
    /// A person has confirmed these, rejected them, or given a verdict of their own.
    pub reviewed: usize,
    pub overruled: usize,
}

#[derive(Debug, Default, PartialEq)]
pub struct Records {
    /// So many of the newest runs were counted.
    pub runs: usize,
    pub by_agent: BTreeMap<String, Record>,
}

pub fn of_recent_runs(ws: &Workspace) -> Result<Records> {
    let newest = access::newest(ws, MOST_RUNS)?;
    let runs = runs_to_count(newest.iter().map(|summary| summary.totals.total));
    let mut by_agent = BTreeMap::new();
    for summary in &newest[..runs] {
        count(&load(ws, summary.id)?, &mut by_agent);
    }
    Ok(Records { runs, by_agent })
}

/// The newest run is counted whatever its size.
fn runs_to_count(sizes: impl Iterator<Item = usize>) -> usize {
    let mut cases = 0;
    let fits = |(position, size): &(usize, usize)| {
        cases += size;
        *position == 0 || cases <= MOST_CASES
    };
    sizes.enumerate().take_while(fits).count()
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

#[cfg(test)]
mod tests {
    use super::runs_to_count;

    #[test]
    fn large_runs_shorten_the_count() {
        assert_eq!(runs_to_count([10, 10, 10].into_iter()), 3);
        assert_eq!(runs_to_count([1_000, 100_000, 10].into_iter()), 1);
        assert_eq!(runs_to_count([100_000, 10].into_iter()), 1);
        assert_eq!(runs_to_count([].into_iter()), 0);
    }
}
