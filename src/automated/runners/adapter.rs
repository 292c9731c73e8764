//! What testdeck needs to know of a runner. Each runner's module says it, and nothing else asks
//! which runner it has before it.

use std::path::{Path, PathBuf};

use super::plan::{Plan, Planning};
use super::reader::Heard;
use super::{Framework, Options, Runner, Slice};
use super::{cargo, command, dotnet, go, gradle, javascript, maven, pytest};
use crate::automated::results::TestResult;
use crate::base::error::Result;
use crate::base::project::Project;

/// The least that a runner can list, and can then be told to run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Unit {
    /// It cannot list its tests.
    None,
    File,
    /// All the tests of one name.
    Name,
    /// One test, by an id that also says where it is.
    Id,
}

#[derive(Clone, Copy)]
pub(super) struct Facts {
    pub name: &'static str,
    pub how_to_install: &'static str,
    pub where_tests_go: &'static str,
    /// Of the source files that it tests. With none, it may test any.
    pub extensions: &'static [&'static str],
    pub unit: Unit,
}

pub(super) trait Adapter: Sync {
    fn facts(&self) -> Facts;

    /// Whether the folder has the files that mark its projects.
    fn is_used(&self, dir: &Path) -> Result<bool>;

    /// What starts it there. Only files are read.
    fn runner(&self, project: &Project, dir: &Path) -> Result<Runner>;

    fn plan(&self, planning: &Planning<'_>) -> Result<Plan>;

    /// Refuses a choice of tests that it cannot be given.
    fn check_choice(&self, _: &Runner, _pattern: Option<&str>, _paths: &[String]) -> Result<()> {
        Ok(())
    }

    /// Whether the folder's settings keep a file out of the suite, although it is named like a test.
    fn leaves_out(&self, _dir: &Path, _file: &str) -> bool {
        false
    }

    /// Some runners also report tests that were not asked for.
    fn was_asked_for(&self, _: &TestResult, _: &Options, _: &Slice) -> bool {
        true
    }

    /// Joins the tests of the reports that it wrote with those that it printed.
    fn add_reported(&self, heard: &mut Heard, tests: Vec<TestResult>) {
        heard.tests.extend(tests);
    }

    /// The folder from which it names the files in this test's failures, if not its own.
    fn folder_of(&self, _: &Runner, _: &TestResult) -> Option<PathBuf> {
        None
    }

    /// For runners that do not say so: whether a failure kept later tests from running.
    fn has_stopped_early(&self, _: &Options, _: &[TestResult]) -> bool {
        false
    }

    /// Whether this test's failure may hide one that a retry of it alone would not find.
    fn may_hide_failure(&self, _: &Runner, _failed: &TestResult) -> bool {
        false
    }

    /// An exit code that only says that there were no tests.
    fn exit_code_without_tests(&self) -> Option<i32> {
        None
    }

    /// The lines of a load error that give its cause.
    fn quote(&self, error: &str) -> String {
        super::judge::first_lines(error)
    }

    /// What to install, if this problem is that it cannot measure coverage.
    fn remedy_for_coverage(&self, _problem: &str) -> Option<&'static str> {
        None
    }
}

impl Framework {
    pub(super) fn adapter(self) -> &'static dyn Adapter {
        match self {
            Self::Command => &command::OwnCommand,
            Self::Make => &command::Make,
            Self::Npm => &javascript::SCRIPT,
            Self::Jest => &javascript::JEST,
            Self::Vitest => &javascript::VITEST,
            Self::Mocha => &javascript::MOCHA,
            Self::Playwright => &javascript::PLAYWRIGHT,
            Self::Node => &javascript::NODE,
            Self::Pytest => &pytest::Pytest,
            Self::Go => &go::Go,
            Self::Cargo => &cargo::Cargo,
            Self::Nextest => &cargo::Nextest,
            Self::Maven => &maven::Maven,
            Self::Gradle => &gradle::Gradle,
            Self::Dotnet => &dotnet::Dotnet,
        }
    }

    pub(super) fn facts(self) -> Facts {
        self.adapter().facts()
    }

    pub fn name(self) -> &'static str {
        self.facts().name
    }

    /// Whether it can list its tests, and be told which of them to run.
    pub fn can_list(self) -> bool {
        self.facts().unit != Unit::None
    }

    /// Whether it runs whole files, so that a part of a file's path can choose its tests.
    pub fn runs_files(self) -> bool {
        self.facts().unit == Unit::File
    }

    /// Whether it takes `file::test`. Its processes can then share single tests as they go.
    pub fn runs_ids(self) -> bool {
        self.facts().unit == Unit::Id
    }

    /// Whether the settings in `dir` keep this file, named from there, out of the suite.
    pub fn leaves_out(self, dir: &Path, file: &str) -> bool {
        self.adapter().leaves_out(dir, file)
    }

    pub fn is_for_any_language(self) -> bool {
        self.facts().extensions.is_empty()
    }

    pub fn can_test(self, file: &Path) -> bool {
        let is_own = |extension: &&str| file.extension().is_some_and(|own| own == *extension);
        self.is_for_any_language() || self.facts().extensions.iter().any(is_own)
    }
}
