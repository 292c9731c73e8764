//! New tests. testdeck says what is missing and judges what comes; a model writes them.

mod brief;
mod examination;
mod smells;
mod style;
mod verify;
mod writing;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

pub use self::brief::{Brief, patterns};
use self::style::Neighbours;
pub use self::verify::{Target, verify};
pub use self::writing::{Harvest, Kept, Writer};
use crate::code::{Language, Parsed};
use crate::error::{Result, refuse};
use crate::mutation;
use crate::project::Project;
use crate::results::coverage::{self, Coverage, FileCoverage};
use crate::runners::files;
use crate::workspace::Workspace;

/// For one call, the least covered first.
const MAX_FILES: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TestType {
    Unit,
    Integration,
    E2e,
    PropertyBased,
    Mutation,
}

pub struct Goal {
    pub kind: TestType,
    /// Of each file's lines, in percent.
    pub coverage: Option<f64>,
    pub frameworks: Vec<String>,
    pub invents_data: bool,
}

impl Goal {
    pub fn new(kind: TestType, coverage: Option<f64>) -> Result<Self> {
        if coverage.is_some_and(|percent| !(0.0..=100.0).contains(&percent)) {
            refuse!(CoverageTargetInvalid, "a coverage target is a percentage, from 0 to 100");
        }
        Ok(Self { kind, coverage, frameworks: Vec::new(), invents_data: true })
    }

    /// The same for an agent and for an endpoint.
    pub fn instructions(&self) -> String {
        let kind = match self.kind {
            TestType::Unit => "unit tests",
            TestType::Integration => "integration tests, with real collaborators",
            TestType::E2e => "end-to-end tests, through the public entry points",
            TestType::PropertyBased => "property-based tests, with a fixed seed",
            TestType::Mutation => "tests that fail if an operator, boundary or literal is changed",
        };
        let parts = [
            Some(format!("Write {kind}, as one new file for each brief, in its framework and the manner of its example.")),
            self.coverage.map(|percent| format!("Aim at {percent}% of the lines, the uncovered ones first.")),
            (!self.frameworks.is_empty()).then(|| format!("Where installed, use {}.", self.frameworks.join(", "))),
            Some(if self.invents_data { "Make up the data." } else { "Use only the project's own data." }.into()),
            Some(
                "A file is kept only if it builds, passes three times, asserts in every test, and adds \
                 coverage or kills a mutant. Do not sleep, or use the network."
                    .into(),
            ),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(" ")
    }
}

/// The source files that most need tests.
pub struct Survey {
    pub briefs: Vec<Brief>,
    pub patterns: BTreeSet<&'static str>,
    pub notes: Vec<String>,
    /// Of every file that was asked for, also those that need nothing.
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
        let recorded = coverage::recorded(ws, None)?;
        let up_to_date = |file: &String| {
            let recorded =
                recorded.as_ref().filter(|it| !coverage::is_edited_since(project, file, it.at))?;
            recorded.coverage.files.get(file).cloned()
        };
        let coverage =
            BTreeMap::from_iter(files.iter().map(|file| (file.clone(), up_to_date(file))));
        let of = |file: &str| coverage.get(file).and_then(Option::as_ref);
        let mut notes = Vec::new();
        if coverage.values().any(Option::is_none) {
            notes.push(
                "Coverage is null where none was recorded since the file's last edit; a test run with coverage records it."
                    .into(),
            );
        }
        let is_done = |file: &String| {
            let reached = of(file).map(|it| brief::share_covered(it).unwrap_or(100.0));
            goal.kind != TestType::Mutation && reached.is_some() && reached >= goal.coverage
        };
        files.retain(|file| !is_done(file));
        files.sort_by_key(|file| {
            std::cmp::Reverse(of(file).map_or(usize::MAX, |it| brief::uncovered(it).count()))
        });
        let (neighbours, mut briefs, mut patterns) =
            (Neighbours::of(project), Vec::new(), BTreeSet::new());
        for (at, file) in files.iter().enumerate() {
            if briefs.len() == MAX_FILES {
                notes.push(format!(
                    "{} more files wait; call again, or narrow testPatterns.",
                    files.len() - at
                ));
                break;
            }
            match Parsed::read(project, Path::new(file)) {
                Ok(source) if source.functions().is_empty() => {}
                Ok(source) => {
                    patterns.extend(brief::patterns(&source));
                    briefs.push(Brief::of_file(project, file, &neighbours, of(file))?);
                }
                Err(error) => notes.push(error.message),
            }
        }
        if briefs.is_empty() {
            notes.push("No file with a function is below the target.".into());
        }
        Ok(Self { briefs, patterns, notes, coverage })
    }

    /// Over all the files, if each was measured.
    pub fn share_covered(&self) -> Option<f64> {
        let files = self.coverage.iter().map(|(name, file)| Some((name.clone(), file.clone()?)));
        Coverage { files: files.collect::<Option<_>>()? }.totals().percentage
    }

    /// Has the writer work through the briefs.
    pub fn complete(&mut self, writer: &Writer<'_>) -> Result<Vec<Kept>> {
        let (mut harvest, briefs) = (Harvest::default(), self.briefs.iter());
        let ending = briefs.filter_map(|brief| brief.source_file.as_deref()).try_for_each(|file| {
            writer.for_file(file, self.coverage.get(file).and_then(Option::as_ref), &mut harvest)
        });
        let Harvest { kept, notes, already_met } = harvest.settled(ending)?;
        self.coverage.extend(already_met.into_iter().map(|(file, covered)| (file, Some(covered))));
        self.coverage.extend(
            kept.iter().filter_map(|it| Some((it.source_file.clone()?, it.covered.clone()))),
        );
        self.notes.extend(notes);
        Ok(kept)
    }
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
                .map(|it| dir.join(it).to_string_lossy().into_owned()),
        );
    }
    let mut found = mutation::source_files(project, &named)?;
    let is_wanted =
        |own| own == language || (own, language) == (Language::Tsx, Language::TypeScript);
    found.retain(|file| Language::of(Path::new(file)).is_some_and(is_wanted));
    if found.is_empty() {
        refuse!(
            GenerationFailed,
            "no {language:?} source file matches; testPatterns names the files to be tested"
        );
    }
    Ok(found)
}

/// Without a name for the test, it gets the one that its brief gives.
pub fn target(project: &Project, source: &str, test: Option<&str>) -> Result<Target> {
    let found = mutation::source_files(project, &[source.into()])?;
    let [source] = &found[..] else {
        refuse!(
            InvalidParams,
            "sourceFile must be one file of JavaScript, TypeScript, Python, Java or Go, and no test"
        );
    };
    let usual = || {
        let example = Neighbours::of(project).example(project, source).map(|(path, _)| path);
        style::new_test_file(project, source, example.as_deref())
    };
    Target::file(project, source, &test.map_or_else(usual, String::from))
}
