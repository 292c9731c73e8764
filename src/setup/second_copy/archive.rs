//! One open copy: a database of records, and a folder of evidence.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};

use super::Missing;
use super::checkout::CopyFolder;
use super::records::{self, Kind};
use crate::base::blobs;
use crate::base::error::{Code, Error, IoContext, Result};
use crate::base::platform::{FileId, private};
use crate::base::project::secrets::Secrets;
use crate::base::project::{Project, files};
use crate::base::store::journal::Seq;
use crate::base::workspace::Workspace;

const RECORDS_PER_TRANSACTION: usize = 500;
/// A file of evidence has this name until all of it is there.
const PARTIAL_FILE: &str = "partial";

const SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    -- `at_ms` never falls from one record of a database to its next, whatever the clock did.
    CREATE TABLE IF NOT EXISTS records (
        kind TEXT NOT NULL, key TEXT NOT NULL, at_ms INTEGER NOT NULL, body TEXT NOT NULL,
        UNIQUE (kind, key)
    ) STRICT;
    CREATE TABLE IF NOT EXISTS cursors (
        kind TEXT PRIMARY KEY, seq INTEGER NOT NULL, key TEXT, at_ms INTEGER NOT NULL,
        is_ahead INTEGER NOT NULL
    ) STRICT;
    PRAGMA user_version = 1;";

const SETTINGS: &str = "
    PRAGMA synchronous = NORMAL;
    PRAGMA secure_delete = ON;
    PRAGMA cache_size = -256;
    PRAGMA wal_autocheckpoint = 200;";

/// The last row of a table that was copied.
#[derive(Default, Clone, PartialEq)]
struct Cursor {
    seq: Seq,
    key: Option<String>,
    at_ms: i64,
    /// The row was once not found again, so the copy may have records that the database lacks.
    is_ahead: bool,
}

impl Cursor {
    fn load(copy: &Connection, kind: Kind) -> rusqlite::Result<Self> {
        let sql = "SELECT seq, key, at_ms, is_ahead FROM cursors WHERE kind = ?";
        let found = copy.prepare_cached(sql)?.query_row([kind.table()], |row| {
            Ok(Self {
                seq: row.get(0)?,
                key: row.get(1)?,
                at_ms: row.get(2)?,
                is_ahead: row.get(3)?,
            })
        });
        Ok(found.optional()?.unwrap_or_default())
    }

    fn save(&self, copy: &Connection, kind: Kind) -> rusqlite::Result<()> {
        let values = params![kind.table(), self.seq, self.key, self.at_ms, self.is_ahead];
        copy.prepare_cached("REPLACE INTO cursors VALUES (?, ?, ?, ?, ?)")?.execute(values)?;
        Ok(())
    }
}

/// The usual conversion would blame the project's own database.
trait InCopy<T> {
    fn in_copy(self, folder: &CopyFolder) -> Result<T>;
}

impl<T> InCopy<T> for rusqlite::Result<T> {
    fn in_copy(self, folder: &CopyFolder) -> Result<T> {
        self.map_err(|cause| -> Error {
            Code::IoError.error(format!("{}: {cause}", folder.database().display()))
        })
    }
}

pub struct Archive {
    pub folder: CopyFolder,
    file: Option<FileId>,
    copy: Connection,
}

impl Archive {
    pub fn open(folder: &CopyFolder) -> Result<Self> {
        let path = folder.database();
        // SQLite gives its other files the permissions of this one.
        if !path.exists() {
            private::append_to_file(&path).while_trying("create", &path)?;
        }
        let connect = || {
            let copy = Connection::open(&path)?;
            copy.busy_timeout(Duration::from_secs(3))?;
            copy.execute_batch(SETTINGS)?;
            if copy.query_row("PRAGMA user_version", [], |row| row.get::<_, i64>(0))? == 0 {
                copy.execute_batch(SCHEMA)?;
            }
            Ok(copy)
        };
        let copy = connect().in_copy(folder)?;
        Ok(Self { folder: folder.clone(), file: FileId::at(&path), copy })
    }

    /// False once the user, or the limit on size, has removed it.
    pub fn is_current(&self) -> bool {
        FileId::at(&self.folder.database()) == self.file
    }

