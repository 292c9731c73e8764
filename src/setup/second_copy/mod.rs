//! A second copy of a project's history in the user's data folder, which `git clean` and the
//! removal of a worktree do not reach.
//!
//! Each checkout has its own copy: the union of all that its databases have ever held.

mod archive;
mod checkout;
mod copier;
mod records;
mod restore;
#[cfg(test)]
mod tests;
mod trimming;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use self::archive::Archive;
use self::checkout::CopyFolder;
pub use self::copier::{Copier, Pace};
use self::records::Kind;
pub use self::restore::{Restored, restore};
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::project::files::MIB;
use crate::base::project::secrets::Secrets;
use crate::base::text;
use crate::base::workspace::Workspace;

const DEFAULT_LIMIT_MIB: u64 = 5 * 1024;

/// The folder with all of one user's copies.
#[derive(Debug, Clone)]
pub struct Copies {
    folder: PathBuf,
    limit_bytes: u64,
}

/// History that a second copy has, and the database lacks.
#[derive(Debug)]
pub struct Missing {
    pub records: usize,
    pub folder: PathBuf,
    /// Where it was recorded, if that was another checkout.
    pub elsewhere: Option<PathBuf>,
}

impl Missing {
    pub fn describe(&self) -> String {
        let records = text::counted(self.records, "record");
        let loss = match &self.elsewhere {
            None => format!(".testdeck/ was removed or replaced, and has lost {records}"),
            Some(root) => format!("the history at {} is gone, with {records}", root.display()),
        };
        format!(
            "{loss} of runs and results. `testdeck doctor --restore` brings back the second copy; \
             to give it up instead, delete {}",
            self.folder.display()
        )
    }
}

impl Copies {
    /// `None` for a demo, and for a user without a home folder.
    pub fn of_user(project: &Project) -> Option<Self> {
        let limit_mib = project.user_settings().second_copy_mib.unwrap_or(DEFAULT_LIMIT_MIB);
        if project.is_demo() {
            return None;
        }
        let folder = crate::base::project::settings::user_data_dir()?.join("copies");
        Some(Self { folder, limit_bytes: limit_mib.saturating_mul(MIB) })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether there is history to bring back into this folder.
    pub fn has_history_of(&self, project: &Project) -> bool {
        self.own(project).exists() || !self.orphans_of(project).is_empty()
    }

    /// Opens the project's own copy, and adds what it lacks. An empty project gets none.
    fn catch_up<'a>(
        &self,
        ws: &Workspace,
        open: &'a mut Option<Archive>,
    ) -> Result<Option<&'a mut Archive>> {
        let project = ws.project();
        if !open.as_ref().is_some_and(Archive::is_current) {
            *open = None;
            let own = self.own(project);
            if !own.exists() && ws.store().read(records::is_empty)? {
                return Ok(None);
            }
            own.claim(project)?;
            *open = Some(Archive::open(&own)?);
        }
        let Some(archive) = open else { return Ok(None) };
        let has_new_evidence = archive.catch_up(ws)?;
        self.trim(project, has_new_evidence);
        Ok(Some(archive))
    }

    /// What the database has lost, then what checkouts that are gone had.
    pub fn missing(&self, ws: &Workspace) -> Result<Vec<Missing>> {
        let mut own = None;
        let mut missing = Vec::new();
        if let Some(archive) = self.catch_up(ws, &mut own)? {
            missing.extend(archive.missing(ws, None)?);
        }
        missing.extend(self.missing_from_orphans(ws)?);
        Ok(missing)
    }

    fn missing_from_orphans(&self, ws: &Workspace) -> Result<Vec<Missing>> {
        let mut missing = Vec::new();
        for (orphan, root) in self.orphans_of(ws.project()) {
            missing.extend(Archive::open(&orphan)?.missing(ws, Some(root))?);
        }
        Ok(missing)
    }

    /// Follows a purge in every copy. It has rewritten its events, and will delete these files.
    pub fn forget(&self, ws: &Workspace, files: &[PathBuf]) -> Result<()> {
        self.catch_up(ws, &mut None)?;
        let purged = ws.store().read(records::rewritten_events)?;
        let revised = ws.store().read(records::revised_executions)?;
        let own = self.own(ws.project());
        let orphans = self.orphans_of(ws.project());
        let secrets = Secrets::of(ws.project());
        for folder in self.all().into_iter().filter(CopyFolder::exists) {
            let mut archive = Archive::open(&folder)?;
            // Another project may have attached the same file, and still need it.
            let is_of_this_project = archive.overwrite(Kind::Event, &purged)?
                || folder == own
                || orphans.iter().any(|(orphan, _)| *orphan == folder);
            if is_of_this_project {
                archive.overwrite(Kind::Execution, &revised)?;
                let masked = archive.masked_executions(&secrets)?;
                archive.overwrite(Kind::Execution, &masked)?;
                archive.remove_evidence(files)?;
            }
        }
        Ok(())
    }
}

/// Does [`Copies::forget`] if this workspace keeps a second copy.
pub fn forget(ws: &Workspace, files: &[PathBuf]) -> Result<()> {
    ws.memory::<OnceLock<Copies>>().get().map_or(Ok(()), |copies| copies.forget(ws, files))
}
