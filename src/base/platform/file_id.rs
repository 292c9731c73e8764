//! Tells a file or folder from another that has taken its name.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::disks;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileId {
    /// On Windows, this is the file's index.
    pub(super) inode: u64,
    /// An inode's number is reused once its file is gone. Not every file system keeps this.
    pub(super) created: Option<Duration>,
    /// This is given only for a volume that never reuses a number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) volume: Option<u64>,
}

impl FileId {
    pub fn at(path: &Path) -> Option<Self> {
        Self::with_size(path).map(|(id, _)| id)
    }

    pub fn with_size(path: &Path) -> Option<(Self, u64)> {
        disks::id_and_size(path).ok()
    }

    /// Also where nobody has held the file open in between.
    pub fn is_same_for_sure(self, other: Option<Self>) -> bool {
        self.lasting_name().is_some() && Some(self) == other
    }

    /// A text that no later file will have.
    pub fn lasting_name(self) -> Option<String> {
        let mark = self.created.map(|since| since.as_nanos()).or(self.volume.map(u128::from))?;
        Some(format!("{}-{mark}", self.inode))
    }
}
