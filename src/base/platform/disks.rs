//! File systems.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// Tells a file or folder from another that has taken its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileId {
    inode: u64,
    /// An inode's number is reused once its file is gone. Not every file system keeps this.
    created: Option<Duration>,
}

impl FileId {
    pub fn of(metadata: &Metadata) -> Self {
        let created = metadata.created().ok().and_then(|at| at.duration_since(UNIX_EPOCH).ok());
        Self { inode: metadata.ino(), created: created.filter(|since| !since.is_zero()) }
    }

    pub fn at(path: &Path) -> Option<Self> {
        path.metadata().ok().as_ref().map(Self::of)
    }

    /// Also where nobody has held the file open in between.
    pub fn is_same_for_sure(self, other: Option<Self>) -> bool {
        self.created.is_some() && Some(self) == other
    }

    /// A text that no later file will have.
    pub fn lasting_name(self) -> Option<String> {
        Some(format!("{}-{}", self.inode, self.created?.as_nanos()))
    }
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

/// By Linux's numbers for them: NFS, SMB, CIFS, SMB2, 9P (as on WSL's Windows drives), Ceph, AFS.
#[cfg(target_os = "linux")]
const REMOTE: [u32; 7] =
    [0x6969, 0x517b, 0xff53_4d42, 0xfe53_4d42, 0x0102_1997, 0x00c3_6400, 0x5346_414f];

/// SQLite's locks and shared memory do not hold there. `None` where that cannot be told.
pub fn is_on_network(folder: &Path) -> Option<bool> {
    let system = rustix::fs::statfs(folder).ok()?;
    #[cfg(target_os = "linux")]
    return Some(REMOTE.contains(&(system.f_type as u32)));
    #[cfg(target_os = "macos")]
    return Some(system.f_flags & 0x1000 == 0);
    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    None
}
