//! Writing a bundle. Secrets, undone notes and removed evidence stay behind.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::format::{self, MAX_BUNDLE_BYTES, MAX_EVENTS_BYTES, Manifest};
use crate::base::blobs;
use crate::base::error::{Error, IoContext, Result, refuse};
use crate::base::hash::ContentHash;
use crate::base::project::Project;
use crate::base::project::files::{self, MIB};
use crate::base::project::secrets::Secrets;
use crate::base::workspace::Workspace;
use crate::manual::runs::file_names::{file_stem, name_part};
use crate::manual::runs::redaction::Erasure;
use crate::manual::runs::{Change, Run, snapshots};

pub fn directory(project: &Project) -> PathBuf {
    project.state_dir().join("bundles")
}

/// Names the user, so that colleagues' bundles of one run can lie in one folder.
pub fn default_path(project: &Project, run: &Run) -> PathBuf {
    let name = format!("{}_{}.zip", file_stem(run), name_part(project.user_name()));
    directory(project).join(name)
}

/// The file appears whole or not at all.
pub fn export(ws: &Workspace, run: &Run, path: &Path) -> Result<()> {
    let unfinished = files::Unfinished::shared(path).while_trying("write", path)?;
    let zip = ZipWriter::new(BufWriter::new(unfinished.file()));
    let mut members = Members { zip, path, names: HashSet::new() };

    let secrets = Secrets::of(ws.project());
    let run = run.without_withdrawn(Erasure::LeftOut)?.masked(&secrets)?;
    let run = members.add_snapshots(ws, &run, &secrets)?;
    let run = members.add_evidence(ws.project(), &run)?;
    members.add_journal(&run)?;

    let written = members.finish().and_then(|()| unfinished.file().metadata());
    check_size("a bundle", written.while_trying("write", path)?.len(), MAX_BUNDLE_BYTES)?;
    unfinished.replace(path).while_trying("write", path)
}

/// Masking a member changes its hash, so each step returns the run that names the new hashes.
struct Members<'a> {
    zip: ZipWriter<BufWriter<&'a File>>,
    path: &'a Path,
    names: HashSet<String>,
}

impl Members<'_> {
    fn add(&mut self, name: &str, content: &[u8]) -> Result<()> {
        if !self.names.insert(name.to_owned()) {
            return Ok(());
        }
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        let started = self.zip.start_file(name, options).map_err(io::Error::from);
        started.and_then(|()| self.zip.write_all(content)).while_trying("write", self.path)
    }

    fn finish(self) -> io::Result<()> {
        self.zip.finish()?.flush()
    }

    fn add_snapshots(&mut self, ws: &Workspace, run: &Run, secrets: &Secrets) -> Result<Run> {
        let mut new_hashes = HashMap::new();
        for hash in format::snapshots_of(run) {
            let body = ws.store().read(|db| snapshots::masked_body(db, hash, secrets))?;
            let new_hash = ContentHash::of(&body);
            self.add(&format::snapshot_name(new_hash), body.as_bytes())?;
            new_hashes.insert(hash, new_hash);
        }
        run.edited(|_, change| {
            for hash in change.snapshots_mut() {
                *hash = *new_hashes.get(hash).unwrap_or(hash);
            }
            Ok(())
        })
    }

    fn add_evidence(&mut self, project: &Project, run: &Run) -> Result<Run> {
        run.edited(|_, change| {
            let Change::Attach { evidence: file, .. } = change else { return Ok(()) };
            if file.erasure().is_some() {
                return Ok(());
            }
            let content = blobs::read_masked(project, file).map_err(|cause| {
                let name = &file.name;
                cause.code.error(format!("{cause}; restore {name}, or remove it from the run"))
            })?;
            file.hash = ContentHash::of(&content);
            file.size = content.len() as u64;
            self.add(&format::evidence_name(file.hash), &content)
        })
    }

    fn add_journal(&mut self, run: &Run) -> Result<()> {
        let mut events = Vec::new();
        for event in run.events() {
            serde_json::to_writer(&mut events, event).map_err(Error::internal)?;
            events.push(b'\n');
        }
        check_size("a bundle's journal", events.len() as u64, MAX_EVENTS_BYTES)?;
        let manifest =
            Manifest { version: format::VERSION, events_sha256: ContentHash::of(&events) };
        self.add(format::MANIFEST, &serde_json::to_vec(&manifest).map_err(Error::internal)?)?;
        self.add(format::EVENTS, &events)
    }
}

fn check_size(what: &str, size: u64, limit: u64) -> Result<()> {
    if size > limit {
        refuse!(
            LimitExceeded,
            "{what} is limited to {} MiB, and this run's is larger",
            limit / MIB
        );
    }
    Ok(())
}
