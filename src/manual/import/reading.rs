//! What one file gave: its cases, how its columns were read, and what was left out.

use serde::Serialize;

use super::draft::Draft;
use super::field::Field;
use super::vocabulary::fold;
use crate::base::platform::programs;
use crate::base::text;

const QUOTED_CHARS: usize = 200;
pub const SAMPLE_CHARS: usize = 80;
const LETTERS: usize = 26;

/// Why a column has its field.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// A person or an agent has said so, now or at an earlier import.
    Chosen,
    Header,
    Cells,
    /// Only its place among the other columns speaks for it.
    Place,
    /// Nothing says what it holds, so it is kept under `custom`.
    Unknown,
}

/// A column of a sheet, or a label that the cases of a form or a document have.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Column {
    /// It is empty where a sheet has no header.
    pub name: String,
    pub field: Field,
    pub basis: Basis,
    /// This is how `--map` names it: by its name or, where that is not enough, by its letter.
    pub reference: String,
    /// This is its first value, shortened.
    pub sample: String,
    #[serde(skip)]
    pub(super) position: usize,
    /// Such a key says something about its case, and is never taken for its steps.
    #[serde(skip)]
    pub(super) is_front_matter: bool,
    /// It might as well hold this field, which another column got by its place.
    #[serde(skip)]
    pub(super) could_be: Option<Field>,
}

/// A spreadsheet's letter for the column or, past Z, its number.
pub fn letter_of(position: usize) -> String {
    match ('A'..='Z').nth(position) {
        Some(letter) => letter.into(),
        None => (position + 1).to_string(),
    }
}

/// The position that a spreadsheet's letter or a number from 1 stands for.
pub fn position_of(reference: &str) -> Option<usize> {
    let by_letter = (0..LETTERS).find(|position| letter_of(*position) == reference);
    by_letter.or_else(|| reference.parse::<usize>().ok()?.checked_sub(1))
}

impl Column {
    /// What the column is called in messages, and under `custom`.
    pub fn label(&self) -> String {
        text::non_blank(text::one_line(&self.name))
            .unwrap_or_else(|| format!("Column {}", self.position + 1))
    }

    pub(super) fn answers_to(&self, reference: &str) -> bool {
        let has_name = !self.name.is_empty() && fold(&self.name) == fold(reference);
        has_name || position_of(reference) == Some(self.position)
    }

    /// The option that gives this column a field, as it is typed in a shell.
    pub(super) fn option_for(&self, field: Field) -> String {
        format!("--map {}={}", field.name(), programs::quote(&self.reference))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Mapping {
    /// It is empty where the file has no tabs.
    pub tab: String,
    pub columns: Vec<Column>,
}

impl Mapping {
    fn has_same_fields(&self, other: &Self) -> bool {
        let is_same = |(one, other): (&Column, &Column)| {
            one.reference == other.reference && one.field == other.field
        };
        self.tab == other.tab
            && self.columns.len() == other.columns.len()
            && self.columns.iter().zip(&other.columns).all(is_same)
    }
}

#[derive(Debug, Serialize)]
pub struct LeftOut {
    pub origin: String,
    pub reason: String,
    pub text: String,
}

#[derive(Debug, Default, Serialize)]
pub struct Reading {
    pub file: String,
    /// This counts the rows, lines or other `unit`s that are not blank.
    pub rows: usize,
    pub unit: &'static str,
    pub cases: usize,
    pub mappings: Vec<Mapping>,
    pub left_out: Vec<LeftOut>,
    #[serde(skip)]
    pub(super) drafts: Vec<Draft>,
    #[serde(skip)]
    pub(super) warnings: Vec<String>,
    /// Each says what is unclear, and which option settles it.
    #[serde(skip)]
    pub(super) questions: Vec<String>,
}

impl Reading {
    pub(super) fn of(file: &str) -> Self {
        Self { file: file.into(), unit: "row", ..Self::default() }
    }

    pub(super) fn add_if_titled(&mut self, draft: Draft) {
        if draft.case.title.is_empty() {
            let first_step = draft.case.steps.first().map(|step| &step.action);
            self.leave_out(
                draft.origin,
                "it has no title",
                first_step.unwrap_or(&draft.case.key.id),
            );
        } else {
            self.drafts.push(draft);
        }
    }

    pub(super) fn leave_out(&mut self, origin: String, reason: &str, text: &str) {
        let text = text::shortened(text, QUOTED_CHARS);
        self.left_out.push(LeftOut { origin, reason: reason.into(), text });
    }

    pub(super) fn ask(&mut self, question: String) {
        if !self.questions.contains(&question) {
            self.questions.push(question);
        }
    }

    /// Columns with neither a name nor a value are not worth showing.
    pub(super) fn note_mapping(&mut self, tab: &str, columns: &[Column]) {
        let is_used = |column: &&Column| !column.name.is_empty() || !column.sample.is_empty();
        let columns = Vec::from_iter(columns.iter().filter(is_used).cloned());
        let mapping = Mapping { tab: tab.into(), columns };
        let is_known = self.mappings.iter().any(|known| known.has_same_fields(&mapping));
        if !is_known && !mapping.columns.is_empty() {
            self.mappings.push(mapping);
        }
    }

    pub fn columns(&self) -> impl Iterator<Item = &Column> {
        self.mappings.iter().flat_map(|mapping| &mapping.columns)
    }
}

/// The columns' names as a list for a message.
pub fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let quote = |name| format!("`{}`", text::shortened(name, 40));
    Vec::from_iter(names.into_iter().take(40).map(quote)).join(", ")
}
