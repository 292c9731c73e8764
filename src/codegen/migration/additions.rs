//! What a migrated project gains: the scaffold, an agent's settings, and visual checks.

use tree_sitter::Node;

use super::draft::Draft;
use super::options::Integration;
use super::package::{PACKAGE, Package};
use super::placement::Moves;
use super::roles::{Role, is_cucumber_config};
use super::runner::Runner;
use super::script::{Edits, Script};
use super::survey::Survey;
use crate::base::error::Result;
use crate::base::project::variables;
use crate::codegen::helix::{self, ENTRY_TYPE};
use crate::services::syntax::modules::Ending;
use crate::services::syntax::paths;
use crate::services::syntax::{self, Language, Parsed, children};
use crate::setup::agents;

const SKILL: &str = include_str!("../../../assets/migration/skill.md");
const VRT_FILES: [(&str, &str); 3] = [
    ("src/utils/vrtCapture.ts", include_str!("../../../assets/migration/src/utils/vrtCapture.ts")),
    ("src/utils/vrtReport.ts", include_str!("../../../assets/migration/src/utils/vrtReport.ts")),
    (
        "src/test/steps/vrt.steps.ts",
        include_str!("../../../assets/migration/src/test/steps/vrt.steps.ts"),
    ),
];

struct Tracker {
    id: &'static str,
    name: &'static str,
    item: &'static str,
    variables: [&'static str; 3],
}

const AZURE: Tracker = Tracker {
    id: "ado",
    name: "Azure DevOps",
    item: "AB#12",
    variables: ["ADO_ORGANIZATION_URL", "ADO_PROJECT_NAME", "ADO_PAT"],
};
const JIRA: Tracker = Tracker {
    id: "jira",
    name: "Jira",
    item: "SHOP-12",
    variables: ["JIRA_BASE_URL", "JIRA_EMAIL", "JIRA_API_TOKEN"],
};

pub fn add_agent_files(draft: &mut Draft<'_>, integration: Integration) -> Result<()> {
    for (path, content) in agents::for_authoring(|path| draft.text(path))? {
        draft.put(path, content);
    }

    let trackers: &[Tracker] = match integration {
        Integration::Ado => &[AZURE],
        Integration::Jira => &[JIRA],
        Integration::Both => &[AZURE, JIRA],
    };
    for Tracker { id, name, item, .. } in trackers {
        let skill = SKILL.replace("{id}", id).replace("{name}", name).replace("{item}", item);
        draft.offer(&format!(".claude/skills/testdeck-{id}/SKILL.md"), skill);
    }

    let variables = trackers.iter().flat_map(|tracker| tracker.variables);
    draft.add_lines(".env.example", variables.map(|name| format!("{name}=")))?;
    draft.add_lines(".gitignore", ["node_modules", ".env"].map(String::from))
}

/// A project that has features keeps its own World, hooks and profiles.
pub fn add_scaffold(draft: &mut Draft<'_>, package: &Package, runner: Runner) -> Result<()> {
    let is_whole = runner == Runner::Playwright;
    for file in helix::scaffold().into_iter().filter(|file| file.path != PACKAGE) {
        // A new tsconfig.json would hide the aliases in jsconfig.json.
        let hides_settings = file.path == "tsconfig.json" && draft.survey.has("jsconfig.json");
        if file.path.ends_with(".ts") && (is_whole || file.path == ENTRY_TYPE) {
            let script = Script::new(&file.path, Parsed::new(Language::TypeScript, file.content)?);
            draft.offer(&file.path, translated(&script, "ts", package.is_module()));
        } else if is_whole && !hides_settings {
            draft.offer(&file.path, file.content);
        }
    }
    let text = package.text();
    draft.put(PACKAGE, if is_whole { helix::with_our_packages(&text)? } else { text });
    Ok(())
}

/// The script `test`, if it runs Playwright or Cucumber.
fn test_command(package: &Package) -> Option<&str> {
    package
        .script("test")
        .filter(|command| command.contains("playwright") || command.contains("cucumber"))
}

pub fn add_healing_script(package: &mut Package, runner: Runner) {
    let command = match test_command(package) {
        Some(_) => "npm test",
        None => runner.command().trim_start_matches("bddgen && "),
    };
    package.add_script("test:heal", &format!("testdeck heal exec -- {command}"));
}

pub fn uses_vrt(survey: &Survey, package: &Package) -> bool {
    let is_env = |path: &&String| paths::name_of(path).contains(".env");
    let mut texts = survey.files.iter().filter(is_env).filter_map(|path| survey.read(path).ok());
    package.has_vrt_script() || texts.any(|text| variables::parse(&text).contains_key("VRT_MODE"))
}

/// Adds the visual checks in the language of the project's own steps, whose loader must read them.
pub fn add_vrt(
    draft: &mut Draft<'_>,
    package: &mut Package,
    runner: Runner,
    moves: &Moves,
) -> Result<()> {
    let steps = moves.roles.iter().find(|(_, role)| **role == Role::Steps);
    let extension = steps.map_or("ts", |(path, _)| paths::extension_of(path));
    let is_module =
        extension.starts_with('m') || (package.is_module() && !extension.starts_with('c'));
    for (path, source) in VRT_FILES {
        if runner == Runner::PlaywrightBdd && path.starts_with(Role::Steps.folder()) {
            continue;
        }
        let path = format!("{}.{extension}", paths::without_extension(path));
        let script = Script::new(&path, Parsed::new(Language::TypeScript, source.into())?);
        if !draft.offer(&path, translated(&script, extension, is_module)) {
            draft.notes.add(&path, "the project's own file stays in place of testdeck's");
        }
    }
    if runner == Runner::Cucumber && !loads_all_steps(draft, package) {
        let why = format!("have Cucumber load {}/vrt.steps.{extension}", Role::Steps.folder());
        draft.notes.add(PACKAGE, why);
    }

    let command = test_command(package).unwrap_or(runner.command()).to_owned();
    package.add_script("vrt:baseline", &command);
    package.add_script("vrt:test", &command);
    package.add_package("pngjs", "^7.0.0");
    if extension.ends_with("ts") {
        package.add_package("@types/pngjs", "^6.0.5");
    }
    Ok(())
}

/// Whether a profile or a script has Cucumber load the whole folder of steps.
fn loads_all_steps(draft: &Draft<'_>, package: &Package) -> bool {
    let all_steps = format!("{}/**", Role::Steps.folder());
    let configs = draft.files.iter().filter(|(path, _)| is_cucumber_config(path));
    let mut texts = configs.filter_map(|(_, file)| file.text.as_deref());
    texts.any(|text| text.contains(&all_steps)) || package.text().contains(&all_steps)
}

/// One of testdeck's own files in the project's kind of module. To become JavaScript, it may use
/// only annotations, named imports and exported functions.
fn translated(script: &Script, extension: &str, is_module: bool) -> String {
    let is_typed = extension.ends_with("ts");
    let is_common_js = !is_typed && !is_module;
    let mut edits = Edits::default();
    let mut exported = Vec::new();
    for node in syntax::walk(script.root()) {
        match node.kind() {
            "type_annotation" if !is_typed => edits.replace(node.byte_range(), ""),
            "import_statement" if !is_typed && script.of(node).starts_with("import type") => {
                let with_line_end = node.start_byte()..node.end_byte() + 1;
                edits.replace(with_line_end, "");
            }
            "import_statement" => {
                let Some(names) = children(node).next() else { continue };
                let Some(from) = children(node).next_back() else { continue };
                let specifier = translated_specifier(script, from, extension, is_module);
                if is_common_js {
                    let line = format!("const {} = require('{specifier}');", script.of(names));
                    edits.replace(node.byte_range(), line);
                } else {
                    edits.replace(from.byte_range(), format!("'{specifier}'"));
                }
            }
            "export_statement" if is_common_js => {
                let Some(function) = node.child_by_field_name("declaration") else { continue };
                edits.replace(node.start_byte()..function.start_byte(), "");
                exported.extend(script.code.field(function, "name"));
            }
            _ => {}
        }
    }

    if !exported.is_empty() {
        let exports = format!("\nmodule.exports = {{ {} }};\n", exported.join(", "));
        edits.insert(script.text().len(), exports);
    }
    edits.applied_to(script.text()).unwrap_or_else(|| script.text().into())
}

/// A native module, and a file with an extension like `.cjs`, must be imported with its ending.
fn translated_specifier(
    script: &Script,
    from: Node<'_>,
    extension: &str,
    is_module: bool,
) -> String {
    let specifier = script.string(from).unwrap_or_default();
    if paths::is_relative(&specifier) && (is_module || extension.len() > 2) {
        let file = format!("{}.{extension}", paths::join(script.folder(), &specifier));
        Ending::Compiled.specifier(script.folder(), &file)
    } else {
        specifier
    }
}
