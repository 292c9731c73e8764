//! Reading a bundle. All of it is checked before anything is written.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use zip::ZipArchive;

use super::format::{self, MAX_BUNDLE_BYTES, MAX_EVENTS_BYTES, Manifest};
use crate::base::actor::Actor;
use crate::base::blobs::{self, Evidence};
use crate::base::error::{Code, Error, IoContext, Result};
use crate::base::hash::ContentHash;
use crate::base::project::files::{self, MIB};
use crate::base::store::Durability;
use crate::base::workspace::Workspace;
use crate::manual::cases::Case;
use crate::manual::runs::redaction::{self, Erasure};
use crate::manual::runs::{self, Change, EventId, Run, RunEvent, RunId, snapshots};

const MAX_SNAPSHOT_BYTES: u64 = 64 * MIB;

#[derive(Debug, Clone)]
pub struct Merged {
    /// `run.totals.conflicts` counts the verdicts that a person must settle.
    pub run: Run,
    pub new_events: usize,
}

pub fn merge(ws: &Workspace, path: &Path) -> Result<Merged> {
    Bundle::open(ws, path)?.merge(ws)
}

/// Gives one result for each run. One bad file among several changes nothing.
pub fn merge_all(ws: &Workspace, paths: &[PathBuf]) -> Result<Vec<Merged>> {
    let bundles = paths.iter().map(|path| Bundle::open(ws, path)).collect::<Result<Vec<_>>>()?;
    let mut merged: Vec<Merged> = Vec::new();
    for bundle in bundles {
        let Merged { run, new_events } = bundle.merge(ws)?;
        match merged.iter_mut().find(|earlier| earlier.run.id == run.id) {
            Some(same) => *same = Merged { run, new_events: same.new_events + new_events },
            None => merged.push(Merged { run, new_events }),
        }
    }
    Ok(merged)
}

/// A bundle that has passed every check.
pub struct Bundle {
    archive: Archive,
    run: Run,
    snapshots: Vec<String>,
}

impl Bundle {
    pub fn open(ws: &Workspace, path: &Path) -> Result<Self> {
        let mut archive = Archive::open(path)?;
        let run = archive.run()?;
        let snapshots = format::snapshots_of(&run).into_iter().map(|hash| archive.snapshot(hash));
        let snapshots = snapshots.collect::<Result<_>>()?;
        let mut attached = format::evidence_of(&run);
        attached.dedup_by_key(|file| file.hash);
        for file in attached {
            archive.evidence(file)?;
            archive.spend(file.size)?;
        }
        if known_run(ws, run.id)?.is_some_and(|ours| !agree(&ours, &run)) {
            return Err(invalid(path, "it tells another history of a run that is already here"));
        }
        Ok(Self { archive, run, snapshots })
    }

    /// Whether it has events that the run lacks.
    pub fn adds_to(&self, run: &Run) -> bool {
        let known: HashSet<_> = run.events().map(|event| event.id).collect();
        self.run.events().any(|event| !known.contains(&event.id))
    }

    /// Events come last, so that none ever refers to something that is not here yet.
    pub fn merge(mut self, ws: &Workspace) -> Result<Merged> {
        let id = self.run.id;
        let wanted = self.wanted_evidence(ws)?;
        for file in wanted.values() {
            if blobs::read(ws.project(), file).is_err() {
                blobs::keep(ws.project(), file, &self.archive.evidence(file)?)?;
            }
        }
        snapshots::save(ws, &self.snapshots)?;

        let events = self.run.events().map(|event| RunEvent::clone(event)).collect();
        let actor = Actor::cli(ws.project().user_name());
        ws.store().write(Durability::Record, |db| {
            let (adopted, new_events) = runs::adopt(db, id, events)?;
            let run = adopted.edited(|event, change| {
                if let (Change::Attach { evidence, .. }, Some(file)) = (change, wanted.get(&event))
                    && (evidence.erasure().is_some() || evidence.hash != file.hash)
                {
                    evidence.clone_from(file);
                }
                Ok(())
            })?;
            if run != adopted {
                redaction::rewrite(db, &actor, &run)?;
            }
            Ok(Merged { run, new_events })
        })
    }

    /// The bundle's evidence that this machine lacks, by the event that attached it. What was
    /// purged here returns only if its removal has been undone.
    fn wanted_evidence(&self, ws: &Workspace) -> Result<HashMap<EventId, Evidence>> {
        let attachments = format::attachments_of(&self.run);
        let mut wanted: HashMap<_, _> =
            attachments.map(|attached| (attached.event, attached.evidence.clone())).collect();
        let Some(ours) = known_run(ws, self.run.id)? else { return Ok(wanted) };

        let union: HashMap<_, _> =
            self.run.events().chain(ours.events()).map(|event| (event.id, event.clone())).collect();
        let withdrawn = Run::from_events(union.into_values().collect())?.withdrawn();
        for event in ours.events() {
            let Change::Attach { evidence: file, .. } = &event.body else { continue };
            let is_settled = || match file.erasure() {
                Some(Erasure::Purged) => withdrawn.contains(&event.id),
                Some(Erasure::LeftOut) => false,
                None => blobs::read(ws.project(), file).is_ok(),
            };
            if wanted.contains_key(&event.id) && is_settled() {
                wanted.remove(&event.id);
            }
        }
        Ok(wanted)
    }
}

