//! What a tool is: a name, a schema, and a function from typed arguments to a reply.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{ignored, schema};
use crate::base::error::{Code, Error, Result};
use crate::base::project::tool_groups::{Group, Groups};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::pairing::Agent;

#[derive(Clone)]
pub struct Call {
    pub ws: Workspace,
    pub agent: Arc<Agent>,
}

/// The most that a tool can do, with any arguments. Clients go by it when they ask for approval.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// Reads from an outside service.
    Fetches,
    /// Adds to the project or its records.
    Writes,
    /// Claims and shows a case, so its caller needs an identity.
    Serves,
    /// Ends or overwrites something in the project.
    Destroys,
    /// Runs the project's, the agent's or a page's code, which can do anything.
    Runs,
    /// Writes to an outside service with the user's credentials.
    Publishes,
}

impl Effect {
    fn annotations(self) -> ToolAnnotations {
        let hints = ToolAnnotations::new();
        let writing = hints.clone().read_only(false);
        match self {
            Self::Reads => hints.read_only(true).open_world(false),
            Self::Fetches => hints.read_only(true).open_world(true),
            Self::Writes | Self::Serves => writing.destructive(false).open_world(false),
            Self::Destroys => writing.destructive(true).open_world(false),
            Self::Runs | Self::Publishes => writing.destructive(true).open_world(true),
        }
    }
}

#[derive(Clone)]
pub enum Response {
    Now(Value),
    Later(Wait),
}

/// A reply that waits for a commit.
#[derive(Clone)]
pub struct Wait {
    /// The server shortens it to what a client will wait.
    pub timeout: Duration,
    /// It is asked after each commit. Its reply is sent once it is ready, or when the time is up.
    pub check: Arc<dyn Fn() -> Result<Polled> + Send + Sync>,
    /// It is asked after each commit too, for a client that wants progress notifications.
    pub progress: Option<Arc<dyn Fn() -> Option<Progress> + Send + Sync>>,
}

pub struct Progress {
    pub done: usize,
    pub total: Option<usize>,
    pub message: String,
}

pub struct Polled {
    pub reply: Value,
    pub is_ready: bool,
}

impl Wait {
    pub fn new<T: Serialize>(
        seconds: f64,
        check: impl Fn() -> Result<(T, bool)> + Send + Sync + 'static,
    ) -> Self {
        let timeout = Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX);
        let check = move || {
            let (reply, is_ready) = check()?;
            Ok(Polled { reply: to_value(reply)?, is_ready })
        };
        Self { timeout, check: Arc::new(check), progress: None }
    }

    pub fn with_progress(
        self,
        progress: impl Fn() -> Option<Progress> + Send + Sync + 'static,
    ) -> Self {
        Self { progress: Some(Arc::new(progress)), ..self }
    }
}

pub fn to_value(reply: impl Serialize) -> Result<Value> {
    serde_json::to_value(reply).map_err(Error::internal)
}

type Handler = Box<dyn Fn(&Call, &JsonObject) -> Result<Response> + Send + Sync>;

pub struct Tool {
    pub name: &'static str,
    pub effect: Effect,
    /// Any of these turns it on. The first is its own.
    pub groups: &'static [Group],
    description: &'static str,
    schema: LazyLock<Arc<JsonObject>>,
    handler: Handler,
}

impl Tool {
    pub fn new<A: DeserializeOwned + JsonSchema + 'static, R: Serialize + 'static>(
        name: &'static str,
        effect: Effect,
        description: &'static str,
        run: fn(&Call, A) -> Result<R>,
    ) -> Self {
        Self::of(name, effect, description, move |call, args| {
            to_value(run(call, args)?).map(Response::Now)
        })
    }

    pub fn waiting<A: DeserializeOwned + JsonSchema + 'static>(
        name: &'static str,
        effect: Effect,
        description: &'static str,
        run: fn(&Call, A) -> Result<Wait>,
    ) -> Self {
        Self::of(name, effect, description, move |call, args| run(call, args).map(Response::Later))
    }

    fn of<A: DeserializeOwned + JsonSchema + 'static>(
        name: &'static str,
        effect: Effect,
        description: &'static str,
        respond: impl Fn(&Call, A) -> Result<Response> + Send + Sync + 'static,
    ) -> Self {
        let handler: Handler = Box::new(move |call, args| respond(call, parse(args)?));
        let schema: LazyLock<_> = LazyLock::new(|| Arc::new(schema::of::<A>()));
        Self { name, effect, groups: &[], description, schema, handler }
    }

    pub fn in_groups(self, groups: &'static [Group]) -> Self {
        Self { groups, ..self }
    }

    pub fn run(&self, call: &Call, arguments: &JsonObject) -> Result<Response> {
        (self.handler)(call, arguments)
    }

    pub fn ignored_among(&self, arguments: &JsonObject) -> Vec<String> {
        ignored::among(arguments, &self.schema)
    }

    pub fn is_in(&self, groups: &Groups) -> bool {
        self.groups.iter().any(|&group| groups.has(group))
    }

    /// Makes the schema now, which is otherwise made when it is first needed.
    pub fn prepare(&self) {
        LazyLock::force(&self.schema);
    }

    pub fn listing(&self, takes_agent_id: bool) -> rmcp::model::Tool {
        let mut schema = self.schema.clone();
        if takes_agent_id {
            let properties = Arc::make_mut(&mut schema).entry("properties").or_insert(Value::Null);
            properties["agent_id"] = json!({"type": "string"});
        }
        let hints = self.effect.annotations();
        rmcp::model::Tool::new(self.name, self.description, schema).with_annotations(hints)
    }
}

/// A refusal names the argument at fault by its path, as in `spec.testSuites[2]`.
fn parse<A: DeserializeOwned>(arguments: &JsonObject) -> Result<A> {
    serde_path_to_error::deserialize(arguments).map_err(|cause| refusal_of(&cause))
}

fn refusal_of(cause: &serde_path_to_error::Error<serde_json::Error>) -> Error {
    let fault = text::with_nearest_name(&cause.inner().to_string());
    let argument = format!("`{}`", cause.path());
    let is_of_whole_call = cause.path().iter().next().is_none();
    if is_of_whole_call || fault.contains(&argument) {
        Code::InvalidParams.error(fault)
    } else {
        Code::InvalidParams.error(format!("{argument}: {fault}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    #[expect(dead_code, reason = "only refusals are looked at")]
    struct Args {
        name: String,
        #[serde(default)]
        steps: Vec<Args>,
    }

    fn refusal(arguments: Value) -> String {
        parse::<Args>(arguments.as_object().unwrap()).unwrap_err().message
    }

    #[test]
    fn a_refusal_names_the_argument_by_its_path() {
        assert_eq!(refusal(json!({})), "missing field `name`");
        assert_eq!(refusal(json!({"nam": "a"})), "unknown field `nam`; did you mean `name`?");
        assert_eq!(
            refusal(json!({"name": "a", "steps": [{}]})),
            "`steps[0]`: missing field `name`"
        );
        assert_eq!(
            refusal(json!({"name": "a", "steps": [{"name": "b"}, {"name": 7}]})),
            "`steps[1].name`: invalid type: integer `7`, expected a string"
        );
    }
}
