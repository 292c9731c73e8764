//! Finds the source files that most need tests, and writes a brief for each.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::brief::{self, Brief};
use super::goal::{Goal, TestType};
use super::style::Neighbours;
use super::writing::{Kept, Writer, Written};
use crate::analysis::mutation;
use crate::automated::results::coverage::{self, Coverage, FileCoverage};
use crate::automated::runners::files;
use crate::base::error::{Result, refuse};
use crate::base::project::Project;
use crate::base::workspace::Workspace;
use crate::services::syntax::{Language, Parsed};

/// One call briefs this many files at most, the least covered first.
const MAX_FILES: usize = 10;

/// The source files that most need tests.
pub struct Survey {
    pub briefs: Vec<Brief>,
    pub patterns: BTreeSet<&'static str>,
    pub notes: Vec<String>,
    /// This covers every file that was asked for, also those that need nothing.
    pub coverage: BTreeMap<String, Option<FileCoverage>>,
}

impl Survey {
    /// `globs` start from `dir`. With none, all of its files count.
    pub fn of(
        ws: &Workspace,
        dir: &Path,
        language: Language,
        globs: &[String],
        goal: &Goal,
    ) -> Result<Self> {
        let project = ws.project();
        let mut files = sources(project, dir, language, globs)?;
        let coverage = current_coverage(ws, &files)?;
        let coverage_of = |file: &str| coverage.get(file).and_then(Option::as_ref);
        let mut notes = Vec::new();
        if coverage.values().any(Option::is_none) {
            notes.push(
                "Coverage is null where none was recorded since the file's last edit; a test run with coverage records it."
                    .into(),
            );
        }

        let is_done = |file: &String| {
            let reached =
                coverage_of(file).map(|covered| brief::share_covered(covered).unwrap_or(100.0));
            goal.kind != TestType::Mutation && reached.is_some() && reached >= goal.coverage
        };

        files.retain(|file| !is_done(file));
        files.sort_by_key(|file| {
            std::cmp::Reverse(
                coverage_of(file).map_or(usize::MAX, |covered| brief::uncovered(covered).count()),
            )
        });

        let neighbours = Neighbours::of(project);
        let mut briefs = Vec::new();
        let mut patterns = BTreeSet::new();
        for (at, file) in files.iter().enumerate() {
            if briefs.len() == MAX_FILES {
                notes.push(format!(
                    "{} more files wait; call again, or narrow the patterns.",
                    files.len() - at
                ));
                break;
            }
            match Parsed::read(project, Path::new(file)) {
                Ok(source) if source.functions().is_empty() => {}
                Ok(source) => {
                    patterns.extend(brief::patterns(&source));
                    briefs.push(Brief::of_file(project, file, &neighbours, coverage_of(file))?);
                }
                Err(error) => notes.push(error.message),
            }
        }

        if briefs.is_empty() {
            notes.push("No file with a function is below the target.".into());
        }
        Ok(Self { briefs, patterns, notes, coverage })
    }

    /// Returns the percentage over all the files, if each was measured.
    pub fn share_covered(&self) -> Option<f64> {
        let files = self.coverage.iter().map(|(name, file)| Some((name.clone(), file.clone()?)));
        Coverage { files: files.collect::<Option<_>>()? }.totals().percentage
    }

    /// Has the writer work through the briefs.
    pub fn complete(&mut self, writer: &Writer<'_>) -> Result<Vec<Kept>> {
        let mut written = Written::default();
        let mut files = self.briefs.iter().filter_map(|brief| brief.source_file.as_deref());
        let ending = files.try_for_each(|file| {
            writer.for_file(file, self.coverage.get(file).and_then(Option::as_ref), &mut written)
        });
        let Written { kept, notes, already_met } = written.settled(ending)?;

        for (file, covered) in already_met {
            self.coverage.insert(file, Some(covered));
        }
        for test in &kept {
            if let Some(file) = &test.source_file {
                self.coverage.insert(file.clone(), test.covered.clone());
            }
        }
        self.notes.extend(notes);
        Ok(kept)
    }
}

/// A file that has been edited since its coverage was recorded has none.
fn current_coverage(
    ws: &Workspace,
    files: &[String],
) -> Result<BTreeMap<String, Option<FileCoverage>>> {
    let recorded = coverage::recorded(ws, None)?;
    let up_to_date = |file: &String| {
        let recorded = recorded.as_ref()?;
        if coverage::is_edited_since(ws.project(), file, recorded.at) {
            return None;
        }
        recorded.coverage.files.get(file).cloned()
    };
    Ok(files.iter().map(|file| (file.clone(), up_to_date(file))).collect())
}

fn sources(
    project: &Project,
    dir: &Path,
    language: Language,
    globs: &[String],
) -> Result<Vec<String>> {
    let mut named = Vec::from_iter(globs.is_empty().then(|| dir.to_string_lossy().into_owned()));
    for glob in globs {
        let matching =
            files::matching(dir, &files::relative(dir, &project.confine(&dir.join(glob))?))?;
        let folder = dir.join(glob).is_dir().then(|| glob.clone());
        named.extend(
            matching
                .into_iter()
                .chain(folder)
                .map(|path| dir.join(path).to_string_lossy().into_owned()),
        );
    }

    let mut found = mutation::source_files(project, &named)?;
    let is_wanted =
        |own| own == language || (own, language) == (Language::Tsx, Language::TypeScript);
    found.retain(|file| Language::of(Path::new(file)).is_some_and(is_wanted));
    if found.is_empty() {
        refuse!(
            GenerationFailed,
            "no {language:?} source file matches; the patterns name the files to be tested"
        );
    }
    Ok(found)
}
