//! The project's SQLite database, shared by any number of processes.

pub mod batch;
mod columns;
mod connections;
mod feed;
pub mod journal;
mod migrations;
mod turnstile;
mod upkeep;

use std::path::Path;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use rusqlite::{Connection, TransactionBehavior};
use tokio::sync::watch;

pub use self::columns::Json;
pub(crate) use self::columns::text_column;
use self::connections::{Connections, Database};
use self::feed::Feed;
pub use self::upkeep::{set_aside, size_on_disk};
use crate::base::error::{Result, refuse};

const FEED_DIR: &str = "feed";

/// What a commit must survive.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// A power cut, and the loss of the database: verdicts, notes and decisions.
    Record,
    /// A power cut: what has no second copy, such as agents' memory.
    Local,
    /// A kill: caches, presence and drafts.
    Cache,
}

/// What this process has done to the database.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum News {
    /// It has committed with [`Durability::Record`].
    Recorded,
    /// It has found another database in the place of its own, and opened that.
    Reopened,
}

type Listener = Box<dyn Fn(News) + Send + Sync>;

pub struct Store {
    database: Arc<Database>,
    feed: Feed,
    listener: OnceLock<Listener>,
    /// Shared by this process's writes.
    in_motion: RwLock<()>,
}

impl Store {
    pub fn open(state_dir: &Path) -> Result<Self> {
        let database = Arc::new(Database::open(state_dir)?);
        Ok(Self {
            feed: Feed::new(state_dir.join(FEED_DIR), Arc::downgrade(&database)),
            database,
            listener: OnceLock::new(),
            in_motion: RwLock::default(),
        })
    }

    /// Sets the one listener. It is called on the thread that made the news, with no lock held.
    pub fn tell(&self, listener: impl Fn(News) + Send + Sync + 'static) {
        self.listener.get_or_init(|| Box::new(listener));
    }

    fn announce(&self, news: News) {
        if let Some(listener) = self.listener.get() {
            listener(news);
        }
    }

    /// Rises when the database is replaced, after which nothing remembered of it holds.
    pub fn generation(&self) -> u64 {
        self.database.generation()
    }

    /// Reopens a database that was replaced, and refuses one that is gone.
    pub fn follow_replacement(&self) -> Result<()> {
        self.connections().map(drop)
    }

    fn connections(&self) -> Result<Arc<Connections>> {
        let generation = self.generation();
        let connections = self.database.connections()?;
        if self.generation() != generation {
            self.announce(News::Reopened);
            self.feed.announce();
        }
        Ok(connections)
    }

    /// Runs queries on one consistent view. Never waits for a writer.
    pub fn read<T>(&self, query: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.connections()?.read(query)
    }

    /// Runs one transaction, which an error rolls back, and wakes every process if it changed
    /// anything. Keep it short, and never call `write` from inside it.
    pub fn write<T>(
        &self,
        durability: Durability,
        operation: impl FnOnce(&Connection) -> Result<T>,
    ) -> Result<T> {
        let connections = self.connections()?;
        let moving = self.in_motion.read().unwrap_or_else(PoisonError::into_inner);
        let turn = connections.turnstile.enter()?;
        let mut writer = connections.writer();
        writer.execute_batch(match durability {
            Durability::Record | Durability::Local => "PRAGMA synchronous = FULL",
            Durability::Cache => "PRAGMA synchronous = NORMAL",
        })?;
        let changes_before = writer.total_changes();
        let transaction = writer.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // A newer testdeck may have migrated the file since this process opened it.
        migrations::is_current(&transaction)?;
        let value = operation(&transaction)?;
        transaction.commit()?;
        if !connections.are_current() {
            refuse!(
                OutcomeUnknown,
                ".testdeck/testdeck.db was replaced or removed during this change; look whether \
                 the change is there, and make it again if not"
            );
        }

        let has_changed = writer.total_changes() != changes_before;
        drop((writer, turn, moving));
        drop(connections);
        if has_changed {
            self.feed.announce();
        }
        if has_changed && durability == Durability::Record {
            self.announce(News::Recorded);
        }
        Ok(value)
    }

    /// Acts while this process holds no write lock, so that stopping it holds up no other.
    pub fn at_rest<T>(&self, action: impl FnOnce() -> T) -> T {
        let _resting = self.in_motion.write().unwrap_or_else(PoisonError::into_inner);
        action()
    }

