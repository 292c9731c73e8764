//! Moving a Playwright project, with or without Cucumber, into the Helix-QA layout. The source is
//! only read. What cannot be changed without changing the tests is left as it is, and reported.

mod additions;
mod cucumber_config;
mod draft;
mod hoisting;
mod locator_files;
mod matching;
mod notes;
mod options;
mod package;
mod patterns;
mod placement;
mod playwright_config;
mod references;
mod report;
mod rewriting;
mod roles;
mod runner;
mod script;
mod spec_folders;
mod survey;
#[cfg(test)]
mod tests;
mod writing;

use std::path::Path;

use self::draft::Draft;
use self::notes::Notes;
pub use self::options::{Conflict, Feature, Integration, Options};
use self::package::Package;
use self::placement::{Layout, Moves};
pub use self::report::{Action, REPORT, Report};
use self::rewriting::Rewriting;
use self::runner::Runner;
use self::spec_folders::SpecFolders;
use self::survey::Survey;
use self::writing::Ask;
use crate::base::error::{IoContext, Result, refuse};
use crate::base::platform::paths::canonical;
use crate::base::platform::with_slashes;
use crate::codegen::helix::Helix;
use crate::services::syntax::modules::Modules;
use crate::services::syntax::paths;

pub fn migrate(options: &Options, ask: Ask<'_>) -> Result<Report> {
    let source = canonical(&options.source).while_trying("read", &options.source)?;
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
    migrate_into(&helix, &source, options, ask)
}

fn migrate_into(helix: &Helix, source: &Path, options: &Options, ask: Ask<'_>) -> Result<Report> {
    let mut notes = Notes::default();
    let survey = &Survey::of(source, &mut notes)?;
    let modules = &Modules::of(&survey.files, |path| survey.read(path).ok());
    let specs = &SpecFolders::of(survey);

    let old_root = with_slashes(source);
    let new_root = with_slashes(helix.root());
    let way_back = paths::relative(&paths::join("", &new_root), &paths::join("", &old_root));
    let layout = Layout { specs, preserves_tree: options.preserves_tree, way_back };
    let roles = roles::classify(survey, modules, &specs.folders);
    let moves = &Moves::plan(survey, roles, layout, &mut notes);
    let Some(runner) = Runner::of(survey, &moves.roles) else {
        refuse!(
            NoTestFiles,
            "{old_root} has no Playwright specs, Cucumber steps or page objects in JavaScript or \
             TypeScript; name the folder with the tests' package.json"
        );
    };

    let mut draft = Draft::new(survey, moves, notes);
    let mut package = Package::read(survey)?;
    let uses_cucumber = runner == Runner::Cucumber;
    let rewriting =
        Rewriting { survey, modules, moves, specs, uses_cucumber, in_profiles: Default::default() };
    let counts = rewriting.scripts(&mut draft, &package);
    package.add_script("test", runner.command());
    rewriting.settings(&mut draft, &mut package)?;

    additions::add_healing_script(&mut package, runner);
    let vrt = options.features.contains(&Feature::Vrt) || additions::uses_vrt(survey, &package);
    if vrt {
        additions::add_vrt(&mut draft, &mut package, runner, moves)?;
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
        left_alone: draft.notes.take(),
        files: writing::decide(&draft, helix, options.conflict)?,
    };
    if !options.is_dry_run {
        writing::resolve_conflicts(&mut report.files, ask)?;
        writing::write(&draft, helix, &report)?;
    }
    Ok(report)
}
