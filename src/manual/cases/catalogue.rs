//! Queries on the catalogue.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension, Row};
use serde::Serialize;

use super::finding::{Finding, FindingCode};
use super::layout::{self, cases_dir};
use super::model::{Case, CaseKey, Priority};
use crate::base::error::{Result, refuse};
use crate::base::store::Json;
use crate::base::workspace::Workspace;

/// What a list needs to know about a case.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct CaseSummary {
    pub key: CaseKey,
    pub path: String,
    pub title: String,
    pub priority: Priority,
    pub component: Option<String>,
    pub tags: Vec<String>,
    pub description: Option<String>,
    pub estimated_seconds: Option<u32>,
    pub has_automation: bool,
    pub step_count: usize,
}

pub(super) fn rows<T>(
    db: &Connection,
    query: &str,
    read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
) -> Result<Vec<T>> {
    Ok(db.prepare_cached(query)?.query_map([], read)?.collect::<Result<_, _>>()?)
}

pub(super) fn number(row: &Row<'_>, column: usize) -> rusqlite::Result<Option<usize>> {
    Ok(row.get::<_, Option<u32>>(column)?.map(|number| number as usize))
}

/// Every runnable case, by suite and id.
pub fn summaries(ws: &Workspace) -> Result<Vec<CaseSummary>> {
    let query = "SELECT suite, id, path, title, priority, component, tags, description,
            estimated_seconds, has_automation, step_count
        FROM case_files WHERE id IS NOT NULL ORDER BY suite, id, length(path), path";
    let summary = |row: &Row<'_>| {
        Ok(CaseSummary {
            key: CaseKey { suite: row.get(0)?, id: row.get(1)? },
            path: row.get(2)?,
            title: row.get(3)?,
            priority: Priority::from_name(row.get_ref(4)?.as_str()?).unwrap_or_default(),
            component: row.get(5)?,
            tags: row.get::<_, Json<_>>(6)?.0,
            description: row.get(7)?,
            estimated_seconds: row.get(8)?,
            has_automation: row.get(9)?,
            step_count: number(row, 10)?.unwrap_or_default(),
        })
    };
    let mut all = ws.store().read(|db| rows(db, query, summary))?;
    all.dedup_by(|a, b| a.key.id.eq_ignore_ascii_case(&b.key.id) && a.key.suite == b.key.suite);
    all.sort_by(|a, b| a.key.cmp(&b.key));
    all.shrink_to_fit();
    Ok(all)
}

/// Differs whenever the catalogue does.
pub fn version(ws: &Workspace) -> Result<i64> {
    let query = "SELECT coalesce(sum(stamp % 1000000007 + coalesce(shared_stamp, 0) % 1000000007 + file), 0)
        FROM case_files";
    ws.store().read(|db| Ok(db.query_row(query, [], |row| row.get(0))?))
}

fn case(db: &Connection, key: &CaseKey) -> Result<Option<Case>> {
    let query = "SELECT content FROM case_files JOIN case_texts USING (file)
        WHERE suite = ? AND id = ? ORDER BY length(path), path LIMIT 1";
    let content = |row: &Row<'_>| Ok(row.get::<_, Json<Case>>(0)?.0);
    Ok(db.prepare_cached(query)?.query_row([&key.suite, &key.id], content).optional()?)
}

pub fn exists(db: &Connection, key: &CaseKey) -> Result<bool> {
    let query = "SELECT 1 FROM case_files WHERE suite = ? AND id = ?";
    Ok(db.prepare_cached(query)?.exists([&key.suite, &key.id])?)
}

/// The cases of any suite that have this id.
pub fn with_id(db: &Connection, id: &str) -> Result<Vec<Case>> {
    let query = "SELECT content FROM case_files JOIN case_texts USING (file) WHERE id = ?";
    let mut query = db.prepare_cached(query)?;
    let cases = query.query_map([id], |row| Ok(row.get::<_, Json<Case>>(0)?.0))?;
    Ok(cases.collect::<Result<_, _>>()?)
}

/// How many data rows each case has that has any.
pub fn row_counts(ws: &Workspace) -> Result<HashMap<CaseKey, usize>> {
    let query = r#"SELECT suite, id, json_array_length(content, '$.data.rows')
        FROM case_files JOIN case_texts USING (file) WHERE instr(content, '"data":{')"#;
    let count = |row: &Row<'_>| {
        let key = CaseKey { suite: row.get(0)?, id: row.get(1)? };
        Ok((key, number(row, 2)?.unwrap_or_default()))
    };
    Ok(ws.store().read(|db| rows(db, query, count))?.into_iter().collect())
}

/// The files that were meant as cases, and that no run can include: the broken ones, and those
/// that lie where cases are not looked for.
pub fn unread_files(ws: &Workspace) -> Result<Vec<String>> {
    let project = ws.project();
    let broken = broken_files(ws)?.into_iter().filter(Finding::is_error);
    let mut strays = layout::strays(project, &cases_dir(project)?);
    strays.retain(|stray| layout::looks_like_a_case(project, stray.path.as_ref()));
    let mut paths: Vec<_> = broken.chain(strays).map(|finding| finding.path).collect();
    paths.sort();
    paths.dedup();
    Ok(paths)
}

