//! The tools for fleets, their workers and tasks. They answer with a flat object.

use std::collections::BTreeSet;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::job_shapes::{Handle, millis, until_ended};
use super::runner::check_enabled;
use super::tasks::TaskVerdict;
use crate::analysis::quality::gate_step;
use crate::automated::fleet::board::{self, Inspection, WorkerStatus};
use crate::automated::fleet::{
    self, Fleet, Load, Priority, Resources, Strategy, Task, Topology, Worker, WorkerType,
};
use crate::base::error::{Code, Result};
use crate::base::names::Named;
use crate::base::store::journal;
use crate::base::text;
use crate::mcp::tool::Effect::{Reads, Runs, Writes};
use crate::mcp::tool::{Call, Tool, Wait};
use crate::services::jobs::JobId;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "fleet_init",
            Writes,
            "Start a fleet and make it the active one. A default fleet exists already.",
            init,
        ),
        Tool::new(
            "agent_spawn",
            Writes,
            "Add a worker that takes matching jobs, within the limits given.",
            spawn,
        ),
        Tool::new(
            "fleet_status",
            Reads,
            "The workers, what each does, and their measured CPU and memory.",
            status,
        ),
        Tool::waiting(
            "task_orchestrate",
            Runs,
            "Run a recipe of tests and the project's configured commands. While status is running, ask task_status.",
            orchestrate,
        ),
    ]
}

/// A name that is wrong has an error code of its own, and so cannot be left to serde.
pub fn named<T: Named>(name: &str, code: Code) -> Result<T> {
    let all = || Vec::from_iter(T::VALUES.iter().map(text::name_of)).join(", ");
    text::parse_name(name).ok_or_else(|| code.error(format!("`{name}` is not one of {}", all())))
}

