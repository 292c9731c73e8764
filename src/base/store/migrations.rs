//! The stored format. `PRAGMA user_version` counts the migrations that have been applied.

use std::path::Path;

use rusqlite::Connection;

use crate::base::error::{Result, refuse};

/// A released migration is never edited: a change of format is a new entry.
const MIGRATIONS: &[&str] = &[
    concat!(
        include_str!("schema/journal.sql"),
        include_str!("schema/runs.sql"),
        include_str!("schema/catalogue.sql"),
        include_str!("schema/knowledge.sql"),
        include_str!("schema/pairing.sql"),
        include_str!("schema/desk.sql"),
        include_str!("schema/healing.sql"),
        include_str!("schema/jobs.sql"),
        include_str!("schema/results.sql"),
        include_str!("schema/quality.sql"),
        include_str!("schema/fleet.sql"),
        include_str!("schema/workflows.sql"),
        include_str!("schema/trackers.sql"),
    ),
    concat!(include_str!("schema/format-2/gate.sql"), include_str!("schema/format-2/library.sql")),
    include_str!("schema/format-3.sql"),
];

fn version(db: &Connection, known: usize) -> Result<usize> {
    let version: i64 = db.prepare_cached("PRAGMA user_version")?.query_row([], |row| row.get(0))?;
    match usize::try_from(version) {
        Ok(version) if version <= known => Ok(version),
        _ => refuse!(
            DatabaseTooNew,
            ".testdeck/testdeck.db has format {version}, and this testdeck knows up to {known}; \
             upgrade testdeck (the database was not changed)"
        ),
    }
}

pub fn format(db: &Connection) -> Result<usize> {
    version(db, MIGRATIONS.len())
}

/// Refuses a format newer than this build's.
pub fn is_current(db: &Connection) -> Result<bool> {
    Ok(format(db)? == MIGRATIONS.len())
}

/// A backup is not, and without WAL a reader blocks every writer.
pub fn is_in_wal_mode(db: &Connection) -> Result<bool> {
    Ok(db.query_row("PRAGMA journal_mode", [], |row| row.get::<_, String>(0))? == "wal")
}

/// Brings the database to this build's format, in WAL mode.
pub fn migrate(db: &mut Connection, path: &Path) -> Result<()> {
    db.pragma_update(None, "journal_mode", "WAL")?;
    apply(db, path, MIGRATIONS)
}

fn apply(db: &mut Connection, path: &Path, migrations: &[&str]) -> Result<()> {
    let found = version(db, migrations.len())?;
    if found == migrations.len() {
        return Ok(());
    }
    if found > 0 {
        let stamp = jiff::Timestamp::now().as_millisecond();
        let backup = path.with_file_name(format!("backup-format-{found}-{stamp}.db"));
        super::upkeep::copy_to(db, &backup)?;
    }

    tracing::info!(from = found, to = migrations.len(), "migrating the database");
    let transaction = db.transaction()?;
    for migration in migrations.iter().skip(found) {
        transaction.execute_batch(migration)?;
    }
    transaction.pragma_update(None, "user_version", migrations.len() as i64)?;
    Ok(transaction.commit()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST: &str = "CREATE TABLE a (n); INSERT INTO a VALUES (7);";

    #[test]
    fn an_old_database_is_backed_up_then_migrated_whole_or_not_at_all() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("testdeck.db");
        let mut db = Connection::open(&path).unwrap();
        let n = |db: &Connection| db.query_row("SELECT n FROM a", [], |row| row.get::<_, i64>(0));
        apply(&mut db, &path, &[FIRST]).unwrap();

        assert!(apply(&mut db, &path, &[FIRST, "UPDATE a SET n = 0; broken"]).is_err());
        assert_eq!((version(&db, 2).unwrap(), n(&db).unwrap()), (1, 7));
        let mut files = std::fs::read_dir(dir.path()).unwrap().map(|entry| entry.unwrap().path());
        let backup = files.find(|file| file.to_string_lossy().contains("backup-format-1")).unwrap();
        assert_eq!(n(&Connection::open(&backup).unwrap()).unwrap(), 7);
        std::fs::remove_file(backup).unwrap();

        apply(&mut db, &path, &[FIRST, "UPDATE a SET n = 8"]).unwrap();
        assert_eq!((version(&db, 2).unwrap(), n(&db).unwrap()), (2, 8));
    }
}
