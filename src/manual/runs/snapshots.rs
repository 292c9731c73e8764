//! Cases as a run saw them, stored by hash.

use rusqlite::{Connection, params};

use super::plan::Entry;
use crate::base::error::{Error, Result};
use crate::base::hash::ContentHash;
use crate::base::project::secrets::Secrets;
use crate::base::store::{Durability, Json};
use crate::base::workspace::Workspace;
use crate::manual::cases::Case;

/// A batch is small enough that a large run's start never keeps a tester's verdict waiting.
const BATCH: usize = 250;

pub fn encode(case: &Case) -> Result<String> {
    serde_json::to_string(case).map_err(Error::internal)
}

/// The commit that refers to them syncs the same log, so they need no sync of their own.
pub fn save(ws: &Workspace, bodies: &[String]) -> Result<Vec<ContentHash>> {
    let hashes: Vec<_> = bodies.iter().map(ContentHash::of).collect();
    for (hashes, bodies) in hashes.chunks(BATCH).zip(bodies.chunks(BATCH)) {
        ws.store().write(Durability::Cache, |db| {
            let mut insert = db.prepare_cached("INSERT OR IGNORE INTO snapshots VALUES (?, ?)")?;
            for (hash, body) in hashes.iter().zip(bodies) {
                insert.execute(params![hash, body])?;
            }
            Ok(())
        })?;
    }
    Ok(hashes)
}

const SELECT: &str = "SELECT body FROM snapshots WHERE hash = ?";

pub fn exists(db: &Connection, hash: ContentHash) -> Result<bool> {
    Ok(db.prepare_cached("SELECT 1 FROM snapshots WHERE hash = ?")?.exists([hash])?)
}

/// The stored JSON as it may leave this machine: byte for byte, unless it has a secret.
pub fn masked_body(db: &Connection, hash: ContentHash, secrets: &Secrets) -> Result<String> {
    let body: String = db.prepare_cached(SELECT)?.query_row([hash], |row| row.get(0))?;
    let mut case = serde_json::from_str(&body).map_err(Error::internal)?;
    Ok(if secrets.hide_in_json(&mut case) { case.to_string() } else { body })
}

/// The entry's text, with its data row filled in.
pub fn case(db: &Connection, entry: &Entry) -> Result<Case> {
    let Json::<Case>(case) =
        db.prepare_cached(SELECT)?.query_row([entry.snapshot], |row| row.get(0))?;
    Ok(match entry.row {
        Some(row) => case.for_row(row),
        None => case,
    })
}
