//! What a build's automated results say, and whether they are whole.

mod previous;
mod tally;
mod wholeness;

use std::collections::HashMap;

use jiff::Timestamp;
use rusqlite::{Connection, Row};

pub use self::tally::Names;
use self::tally::{Execution, Tally};
use super::Figure;
use super::check::Figures;
use crate::automated::results::{About, Build, Record, Status, percent};
use crate::base::error::Result;
use crate::base::metric::Metric;
use crate::base::store::Json;
use crate::base::workspace::Workspace;

/// The share is in percent, rounded up to a tenth, so that only none is 0.
pub fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| (1000.0 * part as f64 / whole as f64).ceil() / 10.0)
}

/// The oldest execution comes first.
fn executions(db: &Connection, build: &Build) -> Result<Vec<Execution>> {
    let head = |row: &Row<'_>| {
        let Json(about) = row.get::<_, Json<About>>("about")?;
        Ok((row.get("seq")?, about))
    };
    let heads = build.select(db, Record::Execution, head)?;
    heads.into_iter().map(|(row, about)| Execution::load(db, row, about)).collect()
}

/// A build without results has no figures.
pub fn figures(ws: &Workspace, build: &Build) -> Result<Figures> {
    let executions = ws.store().read(|db| executions(db, build))?;
    if executions.is_empty() {
        return Ok(Vec::new());
    }
    let tally = Tally::of(&executions);
    let unfinished = wholeness::unfinished(&executions);
    let mostly_skipped = wholeness::mostly_skipped(&executions, &tally);

    let mut figures = rates(&tally);
    figures.extend([
        (
            Metric::UnfinishedRuns,
            Figure::counting(unfinished, "runs that broke off or left tests out"),
        ),
        (Metric::MissingTests, previous::missing(ws, &executions, &tally)?),
        (
            Metric::SkippedRuns,
            Figure::counting(mostly_skipped, "runs that skipped most of their tests"),
        ),
    ]);
    Ok(figures)
}

/// When each test that has passed on the build last did so, by its name.
pub fn last_passes(ws: &Workspace, build: &Build) -> Result<HashMap<String, Timestamp>> {
    let mut passes = HashMap::new();
    for Execution { about, tests, .. } in ws.store().read(|db| executions(db, build))? {
        let passed = tests.into_iter().filter(|(_, attempts)| attempts.contains(&Status::Passed));
        passes.extend(passed.map(|(key, _)| (key.name, about.at)));
    }
    Ok(passes)
}

fn rates(tally: &Tally) -> Figures {
    let counts = tally.counts();
    let ran = counts.passed + counts.failed;
    let failed = tally.names(|test| test.status == Status::Failed);
    let skipped = tally.names(|test| test.status == Status::Skipped);
    let flaky = tally.names(|test| test.is_flaky());
    let unsteady = [failed.clone(), flaky.clone()].concat();

    let detail = if ran > 0 { counts.to_string() } else { "no tests ran".into() };
    let figure = |value, culprits| Figure::new(value, &detail).blaming(culprits);
    vec![
        (Metric::PassRate, figure(counts.pass_rate(), failed.clone())),
        (Metric::FailureRate, figure(share(counts.failed, ran), failed)),
        (Metric::SkippedRate, figure(share(counts.skipped, counts.total), skipped)),
        (Metric::TestQuality, figure(percent(counts.passed - counts.flaky, ran), unsteady)),
        (
            Metric::FlakyTests,
            Figure::counting(flaky, "tests that both failed and passed on this code"),
        ),
    ]
}

/// The kinds of the build's results that come from files which no commit holds.
pub fn uncommitted(ws: &Workspace, build: &Build) -> Result<Figures> {
    let mut kinds = Vec::new();
    for record in Record::ALL {
        if ws.store().read(|db| build.is_uncommitted(db, record))? {
            kinds.push(record.words().to_owned());
        }
    }
    let detail = "kinds of result that come from uncommitted changes";
    Ok(vec![(Metric::UncommittedCode, Figure::counting(kinds, detail))])
}