fn known_run(ws: &Workspace, id: RunId) -> Result<Option<Run>> {
    match runs::load(ws, id) {
        Err(error) if error.code == Code::RunNotFound => Ok(None),
        loaded => loaded.map(Some),
    }
}

/// Whether both have the same start, and an id means the same event in both.
fn agree(ours: &Run, theirs: &Run) -> bool {
    let known: HashMap<_, _> = ours.events().map(|event| (event.id, event)).collect();
    let start = |run: &Run| run.events().next().map(|event| event.id);
    let agrees = |event: &Arc<RunEvent>| {
        known.get(&event.id).is_none_or(|ours| redaction::are_twins(ours, event))
    };
    start(ours) == start(theirs) && theirs.events().all(agrees)
}

/// Whether testdeck can have written these events.
fn is_well_formed(run: &Run) -> bool {
    let mut ids = HashSet::new();
    let is_sound = |(position, event): (usize, &Arc<RunEvent>)| {
        let is_start = matches!(event.body, Change::Start(_));
        ids.insert(event.id)
            && event.run == Some(run.id)
            && (is_start, event.clock == 0) == (position == 0, position == 0)
            && event.clock as usize <= position
            // The journal keeps milliseconds, and rounding could reorder events.
            && event.at.as_nanosecond() % 1_000_000 == 0
    };
    run.totals.total > 0 && run.events().enumerate().all(is_sound)
}

fn invalid(path: &Path, why: impl Display) -> Error {
    let path = path.display();
    Code::InvalidBundle.error(format!("cannot merge {path}: {why}; export the run again"))
}

struct Archive {
    path: PathBuf,
    zip: ZipArchive<BufReader<File>>,
    /// Members that overlap could hold far more than the file does.
    unspent: u64,
}

impl Archive {
    fn open(path: &Path) -> Result<Self> {
        let file = files::open(path, MAX_BUNDLE_BYTES)?;
        let unspent = file.metadata().while_trying("read", path)?.len();
        let zip = ZipArchive::new(BufReader::new(file));
        let zip = zip.map_err(|_| invalid(path, "it is not a run bundle, or is cut short"))?;
        Ok(Self { path: path.to_owned(), zip, unspent })
    }

    fn run(&mut self) -> Result<Run> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let manifest = self.member(format::MANIFEST, MIB)?;
        let Versioned { version } = self.parse(format::MANIFEST, &manifest)?;
        if version > format::VERSION {
            let path = self.path.display();
            let advice = "it is from a newer testdeck; upgrade this one";
            return Err(Code::InvalidBundle.error(format!("cannot merge {path}: {advice}")));
        }
        let Manifest { events_sha256, .. } = self.parse(format::MANIFEST, &manifest)?;
        let events = self.verified(format::EVENTS, events_sha256, MAX_EVENTS_BYTES)?;
        let lines = events.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
        let events = lines.map(|line| self.parse(format::EVENTS, line)).collect::<Result<_>>()?;
        let run = Run::from_events(events).map_err(|cause| invalid(&self.path, cause))?;
        if !is_well_formed(&run) {
            return Err(invalid(&self.path, "its events are not one run's journal"));
        }
        Ok(run)
    }

    fn snapshot(&mut self, hash: ContentHash) -> Result<String> {
        let name = format::snapshot_name(hash);
        let body = self.verified(&name, hash, MAX_SNAPSHOT_BYTES)?;
        self.spend(body.len() as u64)?;
        self.parse::<Case>(&name, &body)?;
        String::from_utf8(body).map_err(|cause| invalid(&self.path, cause))
    }

    fn evidence(&mut self, file: &Evidence) -> Result<Vec<u8>> {
        let name = format::evidence_name(file.hash);
        let content = self.verified(&name, file.hash, blobs::MAX_BYTES)?;
        if content.len() as u64 != file.size {
            return Err(invalid(&self.path, format!("{name} is not of its recorded size")));
        }
        Ok(content)
    }

    fn spend(&mut self, bytes: u64) -> Result<()> {
        let left = self.unspent.checked_sub(bytes);
        self.unspent = left.ok_or_else(|| invalid(&self.path, "it holds more than its size"))?;
        Ok(())
    }

    fn verified(&mut self, name: &str, hash: ContentHash, limit: u64) -> Result<Vec<u8>> {
        let content = self.member(name, limit)?;
        if ContentHash::of(&content) != hash {
            return Err(invalid(&self.path, format!("{name} does not match its hash")));
        }
        Ok(content)
    }

    fn member(&mut self, name: &str, limit: u64) -> Result<Vec<u8>> {
        let unreadable = |why: &dyn Display| invalid(&self.path, format!("{name}: {why}"));
        let member = self.zip.by_name(name).map_err(|cause| unreadable(&cause))?;
        let mut content = Vec::new();
        member.take(limit + 1).read_to_end(&mut content).map_err(|cause| unreadable(&cause))?;
        if content.len() as u64 > limit {
            return Err(unreadable(&format!("larger than {} MiB", limit / MIB)));
        }
        Ok(content)
    }

    fn parse<T: serde::de::DeserializeOwned>(&self, name: &str, json: &[u8]) -> Result<T> {
        serde_json::from_slice(json)
            .map_err(|cause| invalid(&self.path, format!("{name}: {cause}")))
    }
}
