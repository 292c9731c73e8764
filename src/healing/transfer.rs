//! Carries fingerprints, baselines, suggestions and rejections between checkouts, in one file.

use std::collections::BTreeMap;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::advice;
use super::fingerprints::{self, Record};
use super::page::{Page, Snapshot};
use super::source::Sources;
use super::store::{self, Baseline, StoredPage};
use super::suggestion::{State, Subject, Suggestion};
use crate::base::blobs::{self, Evidence};
use crate::base::error::{Code, Error, Result, refuse};
use crate::base::hash::ContentHash;
use crate::base::project::files::{self, MIB};
use crate::base::project::secrets::Secrets;
use crate::base::store::Durability;
use crate::base::workspace::Workspace;

const FORMAT: &str = "testdeck-healing";
const VERSION: u32 = 2;
const MAX_BYTES: u64 = 256 * MIB;
/// Other options of a rerun can load code from anywhere.
const SAFE_OPTIONS: [&str; 2] = ["--project=", "--profile="];

#[derive(Serialize, Deserialize)]
struct Heading {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
struct File {
    format: String,
    version: u32,
    fingerprints: Vec<Record>,
    baselines: BTreeMap<String, Baseline>,
    /// These are the pending and the rejected. An approval travels as a change of code, or as a
    /// baseline.
    suggestions: Vec<Suggestion>,
    /// These are the baselines that people have replaced, so that an older file cannot bring them
    /// back.
    superseded: Vec<(String, Baseline)>,
    pages: BTreeMap<ContentHash, Snapshot>,
    /// The images are in base64.
    images: BTreeMap<ContentHash, String>,
}

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Carried {
    pub fingerprints: usize,
    pub baselines: usize,
    pub suggestions: usize,
    pub rejections: usize,
}

impl File {
    /// A page is known by its hash, so one that is masked gets a new hash throughout the file.
    fn masked(self, secrets: &Secrets) -> Result<Self> {
        let file = secrets.hide_in(self)?;
        let mut json = serde_json::to_string(&file).map_err(Error::internal)?;
        for (hash, snapshot) in &file.pages {
            let new_hash = StoredPage::of(snapshot)?.hash;
            if new_hash != *hash {
                json = json.replace(&hash.to_string(), &new_hash.to_string());
            }
        }
        serde_json::from_str(&json).map_err(Error::internal)
    }

    fn images(&self) -> impl Iterator<Item = &Evidence> {
        let approved = self.baselines.values().filter_map(|baseline| match baseline {
            Baseline::Image(image) => Some(image),
            Baseline::ResponseMs(_) => None,
        });
        let recorded =
            self.fingerprints.iter().filter_map(|record| record.fingerprint.picture.as_ref());
        let suggested = self.suggestions.iter().flat_map(|suggestion| suggestion.subject.images());
        suggested.chain(approved).chain(recorded)
    }
}

fn superseded(db: &Connection) -> Result<Vec<(String, Baseline)>> {
    let replaced = |approved: Suggestion| {
        let baseline = match &approved.subject {
            Subject::Locator(_) => None,
            Subject::Timing(slowdown) => Some(Baseline::ResponseMs(slowdown.baseline_ms)),
            Subject::Visual(look) => look.baseline.clone().map(Baseline::Image),
        };
        baseline.map(|baseline| (approved.subject.key(), baseline))
    };
    Ok(store::in_state(db, State::Approved)?.into_iter().filter_map(replaced).collect())
}

pub fn export(ws: &Workspace, path: &Path) -> Result<Carried> {
    let mut file = ws.store().read(|db| {
        let suggestions =
            [store::in_state(db, State::Pending)?, store::in_state(db, State::Rejected)?].concat();
        let hashes = suggestions.iter().filter_map(Suggestion::broken).map(|broken| broken.page);
        Ok(File {
            format: FORMAT.into(),
            version: VERSION,
            fingerprints: fingerprints::all(db)?,
            baselines: store::baselines(db)?.into_iter().collect(),
            superseded: superseded(db)?,
            pages: hashes
                .map(|hash| Ok((hash, store::page(db, hash)?.snapshot)))
                .collect::<Result<_>>()?,
            images: BTreeMap::new(),
            suggestions,
        })
    })?;
    file = file.masked(&Secrets::of(ws.project()))?;
    let encoded = |image: &Evidence| {
        Some((image.hash, STANDARD.encode(blobs::read(ws.project(), image).ok()?)))
    };
    file.images = file.images().filter_map(encoded).collect();
    let json = serde_json::to_vec(&file).map_err(Error::internal)?;
    if json.len() as u64 > MAX_BYTES {
        refuse!(
            LimitExceeded,
            "the export would be larger than {} MiB, the limit",
            MAX_BYTES / MIB
        );
    }

    files::write_atomically(path, json)?;
    let rejections =
        file.suggestions.iter().filter(|suggestion| suggestion.state == State::Rejected).count();
    Ok(Carried {
        fingerprints: file.fingerprints.len(),
        baselines: file.baselines.len(),
        suggestions: file.suggestions.len() - rejections,
        rejections,
    })
}

fn read(path: &Path) -> Result<File> {
    let text = files::read_text(path, MAX_BYTES)?;
    let invalid = |cause| {
        Code::InvalidBundle.error(format!(
            "{} is not a whole file from `testdeck heal export`: {cause}",
            path.display()
        ))
    };

    let Heading { format, version } = serde_json::from_str(&text).map_err(invalid)?;
    if format != FORMAT || !(1..=VERSION).contains(&version) {
        refuse!(
            InvalidBundle,
            "{} is version {version} of `{format}`, and this testdeck reads up to version {VERSION} of \
             `{FORMAT}`; use the same testdeck on both sides",
            path.display()
        );
    }
    serde_json::from_str(&text).map_err(invalid)
}

fn damaged(path: &Path, what: &str) -> Error {
    Code::InvalidBundle.error(format!("{} has a damaged {what}; export it again", path.display()))
}

/// Returns the page of each broken locator, after checking it against its hash.
fn checked_pages(file: &File, path: &Path) -> Result<Vec<StoredPage>> {
    let mut pages = Vec::new();
    for broken in file.suggestions.iter().filter_map(Suggestion::broken) {
        let snapshot = file.pages.get(&broken.page).ok_or_else(|| damaged(path, "page"))?;
        let page = Page::new(snapshot.clone())?;
        let stored = StoredPage::of(&page.snapshot)?;
        if stored.hash != broken.page {
            return Err(damaged(path, "page"));
        }
        pages.push(stored);
    }
    Ok(pages)
}

/// Returns each image that the file holds, after checking that it is a PNG with the right hash.
fn checked_images<'a>(file: &'a File, path: &Path) -> Result<Vec<(&'a Evidence, Vec<u8>)>> {
    let mut images = Vec::new();
    for image in file.images() {
        let Some(encoded) = file.images.get(&image.hash) else { continue };
        let png = STANDARD.decode(encoded).map_err(|_| damaged(path, "image"))?;
        let is_png = png.starts_with(b"\x89PNG") && image.media_type == "image/png";
        if !is_png || ContentHash::of(&png) != image.hash {
            return Err(damaged(path, "image"));
        }
        images.push((image, png));
    }
    Ok(images)
}