pub fn load(ws: &Workspace, key: &CaseKey) -> Result<Option<Case>> {
    ws.store().read(|db| case(db, key))
}

/// The cases in the order of their keys. A key that names no case is refused.
pub fn load_many(ws: &Workspace, keys: &[CaseKey]) -> Result<Vec<Case>> {
    let required = |db: &Connection, key| match case(db, key)? {
        Some(case) => Ok(case),
        None => refuse!(TestNotFound, "there is no case {key}; `testdeck list` shows the cases"),
    };
    ws.store().read(|db| keys.iter().map(|key| required(db, key)).collect())
}

/// The cases whose `related_work_items` name that one, by suite and id.
pub fn related_to(ws: &Workspace, item: &str) -> Result<Vec<Case>> {
    let query = "SELECT content FROM case_files JOIN case_texts USING (file)
        WHERE id IS NOT NULL AND EXISTS (
            SELECT 1 FROM json_each(content, '$.related_work_items') WHERE value = ? COLLATE NOCASE
        ) ORDER BY suite, id";
    ws.store().read(|db| {
        let mut query = db.prepare_cached(query)?;
        let cases = query.query_map([item], |row| Ok(row.get::<_, Json<Case>>(0)?.0))?;
        Ok(cases.collect::<Result<_, _>>()?)
    })
}

/// Visits every runnable case in full, without holding them all at once.
pub fn for_each(ws: &Workspace, mut visit: impl FnMut(Case)) -> Result<()> {
    let query = "SELECT content FROM case_files JOIN case_texts USING (file)
        WHERE id IS NOT NULL ORDER BY suite, id, length(path), path";
    let mut last = CaseKey::default();
    let visit_row = |row: &Row<'_>| {
        let Json::<Case>(case) = row.get(0)?;
        if case.key.suite != last.suite || !case.key.id.eq_ignore_ascii_case(&last.id) {
            last.clone_from(&case.key);
            visit(case);
        }
        Ok(())
    };
    ws.store().read(|db| rows(db, query, visit_row)).map(drop)
}

/// The runnable cases in the suite's own folder, in full.
pub(super) fn cases_of(ws: &Workspace, suite: &str) -> Result<Vec<Case>> {
    let query = "SELECT content FROM case_files JOIN case_texts USING (file)
        WHERE suite = ? AND id IS NOT NULL ORDER BY id, length(path), path";
    let mut cases: Vec<Case> = ws.store().read(|db| {
        let mut query = db.prepare_cached(query)?;
        let cases = query.query_map([suite], |row| Ok(row.get::<_, Json<Case>>(0)?.0))?;
        Ok(cases.collect::<Result<_, _>>()?)
    })?;
    cases.dedup_by(|a, b| a.key.id.eq_ignore_ascii_case(&b.key.id));
    cases.sort_by(|a, b| a.key.cmp(&b.key));
    Ok(cases)
}

/// What any case has in these lists of its own.
pub(super) fn listed(ws: &Workspace, fields: &[&'static str]) -> Result<Vec<String>> {
    let each = |field| format!("SELECT value FROM case_texts, json_each(content, '$.{field}')");
    let query = Vec::from_iter(fields.iter().map(each)).join(" UNION ");
    ws.store().read(|db| rows(db, &query, |row| row.get(0)))
}

/// One finding for each file that could not become a runnable case, by path.
pub fn broken_files(ws: &Workspace) -> Result<Vec<Finding>> {
    let query = "SELECT findings FROM case_files JOIN case_texts USING (file) WHERE id IS NULL";
    let mut broken = ws.store().read(|db| {
        let unreadable = rows(db, query, |row| Ok(row.get::<_, Json<Vec<Finding>>>(0)?.0))?;
        Ok([unreadable.concat(), duplicates(db)?].concat())
    })?;
    broken.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(broken)
}

pub(super) fn duplicates(db: &Connection) -> Result<Vec<Finding>> {
    let query = "SELECT suite, id, path, first, id_line FROM (
            SELECT file, suite, id, path, first_value(path)
                OVER (PARTITION BY suite, id ORDER BY length(path), path) AS first
            FROM case_files WHERE (suite, id) IN (
                SELECT suite, id FROM case_files GROUP BY suite, id HAVING count(id) > 1
            )
        ) JOIN case_texts USING (file) WHERE path != first";
    rows(db, query, |row| {
        let text = |column| row.get::<_, String>(column);
        let id = text(1)?;
        let first = text(3)?;
        let message = format!("{first} already has the id {id}, so this file is not run");
        let finding = FindingCode::DuplicateId.finding(message, "give it an id of its own");
        Ok(finding.at(number(row, 4)?).about("id").in_file(&text(0)?, &text(2)?, Some(&id)))
    })
}
