//! `testdeck run status` shows a run, and the other run commands show it in the same way.

use serde::Serialize;

use crate::analysis::quality::repairs::Repairs;
use crate::base::actor::Actor;
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::cli::output::table;
use crate::cli::{Context, Exit};
use crate::manual::runs::history::RunSummary;
use crate::manual::runs::{Conclusion, EntryId, Outcome, Run, Status, Totals, lookup};

#[derive(clap::Args)]
pub struct Args {
    /// A run's id or its first digits [default: the only active run, else the newest]
    pub run: Option<String>,
    /// Only the cases assigned to you
    #[arg(long)]
    mine: bool,
    /// Exit 1 unless every case passed or was skipped, and 3 if none passed or failed
    #[arg(long)]
    check: bool,
}

#[derive(Serialize)]
pub struct Overview {
    /// This is the same as `id`, under the name that reports and MCP replies give it.
    run_id: String,
    #[serde(flatten)]
    summary: RunSummary,
}

impl Overview {
    pub fn of(run: &Run) -> Self {
        run.summary().into()
    }
}

impl From<RunSummary> for Overview {
    fn from(summary: RunSummary) -> Self {
        Self { run_id: summary.id.to_string(), summary }
    }
}

#[derive(Serialize)]
pub struct CaseStatus {
    address: String,
    test_handle: String,
    title: String,
    status: Status,
    attempt: usize,
    recorded_by: Option<Actor>,
    is_unconfirmed: bool,
    proposed: Option<Outcome>,
    in_conflict: bool,
    blocked_by: Option<String>,
    assignee: Option<String>,
}

impl CaseStatus {
    pub fn of(run: &Run, id: EntryId) -> Self {
        let state = run.state(id);
        let verdict = state.latest.verdict();
        Self {
            address: run.entry(id).address(),
            test_handle: run.handle(run.latest(id)),
            title: run.entry(id).title.clone(),
            status: state.status(),
            attempt: state.attempt_count(),
            recorded_by: verdict.map(|verdict| verdict.actor.clone()),
            is_unconfirmed: verdict.is_some_and(|verdict| verdict.is_unconfirmed()),
            proposed: state.latest.proposal().map(|proposal| proposal.outcome),
            in_conflict: state.latest.rival().is_some(),
            blocked_by: state.blocked_by().map(|root| run.entry(root).address()),
            assignee: state.assignee.clone(),
        }
    }

    fn row(&self) -> [String; 5] {
        let remarks = [
            self.recorded_by.as_ref().map(|actor| format!("by {actor}")),
            self.is_unconfirmed.then(|| "unconfirmed".into()),
            self.proposed.map(|outcome| format!("proposed as {}", outcome.name())),
            self.in_conflict.then(|| "in conflict".into()),
            self.blocked_by.as_ref().map(|root| format!("needs {root}")),
            (self.attempt > 1).then(|| format!("attempt {}", self.attempt)),
        ];
        [
            self.address.clone(),
            self.status.name().into(),
            self.title.clone(),
            self.assignee.clone().unwrap_or_default(),
            remarks.into_iter().flatten().collect::<Vec<_>>().join(", "),
        ]
    }
}

#[derive(Serialize)]
struct Detail {
    #[serde(flatten)]
    run: Overview,
    cases: Vec<CaseStatus>,
}

/// The result reads like `4/10 done: 3 passed, 1 failed`.
pub fn progress(totals: &Totals) -> String {
    let counts = [
        (totals.passed, "passed"),
        (totals.failed, "failed"),
        (totals.blocked, "blocked"),
        (totals.skipped, "skipped"),
        (totals.unconfirmed, "unconfirmed"),
        (totals.proposed, "proposed"),
        (totals.conflicts, "in conflict"),
    ];
    let shown = counts.iter().filter(|(count, _)| *count > 0);
    let shown: Vec<_> = shown.map(|(count, what)| format!("{count} {what}")).collect();
    let colon = if shown.is_empty() { "" } else { ": " };
    format!("{}/{} done{colon}{}", totals.done(), totals.total, shown.join(", "))
}

pub fn headline(run: &Run) -> String {
    let summary = run.summary();
    let parts = [
        Some(format!("{} {}", run.id.short(), summary.title())),
        summary.environment.clone(),
        summary.build.clone(),
        Some(run.status.name().into()),
        (!summary.is_exploratory).then(|| progress(&run.totals)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// Prints the run's headline, then the given cases.
pub fn show(cx: &Context, run: &Run, ids: impl IntoIterator<Item = EntryId>) -> Result<()> {
    let cases = ids.into_iter().map(|id| CaseStatus::of(run, id)).collect();
    let detail = Detail { run: Overview::of(run), cases };
    cx.out.show(&detail, || {
        let header = ["CASE", "STATUS", "TITLE", "ASSIGNED", "REMARKS"];
        format!("{}\n\n{}", headline(run), table(header, detail.cases.iter().map(CaseStatus::row)))
    })
}

pub fn run(cx: &Context, ws: &Workspace, args: Args) -> Result<Exit> {
    let run = lookup::load_or_newest(ws, args.run.as_deref())?;
    let is_shown = |id: &_| !args.mine || run.state(*id).is_assigned_to(ws.project().user_name());
    show(cx, &run, run.ids().filter(is_shown))?;

    if !args.check {
        return Ok(Exit::Done);
    }
    let undermined = Repairs::load(ws)?.undermined_in(&run);
    if !undermined.is_empty() {
        cx.out.remark(format!("{} passed by a repair that is not approved", undermined.join(", ")));
        return Ok(Exit::Failed);
    }
    Ok(match run.totals.conclusion() {
        Conclusion::Passed => Exit::Done,
        Conclusion::NotPassed => Exit::Failed,
        Conclusion::NothingTested => Exit::NoTests,
    })
}
