//! Which tests a person means: by the folder that they are in, or by what failed last time.

use std::path::Path;

use super::{Request, rerun_failed};
use crate::automated::runners::{self, Runner};
use crate::base::error::Result;
use crate::base::platform::paths::canonical;
use crate::base::project::Project;
use crate::base::workspace::Workspace;
use crate::services::jobs::{self, Kind};

impl Request {
    /// In a folder with a runner of its own, that folder's tests are meant. A word that names a
    /// file there is that file, and a single word may also be a pattern for the names of tests.
    pub fn typed_in(project: &Project, folder: &Path, words: Vec<String>) -> Self {
        let subfolder = canonical(folder).ok().filter(|folder| folder != project.root());
        let resolve = |word: String| match subfolder.as_ref().map(|folder| folder.join(&word)) {
            Some(path) if path.exists() => path.to_string_lossy().into_owned(),
            _ => word,
        };
        let mut paths: Vec<_> = words.into_iter().map(resolve).collect();
        let pattern = if paths.len() == 1 { paths.pop() } else { None };

        let dir = subfolder.filter(|folder| {
            let found = runners::detect(project, folder, None);
            found.is_ok_and(|found| found.iter().any(Runner::has_manifest))
        });
        Self { dir, pattern, paths, ..Self::default() }
    }

    /// Keeps how this request runs tests, and selects what failed in the last job of tests.
    /// It is `None` if no tests have run yet.
    pub fn of_last_failures(self, ws: &Workspace) -> Result<Option<Self>> {
        let mut newest_first = jobs::recent(ws, u32::MAX)?.into_iter();
        let Some(last) = newest_first.find(|job| job.kind == Kind::Tests && job.ended_at.is_some())
        else {
            return Ok(None);
        };
        let Self { dir, runner, pattern, paths, units, args, shard, .. } =
            rerun_failed(ws, last.id)?;
        Ok(Some(Self { dir, runner, pattern, paths, units, args, shard, ..self }))
    }
}
