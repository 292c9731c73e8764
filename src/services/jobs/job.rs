//! A job, as the process that owns it holds it.

use std::collections::HashSet;
use std::fmt;
use std::fs::{self, File};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rusqlite::{Params, params};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::command::{Command, Finished, Usage};
use super::log::{Log, log_path};
use super::process::{self, Flow, Observer};
use super::record::{self, Kind, Progress, State};
use crate::base::actor::Actor;
use crate::base::error::{IoContext, Result};
use crate::base::platform::private;
use crate::base::project::files;
use crate::base::project::secrets::Secrets;
use crate::base::store::{Durability, Json, journal, text_column};
use crate::base::text;
use crate::base::workspace::Workspace;

const MAX_TITLE_CHARS: usize = 200;
const FAREWELL: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct JobId(pub Uuid);

impl JobId {
    pub fn short(&self) -> String {
        format!("{:08x}", self.0.as_fields().0)
    }
}

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

text_column!(JobId, |text: &str| text.parse().map(JobId));

/// Dropped without [`Job::finish`], it counts as interrupted.
pub struct Job {
    pub id: JobId,
    pub actor: Actor,
    ws: Workspace,
    log: Mutex<Log>,
    secrets: Secrets,
    _lock: File,
}

impl Job {
    /// It is pending until it is started.
    pub fn create(ws: &Workspace, actor: &Actor, kind: Kind, title: &str) -> Result<Self> {
        Self::below(None, ws, actor, kind, title)
    }

    /// A job that ends when this one is cancelled.
    pub fn child(&self, kind: Kind, title: &str) -> Result<Self> {
        Self::below(Some(self.id), &self.ws, &self.actor, kind, title)
    }

    fn below(
        parent: Option<JobId>,
        ws: &Workspace,
        actor: &Actor,
        kind: Kind,
        title: &str,
    ) -> Result<Self> {
        let id = JobId(Uuid::new_v4());
        let secrets = Secrets::of(ws.project());
        let lock_path = record::lock_path(ws, id);
        let log_path = log_path(ws.project(), id);
        let lock = files::lock(&lock_path)?;
        let log = Log::create(&log_path).while_trying("create", &log_path)?;

        let title: String =
            text::one_line(&secrets.hide(title)).chars().take(MAX_TITLE_CHARS).collect();
        ws.store().write(Durability::Cache, |db| {
            db.prepare_cached(
                "INSERT INTO jobs (id, parent, kind, title, actor, state, created_ms, progress)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            )?
            .execute(params![
                id,
                parent,
                Json(kind),
                title,
                Json(actor),
                Json(State::Pending),
                journal::now().as_millisecond(),
                Json(Progress::default()),
            ])?;
            record::forget_old(ws, db)
        })?;

        ws.memory::<Owned>().ids().insert(id);
        tracing::info!(job = id.short(), ?kind, "job created");
        Ok(Self {
            id,
            actor: actor.clone(),
            ws: ws.clone(),
            log: Mutex::new(log),
            secrets,
            _lock: lock,
        })
    }

    fn update(&self, statement: &str, values: impl Params) -> Result<()> {
        self.ws.store().write(Durability::Cache, |db| {
            db.prepare_cached(statement)?.execute(values)?;
            Ok(())
        })
    }

    pub fn start(&self) -> Result<()> {
        tracing::info!(job = self.id.short(), "job started");
        self.update(
            "UPDATE jobs SET state = ?, started_ms = ? WHERE id = ? AND started_ms IS NULL",
            params![Json(State::Running), journal::now().as_millisecond(), self.id],
        )
    }

    pub fn report(&self, progress: &Progress) -> Result<()> {
        self.update("UPDATE jobs SET progress = ? WHERE id = ?", params![Json(progress), self.id])
    }

    /// A folder that goes when it is dropped, or after a kill, when the job is forgotten.
    pub fn scratch(&self) -> Result<tempfile::TempDir> {
        let parent = record::scratch_path(self.id);
        let create = || tempfile::Builder::new().prefix("pass").tempdir_in(&parent);
        let created = private::create_folder(&parent);
        created.and_then(|()| create()).while_trying("create", &parent)
    }

    /// Whether this path, however it begins, leads into one of those folders.
    pub fn is_in_scratch(&self, path: &str) -> bool {
        path.contains(&record::scratch_name(self.id))
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    pub fn hide_secrets<'a>(&self, text: &'a str) -> std::borrow::Cow<'a, str> {
        self.secrets.hide(text)
    }

