//! Reading a row's cells by what their columns hold.

use super::cells::{Row, filled};
use super::columns::{Columns, in_series};
use crate::base::error::Result;
use crate::manual::import::draft::StepText;
use crate::manual::import::vocabulary::{self, Field, Word};
use crate::manual::import::{Column, Options, numbering};
use crate::services::formats::{html, markdown};

/// The first header of testdeck's own export, whose cells are taken exactly as they are.
pub const NATIVE_ID: &str = "Testdeck ID";

pub struct Layout {
    pub columns: Vec<Column>,
    /// The columns with steps, best first. A row's steps are in the first that is filled.
    step_columns: Vec<usize>,
    /// Unless each of them is one step, as `Step 1` and `Step 2` are.
    pub has_series: bool,
    pub is_native: bool,
    /// Qase writes each step as a quoted string.
    has_quoted_steps: bool,
}

/// An item whose further lines are indented, so that numbers in them start no other.
fn item(number: usize, text: &str) -> String {
    format!("{number}. {}", text.replace('\n', "\n    "))
}

impl Layout {
    pub fn of(names: &[String], body: &[Row], options: &Options, is_form: bool) -> Result<Self> {
        let is_native = names.iter().any(|name| name == NATIVE_ID);
        let mut columns = Columns::read(names, body, is_native);
        columns.apply(options)?;
        columns.choose_title(is_form)?;
        columns.settle_rivals();
        let step_columns = columns.ranked(Field::Steps);
        let numbered = step_columns.iter().filter(|&&at| in_series(&names[at]).is_some()).count();
        let mapped = options.map.iter().filter(|(field, _)| *field == Field::Steps).count();
        let fields = names.iter().zip(&columns.meanings);
        Ok(Self {
            columns: fields
                .map(|(name, meaning)| Column { name: name.clone(), field: meaning.field })
                .collect(),
            step_columns,
            has_series: numbered.max(mapped) > 1,
            is_native,
            has_quoted_steps: names.iter().any(|name| name == "steps_actions"),
        })
    }

    pub fn has(&self, field: Field) -> bool {
        self.columns.iter().any(|column| column.field == field)
    }

    pub fn has_steps(&self) -> bool {
        [Field::Steps, Field::Expected, Field::StepExpected]
            .into_iter()
            .any(|field| self.has(field))
    }

    pub fn lists_bugs(&self) -> bool {
        let first = self.columns.iter().find(|column| !column.name.is_empty());
        first.is_some_and(|column| vocabulary::is(Word::BugList, &column.name))
    }

    pub fn field_at(&self, at: usize) -> Field {
        self.columns.get(at).map_or(Field::Custom, |column| column.field)
    }

    pub fn label_at(&self, at: usize) -> String {
        let name = self.columns.get(at).map(|column| &column.name).filter(|name| !name.is_empty());
        name.cloned().unwrap_or_else(|| format!("Column {}", at + 1))
    }

    /// The first that is filled, or nothing.
    pub fn get<'a>(&self, cells: &'a [String], field: Field) -> &'a str {
        filled(cells).find(|(at, _)| self.field_at(*at) == field).map_or("", |(_, cell)| cell)
    }

    /// Without its markup, unless that is what the row's case is about.
    pub fn text(&self, cells: &[String], cell: &str) -> String {
        if self.is_native {
            cell.into()
        } else if cell.starts_with("<steps ") {
            azure_steps(cell)
        } else if html::has_markup(cell)
            && (html::has_line_breaks(cell) || !cells.iter().any(|c| html::is_about_markup(c)))
        {
            html::to_text(cell)
        } else {
            cell.into()
        }
    }

    /// Where a sheet has a column for a step's expectation or data, the plain one is the case's.
    pub fn is_of_steps(&self, field: Field) -> bool {
        match field {
            Field::Steps | Field::StepExpected | Field::StepData => true,
            Field::Expected => !self.has(Field::StepExpected),
            Field::TestData => !self.has(Field::StepData) && !self.has(Field::StepExpected),
            _ => false,
        }
    }

    /// The field's numbered columns as one numbered list.
    fn series(&self, cells: &[String], field: Field) -> Option<String> {
        let is_member = |at: &usize| {
            self.field_at(*at) == field
                && (field == Field::Steps || in_series(&self.columns[*at].name).is_some())
        };
        let members = (0..self.columns.len()).filter(is_member).zip(1..);
        let used = members
            .filter_map(|(at, number)| Some((number, cells.get(at).filter(|c| !c.is_empty())?)));
        let items = used.map(|(number, cell)| item(number, &self.text(cells, cell)));
        self.has_series.then(|| markdown::join(items)).filter(|list| !list.is_empty())
    }

    pub fn step(&self, cells: &[String]) -> Option<StepText> {
        let text =
            |cell: &str| if self.has_quoted_steps { unquote(cell) } else { self.text(cells, cell) };
        let of = |fields: [Field; 2]| {
            let own = fields.into_iter().filter(|field| self.is_of_steps(*field));
            own.map(|field| text(self.get(cells, field)))
                .find(|cell| !cell.is_empty())
                .unwrap_or_default()
        };
        let mut actions = self.step_columns.iter().filter_map(|&at| cells.get(at));
        let action = actions.find(|cell| !cell.is_empty()).map_or("", String::as_str);
        let expectations = self.series(cells, Field::Expected);
        let is_numbered = !self.get(cells, Field::StepNumber).is_empty();
        let step = StepText {
            action: self.series(cells, Field::Steps).unwrap_or_else(|| text(action)),
            is_stepwise: is_numbered || self.has(Field::StepExpected) || expectations.is_some(),
            expected: expectations.unwrap_or_else(|| of([Field::StepExpected, Field::Expected])),
            data: of([Field::StepData, Field::TestData]),
            is_one_step: is_numbered || self.is_native,
        };
        [&step.action, &step.expected, &step.data]
            .iter()
            .any(|text| !text.is_empty())
            .then_some(step)
    }
}

/// Qase's `1. "Open\nthe page"`, under which `1.1. "…"` is a nested step.
fn unquote(cell: &str) -> String {
    let line = |line: &str| {
        let (label, quoted) = line.split_once(' ')?;
        let inner = quoted.strip_prefix('"')?.strip_suffix('"')?;
        let text = serde_json::from_str(quoted).unwrap_or_else(|_| inner.replace("\\n", "\n"));
        Some(match numbering::marker(label) {
            Some((number, "")) => item(number, &text),
            _ if text.is_empty() => text,
            _ => format!("    - {text}"),
        })
    };
    markdown::join(cell.lines().map(|text| line(text).unwrap_or_else(|| text.into())))
}

/// The Steps field of an Azure work item: XML with two strings of HTML for each step.
fn azure_steps(xml: &str) -> String {
    let step = |(element, number): (&str, usize)| {
        let mut strings = element.split("<parameterizedString").skip(1).map(|string| {
            let inner = string.split_once('>').and_then(|(_, rest)| rest.split('<').next());
            html::to_text(&html_escape::decode_html_entities(inner.unwrap_or_default()))
        });
        let action = strings.next().unwrap_or_default();
        let expected =
            strings.find(|text| !text.is_empty()).map(|text| format!("\nExpected: {text}"));
        item(number, &(action + &expected.unwrap_or_default()))
    };
    markdown::join(xml.split("<step ").skip(1).zip(1..).map(step))
}
