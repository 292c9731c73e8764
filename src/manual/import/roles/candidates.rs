//! The columns of one table while their fields are being settled.

use super::profile::Profile;
use crate::manual::import::field::Field;
use crate::manual::import::reading::{self, Basis, Column};
use crate::manual::import::vocabulary::{Meaning, fold};

/// What the columns are those of.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Setting {
    /// Each row is a case, or a further step of one.
    Cases,
    /// It is testdeck's own export, whose headers are the names of fields.
    Export,
    /// Each row is a step of one case.
    Steps,
    /// They are the labels of a document's cases, whose headings are their titles.
    Labels,
    /// They are the labels of cases that have no heading to take a title from.
    LabelsWithTitle,
}

impl Setting {
    pub fn is_labels(self) -> bool {
        matches!(self, Self::Labels | Self::LabelsWithTitle)
    }

    pub fn needs_title(self) -> bool {
        matches!(self, Self::Cases | Self::Export | Self::LabelsWithTitle)
    }
}

pub struct Candidate {
    pub name: String,
    pub profile: Profile,
    pub meaning: Meaning,
    pub basis: Basis,
    /// This is its number among columns such as `Step 1` and `Step 2`.
    pub series: Option<usize>,
    /// It might as well hold this field, which another column got by its place.
    pub could_be: Option<Field>,
}

impl Candidate {
    pub fn new<'a>(name: &str, cells: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            name: name.into(),
            profile: Profile::of(cells),
            meaning: Meaning::of(Field::Custom),
            basis: Basis::Unknown,
            series: None,
            could_be: None,
        }
    }

    /// A stand-in for steps or expectations that stand under no label, to show their place.
    pub fn unlabelled<'a>(field: Field, cells: impl IntoIterator<Item = &'a str>) -> Self {
        Self { meaning: Meaning::of(field), basis: Basis::Header, ..Self::new("", cells) }
    }

    pub fn field(&self) -> Field {
        self.meaning.field
    }

    /// Whether it has values, and nothing has said yet what they are.
    pub fn is_open(&self) -> bool {
        self.basis == Basis::Unknown && !self.profile.is_empty()
    }

    pub fn assign(&mut self, field: Field, basis: Basis) {
        self.meaning = Meaning::of(field);
        self.basis = basis;
    }

    pub fn reopen(&mut self) {
        self.assign(Field::Custom, Basis::Unknown);
    }
}

pub struct Candidates {
    pub all: Vec<Candidate>,
    pub setting: Setting,
    /// This says what is unclear, and which option settles it.
    pub question: Option<String>,
}

impl Candidates {
    pub fn positions(&self, test: impl Fn(&Candidate) -> bool) -> Vec<usize> {
        (0..self.all.len()).filter(|at| test(&self.all[*at])).collect()
    }

    pub fn has(&self, field: Field) -> bool {
        self.all.iter().any(|candidate| candidate.field() == field)
    }

    /// The first column that has values of this field, or was chosen for it.
    pub fn used_for(&self, test: impl Fn(Field) -> bool) -> Option<usize> {
        self.all.iter().position(|candidate| {
            test(candidate.field())
                && (!candidate.profile.is_empty() || candidate.basis == Basis::Chosen)
        })
    }

    pub fn steps(&self) -> Option<usize> {
        self.used_for(|field| field == Field::Steps)
    }

    pub fn expectation(&self) -> Option<usize> {
        self.used_for(Field::is_expectation)
    }

    /// The field's columns, best first. One that is hardly used yields to one that is.
    pub fn ranked(&self, field: Field) -> Vec<usize> {
        let mut found = self.positions(|candidate| candidate.field() == field);
        found.sort_by_key(|at| {
            let Candidate { profile, meaning, basis, .. } = &self.all[*at];
            let is_hardly_used = profile.filled() * 30 <= profile.cells().len();
            (*basis != Basis::Chosen, is_hardly_used, meaning.rank)
        });
        found
    }

    pub fn ask(&mut self, question: String) {
        self.question.get_or_insert(question);
    }

    pub fn column(&self, position: usize) -> Column {
        let Candidate { name, profile, meaning, basis, could_be, .. } = &self.all[position];
        let has_namesake = self.all[..position].iter().any(|earlier| earlier.name == *name);
        let reference = if has_namesake || fold(name).is_empty() {
            reading::letter_of(position)
        } else {
            crate::base::text::one_line(name)
        };
        let first = profile.values().next().unwrap_or_default();
        let sample = crate::base::text::shortened(first, reading::SAMPLE_CHARS);
        Column {
            name: name.clone(),
            field: meaning.field,
            basis: *basis,
            reference,
            sample,
            position,
            is_front_matter: false,
            could_be: could_be.filter(|_| *basis != Basis::Chosen),
        }
    }

    /// The columns that have a name or values, as a list for a message.
    pub fn listed(&self) -> String {
        let used = self.positions(|column| !column.name.is_empty() || !column.profile.is_empty());
        let references = Vec::from_iter(used.into_iter().map(|at| self.column(at).reference));
        reading::listed(references.iter().map(String::as_str))
    }
}
