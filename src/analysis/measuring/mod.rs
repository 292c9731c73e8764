//! Measures the project's own commands and application, and records the figures for the gate.

pub mod benchmark;
pub mod monitor;
pub mod scan;

use serde::Serialize;

use super::quality::gate;
use super::quality::unfinished::{self, Intent};
use crate::automated::results::Origin;
use crate::base::actor::Actor;
use crate::base::error::{Code, Error, Result, refuse};
use crate::base::workspace::Workspace;
use crate::services::jobs::{self, Job, JobId, Kind};

/// A benchmark, a monitor or a scan that is ready to run.
pub trait Measuring: Send + 'static {
    type Outcome;

    fn title(&self) -> String;

    /// What the gate has to wait for.
    fn intents(&self) -> Vec<Intent>;

    /// Measures, and records the result.
    fn run(self, ws: &Workspace, job: &Job) -> Result<Self::Outcome>;
}

/// Measures in the background. The gate knows of it before this returns.
pub fn start<M: Measuring, Answer: Serialize + std::fmt::Display>(
    ws: &Workspace,
    actor: &Actor,
    measuring: M,
    answer: impl FnOnce(M::Outcome) -> Answer + Send + 'static,
) -> Result<JobId> {
    let job = Job::create(ws, actor, Kind::Analysis, &measuring.title())?;
    for intent in measuring.intents() {
        unfinished::begin(ws, &job, intent)?;
    }
    jobs::analyse_as(ws, job, |ws, job| {
        let outcome = measuring.run(ws, job)?;
        unfinished::finish(ws, job)?;
        Ok(answer(outcome))
    })
}

/// The gate takes no timing of uncommitted changes, and so waits for none.
fn timing_intents(subject: String, size: usize, origin: &Origin) -> Vec<Intent> {
    let intent = Intent { subject, size, origin: origin.clone() };
    Vec::from_iter(origin.changes.is_none().then_some(intent))
}

fn not_configured(remedy: &str) -> Error {
    Code::InvalidConfig.error(format!("not configured: {remedy}"))
}

/// Outside git, a measurement that names no build is of the one that the gate would judge.
fn completed(ws: &Workspace, origin: Origin) -> Result<Origin> {
    let origin = origin.completed(ws.project());
    if origin.build.is_some() {
        return Ok(origin);
    }
    Ok(Origin { build: gate::newest_build(ws)?.name, ..origin })
}

fn stop_if_cancelled(job: &Job) -> Result<()> {
    if job.is_cancelled() {
        refuse!(InvalidParams, "it was cancelled, and nothing more was recorded");
    }
    Ok(())
}
