//! Files and file systems.

use std::fs::{self, File, Metadata};
use std::hash::Hash;
use std::io;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, Instant};

use winapi_util::{AsHandleRef, HandleRef};

use super::paths;
use crate::base::platform::FileId;

/// `FILE_FLAG_BACKUP_SEMANTICS`, without which a folder does not open.
const ALSO_FOLDERS: u32 = 0x0200_0000;
/// Access denied, a sharing violation, a lock violation, and a file that is mapped into memory.
/// The first is also the answer for a file that is deleted while it is open.
const HELD_BY_ANOTHER: [i32; 4] = [5, 32, 33, 1224];
/// In the bits of an index above these, NTFS counts how often the file's record has been used.
const REUSE_COUNT_SHIFT: u32 = 48;
const PATIENCE: Duration = Duration::from_secs(2);
const TRY_AGAIN: Duration = Duration::from_millis(10);

/// Without any right to its content, a file opens whoever has it open, and no scanner reads it.
fn open_to_ask(path: &Path) -> io::Result<File> {
    File::options().access_mode(0).custom_flags(ALSO_FOLDERS).open(path)
}

/// The time of creation is of no use here: a new file takes over that of the one whose name it gets.
pub fn id_and_size(path: &Path) -> io::Result<(FileId, u64)> {
    let about = winapi_util::file::information(open_to_ask(path)?)?;
    let inode = about.file_index();
    let volume = (inode >> REUSE_COUNT_SHIFT != 0).then(|| about.volume_serial_number());
    Ok((FileId { inode, created: None, volume }, about.file_size()))
}

/// Changes when a file's attributes do, or when an older file is moved over it.
pub fn status(metadata: &Metadata) -> impl Hash + use<> {
    (metadata.creation_time(), metadata.file_attributes())
}

/// Opens, moves or removes a file, and waits for a virus scanner or an indexer that has it open.
pub fn patiently<T>(mut operation: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let began = Instant::now();
    let is_held = |cause: &io::Error| {
        cause.raw_os_error().is_some_and(|code| HELD_BY_ANOTHER.contains(&code))
    };
    loop {
        match operation() {
            Err(cause) if is_held(&cause) && began.elapsed() < PATIENCE => {
                std::thread::sleep(TRY_AGAIN);
            }
            result => return result,
        }
    }
}

/// A folder cannot be flushed. Flushing the file under its new name writes that name out.
pub fn sync_name(file: &Path) -> io::Result<()> {
    match File::options().write(true).open(file) {
        Ok(file) => file.sync_all(),
        // It is read-only, or a scanner has it. NTFS writes its journal within seconds anyway.
        Err(_) => Ok(()),
    }
}

/// Makes `place` lead to the file or folder `target`, which is an absolute path. `like` is what
/// the target is or will be a copy of. A symbolic link needs a privilege, and a junction none.
pub fn link(target: &Path, place: &Path, like: &Path) -> io::Result<()> {
    if like.is_dir() { junction::create(target, place) } else { fs::copy(like, place).map(drop) }
}

/// Whether this process's standard output or standard error goes to that file.
pub fn is_standard_stream(path: &Path) -> bool {
    let identity = |handle: HandleRef| {
        let about = winapi_util::file::information(handle).ok()?;
        Some((about.volume_serial_number(), about.file_index()))
    };
    let Some(file) = open_to_ask(path).ok().and_then(|file| identity(file.as_handle_ref())) else {
        return false;
    };
    [HandleRef::stdout(), HandleRef::stderr()]
        .into_iter()
        .any(|stream| identity(stream) == Some(file))
}

/// The room that is left for this user.
pub fn free_bytes(folder: &Path) -> Option<u64> {
    fs4::available_space(folder).ok()
}

/// SQLite's locks and shared memory do not hold there. A mapped drive resolves to its share.
pub fn is_on_network(folder: &Path) -> Option<bool> {
    Some(paths::names_a_server(&paths::canonical(folder).ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::project::files;

    #[test]
    fn a_file_that_a_scanner_holds_for_a_moment_is_read_and_replaced() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("case.md");
        fs::write(&path, "old").unwrap();
        let scan = || {
            let scanner = File::options().read(true).share_mode(0).open(&path).unwrap();
            assert!(fs::read(&path).is_err());
            std::thread::spawn(move || {
                std::thread::sleep(Duration::from_millis(200));
                drop(scanner);
            });
        };

        scan();
        files::write_atomically(&path, "new").unwrap();
        scan();
        assert_eq!(files::read_text(&path, files::MIB).unwrap(), "new");
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
    }
}
