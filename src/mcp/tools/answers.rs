//! Replies of work that runs as a job and leaves an answer.

use serde::Serialize;
use serde_json::Value;

use super::job_shapes::{Handle, USUAL_WAIT};
use crate::base::error::Result;
use crate::mcp::tool::{Call, Progress, Wait, to_value};
use crate::services::jobs::{self, JobId, State};

#[derive(Serialize)]
struct Answered {
    #[serde(flatten)]
    handle: Handle,
    #[serde(flatten)]
    answer: Option<Value>,
}

/// The job's answer or its refusal; or its id, if it outlasts the wait.
pub fn when_done(call: &Call, id: JobId, seconds: Option<f64>) -> Wait {
    let ws = call.ws.clone();
    let wait = Wait::new(seconds.unwrap_or(USUAL_WAIT.as_secs_f64()), move || {
        let job = jobs::get(&ws, id)?;
        let has_answer = matches!(job.state, State::Completed | State::Failed);
        let answer = if has_answer { jobs::answer(&ws, id)?.transpose()? } else { None };
        Ok((Answered { handle: Handle::of(&job), answer }, job.state.has_ended()))
    });

    let ws = call.ws.clone();
    wait.with_progress(move || {
        let job = jobs::get(&ws, id).ok()?;
        Some(Progress {
            done: job.progress.done,
            total: job.progress.total,
            message: job.progress_in_words(),
        })
    })
}

/// A reply that is ready, from a tool that only sometimes has to wait.
pub fn at_once(reply: impl Serialize) -> Result<Wait> {
    let reply = to_value(reply)?;
    Ok(Wait::new(0.0, move || Ok((reply.clone(), true))))
}
