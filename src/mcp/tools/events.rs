//! The tools by which agents tell each other what has happened.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uuid::Uuid;

use crate::automated::coordination::subscriptions::{self, Interest};
use crate::base::error::{Result, refuse};
use crate::base::store::journal::{self, EventId, Seq};
use crate::manual::pairing;
use crate::mcp::tool::Effect::Writes;
use crate::mcp::tool::{Call, Tool};

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new("event_emit", Writes, "Write an event to the journal, for all agents.", emit),
        Tool::new(
            "event_subscribe",
            Writes,
            "Choose the events that wait_for_activity gives you, when you pass it the \
             subscription's id.",
            subscribe,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct EmitArgs {
    event: String,
    #[serde(default)]
    data: Map<String, Value>,
    /// Passed on to the readers
    #[serde(default)]
    metadata: Map<String, Value>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Emitted {
    success: bool,
    event_id: EventId,
    event: Option<String>,
    timestamp: Timestamp,
    data: Option<Value>,
    metadata: Option<Map<String, Value>>,
    /// It is in the journal, where every process can read it.
    delivered: bool,
    listener_count: usize,
    cursor: Seq,
}

fn emit(Call { ws, agent }: &Call, args: EmitArgs) -> Result<Emitted> {
    let (event_id, activity) =
        pairing::emit(ws, agent.actor(), &args.event, args.data, args.metadata)?;
    Ok(Emitted {
        success: true,
        event_id,
        listener_count: subscriptions::listeners(ws, &activity),
        event: activity.event,
        timestamp: activity.at,
        data: activity.data,
        metadata: activity.metadata,
        delivered: true,
        cursor: activity.cursor,
    })
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    #[default]
    Subscribe,
    Unsubscribe,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct SubscribeArgs {
    /// Your own names, or verdict, message, notice, job_ended, heal_pending; test:* is a prefix
    events: Vec<String>,
    /// Fields that must be equal in the event or its data
    filter: Map<String, Value>,
    action: Action,
    /// To unsubscribe
    #[schemars(with = "Option<String>")]
    subscription_id: Option<Uuid>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Subscribed {
    Begun {
        success: bool,
        subscription_id: Uuid,
        events: Vec<String>,
        filter: Map<String, Value>,
        created_at: Timestamp,
        active: bool,
        next: &'static str,
    },
    Ended {
        success: bool,
        subscription_id: Uuid,
        unsubscribed: bool,
    },
}

fn subscribe(Call { ws, .. }: &Call, args: SubscribeArgs) -> Result<Subscribed> {
    match (args.action, args.subscription_id) {
        (Action::Subscribe, None) => {
            let interest = Interest { events: args.events, filter: args.filter };
            Ok(Subscribed::Begun {
                success: true,
                subscription_id: subscriptions::subscribe(ws, interest.clone())?,
                events: interest.events,
                filter: interest.filter,
                created_at: journal::now(),
                active: true,
                next: "Pass the id to wait_for_activity as `subscription`.",
            })
        }
        (Action::Unsubscribe, Some(subscription_id)) => {
            subscriptions::unsubscribe(ws, subscription_id)?;
            Ok(Subscribed::Ended { success: true, subscription_id, unsubscribed: true })
        }
        _ => refuse!(InvalidParams, "pass `subscriptionId` with the action `unsubscribe` only"),
    }
}
