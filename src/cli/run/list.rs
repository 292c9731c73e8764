//! `testdeck run list` lists runs.

use serde::Serialize;

use super::status::{Overview, progress};
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::cli::Context;
use crate::cli::output::{local_time, table};
use crate::manual::runs::history::{RunQuery, RunSummary};
use crate::manual::runs::lookup;

#[derive(clap::Args)]
pub struct Args {
    /// Only runs that are running or paused
    #[arg(long, conflicts_with_all = ["suite", "limit"])]
    active: bool,
    /// Only runs of this suite
    #[arg(long)]
    suite: Option<String>,
    /// The most runs to show
    #[arg(long, default_value_t = 50)]
    limit: u32,
}

#[derive(Serialize)]
struct Listing {
    runs: Vec<Overview>,
}

pub fn run(cx: &Context, ws: &Workspace, args: Args) -> Result<()> {
    let query = RunQuery { label: args.suite, limit: Some(args.limit), ..RunQuery::default() };
    let runs = if args.active { lookup::active(ws)? } else { lookup::list(ws, &query)? };
    if runs.is_empty() {
        cx.out.remark("No runs. Start one with `testdeck run start SUITE`.");
    }

    let row = |run: &RunSummary| {
        [
            run.id.short(),
            local_time(run.started_at),
            run.title().into(),
            run.build.clone().unwrap_or_default(),
            run.status.name().into(),
            if run.is_exploratory { "exploratory".into() } else { progress(&run.totals) },
        ]
    };
    let listing = Listing { runs: runs.iter().cloned().map(Overview::from).collect() };
    let header = ["RUN", "STARTED", "NAME", "BUILD", "STATUS", "PROGRESS"];
    cx.out.show(&listing, || table(header, runs.iter().map(row)))
}
