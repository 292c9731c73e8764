//! What every process can know of a job, and do to it.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, Params, Row};
use serde::{Deserialize, Serialize};

use super::{JobId, log_path};
use crate::base::actor::Actor;
use crate::base::error::{Result, refuse};
use crate::base::platform::paths::canonical;
use crate::base::store::{Durability, Json, journal};
use crate::base::workspace::Workspace;

/// Older jobs lose their rows and logs. Their test results stay.
const KEPT_JOBS: i64 = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Command,
    Tests,
    /// Runs tests whenever files change.
    Watch,
    /// Runs the steps of a recipe.
    Task,
    /// Leaves an [`answer`](super::answer), where the others leave test results.
    Analysis,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Pending,
    Running,
    Completed,
    Failed,
    Cancelled,
    /// Its process ended first.
    Interrupted,
}

impl State {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Pending | Self::Running)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Running => "running",
            Self::Completed => "completed",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
            Self::Interrupted => "interrupted",
        }
    }
}

/// Counted in tests, or in steps.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    pub done: usize,
    pub failed: usize,
    pub total: Option<usize>,
    pub current: Option<String>,
    /// How long the same work took before.
    pub usual_ms: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Record {
    pub id: JobId,
    pub parent: Option<JobId>,
    pub kind: Kind,
    pub title: String,
    pub actor: Actor,
    pub state: State,
    pub created_at: Timestamp,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    pub progress: Progress,
    pub summary: Option<String>,
}

impl Record {
    /// So far, while it runs. Nobody saw when an interrupted job ended.
    pub fn duration(&self) -> Option<Duration> {
        let end = self.ended_at.or((self.state == State::Running).then(journal::now))?;
        end.duration_since(self.started_at?).try_into().ok()
    }

    /// From 0 to 1: by the count if its total is known, else by the time.
    pub fn share_done(&self) -> Option<f64> {
        let Progress { done, total, .. } = self.progress;
        let by_count = total.filter(|total| *total > 0).map(|total| done as f64 / total as f64);
        let by_time = || {
            let spent = self.duration()?;
            Some(spent.div_duration_f64(spent + self.time_left()?))
        };
        by_count.or_else(by_time).map(|share| share.clamp(0.0, 1.0))
    }

