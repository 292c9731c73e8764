//! An import in words, for the command line and the console's preview. It stays about a page long.

use std::collections::BTreeMap;

use super::draft::has_expectation;
use super::reading::{Basis, Column, LeftOut, Reading};
use super::{Fate, Import};
use crate::base::text::{self, counted};

/// A list that is longer than this is cut short, or counted by kind.
const LISTED: usize = 12;
const LISTED_COLUMNS: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Tone {
    Heading,
    Detail,
    Warning,
}

pub struct Line(pub Tone, pub String);

fn add_list(lines: &mut Vec<Line>, heading: &str, tone: Tone, limit: usize, items: Vec<String>) {
    if items.is_empty() {
        return;
    }
    let more = items.len().saturating_sub(limit);
    lines.push(Line(Tone::Heading, heading.into()));
    lines.extend(items.into_iter().take(limit).map(|item| Line(tone, item)));
    lines.extend((more > 0).then(|| Line(tone, format!("and {more} more, which --json lists"))));
}

impl Basis {
    /// Why the column has its field, where a reader would want to check.
    pub fn remark(self) -> Option<&'static str> {
        match self {
            Self::Chosen => Some("as chosen"),
            Self::Cells => Some("by its cells"),
            Self::Place => Some("by its place"),
            Self::Header | Self::Unknown => None,
        }
    }
}

fn describe_column(column: &Column) -> String {
    let remark = column.basis.remark().map(|remark| format!(" ({remark})")).unwrap_or_default();
    format!("{} → {}{remark}", column.label(), column.field.name())
}

fn describe_left_out(all: &[LeftOut]) -> Vec<String> {
    let describe = |row: &LeftOut| {
        let colon = if row.text.is_empty() { "" } else { ": " };
        format!("{}, as {}{colon}{}", row.origin, row.reason, row.text)
    };
    if all.len() <= LISTED {
        return all.iter().map(describe).collect();
    }
    let mut by_reason = BTreeMap::<&str, Vec<&LeftOut>>::new();
    all.iter().for_each(|row| by_reason.entry(&row.reason).or_default().push(row));
    let describe_kind = |rows: Vec<&LeftOut>| match rows[..] {
        [first, _, _, ..] => {
            vec![format!("{}; and {} more for that reason", describe(first), rows.len() - 1)]
        }
        _ => rows.into_iter().map(describe).collect(),
    };
    by_reason.into_values().flat_map(describe_kind).collect()
}

fn describe(reading: &Reading, with_columns: bool, lines: &mut Vec<Line>) {
    let rows = counted(reading.rows, reading.unit);
    let cases = counted(reading.cases, "case");
    lines.push(Line(Tone::Heading, format!("{}: {rows} became {cases}", reading.file)));
    for mapping in reading.mappings.iter().take(if with_columns { LISTED } else { 0 }) {
        let heading = if mapping.tab.is_empty() {
            "Columns".into()
        } else {
            format!("Columns of {}", mapping.tab)
        };
        let columns = mapping.columns.iter().map(describe_column).collect();
        add_list(lines, &heading, Tone::Detail, LISTED_COLUMNS, columns);
    }
    add_list(lines, "Left out", Tone::Detail, LISTED, describe_left_out(&reading.left_out));
}

impl Import {
    /// Gives a text such as `3 new, 1 updated; 2 without steps`.
    pub fn tally(&self) -> String {
        let count = |test: &dyn Fn(&super::Placed) -> bool, words: &str| {
            let count = self.cases.iter().filter(|placed| test(placed)).count();
            (count > 0).then(|| format!("{count} {words}"))
        };
        let fates = [
            (Fate::New, "new"),
            (Fate::Updated, "updated"),
            (Fate::Unchanged, "unchanged"),
            (Fate::Kept, "kept as they are here"),
        ];
        let mut parts = Vec::from_iter(
            fates
                .into_iter()
                .filter_map(|(fate, words)| count(&|placed| placed.fate == fate, words)),
        );
        let new_runs = self.runs.iter().filter(|run| run.is_new).count();
        parts.extend((!self.runs.is_empty()).then(|| counted(new_runs, "past run")));

        let gaps = [
            count(&|placed| placed.case.steps.is_empty(), "without steps"),
            count(&|placed| !has_expectation(&placed.case), "without an expected result"),
        ];
        let gaps = text::non_blank(Vec::from_iter(gaps.into_iter().flatten()).join(", "));
        let fates = text::non_blank(parts.join(", ")).unwrap_or("nothing".into());
        Vec::from_iter([fates].into_iter().chain(gaps)).join("; ")
    }

    /// Many suites are counted under the outermost ones.
    fn describe_suites(&self) -> (usize, Vec<String>) {
        let count_by = |name_of: fn(&str) -> &str| {
            let mut counts = BTreeMap::<&str, usize>::new();
            for placed in &self.cases {
                *counts.entry(name_of(&placed.case.key.suite)).or_default() += 1;
            }
            counts
        };
        let all = count_by(|suite| suite);
        let total = all.len();
        let shown = if total > LISTED {
            count_by(|suite| suite.split('/').next().unwrap_or(suite))
        } else {
            all
        };
        let describe = |(suite, count)| format!("{suite}: {}", counted(count, "case"));
        (total, shown.into_iter().map(describe).collect())
    }

    /// The console shows the columns in a list of their own.
    pub fn summary(&self, with_columns: bool) -> Vec<Line> {
        let mut lines = Vec::new();
        for reading in self.files.iter().take(LISTED) {
            describe(reading, with_columns, &mut lines);
        }
        if let Some(more @ 1..) = self.files.len().checked_sub(LISTED) {
            let files = counted(more, "more file");
            lines.push(Line(Tone::Heading, format!("and {files}, which --json lists")));
        }
        for run in &self.runs {
            let fate = if run.is_new { "joins the history" } else { "is already in the history" };
            let cases = counted(run.summary.totals.total, "case");
            let told = format!("{}: a run of {} with {cases} {fate}", run.file, run.summary.label);
            lines.push(Line(Tone::Heading, told));
        }
        let (total, suites) = self.describe_suites();
        let heading =
            if total > LISTED { format!("Suites, {total} in all") } else { "Suites".into() };
        add_list(&mut lines, &heading, Tone::Detail, LISTED, suites);
        add_list(&mut lines, "Warnings", Tone::Warning, LISTED, self.warnings.clone());
        lines
    }
}
