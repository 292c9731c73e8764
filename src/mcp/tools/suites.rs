//! The tools that run suites on the fleet. They answer with a flat object.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fleet::named;
use super::job_shapes::{CoverageInfo, Failures, Handle, Sum, millis, until_ended};
use super::runner::check_enabled;
use super::test_report::{Written, write};
use crate::analysis::quality::gate_step;
use crate::automated::fleet::board::Inspection;
use crate::automated::fleet::{self, Policy, Request};
use crate::automated::results::{Counts, Outcome, Suite};
use crate::base::error::{Code, Result, refuse};
use crate::base::workspace::Workspace;
use crate::mcp::tool::Effect::Runs;
use crate::mcp::tool::{Call, Progress, Tool, Wait};
use crate::reports::automated::{Format, Report};
use crate::services::jobs::{self, JobId, State};

const RETRIES: u8 = 3;
const PARALLELISM: i64 = 4;
const RETRY_DELAY_MS: f64 = 1000.0;
const SUITES_SHOWN: usize = 50;
/// This leaves room in the reply for the failures.
const REPORT_BYTES: usize = 10_000;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::waiting(
            "test_execute",
            Runs,
            "Run test files, folders or globs on the fleet, with retries. While status is running, ask task_status.",
            execute,
        ),
        Tool::waiting(
            "test_execute_parallel",
            Runs,
            "Run test files on several workers.",
            parallel,
        ),
        Tool::waiting(
            "test_execute_stream",
            Runs,
            "test_execute, with progress notifications.",
            stream,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Spec {
    #[schemars(required)]
    test_suites: Option<Vec<String>>,
    #[serde(default)]
    environments: Vec<String>,
    parallel_execution: Option<bool>,
    /// 0-5, default 3
    retry_count: Option<u8>,
    timeout_seconds: Option<f64>,
    /// json, junit, tap or html
    report_format: Option<String>,
    batch_size: Option<usize>,
    max_concurrent: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ExecuteArgs {
    spec: Spec,
    fleet_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct StreamArgs {
    spec: Spec,
    fleet_id: Option<String>,
    enable_realtime_updates: Option<bool>,
}

#[derive(Serialize)]
struct Results {
    #[serde(flatten)]
    counts: Option<Counts>,
    retried: usize,
    duration: Option<u64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Executed {
    success: bool,
    execution_id: JobId,
    #[serde(flatten)]
    handle: Handle,
    outcome: Option<Outcome>,
    results: Option<Results>,
    problems: Vec<String>,
    suggestions: Vec<String>,
    coverage: Option<CoverageInfo>,
    #[serde(flatten)]
    failures: Failures,
}

impl Executed {
    /// Where the documented contract has an error code, the call fails with it.
    fn of(inspection: &Inspection) -> Result<Self> {
        let sum = Sum::of(inspection);
        let code = match (inspection.job.state, sum.outcome) {
            (State::Pending | State::Running, _) => None,
            (State::Cancelled | State::Interrupted, _) => Some(Code::ExecutionInterrupted),
            (_, Some(Outcome::TimedOut)) => Some(Code::ExecutionTimeout),
            (_, Some(Outcome::Crashed | Outcome::OverMemory) | None) => Some(Code::WorkerFailure),
            _ => None,
        };
        if let Some(code) = code {
            let fault = sum.fault().unwrap_or(inspection.job.state.name().into());
            let cause = format!("{fault} {}", sum.advice.join(" "));
            let id = inspection.job.id;
            let message = format!("{} task_status of {id} has the results so far.", cause.trim());
            return Err(code.error(message));
        }

        let tests = inspection.executions.iter().flat_map(|execution| &execution.tests);
        let retried = tests.filter(|test| !test.earlier.is_empty()).count();
        Ok(Self {
            success: sum.is_green() && inspection.job.state == State::Completed,
            execution_id: inspection.job.id,
            handle: Handle::of(&inspection.job),
            outcome: sum.outcome,
            results: sum.outcome.map(|_| Results {
                counts: sum.counts,
                retried,
                duration: sum.duration_ms,
            }),
            problems: sum.problems,
            suggestions: sum.advice,
            coverage: sum.coverage,
            failures: Failures::of(inspection, 0),
        })
    }
}

#[derive(Serialize)]
struct SuiteReply {
    name: String,
    status: Outcome,
    tests: usize,
    duration: Option<f64>,
}

impl SuiteReply {
    fn of(Suite { name, counts, duration_ms }: &Suite) -> Self {
        Self {
            name: name.clone(),
            status: Outcome::of(counts),
            tests: counts.total,
            duration: duration_ms.map(f64::round),
        }
    }
}

#[derive(Serialize)]
struct Reported {
    #[serde(flatten)]
    executed: Executed,
    suites: Vec<SuiteReply>,
    #[serde(flatten)]
    written: Written,
}

impl Reported {
    /// The report is written once the job has ended.
    fn of(call: &Call, inspection: &Inspection, format: Format) -> Result<Self> {
        let executed = Executed::of(inspection)?;
        let Some(execution) = inspection.as_one().filter(|_| inspection.job.state.has_ended())
        else {
            return Ok(Self { executed, suites: Vec::new(), written: Written::default() });
        };

        let report = Report::from(execution);
        let mut failed_first: Vec<_> = report.suites.iter().collect();
        failed_first.sort_by_key(|suite| suite.counts.failed == 0);
        let suites = failed_first.into_iter().take(SUITES_SHOWN).map(SuiteReply::of).collect();
        Ok(Self { executed, suites, written: write(call, &report, format, REPORT_BYTES)? })
    }
}

/// A job that runs in several environments has a child for each, and no total of its own.
fn progress(ws: &Workspace, id: JobId) -> Option<Progress> {
    let children = jobs::children(ws, id).ok()?;
    let job = jobs::get(ws, id).ok()?;
    Some(match children.last() {
        None => Progress {
            done: job.progress.done,
            total: job.progress.total,
            message: job.progress_in_words(),
        },
        Some(current) => Progress {
            done: children.iter().map(|child| child.progress.done).sum(),
            total: None,
            message: current.progress_in_words(),
        },
    })
}

fn execute(call: &Call, ExecuteArgs { spec, fleet_id }: ExecuteArgs) -> Result<Wait> {
    stream(call, StreamArgs { spec, fleet_id, enable_realtime_updates: Some(false) })
}

fn stream(
    call: &Call,
    StreamArgs { spec, fleet_id, enable_realtime_updates }: StreamArgs,
) -> Result<Wait> {
    check_enabled(call)?;
    let Some(paths) = spec.test_suites.filter(|suites| !suites.is_empty()) else {
        refuse!(
            NoTestSuites,
            "name at least one file, folder or glob in spec.testSuites; \".\" is all"
        );
    };
    let format = named(spec.report_format.as_deref().unwrap_or("json"), Code::UnsupportedFormat)?;
    let request = Request {
        paths,
        parallel: Some(spec.parallel_execution.unwrap_or(true)),
        retries: Some(spec.retry_count.unwrap_or(RETRIES)),
        timeout: spec.timeout_seconds.map(|seconds| millis(seconds * 1000.0)),
        batch_size: spec.batch_size,
        workers: spec.max_concurrent.filter(|_| spec.parallel_execution != Some(false)),
        fleet: fleet_id,
        ..Request::default()
    };
    let actor = call.agent.actor();
    let id = fleet::start_in_each(&call.ws, actor, request, &spec.environments, gate_step::run)?;

    let own_call = call.clone();
    let wait =
        until_ended(call, id, None, move |inspection| Reported::of(&own_call, inspection, format));
    if enable_realtime_updates == Some(false) {
        return Ok(wait);
    }
    let ws = call.ws.clone();
    Ok(wait.with_progress(move || progress(&ws, id)))
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Balancing {
    #[default]
    RoundRobin,
    LeastLoaded,
    Random,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ParallelArgs {
    #[schemars(required)]
    test_files: Option<Vec<String>>,
    /// 1-16, default 4
    parallelism: Option<i64>,
    /// ms for each batch
    timeout: Option<f64>,
    retry_failures: Option<bool>,
    max_retries: Option<u8>,
    retry_delay: Option<f64>,
    continue_on_failure: Option<bool>,
    load_balancing: Option<Balancing>,
    collect_coverage: Option<bool>,
    batch_size: Option<usize>,
    max_concurrent: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct WorkerStats {
    worker_id: usize,
    name: String,
    tests_executed: usize,
    duration: u64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RanInParallel {
    #[serde(flatten)]
    executed: Executed,
    worker_stats: Vec<WorkerStats>,
}

impl RanInParallel {
    fn of(inspection: &Inspection) -> Result<Self> {
        let stats = (1..).zip(&inspection.details.lanes).map(|(worker_id, lane)| WorkerStats {
            worker_id,
            name: lane.worker.clone(),
            tests_executed: lane.tests,
            duration: lane.duration_ms,
        });
        Ok(Self { executed: Executed::of(inspection)?, worker_stats: stats.collect() })
    }
}

fn parallel(call: &Call, args: ParallelArgs) -> Result<Wait> {
    check_enabled(call)?;
    let Some(paths) = args.test_files.filter(|files| !files.is_empty()) else {
        refuse!(NoTestFiles, "name at least one file or glob in testFiles");
    };
    let may_retry = args.retry_failures.unwrap_or(true);
    let retries = if may_retry { args.max_retries.unwrap_or(RETRIES) } else { 0 };

    let request = Request {
        paths,
        workers: Some(args.parallelism.unwrap_or(PARALLELISM).try_into().unwrap_or(0)),
        max_concurrent: args.max_concurrent,
        batch_size: args.batch_size,
        batch_timeout: args.timeout.map(millis),
        retries: Some(retries),
        retry_delay: millis(args.retry_delay.unwrap_or(RETRY_DELAY_MS)),
        stop_on_failure: args.continue_on_failure == Some(false),
        coverage: Some(args.collect_coverage.unwrap_or(false)),
        policy: Some(match args.load_balancing.unwrap_or_default() {
            Balancing::RoundRobin => Policy::RoundRobin,
            Balancing::LeastLoaded => Policy::LongestFirst,
            Balancing::Random => Policy::Random,
        }),
        ..Request::default()
    };
    let id = fleet::start(&call.ws, call.agent.actor(), request)?;
    Ok(until_ended(call, id, None, RanInParallel::of))
}