/// Returns what was new. A damaged file changes nothing, and no file changes a test's code.
pub fn import(ws: &Workspace, path: &Path) -> Result<Carried> {
    let file = read(path)?;
    let pages = checked_pages(&file, path)?;
    for (image, png) in checked_images(&file, path)? {
        blobs::keep(ws.project(), image, &png)?;
    }

    let mut carried = Carried::default();
    let mut sources = Sources::new(ws.project());
    ws.store().write(Durability::Record, |db| {
        for record in &file.fingerprints {
            carried.fingerprints += usize::from(fingerprints::put(db, record)?);
        }
        for (key, theirs) in &file.baselines {
            let is_replaced =
                |ours: &Baseline| file.superseded.contains(&(key.clone(), ours.clone()));
            if store::baseline(db, key)?.is_none_or(|ours| ours != *theirs && is_replaced(&ours)) {
                store::set_baseline(db, key, Some(theirs))?;
                carried.baselines += 1;
            }
        }
        pages.iter().try_for_each(|page| page.put(db))?;
        for theirs in &file.suggestions {
            let theirs = Suggestion { verification: None, revision: None, ..theirs.clone() };
            match merge(db, &mut sources, without_unsafe_options(ws, theirs))? {
                Some(State::Pending) => carried.suggestions += 1,
                Some(_) => carried.rejections += 1,
                None => {}
            }
        }
        store::forget_unused_pages(db)
    })?;
    Ok(carried)
}

pub(super) fn without_unsafe_options(ws: &Workspace, mut suggestion: Suggestion) -> Suggestion {
    for test in &mut suggestion.tests {
        let is_own = |path: &str| {
            ws.project().confine(&Path::new(&test.dir).join(path)).is_ok() && !path.contains(':')
        };
        test.options.retain(|option| match option.split_once('=') {
            Some(("--config" | "--require" | "--import", path)) => is_own(path),
            _ => SAFE_OPTIONS.iter().any(|safe| option.starts_with(safe)),
        });
    }
    suggestion
}

/// A decision made here stands; a rejection from there settles what is pending here. Returns the
/// state of what was taken in.
fn merge(
    db: &Connection,
    sources: &mut Sources<'_>,
    mut theirs: Suggestion,
) -> Result<Option<State>> {
    let mut known = match theirs.broken() {
        Some(broken) => advice::earlier(db, sources, broken)?,
        None => store::about(db, &theirs.subject.key())?,
    };

    known.extend(store::known(db, theirs.id)?);
    let is_same = |ours: &Suggestion| ours.id == theirs.id || ours.proposal() == theirs.proposal();
    let is_settled = |ours: &Suggestion| match ours.state {
        State::Pending => false,
        State::Rejected => is_same(ours),
        State::Approved | State::Obsolete => {
            is_same(ours) && (ours.id == theirs.id || ours.seen_at >= theirs.seen_at)
        }
    };

    if !matches!(theirs.state, State::Pending | State::Rejected) || known.iter().any(is_settled) {
        return Ok(None);
    }
    let is_rejection = theirs.state == State::Rejected;
    let replaced =
        known.iter().find(|ours| ours.state == State::Pending && (!is_rejection || is_same(ours)));

    if let Some(ours) = replaced {
        let is_chosen_here = ours.fix().is_some_and(|fix| fix.by.is_some());
        if !is_rejection && (is_chosen_here || ours.seen_at >= theirs.seen_at) {
            return Ok(None);
        }
        theirs.id = ours.id;
        theirs.add_tests(ours.tests.clone());
    }
    store::put(db, &theirs)?;
    Ok(Some(theirs.state))
}
