//! Keeps suggestions, their pages and baselines in the database.

use rusqlite::{Connection, OptionalExtension, Params, params};
use serde::{Deserialize, Serialize};

use super::page::{Page, Snapshot};
use super::rank::Verdict;
use super::suggestion::{Layer, State, Suggestion, SuggestionId};
use crate::base::blobs::Evidence;
use crate::base::error::{Code, Error, Result, refuse};
use crate::base::hash::ContentHash;
use crate::base::store::{Json, text_column};
use crate::base::workspace::Workspace;

text_column!(SuggestionId, |text: &str| text.parse().map(SuggestionId));

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Baseline {
    ResponseMs(u32),
    Image(Evidence),
}

fn select(db: &Connection, tail: &str, params: impl Params) -> Result<Vec<Suggestion>> {
    let mut query = db.prepare_cached(&format!("SELECT body FROM suggestions {tail}"))?;
    let rows = query.query_map(params, |row| row.get(0).map(|Json(suggestion)| suggestion))?;
    Ok(rows.collect::<Result<_, _>>()?)
}

pub fn about(db: &Connection, subject: &str) -> Result<Vec<Suggestion>> {
    select(db, "WHERE subject = ? ORDER BY rowid", [subject])
}

/// Returns the suggestions about the locators in one source file.
pub fn in_file(db: &Connection, file: &str) -> Result<Vec<Suggestion>> {
    let tail = "WHERE ? IN (body ->> '$.subject.locator.origin.written.file',
                            body ->> '$.subject.locator.origin.elsewhere.file',
                            body ->> '$.subject.locator.origin.recorded.file')
                ORDER BY rowid";
    select(db, tail, [file])
}

pub fn in_state(db: &Connection, state: State) -> Result<Vec<Suggestion>> {
    select(db, "WHERE state = ? ORDER BY rowid", [state.name()])
}

/// Lists the pending ones first, by confidence; then the others, the newest decision first.
pub fn list(ws: &Workspace) -> Result<Vec<Suggestion>> {
    let mut all = ws.store().read(|db| select(db, "ORDER BY rowid", []))?;
    all.sort_by_key(|suggestion| {
        let sureness = match suggestion.fix() {
            Some(fix) if fix.by.is_none() => {
                let unranked = if fix.is_sure { 1.0 } else { 0.0 };
                (fix.confidence.unwrap_or(unranked) * 1e6) as i32
            }
            Some(_) => 0,
            None => -1,
        };
        let decided_at = suggestion.decided.as_ref().map(|(_, at)| std::cmp::Reverse(*at));
        let needs_thought =
            suggestion.broken().is_some_and(|broken| broken.verdict != Verdict::Match);
        (
            suggestion.state != State::Pending,
            decided_at,
            suggestion.layer(),
            needs_thought,
            -sureness,
        )
    });
    Ok(all)
}

/// Lists the suggestions that are in one state and, if a layer is given, of that layer.
pub fn list_in(ws: &Workspace, state: State, layer: Option<Layer>) -> Result<Vec<Suggestion>> {
    let mut suggestions = list(ws)?;
    suggestions.retain(|suggestion| {
        suggestion.state == state && layer.is_none_or(|layer| suggestion.layer() == layer)
    });
    Ok(suggestions)
}

pub fn count_pending(ws: &Workspace) -> Result<usize> {
    ws.store().read(|db| {
        let mut query = db.prepare_cached("SELECT count(*) FROM suggestions WHERE state = ?")?;
        Ok(query.query_row([State::Pending.name()], |row| row.get::<_, u32>(0))? as usize)
    })
}

pub fn known(db: &Connection, id: SuggestionId) -> Result<Option<Suggestion>> {
    Ok(select(db, "WHERE id = ?", [id])?.pop())
}

pub fn get(db: &Connection, id: SuggestionId) -> Result<Suggestion> {
    known(db, id)?.ok_or_else(|| Code::SuggestionNotFound.error(format!("no suggestion {id}")))
}

