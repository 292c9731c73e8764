//! The tool that tells flaky tests from broken ones.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uuid::Uuid;

use crate::analysis::quality::flaky::{self, Criteria, Kind, Observation, Survey, Unsteady};
use crate::analysis::quality::rounded;
use crate::base::error::{Code, Result};
use crate::base::text;
use crate::mcp::reply::Page;
use crate::mcp::tool::Effect::Reads;
use crate::mcp::tool::{Call, Tool};

const PAGE_BYTES: usize = 26_000;

pub fn tools() -> Vec<Tool> {
    let description = "Tell flaky tests from broken ones, in the recorded results or in yours.";
    vec![Tool::new("flaky_test_detect", Reads, description, detect)]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Args {
    test_data: Option<TestData>,
    analysis_config: Option<AnalysisConfig>,
    /// Ignored: there is one form of report
    #[serde(rename = "reportConfig")]
    _report_config: Option<Map<String, Value>>,
    offset: Option<usize>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct TestData {
    test_results: Option<Vec<Reported>>,
    min_runs: Option<usize>,
    /// Days before the newest result
    time_window: Option<u32>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AnalysisConfig {
    flakiness_threshold: Option<f64>,
}

/// Other fields, such as its duration, are the caller's own.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Reported {
    test_id: Option<String>,
    test_name: Option<String>,
    status: Ending,
    timestamp: Option<Moment>,
    error_message: Option<String>,
    commit: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Ending {
    #[serde(alias = "passed")]
    Pass,
    #[serde(alias = "failed")]
    Fail,
    #[serde(alias = "skipped")]
    Skip,
    Timeout,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Moment {
    Milliseconds(i64),
    Written(String),
}

impl Moment {
    fn read(self) -> Result<Timestamp> {
        let in_utc = |text: &str| jiff::tz::TimeZone::UTC.to_timestamp(text.parse()?);
        let moment = match self {
            Self::Milliseconds(ms) => Timestamp::from_millisecond(ms),
            Self::Written(text) => text.parse().or_else(|_| in_utc(&text)),
        };
        moment.map_err(|cause| Code::InvalidParams.error(format!("`timestamp`: {cause}")))
    }
}

/// What is known of a test only where the caller gave its results.
struct Label {
    name: Option<String>,
    timeouts: usize,
}

/// The labels are keyed by the test's id.
type Labels = BTreeMap<String, Label>;

fn survey_of(results: Vec<Reported>, criteria: Criteria) -> Result<(Survey, Labels)> {
    let mut tests = BTreeMap::<String, Vec<Observation>>::new();
    let mut labels = Labels::new();
    let ran = results.into_iter().filter(|result| result.status != Ending::Skip);
    for (result, run) in ran.zip(0..) {
        let id = result.test_id.or(result.test_name.clone());
        let id = id.ok_or_else(|| Code::InvalidParams.error("each result needs a `testId`"))?;
        let is_timeout = result.status == Ending::Timeout;

        let label = Label { name: result.test_name, timeouts: 0 };
        labels.entry(id.clone()).or_insert(label).timeouts += usize::from(is_timeout);
        tests.entry(id).or_default().push(Observation {
            has_failed: result.status != Ending::Pass,
            at: result.timestamp.map(Moment::read).transpose()?,
            code: result.commit.clone(),
            run,
            build: result.commit,
            message: result.error_message.or(is_timeout.then(|| "timed out".into())),
        });
    }

    for attempts in tests.values_mut() {
        attempts.sort_by_key(|attempt| attempt.at);
    }
    Ok((Survey::of(tests, criteria), labels))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Detected {
    success: bool,
    id: Uuid,
    summary: Summary,
    /// The suspicious tests are among these.
    flaky_tests: Vec<Test>,
    broken_tests: Vec<Test>,
    next_offset: Option<usize>,
    patterns: BTreeSet<&'static str>,
    recommendations: BTreeSet<&'static str>,
    insights: [String; 1],
    performance: Performance,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    total_tests: usize,
    flaky_tests: usize,
    broken_tests: usize,
    suspicious_tests: usize,
    stable_tests: usize,
    overall_reliability: Option<f64>,
}

impl Summary {
    fn of(survey: &Survey) -> Self {
        Self {
            total_tests: survey.total_tests,
            flaky_tests: survey.of_kind(Kind::Flaky).count(),
            broken_tests: survey.of_kind(Kind::Broken).count(),
            suspicious_tests: survey.of_kind(Kind::Suspicious).count(),
            stable_tests: survey.stable_count(),
            overall_reliability: survey.reliability(),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Performance {
    analysis_time: u64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    test_id: String,
    test_name: String,
    status: Kind,
    flakiness_score: f64,
    patterns: [String; 1],
    statistics: Statistics,
    last_error: Option<String>,
    root_causes: Vec<&'static str>,
    suggested_fixes: Vec<&'static str>,
    impact: Impact,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Statistics {
    total_runs: usize,
    passes: usize,
    failures: usize,
    timeouts: Option<usize>,
    pass_rate: f64,
    failure_rate: f64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Impact {
    failed_attempts: usize,
}

impl Test {
    fn of(test: &Unsteady, label: Option<&Label>) -> Self {
        let name = label.and_then(|label| label.name.as_ref());
        let failure_rate = test.failures as f64 / test.attempts as f64;
        Self {
            test_id: test.test.clone(),
            test_name: name.unwrap_or(&test.test).clone(),
            status: test.status,
            flakiness_score: test.flip_rate,
            patterns: [test.evidence.clone()],
            statistics: Statistics {
                total_runs: test.attempts,
                passes: test.attempts - test.failures,
                failures: test.failures,
                timeouts: label.map(|label| label.timeouts),
                pass_rate: rounded(1.0 - failure_rate, 3),
                failure_rate: rounded(failure_rate, 3),
            },
            last_error: test.last_message.as_ref().map(|message| text::shortened(message, 200)),
            root_causes: test.hints.keys().copied().collect(),
            suggested_fixes: test.hints.values().copied().collect(),
            impact: Impact { failed_attempts: test.failures },
        }
    }
}

fn detect(call: &Call, args: Args) -> Result<Detected> {
    let began = Instant::now();
    let data = args.test_data.unwrap_or_default();
    let threshold = args.analysis_config.unwrap_or_default().flakiness_threshold;
    let usual = Criteria::default();
    let criteria = Criteria {
        days: data.time_window.unwrap_or(usual.days),
        min_runs: data.min_runs.unwrap_or(usual.min_runs),
        min_flip_rate: threshold.unwrap_or(usual.min_flip_rate),
    };
    let (survey, labels) = match data.test_results {
        Some(results) => survey_of(results, criteria)?,
        None => (flaky::survey(&call.ws, criteria)?, Labels::new()),
    };

    let offset = args.offset.unwrap_or(0);
    let rest = survey.tests.iter().skip(offset).map(|test| Test::of(test, labels.get(&test.test)));
    let page = Page::within(PAGE_BYTES, rest, offset, None);
    let (broken_tests, flaky_tests) =
        page.items.into_iter().partition(|test| test.status == Kind::Broken);

    let hints = survey.of_kind(Kind::Flaky).flat_map(|test| &test.hints);
    let (patterns, recommendations) = hints.map(|(&cause, &advice)| (cause, advice)).unzip();
    Ok(Detected {
        success: true,
        id: Uuid::new_v4(),
        summary: Summary::of(&survey),
        flaky_tests,
        broken_tests,
        next_offset: page.next_offset,
        patterns,
        recommendations,
        insights: [survey.summary()],
        performance: Performance { analysis_time: text::millis(began.elapsed()) },
    })
}
