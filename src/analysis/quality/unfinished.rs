//! The benchmarks, monitors and scans that have begun on a build, and have not run to their end.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use super::Figure;
use crate::automated::results::{Build, Origin};
use crate::base::error::Result;
use crate::base::store::Durability;
use crate::base::store::journal::{self, Event};
use crate::base::workspace::Workspace;
use crate::services::jobs::{self, Job, JobId};

/// What a job sets out to measure. This is part of the stored format.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Intent {
    /// Such as `the benchmark search`.
    pub subject: String,
    /// How many runs or requests it is to have.
    pub size: usize,
    pub origin: Origin,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", content = "data")]
enum Act {
    #[serde(rename = "measuring_began.v1")]
    Began { job: JobId, intent: Intent },
    #[serde(rename = "measuring_finished.v1")]
    Finished { job: JobId },
}

/// Whether this is the body of a measurement's beginning or end.
pub(super) fn is_act(body: &serde_json::Value) -> bool {
    Act::deserialize(body).is_ok()
}

fn record(ws: &Workspace, job: &Job, act: Act) -> Result<()> {
    let event = Event::outside_runs(&job.actor, act);
    ws.store().write(Durability::Record, |db| journal::append(db, &event)).map(drop)
}

/// From now on, the build does not pass the gate until this job or a repeat of it has finished.
pub fn begin(ws: &Workspace, job: &Job, intent: Intent) -> Result<()> {
    let subject = job.hide_secrets(&intent.subject).into_owned();
    record(ws, job, Act::Began { job: job.id, intent: Intent { subject, ..intent } })
}

/// The job's results must have been recorded before this.
pub fn finish(ws: &Workspace, job: &Job) -> Result<()> {
    record(ws, job, Act::Finished { job: job.id })
}

struct Attempt {
    job: JobId,
    size: usize,
    is_finished: bool,
}

/// The attempts at each subject in each environment, oldest first.
fn attempts(ws: &Workspace) -> Result<BTreeMap<String, Vec<(Origin, Attempt)>>> {
    let tail = "WHERE run_id IS NULL AND kind IN ('measuring_began.v1', 'measuring_finished.v1')
                ORDER BY at_ms, id";
    let mut begun = Vec::new();
    let mut finished = HashSet::new();
    for (_, event) in ws.store().read(|db| journal::select::<Act>(db, tail, []))? {
        match event.body {
            Act::Began { job, intent } => begun.push((job, intent)),
            Act::Finished { job } => finished.extend([job]),
        }
    }

    let mut attempts = BTreeMap::<_, Vec<_>>::new();
    for (job, Intent { subject, size, origin }) in begun {
        let name = match &origin.environment {
            Some(environment) => format!("{subject} in {environment}"),
            None => subject,
        };
        let attempt = Attempt { job, size, is_finished: finished.contains(&job) };
        attempts.entry(name).or_default().push((origin, attempt));
    }
    Ok(attempts)
}

pub(super) fn figure(ws: &Workspace, build: &Build) -> Result<Figure> {
    let mut culprits = Vec::new();
    for (name, all) in attempts(ws)? {
        let own = ws.store().read(|db| build.with_tested_commit(db)?.among(db, all))?;
        for (index, attempt) in own.iter().enumerate().filter(|(_, attempt)| !attempt.is_finished) {
            let repeats = |later: &Attempt| later.is_finished && later.size >= attempt.size;
            if jobs::is_alive(ws, attempt.job) {
                culprits.push(format!("{name} is under way"));
            } else if !own[index + 1..].iter().any(repeats) {
                let size = (attempt.size > 1).then(|| format!(" its {} rounds", attempt.size));
                culprits.push(format!("{name} has not finished{}", size.unwrap_or_default()));
            }
        }
    }
    Ok(Figure::counting(culprits, "benchmarks, monitors and scans without their whole result"))
}
