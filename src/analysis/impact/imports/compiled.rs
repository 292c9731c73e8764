//! What a file needs in the languages that are compiled a package or a crate at a time.

use std::collections::{BTreeSet, HashMap};

use lazy_regex::{regex, regex_is_match};

use super::Need;
use crate::analysis::impact::sources::Sources;
use crate::automated::results::coverage::go_module;
use crate::services::syntax::{self, paths};

pub struct Go<'a> {
    sources: &'a Sources<'a>,
    /// Each module's name and folder.
    modules: Vec<(String, &'a str)>,
}

impl<'a> Go<'a> {
    pub fn of(sources: &'a Sources<'a>) -> Self {
        let module = |folder| Some((go_module(&sources.project.root().join(folder))?, folder));
        let folders = sources.named("go.mod").map(paths::folder_of);
        Self { sources, modules: folders.filter_map(module).collect() }
    }

    pub fn needs_of(&self, path: &str) -> Vec<Need> {
        let Some(code) = self.sources.parse(path) else { return vec![Need::AnyCode] };
        let own_folder = paths::folder_of(path);
        let mut needs = vec![Need::Package(own_folder.into())];
        if path.ends_with("_test.go") {
            let beside = self.sources.code().filter(|file| paths::folder_of(file) == own_folder);
            needs.extend(beside.map(Need::file));
        }

        let imports =
            syntax::walk(code.tree.root_node()).filter(|node| node.kind() == "import_spec");
        for import in imports.filter_map(|import| code.field(import, "path")) {
            let import = import.trim_matches(['"', '`']);
            if import == "os/exec" && syntax::is_test_file(path) {
                needs.push(Need::AnyProgram);
            }
            needs.extend(self.modules.iter().filter_map(|(module, folder)| {
                Some(Need::Package(paths::join(
                    folder,
                    paths::within(import, module.trim_end_matches('/'))?,
                )))
            }));
        }
        needs
    }
}

/// A class in the same package needs no import, so every mention of a class's name counts.
pub struct Java<'a> {
    sources: &'a Sources<'a>,
    classes: HashMap<&'a str, BTreeSet<&'a str>>,
}

impl<'a> Java<'a> {
    pub fn of(sources: &'a Sources<'a>) -> Self {
        let mut classes = HashMap::<_, BTreeSet<_>>::new();
        let is_for_jvm =
            |path: &&str| ["java", "kt", "groovy", "scala"].contains(&paths::extension_of(path));
        for path in sources.code().filter(is_for_jvm) {
            let text = sources.texts.get(path).map_or("", String::as_str);
            let declaration = regex!(r"(?m)^(?:\w+ )*(?:class|interface|enum|record|object) (\w+)");
            let declared = declaration.captures_iter(text).filter_map(|found| found.get(1));
            let own = paths::without_extension(paths::name_of(path));
            for name in declared.map(|name| name.as_str()).chain([own]) {
                classes.entry(name).or_default().insert(path);
            }
        }
        Self { sources, classes }
    }

    pub fn needs_of(&self, path: &str) -> Vec<Need> {
        let text = self.sources.texts.get(path).map_or("", String::as_str);
        let words = BTreeSet::from_iter(regex!(r"\w+").find_iter(text).map(|word| word.as_str()));
        let files = words.iter().filter_map(|word| self.classes.get(word)).flatten();
        let mut needs = Vec::from_iter(files.map(|file| Need::file(file)));

        // A container finds classes that nothing names.
        let finds_classes = regex_is_match!(
            r"\b(Class\.forName|loadClass|ServiceLoader|(SpringBoot|WebMvc|DataJpa|Quarkus|Micronaut)Test|ContextConfiguration|SpringJUnitConfig|\w*ApplicationContext|Cucumber|SelectPackages|AnalyzeClasses|ClassFileImporter)\b",
            text
        );
        needs.extend(finds_classes.then_some(Need::AnyCode));
        let starts_programs = regex_is_match!(r"\b(ProcessBuilder|WebDriver|Playwright)\b", text);
        needs.extend((starts_programs && syntax::is_test_file(path)).then_some(Need::AnyProgram));
        needs
    }
}

