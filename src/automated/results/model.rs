//! One test's result.

use serde::{Deserialize, Serialize};

use super::Location;
use crate::base::text;

const MAX_MESSAGE_BYTES: usize = 1000;
const MAX_DETAIL_BYTES: usize = 8000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Passed,
    Failed,
    Skipped,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// A stack trace, or what the test printed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
}

/// Keeps both ends, since runners differ in where they put the cause.
fn clipped(text: &str, limit: usize) -> Option<String> {
    let text = text.trim();
    let kept = if text.len() <= limit {
        text
    } else {
        let head = &text[..text.floor_char_boundary(limit / 2)];
        &format!("{head}\n…\n{}", &text[text.ceil_char_boundary(text.len() - limit / 2)..])
    };
    text::non_blank(text::without_escapes(&kept.replace("\r\n", "\n")))
}

impl Attempt {
    pub fn new(status: Status, duration_ms: Option<f64>) -> Self {
        // A year is longer than any test, and sums of less stay in range.
        let duration_ms = duration_ms.filter(|ms| (0.0..3.2e10).contains(ms));
        Self { status, duration_ms, ..Self::default() }
    }

    /// Without a message, the detail's first paragraph serves as one.
    pub fn explained(self, message: &str, detail: &str) -> Self {
        let detail = clipped(detail, MAX_DETAIL_BYTES);
        let opening = detail.iter().flat_map(|detail| detail.lines());
        let opening = opening.filter(|line| !line.trim().is_empty()).take(8);
        let opening: Vec<_> =
            opening.take_while(|line| !line.trim_start().starts_with("at ")).collect();
        let message = clipped(message, MAX_MESSAGE_BYTES)
            .or_else(|| clipped(&opening.join("\n"), MAX_MESSAGE_BYTES));
        let in_text =
            || [&detail, &message].into_iter().flatten().find_map(|text| Location::find(text));
        let location = self.location.or_else(in_text).filter(|_| self.status == Status::Failed);
        Self {
            detail: detail.filter(|detail| Some(detail) != message.as_ref()),
            message,
            location,
            ..self
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TestResult {
    /// A class, package, file or binary.
    pub suite: String,
    pub name: String,
    pub file: Option<String>,
    /// The least that its runner can be told to run for it: a file, a name or an id.
    pub unit: Option<String>,
    /// The attempt that decides.
    #[serde(flatten)]
    pub last: Attempt,
    #[serde(rename = "earlier_attempts", default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Attempt>,
}

pub fn full_name(suite: &str, name: &str) -> String {
    if suite.is_empty() || suite == name { name.to_owned() } else { format!("{suite}::{name}") }
}

impl TestResult {
    pub fn new(suite: &str, name: &str, last: Attempt) -> Self {
        Self { suite: suite.trim().into(), name: name.trim().into(), last, ..Self::default() }
    }

    pub fn full_name(&self) -> String {
        full_name(&self.suite, &self.name)
    }

    pub fn has_failed(&self) -> bool {
        self.last.status == Status::Failed
    }

    pub fn is_flaky(&self) -> bool {
        self.last.status == Status::Passed && self.failure().is_some()
    }

    pub fn attempts(&self) -> impl DoubleEndedIterator<Item = &Attempt> {
        self.earlier.iter().chain([&self.last])
    }

    /// The last attempt that failed.
    pub fn failure(&self) -> Option<&Attempt> {
        self.attempts().rfind(|attempt| attempt.status == Status::Failed)
    }

    pub fn verdict(&self) -> &'static str {
        if self.is_flaky() { "flaky" } else { self.last.status.name() }
    }

    pub fn add_attempt(&mut self, attempt: Attempt) {
        self.earlier.push(std::mem::replace(&mut self.last, attempt));
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub total: usize,
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    /// These are in `passed` too.
    pub flaky: usize,
}

impl Counts {
    pub fn of<'a>(tests: impl IntoIterator<Item = &'a TestResult>) -> Self {
        let mut counts = Self::default();
        for test in tests {
            counts.add(test.last.status, 1);
            counts.flaky += usize::from(test.is_flaky());
        }
        counts
    }

    pub fn add(&mut self, status: Status, count: usize) {
        let of_status = match status {
            Status::Passed => &mut self.passed,
            Status::Failed => &mut self.failed,
            Status::Skipped => &mut self.skipped,
        };
        *of_status = of_status.saturating_add(count);
        self.total = self.total.saturating_add(count);
    }

    pub fn plus(mut self, other: Self) -> Self {
        self.add(Status::Passed, other.passed);
        self.add(Status::Failed, other.failed);
        self.add(Status::Skipped, other.skipped);
        Self { flaky: self.flaky + other.flaky, ..self }
    }

    /// In percent, of the tests that ran.
    pub fn pass_rate(&self) -> Option<f64> {
        percent(self.passed, self.passed.saturating_add(self.failed))
    }
}

/// Rounded down to a tenth, so that only all is 100.
pub fn percent(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| (1000.0 * part as f64 / whole as f64).floor() / 10.0)
}

/// `7 passed (1 flaky), 2 failed`.
impl std::fmt::Display for Counts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} passed", self.passed)?;
        if self.flaky > 0 {
            write!(f, " ({} flaky)", self.flaky)?;
        }
        let others = [(self.failed, "failed"), (self.skipped, "skipped")];
        others.iter().filter(|(n, _)| *n > 0).try_for_each(|(n, what)| write!(f, ", {n} {what}"))
    }
}
