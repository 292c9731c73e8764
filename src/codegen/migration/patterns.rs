//! Globs, folders and command lines in settings: afterwards they select the same files.

use std::collections::{BTreeMap, BTreeSet};

use regex::Captures;
use tree_sitter::Node;

use super::matching::{expression, is_glob, selector};
use super::placement::Moves;
use super::roles::Role;
use super::script::{Edits, Script};
use crate::services::syntax::paths;
use crate::services::syntax::{self, Language};

pub const LOADING_FLAGS: [&str; 4] = ["--require", "-r", "--import", "-i"];
/// Flags of nodemon and its kin that take one path, and may be repeated.
const WATCHING_FLAGS: [&str; 3] = ["-w", "--watch", "--ignore"];
const SWITCHES: [&str; 8] =
    ["--", "--headed", "--debug", "--ui", "--list", "--dry-run", "--fail-fast", "--strict"];

/// Whether the word is a flag's value, as in `--profile smoke`, where a folder may have that
/// name too.
pub fn is_flags_value(previous: &str, word: &str) -> bool {
    let takes_a_name = !LOADING_FLAGS.contains(&previous) && !SWITCHES.contains(&previous);
    previous.starts_with('-') && takes_a_name && !word.contains(['/', '.'])
}

/// What the words of a command line so far say about the next one.
struct CommandLine {
    previous: String,
    /// The words are a test runner's own arguments.
    is_runners: bool,
    /// The words follow `playwright test`.
    is_playwrights: bool,
}

impl CommandLine {
    fn pass(&mut self, word: &str) {
        let goes_on = !matches!(word, "&&" | "||" | ";" | "|");
        let starts_playwright = self.previous.ends_with("playwright") && word == "test";
        self.is_playwrights = starts_playwright || (self.is_playwrights && goes_on);
        self.is_runners =
            word.ends_with("cucumber-js") || self.is_playwrights || (self.is_runners && goes_on);
        self.previous = word.to_owned();
    }
}

pub struct Patterns<'a> {
    pub moves: &'a Moves,
    /// The folder that the patterns start from.
    pub base: &'a str,
}

