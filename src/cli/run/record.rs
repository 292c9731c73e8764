//! `testdeck run record` and `testdeck run assign`

use super::status;
use crate::base::error::Result;
use crate::base::store::Durability;
use crate::base::workspace::Workspace;
use crate::cli::{Context, actor};
use crate::manual::runs::{self, Change, Outcome, Recording};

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
    /// A run's id or its first digits [default: the only active run]
    #[arg(long)]
    run: Option<String>,
}

pub fn run(cx: &Context, ws: &Workspace, args: Args) -> Result<()> {
    let (actor, outcome) = (actor(ws), Outcome::parse(&args.verdict)?);
    let before = runs::load(ws, super::resolve(ws, args.run.as_deref())?)?;
    let entry = before.resolve_address(&args.case)?;
    let (run, ()) = runs::transact(ws, before.id, Durability::Record, |tx| {
        let mut target = tx.run().latest(entry);
        if args.retest && !tx.run().state(entry).status().is_open() {
            target.attempt += 1;
            tx.apply(&actor, Change::Retest { target, despite_block: false })?;
        }
        let verdict = Recording::new(outcome, vec![target]);
        tx.apply(
            &actor,
            Change::Verdict(Recording { step: args.step, note: args.note, ..verdict }),
        )?;
        for reference in args.bug {
            tx.apply(&actor, Change::LinkBug { target, reference })?;
        }
        Ok(())
    })?;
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
    run: Option<String>,
}

pub fn assign(cx: &Context, ws: &Workspace, args: AssignArgs) -> Result<()> {
    let run = runs::load(ws, super::resolve(ws, args.run.as_deref())?)?;
    let mut entries = Vec::new();
    for address in &args.cases {
        let in_suite = |id: &_| run.entry(*id).key.suite.eq_ignore_ascii_case(address);
        let named: Vec<_> = run.ids().filter(|id| run.entry(*id).answers_to(address)).collect();
        let is_one_case =
            named.windows(2).all(|two| run.entry(two[0]).key == run.entry(two[1]).key);
        let found: Vec<_> = run.ids().filter(in_suite).chain(named).collect();
        if found.is_empty() || !is_one_case {
            entries.push(run.resolve_address(address)?);
        }
        entries.extend(found);
    }
    entries.sort();
    entries.dedup();
    let change = Change::Assign { entries: entries.clone(), to: args.to };
    status::show(cx, &runs::record(ws, run.id, &actor(ws), change)?, entries)
}
