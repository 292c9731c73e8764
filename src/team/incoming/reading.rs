//! What a row of the server holds. Anything may have been written there.

use std::collections::HashSet;
use std::sync::Arc;

use rusqlite::Connection;
use serde_json::Value;

use crate::analysis::quality::clocks::is_correction;
use crate::analysis::quality::is_waiver;
use crate::analysis::quality::measurements::is_measurement;
use crate::automated::results::Record;
use crate::automated::results::portable::{self, Portable, Rank};
use crate::base::error::Result;
use crate::base::hash::ContentHash;
use crate::base::store::journal::{self, Event, EventId, Seq};
use crate::base::text;
use crate::healing::{Suggestion, review};
use crate::manual::pairing;
use crate::manual::runs::RunEvent;
use crate::team::books::SetAside;
use crate::team::server::{Position, Stored};
use crate::team::{NOTES, RESULTS};

const MAX_REASON_CHARS: usize = 200;

pub enum Content {
    /// Its stream is in the backlog, and will be read up to here.
    Postponed(String),
    /// This store has the event as it is. One with a file is still sent, as the server may lack that.
    Known {
        seq: Seq,
        has_files: bool,
    },
    Event(Arc<RunEvent>),
    /// A message, a waiver, a measurement, a clock's correction or a decision on the board.
    Note(Box<Event<Value>>),
    Suggestion(Box<Suggestion>),
    Result(Record, Rank, Box<Portable>),
    Unreadable(String),
}

pub struct Arrival {
    pub position: Position,
    role: String,
    pub is_revised: bool,
    pub content: Content,
}

impl Arrival {
    pub fn of(row: Stored, content: Content) -> Self {
        Self { position: row.at.position, role: row.role, is_revised: row.is_revised, content }
    }

    pub fn event(&self) -> Option<&Arc<RunEvent>> {
        match &self.content {
            Content::Event(event) => Some(event),
            _ => None,
        }
    }

    pub fn snapshots(&self) -> Vec<ContentHash> {
        self.event().map(|event| event.body.snapshots()).unwrap_or_default()
    }

    pub fn set_aside(&self, reason: &str) -> SetAside {
        let plain = |words: &str| text::shortened(&text::one_line(words), MAX_REASON_CHARS);
        SetAside { position: self.position, role: plain(&self.role), reason: plain(reason) }
    }
}

/// What can be said of the row without its body, if that is all there is to say.
pub fn without_body(
    db: &Connection,
    row: &Stored,
    backlog: &HashSet<String>,
) -> Result<Option<Content>> {
    if backlog.contains(&row.stream) {
        return Ok(Some(Content::Postponed(row.stream.clone())));
    }
    let Some(id) = row.key.parse().ok().filter(|_| !row.is_revised) else { return Ok(None) };
    let seq = journal::seq_of(db, EventId(id))?;
    Ok(seq.map(|seq| Content::Known { seq, has_files: row.has_files }))
}

pub fn content_of(row: &Stored) -> Content {
    decoded(row).unwrap_or_else(Content::Unreadable)
}

fn decoded(row: &Stored) -> Result<Content, String> {
    let body = row.body.as_deref().ok_or("it has no body")?;
    let unreadable = |cause: serde_json::Error| format!("it is no {}: {cause}", row.kind);

    let (content, stream, key) = if let Some(kind) = Record::of_kind(&row.kind) {
        let result = kind.parse(body).map_err(unreadable)?;
        let rank = row.rank.filter(|rank| portable::is_plausible(*rank)).ok_or("it has no rank")?;
        let key = result.key();
        (Content::Result(kind, rank, Box::new(result)), RESULTS.into(), key)
    } else if row.kind == "suggestion" {
        let suggestion: Box<Suggestion> = serde_json::from_str(body).map_err(unreadable)?;
        let key = suggestion.id.to_string();
        (Content::Suggestion(suggestion), NOTES.into(), key)
    } else if row.stream == NOTES {
        let note: Box<Event<Value>> = serde_json::from_str(body).map_err(unreadable)?;
        let is_known = [pairing::is_said, is_waiver, is_measurement, is_correction, review::is_act]
            .iter()
            .any(|is| is(&note.body));
        if !is_known || note.run.is_some() {
            return Err("it is no message, waiver or decision".into());
        }
        let key = note.id.to_string();
        (Content::Note(note), NOTES.into(), key)
    } else {
        let event: RunEvent = serde_json::from_str(body).map_err(unreadable)?;
        // The journal keeps milliseconds, and rounding could reorder events.
        if event.at.as_nanosecond() % 1_000_000 != 0 {
            return Err("its time is finer than the journal's".into());
        }
        let stream = event.run.ok_or("it names no run")?.to_string();
        let key = event.id.to_string();
        (Content::Event(Arc::new(event)), stream, key)
    };

    if stream != row.stream || key != row.key {
        return Err("its body is that of another record".into());
    }
    Ok(content)
}
