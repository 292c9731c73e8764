//! A case as a reader gathers it, field by field, whatever the file's format.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::numbering::{self, Numbered};
use super::vocabulary::{self, Field};
use crate::base::text;
use crate::manual::cases::{Case, DataTable, Section, Step, steps};
use crate::services::formats::markdown;

#[derive(Debug, Default)]
pub struct Draft {
    /// Such as `row 12`.
    pub origin: String,
    /// Outermost first.
    pub sections: Vec<String>,
    /// Its id is the source's, or empty.
    pub case: Case,
    /// Its id and suite are testdeck's own, and need no tidying.
    pub is_native: bool,
}

/// What testdeck's own export has no column for.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct More {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scenario_from_doc: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<DataTable>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sections: Vec<Section>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub custom: Map<String, Value>,
}

/// One row's or one element's part of the steps.
#[derive(Debug, Default, Clone)]
pub struct StepText {
    pub action: String,
    pub expected: String,
    pub data: String,
    /// The source says that this is one step, so numbers in it are its own business.
    pub is_one_step: bool,
    /// `expected` and `data` are the step's, even where it is the only one.
    pub is_stepwise: bool,
}

impl StepText {
    pub fn one(action: String, expected: String) -> Self {
        Self { action, expected, data: String::new(), is_one_step: true, is_stepwise: true }
    }
}

