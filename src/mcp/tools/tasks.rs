//! The tools that follow and end long work. Each group that starts jobs has these.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::job_shapes::{Failures, Handle, TestsReply};
use crate::automated::fleet::board::{self, Inspection};
use crate::automated::fleet::{Lane, Policy, Priority, StepRecord, Strategy, TaskFailure};
use crate::base::error::{Code, Error, Result};
use crate::base::store::journal;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::mcp::tool::Effect::{Destroys, Reads};
use crate::mcp::tool::{Call, Tool, Wait};
use crate::services::jobs::{self, JobId, Kind};

/// A job that is asked to stop is killed after two seconds.
const CANCEL_WAIT_SECONDS: f64 = 10.0;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::waiting(
            "task_status",
            Reads,
            "A job's progress or result. Waits up to waitSeconds (50) for its end.",
            status,
        ),
        Tool::waiting("task_cancel", Destroys, "End a job and all that it started.", cancel),
    ]
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct StatusArgs {
    task_id: String,
    include_details: Option<bool>,
    include_timeline: Option<bool>,
    wait_seconds: Option<f64>,
    offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct CancelArgs {
    task_id: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Progress {
    /// It is in percent.
    overall: Option<f64>,
    #[serde(serialize_with = "as_object")]
    by_step: Vec<(String, &'static str)>,
    completed_steps: usize,
    total_steps: Option<usize>,
    failed: usize,
    current: Option<String>,
    estimated_completion: Option<Timestamp>,
}

/// An object that is written from pairs keeps the order of the steps.
fn as_object<S: Serializer>(pairs: &[(String, &str)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(pairs.iter().map(|(step, state)| (step, state)))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    task_id: Option<JobId>,
    agent_id: Option<String>,
    #[serde(rename = "type")]
    id: String,
    status: &'static str,
    summary: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    findings: Option<Vec<crate::automated::results::sarif::Finding>>,
}

impl From<&StepRecord> for Step {
    fn from(step: &StepRecord) -> Self {
        let StepRecord { id, state, job, workers, summary, findings, .. } = step.clone();
        Self {
            task_id: job,
            agent_id: workers.into_iter().next(),
            id,
            status: state.words(),
            summary,
            findings,
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Moment {
    timestamp: Timestamp,
    #[serde(rename = "type")]
    kind: &'static str,
    description: String,
    step_id: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Details {
    #[serde(rename = "type")]
    title: String,
    started_by: String,
    priority: Option<Priority>,
    strategy: Option<Strategy>,
    policy: Option<Policy>,
    started_at: Option<Timestamp>,
    completed_at: Option<Timestamp>,
    duration: Option<u64>,
    assignments: Vec<Lane>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Metrics {
    parallelism_efficiency: f64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    #[serde(flatten)]
    handle: Handle,
    summary: Option<String>,
    progress: Progress,
    #[serde(flatten)]
    verdict: Option<TaskVerdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    timeline: Option<Vec<Moment>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    details: Option<Details>,
    #[serde(skip_serializing_if = "Option::is_none")]
    metrics: Option<Metrics>,
    result: Option<JobResult>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskVerdict {
    success: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<Error>,
    tasks: Vec<Step>,
    notes: Vec<String>,
}

impl TaskVerdict {
    pub fn of(inspection: &Inspection) -> Self {
        let failure = inspection.task_failure().map(|failure| match failure {
            TaskFailure::TimedOut => {
                Code::TimeoutExceeded.error("the task ran out of time; raise timeoutMinutes")
            }
            TaskFailure::Steps(failed) => {
                let message = format!("failed: {}; task_status has each step", failed.join(", "));
                Code::AgentFailure.error(message)
            }
        });
        Self {
            success: inspection.has_task_succeeded(),
            failure,
            tasks: inspection.details.steps.iter().map(Step::from).collect(),
            notes: inspection.details.notes.clone(),
        }
    }
}

impl Moment {
    /// It is `None` for what has not happened yet.
    fn at(
        time: Option<Timestamp>,
        kind: &'static str,
        description: Option<&String>,
        step_id: Option<&String>,
    ) -> Option<Self> {
        let description = description.cloned().unwrap_or_default();
        Some(Self { timestamp: time?, kind, description, step_id: step_id.cloned() })
    }
}

fn timeline(Inspection { job, details, .. }: &Inspection) -> Vec<Moment> {
    let mut moments = Vec::new();
    moments.extend(Moment::at(Some(job.created_at), "created", Some(&job.title), None));
    moments.extend(Moment::at(job.started_at, "started", Some(&job.title), None));
    for step in &details.steps {
        let id = Some(&step.id);
        moments.extend(Moment::at(step.started_at, "started", id, id));
        moments.extend(Moment::at(step.ended_at, step.state.words(), step.summary.as_ref(), id));
    }
    moments.extend(Moment::at(job.ended_at, job.state.name(), job.summary.as_ref(), None));
    moments.sort_by_key(|moment| moment.timestamp);
    moments
}

impl Progress {
    fn of(inspection: &Inspection) -> Self {
        let job = &inspection.job;
        let steps = inspection.details.steps.iter();
        let time_left = job.time_left();
        Self {
            overall: inspection.percent_done(),
            by_step: steps.map(|step| (step.id.clone(), step.state.words())).collect(),
            completed_steps: job.progress.done,
            total_steps: job.progress.total,
            failed: job.progress.failed,
            current: job.progress.current.clone(),
            estimated_completion: time_left.and_then(|left| journal::now().checked_add(left).ok()),
        }
    }
}

impl Details {
    fn of(Inspection { job, details, .. }: &Inspection) -> Self {
        Self {
            title: job.title.clone(),
            started_by: job.actor.to_string(),
            priority: details.task.as_ref().map(|task| task.priority),
            strategy: details.task.as_ref().map(|task| task.strategy),
            policy: details.policy,
            started_at: job.started_at,
            completed_at: job.ended_at,
            duration: job.duration().map(text::millis),
            assignments: details.lanes.clone(),
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum JobResult {
    Tests(Box<TestsReply>),
    /// This is the reply of whichever tool started the job, as it was stored.
    Answer(Value),
    Refusal {
        success: bool,
        error: Error,
    },
}

fn result(ws: &Workspace, inspection: &Inspection, offset: usize) -> Result<Option<JobResult>> {
    if inspection.job.kind != Kind::Analysis {
        let tests = TestsReply::of(ws, inspection, Failures::of(inspection, offset))?;
        return Ok(Some(JobResult::Tests(Box::new(tests))));
    }
    Ok(jobs::answer(ws, inspection.job.id)?.map(|answer| match answer {
        Ok(answer) => JobResult::Answer(answer),
        Err(error) => JobResult::Refusal { success: false, error },
    }))
}

fn describe(ws: &Workspace, inspection: &Inspection, args: &StatusArgs) -> Result<Status> {
    let job = &inspection.job;
    let efficiency = inspection.worker_efficiency();
    Ok(Status {
        handle: Handle::of(job),
        summary: job.summary.clone(),
        progress: Progress::of(inspection),
        verdict: (job.kind == Kind::Task).then(|| TaskVerdict::of(inspection)),
        timeline: (args.include_timeline == Some(true)).then(|| timeline(inspection)),
        details: (args.include_details == Some(true)).then(|| Details::of(inspection)),
        metrics: efficiency.map(|parallelism_efficiency| Metrics { parallelism_efficiency }),
        result: result(ws, inspection, args.offset.unwrap_or(0))?,
    })
}

fn status(call: &Call, args: StatusArgs) -> Result<Wait> {
    let ws = call.ws.clone();
    let id = jobs::find(&ws, &args.task_id)?.id;
    // A watch does not end, so its next run ends the wait.
    let last_run = |inspection: &Inspection| inspection.last_watched_run().map(|run| run.about.id);
    let seen = last_run(&board::inspect(&ws, id)?);

    Ok(Wait::new(args.wait_seconds.unwrap_or(0.0), move || {
        let inspection = board::inspect(&ws, id)?;
        let is_ready = inspection.job.state.has_ended() || last_run(&inspection) != seen;
        Ok((describe(&ws, &inspection, &args)?, is_ready))
    }))
}

fn cancel(call: &Call, CancelArgs { task_id }: CancelArgs) -> Result<Wait> {
    let ws = call.ws.clone();
    let id = jobs::find(&ws, &task_id)?.id;
    jobs::cancel(&ws, id)?;
    Ok(Wait::new(CANCEL_WAIT_SECONDS, move || {
        let job = jobs::get(&ws, id)?;
        Ok((Handle::of(&job), job.state.has_ended()))
    }))
}
