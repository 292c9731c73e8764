//! A document's headings, each with the lines and tables under it.

use std::collections::HashMap;

use crate::manual::cases::{steps, table};
use crate::manual::import::numbering;
use crate::manual::import::sheet::{Row, Tab};
use crate::manual::import::vocabulary::{self, Word, fold};
use crate::services::formats::markdown::{self, Line};

pub struct Table<'a> {
    pub tab: Tab,
    pub lines: Vec<Line<'a>>,
    /// Another table of the document has the same header.
    pub has_repeated_header: bool,
    /// It has two columns, and another table has the same words down its first, as forms do.
    pub has_repeated_labels: bool,
}

impl Table<'_> {
    fn header(&self) -> String {
        self.tab.rows.first().map(Row::text).unwrap_or_default()
    }

    fn labels(&self) -> Option<String> {
        let is_pair =
            |row: &Row| row.cells.len() == 2 && numbering::step_number(&row.cells[0]).is_none();
        let rows = &self.tab.rows;
        (rows.len() > 2 && rows.iter().all(is_pair))
            .then(|| markdown::join(rows.iter().map(|row| &row.cells[0])))
    }
}

pub struct Part<'a> {
    /// 0 before the first heading.
    pub level: usize,
    pub heading: &'a str,
    pub heading_line: Option<Line<'a>>,
    pub number: usize,
    /// Without the heading's and the tables'.
    pub lines: Vec<Line<'a>>,
    pub tables: Vec<Table<'a>>,
}

fn table_row(line: &Line<'_>) -> Row {
    let unbold = |cell: String| match cell.strip_prefix("**").and_then(|c| c.strip_suffix("**")) {
        Some(inner) if !inner.contains("**") => inner.to_owned(),
        _ => cell,
    };
    Row {
        number: line.number,
        cells: table::cells(line).into_iter().map(unbold).collect(),
        merged: Vec::new(),
    }
}

impl<'a> Part<'a> {
    pub fn split(lines: &[Line<'a>]) -> Vec<Self> {
        let mut parts =
            Vec::from_iter(lines.chunk_by(|_, next| next.heading().is_none()).map(Self::of));
        let mut counts = HashMap::<String, usize>::new();
        for table in parts.iter().flat_map(|part| &part.tables) {
            for text in [Some(table.header()), table.labels()].into_iter().flatten() {
                *counts.entry(text).or_default() += 1;
            }
        }
        for table in parts.iter_mut().flat_map(|part| &mut part.tables) {
            table.has_repeated_header = counts[&table.header()] > 1;
            table.has_repeated_labels = table.labels().is_some_and(|labels| counts[&labels] > 1);
        }
        parts
    }

    fn of(all: &[Line<'a>]) -> Self {
        let (level, heading) = all[0].heading().unwrap_or_default();
        let heading_line = Some(all[0]).filter(|_| level > 0);
        let number = all[0].number;
        let mut part = Self { level, heading, heading_line, number, lines: vec![], tables: vec![] };
        for chunk in
            all[usize::from(level > 0)..].chunk_by(|a, b| table::is_row(a) && table::is_row(b))
        {
            if chunk.get(1).is_some_and(table::is_rule) && !table::is_rule(&chunk[0]) {
                let rows =
                    chunk.iter().filter(|line| !table::is_rule(line)).map(table_row).collect();
                let tab = Tab { place: "line".into(), rows, ..Tab::default() };
                part.tables.push(Table {
                    tab,
                    lines: chunk.to_vec(),
                    has_repeated_header: false,
                    has_repeated_labels: false,
                });
            } else {
                part.lines.extend(chunk);
            }
        }
        part
    }

    /// Such as `2. Scope`.
    pub fn is_about_the_plan(&self) -> bool {
        let name = self.heading.trim_start_matches(|c: char| !c.is_alphabetic());
        vocabulary::is(Word::PlanSection, name)
    }

    /// Its lines, with those of the tables that were not read as tables.
    pub fn lines_with<'t>(&self, tables: impl IntoIterator<Item = &'t Table<'a>>) -> Vec<Line<'a>>
    where
        'a: 't,
    {
        let mut lines = self.lines.clone();
        lines.extend(tables.into_iter().flat_map(|table| &table.lines));
        lines.sort_by_key(|line| line.number);
        lines
    }
}

fn is_id(word: &str) -> bool {
    let is_shaped =
        word.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || "-_.".contains(c));
    let is_marked =
        word.contains(['-', '_']) || ["TC", "CT", "CP"].iter().any(|start| word.starts_with(start));
    is_shaped
        && is_marked
        && word.starts_with(char::is_alphabetic)
        && word.contains(|c: char| c.is_ascii_digit())
}

/// The id in a heading that says that it is a case, which may be empty, and the title after it.
pub fn case_heading(heading: &str) -> Option<(&str, &str)> {
    let heading = heading.trim_start_matches(|c: char| !c.is_alphabetic()).trim_end_matches('*');
    let splits =
        [": ", ":** ", "：", " - ", " – ", " — ", "] "].map(|mark| heading.split_once(mark));
    let by_mark = splits.into_iter().flatten().min_by_key(|(label, _)| label.len());
    let by_space = heading.split_once(' ').filter(|(word, _)| is_id(word));
    let (label, title) = by_mark.or(by_space).unwrap_or((heading, heading));
    let label = label.trim_matches(['*', ' ']);
    let title = title.trim_matches(['*', ' ']);
    let (words, last_word) = label.rsplit_once(' ').unwrap_or(("", label));
    if is_id(last_word) && (words.is_empty() || vocabulary::is(Word::CaseLabel, words)) {
        return Some((last_word, title));
    }
    let numbered = fold(label);
    let name = numbered.trim_end_matches(|c: char| c.is_ascii_digit() || c == '#');
    (vocabulary::is(Word::CaseLabel, name) && (name != numbered || label != title))
        .then_some(("", title))
}

pub fn checkbox(text: &str) -> Option<&str> {
    let item = steps::bulleted(text).or(steps::numbered(text))?;
    ["[ ]", "[x]", "[X]", "[]"].iter().find_map(|mark| item.strip_prefix(mark)).map(str::trim)
}

pub fn is_box(line: &Line<'_>) -> bool {
    !line.is_code && checkbox(line.text).is_some_and(|title| !title.is_empty())
}

/// A numbered item at the margin. A list of links is a table of contents.
pub fn is_item(line: &Line<'_>) -> bool {
    let item = numbering::marker(line.text.trim_start());
    !line.is_code && line.indent() < 2 && item.is_some_and(|(_, text)| !text.contains("](#"))
}

/// Whether it is a line of dashes, which only divides the text.
pub fn is_rule(line: &Line<'_>) -> bool {
    !line.is_code && line.text.len() >= 3 && line.text.chars().all(|letter| letter == '-')
}

pub fn text_of(lines: &[Line<'_>]) -> String {
    let texts = lines.iter().filter(|line| !is_rule(line)).map(|line| line.text);
    textwrap::dedent(&markdown::join(texts))
}
