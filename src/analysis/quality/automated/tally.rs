//! Each automated test counted once for each environment, over several runs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use rusqlite::Connection;

use crate::automated::results::{self, About, Counts, Outcome, Status};
use crate::base::error::Result;

/// Numbers the tests of one run that share a name, so that they are not taken for one that flips.
#[derive(Default)]
pub struct Names(HashMap<String, usize>);

impl Names {
    pub fn unique(&mut self, name: String) -> String {
        let count = self.0.entry(name.clone()).or_insert(0);
        *count += 1;
        match *count {
            1 => name,
            count => format!("{name} ({count})"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TestKey {
    pub name: String,
    pub environment: Option<String>,
}

impl fmt::Display for TestKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        match &self.environment {
            Some(environment) => write!(f, " on {environment}"),
            None => Ok(()),
        }
    }
}

/// One execution, with how each attempt of each test ended.
pub struct Execution {
    /// Its place in the order in which they were recorded.
    pub row: i64,
    pub about: About,
    pub tests: Vec<(TestKey, Vec<Status>)>,
}

impl Execution {
    pub fn load(db: &Connection, row: i64, about: About) -> Result<Self> {
        let key = |name| TestKey { name, environment: about.origin.environment.clone() };
        let mut names = Names::default();
        let mut tests = Vec::new();
        for test in results::tests_of(db, row)? {
            let attempts = test.attempts().map(|attempt| attempt.status).collect();
            tests.push((key(names.unique(test.full_name())), attempts));
        }
        // A command that names no tests counts as one.
        match (about.outcome, about.counts) {
            (Outcome::Passed, None) => {
                tests.push((key(about.source.clone()), vec![Status::Passed]))
            }
            (Outcome::Failed, None) => {
                tests.push((key(about.source.clone()), vec![Status::Failed]))
            }
            _ => {}
        }
        Ok(Self { row, about, tests })
    }

    pub fn keys(&self) -> impl Iterator<Item = &TestKey> {
        self.tests.iter().map(|(key, _)| key)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Standing {
    /// Its newest result that was not a skip.
    pub status: Status,
    has_failed: bool,
    has_passed: bool,
}

impl Standing {
    const SKIPPED: Self = Self { status: Status::Skipped, has_failed: false, has_passed: false };

    fn add(&mut self, status: Status) {
        self.has_failed |= status == Status::Failed;
        self.has_passed |= status == Status::Passed;
        if status != Status::Skipped {
            self.status = status;
        }
    }

    pub fn is_flaky(&self) -> bool {
        self.has_failed && self.has_passed
    }
}

#[derive(Default)]
pub struct Tally {
    pub tests: BTreeMap<TestKey, Standing>,
    /// These are the names of the tests in each execution that was a whole suite.
    pub suites: BTreeSet<Vec<String>>,
}

impl Tally {
    /// `executions` are oldest first.
    pub fn of(executions: &[Execution]) -> Self {
        let mut tally = Self::default();
        tally.add(executions);
        tally
    }

    pub fn add(&mut self, executions: &[Execution]) {
        for suite in executions.iter().filter(|execution| execution.about.part().is_none()) {
            self.suites.insert(suite.keys().map(|key| key.name.clone()).collect());
        }
        for (key, attempts) in executions.iter().flat_map(|execution| &execution.tests) {
            let standing = self.tests.entry(key.clone()).or_insert(Standing::SKIPPED);
            for status in attempts {
                standing.add(*status);
            }
        }
    }

    pub fn names(&self, is_wanted: impl Fn(&Standing) -> bool) -> Vec<String> {
        self.tests
            .iter()
            .filter(|(_, test)| is_wanted(test))
            .map(|(key, _)| key.to_string())
            .collect()
    }

    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        for test in self.tests.values() {
            counts.add(test.status, 1);
            counts.flaky += usize::from(test.is_flaky() && test.status == Status::Passed);
        }
        counts
    }
}
