//! What a migration did and left alone, as data and as Markdown.

use serde::Serialize;

use super::notes::Note;
use super::options::Integration;
use super::placement::Clash;
use super::roles::Role;
use super::runner::Runner;
use crate::base::text::{counted, one_line};

pub const REPORT: &str = "MIGRATION-REPORT.md";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Created,
    Unchanged,
    Overwritten,
    /// Another version is there, and stays.
    Skipped,
    /// Another version is there, and nobody has decided yet.
    Conflict,
    /// An earlier migration wrote it, nobody has edited it, and this one does not.
    Removed,
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Unchanged => "unchanged",
            Self::Overwritten => "overwritten",
            Self::Skipped => "skipped",
            Self::Conflict => "conflict",
            Self::Removed => "removed",
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Written {
    pub path: String,
    pub source: Option<String>,
    pub role: Option<Role>,
    pub edited: bool,
    pub action: Action,
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub source: String,
    pub helix: String,
    pub dry_run: bool,
    pub runner: Runner,
    pub integration: Integration,
    pub vrt: bool,
    pub locators_hoisted: usize,
    pub imports_fixed: usize,
    pub clashes: Vec<Clash>,
    pub left_alone: Vec<Note>,
    pub files: Vec<Written>,
}

impl Written {
    pub fn is_plain_copy(&self) -> bool {
        !self.edited && self.source.as_ref() == Some(&self.path)
    }
}

/// A name as code in a table's cell, whatever is in it.
fn code(name: &str) -> String {
    let name = one_line(name).replace('|', "\\|");
    let longest_run = name.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let gap = if longest_run > 0 { " " } else { "" };
    if name.is_empty() { name } else { format!("{fence}{gap}{name}{gap}{fence}") }
}

fn section<const N: usize>(
    title: &str,
    header: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let rows = String::from_iter(rows.map(|row| format!("| {} |\n", row.join(" | "))));
    if rows.is_empty() {
        return String::new();
    }
    format!("\n## {title}\n\n| {} |\n|{}\n{rows}", header.join(" | "), "---|".repeat(N))
}

impl Report {
    pub fn headline(&self) -> String {
        let has_moved = |file: &&Written| file.source.as_ref().is_some_and(|old| *old != file.path);
        format!(
            "{} moved, {} hoisted, {} fixed.",
            counted(self.files.iter().filter(has_moved).count(), "file"),
            counted(self.locators_hoisted, "locator"),
            counted(self.imports_fixed, "import")
        )
    }

    pub fn markdown(&self) -> String {
        let words = |text: &str| {
            html_escape::encode_text(&one_line(text)).replace('|', "\\|").replace('[', "\\[")
        };
        let clashes = self.clashes.iter().flat_map(|clash| {
            let pairs = clash.sources.iter().zip(&clash.written_as);
            pairs.map(|(source, new)| [code(&clash.path), code(source), code(new)])
        });
        let with = |action| {
            self.files
                .iter()
                .filter(move |file| file.action == action)
                .map(|file| [code(&file.path)])
        };
        let present = || self.files.iter().filter(|file| file.action != Action::Removed);
        let changed = present().filter(|file| !file.is_plain_copy());
        let row =
            |file: &Written| [code(&file.path), file.source.as_deref().map_or("new".into(), code)];
        let left_alone = self.left_alone.iter().map(|note| [code(&note.place()), words(&note.why)]);
        let copied = present().filter(|file| file.is_plain_copy()).map(|file| [code(&file.path)]);

        let introduction = format!(
            "# Migration report\n\n{}\n\nRun `npm install`, then `npx {}`, and compare with the \
             source's results.\n`npm run test:heal` runs the tests with healing.\n",
            self.headline(),
            self.runner.command().replace("&& ", "&& npx ")
        );
        [
            introduction,
            section("Left alone", ["In the source", "Why"], left_alone),
            section("Name clashes", ["Name", "Wanted by", "Written as"], clashes),
            section("Skipped, since another version was there", ["File"], with(Action::Skipped)),
            section("Overwritten", ["File"], with(Action::Overwritten)),
            section("Removed, left from an earlier migration", ["File"], with(Action::Removed)),
            section("Moved, changed or added", ["File", "From"], changed.map(row)),
            section("Copied unchanged", ["File"], copied),
        ]
        .concat()
    }
}
