//! The scripts in package.json: old ones go on selecting the same tests, and new ones are added.

use std::collections::BTreeMap;

use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde::Deserialize;

use super::cucumber_config::{Missing, Named};
use super::notes::Notes;
use super::patterns::Patterns;
use super::placement::Moves;
use super::survey::Survey;
use crate::base::error::{Code, Result};

pub const PACKAGE: &str = "package.json";
const COMMANDS: [&str; 2] = ["cucumber-js", "bin/cucumber.js"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Fields {
    #[serde(rename = "type")]
    kind: String,
    scripts: BTreeMap<String, String>,
    dependencies: BTreeMap<String, serde::de::IgnoredAny>,
}

pub struct Package {
    fields: Fields,
    document: CstRootNode,
}

impl Package {
    pub fn read(survey: &Survey) -> Result<Self> {
        let mut fields = Fields::default();
        let mut text = "{\n  \"private\": true\n}\n".to_owned();
        if survey.has(PACKAGE) {
            fields = survey.read_json(PACKAGE)?;
            text = survey.read(PACKAGE)?;
        }
        let document = CstRootNode::parse(&text, &Default::default());
        let document =
            document.map_err(|cause| Code::InvalidConfig.error(format!("{PACKAGE}: {cause}")))?;
        Ok(Self { fields, document })
    }

    pub fn is_module(&self) -> bool {
        self.fields.kind == "module"
    }

    pub fn has_vrt_script(&self) -> bool {
        self.fields.scripts.keys().any(|name| name.starts_with("vrt:"))
    }

    pub fn script(&self, name: &str) -> Option<&str> {
        self.fields.scripts.get(name).map(String::as_str)
    }

    pub fn named_for_cucumber(&self, moves: &Moves) -> Named {
        let mut named = Named::default();
        for script in self.fields.scripts.values() {
            if let Some(arguments) = cucumber_arguments(script) {
                named.note(arguments, moves);
            }
            named.features |= script.starts_with("npm run") && script.contains(".feature");
        }
        named
    }

    /// What one script names, no profile may. The other scripts then need what was the default.
    pub fn adapt(&mut self, moves: &Moves, in_profiles: Named, notes: &mut Notes) {
        let in_scripts = self.named_for_cucumber(moves);
        let needs_features = in_scripts.features && !in_profiles.features;
        let needs_steps = in_scripts.steps && !in_profiles.steps;
        if needs_features {
            let why = "a script names features, so no profile may; give a bare `cucumber-js` their folder";
            notes.add(PACKAGE, why);
        }

        let all = self.fields.scripts.clone();
        for (name, old) in &all {
            if old.split(' ').any(|word| word == "cd") {
                notes.add(PACKAGE, format!("the script `{name}` changes folders; check its paths"));
                continue;
            }

            let mut named = Named { features: !needs_features, steps: !needs_steps };
            if let Some(arguments) = cucumber_arguments(old) {
                named.note(arguments, moves);
            }
            named.features |= all.values().any(|other| {
                other.starts_with(&format!("npm run {name} ")) && other.contains(".feature")
            });
            let defaults = Missing::of(named, moves).as_arguments();

            let (mut new, doubts) =
                Patterns { moves, base: "" }.adapted_command_with_doubts(old, false);
            for flag in doubts {
                let why = format!("the script `{name}` now has several paths for `{flag}`");
                notes.add(PACKAGE, format!("{why}; check that it takes them"));
            }
            for program in COMMANDS {
                new = new.replacen(program, &format!("{program}{defaults}"), 1);
            }
            if new != *old {
                self.set("scripts", name, &new);
                self.fields.scripts.insert(name.clone(), new);
            }
        }
    }

    fn set(&self, section: &str, name: &str, value: &str) {
        let section = self.document.object_value_or_set().object_value_or_set(section);
        let value = CstInputValue::String(value.into());
        match section.get(name) {
            Some(property) => property.set_value(value),
            None => {
                section.append(name, value);
            }
        }
    }

    /// A script that has the name already stays.
    pub fn add_script(&mut self, name: &str, command: &str) {
        if self.script(name).is_none() {
            self.set("scripts", name, command);
            self.fields.scripts.insert(name.into(), command.into());
        }
    }

    pub fn add_package(&self, name: &str, version: &str) {
        let section = self.document.object_value_or_set().object_value_or_set("devDependencies");
        if section.get(name).is_none() && !self.fields.dependencies.contains_key(name) {
            self.set("devDependencies", name, version);
        }
    }

    pub fn text(&self) -> String {
        self.document.to_string()
    }
}

fn cucumber_arguments(command: &str) -> Option<&str> {
    let (_, rest) = COMMANDS.iter().find_map(|program| command.split_once(program))?;
    rest.split(['&', '|', ';']).next()
}
