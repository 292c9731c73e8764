//! Records what people and agents do with suggestions. Each act is an event in the journal.

mod approval;
mod lessons;
mod proposal;
mod verify;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

pub use self::approval::approve;
pub use self::proposal::{choices, propose};
pub use self::verify::{has_rerun, rerun_commands, verify};
use super::broken::Fix;
use super::source::{Anchor, Wording};
use super::store::{self, Baseline};
use super::suggestion::{State, Subject, Suggestion, SuggestionId};
use crate::base::actor::Actor;
use crate::base::error::{Result, refuse};
use crate::base::store::journal::{self, Event, EventId};
use crate::base::store::{Durability, Json};
use crate::base::workspace::Workspace;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", content = "data")]
enum Act {
    #[serde(rename = "healing_approved.v1")]
    Approved(Vec<Before>),
    #[serde(rename = "healing_rejected.v1")]
    Rejected(Vec<Before>),
    #[serde(rename = "healing_changed.v1")]
    Changed(Vec<Before>),
    #[serde(rename = "healing_undone.v1")]
    Undone(Vec<SuggestionId>),
}

/// All that it takes to undo an act on one suggestion.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Before {
    id: SuggestionId,
    revision: Option<EventId>,
    fix: Option<Fix>,
    baseline: Option<Baseline>,
    /// This is the expression that was written, and what stood there.
    edit: Option<(Anchor, Wording)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    in_recording: Option<super::recorded::Edit>,
}

impl Before {
    fn of(suggestion: &Suggestion) -> Self {
        let Suggestion { id, revision, .. } = *suggestion;
        Self {
            id,
            revision,
            fix: suggestion.fix().cloned(),
            baseline: None,
            edit: None,
            in_recording: None,
        }
    }
}

/// Whether this is the body of an act on the board.
pub fn is_act(body: &serde_json::Value) -> bool {
    Act::deserialize(body).is_ok()
}

pub(super) fn is_undone(db: &Connection, act: Option<EventId>) -> Result<bool> {
    let mut query = db.prepare_cached(
        "SELECT 1 FROM events
         WHERE run_id IS NULL AND kind = 'healing_undone.v1' AND supersedes ->> 0 = ?",
    )?;
    Ok(query.exists([act])?)
}

fn append(
    db: &Connection,
    actor: &Actor,
    act: Act,
    supersedes: Vec<EventId>,
) -> Result<Event<Act>> {
    let id = EventId::random();
    let at = journal::now();
    let actor = actor.clone();
    let event = Event { id, run: None, clock: 0, at, actor, supersedes, body: act };
    journal::append(db, &event)?;
    Ok(event)
}

fn pending(db: &Connection, id: SuggestionId) -> Result<Suggestion> {
    let suggestion = store::get(db, id)?;
    if suggestion.state != State::Pending {
        let by = suggestion
            .decided
            .as_ref()
            .map(|(actor, _)| format!(" by {actor}"))
            .unwrap_or_default();
        refuse!(
            InvalidTransition,
            "{} is already {}{by}",
            suggestion.title(),
            suggestion.state.name()
        );
    }
    Ok(suggestion)
}

fn require_person(actor: &Actor) -> Result<()> {
    if !actor.is_person() {
        refuse!(
            NotAllowed,
            "only a person decides on a suggestion, on the console's Healing screen"
        );
    }
    Ok(())
}

fn decide(
    db: &Connection,
    actor: &Actor,
    act: Act,
    state: State,
    all: &mut [Suggestion],
) -> Result<EventId> {
    let event = append(db, actor, act, Vec::new())?;
    lessons::learn(db, &event, all)?;
    for suggestion in all {
        suggestion.state = state;
        suggestion.revision = Some(event.id);
        suggestion.decided = Some((actor.clone(), event.at));
        store::put(db, suggestion)?;
    }
    Ok(event.id)
}

pub fn reject(ws: &Workspace, actor: &Actor, ids: &[SuggestionId]) -> Result<()> {
    require_person(actor)?;
    ws.store().write(Durability::Record, |db| {
        let mut all = ids.iter().map(|&id| pending(db, id)).collect::<Result<Vec<_>>>()?;
        decide(
            db,
            actor,
            Act::Rejected(all.iter().map(Before::of).collect()),
            State::Rejected,
            &mut all,
        )
        .map(drop)
    })
}

/// Makes a suggestion pending again, as it was before the event, unless it has changed since.
fn restore(db: &Connection, before: &Before, event: EventId, what: &str) -> Result<()> {
    let mut suggestion = store::get(db, before.id)?;
    if suggestion.revision != Some(event) {
        refuse!(UndoRefused, "somebody has changed {} since your {what}", suggestion.title());
    }
    match &mut suggestion.subject {
        Subject::Locator(broken) => broken.fix.clone_from(&before.fix),
        subject if suggestion.state == State::Approved => {
            store::set_baseline(db, &subject.key(), before.baseline.as_ref())?;
        }
        _ => {}
    }

    suggestion.state = State::Pending;
    suggestion.revision = before.revision;
    suggestion.decided = None;
    suggestion.verification = None;
    store::put(db, &suggestion)
}

/// Reverses the actor's decision on `preferred`, or else their last act that still stands. Returns
/// what it was, and on which suggestions.
pub fn undo(
    ws: &Workspace,
    actor: &Actor,
    preferred: Option<&Suggestion>,
) -> Result<(&'static str, Vec<SuggestionId>)> {
    let tail = "WHERE run_id IS NULL AND actor = ?
                  AND kind IN ('healing_approved.v1', 'healing_rejected.v1', 'healing_changed.v1')
                  AND id NOT IN (SELECT supersedes ->> 0 FROM events
                                 WHERE run_id IS NULL AND kind = 'healing_undone.v1')
                ORDER BY id IS ? DESC, seq DESC LIMIT 1";
    let decision =
        preferred.filter(|shown| shown.state != State::Pending).and_then(|shown| shown.revision);
    approval::with_files(ws, |db, files| {
        let Some((_, event)) = journal::select::<Act>(db, tail, (Json(actor), decision))?.pop()
        else {
            refuse!(UndoRefused, "you have no decision on this board to undo");
        };
        let (what, befores) = match event.body {
            Act::Approved(befores) => ("approval", befores),
            Act::Rejected(befores) => ("rejection", befores),
            Act::Changed(befores) => ("change", befores),
            Act::Undone(_) => ("undo", Vec::new()),
        };
        for before in &befores {
            restore(db, before, event.id, what)?;
        }
        let edits = befores.iter().filter_map(|before| before.edit.clone()).collect::<Vec<_>>();
        files.rewrite(&edits)?;
        let in_recordings = befores.iter().filter_map(|before| before.in_recording.clone());
        files.rewrite_recordings(&Vec::from_iter(in_recordings))?;
        let ids: Vec<_> = befores.iter().map(|before| before.id).collect();
        let undone = append(db, actor, Act::Undone(ids.clone()), vec![event.id])?;
        lessons::learn(db, &undone, &[])?;
        files.go_with(undone.id)?;
        Ok((what, ids))
    })
}
