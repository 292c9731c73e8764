//! From the text of steps and their expectations to a case's steps.

use super::field::Field;
use super::numbering::{self, Item, Numbered};
use super::vocabulary::{self, fold};
use crate::base::text;
use crate::manual::cases::{Case, Step};
use crate::services::formats::markdown;

/// A caption is underlined within so many lines.
const CAPTION_LINES: usize = 4;

/// What the source says about the extent of a [`StepText`].
#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub enum Extent {
    /// It may list several steps, and its expectation may be the whole case's.
    #[default]
    Open,
    /// It may list several steps, and its expectation and data belong to them.
    Stepwise,
    /// It is one step, so numbers in it are its own business.
    OneStep,
}

/// One row's, label's or element's part of the steps.
#[derive(Debug, Default, Clone)]
pub struct StepText {
    pub action: String,
    pub expected: String,
    pub data: String,
    pub extent: Extent,
}

impl StepText {
    pub fn open(action: impl Into<String>) -> Self {
        Self { action: action.into(), ..Self::default() }
    }

    pub fn one(action: String, expected: String) -> Self {
        Self { action, expected, data: String::new(), extent: Extent::OneStep }
    }

    /// One of several blocks under `Step 1`, `Step 2`. Its expectation may refer to its own numbers.
    pub fn block(text: &str) -> Self {
        let lines = text.lines().filter(|line| !is_underline(line)).map(str::to_owned);
        let text = markdown::join(lines);
        let action = match numbering::split(&text) {
            Numbered { lead, mut items } if lead.is_empty() && items.len() == 1 => {
                items.remove(0).text
            }
            _ => text,
        };
        Self::one(action, String::new())
    }

    /// The step as an item of a numbered list, which reads back as the same step.
    pub fn written(&self, number: usize) -> String {
        let labelled = [("Data", &self.data), ("Expected", &self.expected)];
        let mut text = self.action.clone();
        for (label, part) in labelled.into_iter().filter(|(_, part)| !part.is_empty()) {
            text += &format!("\n{label}: {part}");
        }
        numbering::written(number, &text)
    }

    pub fn is_empty(&self) -> bool {
        self.action.is_empty() && self.expected.is_empty() && self.data.is_empty()
    }

    pub fn lists_several(&self) -> bool {
        self.extent != Extent::OneStep && numbering::split(&self.action).items.len() > 1
    }
}

pub fn append(field: &mut Option<String>, value: &str) {
    match field {
        _ if value.is_empty() => {}
        // Sheets often repeat a case's cells on each of its rows.
        Some(known) if known == value || known.ends_with(&format!("\n{value}")) => {}
        Some(known) => known.extend(["\n", value]),
        None => *field = Some(value.into()),
    }
}

/// With one part, an expectation that names no step is the whole case's.
pub fn add_to(case: &mut Case, mut parts: Vec<StepText>) {
    parts.retain(|part| !part.is_empty());
    let is_alone = parts.len() == 1;
    for part in parts {
        let first = case.steps.len();
        let items = items_of(case, &part, is_alone);
        let numbers = Vec::from_iter(items.iter().map(|item| item.number));
        case.steps.extend(items.into_iter().map(|item| step_of(item.text, part.extent)));

        let belongs_to_steps = !is_alone || part.extent != Extent::Open;
        let last = case.steps.len().checked_sub(1).filter(|_| belongs_to_steps);
        let shares = |text: &str| match share_out(text, &numbers, part.extent) {
            Some(shares) => {
                shares.into_iter().map(|(index, text)| (Some(first + index), text)).collect()
            }
            None => vec![(last, text.to_owned())],
        };
        for (step, data) in shares(&part.data) {
            match step.and_then(|step| case.steps.get_mut(step)) {
                Some(step) if !data.is_empty() => {
                    step.action = markdown::join([&step.action, &format!("Data: {data}")]);
                }
                _ => append(&mut case.test_data, &data),
            }
        }
        for (step, expected) in shares(&part.expected) {
            match step.and_then(|step| case.steps.get_mut(step)) {
                Some(step) => append(&mut step.expected, &expected),
                None => append(&mut case.expected_result, &expected),
            }
        }
    }
}

