//! A project's source files, and which of them hold tests.

use std::path::{Path, PathBuf};

use super::Framework;
use crate::base::error::{Code, Result, refuse};
use crate::base::platform::{self, is_glob, with_slashes};
use crate::base::project::{Project, files};

/// Left out also where no `.gitignore` says so.
pub const GENERATED: [&str; 5] = ["node_modules", "target", "__pycache__", "venv", "vendor"];
pub(super) const SCRIPTS: [&str; 8] = ["js", "jsx", "cjs", "mjs", "ts", "tsx", "cts", "mts"];

/// Files and folders in order, without those that are hidden, ignored or generated.
pub fn walk(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut walk = ignore::WalkBuilder::new(dir);
    walk.require_git(false).parents(false).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| !GENERATED.iter().any(|name| entry.file_name() == *name));
    walk.build().flatten().map(ignore::DirEntry::into_path)
}

pub fn relative(dir: &Path, path: &Path) -> String {
    with_slashes(path.strip_prefix(dir).unwrap_or(path))
}

pub(super) fn text_of(path: &Path) -> String {
    files::read_text(path, 4 * files::MIB).unwrap_or_default()
}

/// By each language's convention. Without a framework, that of any.
pub fn test_files(dir: &Path, framework: Option<Framework>) -> Vec<String> {
    let holds_tests = |file: &String| {
        let (folders, name) = file.rsplit_once('/').unwrap_or(("", file));
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        framework.is_none_or(|framework| framework.can_test(Path::new(file)))
            && match extension {
                "py" => stem.starts_with("test_") || stem.ends_with("_test"),
                "go" => stem.ends_with("_test"),
                "java" | "kt" | "cs" => stem.ends_with("Test") || stem.ends_with("Tests"),
                "rs" => ["#[test]", "::test]"]
                    .iter()
                    .any(|mark| text_of(&dir.join(file)).contains(mark)),
                _ if SCRIPTS.contains(&extension) => {
                    [".test", ".spec", "-test", "_test"].iter().any(|end| stem.ends_with(end))
                        || stem == "test"
                        || stem.starts_with("test-")
                        || folders.split('/').any(|folder| ["__tests__", "test"].contains(&folder))
                }
                _ => false,
            }
    };
    walk(dir)
        .filter(|path| path.is_file())
        .map(|path| relative(dir, &path))
        .filter(holds_tests)
        .collect()
}

/// The files that match, from `dir`. Ignored folders count if the glob begins with them.
pub fn matching(dir: &Path, glob: &str) -> Result<Vec<String>> {
    matching_in(dir, glob, walk)
}

/// As [`matching`], but also among ignored and generated files, which is where reports are written.
pub(super) fn matching_generated(dir: &Path, glob: &str) -> Result<Vec<String>> {
    matching_in(dir, glob, |folder| {
        let mut walk = ignore::WalkBuilder::new(folder);
        walk.standard_filters(false).hidden(true);
        walk.filter_entry(|entry| entry.file_name() != "node_modules");
        walk.build().flatten().map(ignore::DirEntry::into_path)
    })
}

fn matching_in<Paths: Iterator<Item = PathBuf>>(
    dir: &Path,
    glob: &str,
    walk: impl Fn(&Path) -> Paths,
) -> Result<Vec<String>> {
    let glob = glob.trim_start_matches("./");
    let matcher = platform::glob(glob).literal_separator(true).build();
    let matcher =
        matcher.map_err(|cause| Code::InvalidParams.error(cause.to_string()))?.compile_matcher();
    let fixed: PathBuf = glob.split('/').take_while(|part| !is_glob(part)).collect();
    let found =
        walk(&dir.join(fixed)).filter(|path| path.is_file()).map(|path| relative(dir, &path));
    Ok(found.filter(|file| matcher.is_match(file)).collect())
}

/// What a caller named, as existing paths from `dir`. A pytest id keeps its `::name`.
pub fn resolve(project: &Project, dir: &Path, named: &[String]) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for name in named {
        let (file, test) = name.split_at(name.find("::").unwrap_or(name.len()));
        let path = project.confine(&dir.join(file))?;
        let found = match relative(dir, &path) {
            glob if !path.exists() && is_glob(file) => matching(dir, &glob)?,
            _ if !path.exists() => Vec::new(),
            whole if whole.is_empty() => vec![".".into()],
            path => vec![path + test],
        };
        if found.is_empty() {
            refuse!(
                FileNotFound,
                "there is no `{name}` in {}; name a file, folder or glob",
                dir.display()
            );
        }
        paths.extend(found);
    }
    Ok(distinct(paths))
}

/// A test that two of the paths cover must run only once.
pub fn distinct(mut paths: Vec<String>) -> Vec<String> {
    let all: std::collections::HashSet<_> = paths.iter().map(PathBuf::from).collect();
    let mut seen = std::collections::HashSet::new();
    let is_covered = |path: &str| {
        let file = path.split_once("::").map(|(file, _)| Path::new(file));
        let whole = (path != ".").then_some(Path::new("."));
        let mut above = Path::new(path).ancestors().skip(1).chain(file).chain(whole);
        above.any(|above| all.contains(above))
    };
    paths.retain(|path| !is_covered(path) && seen.insert(path.clone()));
    paths
}

/// A relative path that no program takes for an option.
pub(super) fn as_operand(path: &str) -> String {
    with_slashes(&Path::new(".").join(path))
}
