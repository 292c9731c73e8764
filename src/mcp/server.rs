//! One MCP connection: who is calling, and the protocol's methods.

use std::sync::{Arc, Mutex, PoisonError};

use hyper::http::request::Parts;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, CustomRequest, CustomResult,
    DiscoverResult, ErrorCode, GetPromptRequestParams, GetPromptResponse, GetPromptResult,
    Implementation, InitializeRequestParams, InitializeResult, JsonObject, ListPromptsResult,
    ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    Prompt, PromptMessage, ReadResourceRequestParams, ReadResourceResponse, Role,
    ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::call::{TimeLimits, ToolCall};
use super::offer::Offer;
use super::overdue::Overdue;
use super::roster::{Clues, Roster};
use super::tool::Tool;
use super::{blocking, resources, tools};
use crate::base::actor::SeatId;
use crate::base::error::{Code, Error, Result};
use crate::base::project::tool_groups::Groups;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::pairing::Agent;
use crate::setup::agents;

const GUIDE_PROMPT: &str = "agent_guide";

pub type Context = RequestContext<RoleServer>;
type Answer<T> = Result<T, ErrorData>;

/// What all connections of a process share.
pub struct Service {
    pub ws: Workspace,
    /// Those of every group, whether it is on or off.
    pub tools: Vec<Arc<Tool>>,
    /// The groups that are on, unless a request's address names others.
    pub groups: Groups,
    /// Only on HTTP, where a request may come without a session.
    pub roster: Option<Roster>,
    pub limits: TimeLimits,
    pub overdue: Overdue,
    /// Ends every wait.
    pub closing: CancellationToken,
}

impl Service {
    pub fn new(ws: Workspace, groups: Groups) -> Self {
        Self {
            ws,
            tools: tools::all(),
            groups,
            roster: None,
            limits: TimeLimits::default(),
            overdue: Overdue::default(),
            closing: CancellationToken::new(),
        }
    }
}

#[derive(Clone)]
pub struct Connection {
    pub service: Arc<Service>,
    agent: Arc<Mutex<Option<Arc<Agent>>>>,
}

pub struct Caller {
    pub agent: Arc<Agent>,
    /// Without a session, what it is to pass as `agent_id`.
    pub id_to_pass: Option<SeatId>,
}

impl Connection {
    pub fn new(service: Arc<Service>) -> Self {
        Self { service, agent: Arc::default() }
    }

    pub async fn caller(&self, name: String, opens_session: bool, clues: Clues) -> Result<Caller> {
        let Self { service, agent: own } = self.clone();
        blocking(move || {
            let mut own = own.lock().unwrap_or_else(PoisonError::into_inner);
            let agent = match (&*own, service.roster.as_ref().filter(|_| !opens_session)) {
                (Some(agent), _) => agent.clone(),
                (None, Some(roster)) => roster.identify(&service.ws, &name, &clues)?,
                (None, None) => {
                    let agent = Agent::new(&service.ws, &name, Some(SeatId::random()))?;
                    let agent = own.insert(Arc::new(agent)).clone();
                    service.roster.iter().for_each(|roster| roster.add_session(&agent));
                    agent
                }
            };
            let roster = service.roster.as_ref().filter(|_| own.is_none());
            drop(own);
            let id_to_pass = match (roster, agent.actor().agent_id) {
                (None, _) => None,
                (Some(_), Some(id)) => Some(id),
                (Some(roster), None) => Some(roster.issue_id(&service.ws, &name)?),
            };
            agent.arrive()?;
            Ok(Caller { agent, id_to_pass })
        })
        .await
    }

    /// Presence is a courtesy here: the first tool call reports what is wrong with the store.
    async fn greet(&self, name: String, opens_session: bool) {
        let _ = self.caller(name, opens_session, Clues::default()).await;
    }

    fn offer(&self, cx: &Context) -> Offer {
        let request = cx.extensions.get::<Parts>();
        let asked = request.and_then(|request| request.extensions.get::<Groups>());
        let groups = asked.unwrap_or(&self.service.groups).clone();
        Offer::new(&self.service.tools, groups, request.is_some())
    }
}

pub fn client_name(cx: &Context) -> String {
    name_of(cx.client_info().as_ref())
}

fn name_of(client: Option<&Implementation>) -> String {
    client.and_then(|client| text::non_blank(&client.name)).unwrap_or_else(|| "agent".into())
}