/// The part's steps. Text before the case's first step goes to the case, to stay before it.
fn items_of(case: &mut Case, part: &StepText, is_alone: bool) -> Vec<Item> {
    if part.extent == Extent::OneStep {
        let is_step = !part.action.is_empty() || !part.expected.is_empty();
        let text = if case.steps.is_empty() {
            without_title(case, &part.action)
        } else {
            part.action.clone()
        };
        return Vec::from_iter(is_step.then_some(Item { number: 1, text }));
    }

    let action = if is_alone { take_caption(case, &part.action) } else { part.action.clone() };
    let mut list = numbering::split(&action);
    if list.items.is_empty() && is_alone {
        list = numbering::split_bullets(&action);
    }
    if list.items.is_empty() || (!is_alone && list.items.len() == 1 && !list.lead.is_empty()) {
        return Vec::from_iter(text::non_blank(action).map(|text| Item { number: 1, text }));
    }
    if case.steps.is_empty() {
        take_lead(case, &mut list);
    } else if let Some(first) = list.items.first_mut() {
        first.text = markdown::join([&list.lead, &first.text]);
    }
    list.items
}

/// A first step may open with the case's title, above what it asks for.
fn without_title(case: &Case, action: &str) -> String {
    match action.split_once('\n') {
        Some((first, rest))
            if fold(first) == fold(&case.title) && numbering::marker(rest.trim()).is_some() =>
        {
            StepText::block(rest.trim()).action
        }
        _ => action.into(),
    }
}

fn is_underline(line: &str) -> bool {
    let line = line.trim().trim_start_matches('\\');
    line.chars().count() >= 3 && line.chars().all(|mark| "-–—―─".contains(mark))
}

/// An underlined caption describes the case. This returns the text after it.
fn take_caption(case: &mut Case, action: &str) -> String {
    let lines = Vec::from_iter(action.lines());
    let is_unnumbered = |line: &&&str| numbering::marker(line.trim_start()).is_none();
    let mut top = lines.iter().take(CAPTION_LINES).take_while(is_unnumbered);
    let Some(underline) = top.position(|line| is_underline(line)) else { return action.into() };

    let caption = markdown::join(&lines[..underline]);
    let rest = markdown::join(&lines[underline + 1..]);
    if rest.is_empty() {
        return caption;
    }
    if fold(&caption) != fold(&case.title) {
        append(&mut case.description, &caption);
    }
    rest
}

/// What stands before the first step has to be read first, as the preconditions are.
fn take_lead(case: &mut Case, list: &mut Numbered) {
    let bare_label = |line: &str| {
        let found = vocabulary::labelled(line).filter(|found| found.rest.is_empty());
        found.map(|found| found.meaning.field)
    };
    let mut lines = Vec::from_iter(list.lead.lines().map(str::to_owned));
    let last_label = lines.last().and_then(|line| bare_label(line));
    let second_list = list.items.iter().skip(1).position(|item| item.number == 1);
    match (last_label, second_list) {
        (Some(Field::Steps), _) => drop(lines.pop()),
        (Some(Field::Preconditions), Some(length)) => {
            let conditions = list.items.drain(..=length);
            lines.extend(conditions.map(|item| numbering::written(item.number, &item.text)));
        }
        _ => {}
    }
    if lines.len() > 1 && bare_label(&lines[0]) == Some(Field::Preconditions) {
        lines.remove(0);
    }
    append(&mut case.preconditions, &markdown::join(lines));
}

/// An item may hold its own expectation, as in TestRail's combined column.
fn step_of(item: String, extent: Extent) -> Step {
    let is_box = ["[ ] ", "[x] ", "[X] "].iter().any(|mark| item.starts_with(mark));
    let item = if is_box && extent != Extent::OneStep { item[4..].to_owned() } else { item };
    let lines = Vec::from_iter(item.lines());
    let label = lines.iter().skip(1).position(|line| vocabulary::expectation(line).is_some());
    let Some(label) = label.filter(|_| extent != Extent::OneStep) else {
        return Step { action: item, ..Step::default() };
    };
    let (action, expected) = lines.split_at(label + 1);
    let expected = expected.iter().map(|line| vocabulary::expectation(line).unwrap_or(line));
    Step {
        action: markdown::join(action),
        expected: text::non_blank(markdown::join(expected)),
        shared: None,
    }
}

/// Numbered expectations belong to the steps of those numbers. A shorter list that only counts
/// from 1 is taken for a list of outcomes instead.
fn share_out(text: &str, steps: &[usize], extent: Extent) -> Option<Vec<(usize, String)>> {
    if extent == Extent::OneStep {
        return None;
    }
    let Numbered { lead, items } = numbering::split(text);
    let only_counts = items.iter().zip(1..).all(|(item, place)| item.number == place);
    let is_matched = extent == Extent::Stepwise || items.len() == steps.len() || !only_counts;
    if items.is_empty() || !lead.is_empty() || !is_matched {
        return None;
    }

    let with_step = |(place, item): (usize, Item)| {
        if steps.get(place) == Some(&item.number) {
            return Some((place, item.text));
        }
        Some((steps.iter().position(|step| *step == item.number)?, item.text))
    };
    items.into_iter().enumerate().map(with_step).collect()
}
