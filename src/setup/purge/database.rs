//! Purging the tables beside the journal, in the database and in its backups.

use std::borrow::Cow;
use std::path::Path;

use rusqlite::types::Value as Cell;
use rusqlite::{Connection, params};
use serde_json::Value;

use super::{Cleaning, files};
use crate::base::error::Result;
use crate::base::project::secrets::Secrets;
use crate::base::workspace::Workspace;
use crate::manual::runs::{Change, redaction};
use crate::services::jobs::JobId;

/// A table, its column of free text, and the two columns that identify a row.
const TEXT_COLUMNS: [(&str, &str, &str); 13] = [
    ("test_results", "attempts", "execution, place"),
    ("executions", "about", BY_ROW),
    ("runs", "summary", BY_ROW),
    ("drafts", "text", BY_ROW),
    ("jobs", "title", BY_ROW),
    ("jobs", "summary", BY_ROW),
    ("jobs", "answer", BY_ROW),
    ("job_details", "details", BY_ROW),
    ("workflow_executions", "about", BY_ROW),
    ("workflow_checkpoints", "about", BY_ROW),
    ("memories", "record", BY_ROW),
    ("memory_backups", "records", BY_ROW),
    ("lessons", "lesson", BY_ROW),
];
const BY_ROW: &str = "rowid, rowid";
const MESSAGES: &str = "run_id IS NULL AND kind IN ('message_posted.v1', 'question_asked.v1',
    'question_answered.v1', 'notice_posted.v1', 'event_emitted.v1')";

/// Returns a line for each backup that could not be cleaned.
pub fn clean_backups(ws: &Workspace, cleanings: &[Cleaning], secrets: &Secrets) -> Vec<String> {
    let clean = |path: &Path| -> Result<()> {
        let mut backup = Connection::open(path)?;
        let db = backup.transaction()?;
        for cleaning in cleanings {
            forget_quotations(&db, cleaning)?;
            redaction::overwrite(&db, &cleaning.after)?;
        }
        hide_secrets(&db, secrets)?;
        db.commit()?;
        Ok(backup.execute_batch("VACUUM")?)
    };
    let is_backup = |name: &str| name.starts_with("backup-") && name.ends_with(".db");
    let backups = files::named(&ws.project().state_dir(), is_backup);
    let failures = backups.iter().filter_map(|path| Some((path, clean(path).err()?)));
    failures.map(|(path, cause)| format!("{}: {cause}", ws.project().relative(path))).collect()
}

/// Removes the withdrawn words from where they were repeated. Returns the jobs that it deleted.
pub fn forget_quotations(db: &Connection, cleaning: &Cleaning) -> Result<Vec<JobId>> {
    db.execute("UPDATE seats SET last_action = NULL", [])?;

    // An undone note returns as a draft.
    let mut query = db.prepare("SELECT rowid, text FROM drafts WHERE instr(subject, ?)")?;
    let drafts = query.query_map([cleaning.before.id], |row| Ok((row.get(0)?, row.get(1)?)))?;
    for (row, text) in drafts.collect::<rusqlite::Result<Vec<(i64, String)>>>()? {
        match cleaning.scrub(&text).trim_end() {
            "" => db.execute("DELETE FROM drafts WHERE rowid = ?", [row])?,
            rest => db.execute("UPDATE drafts SET text = ? WHERE rowid = ?", params![rest, row])?,
        };
    }

    // In format 1, a command that was run for evidence has a job with its line and its output.
    let mut delete =
        db.prepare("DELETE FROM jobs WHERE instr(?, '$ ' || title || ' [') = 1 RETURNING id")?;
    let mut jobs = Vec::new();
    for change in cleaning.unpurged() {
        if let Change::Attach { evidence, .. } = change {
            for job in delete.query_map([&evidence.caption], |row| row.get(0))? {
                jobs.push(job?);
            }
        }
    }
    Ok(jobs)
}

pub fn hide_secrets(db: &Connection, secrets: &Secrets) -> Result<()> {
    for column in TEXT_COLUMNS {
        hide_in_column(db, column, "true", secrets)?;
    }
    hide_in_test_names(db, secrets)?;
    hide_in_column(db, ("events", "body", BY_ROW), MESSAGES, secrets)
}

fn hide_in_test_names(db: &Connection, secrets: &Secrets) -> Result<()> {
    let mut query = db.prepare("SELECT id, suite, name, coalesce(unit, '') FROM tests")?;
    let tests =
        query.query_map([], |row| Ok((row.get(0)?, [row.get(1)?, row.get(2)?, row.get(3)?])))?;
    let mut update =
        db.prepare("UPDATE OR IGNORE tests SET suite = ?, name = ?, unit = NULL WHERE id = ?")?;
    for (id, names) in tests.collect::<rusqlite::Result<Vec<(i64, [String; 3])>>>()? {
        let hidden = names.each_ref().map(|name| secrets.hide_in_name(name));
        let [suite, name, _] = &hidden;
        // An earlier purge may have given another row this very name.
        if hidden != names && update.execute(params![suite, name, id])? == 0 {
            update.execute(params![suite, format!("{name} ({id})"), id])?;
        }
    }
    Ok(())
}

fn hide_in_column(
    db: &Connection,
    (table, column, key): (&str, &str, &str),
    condition: &str,
    secrets: &Secrets,
) -> Result<()> {
    let mut query = db.prepare(&format!(
        "SELECT {column}, {key} FROM {table} WHERE {column} IS NOT NULL AND {condition}"
    ))?;
    let mut rows = query.query([])?;
    let mut changes: Vec<(String, Cell, Cell)> = Vec::new();
    while let Some(row) = rows.next()? {
        if let Some(hidden) = masked(&row.get::<_, String>(0)?, secrets) {
            changes.push((hidden, row.get(1)?, row.get(2)?));
        }
    }

    let mut update =
        db.prepare(&format!("UPDATE {table} SET {column} = ? WHERE ({key}) = (?, ?)"))?;
    for change in changes {
        update.execute(change)?;
    }
    Ok(())
}

/// The text or JSON without its secrets, if it has any.
fn masked(stored: &str, secrets: &Secrets) -> Option<String> {
    match serde_json::from_str(stored) {
        Ok(mut json @ (Value::Object(_) | Value::Array(_))) => {
            secrets.hide_in_json(&mut json).then(|| json.to_string())
        }
        _ => match secrets.hide(stored) {
            Cow::Owned(hidden) => Some(hidden),
            Cow::Borrowed(_) => None,
        },
    }
}
