//! What a migration left alone or could not be sure of, with the reason.

use std::collections::BTreeSet;

use serde::Serialize;
use tree_sitter::Node;

use super::script::Script;
use crate::services::syntax::line_of;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Note {
    /// The file and the line are those of the source, and not of the migrated project.
    pub file: String,
    pub line: Option<u32>,
    pub why: String,
}

impl Note {
    pub fn place(&self) -> String {
        self.line.map_or(self.file.clone(), |line| format!("{}:{line}", self.file))
    }
}

#[derive(Default)]
pub struct Notes {
    all: BTreeSet<Note>,
}

impl Notes {
    pub fn add(&mut self, file: &str, why: impl Into<String>) {
        self.all.insert(Note { file: file.into(), line: None, why: why.into() });
    }

    pub fn add_on_line(&mut self, file: &str, line: u32, why: impl Into<String>) {
        self.all.insert(Note { file: file.into(), line: Some(line), why: why.into() });
    }

    /// Removes the notes, and returns them in the order of their files and lines.
    pub fn take(&mut self) -> Vec<Note> {
        std::mem::take(&mut self.all).into_iter().collect()
    }

    pub fn add_at(&mut self, script: &Script, node: Node<'_>, why: impl Into<String>) {
        self.add_on_line(&script.path, line_of(node), why);
    }
}
