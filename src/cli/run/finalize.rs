//! `testdeck run finalize`

use serde::Serialize;

use super::status::{Overview, headline};
use super::{RunArg, resolve};
use crate::base::error::Result;
use crate::base::platform::interrupts;
use crate::base::workspace::Workspace;
use crate::cli::{Context, actor, report};
use crate::manual::runs::{self, Change};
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
    let id = resolve(ws, run.run.as_deref())?;
    interrupts::allow_deferring();
    let _promise = reports::promise(ws, id)?;
    let run = runs::record(ws, id, &actor(ws), Change::Finalize { force })?;
    let reports = reports::write_all(ws, &run).map_err(|cause| {
        let retry = format!("testdeck report {} --all", id.short());
        cause.code.error(format!("the run is finalized, but {cause}; `{retry}` writes its reports"))
    })?;
    let done = Finalized { run: Overview::of(&run), reports };
    cx.out.show(&done, || format!("{}\n\n{}", headline(&run), report::listing(&done.reports)))
}
