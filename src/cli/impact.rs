//! `testdeck impact` lists the tests and cases that a change touches, and runs them.

use std::path::PathBuf;

use serde::Serialize;

use super::output::table;
use super::progress::{Detail, Display};
use super::{Context, Exit, actor, results};
use crate::analysis::impact::{self, Changes, Choice, Impact};
use crate::automated::fleet::{self, Request};
use crate::automated::results::{About, Execution, Origin, Outcome, TestResult};
use crate::base::error::{IoContext, Result};
use crate::base::platform::paths::canonical;
use crate::base::workspace::Workspace;
use crate::manual::runs::{self, RunId, StartOptions};
use crate::services::jobs::{Job, Kind};

#[derive(clap::Args)]
pub struct Args {
    /// Take these files for changed, instead of asking git
    #[arg(value_name = "FILE", conflicts_with_all = ["since", "measure"])]
    files: Vec<PathBuf>,
    /// A branch, tag or commit [default: the default branch, else HEAD if files are edited, else HEAD~1]
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Choose only what usually fits into this time, such as 90s or 10m
    #[arg(long, value_name = "TIME")]
    budget: Option<String>,
    /// Start the cases as a run, and run the tests; exits 5 if they pass and more is left to do
    #[arg(long)]
    run: bool,
    /// The build under test
    #[arg(long, requires = "run")]
    build: Option<String>,
    /// The environment under test
    #[arg(long = "env", value_name = "NAME", requires = "run")]
    environment: Option<String>,
    /// Run each test file alone with coverage, so that later choices are smaller
    #[arg(long, conflicts_with_all = ["since", "budget", "run"])]
    measure: bool,
}

#[derive(Serialize)]
struct Ran<'a> {
    #[serde(flatten)]
    impact: &'a Impact,
    run_id: Option<RunId>,
    executions: Vec<&'a About>,
    failures: Vec<&'a TestResult>,
    open: Vec<String>,
}

pub fn run(cx: &Context, args: Args) -> Result<Exit> {
    let ws = &cx.workspace()?;
    if args.measure {
        return measure(cx, ws);
    }
    let budget = args.budget.as_deref().map(impact::parse_budget).transpose()?;
    let here = canonical(&cx.dir).while_trying("open", &cx.dir)?;
    let files = args.files.iter().map(|file| here.join(file).to_string_lossy().into_owned());
    let changes = match args.since {
        Some(reference) => Changes::Since(reference),
        None if args.files.is_empty() => Changes::Latest,
        None => Changes::Files(files.collect()),
    };
    let impact = impact::analyse(ws, &changes, budget)?;
    if !args.run || !cx.out.json {
        cx.out.show(&impact, || describe(&impact))?;
        cx.out.remarks(&impact.notes);
    }
    if !args.run {
        return Ok(Exit::Done);
    }
    let origin = Origin { build: args.build, environment: args.environment, ..Origin::default() };
    start(cx, ws, &impact, origin)
}

fn measure(cx: &Context, ws: &Workspace) -> Result<Exit> {
    let job = Job::create(ws, &actor(ws), Kind::Analysis, "measure what each test file runs")?;
    let measured = Display::new(Detail::Nothing).follow(ws, job.id, || impact::measure(ws, job))?;
    cx.out.show(&measured, || {
        let rows = measured.unmeasured.iter().map(|test| [test.file.clone(), test.why.clone()]);
        format!("{}{measured}", table(["NOT MEASURED", "WHY"], rows))
    })?;
    Ok(if measured.measured + measured.current > 0 { Exit::Done } else { Exit::NoTests })
}

fn describe(impact: &Impact) -> String {
    let row = |choice: &Choice| [choice.name(), choice.time(), choice.reason().into()];
    let untested = impact.untested.iter().map(|file| [file.file.clone(), file.why.words().into()]);
    let mut parts = vec![
        impact.headline() + "\n",
        table(["TEST", "TIME", "REASON"], impact.kept_tests().map(row)),
        table(["CASE", "TIME", "REASON"], impact.kept_cases().map(row)),
        table(["OVER THE BUDGET", "TIME", "REASON"], impact.left_out().map(row)),
        table(["LEADS TO NO TEST", "WHY"], untested),
        impact.summary(),
    ];
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

fn start(cx: &Context, ws: &Workspace, impact: &Impact, origin: Origin) -> Result<Exit> {
    // Whatever would be refused is refused before anything has started.
    let prepare = |request| Request { origin: origin.clone(), ..request }.prepare(ws);
    let prepared = impact.requests().into_iter().map(prepare).collect::<Result<Vec<_>>>()?;
    let run_id = start_cases(cx, ws, impact, origin)?;

    let display = &Display::new(if cx.out.json { Detail::Nothing } else { Detail::Tests });
    let mut executions = Vec::new();
    for prepared in &prepared {
        let job = Job::create(ws, &actor(ws), Kind::Tests, &prepared.title)?;
        let execution =
            display.follow(ws, job.id, || fleet::execute(ws, job, prepared, display))?;
        if !cx.out.json {
            results::show(cx, &execution)?;
        }
        let is_cancelled = execution.about.outcome == Outcome::Cancelled;
        executions.push(execution);
        if is_cancelled {
            break;
        }
    }

    let ran = Ran {
        impact,
        run_id,
        executions: executions.iter().map(|execution| &execution.about).collect(),
        failures: executions.iter().flat_map(Execution::troubled).collect(),
        open: impact.open_points(&executions),
    };
    let is_open = !ran.open.is_empty();
    cx.out.show(&ran, || {
        if is_open { format!("Still open: {}", ran.open.join(", ")) } else { String::new() }
    })?;
    Ok(match executions.into_iter().reduce(Execution::plus).map(|all| all.about.outcome) {
        None if run_id.is_none() => Exit::NoTests,
        None | Some(Outcome::Passed) if is_open => Exit::NeedsPerson,
        outcome => outcome.map_or(Exit::NoTests, Exit::from),
    })
}

fn start_cases(
    cx: &Context,
    ws: &Workspace,
    impact: &Impact,
    origin: Origin,
) -> Result<Option<RunId>> {
    let Some((source, name)) = impact.manual_run() else { return Ok(None) };
    let Origin { build, environment, .. } = origin;
    let options = StartOptions { name: Some(name), build, environment, ..StartOptions::default() };
    let started = runs::start(ws, &actor(ws), source, options)?;
    started.warnings.iter().for_each(|warning| cx.out.warn_even_in_json(warning));
    cx.out.remark(format!("Started the run {}; `testdeck` opens it.", started.run.id));
    Ok(Some(started.run.id))
}
