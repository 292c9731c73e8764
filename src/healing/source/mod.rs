//! Finds the expression behind a locator in test code, and replaces it.

mod anchor;
mod calls;
mod nodes;
mod search;
mod sites;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub use self::anchor::{Anchor, Wording};
use self::nodes::Syntax;
pub use self::search::{Frame, Origin, Sources, UNREADABLE, files_in};
use self::sites::Mention;
pub use self::sites::{Form, Site};
use super::locator::{Language, Locator};
use crate::base::error::{Code, Result, refuse};
use crate::base::project::Project;
use crate::base::project::files;
use crate::base::store::batch::Batch;
use crate::services::syntax::{self, MAX_BYTES, Parsed};

pub struct Source {
    /// The path starts from the project's root.
    pub file: String,
    path: PathBuf,
    /// The byte order mark is left out.
    text: String,
    pub sites: Vec<Site>,
    mentions: Vec<Mention>,
    has_errors: bool,
}

/// Returns the file's own language, and that of Playwright's calls in it.
fn languages(path: &Path) -> Option<(syntax::Language, Language)> {
    use syntax::Language::{Go, Java, Python, Rust};
    match syntax::Language::of(path)? {
        Go | Java | Rust => None,
        Python => Some((Python, Language::Python)),
        script => Some((script, Language::JavaScript)),
    }
}

impl Source {
    /// Reads only the project's own code: no allowed folder, and no installed package.
    pub fn read(project: &Project, file: &Path) -> Result<Self> {
        let path = project.confine(file)?;
        let is_own = path.strip_prefix(project.root()).is_ok_and(|inside| {
            !inside.iter().any(|folder| folder == "node_modules" || folder == ".git")
        });
        if !is_own {
            refuse!(NotAllowed, "{} is not the project's own code", file.display());
        }
        Self::parse(project.relative(&path), files::read_text(&path, MAX_BYTES)?, path)
    }

    fn parse(file: String, text: String, path: PathBuf) -> Result<Self> {
        let Some((grammar, language)) = languages(&path) else {
            refuse!(InvalidParams, "{file} is not TypeScript, JavaScript or Python");
        };
        let Parsed { text, tree, .. } = Parsed::new(grammar, text)?;
        let syntax = Syntax { text: &text, language };
        let root = tree.root_node();
        let sites = sites::all(syntax, root);
        let mentions = sites::mentions(syntax, root);
        Ok(Self { file, path, sites, mentions, has_errors: root.has_error(), text })
    }

    /// Returns the text with each expression reworded, in memory. It is refused whole if one has
    /// changed.
    pub fn reworded(&self, changes: &[(&Anchor, &Wording)]) -> Result<Self> {
        let mut edits = Vec::new();
        for (anchor, new) in changes {
            let index = anchor.find(self)?;
            let site = &self.sites[index];
            edits.extend(self.extent(index, &anchor.wording.expression).zip(Some(&new.expression)));
            edits.extend(site.stability.clone().zip(new.stability.as_ref()));
        }

        edits.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
        let mut neighbours = edits.iter().zip(edits.iter().skip(1));
        if neighbours.any(|((later, _), (earlier, _))| earlier.end > later.start) {
            refuse!(
                SourceChanged,
                "two suggestions change one expression in {}; approve one",
                self.file
            );
        }

        let mut text = self.text.clone();
        for (range, new) in edits {
            text.replace_range(range, new);
        }

        let reworded = Self::parse(self.file.clone(), text, self.path.clone())?;
        if reworded.has_errors && !self.has_errors {
            refuse!(
                InvalidSelector,
                "the new selector would break {}; nothing was written",
                self.file
            );
        }
        Ok(reworded)
    }

    /// Has the batch replace the file, if it still holds `previous`.
    pub fn save_over(&self, previous: &Self, batch: &mut Batch) -> Result<()> {
        let bytes = files::read(&self.path, MAX_BYTES)?;
        let Some(mark @ (b"" | b"\xef\xbb\xbf")) = bytes.strip_suffix(previous.text.as_bytes())
        else {
            refuse!(
                SourceChanged,
                "{} is being edited, or is not UTF-8; nothing was written",
                self.file
            );
        };
        if self.path.metadata().is_ok_and(|file| file.permissions().readonly()) {
            refuse!(NotAllowed, "{} is read-only; nothing was written", self.file);
        }
        batch.write(&self.path, &[mark, self.text.as_bytes()].concat())
    }

    /// Returns the sites that a site searches in, as far as they are written in the same
    /// expression.
    pub fn scopes<'a>(&'a self, site: &'a Site) -> impl Iterator<Item = &'a Site> {
        let scope = |site: &&'a Site| {
            let ends_there = |scope: &&Site| {
                // A frame's site is its string, which a bracket follows.
                Some(scope.range.end + usize::from(scope.is_frame)) == site.scope_end
            };
            self.sites.iter().find(ends_there)
        };
        std::iter::successors(Some(site), scope).skip(1)
    }
}

/// Returns the places where a script writes a locator.
pub fn sites_in(script: &Parsed) -> Vec<Site> {
    let syntax = Syntax { text: &script.text, language: Language::JavaScript };
    sites::all(syntax, script.tree.root_node())
}

/// Returns the value of a script's string literal into which nothing is interpolated.
pub fn string_value(script: &Parsed, node: tree_sitter::Node<'_>) -> Option<String> {
    Syntax { text: &script.text, language: Language::JavaScript }.string(node)
}

/// Reads what a person or an agent has typed: a selector, or calls as in a test.
pub fn typed_locator(typed: &str) -> Result<Locator> {
    let typed = typed.trim().trim_end_matches(';');
    let calls = typed.trim_start_matches("await ").trim_start_matches("page.");
    if typed.is_empty() {
        refuse!(InvalidSelector, "the selector is empty");
    }

    if !["getBy", "get_by_", "locator("].iter().any(|start| calls.starts_with(start)) {
        return Ok(Locator::parse(typed));
    }
    let read = |file: &str| {
        let source = Source::parse(file.into(), format!("page.{calls}"), file.into()).ok()?;
        let is_whole = source.sites.last()?.range.end == source.text.len() && !source.has_errors;
        let links: Option<Vec<_>> = source.sites.into_iter().map(|site| site.locator).collect();
        Some(Locator(links?.into_iter().flat_map(|link| link.0).collect())).filter(|_| is_whole)
    };

    read(if calls.starts_with("get_by_") { "typed.py" } else { "typed.js" }).ok_or_else(|| {
        Code::InvalidSelector.error(format!(
            "cannot read `{typed}`; write calls with plain strings, such as \
             getByRole('button', {{ name: 'Save' }})"
        ))
    })
}
