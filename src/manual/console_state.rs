//! What the console keeps for a tester until next time: their place in each run, and drafts.

use std::collections::HashMap;

use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::hash::ContentHash;
use crate::base::project::secrets::Secrets;
use crate::base::store::{Durability, Json, journal};
use crate::base::workspace::Workspace;
use crate::manual::runs::{AttemptRef, EventId, RunId, history};

/// Part of the stored format.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub target: AttemptRef,
    /// Steps count from 1.
    pub step: usize,
    /// The time spent on this attempt so far.
    pub spent_ms: u64,
    /// Whether its note was open.
    pub is_writing: bool,
}

/// What a draft belongs to. Part of the stored format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Note(RunId, AttemptRef),
    Bug(RunId, AttemptRef),
    /// What happened in several cases that are about to be failed together.
    Failures(RunId),
    Answer(EventId),
    Message,
    NewCase,
    /// The edited text of a case, by the hash of its address and the text that it began with.
    CaseText(ContentHash),
    Charter,
    /// Typed after a refused key, where no case was on screen.
    Unplaced,
}

pub type Drafts = HashMap<Subject, String>;

pub fn drafts(ws: &Workspace, user: &str) -> Result<Drafts> {
    ws.store().read(|db| {
        let mut query = db.prepare_cached("SELECT subject, text FROM drafts WHERE user = ?")?;
        let rows = query.query_map([user], |row| Ok((row.get::<_, Json<_>>(0)?.0, row.get(1)?)))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    })
}

pub fn place(ws: &Workspace, user: &str, run: RunId) -> Result<Option<Place>> {
    ws.store().read(|db| {
        let mut query =
            db.prepare_cached("SELECT place FROM places WHERE user = ? AND run_id = ?")?;
        Ok(query.query_row(params![user, run], |row| Ok(row.get::<_, Json<_>>(0)?.0)).optional()?)
    })
}

/// The active run that this person was last in or, if they were in none, the newest.
pub fn run_to_resume(ws: &Workspace, user: &str) -> Result<Option<RunId>> {
    ws.store().read(|db| {
        let mut query = db.prepare_cached(
            "SELECT run_id FROM places JOIN runs ON runs.id = run_id
             WHERE user = ? AND status IN ('running', 'paused') ORDER BY used_ms DESC LIMIT 1",
        )?;
        match query.query_row([user], |row| row.get(0)).optional()? {
            Some(run) => Ok(Some(run)),
            None => {
                Ok(history::active(db)?.iter().find(|run| run.is_open_to(user)).map(|run| run.id))
            }
        }
    })
}

pub fn save_place(ws: &Workspace, user: &str, run: RunId, place: Place) -> Result<()> {
    ws.store().write(Durability::Cache, |db| {
        db.prepare_cached("INSERT OR REPLACE INTO places VALUES (?, ?, ?, ?)")?
            .execute(params![user, run, journal::now().as_millisecond(), Json(place)])?;
        Ok(())
    })
}

/// What one console did to a draft since it last read or saved it.
#[derive(Clone)]
pub struct DraftEdit {
    pub subject: Subject,
    pub before: String,
    pub after: String,
}

/// A console replaces only its own lines, so what another console of the same user has typed
/// stays. An empty draft is removed.
pub fn save_drafts(ws: &Workspace, user: &str, edits: &[DraftEdit]) -> Result<()> {
    let secrets = Secrets::of(ws.project());
    ws.store().write(Durability::Cache, |db| {
        for DraftEdit { subject, before, after } in edits {
            let stored: Option<String> = db
                .prepare_cached("DELETE FROM drafts WHERE user = ? AND subject = ? RETURNING text")?
                .query_row(params![user, Json(subject)], |row| row.get(0))
                .optional()?;
            let stored = stored.unwrap_or_default();
            let text = with_lines_replaced(
                &secrets.hide(&stored),
                &secrets.hide(before),
                &secrets.hide(after),
            );
            if !text.trim().is_empty() {
                db.prepare_cached("INSERT INTO drafts VALUES (?, ?, ?)")?.execute(params![
                    user,
                    Json(subject),
                    text
                ])?;
            }
        }
        Ok(())
    })
}

/// Where the old lines are no longer there, the new ones go at the end.
fn with_lines_replaced(text: &str, old: &str, new: &str) -> String {
    fn lines(text: &str) -> Vec<&str> {
        if text.is_empty() { Vec::new() } else { text.split('\n').collect() }
    }
    let mut all = lines(text);
    let old = lines(old);
    let start = (0..all.len()).rfind(|&start| !old.is_empty() && all[start..].starts_with(&old));
    let place = start.map_or(all.len()..all.len(), |start| start..start + old.len());
    all.splice(place, lines(new));
    all.join("\n")
}