impl Patterns<'_> {
    /// The roles of the files that a pattern selected.
    pub fn roles(&self, pattern: &str) -> Vec<Role> {
        let selects = selector(&paths::join(self.base, without_lines(pattern)));
        self.moves.roles.iter().filter(|(path, _)| selects(path)).map(|(_, role)| *role).collect()
    }

    /// The patterns that select the same files afterwards, or `None` if this one still does.
    pub fn adapted(&self, pattern: &str) -> Option<Vec<String>> {
        let path = without_lines(pattern);
        let lines = &pattern[path.len()..];
        let old = paths::join(self.base, path);
        if old.is_empty() || path.starts_with('/') {
            return None;
        }

        let selects = selector(&old);
        let selected = Vec::from_iter(self.moves.paths.iter().filter(|(from, _)| selects(from)));
        let wanted = BTreeSet::from_iter(selected.iter().map(|(_, to)| to.as_str()));
        let mut lost = BTreeMap::<_, Vec<&str>>::new();
        for (from, to) in selected.iter().filter(|(_, to)| !selects(to)) {
            let Some(role) = self.moves.roles.get(*from) else { continue };
            let extension = if is_glob(&old) { paths::extension_of(to) } else { "" };
            lost.entry((*role, extension)).or_default().push(to);
        }
        if lost.is_empty() {
            return None;
        }

        let mut new = Vec::new();
        if wanted.iter().any(|path| is_code(path) && selects(path)) {
            new.push(old.clone());
        }
        let names_one_file = self.moves.paths.contains_key(&old);
        for ((role, extension), files) in lost {
            if !names_one_file
                && let Some(folder) = self.folder_pattern(role, extension, &files, &wanted)
            {
                new.push(folder);
            } else {
                new.extend(files.into_iter().map(String::from));
            }
        }

        let from_base = |path: String| {
            let relative = paths::relative(self.base, &path);
            let bare = relative.strip_prefix("./").filter(|_| !pattern.starts_with("./"));
            format!("{}{lines}", bare.unwrap_or(&relative))
        };
        Some(new.into_iter().map(from_base).collect())
    }

    /// A pattern for a whole folder that has the `files`, if it selects no code but the `wanted`.
    fn folder_pattern(
        &self,
        role: Role,
        extension: &str,
        files: &[&str],
        wanted: &BTreeSet<&str>,
    ) -> Option<String> {
        let whole = |folder: &str| match extension {
            "" => folder.to_owned(),
            _ => format!("{folder}/**/*.{extension}"),
        };
        let adds_nothing = |candidate: &String| {
            let selects = selector(candidate);
            let mut all = self.moves.paths.values();
            all.all(|path| wanted.contains(path.as_str()) || !is_code(path) || !selects(path))
        };
        let nearest = paths::common_folder(files.iter().map(|file| paths::folder_of(file)));
        [role.folder(), nearest].into_iter().map(whole).find(adds_nothing)
    }

    /// The specs that a filter on Playwright's command line picked, if it would now pick others.
    fn picked_specs(&self, filter: &str) -> Option<Vec<String>> {
        let picks = expression(filter);
        let specs = self.moves.roles.iter().filter(|(_, role)| **role == Role::Spec);
        let specs = Vec::from_iter(specs.map(|(old, _)| (picks(old), self.moves.new_path(old))));
        let differs = specs.iter().any(|(was_picked, new)| *was_picked != picks(new));
        let picked = Vec::from_iter(
            specs.into_iter().filter_map(|(was_picked, new)| was_picked.then_some(new)),
        );
        (differs && !picked.is_empty()).then_some(picked)
    }

    /// `is_runners` says that the command is only a test runner's arguments.
    pub fn adapted_command(&self, command: &str, is_runners: bool) -> String {
        self.adapted_command_with_doubts(command, is_runners).0
    }

    /// Also returns the flags that now have several paths after them, and may take only one.
    pub fn adapted_command_with_doubts(
        &self,
        command: &str,
        is_runners: bool,
    ) -> (String, Vec<String>) {
        let mut doubts = Vec::new();
        let words = lazy_regex::regex!(r#"(--[\w-]+=)?(?:"([^"]*)"|'([^']*)'|(\S+))"#);
        let mut line = CommandLine { previous: String::new(), is_runners, is_playwrights: false };
        let adapt = |found: &Captures<'_>| {
            let word = (2..=4).find_map(|group| found.get(group)).map_or("", |word| word.as_str());
            // In `--require=steps`, the flag is joined to its word.
            let joined = found.get(1).map_or("", |flag| flag.as_str());
            let flag = if joined.is_empty() {
                line.previous.clone()
            } else {
                joined.trim_end_matches('=').to_owned()
            };
            let new = self.adapted_word(word, &flag, &line);
            line.pass(word);
            let Some(new) = new else { return found[0].to_owned() };

            let is_repeatable =
                LOADING_FLAGS.contains(&flag.as_str()) || WATCHING_FLAGS.contains(&flag.as_str());
            let follows_a_flag = flag.starts_with('-') && !SWITCHES.contains(&flag.as_str());
            if new.len() > 1 && follows_a_flag && !is_repeatable && !line.is_runners {
                doubts.push(flag.clone());
            }
            let separator = if is_repeatable && joined.is_empty() {
                format!(" {flag} ")
            } else {
                " ".to_owned()
            };
            let arguments = new.iter().map(|pattern| format!("{joined}{}", argument(pattern)));
            Vec::from_iter(arguments).join(&separator)
        };
        let adapted = words.replace_all(command, adapt).into_owned();
        (adapted, doubts)
    }

    /// The words that take the place of one that follows `flag`, if it must change. A word without
    /// a slash or a dot is a path only among a test runner's own arguments.
    fn adapted_word(&self, word: &str, flag: &str, line: &CommandLine) -> Option<Vec<String>> {
        let is_path = word.contains(['/', '.'])
            || WATCHING_FLAGS.contains(&flag)
            || (line.is_runners && !is_flags_value(flag, word));
        if is_path && let Some(new) = self.adapted(word) {
            return Some(new);
        }
        let is_filter = line.is_playwrights
            && !word.starts_with('-')
            && (!flag.starts_with('-') || SWITCHES.contains(&flag));
        if is_filter { self.picked_specs(word) } else { None }
    }

    /// Adapts every string in a part of a file of settings.
    pub fn adapt_strings(&self, file: &Script, part: Node<'_>, edits: &mut Edits) {
        for node in syntax::walk(part).filter(|node| node.is_named()) {
            let is_in_template =
                node.parent().is_some_and(|parent| parent.kind() == "template_string");
            if node.kind() == "string_fragment" && is_in_template {
                let new = self.adapted_command(file.of(node), false);
                if new != file.of(node) && !new.contains(['`', '$']) {
                    edits.replace(node.byte_range(), new);
                }
            }
            if let Some(new) = self.adapted_string(file, node) {
                edits.replace(node.byte_range(), new);
            }
        }
    }

    /// The code that takes the place of a node, if that is a string that must change.
    fn adapted_string(&self, file: &Script, node: Node<'_>) -> Option<String> {
        let parent = node.parent();
        let is_key = parent.and_then(|pair| pair.child_by_field_name("key")) == Some(node);
        let text = file.string(node).filter(|_| !is_key)?;

        let holder =
            std::iter::successors(parent, Node::parent).find(|above| above.kind() == "pair");
        let holds_paths = holder.is_some_and(|pair| {
            let keys = "paths require import features steps include files exclude";
            keys.split(' ').any(|key| key == file.key(pair))
        });
        if holds_paths && let Some(new) = self.adapted(&text) {
            let is_listed = parent.is_some_and(|parent| parent.kind() == "array");
            let literals =
                Vec::from_iter(new.iter().map(|pattern| file.literal_like(node, pattern)));
            let list = literals.join(", ");
            return Some(if is_listed || new.len() == 1 { list } else { format!("[{list}]") });
        }

        let new = self.adapted_command(&text, text.contains(" --") || text.starts_with('-'));
        (new != text).then(|| file.literal_like(node, &new))
    }
}

fn is_code(path: &str) -> bool {
    Language::of(path.as_ref()).is_some() || path.ends_with(".feature")
}

/// `a.feature:12:30` selects scenarios by their lines.
fn without_lines(pattern: &str) -> &str {
    let path = pattern.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == ':');
    pattern[path.len()..].find(':').map_or(pattern, |at| &pattern[..path.len() + at])
}

/// Double quotes work in every shell, but are not enough for every name.
pub fn argument(pattern: &str) -> String {
    match shell_words::quote(pattern) {
        quoted if quoted == pattern || pattern.contains(['"', '$', '`', '\\', '!']) => {
            quoted.into()
        }
        _ => format!("\"{pattern}\""),
    }
}
