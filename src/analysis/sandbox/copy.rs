//! Copies a project's files, links its installed packages, and leaves its caches out.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::error::{IoContext, Result, refuse};
use crate::base::platform::disks::link;
use crate::base::platform::paths;
use crate::base::project::files::MIB;

const MAX_FILES: usize = 100_000;
const MAX_BYTES: u64 = 2048 * MIB;
const MODULES: &str = "node_modules";
const LEFT_OUT: [&str; 9] =
    [".git", ".hg", ".testdeck", "__pycache__", ".tox", ".nox", ".gradle", ".cache", ".vite"];

/// Ignored files are copied too, since tests may need generated ones.
pub fn project(from: &Path, to: &Path) -> Result<()> {
    let mut pending = vec![PathBuf::new()];
    let mut files = 0;
    let mut bytes = 0;
    while let Some(folder) = pending.pop() {
        // What the user cannot read, their tests cannot either.
        let entries = fs::read_dir(from.join(&folder)).into_iter().flatten().flatten();
        for entry in entries.filter(|entry| !LEFT_OUT.iter().any(|name| entry.file_name() == *name))
        {
            let source = entry.path();
            let inner = folder.join(entry.file_name());
            let target = to.join(&inner);
            let Ok(about) = entry.metadata() else { continue };
            let holds_packages = folder.ends_with(MODULES)
                || folder.parent().is_some_and(|parent| parent.ends_with(MODULES));
            let is_package =
                holds_packages && !entry.file_name().as_encoded_bytes().starts_with(b"@");

            let copied = if about.is_symlink() {
                // A link into the project, as a workspace's package is, leads into the copy.
                let Ok(end) = paths::canonical(&source) else { continue };
                let in_copy = end.strip_prefix(from).map_or(end.clone(), |inner| to.join(inner));
                link(&in_copy, &target, &end)
            } else if about.is_file() {
                files += 1;
                bytes += about.len();
                if files > MAX_FILES || bytes > MAX_BYTES {
                    refuse!(
                        LimitExceeded,
                        "the project has more than {MAX_FILES} files or 2 GiB, too much for a \
                         scratch copy; open a part of it with `testdeck -C`"
                    );
                }
                fs::copy(&source, target).map(drop)
            } else if is_package || source.join("pyvenv.cfg").is_file() {
                link(&source, &target, &source)
            } else if about.is_dir() && !is_built(&source) && !to.starts_with(&source) {
                pending.push(inner);
                fs::create_dir(target)
            } else {
                Ok(())
            };
            copied.while_trying("copy", &source)?;
        }
    }
    packages(from.ancestors().skip(1), to.parent().unwrap_or(to))
}

fn is_built(folder: &Path) -> bool {
    folder.join("CACHEDIR.TAG").is_file()
        || (folder.ends_with("target") && folder.with_file_name("pom.xml").is_file())
}

/// Links the nearest installed packages of those folders.
pub fn packages<'a>(folders: impl Iterator<Item = &'a Path> + Clone, to: &Path) -> Result<()> {
    for name in [MODULES, ".venv", "venv"] {
        let mut places = folders.clone().map(|folder| folder.join(name));
        if let Some(found) = places.find(|place| place.is_dir()) {
            link(&found, &to.join(name), &found).while_trying("link", &found)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::workspace::testing::workspace;

    #[test]
    #[cfg_attr(windows, ignore = "needs junctions, which Wine cannot make")]
    fn a_workspaces_package_leads_into_the_copy_and_an_installed_one_does_not() {
        let files = ["lib/a.js", "node_modules/@x/dep/b.js", "lib/__pycache__/a.pyc", ".env"];
        let (_dir, ws) = workspace(&files.map(|file| (file, "")));
        let from = ws.project().root();
        let scratch = tempfile::tempdir().unwrap();
        link(&from.join("lib"), &from.join("node_modules/@x/lib"), &from.join("lib")).unwrap();
        let to = paths::canonical(scratch.path()).unwrap().join("copy");
        fs::create_dir(&to).unwrap();
        project(from, &to).unwrap();
        let end = |file: &str| paths::canonical(&to.join(file)).ok();
        assert_eq!(end("node_modules/@x/lib/a.js"), Some(to.join("lib/a.js")));
        assert_eq!(end(files[1]), Some(from.join(files[1])));
        assert_eq!([files[2], ".testdeck", ".env"].map(end), [None, None, Some(to.join(".env"))]);
    }
}
