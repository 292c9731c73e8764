//! What the records of a job or a fleet amount to: success, progress and load.

use super::board::{self, Inspection, Metrics, WorkerStatus};
use super::{Fleet, StepState};
use crate::automated::results::{self, Execution};
use crate::base::error::Result;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::services::jobs::{self, Kind, State};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TaskFailure {
    TimedOut,
    /// The ids of the steps that failed.
    Steps(Vec<String>),
}

impl Inspection {
    /// A task succeeds only if every step ran and passed, or had nothing to do.
    pub fn has_task_succeeded(&self) -> bool {
        self.job.state == State::Completed && self.steps_in(StepState::NotConfigured).is_empty()
    }

    pub fn task_failure(&self) -> Option<TaskFailure> {
        if self.details.timed_out {
            return Some(TaskFailure::TimedOut);
        }
        let failed = self.steps_in(StepState::Failed);
        (!failed.is_empty()).then_some(TaskFailure::Steps(failed))
    }

    fn steps_in(&self, state: StepState) -> Vec<String> {
        let steps = self.details.steps.iter().filter(|step| step.state == state);
        steps.map(|step| step.id.clone()).collect()
    }

    /// It is rounded down, so that only a finished job has 100.
    pub fn percent_done(&self) -> Option<f64> {
        let is_completed = self.job.state == State::Completed;
        let share = if is_completed { Some(1.0) } else { self.job.share_done() };
        share.map(|share| (100.0 * share).floor())
    }

    /// The share of the job's time in which its workers were at work, from 0 to 1.
    pub fn worker_efficiency(&self) -> Option<f64> {
        let lanes = &self.details.lanes;
        let available_ms = text::millis(self.job.duration()?) * lanes.len() as u64;
        let busy_ms: u64 = lanes.iter().map(|lane| lane.duration_ms).sum();
        let percent = (100 * busy_ms).checked_div(available_ms)?;
        Some(percent as f64 / 100.0)
    }

    /// The newest run of a watch. It is `None` for every other job.
    pub fn last_watched_run(&self) -> Option<&Execution> {
        self.executions.last().filter(|_| self.job.kind == Kind::Watch)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Load {
    Idle,
    Partial,
    Full,
}

impl Load {
    pub fn of(fleet: &Fleet, workers: &[WorkerStatus]) -> Self {
        match workers.iter().filter(|status| status.activity.job.is_some()).count() {
            0 => Self::Idle,
            busy if busy < fleet.max_workers => Self::Partial,
            _ => Self::Full,
        }
    }
}

impl Metrics {
    /// The percentage of the ended jobs that completed.
    pub fn success_rate(&self) -> Option<usize> {
        (100 * self.completed).checked_div(self.completed + self.failed)
    }
}

/// An id is a job's, which may have several executions, or else that of one execution.
pub fn find_execution(ws: &Workspace, id: Option<&str>) -> Result<Execution> {
    if let Some(job) = id.and_then(|id| jobs::find(ws, id).ok())
        && let Some(execution) = board::inspect(ws, job.id)?.as_one()
    {
        return Ok(execution);
    }
    results::find(ws, id)
}
