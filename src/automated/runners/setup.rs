//! What a folder has by way of automated tests, and what it lacks.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Defaults, Framework, detect, files};
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::text;

/// The beginnings of their names.
const CONFIG_FILES: [&str; 24] = [
    "testdeck.toml",
    ".mcp-devtools.json",
    "Makefile",
    "GNUmakefile",
    "package.json",
    "jest.config.",
    "vitest.config.",
    "vite.config.",
    ".mocharc",
    "playwright.config.",
    "pytest.ini",
    "pytest.toml",
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "conftest.py",
    ".coveragerc",
    "go.mod",
    "Cargo.toml",
    "go.work",
    "pnpm-workspace.yaml",
    "pom.xml",
    "build.gradle",
    "settings.gradle",
];

/// Whether a file of this name says how tests are built or run.
pub fn is_config_file(name: &str) -> bool {
    CONFIG_FILES.iter().any(|start| name.starts_with(start))
}

#[derive(Debug, Clone, PartialEq)]
pub struct Setup {
    pub framework: Option<Framework>,
    pub test_files: Vec<String>,
    pub test_directories: Vec<String>,
    pub config_files: Vec<String>,
    /// Why the runner cannot be started.
    pub lack: Option<String>,
    pub recommendations: Vec<String>,
}

impl Framework {
    pub fn remedy_for_no_tests(framework: Option<Self>) -> String {
        match framework {
            Some(framework) => format!("Check the pattern, and which tests are skipped. {}", framework.facts().where_tests_go),
            None => "No runner was found: no `test` target in a Makefile, package.json, pytest files, go.mod, \
                     Cargo.toml, pom.xml, build.gradle or .NET project. Set `dir` or `command` under [tests] in testdeck.toml."
                .into(),
        }
    }
}

pub fn setup(project: &Project, dir: &Path) -> Result<Setup> {
    let runners = detect(project, dir, Defaults::of(project)?.runner)?;
    let framework = runners.first().map(|runner| runner.framework);
    let test_files = files::test_files(dir, framework);
    let folders =
        test_files.iter().map(|file| file.rsplit_once('/').map_or(".", |(folder, _)| folder));
    let test_directories = BTreeSet::from_iter(folders).into_iter().map(String::from).collect();
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    let names =
        BTreeSet::from_iter(entries.filter_map(|entry| entry.file_name().into_string().ok()));
    let config_files = names.into_iter().filter(|name| is_config_file(name)).collect();

    let mut recommendations =
        vec![format!("Found {}", text::counted(test_files.len(), "test file"))];
    let mut lack = None;
    if let Some(runner) = runners.first() {
        recommendations.push(format!("Using {}: `{}`", runner.framework.name(), runner.launcher));
        if let Some(program) = runner.missing_program() {
            let remedy = runner.framework.facts().how_to_install;
            recommendations
                .push(lack.insert(format!("`{program}` is not installed. {remedy}")).clone());
        }
    }
    let others = runners.iter().skip(1).map(|runner| runner.framework.name());
    recommendations.extend(others.map(|name| {
        format!("Also found {name}; `runner` under [tests] in testdeck.toml picks it")
    }));
    if test_files.is_empty() || framework.is_none() {
        recommendations.push(framework.map_or_else(
            || Framework::remedy_for_no_tests(None),
            |framework| framework.facts().where_tests_go.into(),
        ));
    }
    Ok(Setup { framework, test_files, test_directories, config_files, lack, recommendations })
}
