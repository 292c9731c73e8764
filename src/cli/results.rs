//! `testdeck results` imports, orders and reports the results of automated tests.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Context, Exit, actor, output};
use crate::automated::results::history::{self, Forecasts};
use crate::automated::results::{self, About, Counts, Execution, Origin, TestResult};
use crate::base::encoding;
use crate::base::error::{IoContext, Result, refuse};
use crate::base::project::files;
use crate::base::workspace::Workspace;
use crate::reports::automated::{Format, Report};

const LISTED: u32 = 30;
const FAILURES_SHOWN: usize = 30;

const MAX_NAMES_BYTES: u64 = 64 << 20;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Read result files or folders, such as JUnit XML, TRX or Allure; several become one result
    Import(ImportArgs),
    /// Reorder the test names on stdin: likeliest to fail first
    Order,
    /// List the latest runs and imports
    List,
    /// Print or write a report
    Report {
        /// An id from `results list`, or its first digits [default: the newest]
        id: Option<String>,
        /// [default: by the extension of --output, else json with --json, else markdown]
        #[arg(long)]
        format: Option<Format>,
        /// Write to this file instead of stdout
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Print how long tests take, as the file that `test --shard` splits by
    Durations,
}

#[derive(clap::Args)]
pub struct ImportArgs {
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    origin: OriginArgs,
}

impl ImportArgs {
    pub fn resolve(self, cx: &Context, ws: &Workspace) -> (Vec<PathBuf>, Origin) {
        let files = self.files.iter().map(|file| cx.dir.join(file)).collect();
        (files, Origin::from(self.origin).completed(ws.project()))
    }
}

#[derive(clap::Args)]
pub struct OriginArgs {
    /// The build that was tested [default: the commit's first digits]
    #[arg(long)]
    build: Option<String>,
    /// The commit that was tested [default: git's HEAD]
    #[arg(long)]
    commit: Option<String>,
    /// Where the tests ran, such as staging
    #[arg(long = "env", value_name = "NAME")]
    environment: Option<String>,
}

impl From<OriginArgs> for Origin {
    fn from(OriginArgs { build, commit, environment }: OriginArgs) -> Self {
        Self { build, commit, environment, changes: None }
    }
}

pub fn run(cx: &Context, command: Command) -> Result<Exit> {
    let ws = &cx.workspace()?;
    match command {
        Command::Import(args) => {
            let (files, origin) = args.resolve(cx, ws);
            let execution = results::import(ws, &actor(ws), &files, origin)?;
            show(cx, &execution)?;
            return Ok(execution.about.outcome.into());
        }
        Command::Order => order(cx, ws),
        Command::List => {
            let all = results::recent(ws, LISTED)?;
            let header = ["ID", "WHEN", "SOURCE", "BUILD", "ENV", "TIME", "RESULT"];
            cx.out.show(&all, || output::table(header, all.iter().map(row)))
        }
        Command::Report { id, format, output } => {
            let execution = results::find(ws, id.as_deref())?;
            let usual = if cx.out.json { Format::Json } else { Format::Markdown };
            let format = format.or(output.as_deref().and_then(Format::of_file)).unwrap_or(usual);
            match output {
                Some(path) => cx.out.path(&write_report(cx, ws, execution, format, &path)?),
                None if format == Format::Pdf => {
                    refuse!(InvalidParams, "a PDF needs --output FILE")
                }
                None => output::write(&render(ws, execution, format)?),
            }
        }
        Command::Durations => output::Output::new(true).show(&history::durations(ws)?, String::new),
    }?;
    Ok(Exit::Done)
}

fn order(cx: &Context, ws: &Workspace) -> Result<()> {
    let mut input = Vec::new();
    let read = io::stdin().take(MAX_NAMES_BYTES + 1).read_to_end(&mut input);
    read.while_trying("read", "stdin".as_ref())?;
    if input.len() as u64 > MAX_NAMES_BYTES {
        refuse!(LimitExceeded, "the names take over {} MiB, the limit", MAX_NAMES_BYTES >> 20);
    }

    let Ok(input) = encoding::decode(&input).strict() else {
        refuse!(InvalidParams, "the names are not UTF-8 text");
    };
    let mut names: Vec<_> = input.lines().filter(|line| !line.trim().is_empty()).collect();
    Forecasts::load(ws)?.order(&mut names);
    // The names came from the caller, and go on to a runner exactly as they are.
    output::Output::new(cx.out.json).show(&names, || names.join("\n"))
}

fn render(ws: &Workspace, execution: Execution, format: Format) -> Result<Vec<u8>> {
    Report::from(execution).with_recorded_trend(ws)?.render(ws, &actor(ws), format)
}

pub fn write_report(
    cx: &Context,
    ws: &Workspace,
    execution: Execution,
    format: Format,
    path: &Path,
) -> Result<PathBuf> {
    let path = cx.destination(path)?;
    files::write_atomically(&path, render(ws, execution, format)?)?;
    Ok(path)
}

fn row(about: &About) -> [String; 7] {
    [
        about.id.to_string().chars().take(8).collect(),
        output::local_time(about.at),
        about.source.clone(),
        about.origin.build.clone().unwrap_or_default(),
        about.origin.environment.clone().unwrap_or_default(),
        about.duration().unwrap_or_default(),
        about.summary(),
    ]
}

/// Prints what failed and why, then the totals.
pub fn show(cx: &Context, execution: &Execution) -> Result<()> {
    #[derive(Serialize)]
    struct Shown<'a> {
        #[serde(flatten)]
        counts: Option<Counts>,
        #[serde(flatten)]
        about: &'a About,
        tests: &'a [TestResult],
    }
    let Execution { about, tests } = execution;
    cx.out.show(&Shown { counts: about.counts, about, tests }, || {
        let mut lines: Vec<_> =
            execution.troubled().take(FAILURES_SHOWN).map(describe_failure).collect();
        let more = execution.troubled().skip(FAILURES_SHOWN).count();
        lines.extend((more > 0).then(|| format!("and {more} more; see `testdeck results report`")));
        lines.extend(about.problems.iter().cloned());
        lines.extend(about.coverage.map(|totals| totals.to_string()));
        let time = about.duration().map(|time| format!(" in {time}")).unwrap_or_default();
        lines.push(format!("{}: {}{time}", about.source, about.summary()));
        lines.join("\n")
    })?;
    cx.out.remarks(&about.advice);
    Ok(())
}

fn describe_failure(test: &TestResult) -> String {
    let failure = test.failure().cloned().unwrap_or_default();
    let place = failure.location.map(|place| format!("  {place}")).unwrap_or_default();
    let attempts = test.attempts().count();
    let attempts = if attempts > 1 { format!(" ({attempts} attempts)") } else { String::new() };
    let message = failure.message.unwrap_or_default();
    let message: String = message.lines().map(|line| format!("\n    {line}")).collect();
    format!("{} {}{attempts}{place}{message}", test.verdict().to_uppercase(), test.full_name())
}
