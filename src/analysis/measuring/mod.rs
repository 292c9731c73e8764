//! Measures the project's own commands and application, and records the figures for the gate.

pub mod benchmark;
pub mod monitor;
pub mod scan;

use crate::base::error::{Code, Error, Result, refuse};
use crate::services::jobs::Job;

fn not_configured(remedy: &str) -> Error {
    Code::InvalidConfig.error(format!("not configured: {remedy}"))
}

/// Part of a measurement would pass for a whole one, so none of it is recorded.
fn stop_if_cancelled(job: &Job) -> Result<()> {
    if job.is_cancelled() {
        refuse!(InvalidParams, "it was cancelled, and nothing more was recorded");
    }
    Ok(())
}
