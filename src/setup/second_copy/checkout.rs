//! Which copy belongs to which checkout.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Copies;
use crate::base::error::{Error, IoContext, Result};
use crate::base::hash::ContentHash;
use crate::base::platform::{FileId, private};
use crate::base::project::files::{self, DATABASE_FILE};
use crate::base::project::{Project, STATE_DIR};

/// Where a copy's history was last recorded.
#[derive(PartialEq, Serialize, Deserialize)]
struct Checkout {
    root: PathBuf,
    /// The repository's first commit and the project's place in it, which all checkouts share.
    repository: Option<String>,
}

fn repository_of(project: &Project) -> Option<String> {
    project.root().ancestors().find(|folder| folder.join(".git").exists())?;
    let first = project.git(&["rev-list", "--max-parents=0", "--first-parent", "HEAD"])?;
    let place = project.git(&["rev-parse", "--show-prefix"]).unwrap_or_default();
    Some(format!("{first}:{place}"))
}

/// It stays the same when the folder is moved or renamed, where the file system can tell.
fn name_for(root: &Path) -> String {
    let lasting = FileId::at(root).and_then(FileId::lasting_name);
    let ContentHash(hash) = ContentHash::of(lasting.unwrap_or_else(|| root.display().to_string()));
    hex::encode(&hash[..8])
}

/// The folder of one copy.
#[derive(Debug, Clone, PartialEq)]
pub struct CopyFolder(pub PathBuf);

impl CopyFolder {
    pub fn database(&self) -> PathBuf {
        self.0.join("records.db")
    }

    pub fn evidence(&self) -> PathBuf {
        self.0.join("evidence")
    }

    pub fn evidence_files(&self) -> impl Iterator<Item = fs::DirEntry> + use<> {
        fs::read_dir(self.evidence()).into_iter().flatten().flatten()
    }

    pub fn exists(&self) -> bool {
        self.database().exists()
    }

    fn checkout_file(&self) -> PathBuf {
        self.0.join("checkout.json")
    }

    fn checkout(&self) -> Option<Checkout> {
        serde_json::from_slice(&fs::read(self.checkout_file()).ok()?).ok()
    }

    /// Creates the folder if need be, and notes where its project is now.
    pub fn claim(&self, project: &Project) -> Result<()> {
        let created =
            private::create_folder(&self.0).and_then(|()| private::create_folder(&self.evidence()));
        created.while_trying("create", &self.0)?;

        let known = self.checkout();
        let repository = known.as_ref().and_then(|known| known.repository.clone());
        let checkout = Checkout {
            root: project.root().to_owned(),
            repository: repository.or_else(|| repository_of(project)),
        };
        if known.as_ref() == Some(&checkout) {
            return Ok(());
        }
        let json = serde_json::to_vec(&checkout).map_err(Error::internal)?;
        files::write_privately(&self.checkout_file(), &json)
    }

    /// Whether the database that it is a copy of has gone.
    pub fn is_orphan(&self) -> bool {
        self.checkout().is_none_or(|Checkout { root, .. }| {
            !self.0.ends_with(name_for(&root)) || !root.join(STATE_DIR).join(DATABASE_FILE).exists()
        })
    }
}

impl Copies {
    pub(super) fn own(&self, project: &Project) -> CopyFolder {
        CopyFolder(self.folder.join(name_for(project.root())))
    }

    pub(super) fn all(&self) -> Vec<CopyFolder> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.map(|entry| CopyFolder(entry.path())).collect()
    }

    /// The copies of this project's other checkouts whose databases have gone, each with its root.
    pub(super) fn orphans_of(&self, project: &Project) -> Vec<(CopyFolder, PathBuf)> {
        let own = self.own(project);
        let repository = std::cell::LazyCell::new(|| repository_of(project));
        let is_of_project = |checkout: &Checkout| match &checkout.repository {
            Some(theirs) if let Some(ours) = &*repository => theirs == ours,
            _ => checkout.root == project.root(),
        };
        let orphans = self.all().into_iter().filter(|copy| *copy != own && copy.exists());
        let with_root = |copy: CopyFolder| {
            let checkout = copy.checkout().filter(is_of_project)?;
            Some((copy, checkout.root))
        };
        orphans.filter(CopyFolder::is_orphan).filter_map(with_root).collect()
    }
}
