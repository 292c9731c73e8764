//! Changing Playwright Test's configuration, so that it goes on finding the same tests.

use tree_sitter::Node;

use super::notes::Notes;
use super::patterns::Patterns;
use super::placement::Moves;
use super::roles::Role;
use super::script::{Edits, Script};
use super::spec_folders::{SpecFolders, folder, has_own_test_dir, is_generated, settings_object};
use super::survey::Survey;
use crate::healing::DEFAULT_TEST_ID;
use crate::services::syntax::children;
use crate::services::syntax::paths;

/// Returns `None` if the attribute is computed, or is not the same for all tests.
pub fn test_id_attribute(survey: &Survey) -> Option<String> {
    let mut named = Vec::new();
    for script in survey.scripts.values().filter(|script| script.text().contains("estIdAttribute"))
    {
        let calls = script.calls().filter(|call| call.name() == "setTestIdAttribute");
        let properties = script.properties("testIdAttribute");
        let is_one_projects = |property: Node<'_>| {
            std::iter::successors(Some(property), Node::parent).any(|above| above.kind() == "array")
        };
        if properties.iter().any(|(property, _)| is_one_projects(*property)) {
            return None;
        }
        let values = properties.into_iter().map(|(_, value)| value);
        let values = values.chain(calls.filter_map(|call| call.arguments.first().copied()));
        named.extend(values.map(|value| script.string(value).filter(|name| !name.contains(','))));
    }
    named.dedup();
    match named.len() {
        0 => Some(DEFAULT_TEST_ID.into()),
        1 => named.pop()?,
        _ => None,
    }
}

pub fn adapt(
    config: &Script,
    specs: &SpecFolders,
    moves: &Moves,
    edits: &mut Edits,
    notes: &mut Notes,
) {
    adapt_bdd(config, moves, edits, notes);
    if !moves.has_moved(Role::Spec) {
        return;
    }

    let new_folder = |old: &str| paths::relative(config.folder(), &specs.new_folder(old));
    for (property, value) in config.properties("testDir") {
        if let Some(old) = folder(config, value) {
            let literal = config.literal_like(value, &new_folder(&old));
            edits.replace(property.byte_range(), format!("testDir: {literal}"));
        }
    }

    let lacks_one = !has_own_test_dir(config) && !config.folder().is_empty();
    if let Some(object) = settings_object(config).filter(|_| lacks_one) {
        let literal = config.literal_like(object, &new_folder(config.folder()));
        edits.add_property(config, object, &format!("testDir: {literal}"));
    }
}

/// Adapts the options of playwright-bdd, whose paths start from the configuration's folder.
fn adapt_bdd(config: &Script, moves: &Moves, edits: &mut Edits, notes: &mut Notes) {
    let patterns = Patterns { moves, base: config.folder() };
    for call in config.calls().filter(|call| is_generated(config, call.node)) {
        let options = call.arguments.first().map(|options| config.value_of(*options));
        let options = Vec::from_iter(options.into_iter().flat_map(children));
        for &option in &options {
            let Some(value) = option.child_by_field_name("value") else { continue };
            match config.key(option) {
                "featuresRoot" => {
                    let folder = paths::relative(config.folder(), Role::Feature.folder());
                    edits.replace(value.byte_range(), config.literal_like(value, &folder));
                }
                "outputDir" | "name" => {}
                _ => patterns.adapt_strings(config, config.value_of(value), edits),
            }
        }

        let find = |keys: &[&str]| {
            options.iter().copied().find(|option| keys.contains(&config.key(*option)))
        };
        if find(&["steps", "require", "import"]).is_some() {
            continue;
        }
        let root = find(&["featuresRoot"])
            .and_then(|option| config.string(option.child_by_field_name("value")?));
        let steps = root
            .and_then(|root| patterns.adapted(&paths::join(&root, "**/*.{js,mjs,cjs,ts,mts,cts}")));
        if let Some(steps) = steps
            && let Some(object) = options.first().and_then(Node::parent)
        {
            edits.add_property(config, object, &format!("steps: {}", serde_json::json!(steps)));
        } else {
            notes.add_at(config, call.node, "playwright-bdd finds steps by default; set `steps`");
        }
    }
}
