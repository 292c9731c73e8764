//! Keeps the catalogue in step with the files.

use std::collections::HashMap;

use rusqlite::{Connection, params};

use super::finding::{Finding, FindingCode};
use super::gherkin;
use super::layout::{self, CaseFile};
use super::parse::{Parsed, SharedSteps, parse};
use crate::base::error::{Code, Result};
use crate::base::project::Project;
use crate::base::store::{Durability, Json};
use crate::base::workspace::Workspace;

/// Small enough that a verdict never waits long behind a transaction.
const FILES_PER_TRANSACTION: usize = 200;

/// Brings the catalogue up to date, and says whether this call changed it. Another process may
/// have done the work first, so `false` does not mean that earlier query results still hold.
pub fn refresh(ws: &Workspace) -> Result<bool> {
    let project = ws.project();
    let dir = layout::cases_dir(project)?;
    let mut known = ws.store().read(stamps)?;
    let shared_stamp = layout::shared_stamp(&dir);
    let mut changed = layout::scan(project, &dir)?;
    changed.retain(|file| {
        known.remove(&file.path).is_none_or(|(own, shared)| {
            own != file.stamp || shared.is_some_and(|shared| shared != shared_stamp)
        })
    });
    // Rows in the order of their keys make listing a sequential read.
    changed.sort_unstable_by(|a, b| a.path.cmp(&b.path));

    let gone: Vec<String> = known.into_keys().collect();
    for paths in gone.chunks(FILES_PER_TRANSACTION) {
        ws.store()
            .write(Durability::Cache, |db| paths.iter().try_for_each(|path| remove(db, path)))?;
    }
    let mut shared = SharedSteps::new(project, &dir);
    for files in changed.chunks(FILES_PER_TRANSACTION) {
        let parsed: Vec<_> = files.iter().map(|file| read(project, file, &mut shared)).collect();
        ws.store().write(Durability::Cache, |db| {
            let mut rows = files.iter().zip(&parsed);
            rows.try_for_each(|(file, cases)| {
                remove(db, &file.path)?;
                cases.iter().try_for_each(|parsed| insert(db, file, parsed, shared_stamp))
            })
        })?;
    }
    Ok(!gone.is_empty() || !changed.is_empty())
}

fn stamps(db: &Connection) -> Result<HashMap<String, (i64, Option<i64>)>> {
    let mut query = db.prepare_cached("SELECT path, stamp, shared_stamp FROM case_files")?;
    let rows = query.query_map([], |row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?))))?;
    Ok(rows.collect::<Result<_, _>>()?)
}

fn read(project: &Project, file: &CaseFile, shared: &mut SharedSteps<'_>) -> Vec<Parsed> {
    let error = match layout::read(project, &file.location) {
        Ok(source) if layout::is_feature(&file.path) => return scenarios(&source, file),
        Ok(source) if layout::is_note(file, &source) => {
            let message = "this file has neither an id nor steps, so it is not read as a case";
            let remedy = "start its name, or its folder's, with `_` if it is none";
            return broken(file, FindingCode::IgnoredFile.finding(message, remedy));
        }
        Ok(source) => return vec![parse(&source, &file.suite, &file.path, shared)],
        Err(error) => error,
    };
    let message = error.message.replace(&file.location.display().to_string(), "the file");
    let usual_remedy = match error.code {
        Code::LimitExceeded => "keep large data in a file of its own",
        _ => "check that it is a file that you may read",
    };
    let (message, remedy) = message.split_once("; ").unwrap_or((&message, usual_remedy));
    broken(file, FindingCode::ParseError.finding(message, remedy))
}

fn broken(file: &CaseFile, finding: Finding) -> Vec<Parsed> {
    let findings = vec![finding.in_file(&file.suite, &file.path, None)];
    vec![Parsed { findings, ..Parsed::default() }]
}

fn scenarios(source: &str, file: &CaseFile) -> Vec<Parsed> {
    if let Some(conflict) = super::conflicts::finding(source) {
        return broken(file, conflict);
    }
    let placed = |gherkin::Scenario { line, mut case }| {
        case.key.suite.clone_from(&file.suite);
        case.path.clone_from(&file.path);
        Parsed { case: Some(case), id_line: Some(line), ..Parsed::default() }
    };
    match gherkin::read(source) {
        Ok(found) if found.is_empty() => {
            broken(file, FindingCode::NoSteps.finding("the feature has no scenario", "add one"))
        }
        Ok(found) => found.into_iter().map(placed).collect(),
        Err(gherkin::SyntaxError { line, message }) => {
            broken(file, FindingCode::InvalidGherkin.finding(message, "correct that line").at(line))
        }
    }
}

fn remove(db: &Connection, path: &str) -> Result<()> {
    let text = "DELETE FROM case_texts WHERE file IN (SELECT file FROM case_files WHERE path = ?)";
    db.prepare_cached(text)?.execute([path])?;
    db.prepare_cached("DELETE FROM case_files WHERE path = ?")?.execute([path])?;
    Ok(())
}

fn insert(db: &Connection, file: &CaseFile, parsed: &Parsed, shared_stamp: i64) -> Result<()> {
    let case = parsed.case.as_ref();
    let number = |count: usize| i64::try_from(count).ok();
    let summary = "INSERT INTO case_files (
            path, suite, stamp, shared_stamp, id, title, priority, component, tags, description,
            estimated_seconds, has_automation, step_count
        ) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    let row = db.prepare_cached(summary)?.insert(params![
        file.path,
        file.suite,
        file.stamp,
        parsed.uses_shared_steps.then_some(shared_stamp),
        case.map(|case| &case.key.id),
        case.map(|case| &case.title),
        case.map(|case| case.priority.name()),
        case.map(|case| &case.component),
        case.map(|case| Json(&case.tags)),
        case.map(|case| &case.description),
        case.map(|case| case.estimated_seconds),
        case.map(|case| !case.automated_by.is_empty()),
        case.map(|case| number(case.steps.len())),
    ])?;
    let text = "INSERT INTO case_texts (file, content, findings, id_line, depends_on_line)
        VALUES (?, ?, ?, ?, ?)";
    db.prepare_cached(text)?.execute(params![
        row,
        case.map(Json),
        Json(&parsed.findings),
        parsed.id_line.and_then(number),
        parsed.depends_on_line.and_then(number),
    ])?;
    Ok(())
}
