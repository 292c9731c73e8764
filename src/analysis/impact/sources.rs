//! The project's files, and what kind each is.

use std::collections::{BTreeMap, BTreeSet};

use super::change;
use crate::automated::runners;
use crate::base::error::Result;
use crate::base::project::{Project, files};
use crate::manual::cases;
use crate::services::syntax::{self, Language, Parsed, modules, paths};

/// The beginnings of their names, beside those that the runners know.
const CONFIGURATION: [&str; 22] = [
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "bun.lock",
    ".npmrc",
    ".nvmrc",
    ".babelrc",
    ".swcrc",
    "babel.config.",
    "vitest.workspace.",
    "setup.py",
    "Pipfile",
    ".python-version",
    "go.sum",
    "rust-toolchain",
    "gradle.properties",
    "libs.versions.toml",
    "Directory.",
    "CMakeLists.txt",
    "Gemfile",
    ".env",
    ".gitmodules",
];
const CONFIGURATION_EXTENSIONS: [&str; 4] = ["lock", "csproj", "fsproj", "sln"];
const OTHER_CODE: [&str; 27] = [
    "astro", "c", "cc", "clj", "coffee", "cpp", "cs", "cxx", "dart", "ex", "exs", "fs", "groovy",
    "h", "hpp", "kt", "kts", "lua", "php", "proto", "pxd", "pyx", "rb", "scala", "svelte", "swift",
    "vue",
];
const PROSE: [&str; 4] = ["md", "markdown", "rst", "adoc"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// It may change what any test does.
    Configuration,
    Code,
    /// Its language is not one whose imports are read.
    OtherCode,
    Data,
    /// Documents, cases and the settings of other tools, which no test needs unless code names them.
    Prose,
}

pub struct Sources<'a> {
    pub project: &'a Project,
    /// In order. Deleted files are among them, so that imports of them are still found.
    pub paths: Vec<String>,
    /// Of the code that could be read.
    pub texts: BTreeMap<String, String>,
    pub cases_folder: String,
}

impl<'a> Sources<'a> {
    pub fn read(project: &'a Project, changed: &BTreeSet<String>) -> Result<Self> {
        let mut paths = change::listed(project, &["--cached"])?;
        paths.extend(change::untracked(project)?);
        paths.extend(changed.iter().cloned());
        paths.sort();
        paths.dedup();

        let cases_folder = project.relative(&cases::cases_dir(project)?);
        let mut sources = Self { project, paths, texts: BTreeMap::new(), cases_folder };
        let code = sources.paths.iter().filter(|path| is_code(path));
        sources.texts =
            code.filter_map(|path| Some((path.clone(), sources.on_disk(path)?))).collect();
        Ok(sources)
    }

    pub fn on_disk(&self, path: &str) -> Option<String> {
        files::read_text(&self.project.confine(path.as_ref()).ok()?, syntax::MAX_BYTES).ok()
    }

    pub fn has(&self, path: &str) -> bool {
        self.paths.binary_search_by(|known| known.as_str().cmp(path)).is_ok()
    }

    pub fn exists(&self, path: &str) -> bool {
        self.project.root().join(path).exists()
    }

    pub fn code(&self) -> impl Iterator<Item = &str> {
        self.paths.iter().map(String::as_str).filter(|path| is_code(path))
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = &str> {
        self.paths.iter().map(String::as_str).filter(move |path| paths::name_of(path) == name)
    }

    pub fn parse(&self, path: &str) -> Option<Parsed> {
        Parsed::new(Language::of(path.as_ref())?, self.texts.get(path)?.clone()).ok()
    }

    pub fn kind_of(&self, path: &str) -> FileKind {
        // Git lists a submodule as one path, behind which anything may have changed.
        if is_configuration(path) || self.project.root().join(path).is_dir() {
            FileKind::Configuration
        } else if Language::of(path.as_ref()).is_some() {
            FileKind::Code
        } else if is_code(path) {
            FileKind::OtherCode
        } else if self.is_prose(path) {
            FileKind::Prose
        } else {
            FileKind::Data
        }
    }

    fn is_prose(&self, path: &str) -> bool {
        let extension = paths::extension_of(path);
        let is_of_cases = paths::within(path, &self.cases_folder).is_some()
            && ["md", "toml"].contains(&extension);
        let is_notice = paths::folder_of(path).is_empty()
            && !paths::without_extension(path).contains(char::is_lowercase);
        let is_hidden = path.trim_start_matches("../").starts_with('.');
        let is_document = PROSE.contains(&extension) || path.starts_with("docs/") || is_notice;
        is_of_cases || is_hidden || (is_document && !syntax::is_test_file(path))
    }

    /// The code that may read a file which is not code: that which names the file or its folder,
    /// and if none names a file of data, all that is around it.
    pub fn readers_of(&self, file: &str) -> Vec<&str> {
        let mut readers = self.naming(paths::name_of(file), &['"', '\'', '`']);
        if readers.is_empty() && self.kind_of(file) != FileKind::Prose {
            let below = |folder: &str| {
                Vec::from_iter(self.code().filter(|code| paths::within(code, folder).is_some()))
            };
            let folders = paths::folders_above(file).filter(|folder| !folder.is_empty());
            readers = folders.map(below).find(|code| !code.is_empty()).unwrap_or_default();
        }
        let folder = paths::name_of(paths::folder_of(file));
        if !folder.is_empty() {
            readers.extend(self.naming(folder, &['"', '\'', '`', '/']));
        }
        // Go embeds by patterns without quotes, from a file's own folder downwards.
        let embedding = self.texts.iter().filter(|(path, text)| {
            paths::within(file, paths::folder_of(path)).is_some() && text.contains("//go:embed ")
        });
        readers.extend(embedding.map(|(path, _)| path.as_str()));
        readers
    }

    /// The code in which the name stands as a part of a path, before one of these signs.
    fn naming(&self, name: &str, ends: &[char]) -> Vec<&str> {
        let has_name = |text: &str| {
            text.match_indices(name).any(|(at, _)| {
                text[..at].ends_with(['"', '\'', '`', '/', '\\', ':'])
                    && text[at + name.len()..].starts_with(ends)
            })
        };
        let naming = self.texts.iter().filter(|(_, text)| has_name(text));
        naming.map(|(path, _)| path.as_str()).collect()
    }
}

fn is_code(path: &str) -> bool {
    Language::of(path.as_ref()).is_some() || OTHER_CODE.contains(&paths::extension_of(path))
}

fn is_configuration(path: &str) -> bool {
    let name = paths::name_of(path);
    let is_requirements = path.contains("requirements") && name.ends_with(".txt");
    // A conftest.py reaches only the tests below it, which the imports show.
    (runners::is_config_file(name) && name != "conftest.py")
        || CONFIGURATION.iter().any(|start| name.starts_with(start))
        || CONFIGURATION_EXTENSIONS.contains(&paths::extension_of(path))
        || modules::is_compiler_settings(path)
        || is_requirements
        || path.starts_with(".cargo/")
}
