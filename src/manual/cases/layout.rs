//! Where case files are: `<case folder>/<suite>/<name>.md`, with suites in suites to any depth.

use std::fs;
use std::path::{Path, PathBuf};

use lazy_regex::{regex_is_match, regex_replace};

use super::finding::{Finding, FindingCode};
use super::{spectra_config, suites};
use crate::base::error::{IoContext, Result, refuse};
use crate::base::project::{DEFAULT_CASES_DIR, Project, files, stamp};
use crate::manual::runs::file_names::name_part;

pub const SHARED_DIR: &str = "_shared";
pub const RECORDING_ENDING: &str = ".recording.toml";
const OLDER_CASES_DIR: &str = "tests";

/// The folder with a subfolder for each suite. It need not exist.
pub fn cases_dir(project: &Project) -> Result<PathBuf> {
    let is_dir = |dir: &PathBuf| project.root().join(dir).is_dir();
    let default = PathBuf::from(DEFAULT_CASES_DIR);
    let dir = (project.settings().cases.dir.clone())
        .or_else(|| Some(default.clone()).filter(is_dir))
        .or_else(|| spectra_config::tests_dir(project))
        .or_else(|| holds_cases(project, OLDER_CASES_DIR).then(|| OLDER_CASES_DIR.into()));
    project.confine(&dir.unwrap_or(default))
}

/// Most `tests/` folders hold code, and perhaps some Markdown about it.
fn holds_cases(project: &Project, dir: &str) -> bool {
    let is_case = |file: &CaseFile| {
        suites::depth(&file.suite) == 0 && looks_like_a_case(project, &file.location)
    };
    let dir = project.confine(dir.as_ref());
    dir.and_then(|dir| scan(project, &dir)).is_ok_and(|files| files.iter().any(is_case))
}

pub fn looks_like_a_case(project: &Project, file: &Path) -> bool {
    read(project, file).is_ok_and(|text| {
        text.trim_start().starts_with("---") && text.lines().any(|line| line.starts_with("id:"))
    })
}

pub struct CaseFile {
    pub suite: String,
    pub path: String,
    pub location: PathBuf,
    pub stamp: i64,
}

impl CaseFile {
    fn new(suite: &str, path: String, entry: &fs::DirEntry) -> Self {
        Self { suite: suite.into(), path, location: entry.path(), stamp: stamp_of(entry) }
    }
}

/// Every case file. A suite that cannot be listed stands in for its files, to be reported.
pub fn scan(project: &Project, dir: &Path) -> Result<Vec<CaseFile>> {
    if !dir.exists() {
        return Ok(Vec::new());
    }
    let mut found = Vec::new();
    for (name, entry) in entries(dir)? {
        let path = project.relative(&entry.path());
        if entry.path().is_dir() {
            match project.confine(&entry.path()).and_then(|_| entries(&entry.path())) {
                Ok(files) => scan_folder(files, &name, &path, &mut found),
                Err(_) => found.push(CaseFile::new(&name, path, &entry)),
            }
        } else if let Some((suite, _)) = name.rsplit_once('.').filter(|_| is_feature(&name)) {
            found.push(CaseFile::new(suite, path, &entry));
        }
    }
    Ok(found)
}

/// Links to folders are not followed inside a suite, since they can lead in a circle.
fn scan_folder(
    files: impl Iterator<Item = (String, fs::DirEntry)>,
    suite: &str,
    folder: &str,
    found: &mut Vec<CaseFile>,
) {
    for (name, entry) in files {
        let path = format!("{folder}/{name}");
        if is_feature(&name) || is_case_name(&name) {
            found.push(CaseFile::new(suite, path, &entry));
        } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            let inner = format!("{suite}/{name}");
            match entries(&entry.path()) {
                Ok(files) => scan_folder(files, &inner, &path, found),
                Err(_) => found.push(CaseFile::new(&inner, path, &entry)),
            }
        } else if entry.file_type().is_ok_and(|kind| kind.is_symlink()) && entry.path().is_dir() {
            // Its cases are not read, and a gate must know that.
            found.push(CaseFile::new(&format!("{suite}/{name}"), path, &entry));
        }
    }
}

