//! What is in a bundle: an uncompressed zip. Readers ask for members by the names made here and
//! never list the archive, so no name in it can decide where anything is written.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::base::blobs::Evidence;
use crate::base::hash::ContentHash;
use crate::base::project::files::MIB;
use crate::manual::runs::{Attachment, Run};

/// Rises with any new kind of event or field, which an older reader would drop.
pub const VERSION: u32 = 2;
pub const MANIFEST: &str = "testdeck-run.json";
/// One event a line.
pub const EVENTS: &str = "events.jsonl";

pub const MAX_BUNDLE_BYTES: u64 = 2048 * MIB;
pub const MAX_EVENTS_BYTES: u64 = 256 * MIB;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub version: u32,
    pub events_sha256: ContentHash,
}

pub fn snapshot_name(hash: ContentHash) -> String {
    format!("snapshots/{hash}.json")
}

pub fn evidence_name(hash: ContentHash) -> String {
    format!("evidence/{hash}")
}

pub fn snapshots_of(run: &Run) -> BTreeSet<ContentHash> {
    run.events().flat_map(|event| event.body.snapshots()).collect()
}

/// What is attached now. Evidence that was removed, perhaps for what it shows, does not travel.
pub fn attachments_of(run: &Run) -> impl Iterator<Item = &Attachment> {
    let attempts = run.ids().flat_map(|id| run.state(id).attempts());
    attempts.flat_map(|attempt| &attempt.attachments)
}

pub fn evidence_of(run: &Run) -> Vec<&Evidence> {
    let attached = attachments_of(run).map(|attachment| &attachment.evidence);
    // The same content is kept once for each type that it was attached as.
    let distinct: BTreeMap<_, _> =
        attached.map(|file| ((file.hash, &file.media_type), file)).collect();
    distinct.into_values().collect()
}
