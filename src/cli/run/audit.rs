//! `testdeck run audit` prints every change to a run.

use serde::Serialize;

use crate::base::error::Result;
use crate::base::project::secrets::Secrets;
use crate::base::workspace::Workspace;
use crate::cli::Context;
use crate::cli::output::{self, table};
use crate::manual::runs::{RunId, lookup};
use crate::reports::{self, AuditRow};

#[derive(clap::Args)]
pub struct Args {
    /// A run's id or its first digits [default: the only active run, else the newest]
    run: Option<String>,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

#[derive(Serialize)]
struct Trail {
    run_id: RunId,
    events: Vec<AuditRow>,
}

pub fn run(cx: &Context, ws: &Workspace, args: Args) -> Result<()> {
    let run = lookup::load_or_newest(ws, args.run.as_deref())?;
    let run = run.masked(&Secrets::of(ws.project()))?;
    if args.csv {
        return output::write(reports::audit_csv(&run)?.as_bytes());
    }

    let trail = Trail { run_id: run.id, events: reports::audit(&run) };
    let row = |row: &AuditRow| {
        let undone = if row.is_undone { "(undone) " } else { "" };
        [output::local_time(row.at), row.actor.to_string(), format!("{undone}{}", row.text)]
    };
    cx.out.show(&trail, || table(["TIME", "ACTOR", "ACTION"], trail.events.iter().map(row)))
}
