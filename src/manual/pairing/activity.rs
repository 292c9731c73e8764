//! The journal as a feed for agents: everything after a cursor, in order.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use jiff::Timestamp;
use rusqlite::Connection;
use serde::Serialize;
use serde_json::{Map, Value};

use super::messages::{self, Message, MessageKind, Said};
use crate::base::actor::Actor;
use crate::base::error::{Result, refuse};
use crate::base::store::journal::{self, Event, Seq};
use crate::base::workspace::Workspace;
use crate::manual::runs::redaction::Erasure;
use crate::manual::runs::{self, Change, EventId, Outcome, RunId};

const PAGE: Seq = 100;

#[derive(Debug, Clone, Serialize)]
pub struct Activity {
    /// Passed as `after`, it gives what followed this event.
    pub cursor: Seq,
    pub kind: &'static str,
    pub at: Timestamp,
    pub actor: Actor,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_id: Option<RunId>,
    /// This is set where the event concerns one case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question_id: Option<EventId>,
    /// The name that an agent gave to an event of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Map<String, Value>>,
}

impl Activity {
    pub fn new(cursor: Seq, kind: &'static str, at: Timestamp, actor: Actor, text: String) -> Self {
        Self {
            cursor,
            kind,
            at,
            actor,
            text,
            run_id: None,
            test_id: None,
            outcome: None,
            question_id: None,
            event: None,
            data: None,
            metadata: None,
        }
    }

    pub(super) fn of_said(cursor: Seq, event: Event<Said>) -> Self {
        let body = event.body.clone();
        let Message { id, at, actor, text, kind } = event.into();
        let kind = match kind {
            MessageKind::Message => "message",
            MessageKind::Question => "question",
            MessageKind::Answer => "answer",
            MessageKind::Notice => "notice",
            MessageKind::Emitted => "event",
        };
        let plain = Self::new(cursor, kind, at, actor, text);
        match body {
            Said::Message { .. } | Said::Notice { .. } => plain,
            Said::Question { .. } => Self { question_id: Some(id), ..plain },
            Said::Answer { question, .. } => Self { question_id: Some(question), ..plain },
            Said::Emitted { name, data, metadata } => Self {
                event: Some(name),
                data: Some(data.into()),
                metadata: Some(metadata),
                ..plain
            },
        }
    }
}

#[derive(Debug, Clone)]
pub struct Feed {
    pub events: Vec<Activity>,
    /// Everything up to here has been looked at.
    pub cursor: Seq,
    pub has_more: bool,
}

impl Feed {
    /// The first page after the cursor that has a wanted event, with those events only.
    pub fn wanted(
        ws: &Workspace,
        mut after: Seq,
        is_wanted: impl Fn(&Activity) -> bool,
    ) -> Result<Self> {
        loop {
            let mut feed = Self::after(ws, after)?;
            feed.events.retain(&is_wanted);
            if !feed.events.is_empty() || !feed.has_more {
                return Ok(feed);
            }
            after = feed.cursor;
        }
    }

    pub fn after(ws: &Workspace, after: Seq) -> Result<Self> {
        ws.store().read(|db| {
            let last = journal::last_seq(db)?;
            if !(0..=last).contains(&after) {
                refuse!(InvalidParams, "{after} is no cursor; the journal runs from 0 to {last}");
            }
            let cursor = last.min(after + PAGE);
            let mut events = in_runs(ws, db, after, cursor)?;
            let said = messages::between(db, after, cursor)?.into_iter();
            events.extend(said.map(|(cursor, event)| Activity::of_said(cursor, event)));
            events.sort_by_key(|event| event.cursor);
            Ok(Self { events, cursor, has_more: cursor < last })
        })
    }
}

fn in_runs(ws: &Workspace, db: &Connection, after: Seq, until: Seq) -> Result<Vec<Activity>> {
    let tail = "WHERE seq > ? AND seq <= ? AND +run_id IS NOT NULL";
    let mut events = Vec::new();
    let mut loaded = HashMap::new();
    for (cursor, event) in journal::select::<Change>(db, tail, [after, until])? {
        let Some(run_id) = event.run else { continue };
        // An agent is not told the words that were undone or removed.
        let run = match loaded.entry(run_id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(runs::load_in(ws, db, run_id)?.without_withdrawn(Erasure::LeftOut)?)
            }
        };
        let text = run.describe(run.event(event.id).map_or(&event, |shared| shared));
        events.push(Activity {
            run_id: Some(run_id),
            test_id: match event.body.targets()[..] {
                [only] => Some(run.name_of(only.entry)),
                _ => None,
            },
            outcome: match &event.body {
                Change::Verdict(recording) => Some(recording.outcome),
                Change::Step { outcome, .. } => Some(*outcome),
                _ => None,
            },
            ..Activity::new(cursor, kind_of(&event.body), event.at, event.actor, text)
        });
    }
    Ok(events)
}

fn kind_of(change: &Change) -> &'static str {
    match change {
        Change::Start(_) => "run_started",
        Change::Pause => "run_paused",
        Change::Resume => "run_resumed",
        Change::Cancel { .. } => "run_cancelled",
        Change::Finalize { .. } => "run_finalized",
        Change::Reopen => "run_reopened",
        Change::Begin { .. } => "case_begun",
        Change::Step { .. } => "step",
        Change::Verdict(_) => "verdict",
        Change::Retest { .. } => "retest",
        Change::Accept { .. } => "verdict_accepted",
        Change::Reject { .. } => "verdict_rejected",
        Change::Note { .. } => "note",
        Change::Attach { .. } => "evidence_added",
        Change::Detach { .. } => "evidence_removed",
        Change::Observe { .. } => "step_observed",
        Change::LinkBug { .. } => "bug_linked",
        Change::Assign { .. } => "assigned",
        Change::Undo { .. } => "undo",
    }
}
