//! What the fleet knows of a job beyond its state.

use jiff::Timestamp;
use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::{Policy, Request, Task};
use crate::automated::results::TestResult;
use crate::automated::results::sarif::Finding;
use crate::base::error::Result;
use crate::base::store::{Durability, Json};
use crate::base::workspace::Workspace;
use crate::services::jobs::JobId;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    pub fleet: String,
    pub request: Option<Request>,
    pub task: Option<Task>,
    pub policy: Option<Policy>,
    pub lanes: Vec<Lane>,
    /// The first failures, while the tests still run.
    pub failures: Vec<TestResult>,
    pub steps: Vec<StepRecord>,
    /// The steps that had ended before it began, in a job that it resumes.
    pub carried_over: Vec<String>,
    /// How long the same task took before.
    pub estimate_ms: Option<u64>,
    pub timed_out: bool,
    pub notes: Vec<String>,
}

/// One worker's share of a job.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Lane {
    pub worker: String,
    pub tests: usize,
    pub duration_ms: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepState {
    #[default]
    Pending,
    Running,
    Passed,
    Failed,
    NotConfigured,
    /// It had nothing to do, or the task ended before it.
    Skipped,
    /// A step before it failed.
    Blocked,
}

impl StepState {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Pending | Self::Running)
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Running => "running",
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::NotConfigured => "not configured",
            Self::Skipped => "skipped",
            Self::Blocked => "blocked",
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StepRecord {
    pub id: String,
    pub state: StepState,
    pub job: Option<JobId>,
    pub workers: Vec<String>,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    pub summary: Option<String>,
    /// The gravest. `None` where no SARIF was read.
    pub findings: Option<Vec<Finding>>,
}

impl Details {
    pub(super) fn save(&self, ws: &Workspace, job: JobId) -> Result<()> {
        ws.store().write(Durability::Cache, |db| {
            db.prepare_cached("REPLACE INTO job_details VALUES (?, ?)")?
                .execute(params![job, Json(self)])?;
            Ok(())
        })
    }
}

/// Empty for a job that is not the fleet's.
pub fn details(ws: &Workspace, job: JobId) -> Result<Details> {
    ws.store().read(|db| {
        let mut query = db.prepare_cached("SELECT details FROM job_details WHERE job = ?")?;
        let found =
            query.query_row([job], |row| Ok(row.get::<_, Json<Details>>(0)?.0)).optional()?;
        Ok(found.unwrap_or_default())
    })
}
