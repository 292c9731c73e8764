//! Finding and reading the files that other tools wrote.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::read::{self, Content, Parsed, allure, copies};
use crate::base::error::{Code, Error, Result, refuse};
use crate::base::platform::paths::canonical;
use crate::base::project::files::{self, MIB};
use crate::services::formats::xml;

const MAX_FILE_BYTES: u64 = 256 * MIB;
const MAX_FOLDER_ENTRIES: usize = 500_000;
const EXTENSIONS: [&str; 6] = ["xml", "trx", "json", "jsonl", "ndjson", "tap"];

fn invalid(path: &Path, cause: &str) -> Error {
    Code::InvalidResults.error(format!("{}: {cause}", path.display()))
}

/// Tests print any bytes into their reports, and those must not cost the results.
pub(super) fn parse_file<T>(path: &Path, parse: impl Fn(&str) -> Result<T, String>) -> Result<T> {
    let bytes = files::read(path, MAX_FILE_BYTES)?;
    parse(&xml::decode(&bytes)).map_err(|cause| invalid(path, &cause))
}

/// The files at any depth that have one of the extensions, in order of their names. Hidden files,
/// installed packages and what tests have attached to Allure's results are left out.
pub(super) fn in_folder(folder: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false).hidden(true).follow_links(true).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| entry.file_name() != "node_modules");

    let mut found = Vec::new();
    for (seen, entry) in walk.build().enumerate() {
        if seen > MAX_FOLDER_ENTRIES {
            let folder = folder.display();
            refuse!(LimitExceeded, "{folder} has more than {MAX_FOLDER_ENTRIES} files, the limit");
        }
        let path = entry.map_err(|cause| invalid(folder, &cause.to_string()))?.into_path();
        let name = lowercase_name(&path);
        let Some((stem, extension)) = name.rsplit_once('.') else { continue };
        if extensions.contains(&extension) && !stem.ends_with("-attachment") && path.is_file() {
            found.push(path);
        }
    }
    Ok(found)
}

fn lowercase_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Whether only results have such a name, so that a file that cannot be read must not be passed over.
fn is_named_as_results(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let endings = [".trx", ".tap", "-result.json"];
    endings.iter().any(|ending| name.ends_with(ending)) || name.starts_with("TEST-")
}

fn read_file(path: &Path) -> Result<Content> {
    parse_file(path, |source| read::recognise(source)?.ok_or_else(read::unknown_format))
}

fn read_folder(folder: &Path) -> Result<Vec<(PathBuf, Content)>> {
    let mut found = Vec::new();
    for path in in_folder(folder, &EXTENSIONS)? {
        let content = if is_named_as_results(&path) {
            Some(read_file(&path)?)
        } else {
            parse_file(&path, read::recognise)?
        };
        found.extend(content.map(|content| (path, content)));
    }
    if found.is_empty() {
        let cause = format!("this folder has no results. testdeck reads {}", read::FORMATS);
        return Err(invalid(folder, &cause));
    }
    Ok(found)
}

/// The reports in these files and folders, each with its path. The Allure files of one folder are
/// one report, and results that a run wrote in two formats are there once.
pub fn read_reports(paths: &[PathBuf]) -> Result<Vec<(PathBuf, Parsed)>> {
    let mut contents = Vec::new();
    for path in paths {
        if path.is_dir() {
            contents.extend(read_folder(path)?);
        } else {
            contents.push((path.clone(), read_file(path)?));
        }
    }
    let mut seen = BTreeSet::new();
    contents.retain(|(path, _)| seen.insert(canonical(path).unwrap_or_else(|_| path.clone())));

    let mut reports = Vec::new();
    let mut allure_folders = BTreeMap::<PathBuf, Vec<allure::Part>>::new();
    for (path, content) in contents {
        match content {
            Content::Report(report) => reports.push((path, report)),
            Content::Allure(part) => {
                let folder = path.parent().unwrap_or(&path);
                allure_folders.entry(folder.into()).or_default().push(part);
            }
        }
    }
    copies::remove(&mut reports);
    let joined = allure_folders.into_iter().map(|(folder, parts)| (folder, allure::join(parts)));
    reports.extend(joined);
    Ok(reports)
}

/// All results in a file or folder.
pub fn read_report(path: &Path) -> Result<Parsed> {
    let reports = read_reports(&[path.into()])?;
    Ok(reports.into_iter().map(|(_, report)| report).reduce(Parsed::plus).unwrap_or_default())
}
