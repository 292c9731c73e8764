//! Recognises a case whose suite was renamed, or whose file moved to another suite.
//!
//! Ids repeat across suites, so an equal id is not enough. The old key must be gone, the two must
//! never have been tested side by side, and their text must agree.

use rusqlite::{Connection, OptionalExtension, params};

use super::plan::Entry;
use super::snapshots;
use crate::base::error::Result;
use crate::base::store::Json;
use crate::manual::cases::{self, Case, CaseKey};

/// What a case that is gone from its suite is called now.
#[derive(Debug, Clone)]
pub struct Successor {
    pub key: CaseKey,
    /// Only then does a pass carry over. A failure carries over a changed title or step too.
    pub has_same_text: bool,
}

/// `None` if the entry's case is still where it was, or nowhere.
pub fn successor(db: &Connection, entry: &Entry) -> Result<Option<Successor>> {
    let namesakes = cases::with_id(db, &entry.key.id)?;
    if namesakes.is_empty() || namesakes.iter().any(|case| case.key.suite == entry.key.suite) {
        return Ok(None);
    }
    let before = snapshots::case(db, &Entry { row: None, ..entry.clone() })?;
    let last_tested = time_of(db, "max", &entry.key)?;

    let mut successors = Vec::new();
    for case in namesakes {
        let first_tested = time_of(db, "min", &case.key)?;
        let were_side_by_side = first_tested.is_some() && first_tested <= last_tested;
        let has_same_title = case.title == before.title;
        let has_same_steps = has_same_steps(&case, &before);
        if !were_side_by_side && (has_same_title || has_same_steps) {
            let has_same_text = has_same_title && has_same_steps;
            successors.push(Successor { key: case.key, has_same_text });
        }
    }
    if successors.len() > 1 {
        successors.retain(|successor| successor.has_same_text);
    }
    Ok(if successors.len() == 1 { successors.pop() } else { None })
}

fn has_same_steps(one: &Case, other: &Case) -> bool {
    one.steps == other.steps
        && one.expected_result == other.expected_result
        && one.data == other.data
}

/// The `min` or `max` time of the verdicts under that key.
fn time_of(db: &Connection, end: &'static str, key: &CaseKey) -> Result<Option<i64>> {
    let sql = format!("SELECT {end}(at_ms) FROM results WHERE suite = ? AND case_id = ?");
    Ok(db.prepare_cached(&sql)?.query_row([&key.suite, &key.id], |row| row.get(0))?)
}

/// As [`successor`], for the entry of the newest result under that key.
pub fn successor_of_key(db: &Connection, key: &CaseKey) -> Result<Option<Successor>> {
    let mut query = db.prepare_cached(
        "SELECT (SELECT body ->> ('$.data.entries[' || entry || ']') FROM events
                 WHERE events.run_id = newest.run_id ORDER BY seq LIMIT 1)
         FROM (SELECT run_id, entry FROM results WHERE suite = ? AND case_id = ?
               ORDER BY at_ms DESC LIMIT 1) AS newest",
    )?;
    let entry = query.query_row([&key.suite, &key.id], |row| row.get::<_, Json<Entry>>(0));
    match entry.optional()? {
        Some(Json(entry)) => successor(db, &entry),
        None => Ok(None),
    }
}

/// The keys under which this case was tested before, the most recent first.
pub(super) fn former_keys(db: &Connection, key: &CaseKey) -> Result<Vec<CaseKey>> {
    let mut query = db.prepare_cached(
        "SELECT suite FROM results WHERE case_id = ?1 AND suite != ?2
         GROUP BY suite ORDER BY max(at_ms) DESC",
    )?;
    let suites = query.query_map(params![key.id, key.suite], |row| row.get::<_, String>(0))?;
    let mut former = Vec::new();
    for suite in suites {
        let old = CaseKey::new(suite?, &key.id);
        let is_gone = !cases::exists(db, &old)?;
        if is_gone && successor_of_key(db, &old)?.is_some_and(|now| now.key == *key) {
            former.push(old);
        }
    }
    Ok(former)
}
