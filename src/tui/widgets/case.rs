//! A case's text, with what one attempt recorded beside each step.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::lines::Lines;
use super::{format, marks};
use crate::automated::results::Outcome;
use crate::base::text;
use crate::manual::cases::{Case, Section, Step};
use crate::manual::docs::Passage;
use crate::manual::runs::history::PastResult;
use crate::manual::runs::{Attempt, Status};
use crate::tui::context::Context;
use crate::tui::theme::Role;

/// How many earlier results of a case are shown.
pub const PAST_RESULTS: u32 = 8;

/// A case's text, and how it ended in other runs, newest first.
pub struct Sheet {
    pub case: Case,
    pub past: Vec<PastResult>,
    /// The passage behind its first source reference.
    pub passage: Option<Passage>,
    /// In a run, this says that the case's file now has another text.
    pub is_edited: bool,
}

impl Sheet {
    pub fn of(case: Case) -> Self {
        Self { case, past: Vec::new(), passage: None, is_edited: false }
    }
}

/// An attempt under way, and the step that the cursor is on.
#[derive(Clone, Copy)]
pub struct Progress<'a> {
    pub attempt: &'a Attempt,
    pub step: usize,
}

/// Returns each step's lines. The last step's reach to the end of the expected result.
pub fn write(
    cx: &Context,
    lines: &mut Lines<'_>,
    sheet: &Sheet,
    progress: Option<Progress<'_>>,
) -> Vec<Range<usize>> {
    let case = &sheet.case;
    write_past(cx, lines, &sheet.past, &case.bugs);
    write_automated(cx, lines, &case.automated_by);
    write_needs(lines, case);
    lines.gap();

    let digits = case.steps.len().to_string().len();
    let mut ranges = Vec::new();
    for (step, number) in case.steps.iter().zip(1..) {
        let start = lines.len();
        write_step(cx, lines, step, number, digits, progress);
        ranges.push(start..lines.len());
    }
    lines.gap();
    if let Some(expected) = &case.expected_result {
        write_labelled(lines, ("Expected", Role::Accent), expected);
    }
    if let Some(last) = ranges.last_mut() {
        last.end = lines.len();
    }
    lines.gap();
    if let Some(progress) = progress {
        write_records(cx, lines, progress.attempt, None, "");
        lines.gap();
    }
    write_background(lines, case);
    ranges
}

/// A short text stands beside its label, and a longer one gets the whole width below it.
fn write_labelled(lines: &mut Lines<'_>, (label, role): (&str, Role), text: &str) {
    let lead = format!("{label}  ");
    if !text.contains('\n')
        && (lead.width() + text.width() <= lines.width || lead.width() * 5 <= lines.width)
    {
        return lines.markdown((&lead, role), (text, Role::Text));
    }
    lines.paragraph(label, role);
    lines.markdown(("  ", role), (text, Role::Text));
}

fn write_optional(lines: &mut Lines<'_>, label: &str, text: Option<&str>) {
    if let Some(text) = text {
        write_labelled(lines, (label, Role::Muted), text);
    }
}

/// Writes what the tester needs before the first step.
fn write_needs(lines: &mut Lines<'_>, case: &Case) {
    write_optional(lines, "Description", case.description.as_deref());
    write_optional(lines, "Preconditions", case.preconditions.as_deref());
    write_optional(lines, "Test data", case.test_data.as_deref());
    for (index, row) in case.data.iter().flat_map(|table| &table.rows).enumerate() {
        let columns = case.data.iter().flat_map(|table| &table.columns);
        let values: Vec<_> =
            columns.zip(row).map(|(name, value)| format!("{name}: {value}")).collect();
        let label = if case.row_count() > 1 { format!("Row {}", index + 1) } else { "Row".into() };
        lines.field(&label, &values.join(" · "), Role::Text);
    }
    for section in
        case.other_sections.iter().filter(|section| section.heading == Section::ABOUT_STEPS)
    {
        lines.markdown(("", Role::Text), (&section.text, Role::Text));
    }
}

fn write_background(lines: &mut Lines<'_>, case: &Case) {
    for section in
        case.other_sections.iter().filter(|section| section.heading != Section::ABOUT_STEPS)
    {
        write_labelled(lines, (&section.heading, Role::Muted), &section.text);
    }
    for (label, values) in [
        ("Depends on", case.depends_on.as_slice()),
        ("Requirements", &case.requirements),
        ("Tags", &case.tags),
        ("Environment", &case.environment),
        ("Docs", &case.source_refs),
    ] {
        if !values.is_empty() {
            lines.field(label, &values.join(", "), Role::Muted);
        }
    }
    for (key, value) in &case.custom {
        let value = value.as_str().map_or_else(|| value.to_string(), Into::into);
        lines.hanging(("", Role::Muted), (&format!("{key}: {value}"), Role::Muted));
    }
}

fn write_step(
    cx: &Context,
    lines: &mut Lines<'_>,
    step: &Step,
    number: usize,
    digits: usize,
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
    lines.markdown((&margin, role), (&step.action, role));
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
        lines.markdown(
            (&format!("{margin}→ "), if is_current { Role::Accent } else { Role::Muted }),
            (expected, role),
        );
    }
    if let Some(progress) = progress {
        write_records(cx, lines, progress.attempt, Some(number), &margin);
    }
}

/// The notes and evidence of one step or, without one, of the case as a whole.
fn write_records(
    cx: &Context,
    lines: &mut Lines<'_>,
    attempt: &Attempt,
    step: Option<usize>,
    margin: &str,
) {
    let signed = |text: &str, actor| {
        if actor == &cx.me { text.into() } else { format!("{text} — {actor}") }
    };
    let seen = step.and_then(|step| attempt.observation(step));
    for (label, text) in seen.iter().flat_map(|seen| seen.observation.lines()) {
        let role = if label == "error" { Role::Failed } else { Role::Accent };
        lines.hanging((&format!("{margin}{label} "), role), (&text, Role::Text));
    }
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
fn write_past(cx: &Context, lines: &mut Lines<'_>, past: &[PastResult], known_bugs: &[String]) {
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
    let when = last.build.clone().unwrap_or_else(|| format::time(&cx.zone, last.at, "%b %-d"));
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

/// `Auto    ✗ 1 passed, 1 failed on 4.2.0 · tests/cart.rs`
fn write_automated(cx: &Context, lines: &mut Lines<'_>, references: &[String]) {
    if references.is_empty() {
        return;
    }
    let linked = &cx.automated;
    let names = references.join(", ");
    let Some(latest) = linked.latest.as_ref().filter(|_| linked.references == references) else {
        return lines.field("Auto", &format!("no result yet · {names}"), Role::Muted);
    };
    let (sign, role) = match Outcome::of(&latest.counts) {
        Outcome::Passed if latest.counts.flaky > 0 => marks::FLAKY,
        Outcome::Passed => marks::of(Status::Passed),
        Outcome::Failed => marks::of(Status::Failed),
        _ => marks::of(Status::Skipped),
    };
    let build =
        latest.about.origin.build.as_ref().map(|build| format!(" on {build}")).unwrap_or_default();
    let when = format::time(&cx.zone, latest.about.at, "%b %-d %H:%M");
    lines.field("Auto", &format!("{sign} {}{build} · {when}", latest.counts), role);
    lines.field("", &names, Role::Muted);
    let message = latest.first_failure.as_ref().and_then(|test| test.last.message.as_ref());
    if let Some(message) = message {
        lines.field("", &text::one_line(message), Role::Muted);
    }
}
