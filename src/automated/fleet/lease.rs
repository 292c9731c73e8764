//! Taking a worker. A file lock makes that hold across processes, and end with a killed one.

use std::fs::File;
use std::time::{Duration, Instant};

use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use super::workers::{Activity, Need, Workforce};
use super::{Fleet, Worker};
use crate::base::error::{IoContext, Result};
use crate::base::project::files;
use crate::base::store::{Durability, Json};
use crate::base::workspace::Workspace;
use crate::services::jobs::{self, Job, JobId, Usage};

const ASK_AGAIN: Duration = Duration::from_millis(40);
const TELL_EVERY: Duration = Duration::from_millis(300);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Priority {
    Low,
    #[default]
    Medium,
    High,
    Critical,
}

pub struct Lease {
    pub worker: Worker,
    ws: Workspace,
    activity: Activity,
    told: Instant,
    _lock: File,
}

pub struct Claim<'a> {
    pub ws: &'a Workspace,
    pub job: &'a Job,
    pub fleet: &'a Fleet,
    pub need: &'a Need,
    pub priority: Priority,
}

impl Claim<'_> {
    /// Waits in line: by priority, then by arrival. Gives up once the work is no longer wanted.
    pub fn wait(&self, is_wanted: impl Fn() -> bool) -> Result<Option<Lease>> {
        let store = self.ws.store();
        let mut ticket = None;
        let lease = loop {
            if self.job.is_cancelled() || !is_wanted() {
                break Ok(None);
            }
            match store.write(Durability::Cache, |db| self.try_once(db, &mut ticket)) {
                Ok(None) => std::thread::sleep(ASK_AGAIN),
                taken => break taken,
            }
        };
        if let Some(ticket) = ticket {
            store.write(Durability::Cache, |db| {
                Ok(db.execute("DELETE FROM worker_queue WHERE seq = ?", [ticket])?)
            })?;
        }
        lease
    }

    fn try_once(&self, db: &Connection, ticket: &mut Option<i64>) -> Result<Option<Lease>> {
        let candidates = Workforce::of(db, self.fleet)?.candidates(self.need)?;
        // Those who want the same workers stand in the same line.
        let line = Json(Vec::from_iter(candidates.iter().map(|worker| &worker.id)));
        let mut ahead = db.prepare_cached(
            "SELECT job FROM worker_queue
             WHERE need = ?1 AND (priority > ?2 OR priority = ?2 AND seq < ?3)",
        )?;
        let values = params![line, self.priority as i64, ticket.unwrap_or(i64::MAX)];
        let ahead: Vec<JobId> =
            ahead.query_map(values, |row| row.get(0))?.collect::<Result<_, _>>()?;

        if !ahead.into_iter().any(|job| jobs::is_alive(self.ws, job)) {
            for worker in &candidates {
                if let Some(lease) = self.take_if_free(db, worker)? {
                    return Ok(Some(lease));
                }
            }
        }
        if ticket.is_none() {
            db.execute(
                "INSERT INTO worker_queue VALUES (NULL, ?, ?, ?)",
                params![self.job.id, line, self.priority as i64],
            )?;
            *ticket = Some(db.last_insert_rowid());
        }
        Ok(None)
    }

    fn take_if_free(&self, db: &Connection, worker: &Worker) -> Result<Option<Lease>> {
        let path = self.ws.project().state_dir().join("locks").join(&worker.id);
        let lock = files::open_lock(&path).while_trying("create", &path)?;
        if lock.try_lock().is_err() {
            return Ok(None);
        }

        let past = Activity::of(db, worker)?.unwrap_or_default();
        let doing = self.need.capability.clone();
        let activity = Activity { job: Some(self.job.id), doing, usage: Usage::default(), ..past };
        activity.save(db, worker)?;
        let ws = self.ws.clone();
        Ok(Some(Lease { worker: worker.clone(), ws, activity, told: Instant::now(), _lock: lock }))
    }
}

impl Lease {
    /// Lets every process see what the worker does, a few times a second.
    pub fn tell(&mut self, doing: Option<String>, usage: &Usage) {
        let doing = doing.unwrap_or_else(|| self.activity.doing.clone());
        let is_news = doing != self.activity.doing || *usage != self.activity.usage;
        if is_news && self.told.elapsed() >= TELL_EVERY {
            self.activity.doing = doing;
            self.activity.usage = *usage;
            self.told = Instant::now();
            self.save();
        }
    }

    pub fn command_ended(&mut self, usage: &Usage) {
        let activity = &mut self.activity;
        activity.commands += 1;
        activity.cpu = activity.cpu.into_iter().chain(usage.cpu).reduce(Duration::saturating_add);
        activity.peak_memory = activity.peak_memory.max(usage.peak_memory);
    }

    fn save(&self) {
        // Only the display suffers; the job's own writes report a store that fails.
        let _ = self.ws.store().write(Durability::Cache, |db| self.activity.save(db, &self.worker));
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.activity.job = None;
        self.save();
    }
}
