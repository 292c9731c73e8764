//! Which runner a folder uses. Only files are read; nothing is run.

use std::path::{Path, PathBuf};

use super::{Framework, Options, files};
use crate::base::error::{Result, refuse};
use crate::base::project::Project;
use crate::services::jobs::{Command, is_installed};

/// In the order of preference. The adapter for `Npm` finds out which runner a package uses.
const DETECTED: [Framework; 9] = [
    Framework::Make,
    Framework::Npm,
    Framework::Pytest,
    Framework::Go,
    Framework::Nextest,
    Framework::Cargo,
    Framework::Maven,
    Framework::Gradle,
    Framework::Dotnet,
];

#[derive(Debug, Clone, PartialEq)]
pub struct Runner {
    pub framework: Framework,
    /// What starts it, before any argument of ours.
    pub(super) launcher: Command,
    /// The folders of a workspace's packages or modules, where its root has no command for all.
    pub(super) members: Vec<PathBuf>,
    pub(super) work: Work,
    /// Why its tests cannot be shared out among workers.
    pub(super) undivided: Option<&'static str>,
    /// A program that the launcher will start, and that is not installed.
    pub(super) missing: Option<&'static str>,
    pub(super) has_manifest: bool,
}

/// What the project's command does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Work {
    OneRunner,
    /// It may also lint, build or check coverage.
    OneRunnerAndMore,
    /// A failure in one runner may keep the next from starting.
    SeveralRunners,
}

impl Runner {
    pub(super) fn new(framework: Framework, dir: &Path, words: &[impl AsRef<str>]) -> Self {
        let mut words = words.iter().map(AsRef::as_ref);
        let mut launcher = Command::new(words.next().unwrap_or_default(), dir);
        launcher.args(words);
        Self {
            framework,
            launcher,
            members: Vec::new(),
            work: if framework.can_list() { Work::OneRunner } else { Work::SeveralRunners },
            undivided: None,
            missing: None,
            has_manifest: true,
        }
    }

    /// Whether its folder is a project's own, and not only one that holds test files.
    pub fn has_manifest(&self) -> bool {
        self.has_manifest
    }

    pub fn dir(&self) -> &Path {
        &self.launcher.dir
    }

    /// Why its tests cannot be shared out among workers.
    pub fn why_undivided(&self) -> Option<&'static str> {
        self.undivided
    }

    /// Whether a failure may have kept tests from running, of which the results then say nothing.
    pub fn may_stop_at_a_failure(&self) -> bool {
        self.work == Work::SeveralRunners
    }

    /// Refuses a choice of tests that the command cannot be given.
    pub fn check_selection(
        &self,
        options: &Options,
        paths: &[String],
        must_list: bool,
    ) -> Result<()> {
        if must_list && !self.framework.can_list() {
            refuse!(
                InvalidParams,
                "testdeck cannot list the tests that `{}` runs, so it cannot cut them into shards; \
                 if one runner behind it runs them all, name that with --runner",
                self.launcher
            );
        }
        self.framework.adapter().check_choice(self, options.pattern.as_deref(), paths)
    }

    /// The program that is missing for it to start.
    pub(super) fn missing_program(&self) -> Option<&str> {
        let program = &self.launcher.program;
        let is_there = is_installed(program) || self.dir().join(program).is_file();
        if is_there { self.missing } else { Some(program) }
    }
}

/// The runners that could run this folder's tests, the preferred one first.
pub fn detect(project: &Project, dir: &Path, wanted: Option<Framework>) -> Result<Vec<Runner>> {
    let mut frameworks = Vec::from_iter(wanted);
    if wanted.is_none() {
        for framework in DETECTED {
            if framework.adapter().is_used(dir)? {
                frameworks.push(framework);
            }
        }
        // Loose Python tests count only where no other language claims the folder.
        let is_claimed = frameworks
            .iter()
            .any(|framework| ![Framework::Make, Framework::Npm].contains(framework));
        if !is_claimed && !files::test_files(dir, Some(Framework::Pytest)).is_empty() {
            frameworks.push(Framework::Pytest);
        }
    }
    frameworks.into_iter().map(|framework| framework.adapter().runner(project, dir)).collect()
}

pub(super) fn has_any(dir: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| dir.join(name).is_file())
}

pub(super) fn in_folders_above(dir: &Path, names: &[&str]) -> Option<PathBuf> {
    let mut places = dir.ancestors().flat_map(|folder| names.iter().map(|name| folder.join(name)));
    places.find(|path| path.exists())
}
