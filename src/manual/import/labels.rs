//! Cases that are written as labelled passages, on a form or in a document.

use std::collections::HashMap;

use super::draft::Draft;
use super::field::Field;
use super::numbering;
use super::options::Options;
use super::reading::{Basis, Column, Reading};
use super::roles::{self, Candidate, SAMPLED_ROWS, Setting};
use super::steps::{self, Extent, StepText};
use super::vocabulary;
use crate::services::formats::markdown;

/// Where a label stands.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Stance {
    #[default]
    Beside,
    Above,
    Heading,
}

#[derive(Debug, Clone, Default)]
pub struct Passage {
    /// It is empty for text under no label.
    pub label: String,
    pub stance: Stance,
    pub text: String,
    /// The structure may settle what it holds, whatever its label.
    pub field: Option<Field>,
    /// It stands under a label such as `Step 2`.
    pub is_numbered_step: bool,
    /// A table has given these steps.
    pub steps: Vec<StepText>,
}

impl Passage {
    pub fn beside(label: &str, text: &str) -> Self {
        Self { label: label.into(), text: text.into(), ..Self::default() }
    }

    pub fn unlabelled(field: Field, text: String) -> Self {
        Self { field: Some(field), text, ..Self::default() }
    }

    pub fn table(steps: Vec<StepText>) -> Self {
        let text = markdown::join(steps.iter().zip(1..).map(|(step, number)| step.written(number)));
        Self { steps, ..Self::unlabelled(Field::Steps, text) }
    }

    /// What it has in common with the like passages of other cases.
    fn kind(&self) -> String {
        match self.field {
            Some(field) => format!("={}", field.name()),
            None => vocabulary::stem(&self.label),
        }
    }
}

pub struct Labels {
    columns: Vec<Column>,
    /// This is the position of each kind of passage among the columns.
    positions: HashMap<String, usize>,
    question: Option<String>,
    is_of_one_case: bool,
}

/// One passage of each kind, in the order in which the cases have them.
fn kinds<'a>(cases: &[&'a [Passage]]) -> Vec<(String, &'a Passage)> {
    let mut kinds: Vec<(String, &Passage)> = Vec::new();
    for passages in cases {
        let mut next = 0;
        for passage in *passages {
            let kind = passage.kind();
            match kinds.iter().position(|(known, _)| *known == kind) {
                Some(known) => next = known,
                None => kinds.insert(next, (kind, passage)),
            }
            next += 1;
        }
    }
    kinds
}

/// Reads each kind of passage as a column of a table that has a row for each case.
pub fn infer(cases: &[&[Passage]], setting: Setting, options: &Options) -> Labels {
    let sample = &cases[..cases.len().min(SAMPLED_ROWS)];
    let kinds = kinds(sample);
    let candidate = |(kind, first): &(String, &Passage)| {
        let cell = |passages: &&[Passage]| {
            let own = passages.iter().filter(|passage| passage.kind() == *kind);
            markdown::join(own.map(|passage| &passage.text))
        };
        let cells = Vec::from_iter(sample.iter().map(cell));
        let cells = cells.iter().map(String::as_str);
        match first.field {
            Some(field) => Candidate::unlabelled(field, cells),
            None => Candidate::new(without_number(&first.label), cells),
        }
    };
    let mut candidates = Vec::from_iter(kinds.iter().map(candidate));
    let has_expectations =
        |passage: &Passage| passage.steps.iter().any(|step| !step.expected.is_empty());
    if sample.iter().copied().flatten().any(has_expectations) {
        candidates.push(Candidate::unlabelled(Field::StepExpected, ["in the table"]));
    }
    let roles = roles::infer(candidates, setting, options);
    let positions = kinds.into_iter().map(|(kind, _)| kind).zip(0..).collect();
    Labels {
        columns: roles.columns,
        positions,
        question: roles.question,
        is_of_one_case: cases.len() == 1,
    }
}

pub fn without_number(label: &str) -> &str {
    label.trim_end_matches(|letter: char| letter.is_ascii_digit() || " .".contains(letter))
}

/// Text of these fields goes on under a caption of its own.
fn is_long(field: Field) -> bool {
    field.is_steps_or_expectation() || matches!(field, Field::Preconditions | Field::TestData)
}

impl Labels {
    fn column_of(&self, passage: &Passage) -> Option<&Column> {
        self.columns.get(*self.positions.get(&passage.kind())?)
    }

