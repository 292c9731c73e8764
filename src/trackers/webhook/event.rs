//! Who sent a delivery, and what it says.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::Value;
use sha2::Sha256;

use crate::base::hash::ContentHash;
use crate::services::http::HeaderMap;
use crate::trackers::{ItemRef, Service};

/// An item has entered a state.
pub struct StateChange {
    /// The same in each retry.
    pub delivery: String,
    pub item: ItemRef,
    pub state: String,
    /// Whether the tracker itself says that the state ends the item, whatever the state is called.
    pub is_end: bool,
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn mac(key: &[u8], message: &[u8]) -> Option<Hmac<Sha256>> {
    Some(Hmac::<Sha256>::new_from_slice(key).ok()?.chain_update(message))
}

/// Jira signs the body. Azure cannot, and sends the secret itself.
pub fn is_genuine(service: Service, secret: &str, headers: &HeaderMap, body: &[u8]) -> bool {
    let given = match service {
        Service::Jira => jira_signature(headers),
        _ => azure_signature(headers, body),
    };
    let both = given.zip(mac(secret.as_bytes(), body));
    both.is_some_and(|(given, expected)| expected.verify_slice(&given).is_ok())
}

fn jira_signature(headers: &HeaderMap) -> Option<Vec<u8>> {
    hex::decode(header(headers, "x-hub-signature")?.strip_prefix("sha256=")?).ok()
}

/// Signing with the secret that Azure sent lets one comparison, in constant time, serve both.
fn azure_signature(headers: &HeaderMap, body: &[u8]) -> Option<Vec<u8>> {
    let given = match header(headers, "x-testdeck-secret") {
        Some(secret) => secret.to_owned(),
        None => basic_password(headers)?,
    };
    Some(mac(given.as_bytes(), body)?.finalize().into_bytes().to_vec())
}

fn basic_password(headers: &HeaderMap) -> Option<String> {
    let encoded = header(headers, "authorization")?.strip_prefix("Basic ")?;
    let pair = String::from_utf8(STANDARD.decode(encoded).ok()?).ok()?;
    let (_user, password) = pair.split_once(':')?;
    Some(password.to_owned())
}

/// `None` for any other event.
pub fn read(service: Service, headers: &HeaderMap, event: &Value) -> Option<StateChange> {
    let (id, item, state) = match service {
        Service::Jira => {
            let mut changes = event["changelog"]["items"].as_array()?.iter();
            let state = &changes.find(|change| change["field"] == "status")?["toString"];
            let id = header(headers, "x-atlassian-webhook-identifier");
            (id, event["issue"]["key"].as_str()?.to_owned(), state)
        }
        _ => {
            if event["eventType"] != "workitem.updated" {
                return None;
            }
            // `resource.id` is not the item's number: it counts the item's updates.
            let resource = &event["resource"];
            let numbers = [&resource["workItemId"], &resource["revision"]["id"]];
            let number =
                numbers.into_iter().filter_map(Value::as_u64).find(|number| *number > 0)?;
            (
                event["id"].as_str(),
                number.to_string(),
                &resource["fields"]["System.State"]["newValue"],
            )
        }
    };

    let item = ItemRef::remote(&item).filter(|item| item.service == service)?;
    let delivery =
        ContentHash::of(format!("{} {}", item.id, id.map_or(event.to_string(), Into::into)));
    let is_end = is_end(service, event);
    Some(StateChange {
        delivery: delivery.to_string(),
        item,
        state: state.as_str()?.into(),
        is_end,
    })
}

/// Jira sorts every state into a category. Azure sets a date when an item is completed.
fn is_end(service: Service, event: &Value) -> bool {
    match service {
        Service::Jira => event["issue"]["fields"]["status"]["statusCategory"]["key"] == "done",
        _ => {
            event["resource"]["fields"]["Microsoft.VSTS.Common.ClosedDate"]["newValue"].is_string()
        }
    }
}
