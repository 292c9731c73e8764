//! The JSON report: SPECTRA's fields under SPECTRA's names, and ours beside them.

use serde::Serialize;

use super::model::{About, AttemptReport, CaseReport, Report};
use super::overview::Overview;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::manual::cases::Priority;
use crate::manual::evidence::{self, Kind};
use crate::manual::runs::Plan;

const REPORT_VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    report_version: u32,
    #[serde(flatten)]
    overview: &'a Overview,
    duration_minutes: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    filters: Option<Filters<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    timing: Option<Timing>,
    results: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Filters<'a> {
    /// 0 is high. Like `component`, it is set only where exactly one was asked for.
    priority: Option<u8>,
    component: Option<&'a String>,
    tags: &'a [String],
    test_ids: &'a [String],
    has_filters: bool,
    priorities: &'a [Priority],
    components: &'a [String],
    has_automation: Option<bool>,
}

/// Over the attempts that were timed.
#[derive(Serialize)]
struct Timing {
    total_test_duration_ms: u64,
    average_test_duration_ms: u64,
    timed_attempts: u64,
}

/// One attempt.
#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    about: &'a About,
    #[serde(flatten)]
    attempt: &'a AttemptReport,
    /// Only the latest attempt counts in the summary.
    is_latest: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    notes: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    blocked_by: Option<&'a str>,
    steps: Vec<&'a str>,
    screenshot_paths: Vec<&'a str>,
}

pub fn render(report: &Report) -> Result<String> {
    let mut results: Vec<_> = report.cases.iter().flat_map(rows).collect();
    results.sort_by_key(|row| (&row.about.test_id, &row.about.suite));
    let document = Document {
        report_version: REPORT_VERSION,
        overview: &report.overview,
        duration_minutes: (report.overview.active_ms as f64 / 6000.0).round() / 10.0,
        filters: filters(&report.overview.plan),
        timing: timing(&results),
        results,
    };
    let json = serde_json::to_string_pretty(&document).map_err(Error::internal)?;
    Ok(text::defuse_json(&json) + "\n")
}

fn rows(case: &CaseReport) -> impl Iterator<Item = Row<'_>> {
    case.attempts().map(|attempt| {
        let images =
            attempt.evidence().filter(|attached| evidence::kind(&attached.file) == Kind::Image);
        Row {
            about: &case.about,
            attempt,
            is_latest: attempt.attempt == case.latest.attempt,
            notes: text::non_blank(attempt.notes().collect::<Vec<_>>().join("\n")),
            blocked_by: attempt.held_by.as_ref().map(|root| root.test_id.as_str()),
            steps: attempt.step_results.iter().map(|step| step.action.as_str()).collect(),
            screenshot_paths: images.map(|image| image.path.as_str()).collect(),
        }
    })
}

fn filters(Plan { filter, test_ids, .. }: &Plan) -> Option<Filters<'_>> {
    (!filter.is_empty() || !test_ids.is_empty()).then(|| Filters {
        priority: only(&filter.priorities).map(|priority| *priority as u8),
        component: only(&filter.components),
        tags: &filter.tags,
        test_ids,
        has_filters: true,
        priorities: &filter.priorities,
        components: &filter.components,
        has_automation: filter.has_automation,
    })
}

fn only<T>(values: &[T]) -> Option<&T> {
    values.first().filter(|_| values.len() == 1)
}

fn timing(rows: &[Row<'_>]) -> Option<Timing> {
    let durations = rows.iter().filter_map(|row| row.attempt.duration_ms);
    let count = durations.clone().count() as u64;
    let total = durations.fold(0, u64::saturating_add);
    Some(Timing {
        total_test_duration_ms: total,
        average_test_duration_ms: total.checked_div(count)?,
        timed_attempts: count,
    })
}
