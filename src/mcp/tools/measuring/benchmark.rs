//! The tool that times one of the project's commands.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Recorded, origin};
use crate::analysis::measuring;
use crate::analysis::measuring::benchmark::{Benchmark, Timed};
use crate::analysis::quality::measurements::Times;
use crate::analysis::quality::rounded;
use crate::automated::results::Build;
use crate::base::error::Result;
use crate::mcp::tool::Effect::Runs;
use crate::mcp::tool::{Call, Tool, Wait};
use crate::mcp::tools::answers::when_done;
use crate::mcp::tools::runner::check_enabled;

pub fn tool() -> Tool {
    Tool::waiting(
        "performance_benchmark_run",
        Runs,
        "Time one of the project's configured commands, in milliseconds, and compare it with \
             an earlier build. A regression fails the gate.",
        benchmark,
    )
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct BenchmarkArgs {
    /// The NAME of [fleet.commands.NAME]
    benchmark_suite: String,
    /// Default 100
    iterations: Option<usize>,
    /// Default 10
    warmup_iterations: Option<usize>,
    build_id: Option<String>,
    environment: Option<String>,
    wait_seconds: Option<f64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Benchmarked {
    success: bool,
    suite: String,
    iterations: usize,
    completed: usize,
    failed: usize,
    failure: Option<String>,
    average_time: Option<f64>,
    median_time: Option<f64>,
    min_time: Option<f64>,
    max_time: Option<f64>,
    standard_deviation: Option<f64>,
    /// Runs a second.
    throughput: Option<f64>,
    slower: Option<bool>,
    change_percent: Option<f64>,
    baseline: Option<Baseline>,
    #[serde(flatten)]
    recorded: Recorded,
}

#[derive(Serialize)]
struct Baseline {
    build: Build,
    #[serde(flatten)]
    times: Option<Times>,
}

impl Benchmarked {
    fn of(timed: Timed, iterations: usize) -> Self {
        let times = timed.measurement.times;
        let mean = times.map(|times| times.mean);
        Self {
            success: timed.failure.is_none(),
            iterations,
            completed: times.map_or(0, |times| times.count),
            failed: timed.measurement.failed,
            average_time: mean,
            median_time: times.map(|times| times.median),
            min_time: times.map(|times| times.min),
            max_time: times.map(|times| times.max),
            standard_deviation: times.and_then(|times| times.deviation),
            throughput: mean.map(|mean| rounded(1000.0 / mean, 3)),
            slower: timed.is_slower(),
            change_percent: timed.change_percent(),
            recorded: Recorded::of(&timed.measurement),
            baseline: timed
                .baseline
                .map(|old| Baseline { build: Build::of(&old.origin), times: old.times }),
            suite: timed.measurement.subject,
            failure: timed.failure,
        }
    }
}

impl fmt::Display for Benchmarked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let median = self.median_time.unwrap_or_default();
        match (&self.failure, self.slower) {
            (Some(failure), _) => write!(f, "the command failed: {failure}"),
            (None, Some(true)) => write!(f, "median {median:.0} ms, slower than before"),
            (None, _) => write!(f, "median {median:.0} ms"),
        }
    }
}

fn benchmark(call: &Call, args: BenchmarkArgs) -> Result<Wait> {
    check_enabled(call)?;
    let name = &args.benchmark_suite;
    let iterations = args.iterations.unwrap_or(100);
    let warmups = args.warmup_iterations.unwrap_or(10);
    let origin = origin(args.build_id, args.environment);
    let benchmark = Benchmark::of(&call.ws, name, origin, iterations, warmups)?;

    let answer = move |timed| Benchmarked::of(timed, iterations);
    let id = measuring::start(&call.ws, call.agent.actor(), benchmark, answer)?;
    Ok(when_done(call, id, args.wait_seconds))
}