    /// Adds what the database has and the copy lacks. Returns whether any evidence was among it.
    pub fn catch_up(&mut self, ws: &Workspace) -> Result<bool> {
        let mut has_new_evidence = false;
        loop {
            let transaction = self.copy.transaction_with_behavior(TransactionBehavior::Immediate);
            let transaction = transaction.in_copy(&self.folder)?;
            // The view begins under the copy's lock, so it is never older than the copy.
            let is_complete = ws.store().read(|db| {
                let project = ws.project();
                let mut step =
                    Step { project, db, copy: &transaction, folder: &self.folder, files: 0 };
                let mut is_complete = true;
                for kind in Kind::ALL {
                    is_complete = is_complete && step.advance(kind)?;
                }
                has_new_evidence |= step.files > 0;
                Ok(is_complete)
            })?;
            transaction.commit().in_copy(&self.folder)?;
            if is_complete {
                return Ok(has_new_evidence);
            }
        }
    }

    /// The keys of one kind, oldest first.
    pub fn keys(&self, kind: Kind) -> Result<Vec<String>> {
        let select = || -> rusqlite::Result<Vec<String>> {
            let sql = "SELECT key FROM records WHERE kind = ? ORDER BY at_ms, rowid";
            self.copy.prepare(sql)?.query_map([kind.table()], |row| row.get(0))?.collect()
        };
        InCopy::in_copy(select(), &self.folder)
    }

    pub fn record(&self, kind: Kind, key: &str) -> Result<String> {
        let sql = "SELECT body FROM records WHERE kind = ? AND key = ?";
        let mut query = self.copy.prepare_cached(sql).in_copy(&self.folder)?;
        query.query_row([kind.table(), key], |row| row.get(0)).in_copy(&self.folder)
    }

    /// The keys that the database does not have, oldest first.
    pub fn lacking_in(&self, db: &Connection, kind: Kind) -> Result<Vec<String>> {
        let present = kind.keys(db)?;
        let mut keys = self.keys(kind)?;
        keys.retain(|key| !present.contains(key));
        Ok(keys)
    }

    /// `elsewhere` is the root of the checkout that the copy belongs to, unless it is this one.
    pub fn missing(&self, ws: &Workspace, elsewhere: Option<PathBuf>) -> Result<Option<Missing>> {
        let mut records = 0;
        for kind in Kind::ALL.into_iter().filter(|kind| *kind != Kind::Snapshot) {
            let is_ahead = Cursor::load(&self.copy, kind).in_copy(&self.folder)?.is_ahead;
            if !is_ahead && elsewhere.is_none() {
                continue;
            }
            // The copy is read first, so that what others record meanwhile does not seem lost.
            let keys = self.keys(kind)?;
            let present = ws.store().read(|db| kind.keys(db))?;
            let lacking = keys.iter().filter(|key| !present.contains(*key)).count();
            if lacking == 0 && elsewhere.is_none() {
                let sql = "UPDATE cursors SET is_ahead = 0 WHERE kind = ?";
                self.copy.execute(sql, [kind.table()]).in_copy(&self.folder)?;
            }
            records += lacking;
        }
        Ok((records > 0).then(|| Missing { records, folder: self.folder.0.clone(), elsewhere }))
    }

    /// Adds another copy's records and evidence.
    pub fn take_over(&mut self, other: &CopyFolder) -> Result<()> {
        for file in other.evidence_files().filter(|file| file.file_name() != PARTIAL_FILE) {
            let target = self.folder.evidence().join(file.file_name());
            if !target.exists() {
                fs::hard_link(file.path(), &target)
                    .or_else(|_| fs::copy(file.path(), &target).map(drop))
                    .while_trying("write", &target)?;
            }
        }
        let union = || {
            self.copy.execute("ATTACH ? AS other", [other.database().to_string_lossy()])?;
            self.copy.execute_batch(
                "INSERT OR IGNORE INTO main.records SELECT * FROM other.records ORDER BY rowid;
                 DETACH other;",
            )
        };
        union().in_copy(other)
    }

    /// The keys and new records of the executions that have a secret in them.
    pub fn masked_executions(&self, secrets: &Secrets) -> Result<Vec<(String, String)>> {
        let mut changed = Vec::new();
        for key in self.keys(Kind::Execution)? {
            let stored = self.record(Kind::Execution, &key)?;
            let masked = records::masked_execution(&stored, secrets)?;
            if masked != stored {
                changed.push((key, masked));
            }
        }
        Ok(changed)
    }

