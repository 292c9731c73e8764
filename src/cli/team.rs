//! `testdeck team` exchanges records with the team's server, and says who is there.

use serde::Serialize;

use super::output::table;
use super::{Context, Exit};
use crate::base::error::{Code, Result};
use crate::base::workspace::Workspace;
use crate::manual::runs::{self, Share, lookup};
use crate::team::{self, Overview, Reach, RunOverview, SetAside};

const SET_ASIDE_SHOWN: usize = 10;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Send and fetch what is new; exits 4 if the server is out of reach
    Sync {
        /// Compare every record with the server's again
        #[arg(long)]
        full: bool,
    },
    /// Say who is there, how the active runs stand, and what is unsent
    Status,
}

#[derive(Serialize)]
struct Status {
    #[serde(flatten)]
    overview: Overview,
    runs: Vec<RunOverview>,
    set_aside: Vec<SetAside>,
}

pub fn run(cx: &Context, command: Command) -> Result<Exit> {
    let ws = &cx.open_at_once(cx.existing_project()?)?;
    let not_shared = || Code::InvalidConfig.error(team::HOW_TO_SHARE);
    let link = cx.team().ok_or_else(not_shared)?;
    let is_sync = matches!(command, Command::Sync { .. });
    let reached = match command {
        Command::Sync { full } => {
            if full {
                link.compare_everything(ws)?;
            }
            link.reach(Reach::History)?;
            Ok(link.reach(Reach::Sent)?)
        }
        Command::Status => link.reach(Reach::Current).and_then(|()| link.reach(Reach::Sent)),
    };

    let overview = Overview::of(ws)?.ok_or_else(not_shared)?;
    let runs = if is_sync { Vec::new() } else { active_runs(ws, &overview)? };
    let status = Status { overview, runs, set_aside: team::set_aside(ws)? };
    cx.out.show(&status, || for_people(&status, is_sync))?;
    Ok(match reached {
        Err(error) => Exit::from(&error),
        Ok(()) if status.set_aside.is_empty() => Exit::Done,
        Ok(()) => Exit::Failed,
    })
}

fn active_runs(ws: &Workspace, overview: &Overview) -> Result<Vec<RunOverview>> {
    let planned = lookup::active(ws)?.into_iter().filter(|run| !run.is_exploratory);
    planned.map(|run| overview.of_run(ws, &runs::load(ws, run.id)?)).collect()
}

fn for_people(Status { overview, runs, set_aside }: &Status, is_sync: bool) -> String {
    let mut lines = vec![overview.standing.describe(), overview.standing.exchange_words()];
    if !is_sync && overview.standing.connection.error().is_none() {
        lines.push(overview.who_is_here());
    }
    for run in runs {
        lines.push(format!("\n{} ({}): {}", run.title, run.id.short(), run.outlook()));
        let row = |share: &Share| {
            let counts = [share.passed, share.failed, share.blocked, share.skipped, share.left];
            let [passed, failed, blocked, skipped, left] = counts.map(|count| count.to_string());
            [share.label(), passed, failed, blocked, skipped, left, run.place_of(share)]
        };
        let header = ["WHO", "PASSED", "FAILED", "BLOCKED", "SKIPPED", "LEFT", "ON"];
        let shares = table(header, run.progress.shares.iter().map(row));
        lines.extend(shares.lines().map(String::from));
    }

    lines.extend(set_aside.iter().take(SET_ASIDE_SHOWN).map(|row| format!("set aside: {row}")));
    if set_aside.len() > SET_ASIDE_SHOWN {
        lines.push(format!("and {} more; --json has all", set_aside.len() - SET_ASIDE_SHOWN));
    }
    lines.join("\n")
}