fn protocol_error(error: Error) -> ErrorData {
    match error.code {
        Code::TestNotFound => ErrorData::resource_not_found(error.message, None),
        code if code.is_callers_fault() => ErrorData::invalid_params(error.message, None),
        _ => ErrorData::internal_error(error.message, None),
    }
}

impl ServerHandler for Connection {
    fn get_info(&self) -> ServerConfig {
        let capabilities =
            ServerCapabilities::builder().enable_prompts().enable_resources().enable_tools();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("testdeck", env!("CARGO_PKG_VERSION")))
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        cx: Context,
    ) -> Answer<InitializeResult> {
        cx.peer.set_peer_info(request.clone());
        self.greet(name_of(Some(&request.client_info)), true).await;
        Ok(self.negotiate_initialize(&request)?.with_instructions(self.offer(&cx).instructions()))
    }

    async fn discover(&self, cx: Context) -> Answer<DiscoverResult> {
        self.greet(name_of(cx.meta.client_info().as_ref()), false).await;
        let versions = self.supported_protocol_versions().into_owned();
        let info = self.get_info().with_instructions(self.offer(&cx).instructions());
        Ok(DiscoverResult::from_server_info(versions, info))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        cx: Context,
    ) -> Answer<ListToolsResult> {
        let caller = self.caller(client_name(&cx), false, Clues::default()).await;
        let takes_agent_id = caller.is_ok_and(|caller| caller.id_to_pass.is_some());
        let tools = self.offer(&cx).tools.into_iter().map(|tool| tool.listing(takes_agent_id));
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        cx: Context,
    ) -> Answer<CallToolResponse> {
        let offer = self.offer(&cx);
        let Some(tool) = offer.find(&request.name) else {
            return Err(ErrorData::invalid_params(offer.refusal_of(&request.name), None));
        };
        let call = ToolCall { connection: self, offer: &offer, tool, cx: &cx };
        Ok(CallToolResult::from(call.reply(request.arguments.unwrap_or_default()).await).into())
    }

    /// SPECTRA's tools also work as bare methods, whose result is the reply itself.
    async fn on_custom_request(&self, request: CustomRequest, cx: Context) -> Answer<CustomResult> {
        if request.method == super::input::OVERSIZED {
            let refusal = format!(
                "the message is larger than {} MiB, the limit",
                super::MAX_MESSAGE_BYTES >> 20
            );
            return Err(ErrorData::invalid_request(refusal, None));
        }
        let offer = self.offer(&cx);
        let Some(tool) = offer.find(&request.method) else {
            let message = offer.why_not(&request.method).unwrap_or(request.method);
            return Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, message, None));
        };
        let arguments = match request.params {
            Some(Value::Object(arguments)) => arguments,
            None | Some(Value::Null) => JsonObject::new(),
            Some(_) => return Err(ErrorData::invalid_params("params must be an object", None)),
        };
        let call = ToolCall { connection: self, offer: &offer, tool, cx: &cx };
        Ok(CustomResult(call.reply(arguments).await.value))
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Answer<ListPromptsResult> {
        let description = Some("How to work with a tester, with the tools that you have");
        Ok(ListPromptsResult::with_all_items(vec![Prompt::new(GUIDE_PROMPT, description, None)]))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        cx: Context,
    ) -> Answer<GetPromptResponse> {
        if request.name != GUIDE_PROMPT {
            return Err(ErrorData::invalid_params(
                format!("the one prompt is {GUIDE_PROMPT}"),
                None,
            ));
        }
        let guide = agents::guide(&self.offer(&cx).groups).map_err(protocol_error)?;
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, guide)]).into())
    }

    async fn list_resources(
        &self,
        request: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Answer<ListResourcesResult> {
        let (ws, cursor) = (self.service.ws.clone(), request.and_then(|request| request.cursor));
        blocking(move || resources::list(&ws, cursor.as_deref())).await.map_err(protocol_error)
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Answer<ListResourceTemplatesResult> {
        Ok(resources::templates())
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Answer<ReadResourceResponse> {
        let ws = self.service.ws.clone();
        let data = Some(json!({"uri": request.uri}));
        let read = blocking(move || resources::read(&ws, &request.uri)).await;
        read.map(Into::into).map_err(|error| ErrorData { data, ..protocol_error(error) })
    }
}
