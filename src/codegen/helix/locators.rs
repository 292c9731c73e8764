//! A locators file, in the form that healing reads and writes back to.

use super::File;
use super::layout::import_path;
use super::names::string;

pub const ENTRY_TYPE: &str = "src/utils/locators/entry.ts";

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    /// The key is a valid identifier in JavaScript.
    pub key: String,
    pub selector: String,
    pub intent: String,
    pub stability: u8,
    pub visual_intent: bool,
}

impl Entry {
    pub fn property(&self) -> String {
        let Self { key, stability, .. } = self;
        let selector = string(&self.selector);
        let intent = string(&self.intent);
        let visual = if self.visual_intent { "  visualIntent: true,\n" } else { "" };
        format!(
            "{key}: {{\n  selector: {selector},\n  intent: {intent},\n  stability: {stability},\n{visual}}},"
        )
    }
}

/// The entries as an object, in JavaScript.
pub fn object_literal(entries: &[Entry]) -> String {
    let properties = String::from_iter(entries.iter().map(|entry| entry.property() + "\n"));
    format!("{{\n{}}}", textwrap::indent(&properties, "  "))
}

/// TypeScript that exports the entries as a constant. `entry_type` imports [`ENTRY_TYPE`].
pub fn typed_locators(entry_type: &str, export: &str, entries: &[Entry]) -> String {
    format!(
        "import type {{ LocatorEntry }} from {};\n\n\
         export const {export} = {} satisfies Record<string, LocatorEntry>;\n",
        string(entry_type),
        object_literal(entries)
    )
}

pub fn locators_file(path: &str, export: &str, entries: &[Entry]) -> File {
    let content = typed_locators(&import_path(path, ENTRY_TYPE), export, entries);
    File { path: path.into(), content }
}
