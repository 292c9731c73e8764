//! Reading and writing users' files.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use crate::base::encoding;
use crate::base::error::{IoContext, Result, refuse};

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
    fs::File::open(path).while_trying("read", path)
}

fn is_database(path: &Path) -> Result<bool> {
    let target = if path.is_symlink() {
        fs::canonicalize(path).while_trying("read", path)?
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

/// Replaces or creates a file and its folders. Readers see the old content or all of the new.
pub fn write_atomically(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let write = || {
        let folder =
            path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        // The default mode of a temporary file, 0600, would hide the result from other users.
        let mut file =
            tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        if let Ok(existing) = fs::metadata(path) {
            file.as_file().set_permissions(existing.permissions())?;
        }
        file.write_all(content.as_ref())?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        // The new name is durable only once its folder is.
        fs::File::open(folder)?.sync_all()?;
        std::io::Result::Ok(())
    };
    write().while_trying("write", path)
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
    fn the_database_is_refused_under_any_name() {
        let dir = tempfile::tempdir().unwrap();
        let wal = dir.path().join("testdeck.db-wal");
        fs::write(&wal, "x").unwrap();
        assert_eq!(read(&wal, MIB).unwrap_err().code, Code::NotAllowed);
        let link = dir.path().join("shot.png");
        std::os::unix::fs::symlink(&wal, &link).unwrap();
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