/// Changes whenever any file of shared steps does.
pub fn shared_stamp(dir: &Path) -> i64 {
    let files = fs::read_dir(dir.join(SHARED_DIR)).into_iter().flatten().flatten();
    files.map(|file| stamp::of((file.file_name(), stamp_of(&file)))).fold(0, i64::wrapping_add)
}

fn stamp_of(entry: &fs::DirEntry) -> i64 {
    let own = entry.metadata();
    let target =
        own.and_then(|own| if own.is_symlink() { entry.path().metadata() } else { Ok(own) });
    target.map_or(0, |metadata| stamp::of_file(&metadata))
}

pub fn read(project: &Project, location: &Path) -> Result<String> {
    let target = project.confine(location)?;
    if target.is_dir() {
        fs::read_dir(&target).while_trying("list", &target)?;
        if location.is_symlink() {
            refuse!(NotAllowed, "a link to a folder is not followed here; move the folder in");
        }
    }
    files::read_text(&target, files::MIB)
}

/// Names that start with `_` or `.` are not cases or suites.
fn is_hidden(name: &str) -> bool {
    name.starts_with(['_', '.'])
}

fn entries(dir: &Path) -> Result<impl Iterator<Item = (String, fs::DirEntry)> + use<>> {
    let listed = fs::read_dir(dir).while_trying("list", dir)?.flatten();
    let named = listed.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry));
    Ok(named.filter(|(name, _)| !is_hidden(name)))
}

fn has_extension(name: &str, extension: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, found)| found.eq_ignore_ascii_case(extension))
}

/// Whether it can name a suite's folder or a case's file, on any system.
pub fn is_plain_name(name: &str) -> bool {
    let is_forbidden = |c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c);
    (1..=200).contains(&name.len()) && !is_hidden(name) && !name.contains(is_forbidden)
}

/// The name under which a new file or folder can also be checked out on Windows. That takes `con`
/// or `nul.md` for a device, and drops a dot or a space at the end.
pub fn portable_name(name: &str) -> String {
    let name = name.trim_end_matches(['.', ' ']);
    regex_replace!(r"(?i)^(con|prn|aux|nul|(?:com|lpt)[0-9¹²³]) *(\.|$)", name, "${1}_$2")
        .into_owned()
}

/// A case's recording lies beside it in `folder`, under this name.
pub fn recording_name(folder: &Path, id: &str) -> String {
    let name = format!("{}{RECORDING_ENDING}", name_part(id));
    let portable = portable_name(&name);
    if portable != name && folder.join(&name).is_file() { name } else { portable }
}

pub fn is_feature(name: &str) -> bool {
    has_extension(name, "feature")
}

fn is_case_name(name: &str) -> bool {
    has_extension(name, "md") && !name.eq_ignore_ascii_case("README.md")
}

/// Files that look like cases but lie in no suite.
pub fn strays(project: &Project, dir: &Path) -> Vec<Finding> {
    let loose = entries(dir).into_iter().flatten().filter(|(name, _)| is_case_name(name));
    let finding = |(_, entry): (String, fs::DirEntry)| {
        FindingCode::IgnoredFile
            .finding("this file is in no suite, so it is not read", "move it into a suite's folder")
            .in_file("", &project.relative(&entry.path()), None)
    };
    loose.map(finding).collect()
}

/// Folders inside a suite often hold notes. Those have neither an id nor steps.
pub fn is_note(file: &CaseFile, source: &str) -> bool {
    let has_sign_of_a_case =
        regex_is_match!(r"(?mi)^(\s*id\s*:|#+\s*(test\s+)?steps?\b|<<<<<<<)", source);
    suites::depth(&file.suite) > 0 && !has_sign_of_a_case
}
