//! Files that a run leaves in the copy would make the next one fail, or pass, for no reason.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Caches, which only make the next run faster.
const KEPT: [&str; 3] = [".testdeck", "node_modules", "target"];

/// Calls `enter` for all that is below the root, and goes into the folders for which it says so.
fn visit(root: &Path, mut enter: impl FnMut(PathBuf, bool) -> io::Result<bool>) -> io::Result<()> {
    let mut waiting = vec![root.to_owned()];
    while let Some(folder) = waiting.pop() {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let is_folder = entry.file_type()?.is_dir();
            let is_kept = KEPT.iter().any(|name| entry.file_name() == *name);
            if !is_kept && enter(entry.path(), is_folder)? && is_folder {
                waiting.push(entry.path());
            }
        }
    }
    Ok(())
}

pub fn list(root: &Path) -> io::Result<HashSet<PathBuf>> {
    let mut all = HashSet::new();
    visit(root, |path, _| Ok(all.insert(path)))?;
    Ok(all)
}

pub fn remove_all_but(root: &Path, own: &HashSet<PathBuf>) -> io::Result<()> {
    visit(root, |path, is_folder| match (own.contains(&path), is_folder) {
        (true, _) => Ok(true),
        (_, true) => fs::remove_dir_all(path).map(|()| false),
        _ => fs::remove_file(path).map(|()| false),
    })
}
