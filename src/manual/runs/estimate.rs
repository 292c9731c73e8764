//! How long the rest of a run will take, from how long its cases took before.

use std::time::Duration;

use rusqlite::Connection;

use super::attempt::Verdict;
use super::change::{EntryId, Outcome};
use super::history;
use super::state::Run;
use crate::base::actor::ActorKind;
use crate::base::error::Result;
use crate::base::store::journal::RunId;
use crate::manual::cases::CaseKey;

const PAST_RESULTS: u32 = 10;
/// Fewer timed cases than this say less than an author's estimate.
const CASES_FOR_A_PACE: usize = 3;

/// Each entry's median time in earlier runs, in milliseconds. Only people's times count.
#[derive(Debug, Clone, Default)]
pub struct Estimates(Vec<Option<u64>>);

/// A skipped or blocked case was not carried out, so its time says nothing.
fn time_taken(outcome: Outcome, duration_ms: Option<u64>) -> Option<u64> {
    duration_ms.filter(|_| matches!(outcome, Outcome::Passed | Outcome::Failed))
}

fn median(samples: impl Iterator<Item = u64>) -> Option<u64> {
    let mut samples: Vec<_> = samples.collect();
    let middle = samples.len() / 2;
    if samples.is_empty() {
        return None;
    }
    let (_, median, _) = samples.select_nth_unstable(middle);
    Some(*median)
}

/// The median of the times that people took for the case, apart from those in one run.
pub fn usual_ms(db: &Connection, key: &CaseKey, apart_from: Option<RunId>) -> Result<Option<u64>> {
    let times = history::results_of(db, key, PAST_RESULTS)?
        .into_iter()
        .filter(|result| Some(result.run) != apart_from)
        .filter(|result| !matches!(result.actor.kind, ActorKind::Agent | ActorKind::Runner))
        .filter_map(|result| time_taken(result.outcome, result.duration_ms));
    Ok(median(times))
}

impl Estimates {
    pub fn load(db: &Connection, run: &Run) -> Result<Self> {
        let medians = run.plan.entries.iter().map(|entry| usual_ms(db, &entry.key, Some(run.id)));
        Ok(Self(medians.collect::<Result<_>>()?))
    }

    pub fn time_left(&self, run: &Run) -> Option<Duration> {
        let times = self.of_open_entries(run)?.into_iter().map(|(_, time)| time);
        Some(times.fold(Duration::ZERO, Duration::saturating_add))
    }

    /// A case without history takes this run's median or, before there is one, its author's
    /// estimate, or else the median of the others. With nothing to go on there is no figure.
    pub(super) fn of_open_entries(&self, run: &Run) -> Option<Vec<(EntryId, Duration)>> {
        let mut verdicts = Vec::new();
        let mut open = Vec::with_capacity(run.totals.pending);
        for (id, state) in run.touched_states() {
            verdicts.extend(state.and_then(|state| state.latest.verdict()));
            open.extend(state.is_none_or(|state| state.status().is_open()).then_some(id));
        }
        let verdicts =
            verdicts.into_iter().filter(|verdict| verdict.actor.kind != ActorKind::Runner);
        let taken = |verdict: &Verdict| time_taken(verdict.outcome, verdict.duration_ms);
        let own = verdicts.clone().filter(|verdict| !verdict.actor.is_agent());
        let times: Vec<_> = own.filter_map(taken).collect();
        let settled_pace =
            median(times.iter().copied()).filter(|_| times.len() >= CASES_FOR_A_PACE);
        let pace = median(times.into_iter()).or_else(|| median(verdicts.filter_map(taken)));

        let expected: Vec<_> = open
            .iter()
            .map(|&id| {
                let stated =
                    run.entry(id).estimated_seconds.map(|seconds| u64::from(seconds) * 1000);
                self.0.get(id.0).copied().flatten().or(settled_pace).or(stated).or(pace)
            })
            .collect();

        let usual = median(expected.iter().flatten().copied())?;
        let times = expected.into_iter().map(|ms| Duration::from_millis(ms.unwrap_or(usual)));
        Some(open.into_iter().zip(times).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::actor::Actor;
    use crate::base::workspace::testing;
    use crate::manual::runs::{self, Change, Recording, Source, StartOptions};

    #[test]
    fn history_comes_first_then_the_pace_and_without_either_there_is_no_figure() {
        let case = |id| format!("---\nid: {id}\n---\n# A case\n## Steps\n1. Go\n");
        let [a, b, c] = ["TC-1", "TC-2", "TC-3"].map(case);
        let (_dir, ws) = testing::workspace(&[
            ("test-cases/s/a.md", &a),
            ("test-cases/s/b.md", &b),
            ("test-cases/s/c.md", &c),
        ]);
        let me = Actor::human("tester");
        let start = || {
            let source = Source::Ids(["TC-1", "TC-2", "TC-3"].map(String::from).into());
            runs::start(&ws, &me, source, StartOptions::default()).unwrap().run
        };
        let record = |run: &Run, entry, outcome, seconds: u64| {
            let mut verdict = Recording::new(outcome, vec![run.latest(EntryId(entry))]);
            verdict.duration_ms = Some(seconds * 1000);
            runs::record(&ws, run.id, &me, Change::Verdict(verdict)).unwrap()
        };
        let left = |run: &Run| {
            let estimates = ws.store().read(|db| Estimates::load(db, run)).unwrap();
            estimates.time_left(run).map(|left| left.as_secs())
        };

        let first = start();
        assert_eq!(left(&first), None);
        assert_eq!(left(&record(&first, 1, Outcome::Skipped, 1)), None);
        assert_eq!(left(&record(&first, 2, Outcome::Passed, 100)), Some(100));
        runs::record(&ws, first.id, &me, Change::Finalize { force: true }).unwrap();

        let second = start();
        assert_eq!(left(&second), Some(300));
        assert_eq!(left(&record(&second, 0, Outcome::Failed, 20)), Some(120));
    }
}
