//! The migrated project in memory.

use std::collections::BTreeMap;

use super::notes::Notes;
use super::placement::Moves;
use super::roles::Role;
use super::survey::{MAX_BYTES, Survey};
use crate::base::error::Result;
use crate::base::project::files;

#[derive(Default)]
pub struct DraftFile {
    /// It is `None` for a file that the migration adds.
    pub source: Option<String>,
    pub role: Option<Role>,
    /// It is `None` for a copy of the source.
    pub text: Option<String>,
}

pub struct Draft<'a> {
    pub survey: &'a Survey,
    /// The files, by their new paths.
    pub files: BTreeMap<String, DraftFile>,
    pub notes: Notes,
}

impl<'a> Draft<'a> {
    pub fn new(survey: &'a Survey, moves: &Moves, notes: Notes) -> Self {
        let copy = |(old, new): (&String, &String)| {
            let role = moves.roles.get(old).copied();
            (new.clone(), DraftFile { source: Some(old.clone()), role, text: None })
        };
        Self { survey, files: moves.paths.iter().map(copy).collect(), notes }
    }

    pub fn text(&self, path: &str) -> Result<Option<String>> {
        match self.files.get(path) {
            Some(DraftFile { text: Some(text), .. }) => Ok(Some(text.clone())),
            Some(DraftFile { source: Some(source), .. }) => self.survey.read(source).map(Some),
            _ => Ok(None),
        }
    }

    pub fn bytes(&self, file: &DraftFile) -> Result<Vec<u8>> {
        match (&file.text, &file.source) {
            (None, Some(source)) => files::read(&self.survey.root.join(source), MAX_BYTES),
            (text, _) => Ok(text.clone().unwrap_or_default().into()),
        }
    }

    pub fn put(&mut self, path: &str, text: String) -> &mut DraftFile {
        let file = self.files.entry(path.into()).or_default();
        file.text = Some(text);
        file
    }

    /// Adds a file unless there is one, and says whether it did.
    pub fn offer(&mut self, path: &str, text: String) -> bool {
        let is_new = !self.files.contains_key(path);
        if is_new {
            self.put(path, text);
        }
        is_new
    }

    /// Adds the lines that the file lacks. `NAME=` counts as there if it has any value.
    pub fn add_lines(&mut self, path: &str, lines: impl IntoIterator<Item = String>) -> Result<()> {
        let old = self.text(path)?.unwrap_or_default();
        let is_present = |line: &String| {
            let mut present = old.lines().map(|known| known.trim().trim_matches('/'));
            present.any(|known| {
                known == line || (line.ends_with('=') && known.starts_with(line.as_str()))
            })
        };
        let end = if old.contains("\r\n") { "\r\n" } else { "\n" };
        let added = String::from_iter(
            lines.into_iter().filter(|line| !is_present(line)).map(|line| line + end),
        );
        if !added.is_empty() {
            let gap = if old.is_empty() || old.ends_with('\n') { "" } else { end };
            self.put(path, format!("{old}{gap}{added}"));
        }
        Ok(())
    }
}
