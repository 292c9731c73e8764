//! Reading the project that is to be migrated.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::notes::Notes;
use super::script::Script;
use crate::base::error::{Code, IoContext, Result, refuse};
use crate::base::project::files::{self, MIB};
use crate::services::formats::jsonc;
use crate::services::syntax::paths;
use crate::services::syntax::{self, Language, Parsed};

pub const MAX_FILES: usize = 20_000;
pub const MAX_BYTES: u64 = 512 * MIB;
/// What an install or a test run makes again.
const OUTPUT: [&str; 7] = [
    ".git",
    ".testdeck",
    "node_modules",
    "test-results",
    "playwright-report",
    "blob-report",
    "allure-results",
];
/// These folders are copied, since a web server may need them, but they are nobody's source.
const BUILT: [&str; 5] = ["dist", "build", "coverage", "vendor", ".next"];

pub struct Survey {
    pub root: PathBuf,
    /// The paths of all files, in order.
    pub files: Vec<String>,
    pub scripts: BTreeMap<String, Script>,
}

impl Survey {
    pub fn of(root: &Path, notes: &mut Notes) -> Result<Self> {
        let files = list(root, notes)?;
        let mut survey = Self { root: root.into(), files, scripts: BTreeMap::new() };
        for path in &survey.files {
            let Some(language) =
                Language::of(path.as_ref()).filter(|language| language.is_script())
            else {
                continue;
            };
            if is_built(path) {
                continue;
            }
            match survey.read(path).and_then(|text| Parsed::new(language, text)) {
                Ok(code) => {
                    survey.scripts.insert(path.clone(), Script::new(path, code));
                }
                Err(error) => notes.add(path, format!("copied unchanged: {error}")),
            }
        }
        Ok(survey)
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.binary_search_by(|file| file.as_str().cmp(path)).is_ok()
    }

    pub fn read(&self, path: &str) -> Result<String> {
        files::read_text(&self.root.join(path), syntax::MAX_BYTES)
    }

    /// Reads JSON, which may have comments.
    pub fn read_json<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        let value = jsonc::read(&self.read(path)?);
        value.map_err(|cause| Code::InvalidConfig.error(format!("{path}: {cause}; correct it")))
    }

    /// The folder of a package below the root that the file belongs to.
    pub fn inner_package<'a>(&self, path: &'a str) -> Option<&'a str> {
        let above =
            |path: &&'a str| Some(paths::folder_of(path)).filter(|folder| !folder.is_empty());
        let mut folders = std::iter::successors(above(&path), above);
        folders.find(|folder| self.has(&paths::join(folder, "package.json")))
    }
}

pub fn is_built(path: &str) -> bool {
    path.split_once('/').is_some_and(|(top, _)| BUILT.contains(&top))
}

/// playwright-bdd makes these again, but not the snapshots beside them.
fn is_generated_spec(path: &str) -> bool {
    path.contains(".features-gen/") && !path.contains("-snapshots/")
}

fn list(root: &Path, notes: &mut Notes) -> Result<Vec<String>> {
    let mut files = Vec::new();
    let mut bytes = 0;
    let mut waiting = vec![String::new()];
    while let Some(folder) = waiting.pop() {
        let location = root.join(&folder);
        for entry in location.read_dir().while_trying("read", &location)? {
            let entry = entry.while_trying("read", &location)?;
            let name = entry.file_name();
            let metadata = entry.metadata().while_trying("read", &entry.path())?;
            let path = paths::join(&folder, &name.to_string_lossy());
            match name.to_str() {
                None => notes.add(&path, "not copied: its name is not UTF-8"),
                Some(name) if OUTPUT.contains(&name) => {
                    notes.add(
                        &path,
                        "not copied: it is installed, generated, or another tool's own",
                    );
                }
                _ if metadata.is_file() && is_generated_spec(&path) => {}
                _ if metadata.is_dir() => waiting.push(path),
                _ if metadata.is_file() => {
                    bytes += metadata.len();
                    files.push(path);
                }
                _ => notes.add(&path, "not copied: it is a link or a special file"),
            }
            if files.len() > MAX_FILES || bytes > MAX_BYTES {
                refuse!(
                    LimitExceeded,
                    "{} has over {MAX_FILES} files or {} MiB, the limits; name the tests' own folder",
                    root.display(),
                    MAX_BYTES / MIB
                );
            }
        }
    }
    files.sort();
    Ok(files)
}
