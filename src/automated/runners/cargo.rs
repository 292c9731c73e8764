//! The commands for `cargo test` and nextest. A unit is a test's name, or all doc tests.

use std::path::Path;

use super::adapter::{Adapter, Facts, Unit};
use super::detect::has_any;
use super::files::{as_operand, text_of};
use super::libtest::{DOC_TESTS, binary_name, explained};
use super::plan::{Dialect, Plan, Planning, Step};
use super::reader::Heard;
use super::{Framework, Options, Runner, Slice};
use crate::automated::results::{Status, TestResult};
use crate::base::error::{Error, Result};
use crate::base::project::Project;
use crate::services::jobs::{Command, is_installed};

const NAMES_A_COMMAND: usize = 2000;

pub struct Cargo;

impl Adapter for Cargo {
    fn facts(&self) -> Facts {
        Facts {
            name: "cargo",
            how_to_install: "Install Rust from https://rustup.rs, and put it on the PATH.",
            where_tests_go: "Cargo looks for #[test] functions, in src/ and tests/.",
            extensions: &["rs"],
            unit: Unit::Name,
        }
    }

    fn is_used(&self, dir: &Path) -> Result<bool> {
        Ok(has_any(dir, &["Cargo.toml"]) && !is_installed("cargo-nextest"))
    }

    fn runner(&self, _: &Project, dir: &Path) -> Result<Runner> {
        Ok(Runner::new(Framework::Cargo, dir, &["cargo"]))
    }

    fn plan(&self, planning: &Planning<'_>) -> Result<Plan> {
        plan(planning, false)
    }
}

pub struct Nextest;

impl Adapter for Nextest {
    fn facts(&self) -> Facts {
        Facts {
            name: "nextest",
            how_to_install: "Run `cargo install cargo-nextest`, or use the runner `cargo`.",
            ..Cargo.facts()
        }
    }

    fn is_used(&self, dir: &Path) -> Result<bool> {
        Ok(has_any(dir, &["Cargo.toml"]) && is_installed("cargo-nextest"))
    }

    fn runner(&self, _: &Project, dir: &Path) -> Result<Runner> {
        Ok(Runner::new(Framework::Nextest, dir, &["cargo"]))
    }

    fn plan(&self, planning: &Planning<'_>) -> Result<Plan> {
        plan(planning, true)
    }

    /// It calls the tests that were not asked for skipped.
    fn was_asked_for(&self, test: &TestResult, options: &Options, slice: &Slice) -> bool {
        if test.last.status != Status::Skipped {
            true
        } else if !slice.units.is_empty() {
            test.unit.as_ref().is_some_and(|unit| slice.units.contains(unit))
        } else if let Some(pattern) = &options.pattern {
            test.name.contains(pattern)
        } else {
            slice.paths.iter().all(|path| !path.contains("src/"))
        }
    }

    /// Its report has more than its output, but not the skipped tests.
    fn add_reported(&self, heard: &mut Heard, mut tests: Vec<TestResult>) {
        if tests.is_empty() {
            return;
        }
        for test in &mut tests {
            test.suite = binary_name(&test.suite);
            test.unit = Some(test.name.clone());
            for attempt in test.earlier.iter_mut().chain([&mut test.last]) {
                if let Some(output) = attempt.detail.clone() {
                    *attempt = explained(attempt.clone(), &output);
                }
            }
        }
        tests.retain(|test| test.last.status != Status::Skipped);
        heard.tests.retain(|test| test.last.status == Status::Skipped);
        heard.tests.extend(tests);
    }
}

/// Cargo's arguments that choose what to build, and the harness's filters.
#[derive(Clone, Default)]
struct Target {
    build: Vec<String>,
    filters: Vec<String>,
    path: Option<String>,
}

fn of_path(planning: &Planning<'_>, path: &str) -> Target {
    let parts: Vec<_> = path.split('/').filter(|part| *part != ".").collect();
    let has_manifest = |&depth: &usize| {
        planning.runner.dir().join(parts[..depth].join("/")).join("Cargo.toml").is_file()
    };
    let (package, inside) = parts.split_at((0..=parts.len()).rfind(has_manifest).unwrap_or(0));
    let manifest = as_operand(&[package, &["Cargo.toml"]].concat().join("/"));
    let stem = |name: &&str| name.trim_end_matches(".rs").to_owned();
    let module = |parts: &[&str]| {
        let names =
            parts.iter().map(stem).filter(|name| !["lib", "main", "mod"].contains(&&**name));
        Vec::from_iter(crate::base::text::non_blank(
            names.map(|name| name + "::").collect::<String>(),
        ))
    };
    let has_library = planning.runner.dir().join(package.join("/")).join("src/lib.rs").is_file();
    let (kinds, filters) = match inside {
        [] | ["Cargo.toml"] => (vec![], vec![]),
        ["tests"] => (vec!["--test=*".into()], vec![]),
        ["tests", name, rest @ ..] => (vec![format!("--test={}", stem(name))], module(rest)),
        ["examples", ..] => (vec!["--examples".into()], vec![]),
        ["benches", ..] => (vec!["--benches".into()], vec![]),
        [_, rest @ ..] if has_library => (vec!["--lib".into(), "--bins".into()], module(rest)),
        [_, rest @ ..] => (vec!["--bins".into()], module(rest)),
    };
    let build = [vec![format!("--manifest-path={manifest}")], kinds].concat();
    Target { build, filters, path: Some(path.into()) }
}