    pub fn field_of(&self, passage: &Passage) -> Field {
        let inferred = || self.column_of(passage).map(|column| column.field);
        // A label may first occur after the cases that were sampled.
        let by_name = || vocabulary::exact(&passage.label).map(|meaning| meaning.field);
        let by_name = || by_name().filter(|field| is_long(*field));
        passage.field.or_else(inferred).or_else(by_name).unwrap_or(Field::Custom)
    }

    pub fn note(&self, reading: &mut Reading) {
        let named = self.columns.iter().filter(|column| !column.name.is_empty());
        reading.note_mapping("", &Vec::from_iter(named.cloned()));
        self.question.iter().for_each(|question| reading.ask(question.clone()));
    }

    /// A line that only looked like a label is a caption within the passage before it.
    fn with_captions_put_back(&self, passages: Vec<Passage>) -> Vec<Passage> {
        let mut merged: Vec<Passage> = Vec::new();
        for passage in passages {
            let is_unknown =
                self.column_of(&passage).is_none_or(|column| column.basis == Basis::Unknown);
            let takes_it = |before: &&mut Passage| match passage.stance {
                Stance::Beside => false,
                Stance::Above => is_long(self.field_of(before)),
                Stance::Heading => {
                    self.field_of(before) == Field::Steps
                        && !numbering::split(&passage.text).items.is_empty()
                }
            };
            let before = merged.last_mut().filter(|before| is_unknown && before.steps.is_empty());
            match before.filter(takes_it) {
                Some(before) => {
                    let caption = format!("\n**{}**", passage.label);
                    before.text = markdown::join([&before.text, &caption, &passage.text]);
                }
                None => merged.push(passage),
            }
        }
        merged
    }

    /// A label that no other case shows to be a habit, such as `Windows only`, is part of the text.
    fn is_own_remark(&self, passage: &Passage) -> bool {
        let is_guessed = self.column_of(passage).is_some_and(|column| column.basis == Basis::Place);
        self.is_of_one_case && is_guessed && !passage.label.is_empty()
    }

    /// The title is used if no passage gives one.
    pub fn fill(&self, draft: &mut Draft, title: &str, passages: Vec<Passage>) {
        let passages = self.with_captions_put_back(passages);
        let count = |test: &dyn Fn(&Passage) -> bool| passages.iter().filter(|it| test(it)).count();
        let numbered_steps = count(&|passage| passage.is_numbered_step);
        let alternates = count(&|passage| self.field_of(passage).is_expectation()) > 1;
        let lists =
            count(&|passage| self.field_of(passage) == Field::Steps && !passage.text.is_empty());

        let mut parts: Vec<StepText> = Vec::new();
        for passage in passages {
            let field = self.field_of(&passage);
            let is_of_a_part = numbered_steps > 0 || alternates || lists == 1;
            let open_part = parts
                .last_mut()
                .filter(|part| is_of_a_part && (numbered_steps > 0 || part.extent == Extent::Open));
            match (field, open_part) {
                (Field::Steps, _) if !passage.steps.is_empty() => parts.extend(passage.steps),
                (Field::Steps, _) if passage.is_numbered_step && numbered_steps > 1 => {
                    parts.push(StepText::block(&passage.text));
                }
                (Field::Steps, _) if !passage.text.is_empty() => {
                    parts.push(StepText::open(passage.text));
                }
                (Field::Expected | Field::StepExpected, Some(part)) => {
                    part.expected = markdown::join([&part.expected, &passage.text]);
                }
                (Field::TestData | Field::StepData, Some(part)) if numbered_steps > 0 => {
                    part.data = markdown::join([&part.data, &passage.text]);
                }
                (Field::Custom, _) if passage.stance == Stance::Heading => {
                    draft.add_section(&passage.label, &passage.text);
                }
                (Field::Preconditions | Field::Description, _) if self.is_own_remark(&passage) => {
                    draft.set(
                        field,
                        &passage.label,
                        &format!("**{}:** {}", passage.label, passage.text),
                    );
                }
                (Field::Tags, _) => {
                    draft.set(field, &passage.label, &passage.text.replace('`', ""))
                }
                _ => draft.set(field, &passage.label, &passage.text),
            }
        }
        if draft.case.title.is_empty() {
            draft.case.title = title.into();
        }
        steps::add_to(&mut draft.case, parts);
    }
}
