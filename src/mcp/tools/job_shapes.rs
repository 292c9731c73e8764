//! What the runner and fleet tools' replies share.

use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use crate::automated::fleet::board::{self, Inspection};
use crate::automated::results::coverage::Totals;
use crate::automated::results::{About, Counts, Outcome, TestResult};
use crate::base::error::Result;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::mcp::reply::Page;
use crate::mcp::tool::{Call, Wait};
use crate::services::jobs::{self, JobId, Record, State};

const OUTPUT_BYTES: u64 = 6000;
const FAILURES_BYTES: usize = 14_000;
/// This leaves time to make the reply before a client gives up.
pub const USUAL_WAIT: Duration = Duration::from_secs(48);

/// What is no duration becomes zero, which a request refuses.
pub fn millis(ms: f64) -> Duration {
    Duration::try_from_secs_f64(ms / 1000.0).unwrap_or_default()
}

/// Replies when the job has ended or a watch has its first result, or else when the time is up.
pub fn until_ended<T: Serialize>(
    call: &Call,
    id: JobId,
    wait: Option<Duration>,
    reply: impl Fn(&Inspection) -> Result<T> + Send + Sync + 'static,
) -> Wait {
    let ws = call.ws.clone();
    Wait::new(wait.unwrap_or(USUAL_WAIT).as_secs_f64(), move || {
        let inspection = board::inspect(&ws, id)?;
        let is_ready = inspection.job.state.has_ended() || inspection.last_watched_run().is_some();
        Ok((reply(&inspection)?, is_ready))
    })
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Handle {
    task_id: JobId,
    status: State,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<&'static str>,
}

impl Handle {
    pub fn of(job: &Record) -> Self {
        let next = (!job.state.has_ended())
            .then_some("It goes on: call task_status with waitSeconds, or task_cancel.");
        Self { task_id: job.id, status: job.state, next }
    }
}

#[derive(Serialize)]
struct Failure {
    name: String,
    status: &'static str,
    location: Option<String>,
    message: Option<String>,
    /// Each attempt's message, or its status where it has none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    attempts: Vec<String>,
}

impl From<&TestResult> for Failure {
    fn from(test: &TestResult) -> Self {
        let failure = test.failure().cloned().unwrap_or_default();
        let attempts = test.attempts().filter(|_| !test.earlier.is_empty());
        let told =
            attempts.map(|attempt| attempt.message.as_deref().unwrap_or(attempt.status.name()));
        Self {
            name: test.full_name(),
            status: test.verdict(),
            location: failure.location.map(|place| place.to_string()),
            message: failure.message,
            attempts: told.map(|message| message.chars().take(200).collect()).collect(),
        }
    }
}

/// The failed and the flaky tests.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Failures {
    failures: Vec<Failure>,
    /// It is the offset to pass to task_status.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
}

impl Failures {
    pub fn of(inspection: &Inspection, offset: usize) -> Self {
        let rest = inspection.troubled().skip(offset).map(Failure::from);
        let page = Page::within(FAILURES_BYTES, rest, offset, None);
        Self { failures: page.items, next_offset: page.next_offset }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CoverageInfo {
    percentage: Option<f64>,
    lines: usize,
    lines_covered: usize,
    branches: Option<usize>,
    branches_covered: Option<usize>,
}

impl From<Totals> for CoverageInfo {
    fn from(Totals { percentage, lines, covered, branches, branches_covered, .. }: Totals) -> Self {
        Self { percentage, lines, lines_covered: covered, branches, branches_covered }
    }
}

/// A job's executions as one. All is `None` until there is one.
#[derive(Default)]
pub struct Sum {
    pub outcome: Option<Outcome>,
    pub counts: Option<Counts>,
    pub duration_ms: Option<u64>,
    pub coverage: Option<CoverageInfo>,
    pub problems: Vec<String>,
    pub advice: Vec<String>,
}

impl Sum {
    pub fn of(inspection: &Inspection) -> Self {
        let Some(About { outcome, counts, duration_ms, coverage, problems, advice, .. }) =
            inspection.as_one().map(|execution| execution.about)
        else {
            let refusal =
                inspection.job.summary.clone().filter(|_| inspection.job.state == State::Failed);
            return Self { problems: Vec::from_iter(refusal), ..Self::default() };
        };
        Self {
            outcome: Some(outcome),
            counts,
            duration_ms,
            coverage: coverage.map(Into::into),
            problems,
            advice,
        }
    }

    pub fn is_green(&self) -> bool {
        self.outcome == Some(Outcome::Passed)
    }

    /// Why it is not green, where no failing test says so.
    pub fn fault(&self) -> Option<String> {
        let outcome =
            self.outcome.filter(|outcome| !matches!(outcome, Outcome::Passed | Outcome::Failed));
        let mut parts = Vec::from_iter(outcome.map(|outcome| outcome.words().to_owned()));
        parts.extend(self.problems.iter().cloned());
        text::non_blank(parts.join(": "))
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TestsReply {
    success: bool,
    outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    duration: Option<u64>,
    runner: Option<String>,
    tests_run: Option<usize>,
    tests_passed: Option<usize>,
    tests_failed: Option<usize>,
    tests_skipped: Option<usize>,
    tests_flaky: Option<usize>,
    coverage: Option<CoverageInfo>,
    suggestions: Vec<String>,
    #[serde(flatten)]
    failures: Failures,
    /// This is only the end of the output, and `log` has the rest.
    output: String,
    log: PathBuf,
}

impl TestsReply {
    pub fn of(ws: &Workspace, inspection: &Inspection, failures: Failures) -> Result<Self> {
        let sum = Sum::of(inspection);
        let last = inspection.executions.last();
        // Each run of a watch is a job with a log of its own.
        let logged =
            inspection.last_watched_run().map_or(inspection.job.id, |run| JobId(run.about.id.0));
        Ok(Self {
            success: sum.is_green(),
            outcome: sum.outcome,
            error: sum.fault(),
            duration: sum.duration_ms,
            runner: last.map(|execution| execution.about.source.clone()),
            tests_run: sum.counts.map(|counts| counts.total),
            tests_passed: sum.counts.map(|counts| counts.passed),
            tests_failed: sum.counts.map(|counts| counts.failed),
            tests_skipped: sum.counts.map(|counts| counts.skipped),
            tests_flaky: sum.counts.map(|counts| counts.flaky),
            coverage: sum.coverage,
            suggestions: sum.advice,
            failures,
            output: text::without_escapes(&jobs::read_tail(ws.project(), logged, OUTPUT_BYTES)?),
            log: jobs::log_path(ws.project(), logged),
        })
    }
}