    /// A job that was cancelled ends as that, whatever `state` says.
    pub fn finish(self, state: State, summary: &str) -> Result<()> {
        let state = if self.is_cancelled() { State::Cancelled } else { state };
        tracing::info!(job = self.id.short(), ?state, "job ended");
        let now = journal::now().as_millisecond();
        let summary = self.secrets.hide(summary);
        self.update(
            "UPDATE jobs SET state = ?, ended_ms = ?, summary = ? WHERE id = ?",
            params![Json(state), now, summary, self.id],
        )
    }

    pub fn is_cancelled(&self) -> bool {
        // A store that cannot be read is reported by the next write.
        self.ws.store().read(|db| record::is_cancelled(db, self.id)).unwrap_or(false)
    }

    pub fn log(&self, text: &str) {
        let mut log = self.log.lock().unwrap_or_else(PoisonError::into_inner);
        // A full disk must not end the tests.
        let _ = log.append(text, &self.secrets);
    }

    /// Waits for the command, and logs its output. Cancelling the job stops it.
    pub fn run(&self, command: &Command, observer: &mut dyn Observer) -> Result<Finished> {
        self.run_unlogged(command, &mut Logged { job: self, observer })
    }

    /// Leaves it to the observer what to [`log`](Self::log). An observer gets the output with its
    /// secrets, since masking could give two tests one name.
    pub fn run_unlogged(&self, command: &Command, observer: &mut dyn Observer) -> Result<Finished> {
        let program = &command.program;
        tracing::debug!(job = self.id.short(), program, dir = %command.dir.display(), "running");
        let finished = process::run(command, &mut Guarded { job: self, observer });
        let finished = finished.while_trying("run", Path::new(program))?;

        let ms = text::millis(finished.duration);
        tracing::info!(job = self.id.short(), program, ms, ending = %finished.ending, "ran");
        Ok(finished)
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(record::scratch_path(self.id));
        let _ = fs::remove_file(record::lock_path(&self.ws, self.id));
        self.ws.memory::<Owned>().ids().remove(&self.id);
    }
}

/// The jobs of this process.
#[derive(Default)]
struct Owned(Mutex<HashSet<JobId>>);

impl Owned {
    fn ids(&self) -> MutexGuard<'_, HashSet<JobId>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether ending this process would end a job. It reads no file.
pub fn owns_any(ws: &Workspace) -> bool {
    !ws.memory::<Owned>().ids().is_empty()
}

/// Before this process ends: cancels its jobs, and gives them time to save what they have.
pub fn end_own(ws: &Workspace) {
    let ids = ws.memory::<Owned>().ids().clone();
    let began = Instant::now();
    // Failing that, each supervisor ends its command when this process has gone.
    let are_cancelled = ids.into_iter().all(|id| record::cancel(ws, id).is_ok());
    while are_cancelled && owns_any(ws) && began.elapsed() < FAREWELL {
        std::thread::sleep(Duration::from_millis(10));
    }
}

struct Guarded<'a> {
    job: &'a Job,
    observer: &'a mut dyn Observer,
}

impl Observer for Guarded<'_> {
    fn output(&mut self, text: &str) -> Flow {
        self.observer.output(text)
    }

    fn tick(&mut self, usage: &Usage) -> Flow {
        let flow = self.observer.tick(usage);
        if self.job.is_cancelled() { Flow::Stop } else { flow }
    }
}

struct Logged<'a> {
    job: &'a Job,
    observer: &'a mut dyn Observer,
}

impl Observer for Logged<'_> {
    fn output(&mut self, text: &str) -> Flow {
        self.job.log(text);
        self.observer.output(text)
    }

    fn tick(&mut self, usage: &Usage) -> Flow {
        self.observer.tick(usage)
    }
}
