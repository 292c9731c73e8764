//! A case's text, with what one attempt recorded beside each step.

use std::ops::Range;

use super::lines::Lines;
use super::{format, marks};
use crate::manual::cases::Step;
use crate::manual::runs::history::PastResult;
use crate::manual::runs::{Attempt, Status};
use crate::tui::app::{App, Sheet};
use crate::tui::theme::Role;

/// An attempt under way, and the step that the cursor is on.
#[derive(Clone, Copy)]
pub struct Progress<'a> {
    pub attempt: &'a Attempt,
    pub step: usize,
}

/// Returns each step's lines. The last step's reach to the end of the expected result.
pub fn write(
    app: &App,
    lines: &mut Lines<'_>,
    sheet: &Sheet,
    progress: Option<Progress<'_>>,
) -> Vec<Range<usize>> {
    let case = &sheet.case;
    let optional = |lines: &mut Lines<'_>, label, text: &Option<String>, role| {
        text.iter().for_each(|text| lines.field(label, text, role));
    };
    optional(lines, "Needs", &case.preconditions, Role::Text);
    optional(lines, "Data", &case.test_data, Role::Text);
    for (index, row) in case.data.iter().flat_map(|table| &table.rows).enumerate() {
        let columns = case.data.iter().flat_map(|table| &table.columns);
        let values: Vec<_> =
            columns.zip(row).map(|(name, value)| format!("{name}: {value}")).collect();
        let label = if case.row_count() > 1 { format!("Row {}", index + 1) } else { "Row".into() };
        lines.field(&label, &values.join(" · "), Role::Text);
    }
    write_past(app, lines, &sheet.past, &case.bugs);
    super::job::write_linked(app, lines, &case.automated_by);
    lines.gap();

    let digits = case.steps.len().to_string().len();
    let mut ranges = Vec::new();
    for (step, number) in case.steps.iter().zip(1..) {
        let start = lines.len();
        write_step(app, lines, (step, number, digits), progress);
        ranges.push(start..lines.len());
    }
    lines.gap();
    if let Some(expected) = &case.expected_result {
        lines.hanging(("Expect  ", Role::Accent), (expected, Role::Text));
    }
    if let Some(last) = ranges.last_mut() {
        last.end = lines.len();
    }
    lines.gap();
    if let Some(progress) = progress {
        write_records(app, lines, progress.attempt, None, "");
        lines.gap();
    }
    optional(lines, "About", &case.description, Role::Muted);
    for section in &case.other_sections {
        lines.paragraph(&section.heading, Role::Muted);
        lines.field("", &section.text, Role::Text);
    }
    optional(lines, "After", &case.depends_on, Role::Muted);
    for (label, values) in
        [("Tags", &case.tags), ("Where", &case.environment), ("Docs", &case.source_refs)]
    {
        if !values.is_empty() {
            lines.field(label, &values.join(", "), Role::Muted);
        }
    }
    for (key, value) in &case.custom {
        let value = value.as_str().map_or_else(|| value.to_string(), Into::into);
        lines.hanging(("", Role::Muted), (&format!("{key}: {value}"), Role::Muted));
    }
    ranges
}

fn write_step(
    app: &App,
    lines: &mut Lines<'_>,
    (step, number, digits): (&Step, usize, usize),
    progress: Option<Progress<'_>>,
) {
    let result = progress.and_then(|progress| progress.attempt.steps.get(&number));
    let is_current = progress.is_some_and(|progress| progress.step == number);
    let (mark, mark_role) =
        result.map_or((" ", Role::Text), |result| marks::of(result.outcome.into()));
    let role = match result {
        _ if is_current => Role::Strong,
        Some(result) if Status::from(result.outcome) == Status::Passed => Role::Muted,
        _ => Role::Text,
    };
    let margin = " ".repeat(digits + 5);
    let first = lines.len();
    lines.hanging((&margin, role), (&step.action, role));
    let by_agent = result.is_some_and(|result| result.actor.is_agent());
    let theme = lines.theme;
    lines.done[first].spans.splice(
        ..1,
        [
            theme.span(if is_current { "▸" } else { " " }, Role::Accent),
            theme.span(mark, mark_role),
            theme.span(if by_agent { marks::UNCONFIRMED.0 } else { " " }, Role::Agent),
            theme.span(
                format!("{number:>digits$}  "),
                if is_current { Role::Accent } else { Role::Muted },
            ),
        ],
    );
    if let Some(expected) = &step.expected {
        let role = if is_current { Role::Text } else { role };
        lines.hanging(
            (&format!("{margin}→ "), if is_current { Role::Accent } else { Role::Muted }),
            (expected, role),
        );
    }
    if let Some(progress) = progress {
        write_records(app, lines, progress.attempt, Some(number), &margin);
    }
}

/// The notes and evidence of one step or, without one, of the case as a whole.
fn write_records(
    app: &App,
    lines: &mut Lines<'_>,
    attempt: &Attempt,
    step: Option<usize>,
    margin: &str,
) {
    let signed = |text: &str, actor| {
        if actor == &app.me { text.into() } else { format!("{text} — {actor}") }
    };
    for note in attempt.notes.iter().filter(|note| note.step == step) {
        lines.hanging(
            (&format!("{margin}note "), Role::Accent),
            (&signed(&note.text, &note.actor), Role::Text),
        );
    }
    for file in attempt.attachments.iter().filter(|file| file.step == step) {
        let name = signed(&file.evidence.name, &file.actor);
        lines.hanging((&format!("{margin}file "), Role::Accent), (&name, Role::Text));
    }
}

/// `Last  ✗ failed on 4.1.0 · SHOP-212 · earlier ✓✓✗`
fn write_past(app: &App, lines: &mut Lines<'_>, past: &[PastResult], known_bugs: &[String]) {
    let mut bugs = Vec::new();
    for bug in past.iter().flat_map(|result| &result.bugs).chain(known_bugs) {
        if !bugs.contains(&bug.as_str()) {
            bugs.push(bug.as_str());
        }
    }
    let Some((last, earlier)) = past.split_first() else {
        if !bugs.is_empty() {
            lines.field("Bugs", &bugs.join(", "), Role::Text);
        }
        return;
    };
    let (mark, role) = marks::of(last.outcome.into());
    let when = last.build.clone().unwrap_or_else(|| format::time(&app.zone, last.at, "%b %-d"));
    let unconfirmed = if last.is_unconfirmed { " ◆" } else { "" };
    let mut parts = vec![format!("{} on {when}{unconfirmed}", last.outcome.name())];
    parts.extend((!bugs.is_empty()).then(|| bugs.join(", ")));
    if !earlier.is_empty() {
        let trail: Vec<_> =
            earlier.iter().map(|result| marks::of(result.outcome.into()).0).collect();
        parts.push(format!("earlier {}", trail.join(" ")));
    }
    let first = lines.len();
    lines.hanging(("          ", role), (&parts.join(" · "), Role::Text));
    let lead =
        [lines.theme.span("Last    ", Role::Muted), lines.theme.span(format!("{mark} "), role)];
    lines.done[first].spans.splice(..1, lead);
}
