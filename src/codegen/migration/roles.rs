//! What each file is, judged by what it does rather than by where it lies.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::script::{Call, Script};
use super::survey::{self, Survey};
use crate::codegen::helix::{self, names};
use crate::healing::{Form, sites_in};
use crate::services::syntax::modules::Modules;
use crate::services::syntax::paths;

pub const CUCUMBER: [&str; 2] = ["@cucumber/cucumber", "cucumber"];
const PLAYWRIGHT: [&str; 4] =
    ["@playwright/test", "playwright", "playwright-core", "playwright-bdd"];
const STEP_WORDS: [&str; 5] = ["Given", "When", "Then", "defineStep", "Step"];

const SUPPORT_WORDS: &str = "Before After BeforeAll AfterAll BeforeStep AfterStep defineParameterType \
    setWorldConstructor setDefaultTimeout setDefinitionFunctionWrapper setParallelCanAssign";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Spec,
    Feature,
    Steps,
    /// Cucumber's World and hooks.
    Support,
    Page,
    Locators,
    /// Fixtures, and other code with Playwright in it that tests import.
    Helper,
}

impl Role {
    pub fn folder(self) -> &'static str {
        match self {
            Self::Spec => "src/test/specs",
            Self::Feature => helix::Role::Feature.folder(),
            Self::Steps => helix::Role::Steps.folder(),
            Self::Support => "src/test/support",
            Self::Page => helix::Role::Page.folder(),
            Self::Locators => helix::Role::Locators.folder(),
            Self::Helper => "src/utils",
        }
    }

    /// Specs keep their names, by which Playwright selects them and finds their snapshots.
    pub fn file_name(self, old: &str) -> String {
        let kind = match self {
            Self::Steps => "steps",
            Self::Page => "page",
            Self::Locators => "locators",
            _ => return old.into(),
        };
        format!("{}.{kind}.{}", subject_of(old), paths::extension_of(old))
    }
}

/// What a file is about: `login` for `LoginPage.ts`, `login.steps.js` or `login_selectors.ts`.
pub fn subject_of(name: &str) -> String {
    let mut words = names::words(paths::without_extension(name));
    let kinds = "page po object step steps definitions defs locators selectors spec test";
    while words.len() > 1
        && words.last().is_some_and(|last| kinds.split(' ').any(|kind| kind == last))
    {
        words.pop();
    }
    if words.is_empty() { "unnamed".into() } else { words.join("-") }
}

pub type Roles = BTreeMap<String, Role>;

pub fn is_playwright_config(script: &Script) -> bool {
    let name = paths::name_of(&script.path);
    (name.starts_with("playwright") && name.contains(".config."))
        || (script.imports_any(&PLAYWRIGHT)
            && script.calls().any(|call| call.callee == "defineConfig"))
}

pub fn is_cucumber_config(path: &str) -> bool {
    let (name, extension) = paths::split_extension(paths::name_of(path));
    let mut words = name.trim_start_matches('.').split(['.', '-']);
    words.next() == Some("cucumber")
        && !words.any(|word| word.starts_with("report") || word.starts_with("result"))
        && ["js", "cjs", "mjs", "ts", "json", "yaml", "yml"].contains(&extension)
}

/// In a file that others import, only a test at the top counts: helpers make such calls too.
fn has_tests(script: &Script, is_imported: bool) -> bool {
    let stem = paths::without_extension(&script.path);
    let is_test = |call: Call<'_>| {
        let is_at_top =
            call.node.parent().and_then(|statement| statement.parent()) == Some(script.root());
        let is_titled =
            call.arguments.first().is_some_and(|first| first.kind().ends_with("string"));
        let has_body = call.arguments.last().is_some_and(|last| last.kind().contains("function"));
        let is_plain = !call.callee.contains('.') || call.callee.contains(".describe");
        is_titled && has_body && (is_at_top || (is_plain && !is_imported))
    };
    stem.ends_with(".spec") || stem.ends_with(".test") || script.calls().any(is_test)
}

fn is_support(script: &Script) -> bool {
    let registers = |call: Call<'_>| SUPPORT_WORDS.split(' ').any(|word| word == call.name());
    script.imports_any(&CUCUMBER)
        && (script.text().contains("extends World") || script.calls().any(registers))
}

fn drives_a_page(text: &str) -> bool {
    let uses_page =
        lazy_regex::regex!(r"page\s*\.\s*(locator|getBy[A-Z]\w+|goto|click|fill|waitFor\w+)\(");
    let holds_page = lazy_regex::regex!(r"\bthis\.page\s*=\s*page\b|\bpage\s*:\s*Page\b");
    uses_page.is_match(text) || holds_page.is_match(text)
}

