//! How a call becomes a reply, before its client gives up.

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{CallToolResult, ContentBlock, JsonObject, ProgressNotificationParam};
use serde::Serialize;
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use super::connection::{Caller, Connection, Context, client_name};
use super::known_agents::Sender;
use super::offer::Offer;
use super::overdue::Request;
use super::tool::{Call, Effect, Progress, Response, Tool, Wait, to_value};
use super::tools::refusals::{self, Refusal};
use super::{blocking, reply};
use crate::base::actor::SeatId;
use crate::base::error::{Code, Error, Result};
use crate::base::project::secrets::Secrets;
use crate::base::project::tool_groups::Group;
use crate::base::{log, text};
use crate::manual::pairing::Agent;
use crate::services::jobs::{JobId, State};

/// A reply is masked with the secrets that its tool has just read, if they are no older than this.
const SECRETS_LIFETIME: Duration = Duration::from_millis(10);
const GOES_ON: &str = "It goes on, and has no result yet. Make the same call again to get its \
    reply; the work is not done twice.";

/// The reply to a call whose work goes on.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Unfinished {
    task_id: Option<JobId>,
    status: State,
    next: &'static str,
}

pub struct Reply {
    pub value: Value,
    /// It is a JPEG in Base64.
    image: Option<String>,
    is_error: bool,
}

impl Reply {
    fn failure(error: Error) -> Self {
        let value = to_value(Refusal::Plain { error }).unwrap_or_default();
        Self { value, image: None, is_error: true }
    }
}

impl From<Reply> for CallToolResult {
    fn from(Reply { value, image, is_error }: Reply) -> Self {
        match image {
            _ if is_error => Self::structured_error(value),
            None => Self::structured(value),
            // Where there is structured content, some clients give the model nothing else.
            Some(jpeg) => Self::success(vec![
                ContentBlock::text(value.to_string()),
                ContentBlock::image(jpeg, "image/jpeg"),
            ]),
        }
    }
}

/// One call to a tool that the agent has.
pub struct ToolCall<'a> {
    pub connection: &'a Connection,
    pub offer: &'a Offer,
    pub tool: &'a Arc<Tool>,
    pub cx: &'a Context,
}

