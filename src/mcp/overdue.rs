//! Work that outlasts its call. It goes on, and the same call made again collects its reply.
//!
//! That needs no tool of its own, so it works with any groups, and a retry does nothing twice.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use rmcp::model::JsonObject;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::blocking;
use super::tool::{Call, Response, Tool};
use crate::base::actor::SeatId;
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::services::jobs::{self, Job, JobId, State};

/// After this, the same call is taken for a new question, since the project may have changed.
const REPLY_LIFETIME: Duration = Duration::from_mins(5);
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// What makes two calls the same.
#[derive(PartialEq)]
pub struct Request {
    pub client: String,
    /// It is set where the reply depends on which of a client's agents asks.
    pub seat: Option<SeatId>,
    pub tool: &'static str,
    pub arguments: JsonObject,
}

pub struct Work {
    request: Request,
    outcome: OnceLock<(Instant, Result<Response>)>,
    ended: CancellationToken,
    task: OnceLock<Option<JobId>>,
}

impl Work {
    fn start(request: Request, tool: Arc<Tool>, call: Call) -> Arc<Self> {
        let work = Arc::new(Self {
            request,
            outcome: OnceLock::new(),
            ended: CancellationToken::new(),
            task: OnceLock::new(),
        });
        let running = work.clone();
        tokio::spawn(async move {
            let asked = running.clone();
            let run = move || {
                call.agent.arrive()?;
                tool.run(&call, &asked.request.arguments)
            };
            let response = blocking(run).await;
            running.outcome.get_or_init(|| (Instant::now(), response));
            running.ended.cancel();
        });
        work
    }

    pub async fn response(&self) -> Result<Response> {
        self.ended.cancelled().await;
        self.outcome.wait().1.clone()
    }

    /// The job by which the tester sees this work and `task_status` follows it. The work does not
    /// depend on it, so `None` only means that the store refused it.
    pub fn task(self: &Arc<Self>, call: &Call) -> Option<JobId> {
        let work = self.clone();
        *self.task.get_or_init(|| {
            start_task(call, self.request.tool, move |_, job| work.final_reply(job)).ok()
        })
    }

    fn final_reply(&self, job: &Job) -> Result<Value> {
        match self.outcome.wait().1.clone()? {
            Response::Now(reply) => Ok(reply),
            Response::Later(wait) => loop {
                let polled = (wait.check)()?;
                if polled.is_ready || job.is_cancelled() {
                    break Ok(polled.reply);
                }
                std::thread::sleep(POLL_INTERVAL);
            },
        }
    }

    fn is_stale(&self) -> bool {
        self.outcome.get().is_some_and(|(ended, _)| ended.elapsed() > REPLY_LIFETIME)
    }
}

/// The work whose reply nobody has been given yet.
#[derive(Default)]
pub struct Overdue(Mutex<Vec<Arc<Work>>>);

impl Overdue {
    fn works(&self) -> MutexGuard<'_, Vec<Arc<Work>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Either way, the agent has arrived before the work answers.
    pub async fn resume_or_start(
        &self,
        request: Request,
        tool: Arc<Tool>,
        call: Call,
    ) -> Result<Arc<Work>> {
        match self.find(&request) {
            Some(work) => blocking(move || call.agent.arrive().map(|()| work)).await,
            None => Ok(Work::start(request, tool, call)),
        }
    }

    fn find(&self, request: &Request) -> Option<Arc<Work>> {
        let mut works = self.works();
        works.retain(|work| !work.is_stale());
        works.iter().find(|work| work.request == *request).cloned()
    }

    pub fn keep(&self, work: &Arc<Work>) {
        let mut works = self.works();
        if !works.iter().any(|kept| Arc::ptr_eq(kept, work)) {
            works.push(work.clone());
        }
    }

    pub fn forget(&self, work: &Arc<Work>) {
        self.works().retain(|kept| !Arc::ptr_eq(kept, work));
    }

    /// A reply that tells of a task's end has collected it, so the same call then starts anew.
    pub fn forget_task_in(&self, reply: &Value) {
        let has_ended = State::deserialize(&reply["status"]).is_ok_and(State::has_ended);
        if has_ended && let Ok(id) = JobId::deserialize(&reply["taskId"]) {
            self.works().retain(|work| work.task.get() != Some(&Some(id)));
        }
    }
}

/// Does a tool's work as a job, whose answer is the tool's reply.
pub fn start_task(
    call: &Call,
    title: &str,
    work: impl FnOnce(&Workspace, &Job) -> Result<Value> + Send + 'static,
) -> Result<JobId> {
    #[derive(Serialize)]
    struct Answer(Value);

    impl fmt::Display for Answer {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("done")
        }
    }

    jobs::analyse(&call.ws, call.agent.actor(), title, |ws, job| work(ws, job).map(Answer))
}
