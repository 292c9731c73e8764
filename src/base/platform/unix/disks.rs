//! Files and file systems.

use std::fs::{File, Metadata};
use std::hash::Hash;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::UNIX_EPOCH;

pub use super::flavour::is_on_network;
use crate::base::platform::FileId;

pub fn id_and_size(path: &Path) -> io::Result<(FileId, u64)> {
    let metadata = path.metadata()?;
    let created = metadata.created().ok().and_then(|at| at.duration_since(UNIX_EPOCH).ok());
    let created = created.filter(|since| !since.is_zero());
    Ok((FileId { inode: metadata.ino(), created, volume: None }, metadata.len()))
}

/// Changes when a file's permissions do, or when an older file is moved over it.
pub fn status(metadata: &Metadata) -> impl Hash + use<> {
    (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
}

/// Opens, moves or removes a file. Here no other program can stand in the way of that.
pub fn patiently<T>(mut operation: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    operation()
}

/// A file's new name is durable only once its folder is.
pub fn sync_name(file: &Path) -> io::Result<()> {
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty());
    File::open(folder.unwrap_or(Path::new(".")))?.sync_all()
}

/// Makes `place` lead to the file or folder `target`, which is an absolute path. `_like` is what
/// the target is or will be a copy of.
pub fn link(target: &Path, place: &Path, _like: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, place)
}

/// Whether this process's standard output or standard error goes to that file.
pub fn is_standard_stream(path: &Path) -> bool {
    let Ok(file) = rustix::fs::stat(path) else { return false };
    let streams = [rustix::stdio::stdout(), rustix::stdio::stderr()];
    let mut streams = streams.into_iter().flat_map(rustix::fs::fstat);
    streams.any(|stream| stream.st_dev == file.st_dev && stream.st_ino == file.st_ino)
}

/// The room that is left for this user.
pub fn free_bytes(folder: &Path) -> Option<u64> {
    let system = rustix::fs::statvfs(folder).ok().filter(|system| system.f_blocks > 0)?;
    Some(system.f_bavail.saturating_mul(system.f_frsize))
}
