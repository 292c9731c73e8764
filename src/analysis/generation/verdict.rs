//! Records whether a new test was kept, and what it gained or why it was rejected.

use std::fmt;

use serde::Serialize;

use crate::automated::results::coverage::FileCoverage;

/// Why a test is not kept, as a code and in words.
pub struct Refusal {
    pub rejection: Rejection,
    pub reason: String,
}

impl Rejection {
    pub fn because(self, reason: impl Into<String>) -> Refusal {
        Refusal { rejection: self, reason: reason.into() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Rejection {
    NoAssertion,
    DoesNotBuild,
    NotRun,
    Fails,
    Flaky,
    BreaksOtherTests,
    NoGain,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    pub kept: bool,
    pub rejection: Option<Rejection>,
    pub reason: Option<String>,
    /// This is where the test was written.
    pub test_file: Option<String>,
    pub test_count: usize,
    pub passed_runs: usize,
    pub gain: Gain,
    pub anti_patterns: Vec<String>,
    /// Each note says why a figure is missing.
    pub notes: Vec<String>,
    #[serde(skip)]
    pub covered: Option<FileCoverage>,
}

/// What a test adds in its source file to the tests that the project has.
#[derive(Default, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Gain {
    pub coverage_before: Option<f64>,
    pub coverage_after: Option<f64>,
    pub lines_gained: Option<usize>,
    pub branches_gained: Option<usize>,
    pub uncovered_lines: Option<String>,
    pub mutants_tried: Option<usize>,
    /// Only those that the other tests miss are counted.
    pub mutants_killed: Option<usize>,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.reason {
            Some(reason) => write!(f, "rejected: {}", crate::base::text::shortened(reason, 120)),
            None => write!(f, "kept {}", crate::base::text::counted(self.test_count, "test")),
        }
    }
}
