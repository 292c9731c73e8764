//! The tool that writes a report of automated tests. It answers with a flat object.

use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::fleet::named;
use crate::automated::fleet;
use crate::automated::results::reported::ReportedTotals;
use crate::automated::results::{Counts, Suite};
use crate::base::error::{Code, Result, refuse};
use crate::mcp::tool::Effect::Writes;
use crate::mcp::tool::{Call, Tool};
use crate::reports::automated::{Format, Point, Report, Sections};

/// A longer report is only named by its path.
const REPORT_BYTES: usize = 28_000;
const NO_TEST_NAMED: &str = "No test is named, so tools that count test cases will find this \
    report empty. Give the executionId of a run that names its tests.";

pub fn tools() -> Vec<Tool> {
    vec![Tool::new(
        "test_report_comprehensive",
        Writes,
        "Write a report of an execution (default: the newest), or of the results given.",
        comprehensive,
    )]
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Written {
    /// It is `None` where it is too long for a reply, or not text.
    report: Option<String>,
    report_path: Option<PathBuf>,
    #[serde(skip)]
    size: usize,
}

pub fn write(call: &Call, report: &Report, format: Format, room: usize) -> Result<Written> {
    let content = report.render(&call.ws, call.agent.actor(), format)?;
    let path = report.keep(&call.ws, format, &content)?;
    let size = content.len();
    let text = String::from_utf8(content).ok().filter(|_| size <= room && format != Format::Pdf);
    Ok(Written { report: text, report_path: Some(path), size })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ReportArgs {
    /// html, json, junit, markdown or pdf
    format: String,
    execution_id: Option<String>,
    /// {total, passed, failed, skipped, duration, suites}
    results: Option<Map<String, Value>>,
    include_charts: Option<bool>,
    include_trends: Option<bool>,
    include_summary: Option<bool>,
    include_details: Option<bool>,
    /// Ignored: a JSON report always has the same structure
    #[serde(rename = "structured")]
    _structured: Option<bool>,
    /// [{date, passed, failed, duration}], oldest first. Default: recorded runs
    historical_data: Option<Vec<Map<String, Value>>>,
}

/// Figures from a caller. Other fields are welcome, so that a reply can be passed back as it is.
#[derive(Deserialize)]
struct Figures {
    #[serde(default, alias = "date", alias = "timestamp")]
    name: Value,
    #[serde(alias = "tests")]
    total: Option<u32>,
    passed: Option<u32>,
    failed: Option<u32>,
    skipped: Option<u32>,
    flaky: Option<u32>,
    duration: Option<f64>,
    #[serde(default)]
    suites: Vec<Figures>,
}

impl Figures {
    fn parse(object: Map<String, Value>) -> Result<Self> {
        serde_json::from_value(object.into())
            .map_err(|cause| Code::InvalidResults.error(format!("in the results: {cause}")))
    }

    fn name(&self) -> String {
        match &self.name {
            Value::String(name) => name.clone(),
            Value::Number(number) => number.to_string(),
            _ => String::new(),
        }
    }

    fn counts(&self) -> Result<Counts> {
        let Some((passed, failed)) = self.passed.zip(self.failed) else {
            refuse!(
                InvalidResults,
                "give `passed` and `failed`; or leave `results` out, and name an executionId"
            );
        };

        let totals = ReportedTotals {
            total: self.total,
            passed,
            failed,
            skipped: self.skipped.unwrap_or(0),
            flaky: self.flaky.unwrap_or(0),
            duration_ms: self.duration,
        };
        totals.counts()
    }

    fn point(&self) -> Result<Point> {
        Ok(Point {
            label: self.name(),
            pass_rate: self.counts()?.pass_rate(),
            duration_ms: self.duration,
        })
    }

    fn suite(&self) -> Result<Suite> {
        Ok(Suite { name: self.name(), counts: self.counts()?, duration_ms: self.duration })
    }

    fn report(&self) -> Result<Report> {
        let counts = self.counts()?;
        let suites = self.suites.iter().map(Self::suite).collect::<Result<_>>()?;
        Ok(Report::of_figures(counts, self.duration, suites))
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ReportMetadata {
    generated_at: Timestamp,
    report_size: usize,
    includes_charts: bool,
    includes_trends: bool,
}

#[derive(Serialize)]
struct ReportReply {
    success: bool,
    format: Format,
    metadata: ReportMetadata,
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<&'static str>,
    #[serde(flatten)]
    written: Written,
}

/// The caller's earlier runs, followed by the one that is reported.
fn given_trend(earlier: Vec<Map<String, Value>>, report: &Report) -> Result<Vec<Point>> {
    let mut points = Vec::new();
    for run in earlier {
        points.push(Figures::parse(run)?.point()?);
    }
    points.push(Point {
        label: "now".into(),
        pass_rate: report.counts.and_then(|counts| counts.pass_rate()),
        duration_ms: report.duration_ms,
    });
    Ok(points)
}

fn comprehensive(call: &Call, args: ReportArgs) -> Result<ReportReply> {
    let format = named(&args.format, Code::UnsupportedFormat)?;
    let mut report = match (args.execution_id.as_deref(), args.results) {
        (None, Some(figures)) => Figures::parse(figures)?.report()?,
        (id, _) => Report::from(fleet::find_execution(&call.ws, id)?),
    };
    report.sections = Sections {
        summary: args.include_summary.unwrap_or(true),
        charts: args.include_charts.unwrap_or(false),
        details: args.include_details.unwrap_or(false),
    };
    match (args.include_trends.unwrap_or(false), args.historical_data) {
        (false, _) => report.trend.clear(),
        (true, None) => report = report.with_recorded_trend(&call.ws)?,
        (true, Some(earlier)) => report.trend = given_trend(earlier, &report)?,
    }

    let written = write(call, &report, format, REPORT_BYTES)?;
    let is_for_tools = matches!(format, Format::Junit | Format::Tap);
    let metadata = ReportMetadata {
        generated_at: Timestamp::now(),
        report_size: written.size,
        includes_charts: report.sections.charts && matches!(format, Format::Html | Format::Pdf),
        includes_trends: report.trend.len() > 1 && !is_for_tools,
    };
    let warning = (is_for_tools && report.tests.is_empty()).then_some(NO_TEST_NAMED);
    Ok(ReportReply { success: true, format, metadata, warning, written })
}
