//! The files that a case or a suite says it covers.

use std::cell::OnceCell;
use std::collections::HashMap;

use rusqlite::Row;

use super::catalogue::rows;
use super::finding::{Finding, FindingCode};
use super::layout::cases_dir;
use super::suites::{SETTINGS_FILE, Suite};
use crate::base::error::Result;
use crate::base::platform;
use crate::base::project::{Project, STATE_DIR, files};
use crate::base::store::Json;
use crate::base::workspace::Workspace;
use crate::services::syntax::paths;

fn tidy(entry: &str) -> String {
    paths::join("", &entry.trim().replace('\\', "/"))
}

/// Tells whether a file is covered by an entry, which is a file, a folder, or a glob for either.
pub fn matcher(entry: &str) -> impl Fn(&str) -> bool + use<> {
    let entry = tidy(entry);
    let glob = platform::glob(&entry).literal_separator(true).build().ok();
    let glob = glob.filter(|_| platform::is_glob(&entry)).map(|glob| glob.compile_matcher());
    move |file| {
        let matches = |place| glob.as_ref().is_some_and(|glob| glob.is_match(place));
        paths::folders_above(file).chain([file]).any(|place| place == entry || matches(place))
    }
}

/// Finds the entries that match no file. It lists the project's files only if it has to.
struct Checker<'a> {
    project: &'a Project,
    files: OnceCell<Vec<String>>,
    has_match: HashMap<String, bool>,
}

fn files_of(project: &Project) -> Vec<String> {
    let mut walk = ignore::WalkBuilder::new(project.root());
    walk.require_git(false).parents(false).hidden(false);
    walk.filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != STATE_DIR);
    walk.build().flatten().map(|entry| project.relative(entry.path())).collect()
}

impl Checker<'_> {
    fn has_match(&mut self, entry: &str) -> bool {
        *self.has_match.entry(tidy(entry)).or_insert_with_key(|entry| {
            // What lies outside the project is not looked at.
            if entry.starts_with("../") || self.project.root().join(entry).exists() {
                return true;
            }
            let is_covered = matcher(entry);
            self.files.get_or_init(|| files_of(self.project)).iter().any(|file| is_covered(file))
        })
    }

    fn line_of(&self, entry: &str, path: &str) -> Option<usize> {
        let text = files::read_text(&self.project.confine(path.as_ref()).ok()?, files::MIB).ok()?;
        text.lines().position(|line| line.contains(entry)).map(|index| index + 1)
    }

    fn check(
        &mut self,
        entries: &[String],
        suite: &str,
        path: &str,
        id: Option<&str>,
    ) -> Vec<Finding> {
        let unmatched = Vec::from_iter(entries.iter().filter(|entry| !self.has_match(entry)));
        let finding = |entry: &String| {
            let message = format!("`{entry}` in `covers` matches no file");
            let remedy = "name a file, folder or glob, starting from the project's root";
            let finding = FindingCode::UnmatchedCovers.finding(message, remedy);
            finding.at(self.line_of(entry, path)).about("covers").in_file(suite, path, id)
        };
        unmatched.into_iter().map(finding).collect()
    }
}

/// What is wrong with these suites' settings, and with the `covers` of any case.
pub(super) fn findings(ws: &Workspace, suites: &[Suite]) -> Result<Vec<Finding>> {
    let project = ws.project();
    let mut checker = Checker { project, files: OnceCell::new(), has_match: HashMap::new() };
    let mut findings = Vec::new();
    for suite in suites {
        let path = paths::join(&suite.path, SETTINGS_FILE);
        match suite.settings(ws) {
            Ok(settings) => {
                findings.extend(checker.check(&settings.covers, &suite.name, &path, None))
            }
            Err(cause) => {
                findings.push(unreadable(&cause.message).in_file(&suite.name, &path, None))
            }
        }
    }

    let query =
        "SELECT suite, path, id, content -> 'covers' FROM case_files JOIN case_texts USING (file)
        WHERE id IS NOT NULL AND content -> 'covers' IS NOT NULL";
    let read = |row: &Row<'_>| {
        let place: [String; 3] = [row.get(0)?, row.get(1)?, row.get(2)?];
        Ok((place, row.get::<_, Json<Vec<String>>>(3)?.0))
    };
    for ([suite, path, id], entries) in ws.store().read(|db| rows(db, query, read))? {
        findings.extend(checker.check(&entries, &suite, &path, Some(&id)));
    }

    let stray = cases_dir(project)?.join(SETTINGS_FILE);
    if stray.exists() {
        let finding = FindingCode::IgnoredFile.finding(
            "this file is in no suite, so it is not read",
            "move it into a suite's folder",
        );
        findings.push(finding.in_file("", &project.relative(&stray), None));
    }
    Ok(findings)
}

/// A finding has a place of its own, so the one that the message begins with is taken off.
fn unreadable(message: &str) -> Finding {
    let placed = lazy_regex::regex_captures!(r"(?s)\.toml:(\d+): (.*)", message);
    let line = placed.and_then(|(_, line, _)| line.parse().ok());
    let message = placed.map_or(message, |(_, _, rest)| rest);
    let remedy = r#"write it like `covers = ["src/checkout"]`"#;
    FindingCode::InvalidSuiteSettings.finding(message, remedy).at(line)
}
