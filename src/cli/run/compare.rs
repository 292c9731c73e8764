//! `testdeck run compare` shows what has changed between two runs.

use serde::Serialize;

use super::status::{Overview, headline};
use crate::base::error::{Result, refuse};
use crate::base::workspace::Workspace;
use crate::cli::Context;
use crate::cli::output::table;
use crate::manual::runs::{Status, lookup};
use crate::reports::{self, Compared, Comparison};

#[derive(clap::Args)]
pub struct Args {
    /// The earlier run's id or its first digits
    before: String,
    /// The later run [default: the only active run, else the newest]
    after: Option<String>,
}

#[derive(Serialize)]
struct Shown {
    before: Overview,
    after: Overview,
    #[serde(flatten)]
    comparison: Comparison,
}

pub fn run(cx: &Context, ws: &Workspace, args: Args) -> Result<()> {
    let before = lookup::load_or_newest(ws, Some(&args.before))?;
    let after = lookup::load_or_newest(ws, args.after.as_deref())?;
    if before.id == after.id {
        refuse!(InvalidParams, "both are run {}; name two different runs", after.id.short());
    }

    let comparison = reports::compare(&before, &after);
    let shown = Shown { before: Overview::of(&before), after: Overview::of(&after), comparison };
    cx.out.show(&shown, || {
        let changes = listing(&shown.comparison);
        format!("before  {}\nafter   {}\n\n{changes}", headline(&before), headline(&after))
    })
}

fn listing(comparison: &Comparison) -> String {
    let mut rows = Vec::new();
    for (change, cases) in comparison.groups() {
        rows.extend(cases.iter().map(|case| row(change, case)));
    }
    let table = table(["CHANGE", "CASE", "BEFORE", "AFTER", "TITLE", "REMARKS"], rows);
    let Comparison { unchanged, not_comparable, .. } = comparison;
    format!("{table}\n{unchanged} passed in both, {not_comparable} not comparable")
}

fn row(change: &str, case: &Compared) -> [String; 6] {
    let status = |status: Option<Status>| status.map_or("-", Status::name).to_owned();
    let remarks = [
        case.is_unconfirmed.then_some("unconfirmed"),
        case.in_conflict.then_some("in conflict"),
        case.is_edited.then_some("case edited"),
    ];
    [
        change.into(),
        case.address.clone(),
        status(case.before),
        status(case.after),
        case.title.clone(),
        remarks.into_iter().flatten().collect::<Vec<_>>().join(", "),
    ]
}
