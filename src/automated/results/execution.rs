//! One run of automated tests, or one import of results.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::coverage::Totals;
use super::{Counts, Origin, Part, ShardOf, TestResult};
use crate::base::actor::Actor;
use crate::base::store::{journal, text_column};
use crate::base::text;

/// Where testdeck ran the tests, this is also their job's id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExecutionId(pub Uuid);

impl fmt::Display for ExecutionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

text_column!(ExecutionId, |text: &str| text.parse().map(ExecutionId));

/// Only `Passed` is green. Where parts of a run differ, the one that is listed last counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    NoTests,
    Passed,
    Failed,
    /// The runner failed or broke off, and no failing test explains it.
    Crashed,
    OverMemory,
    TimedOut,
    BuildFailed,
    RunnerMissing,
    Cancelled,
}

impl Outcome {
    pub fn of(counts: &Counts) -> Self {
        match counts {
            Counts { failed: 1.., .. } => Self::Failed,
            Counts { passed: 1.., .. } => Self::Passed,
            _ => Self::NoTests,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::NoTests => "no tests ran",
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Crashed => "broke off",
            Self::OverMemory => "over the memory limit",
            Self::TimedOut => "timed out",
            Self::BuildFailed => "does not build",
            Self::RunnerMissing => "runner missing",
            Self::Cancelled => "cancelled",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct About {
    pub id: ExecutionId,
    pub at: Timestamp,
    pub actor: Actor,
    /// The runner, or the files' format.
    pub source: String,
    #[serde(flatten)]
    pub origin: Origin,
    pub outcome: Outcome,
    /// Only some tests were asked for.
    pub is_partial: bool,
    /// It ran in a folder below the one from which the project's own command runs.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_of_subfolder: bool,
    /// The shards that it holds: one for a run, any number for an import.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shards: Vec<ShardOf>,
    /// An imported file told of a fault and listed no tests, so nothing can show that it is mended.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_unlisted_tests: bool,
    /// `None` where a command said nothing of its tests.
    pub counts: Option<Counts>,
    /// On the clock. An import does not know it.
    pub duration_ms: Option<u64>,
    pub coverage: Option<Totals>,
    /// What went wrong beyond failing tests.
    pub problems: Vec<String>,
    /// Remedies, and the reasons for figures that are missing.
    pub advice: Vec<String>,
}

impl About {
    pub fn new(id: ExecutionId, actor: &Actor, source: &str, origin: Origin) -> Self {
        Self {
            id,
            at: journal::now(),
            actor: actor.clone(),
            source: source.into(),
            origin,
            outcome: Outcome::NoTests,
            is_partial: false,
            is_of_subfolder: false,
            shards: Vec::new(),
            has_unlisted_tests: false,
            counts: None,
            duration_ms: None,
            coverage: None,
            problems: Vec::new(),
            advice: Vec::new(),
        }
    }

    /// Picked by folder, file, name or the runner's arguments, and so not the suite nor a shard of it.
    pub fn is_of_chosen_tests(&self) -> bool {
        self.is_of_subfolder || (self.is_partial && self.shards.is_empty())
    }

    /// `None` for a whole suite.
    pub fn part(&self) -> Option<Part> {
        if self.is_of_chosen_tests() {
            return Some(Part::Chosen);
        }
        (!self.shards.is_empty()).then(|| Part::Shards(self.shards.clone()))
    }

    /// Only testdeck's own runs are timed.
    pub fn is_imported(&self) -> bool {
        self.duration_ms.is_none()
    }

    /// `timed out: 3 passed`, `7 passed, 1 failed`.
    pub fn summary(&self) -> String {
        match (self.outcome, self.counts.filter(|counts| counts.total > 0)) {
            (Outcome::Passed, Some(counts)) => counts.to_string(),
            (Outcome::Failed, Some(counts)) if counts.failed > 0 => counts.to_string(),
            (Outcome::Passed | Outcome::Failed, None) => {
                format!("{}, by its exit code", self.outcome.words())
            }
            (outcome, Some(counts)) => format!("{}: {counts}", outcome.words()),
            (outcome, None) => outcome.words().into(),
        }
    }

    pub fn duration(&self) -> Option<String> {
        self.duration_ms.map(|ms| text::elapsed(Duration::from_millis(ms)))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Execution {
    pub about: About,
    pub tests: Vec<TestResult>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Suite {
    pub name: String,
    #[serde(flatten)]
    pub counts: Counts,
    /// The sum over its tests.
    pub duration_ms: Option<f64>,
}

impl Suite {
    pub fn of(name: &str, tests: &[&TestResult]) -> Self {
        let duration_ms =
            tests.iter().filter_map(|test| test.last.duration_ms).reduce(|a, b| a + b);
        Self { name: name.into(), counts: Counts::of(tests.iter().copied()), duration_ms }
    }
}

impl Execution {
    /// Two that ran one after the other. It is green only if both are.
    pub fn plus(mut self, Self { about: other, tests }: Self) -> Self {
        let about = &mut self.about;
        about.outcome = std::cmp::max_by_key(about.outcome, other.outcome, |outcome| {
            (*outcome != Outcome::Passed, *outcome)
        });
        about.counts = about.counts.into_iter().chain(other.counts).reduce(Counts::plus);
        about.duration_ms =
            about.duration_ms.into_iter().chain(other.duration_ms).reduce(u64::saturating_add);
        about.coverage = other.coverage.or(about.coverage);
        about.problems.extend(other.problems);
        about.advice.extend(other.advice);
        self.tests.extend(tests);
        self
    }

    pub fn by_suite(&self) -> BTreeMap<&str, Vec<&TestResult>> {
        let mut suites = BTreeMap::<_, Vec<_>>::new();
        for test in &self.tests {
            suites.entry(test.suite.as_str()).or_default().push(test);
        }
        suites
    }

    pub fn suites(&self) -> Vec<Suite> {
        self.by_suite().iter().map(|(name, tests)| Suite::of(name, tests)).collect()
    }

    /// The failed tests, then the flaky ones.
    pub fn troubled(&self) -> impl Iterator<Item = &TestResult> {
        let failed = self.tests.iter().filter(|test| test.has_failed());
        failed.chain(self.tests.iter().filter(|test| test.is_flaky()))
    }
}
