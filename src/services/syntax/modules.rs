//! Which file an import in JavaScript or TypeScript means.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::paths;
use crate::services::formats::jsonc;

const EXTENSIONS: [&str; 9] = ["ts", "tsx", "js", "jsx", "mts", "cts", "mjs", "cjs", "d.ts"];
/// TypeScript is imported under the name of what it compiles to.
const COMPILED: [(&str, &str); 4] = [("ts", "js"), ("tsx", "js"), ("mts", "mjs"), ("cts", "cjs")];

/// How an import spells the end of its file's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Whole,
    Omitted,
    Compiled,
    /// It names the folder of an `index` file.
    Folder,
}

impl Ending {
    pub fn specifier(self, from_folder: &str, file: &str) -> String {
        let (stem, extension) = paths::split_extension(file);
        let compiled = COMPILED.iter().find(|(source, _)| *source == extension);
        let named = match (self, compiled) {
            (Self::Compiled, Some((_, compiled))) => format!("{stem}.{compiled}"),
            (Self::Whole | Self::Compiled, _) => file.into(),
            (Self::Folder, _) if paths::name_of(stem) == "index" => paths::folder_of(file).into(),
            _ => stem.strip_suffix(".d").unwrap_or(stem).to_owned(),
        };
        paths::relative(from_folder, &named)
    }
}

pub struct Import<'a> {
    pub file: String,
    pub ending: Ending,
    /// The folder whose settings give the name a meaning, unless the name is a relative path.
    pub alias_scope: Option<&'a str>,
}

struct Alias {
    scope: String,
    pattern: String,
    target: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    compiler_options: CompilerOptions,
    imports: BTreeMap<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CompilerOptions {
    base_url: Option<String>,
    paths: BTreeMap<String, Vec<String>>,
}

pub fn is_compiler_settings(path: &str) -> bool {
    let name = paths::name_of(path);
    (name.starts_with("tsconfig") || name.starts_with("jsconfig")) && name.ends_with(".json")
}

pub struct Modules<'a> {
    files: &'a [String],
    aliases: Vec<Alias>,
}

impl<'a> Modules<'a> {
    /// `files` has the paths of all files, in order.
    pub fn of(files: &'a [String], read: impl Fn(&str) -> Option<String>) -> Self {
        let mut aliases = Vec::new();
        let has_settings = |path: &&String| is_compiler_settings(path) || *path == "package.json";
        for path in files.iter().filter(has_settings) {
            let settings = read(path).and_then(|text| jsonc::read(&text).ok());
            let Settings { compiler_options, imports } = settings.unwrap_or_default();
            let CompilerOptions { base_url, paths: mapped } = compiler_options;
            let scope = paths::folder_of(path);
            let base = paths::join(scope, base_url.as_deref().unwrap_or_default());
            let mut add = |pattern: &str, target: &str| {
                let target = paths::join(&base, target);
                aliases.push(Alias { scope: scope.into(), pattern: pattern.into(), target });
            };
            for (pattern, targets) in &mapped {
                for target in targets {
                    add(pattern, target);
                }
            }
            for (pattern, target) in &imports {
                if let Some(target) = target.as_str() {
                    add(pattern, target);
                }
            }
            if base_url.is_some() {
                add("*", "*");
            }
        }

        let before_star = |alias: &Alias| alias.pattern.find('*').unwrap_or(usize::MAX);
        aliases.sort_by_key(|alias| std::cmp::Reverse((alias.scope.len(), before_star(alias))));
        Self { files, aliases }
    }

    fn file_at(&self, path: &str) -> Option<(String, Ending)> {
        let (stem, extension) = paths::split_extension(path);
        let sources = COMPILED.iter().filter(|(_, compiled)| *compiled == extension);
        let mut candidates = std::iter::once((path.to_owned(), Ending::Whole))
            .chain(EXTENSIONS.map(|ending| (format!("{path}.{ending}"), Ending::Omitted)))
            .chain(sources.map(|(source, _)| (format!("{stem}.{source}"), Ending::Compiled)))
            .chain(
                EXTENSIONS
                    .map(|ending| (paths::join(path, &format!("index.{ending}")), Ending::Folder)),
            );
        candidates.find(|(file, _)| self.files.binary_search(file).is_ok())
    }

    /// Returns `None` for a package. A relative path that finds no file stands as it is written.
    pub fn resolve(&self, importer: &str, specifier: &str) -> Option<Import<'_>> {
        if paths::is_relative(specifier) {
            let path = paths::join(paths::folder_of(importer), specifier);
            let (file, ending) = self.file_at(&path).unwrap_or((path, Ending::Whole));
            return Some(Import { file, ending, alias_scope: None });
        }
        let applies = |alias: &&Alias| paths::within(importer, &alias.scope).is_some();
        self.aliases.iter().filter(applies).find_map(|alias| {
            let starred = match alias.pattern.split_once('*') {
                Some((start, end)) => specifier.strip_prefix(start)?.strip_suffix(end)?,
                None => (alias.pattern == specifier).then_some("")?,
            };
            let (file, ending) = self.file_at(&alias.target.replace('*', starred))?;
            Some(Import { file, ending, alias_scope: Some(&alias.scope) })
        })
    }
}