fn is_page_object(script: &Script) -> bool {
    let classes = ["class_declaration", "abstract_class_declaration", "class"];
    classes.iter().any(|kind| script.nodes(kind).next().is_some())
        && drives_a_page(script.text())
        && !script.calls().any(|call| call.name() == "extend")
}

fn is_list_of_selectors(script: &Script) -> bool {
    let path = script.path.to_lowercase();
    let is_named = |form| matches!(form, Form::Constant | Form::Entry);
    (path.contains("locator") || path.contains("selector"))
        && script.calls().next().is_none()
        && sites_in(&script.code).iter().any(|site| is_named(site.form))
}

/// The files that can be reached from `starts` along `edges`, with `starts`.
fn reach<'a>(
    starts: impl IntoIterator<Item = &'a str>,
    edges: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> BTreeSet<&'a str> {
    let mut next = BTreeMap::<_, Vec<_>>::new();
    for (from, to) in edges {
        next.entry(from).or_default().push(to);
    }

    let mut reached = BTreeSet::new();
    let mut waiting = Vec::from_iter(starts);
    while let Some(file) = waiting.pop() {
        reached.insert(file);
        waiting.extend(next.remove(file).into_iter().flatten());
    }
    reached
}

/// Whether the script is neither a configuration nor a declaration of types.
fn is_code(script: &Script) -> bool {
    let is_cucumbers = is_cucumber_config(&script.path) && !script.imports_any(&CUCUMBER);
    !is_playwright_config(script) && !is_cucumbers && !script.path.ends_with(".d.ts")
}

fn defines_steps(script: &Script) -> bool {
    script.calls().any(|call| STEP_WORDS.contains(&call.name()) && call.arguments.len() > 1)
}

/// The role of a script that is no test itself. `is_used` says that tests import it.
fn supporting_role(script: &Script, is_used: bool) -> Option<Role> {
    let imports_playwright = script.imports_any(&PLAYWRIGHT);
    if (is_used || imports_playwright) && is_page_object(script) {
        Some(Role::Page)
    } else if is_used && is_list_of_selectors(script) {
        Some(Role::Locators)
    } else if is_used && imports_playwright {
        Some(Role::Helper)
    } else {
        None
    }
}

/// `test_dirs` are where Playwright looks for specs.
pub fn classify(survey: &Survey, modules: &Modules<'_>, test_dirs: &[String]) -> Roles {
    let imports = Vec::from_iter(survey.scripts.values().flat_map(|script| {
        script.imports(modules).into_iter().map(|import| (script.path.as_str(), import.file))
    }));
    let edges = || imports.iter().map(|(importer, file)| (*importer, file.as_str()));
    let users_of = |packages| {
        let direct = survey.scripts.values().filter(|script| script.imports_any(packages));
        reach(direct.map(|script| script.path.as_str()), edges().map(|(from, to)| (to, from)))
    };
    let use_playwright = users_of(&PLAYWRIGHT[..]);
    let use_cucumber = users_of(&CUCUMBER[..]);
    let imported = BTreeSet::from_iter(edges().map(|(_, file)| file));
    let scripts = || survey.scripts.values().filter(|script| is_code(script));

    let is_feature = |path: &&String| path.ends_with(".feature") && !survey::is_built(path);
    let features = survey.files.iter().filter(is_feature);
    let mut roles = Roles::from_iter(features.map(|path| (path.clone(), Role::Feature)));
    for script in scripts() {
        let path = script.path.as_str();
        let is_framework = use_playwright.contains(path) || use_cucumber.contains(path);
        // Its `test` may come from a package.
        let is_in_test_dir = test_dirs
            .iter()
            .any(|folder| !folder.is_empty() && paths::within(path, folder).is_some());
        let may_be_spec = use_playwright.contains(path) || is_in_test_dir;
        let role = if is_framework && defines_steps(script) {
            Role::Steps
        } else if is_support(script) {
            Role::Support
        } else if may_be_spec && has_tests(script, imported.contains(path)) {
            Role::Spec
        } else {
            continue;
        };
        roles.insert(path.into(), role);
    }

    let tests = Vec::from_iter(roles.keys().cloned());
    let used = reach(tests.iter().map(String::as_str), edges());
    for script in scripts().filter(|script| tests.binary_search(&script.path).is_err()) {
        if let Some(role) = supporting_role(script, used.contains(script.path.as_str())) {
            roles.insert(script.path.clone(), role);
        }
    }
    roles
}
