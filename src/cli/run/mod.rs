//! `testdeck run …` works on manual runs.

mod audit;
mod bundle;
mod compare;
mod finalize;
mod list;
mod record;
mod start;
mod status;
mod tracker;

use super::{Context, Exit, actor};
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::manual::runs::{self, Change, lookup};
use crate::team::{self, Reach};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start a run of suites, cases or a selection, a rerun, or an exploratory session
    Start(Box<start::Args>),
    /// Show a run and each of its cases
    Status(status::Args),
    /// Record a verdict on a case
    Record(record::Args),
    /// Assign cases to a person
    Assign(record::AssignArgs),
    /// Pause a run; paused time does not count
    Pause(RunArg),
    /// Resume a paused run
    Resume(RunArg),
    /// End a run without reports
    Cancel {
        #[command(flatten)]
        run: RunArg,
        /// Why, for the audit trail
        #[arg(long)]
        reason: Option<String>,
    },
    /// End a run and write its reports
    Finalize(finalize::Args),
    /// Draft a bug from a case's result, or file it in a tracker
    Bug(tracker::BugArgs),
    /// Publish a finalized run to Azure Test Plans, or as a comment in Jira
    Publish(tracker::PublishArgs),
    /// List runs, newest first
    List(list::Args),
    /// Show what is newly failing, fixed and still failing between two runs
    Compare(compare::Args),
    /// Print every change to a run, with its time and actor
    Audit(audit::Args),
    /// Write a run with its evidence to one file, for another machine
    Export(bundle::ExportArgs),
    /// Add runs that were exported on other machines
    Merge(bundle::MergeArgs),
}

#[derive(clap::Args)]
pub struct RunArg {
    /// A run's id or its first digits [default: the only active run]
    run: Option<String>,
}

pub fn run(cx: &Context, command: Command) -> Result<Exit> {
    let ws = &open(cx, &command)?;
    let change = |RunArg { run }, change| {
        let run = runs::record(ws, lookup::resolve(ws, run.as_deref())?.id, &actor(ws), change)?;
        cx.out.show(&status::Overview::of(&run), || status::headline(&run))
    };
    match command {
        Command::Start(args) => start::run(cx, ws, *args),
        Command::Status(args) => return status::run(cx, ws, args),
        Command::Record(args) => record::run(cx, ws, args),
        Command::Assign(args) => record::assign(cx, ws, args),
        Command::Pause(run) => change(run, Change::Pause),
        Command::Resume(run) => change(run, Change::Resume),
        Command::Cancel { run, reason } => change(run, Change::Cancel { reason }),
        Command::Finalize(args) => finalize::run(cx, ws, args),
        Command::Bug(args) => tracker::bug(cx, ws, args),
        Command::Publish(args) => tracker::publish(cx, ws, args),
        Command::List(args) => list::run(cx, ws, args),
        Command::Compare(args) => compare::run(cx, ws, args),
        Command::Audit(args) => audit::run(cx, ws, args),
        Command::Export(args) => bundle::export(cx, ws, args),
        Command::Merge(args) => bundle::merge(cx, ws, args),
    }?;
    Ok(Exit::Done)
}

/// On a machine that is new to its team, work in a run under way does not wait for the history.
fn open(cx: &Context, command: &Command) -> Result<Workspace> {
    let named = match command {
        Command::Status(status::Args { run, .. })
        | Command::Record(record::Args { run, .. })
        | Command::Assign(record::AssignArgs { run, .. })
        | Command::Pause(RunArg { run })
        | Command::Resume(RunArg { run }) => run.as_deref(),
        _ => return cx.existing_workspace(),
    };
    let ws = cx.open_at_once(cx.existing_project()?)?;
    let is_here = || lookup::resolve(&ws, named).and_then(|run| team::has_arrived(&ws, run.id));
    if cx.catch_up(Reach::Current) && !is_here().unwrap_or(false) {
        cx.catch_up(Reach::History);
    }
    Ok(ws)
}
