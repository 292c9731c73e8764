//! `testdeck run start` starts a run.

use serde::Serialize;

use super::status::{Overview, headline};
use crate::base::error::{Result, refuse};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::cli::list::FilterArgs;
use crate::cli::{Context, actor};
use crate::manual::cases;
use crate::manual::runs::{self, Charter, Source, StartOptions, Status, lookup};

const NARROWING: [&str; 3] = ["suites", "FilterArgs", "ids"];

#[derive(clap::Args)]
pub struct Args {
    /// The suites to run; with only filters, every suite
    #[arg(value_name = "SUITE")]
    suites: Vec<String>,
    #[command(flatten)]
    filter: FilterArgs,
    /// Only these cases, each `id` or `suite/id`; with a suite, also what they depend on
    #[arg(long = "id", value_name = "CASE", value_delimiter = ',')]
    ids: Vec<String>,
    /// Run a saved selection
    #[arg(long, value_name = "NAME", group = "whole", conflicts_with_all = NARROWING)]
    selection: Option<String>,
    /// Run again what failed or was blocked in that run
    #[arg(long, value_name = "RUN", group = "whole", conflicts_with_all = NARROWING)]
    rerun: Option<String>,
    /// Rerun the cases of these statuses instead: passed, failed, blocked, skipped, untested
    #[arg(long = "status", value_name = "STATUS", value_delimiter = ',', requires = "rerun")]
    statuses: Vec<String>,
    /// Start an exploratory session with this mission
    #[arg(long, value_name = "TEXT", group = "whole", conflicts_with_all = NARROWING)]
    charter: Option<String>,
    /// The exploratory session's time box
    #[arg(long, requires = "charter", value_parser = clap::value_parser!(u32).range(1..))]
    minutes: Option<u32>,
    /// A name for the run
    #[arg(long)]
    name: Option<String>,
    /// The environment under test
    #[arg(long = "env", value_name = "NAME")]
    environment: Option<String>,
    /// The build under test
    #[arg(long)]
    build: Option<String>,
    /// Run every case once in each of these configurations
    #[arg(long = "config", value_name = "NAME", value_delimiter = ',')]
    #[arg(conflicts_with_all = ["rerun", "charter"])]
    configurations: Vec<String>,
}

#[derive(Serialize)]
struct Started {
    #[serde(flatten)]
    run: Overview,
    warnings: Vec<String>,
}

pub fn run(cx: &Context, ws: &Workspace, args: Args) -> Result<()> {
    let Args { name, environment, build, configurations, suites, ids, .. } = args;
    let filter = args.filter.parse()?;
    let source = if let Some(name) = args.selection {
        Source::Selection(name)
    } else if let Some(earlier) = args.rerun {
        let mut statuses = Status::UNSUCCESSFUL.to_vec();
        if !args.statuses.is_empty() {
            statuses =
                args.statuses.iter().map(|name| Status::parse(name)).collect::<Result<_>>()?;
        }
        Source::Rerun(lookup::resolve(ws, Some(&earlier))?.id, statuses)
    } else if let Some(mission) = args.charter {
        Source::Exploration(Charter { mission, minutes: args.minutes })
    } else if !suites.is_empty() {
        Source::Suites { suites, filter, test_ids: ids }
    } else if !filter.is_empty() {
        Source::Suites { suites: all_suites(ws)?, filter, test_ids: ids }
    } else if !ids.is_empty() {
        Source::Ids(ids)
    } else {
        let known = all_suites(ws)?;
        refuse!(
            InvalidParams,
            "say what to run: a suite, a filter, --id, --selection, --rerun or --charter; \
             the project has {} {}",
            text::counted(known.len(), "suite"),
            known.first().map_or("so far".into(), |first| format!("such as `{first}`"))
        );
    };

    let options = StartOptions { name, environment, build, configurations };
    let runs::Started { run, warnings } = runs::start(ws, &actor(ws), source, options)?;
    cx.out.remarks(&warnings);
    cx.out.show(&Started { run: Overview::of(&run), warnings }, || headline(&run))
}

fn all_suites(ws: &Workspace) -> Result<Vec<String>> {
    cases::refresh(ws)?;
    cases::suites::outermost_names(ws)
}
