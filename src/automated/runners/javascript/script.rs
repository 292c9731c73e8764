//! Which runners a `test` script starts, and whether it does anything else.
//!
//! The script always runs as it is written. What is read here only names the run, and decides
//! whether it is safe to start the script several times at once.

use std::collections::HashSet;
use std::path::PathBuf;

use lazy_regex::regex_replace_all;

use super::package::{MANAGERS, Package};
use crate::automated::runners::Framework;
use crate::automated::runners::detect::Work;

/// They start the rest of their line, and do nothing else.
const PREFIXES: [&str; 4] = ["cross-env", "env", "npx", "bunx"];
/// Their arguments are the names of other scripts.
const CHAINERS: [&str; 5] = ["run-s", "run-p", "npm-run-all", "npm-run-all2", "concurrently"];
/// They keep the result of a script, and would replay a narrowed run as a whole one.
const CACHERS: [&str; 5] = ["turbo", "nx", "lerna", "wireit", "lage"];
/// With these, a package manager runs a script in the packages of its workspace.
const IN_MEMBERS: [&str; 10] = [
    "-r",
    "--recursive",
    "-ws",
    "--ws",
    "--workspaces",
    "workspaces",
    "-w",
    "--workspace",
    "--filter",
    "-F",
];

#[derive(Default)]
pub struct Script {
    /// Once for each time that one is started.
    runners: Vec<Framework>,
    does_more: bool,
    is_cached: bool,
    followed: HashSet<(PathBuf, String)>,
}

impl Script {
    /// The `test` scripts of these packages, run one after the other.
    pub fn of(packages: &[&Package], members: &[Package]) -> Self {
        let mut script = Self { does_more: packages.len() > 1, ..Self::default() };
        packages.iter().for_each(|package| script.follow(package, "test", members));
        script
    }

    /// The first runner that it starts, if its tests can be picked among.
    pub fn framework(&self) -> Option<Framework> {
        self.runners.first().copied().filter(|_| !self.is_cached)
    }

    pub fn starts_only(&self, framework: Framework) -> bool {
        self.framework().is_some() && self.runners.iter().all(|runner| *runner == framework)
    }

    pub fn work(&self) -> Work {
        match (self.runners.len(), self.does_more) {
            _ if self.is_cached => Work::SeveralRunners,
            (1, false) => Work::OneRunner,
            (1, true) => Work::OneRunnerAndMore,
            _ => Work::SeveralRunners,
        }
    }

    fn follow(&mut self, package: &Package, name: &str, members: &[Package]) {
        if !self.followed.insert((package.dir.clone(), name.into())) {
            self.does_more = true;
            return;
        }
        let names = [format!("pre{name}"), name.into(), format!("post{name}")];
        let text = Vec::from_iter(names.iter().filter_map(|name| package.script(name))).join("\n");
        self.does_more |=
            text.contains(['&', '|', ';', '\n', '<', '>', '`']) || text.contains("$(");
        // The value of a variable is no command, whatever words it has.
        let text = regex_replace_all!(r#"=("[^"]*"|'[^']*')"#, &text, "=");
        for command in text.split(['&', '|', ';', '\n']) {
            let is_between_words = |c: char| c.is_whitespace() || "\"'()".contains(c);
            let is_prefix = |word: &&str| PREFIXES.contains(word) || word.contains('=');
            let words = command.split(is_between_words).filter(|word| !word.is_empty());
            self.read_command(&Vec::from_iter(words.skip_while(is_prefix)), package, members);
        }
    }

    fn read_command(&mut self, words: &[&str], package: &Package, members: &[Package]) {
        let Some(&head) = words.first() else { return };
        self.is_cached |= words.iter().any(|word| CACHERS.contains(word));
        let is_manager = |word: &&str| MANAGERS.contains(word) || *word == "--run";
        let caller = words.iter().position(|word| is_manager(word) || CHAINERS.contains(word));
        let runner = (0..words.len()).find_map(|at| Some((at, runner_at(words, at)?)));

        let mut called = Vec::new();
        if let Some(caller) = caller.filter(|caller| runner.is_none_or(|(at, _)| *caller < at)) {
            let is_for_members =
                |word: &&str| IN_MEMBERS.contains(&word.split('=').next().unwrap_or_default());
            let in_members = words.iter().any(is_for_members);
            self.does_more |= in_members;
            let packages = if in_members { members } else { std::slice::from_ref(package) };
            for package in packages {
                called.extend(scripts_named(&words[caller + 1..], package));
            }
        }
        let is_direct = runner.is_some_and(|(at, _)| at == 0)
            || ["node", "tsx"].contains(&head)
            || MANAGERS.contains(&head);
        self.does_more |= !is_direct || called.len() > 1;
        if called.is_empty() {
            self.runners.extend(runner.map(|(_, framework)| framework));
        }
        called.into_iter().for_each(|(package, name)| self.follow(package, name, members));
    }
}

/// The package's scripts that these words name, also by a glob or as `npm:NAME`.
fn scripts_named<'p>(words: &[&str], package: &'p Package) -> Vec<(&'p Package, &'p String)> {
    let words = words.iter().take_while(|word| **word != "--");
    let globs = words.filter_map(|word| globset::Glob::new(word.trim_start_matches("npm:")).ok());
    let globs: Vec<_> = globs.map(|glob| glob.compile_matcher()).collect();
    let names = package.script_names().filter(|name| globs.iter().any(|glob| glob.is_match(name)));
    names.map(|name| (package, name)).collect()
}

/// The runner that the word at this place starts.
fn runner_at(words: &[&str], at: usize) -> Option<Framework> {
    // Other paths with such a name are more likely the project's own folders or scripts.
    let program = match words[at].rsplit_once('/') {
        Some((folder, name)) if folder.contains("node_modules") => name,
        Some(_) => return None,
        None => words[at],
    };
    let rest = &words[at + 1..];
    match program.trim_end_matches(".js").trim_end_matches(".mjs") {
        "jest" => Some(Framework::Jest),
        "react-scripts" if rest.first() == Some(&"test") => Some(Framework::Jest),
        "vitest" => Some(Framework::Vitest),
        "mocha" | "_mocha" => Some(Framework::Mocha),
        "playwright" if rest.first() == Some(&"test") => Some(Framework::Playwright),
        "node" | "tsx" if rest.contains(&"--test") => Some(Framework::Node),
        _ => None,
    }
}
