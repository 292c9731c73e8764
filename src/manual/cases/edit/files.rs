//! Changes to several files that are made together, and can be taken back.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::base::error::{Result, refuse};
use crate::base::project::Project;
use crate::base::project::files::{self, MIB};
use crate::base::store::batch::Batch;
use crate::base::workspace::Workspace;
use crate::manual::cases::cases_dir;

/// `None` stands for a file that is not there.
#[derive(Debug, Clone, PartialEq)]
struct Versions {
    before: Option<Vec<u8>>,
    after: Option<Vec<u8>>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct FileChanges(BTreeMap<PathBuf, Versions>);

fn on_disk(path: &Path) -> Result<Option<Vec<u8>>> {
    path.exists().then(|| files::read(path, 8 * MIB)).transpose()
}

impl FileChanges {
    /// Gives the file's content as the changes so far leave it, to be read or replaced.
    pub(super) fn content(
        &mut self,
        project: &Project,
        path: &str,
    ) -> Result<&mut Option<Vec<u8>>> {
        let path = project.confine(path.as_ref())?;
        let before = if self.0.contains_key(&path) { None } else { on_disk(&path)? };
        Ok(&mut self.0.entry(path).or_insert(Versions { after: before.clone(), before }).after)
    }

    pub(super) fn reversed(self) -> Self {
        let swap =
            |(path, Versions { before, after })| (path, Versions { before: after, after: before });
        Self(self.0.into_iter().map(swap).collect())
    }

    /// Changes every file or, if one is no longer as it was read, none.
    pub(super) fn write(&mut self, ws: &Workspace) -> Result<()> {
        self.0.retain(|_, versions| versions.before != versions.after);
        let mut batch = Batch::in_project(ws)?;
        for (path, Versions { before, after }) in &self.0 {
            if on_disk(path)? != *before {
                let path = ws.project().relative(path);
                refuse!(SourceChanged, "{path} has changed meanwhile, so nothing was written");
            }
            match after {
                Some(content) => batch.write(path, content)?,
                None => batch.remove(path)?,
            }
        }
        batch.commit()?;
        let removed = self.0.iter().filter(|(_, versions)| versions.after.is_none());
        let dir = cases_dir(ws.project())?;
        for (path, _) in removed {
            // Only an empty folder can be removed this way.
            let inside = path.ancestors().skip(1).take_while(|folder| *folder != dir);
            inside.take_while(|folder| std::fs::remove_dir(folder).is_ok()).for_each(drop);
        }
        Ok(())
    }
}
