//! `testdeck replay` replays recorded cases, and `testdeck automate` makes Playwright tests of them.

use serde::Serialize;

use super::list::FilterArgs;
use super::progress::{Detail, Display};
use super::{Context, Exit, actor};
use crate::base::error::Result;
use crate::base::text;
use crate::codegen::playwright::recorded::{self, Automated, Standing};
use crate::manual::cases;
use crate::manual::runs::{self, RunId, Source, StartOptions, lookup};
use crate::replay::{self, Ending, Replay, Replayed};

#[derive(clap::Args)]
pub struct Args {
    /// The suites to replay [default: every suite]
    #[arg(value_name = "SUITE")]
    suites: Vec<String>,
    #[command(flatten)]
    filter: FilterArgs,
    /// Only these cases, each `id` or `suite/id`, and what they depend on
    #[arg(long = "id", value_name = "CASE", value_delimiter = ',')]
    ids: Vec<String>,
    /// The environment under test, whose variables give the application's address
    #[arg(long = "env", value_name = "NAME")]
    environment: Option<String>,
    /// The build under test
    #[arg(long)]
    build: Option<String>,
    /// Replay every case once in each of these configurations
    #[arg(long = "config", value_name = "NAME", value_delimiter = ',')]
    configurations: Vec<String>,
    /// Replay the open cases of this run, and start no new one
    #[arg(long, conflicts_with_all = ["environment", "build", "configurations"])]
    run: Option<String>,
}

#[derive(Serialize)]
struct Outcomes<'a> {
    run_id: RunId,
    cases: &'a [Replayed],
}

pub fn run(cx: &Context, args: Args) -> Result<Exit> {
    let ws = cx.existing_workspace()?;
    let Args { mut suites, ids, environment, build, configurations, .. } = args;
    let filter = args.filter.parse()?;
    cases::refresh(&ws)?;

    let replay = if let Some(reference) = args.run {
        let run = runs::load(&ws, lookup::resolve(&ws, Some(&reference))?.id)?;
        Replay::of_chosen(&ws, &run, &suites, &filter, &ids)?
    } else {
        if suites.is_empty() {
            suites = cases::suites::outermost_names(&ws)?;
        }
        let options = StartOptions { name: None, environment, build, configurations };
        let (replay, warnings) =
            Replay::in_new_run(&ws, Source::Suites { suites, filter, test_ids: ids }, options)?;
        cx.out.remarks(&warnings);
        replay
    };
    let run_id = replay.run_id();
    let cases =
        Display::new(Detail::Nothing).follow(&ws, replay.job_id(), || replay.carry_out())?;

    cx.out.show(&Outcomes { run_id, cases: &cases }, || {
        let replayed = cases.iter().filter(|case| case.outcome != Ending::NotRecorded);
        let lines =
            replayed.map(|case| format!("{}  {}\n", case.address, text::one_line(&case.told())));
        format!("{}Run {}: {}", String::from_iter(lines), run_id.short(), Replayed::summary(&cases))
    })?;
    Ok(match replay::conclusion(&cases) {
        Ending::Passed => Exit::Done,
        Ending::Failed => Exit::Failed,
        Ending::Healed | Ending::NeedsPerson => Exit::NeedsPerson,
        Ending::NotRecorded => Exit::NoTests,
    })
}

#[derive(clap::Args)]
pub struct AutomateArgs {
    /// The recorded cases, each `id` or `suite/id`
    #[arg(value_name = "CASE", required = true)]
    cases: Vec<String>,
    /// The environment in which the new tests are run
    #[arg(long = "env", value_name = "NAME")]
    environment: Option<String>,
}

#[derive(Serialize)]
struct Tests<'a> {
    cases: &'a [Automated],
}

pub fn automate(cx: &Context, args: AutomateArgs) -> Result<Exit> {
    let ws = cx.existing_workspace()?;
    let cases = recorded::automate(&ws, &actor(&ws), &args.cases, args.environment.as_deref())?;
    cx.out.show(&Tests { cases: &cases }, || {
        let line = |case: &Automated| format!("{}  {}: {}", case.address, case.file, case.message);
        Vec::from_iter(cases.iter().map(line)).join("\n")
    })?;
    let has = |standing| cases.iter().any(|case| case.outcome == standing);
    Ok(match () {
        () if has(Standing::Failed) => Exit::Failed,
        () if has(Standing::NeedsPerson) => Exit::NeedsPerson,
        () => Exit::Done,
    })
}
