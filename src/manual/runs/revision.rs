//! Retesting a case with the text that it has been edited to since its run began.

use super::plan::{Entry, Revision};
use super::{renames, snapshots};
use crate::base::error::{Result, refuse};
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, Case};

/// Whether the case now tells the entry's tester something other than it did `then`.
pub fn asks_otherwise(now: &Case, entry: &Entry, then: &Case) -> bool {
    let now = entry.row.map_or_else(|| now.clone(), |row| now.for_row(row));
    now.title != then.title
        || now.steps != then.steps
        || now.data != then.data
        || now.texts().ne(then.texts())
}

/// Stores the case's present text, for a retest to name. Gives `None` if it is the entry's own.
pub fn revision(ws: &Workspace, entry: &Entry) -> Result<Option<Revision>> {
    cases::refresh(ws)?;
    let successor = ws.store().read(|db| renames::successor(db, entry))?;
    let key = successor.map_or_else(|| entry.key.clone(), |successor| successor.key);
    let Some(now) = cases::load(ws, &key)? else {
        refuse!(TestNotFound, "the file of {key} is gone or broken, so it has no edited text");
    };
    let now = Case { key: entry.key.clone(), ..now };
    if entry.row.is_some() != (now.row_count() > 0) || entry.row > Some(now.row_count()) {
        refuse!(InvalidParams, "{key} has other data rows now; start a new run of it");
    }

    if !asks_otherwise(&now, entry, &ws.store().read(|db| snapshots::case(db, entry))?) {
        return Ok(None);
    }
    let title = entry.row.map_or_else(|| now.title.clone(), |row| now.for_row(row).title);
    let saved = snapshots::save(ws, &[snapshots::encode(&now)?])?.pop();
    Ok(saved.map(|snapshot| Revision { title, snapshot, step_count: now.steps.len() }))
}
