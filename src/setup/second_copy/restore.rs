//! Bringing back what the database lacks. What it has stays, so the result is a union.

use std::collections::HashMap;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::Copies;
use super::archive::Archive;
use super::records::{self, Kind};
use crate::base::blobs;
use crate::base::error::Result;
use crate::base::hash::ContentHash;
use crate::base::project::{Project, files};
use crate::base::store::Durability;
use crate::base::workspace::Workspace;
use crate::manual::runs::{self, RunEvent, RunId};
use crate::team;

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Restored {
    /// Those that were missing, wholly or in part.
    pub runs: usize,
    /// Waivers, decisions and messages.
    pub other_events: usize,
    /// Of automated tests, coverage and security scans.
    pub results: usize,
    pub evidence_files: usize,
}

/// From the project's own copy, and from those of its checkouts that are gone.
pub fn restore(ws: &Workspace, copies: &Copies) -> Result<Restored> {
    let project = ws.project();
    if !copies.has_history_of(project) {
        return Ok(Restored::default());
    }
    let own = copies.own(project);
    own.claim(project)?;
    let mut archive = Archive::open(&own)?;
    archive.catch_up(ws)?;
    for (orphan, _) in copies.orphans_of(project) {
        // Opening gives its tables to a copy that was cut short when it was created.
        drop(Archive::open(&orphan)?);
        archive.take_over(&orphan)?;
    }
    from_archive(ws, &mut archive)
}

pub(super) fn from_archive(ws: &Workspace, archive: &mut Archive) -> Result<Restored> {
    let evidence_files = restore_evidence(ws.project(), archive)?;
    ws.store().write(Durability::Record, |db| {
        // From here on the copy has all that the database has.
        archive.catch_up(ws)?;
        for key in archive.lacking_in(db, Kind::Snapshot)? {
            Kind::Snapshot.insert(db, &archive.record(Kind::Snapshot, &key)?)?;
        }
        let mut restored = Restored { evidence_files, ..restore_events(db, archive)? };
        for kind in [Kind::Execution, Kind::Coverage, Kind::Scan] {
            restored.results += restore_results(db, archive, kind)?;
        }
        // Results have new rows now, and the copy may have lacked some of the teammates'.
        if restored.results > 0 {
            team::compare_again(db)?;
        }
        Ok(restored)
    })
}

fn restore_evidence(project: &Project, archive: &Archive) -> Result<usize> {
    let mut restored = 0;
    for file in archive.folder.evidence_files() {
        let name = file.file_name();
        let target = project.state_dir().join("evidence").join(&name);
        if target.exists() {
            continue;
        }
        let content = files::read(&file.path(), blobs::MAX_BYTES)?;
        if name.to_string_lossy().starts_with(&ContentHash::of(&content).to_string()) {
            files::write_atomically(&target, content)?;
            restored += 1;
        }
    }
    Ok(restored)
}

fn restore_events(db: &Connection, archive: &Archive) -> Result<Restored> {
    #[derive(Deserialize)]
    struct Placed {
        run: Option<RunId>,
    }
    let mut other_events = 0;
    let mut order = Vec::new();
    let mut by_run = HashMap::<RunId, Vec<RunEvent>>::new();
    for key in archive.lacking_in(db, Kind::Event)? {
        let record = archive.record(Kind::Event, &key)?;
        let Some(run) = records::decode::<Placed>(&record)?.run else {
            Kind::Event.insert(db, &record)?;
            other_events += 1;
            continue;
        };
        if !by_run.contains_key(&run) {
            order.push(run);
        }
        by_run.entry(run).or_default().push(records::decode(&record)?);
    }
    for run in &order {
        runs::adopt(db, *run, by_run.remove(run).unwrap_or_default())?;
    }
    Ok(Restored { runs: order.len(), other_events, ..Restored::default() })
}

/// The last row counts as the newest. All are written anew in their order, so that an old pass
/// which comes back cannot hide a failure that was recorded since.
fn restore_results(db: &Connection, archive: &Archive, kind: Kind) -> Result<usize> {
    let lacking = archive.lacking_in(db, kind)?.len();
    if lacking > 0 {
        kind.clear(db)?;
        for key in archive.keys(kind)? {
            kind.insert(db, &archive.record(kind, &key)?)?;
        }
    }
    Ok(lacking)
}
