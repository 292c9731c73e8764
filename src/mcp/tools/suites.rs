//! Running suites on the fleet. These tools answer with a flat object.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fleet::named;
use super::job_shapes::{CoverageInfo, Failures, Handle, Sum, millis, until_ended};
use super::runner::check_enabled;
use super::test_report::{Written, write};
use crate::error::{Code, Result, refuse};
use crate::fleet::board::Inspection;
use crate::fleet::{self, Policy, Request};
use crate::jobs::{self, JobId, State};
use crate::mcp::tool::Effect::Runs;
use crate::mcp::tool::{Call, Tool, Wait};
use crate::reports::automated::Report;
use crate::results::Suite;
use crate::results::{Counts, Outcome};

const RETRIES: u8 = 3;
const PARALLELISM: i64 = 4;
const RETRY_DELAY_MS: f64 = 1000.0;
const SUITES_SHOWN: usize = 50;
/// Leaves room in the reply for the failures.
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
    fn of(it: &Inspection) -> Result<Self> {
        let sum = Sum::of(it);
        let code = match (it.job.state, sum.outcome) {
            (State::Pending | State::Running, _) => None,
            (State::Cancelled | State::Interrupted, _) => Some(Code::ExecutionInterrupted),
            (_, Some(Outcome::TimedOut)) => Some(Code::ExecutionTimeout),
            (_, Some(Outcome::Crashed | Outcome::OverMemory) | None) => Some(Code::WorkerFailure),
            _ => None,
        };
        if let Some(code) = code {
            let words =
                [sum.fault().unwrap_or(it.job.state.name().into()), sum.advice.join(" ")].join(" ");
            return Err(code.error(format!(
                "{} task_status of {} has the results so far.",
                words.trim(),
                it.job.id
            )));
        }
        let tests = it.executions.iter().flat_map(|execution| &execution.tests);
        let retried = tests.filter(|test| !test.earlier.is_empty()).count();
        Ok(Self {
            success: sum.is_green() && it.job.state == State::Completed,
            execution_id: it.job.id,
            handle: Handle::of(&it.job),
            outcome: sum.outcome,
            results: sum.outcome.map(|_| Results {
                counts: sum.counts,
                retried,
                duration: sum.duration_ms,
            }),
            problems: sum.problems,
            suggestions: sum.advice,
            coverage: sum.coverage,
            failures: Failures::of(it, 0),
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

fn execute(call: &Call, ExecuteArgs { spec, fleet_id }: ExecuteArgs) -> Result<Wait> {
    stream(call, StreamArgs { spec, fleet_id, enable_realtime_updates: Some(false) })
}

fn stream(
    call: &Call,
    StreamArgs { spec, fleet_id, enable_realtime_updates }: StreamArgs,
) -> Result<Wait> {
    #[derive(Serialize)]
    struct Reply {
        #[serde(flatten)]
        executed: Executed,
        suites: Vec<SuiteReply>,
        #[serde(flatten)]
        written: Written,
    }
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
    let (id, own) = (
        fleet::start_in_each(&call.ws, call.agent.actor(), request, &spec.environments)?,
        call.clone(),
    );
    let wait = until_ended(call, id, None, move |it| {
        let executed = Executed::of(it)?;
        let Some(execution) = it.as_one().filter(|_| it.job.state.has_ended()) else {
            return Ok(Reply { executed, suites: Vec::new(), written: Written::default() });
        };
        let report = Report::from(execution);
        let mut suites: Vec<_> = report.suites.iter().collect();
        suites.sort_by_key(|suite| suite.counts.failed == 0);
        let suites =
            suites.into_iter().take(SUITES_SHOWN).map(|Suite { name, counts, duration_ms }| {
                SuiteReply {
                    name: name.clone(),
                    status: Outcome::of(counts),
                    tests: counts.total,
                    duration: duration_ms.map(f64::round),
                }
            });
        Ok(Reply {
            executed,
            suites: suites.collect(),
            written: write(&own, &report, format, REPORT_BYTES)?,
        })
    });
    let ws = call.ws.clone();
    let progress = move || {
        let newest = jobs::children(&ws, id).ok()?;
        let (job, before) =
            (jobs::get(&ws, id).ok()?, newest.iter().map(|job| job.progress.done).sum::<usize>());
        let current = newest.last().unwrap_or(&job);
        let (done, total) = if newest.is_empty() {
            (job.progress.done, job.progress.total)
        } else {
            (before, None)
        };
        Some(crate::mcp::tool::Progress { done, total, message: current.progress_in_words() })
    };
    Ok(if enable_realtime_updates.unwrap_or(true) { wait.with_progress(progress) } else { wait })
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

fn parallel(call: &Call, args: ParallelArgs) -> Result<Wait> {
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
    struct Reply {
        #[serde(flatten)]
        executed: Executed,
        worker_stats: Vec<WorkerStats>,
    }
    check_enabled(call)?;
    let Some(paths) = args.test_files.filter(|files| !files.is_empty()) else {
        refuse!(NoTestFiles, "name at least one file or glob in testFiles");
    };
    let request = Request {
        paths,
        workers: Some(args.parallelism.unwrap_or(PARALLELISM).try_into().unwrap_or(0)),
        max_concurrent: args.max_concurrent,
        batch_size: args.batch_size,
        batch_timeout: args.timeout.map(millis),
        retries: Some(if args.retry_failures == Some(false) {
            0
        } else {
            args.max_retries.unwrap_or(RETRIES)
        }),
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
    Ok(until_ended(call, fleet::start(&call.ws, call.agent.actor(), request)?, None, |it| {
        let stats = (1..).zip(it.details.lanes.clone()).map(|(worker_id, lane)| WorkerStats {
            worker_id,
            name: lane.worker,
            tests_executed: lane.tests,
            duration: lane.duration_ms,
        });
        Ok(Reply { executed: Executed::of(it)?, worker_stats: stats.collect() })
    }))
}
