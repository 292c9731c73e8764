//! The replies that say how a workflow's execution stands.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::automated::fleet::board::Inspection;
use crate::automated::fleet::workflow::{self, Checkpoint, Standing};
use crate::automated::fleet::{StepRecord, StepState};
use crate::base::error::Result;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::services::jobs::{JobId, State};

const MAX_SUMMARY_CHARS: usize = 200;

// A reply repeats this argument as it was given.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", default)]
pub struct ContextArgs {
    pub environment: Option<String>,
    pub dry_run: bool,
    pub variables: BTreeMap<String, Value>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct StepResult {
    status: &'static str,
    summary: Option<String>,
    task_id: Option<JobId>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Results {
    success: bool,
    total_duration: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resumed_steps_completed: Option<usize>,
    step_results: BTreeMap<String, StepResult>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Steps {
    current_step: Option<String>,
    completed_steps: Vec<String>,
    failed_steps: Vec<String>,
}

impl Steps {
    fn of(steps: &[StepRecord]) -> Self {
        let ids = |state| {
            steps.iter().filter(move |step| step.state == state).map(|step| step.id.clone())
        };
        Self {
            current_step: ids(StepState::Running).next(),
            completed_steps: ids(StepState::Passed).collect(),
            failed_steps: ids(StepState::Failed).collect(),
        }
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Progress {
    /// task_status takes this id too.
    execution_id: Option<JobId>,
    status: &'static str,
    completed_at: Option<Timestamp>,
    #[serde(flatten)]
    steps: Steps,
    checkpoints: Vec<String>,
    results: Results,
    notes: Vec<String>,
}

fn step_results(steps: &[StepRecord]) -> BTreeMap<String, StepResult> {
    let result = |step: &StepRecord| StepResult {
        status: step.state.words(),
        summary: step.summary.as_ref().map(|words| text::shortened(words, MAX_SUMMARY_CHARS)),
        task_id: step.job,
    };
    steps.iter().map(|step| (step.id.clone(), result(step))).collect()
}

impl Progress {
    fn of(ws: &Workspace, inspection: &Inspection) -> Result<Self> {
        let Inspection { job, details, .. } = inspection;
        let checkpoints = workflow::checkpoints(ws, job.id)?;
        Ok(Self {
            execution_id: Some(job.id),
            status: job.state.name(),
            completed_at: job.ended_at,
            steps: Steps::of(&details.steps),
            checkpoints: checkpoints.into_iter().map(|checkpoint| checkpoint.id).collect(),
            results: Results {
                success: inspection.has_task_succeeded(),
                total_duration: job.duration().map(text::millis),
                resumed_steps_completed: None,
                step_results: step_results(&details.steps),
            },
            notes: details.notes.clone(),
        })
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Executed {
    workflow_id: String,
    started_at: Option<Timestamp>,
    #[serde(flatten)]
    progress: Progress,
    /// Nothing is decided between steps, so there are none.
    ooda_cycles: [(); 0],
    context: ContextArgs,
}

impl Executed {
    pub fn planned(workflow: &str, context: &ContextArgs, steps: &[StepRecord]) -> Self {
        let results = Results { step_results: step_results(steps), ..Results::default() };
        let progress = Progress { status: "dry-run", results, ..Progress::default() };
        Self {
            workflow_id: workflow.into(),
            started_at: None,
            progress,
            ooda_cycles: [],
            context: context.clone(),
        }
    }

    pub fn of(
        ws: &Workspace,
        workflow: &str,
        context: &ContextArgs,
        inspection: &Inspection,
    ) -> Result<Self> {
        let started_at = Some(inspection.job.created_at);
        let progress = Progress::of(ws, inspection)?;
        Ok(Self { started_at, progress, ..Self::planned(workflow, context, &[]) })
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Restored {
    #[serde(flatten)]
    steps: Steps,
    variables: BTreeMap<String, Value>,
    context: Place,
}

#[derive(Serialize)]
struct Place {
    environment: Option<String>,
}

impl From<&Standing> for Restored {
    fn from(Standing { context, steps, .. }: &Standing) -> Self {
        let place = Place { environment: context.environment.clone() };
        Self { steps: Steps::of(steps), variables: context.variables.clone(), context: place }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Saved {
    checkpoint_id: String,
    execution_id: JobId,
    timestamp: Timestamp,
    reason: Option<String>,
    state: Restored,
    metadata: Map<String, Value>,
}

impl From<Checkpoint> for Saved {
    fn from(Checkpoint { id, execution, at, reason, metadata, standing }: Checkpoint) -> Self {
        let state = Restored::from(&standing);
        Self { checkpoint_id: id, execution_id: execution, timestamp: at, reason, state, metadata }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Resumed {
    resumed_from: String,
    resumed_at: Timestamp,
    /// These are the steps that were left when it was resumed.
    remaining_steps: Vec<String>,
    restored_state: Restored,
    #[serde(flatten)]
    progress: Progress,
}

impl Resumed {
    pub fn of(
        ws: &Workspace,
        from: &str,
        restored_state: Restored,
        inspection: &Inspection,
    ) -> Result<Self> {
        let mut progress = Progress::of(ws, inspection)?;
        let resumed_at = inspection.job.created_at;
        let remaining = || {
            inspection
                .details
                .steps
                .iter()
                .filter(|step| !inspection.details.carried_over.contains(&step.id))
        };
        progress.results.resumed_steps_completed =
            Some(remaining().filter(|step| step.state == StepState::Passed).count());
        if matches!(inspection.job.state, State::Pending | State::Running) {
            progress.status = "resumed";
        }
        let remaining_steps = remaining().map(|step| step.id.clone()).collect();
        Ok(Self {
            resumed_from: from.into(),
            resumed_at,
            remaining_steps,
            restored_state,
            progress,
        })
    }
}
