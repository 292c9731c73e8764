//! Keeps named copies of a namespace.

use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::check_name;
use super::memory::{self, Query, Record};
use crate::base::error::{Result, refuse};
use crate::base::store::{Durability, Json, journal};
use crate::base::workspace::Workspace;

/// This id stands for the newest backup.
const LATEST: &str = "latest";

/// This is part of the stored format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Backup {
    pub backup_id: String,
    pub namespace: String,
    pub record_count: usize,
    pub created_at: i64,
}

pub fn create(ws: &Workspace, namespace: &str, id: Option<String>) -> Result<Backup> {
    let backup_id = id.unwrap_or_else(|| {
        let (random, ..) = uuid::Uuid::new_v4().as_fields();
        format!("backup-{random:08x}")
    });

    check_name("a backup's id", &backup_id)?;
    ws.store().write(Durability::Local, |db| {
        if backup_id == LATEST || find(db, &backup_id)?.is_some() {
            refuse!(
                InvalidParams,
                "the backup id `{backup_id}` is taken; choose another, or delete it"
            );
        }
        let mut records = Vec::new();
        let whole = Query { namespace: Some(namespace.into()), ..Query::default() };
        memory::scan(db, &whole, |record| records.push(record))?;
        let created_at = journal::now().as_millisecond();
        let backup = Backup {
            backup_id,
            namespace: namespace.into(),
            record_count: records.len(),
            created_at,
        };
        db.prepare_cached("INSERT INTO memory_backups VALUES (NULL, ?, ?, ?)")?
            .execute(params![backup.backup_id, Json(&backup), Json(records)])?;
        Ok(backup)
    })
}

fn find(db: &Connection, id: &str) -> Result<Option<(Backup, Vec<Record>)>> {
    let mut query = db.prepare_cached(
        "SELECT about, records FROM memory_backups WHERE ?1 IN (name, ?2) ORDER BY id DESC LIMIT 1",
    )?;
    let both = |row: &rusqlite::Row<'_>| -> rusqlite::Result<(Backup, Vec<Record>)> {
        let Json(backup) = row.get(0)?;
        let Json(records) = row.get(1)?;
        Ok((backup, records))
    };
    Ok(query.query_row([id, LATEST], both).optional()?)
}

fn existing(db: &Connection, id: &str) -> Result<(Backup, Vec<Record>)> {
    let Some(found) = find(db, id)? else {
        refuse!(MemoryNotFound, "there is no backup `{id}`; list them");
    };
    Ok(found)
}

/// Merges what has not expired into the namespace. Returns the backup as it was restored.
pub fn restore(ws: &Workspace, agent: &str, id: &str, into: Option<String>) -> Result<Backup> {
    ws.store().write(Durability::Local, |db| {
        let (backup, mut records) = existing(db, id)?;
        records.retain(|record| !record.has_expired());
        let namespace = into.unwrap_or(backup.namespace);
        let record_count = records.len();
        for record in records {
            memory::overwrite(db, agent, Record { namespace: namespace.clone(), ..record })?;
        }
        Ok(Backup { namespace, record_count, ..backup })
    })
}

/// The newest comes first.
pub fn list(ws: &Workspace, namespace: Option<&str>) -> Result<Vec<Backup>> {
    ws.store().read(|db| {
        let mut query = db.prepare_cached(
            "SELECT about FROM memory_backups
             WHERE ?1 IS NULL OR about ->> 'namespace' = ?1 ORDER BY id DESC",
        )?;
        let rows = query.query_map([namespace], |row| row.get(0).map(|Json(backup)| backup))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    })
}

pub fn delete(ws: &Workspace, id: &str) -> Result<Backup> {
    ws.store().write(Durability::Local, |db| {
        let (backup, _) = existing(db, id)?;
        db.prepare_cached("DELETE FROM memory_backups WHERE name = ?")?
            .execute([&backup.backup_id])?;
        Ok(backup)
    })
}
