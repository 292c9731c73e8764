//! What came of one or more passes of a runner.

use std::collections::BTreeSet;

use crate::automated::results::coverage::Coverage;
use crate::automated::results::{Counts, Outcome, TestResult};

#[derive(Default)]
pub struct Findings {
    pub tests: Vec<TestResult>,
    /// Of a listing.
    pub units: Vec<String>,
    /// Totals from runners that named no test.
    pub summary: Option<Counts>,
    /// What the tests' own results do not say: a fault, or the exit code of a silent command.
    pub verdict: Option<Outcome>,
    pub problems: Vec<String>,
    pub advice: Vec<String>,
    pub coverage: Option<Coverage>,
    /// The named paths in which a test ran, or may have.
    pub tested_paths: BTreeSet<String>,
    /// Something that was named gave no test, so the run cannot be green.
    pub lacks_tests: bool,
    /// A failing test may hide another failure, such as that of a later command or of a threshold
    /// of coverage. A retry must then repeat all of the pass.
    pub may_hide_failures: bool,
    /// Why the runner's settings keep its tests from being shared out among workers.
    pub undivided: Option<String>,
    /// The command runs tests that a listing does not show.
    pub has_unlisted_tests: bool,
}

impl Findings {
    pub fn counts(&self) -> Option<Counts> {
        let is_silent = self.tests.is_empty()
            && matches!(self.verdict, Some(Outcome::Passed | Outcome::Failed));
        let counts = Counts::of(&self.tests).plus(self.summary.unwrap_or_default());
        (!is_silent || self.summary.is_some()).then_some(counts)
    }

    pub fn outcome(&self) -> Outcome {
        match self.counts().map(|counts| Outcome::of(&counts)).max(self.verdict) {
            Some(Outcome::Passed) if self.lacks_tests => Outcome::NoTests,
            outcome => outcome.unwrap_or(Outcome::NoTests),
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.tests.extend(other.tests);
        self.units.extend(other.units);
        self.summary = self.summary.into_iter().chain(other.summary).reduce(Counts::plus);
        self.verdict = self.verdict.max(other.verdict);
        other.problems.into_iter().for_each(|problem| add_once(&mut self.problems, problem));
        other.advice.into_iter().for_each(|advice| add_once(&mut self.advice, advice));
        if let Some(coverage) = other.coverage {
            self.coverage.get_or_insert_default().merge(coverage);
        }
        self.tested_paths.extend(other.tested_paths);
        self.lacks_tests |= other.lacks_tests;
        self.may_hide_failures |= other.may_hide_failures;
        self.undivided = self.undivided.take().or(other.undivided);
        self.has_unlisted_tests |= other.has_unlisted_tests;
    }

    pub fn fault(&mut self, outcome: Outcome, problem: String, remedy: &str) {
        self.verdict = self.verdict.max(Some(outcome));
        add_once(&mut self.problems, problem);
        add_once(&mut self.advice, remedy.into());
    }
}

fn add_once(list: &mut Vec<String>, text: String) {
    if !text.is_empty() && !list.contains(&text) {
        list.push(text);
    }
}
