//! Stores what each locator found while it still worked.

use std::collections::BTreeMap;

use rusqlite::{Connection, Params, params};
use serde::{Deserialize, Serialize};

use super::element::Element;
use super::locator::Locator;
use super::page::{NodeId, Page, Setting};
use crate::base::blobs::Evidence;
use crate::base::error::Result;
use crate::base::hash::ContentHash;
use crate::base::store::Json;

pub const MAX_RIVALS: u32 = 60;
const MAX_VARIANTS: usize = 12;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    pub element: Element,
    /// These are other elements of the page as it was then.
    pub rivals: Vec<Element>,
    /// This is `None` in the fingerprints of format 1.
    pub setting: Option<Setting>,
    /// The locator found several elements, of which this is the first.
    #[serde(default)]
    pub is_list: bool,
    /// The element was there when the test first looked.
    #[serde(default)]
    pub was_prompt: bool,
    pub picture: Option<Evidence>,
    pub sighting: Option<Sighted>,
    /// These are the other elements that the locator found, as in other tests or other rows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variants: Vec<Fingerprint>,
}

/// How the runtime knows a recorded element again, without asking.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sighted {
    /// This is a hash of the locator, its file and its page.
    pub key: String,
    /// This is a hash of what the element was called.
    pub name: String,
    /// This is the file and title of the test that saw it.
    pub test: String,
}

/// What the runtime is told of a recorded locator.
#[derive(Serialize)]
pub struct Known {
    names: Vec<String>,
    has_picture: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub locator: ContentHash,
    pub page: String,
    /// All records of one run have the same time.
    pub seen_ms: i64,
    pub fingerprint: Fingerprint,
}

impl Fingerprint {
    pub fn of(page: &Page, node: NodeId) -> Self {
        let (element, rivals) = page.with_peers(node);
        Self {
            element,
            rivals,
            setting: Some(page.setting(node)),
            is_list: false,
            was_prompt: false,
            picture: None,
            sighting: None,
            variants: Vec::new(),
        }
    }

    pub fn setting(&self, test_id_attribute: &str) -> Setting {
        self.setting.clone().unwrap_or_else(|| Setting::of_bare(&self.element, test_id_attribute))
    }

    fn with_variants(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.variants)
    }

    /// Adds another element that the same locator found, unless it tells nothing new.
    pub fn add_variant(&mut self, mut other: Self) {
        let row =
            |fingerprint: &Self| Some(fingerprint.setting.as_ref()?.row.as_ref()?.texts.clone());
        let is_same = |known: &Self| {
            known.element.caption() == other.element.caption() && row(known) == row(&other)
        };
        let is_new = !self.with_variants().any(is_same);
        self.picture = self.picture.take().or(other.picture.take());
        self.is_list |= other.is_list;
        self.was_prompt &= other.was_prompt;
        if is_new && self.variants.len() < MAX_VARIANTS {
            self.variants.push(Self { variants: Vec::new(), ..other });
        }
    }

    /// Keeps what this run could not renew: the picture of an element that looks the same, and
    /// what the locator found in tests that did not run.
    pub fn inherit(&mut self, old: &Self, has_run: impl Fn(&str) -> bool) {
        let look = |fingerprint: &Self| {
            let Element { tag, class, id, .. } = &fingerprint.element;
            [tag.as_str(), class, id, fingerprint.element.caption()].map(String::from)
        };
        if self.picture.is_none() && self.with_variants().any(|new| look(new) == look(old)) {
            self.picture.clone_from(&old.picture);
        }
        for variant in old.with_variants() {
            if variant.sighting.as_ref().is_some_and(|sighted| !has_run(&sighted.test)) {
                self.add_variant(Self { picture: None, ..variant.clone() });
            }
        }
    }

    /// Leaves out those that are known already, and other records of the element itself.
    pub fn add_rivals(&mut self, others: impl IntoIterator<Item = Element>) {
        let is_alike = |a: &Element, b: &Element| {
            let is_twin =
                !a.is_repeated && !a.caption().is_empty() && a.tag == b.tag && a.id == b.id;
            a.caption() == b.caption() && (a.xpath == b.xpath || is_twin)
        };
        for other in others {
            if !self.rivals.iter().chain([&self.element]).any(|known| is_alike(known, &other)) {
                self.rivals.push(other);
            }
        }
    }
}

