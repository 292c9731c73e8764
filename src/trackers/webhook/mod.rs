//! Azure's service hooks and Jira's webhooks. A delivery only names an item: its text is then
//! fetched from the configured tracker.

mod event;

use std::net::{SocketAddr, TcpListener};
use std::sync::mpsc;
use std::time::Duration;

use hyper::http::request::Parts;
use rusqlite::{OptionalExtension, params};

use super::listener::{self, Answer};
use super::{ItemRef, Service, required};
use crate::base::error::{Code, Result, refuse};
use crate::base::project::files;
use crate::base::store::{Durability, journal};
use crate::base::workspace::Workspace;
use crate::services::http::{Method, StatusCode};

const SECRET: &str = "TESTDECK_WEBHOOK_SECRET";
const MIN_SECRET_CHARS: usize = 16;
/// An item in one of these needs no new cases.
const ENDED: [&str; 11] = [
    "done",
    "closed",
    "completed",
    "resolved",
    "removed",
    "cancelled",
    "canceled",
    "rejected",
    "declined",
    "duplicate",
    "won't do",
];
/// The minutes before each retry, after a fault that is not the item's.
const RETRIES: [i64; 5] = [1, 5, 15, 60, 240];
const IDLE: Duration = Duration::from_secs(15);

pub struct Webhook {
    pub address: SocketAddr,
    ws: Workspace,
    arrivals: mpsc::Receiver<()>,
}

struct Endpoint {
    ws: Workspace,
    secret: String,
    states: Vec<String>,
    arrived: mpsc::Sender<()>,
}

impl Endpoint {
    fn answer(&self, head: &Parts, body: &[u8]) -> Answer {
        let answer = |status, text: &str| (status, text.to_owned());
        let service = match head.uri.path().trim_end_matches('/') {
            "/webhook/ado" => Service::Azure,
            "/webhook/jira" => Service::Jira,
            _ => return answer(StatusCode::NOT_FOUND, "post to /webhook/ado or /webhook/jira"),
        };
        if head.method != Method::POST {
            return answer(StatusCode::METHOD_NOT_ALLOWED, "send a POST");
        }
        if !event::is_genuine(service, &self.secret, &head.headers, body) {
            return answer(StatusCode::UNAUTHORIZED, "the secret or the signature is wrong");
        }
        let Ok(event) = serde_json::from_slice(body) else {
            return answer(StatusCode::BAD_REQUEST, "the body is not JSON");
        };
        let wanted =
            event::read(service, &head.headers, &event).filter(|change| self.wants(change));
        match wanted.map(|change| self.keep(&change)) {
            // Anything but success counts against the hook.
            None => answer(StatusCode::OK, "ignored"),
            Some(Ok(true)) => answer(StatusCode::ACCEPTED, "stored"),
            Some(Ok(false)) => answer(StatusCode::OK, "known"),
            Some(Err(_)) => answer(StatusCode::SERVICE_UNAVAILABLE, "not stored; send it again"),
        }
    }

    fn wants(&self, change: &event::StateChange) -> bool {
        let state = change.state.to_lowercase();
        match &self.states[..] {
            [] => !change.is_end && !ENDED.contains(&state.as_str()),
            named => named.iter().any(|named| named.trim().to_lowercase() == state),
        }
    }

    /// Returns whether it is new.
    fn keep(&self, change: &event::StateChange) -> Result<bool> {
        let added = self.ws.store().write(Durability::Record, |db| {
            let insert =
                "INSERT OR IGNORE INTO webhook_deliveries (id, item, due_ms) VALUES (?, ?, ?)";
            let now = journal::now().as_millisecond();
            Ok(db.execute(insert, params![change.delivery, change.item.id, now])?)
        })?;
        let _ = self.arrived.send(());
        Ok(added > 0)
    }
}

impl Webhook {
    /// Takes deliveries from now on, for items that enter one of `states`.
    pub fn listen(ws: &Workspace, address: SocketAddr, states: Vec<String>) -> Result<Self> {
        let secret = required(ws.project(), SECRET, "a secret that the tracker knows too")?.value;
        if secret.chars().count() < MIN_SECRET_CHARS {
            refuse!(
                InvalidConfig,
                "{SECRET} is too short; use {MIN_SECRET_CHARS} characters or more"
            );
        }
        let cannot = |cause| {
            Code::IoError
                .error(format!("cannot listen on {address}: {cause}; choose another --listen"))
        };
        let socket = TcpListener::bind(address).map_err(cannot)?;
        let address = socket.local_addr().map_err(cannot)?;

        let (arrived, arrivals) = mpsc::channel();
        let endpoint = Endpoint { ws: ws.clone(), secret, states, arrived };
        listener::serve(socket, move |head, body| endpoint.answer(head, body))?;
        Ok(Self { address, ws: ws.clone(), arrivals })
    }

    /// Hands each delivery to `handle`, for ever. At the start, those that wait for a retry too.
    pub fn work(&self, mut handle: impl FnMut(&ItemRef) -> Result<String>) -> Result<()> {
        self.ws.store().write(Durability::Cache, |db| {
            Ok(db.execute("UPDATE webhook_deliveries SET due_ms = 0 WHERE outcome IS NULL", [])?)
        })?;
        loop {
            match self.handle_next(&mut handle) {
                Ok(true) => {}
                Err(error) if error.code != Code::DatabaseBusy => return Err(error),
                _ => {
                    // An arrival and a timeout both mean that it is time to look again.
                    let _ = self.arrivals.recv_timeout(IDLE);
                }
            }
        }
    }

    fn handle_next(&self, handle: &mut impl FnMut(&ItemRef) -> Result<String>) -> Result<bool> {
        // Another process may serve the same project.
        let _turn = files::lock(&self.ws.project().state_dir().join("webhook.lock"))?;
        let query = "SELECT seq, item, attempts FROM webhook_deliveries
            WHERE outcome IS NULL AND due_ms <= ? ORDER BY seq LIMIT 1";
        let next: Option<(i64, String, u8)> = self.ws.store().read(|db| {
            let now = [journal::now().as_millisecond()];
            Ok(db.query_row(query, now, |row| row.try_into()).optional()?)
        })?;
        let Some((seq, item, attempts)) = next else { return Ok(false) };

        let handled = ItemRef::remote(&item).map_or(Ok(String::new()), |item| handle(&item));
        let (outcome, minutes) = match (handled, RETRIES.get(usize::from(attempts))) {
            (Ok(done), _) => (Some(done), 0),
            (Err(error), Some(&minutes)) if is_worth_retrying(error.code) => (None, minutes),
            (Err(error), _) => (Some(error.message), 0),
        };
        self.ws.store().write(Durability::Record, |db| {
            let update = "UPDATE webhook_deliveries
                SET attempts = attempts + 1, due_ms = ?, outcome = ? WHERE seq = ?";
            let due = journal::now().as_millisecond() + minutes * 60_000;
            Ok(db.execute(update, params![due, outcome, seq])? > 0)
        })
    }
}

/// Whether waiting, or correcting the settings, can help.
fn is_worth_retrying(code: Code) -> bool {
    !code.is_callers_fault() || matches!(code, Code::AuthFailed | Code::InvalidConfig)
}
