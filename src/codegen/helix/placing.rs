//! Writing a set of files to their places. All is checked before the first is written.

use serde::{Deserialize, Serialize};

use super::{CONFIG, File, Helix, Outcome, Profile, Role, defined, scaffold};
use crate::base::error::{Result, refuse};
use crate::base::project::files::MIB;

const MAX_FILES: usize = 200;
const MAX_BYTES: u64 = 2 * MIB;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Draft {
    pub file: File,
    /// The present text of the file, if the draft only adds to it and so may replace it.
    pub extends: Option<String>,
    /// The present text of the file, if the draft keeps only parts of it.
    pub revises: Option<String>,
}

impl From<File> for Draft {
    fn from(file: File) -> Self {
        Self { file, extends: None, revises: None }
    }
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Placed {
    pub path: String,
    pub outcome: Outcome,
}

/// A bare name goes to the folder of its kind.
fn place_of(path: &str) -> Result<String> {
    let path = path.trim_start_matches("./");
    let is_plain = path.split('/').all(|part| !["", ".", ".."].contains(&part))
        && !path.contains(['\\', '\0']);
    if !is_plain {
        refuse!(
            NotAllowed,
            "{path} is no plain path below the root; write one like src/pages/cart.page.ts"
        );
    }
    if path == CONFIG {
        refuse!(NotAllowed, "{CONFIG} is only added to; give a profile instead");
    }

    Ok(match Role::of(path) {
        Some(role) if !path.contains('/') => format!("{}/{path}", role.folder()),
        _ if path.starts_with("src/") => path.into(),
        _ if path.starts_with("utils/") => format!("src/{path}"),
        _ => refuse!(
            NotAllowed,
            "{path} has no place in the layout; give a path in src/, or a name that ends in one of {}",
            Role::ALL.map(Role::ending).join(", ")
        ),
    })
}

impl Helix {
    fn check_steps(&self, files: &[File]) -> Result<()> {
        let mut known = self.defined_steps()?;
        known.retain(|step| files.iter().all(|file| file.path != step.file));
        for step in files.iter().flat_map(defined::in_file) {
            if let Some(first) = known.iter().find(|other| other.pattern == step.pattern) {
                refuse!(
                    NotAllowed,
                    "{} defines `{}`, as {} does, and Cucumber would fail that step; leave it out, \
                     or generate with the Helix root",
                    step.file,
                    step.pattern,
                    first.file
                );
            }
            known.push(step);
        }
        Ok(())
    }

    fn config_with(&self, profile: &Profile) -> Result<File> {
        let config = match scaffold().into_iter().find(|file| file.path == CONFIG) {
            Some(new) if !self.has(CONFIG) => new.content,
            _ => self.read(CONFIG)?,
        };
        Ok(File { path: CONFIG.into(), content: profile.appended_to(&config)? })
    }

    pub fn place(
        &self,
        drafts: Vec<Draft>,
        profile: Option<&Profile>,
        may_overwrite: bool,
    ) -> Result<Vec<Placed>> {
        if drafts.len() > MAX_FILES
            || drafts.iter().any(|draft| draft.file.content.len() as u64 > MAX_BYTES)
        {
            refuse!(
                LimitExceeded,
                "one call writes at most {MAX_FILES} files of {} MiB",
                MAX_BYTES / MIB
            );
        }

        let mut files = self.checked_files(drafts, may_overwrite)?;
        self.check_steps(&files)?;
        if let Some(profile) = profile {
            files.push(self.config_with(profile)?);
        }
        self.write_all(files)
    }

    /// The drafts at their paths in the layout, if writing them loses nothing.
    fn checked_files(&self, drafts: Vec<Draft>, may_overwrite: bool) -> Result<Vec<File>> {
        let mut files = Vec::<File>::new();
        let mut clashes = Vec::new();
        for Draft { file: File { path, content }, extends, revises } in drafts {
            let path = place_of(&path)?;
            if files.iter().any(|file| file.path.to_lowercase() == path.to_lowercase()) {
                refuse!(InvalidParams, "two files would be {path}; rename one");
            }
            if self.foresee(&path, content.as_bytes())? == Outcome::Replaced {
                let basis = extends.as_ref().or(revises.as_ref());
                if basis.is_some_and(|basis| self.read(&path).ok().as_ref() != Some(basis)) {
                    refuse!(
                        NotAllowed,
                        "nothing was written, since {path} has changed after this code was \
                         generated, and the change would be lost; generate it again"
                    );
                }
                if extends.is_none() && !may_overwrite {
                    clashes.push(path.clone());
                }
            }
            files.push(File { path, content });
        }

        if !clashes.is_empty() {
            refuse!(
                NotAllowed,
                "nothing was written, since these exist with other content: {}. Read them, then ask to \
                 overwrite them; or generate with the Helix root, which adds to a page's files",
                clashes.join(", ")
            );
        }
        Ok(files)
    }

    /// Adds what the folder lacks to run tests.
    pub fn add_scaffold(&self) -> Result<Vec<Placed>> {
        self.write_all(self.missing_scaffold()?)
    }

    /// Writes nothing unless every file can be written.
    pub fn write_all(&self, files: Vec<File>) -> Result<Vec<Placed>> {
        for file in &files {
            self.foresee(&file.path, file.content.as_bytes())?;
        }

        let mut placed = Vec::new();
        for File { path, content } in files {
            let outcome = self.write(&path, content.as_bytes())?;
            placed.push(Placed { path, outcome });
        }
        Ok(placed)
    }
}
