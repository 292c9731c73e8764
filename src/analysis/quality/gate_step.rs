//! The gate as a step of a task or a workflow.

use super::gate::{self, Decision, Request};
use crate::automated::fleet::{StepRecord, StepState};
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::services::jobs::Job;

/// Judges the current commit by the project's own policy.
pub fn run(ws: &Workspace, job: &Job) -> Result<StepRecord> {
    job.start()?;
    let gate = gate::evaluate(ws, gate::build(ws, None, None)?, &Request::default())?;
    for judged in &gate.checks {
        job.log(&format!("{}\n", judged.check.message()));
    }

    let state = if gate.decision == Decision::Pass { StepState::Passed } else { StepState::Failed };
    Ok(StepRecord { state, summary: Some(gate.summary()), ..StepRecord::default() })
}
