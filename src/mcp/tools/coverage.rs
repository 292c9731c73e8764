//! The tools that say which lines and functions the tests leave uncovered.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::answers::when_done;
use super::coverage_shapes::{Depth, Region, page, regions};
use super::coverage_totals::detailed;
use super::figures::in_percent;
use crate::analysis::quality::coverage::{self, Analysis, File, Query, Tally, ranges};
use crate::analysis::quality::rounded;
use crate::automated::results::Build;
use crate::base::error::Result;
use crate::base::store::journal;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::mcp::overdue::start_task;
use crate::mcp::tool::Effect::Reads;
use crate::mcp::tool::{Call, Tool, Wait, to_value};
use crate::services::jobs::{Job, Progress};

/// Each report is a write to the store, so there is not one for every file.
const REPORT_INTERVAL: Duration = Duration::from_millis(50);

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "test_coverage_detailed",
            Reads,
            "Totals, gaps and trend of the recorded coverage, or of your figures.",
            detailed,
        ),
        Tool::new(
            "coverage_analyze_sublinear",
            Reads,
            "The uncovered lines and functions, ranked. It is exact.",
            analyze,
        ),
        Tool::waiting("coverage_analyze_stream", Reads, "The same, file by file.", stream),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct AnalyzeArgs {
    /// Files, folders or globs; default all
    #[serde(default)]
    source_files: Vec<String>,
    /// A git ref: only the lines changed since
    since: Option<String>,
    coverage_threshold: Option<f64>,
    include_uncovered_lines: Option<bool>,
    analysis_depth: Option<Depth>,
    /// Ignored: the analysis is always exact
    #[serde(rename = "useJohnsonLindenstrauss")]
    _projects: Option<bool>,
    /// Ignored: nothing is projected
    #[serde(rename = "targetDimension")]
    _dimension: Option<f64>,
    /// In the files
    #[serde(default)]
    offset: usize,
}

impl AnalyzeArgs {
    fn analyse(
        &self,
        ws: &Workspace,
        report: impl FnMut(Progress) -> Result<()>,
    ) -> Result<Analysis> {
        let query = Query { build: None, paths: &self.source_files, since: self.since.as_deref() };
        let mut analysis = coverage::analyse_reporting(ws, &query, report)?;
        let is_basic = self.analysis_depth == Some(Depth::Basic);
        if is_basic || self.include_uncovered_lines == Some(false) {
            analysis.gaps.clear();
        }
        Ok(analysis)
    }

    fn threshold_percent(&self) -> Option<f64> {
        self.coverage_threshold.map(in_percent)
    }
}

/// These tools write coverage as a part from 0 to 1.
fn part(tally: Tally) -> Option<f64> {
    (tally.total > 0).then(|| rounded(tally.covered as f64 / tally.total as f64, 4))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Analysed {
    success: bool,
    build: Build,
    overall_coverage: Option<f64>,
    meets_threshold: Option<bool>,
    lines: Tally,
    file_coverage: BTreeMap<String, Option<f64>>,
    next_offset: Option<usize>,
    sublinear_metrics: SublinearMetrics,
    uncovered_regions: Vec<Region>,
    recommendations: Vec<String>,
    timestamp: Timestamp,
}

/// Callers expect these fields. They say that nothing was approximated.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SublinearMetrics {
    algorithm_used: &'static str,
    original_dimension: usize,
    reduced_dimension: usize,
    distortion: u8,
    computation_time: u64,
}

