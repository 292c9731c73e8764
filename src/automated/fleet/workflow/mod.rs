//! Workflows: graphs of steps that a caller defines, and that go on where they stopped.

mod execution;
mod plan;
mod store;

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::execution::{checkpoint, dry_run, execute, resume};
pub use self::store::checkpoints;
use super::graph::{self, Action, Graph};
use super::{StepRecord, StepState, request};
use crate::base::error::{Code, Result, refuse};
use crate::base::store::journal;
use crate::base::workspace::Workspace;
use crate::services::jobs::JobId;

const MAX_STEPS: usize = 50;
/// So that a definition, or a state with its variables, comes back whole in one reply.
const MAX_BYTES: usize = 12_000;
const MAX_ID_CHARS: usize = 60;
const SHORTEST_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub id: String,
    pub name: String,
    /// As the caller wrote it. What it means is settled anew at each start.
    pub kind: String,
    pub after: Vec<String>,
    pub timeout: Option<Duration>,
    pub config: Map<String, Value>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Frequency {
    Manual,
    #[default]
    AfterEachStep,
    OnFailure,
    Timed,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    pub name: String,
    pub description: Option<String>,
    pub steps: Vec<Step>,
    pub frequency: Frequency,
    pub interval: Option<Duration>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Workflow {
    pub id: String,
    pub created_at: Timestamp,
    pub definition: Definition,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Context {
    pub environment: Option<String>,
    pub variables: BTreeMap<String, Value>,
}

/// How far an execution has come.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    /// The code that its first steps ran on.
    pub origin: Option<crate::automated::results::Origin>,
    pub context: Context,
    pub steps: Vec<StepRecord>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Execution {
    pub id: JobId,
    pub workflow: String,
    /// The execution that began what this one resumes, else itself.
    pub line: JobId,
    pub takes_checkpoints: bool,
    /// Whether it got to its end, without a kill or a cancel.
    pub is_through: bool,
    pub standing: Standing,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub id: String,
    pub execution: JobId,
    pub at: Timestamp,
    pub reason: Option<String>,
    pub metadata: Map<String, Value>,
    pub standing: Standing,
}

fn new_id(prefix: &str) -> String {
    format!("{prefix}-{:016x}", uuid::Uuid::new_v4().as_u64_pair().0)
}

fn check_size(what: &str, value: &impl Serialize) -> Result<()> {
    if serde_json::to_vec(value).is_ok_and(|json| json.len() > MAX_BYTES) {
        refuse!(LimitExceeded, "{what} may have {MAX_BYTES} bytes of JSON; shorten it");
    }
    Ok(())
}

impl Definition {
    fn check(&self) -> Result<()> {
        if self.name.trim().is_empty() || !(1..=MAX_STEPS).contains(&self.steps.len()) {
            refuse!(InvalidParams, "a workflow needs a name, and from 1 to {MAX_STEPS} steps");
        }
        check_size("a workflow", self)?;
        if self.frequency == Frequency::Timed && self.interval < Some(SHORTEST_INTERVAL) {
            refuse!(InvalidParams, "timed checkpoints need an `interval` of 1000 ms or more");
        }
        for step in &self.steps {
            let is_short =
                |word: &&String| (1..=MAX_ID_CHARS).contains(&word.trim().chars().count());
            if ![&step.id, &step.kind].iter().all(is_short) {
                refuse!(
                    InvalidParams,
                    "a step's id and type need from 1 to {MAX_ID_CHARS} characters"
                );
            }
            request::check_timeout(step.timeout)?;
        }
        let bare = |step: &Step| graph::Step {
            threshold: None,
            id: step.id.clone(),
            after: step.after.clone(),
            action: Action::Nothing(StepState::Skipped, String::new()),
        };
        let graph = Graph { steps: self.steps.iter().map(bare).collect(), width: 1, timeout: None };
        graph.check().map_err(|error| Code::InvalidParams.error(error.message))
    }
}

/// Also returns what will not be done as the definition says.
pub fn create(ws: &Workspace, definition: Definition) -> Result<(Workflow, Vec<String>)> {
    definition.check()?;
    let warnings = plan::warnings(ws.project(), &definition)?;
    let workflow = Workflow { id: new_id("workflow"), created_at: journal::now(), definition };
    store::add_workflow(ws, &workflow)?;
    Ok((workflow, warnings))
}