impl ToolCall<'_> {
    pub async fn reply(&self, arguments: JsonObject) -> Reply {
        let began = Instant::now();
        let deadline = began + self.connection.service.limits.reply;
        let answered = timeout_at(deadline, self.answer(arguments, began)).await;
        let answered = answered.unwrap_or_else(|_| {
            Err(Code::OutcomeUnknown.error(
                "the project's database did not answer in time, and the call may have taken \
                 effect; look before you repeat it",
            ))
        });
        let reply = answered.inspect_err(log::refusal).unwrap_or_else(Reply::failure);

        let outcome = if reply.is_error { "refused" } else { "answered" };
        let ms = text::millis(began.elapsed());
        tracing::info!(tool = self.tool.name, ms, outcome, "MCP call");
        reply
    }

    async fn answer(&self, mut arguments: JsonObject, began: Instant) -> Result<Reply> {
        // Many clients send null or "" for what they leave out. These may really be either.
        let is_data = |name: &str| matches!(name, "value" | "oldAPI" | "newAPI");
        arguments.retain(|name, value| is_data(name) || (!value.is_null() && value != ""));
        let named = |name| arguments.get(name).and_then(Value::as_str).map(str::to_owned);
        let run_id = named("run_id");
        let handle = named("test_handle");
        let agent_id = named("agent_id");
        arguments.remove("agent_id");

        let ignored = self.tool.ignored_among(&arguments);
        let gave_id = agent_id.is_some();
        let needs_identity = self.tool.effect == Effect::Serves;
        let sender = Sender { agent_id, handle: handle.clone(), needs_identity };
        let caller = self.connection.caller(client_name(self.cx), false, sender).await;
        let outcome = match &caller {
            Ok(caller) => {
                let outcome = self.run(caller, arguments, began).await;
                outcome
                    .map_err(|error| refusals::with_advice(error, &caller.agent, handle.as_deref()))
            }
            Err(error) => Err(error.clone()),
        };
        let outcome = outcome.map_err(|error| self.offer.with_usable_advice(error));

        let is_error = outcome.is_err();
        let mut value = match outcome {
            Ok(value) => value,
            Err(error) => {
                log::refusal(&error);
                let ws = self.connection.service.ws.clone();
                let groups = self.tool.groups;
                blocking(move || to_value(Refusal::of(&ws, groups, error, run_id, handle))).await?
            }
        };
        let image = value.as_object_mut().and_then(|fields| fields.remove("image_jpeg"));
        let image = image.as_ref().and_then(Value::as_str).map(String::from);
        if let Some(fields) = value.as_object_mut().filter(|_| !is_error && !ignored.is_empty()) {
            fields.insert("ignoredArguments".into(), ignored.into());
        }

        let mut value = self.masked(value, began).await?;
        if let Ok(Caller { agent, id_to_pass: Some(id) }) = caller {
            value = blocking(move || Ok(with_agent_id(value, &agent, id, gave_id))).await?;
        }
        Ok(Reply { value, image, is_error })
    }

    /// Masks the reply, and cuts it to size. Only a small one is dealt with on this thread.
    async fn masked(&self, mut value: Value, began: Instant) -> Result<Value> {
        let ws = self.connection.service.ws.clone();
        let since = Instant::now().checked_sub(SECRETS_LIFETIME).unwrap_or(began).max(began);
        let known = Secrets::read_since(ws.project(), since.into_std());
        let is_quick = known.is_some() && reply::is_small(&value);
        let finish = move || {
            known.unwrap_or_else(|| Secrets::of(ws.project())).hide_in_reply(&mut value);
            Ok(reply::fit(value))
        };
        if is_quick { finish() } else { blocking(finish).await }
    }

    async fn run(&self, caller: &Caller, arguments: JsonObject, began: Instant) -> Result<Value> {
        let service = &self.connection.service;
        let call = Call { ws: service.ws.clone(), agent: caller.agent.clone() };
        let actor = caller.agent.actor();
        let is_personal =
            matches!(self.tool.groups, [Group::Run | Group::Pair | Group::Browser, ..]);
        let request = Request {
            client: actor.name.clone(),
            seat: caller.id_to_pass.or(actor.agent_id).filter(|_| is_personal),
            tool: self.tool.name,
            arguments,
        };

        let work =
            service.overdue.resume_or_start(request, self.tool.clone(), call.clone()).await?;
        let Ok(response) = timeout_at(began + service.limits.work, work.response()).await else {
            service.overdue.keep(&work);
            let task = blocking(move || Ok(work.task(&call))).await?;
            return to_value(Unfinished { task_id: task, status: State::Running, next: GOES_ON });
        };
        service.overdue.forget(&work);

        let reply = match response? {
            Response::Now(reply) => reply,
            Response::Later(wait) => self.wait(wait, began + service.limits.wait).await?,
        };
        service.overdue.forget_task_in(&reply);
        Ok(reply)
    }

    async fn wait(&self, wait: Wait, latest: Instant) -> Result<Value> {
        let service = &self.connection.service;
        let deadline = Instant::now().checked_add(wait.timeout).unwrap_or(latest).min(latest);
        // It subscribes before the first look, so that no commit falls between the two.
        let mut changes = service.ws.store().changes();
        let mut told = None;
        loop {
            let Wait { check, progress, .. } = wait.clone();
            let polled = blocking(move || check()).await?;
            let progress = match progress {
                Some(ask) => blocking(move || Ok(ask())).await?,
                None => None,
            };
            // The protocol wants the number to grow with each notification.
            if let Some(progress) = progress.filter(|progress| Some(progress.done) > told) {
                told = Some(progress.done);
                self.notify(progress).await;
            }

            let has_changed = !polled.is_ready
                && tokio::select! {
                    biased;
                    () = self.cx.ct.cancelled() => false,
                    () = service.closing.cancelled() => false,
                    () = tokio::time::sleep_until(deadline) => false,
                    changed = changes.changed() => changed.is_ok(),
                };
            if !has_changed {
                return Ok(polled.reply);
            }
        }
    }

    async fn notify(&self, Progress { done, total, message }: Progress) {
        let Some(token) = self.cx.meta.get_progress_token() else { return };
        let message = Secrets::of(self.connection.service.ws.project()).hide(&message).into_owned();
        let mut notice = ProgressNotificationParam::new(token, done as f64).with_message(message);
        notice.total = total.map(|total| total as f64);
        // A client that has gone is noticed by the wait.
        let _ = self.cx.peer.notify_progress(notice).await;
    }
}

/// Tells an agent without a session what to pass as `agent_id`.
fn with_agent_id(mut reply: Value, agent: &Agent, id: SeatId, gave_id: bool) -> Value {
    let Some(fields) = reply.as_object_mut() else { return reply };
    // A client that only passes handles would leave a seat behind for each case.
    if agent.actor().agent_id.is_some() && !gave_id && !agent.has_case_in_hand() {
        agent.leave();
    }
    fields.insert("agent_id".into(), id.to_string().into());
    reply
}
