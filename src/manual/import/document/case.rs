//! One case, from its heading and the labels, lists, tables and subheadings under it.

use super::parts::{Part, Table, case_heading, checkbox, is_item, text_of};
use crate::manual::cases::{Step, steps};
use crate::manual::import::draft::{Draft, StepText};
use crate::manual::import::sheet::{self, Tab};
use crate::manual::import::vocabulary::{self, Field};
use crate::services::formats::markdown::{self, Line};

/// Lines under one label or subheading, or under none.
#[derive(Default)]
struct Piece<'a> {
    label: &'a str,
    field: Option<Field>,
    lines: Vec<Line<'a>>,
}

impl Piece<'_> {
    /// Such a field is one value, and what follows a gap is no longer about it.
    fn is_brief(&self) -> bool {
        use Field::{Description, Expected, Postconditions, Preconditions, Steps, TestData, Title};
        let is_long = |field| {
            matches!(
                field,
                Steps | Preconditions | Expected | TestData | Postconditions | Description | Title
            )
        };
        self.field.is_some_and(|field| !is_long(field))
    }
}

/// A label that is known, or else one in bold.
fn label<'a>(line: &Line<'a>) -> Option<(&'a str, Field, &'a str)> {
    if line.is_code || line.indent() > 1 {
        return None;
    }
    let known =
        vocabulary::labelled(line.text).map(|(label, meaning, rest)| (label, meaning.field, rest));
    let bold = || {
        let inner = line.text.strip_prefix("**")?;
        let (label, rest) = inner.split_once(":**").or(inner.split_once("**:"))?;
        Some((label, Field::Custom, rest.trim()))
    };
    known.or_else(bold)
}

fn cut<'a>(lines: Vec<Line<'a>>, pieces: &mut Vec<Piece<'a>>) {
    // Where each step has its own `Expected:`, those lines stay in the list.
    let at_margin = lines.iter().filter(|line| line.indent() < 2);
    let is_stepwise = at_margin.filter(|line| steps::expectation(line.text).is_some()).count() > 1;
    for line in lines {
        let Some(piece) = pieces.last_mut() else { return };
        let is_in_list =
            || matches!(piece.field, None | Some(Field::Steps)) && piece.lines.iter().any(is_item);
        let stays = |field: Field| match field {
            Field::Expected => {
                is_stepwise && is_in_list() && steps::expectation(line.text).is_some()
            }
            Field::Custom => is_stepwise && is_in_list(),
            Field::Steps => false,
            _ => piece.field == Some(Field::TestData) && !line.text.contains("**"),
        };
        let has_ended = || {
            let is_break = is_item(&line) || piece.lines.last().is_some_and(Line::is_blank);
            is_break && !piece.lines.iter().all(Line::is_blank)
        };
        match label(&line).filter(|(_, field, _)| !stays(*field)) {
            Some((label, field, text)) => {
                pieces.push(Piece {
                    label,
                    field: Some(field),
                    lines: vec![Line { text, ..line }],
                });
            }
            None if piece.is_brief() && has_ended() => {
                pieces.push(Piece { lines: vec![line], ..Piece::default() });
            }
            None => piece.lines.push(line),
        }
    }
}

/// A label and its value on each row.
fn is_form(tab: &Tab) -> bool {
    let is_label = |row: &sheet::Row| vocabulary::exact(&row.cells[0]).is_some();
    tab.rows.iter().all(|row| row.cells.len() == 2) && tab.rows.iter().skip(1).any(is_label)
}

/// Returns whether the table gave fields or steps.
fn read_table(Table { tab, .. }: &Table<'_>, draft: &mut Draft, steps: &mut Vec<StepText>) -> bool {
    if !is_form(tab) {
        return sheet::read_steps(tab).map(|rows| steps.extend(rows)).is_some();
    }
    let is_header = |row: &&sheet::Row| {
        row.number == tab.rows[0].number && vocabulary::exact(&row.cells[0]).is_none()
    };
    for row in tab.rows.iter().filter(|row| !is_header(row)) {
        draft.set_labelled(
            &row.cells[0],
            &crate::services::formats::html::to_text(&row.cells[1]),
            steps,
        );
    }
    true
}

pub fn read(parts: &[Part<'_>]) -> Draft {
    let mut draft = Draft::at(format!("line {}", parts[0].number));
    let (id, title) = case_heading(parts[0].heading).unwrap_or(("", parts[0].heading));
    draft.case.key.id = id.into();
    let mut pieces = Vec::new();
    let mut steps = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        let unread = part.tables.iter().filter(|table| !read_table(table, &mut draft, &mut steps));
        let lines = part.lines_with(unread);
        let (label, field) = if index == 0 { ("", None) } else { (part.heading, part.field()) };
        pieces.push(Piece { label, field, lines: Vec::new() });
        cut(lines, &mut pieces);
    }
    let has_steps =
        !steps.is_empty() || pieces.iter().any(|piece| piece.field == Some(Field::Steps));
    for Piece { label, field, lines } in pieces {
        let text = text_of(&lines);
        match field {
            Some(Field::Steps)
                if text.contains('\n')
                    && let Some(listed) = list(&lines) =>
            {
                steps.extend(listed)
            }
            Some(Field::Tags) => draft.set(Field::Tags, label, &text.replace('`', "")),
            Some(_) => draft.set_labelled(label, &text, &mut steps),
            None if !label.is_empty() => draft.add_section(label, &text),
            None => {
                let bullet = lines.iter().position(|line| steps::bulleted(line.text).is_some());
                let start = lines.iter().position(is_item).or(bullet).filter(|_| !has_steps);
                let (prose, items) = lines.split_at(start.unwrap_or(lines.len()));
                draft.set(Field::Description, label, &text_of(prose));
                steps.extend(list(items).unwrap_or_default());
            }
        }
    }
    draft.add_steps(steps);
    if draft.case.title.is_empty() {
        draft.case.title = title.into();
    }
    draft
}

/// Numbered or bulleted steps, with their own `Expected:` lines.
pub fn list(lines: &[Line<'_>]) -> Option<Vec<StepText>> {
    let lines = Vec::from_iter(lines.iter().copied().filter(|line| line.text != "---"));
    let steps::StepList { steps, remarks } = steps::read(&lines);
    let step = |(_, Step { action, expected, .. })| {
        let action = checkbox(&format!("- {action}")).map_or(action.clone(), Into::into);
        StepText::one(action, expected.unwrap_or_default())
    };
    let mut steps: Vec<_> = steps.into_iter().map(step).collect();
    let first = steps.first_mut()?;
    first.action = markdown::join(remarks.iter().chain([&first.action]));
    Some(steps)
}
