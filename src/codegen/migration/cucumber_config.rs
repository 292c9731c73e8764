//! Cucumber's profiles. What they found by default must be spelled out once it has moved.

use std::collections::BTreeSet;

use tree_sitter::Node;

use super::notes::Notes;
use super::patterns::{LOADING_FLAGS, Patterns, argument, is_flags_value};
use super::placement::Moves;
use super::roles::Role;
use super::script::{Edits, Script};
use crate::base::error::{Code, Result};
use crate::services::syntax::paths;
use crate::services::syntax::{self, Language, Parsed, children};

const DEFAULT_FEATURES: &str = "features/**/*.feature";
const AS_SCRIPT: &str = "module.exports = ";

/// Whether a profile or a command line names its features and its steps itself.
#[derive(Debug, Clone, Copy, Default)]
pub struct Named {
    pub features: bool,
    pub steps: bool,
}

impl Named {
    pub fn note(&mut self, text: &str, moves: &Moves) {
        let words = text.split([' ', '=', '\n']).map(|word| word.trim_matches(['"', '\'', '\r']));
        let mut previous = "";
        // `@rerun.txt` lists features.
        self.features |= text.split(' ').any(|word| word.starts_with('@') && word.contains('.'));
        for word in words.filter(|word| !paths::join("", word).is_empty()) {
            let is_path = !LOADING_FLAGS.contains(&previous) && !is_flags_value(previous, word);
            self.features |=
                is_path && Patterns { moves, base: "" }.roles(word).contains(&Role::Feature);
            self.steps |= LOADING_FLAGS.contains(&word);
            previous = word;
        }
    }

    /// Notes what a profile names, also through the constants that it uses.
    fn note_profile(&mut self, config: &Script, profile: Node<'_>, moves: &Moves) {
        let mut seen = BTreeSet::new();
        let mut waiting = vec![profile];
        while let Some(part) = waiting.pop() {
            for node in syntax::walk(part) {
                match (node.kind(), config.key(node)) {
                    ("pair" | "shorthand_property_identifier", "paths") => self.features = true,
                    ("pair" | "shorthand_property_identifier", "require" | "import") => {
                        self.steps = true
                    }
                    ("identifier", name) if seen.insert(name) => {
                        waiting.extend(config.constant(name))
                    }
                    ("string_fragment", text) if profile.kind() != "object" => {
                        self.note(text, moves)
                    }
                    _ => {}
                }
            }
        }
    }
}

fn default_features(moves: &Moves) -> Vec<String> {
    Patterns { moves, base: "" }.adapted(DEFAULT_FEATURES).unwrap_or_default()
}

/// The scripts in the `features` folder above each feature, or else beside it.
fn default_steps(moves: &Moves) -> Vec<String> {
    let features = moves.roles.iter().filter(|(_, role)| **role == Role::Feature);
    let folders = BTreeSet::from_iter(features.map(|(path, _)| {
        let end = format!("/{path}").rfind("/features/").map(|at| at + "features".len());
        end.map_or(paths::folder_of(path), |end| &path[..end])
    }));
    let adapted =
        |folder| Patterns { moves, base: "" }.adapted(&paths::join(folder, "**/*.{js,cjs,mjs}"));
    Vec::from_iter(BTreeSet::from_iter(folders.into_iter().filter_map(adapted).flatten()))
}

/// The patterns that Cucumber found by default, and that must now be spelled out.
pub struct Missing {
    features: Vec<String>,
    steps: Vec<String>,
}

impl Missing {
    pub fn of(named: Named, moves: &Moves) -> Self {
        Self {
            features: if named.features { Vec::new() } else { default_features(moves) },
            steps: if named.steps { Vec::new() } else { default_steps(moves) },
        }
    }

    fn is_empty(&self) -> bool {
        self.features.is_empty() && self.steps.is_empty()
    }

    fn as_properties(&self) -> String {
        let mut properties = Vec::new();
        for (key, patterns) in [("paths", &self.features), ("import", &self.steps)] {
            if !patterns.is_empty() {
                properties.push(format!("\"{key}\": {}", serde_json::json!(patterns)));
            }
        }
        properties.join(", ")
    }