/// Finds a suggestion by its id, or by the id's first digits.
pub fn find(ws: &Workspace, id: &str) -> Result<Suggestion> {
    let tail = "WHERE substr(id, 1, length(?1)) = ?1 LIMIT 2";
    let mut found = ws.store().read(|db| select(db, tail, [id]))?;
    match found.pop() {
        Some(suggestion) if found.is_empty() && !id.is_empty() => Ok(suggestion),
        Some(_) => {
            refuse!(AmbiguousId, "`{id}` does not single out a suggestion; give its whole id")
        }
        None => {
            refuse!(SuggestionNotFound, "no suggestion `{id}`; list the suggestions for their ids")
        }
    }
}

pub fn put(db: &Connection, suggestion: &Suggestion) -> Result<()> {
    let Suggestion { id, state, subject, .. } = suggestion;
    let page = suggestion.broken().map(|broken| broken.page);
    db.prepare_cached(
        "INSERT INTO suggestions (id, state, subject, page, body) VALUES (?1, ?2, ?3, ?4, ?5)
         ON CONFLICT (id) DO UPDATE SET state = ?2, subject = ?3, page = ?4, body = ?5",
    )?
    .execute(params![id, state.name(), subject.key(), page, Json(suggestion)])?;
    Ok(())
}

/// A snapshot as it is stored.
pub struct StoredPage {
    pub hash: ContentHash,
    pub(super) body: String,
}

impl StoredPage {
    pub fn of(snapshot: &Snapshot) -> Result<Self> {
        let body = serde_json::to_string(snapshot).map_err(Error::internal)?;
        Ok(Self { hash: ContentHash::of(&body), body })
    }

    pub fn put(&self, db: &Connection) -> Result<()> {
        let mut insert = db.prepare_cached("INSERT OR IGNORE INTO broken_pages VALUES (?, ?)")?;
        insert.execute(params![self.hash, self.body])?;
        Ok(())
    }
}

pub fn page(db: &Connection, hash: ContentHash) -> Result<Page> {
    let mut query = db.prepare_cached("SELECT body FROM broken_pages WHERE hash = ?")?;
    let Json(snapshot) = query.query_row([hash], |row| row.get::<_, Json<Snapshot>>(0))?;
    Page::new(snapshot)
}

pub fn forget_unused_pages(db: &Connection) -> Result<()> {
    Ok(db.execute_batch(
        "DELETE FROM broken_pages
         WHERE hash NOT IN (SELECT page FROM suggestions WHERE page IS NOT NULL)",
    )?)
}

pub fn baseline(db: &Connection, subject: &str) -> Result<Option<Baseline>> {
    let mut query = db.prepare_cached("SELECT body FROM baselines WHERE subject = ?")?;
    Ok(query.query_row([subject], |row| row.get(0)).optional()?.map(|Json(baseline)| baseline))
}

pub fn baselines(db: &Connection) -> Result<Vec<(String, Baseline)>> {
    let mut query = db.prepare_cached("SELECT subject, body FROM baselines ORDER BY subject")?;
    let rows = query.query_map([], |row| Ok((row.get(0)?, row.get::<_, Json<_>>(1)?.0)))?;
    Ok(rows.collect::<Result<_, _>>()?)
}

pub fn set_baseline(db: &Connection, subject: &str, baseline: Option<&Baseline>) -> Result<()> {
    db.prepare_cached("DELETE FROM baselines WHERE subject = ?")?.execute([subject])?;
    if let Some(baseline) = baseline {
        let mut insert = db.prepare_cached("INSERT INTO baselines VALUES (?, ?)")?;
        insert.execute(params![subject, Json(baseline)])?;
    }
    Ok(())
}

/// Makes the pending suggestion about a response or a look say what was last measured. With
/// `None`, there is nothing left to review.
pub fn keep_current(
    db: &Connection,
    key: &str,
    new: Option<Suggestion>,
) -> Result<Option<Suggestion>> {
    let pending = about(db, key)?.into_iter().find(|known| known.state == State::Pending);
    let current = match (pending, new) {
        (Some(pending), Some(new)) => Suggestion { id: pending.id, ..new },
        (Some(pending), None) => Suggestion { state: State::Obsolete, ..pending },
        (None, Some(new)) => new,
        (None, None) => return Ok(None),
    };
    put(db, &current)?;
    Ok(Some(current).filter(|current| current.state == State::Pending))
}
