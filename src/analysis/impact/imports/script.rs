//! What a JavaScript or TypeScript file needs.

use std::collections::{HashMap, HashSet};

use lazy_regex::{regex, regex_is_match};
use serde_json::Value;

use super::Need;
use super::script_links::{Forward, Link, Links};
use crate::analysis::impact::sources::Sources;
use crate::services::formats::jsonc;
use crate::services::syntax::modules::Modules;
use crate::services::syntax::{self, Language, paths};

const STARTING_PROGRAMS: [&str; 9] = [
    "child_process",
    "worker_threads",
    "execa",
    "playwright",
    "puppeteer",
    "cypress",
    "selenium-webdriver",
    "webdriverio",
    "testcontainers",
];
const BUILT_IN: &str = "assert async_hooks buffer child_process cluster console crypto dgram dns \
    events fs http http2 https module net os path perf_hooks process querystring readline stream \
    string_decoder timers tls tty url util v8 vm worker_threads zlib";
const DEPENDENCY_LISTS: [&str; 4] =
    ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];

pub struct Scripts<'a> {
    sources: &'a Sources<'a>,
    modules: Modules<'a>,
    links: HashMap<&'a str, Links>,
    /// The folder of each of the project's own packages, by its name.
    packages: HashMap<String, &'a str>,
    installed: HashSet<String>,
    /// What a runner's settings load before any test, each with the folder that they apply to.
    setup_files: Vec<(&'a str, String)>,
}

impl<'a> Scripts<'a> {
    pub fn of(sources: &'a Sources<'a>) -> Self {
        let is_script = |path: &&str| Language::of(path.as_ref()).is_some_and(Language::is_script);
        let links_of = |path| Some((path, Links::of(&sources.parse(path)?)));
        let mut scripts = Self {
            sources,
            modules: Modules::of(&sources.paths, |path| sources.on_disk(path)),
            links: sources.code().filter(is_script).filter_map(links_of).collect(),
            packages: HashMap::new(),
            installed: BUILT_IN.split(' ').map(String::from).collect(),
            setup_files: Vec::new(),
        };
        for path in &sources.paths {
            let name = paths::name_of(path);
            if name == "package.json" {
                scripts.read_package(path);
            } else if regex_is_match!(r"^((jest|vitest|vite|playwright)\.config\.|\.mocharc)", name)
            {
                scripts.read_setup_files(path, &sources.on_disk(path).unwrap_or_default());
            }
        }
        scripts
    }

    fn read_package(&mut self, path: &'a str) {
        let text = self.sources.on_disk(path).unwrap_or_default();
        let package: Value = jsonc::read(&text).unwrap_or_default();
        if let Some(name) = package["name"].as_str() {
            self.packages.insert(name.into(), paths::folder_of(path));
        }
        let lists = DEPENDENCY_LISTS.iter().filter_map(|list| package[list].as_object());
        self.installed.extend(lists.flat_map(|list| list.keys().cloned()));
        for settings in [&package["jest"], &package["mocha"], &package["scripts"]["test"]] {
            self.read_setup_files(path, &settings.to_string());
        }
    }

    fn read_setup_files(&mut self, path: &'a str, settings: &str) {
        for word in regex!(r"[\w.-]*[./][\w./-]+").find_iter(settings) {
            let specifier = format!("./{}", word.as_str());
            let file = self.modules.resolve(path, &specifier).map(|import| import.file);
            let is_setup = |file: &String| self.sources.has(file) && !is_named_as_test(file);
            self.setup_files
                .extend(file.filter(is_setup).map(|file| (paths::folder_of(path), file)));
        }
    }

    pub fn needs_of(&self, path: &str) -> Vec<Need> {
        let Some(Links { links, .. }) = self.links.get(path) else { return vec![Need::AnyCode] };
        let mut needs = Vec::new();
        for link in links {
            match link {
                Link::Import { specifier, names: None } => {
                    self.follow(path, specifier, None, &mut HashSet::new(), &mut needs);
                }
                Link::Import { specifier, names: Some(names) } => {
                    for name in names {
                        self.follow(path, specifier, Some(name), &mut HashSet::new(), &mut needs);
                    }
                }
                Link::Computed { start } if paths::is_relative(start) => {
                    let folder = paths::join(paths::folder_of(path), paths::folder_of(start));
                    needs.push(Need::Folder(folder));
                }
                Link::Computed { .. } => needs.push(Need::AnyCode),
            }
        }
        if syntax::is_test_file(path) {
            let own =
                self.setup_files.iter().filter(|(folder, _)| paths::within(path, folder).is_some());
            needs.extend(own.map(|(_, file)| Need::file(file)));
        }
        needs
    }

    /// All that an index passes on. It is empty for any other file.
    pub fn behind(&self, index: &str) -> Vec<Need> {
        let mut needs = Vec::new();
        for forward in self.links.get(index).iter().flat_map(|links| &links.forwards) {
            self.follow(index, &forward.specifier, None, &mut HashSet::new(), &mut needs);
        }
        needs
    }

    /// Through an index, a name leads only to the file that it comes from.
    fn follow<'s>(
        &'s self,
        importer: &str,
        specifier: &str,
        name: Option<&'s str>,
        seen: &mut HashSet<(String, Option<&'s str>)>,
        needs: &mut Vec<Need>,
    ) {
        let specifier = specifier.split('?').next().unwrap_or(specifier);
        let Some(file) = self.modules.resolve(importer, specifier).map(|import| import.file) else {
            return needs.extend(self.package(importer, specifier));
        };
        // What a build writes may come from any source.
        if !self.sources.has(&file) || regex_is_match!(r"(^|/)(dist|build)/", &file) {
            needs.push(Need::AnyCode);
        }
        if !seen.insert((file.clone(), name)) {
            return;
        }
        needs.push(Need::file(&file));

        let forwards = self.links.get(file.as_str()).map_or(&[][..], |links| &links.forwards);
        let exporting = |exported: Option<&str>| {
            Vec::from_iter(
                forwards.iter().filter(|forward| forward.exported.as_deref() == exported),
            )
        };
        let by_name = name.map(|name| [exporting(Some(name)), exporting(None)]);
        let found = by_name.into_iter().flatten().find(|found| !found.is_empty());
        let is_found = found.is_some();
        for Forward { specifier, exported, original } in found.unwrap_or(forwards.iter().collect())
        {
            let inner = if exported.is_some() { original.as_deref() } else { name };
            self.follow(&file, specifier, inner.filter(|_| is_found), seen, needs);
        }
    }

    fn package(&self, importer: &str, specifier: &str) -> Vec<Need> {
        let parts = if specifier.starts_with('@') { 2 } else { 1 };
        let bare = specifier.trim_start_matches("node:");
        let name = Vec::from_iter(bare.split('/').take(parts)).join("/");
        if name == "@playwright/test" {
            return vec![Need::Playwright, Need::AnyProgram];
        }
        if let Some(&folder) = self.packages.get(&name) {
            return vec![Need::Folder(folder.into())];
        }
        if syntax::is_test_file(importer) && STARTING_PROGRAMS.contains(&name.as_str()) {
            return vec![Need::AnyProgram];
        }
        // An unknown name may be a bundler's alias for any file.
        let is_known = specifier.starts_with("node:") || self.installed.contains(&name);
        Vec::from_iter((!is_known).then_some(Need::AnyCode))
    }
}

pub fn is_named_as_test(path: &str) -> bool {
    regex_is_match!(r"[._-](test|spec)\.\w+$", path)
}
