//! Lists everything that agents have stored, for a person to browse and delete. No grant hides it.

use jiff::Timestamp;
use rusqlite::params;
use serde::Serialize;
use serde_json::Value;

use crate::base::error::{Result, refuse};
use crate::base::store::{Durability, Json, journal};
use crate::base::workspace::Workspace;

/// Each prefix of an id is listed with the rows that it names.
const ROWS_BY_PREFIX: [(&str, &str); 5] = [
    ("mem", "memories WHERE"),
    ("bak", "memory_backups WHERE"),
    ("exp", "lessons WHERE kind = 'experience' AND"),
    ("qval", "lessons WHERE kind = 'qvalue' AND"),
    ("pat", "lessons WHERE kind = 'pattern' AND"),
];

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Item {
    /// An id looks like `mem-12` or `exp-3`.
    pub id: String,
    pub title: String,
    pub by: Option<String>,
    pub at: Timestamp,
    pub content: Value,
}

/// Returns the newest items that contain `words` anywhere.
pub fn browse(ws: &Workspace, words: &str, limit: u32) -> Result<Vec<Item>> {
    ws.store().read(|db| {
        let mut query = db.prepare_cached(
            "SELECT * FROM (
                SELECT 'mem-' || id AS name, namespace || ':' || key AS title,
                    record ->> '$.by.name', stored_ms AS at_ms, record AS content FROM memories
                UNION ALL SELECT 'bak-' || id, 'backup ' || name, NULL, about ->> 'createdAt', about
                    FROM memory_backups
                UNION ALL SELECT
                    CASE kind WHEN 'experience' THEN 'exp' WHEN 'pattern' THEN 'pat' ELSE 'qval' END
                        || '-' || id,
                    coalesce(lesson ->> 'task_type', lesson ->> 'pattern',
                        (lesson ->> 'state_key') || ' → ' || (lesson ->> 'action_key')),
                    agent, at_ms, lesson FROM lessons
            ) WHERE name = ?1 OR instr(lower(title || content), lower(?1)) > 0
            ORDER BY name = ?1 DESC, at_ms DESC LIMIT ?2",
        )?;
        let items = query.query_map(params![words, limit], |row| {
            let at = journal::time_at(row, 3)?;
            let Json(content) = row.get(4)?;
            Ok(Item { id: row.get(0)?, title: row.get(1)?, by: row.get(2)?, at, content })
        })?;
        Ok(items.collect::<rusqlite::Result<_>>()?)
    })
}

/// Deletes all of them, or none.
pub fn delete(ws: &Workspace, ids: &[String]) -> Result<()> {
    ws.store().write(Durability::Local, |db| {
        for id in ids {
            let (prefix, number) = id.split_once('-').unwrap_or_default();
            let deleted = match ROWS_BY_PREFIX.iter().find(|(known, _)| *known == prefix) {
                Some((_, rows)) => db.execute(&format!("DELETE FROM {rows} id = ?"), [number])?,
                None => 0,
            };
            if deleted == 0 {
                refuse!(
                    MemoryNotFound,
                    "there is nothing stored as `{id}`; `testdeck memory list` shows the ids"
                );
            }
        }
        Ok(())
    })
}
