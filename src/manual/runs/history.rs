//! The tables derived from the journal: the list of runs, and each case's past results.

use jiff::Timestamp;
use rusqlite::{Connection, Row, params};
use serde::{Deserialize, Serialize};

use super::change::{EntryId, Outcome};
use super::renames;
use super::state::{Run, RunStatus, Totals};
use crate::base::actor::Actor;
use crate::base::error::{Result, refuse};
use crate::base::store::Json;
use crate::base::store::journal::RunId;
use crate::manual::cases::CaseKey;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunSummary {
    pub id: RunId,
    pub label: String,
    pub name: Option<String>,
    pub owner: String,
    pub environment: Option<String>,
    pub build: Option<String>,
    pub is_exploratory: bool,
    pub status: RunStatus,
    pub started_at: Timestamp,
    pub started_by: Actor,
    pub ended_at: Option<Timestamp>,
    pub totals: Totals,
}

impl RunSummary {
    /// The run's name if it has one, else what it covers.
    pub fn title(&self) -> &str {
        self.name.as_ref().unwrap_or(&self.label)
    }

    /// An exploratory session is only its owner's.
    pub fn is_open_to(&self, user: &str) -> bool {
        !self.is_exploratory || self.owner == user
    }

    /// Whether starting such a run would repeat this one. Another build is other work.
    pub(super) fn is_same_work(&self, owner: &str, label: &str, build: Option<&str>) -> bool {
        let is_other_build = build.is_some() && self.build.as_deref() != build;
        self.owner == owner && self.label == label && !is_other_build
    }
}

impl Run {
    pub fn summary(&self) -> RunSummary {
        RunSummary {
            id: self.id,
            label: self.plan.label.clone(),
            name: self.plan.name.clone(),
            owner: self.plan.owner.clone(),
            environment: self.plan.environment.clone(),
            build: self.plan.build.clone(),
            is_exploratory: self.plan.charter.is_some(),
            status: self.status,
            started_at: self.started_at,
            started_by: self.started_by.clone(),
            ended_at: self.ended_at,
            totals: self.totals,
        }
    }
}

/// How a case last ended in one run, data row and configuration.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PastResult {
    pub run: RunId,
    /// See [`super::Entry::variant`].
    pub variant: String,
    pub build: Option<String>,
    pub outcome: Outcome,
    pub at: Timestamp,
    pub actor: Actor,
    pub is_unconfirmed: bool,
    pub duration_ms: Option<u64>,
    pub bugs: Vec<String>,
}

pub(super) fn derive(
    db: &Connection,
    run: &Run,
    changed: impl IntoIterator<Item = EntryId>,
) -> Result<()> {
    let plan = &run.plan;
    db.prepare_cached(
        "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?)
         ON CONFLICT DO UPDATE SET status = excluded.status, summary = excluded.summary",
    )?
    .execute(params![
        run.id,
        run.started_at.as_millisecond(),
        plan.label,
        plan.owner,
        run.status.name(),
        Json(run.summary())
    ])?;

    for id in changed {
        derive_result(db, run, id)?;
    }
    Ok(())
}

fn derive_result(db: &Connection, run: &Run, id: EntryId) -> Result<()> {
    let entry = run.entry(id);
    let state = run.state(id);
    let position = id.0 as i64;
    let Some(verdict) = state.last_verdict() else {
        db.prepare_cached("DELETE FROM results WHERE run_id = ? AND entry = ?")?
            .execute(params![run.id, position])?;
        return Ok(());
    };

    let result = PastResult {
        run: run.id,
        variant: entry.variant(),
        build: run.plan.build.clone(),
        outcome: state.last_outcome().unwrap_or(verdict.outcome),
        at: verdict.at,
        actor: verdict.actor.clone(),
        is_unconfirmed: verdict.is_unconfirmed(),
        duration_ms: verdict.duration_ms,
        bugs: state.attempts().flat_map(|attempt| attempt.bugs.clone()).collect(),
    };
    let key = &entry.key;
    let at = verdict.ordered_at.as_millisecond();
    db.prepare_cached("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?)")?
        .execute(params![run.id, position, key.suite, key.id, at, Json(result)])?;
    Ok(())
}

fn select<T: serde::de::DeserializeOwned>(
    db: &Connection,
    sql: &str,
    params: impl rusqlite::Params,
) -> Result<Vec<T>> {
    let mut query = db.prepare_cached(sql)?;
    let rows = query.query_map(params, |row| row.get(0).map(|Json(value)| value))?;
    Ok(rows.collect::<rusqlite::Result<_>>()?)
}

#[derive(Debug, Clone, Default)]
pub struct RunQuery {
    pub label: Option<String>,
    pub owner: Option<String>,
    pub status: Option<RunStatus>,
    pub limit: Option<u32>,
    pub offset: u32,
}

/// The newest run comes first.
pub fn list(db: &Connection, query: &RunQuery) -> Result<Vec<RunSummary>> {
    let status = query.status.map(RunStatus::name);
    let limit = query.limit.map_or(-1, i64::from);
    select(
        db,
        "SELECT summary FROM runs
         WHERE (?1 IS NULL OR label = ?1 COLLATE NOCASE) AND (?2 IS NULL OR owner = ?2 COLLATE NOCASE)
           AND (?3 IS NULL OR status = ?3)
         ORDER BY started_ms DESC, rowid DESC LIMIT ?4 OFFSET ?5",
        params![query.label, query.owner, status, limit, query.offset],
    )
}

