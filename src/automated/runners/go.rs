//! The commands for `go test`. A unit is a top-level test's name, in whichever packages have it.

use std::path::{Path, PathBuf};

use super::adapter::{Adapter, Facts, Unit};
use super::detect::has_any;
use super::files::{self, as_operand, text_of};
use super::plan::{Dialect, Plan, Planning, Step};
use super::{Framework, Options, Runner, Subject};
use crate::automated::results::{TestResult, coverage};
use crate::base::error::Result;
use crate::base::platform::with_slashes;
use crate::base::project::Project;

/// One argument may be at most 128 KB long.
const NAMES_A_COMMAND: usize = 500;

pub struct Go;

impl Adapter for Go {
    fn facts(&self) -> Facts {
        Facts {
            name: "go",
            how_to_install: "Install Go from https://go.dev/dl, and put it on the PATH.",
            where_tests_go: "Go looks for Test… functions in *_test.go.",
            extensions: &["go"],
            unit: Unit::Name,
        }
    }

    fn is_used(&self, dir: &Path) -> Result<bool> {
        Ok(has_any(dir, &["go.mod", "go.work"]))
    }

    fn runner(&self, _: &Project, dir: &Path) -> Result<Runner> {
        Ok(Runner { members: modules(dir), ..Runner::new(Framework::Go, dir, &["go", "test"]) })
    }

    fn plan(&self, planning: &Planning<'_>) -> Result<Plan> {
        let mut steps = Vec::new();
        for target in targets(planning) {
            for filter in filters(&target, planning.options.pattern.as_deref()) {
                steps.push(step(planning, &target, filter, steps.len()));
            }
        }
        Ok(Plan { steps, ..Plan::default() })
    }

    /// A test's suite is its package.
    fn folder_of(&self, runner: &Runner, test: &TestResult) -> Option<PathBuf> {
        let package = format!("{}/", test.suite);
        let mut modules = runner.members.iter().map(PathBuf::as_path).chain([runner.dir()]);
        modules.find_map(|dir| {
            let folder = dir.join(package.strip_prefix(&coverage::go_module(dir)?)?);
            folder.is_dir().then_some(folder)
        })
    }

    /// A `TestMain` can fail its package too, as a check for leaks does, and Go does not say so
    /// while a test fails.
    fn may_hide_failure(&self, runner: &Runner, failed: &TestResult) -> bool {
        let entries =
            self.folder_of(runner, failed).into_iter().flat_map(std::fs::read_dir).flatten();
        let mut files = entries.flatten().map(|entry| entry.path());
        files.any(|file| {
            file.to_string_lossy().ends_with("_test.go")
                && names_in(&file).iter().any(|name| name == "TestMain")
        })
    }

    fn has_stopped_early(&self, options: &Options, tests: &[TestResult]) -> bool {
        let mut words = tests.iter().flat_map(|test| [&test.last.message, &test.last.detail]);
        let flags = std::env::var("GOFLAGS").unwrap_or_default();
        options.args.iter().chain([&flags]).any(|arg| arg.contains("-failfast"))
            || words.any(|text| text.as_ref().is_some_and(|text| text.contains("panic: ")))
    }
}

/// The folders of the modules that `go.work` uses, as far as they are inside its own.
fn modules(dir: &Path) -> Vec<PathBuf> {
    let source = text_of(&dir.join("go.work"));
    let mut is_in_block = false;
    let mut folders = Vec::new();
    for line in source.lines() {
        let line = line.split("//").next().unwrap_or_default().trim();
        let named = match line.strip_prefix("use").filter(|_| !is_in_block) {
            Some(rest) => {
                is_in_block = rest.contains('(');
                rest
            }
            None if is_in_block => line,
            None => continue,
        };
        is_in_block &= !line.ends_with(')');
        let named = named.trim_matches(|c: char| c.is_whitespace() || "()\"`".contains(c));
        let folder: PathBuf = dir.join(named).components().collect();
        if !named.is_empty() && !named.starts_with("..") && folder.starts_with(dir) {
            folders.push(folder);
        }
    }
    folders
}

