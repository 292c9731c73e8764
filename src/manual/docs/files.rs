//! Decides which files count as documents. An agent reads them, so nothing else may pass for one.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::error::{Result, refuse};
use crate::base::project::{Project, stamp};

const EXTENSIONS: [&str; 6] = ["md", "markdown", "mdx", "txt", "rst", "adoc"];

pub struct DocFile {
    pub path: String,
    pub location: PathBuf,
    pub size: u64,
    pub stamp: i64,
}

/// Judges the file that links lead to, not the name that was given.
fn confine(project: &Project, path: &Path) -> Result<PathBuf> {
    let location = project.confine(path)?;
    let extension = location.extension().unwrap_or_default();
    let inside = location.strip_prefix(project.root()).ok();
    let mut names = inside.or(location.file_name().map(Path::new)).into_iter().flatten();
    if names.any(|name| name.to_string_lossy().starts_with('.'))
        || !EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
    {
        refuse!(
            NotAllowed,
            "{} is not a document; name a file that is not hidden and ends in .{}",
            path.display(),
            EXTENSIONS.join(", .")
        );
    }
    Ok(location)
}

/// Finds a document by its path from the project's root, or else from the docs folder.
pub fn locate(project: &Project, path: &str) -> Result<PathBuf> {
    let from_root = confine(project, path.as_ref())?;
    let from_docs = confine(project, &project.settings().cases.docs.join(path)).ok();
    match [from_root].into_iter().chain(from_docs).find(|location| location.is_file()) {
        Some(location) => Ok(location),
        None => refuse!(FileNotFound, "there is no document {path}; check the case's source_refs"),
    }
}

/// Returns the documents in and below a folder, by path.
pub fn list(project: &Project, dir: &Path) -> Result<Vec<DocFile>> {
    let top = project.confine(dir)?;
    if !top.is_dir() {
        refuse!(
            DocsDirNotFound,
            "there is no folder {}; set docs under [cases] in testdeck.toml",
            dir.display()
        );
    }

    let mut found = Vec::new();
    let mut folders = vec![top];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name();
            if name.to_string_lossy().starts_with(['.', '_']) || name == "node_modules" {
                continue;
            }
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(entry.path());
            } else if let Ok(location) = confine(project, &entry.path())
                && let Some(metadata) = location.metadata().ok().filter(fs::Metadata::is_file)
            {
                let size = metadata.len();
                let stamp = stamp::of_file(&metadata);
                found.push(DocFile {
                    path: project.relative(&entry.path()),
                    location,
                    size,
                    stamp,
                });
            }
        }
    }
    found.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(found)
}
