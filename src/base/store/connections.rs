//! The open database, and noticing when its files are no longer the ones at its path.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rusqlite::Connection;
use rusqlite::config::DbConfig;
use serde::{Deserialize, Serialize};

use super::migrations;
use super::turnstile::Turnstile;
use crate::base::error::{IoContext, RESTORE, Result, refuse};
use crate::base::platform::FileId;
use crate::base::project::files::{self, DATABASE_FILE};

/// How long a replaced database waits for this process's threads to let go of the old one.
const RELEASE_DEADLINE: Duration = Duration::from_secs(2);
/// A database that has not changed for this long is taken to be completely copied.
const SETTLING_TIME: Duration = Duration::from_millis(150);

pub fn log_path(database: &Path) -> PathBuf {
    database.with_extension("db-wal")
}

pub fn index_path(database: &Path) -> PathBuf {
    database.with_extension("db-shm")
}

/// The three files of a database in WAL mode.
#[derive(PartialEq, Serialize, Deserialize)]
struct Files {
    database: Option<FileId>,
    log: Option<FileId>,
    index: Option<FileId>,
}

impl Files {
    fn at(path: &Path) -> Self {
        Self {
            database: FileId::with_size(path).filter(|(_, size)| *size > 0).map(|(id, _)| id),
            log: FileId::at(&log_path(path)),
            index: FileId::at(&index_path(path)),
        }
    }

    /// Overwrites the last note at a fixed width, since emptying a file makes some systems flush it.
    fn note_in(&self, record: &Path) -> io::Result<()> {
        let note = format!("{:1024}", serde_json::to_string(self)?);
        files::open_lock(record)?.write_all(note.as_bytes())
    }
}

/// Removes what a replaced database has left behind. SQLite would apply the old log to the new
/// database, and so damage it.
fn remove_leftovers(path: &Path, last_opened: &Files) -> Result<()> {
    let now = Files::at(path);
    let is_replaced = now.database != last_opened.database;
    let is_same = |now: Option<FileId>, then| now.is_some_and(|id| id.is_same_for_sure(then));
    if is_replaced && is_same(now.log, last_opened.log) {
        files::remove(&log_path(path)).while_trying("remove", &log_path(path))?;
    }
    if (is_replaced || now.log != last_opened.log) && is_same(now.index, last_opened.index) {
        files::remove(&index_path(path)).while_trying("remove", &index_path(path))?;
    }
    Ok(())
}

pub fn connect(path: &Path) -> Result<Connection> {
    let connection = Connection::open(path)?;
    // Writers queue at the turnstile; this only covers recovery and foreign programs.
    connection.busy_timeout(Duration::from_secs(5))?;
    // The system caches the file once for all connections.
    connection.pragma_update(None, "cache_size", -256)?;
    // Without this, a commit on macOS ends in the drive's cache. Other systems ignore it.
    connection.pragma_update(None, "fullfsync", true)?;
    connection.set_prepared_statement_cache_capacity(48);
    Ok(connection)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// All of this process's connections to one set of files.
pub struct Connections {
    path: PathBuf,
    files: Files,
    pub turnstile: Turnstile,
    idle_readers: Mutex<Vec<Connection>>,
    /// Only asks whether others have committed.
    observer: Mutex<Option<Connection>>,
    /// Closed last, so that it alone can write the log back.
    writer: Mutex<Connection>,
}

impl Connections {
    fn open(state_dir: &Path) -> Result<Self> {
        let path = state_dir.join(DATABASE_FILE);
        let locks = state_dir.join("locks");
        let record = locks.join("files.json");
        fs::create_dir_all(state_dir).while_trying("create", state_dir)?;

        // In a read-only project there is no turn to be had, and SQLite names the fault.
        let turn = Turnstile::new(locks.join("opening")).and_then(|opening| opening.enter()).ok();
        let was_in_use = state_dir.join(super::FEED_DIR).exists();
        if was_in_use && fs::metadata(&path).is_ok_and(|file| file.len() == 0) {
            refuse!(DatabaseError, ".testdeck/testdeck.db is empty; {RESTORE}");
        }
        let last_opened =
            fs::read(&record).ok().and_then(|json| serde_json::from_slice(&json).ok());
        if let Some(last_opened) = last_opened.filter(|_| turn.is_some()) {
            remove_leftovers(&path, &last_opened)?;
        }

        let mut writer = connect(&path)?;
        let is_ready = migrations::is_current(&writer)? && migrations::is_in_wal_mode(&writer)?;
        let ignore_file = state_dir.join(".gitignore");
        if !ignore_file.exists() {
            fs::write(&ignore_file, "*\n").while_trying("write", &ignore_file)?;
        }
        let turnstile = Turnstile::new(locks)?;
        if !is_ready {
            let _turn = turnstile.enter()?;
            migrations::migrate(&mut writer, &path)?;
        }

        let feed = state_dir.join(super::FEED_DIR);
        fs::create_dir_all(&feed).while_trying("create", &feed)?;

        tracing::info!(path = %path.display(), "opened the database");
        let files = Files::at(&path);
        // Without the record, only the removal of leftovers is skipped.
        let _ = files.note_in(&record);
        Ok(Self {
            path,
            files,
            turnstile,
            idle_readers: Mutex::default(),
            observer: Mutex::default(),
            writer: Mutex::new(writer),
        })
    }

    /// Whether a process that opened the database now would get the same files.
    pub fn are_current(&self) -> bool {
        Files::at(&self.path) == self.files
    }

    pub fn writer(&self) -> MutexGuard<'_, Connection> {
        lock(&self.writer)
    }

    pub fn read<T>(&self, query: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let pooled = lock(&self.idle_readers).pop();
        let mut connection = pooled.map_or_else(|| connect(&self.path), Ok)?;
        let result = query(&*connection.transaction()?);
        lock(&self.idle_readers).push(connection);
        result
    }

    fn data_version(&self) -> Option<i64> {
        let mut observer = lock(&self.observer);
        if observer.is_none() {
            *observer = connect(&self.path).ok();
        }
        observer.as_ref()?.query_row("PRAGMA data_version", [], |row| row.get(0)).ok()
    }
}

