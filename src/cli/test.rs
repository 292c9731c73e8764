//! `testdeck test`

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use unicode_width::UnicodeWidthChar;

use super::results::{OriginArgs, show, write_report};
use super::{Context, Exit, actor};
use crate::automated::fleet::{self, Policy, Request, Shard, Tap};
use crate::automated::results::{Execution, TestResult};
use crate::automated::runners::Framework;
use crate::base::error::{Error, Result, refuse};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::reports::automated::Format;
use crate::services::jobs::{self, Job, JobId, Kind, Record, State};

const REDRAW: Duration = Duration::from_millis(200);
const BAR: usize = 20;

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
        // In a part of a larger project, that part's tests are meant.
        let here = cx.dir.canonicalize().ok().filter(|here| here != ws.project().root());
        let has_runner = |dir: &PathBuf| {
            crate::automated::runners::detect(ws.project(), dir, None)
                .is_ok_and(|all| all.iter().any(|it| it.has_manifest()))
        };
        let dir = here.clone().filter(has_runner);
        let from_here = |name: String| match here
            .as_ref()
            .map(|here| here.join(&name))
            .filter(|path| path.exists())
        {
            Some(path) => path.to_string_lossy().into_owned(),
            None => name,
        };
        let mut paths: Vec<_> = self.selection.into_iter().map(from_here).collect();
        let asked = Request {
            dir,
            pattern: (paths.len() == 1).then(|| paths.remove(0)),
            paths,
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
            ..Request::default()
        };
        if !self.failed {
            return Ok(asked);
        }
        let is_last = |job: &Record| job.kind == Kind::Tests && job.ended_at.is_some();
        let Some(last) = jobs::recent(ws, u32::MAX)?.into_iter().find(is_last) else {
            refuse!(NoTestsMatch, "no tests have run yet; leave out --failed");
        };
        let Request { dir, runner, pattern, paths, units, args, shard, .. } =
            fleet::rerun_failed(ws, last.id)?;
        Ok(Request { dir, runner, pattern, paths, units, args, shard, ..asked })
    }
}

pub fn run(cx: &Context, mut args: Args) -> Result<Exit> {
    let ws = &cx.workspace()?;
    let output = args.output.take().map(|path| match Format::of_file(&path) {
        Some(format) => Ok((format, path)),
        None => refuse!(
            InvalidParams,
            "end the name of --output in .xml, .tap, .json, .md, .html or .pdf"
        ),
    });
    let (output, is_watching) = (output.transpose()?, args.watch);
    let has_bar = io::stderr().is_terminal()
        && !args.verbose
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
    let display = &Display {
        is_verbose: args.verbose,
        has_bar,
        is_quiet: cx.out.json,
        is_drawn: false.into(),
    };
    let request = args.request(cx, ws)?;
    let prepared = request.clone().prepare(ws)?;
    if is_watching {
        let job = Job::create(ws, &actor(ws), Kind::Watch, &format!("watch {}", prepared.title))?;
        let each = |ran: Result<Execution>| {
            display.clear();
            ran.and_then(|ran| show(cx, &ran)).unwrap_or_else(|error| cx.out.error(&error));
            cx.out.remark("Watching for changes. Ctrl-C ends it.");
        };
        attend(ws, job.id, display, || fleet::watch(ws, job, &request, display, each))?;
        return Ok(Exit::Done);
    }
    let job = Job::create(ws, &actor(ws), Kind::Tests, &prepared.title)?;
    let execution = attend(ws, job.id, display, || fleet::execute(ws, job, &prepared, display))?;
    show(cx, &execution)?;
    let exit = execution.about.outcome.into();
    output.map(|(format, path)| write_report(cx, ws, execution, format, &path)).transpose()?;
    Ok(exit)
}

/// Does the work while it draws the progress, and cancels the job on Ctrl-C or a kill.
fn attend<T: Send>(
    ws: &Workspace,
    job: JobId,
    display: &Display,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(Error::internal)?;
    let _inside = runtime.enter();
    let [interrupt, terminate, hang_up] =
        [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()].map(signal);
    let caught = || io::Result::Ok((interrupt?, terminate?, hang_up?));
    let (mut interrupt, mut terminate, mut hang_up) = caught().map_err(Error::internal)?;
    let (sender, mut done) = tokio::sync::oneshot::channel();
    let result = std::thread::scope(|scope| {
        scope.spawn(move || sender.send(work()).is_ok());
        runtime.block_on(async {
            loop {
                tokio::select! {
                    result = &mut done => return result.map_err(Error::internal)?,
                    _ = interrupt.recv() => jobs::cancel(ws, job)?,
                    _ = terminate.recv() => jobs::cancel(ws, job)?,
                    _ = hang_up.recv() => jobs::cancel(ws, job)?,
                    () = tokio::time::sleep(REDRAW), if display.has_bar => display.draw(ws, job),
                }
            }
        })
    });
    display.clear();
    result
}

/// Everything here goes to stderr, where there is nowhere left to report a failure.
struct Display {
    is_verbose: bool,
    has_bar: bool,
    is_quiet: bool,
    is_drawn: AtomicBool,
}

impl Display {
    fn clear(&self) {
        if self.is_drawn.swap(false, Ordering::Relaxed) {
            let _ = write!(io::stderr(), "\r\x1b[K");
        }
    }

    fn draw(&self, ws: &Workspace, id: JobId) {
        let newest = jobs::children(ws, id).ok().and_then(|mut runs| runs.pop());
        let Some(job) = newest
            .or(jobs::get(ws, id).ok())
            .filter(|job| job.kind == Kind::Tests && !job.state.has_ended())
        else {
            return;
        };
        let columns = crossterm::terminal::size()
            .ok()
            .map(|(columns, _)| columns)
            .filter(|&columns| columns > 0);
        let mut room = usize::from(columns.unwrap_or(80)) - 1;
        let fits =
            |c: &char| room.checked_sub(c.width().unwrap_or(0)).map(|left| room = left).is_some();
        let line: String = text::one_line(&progress_line(&job)).chars().take_while(fits).collect();
        let _ = write!(io::stderr().lock(), "\r{line}\x1b[K");
        self.is_drawn.store(true, Ordering::Relaxed);
    }
}

fn progress_line(job: &Record) -> String {
    if job.state == State::Pending {
        return "waiting for a free worker".into();
    }
    let filled = job.share_done().map(|share| (share * BAR as f64) as usize);
    let bar =
        filled.map(|filled| "█".repeat(filled) + &"░".repeat(BAR - filled)).unwrap_or_default();
    format!("{bar} {}", job.progress_in_words())
}

impl Tap for Display {
    fn output(&self, output: &str) {
        if self.is_verbose {
            let _ =
                write!(io::stderr().lock(), "{}", text::printable(&text::without_escapes(output)));
        }
    }

    fn result(&self, test: &TestResult) {
        if self.is_verbose || self.is_quiet || (self.has_bar && !test.has_failed()) {
            return;
        }
        let mut stderr = io::stderr().lock();
        self.clear();
        let _ = writeln!(stderr, "{:<7} {}", test.verdict(), text::one_line(&test.full_name()));
    }
}
