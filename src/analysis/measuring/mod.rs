//! Measures the project's own commands and application, and records the figures for the gate.

pub mod benchmark;
pub mod monitor;
pub mod scan;

use super::quality::gate;
use crate::automated::results::Origin;
use crate::base::error::{Code, Error, Result, refuse};
use crate::base::workspace::Workspace;
use crate::services::jobs::Job;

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
