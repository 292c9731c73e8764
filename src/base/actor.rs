//! Who did something. The door sets the kind; no argument can.

use std::fmt;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ActorKind {
    Human,
    Agent,
    Cli,
    Runner,
}

/// One open console or one connected agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SeatId(pub Uuid);

impl SeatId {
    pub fn random() -> Self {
        Self(Uuid::new_v4())
    }
}

impl fmt::Display for SeatId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Actor {
    pub kind: ActorKind,
    pub name: String,
    /// Tells apart two agents of one name. A person is the same in every console.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<SeatId>,
}

const MAX_NAME_CHARS: usize = 80;

impl Actor {
    fn new(kind: ActorKind, name: &str, agent_id: Option<SeatId>) -> Self {
        let name = crate::base::text::one_line(name).chars().take(MAX_NAME_CHARS).collect();
        Self { kind, name, agent_id }
    }

    pub fn human(name: &str) -> Self {
        Self::new(ActorKind::Human, name, None)
    }

    pub fn cli(name: &str) -> Self {
        Self::new(ActorKind::Cli, name, None)
    }

    pub fn runner(name: &str) -> Self {
        Self::new(ActorKind::Runner, name, None)
    }

    pub fn agent(name: &str, agent_id: Option<SeatId>) -> Self {
        Self::new(ActorKind::Agent, name, agent_id)
    }

    pub fn is_person(&self) -> bool {
        self.kind == ActorKind::Human
    }

    /// A person at the console, or whoever typed a command.
    pub fn is_tester(&self) -> bool {
        matches!(self.kind, ActorKind::Human | ActorKind::Cli)
    }

    pub fn is_agent(&self) -> bool {
        self.kind == ActorKind::Agent
    }
}

/// Only a person appears by name alone, so that nothing else passes for one.
impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = match self.kind {
            ActorKind::Human => "",
            ActorKind::Agent => " (agent)",
            ActorKind::Cli => " (cli)",
            ActorKind::Runner => " (runner)",
        };
        write!(f, "{}{suffix}", self.name)
    }
}
