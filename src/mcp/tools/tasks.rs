//! Following and ending long work. Each group that starts jobs has these.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::job_shapes::{Failures, Handle, TestsReply};
use crate::error::{Code, Error, Result};
use crate::fleet::board::{self, Inspection};
use crate::fleet::{Lane, Policy, Priority, StepRecord, StepState, Strategy};
use crate::jobs::{self, JobId, Kind, State};
use crate::mcp::tool::Effect::{Destroys, Reads};
use crate::mcp::tool::{Call, Tool, Wait, to_value};
use crate::text;
use crate::workspace::Workspace;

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
    /// In percent.
    overall: Option<f64>,
    by_step: serde_json::Map<String, serde_json::Value>,
    completed_steps: usize,
    total_steps: Option<usize>,
    failed: usize,
    current: Option<String>,
    estimated_completion: Option<Timestamp>,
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
    findings: Option<Vec<crate::results::sarif::Finding>>,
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
    /// The share of the job's time in which its workers were at work.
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
    /// Of tests, or an analysis's own answer.
    result: serde_json::Value,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskVerdict {
    /// Only if every step ran and passed, or had nothing to do. A requirement is a step.
    pub success: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<Error>,
    tasks: Vec<Step>,
    notes: Vec<String>,
}

impl TaskVerdict {
    pub fn of(Inspection { job, details, .. }: &Inspection) -> Self {
        let named = |state| {
            Vec::from_iter(details.steps.iter().filter(|s| s.state == state).map(|s| s.id.as_str()))
        };
        let failure = match &named(StepState::Failed)[..] {
            _ if details.timed_out => {
                Some(Code::TimeoutExceeded.error("the task ran out of time; raise timeoutMinutes"))
            }
            [] => None,
            failed => Some(
                Code::AgentFailure
                    .error(format!("failed: {}; task_status has each step", failed.join(", "))),
            ),
        };
        Self {
            success: job.state == State::Completed && named(StepState::NotConfigured).is_empty(),
            failure,
            tasks: details.steps.iter().map(Step::from).collect(),
            notes: details.notes.clone(),
        }
    }
}

fn timeline(Inspection { job, details, .. }: &Inspection) -> Vec<Moment> {
    let moment =
        |at: Option<Timestamp>, kind, description: Option<&String>, step_id: Option<&String>| {
            Some(Moment {
                timestamp: at?,
                kind,
                description: description.cloned().unwrap_or_default(),
                step_id: step_id.cloned(),
            })
        };
    let own = [
        moment(Some(job.created_at), "created", Some(&job.title), None),
        moment(job.started_at, "started", Some(&job.title), None),
    ];
    let steps = details.steps.iter().flat_map(|step| {
        let id = Some(&step.id);
        [
            moment(step.started_at, "started", id, id),
            moment(step.ended_at, step.state.words(), step.summary.as_ref(), id),
        ]
    });
    let end = moment(job.ended_at, job.state.name(), job.summary.as_ref(), None);
    let mut all: Vec<_> = own.into_iter().chain(steps).chain([end]).flatten().collect();
    all.sort_by_key(|moment| moment.timestamp);
    all
}

fn describe(ws: &Workspace, it: &Inspection, args: &StatusArgs) -> Result<Status> {
    let Inspection { job, details, .. } = it;
    let share = if job.state == State::Completed { Some(1.0) } else { job.share_done() };
    let (duration, lanes) = (job.duration().map(text::millis), &details.lanes);
    let available = duration.map(|ms| ms * lanes.len() as u64).filter(|ms| *ms > 0);
    let busy: u64 = lanes.iter().map(|lane| lane.duration_ms).sum();
    Ok(Status {
        handle: Handle::of(job),
        summary: job.summary.clone(),
        progress: Progress {
            overall: share.map(|share| (100.0 * share).floor()),
            by_step: details
                .steps
                .iter()
                .map(|step| (step.id.clone(), step.state.words().into()))
                .collect(),
            completed_steps: job.progress.done,
            total_steps: job.progress.total,
            failed: job.progress.failed,
            current: job.progress.current.clone(),
            estimated_completion: job
                .time_left()
                .and_then(|left| Timestamp::now().checked_add(left).ok()),
        },
        verdict: (job.kind == Kind::Task).then(|| TaskVerdict::of(it)),
        timeline: (args.include_timeline == Some(true)).then(|| timeline(it)),
        details: (args.include_details == Some(true)).then(|| Details {
            title: job.title.clone(),
            started_by: job.actor.to_string(),
            priority: details.task.as_ref().map(|task| task.priority),
            strategy: details.task.as_ref().map(|task| task.strategy),
            policy: details.policy,
            started_at: job.started_at,
            completed_at: job.ended_at,
            duration,
            assignments: lanes.clone(),
        }),
        metrics: available
            .map(|ms| Metrics { parallelism_efficiency: (100 * busy / ms) as f64 / 100.0 }),
        result: match job.kind {
            Kind::Analysis => jobs::answer(ws, job.id)?
                .transpose()
                .unwrap_or_else(|error| Some(serde_json::json!({"success": false, "error": error})))
                .into(),
            _ => to_value(TestsReply::of(ws, it, Failures::of(it, args.offset.unwrap_or(0)))?)?,
        },
    })
}

fn status(call: &Call, args: StatusArgs) -> Result<Wait> {
    let (ws, id) = (call.ws.clone(), jobs::find(&call.ws, &args.task_id)?.id);
    let last_run = |it: &Inspection| {
        it.executions.last().filter(|_| it.job.kind == Kind::Watch).map(|run| run.about.id)
    };
    let seen = last_run(&board::inspect(&ws, id)?);
    Ok(Wait::new(args.wait_seconds.unwrap_or(0.0), move || {
        let it = board::inspect(&ws, id)?;
        Ok((describe(&ws, &it, &args)?, it.job.state.has_ended() || last_run(&it) != seen))
    }))
}

fn cancel(call: &Call, CancelArgs { task_id }: CancelArgs) -> Result<Wait> {
    let (ws, id) = (call.ws.clone(), jobs::find(&call.ws, &task_id)?.id);
    jobs::cancel(&ws, id)?;
    Ok(Wait::new(CANCEL_WAIT_SECONDS, move || {
        let job = jobs::get(&ws, id)?;
        Ok((Handle::of(&job), job.state.has_ended()))
    }))
}