    /// The words to add to a command line, each with a space before it.
    pub fn as_arguments(&self) -> String {
        let features = self.features.iter().map(|pattern| format!(" {}", argument(pattern)));
        let steps = self.steps.iter().map(|pattern| format!(" --import {}", argument(pattern)));
        features.chain(steps).collect()
    }
}

fn profiles(config: &Script) -> Vec<Node<'_>> {
    let value = |node| config.value_of(Node::child_by_field_name(&node, "value").unwrap_or(node));
    match config.exported() {
        Some((object, true)) => children(object).map(value).collect(),
        default => {
            let declarations = children(config.root())
                .filter_map(|statement| statement.child_by_field_name("declaration"));
            let named =
                declarations.flat_map(children).filter(|node| node.kind() == "variable_declarator");
            default.map(|(profile, _)| profile).into_iter().chain(named.map(value)).collect()
        }
    }
}

/// `in_scripts` is what package.json's command lines name, which Cucumber would add to a profile's.
/// Returns what any profile names itself.
pub fn adapt(
    config: &Script,
    moves: &Moves,
    in_scripts: Named,
    edits: &mut Edits,
    notes: &mut Notes,
) -> Named {
    Patterns { moves, base: "" }.adapt_strings(config, config.root(), edits);

    let for_default = Missing::of(in_scripts, moves);
    if let Some((object, true)) = config.exported()
        && object.kind() == "object"
        && children(object).all(|profile| config.key(profile) != "default")
        && !for_default.is_empty()
    {
        let profile = format!("\"default\": {{ {} }}", for_default.as_properties());
        edits.add_property(config, object, &profile);
    }

    let mut profiles = profiles(config);
    profiles.dedup();
    let mut in_profiles = Named::default();
    for profile in profiles {
        in_profiles.note_profile(config, profile, moves);
        let mut named = in_scripts;
        named.note_profile(config, profile, moves);
        let missing = Missing::of(named, moves);
        if !missing.is_empty() {
            complete_profile(config, profile, &missing, edits, notes);
        }
    }

    if !in_scripts.features && !in_profiles.features && !default_features(moves).is_empty() {
        let why = "the profiles now have `paths`, which Cucumber adds to those of a command; \
                   select with --name or --tags";
        notes.add(&config.path, why);
    }
    in_profiles
}

fn complete_profile(
    config: &Script,
    profile: Node<'_>,
    missing: &Missing,
    edits: &mut Edits,
    notes: &mut Notes,
) {
    let is_joined = config.call(profile).is_some_and(|call| call.name() == "join");
    let literal = || config.literal_like(profile, &missing.as_arguments());
    match profile.kind() {
        "object" => edits.add_property(config, profile, &missing.as_properties()),
        "string" => edits.append_to_string(profile, &literal()),
        kind if is_joined || matches!(kind, "template_string" | "binary_expression") => {
            edits.insert(profile.end_byte(), format!(" + {}", literal()));
        }
        _ => {
            let why = format!("this profile is computed; give it {}", missing.as_properties());
            notes.add_at(config, profile, why);
        }
    }
}

/// Edits JSON, with or without comments, as a script that exports it. Returns `None` if unchanged.
pub fn edit_json(
    path: &str,
    json: &str,
    edit: impl FnOnce(&Script, &mut Edits),
) -> Result<Option<String>> {
    let script =
        Script::new(path, Parsed::new(Language::JavaScript, format!("{AS_SCRIPT}{json}"))?);
    let mut edits = Edits::default();
    edit(&script, &mut edits);
    Ok(edits.applied_to(script.text()).map(|text| text[AS_SCRIPT.len()..].into()))
}

/// Edits YAML as JSON, so its comments are lost if it changes.
pub fn edit_yaml(
    path: &str,
    yaml: &str,
    edit: impl FnOnce(&Script, &mut Edits),
) -> Result<Option<String>> {
    let invalid = |cause: String| Code::InvalidConfig.error(format!("{path}: {cause}; correct it"));
    let read = |text: &str| {
        serde_saphyr::from_str::<serde_json::Value>(text)
            .map_err(|cause| invalid(cause.to_string()))
    };
    let edited = edit_json(path, &read(yaml)?.to_string(), edit)?;
    edited
        .map(|json| {
            serde_saphyr::to_string(&read(&json)?).map_err(|cause| invalid(cause.to_string()))
        })
        .transpose()
}
