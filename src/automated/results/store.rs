//! Executions in the database.

use rusqlite::{Connection, Row, params};

use super::history::{self, Track};
use super::portable::Rank;
use super::{About, Attempt, Execution, Record, TestResult};
use crate::base::error::{Result, refuse};
use crate::base::project::secrets::Secrets;
use crate::base::store::{Durability, Json, journal};
use crate::base::workspace::Workspace;

pub fn save(ws: &Workspace, execution: &Execution) -> Result<()> {
    let execution = execution.clone().masked(&Secrets::of(ws.project()));
    ws.store().write(Durability::Record, |db| {
        let rank = Record::Execution.next_rank(db, journal::now().as_millisecond())?;
        insert_at(db, rank, &execution)
    })
}

pub(super) fn insert_at(db: &Connection, execution: Rank, new: &Execution) -> Result<()> {
    let Execution { about, tests } = new;
    db.prepare_cached("INSERT INTO executions VALUES (?, ?, ?, ?, ?)")?.execute(params![
        execution,
        about.id,
        about.origin.build,
        about.origin.commit,
        Json(about)
    ])?;
    let mut insert = db.prepare_cached("INSERT INTO test_results VALUES (?, ?, ?, ?)")?;
    for (place, test) in (0_i64..).zip(tests) {
        let attempts: Vec<_> = test.attempts().collect();
        insert.execute(params![execution, place, learn(db, execution, test)?, Json(attempts)])?;
    }
    Ok(())
}

/// Takes the messages and names of `purged`, but no result. Returns whether any differed.
pub(super) fn reword(db: &Connection, execution: Rank, purged: &Execution) -> Result<bool> {
    let mut changed = db.execute(
        "UPDATE executions SET about = json_set(about, '$.problems', json(?1), '$.advice', json(?2))
         WHERE seq = ?3 AND (about -> 'problems', about -> 'advice') != (json(?1), json(?2))",
        params![Json(&purged.about.problems), Json(&purged.about.advice), execution],
    )?;
    let mut reword = db
        .prepare_cached("UPDATE test_results SET attempts = ? WHERE execution = ? AND place = ?")?;
    let mut rename = db.prepare_cached(
        "UPDATE OR IGNORE tests SET suite = ?, name = ?, unit = NULL WHERE suite = ? AND name = ?",
    )?;
    let statuses = |test: &TestResult| Vec::from_iter(test.attempts().map(|made| made.status));
    for (place, (ours, theirs)) in (0_i64..).zip(tests_of(db, execution)?.iter().zip(&purged.tests))
    {
        if statuses(ours) == statuses(theirs) && ours.attempts().ne(theirs.attempts()) {
            let attempts: Vec<_> = theirs.attempts().collect();
            changed += reword.execute(params![Json(attempts), execution, place])?;
        }
        if ours.full_name() != theirs.full_name() {
            changed += rename.execute([&theirs.suite, &theirs.name, &ours.suite, &ours.name])?;
        }
    }
    Ok(changed > 0)
}

/// Returns the test's row.
fn learn(db: &Connection, execution: i64, test: &TestResult) -> Result<i64> {
    let Track { runs, failures, recent_rate, usual_ms } = history::track(db, test)?.after(test);
    let TestResult { suite, name, file, unit, .. } = test;
    let mut upsert = db.prepare_cached(
        "INSERT INTO tests VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
         ON CONFLICT DO UPDATE SET file = coalesce(?3, file), unit = coalesce(?4, unit), runs = ?5,
             failures = ?6, recent_rate = ?7, usual_ms = ?8, last_seen = max(last_seen, ?9)
         RETURNING id",
    )?;
    let values = params![suite, name, file, unit, runs, failures, recent_rate, usual_ms, execution];
    Ok(upsert.query_row(values, |row| row.get(0))?)
}

/// From the columns `suite, name, file, unit, attempts`.
pub(super) fn result_from(row: &Row<'_>) -> rusqlite::Result<TestResult> {
    let Json::<Vec<Attempt>>(mut earlier) = row.get(4)?;
    let last = earlier.pop().ok_or(rusqlite::Error::InvalidColumnIndex(4))?;
    let suite = row.get(0)?;
    let name = row.get(1)?;
    let file = row.get(2)?;
    let unit = row.get(3)?;
    Ok(TestResult { suite, name, file, unit, last, earlier })
}

/// Newest first.
pub fn recent(ws: &Workspace, limit: u32) -> Result<Vec<About>> {
    ws.store().read(|db| {
        let mut query =
            db.prepare_cached("SELECT about FROM executions ORDER BY seq DESC LIMIT ?")?;
        let rows = query.query_map([limit], |row| Ok(row.get::<_, Json<About>>(0)?.0))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    })
}

/// Newest first, each with its row: the last `limit` that were recorded before that row.
pub fn executions_before(db: &Connection, row: i64, limit: u32) -> Result<Vec<(i64, About)>> {
    let mut query = db.prepare_cached(
        "SELECT seq, about FROM executions WHERE seq < ? ORDER BY seq DESC LIMIT ?",
    )?;
    let head = |row: &Row<'_>| Ok((row.get(0)?, row.get::<_, Json<About>>(1)?.0));
    Ok(query.query_map(params![row, limit], head)?.collect::<rusqlite::Result<_>>()?)
}

/// The newest whose id begins so. Without an id, the newest of all.
pub fn find(ws: &Workspace, id: Option<&str>) -> Result<Execution> {
    ws.store().read(|db| {
        let mut query = db.prepare_cached(
            "SELECT seq, about FROM executions WHERE substr(id, 1, length(?1)) = lower(?1)
             ORDER BY seq DESC LIMIT 1",
        )?;
        let head = |row: &Row<'_>| Ok((row.get::<_, i64>(0)?, row.get::<_, Json<About>>(1)?.0));
        let Some((seq, about)) = query.query_map([id.unwrap_or("")], head)?.next().transpose()?
        else {
            match id {
                Some(id) => refuse!(TaskNotFound, "no results `{id}`; see `testdeck results list`"),
                None => refuse!(TaskNotFound, "there are no results yet; run or import some tests"),
            }
        };
        Ok(Execution { about, tests: tests_of(db, seq)? }.masked(&Secrets::of(ws.project())))
    })
}

/// `execution` is its row.
pub fn tests_of(db: &Connection, execution: i64) -> Result<Vec<TestResult>> {
    let mut query = db.prepare_cached(
        "SELECT suite, name, file, unit, attempts FROM test_results JOIN tests ON id = test
         WHERE execution = ? ORDER BY place",
    )?;
    Ok(query.query_map([execution], result_from)?.collect::<rusqlite::Result<_>>()?)
}
