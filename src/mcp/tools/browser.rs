//! The tools with which an agent performs steps in its own browser.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::mcp::tool::Effect::Runs;
use crate::mcp::tool::{Call, Tool};
use crate::replay::agent::{self, Performed, Request};
use crate::replay::recording::{Action, Check};

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "look_at_page",
            Runs,
            "The address and an outline of the application in your browser, with a ref such as e12 \
             for each element. A new case starts on a fresh page.",
            look,
        ),
        Tool::new(
            "perform_step",
            Runs,
            "Do all of one step's actions in your browser, and check its expected result. A target \
             is a ref or a Playwright selector. It records the step's result, its evidence and a \
             recording. The case still needs its verdict.",
            perform,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct LookArgs {
    test_handle: Option<String>,
    #[serde(default)]
    screenshot: bool,
}

#[derive(Serialize)]
struct Looked {
    address: String,
    outline: String,
    /// The server takes this out, and sends it as an image.
    #[serde(skip_serializing_if = "Option::is_none")]
    image_jpeg: Option<String>,
}

fn look(call: &Call, args: LookArgs) -> Result<Looked> {
    let look = agent::look(&call.ws, &call.agent, args.test_handle.as_deref(), args.screenshot)?;
    let image_jpeg = look.picture.map(|jpeg| STANDARD.encode(jpeg));
    Ok(Looked { address: look.address, outline: look.outline, image_jpeg })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StepArgs {
    test_handle: Option<String>,
    /// Counted from 1
    step: usize,
    /// goto takes a path as its value. ${NAME} in a value is a variable, such as ${APP_PASSWORD}
    #[serde(default)]
    actions: Vec<Action>,
    /// text means contains; without a target it reads the whole page
    #[serde(default)]
    checks: Vec<Check>,
    /// What you saw
    observed: Option<String>,
}

fn perform(call: &Call, args: StepArgs) -> Result<Performed> {
    let StepArgs { test_handle, step, actions, checks, observed } = args;
    let request = Request { step, actions, checks, observed };
    agent::perform(&call.ws, &call.agent, test_handle.as_deref(), request)
}
