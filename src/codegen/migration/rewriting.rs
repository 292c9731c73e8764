//! Changing the source's own files for their new places.

use std::cell::Cell;
use std::collections::BTreeSet;

use super::cucumber_config::{self, Named, edit_json, edit_yaml};
use super::draft::Draft;
use super::hoisting::Hoister;
use super::locator_files::{LocatorFile, Owner};
use super::notes::Notes;
use super::package::Package;
use super::patterns::Patterns;
use super::placement::Moves;
use super::playwright_config;
use super::references::References;
use super::roles::{Role, is_cucumber_config, is_playwright_config};
use super::script::{Edits, Script};
use super::spec_folders::SpecFolders;
use super::survey::{self, Survey};
use crate::base::error::Result;
use crate::services::syntax::modules::{Modules, is_compiler_settings};
use crate::services::syntax::paths;

const NEW_CUCUMBER_CONFIG: &str = "cucumber.json";

#[derive(Default)]
pub struct Counts {
    pub locators: usize,
    pub imports: usize,
}

pub struct Rewriting<'a> {
    pub survey: &'a Survey,
    pub modules: &'a Modules<'a>,
    pub moves: &'a Moves,
    pub specs: &'a SpecFolders,
    pub uses_cucumber: bool,
    /// What Cucumber's profiles have turned out to name.
    pub in_profiles: Cell<Named>,
}

