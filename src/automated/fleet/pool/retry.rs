//! Runs what failed in a batch again, and keeps every attempt.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use super::{Pool, units_of};
use crate::automated::fleet::live::Watcher;
use crate::automated::results::{Outcome, Status, TestResult};
use crate::automated::runners::{Findings, Options, Slice};
use crate::base::error::Result;

/// Adds what a retry found. If it repeated the whole pass, a new failure counts too: it may have
/// kept the command from getting to its end.
fn add_retry(found: &mut Findings, mut again: Findings, is_whole: bool) {
    // Of several tests with one name, a failure is the one to believe.
    again.tests.sort_by_key(TestResult::has_failed);
    let ran = again.tests.iter().filter(|test| test.last.status != Status::Skipped);
    let ran: HashMap<_, _> = ran.map(|test| (test.full_name(), test)).collect();
    let ran_before = found.tests.iter().filter(|test| test.last.status != Status::Skipped);
    let ran_before: HashSet<_> = ran_before.map(TestResult::full_name).collect();
    for test in &mut found.tests {
        let Some(&retried) = ran.get(&test.full_name()) else { continue };
        if !ran_before.contains(&test.full_name()) {
            // A failure before it had kept it from running.
            *test = retried.clone();
        } else if test.has_failed() || (is_whole && retried.has_failed()) {
            retried.attempts().for_each(|attempt| test.add_attempt(attempt.clone()));
        }
    }

    let seen: HashSet<_> = found.tests.iter().map(TestResult::full_name).collect();
    again.tests.retain(|test| !seen.contains(&test.full_name()));
    let verdict = again.verdict.filter(|verdict| *verdict >= Outcome::Failed);
    // What is said of a part, such as that no threshold was judged, is not true of the run.
    let advice = if verdict.is_some() { again.advice } else { Vec::new() };
    found.merge(Findings { summary: None, verdict, advice, ..again });
}

impl Pool<'_> {
    pub(super) fn retry(
        &self,
        slice: &Slice,
        found: &mut Findings,
        watcher: &mut Watcher<'_>,
    ) -> Result<()> {
        for _ in 0..self.prepared.retries {
            let failed: Vec<_> = found.tests.iter().filter(|test| test.has_failed()).collect();
            // A failure outside the tests stays one, whatever a retry would find.
            if failed.is_empty()
                || found.verdict.is_some()
                || !self.pause(self.prepared.request.retry_delay)
            {
                break;
            }
            let units = units_of(&failed).filter(|_| !found.may_hide_failures);
            let is_whole = units.is_none();
            let coverage = is_whole && self.prepared.options.coverage;
            let options = &Options { coverage, ..self.prepared.options.clone() };
            let units = units.unwrap_or_else(|| slice.units.clone());
            let slice = Slice { units, claims: None, ..slice.clone() };
            let again = self.pass(watcher.lease, options).run(&slice, watcher)?;
            add_retry(found, again, is_whole);
        }
        Ok(())
    }

    /// Returns whether to go on.
    fn pause(&self, time: Duration) -> bool {
        let began = Instant::now();
        while self.goes_on() && began.elapsed() < time {
            std::thread::sleep(time.saturating_sub(began.elapsed()).min(Duration::from_millis(50)));
        }
        self.goes_on()
    }
}