    /// `12/40 · 1 failed · about 9s left · cart::pays`
    pub fn progress_in_words(&self) -> String {
        let Progress { done, failed, total, current, .. } = &self.progress;
        let left = self.time_left().map(|left| left + Duration::from_secs(1));
        let parts = [
            Some(total.map_or_else(|| format!("{done} done"), |total| format!("{done}/{total}"))),
            (*failed > 0).then(|| format!("{failed} failed")),
            left.map(|left| format!("about {} left", crate::base::text::duration(left))),
            current.clone(),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(" · ")
    }

    /// By how long the same work took before, else by its pace so far.
    pub fn time_left(&self) -> Option<Duration> {
        let spent = self.duration().filter(|_| self.state == State::Running)?;
        let Progress { done, total, usual_ms, .. } = self.progress;
        let by_pace = || {
            let left = total?.checked_sub(done).filter(|left| *left > 0 && done > 0)?;
            Some(spent.mul_f64(left as f64 / done as f64))
        };
        usual_ms.and_then(|ms| Duration::from_millis(ms).checked_sub(spent)).or_else(by_pace)
    }
}

pub(super) fn lock_path(ws: &Workspace, id: JobId) -> PathBuf {
    ws.project().state_dir().join("locks").join(format!("job-{id}"))
}

pub(super) fn scratch_name(id: JobId) -> String {
    format!("testdeck-job-{id}")
}

/// Outside the project, where its linter would find our scripts.
pub(super) fn scratch_path(id: JobId) -> PathBuf {
    // Node.js knows a script by its real path.
    let temporary = std::env::temp_dir();
    canonical(&temporary).unwrap_or(temporary).join(scratch_name(id))
}

pub fn is_alive(ws: &Workspace, id: JobId) -> bool {
    // Shared, so that two who ask at once do not take each other for the owner.
    let probe = |file: File| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
    File::open(lock_path(ws, id)).is_ok_and(probe)
}

fn from_row(row: &Row<'_>) -> rusqlite::Result<Record> {
    let time = |column| match row.get::<_, Option<i64>>(column)? {
        Some(_) => journal::time_at(row, column).map(Some),
        None => Ok(None),
    };
    Ok(Record {
        id: row.get(0)?,
        parent: row.get(1)?,
        kind: row.get::<_, Json<_>>(2)?.0,
        title: row.get(3)?,
        actor: row.get::<_, Json<_>>(4)?.0,
        state: row.get::<_, Json<_>>(5)?.0,
        created_at: journal::time_at(row, 6)?,
        started_at: time(7)?,
        ended_at: time(8)?,
        progress: row.get::<_, Json<_>>(9)?.0,
        summary: row.get(10)?,
    })
}

fn select(ws: &Workspace, clause: &str, values: impl Params) -> Result<Vec<Record>> {
    fn query(ws: &Workspace, clause: &str, values: impl Params) -> Result<Vec<Record>> {
        ws.store().read(|db| {
            let mut query = db.prepare_cached(&format!(
                "SELECT id, parent, kind, title, actor, state, created_ms, started_ms, ended_ms,
                 progress, summary FROM jobs WHERE {clause}"
            ))?;
            Ok(query.query_map(values, from_row)?.collect::<rusqlite::Result<_>>()?)
        })
    }
    let mut records = query(ws, clause, values)?;
    for record in &mut records {
        if !record.state.has_ended() && !is_alive(ws, record.id) {
            // It may have ended in good order since it was read.
            let now = query(ws, "id = ?", [record.id])?.pop().filter(|now| now.state.has_ended());
            *record = now.unwrap_or_else(|| Record { state: State::Interrupted, ..record.clone() });
        }
    }
    Ok(records)
}

/// Newest first, without the jobs that other jobs started.
pub fn recent(ws: &Workspace, limit: u32) -> Result<Vec<Record>> {
    select(ws, "parent IS NULL ORDER BY seq DESC LIMIT ?", [limit])
}

pub fn every(ws: &Workspace) -> Result<Vec<Record>> {
    select(ws, "true", [])
}

/// Oldest first.
pub fn children(ws: &Workspace, parent: JobId) -> Result<Vec<Record>> {
    select(ws, "parent = ? ORDER BY seq", [parent])
}

pub fn get(ws: &Workspace, id: JobId) -> Result<Record> {
    select(ws, "id = ?", [id])?.pop().map_or_else(|| find(ws, &id.to_string()), Ok)
}

/// How long the newest job of this title took, of those that got through their work.
pub fn usual_duration(ws: &Workspace, title: &str) -> Result<Option<Duration>> {
    let earlier =
        select(ws, "title = ? AND ended_ms IS NOT NULL ORDER BY seq DESC LIMIT 5", [title])?;
    let is_whole = |job: &&Record| job.progress.total == Some(job.progress.done);
    Ok(earlier.iter().find(is_whole).and_then(Record::duration))
}

/// By its id, or the first digits of that.
pub fn find(ws: &Workspace, id: &str) -> Result<Record> {
    let mut found = select(ws, "substr(id, 1, length(?1)) = lower(?1) LIMIT 2", [id.trim()])?;
    match (found.pop(), found.is_empty()) {
        (Some(record), true) => Ok(record),
        (Some(_), false) => {
            refuse!(AmbiguousId, "several jobs begin with `{id}`; give more digits")
        }
        (None, _) => refuse!(TaskNotFound, "there is no job `{id}`; `testdeck jobs` lists them"),
    }
}

/// Asks the job's owner, in whichever process, to end it. Its own jobs end with it.
pub fn cancel(ws: &Workspace, id: JobId) -> Result<()> {
    ws.store().write(Durability::Cache, |db| {
        db.prepare_cached("UPDATE jobs SET cancelled = 1 WHERE id = ? AND ended_ms IS NULL")?
            .execute([id])?;
        Ok(())
    })
}

/// Like [`cancel`], but it tells a person who names a job that has ended so.
pub fn cancel_unless_ended(ws: &Workspace, job: &Record) -> Result<()> {
    if job.state.has_ended() {
        refuse!(InvalidTransition, "job {} has ended: {}", job.id.short(), job.state.name());
    }
    cancel(ws, job.id)
}

/// Whether it was cancelled, or a job above it.
pub(super) fn is_cancelled(db: &Connection, id: JobId) -> Result<bool> {
    let mut query = db.prepare_cached(
        "WITH RECURSIVE line (parent, cancelled) AS (
             SELECT parent, cancelled FROM jobs WHERE id = ?
             UNION ALL SELECT jobs.parent, jobs.cancelled FROM jobs JOIN line ON id = line.parent)
         SELECT coalesce(max(cancelled), 0) FROM line",
    )?;
    Ok(query.query_row([id], |row| row.get(0))?)
}

pub(super) fn forget_old(ws: &Workspace, db: &Connection) -> Result<()> {
    let mut old =
        db.prepare_cached("SELECT id FROM jobs WHERE seq <= (SELECT max(seq) FROM jobs) - ?")?;
    let old: Vec<JobId> =
        old.query_map([KEPT_JOBS], |row| row.get(0))?.collect::<Result<_, _>>()?;
    for id in old.into_iter().filter(|&id| !is_alive(ws, id)) {
        db.prepare_cached("DELETE FROM jobs WHERE id = ?")?.execute([id])?;
        // Files that stay behind do no harm.
        let _ = fs::remove_file(log_path(ws.project(), id));
        let _ = fs::remove_dir_all(scratch_path(id));
        let _ = fs::remove_file(lock_path(ws, id));
    }
    Ok(())
}
