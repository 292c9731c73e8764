//! `testdeck test` runs the project's automated tests.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::progress::{Detail, Display};
use super::results::{OriginArgs, show, write_report};
use super::{Context, Exit, actor};
use crate::automated::fleet::{self, Policy, Request, Shard};
use crate::automated::results::Execution;
use crate::automated::runners::Framework;
use crate::base::error::{Result, refuse};
use crate::base::workspace::Workspace;
use crate::reports::automated::Format;
use crate::services::jobs::{Job, Kind};

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders or globs; or one pattern for the names of tests
    #[arg(value_name = "PATTERN")]
    selection: Vec<String>,
    /// [default: detected]
    #[arg(long)]
    runner: Option<Framework>,
    /// Measure coverage
    #[arg(long)]
    coverage: bool,
    /// Use every core
    #[arg(long)]
    parallel: bool,
    /// Share the tests out among this many workers
    #[arg(long, short = 'j', value_name = "N")]
    workers: Option<usize>,
    /// How the workers get their batches [default: by the fleet's topology]
    #[arg(long)]
    policy: Option<Policy>,
    /// Files or tests in each batch
    #[arg(long, value_name = "N")]
    batch_size: Option<usize>,
    /// Show the runner's own output
    #[arg(long, short)]
    verbose: bool,
    /// [default: 300]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<f64>,
    /// Run a failed test again, up to N times; one that then passes is flaky
    #[arg(long, value_name = "N")]
    retries: Option<u8>,
    /// Exit 1 if a test was flaky
    #[arg(long)]
    fail_on_flaky: bool,
    /// Run only what failed last time
    #[arg(long, conflicts_with_all = ["selection", "shard", "watch", "runner_args"])]
    failed: bool,
    /// Run again whenever a file changes
    #[arg(long, conflicts_with = "output")]
    watch: bool,
    /// Run the K-th of N parts
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// What --shard balances by [default: test-durations.json, if it exists]
    #[arg(long, value_name = "FILE", requires = "shard")]
    durations: Option<PathBuf>,
    /// Write a report: .xml, .tap, .json, .md, .html or .pdf
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    origin: OriginArgs,
    /// For the runner
    #[arg(last = true, value_name = "ARGS")]
    runner_args: Vec<String>,
}

impl Args {
    fn request(self, cx: &Context, ws: &Workspace) -> Result<Request> {
        let asked = Request {
            runner: self.runner,
            args: self.runner_args,
            coverage: self.coverage.then_some(true),
            parallel: self.parallel.then_some(true),
            verbose: self.verbose,
            timeout: self
                .timeout
                .map(|seconds| Duration::try_from_secs_f64(seconds).unwrap_or_default()),
            retries: self.retries,
            fail_on_flaky: self.fail_on_flaky,
            workers: self.workers,
            batch_size: self.batch_size,
            policy: self.policy,
            shard: self.shard,
            durations: self.durations.map(|path| cx.dir.join(path)),
            origin: self.origin.into(),
            ..Request::typed_in(ws.project(), &cx.dir, self.selection)
        };
        if !self.failed {
            return Ok(asked);
        }
        match asked.of_last_failures(ws)? {
            Some(request) => Ok(request),
            None => refuse!(NoTestsMatch, "no tests have run yet; leave out --failed"),
        }
    }
}

pub fn run(cx: &Context, mut args: Args) -> Result<Exit> {
    let ws = &cx.workspace()?;
    let output = args.output.take();
    let format = output.as_deref().map(report_format).transpose()?;
    let is_watching = args.watch;
    let display = &Display::new(match (args.verbose, cx.out.json) {
        (true, _) => Detail::RunnerOutput,
        (false, true) => Detail::Nothing,
        (false, false) => Detail::Tests,
    });

    let request = args.request(cx, ws)?;
    let prepared = request.clone().prepare(ws)?;
    if is_watching {
        watch(cx, ws, &request, &prepared.title, display)?;
        return Ok(Exit::Done);
    }

    let job = Job::create(ws, &actor(ws), Kind::Tests, &prepared.title)?;
    let execution = display.follow(ws, job.id, || fleet::execute(ws, job, &prepared, display))?;
    show(cx, &execution)?;

    let exit = execution.about.outcome.into();
    if let Some((path, format)) = output.zip(format) {
        write_report(cx, ws, execution, format, &path)?;
    }
    Ok(exit)
}

fn report_format(path: &Path) -> Result<Format> {
    match Format::of_file(path) {
        Some(format) => Ok(format),
        None => refuse!(
            InvalidParams,
            "end the name of --output in .xml, .tap, .json, .md, .html or .pdf"
        ),
    }
}

fn watch(
    cx: &Context,
    ws: &Workspace,
    request: &Request,
    title: &str,
    display: &Display,
) -> Result<()> {
    let job = Job::create(ws, &actor(ws), Kind::Watch, &format!("watch {title}"))?;
    let show_run = |ran: Result<Execution>| {
        display.clear();
        if let Err(error) = ran.and_then(|execution| show(cx, &execution)) {
            cx.out.error(&error);
        }
        cx.out.remark("Watching for changes. Ctrl-C ends it.");
    };
    display.follow(ws, job.id, || fleet::watch(ws, job, request, display, show_run))
}
