//! Keeping all of a user's copies within their limit.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::Copies;
use super::checkout::CopyFolder;
use crate::base::project::{Project, files};

const INTERVAL: Duration = Duration::from_secs(3600);
/// How long a copy outlives its database.
const ORPHAN_LIFETIME: Duration = Duration::from_secs(90 * 24 * 3600);
/// Its time says when the copies were last trimmed.
const TRIMMED_FILE: &str = "trimmed";
/// Its time says when the copy's database was first found to be gone.
pub(super) const ORPHANED_FILE: &str = "orphaned";

/// In the order in which they are given up.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Loss {
    /// The project still has the file.
    SpareEvidence,
    OnlyEvidence,
    Records,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Part {
    loss: Loss,
    modified: Option<SystemTime>,
    path: PathBuf,
    bytes: u64,
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

fn age(path: &Path) -> Option<Duration> {
    modified(path)?.elapsed().ok()
}

fn has_expired(copy: &CopyFolder) -> bool {
    let mark = copy.0.join(ORPHANED_FILE);
    if !copy.is_orphan() {
        let _ = fs::remove_file(&mark);
    } else if !mark.exists() {
        let _ = files::write_privately(&mark, b"");
    }
    age(&mark).is_some_and(|age| age > ORPHAN_LIFETIME)
}

fn parts_of(copy: &CopyFolder) -> Vec<Part> {
    let size = |file: &fs::DirEntry| file.metadata().map_or(0, |metadata| metadata.len());
    let is_orphan = copy.is_orphan();
    let evidence = copy.evidence_files().map(|file| Part {
        loss: if is_orphan { Loss::OnlyEvidence } else { Loss::SpareEvidence },
        modified: modified(&file.path()),
        path: file.path(),
        bytes: size(&file),
    });
    let own_files = Vec::from_iter(fs::read_dir(&copy.0).into_iter().flatten().flatten());
    let records = Part {
        loss: Loss::Records,
        modified: own_files.iter().filter_map(|file| modified(&file.path())).max(),
        path: copy.0.clone(),
        bytes: own_files.iter().map(size).sum(),
    };
    evidence.chain([records]).collect()
}

impl Copies {
    /// The records of the project at hand always stay. What cannot be removed now goes next time.
    pub(super) fn trim(&self, project: &Project, has_grown: bool) {
        let stamp = self.folder.join(TRIMMED_FILE);
        if !has_grown && age(&stamp).is_some_and(|age| age < INTERVAL) {
            return;
        }
        let _ = files::write_privately(&stamp, b"");

        let own = self.own(project);
        let mut parts = Vec::new();
        for copy in self.all() {
            if has_expired(&copy) && copy != own {
                let _ = fs::remove_dir_all(&copy.0);
            } else {
                parts.extend(parts_of(&copy));
            }
        }
        parts.sort();

        let mut total: u64 = parts.iter().map(|part| part.bytes).sum();
        for part in parts.iter().filter(|part| part.path != own.0) {
            if total <= self.limit_bytes {
                break;
            }
            let _ = match part.loss {
                Loss::Records => fs::remove_dir_all(&part.path),
                Loss::SpareEvidence | Loss::OnlyEvidence => fs::remove_file(&part.path),
            };
            total -= part.bytes;
        }
    }
}