fn analyze(call: &Call, args: AnalyzeArgs) -> Result<Analysed> {
    let began = Instant::now();
    let analysis = args.analyse(&call.ws, |_| Ok(()))?;

    let (files, next_offset) = page(&analysis.files, args.offset);
    let (unmeasured, _) = page(&analysis.unmeasured, args.offset);
    let mut file_coverage = BTreeMap::new();
    file_coverage.extend(files.iter().map(|file| (file.path.clone(), part(file.lines))));
    file_coverage.extend(unmeasured.iter().map(|path| (path.clone(), None)));

    Ok(Analysed {
        success: true,
        build: analysis.build.clone(),
        overall_coverage: part(analysis.lines),
        meets_threshold: analysis.meets(args.threshold_percent()),
        lines: analysis.lines,
        file_coverage,
        next_offset,
        sublinear_metrics: SublinearMetrics {
            algorithm_used: "exact",
            original_dimension: analysis.lines.total,
            reduced_dimension: analysis.lines.total,
            distortion: 0,
            computation_time: text::millis(began.elapsed()),
        },
        uncovered_regions: regions(&analysis),
        recommendations: analysis.suggestions(),
        timestamp: journal::now(),
    })
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Streamed<'a> {
    success: bool,
    streaming: bool,
    summary: &'a Summary,
    next_offset: Option<usize>,
    events: Vec<Event<'a>>,
    result: StreamResult<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    overall_coverage: Option<f64>,
    meets_threshold: Option<bool>,
    lines_covered: usize,
    lines_total: usize,
    branches_covered: Option<usize>,
    branches_total: Option<usize>,
    functions_covered: Option<usize>,
    functions_total: Option<usize>,
}

impl Summary {
    fn of(analysis: &Analysis, threshold_percent: Option<f64>) -> Self {
        let branches = Some(analysis.branches).filter(|tally| tally.total > 0);
        let functions = Some(analysis.functions).filter(|tally| tally.total > 0);
        Self {
            overall_coverage: part(analysis.lines),
            meets_threshold: analysis.meets(threshold_percent),
            lines_covered: analysis.lines.covered,
            lines_total: analysis.lines.total,
            branches_covered: branches.map(|tally| tally.covered),
            branches_total: branches.map(|tally| tally.total),
            functions_covered: functions.map(|tally| tally.covered),
            functions_total: functions.map(|tally| tally.total),
        }
    }
}

/// Callers expect one for each file. A client that asks for progress is also told as the work goes on.
#[derive(Serialize)]
struct Event<'a> {
    #[serde(rename = "type")]
    kind: &'static str,
    percent: usize,
    message: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct StreamResult<'a> {
    summary: &'a Summary,
    build: &'a Build,
    file_results: Vec<FileResult>,
    gaps: Vec<Region>,
    recommendations: Vec<String>,
    optimization_applied: bool,
    analysis_time: u64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct FileResult {
    file: String,
    coverage: Option<f64>,
    uncovered_lines: String,
    partial_lines: String,
}

impl FileResult {
    fn of(file: &File) -> Self {
        Self {
            file: file.path.clone(),
            coverage: part(file.lines),
            uncovered_lines: text::shortened(&ranges(&file.uncovered_lines), 200),
            partial_lines: text::shortened(&ranges(&file.partial_lines), 100),
        }
    }
}

fn stream(call: &Call, args: AnalyzeArgs) -> Result<Wait> {
    let id = start_task(call, "coverage analysis", move |ws, job| streamed(ws, job, &args))?;
    Ok(when_done(call, id, None))
}

fn streamed(ws: &Workspace, job: &Job, args: &AnalyzeArgs) -> Result<Value> {
    let began = Instant::now();
    let mut reported: Option<Instant> = None;
    let analysis = args.analyse(ws, |progress| {
        if reported.is_some_and(|at| at.elapsed() < REPORT_INTERVAL) {
            return Ok(());
        }
        reported = Some(Instant::now());
        job.report(&progress)
    })?;
    let summary = Summary::of(&analysis, args.threshold_percent());

    let total = analysis.files.len();
    let (files, next_offset) = page(&analysis.files, args.offset);
    let mut events = Vec::new();
    for (index, file) in files.iter().enumerate() {
        let done = args.offset + index + 1;
        events.push(Event { kind: "progress", percent: 100 * done / total, message: &file.path });
    }

    let result = StreamResult {
        summary: &summary,
        build: &analysis.build,
        file_results: files.iter().map(FileResult::of).collect(),
        gaps: regions(&analysis),
        recommendations: analysis.suggestions(),
        optimization_applied: false,
        analysis_time: text::millis(began.elapsed()),
    };
    job.report(&Progress { done: total, total: Some(total), ..Progress::default() })?;
    to_value(Streamed {
        success: true,
        streaming: true,
        summary: &summary,
        next_offset,
        events,
        result,
    })
}
