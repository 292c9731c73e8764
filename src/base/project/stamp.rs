//! Tells whether a file has changed, without reading it.

use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::base::platform::disks;

/// Rises when files that have not changed are to be read differently.
const READERS_REVISION: u32 = 2;

/// Differs after an edit, and after an upgrade, which may read the same file differently.
pub fn of_file(metadata: &Metadata) -> i64 {
    let reader = (env!("CARGO_PKG_VERSION"), READERS_REVISION);
    of((reader, metadata.modified().ok(), metadata.len(), disks::status(metadata)))
}

pub fn of(value: impl Hash) -> i64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish().cast_signed()
}
