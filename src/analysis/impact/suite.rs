//! The project's test files, and what runs each of them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::imports::{Graph, Need};
use super::sources::Sources;
use super::test_files::{self, Crates};
use crate::automated::fleet::Request;
use crate::automated::results::history::Known;
use crate::automated::runners::{self, Defaults, Framework, Options, Runner};
use crate::base::error::Result;
use crate::base::project::Project;
use crate::services::syntax::paths;

/// Stands for the tests of a runner that cannot be told which files to run.
pub const WHOLE_SUITE: &str = ".";

#[derive(Debug, Clone, PartialEq)]
pub struct Launcher {
    folder: String,
    framework: Framework,
    /// Whether `testdeck test` in that folder would run its tests.
    is_usual: bool,
}

impl Launcher {
    fn leaves_out(&self, project: &Project, file: &str) -> bool {
        let inside = paths::within(file, &self.folder).unwrap_or(file);
        self.framework.leaves_out(&project.root().join(&self.folder), inside)
    }

    /// Without files, it asks for all of the runner's tests.
    pub fn request(&self, files: &[&str]) -> Request {
        let inside = files.iter().filter_map(|file| paths::within(file, &self.folder));
        let paths = inside.map(String::from).collect();
        let dir = Some(self.folder.clone().into());
        Request { dir, runner: Some(self.framework), paths, ..Request::default() }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Suite {
    /// By their paths from the project's root. [`WHOLE_SUITE`] has no launcher.
    pub tests: BTreeMap<String, Option<Launcher>>,
    /// These look like tests, but no runner was found for them.
    pub without_runner: Vec<String>,
    main_folder: String,
    crates: Crates,
}

impl Suite {
    pub fn of(sources: &Sources<'_>, graph: &Graph, known: &[Known]) -> Result<Self> {
        let project = sources.project;
        let main_dir = Request::default().folder(project)?;
        let main_folder = project.relative(&main_dir);
        let configured = Defaults::of(project)?.runner;
        let usual = runners::detect(project, &main_dir, configured)?;
        let mut finder =
            Finder { sources, main_folder: &main_folder, usual, below: HashMap::new() };
        let for_playwright = graph.users_of([Need::Playwright]);

        let crates = Crates::of(sources);
        let files = test_files::of(sources, known, &crates);
        let mut suite = Self { main_folder: main_folder.clone(), crates, ..Self::default() };
        for file in files {
            if let Some(mut launcher) = finder.launcher_of(&file) {
                let has_results = || known.iter().any(|test| test.file.as_ref() == Some(&file));
                if launcher.leaves_out(project, &file) && !has_results() {
                    continue;
                }
                // A package may have Playwright beside the runner of its `test` script.
                let is_playwrights = for_playwright.contains_key(file.as_str());
                if is_playwrights
                    && configured.is_none()
                    && launcher.framework != Framework::Playwright
                {
                    launcher.framework = Framework::Playwright;
                    launcher.is_usual = false;
                }
                if let Some(own) = suite.crates.folder_of(&file) {
                    launcher.is_usual &= is_run_from(sources, &launcher.folder, own);
                }
                suite.tests.insert(file, Some(launcher));
            } else if finder.usual_for(&file).next().is_some() {
                suite.tests.insert(WHOLE_SUITE.into(), None);
            } else {
                suite.without_runner.push(file);
            }
        }
        if suite.tests.is_empty() && !finder.usual.is_empty() {
            suite.tests.insert(WHOLE_SUITE.into(), None);
        }
        Ok(suite)
    }

    /// One request for each runner that has any of the chosen tests.
    pub fn requests(&self, chosen: &BTreeSet<&str>) -> Vec<Request> {
        let mut launchers = Vec::<&Launcher>::new();
        for launcher in chosen.iter().filter_map(|file| self.tests.get(*file)?.as_ref()) {
            if !launchers.contains(&launcher) {
                launchers.push(launcher);
            }
        }
        let mut requests = Vec::new();
        if chosen.contains(WHOLE_SUITE) {
            requests.push(Request::default());
            launchers.retain(|launcher| !launcher.is_usual || launcher.folder != self.main_folder);
        }
        for launcher in launchers {
            let own = self.tests.iter().filter(|(_, own)| own.as_ref() == Some(launcher));
            let (files, others): (Vec<_>, Vec<_>) =
                own.map(|(file, _)| file.as_str()).partition(|file| chosen.contains(file));
            // The runner's own choice also has the tests that no file's name gives away.
            if others.is_empty() && launcher.is_usual {
                requests.push(launcher.request(&[]));
                continue;
            }
            let paths = Vec::from_iter(files.iter().map(|file| self.crates.widened(file, &others)));
            requests.push(launcher.request(&Vec::from_iter(paths.iter().map(String::as_str))));
        }
        requests
    }
}

/// Whether `cargo test` in the folder surely runs that crate. At the root of a workspace that is a
/// package itself, it runs only that package.
fn is_run_from(sources: &Sources<'_>, folder: &str, crate_folder: &str) -> bool {
    let manifest = sources.on_disk(&paths::join(folder, "Cargo.toml")).unwrap_or_default();
    let runs_all = !["[package]", "exclude"].iter().any(|word| manifest.contains(word));
    !manifest.contains("default-members") && (runs_all || folder == crate_folder)
}

struct Finder<'a> {
    sources: &'a Sources<'a>,
    main_folder: &'a str,
    usual: Vec<Runner>,
    below: HashMap<String, Vec<Runner>>,
}

impl Finder<'_> {
    fn usual_for(&self, file: &str) -> impl Iterator<Item = &Runner> {
        let is_inside = paths::within(file, self.main_folder).is_some();
        self.usual
            .iter()
            .filter(move |runner| is_inside && runner.framework.can_test(file.as_ref()))
    }

    /// The project's own runner comes first, and then that of the nearest folder which has one.
    fn launcher_of(&mut self, file: &str) -> Option<Launcher> {
        if let Some(launcher) = picking(&self.usual, self.main_folder, file) {
            return Some(launcher);
        }
        // The project's own command may do more than the runner behind it, such as start a server.
        if self.usual_for(file).next().is_some() {
            return None;
        }
        let project = self.sources.project;
        paths::folders_above(file).filter(|folder| !folder.is_empty()).find_map(|folder| {
            let runners = self.below.entry(folder.into()).or_insert_with(|| {
                let found = runners::detect(project, &project.root().join(folder), None);
                found.into_iter().flatten().filter(Runner::has_manifest).collect()
            });
            picking(runners, folder, file)
        })
    }
}

/// The first of a folder's runners that can be told to run this file.
fn picking(runners: &[Runner], folder: &str, file: &str) -> Option<Launcher> {
    let inside = [paths::within(file, folder)?.to_owned()];
    let can_pick = |runner: &Runner| {
        runner.framework.can_test(file.as_ref())
            && runner.check_selection(&Options::default(), &inside, false).is_ok()
    };
    let place = runners.iter().position(can_pick)?;
    let framework = runners[place].framework;
    Some(Launcher { folder: folder.into(), framework, is_usual: place == 0 })
}
