//! What a file needs in the languages that are compiled a package or a crate at a time.

use std::collections::{BTreeSet, HashMap};

use lazy_regex::{regex, regex_captures, regex_is_match};

use super::Need;
use crate::analysis::impact::sources::{Sources, folders_above};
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
            r"\b(Class\.forName|ServiceLoader|@?(SpringBoot|WebMvc|DataJpa|Quarkus|Micronaut)Test|ContextConfiguration|Cucumber)\b",
            text
        );
        needs.extend(finds_classes.then_some(Need::AnyCode));
        let starts_programs = regex_is_match!(r"\b(ProcessBuilder|WebDriver|Playwright)\b", text);
        needs.extend((starts_programs && syntax::is_test_file(path)).then_some(Need::AnyProgram));
        needs
    }
}

pub struct Rust<'a> {
    /// For each crate's folder, those of the crates that it is built from, its own included.
    crates: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Rust<'a> {
    pub fn of(sources: &'a Sources<'a>) -> Self {
        let manifest = |path| (paths::folder_of(path), sources.on_disk(path).unwrap_or_default());
        let manifests = Vec::from_iter(sources.named("Cargo.toml").map(manifest));
        let mut folders = HashMap::new();
        for (folder, text) in &manifests {
            let name = regex_captures!(r#"(?ms)^\[package\].*?^name\s*=\s*["']([\w-]+)"#, text);
            folders.extend(name.map(|(_, name)| (name, *folder)));
        }
        let built_from = |(folder, text): &(&'a str, String)| {
            let words = regex!(r"[\w-]+").find_iter(text);
            let named = words.filter_map(|word| folders.get(word.as_str()).copied());
            (*folder, named.chain([*folder]).collect())
        };
        Self { crates: manifests.iter().map(built_from).collect() }
    }

    pub fn needs_of(&self, path: &str) -> Vec<Need> {
        let own = folders_above(path).find_map(|folder| self.crates.get_key_value(folder));
        let Some((own, built_from)) = own else { return vec![Need::AnyCode] };
        let parts_of = |folder: &&str| {
            [Need::Folder(paths::join(folder, "src")), Need::File(paths::join(folder, "build.rs"))]
        };
        let mut needs = Vec::from_iter(built_from.iter().flat_map(parts_of));
        // Tests, examples and the like may have modules beside them.
        let top = paths::within(path, own).and_then(|inside| inside.split_once('/'));
        needs.push(Need::Folder(paths::join(own, top.map_or("", |(top, _)| top))));
        needs
    }
}