/// `selector` is a whole chain, and `file` made its last link.
pub fn key(selector: &str, file: &str) -> ContentHash {
    let (locator, _intent) = Locator::parse(selector).split_intent();
    let locator = String::from(locator);
    ContentHash::of(format!("{file}\n{locator}"))
}

fn select(db: &Connection, tail: &str, params: impl Params) -> Result<Vec<Record>> {
    let sql = format!("SELECT locator, page, seen_ms, body FROM fingerprints {tail}");
    let mut query = db.prepare_cached(&sql)?;
    let rows = query.query_map(params, |row| {
        let Json(fingerprint) = row.get(3)?;
        Ok(Record { locator: row.get(0)?, page: row.get(1)?, seen_ms: row.get(2)?, fingerprint })
    })?;
    Ok(rows.collect::<Result<_, _>>()?)
}

pub fn all(db: &Connection) -> Result<Vec<Record>> {
    select(db, "ORDER BY page, locator", [])
}

pub fn get(db: &Connection, locator: ContentHash, page: &str) -> Result<Option<Fingerprint>> {
    let record = select(db, "WHERE locator = ? AND page = ?", params![locator, page])?.pop();
    Ok(record.map(|record| record.fingerprint))
}

/// Returns what is recorded, by the runtime's keys.
pub fn known(db: &Connection) -> Result<BTreeMap<String, Known>> {
    let mut known = BTreeMap::new();
    for Record { fingerprint, .. } in all(db)? {
        let sightings = fingerprint.with_variants().filter_map(|variant| variant.sighting.as_ref());
        let names = sightings.map(|sighted| sighted.name.clone()).collect();
        if let Some(Sighted { key, .. }) = fingerprint.sighting {
            known.insert(key, Known { names, has_picture: fingerprint.picture.is_some() });
        }
    }
    Ok(known)
}

pub fn count(db: &Connection) -> Result<u32> {
    Ok(db.query_row("SELECT count(*) FROM fingerprints", [], |row| row.get(0))?)
}

/// Returns whether it was newer than what was known.
pub fn put(db: &Connection, record: &Record) -> Result<bool> {
    let mut upsert = db.prepare_cached(
        "INSERT INTO fingerprints VALUES (?1, ?2, ?3, ?4)
         ON CONFLICT DO UPDATE SET seen_ms = ?3, body = ?4 WHERE seen_ms < ?3",
    )?;
    let Record { locator, page, seen_ms, fingerprint } = record;
    Ok(upsert.execute(params![locator, page, seen_ms, Json(fingerprint)])? > 0)
}

/// Returns the fingerprint, with the page's other fingerprints as rivals. A page that has moved
/// keeps its fingerprints where a locator was only ever seen on one.
pub fn find(db: &Connection, locator: ContentHash, page: &str) -> Result<Option<Fingerprint>> {
    let mut records =
        select(db, "WHERE locator = ? ORDER BY page = ? DESC LIMIT 2", params![locator, page])?;
    if records.len() > 1 {
        records.retain(|record| record.page == page);
    }
    let Some(Record { page, seen_ms, mut fingerprint, .. }) = records.pop() else {
        return Ok(None);
    };
    // A later record may show the very element as it has become, and would claim it.
    let tail = "WHERE page = ? AND seen_ms = ? AND locator != ? ORDER BY locator LIMIT ?";
    let others = select(db, tail, params![page, seen_ms, locator, MAX_RIVALS])?;
    fingerprint.add_rivals(others.into_iter().map(|other| other.fingerprint.element));
    for variant in &mut fingerprint.variants {
        variant.is_list = fingerprint.is_list;
    }
    Ok(Some(fingerprint))
}
