//! Checking and copying the database.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rusqlite::Connection;

use super::Store;
use super::connections::{connect, index_path, log_path};
use crate::base::error::{Code, IoContext, Result, refuse};
use crate::base::platform::disks;
use crate::base::project::files::{self, DATABASE_FILE};

impl Store {
    /// The number of the stored format.
    pub fn format(&self) -> Result<usize> {
        self.read(super::migrations::format)
    }

    /// Reads every page.
    pub fn check(&self) -> Result<()> {
        let verdict: String =
            self.read(|db| Ok(db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?))?;
        if verdict != "ok" {
            refuse!(
                DatabaseError,
                ".testdeck/testdeck.db is damaged ({verdict}); {}",
                crate::base::error::RESTORE
            );
        }
        Ok(())
    }

    /// Leaves nothing that was deleted or overwritten in the file's free pages or in its log.
    pub fn compact(&self) -> Result<()> {
        let connections = self.connections()?;
        let _turn = connections.turnstile.enter()?;
        let db = super::connections::connect(&self.database.path())?;
        db.execute_batch("VACUUM")?;
        let is_busy: bool =
            db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        if is_busy {
            refuse!(
                DatabaseError,
                "another program is reading the database, so its log still has the old text; \
                 close that program, and purge again"
            );
        }
        Ok(())
    }

    /// One consistent copy, while others go on writing.
    pub fn back_up(&self, to: &Path) -> Result<()> {
        if to.symlink_metadata().is_ok() {
            refuse!(InvalidParams, "{} exists; name a new file", to.display());
        }
        self.follow_replacement()?;
        copy_to(&connect(&self.database.path())?, to)
    }
}

/// The size of the database and its log, which can be told also where it does not open.
pub fn size_on_disk(state_dir: &Path) -> u64 {
    let database = state_dir.join(DATABASE_FILE);
    [log_path(&database), database].iter().flat_map(fs::metadata).map(|file| file.len()).sum()
}

/// The file appears whole or not at all.
pub(super) fn copy_to(db: &Connection, to: &Path) -> Result<()> {
    let folder = to.parent().filter(|folder| !folder.as_os_str().is_empty());
    // SQLite may leave a journal beside a copy that fails, so the copy gets a folder of its own.
    let scratch =
        tempfile::tempdir_in(folder.unwrap_or(Path::new("."))).while_trying("write", to)?;
    let copy = scratch.path().join("backup");
    db.execute("VACUUM INTO ?", [copy.to_string_lossy()]).map_err(|cause| {
        let advice = "if the disk is full, make room or name another place";
        Code::IoError.error(format!("cannot write {}: {cause}; {advice}", to.display()))
    })?;
    let synced = disks::patiently(|| fs::File::options().write(true).open(&copy))
        .and_then(|file| file.sync_all());
    synced.and_then(|()| files::rename(&copy, to)).while_trying("write", to)
}

/// Renames a damaged database with its log, so that a new one can begin. Returns its new path.
pub fn set_aside(state_dir: &Path) -> Result<PathBuf> {
    let database = state_dir.join(DATABASE_FILE);
    let name = jiff::Timestamp::now().strftime("damaged-%Y%m%d-%H%M%S.db").to_string();
    let aside = state_dir.join(name);
    for (from, to) in [
        (log_path(&database), log_path(&aside)),
        (index_path(&database), index_path(&aside)),
        (database, aside.clone()),
    ] {
        match files::rename(&from, &to) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
            renamed => renamed.while_trying("move", &from)?,
        }
    }
    Ok(aside)
}
