//! Tells the files that a command wrote from those that an earlier run left behind.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::files;
use crate::base::project::Project;

/// The files that some globs match, as they were before a command ran.
pub struct Snapshot<'a> {
    project: &'a Project,
    dir: &'a Path,
    globs: Vec<String>,
    before: BTreeMap<PathBuf, Option<SystemTime>>,
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.modified()).ok()
}

impl<'a> Snapshot<'a> {
    pub fn take(project: &'a Project, dir: &'a Path, globs: Vec<String>) -> Self {
        let mut snapshot = Self { project, dir, globs, before: BTreeMap::new() };
        let paths = snapshot.globs.iter().flat_map(|glob| snapshot.matching(glob));
        snapshot.before = paths.map(|path| (path.clone(), modified(&path))).collect();
        snapshot
    }

    fn matching(&self, glob: &str) -> Vec<PathBuf> {
        let names = files::matching_generated(self.dir, glob).unwrap_or_default();
        names.iter().filter_map(|name| self.project.confine(&self.dir.join(name)).ok()).collect()
    }

    fn written_for(&self, glob: &str) -> Vec<PathBuf> {
        let mut paths = self.matching(glob);
        paths.retain(|path| self.before.get(path) != Some(&modified(path)));
        paths
    }

    /// Those that are new or have changed since, each once.
    pub fn written(&self) -> Vec<PathBuf> {
        let mut paths: Vec<_> = self.globs.iter().flat_map(|glob| self.written_for(glob)).collect();
        paths.sort();
        paths.dedup();
        paths
    }

    pub fn unwritten_globs(&self) -> impl Iterator<Item = &String> {
        self.globs.iter().filter(|glob| self.written_for(glob).is_empty())
    }
}
