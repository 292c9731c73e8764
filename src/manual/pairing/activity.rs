//! The journal as a feed for agents: everything after a cursor, in order.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use jiff::Timestamp;
use rusqlite::Connection;
use serde::Serialize;

use super::messages::{self, Message, MessageKind, Said};
use crate::base::actor::Actor;
use crate::base::error::{Result, refuse};
use crate::base::store::journal::{self, Seq};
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
}

#[derive(Debug, Clone)]
pub struct Feed {
    pub events: Vec<Activity>,
    /// Everything up to here has been looked at.
    pub cursor: Seq,
    pub has_more: bool,
}

impl Feed {
    pub fn after(ws: &Workspace, after: Seq) -> Result<Self> {
        ws.store().read(|db| {
            let last = journal::last_seq(db)?;
            if !(0..=last).contains(&after) {
                refuse!(InvalidParams, "{after} is no cursor; the journal runs from 0 to {last}");
            }
            let cursor = last.min(after + PAGE);
            let mut events = in_runs(ws, db, after, cursor)?;
            events.extend(in_messages(db, after, cursor)?);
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
        events.push(Activity {
            cursor,
            kind: kind_of(&event.body),
            text: run.describe(run.event(event.id).map_or(&event, |shared| shared)),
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
            question_id: None,
            at: event.at,
            actor: event.actor,
        });
    }
    Ok(events)
}

fn in_messages(db: &Connection, after: Seq, until: Seq) -> Result<Vec<Activity>> {
    let events = messages::between(db, after, until)?.into_iter().map(|(cursor, event)| {
        let question_id = match event.body {
            Said::Message { .. } => None,
            Said::Question { .. } => Some(event.id),
            Said::Answer { question, .. } => Some(question),
        };
        let Message { at, actor, text, kind, .. } = event.into();
        let kind = match kind {
            MessageKind::Message => "message",
            MessageKind::Question => "question",
            MessageKind::Answer => "answer",
        };
        Activity {
            cursor,
            kind,
            at,
            actor,
            text,
            run_id: None,
            test_id: None,
            outcome: None,
            question_id,
        }
    });
    Ok(events.collect())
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