fn plan(planning: &Planning<'_>, prefers_nextest: bool) -> Result<Plan> {
    let options = planning.options;
    let slice = planning.slice;
    let targets = match &slice.paths[..] {
        [] => vec![Target::default()],
        paths => paths.iter().map(|path| of_path(planning, path)).collect(),
    };

    let can_measure = is_installed("cargo-llvm-cov");
    let is_measuring = planning.wants_coverage() && can_measure;
    let is_nextest = prefers_nextest && !planning.is_listing && !is_measuring;
    let (docs, names): (Vec<_>, Vec<_>) =
        slice.units.iter().cloned().partition(|unit| unit == DOC_TESTS);
    let manifest = text_of(&planning.runner.dir().join("Cargo.toml"));
    let may_have_docs = planning.runner.dir().join("src/lib.rs").is_file()
        || manifest.contains("[lib]")
        || !manifest.contains("[package]");

    let mut steps = Vec::new();
    for Target { build, filters, path } in targets {
        // The harness takes several filters as alternatives, so the caller's replaces a module's.
        let filters = options.pattern.clone().map_or(filters, |pattern| vec![pattern]);
        let has_kinds = build.len() > 1;
        let mut add = |kind: Option<&str>, exact: bool, filters: &[String]| {
            let build = Vec::from_iter(build.iter().cloned().chain(kind.map(String::from)));
            let number = steps.len();
            let (mut command, dialect) = match kind {
                Some("--doc") => (libtest(planning, None), Dialect::Libtest),
                _ if is_nextest => (nextest(planning, number)?, Dialect::Nextest),
                _ => (libtest(planning, is_measuring.then_some(number)), Dialect::Libtest),
            };
            let mut theirs = options.args.splitn(2, |arg| arg == "--");
            command.args(build).args(theirs.next().unwrap_or_default()).args(["--"]);
            command
                .args(theirs.next().unwrap_or_default())
                .args(planning.is_listing.then_some("--list"));
            command
                .args(exact.then_some("--exact"))
                .args((!filters.is_empty()).then_some("--"))
                .args(filters);
            steps.push(Step { command, dialect, path: path.clone() });
            Ok::<_, Error>(())
        };

        if slice.units.is_empty() {
            add(None, false, &filters)?;
        }
        for names in names.chunks(NAMES_A_COMMAND) {
            add((!has_kinds && !is_nextest).then_some("--tests"), true, names)?;
        }
        // nextest runs no doc tests, and the caller's arguments may be ones that only it knows.
        let misses_docs =
            is_nextest && slice.units.is_empty() && may_have_docs && options.args.is_empty();
        if !has_kinds && (misses_docs || !docs.is_empty()) {
            add(Some("--doc"), false, &filters)?;
        }
    }

    let no_coverage = (!can_measure).then(|| "run `cargo install cargo-llvm-cov`".into());
    Ok(Plan { steps, no_coverage, ..Plan::default() })
}

fn libtest(planning: &Planning<'_>, coverage: Option<usize>) -> Command {
    let mut command = planning.runner.launcher.clone();
    match coverage.map(|number| planning.scratch_file(&format!("coverage-{number}.info"))) {
        Some(path) => command.args(["llvm-cov", "--lcov", "--output-path", &path]),
        None => command.args(["test"]),
    };
    command
        .args(["--no-fail-fast", "--color=always"])
        .args(planning.options.verbose.then_some("--verbose"));
    command
}

fn nextest(planning: &Planning<'_>, number: usize) -> Result<Command> {
    let report = toml::Value::from(planning.scratch_file(&format!("report-{number}.xml")));
    let config = format!("[profile.default.junit]\npath = {report}\n");
    let config = planning.write(&format!("nextest-{number}.toml"), &config)?;
    let mut command = planning.runner.launcher.clone();
    command.args([
        "nextest",
        "run",
        "--color=always",
        "--status-level=skip",
        "--final-status-level=none",
    ]);
    command.args([format!("--tool-config-file=testdeck:{config}")]);
    let says_when_to_stop = planning
        .options
        .args
        .iter()
        .any(|arg| arg.contains("fail-fast") || arg.contains("max-fail"));
    command.args((!says_when_to_stop).then_some("--no-fail-fast"));
    command.args(planning.options.verbose.then_some("--success-output=immediate"));
    Ok(command)
}
