//! Reading and writing below one folder, and nowhere else.

use std::path::{Component, Path, PathBuf};

use serde::Serialize;

use crate::base::encoding;
use crate::base::error::{Result, refuse};
use crate::base::platform::with_slashes;
use crate::base::project::files::{self, MIB};
use crate::base::project::{Project, resolve};

const MAX_TEXT_BYTES: u64 = 2 * MIB;
const MAX_FILES: usize = 50_000;
const FOREIGN_FOLDERS: [&str; 3] = [".git", ".testdeck", "node_modules"];

pub struct Helix {
    root: PathBuf,
}

/// What a write does to a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Created,
    Unchanged,
    Replaced,
}

fn is_foreign(name: &std::ffi::OsStr) -> bool {
    FOREIGN_FOLDERS.iter().any(|folder| name.eq_ignore_ascii_case(folder))
}

impl Helix {
    /// `root` is absolute, and need not exist yet.
    pub fn at(root: &Path) -> Result<Self> {
        let root = resolve(root);
        if root.exists() && !root.is_dir() {
            refuse!(InvalidParams, "{} is a file; name the tests' folder", root.display());
        }
        Ok(Self { root })
    }

    /// Opens a folder that an agent has named, which must be inside the project.
    pub fn in_project(project: &Project, root: &Path) -> Result<Self> {
        let resolved = project.confine(root)?;
        if resolved.strip_prefix(project.root()).unwrap_or(&resolved).iter().any(is_foreign) {
            refuse!(NotAllowed, "{} is no place for tests; name another folder", root.display());
        }
        Self::at(&resolved)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where a path leads, after following links.
    pub fn confine(&self, path: &str) -> Result<PathBuf> {
        let resolved = resolve(&self.root.join(path));
        let is_plain =
            |inside: &&Path| inside.components().all(|part| matches!(part, Component::Normal(_)));
        let Some(inside) = resolved.strip_prefix(&self.root).ok().filter(is_plain) else {
            refuse!(NotAllowed, "{path} leads outside {}; name a file in it", self.root.display());
        };
        if inside.iter().any(is_foreign) {
            refuse!(NotAllowed, "{path} is not one of the test project's own files");
        }
        if resolved.ancestors().any(|part| part.is_symlink()) {
            refuse!(NotAllowed, "{path} goes through a link that leads nowhere; remove the link");
        }
        Ok(resolved)
    }

    pub fn has(&self, path: &str) -> bool {
        self.confine(path).is_ok_and(|path| path.is_file())
    }

    pub fn read_if_present(&self, path: &str) -> Result<Option<String>> {
        self.has(path).then(|| self.read(path)).transpose()
    }

    pub fn read(&self, path: &str) -> Result<String> {
        let resolved = self.confine(path)?;
        let name = resolved.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_env = name.starts_with(".env") || name.ends_with(".env");
        if (is_env && !name.ends_with(".example")) || name == ".npmrc" {
            refuse!(NotAllowed, "{path} may hold secrets, so it is not read");
        }
        files::read_text(&resolved, MAX_TEXT_BYTES)
    }

    /// Lists the files in order. Ignored files are left out, and links are not followed.
    pub fn files(&self) -> Result<Vec<String>> {
        let mut walk = ignore::WalkBuilder::new(&self.root);
        walk.hidden(false).parents(false).require_git(false);
        walk.filter_entry(|entry| !is_foreign(entry.file_name()));
        let entries = walk.build().flatten();
        let entries = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        let relative = |entry: ignore::DirEntry| {
            Some(with_slashes(entry.path().strip_prefix(&self.root).ok()?))
        };
        let mut paths = Vec::from_iter(entries.filter_map(relative).take(MAX_FILES + 1));
        if paths.len() > MAX_FILES {
            refuse!(
                LimitExceeded,
                "{} has over {MAX_FILES} files; name the tests' folder",
                self.root.display()
            );
        }
        paths.sort();
        Ok(paths)
    }

    /// What [`Self::write`] would do. A byte order mark and other line ends are no difference.
    pub fn foresee(&self, path: &str, content: &[u8]) -> Result<Outcome> {
        let resolved = self.confine(path)?;
        if let Some(file) = resolved.ancestors().skip(1).find(|above| above.is_file()) {
            refuse!(
                InvalidParams,
                "{path} cannot be written, because {} is a file",
                file.display()
            );
        }
        if !resolved.exists() {
            return Ok(Outcome::Created);
        }
        let present = files::read(&resolved, 512 * MIB)?;
        let text = |bytes| encoding::decode(bytes).strict().ok();
        let texts = text(&present).zip(text(content));
        let has_same_lines = texts.is_some_and(|(old, new)| old.lines().eq(new.lines()));
        Ok(if present == content || has_same_lines {
            Outcome::Unchanged
        } else {
            Outcome::Replaced
        })
    }

    pub fn write(&self, path: &str, content: &[u8]) -> Result<Outcome> {
        let outcome = self.foresee(path, content)?;
        if outcome != Outcome::Unchanged {
            files::write_atomically(&self.confine(path)?, content)?;
        }
        Ok(outcome)
    }
}
