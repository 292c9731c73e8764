//! Compares what two versions of a module offer their callers.

mod change;
mod compare;
mod go;
mod guide;
mod java;
mod python;
mod reader;
mod script;
mod signatures;
mod surface;
#[cfg(test)]
mod tests;

pub use self::change::{Change, Severity};
pub use self::guide::migration_guide;
use self::reader::Reader;
use self::surface::Surface;
use crate::base::error::Result;
use crate::services::syntax::{Language, Parsed};

/// Returns the changes, the breaking ones first.
pub fn changes(language: Language, old: &str, new: &str) -> Result<Vec<Change>> {
    let both = [
        Parsed::well_formed(language, old, "the old API")?,
        Parsed::well_formed(language, new, "the new API")?,
    ];

    // Both count as modules if either exports anything, so that removing the last export shows.
    let has_exports =
        if language == Language::Java { java::has_exports } else { script::has_exports };
    let is_module = both.iter().any(has_exports);
    let [old, new] = both.each_ref().map(|code| {
        let mut reader = Reader { code, surface: Surface::new() };
        let root = code.tree.root_node();
        match language {
            Language::Python => reader.python(root),
            Language::Java => reader.java(root, None, !is_module),
            Language::Go => reader.go(root),
            _ => reader.script(root, None, is_module),
        }
        reader.surface
    });
    Ok(compare::surfaces(&old, &new))
}

/// Returns the part of the version number to raise.
pub fn semver(changes: &[Change]) -> Severity {
    changes.iter().map(|change| change.severity).max().unwrap_or(Severity::Patch)
}
