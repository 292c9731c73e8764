//! The append-only journal. Each feature defines the bodies of its own events.

use std::fmt;
use std::sync::atomic::{AtomicI64, Ordering};

use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, OptionalExtension, Params, Row, params};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Json;
use crate::base::actor::Actor;
use crate::base::error::{Code, Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EventId(pub Uuid);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RunId(pub Uuid);

/// A position in this machine's journal. It means nothing on another.
pub type Seq = i64;

impl EventId {
    pub fn random() -> Self {
        Self(Uuid::new_v4())
    }
}

impl RunId {
    pub fn random() -> Self {
        Self(Uuid::new_v4())
    }

    /// The first eight digits, by which people and handles name a run.
    pub fn short(&self) -> String {
        format!("{:08x}", self.0.as_fields().0)
    }
}

impl fmt::Display for EventId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// `Body` serializes as `{"kind": "name.v1", "data": …}`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event<Body> {
    pub id: EventId,
    pub run: Option<RunId>,
    /// One more than the highest clock that its writer knew in the run.
    pub clock: u32,
    pub at: Timestamp,
    pub actor: Actor,
    pub supersedes: Vec<EventId>,
    pub body: Body,
}

impl<Body> Event<Body> {
    /// An event of this moment that belongs to no run.
    pub fn outside_runs(actor: &Actor, body: Body) -> Self {
        let id = EventId::random();
        Self {
            id,
            run: None,
            clock: 0,
            at: now(),
            actor: actor.clone(),
            supersedes: Vec::new(),
            body,
        }
    }

    /// An order that every machine agrees on, with causes before their effects.
    pub fn order(&self) -> (u32, Timestamp, EventId) {
        (self.clock, self.at, self.id)
    }
}

/// A clock that is no further than this from the server's is taken to be right.
pub const CLOCK_TOLERANCE: SignedDuration = SignedDuration::from_secs(2);

/// How far the team's server is ahead of this machine's clock.
static CLOCK_OFFSET_MS: AtomicI64 = AtomicI64::new(0);

/// The time, as precisely as the journal keeps it. In a team it is the server's, so use this for
/// any time that is compared with a stored one.
pub fn now() -> Timestamp {
    let now = on_shared_clock(Timestamp::now());
    Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now)
}

pub fn set_clock_offset(milliseconds: i64) {
    CLOCK_OFFSET_MS.store(milliseconds, Ordering::Relaxed);
}

/// A time from this machine's own clock, such as a file's, as [`now`] would have given it.
pub fn on_shared_clock(local: Timestamp) -> Timestamp {
    let offset = SignedDuration::from_millis(CLOCK_OFFSET_MS.load(Ordering::Relaxed));
    local.checked_add(offset).unwrap_or(local)
}

pub fn append<Body: Serialize>(db: &Connection, event: &Event<Body>) -> Result<Seq> {
    let mut insert = db.prepare_cached(
        "INSERT INTO events (id, run_id, clock, at_ms, actor, supersedes, body)
         VALUES (?, ?, ?, ?, ?, ?, ?)",
    )?;
    Ok(insert.insert(params![
        event.id,
        event.run,
        event.clock,
        event.at.as_millisecond(),
        Json(&event.actor),
        Json(&event.supersedes),
        Json(&event.body),
    ])?)
}

pub fn last_seq(db: &Connection) -> Result<Seq> {
    let mut query = db.prepare_cached("SELECT coalesce(max(seq), 0) FROM events")?;
    Ok(query.query_row([], |row| row.get(0))?)
}

/// The event's position, if this machine has it.
pub fn seq_of(db: &Connection, id: EventId) -> Result<Option<Seq>> {
    let mut query = db.prepare_cached("SELECT seq FROM events WHERE id = ?")?;
    Ok(query.query_row([id], |row| row.get(0)).optional()?)
}

/// The event at a position that is known to have one.
pub fn at<Body: DeserializeOwned>(db: &Connection, seq: Seq) -> Result<Event<Body>> {
    let found = select(db, "WHERE seq = ?", [seq])?.pop();
    found.map(|(_, event)| event).ok_or_else(|| Error::internal(format!("no event {seq}")))
}

pub fn find<Body: DeserializeOwned>(
    db: &Connection,
    id: EventId,
) -> Result<Option<(Seq, Event<Body>)>> {
    Ok(select(db, "WHERE id = ?", [id])?.pop())
}

/// The events that a constant SQL tail, such as `WHERE seq > ? ORDER BY seq`, selects.
pub fn select<Body: DeserializeOwned>(
    db: &Connection,
    tail: &'static str,
    params: impl Params,
) -> Result<Vec<(Seq, Event<Body>)>> {
    let mut query = db.prepare_cached(&format!(
        "SELECT seq, id, run_id, clock, at_ms, actor, supersedes, body FROM events {tail}"
    ))?;
    let rows = query.query_and_then(params, |row| {
        let seq = row.get(0)?;
        let event = decode(row).map_err(|cause| {
            let advice = "upgrade testdeck, or restore the database from a backup";
            Code::ReconstructionFailed
                .error(format!("event {seq} is unreadable ({cause}); {advice}"))
        })?;
        Ok((seq, event))
    })?;
    rows.collect()
}

fn decode<Body: DeserializeOwned>(row: &Row<'_>) -> rusqlite::Result<Event<Body>> {
    Ok(Event {
        id: row.get(1)?,
        run: row.get(2)?,
        clock: row.get(3)?,
        at: time_at(row, 4)?,
        actor: row.get::<_, Json<_>>(5)?.0,
        supersedes: row.get::<_, Json<_>>(6)?.0,
        body: row.get::<_, Json<_>>(7)?.0,
    })
}

/// Reads a column of milliseconds since the epoch.
pub fn time_at(row: &Row<'_>, column: usize) -> rusqlite::Result<Timestamp> {
    let ms = row.get(column)?;
    Timestamp::from_millisecond(ms)
        .map_err(|_| rusqlite::Error::IntegralValueOutOfRange(column, ms))
}
