//! `testdeck run finalize` ends a run, and writes its reports.

use serde::Serialize;

use super::RunArg;
use super::status::{Overview, headline};
use crate::base::error::Result;
use crate::base::platform::interrupts;
use crate::base::workspace::Workspace;
use crate::cli::{Context, actor, report};
use crate::manual::runs::{self, Change, lookup};
use crate::reports::{self, ReportFiles};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunArg,
    /// Finalize although some cases have no verdict
    #[arg(long)]
    force: bool,
}

#[derive(Serialize)]
struct Finalized {
    #[serde(flatten)]
    run: Overview,
    reports: ReportFiles,
}

pub fn run(cx: &Context, ws: &Workspace, Args { run, force }: Args) -> Result<()> {
    let id = lookup::resolve(ws, run.run.as_deref())?.id;
    interrupts::allow_deferring();
    let record = || runs::record(ws, id, &actor(ws), Change::Finalize { force });
    let (run, reports) = reports::finalize(ws, id, record)?;

    let done = Finalized { run: Overview::of(&run), reports };
    cx.out.show(&done, || format!("{}\n\n{}", headline(&run), report::listing(&done.reports)))
}
