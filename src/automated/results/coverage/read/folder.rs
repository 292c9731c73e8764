//! Finding the reports of coverage in a folder.

use std::path::{Path, PathBuf};

use super::{FORMATS, Report, recognise};
use crate::automated::results::files::{in_folder, parse_file};
use crate::base::error::{Result, refuse};

const EXTENSIONS: [&str; 8] = ["info", "lcov", "dat", "xml", "json", "out", "cov", "coverprofile"];

/// The paths, with each folder replaced by the reports in it.
pub fn find_reports(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        if path.is_dir() {
            found.extend(reports_in(path)?);
        } else {
            found.push(path.clone());
        }
    }
    Ok(found)
}

fn reports_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::<(PathBuf, Report)>::new();
    for path in in_folder(folder, &EXTENSIONS)? {
        let Some(report) = parse_file(&path, recognise)? else { continue };
        // Formats name branches differently, so a run's copies would add up to twice as many.
        let is_copy = found.iter().any(|(known_path, known)| {
            known_path.parent() == path.parent()
                && known.format != report.format
                && lines_of(known) == lines_of(&report)
        });
        if !is_copy {
            found.push((path, report));
        }
    }
    if found.is_empty() {
        refuse!(InvalidResults, "{} has no coverage. testdeck reads {FORMATS}", folder.display());
    }
    Ok(found.into_iter().map(|(path, _)| path).collect())
}

/// Each line, under its file's name without the folders, on which formats disagree.
fn lines_of(report: &Report) -> Vec<(&str, u32, bool)> {
    let mut all = Vec::new();
    for (path, file) in &report.files {
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        all.extend(file.lines.iter().map(|(&line, &ran)| (name, line, ran)));
    }
    all.sort_unstable();
    all
}
