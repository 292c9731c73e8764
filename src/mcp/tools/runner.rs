//! The tools that run a project's tests. They answer with a flat object.

use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::job_shapes::{Failures, Handle, TestsReply, millis, until_ended};
use crate::automated::fleet::{self, Request};
use crate::automated::runners::{self, Defaults, Framework};
use crate::base::error::Result;
use crate::mcp::reply::Page;
use crate::mcp::tool::Effect::{Reads, Runs};
use crate::mcp::tool::{Call, Tool, Wait};

const TEST_FILES_BYTES: usize = 20_000;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::waiting(
            "run_tests",
            Runs,
            "Run the automated tests with the detected runner. While status is running, ask task_status.",
            run_tests,
        ),
        Tool::waiting("make_test", Runs, "Run `make test`.", make_test),
        Tool::new(
            "get_project_test_status",
            Reads,
            "The test framework, files and settings. Runs nothing.",
            status,
        ),
    ]
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct RunArgs {
    directory: Option<PathBuf>,
    /// File, glob or test name
    pattern: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    coverage: Option<bool>,
    watch: Option<bool>,
    parallel: Option<bool>,
    /// ms
    timeout: Option<f64>,
    verbose: Option<bool>,
    retries: Option<u8>,
    wait_seconds: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct MakeArgs {
    directory: Option<PathBuf>,
    #[serde(default)]
    args: Vec<String>,
    /// ms
    timeout: Option<f64>,
}

#[derive(Serialize)]
struct Ran {
    #[serde(flatten)]
    handle: Handle,
    #[serde(flatten)]
    result: TestsReply,
}

pub fn check_enabled(call: &Call) -> Result<()> {
    Defaults::of(call.ws.project())?.check_agents_may_run()
}

fn run_tests(call: &Call, args: RunArgs) -> Result<Wait> {
    run(call, args, None)
}

fn make_test(call: &Call, MakeArgs { directory, args, timeout }: MakeArgs) -> Result<Wait> {
    run(call, RunArgs { directory, args, timeout, ..RunArgs::default() }, Some(Framework::Make))
}

fn run(call: &Call, args: RunArgs, runner: Option<Framework>) -> Result<Wait> {
    check_enabled(call)?;
    let request = Request {
        dir: args.directory,
        runner,
        pattern: args.pattern,
        args: args.args,
        coverage: args.coverage,
        parallel: args.parallel,
        verbose: args.verbose.unwrap_or_default(),
        timeout: args.timeout.map(millis),
        retries: args.retries,
        ..Request::default()
    };
    let start = if args.watch == Some(true) { fleet::start_watching } else { fleet::start };
    let id = start(&call.ws, call.agent.actor(), request)?;

    let ws = call.ws.clone();
    let wait =
        args.wait_seconds.map(|seconds| Duration::try_from_secs_f64(seconds).unwrap_or_default());
    Ok(until_ended(call, id, wait, move |inspection| {
        let result = TestsReply::of(&ws, inspection, Failures::of(inspection, 0))?;
        Ok(Ran { handle: Handle::of(&inspection.job), result })
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StatusArgs {
    directory: Option<PathBuf>,
    offset: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TestStatus {
    has_tests: bool,
    test_framework: Option<Framework>,
    test_file_count: usize,
    test_files: Vec<String>,
    next_offset: Option<usize>,
    test_directories: Vec<String>,
    config_files: Vec<String>,
    recommendations: Vec<String>,
}

fn status(Call { ws, .. }: &Call, args: StatusArgs) -> Result<TestStatus> {
    let dir = Request { dir: args.directory, ..Request::default() }.folder(ws.project())?;
    let setup = runners::setup(ws.project(), &dir)?;

    let offset = args.offset.unwrap_or(0);
    let test_file_count = setup.test_files.len();
    let page =
        Page::within(TEST_FILES_BYTES, setup.test_files.into_iter().skip(offset), offset, None);
    Ok(TestStatus {
        has_tests: test_file_count > 0,
        test_framework: setup.framework,
        test_file_count,
        test_files: page.items,
        next_offset: page.next_offset,
        test_directories: setup.test_directories,
        config_files: setup.config_files,
        recommendations: setup.recommendations,
    })
}
