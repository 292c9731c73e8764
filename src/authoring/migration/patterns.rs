//! Globs, folders and command lines in settings: afterwards they select the same files.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use globset::GlobBuilder;
use regex::{Captures, Regex};
use tree_sitter::Node;

use super::paths;
use super::placement::Moves;
use super::roles::Role;
use super::script::{Edits, Script};
use crate::code::{self, Language};

pub const LOADING_FLAGS: [&str; 4] = ["--require", "-r", "--import", "-i"];
/// Flags of nodemon and its kin that take one path, and may be repeated.
const WATCHING_FLAGS: [&str; 3] = ["-w", "--watch", "--ignore"];
const SWITCHES: [&str; 8] =
    ["--", "--headed", "--debug", "--ui", "--list", "--dry-run", "--fail-fast", "--strict"];

static WORD: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"(--[\w-]+=)?(?:"([^"]*)"|'([^']*)'|(\S+))"#).ok());
static ALTERNATIVES: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"[@+]\(([^()]*)\)").ok());

/// As in `--profile smoke`, where a folder may have that name too.
pub fn is_flags_value(previous: &str, word: &str) -> bool {
    let takes_a_name = !LOADING_FLAGS.contains(&previous) && !SWITCHES.contains(&previous);
    previous.starts_with('-') && takes_a_name && !word.contains(['/', '.'])
}

fn is_glob(pattern: &str) -> bool {
    pattern.contains(['*', '?', '{', '[']) || pattern.contains("@(")
}

/// Whether a path is selected by a glob, or is or lies in a plain path.
pub fn selector(pattern: &str) -> impl Fn(&str) -> bool + use<> {
    let braces = |found: &Captures<'_>| format!("{{{}}}", found[1].replace('|', ","));
    let glob = ALTERNATIVES.as_ref().filter(|_| is_glob(pattern)).and_then(|alternatives| {
        let pattern = alternatives.replace_all(pattern, braces);
        Some(GlobBuilder::new(&pattern).literal_separator(true).build().ok()?.compile_matcher())
    });
    let plain = pattern.to_owned();
    move |path| {
        paths::within(path, &plain).is_some() || glob.as_ref().is_some_and(|it| it.is_match(path))
    }
}

/// Whether JavaScript's regular expression is found in a path. One that cannot be read is taken to
/// depend on the folder.
pub fn expression(source: &str) -> impl Fn(&str) -> bool + use<> {
    let regex = Regex::new(&format!("(?i){source}")).ok();
    move |path| regex.as_ref().map_or(path.matches('/').count() > 1, |regex| regex.is_match(path))
}

pub struct Patterns<'a> {
    pub moves: &'a Moves,
    /// The folder that they start from.
    pub base: &'a str,
}