impl Rewriting<'_> {
    fn is_cucumber_config(&self, path: &str) -> bool {
        self.uses_cucumber
            && is_cucumber_config(path)
            && !self.moves.roles.contains_key(path)
            && self.survey.inner_package(path).is_none()
    }

    fn adapt_profiles(
        &self,
        config: &Script,
        in_scripts: Named,
        edits: &mut Edits,
        notes: &mut Notes,
    ) {
        let here = cucumber_config::adapt(config, self.moves, in_scripts, edits, notes);
        let known = self.in_profiles.get();
        self.in_profiles.set(Named {
            features: here.features || known.features,
            steps: here.steps || known.steps,
        });
    }

    /// Adapts a script's imports, paths and settings. Returns how many imports were changed.
    fn adapt_script(
        &self,
        script: &Script,
        in_scripts: Named,
        edits: &mut Edits,
        notes: &mut Notes,
    ) -> usize {
        let mut specifiers = script.specifiers();
        if is_playwright_config(script) && self.survey.inner_package(&script.path).is_none() {
            playwright_config::adapt(script, self.specs, self.moves, edits, notes);
            for key in ["globalSetup", "globalTeardown"] {
                specifiers.extend(script.properties(key).into_iter().map(|(_, value)| value));
            }
        }

        let mut references = References { script, moves: self.moves, edits, notes };
        let count = references.fix_imports(self.modules, specifiers);
        if self.is_cucumber_config(&script.path) {
            self.adapt_profiles(script, in_scripts, references.edits, references.notes);
        }
        references.fix_paths();
        count
    }

    pub fn scripts(&self, draft: &mut Draft<'_>, package: &Package) -> Counts {
        let Self { survey, modules, moves, .. } = *self;
        let hoister = Hoister::new(survey, playwright_config::test_id_attribute(survey));
        let identity = |path: &str| paths::without_extension(path).to_lowercase();
        let mut taken = BTreeSet::from_iter(draft.files.keys().map(|path| identity(path)));
        let in_scripts = package.named_for_cucumber(moves);

        let mut counts = Counts::default();
        for (path, script) in &survey.scripts {
            let mut edits = Edits::default();
            counts.imports += self.adapt_script(script, in_scripts, &mut edits, &mut draft.notes);

            let new_path = moves.new_path(path);
            let role = moves.roles.get(path).copied().filter(|role| *role != Role::Locators);
            if role.is_some() && script.root().has_error() {
                draft.notes.add(path, "locators not hoisted: the file has a syntax error");
            } else if let Some(role) = role {
                let is_in_module_package = package.is_module();
                let owner = Owner { script, role, new_path: &new_path, is_in_module_package };
                let file = LocatorFile::for_script(&owner, modules, |path| {
                    taken.contains(&identity(path))
                });
                let entries = hoister.hoist(script, &file.export, &mut edits, &mut draft.notes);
                if !entries.is_empty() {
                    counts.locators += entries.len();
                    file.import_into(&owner, &mut edits);
                    taken.insert(identity(&file.path));
                    draft.put(&file.path, file.content(&entries)).role = Some(Role::Locators);
                }
            }

            if let Some(text) = edits.applied_to(script.text()) {
                draft.put(&new_path, text);
            }
        }
        counts
    }

    /// Adapts the settings that are in JSON and YAML.
    pub fn settings(&self, draft: &mut Draft<'_>, package: &mut Package) -> Result<()> {
        let Self { survey, moves, .. } = *self;
        let in_scripts = package.named_for_cucumber(moves);
        for path in survey.files.iter().filter(|path| !survey::is_built(path)) {
            let changed = if self.is_cucumber_config(path) {
                self.adapted_profiles(path, &survey.read(path)?, in_scripts, &mut draft.notes)?
            } else if is_compiler_settings(path) {
                edit_json(path, &survey.read(path)?, |file, edits| {
                    self.adapt_compiler_settings(file, edits)
                })?
            } else {
                self.note_old_paths(path, &mut draft.notes);
                None
            };
            if let Some(text) = changed {
                draft.put(path, text);
            }
        }

        let is_found_by_default = |path: &String| paths::without_extension(path) == "cucumber";
        if self.uses_cucumber && !survey.files.iter().any(is_found_by_default) {
            let made =
                self.adapted_profiles(NEW_CUCUMBER_CONFIG, "{}\n", in_scripts, &mut draft.notes)?;
            if let Some(text) = made {
                draft.put(NEW_CUCUMBER_CONFIG, text);
            }
        }
        package.adapt(moves, self.in_profiles.get(), &mut draft.notes);
        Ok(())
    }

    /// The new text of Cucumber's configuration, if that is JSON or YAML and must change.
    fn adapted_profiles(
        &self,
        path: &str,
        text: &str,
        in_scripts: Named,
        notes: &mut Notes,
    ) -> Result<Option<String>> {
        let adapt = |config: &Script, edits: &mut Edits| {
            self.adapt_profiles(config, in_scripts, edits, notes)
        };
        match paths::extension_of(path) {
            "json" => edit_json(path, text, adapt),
            "yaml" | "yml" => edit_yaml(path, text, adapt),
            _ => Ok(None),
        }
    }

    fn adapt_compiler_settings(&self, file: &Script, edits: &mut Edits) {
        let patterns = Patterns { moves: self.moves, base: file.folder() };
        for (_, list) in ["include", "files"].into_iter().flat_map(|key| file.properties(key)) {
            patterns.adapt_strings(file, list, edits);
        }

        for (_, root) in file.properties("rootDir") {
            let old = paths::join(file.folder(), &file.string(root).unwrap_or_default());
            let has_left = |(from, to): (&String, &String)| {
                paths::within(from, &old).is_some() && paths::within(to, &old).is_none()
            };
            if self.moves.paths.iter().any(has_left) {
                let project_root = paths::relative(file.folder(), "");
                edits.replace(root.byte_range(), file.literal_like(root, &project_root));
            }
        }
    }

    /// Pipelines and shell scripts are not rewritten, since their folder at run time is unknown.
    fn note_old_paths(&self, path: &str, notes: &mut Notes) {
        let is_runnable = matches!(paths::extension_of(path), "yml" | "yaml" | "sh" | "ps1")
            || matches!(paths::name_of(path), "Makefile" | "Jenkinsfile" | "Dockerfile");
        if !is_runnable {
            return;
        }

        let text = self.survey.read(path).unwrap_or_default();
        let patterns = Patterns { moves: self.moves, base: "" };
        for (number, line) in (1..).zip(text.lines()) {
            let runs_tests = line.contains("playwright test") || line.contains("cucumber-js");
            if runs_tests && patterns.adapted_command(line, false) != line {
                notes.add_on_line(path, number, "this command names files that have moved");
            }
        }
    }
}