pub fn is_test_name(word: &str) -> bool {
    ["Test", "Example", "Fuzz"].iter().any(|kind| word.starts_with(kind))
        && word.chars().all(|c| c.is_alphanumeric() || c == '_')
}

fn names_in(file: &Path) -> Vec<String> {
    let source = text_of(file);
    let functions = source.lines().filter_map(|line| line.strip_prefix("func ")?.split('(').next());
    functions.filter(|name| is_test_name(name)).map(String::from).collect()
}

/// What one command can run.
struct Target {
    packages: Vec<String>,
    /// Of the tests. Without, all.
    names: Option<Vec<String>>,
    path: Option<String>,
}

/// `folder/...` does not reach into other modules, and Go refuses it where it is in none.
fn packages_in(runner: &Runner, folder: &str) -> Vec<String> {
    let place = runner.dir().join(folder);
    let below = runner.members.iter().filter(|module| module.starts_with(&place));
    let mut folders: Vec<_> = below.map(|module| files::relative(runner.dir(), module)).collect();
    let is_inside = |module: &PathBuf| place.starts_with(module) && place != *module;
    if folders.is_empty() || runner.members.iter().any(is_inside) {
        folders.push(folder.into());
    }
    folders.iter().map(|folder| with_slashes(&Path::new(".").join(folder).join("..."))).collect()
}

/// Go runs packages, so a file becomes its package and the names of its tests.
fn targets(planning: &Planning<'_>) -> Vec<Target> {
    let Planning { runner, slice, .. } = planning;
    let units = (!slice.units.is_empty()).then(|| slice.units.clone());
    if slice.paths.is_empty() {
        return vec![Target { packages: packages_in(runner, ""), names: units, path: None }];
    }
    let target = |path: &String| {
        let file = runner.dir().join(path);
        let named = Some(path.clone());
        if !file.is_file() {
            return Target {
                packages: packages_in(runner, path),
                names: units.clone(),
                path: named,
            };
        }
        let mut names = names_in(&file);
        names.retain(|name| units.as_ref().is_none_or(|units| units.contains(name)));
        let package = as_operand(path.rsplit_once('/').map_or("", |(folder, _)| folder));
        Target { packages: vec![package], names: Some(names), path: named }
    };
    slice.paths.iter().map(target).collect()
}

/// A pattern's part for top-level tests, and the rest, which is for their subtests.
fn levels(pattern: Option<&str>) -> (Option<&str>, &str) {
    let Some(pattern) = pattern else { return (None, "") };
    let (top, below) = pattern.split_at(pattern.find('/').unwrap_or(pattern.len()));
    (Some(top), below)
}

/// An expression for the top-level tests of each command.
fn filters(target: &Target, pattern: Option<&str>) -> Vec<Option<String>> {
    let (top, _) = levels(pattern);
    let Some(mut names) = target.names.clone() else { return vec![top.map(String::from)] };
    let top = top.and_then(|top| regex::Regex::new(top).ok());
    names.retain(|name| top.as_ref().is_none_or(|top| top.is_match(name)));
    names.chunks(NAMES_A_COMMAND).map(|names| Some(format!("^({})$", names.join("|")))).collect()
}

fn step(planning: &Planning<'_>, target: &Target, filter: Option<String>, number: usize) -> Step {
    let options = planning.options;
    let mut command = planning.runner.launcher.clone();
    command.args(["-json", "-count=1"]);
    if planning.is_listing {
        command.args([format!("-list={}", filter.as_deref().unwrap_or("."))]);
    } else {
        let (_, below) = levels(options.pattern.as_deref());
        command.args(filter.map(|top| format!("-run={top}{below}")));
    }
    command.args(options.parallel.then_some("-parallel=4"));
    // Vet takes some mutants for mistakes, and would keep their tests from running.
    command.args((options.subject == Subject::Mutant).then_some("-vet=off"));
    if planning.wants_coverage() {
        let profile = planning.scratch_file(&format!("coverage-{number}.out"));
        command.args([format!("-coverprofile={profile}")]);
    }
    command.args(&target.packages).args(&options.args);
    Step { command, dialect: Dialect::GoJson, path: target.path.clone() }
}
