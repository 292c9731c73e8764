//! Parses the project's own source code.

mod checks;
mod functions;
mod language;
pub mod modules;
pub mod paths;

use std::path::{Path, PathBuf};

use tree_sitter::{Node, Parser, Tree};

pub use self::checks::{Asserts, is_call};
pub use self::functions::Function;
pub use self::language::Language;
use crate::base::encoding;
use crate::base::error::{Error, Result, refuse};
use crate::base::project::Project;
use crate::base::project::files::{self, MIB};

pub const MAX_BYTES: u64 = 2 * MIB;
const MAX_FILES: usize = 20_000;
const FOREIGN_FOLDERS: [&str; 10] = [
    "node_modules",
    "dist",
    "build",
    "target",
    "coverage",
    "venv",
    "vendor",
    "site-packages",
    "playwright-report",
    "test-results",
];

pub struct Parsed {
    pub language: Language,
    pub text: String,
    pub tree: Tree,
}

impl Parsed {
    /// Broken code parses too; see [`Node::has_error`].
    pub fn new(language: Language, text: String) -> Result<Self> {
        if text.len() as u64 > MAX_BYTES {
            refuse!(LimitExceeded, "the code is larger than {} MiB, the limit", MAX_BYTES / MIB);
        }
        let mut parser = Parser::new();
        parser.set_language(&language.grammar()).map_err(Error::internal)?;
        let tree = parser.parse(&text, None).ok_or_else(|| Error::internal("parsing stopped"))?;
        Ok(Self { language, text, tree })
    }

    pub fn read(project: &Project, file: &Path) -> Result<Self> {
        Self::new(Language::of_file(file)?, files::read_text(&project.confine(file)?, MAX_BYTES)?)
    }

    /// Parses code that came as text, in which TypeScript may hold JSX.
    pub fn pasted(language: Language, text: &str) -> Result<Self> {
        // Go's grammar wants its last line ended.
        let text = encoding::pasted(text).trim_end().to_owned() + "\n";
        let parsed = Self::new(language, text)?;
        if language != Language::TypeScript || !parsed.tree.root_node().has_error() {
            return Ok(parsed);
        }
        let with_jsx = Self::new(Language::Tsx, parsed.text.clone())?;
        Ok(if with_jsx.tree.root_node().has_error() { parsed } else { with_jsx })
    }

    /// Refuses a syntax error, in the name of `what`.
    pub fn well_formed(language: Language, text: &str, what: &str) -> Result<Self> {
        let parsed = Self::pasted(language, text)?;
        let fault = walk(parsed.tree.root_node()).find(|node| node.is_error() || node.is_missing());
        if let Some(line) = fault.map(line_of) {
            refuse!(
                InvalidSourceCode,
                "{what} has a syntax error in line {line}; correct it, or the language"
            );
        }
        Ok(parsed)
    }

    pub fn field(&self, node: Node<'_>, name: &str) -> Option<&str> {
        node.child_by_field_name(name).map(|child| self.of(child))
    }

    pub fn of(&self, node: Node<'_>) -> &str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }
}

/// Returns the node and everything in it, in the order of the text. No nesting overflows the stack.
pub fn walk(root: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut cursor = root.walk();
    std::iter::successors(Some(root), move |_| {
        let mut has_moved = cursor.goto_first_child() || cursor.goto_next_sibling();
        while !has_moved && cursor.goto_parent() {
            has_moved = cursor.goto_next_sibling();
        }
        has_moved.then(|| cursor.node())
    })
}

/// Returns its words and signs, without comments.
pub fn tokens(root: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut comment_end = 0;
    walk(root).filter(move |node| {
        if node.kind().contains("comment") {
            comment_end = comment_end.max(node.end_byte());
        }
        node.child_count() == 0 && node.start_byte() >= comment_end
    })
}

/// Returns the named children, without comments.
pub fn children(node: Node<'_>) -> std::vec::IntoIter<Node<'_>> {
    Vec::from_iter(node.named_children(&mut node.walk()).filter(|child| !child.is_extra()))
        .into_iter()
}

/// Lines count from 1.
pub fn line_of(node: Node<'_>) -> u32 {
    node.start_position().row as u32 + 1
}

/// Returns the source files in a folder, without hidden, ignored, installed and built ones. Links
/// are not followed.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let is_own = |entry: &ignore::DirEntry| {
        let is_in_sources = entry.path().parent().is_some_and(|folder| folder.ends_with("src"));
        let is_foreign =
            |name: &&str| entry.file_name() == *name && (!is_in_sources || *name == "node_modules");
        !FOREIGN_FOLDERS.iter().any(is_foreign)
    };
    let entries = ignore::WalkBuilder::new(folder).filter_entry(is_own).build().flatten();
    let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    let sources =
        files.map(ignore::DirEntry::into_path).filter(|path| Language::of(path).is_some());
    let mut sources: Vec<_> = sources.take(MAX_FILES).collect();
    sources.sort();
    sources
}

/// The wanted files that git neither tracks nor ignores, from the project's root.
pub fn untracked(project: &Project, is_wanted: impl Fn(&Path) -> bool) -> Vec<String> {
    let foreign = FOREIGN_FOLDERS.map(|folder| format!("--exclude={folder}/"));
    let options = ["ls-files", "-z", "--others", "--exclude-standard"];
    let listed =
        project.git(&Vec::from_iter(options.into_iter().chain(foreign.iter().map(String::as_str))));
    let paths = listed.iter().flat_map(|paths| paths.split('\0'));
    paths.filter(|path| is_wanted(path.as_ref())).take(MAX_FILES).map(String::from).collect()
}

/// Judges by the usual names of test files and their folders. The path starts from the project's
/// root.
pub fn is_test_file(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let is_for_tests = |name| matches!(name, "test" | "tests" | "__tests__" | "spec" | "e2e");
    folders.split('/').chain([stem]).any(is_for_tests)
        || stem.starts_with("test_")
        || ["_test", ".test", ".spec", "conftest"].iter().any(|end| stem.ends_with(end))
        || name.ends_with("Test.java")
        || name.ends_with("Tests.java")
}