pub struct Rust<'a> {
    sources: &'a Sources<'a>,
    /// What each crate is built from, by its folder: its own code, and that of the crates it uses.
    crates: HashMap<&'a str, Vec<Need>>,
}

/// The folders of a crate that the crates which use it are not built from.
const OWN_TARGETS: [&str; 3] = ["tests", "examples", "benches"];

/// The names by which other manifests mean a crate: its own, or a workspace's for a dependency.
fn names_in(folder: &str, manifest: &str) -> Vec<(String, String)> {
    let manifest: toml::Table = manifest.parse().unwrap_or_default();
    let own = manifest.get("package").and_then(|package| package.get("name")?.as_str());
    let mut names = Vec::from_iter(own.map(|name| (name.to_owned(), folder.to_owned())));
    let shared = manifest.get("workspace").and_then(|all| all.get("dependencies")?.as_table());
    for (name, dependency) in shared.into_iter().flatten() {
        let path = dependency.get("path").and_then(toml::Value::as_str);
        names.extend(path.map(|path| (name.clone(), paths::join(folder, path))));
    }
    names
}

/// The folder of the file's crate, and the first folder inside that.
fn place_of<'a, T>(path: &'a str, crates: &HashMap<&str, T>) -> Option<(&'a str, &'a str)> {
    let own = paths::folders_above(path).find(|folder| crates.contains_key(folder))?;
    let top = paths::within(path, own)?.split_once('/').map_or("", |(top, _)| top);
    Some((own, top))
}

impl<'a> Rust<'a> {
    pub fn of(sources: &'a Sources<'a>) -> Self {
        let manifest = |path| (paths::folder_of(path), sources.on_disk(path).unwrap_or_default());
        let manifests = HashMap::from_iter(sources.named("Cargo.toml").map(manifest));
        let names =
            Vec::from_iter(manifests.iter().flat_map(|(folder, text)| names_in(folder, text)));

        // A manifest may put a library or a build script anywhere.
        let mut outside_src = HashMap::<_, Vec<_>>::new();
        for path in sources.code().filter(|path| path.ends_with(".rs")) {
            if let Some((own, top)) = place_of(path, &manifests)
                && top != "src"
                && !OWN_TARGETS.contains(&top)
            {
                outside_src.entry(own).or_default().push(Need::file(path));
            }
        }
        let code_of = |folder: &str| {
            let others = outside_src.get(folder).into_iter().flatten().cloned();
            others.chain([Need::Folder(paths::join(folder, "src"))])
        };

        let mut crates = HashMap::new();
        for (&folder, text) in &manifests {
            let words =
                BTreeSet::from_iter(regex!(r"[\w-]+").find_iter(text).map(|word| word.as_str()));
            let used = names.iter().filter(|(name, _)| words.contains(name.as_str()));
            let folders = used.map(|(_, folder)| folder.as_str()).chain([folder]);
            crates.insert(folder, folders.flat_map(code_of).collect());
        }
        Self { sources, crates }
    }

    pub fn needs_of(&self, path: &str) -> Vec<Need> {
        let text = self.sources.texts.get(path).map_or("", String::as_str);
        // A module that is named by its path may have modules of its own beside it.
        let named = regex!(r#"(?:\bpath\s*=|\binclude!\s*\()\s*"([^"]+\.rs)""#).captures_iter(text);
        let named = named.map(|found| paths::join(paths::folder_of(path), &found[1]));
        let mut needs =
            Vec::from_iter(named.map(|file| Need::Folder(paths::folder_of(&file).into())));

        let Some((own, top)) = place_of(path, &self.crates) else { return vec![Need::AnyCode] };
        needs.extend(self.crates.get(own).into_iter().flatten().cloned());
        if OWN_TARGETS.contains(&top) {
            // They may have modules beside them.
            needs.push(Need::Folder(paths::join(own, top)));
            let starts_programs = regex_is_match!(r"\b(Command::new|cargo_bin)", text);
            needs.extend(starts_programs.then_some(Need::AnyProgram));
        }
        needs
    }
}
