//! Notices by topic, kept in the agents' memory. The tester sees the urgent ones.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uuid::Uuid;

use crate::automated::fleet::Priority;
use crate::base::actor::Actor;
use crate::base::error::{Error, Result, refuse};
use crate::base::store::journal;
use crate::base::workspace::Workspace;
use crate::manual::pairing;
use crate::services::knowledge::memory::{self, Record};

const NAMESPACE: &str = "blackboard";
const MAX_CHARS: usize = 4000;

/// This is part of the stored format.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Notice {
    pub id: Uuid,
    pub topic: String,
    pub message: String,
    pub priority: Priority,
    pub agent_id: String,
    /// It is in milliseconds since 1970.
    pub timestamp: i64,
    pub metadata: Map<String, Value>,
}

impl Notice {
    pub fn new(topic: &str, message: &str, priority: Priority, agent_id: String) -> Self {
        Self {
            id: Uuid::new_v4(),
            topic: topic.trim().into(),
            message: message.trim().into(),
            priority,
            agent_id,
            timestamp: journal::now().as_millisecond(),
            metadata: Map::new(),
        }
    }

    pub fn is_urgent(&self) -> bool {
        self.priority >= Priority::High
    }
}

/// `ttl` is in seconds. Without one, or with 0, the notice stays.
pub fn post(ws: &Workspace, by: &Actor, notice: &Notice, ttl: Option<u32>) -> Result<()> {
    if notice.topic.is_empty() || notice.message.is_empty() {
        refuse!(InvalidParams, "a notice needs a topic and a message");
    }
    let words = format!("{}: {}", notice.topic, notice.message);
    if words.chars().count() > MAX_CHARS {
        refuse!(LimitExceeded, "a notice is limited to {MAX_CHARS} characters; shorten it");
    }

    let value = serde_json::to_value(notice).map_err(Error::internal)?;
    let record = Record::new(by, NAMESPACE, &notice.id.to_string(), value, ttl);
    let ttl = record.ttl;
    memory::store(ws, &notice.agent_id, record)?;
    if notice.is_urgent() {
        pairing::post_urgent(ws, by, &words, ttl)?;
    }
    Ok(())
}

/// The most urgent come first, and among those the newest.
pub fn read(ws: &Workspace, topic: &str, least: Priority, since_ms: i64) -> Result<Vec<Notice>> {
    let mut notices = memory::values::<Notice>(ws, NAMESPACE)?;
    notices.retain(|notice| {
        notice.topic == topic.trim() && notice.priority >= least && notice.timestamp >= since_ms
    });
    notices.sort_by_key(|notice| Reverse(notice.priority));
    Ok(notices)
}