    /// Leaves no trace of the old contents. Returns whether the copy has any of these records.
    pub fn overwrite(&mut self, kind: Kind, records: &[(String, String)]) -> Result<bool> {
        let mut overwrite = || {
            let transaction =
                self.copy.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let found = replace(&transaction, kind, records)?;
            transaction.commit()?;
            if found > 0 {
                self.copy.execute_batch("VACUUM")?;
            }
            let checkpoint = "PRAGMA wal_checkpoint(TRUNCATE)";
            let is_blocked: bool = self.copy.query_row(checkpoint, [], |row| row.get(0))?;
            Ok((found > 0, is_blocked))
        };
        match overwrite().in_copy(&self.folder)? {
            (true, true) => Err(Code::DatabaseBusy.error("the second copy is in use; purge again")),
            (has_any, _) => Ok(has_any),
        }
    }

    pub fn remove_evidence(&self, files: &[PathBuf]) -> Result<()> {
        let names = files.iter().filter_map(|file| file.file_name());
        for name in names.chain([PARTIAL_FILE.as_ref()]) {
            let path = self.folder.evidence().join(name);
            match files::remove(&path) {
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
                removed => removed.while_trying("remove", &path)?,
            }
        }
        Ok(())
    }
}

/// Returns how many of them the copy has.
fn replace(copy: &Connection, kind: Kind, records: &[(String, String)]) -> rusqlite::Result<usize> {
    let mut update = copy.prepare("UPDATE records SET body = ? WHERE kind = ? AND key = ?")?;
    records.iter().map(|(key, body)| update.execute([body, kind.table(), key])).sum()
}

/// One transaction of catching up.
struct Step<'a> {
    project: &'a Project,
    db: &'a Connection,
    copy: &'a Connection,
    folder: &'a CopyFolder,
    /// How many files of evidence it has copied.
    files: usize,
}

impl Step<'_> {
    /// Returns whether it has reached the end of the table.
    fn advance(&mut self, kind: Kind) -> Result<bool> {
        let before = Cursor::load(self.copy, kind).in_copy(self.folder)?;
        let mut cursor = before.clone();
        if kind.key_at(self.db, cursor.seq)? != cursor.key {
            cursor = Cursor { seq: 0, key: None, at_ms: cursor.at_ms, is_ahead: true };
        }

        let heads = kind.heads_after(self.db, cursor.seq, RECORDS_PER_TRANSACTION)?;
        let is_complete = heads.len() < RECORDS_PER_TRANSACTION;
        for head in heads {
            cursor.at_ms = cursor.at_ms.max(head.at_ms);
            if !self.has(kind, &head.key).in_copy(self.folder)? {
                let record = kind.read(self.db, head.seq)?;
                if kind == Kind::Event {
                    self.copy_evidence(&record)?;
                    self.follow_rewrite(&record)?;
                }
                self.add(kind, &head.key, cursor.at_ms, &record).in_copy(self.folder)?;
            }
            cursor.seq = head.seq;
            cursor.key = Some(head.key);
        }
        if cursor != before {
            cursor.save(self.copy, kind).in_copy(self.folder)?;
        }
        Ok(is_complete)
    }

    fn has(&self, kind: Kind, key: &str) -> rusqlite::Result<bool> {
        let sql = "SELECT 1 FROM records WHERE kind = ? AND key = ?";
        self.copy.prepare_cached(sql)?.exists([kind.table(), key])
    }

    fn add(&self, kind: Kind, key: &str, at_ms: i64, record: &str) -> rusqlite::Result<usize> {
        let mut insert = self.copy.prepare_cached("INSERT INTO records VALUES (?, ?, ?, ?)")?;
        insert.execute(params![kind.table(), key, at_ms, record])
    }

    fn follow_rewrite(&mut self, event: &str) -> Result<()> {
        let Some(run) = records::run_rewritten_by(event) else { return Ok(()) };
        let events = records::events_of(self.db, run)?;
        replace(self.copy, Kind::Event, &events).in_copy(self.folder)?;
        events.iter().try_for_each(|(_, event)| self.copy_evidence(event))
    }

    fn copy_evidence(&mut self, event: &str) -> Result<()> {
        for file in records::evidence_in(event)? {
            let source = blobs::path(self.project, &file);
            let target = self.folder.evidence().join(source.file_name().unwrap_or_default());
            if target.exists() {
                continue;
            }
            // Evidence that was removed before its run came in a bundle has no file.
            let Ok(content) = files::open(&source, blobs::MAX_BYTES) else { continue };
            self.put(content, &target).while_trying("write", &target)?;
            self.files += 1;
        }
        Ok(())
    }

    fn put(&self, mut content: fs::File, target: &Path) -> io::Result<()> {
        let partial = self.folder.evidence().join(PARTIAL_FILE);
        // A kill may have left one.
        let _ = files::remove(&partial);
        io::copy(&mut content, &mut private::create_file(&partial)?)?;
        files::rename(&partial, target)
    }
}