/// Running and paused runs, newest first.
pub fn active(db: &Connection) -> Result<Vec<RunSummary>> {
    let sql = "SELECT summary FROM runs WHERE status IN ('running', 'paused')
               ORDER BY started_ms DESC, rowid DESC";
    select(db, sql, [])
}

/// The run that an id or its first digits name or, without one, the only active run.
pub fn resolve(db: &Connection, reference: Option<&str>) -> Result<RunSummary> {
    let reference = reference.map(str::trim).filter(|reference| !reference.is_empty());
    let mut found = match reference {
        None => active(db)?,
        Some(prefix) => select(
            db,
            "SELECT summary FROM runs WHERE id BETWEEN ?1 AND ?1 || 'z' LIMIT 9",
            [prefix.to_lowercase()],
        )?,
    };
    if found.len() == 1 {
        return Ok(found.remove(0));
    }

    let names: Vec<_> =
        found.iter().take(9).map(|run| format!("{} ({})", run.id, run.label)).collect();
    let names = names.join(", ");
    match reference {
        None if found.is_empty() => {
            refuse!(NoActiveRuns, "no run is active; start one, or name a run")
        }
        None => refuse!(MultipleActiveRuns, "several runs are active; name one of {names}"),
        Some(id) if found.is_empty() => {
            refuse!(RunNotFound, "there is no run `{id}`; list the runs to find its id")
        }
        Some(id) => refuse!(AmbiguousId, "`{id}` begins several run ids: {names}"),
    }
}

/// The run that a handle belongs to.
pub fn run_of_handle(db: &Connection, handle: &str) -> Result<RunId> {
    let prefix = handle.trim().split_once('-').map(|(run, _)| run).filter(|run| run.len() == 8);
    match prefix.map(|prefix| resolve(db, Some(prefix))) {
        Some(Ok(run)) => Ok(run.id),
        Some(Err(error)) if !error.code.is_callers_fault() => Err(error),
        _ => refuse!(InvalidHandle, "`{handle}` is no test handle; use one from an earlier reply"),
    }
}

/// The case's results, newest first, with those from before the case's suite was renamed.
pub fn results_of(db: &Connection, key: &CaseKey, limit: u32) -> Result<Vec<PastResult>> {
    let mut results = results_under(db, key, limit)?;
    if results.len() < limit as usize {
        for former in renames::former_keys(db, key)? {
            let room = limit.saturating_sub(results.len() as u32);
            results.extend(results_under(db, &former, room)?);
        }
    }
    Ok(results)
}

/// The results that were recorded under exactly this key, newest first.
pub fn results_under(db: &Connection, key: &CaseKey, limit: u32) -> Result<Vec<PastResult>> {
    let sql =
        "SELECT result FROM results WHERE suite = ? AND case_id = ? ORDER BY at_ms DESC LIMIT ?";
    select(db, sql, params![key.suite, key.id, limit])
}

/// The results of each case in the run that last judged it.
pub fn last_results(db: &Connection) -> Result<Vec<(CaseKey, PastResult)>> {
    let mut query = db.prepare_cached(
        "SELECT suite, case_id, result FROM results
         JOIN (SELECT suite, case_id, run_id, max(at_ms) FROM results GROUP BY suite, case_id)
         USING (suite, case_id, run_id)",
    )?;
    let read = |row: &Row<'_>| {
        Ok((CaseKey { suite: row.get(0)?, id: row.get(1)? }, row.get::<_, Json<_>>(2)?.0))
    };
    Ok(query.query_map([], read)?.collect::<rusqlite::Result<_>>()?)
}

/// The cases that have ended any run as failed or blocked, by the keys that they had then.
pub fn ever_failed(db: &Connection) -> Result<Vec<CaseKey>> {
    let mut query = db.prepare_cached(
        "SELECT DISTINCT suite, case_id FROM results INDEXED BY results_failed
         WHERE result ->> 'outcome' IN ('failed', 'blocked')",
    )?;
    let keys = query.query_map([], |row| Ok(CaseKey { suite: row.get(0)?, id: row.get(1)? }))?;
    Ok(keys.collect::<rusqlite::Result<_>>()?)
}

/// Cases are looked up by id alone, so that verdicts from before a suite was renamed count too.
pub(super) fn newest_verdict_time<'a>(
    db: &Connection,
    cases: impl Iterator<Item = &'a CaseKey>,
) -> Result<Option<Timestamp>> {
    let mut query = db.prepare_cached("SELECT max(at_ms) FROM results WHERE case_id = ?")?;
    let mut newest = None;
    for key in cases {
        newest = newest.max(query.query_row([&key.id], |row| row.get::<_, Option<i64>>(0))?);
    }
    Ok(newest.and_then(|ms| Timestamp::from_millisecond(ms).ok()))
}

/// The run that this one repeats, else the last before it that covers the same.
pub fn previous(db: &Connection, run: &Run) -> Result<Option<RunId>> {
    let sql =
        "SELECT summary FROM runs WHERE label = ? AND started_ms < ? AND status != 'cancelled'
               ORDER BY started_ms DESC LIMIT 1";
    let earlier =
        select::<RunSummary>(db, sql, params![run.plan.label, run.started_at.as_millisecond()])?;
    Ok(run.plan.rerun_of.or(earlier.first().map(|earlier| earlier.id)))
}
