//! The tools that define, run and resume workflows. They answer with a flat object.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::answers::at_once;
use super::job_shapes::{millis, until_ended};
use super::runner::check_enabled;
use super::workflow_shapes::{ContextArgs, Executed, Restored, Resumed, Saved};
use crate::analysis::quality::gate_step;
use crate::automated::fleet::workflow::{self, Context, Definition, Frequency, Step};
use crate::base::error::Result;
use crate::mcp::tool::Effect::{Runs, Writes};
use crate::mcp::tool::{Call, Tool, Wait};

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new("workflow_create", Writes, "Define steps that wait for each other.", create),
        Tool::waiting("workflow_execute", Runs, "Run a workflow on the fleet.", execute),
        Tool::new("workflow_checkpoint", Writes, "Save how far an execution has come.", checkpoint),
        Tool::waiting(
            "workflow_resume",
            Runs,
            "Go on with an execution, without repeating the steps that passed.",
            resume,
        ),
    ]
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CreateArgs {
    name: String,
    description: Option<String>,
    steps: Vec<StepArgs>,
    #[serde(default)]
    checkpoints: Checkpoints,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StepArgs {
    id: String,
    name: String,
    /// test, coverage, security, performance, a name under [fleet.commands], or a task type
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    dependencies: Vec<String>,
    /// ms
    timeout: Option<f64>,
    /// {testSuites, pattern, retryCount}, which may hold ${variable}
    #[serde(default)]
    config: Map<String, Value>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
struct Checkpoints {
    enabled: bool,
    frequency: Frequency,
    /// ms, for timed
    interval: Option<f64>,
}

impl Default for Checkpoints {
    fn default() -> Self {
        Self { enabled: true, frequency: Frequency::default(), interval: None }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Created {
    workflow_id: String,
    #[serde(flatten)]
    given: CreateArgs,
    metadata: Metadata,
    created_at: Timestamp,
    validation_status: Validation,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    created_by: String,
    step_count: usize,
}

/// A definition with errors is refused, so a reply has only warnings.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Validation {
    is_valid: bool,
    errors: [String; 0],
    warnings: Vec<String>,
}

impl StepArgs {
    fn step(&self) -> Step {
        Step {
            id: self.id.clone(),
            name: self.name.clone(),
            kind: self.kind.clone(),
            after: self.dependencies.clone(),
            timeout: self.timeout.map(millis),
            config: self.config.clone(),
        }
    }
}

fn create(call: &Call, given: CreateArgs) -> Result<Created> {
    let Checkpoints { enabled, frequency, interval } = given.checkpoints;
    let definition = Definition {
        name: given.name.clone(),
        description: given.description.clone(),
        steps: given.steps.iter().map(StepArgs::step).collect(),
        frequency: if enabled { frequency } else { Frequency::Manual },
        interval: interval.map(millis),
    };
    let (made, warnings) = workflow::create(&call.ws, definition)?;
    Ok(Created {
        workflow_id: made.id,
        metadata: Metadata {
            created_by: call.agent.actor().to_string(),
            step_count: given.steps.len(),
        },
        given,
        created_at: made.created_at,
        validation_status: Validation { is_valid: true, errors: [], warnings },
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ExecuteArgs {
    workflow_id: String,
    #[serde(default)]
    context: ContextArgs,
    /// Ignored: nothing is decided between steps
    #[serde(rename = "oodaEnabled")]
    _ooda_enabled: Option<bool>,
    auto_checkpoint: Option<bool>,
    wait_seconds: Option<f64>,
}

fn execute(call: &Call, args: ExecuteArgs) -> Result<Wait> {
    check_enabled(call)?;
    let ExecuteArgs { workflow_id, context: given, auto_checkpoint, wait_seconds, .. } = args;
    let context =
        Context { environment: given.environment.clone(), variables: given.variables.clone() };
    let ws = call.ws.clone();
    if given.dry_run {
        let steps = workflow::dry_run(&ws, &workflow_id, context)?;
        return at_once(Executed::planned(&workflow_id, &given, &steps));
    }

    let auto_checkpoint = auto_checkpoint.unwrap_or(true);
    let actor = call.agent.actor();
    let id = workflow::execute(&ws, actor, &workflow_id, context, auto_checkpoint, gate_step::run)?;
    let wait = wait_seconds.map(|seconds| millis(seconds * 1000.0));
    Ok(until_ended(call, id, wait, move |inspection| {
        Executed::of(&ws, &workflow_id, &given, inspection)
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct CheckpointArgs {
    execution_id: String,
    reason: Option<String>,
    #[serde(default)]
    metadata: Map<String, Value>,
}

fn checkpoint(call: &Call, args: CheckpointArgs) -> Result<Saved> {
    workflow::checkpoint(&call.ws, &args.execution_id, args.reason, args.metadata).map(Saved::from)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ResumeArgs {
    /// Or an executionId or workflowId, for its newest state
    checkpoint_id: String,
    #[serde(default)]
    context: ResumeContext,
    wait_seconds: Option<f64>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", default)]
struct ResumeContext {
    skip_failed_steps: bool,
    override_variables: BTreeMap<String, Value>,
}

fn resume(
    call: &Call,
    ResumeArgs { checkpoint_id, context, wait_seconds }: ResumeArgs,
) -> Result<Wait> {
    check_enabled(call)?;
    let ResumeContext { skip_failed_steps, override_variables } = context;
    let ws = call.ws.clone();
    let actor = call.agent.actor();
    let (id, standing) = workflow::resume(
        &ws,
        actor,
        &checkpoint_id,
        skip_failed_steps,
        override_variables,
        gate_step::run,
    )?;
    let wait = wait_seconds.map(|seconds| millis(seconds * 1000.0));
    Ok(until_ended(call, id, wait, move |inspection| {
        Resumed::of(&ws, &checkpoint_id, Restored::from(&standing), inspection)
    }))
}
