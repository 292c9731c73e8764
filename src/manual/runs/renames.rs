//! Recognises a case whose suite was renamed, whose file moved to another suite, or whose text was
//! rewritten.
//!
//! Ids repeat across suites, so an equal id is not enough. The old key must be gone, the two must
//! never have been tested side by side, and their text must agree.

use rusqlite::{Connection, OptionalExtension, params};

use super::plan::Entry;
use super::snapshots;
use crate::base::error::Result;
use crate::base::project::secrets::MASK;
use crate::base::store::Json;
use crate::manual::cases::{self, Case, CaseKey};

/// An edited title has at least this share of its letters in common with the old one.
const SAME_TITLE: f64 = 0.5;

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
        && setup(one) == setup(other)
}

/// Says whether the entry's case has been edited since the run saw it, so that it now asks for
/// something else. Letter case, spacing and small changes to the title do not count.
pub fn is_rewritten(db: &Connection, entry: &Entry) -> Result<bool> {
    let Some(now) =
        cases::with_id(db, &entry.key.id)?.into_iter().find(|case| case.key == entry.key)
    else {
        return Ok(false);
    };
    let now = match entry.row {
        Some(row) => now.for_row(row),
        None => now,
    };
    let then = snapshots::case(db, entry)?;
    let was = demands(&then);
    // A run that was taken from another tool's report may know only the title.
    let asks_the_same =
        is_masked_form(&was, &demands(&now)) && is_masked_form(&setup(&then), &setup(&now));
    let has_other_demands = !was.is_empty() && !asks_the_same;
    let title_likeness =
        strsim::sorensen_dice(&then.title.to_lowercase(), &now.title.to_lowercase());
    Ok(has_other_demands || (then.title != now.title && title_likeness < SAME_TITLE))
}

/// Returns what a case tells its tester to do and expect, without letter case and spacing.
fn demands(case: &Case) -> String {
    let steps = case.steps.iter().flat_map(|step| [Some(&step.action), step.expected.as_ref()]);
    let cells = case.data.iter().flat_map(|table| table.rows.iter().flatten());
    let texts = steps.flatten().chain(&case.expected_result).chain(cells);
    folded(texts)
}

/// The same steps prove something else when they begin elsewhere, or use other data.
fn setup(case: &Case) -> String {
    folded(case.preconditions.iter().chain(&case.test_data))
}

fn folded<'a>(texts: impl Iterator<Item = &'a String>) -> String {
    String::from_iter(texts.flat_map(|text| text.split_whitespace())).to_lowercase()
}

/// A run that came in a bundle has its secrets masked.
fn is_masked_form(masked: &str, text: &str) -> bool {
    if !masked.contains(MASK) {
        return masked == text;
    }
    masked.split(MASK).all(|part| text.contains(part))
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
