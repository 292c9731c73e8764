//! `testdeck run record` and `testdeck run assign` change a run's cases.

use super::status;
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::cli::{Context, actor};
use crate::manual::runs::{self, Change, Outcome, VerdictEntry, lookup};

#[derive(clap::Args)]
pub struct Args {
    /// The case, as `[suite/]id[#row][@configuration]`
    case: String,
    /// passed, failed, blocked or skipped
    verdict: String,
    /// What happened
    #[arg(long, short)]
    note: Option<String>,
    /// The step at which it happened, from 1
    #[arg(long, value_name = "N")]
    step: Option<usize>,
    /// Link a bug, by its id or address
    #[arg(long, value_name = "REFERENCE")]
    bug: Vec<String>,
    /// If the case has a result already, record this one as a new attempt
    #[arg(long)]
    retest: bool,
    /// Make that attempt on the case's text as it has been edited since the run began
    #[arg(long, requires = "retest")]
    edited: bool,
    /// A run's id or its first digits [default: the only active run]
    #[arg(long)]
    pub run: Option<String>,
}

pub fn run(cx: &Context, ws: &Workspace, args: Args) -> Result<()> {
    let outcome = Outcome::parse(&args.verdict)?;
    let before = runs::load(ws, lookup::resolve(ws, args.run.as_deref())?.id)?;
    let entry = before.resolve_address(&args.case)?;
    let verdict = VerdictEntry {
        entry,
        outcome,
        step: args.step,
        note: args.note,
        bugs: args.bug,
        may_retest: args.retest,
        revision: if args.edited { runs::revision(ws, before.entry(entry))? } else { None },
    };
    let run = runs::enter_verdict(ws, before.id, &actor(ws), verdict)?;

    // A verdict also blocks or releases what depends on the case.
    let is_affected = |id: &_| run.state(*id).blocked_by() != before.state(*id).blocked_by();
    status::show(cx, &run, run.ids().filter(|id| *id == entry || is_affected(id)))
}

#[derive(clap::Args)]
pub struct AssignArgs {
    /// Each `[suite/]id[#row][@configuration]`, or a suite; an id means all its rows
    #[arg(required = true, value_name = "CASE")]
    cases: Vec<String>,
    /// The person's name, as their testdeck knows it
    #[arg(long, value_name = "NAME", required_unless_present = "clear")]
    to: Option<String>,
    /// Assign them to nobody
    #[arg(long, conflicts_with = "to")]
    clear: bool,
    /// A run's id or its first digits [default: the only active run]
    #[arg(long)]
    pub run: Option<String>,
}

pub fn assign(cx: &Context, ws: &Workspace, args: AssignArgs) -> Result<()> {
    let run = runs::load(ws, lookup::resolve(ws, args.run.as_deref())?.id)?;
    let entries = run.entries_to_assign(&args.cases)?;
    let change = Change::Assign { entries: entries.clone(), to: args.to };
    status::show(cx, &runs::record(ws, run.id, &actor(ws), change)?, entries)
}
