//! The fleet as it is now, for whoever looks.

use std::time::Duration;

use super::workers::{Activity, Workforce};
use super::{Details, Fleet, Worker, details, fleets};
use crate::automated::results::{self, Execution, TestResult};
use crate::base::error::{Code, Result, refuse};
use crate::base::workspace::Workspace;
use crate::services::jobs::{self, JobId, Kind, Record, State};

#[derive(Debug, Clone, PartialEq)]
pub struct WorkerStatus {
    pub worker: Worker,
    /// Its job is `None` while it is idle.
    pub activity: Activity,
}

/// The spawned workers, a general one for each core, and those beyond that are at work.
pub fn workers(ws: &Workspace, fleet: &Fleet) -> Result<Vec<WorkerStatus>> {
    ws.store().read(|db| {
        let Workforce { spawned, general } = Workforce::of(db, fleet)?;
        let always = spawned.len() + fleets::cores();
        let mut workers = Vec::new();
        for (index, worker) in spawned.into_iter().chain(general).enumerate() {
            let mut activity = Activity::of(db, &worker)?.unwrap_or_default();
            activity.job = activity.job.filter(|&job| jobs::is_alive(ws, job));
            if index < always || activity.job.is_some() {
                workers.push(WorkerStatus { worker, activity });
            }
        }
        Ok(workers)
    })
}

/// Over the jobs that are still kept.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Metrics {
    pub total: usize,
    pub completed: usize,
    pub failed: usize,
    pub queued: usize,
    pub mean_duration: Option<Duration>,
}

pub fn metrics(ws: &Workspace, fleet: &Fleet) -> Result<Metrics> {
    let mut metrics = Metrics::default();
    let mut durations = Vec::new();
    for job in jobs::recent(ws, u32::MAX)? {
        if details(ws, job.id)?.fleet == fleet.id {
            metrics.total += 1;
            metrics.completed += usize::from(job.state == State::Completed);
            metrics.failed += usize::from(job.state == State::Failed);
            metrics.queued += usize::from(job.state == State::Pending);
            durations.extend(job.duration().filter(|_| job.state.has_ended()));
        }
    }
    let mean_duration = durations.iter().sum::<Duration>().checked_div(durations.len() as u32);
    Ok(Metrics { mean_duration, ..metrics })
}

/// All that is known of one job.
#[derive(Debug, Clone, PartialEq)]
pub struct Inspection {
    pub job: Record,
    pub details: Details,
    /// Its own, those of a task's steps, or those of a watch's last run.
    pub executions: Vec<Execution>,
}

impl Inspection {
    /// The failed tests and then the flaky ones, also while they still run.
    pub fn troubled(&self) -> impl Iterator<Item = &TestResult> {
        self.executions.iter().flat_map(Execution::troubled).chain(&self.details.failures)
    }

    /// Of several executions, each suite is named with its environment.
    pub fn as_one(&self) -> Option<Execution> {
        let named = self.executions.iter().cloned().map(|mut execution| {
            if let Some(name) =
                execution.about.origin.environment.take_if(|_| self.executions.len() > 1)
            {
                execution.tests.iter_mut().for_each(|test| {
                    test.suite = format!("{name}: {}", test.suite).trim_end_matches(": ").into()
                });
            }
            execution
        });
        named.reduce(Execution::plus)
    }
}

pub fn inspect(ws: &Workspace, id: JobId) -> Result<Inspection> {
    let job = jobs::get(ws, id)?;
    let ended = |jobs: Vec<Record>| {
        jobs.into_iter().filter(|job| job.kind == Kind::Tests && job.state.has_ended())
    };
    let sources: Vec<_> = match job.kind {
        Kind::Watch => ended(jobs::children(ws, id)?).next_back().into_iter().collect(),
        Kind::Task => {
            let mut steps = jobs::children(ws, id)?;
            for task in steps.clone().iter().filter(|step| step.kind == Kind::Task) {
                steps.extend(jobs::children(ws, task.id)?);
            }
            ended(steps).collect()
        }
        Kind::Tests | Kind::Command | Kind::Analysis => ended(vec![job.clone()]).collect(),
    };
    // A job that was refused or interrupted has left none.
    let found = sources.iter().map(|source| results::find(ws, Some(&source.id.to_string())));
    let found =
        found.filter(|found| !found.as_ref().is_err_and(|error| error.code == Code::TaskNotFound));
    Ok(Inspection { executions: found.collect::<Result<_>>()?, details: details(ws, id)?, job })
}

/// Finds the newest run of a watch or a task that has ended. Any other job stands for itself.
pub fn last_ended_run(ws: &Workspace, id: JobId) -> Result<JobId> {
    let is_ended_run = |run: &Record| run.kind == jobs::Kind::Tests && run.state.has_ended();
    let job = match jobs::children(ws, id)?.into_iter().rfind(is_ended_run) {
        Some(run) => run,
        None => jobs::get(ws, id)?,
    };
    if !job.state.has_ended() {
        refuse!(InvalidTransition, "{} is still running", job.title);
    }
    Ok(job.id)
}
