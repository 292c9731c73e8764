//! What people and agents do with suggestions. Each act is an event in the journal.

mod approval;
mod lessons;
mod verify;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

pub use self::approval::approve;
pub use self::verify::{has_rerun, rerun_commands, verify};
use super::source::{self, Anchor, Wording};
use super::store::{self, Baseline};
use super::suggestion::{Fix, State, Subject, Suggestion, SuggestionId};
use super::{page, rank};
use crate::actor::Actor;
use crate::error::{Result, refuse};
use crate::store::journal::{self, Event, EventId};
use crate::store::{Durability, Json};
use crate::text;
use crate::workspace::Workspace;

const MAX_REASON_CHARS: usize = 400;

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
    /// The expression that was written, and what stood there.
    edit: Option<(Anchor, Wording)>,
}

impl Before {
    fn of(suggestion: &Suggestion) -> Self {
        let Suggestion { id, revision, .. } = *suggestion;
        Self { id, revision, fix: suggestion.fix().cloned(), baseline: None, edit: None }
    }
}

fn append(
    db: &Connection,
    actor: &Actor,
    act: Act,
    supersedes: Vec<EventId>,
) -> Result<Event<Act>> {
    let (id, at, actor) = (EventId::random(), journal::now(), actor.clone());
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
        (suggestion.state, suggestion.revision) = (state, Some(event.id));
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

/// Puts another selector in a suggestion, if it finds exactly one fitting element on the stored
/// page. An agent's never replaces a person's.
pub fn propose(
    ws: &Workspace,
    actor: &Actor,
    id: SuggestionId,
    typed: &str,
    reason: Option<&str>,
) -> Result<Suggestion> {
    let (page, mut fix) = ws.store().read(|db| checked_fix(db, &pending(db, id)?, typed))?;
    let reason = reason
        .map(|reason| text::one_line(reason).chars().take(MAX_REASON_CHARS).collect::<String>());
    (fix.by, fix.reasons) = (Some(actor.clone()), Vec::from_iter(reason.and_then(text::non_blank)));
    ws.store().write(Durability::Record, |db| {
        let mut suggestion = pending(db, id)?;
        let chosen_by =
            suggestion.fix().and_then(|fix| fix.by.as_ref()).filter(|by| by.is_person());
        if let Some(person) = chosen_by.filter(|_| !actor.is_person()) {
            refuse!(
                NotAllowed,
                "{person} has chosen this selector; tell them yours with post_message"
            );
        }
        let event = append(db, actor, Act::Changed(vec![Before::of(&suggestion)]), Vec::new())?;
        lessons::learn(db, &event, std::slice::from_ref(&suggestion))?;
        suggestion.revision = Some(event.id);
        match &mut suggestion.subject {
            Subject::Locator(broken) if broken.page == page => broken.fix = Some(fix),
            _ => refuse!(SourceChanged, "a new run has just replaced the stored page; try again"),
        }
        store::put(db, &suggestion)?;
        Ok(suggestion)
    })
}

fn checked_fix(
    db: &Connection,
    suggestion: &Suggestion,
    typed: &str,
) -> Result<(crate::hash::ContentHash, Fix)> {
    let Some(broken) = suggestion.broken() else {
        refuse!(InvalidParams, "a timing or visual suggestion has no selector to change");
    };
    let locator = source::typed_locator(typed)?;
    let page = store::page(db, broken.page)?;
    let element = page.element(page.only(&locator)?);
    if let Some(old) = broken.old.as_ref().filter(|old| !old.kind().may_become(element.kind())) {
        refuse!(
            InvalidSelector,
            "it finds {}, which cannot stand in for {}",
            element.summary(),
            old.summary()
        );
    }
    let is_rejected = |known: &Suggestion| {
        known.state == State::Rejected
            && known.broken().is_some_and(|known| known.origin.place().0 == broken.origin.place().0)
            && known.fix().is_some_and(|fix| fix.locator == locator)
    };
    if store::about(db, &suggestion.subject.key())?.iter().any(is_rejected) {
        refuse!(InvalidSelector, "{locator} was rejected for this locator; choose another element");
    }
    let mut ranked = broken.fix.iter().chain(&broken.runners_up);
    let confidence =
        ranked.find(|fix| fix.element.xpath == element.xpath).and_then(|fix| fix.confidence);
    let is_doubted = confidence.is_none_or(|confidence| confidence < rank::THRESHOLD);
    let doubts =
        Vec::from_iter(is_doubted.then(|| "the ranking did not choose this element".into()));
    let stability = page::stability(&locator);
    Ok((
        broken.page,
        Fix { locator, stability, element, confidence, reasons: Vec::new(), doubts, by: None },
    ))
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
    let decision = preferred.filter(|one| one.state != State::Pending).and_then(|one| one.revision);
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
            let mut suggestion = store::get(db, before.id)?;
            if suggestion.revision != Some(event.id) {
                refuse!(
                    UndoRefused,
                    "somebody has changed {} since your {what}",
                    suggestion.title()
                );
            }
            match &mut suggestion.subject {
                Subject::Locator(broken) => broken.fix.clone_from(&before.fix),
                subject if suggestion.state == State::Approved => {
                    store::set_baseline(db, &subject.key(), before.baseline.as_ref())?;
                }
                _ => {}
            }
            let (state, revision) = (State::Pending, before.revision);
            store::put(
                db,
                &Suggestion { state, revision, decided: None, verification: None, ..suggestion },
            )?;
        }
        let edits = befores.iter().filter_map(|before| before.edit.clone()).collect::<Vec<_>>();
        files.rewrite(&edits)?;
        let ids: Vec<_> = befores.iter().map(|before| before.id).collect();
        let undone = append(db, actor, Act::Undone(ids.clone()), vec![event.id])?;
        lessons::learn(db, &undone, &[])?;
        files.go_with(undone.id)?;
        Ok((what, ids))
    })
}

/// The elements that an agent may choose from: the stored page's controls, then its other
/// elements that have a text, each with its best locator.
pub fn choices(
    ws: &Workspace,
    suggestion: &Suggestion,
    offset: usize,
    limit: usize,
) -> Result<(Vec<(super::Element, String)>, usize)> {
    let Some(broken) = suggestion.broken() else { return Ok((Vec::new(), 0)) };
    let page = ws.store().read(|db| store::page(db, broken.page))?;
    let found = page.candidates(&page.snapshot.marks);
    let mut all: Vec<_> = found.nodes.into_iter().zip(found.elements).collect();
    all.retain(|(_, element)| element.kind().is_control() || !element.caption().is_empty());
    all.sort_by_key(|(_, element)| !element.kind().is_control());
    let total = all.len();
    let choice = |(node, element)| {
        let best = page.offers(node, &page.snapshot.marks, false).into_iter().next();
        (element, best.map(|locator| locator.to_string()).unwrap_or_default())
    };
    Ok((all.into_iter().skip(offset).take(limit).map(choice).collect(), total))
}
