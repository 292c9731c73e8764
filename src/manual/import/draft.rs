//! A case as a reader gathers it, field by field, whatever the file's format.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::field::Field;
use super::images::Image;
use super::steps::append;
use super::vocabulary;
use crate::base::text;
use crate::manual::cases::{Case, DataTable, Section};

#[derive(Debug, Default)]
pub struct Draft {
    /// This says where it is in its file, such as `row 12`.
    pub origin: String,
    /// These are the sections that the file puts it in, outermost first.
    pub sections: Vec<String>,
    /// Its id is the source's, or empty.
    pub case: Case,
    /// Its id and suite are testdeck's own, and need no tidying.
    pub is_native: bool,
    /// The source gave it this priority, which is none that testdeck knows.
    pub unknown_priority: Option<String>,
    /// In a folder that is imported, this is the path of its file.
    pub file: String,
    /// In a folder that is imported, this is the path of the folder that its file is in.
    pub folder: Option<String>,
    /// Its outcome has been checked with that of the other cases in its file.
    pub is_checked: bool,
    pub images: Vec<Image>,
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
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub covers: Vec<String>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub custom: Map<String, Value>,
}

/// Reads `5m`, `1h 30m`, Zephyr's `00:05` (hours and minutes) or `00:05:00`.
fn seconds(value: &str) -> Option<u32> {
    let whole = if value.matches(':').count() == 1 { format!("{value}:00") } else { value.into() };
    u32::try_from(whole.parse::<jiff::SignedDuration>().ok()?.as_secs()).ok()
}

/// Reads `A > B`, `/A/B` or `A\B`. Between arrows, a slash is part of a name.
fn sections(path: &str) -> Vec<String> {
    let separators: &[char] = if path.contains('>') { &['>'] } else { &['/', '\\'] };
    path.split(separators).filter_map(text::non_blank).collect()
}

fn list_of(case: &mut Case, field: Field) -> Option<&mut Vec<String>> {
    match field {
        Field::Tags => Some(&mut case.tags),
        Field::Requirements => Some(&mut case.requirements),
        Field::Environment => Some(&mut case.environment),
        Field::SourceRefs => Some(&mut case.source_refs),
        Field::RelatedWorkItems => Some(&mut case.related_work_items),
        Field::AutomatedBy => Some(&mut case.automated_by),
        Field::Criteria => Some(&mut case.criteria),
        Field::Bugs => Some(&mut case.bugs),
        _ => None,
    }
}

/// Every text of the case that a tester reads below its title.
pub fn texts_of(case: &mut Case) -> impl Iterator<Item = &mut String> {
    let steps = case.steps.iter_mut();
    let steps = steps.flat_map(|step| [Some(&mut step.action), step.expected.as_mut()]);
    let sections = case.other_sections.iter_mut().map(|section| &mut section.text);
    let others = [
        &mut case.description,
        &mut case.preconditions,
        &mut case.test_data,
        &mut case.expected_result,
    ];
    steps.flatten().chain(sections).chain(others.into_iter().flatten())
}

pub fn has_expectation(case: &Case) -> bool {
    case.expected_result.is_some() || case.steps.iter().any(|step| step.expected.is_some())
}

impl Draft {
    pub fn at(origin: String) -> Self {
        Self { origin, ..Self::default() }
    }

    /// Says where it is in the source: by its file in a folder, and else by its row or line.
    pub fn place(&self) -> String {
        if self.file.is_empty() { self.origin.clone() } else { self.file.clone() }
    }

    /// A value that its field cannot take goes to `custom` under its label.
    pub fn set(&mut self, field: Field, label: &str, value: &str) {
        let value = value.trim();
        if value.is_empty() {
            return;
        }
        let separators: &[char] =
            if self.is_native { &['\n'] } else { &['\n', ',', ';', '，', '、'] };
        if !self.extend_list(field, value.split(separators)) {
            self.set_one(field, label, value);
        }
    }

    /// This returns false if the field is no list.
    pub fn extend_list<'a>(&mut self, field: Field, items: impl Iterator<Item = &'a str>) -> bool {
        let Some(list) = list_of(&mut self.case, field) else { return false };
        for item in items.filter_map(text::non_blank) {
            if self.is_native || !list.contains(&item) {
                list.push(item);
            }
        }
        true
    }

    fn set_one(&mut self, field: Field, label: &str, value: &str) {
        let case = &mut self.case;
        match field {
            Field::Id | Field::Number if case.key.id.is_empty() => case.key.id = value.into(),
            Field::Title if case.title.is_empty() => case.title = value.into(),
            Field::Title | Field::Description => append(&mut case.description, value),
            Field::Suite | Field::SuitePath => self.set_sections(field, label, value),
            Field::Component => append(&mut case.component, value),
            Field::Preconditions => append(&mut case.preconditions, value),
            Field::Expected | Field::StepExpected | Field::Result => {
                append(&mut case.expected_result, value);
            }
            Field::TestData | Field::StepData => append(&mut case.test_data, value),
            Field::DependsOn => case.depends_on = Some(value.into()),
            Field::Postconditions => self.add_section("Postconditions", value),
            Field::Priority => self.set_priority(label, value),
            Field::Estimate if let Some(seconds) = seconds(value) => {
                case.estimated_seconds = Some(seconds);
            }
            Field::More if let Ok(more) = serde_json::from_str::<More>(value) => {
                case.scenario_from_doc = more.scenario_from_doc;
                case.data = more.data;
                case.covers = more.covers;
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

    fn set_sections(&mut self, field: Field, label: &str, value: &str) {
        if self.is_native {
            self.sections = vec![value.into()];
        } else if field == Field::SuitePath {
            self.sections = sections(value);
        } else if vocabulary::fold(label) == "suite" {
            // TestRail names the suite after its sections.
            self.sections.splice(..0, sections(value));
        } else {
            self.sections.extend(sections(value));
        }
    }

    /// The source's own word is kept, unless it is testdeck's too.
    fn set_priority(&mut self, label: &str, value: &str) {
        match vocabulary::priority(value) {
            Some(priority) => self.case.priority = priority,
            None => self.unknown_priority = Some(value.into()),
        }
        if !value.eq_ignore_ascii_case(self.case.priority.name()) {
            self.keep(label, value);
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
}
