//! Moving a Playwright project, with or without Cucumber, into the Helix-QA layout. The source is
//! only read. What cannot be changed without changing the tests is left as it is, and reported.

mod additions;
mod cucumber_config;
mod draft;
mod hoisting;
mod locator_files;
mod modules;
mod package;
mod paths;
mod patterns;
mod placement;
mod playwright_config;
mod references;
mod report;
mod rewriting;
mod roles;
mod script;
mod survey;
#[cfg(test)]
mod tests;
mod writing;

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::draft::Draft;
use self::modules::Modules;
use self::package::Package;
use self::placement::{Layout, Moves};
use self::playwright_config::SpecFolders;
use self::report::Notes;
pub use self::report::{Action, REPORT, Report};
use self::rewriting::Rewriting;
use self::roles::Role;
use self::survey::Survey;
use self::writing::Ask;
use super::helix::Helix;
use crate::error::{IoContext, Result, refuse};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Conflict {
    Overwrite,
    Skip,
    #[default]
    Interactive,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Integration {
    Ado,
    Jira,
    #[default]
    Both,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Feature {
    Vrt,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Runner {
    Playwright,
    PlaywrightBdd,
    Cucumber,
}

impl Runner {
    fn command(self) -> &'static str {
        match self {
            Self::Playwright => "playwright test",
            Self::PlaywrightBdd => "bddgen && playwright test",
            Self::Cucumber => "cucumber-js",
        }
    }
}

#[derive(Default)]
pub struct Options {
    pub source: PathBuf,
    pub helix: PathBuf,
    pub is_dry_run: bool,
    pub conflict: Conflict,
    pub preserves_tree: bool,
    pub integration: Integration,
    pub features: Vec<Feature>,
}

fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

fn runner_of(survey: &Survey, moves: &Moves) -> Option<Runner> {
    let has = |wanted| moves.roles.values().any(|role| *role == wanted);
    let uses = |packages| survey.scripts.values().any(|script| script.imports_any(packages));
    match () {
        () if has(Role::Feature) && uses(&["playwright-bdd"][..]) => Some(Runner::PlaywrightBdd),
        () if has(Role::Steps) || has(Role::Support) => Some(Runner::Cucumber),
        () => (has(Role::Spec) || has(Role::Page)).then_some(Runner::Playwright),
    }
}

pub fn migrate(options: &Options, ask: Ask<'_>) -> Result<Report> {
    let source = options.source.canonicalize().while_trying("read", &options.source)?;
    let helix =
        Helix::at(&std::path::absolute(&options.helix).while_trying("write", &options.helix)?)?;
    if helix.root().starts_with(&source) {
        refuse!(
            InvalidParams,
            "{} is in the source, which is never changed; choose a folder beside it",
            options.helix.display()
        );
    }
    writing::recover(&helix);
    let mut notes = Notes::default();
    let survey = &Survey::of(&source, &mut notes)?;
    let (modules, specs) = (&Modules::of(survey), &SpecFolders::of(survey));
    let (old_root, new_root) = (slashed(&source), slashed(helix.root()));
    let way_back = paths::relative(&paths::join("", &new_root), &paths::join("", &old_root));
    let layout = Layout { specs, preserves_tree: options.preserves_tree, way_back };
    let moves =
        &Moves::plan(survey, roles::classify(survey, modules, &specs.folders), layout, &mut notes);
    let Some(runner) = runner_of(survey, moves) else {
        refuse!(
            NoTestFiles,
            "{old_root} has no Playwright specs, Cucumber steps or page objects in JavaScript or \
             TypeScript; name the folder with the tests' package.json"
        );
    };

    let (mut draft, mut package) = (Draft::new(survey, moves, notes), Package::read(survey)?);
    let rewriting = Rewriting {
        survey,
        modules,
        moves,
        specs,
        uses_cucumber: runner == Runner::Cucumber,
        in_profiles: Default::default(),
    };
    let counts = rewriting.scripts(&mut draft, &package);
    package.add_script("test", runner.command());
    rewriting.settings(&mut draft, &mut package)?;
    let runs_them = package
        .script("test")
        .is_some_and(|it| it.contains("playwright") || it.contains("cucumber"));
    let command =
        if runs_them { "npm test" } else { runner.command().trim_start_matches("bddgen && ") };
    package.add_script("test:heal", &format!("testdeck heal exec -- {command}"));
    let vrt = options.features.contains(&Feature::Vrt) || additions::uses_vrt(survey, &package);
    if vrt {
        let is_steps = |(path, role): (&String, &Role)| {
            survey.scripts.get(path).filter(|_| *role == Role::Steps)
        };
        additions::add_vrt(
            &mut draft,
            &mut package,
            runner,
            moves.roles.iter().find_map(is_steps),
        )?;
    }
    additions::add_scaffold(&mut draft, &package, runner)?;
    additions::add_agent_files(&mut draft, options.integration)?;

    let mut report = Report {
        source: old_root,
        helix: new_root,
        dry_run: options.is_dry_run,
        runner,
        integration: options.integration,
        vrt,
        locators_hoisted: counts.locators,
        imports_fixed: counts.imports,
        clashes: moves.clashes.clone(),
        left_alone: std::mem::take(&mut draft.notes.0).into_iter().collect(),
        files: writing::decide(&draft, &helix, options.conflict)?,
    };
    if !options.is_dry_run {
        writing::settle(&mut report.files, ask)?;
        writing::write(&draft, &helix, &report)?;
    }
    Ok(report)
}
