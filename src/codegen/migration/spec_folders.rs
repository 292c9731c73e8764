//! Where Playwright Test looks for specs, and whether they can be moved from there.

use tree_sitter::Node;

use super::matching;
use super::roles::{Role, is_playwright_config};
use super::script::Script;
use super::survey::Survey;
use crate::services::syntax::paths;
use crate::services::syntax::{self, children};

pub struct SpecFolders {
    /// The folders that the configurations name.
    pub folders: Vec<String>,
    /// The folder whose place the specs' new folder takes.
    base: String,
    /// A spec's folder decides which project or configuration runs it.
    pub need_their_tree: bool,
    /// Why moving the specs would change what they do.
    pub obstacle: Option<String>,
}

/// A folder that is written out, or joined to the file's own.
pub fn folder(config: &Script, value: Node<'_>) -> Option<String> {
    let parts = match config.call(value) {
        Some(call) if matches!(call.name(), "join" | "resolve") => call.arguments,
        _ => vec![value],
    };
    parts.into_iter().try_fold(config.folder().to_owned(), |folder, part| match config.of(part) {
        "__dirname" | "import.meta.dirname" => Some(folder),
        _ => {
            Some(paths::join(&folder, &config.string(part).filter(|text| !text.starts_with('/'))?))
        }
    })
}

pub fn is_generated(config: &Script, value: Node<'_>) -> bool {
    config.call(value).is_some_and(|call| call.name().starts_with("defineBdd"))
}

pub fn settings_object(config: &Script) -> Option<Node<'_>> {
    let (exported, _) = config.exported()?;
    let first = config.call(exported).and_then(|call| call.arguments.first().copied());
    Some(config.value_of(first.unwrap_or(exported))).filter(|value| value.kind() == "object")
}

pub fn has_own_test_dir(config: &Script) -> bool {
    settings_object(config)
        .is_some_and(|object| children(object).any(|property| config.key(property) == "testDir"))
}

type Filter = Box<dyn Fn(&str) -> bool>;

/// Whether `testMatch` or `testIgnore` picks a path, for each pattern that is written out.
fn filters(config: &Script) -> Vec<Filter> {
    let values = ["testMatch", "testIgnore"].into_iter().flat_map(|key| config.properties(key));
    let filter = |node: Node<'_>| -> Option<Filter> {
        match node.kind() {
            "regex_pattern" => Some(Box::new(matching::expression(config.of(node)))),
            _ => Some(Box::new(matching::selector(&paths::join("**", &config.string(node)?)))),
        }
    };
    values
        .flat_map(|(_, value)| syntax::walk(value))
        .filter(Node::is_named)
        .filter_map(filter)
        .collect()
}

fn configs(survey: &Survey) -> impl Iterator<Item = &Script> {
    let is_own = |script: &&Script| survey.inner_package(&script.path).is_none();
    survey.scripts.values().filter(is_own).filter(|script| is_playwright_config(script))
}

/// Whether a file that is no configuration itself has a `testDir`.
fn shares_test_dir(survey: &Survey, script: &Script) -> bool {
    survey.inner_package(&script.path).is_none()
        && !is_playwright_config(script)
        && script.text().contains("testDir")
        && !script.properties("testDir").is_empty()
}

impl SpecFolders {
    pub fn of(survey: &Survey) -> Self {
        let mut specs = Self {
            folders: Vec::new(),
            base: String::new(),
            need_their_tree: false,
            obstacle: None,
        };
        let mut filters_by_folder = false;
        for config in configs(survey) {
            specs.read_folders(config);
            filters_by_folder |= specs.read_filters(config, survey);
        }
        if let Some(shared) = survey.scripts.values().find(|script| shares_test_dir(survey, script))
        {
            specs.note_obstacle(shared, "has a `testDir` for other files to use");
        }
        if configs(survey).next().is_none() {
            specs.folders.push(String::new());
        }

        specs.folders.sort();
        specs.folders.dedup();
        if !filters_by_folder {
            specs.base = paths::common_folder(specs.folders.iter().map(String::as_str)).to_owned();
        }
        specs.need_their_tree = filters_by_folder || specs.folders.len() > 1;
        specs
    }

    fn note_obstacle(&mut self, script: &Script, why: &str) {
        self.obstacle = Some(format!("{} {why}", script.path));
    }

    fn read_folders(&mut self, config: &Script) {
        for (_, value) in config.properties("testDir") {
            match folder(config, value) {
                Some(folder) if !folder.starts_with("..") => self.folders.push(folder),
                _ if is_generated(config, value) => {}
                _ => self
                    .note_obstacle(config, "computes `testDir`, or names one outside the project"),
            }
        }
        if !has_own_test_dir(config) {
            self.folders.push(config.folder().into());
            if !config.folder().is_empty() && settings_object(config).is_none() {
                self.note_obstacle(config, "computes its settings");
            }
        }

        let snapshot_keys = ["snapshotDir", "snapshotPathTemplate", "pathTemplate"];
        if snapshot_keys.iter().any(|key| !config.properties(key).is_empty()) {
            self.note_obstacle(config, "finds snapshots by the specs' folders");
        }
    }

    /// Returns whether a filter picks files by their folders.
    fn read_filters(&mut self, config: &Script, survey: &Survey) -> bool {
        let new_root = paths::join("root", Role::Spec.folder());
        let mut filters_by_folder = false;
        for picks in filters(config) {
            for path in survey.scripts.keys() {
                let is_picked = picks(&paths::join("root", path));
                filters_by_folder |= is_picked != picks(&paths::join("root", paths::name_of(path)));
                if is_picked != picks(&paths::join(&new_root, path)) {
                    self.note_obstacle(config, "has a filter that would also match the new folder");
                }
            }
        }
        filters_by_folder
    }

    /// Where a folder's specs go when they keep their tree.
    pub fn new_folder(&self, old: &str) -> String {
        paths::join(Role::Spec.folder(), paths::within(old, &self.base).unwrap_or(old))
    }
}
