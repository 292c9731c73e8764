//! What a build's manual runs say, and which cases they say nothing of.

pub mod clocks;
pub mod release;
mod scope;
mod standings;
pub mod traceability;

use rusqlite::{Row, params};

use self::clocks::Corrections;
use self::standings::{CodeChange, Standing, Standings};
use super::Figure;
use super::check::Figures;
use crate::automated::results::{About, Build, Record, percent};
use crate::base::error::Result;
use crate::base::metric::Metric;
use crate::base::store::Json;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::cases;
use crate::manual::runs::Outcome;
use crate::manual::runs::history::{self, RunQuery, RunSummary};

/// The newest run comes first. Exploratory sessions judge nothing, and are left out.
pub fn runs(ws: &Workspace) -> Result<Vec<RunSummary>> {
    let mut all = ws.store().read(|db| history::list(db, &RunQuery::default()))?;
    all.retain(|run| !run.is_exploratory);
    Ok(all)
}

/// Whether the project has cases, or has had runs of them.
pub fn is_in_use(ws: &Workspace) -> Result<bool> {
    cases::refresh(ws)?;
    Ok(!runs(ws)?.is_empty()
        || !cases::suites::all(ws)?.is_empty()
        || !cases::unread_files(ws)?.is_empty()
        || ws.project().settings().gate.scope.is_some())
}

/// The build's own runs, and the others.
fn split_runs(ws: &Workspace, build: Option<&Build>) -> Result<(Vec<RunSummary>, Vec<RunSummary>)> {
    let all = runs(ws)?;
    let newest = Build::named(all.first().and_then(|run| run.build.as_deref()), None);
    let build = build.unwrap_or(&newest);

    // A tester names the build, and its automated results say which commit that is.
    let head = |row: &Row<'_>| Ok((row.get("build")?, row.get("git_commit")?));
    let heads = ws.store().read(|db| build.select(db, Record::Execution, head))?;
    let (names, commits): (Vec<Option<String>>, Vec<Option<String>>) = heads.into_iter().unzip();
    let commit = commits.into_iter().flatten().next();
    let commit = commit.map(|commit| Build::named(None, Some(&commit)).known_to(ws.project()));
    Ok(all.into_iter().partition(|run| {
        let typed = run.build.as_deref();
        let names_its_code = names.contains(&run.build)
            || commit.as_ref().is_some_and(|commit| commit.answers_to(typed));
        build.answers_to(typed) || (typed.is_some() && names_its_code)
    }))
}

/// Where a build's name has been used for another commit before, returns when its present commit
/// was first tested.
fn code_change(ws: &Workspace, build: &Build) -> Result<Option<CodeChange>> {
    let head =
        |row: &Row<'_>| Ok((row.get::<_, i64>("seq")?, row.get::<_, Json<About>>("about")?.0));
    ws.store().read(|db| {
        let own = build.select(db, Record::Execution, head)?;
        let mut other_commit = db.prepare_cached(
            "SELECT 1 FROM executions WHERE build = ? AND git_commit != ? AND seq < ?",
        )?;
        for (row, About { id, origin, at, .. }) in own {
            if other_commit.exists(params![origin.build, origin.commit, row])? {
                let corrections = Corrections::load(db)?;
                let at = corrections.time_of_execution(id, at);
                return Ok(Some(CodeChange { at, corrections }));
            }
        }
        Ok(None)
    })
}

/// Without a build, the figures are those of the newest run's build.
pub fn figures(ws: &Workspace, build: Option<&Build>) -> Result<Figures> {
    cases::refresh(ws)?;
    let (own_runs, other_runs) = split_runs(ws, build)?;
    let code_change = build.map(|build| code_change(ws, build)).transpose()?.flatten();
    let standings = Standings::of(ws, &own_runs, code_change)?;
    let earlier_runs = scope::of_earlier_builds(other_runs, &own_runs);
    let mut figures =
        vec![(Metric::UntestedCases, scope::untested(ws, &standings, &earlier_runs)?)];
    if own_runs.is_empty() {
        return Ok(figures);
    }

    let unconfirmed = standings.names(Standing::awaits_person);
    let unconfirmed = Figure::counting(unconfirmed, "verdicts that no person has confirmed");
    figures.push((Metric::AgentVerdicts, unconfirmed));
    figures.push((Metric::ManualPassRate, pass_rate(&standings, own_runs.len())));
    Ok(figures)
}

fn pass_rate(standings: &Standings, run_count: usize) -> Figure {
    let count = |outcome| standings.names(|case| case.outcome() == outcome).len();
    let passed = count(Some(Outcome::Passed));
    let skipped = count(Some(Outcome::Skipped));

    let mut detail = format!("{passed} passed");
    for (count, what) in [
        (count(Some(Outcome::Failed)), "failed"),
        (count(Some(Outcome::Blocked)), "blocked"),
        (count(None), "without a verdict"),
        (skipped, "skipped"),
    ] {
        if count > 0 {
            detail += &format!(", {count} {what}");
        }
    }
    detail += &format!(" in {}", text::counted(run_count, "run"));
    let remarks = standings.remarks();
    if !remarks.is_empty() {
        detail += &format!("; {}", remarks.join("; "));
    }

    let unpassed = standings.names(|case| case.outcome().is_none_or(Outcome::is_failure));
    let failures = standings.names(|case| case.outcome() == Some(Outcome::Failed));
    let figure = Figure::new(percent(passed, standings.len() - skipped), detail);
    Figure { failures, ..figure.blaming(unpassed) }
}