fn required<T>(value: Option<T>, name: &str) -> Result<T> {
    value.ok_or_else(|| Code::MissingRequired.error(format!("give {name}")))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct InitArgs {
    #[schemars(required)]
    config: Option<Config>,
    /// Ignored: the server has one project
    #[serde(rename = "projectContext")]
    _project_context: Option<serde_json::Map<String, serde_json::Value>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Config {
    /// hierarchical, mesh, ring or adaptive
    #[schemars(required)]
    topology: Option<String>,
    /// 5-50
    #[schemars(required)]
    max_agents: Option<i64>,
    #[serde(default)]
    testing_focus: Vec<String>,
    #[serde(default)]
    environments: Vec<String>,
    #[serde(default)]
    frameworks: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    success: bool,
    fleet_id: String,
    topology: Topology,
    max_agents: usize,
    agent_count: usize,
    capabilities: Vec<String>,
}

impl Summary {
    fn of(fleet: &Fleet, workers: &[WorkerStatus]) -> Self {
        let of_workers = workers.iter().flat_map(|status| &status.worker.capabilities);
        let capabilities =
            BTreeSet::from_iter(fleet.capabilities.iter().chain(of_workers).cloned());
        Self {
            success: true,
            fleet_id: fleet.id.clone(),
            topology: fleet.topology,
            max_agents: fleet.max_workers,
            agent_count: workers.len(),
            capabilities: Vec::from_iter(capabilities),
        }
    }
}

#[derive(Serialize)]
struct Created {
    #[serde(flatten)]
    summary: Summary,
    metadata: Metadata,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    created_at: Option<Timestamp>,
    status: &'static str,
}

fn init(Call { ws, .. }: &Call, args: InitArgs) -> Result<Created> {
    let config = required(args.config, "config")?;
    let topology = named(&required(config.topology, "config.topology")?, Code::InvalidTopology)?;
    let size = required(config.max_agents, "config.maxAgents")?.try_into().unwrap_or(0);
    let capabilities = [config.testing_focus, config.frameworks, config.environments].concat();

    let fleet = Fleet::create(ws, topology, size, capabilities)?;
    let metadata = Metadata { created_at: fleet.created_at, status: "active" };
    Ok(Created { summary: Summary::of(&fleet, &board::workers(ws, &fleet)?), metadata })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct SpawnArgs {
    spec: Spec,
    fleet_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Spec {
    /// test-executor, test-generator, coverage-analyzer, quality-gate, performance-tester, security-scanner, chaos-engineer or visual-tester
    #[serde(rename = "type")]
    kind: String,
    name: Option<String>,
    #[schemars(required)]
    capabilities: Option<Vec<String>>,
    resources: Option<Limits>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Limits {
    /// MB
    memory: Option<u64>,
    /// Cores
    cpu: Option<f64>,
    /// Ignored: tests may write anywhere
    storage: Option<u64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Agent {
    agent_id: String,
    #[serde(rename = "type")]
    kind: WorkerType,
    name: String,
    capabilities: Vec<String>,
    status: &'static str,
    /// `None` is no limit.
    resources: Limits,
    not_enforced: Vec<&'static str>,
}

impl Agent {
    fn of(
        Worker { id, name, kind, capabilities, resources }: Worker,
        status: &'static str,
    ) -> Self {
        let limits = Limits {
            memory: resources.memory_mb,
            cpu: resources.cores,
            storage: resources.storage_mb,
        };
        Self {
            agent_id: id,
            kind,
            name,
            capabilities,
            status,
            resources: limits,
            not_enforced: resources.unenforced(),
        }
    }
}

#[derive(Serialize)]
struct Spawned {
    success: bool,
    #[serde(flatten)]
    agent: Agent,
}

fn spawn(Call { ws, .. }: &Call, SpawnArgs { spec, fleet_id }: SpawnArgs) -> Result<Spawned> {
    let Limits { memory, cpu, storage } = spec.resources.unwrap_or_default();
    let worker = Worker {
        kind: named(spec.kind.strip_prefix("qe-").unwrap_or(&spec.kind), Code::InvalidAgentType)?,
        name: spec.name.unwrap_or_default(),
        capabilities: spec.capabilities.unwrap_or_default(),
        resources: Resources { memory_mb: memory, cores: cpu, storage_mb: storage },
        ..Worker::default()
    };
    let worker = fleet::spawn(ws, &Fleet::find(ws, fleet_id.as_deref())?, worker)?;
    Ok(Spawned { success: true, agent: Agent::of(worker, "ready") })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct StatusArgs {
    fleet_id: Option<String>,
    include_metrics: Option<bool>,
    include_agent_details: Option<bool>,
}

/// What is `None` has not been measured: the worker is idle, or has never worked.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AgentStatus {
    #[serde(flatten)]
    agent: Agent,
    current_task: Option<JobId>,
    doing: Option<String>,
    cpu_percent: Option<f64>,
    memory_mb: Option<u64>,
    #[serde(flatten)]
    details: Option<AgentDetails>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AgentDetails {
    commands_run: u64,
    cpu_time_ms: Option<u64>,
    peak_memory_mb: Option<u64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Metrics {
    total_tasks: usize,
    completed_tasks: usize,
    failed_tasks: usize,
    queued_tasks: usize,
    average_execution_time: Option<u64>,
    success_rate: Option<usize>,
}

#[derive(Serialize)]
struct Status {
    #[serde(flatten)]
    summary: Summary,
    status: &'static str,
    agents: Vec<AgentStatus>,
    #[serde(skip_serializing_if = "Option::is_none")]
    metrics: Option<Metrics>,
    /// It is in milliseconds.
    uptime: Option<i128>,
}

impl AgentStatus {
    fn of(WorkerStatus { worker, activity }: WorkerStatus, has_details: bool) -> Self {
        let megabytes = |bytes: Option<u64>| bytes.map(|bytes| bytes.div_ceil(1 << 20));
        let is_busy = activity.job.is_some();
        let usage = Some(activity.usage).filter(|_| is_busy).unwrap_or_default();
        Self {
            agent: Agent::of(worker, if is_busy { "busy" } else { "idle" }),
            current_task: activity.job,
            doing: is_busy.then_some(activity.doing),
            cpu_percent: usage.cpu_percent,
            memory_mb: megabytes(usage.memory),
            details: has_details.then(|| AgentDetails {
                commands_run: activity.commands,
                cpu_time_ms: activity.cpu.map(text::millis),
                peak_memory_mb: megabytes(activity.peak_memory),
            }),
        }
    }
}

impl From<board::Metrics> for Metrics {
    fn from(metrics: board::Metrics) -> Self {
        Self {
            total_tasks: metrics.total,
            completed_tasks: metrics.completed,
            failed_tasks: metrics.failed,
            queued_tasks: metrics.queued,
            average_execution_time: metrics.mean_duration.map(text::millis),
            success_rate: metrics.success_rate(),
        }
    }
}

fn status(Call { ws, .. }: &Call, args: StatusArgs) -> Result<Status> {
    let fleet = Fleet::find(ws, args.fleet_id.as_deref())?;
    let workers = board::workers(ws, &fleet)?;
    let has_metrics = args.include_metrics.unwrap_or(true);
    let metrics = has_metrics.then(|| board::metrics(ws, &fleet)).transpose()?;
    let has_details = args.include_agent_details == Some(true);

    Ok(Status {
        summary: Summary::of(&fleet, &workers),
        status: match Load::of(&fleet, &workers) {
            Load::Idle => "idle",
            Load::Partial => "active",
            Load::Full => "busy",
        },
        agents: workers.into_iter().map(|status| AgentStatus::of(status, has_details)).collect(),
        metrics: metrics.map(Metrics::from),
        uptime: fleet.created_at.map(|at| journal::now().duration_since(at).as_millis()),
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct OrchestrateArgs {
    task: TaskArgs,
    context: Option<Context>,
    fleet_id: Option<String>,
    wait_seconds: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct TaskArgs {
    /// comprehensive-testing, quality-gate, defect-prevention, performance-validation, or one of recipes.toml
    #[serde(rename = "type")]
    recipe: String,
    priority: Option<Priority>,
    strategy: Option<Strategy>,
    max_agents: Option<usize>,
    timeout_minutes: Option<f64>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Context {
    /// Ignored: the server has one project
    #[serde(rename = "project")]
    _project: Option<String>,
    /// Ignored: nothing is checked out; a note says if another is
    branch: Option<String>,
    environment: Option<String>,
    #[serde(default)]
    requirements: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Orchestration {
    orchestration_id: JobId,
    #[serde(flatten)]
    handle: Handle,
    summary: Option<String>,
    assigned_agents: BTreeSet<String>,
    /// It is how many milliseconds the task took last time.
    estimated_duration: Option<u64>,
    start_time: Timestamp,
    #[serde(flatten)]
    verdict: TaskVerdict,
}

impl Orchestration {
    fn of(inspection: &Inspection) -> Self {
        let Inspection { job, details, .. } = inspection;
        Self {
            orchestration_id: job.id,
            handle: Handle::of(job),
            summary: job.summary.clone(),
            assigned_agents: details.steps.iter().flat_map(|step| step.workers.clone()).collect(),
            estimated_duration: details.estimate_ms,
            start_time: job.created_at,
            verdict: TaskVerdict::of(inspection),
        }
    }
}

fn orchestrate(
    call: &Call,
    OrchestrateArgs { task, context, fleet_id, wait_seconds }: OrchestrateArgs,
) -> Result<Wait> {
    check_enabled(call)?;
    let Context { branch, environment, requirements, .. } = context.unwrap_or_default();
    let task = Task {
        recipe: task.recipe,
        priority: task.priority.unwrap_or_default(),
        strategy: task.strategy.unwrap_or_default(),
        max_workers: task.max_agents,
        timeout: task.timeout_minutes.map(|minutes| millis(minutes * 60_000.0)),
        branch,
        environment,
        requirements,
        fleet: fleet_id,
        ..Task::default()
    };
    let id = fleet::orchestrate(&call.ws, call.agent.actor(), task, gate_step::run)?;
    let wait = wait_seconds.map(|seconds| millis(seconds * 1000.0));
    Ok(until_ended(call, id, wait, |inspection| Ok(Orchestration::of(inspection))))
}
