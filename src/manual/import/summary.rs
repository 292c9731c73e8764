//! An import in words, for the command line and the console's preview.

use std::collections::BTreeMap;

use super::{Fate, Import, Reading};
use crate::base::text::{counted, one_line};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Tone {
    Heading,
    Detail,
    Warning,
}

pub struct Line(pub Tone, pub String);

fn describe(reading: &Reading, lines: &mut Vec<Line>) {
    let rows = counted(reading.rows, reading.unit);
    let cases = counted(reading.cases, "case");
    lines.push(Line(Tone::Heading, format!("{}: {rows} became {cases}", reading.file)));
    for mapping in &reading.mappings {
        let of_tab =
            if mapping.tab.is_empty() { String::new() } else { format!(" of {}", mapping.tab) };
        lines.push(Line(Tone::Heading, format!("Columns{of_tab}")));
        let column = |column: &super::Column| {
            format!("{} → {}", one_line(&column.name), column.field.name())
        };
        lines.extend(mapping.columns.iter().map(|c| Line(Tone::Detail, column(c))));
    }
    if !reading.left_out.is_empty() {
        lines.push(Line(Tone::Heading, "Left out".into()));
    }
    let left_out = reading.left_out.iter();
    lines.extend(
        left_out.map(|row| {
            Line(Tone::Detail, format!("{}, as {}: {}", row.origin, row.reason, row.text))
        }),
    );
}

impl Import {
    /// `3 new, 1 updated`
    pub fn tally(&self) -> String {
        let fates = [
            (Fate::New, "new"),
            (Fate::Updated, "updated"),
            (Fate::Unchanged, "unchanged"),
            (Fate::Kept, "kept as they are here"),
        ];
        let count =
            |(fate, word)| (self.cases.iter().filter(|placed| placed.fate == fate).count(), word);
        let mut parts: Vec<_> = fates
            .map(count)
            .iter()
            .filter(|(n, _)| *n > 0)
            .map(|(n, word)| format!("{n} {word}"))
            .collect();
        let new_runs = self.runs.iter().filter(|run| run.is_new).count();
        parts.extend((!self.runs.is_empty()).then(|| counted(new_runs, "past run")));
        if parts.is_empty() { "nothing".into() } else { parts.join(", ") }
    }

    pub fn summary(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        self.files.iter().for_each(|reading| describe(reading, &mut lines));
        for run in &self.runs {
            let fate = if run.is_new { "joins the history" } else { "is already in the history" };
            let label = &run.summary.label;
            let cases = counted(run.summary.totals.total, "case");
            lines.push(Line(
                Tone::Heading,
                format!("{}: a run of {label} with {cases} {fate}", run.file),
            ));
        }
        let mut suites: BTreeMap<&str, usize> = BTreeMap::new();
        self.cases
            .iter()
            .for_each(|placed| *suites.entry(&placed.case.key.suite).or_default() += 1);
        lines.extend((!suites.is_empty()).then(|| Line(Tone::Heading, "Suites".into())));
        lines.extend(suites.iter().map(|(suite, count)| {
            Line(Tone::Detail, format!("{suite}: {}", counted(*count, "case")))
        }));
        lines.extend((!self.warnings.is_empty()).then(|| Line(Tone::Heading, "Warnings".into())));
        lines.extend(self.warnings.iter().map(|warning| Line(Tone::Warning, warning.clone())));
        lines
    }
}
