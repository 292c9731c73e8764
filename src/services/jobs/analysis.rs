//! Work that goes on in the background, and leaves an answer for any process to fetch.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::Serialize;
use serde_json::Value;

use super::{Job, JobId, Kind, State};
use crate::base::actor::Actor;
use crate::base::error::{Error, Result};
use crate::base::log;
use crate::base::store::{Durability, Json};
use crate::base::workspace::Workspace;

/// Does a job's work, and ends the job with it: also if the work is refused, or panics.
pub fn conclude<T>(job: Job, work: impl FnOnce(&Job) -> Result<(State, String, T)>) -> Result<T> {
    let done = catch_unwind(AssertUnwindSafe(|| work(&job)));
    match done.unwrap_or_else(|_| Err(Error::internal("the job panicked"))) {
        Ok((state, summary, value)) => job.finish(state, &summary).map(|()| value),
        Err(error) => {
            log::refusal(&error);
            job.finish(State::Failed, &error.message).and(Err(error))
        }
    }
}

/// The answer's `Display` is the job's summary.
pub fn analyse<T: Serialize + std::fmt::Display>(
    ws: &Workspace,
    actor: &Actor,
    title: &str,
    work: impl FnOnce(&Workspace, &Job) -> Result<T> + Send + 'static,
) -> Result<JobId> {
    analyse_as(ws, Job::create(ws, actor, Kind::Analysis, title)?, work)
}

/// As [`analyse`], with a job that the caller has created.
pub fn analyse_as<T: Serialize + std::fmt::Display>(
    ws: &Workspace,
    job: Job,
    work: impl FnOnce(&Workspace, &Job) -> Result<T> + Send + 'static,
) -> Result<JobId> {
    job.start()?;
    let id = job.id;
    let ws = ws.clone();
    std::thread::spawn(move || {
        conclude(job, |job| {
            let answer = work(&ws, job);
            let mut stored = serde_json::to_value(&answer).map_err(Error::internal)?;
            job.secrets().hide_in_json(&mut stored);
            ws.store().write(Durability::Cache, |db| {
                Ok(db.execute("UPDATE jobs SET answer = ? WHERE id = ?", (Json(&stored), id))?)
            })?;
            Ok((State::Completed, answer?.to_string(), ()))
        })
    });
    Ok(id)
}

/// `None` while it runs, and if it was interrupted.
pub fn answer(ws: &Workspace, id: JobId) -> Result<Option<Result<Value>>> {
    ws.store().read(|db| {
        let mut query = db.prepare_cached("SELECT answer FROM jobs WHERE id = ?")?;
        let stored: Option<Json<_>> = query.query_row([id], |row| row.get(0))?;
        Ok(stored.map(|stored| stored.0))
    })
}
