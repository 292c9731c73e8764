//! Purging the files in `.testdeck/`: evidence, logs, reports and bundles.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rusqlite::Connection;

use super::Cleaning;
use crate::base::blobs;
use crate::base::encoding;
use crate::base::error::{IoContext, Result};
use crate::base::hash::ContentHash;
use crate::base::project::files::{self, MIB};
use crate::base::project::secrets::Secrets;
use crate::base::workspace::Workspace;
use crate::manual::bundle::{self, Bundle};
use crate::manual::runs::file_names::file_stem;
use crate::manual::runs::{self, Change, Run, redaction};
use crate::reports;
use crate::services::jobs;

const MAX_FILE_BYTES: u64 = 512 * MIB;

/// The files directly in the folder that have a wanted name.
pub fn named(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let wanted = entries.filter(|entry| is_wanted(&entry.file_name().to_string_lossy()));
    let files = wanted.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    files.map(|entry| entry.path()).collect()
}

pub fn delete(path: &Path) -> Result<()> {
    match files::remove(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.while_trying("remove", path),
    }
}

pub fn clean_bug_drafts(ws: &Workspace, cleaning: &Cleaning) -> Result<()> {
    let folder = reports::directory(ws.project()).join("bugs");
    for path in named(&folder, |name| name.contains(&cleaning.before.id.short())) {
        let bytes = files::read(&path, MAX_FILE_BYTES)?;
        let draft = encoding::decode(&bytes).lossy();
        let scrubbed = cleaning.scrub(&draft);
        if scrubbed != draft {
            files::write_atomically(&path, scrubbed)?;
        }
    }
    Ok(())
}

/// Replaces the run's reports and bundles. Returns a line for each bundle that had to stay.
pub fn write_anew(ws: &Workspace, run: &Run) -> Result<Vec<String>> {
    let stem = file_stem(run);
    let written = |start: &str| {
        !named(&reports::directory(ws.project()), |name| name.starts_with(start)).is_empty()
    };
    if written(&format!("{stem}.")) {
        reports::write_all(ws, run)?;
    }
    if written(&format!("{stem}_audit")) {
        reports::write_audit(ws, run)?;
    }

    let mut left = Vec::new();
    for path in named(&bundle::directory(ws.project()), |name| name.starts_with(&stem)) {
        // The bundle is closed before it is replaced, as Windows demands.
        let why = match Bundle::open(ws, &path).map(|bundle| bundle.adds_to(run)) {
            Ok(true) => Some("it has changes that are not merged".into()),
            Ok(false) => bundle::export(ws, run, &path).err().map(|error| error.message),
            Err(error) => Some(error.message),
        };
        left.extend(why.map(|why| format!("{}: {why}", ws.project().relative(&path))));
    }
    Ok(left)
}

/// Masks the logs of ended jobs, and the reports that are text.
pub fn hide_secrets(ws: &Workspace, secrets: &Secrets) -> Result<()> {
    let ended = jobs::every(ws)?.into_iter().filter(|job| job.state.has_ended());
    let logs = ended.map(|job| jobs::log_path(ws.project(), job.id)).filter(|log| log.is_file());
    let folder = reports::directory(ws.project());
    let reports = named(&folder, |name| !name.ends_with(".pdf"));
    for path in logs.chain(reports).chain(named(&folder.join("bugs"), |_| true)) {
        if let Cow::Owned(hidden) = secrets.hide_in_file(&files::read(&path, MAX_FILE_BYTES)?) {
            files::write_atomically(&path, hidden)?;
        }
    }
    Ok(())
}

/// The files that were removed or have a secret, unless something still shows them.
pub fn unwanted_evidence(
    ws: &Workspace,
    cleanings: &[Cleaning],
    secrets: &Secrets,
) -> Result<Vec<PathBuf>> {
    let pairs =
        cleanings.iter().flat_map(|cleaning| cleaning.before.events().zip(cleaning.after.events()));
    let removed: HashSet<ContentHash> = pairs
        .filter_map(|(before, after)| match &before.body {
            Change::Attach { evidence, .. } => {
                let stays = after.body.evidence().is_some_and(|file| file.hash == evidence.hash);
                (!stays).then_some(evidence.hash)
            }
            _ => None,
        })
        .collect();
    let has_secret = |path: &Path| {
        let extension = path.extension().and_then(|extension| extension.to_str());
        matches!(extension, Some("txt" | "json" | "bin"))
            && files::read(path, blobs::MAX_BYTES)
                .is_ok_and(|bytes| matches!(secrets.hide_in_file(&bytes), Cow::Owned(_)))
    };

    let mut unwanted = Vec::new();
    for path in named(&blobs::directory(ws.project()), |_| true) {
        let hash = path.file_stem().and_then(|stem| stem.to_str()?.parse().ok());
        if let Some(hash) = hash.filter(|hash| removed.contains(hash) || has_secret(&path))
            && !ws.store().read(|db| is_in_use(ws, db, hash))?
        {
            unwanted.push(path);
        }
    }
    Ok(unwanted)
}

fn is_in_use(ws: &Workspace, db: &Connection, hash: ContentHash) -> Result<bool> {
    let names_it = |change: &Change| change.evidence().is_some_and(|file| file.hash == hash);
    for id in redaction::runs_with_evidence(db, hash)? {
        if runs::load_in(ws, db, id)?.events().any(|event| names_it(&event.body)) {
            return Ok(true);
        }
    }
    // Healing keeps its pictures in the same folder.
    let in_healing = "SELECT EXISTS (SELECT 1 FROM suggestions WHERE instr(body, ?1))
                      OR EXISTS (SELECT 1 FROM baselines WHERE instr(body, ?1))";
    Ok(db.query_row(in_healing, [hash], |row| row.get(0))?)
}
