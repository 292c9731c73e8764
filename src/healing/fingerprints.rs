//! Stores what each locator found while it still worked.

use rusqlite::{Connection, Params, params};
use serde::{Deserialize, Serialize};

use super::element::Element;
use super::locator::Locator;
use super::page::{NodeId, Page};
use crate::base::error::Result;
use crate::base::hash::ContentHash;
use crate::base::store::Json;

pub const MAX_RIVALS: u32 = 60;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    pub element: Element,
    /// These are other elements of the page as it was then.
    pub rivals: Vec<Element>,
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
        Self { element, rivals }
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
    Ok(Some(fingerprint))
}