    /// Signals a change to what only this process knows, such as who is on other machines.
    pub fn wake(&self) {
        self.feed.wake();
    }

    /// Signals after any process commits. Subscribe first, then read, and nothing is missed.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.feed.subscribe()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::time::Duration;

    use super::connections::connect;
    use super::*;
    use crate::base::error::Code;
    use crate::base::project::files::DATABASE_FILE;

    fn touch(store: &Store) -> Result<()> {
        store.write(Durability::Cache, |db| {
            Ok(db.execute_batch("CREATE TABLE IF NOT EXISTS t (n); INSERT INTO t VALUES (1)")?)
        })
    }

    #[test]
    fn a_newer_database_is_refused_untouched() {
        let dir = tempfile::tempdir().unwrap();
        let store = Store::open(dir.path()).unwrap();
        let path = dir.path().join(DATABASE_FILE);
        connect(&path).unwrap().pragma_update(None, "user_version", 999).unwrap();
        assert_eq!(touch(&store).unwrap_err().code, Code::DatabaseTooNew);
        drop(store);

        let before = fs::read(&path).unwrap();
        assert_eq!(Store::open(dir.path()).err().unwrap().code, Code::DatabaseTooNew);
        assert_eq!(fs::read(&path).unwrap(), before);
    }

    #[test]
    fn a_damaged_database_is_named_and_kept() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join(DATABASE_FILE);
        let garbage = "not a database".repeat(100);
        fs::write(&path, &garbage).unwrap();
        assert!(Store::open(dir.path()).err().unwrap().message.contains(DATABASE_FILE));
        assert_eq!(fs::read_to_string(&path).unwrap(), garbage);
    }

    #[cfg(unix)]
    fn rows(state_dir: &Path) -> i64 {
        let count =
            |db: &Connection| Ok(db.query_row("SELECT count(*) FROM t", [], |row| row.get(0))?);
        Store::open(state_dir).unwrap().read(count).unwrap()
    }

    // Windows lets nobody move or remove an open database.
    #[cfg(unix)]
    #[test]
    fn a_backup_put_in_place_of_an_open_database_is_not_mixed_with_its_log() {
        let dir = tempfile::tempdir().unwrap();
        let store = Store::open(dir.path()).unwrap();
        touch(&store).unwrap();
        store.back_up(&dir.path().join("backup.db")).unwrap();
        (0..5).for_each(|_| touch(&store).unwrap());

        fs::rename(dir.path().join("backup.db"), dir.path().join(DATABASE_FILE)).unwrap();
        touch(&store).unwrap();
        store.check().unwrap();
        assert_eq!((rows(dir.path()), store.generation()), (2, 1));
        assert!(store.read(migrations::is_in_wal_mode).unwrap());
    }

    #[cfg(unix)]
    #[test]
    fn a_database_that_is_gone_is_refused_until_it_is_back() {
        let dir = tempfile::tempdir().unwrap();
        let state = dir.path().join("state");
        let store = Store::open(&state).unwrap();
        touch(&store).unwrap();

        fs::rename(&state, dir.path().join("away")).unwrap();
        assert!(touch(&store).unwrap_err().message.contains("is gone"));
        assert!(!state.exists());
        fs::rename(dir.path().join("away"), &state).unwrap();
        touch(&store).unwrap();
        assert_eq!(rows(&state), 2);
    }

    #[cfg(unix)]
    #[test]
    fn a_change_during_which_the_database_goes_is_not_acknowledged() {
        let dir = tempfile::tempdir().unwrap();
        let store = Store::open(dir.path()).unwrap();
        let written = store.write(Durability::Record, |db| {
            db.execute_batch("CREATE TABLE t (n)")?;
            fs::remove_file(dir.path().join(DATABASE_FILE)).unwrap();
            Ok(())
        });
        assert_eq!(written.unwrap_err().code, Code::OutcomeUnknown);
    }

    #[tokio::test]
    async fn a_commit_wakes_other_handles() {
        let dir = tempfile::tempdir().unwrap();
        let writer = Store::open(dir.path()).unwrap();
        let listener = Store::open(dir.path()).unwrap();
        let mut changes = listener.changes();
        touch(&writer).unwrap();
        tokio::time::timeout(Duration::from_secs(20), changes.changed()).await.unwrap().unwrap();
    }
}
