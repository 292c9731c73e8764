//! The commands for one pass over some tests, and the files that they will write.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::detect::Work;
use super::{Options, Runner, Slice, Subject};
use crate::base::error::{Error, IoContext, Result};
use crate::base::platform::paths::LIST_SEPARATOR;
use crate::services::jobs::Command;

/// How a command's output is to be read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Dialect {
    /// Our plugin writes events to a file.
    Events,
    /// As `Events`, if a reporter of ours joins the runner that a script starts. Else `Unknown`.
    Script,
    GoJson,
    Libtest,
    Nextest,
    /// Only the reports that it writes count.
    Reports,
    /// Any of the others, TAP, or a summary.
    #[default]
    Unknown,
}

pub struct Planning<'a> {
    pub runner: &'a Runner,
    pub options: &'a Options,
    pub slice: &'a Slice,
    /// Lists the units instead of running them.
    pub is_listing: bool,
    pub scratch: &'a Path,
    /// What the project's settings add to testdeck's own environment.
    pub env: &'a [(String, String)],
}

pub struct Step {
    pub command: Command,
    pub dialect: Dialect,
    /// The named path that it runs, where each has commands of its own.
    pub path: Option<String>,
}

#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// Globs for where the runner usually writes its reports, and its coverage.
    pub reports: &'static [&'static str],
    pub coverage_files: &'static [&'static str],
    /// What to do if no coverage is measured, although it was asked for.
    pub no_coverage: Option<String>,
}

/// What our plugin and reporters read from `plan.json`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Selection<'a> {
    /// Where `paths` and `units` start from.
    dir: &'a Path,
    paths: &'a [String],
    units: &'a [String],
    first: &'a [String],
    claims: &'a Option<PathBuf>,
    pattern: &'a Option<String>,
    args: &'a [String],
    is_listing: bool,
    /// A threshold of coverage does not hold.
    is_part: bool,
    /// The command does more than start one runner.
    is_compound: bool,
    coverage: bool,
    parallel: bool,
    verbose: bool,
}

/// Every report and coverage file that a command writes to the scratch folder is read.
pub const REPORT_PREFIX: &str = "report";
pub const COVERAGE_PREFIXES: [&str; 2] = ["coverage", "lcov"];

impl Plan {
    pub fn of(command: Command, dialect: Dialect) -> Self {
        Self { steps: vec![Step { command, dialect, path: None }], ..Self::default() }
    }
}

impl Planning<'_> {
    pub fn plan(&self) -> Result<Plan> {
        self.runner.check_selection(self.options, &self.slice.paths, self.is_listing)?;
        self.runner.framework.adapter().plan(self)
    }

    pub fn wants_coverage(&self) -> bool {
        self.options.coverage && !self.is_listing
    }

    /// Whether this is less than the project's own run, which its thresholds are meant for.
    pub fn is_part(&self) -> bool {
        self.options.subject != Subject::Project
            || self.options.pattern.is_some()
            || !self.slice.units.is_empty()
            || self.slice.paths.iter().any(|path| path != ".")
    }

    /// The value that the command would get without us, unless that is empty.
    pub fn variable(&self, name: &str) -> Option<String> {
        let set = self.env.iter().rfind(|(known, _)| known == name);
        let value = set.map(|(_, value)| value.clone()).or_else(|| std::env::var(name).ok());
        value.filter(|value| !value.is_empty())
    }

    /// The variable `PATH`, with these folders first.
    pub fn path_with(&self, folders: impl IntoIterator<Item = PathBuf>) -> (String, String) {
        let ours = folders.into_iter().map(|folder| folder.to_string_lossy().into_owned());
        ("PATH".into(), Vec::from_iter(ours.chain(self.variable("PATH"))).join(LIST_SEPARATOR))
    }

    pub fn scratch_file(&self, name: &str) -> String {
        self.scratch.join(name).to_string_lossy().into_owned()
    }

    pub fn write(&self, name: &str, content: &str) -> Result<String> {
        let path = self.scratch.join(name);
        std::fs::write(&path, content).while_trying("write", &path)?;
        Ok(self.scratch_file(name))
    }

    /// Tells our plugin or reporters what to do. `args` are for each runner that they join.
    pub fn write_selection(&self, args: &[String]) -> Result<()> {
        let selection = Selection {
            dir: self.runner.dir(),
            paths: &self.slice.paths,
            units: &self.slice.units,
            first: &self.slice.first,
            claims: &self.slice.claims,
            pattern: &self.options.pattern,
            args,
            is_listing: self.is_listing,
            is_part: self.is_part(),
            is_compound: self.runner.work != Work::OneRunner,
            coverage: self.options.coverage,
            parallel: self.options.parallel,
            verbose: self.options.verbose,
        };
        let json = serde_json::to_string(&selection).map_err(Error::internal)?;
        self.write("plan.json", &json).map(drop)
    }

    /// A variable by which a pytest somewhere below writes a report, unless it is told of another.
    pub fn report_from_pytest(&self) -> (String, String) {
        let report = format!("--junitxml={}", self.scratch_file("report.xml"));
        let theirs = self.variable("PYTEST_ADDOPTS").unwrap_or_default();
        ("PYTEST_ADDOPTS".into(), format!("{} {theirs}", shell_words::quote(&report)))
    }
}
