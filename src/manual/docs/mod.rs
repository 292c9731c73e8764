//! Reads the project's own documents: the passage behind a `source_refs` entry, and full-text
//! search.

mod document;
mod files;
mod search;
#[cfg(test)]
mod tests;

pub use self::document::{Document, Passage, passage, passage_in, split_reference};
pub use self::files::{list, locate};
pub use self::search::{Hit, search};
