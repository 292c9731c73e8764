//! What a record says about a kept file. This is part of the stored format.

use serde::{Deserialize, Serialize};

use crate::base::hash::ContentHash;

/// A file kept under `.testdeck/evidence/`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub hash: ContentHash,
    pub name: String,
    pub media_type: String,
    pub size: u64,
    pub caption: Option<String>,
}