/// An item may hold its own expectation, as in TestRail's combined column.
fn step_of(item: String) -> Step {
    let lines = Vec::from_iter(item.lines());
    let Some(at) = lines.iter().skip(1).position(|line| steps::expectation(line).is_some()) else {
        return Step { action: item, ..Step::default() };
    };
    let (action, expected) = lines.split_at(at + 1);
    let expected = expected.iter().map(|line| steps::expectation(line).unwrap_or(line));
    Step {
        action: markdown::join(action),
        expected: text::non_blank(markdown::join(expected)),
        shared: None,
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

/// `5m`, `1h 30m`, Zephyr's `00:05` (hours and minutes) or `00:05:00`.
fn seconds(value: &str) -> Option<u32> {
    let whole = if value.matches(':').count() == 1 { format!("{value}:00") } else { value.into() };
    u32::try_from(whole.parse::<jiff::SignedDuration>().ok()?.as_secs()).ok()
}

/// `A > B`, `/A/B` or `A\B`.
pub fn sections(path: &str) -> Vec<String> {
    path.split(['>', '/', '\\']).filter_map(text::non_blank).collect()
}

impl Draft {
    pub fn at(origin: String) -> Self {
        Self { origin, ..Self::default() }
    }

    /// A value that its field cannot take goes to `custom` under its label.
    pub fn set(&mut self, field: Field, label: &str, value: &str) {
        let value = value.trim();
        let separators: &[char] =
            if self.is_native { &['\n'] } else { &['\n', ',', ';', '，', '、'] };
        let case = &mut self.case;
        let list = match field {
            _ if value.is_empty() => return,
            Field::Tags => &mut case.tags,
            Field::Requirements => &mut case.requirements,
            Field::Environment => &mut case.environment,
            Field::SourceRefs => &mut case.source_refs,
            Field::RelatedWorkItems => &mut case.related_work_items,
            Field::AutomatedBy => &mut case.automated_by,
            Field::Criteria => &mut case.criteria,
            Field::Bugs => &mut case.bugs,
            _ => return self.set_one(field, label, value),
        };
        let items: Vec<_> = value.split(separators).filter_map(text::non_blank).collect();
        if !list.ends_with(&items) {
            list.extend(items);
        }
    }

    /// For a label on a form or in a document, where a heading may already be the title.
    pub fn set_labelled(&mut self, label: &str, value: &str, steps: &mut Vec<StepText>) {
        let field = match vocabulary::meaning(label) {
            Some(meaning) if meaning.field == Field::Title && !meaning.is_a_name() => {
                Field::Description
            }
            Some(meaning) if !matches!(meaning.field, Field::Result | Field::Ignore) => {
                meaning.field
            }
            _ => Field::Custom,
        };
        match field {
            Field::Steps => steps.push(StepText { action: value.into(), ..StepText::default() }),
            field => self.set(field, label, value),
        }
    }

    fn set_one(&mut self, field: Field, label: &str, value: &str) {
        let case = &mut self.case;
        match field {
            Field::Id | Field::Number if case.key.id.is_empty() => case.key.id = value.into(),
            Field::Title if case.title.is_empty() => case.title = value.into(),
            Field::Title | Field::Description => append(&mut case.description, value),
            Field::Suite | Field::SuitePath if self.is_native => self.sections = vec![value.into()],
            // TestRail names the suite after its sections.
            Field::Suite if vocabulary::fold(label) == "suite" => {
                drop(self.sections.splice(..0, sections(value)))
            }
            Field::Suite => self.sections.extend(sections(value)),
            Field::SuitePath => self.sections = sections(value),
            Field::Component => append(&mut case.component, value),
            Field::Preconditions => append(&mut case.preconditions, value),
            Field::Expected | Field::StepExpected | Field::Result => {
                append(&mut case.expected_result, value)
            }
            Field::TestData | Field::StepData => append(&mut case.test_data, value),
            Field::DependsOn => case.depends_on = Some(value.into()),
            Field::Postconditions => self.add_section("Postconditions", value),
            Field::Priority if let Some(priority) = vocabulary::priority(value) => {
                case.priority = priority;
                if !value.eq_ignore_ascii_case(priority.name()) {
                    self.keep(label, value);
                }
            }
            Field::Estimate if let Some(seconds) = seconds(value) => {
                case.estimated_seconds = Some(seconds)
            }
            Field::More if let Ok(more) = serde_json::from_str::<More>(value) => {
                case.scenario_from_doc = more.scenario_from_doc;
                case.data = more.data;
                case.other_sections.extend(more.sections);
                case.custom.extend(more.custom);
            }
            Field::Ignore
            | Field::Type
            | Field::StepNumber
            | Field::SuiteId
            | Field::SuiteParent => {}
            _ => self.keep(label, value),
        }
    }

    pub fn keep(&mut self, label: &str, value: &str) {
        let key = text::one_line(label);
        let mut known = self.case.custom.get(&key).and_then(Value::as_str).map(str::to_owned);
        append(&mut known, value);
        self.case.custom.extend(known.map(|value| (key, value.into())));
    }

    pub fn add_section(&mut self, heading: &str, text: &str) {
        let section = Section { heading: heading.into(), text: text.into() };
        if !text.is_empty() && !self.case.other_sections.contains(&section) {
            self.case.other_sections.push(section);
        }
    }

    /// With one part, an expectation that names no step is the whole case's.
    pub fn add_steps(&mut self, parts: Vec<StepText>) {
        let is_alone = parts.len() == 1;
        for part in parts {
            let Numbered { preamble, mut items } = match part.is_one_step {
                true => Numbered::default(),
                false => numbering::split(&part.action),
            };
            if items.is_empty() || (!is_alone && items.len() == 1 && !preamble.is_empty()) {
                items = Vec::from_iter(text::non_blank(&part.action).map(|action| (1, action)));
            } else {
                self.add_section("About the steps", &preamble);
            }
            if items.is_empty() && part.is_one_step && !part.expected.is_empty() {
                items.push((1, String::new()));
            }
            let numbers: Vec<_> = items.iter().map(|(number, _)| *number).collect();
            let first = self.case.steps.len();
            self.case.steps.extend(items.into_iter().map(|(_, action)| match part.is_one_step {
                true => Step { action, ..Step::default() },
                false => step_of(action),
            }));
            for (text, is_data) in [(&part.data, true), (&part.expected, false)] {
                let last =
                    self.case.steps.len().checked_sub(1).filter(|_| !is_alone || part.is_stepwise);
                let shares = share_out(text, &numbers, &part).map(|shares| {
                    shares.into_iter().map(|(index, text)| (Some(first + index), text)).collect()
                });
                for (step, text) in shares.unwrap_or_else(|| vec![(last, text.clone())]) {
                    match (step.and_then(|step| self.case.steps.get_mut(step)), is_data) {
                        _ if text.is_empty() => {}
                        (Some(step), true) => step.action += &format!("\nData: {text}"),
                        (Some(step), false) => append(&mut step.expected, &text),
                        (None, true) => append(&mut self.case.test_data, &text),
                        (None, false) => append(&mut self.case.expected_result, &text),
                    }
                }
            }
        }
    }
}

/// Numbered expectations belong to the steps of those numbers. A shorter list that only counts
/// from 1 is taken for a list of outcomes instead.
fn share_out(text: &str, steps: &[usize], part: &StepText) -> Option<Vec<(usize, String)>> {
    let Numbered { preamble, items } = numbering::split(text);
    let only_counts = items.iter().zip(1..).all(|((number, _), place)| *number == place);
    let is_matched = part.is_stepwise || items.len() == steps.len() || !only_counts;
    if part.is_one_step || items.is_empty() || !preamble.is_empty() || !is_matched {
        return None;
    }
    let in_place = |(place, (number, text))| match steps.get(place) == Some(&number) {
        true => Some((place, text)),
        false => Some((steps.iter().position(|step| *step == number)?, text)),
    };
    items.into_iter().enumerate().map(in_place).collect()
}
