//! What the analysis comes to, in words and as something to run.

use std::collections::HashMap;
use std::time::Duration;

use serde::Serialize;

use super::reason::Reason;
use super::suite::Suite;
use crate::analysis::quality::coverage::{self, Analysis, Query};
use crate::automated::fleet::Request;
use crate::automated::results::{Execution, Status};
use crate::base::error::{Code, Result};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::cases::CaseKey;
use crate::manual::runs::Source;

/// A test file or a case that the change touches.
#[derive(Debug, Clone, Serialize)]
pub struct Choice {
    /// A test file's path, or a case's `suite/id`.
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The best few, the surest first.
    pub reasons: Vec<Reason>,
    pub usual_ms: Option<u64>,
    /// The budget has no room for it.
    #[serde(rename = "left_out")]
    pub is_left_out: bool,
    /// From 0 to 1. For a case, its priority stands in.
    #[serde(skip)]
    pub(super) risk: f64,
    #[serde(skip)]
    pub(super) case: Option<CaseKey>,
}

impl Choice {
    pub fn name(&self) -> String {
        match (&self.title, &self.case) {
            (Some(title), Some(_)) => format!("{} {}", self.id, text::shortened(title, 40)),
            (Some(title), None) => title.clone(),
            (None, _) => self.id.clone(),
        }
    }

    pub fn time(&self) -> String {
        self.usual_ms.map_or("not timed".into(), in_words)
    }

    pub fn reason(&self) -> &str {
        self.reasons.first().map_or("", |reason| &reason.text)
    }
}

fn in_words(ms: u64) -> String {
    text::elapsed(Duration::from_millis(ms))
}

/// Why a changed file leads to no test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Gap {
    NoTest,
    NotRun,
    Uncertain,
    Deleted,
    NotCode,
}

impl Gap {
    pub fn words(self) -> &'static str {
        match self {
            Self::NoTest => "no test or case leads to it",
            Self::NotRun => "tests load it, but none was seen to run what changed",
            Self::Uncertain => "none is known to test it; those that might were chosen",
            Self::Deleted => "it is gone, and no test needs it",
            Self::NotCode => "not code",
        }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Untested {
    pub file: String,
    pub why: Gap,
}

#[derive(Debug, Clone, Serialize)]
pub struct Impact {
    pub since: String,
    /// The commit that the files were compared with.
    pub base: Option<String>,
    pub changed_files: Vec<String>,
    pub tests: Vec<Choice>,
    pub cases: Vec<Choice>,
    pub untested: Vec<Untested>,
    pub budget_ms: Option<u64>,
    /// The change may touch any of their cases.
    pub unread_case_files: usize,
    pub notes: Vec<String>,
    #[serde(skip)]
    pub(super) suite: Suite,
}

/// Those that the budget has room for.
fn kept(choices: &[Choice]) -> impl Iterator<Item = &Choice> {
    choices.iter().filter(|choice| !choice.is_left_out)
}

impl Impact {
    pub fn kept_tests(&self) -> impl Iterator<Item = &Choice> {
        kept(&self.tests)
    }

    pub fn kept_cases(&self) -> impl Iterator<Item = &Choice> {
        kept(&self.cases)
    }

    pub fn left_out(&self) -> impl Iterator<Item = &Choice> {
        self.tests.iter().chain(&self.cases).filter(|choice| choice.is_left_out)
    }

    /// `3 files changed since main`.
    pub fn headline(&self) -> String {
        format!("{} changed {}", text::counted(self.changed_files.len(), "file"), self.since)
    }

    /// `2 of 40 test files and 1 case: usually 3m, and 1 not timed`.
    pub fn summary(&self) -> String {
        let all = text::counted(self.suite.tests.len(), "test file");
        let tests = match self.kept_tests().find(|test| test.title.is_some()) {
            Some(_) => "The whole suite and ".into(),
            None if self.suite.tests.is_empty() => String::new(),
            None => format!("{} of {all} and ", self.kept_tests().count()),
        };
        let cases = text::counted(self.kept_cases().count(), "case");
        let times = || self.kept_tests().chain(self.kept_cases()).map(|choice| choice.usual_ms);
        let untimed = times().filter(Option::is_none).count();
        let time = match (times().flatten().reduce(u64::saturating_add), untimed) {
            (None, 0) => String::new(),
            (None, _) => ": not timed yet".into(),
            (Some(ms), 0) => format!(": usually {}", in_words(ms)),
            (Some(ms), _) => format!(": usually {}, plus {untimed} not timed", in_words(ms)),
        };
        format!("{tests}{cases}{time}")
    }

    /// What runs the automated tests. Unless one asks for a whole suite, the gate takes it for a part.
    pub fn requests(&self) -> Vec<Request> {
        self.suite.requests(&self.kept_tests().map(|test| test.id.as_str()).collect())
    }

    /// What starts the cases as a run, with the run's name.
    pub fn manual_run(&self) -> Option<(Source, String)> {
        let keys = Vec::from_iter(self.kept_cases().filter_map(|choice| choice.case.clone()));
        let name = text::shortened(&format!("Changed {}", self.since), 100);
        (!keys.is_empty()).then_some((Source::Cases(keys), name))
    }

    /// What the last recorded coverage says of the changed lines. It is `None` if there is none.
    pub fn coverage(&self, ws: &Workspace) -> Result<Option<Analysis>> {
        let query = match &self.base {
            Some(base) => Query { since: Some(base), ..Query::default() },
            None => Query { paths: &self.changed_files, ..Query::default() },
        };
        match coverage::analyse(ws, &query) {
            Err(cause) if cause.code == Code::NoCoverage => Ok(None),
            analysis => analysis.map(Some),
        }
    }

    /// What is still unknown of the change once the chosen automated tests have passed.
    pub fn open_points(&self, executions: &[Execution]) -> Vec<String> {
        let is_open = |untested: &&Untested| matches!(untested.why, Gap::NoTest | Gap::NotRun);
        let counts = [
            (self.kept_cases().count(), "case", "to carry out"),
            (count_skipped_files(executions), "test file", "whose tests were all skipped"),
            (kept_out(&self.tests), "test file", "left out by the budget"),
            (kept_out(&self.cases), "case", "left out by the budget"),
            (self.untested.iter().filter(is_open).count(), "changed file", "without a test"),
            (self.unread_case_files, "case file", "that cannot be read"),
        ];
        let open = counts.into_iter().filter(|(count, ..)| *count > 0);
        open.map(|(count, noun, state)| format!("{} {state}", text::counted(count, noun))).collect()
    }
}

fn count_skipped_files(executions: &[Execution]) -> usize {
    let mut has_run = HashMap::<&str, bool>::new();
    for test in executions.iter().flat_map(|execution| &execution.tests) {
        if let Some(file) = &test.file {
            *has_run.entry(file).or_default() |= test.last.status != Status::Skipped;
        }
    }
    has_run.into_values().filter(|has_run| !has_run).count()
}

fn kept_out(choices: &[Choice]) -> usize {
    choices.len() - kept(choices).count()
}
