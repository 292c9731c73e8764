//! Provides full-text search over the sections of the documents.

use std::collections::HashMap;

use rusqlite::{Connection, params};
use serde::Serialize;

use super::document::{Document, Passage};
use super::files::{self, DocFile};
use crate::base::error::{Result, refuse};
use crate::base::store::Durability;
use crate::base::text;
use crate::base::workspace::Workspace;

const MAX_WORDS: usize = 32;

/// These words make a question of a query without saying what it is about.
const FILLERS: &str = "a about an and are as at be by can could do does for from happen happens \
    how i if in is it many me much my of on or s should that the there this to was we what when \
    where which who why will with would you";

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Hit {
    pub passage: Passage,
    /// This is one line, around the words that matched.
    pub snippet: String,
}

/// Returns the sections that have any of the query's words, best first.
pub fn search(ws: &Workspace, query: &str, limit: usize) -> Result<Vec<Hit>> {
    let expression = expression(query)?;
    refresh(ws)?;
    let query = "SELECT path, line, heading, text, snippet(doc_words, 1, '', '', '…', 32)
        FROM doc_words JOIN doc_sections ON section = doc_words.rowid
        WHERE doc_words MATCH ? ORDER BY bm25(doc_words, 4, 1, 0.5), path, line LIMIT ?";
    let hits: Vec<_> = ws.store().read(|db| {
        let mut query = db.prepare_cached(query)?;
        let limit = i64::try_from(limit).unwrap_or(i64::MAX);
        let hits = query.query_map(params![expression, limit], |row| {
            let line = row.get::<_, u32>(1)? as usize;
            let passage =
                Passage { path: row.get(0)?, line, heading: row.get(2)?, text: row.get(3)? };
            Ok(Hit { passage, snippet: text::one_line(&row.get::<_, String>(4)?) })
        })?;
        Ok(hits.collect::<Result<_, _>>()?)
    })?;

    if hits.is_empty() {
        check_all_were_read(ws)
            .map_err(|error| error.code.error(format!("nothing was found, but {error}")))?;
    }
    Ok(hits)
}

/// A document without sections is empty, or could not be read.
fn check_all_were_read(ws: &Workspace) -> Result<()> {
    let without_sections: Vec<String> = ws.store().read(|db| {
        let mut query =
            db.prepare_cached("SELECT path FROM doc_files EXCEPT SELECT path FROM doc_sections")?;
        Ok(query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    })?;
    let read = |path: &String| Document::read(&ws.project().root().join(path), path).map(drop);
    without_sections.iter().try_for_each(read)
}

/// Every word is quoted, so nothing in a query is FTS5 syntax.
fn expression(query: &str) -> Result<String> {
    let query = query.to_lowercase();
    let words = query.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let (fillers, telling): (Vec<_>, Vec<_>) =
        words.partition(|word| FILLERS.split(' ').any(|filler| filler == *word));
    let words = if telling.is_empty() { fillers } else { telling };
    if words.is_empty() {
        refuse!(InvalidParams, "the query has no words; say what to look for");
    }
    let quoted: Vec<_> = words.iter().take(MAX_WORDS).map(|word| format!("\"{word}\"")).collect();
    Ok(quoted.join(" OR "))
}

fn refresh(ws: &Workspace) -> Result<()> {
    let mut known: HashMap<String, i64> = ws.store().read(|db| {
        let mut query = db.prepare_cached("SELECT path, stamp FROM doc_files")?;
        let stamps = query.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?;
        Ok(stamps.collect::<Result<_, _>>()?)
    })?;
    for file in files::list(ws.project(), &ws.project().settings().cases.docs)? {
        if known.remove(&file.path) != Some(file.stamp) {
            // One unreadable document must not stop the search of the others.
            let document = Document::read(&file.location, &file.path).unwrap_or_default();
            ws.store().write(Durability::Cache, |db| replace(db, &file, &document))?;
        }
    }
    known.keys().try_for_each(|path| ws.store().write(Durability::Cache, |db| remove(db, path)))
}

fn remove(db: &Connection, path: &str) -> Result<()> {
    for statement in [
        "DELETE FROM doc_words WHERE rowid IN (SELECT section FROM doc_sections WHERE path = ?)",
        "DELETE FROM doc_sections WHERE path = ?",
        "DELETE FROM doc_files WHERE path = ?",
    ] {
        db.prepare_cached(statement)?.execute([path])?;
    }
    Ok(())
}

fn replace(db: &Connection, file: &DocFile, document: &Document) -> Result<()> {
    remove(db, &file.path)?;
    db.execute(
        "INSERT INTO doc_files (path, stamp) VALUES (?, ?)",
        params![file.path, file.stamp],
    )?;
    let title = document.sections.iter().find_map(|section| section.heading.as_ref());
    let mut place = db.prepare_cached("INSERT INTO doc_sections (path, line) VALUES (?, ?)")?;
    let mut words = db.prepare_cached(
        "INSERT INTO doc_words (rowid, heading, text, title) VALUES (?, ?, ?, ?)",
    )?;
    for section in document.sections.iter().filter(|section| !section.text.is_empty()) {
        let row = place.insert(params![file.path, section.line as i64])?;
        words.execute(params![row, section.heading, section.text, title])?;
    }
    Ok(())
}
