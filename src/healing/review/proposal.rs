//! Proposes another selector for a broken locator.

use rusqlite::Connection;

use super::{Act, Before, append, lessons, pending};
use crate::base::actor::Actor;
use crate::base::error::{Result, refuse};
use crate::base::hash::ContentHash;
use crate::base::store::Durability;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::healing::broken::{Break, Fix};
use crate::healing::element::Element;
use crate::healing::suggestion::{State, Subject, Suggestion, SuggestionId};
use crate::healing::{rank, source, store};

const MAX_REASON_CHARS: usize = 400;

/// Returns the elements that an agent may choose from: the stored page's controls, then its other
/// elements that have a text, each with its best locator.
pub fn choices(
    ws: &Workspace,
    suggestion: &Suggestion,
    offset: usize,
    limit: usize,
) -> Result<(Vec<(Element, String)>, usize)> {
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
    fix.by = Some(actor.clone());
    fix.reasons = Vec::from_iter(reason.and_then(text::non_blank));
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
) -> Result<(ContentHash, Fix)> {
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

    let (file, _) = broken.origin.place();
    let is_in_file = |other: &Break| {
        let (other_file, _) = other.origin.place();
        other_file == file
    };

    let is_rejected = |known: &Suggestion| {
        known.state == State::Rejected
            && known.broken().is_some_and(is_in_file)
            && known.fix().is_some_and(|fix| fix.locator == locator)
    };

    if store::about(db, &suggestion.subject.key())?.iter().any(is_rejected) {
        refuse!(InvalidSelector, "{locator} was rejected for this locator; choose another element");
    }

    let mut ranked = broken.fix.iter().chain(&broken.runners_up);
    let confidence =
        ranked.find(|fix| fix.element.xpath == element.xpath).and_then(|fix| fix.confidence);
    let is_doubted = confidence.is_none_or(|confidence| confidence < rank::THRESHOLD);
    let mut doubts = Vec::new();
    if is_doubted {
        doubts.push("the ranking did not choose this element".into());
    }
    Ok((broken.page, Fix { doubts, ..Fix::new(locator, element, confidence) }))
}