impl Drop for Connections {
    fn drop(&mut self) {
        // On closing, SQLite removes the log by its name, which another log may now have.
        if !self.are_current() {
            let _ = self.writer().set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
        }
    }
}

/// Whichever database is in the state folder now.
pub struct Database {
    state_dir: PathBuf,
    open: Mutex<Option<Arc<Connections>>>,
    generation: AtomicU64,
}

impl Database {
    pub fn open(state_dir: &Path) -> Result<Self> {
        let connections = Arc::new(Connections::open(state_dir)?);
        Ok(Self {
            state_dir: state_dir.to_owned(),
            open: Mutex::new(Some(connections)),
            generation: AtomicU64::new(0),
        })
    }

    pub fn path(&self) -> PathBuf {
        self.state_dir.join(DATABASE_FILE)
    }

    /// Counts how often the database was replaced under this process.
    pub fn generation(&self) -> u64 {
        self.generation.load(Ordering::SeqCst)
    }

    /// Differs after any commit. `None` while the open files are not the current ones.
    pub fn version(&self) -> Option<(u64, i64)> {
        let connections = lock(&self.open).clone().filter(|open| open.are_current())?;
        Some((self.generation(), connections.data_version()?))
    }

    /// Reopens a database that was replaced. One that is gone is not created anew, because it may
    /// be about to come back, as with `git stash`, or its project may have been moved.
    pub fn connections(&self) -> Result<Arc<Connections>> {
        let mut open = lock(&self.open);
        if let Some(connections) = open.as_ref().filter(|open| open.are_current()) {
            return Ok(connections.clone());
        }
        self.wait_until_settled()?;
        tracing::warn!("the database was replaced, and is opened again");

        // SQLite shares a file's state within a process, so the old connections must close first.
        let began = Instant::now();
        while open.as_ref().is_some_and(|old| Arc::strong_count(old) > 1) {
            if began.elapsed() > RELEASE_DEADLINE {
                refuse!(DatabaseBusy, ".testdeck/testdeck.db has just been replaced; try again");
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        *open = None;
        let connections = Arc::new(Connections::open(&self.state_dir)?);
        self.generation.fetch_add(1, Ordering::SeqCst);
        Ok(open.insert(connections).clone())
    }

    fn wait_until_settled(&self) -> Result<()> {
        let path = self.path();
        let size = || fs::metadata(&path).ok().map(|file| file.len());
        while let Some(before) = size() {
            std::thread::sleep(SETTLING_TIME);
            if size() == Some(before) {
                return Ok(());
            }
        }
        refuse!(
            DatabaseError,
            "{} is gone, so nothing can be recorded. If the project was moved, start testdeck \
             again there; otherwise `testdeck doctor --restore` brings its history back",
            path.display()
        )
    }
}