impl Patterns<'_> {
    /// The roles of the files that a pattern selected.
    pub fn roles(&self, pattern: &str) -> Vec<Role> {
        let selects = selector(&paths::join(self.base, without_lines(pattern)));
        self.moves.roles.iter().filter(|(path, _)| selects(path)).map(|(_, role)| *role).collect()
    }

    /// `None` if it needs no change.
    pub fn adapted(&self, pattern: &str) -> Option<Vec<String>> {
        let (path, all) = (without_lines(pattern), &self.moves.paths);
        let (old, lines) = (paths::join(self.base, path), &pattern[path.len()..]);
        if old.is_empty() || path.starts_with('/') {
            return None;
        }
        let selects = selector(&old);
        let selected = Vec::from_iter(all.iter().filter(|(from, _)| selects(from)));
        let wanted = BTreeSet::from_iter(selected.iter().map(|(_, to)| to.as_str()));
        let mut lost = BTreeMap::<_, Vec<&str>>::new();
        for (from, to) in selected.iter().filter(|(_, to)| !selects(to)) {
            let Some(role) = self.moves.roles.get(*from) else { continue };
            let extension = if is_glob(&old) { paths::split_extension(to).1 } else { "" };
            lost.entry((*role, extension)).or_default().push(to);
        }
        if lost.is_empty() {
            return None;
        }
        let is_code =
            |path: &str| Language::of(path.as_ref()).is_some() || path.ends_with(".feature");
        let mut new = Vec::new();
        if wanted.iter().any(|path| is_code(path) && selects(path)) {
            new.push(old.clone());
        }
        for ((role, extension), files) in lost {
            let whole = |folder: &str| match extension {
                "" => folder.to_owned(),
                _ => format!("{folder}/**/*.{extension}"),
            };
            let adds_nothing = |candidate: &String| {
                let selects = selector(candidate);
                all.values()
                    .all(|path| wanted.contains(path.as_str()) || !is_code(path) || !selects(path))
            };
            let nearest = paths::common_folder(files.iter().map(|file| paths::folder_of(file)));
            let folders = [role.folder(), nearest].into_iter().filter(|_| !all.contains_key(&old));
            match folders.map(whole).find(adds_nothing) {
                Some(pattern) => new.push(pattern),
                None => new.extend(files.into_iter().map(String::from)),
            }
        }
        let from_base = |path: String| {
            let relative = paths::relative(self.base, &path);
            let bare = relative.strip_prefix("./").filter(|_| !pattern.starts_with("./"));
            format!("{}{lines}", bare.unwrap_or(&relative))
        };
        Some(new.into_iter().map(from_base).collect())
    }

    /// The specs that a filter on Playwright's command line picked, if it would now pick others.
    fn picked_specs(&self, filter: &str) -> Option<Vec<String>> {
        let picks = expression(filter);
        let specs = self.moves.roles.iter().filter(|(_, role)| **role == Role::Spec);
        let specs = Vec::from_iter(specs.map(|(old, _)| (picks(old), self.moves.new_path(old))));
        let differs = specs.iter().any(|(was_picked, new)| *was_picked != picks(new));
        let picked = Vec::from_iter(specs.into_iter().filter(|it| it.0).map(|it| it.1));
        (differs && !picked.is_empty()).then_some(picked)
    }

    pub fn adapted_command(&self, command: &str, is_runners: bool) -> String {
        self.adapted_command_with_doubts(command, is_runners).0
    }

    /// Also returns the flags that now have several paths after them, and may take only one.
    /// A word without a slash or a dot is a path only among a test runner's own arguments.
    pub fn adapted_command_with_doubts(
        &self,
        command: &str,
        mut is_runners: bool,
    ) -> (String, Vec<String>) {
        let mut doubts = Vec::new();
        let Some(word) = WORD.as_ref() else { return (command.into(), doubts) };
        let (mut previous, mut is_playwrights) = (String::new(), false);
        let adapt = |found: &Captures<'_>| {
            let text = (2..=4).find_map(|group| found.get(group)).map_or("", |it| it.as_str());
            let joined = found.get(1).map_or("", |flag| flag.as_str());
            let before = std::mem::replace(&mut previous, text.into());
            let flag =
                if joined.is_empty() { before.as_str() } else { joined.trim_end_matches('=') };
            let is_watched = WATCHING_FLAGS.contains(&flag);
            let is_repeatable = is_watched || LOADING_FLAGS.contains(&flag);
            let is_path = text.contains(['/', '.'])
                || is_watched
                || (is_runners && !is_flags_value(flag, text));
            let is_filter = is_playwrights
                && !text.starts_with('-')
                && (!flag.starts_with('-') || SWITCHES.contains(&flag));
            let goes_on = !matches!(text, "&&" | "||" | ";" | "|");
            is_playwrights =
                (before.ends_with("playwright") && text == "test") || (is_playwrights && goes_on);
            is_runners = text.ends_with("cucumber-js") || is_playwrights || (is_runners && goes_on);
            let new = self.adapted(text).filter(|_| is_path);
            let Some(new) = new.or_else(|| self.picked_specs(text).filter(|_| is_filter)) else {
                return found[0].to_owned();
            };
            let follows_a_flag = flag.starts_with('-') && !SWITCHES.contains(&flag);
            if new.len() > 1 && follows_a_flag && !is_repeatable && !is_runners {
                doubts.push(flag.to_owned());
            }
            let repeated =
                if is_repeatable && joined.is_empty() { format!(" {flag} ") } else { " ".into() };
            Vec::from_iter(new.iter().map(|it| format!("{joined}{}", argument(it)))).join(&repeated)
        };
        let adapted = word.replace_all(command, adapt).into();
        (adapted, doubts)
    }

    /// Every string in a part of a file of settings.
    pub fn adapt_strings(&self, file: &Script, part: Node<'_>, edits: &mut Edits) {
        for node in code::walk(part).filter(|node| node.is_named()) {
            let parent = node.parent();
            let is_key = parent.and_then(|pair| pair.child_by_field_name("key")) == Some(node);
            let is_in_template = parent.is_some_and(|it| it.kind() == "template_string");
            if node.kind() == "string_fragment" && is_in_template {
                let new = self.adapted_command(file.of(node), false);
                if new != file.of(node) && !new.contains(['`', '$']) {
                    edits.replace(node.byte_range(), new);
                }
            }
            let Some(text) = file.string(node).filter(|_| !is_key) else { continue };
            let holder = std::iter::successors(parent, Node::parent).find(|it| it.kind() == "pair");
            let is_listed = parent.is_some_and(|it| it.kind() == "array");
            let holds_paths = holder.is_some_and(|pair| {
                let keys = "paths require import features steps include files exclude";
                keys.split(' ').any(|key| key == file.key(pair))
            });
            let literal = |value: &str| file.literal_like(node, value);
            let new = match self.adapted(&text).filter(|_| holds_paths) {
                Some(new) if is_listed || new.len() == 1 => {
                    Vec::from_iter(new.iter().map(|it| literal(it))).join(", ")
                }
                Some(new) => {
                    format!("[{}]", Vec::from_iter(new.iter().map(|it| literal(it))).join(", "))
                }
                None => match self
                    .adapted_command(&text, text.contains(" --") || text.starts_with('-'))
                {
                    new if new == text => continue,
                    new => literal(&new),
                },
            };
            edits.replace(node.byte_range(), new);
        }
    }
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
