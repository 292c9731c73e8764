//! Reading a row's cells by what their columns hold.

use lazy_regex::regex;

use super::cells::{Row, filled};
use crate::manual::import::field::Field;
use crate::manual::import::numbering;
use crate::manual::import::options::Options;
use crate::manual::import::reading::{Basis, Column};
use crate::manual::import::roles::{self, Candidate, SAMPLED_ROWS, Setting};
use crate::manual::import::steps::{Extent, StepText};
use crate::manual::import::vocabulary::{self, Meaning, Word};
use crate::services::formats::{html, markdown};

/// The first header of testdeck's own export, whose cells are taken exactly as they are.
pub const NATIVE_ID: &str = "Testdeck ID";

pub struct Layout {
    pub columns: Vec<Column>,
    /// This says what is unclear, and which option settles it.
    pub question: Option<String>,
    pub is_native: bool,
    meanings: Vec<Meaning>,
    /// For each column, this is its number in a series such as `Step 1`, `Step 2`.
    series: Vec<Option<usize>>,
    /// These are the columns with steps, best first. A row's steps are in the first that is filled.
    step_columns: Vec<usize>,
    /// Qase writes each step as a quoted string.
    has_quoted_steps: bool,
}

impl Layout {
    pub fn of<'a>(
        names: &[String],
        body: impl IntoIterator<Item = &'a Row>,
        options: &Options,
        setting: Setting,
    ) -> Self {
        let is_native = names.iter().any(|name| name == NATIVE_ID);
        let mut sample = Vec::from_iter(body.into_iter().take(SAMPLED_ROWS));
        // Among cases, a row of one cell is mostly a heading, which says nothing of its column.
        let is_full = |row: &&Row| filled(&row.cells).count() > 1;
        if setting != Setting::Steps && sample.iter().any(is_full) {
            sample.retain(is_full);
        }
        let candidate = |(at, name): (usize, &String)| {
            let cells = sample.iter().map(|row| row.cells.get(at).map_or("", String::as_str));
            Candidate::new(name, cells)
        };
        let candidates = names.iter().enumerate().map(candidate).collect();
        let roles =
            roles::infer(candidates, if is_native { Setting::Export } else { setting }, options);
        Self {
            columns: roles.columns,
            question: roles.question,
            is_native,
            meanings: roles.meanings,
            series: roles.series,
            step_columns: roles.step_columns,
            has_quoted_steps: names.iter().any(|name| name == "steps_actions"),
        }
    }

    pub fn column_of(&self, field: Field) -> Option<&Column> {
        self.columns.iter().find(|column| column.field == field)
    }

    pub fn has(&self, field: Field) -> bool {
        self.column_of(field).is_some()
    }

    pub fn has_steps(&self) -> bool {
        self.columns.iter().any(|column| column.field.is_steps_or_expectation())
    }

    /// Any table of prose has columns in the places of steps and expectations. This asks for more.
    pub fn has_evident_steps(&self) -> bool {
        let is_evident = |column: &Column| {
            column.field.is_steps_or_expectation() && column.basis != Basis::Place
        };
        self.columns.iter().any(is_evident)
    }

    /// Whether a header or the user says that the rows have titles, as a table of steps has not.
    pub fn has_named_title(&self) -> bool {
        self.columns.iter().zip(&self.meanings).any(|(column, meaning)| {
            matches!(column.basis, Basis::Header | Basis::Chosen)
                && meaning.is_more_than_a_description()
        })
    }

    pub fn has_series(&self) -> bool {
        self.step_columns.iter().any(|at| self.series[*at].is_some())
    }

    pub fn lists_bugs(&self) -> bool {
        let first = self.columns.iter().find(|column| !column.name.is_empty());
        first.is_some_and(|column| vocabulary::is(Word::BugList, &column.name))
    }

    pub fn field_at(&self, at: usize) -> Field {
        self.columns.get(at).map_or(Field::Custom, |column| column.field)
    }

    pub fn label_at(&self, at: usize) -> String {
        self.columns.get(at).map_or_else(|| format!("Column {}", at + 1), Column::label)
    }

    /// The first of the field's cells that is filled, or nothing.
    pub fn get<'a>(&self, cells: &'a [String], field: Field) -> &'a str {
        filled(cells).find(|(at, _)| self.field_at(*at) == field).map_or("", |(_, cell)| cell)
    }

    /// The cell without its markup, unless that is what the row's case is about.
    pub fn text(&self, cells: &[String], cell: &str) -> String {
        let is_about_markup = || cells.iter().any(|other| html::is_about_markup(other));
        if self.is_native {
            cell.into()
        } else if cell.starts_with("<steps ") {
            azure_steps(cell)
        } else if html::has_markup(cell) && (html::has_line_breaks(cell) || !is_about_markup()) {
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
    fn series_of(&self, cells: &[String], field: Field) -> Option<String> {
        let members = filled(cells).filter(|(at, _)| self.field_at(*at) == field);
        let item = |(at, cell): (usize, &str)| {
            Some(numbering::written(self.series[at]?, &self.text(cells, cell)))
        };
        Some(markdown::join(members.filter_map(item))).filter(|list| !list.is_empty())
    }

    pub fn step(&self, cells: &[String]) -> Option<StepText> {
        let text =
            |cell: &str| if self.has_quoted_steps { unquote(cell) } else { self.text(cells, cell) };
        let text_of = |own: Field, plain: Field| {
            let fields = [own, plain].into_iter().filter(|field| self.is_of_steps(*field));
            let mut texts = fields.map(|field| text(self.get(cells, field)));
            let in_one_cell = || texts.find(|cell| !cell.is_empty());
            self.series_of(cells, own).or_else(in_one_cell).unwrap_or_default()
        };
        let mut actions = self.step_columns.iter().filter_map(|&at| cells.get(at));
        let action = actions.find(|cell| !cell.is_empty()).map_or("", String::as_str);
        let extent = if self.is_native || !self.get(cells, Field::StepNumber).is_empty() {
            Extent::OneStep
        } else if self.has(Field::StepExpected) {
            Extent::Stepwise
        } else {
            Extent::Open
        };
        let step = StepText {
            action: self.series_of(cells, Field::Steps).unwrap_or_else(|| text(action)),
            expected: text_of(Field::StepExpected, Field::Expected),
            data: text_of(Field::StepData, Field::TestData),
            extent,
        };
        (!step.is_empty()).then_some(step)
    }

    /// For a table of one case's steps: the row's step, with its other cells under their headers.
    pub fn whole_step(&self, row: &Row) -> Option<StepText> {
        let mut step = self.step(&row.cells).unwrap_or_default();
        for (at, cell) in filled(&row.cells) {
            let field = self.field_at(at);
            if !self.is_of_steps(field) && !matches!(field, Field::StepNumber | Field::Ignore) {
                let labelled = format!("{}: {cell}", self.label_at(at));
                step.action = markdown::join([&step.action, &labelled]);
            }
        }
        (!step.is_empty()).then_some(step)
    }
}

/// Reads Qase's `1. "Open the page"`, under which `1.1. "…"` is a nested step.
fn unquote(cell: &str) -> String {
    let items = regex!(r#"(?ms)^[ \t]*([0-9]+)((?:\.[0-9]+)*)\. ("(?:.*?)")[ \t]*$"#);
    let plain = items.replace_all(cell, |found: &regex::Captures<'_>| {
        let quoted = &found[3];
        let inner = || quoted[1..quoted.len() - 1].replace("\\n", "\n");
        let text: String = serde_json::from_str(quoted).unwrap_or_else(|_| inner());
        match found[1].parse() {
            Ok(number) if found[2].is_empty() => numbering::written(number, &text),
            _ if text.is_empty() => text,
            _ => format!("    - {text}"),
        }
    });
    markdown::join(plain.lines())
}

/// Reads the Steps field of an Azure work item: XML with two strings of HTML for each step.
fn azure_steps(xml: &str) -> String {
    let step = |(element, number): (&str, usize)| {
        let mut strings = element.split("<parameterizedString").skip(1).map(|string| {
            let inner = string.split_once('>').and_then(|(_, rest)| rest.split('<').next());
            html::to_text(&html_escape::decode_html_entities(inner.unwrap_or_default()))
        });
        let action = strings.next().unwrap_or_default();
        let expected = strings.find(|text| !text.is_empty()).unwrap_or_default();
        StepText::one(action, expected).written(number)
    };
    markdown::join(xml.split("<step ").skip(1).zip(1..).map(step))
}
