//! A connection answers the protocol's methods here.

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, CustomRequest, CustomResult,
    DiscoverResult, ErrorCode, GetPromptRequestParams, GetPromptResponse, GetPromptResult,
    Implementation, InitializeRequestParams, InitializeResult, JsonObject, ListPromptsResult,
    ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    Prompt, PromptMessage, ReadResourceRequestParams, ReadResourceResponse, Role,
    ServerCapabilities, ServerConfig,
};
use rmcp::{ErrorData, ServerHandler};
use serde_json::{Value, json};

use super::call::ToolCall;
use super::connection::{Connection, Context, client_name, name_of};
use super::{blocking, resources};
use crate::base::error::{Code, Error, Result};
use crate::base::log;
use crate::setup::agents;

const GUIDE_PROMPT: &str = "agent_guide";

type Answer<T> = Result<T, ErrorData>;

fn protocol_error(error: Error) -> ErrorData {
    log::refusal(&error);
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
        self.note_arrival(name_of(Some(&request.client_info)), true).await;
        Ok(self.negotiate_initialize(&request)?.with_instructions(self.offer(&cx).instructions()))
    }

    async fn discover(&self, cx: Context) -> Answer<DiscoverResult> {
        self.note_arrival(name_of(cx.meta.client_info().as_ref()), false).await;
        let versions = self.supported_protocol_versions().into_owned();
        let info = self.get_info().with_instructions(self.offer(&cx).instructions());
        Ok(DiscoverResult::from_server_info(versions, info))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        cx: Context,
    ) -> Answer<ListToolsResult> {
        let takes_agent_id = self.takes_agent_id(client_name(&cx)).await;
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
        let ws = self.service.ws.clone();
        let cursor = request.and_then(|request| request.cursor);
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
