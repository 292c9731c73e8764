//! Reading and writing users' files.

use std::fs;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::base::encoding;
use crate::base::error::{IoContext, Result, refuse};
use crate::base::platform::{disks, paths, private};

pub const MIB: u64 = 1 << 20;
pub const DATABASE_FILE: &str = "testdeck.db";

/// Opens a regular file of at most `limit` bytes.
pub fn open(path: &Path, limit: u64) -> Result<fs::File> {
    let metadata = fs::metadata(path).while_trying("read", path)?;
    if !metadata.is_file() {
        refuse!(InvalidParams, "{} is not a file", path.display());
    }
    // Closing any handle on a database file drops the locks that SQLite holds on it.
    if is_database(path)? {
        refuse!(NotAllowed, "{} is testdeck's database, which only SQLite opens", path.display());
    }
    if metadata.len() > limit {
        refuse!(LimitExceeded, "{} is larger than {} MiB, the limit", path.display(), limit / MIB);
    }
    disks::patiently(|| fs::File::open(path)).while_trying("read", path)
}

fn is_database(path: &Path) -> Result<bool> {
    let target = if path.is_symlink() {
        paths::canonical(path).while_trying("read", path)?
    } else {
        path.to_owned()
    };
    let name = target.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    Ok(matches!(name.strip_prefix(DATABASE_FILE), Some("" | "-wal" | "-shm" | "-journal")))
}

pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path, limit)?.take(limit).read_to_end(&mut bytes).while_trying("read", path)?;
    Ok(bytes)
}

/// Reads UTF-8, or whatever a byte order mark announces.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    let bytes = read(path, limit)?;
    let Ok(text) = encoding::decode(&bytes).strict() else {
        refuse!(InvalidParams, "{} is not UTF-8 text; save it as UTF-8", path.display());
    };
    Ok(text.into_owned())
}

/// A file under a temporary name, beside the one that it is to replace. Dropping it removes it.
pub struct Unfinished(NamedTempFile);

impl Unfinished {
    /// Creates the folders too.
    fn beside(path: &Path, create: impl FnMut(&Path) -> io::Result<fs::File>) -> io::Result<Self> {
        let folder =
            path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        tempfile::Builder::new().make_in(folder, create).map(Self)
    }

    /// It has the rights that any new file would have there.
    pub fn shared(path: &Path) -> io::Result<Self> {
        Self::beside(path, |path| fs::File::create_new(path))
    }

    /// Only its user may read it.
    pub fn private(path: &Path) -> io::Result<Self> {
        Self::beside(path, private::create_file)
    }

    pub fn file(&self) -> &fs::File {
        self.0.as_file()
    }

    /// Readers see the old content or all of the new, also after a power cut.
    pub fn replace(self, path: &Path) -> io::Result<()> {
        self.file().sync_all()?;
        let mut temporary = self.0.into_temp_path();
        rename(&temporary, path)?;
        temporary.disable_cleanup(true);
        disks::sync_name(path)
    }

    /// A file that is there already stays, and this one goes.
    pub fn keep_unless_taken(self, path: &Path) -> io::Result<()> {
        let mut temporary = Some(self.0.into_temp_path());
        let kept = disks::patiently(|| {
            let failure = temporary.take().and_then(|file| file.persist_noclobber(path).err());
            failure.map_or(Ok(()), |failure| {
                temporary = Some(failure.path);
                Err(failure.error)
            })
        });
        match kept {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(()),
            kept => kept,
        }
    }
}

/// Replaces or creates a file and its folders. Readers see the old content or all of the new.
pub fn write_atomically(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let write = || {
        let unfinished = Unfinished::shared(path)?;
        if let Ok(existing) = fs::metadata(path) {
            unfinished.file().set_permissions(existing.permissions())?;
        }
        unfinished.file().write_all(content.as_ref())?;
        unfinished.replace(path)
    };
    write().while_trying("write", path)
}

/// As [`write_atomically`], for a file that only its user may read.
pub fn write_privately(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let write = || {
        let unfinished = Unfinished::private(path)?;
        unfinished.file().write_all(content.as_ref())?;
        unfinished.replace(path)
    };
    write().while_trying("write", path)
}

/// Waits for a program that briefly has either file open, where the system demands that.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    disks::patiently(|| fs::rename(from, to))
}

/// Waits as [`rename`] does.
pub fn remove(path: &Path) -> io::Result<()> {
    disks::patiently(|| fs::remove_file(path))
}

/// Opens or creates a file that is there to be locked. On Windows, others can neither read nor
/// write a locked file, and it must not be locked twice.
pub fn open_lock(path: &Path) -> io::Result<fs::File> {
    disks::patiently(|| fs::File::options().write(true).create(true).truncate(false).open(path))
}

/// Waits for the file's lock, which lasts until the file is dropped.
pub fn lock(path: &Path) -> Result<fs::File> {
    let file = open_lock(path).while_trying("create", path)?;
    file.lock().while_trying("lock", path)?;
    Ok(file)
}

/// Resolves a leading `~`.
pub fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::error::Code;

    #[test]
    #[cfg_attr(windows, ignore = "needs symbolic links, which Wine cannot make")]
    fn the_database_is_refused_under_any_name() {
        let dir = tempfile::tempdir().unwrap();
        let wal = dir.path().join("testdeck.db-wal");
        fs::write(&wal, "x").unwrap();
        assert_eq!(read(&wal, MIB).unwrap_err().code, Code::NotAllowed);
        let link = dir.path().join("shot.png");
        crate::base::platform::testing::symlink(&wal, &link).unwrap();
        assert_eq!(read(&link, MIB).unwrap_err().code, Code::NotAllowed);
    }

    #[test]
    fn a_byte_order_mark_decides_the_encoding() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("a.md");
        for bytes in [&b"\xef\xbb\xbf\xc3\xa9"[..], b"\xff\xfe\xe9\x00"] {
            write_atomically(&path, bytes).unwrap();
            assert_eq!(read_text(&path, MIB).unwrap(), "é");
        }
        write_atomically(&path, b"caf\xe9").unwrap();
        assert!(read_text(&path, MIB).unwrap_err().message.contains("save it as UTF-8"));
    }
}
