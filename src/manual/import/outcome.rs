//! Checking what a reader has made of a file: cases must not lose their steps unnoticed.

use std::collections::{BTreeMap, BTreeSet};

use super::draft::{Draft, has_expectation};
use super::field::Field;
use super::reading::{Basis, Column, Reading};
use super::roles::profile;
use crate::base::text;

const NAMED_CASES: usize = 3;

/// The text that the case has under a column's name, and not in any field.
fn stray_text<'a>(draft: &'a Draft, label: &str) -> Option<&'a str> {
    let section = draft.case.other_sections.iter().find(|section| section.heading == label);
    let custom = draft.case.custom.get(label).and_then(|value| value.as_str());
    custom.or(section.map(|section| &*section.text)).filter(|text| profile::words(text) >= 3.0)
}

fn unchecked(reading: &Reading) -> impl Iterator<Item = &Draft> {
    reading.drafts.iter().filter(|draft| !draft.is_checked)
}

fn some_of(drafts: &[&Draft]) -> String {
    let origins = Vec::from_iter(drafts.iter().take(NAMED_CASES).map(|draft| draft.place()));
    let more = if drafts.len() > NAMED_CASES { " and more" } else { "" };
    format!("{}{more}", origins.join(", "))
}

pub fn check(reading: &mut Reading) {
    let lacks_steps = |draft: &Draft| draft.case.steps.is_empty();
    check_field(reading, Field::Steps, "steps", lacks_steps);
    check_field(reading, Field::Expected, "expected result", |draft| !has_expectation(&draft.case));

    let is_prose = |text: &str| profile::words(text) >= 8.0;
    let left_out = reading.left_out.iter().filter(|row| is_prose(&row.text)).count();
    let lacking = Vec::from_iter(unchecked(reading).filter(|draft| lacks_steps(draft)));
    if left_out > 0 && !lacking.is_empty() {
        let cases = text::counted(lacking.len(), "case");
        let places = some_of(&lacking);
        reading.warnings.push(format!(
            "there are no steps in {cases} ({places}), and text was left out; look whether it belongs to them"
        ));
    }
    warn_of_priorities(reading);
    warn_of_rivals(reading);
}

/// If most cases lack the field while one column has prose for them, the user has to decide.
fn check_field(reading: &mut Reading, field: Field, name: &str, lacks: impl Fn(&Draft) -> bool) {
    let lacking = Vec::from_iter(unchecked(reading).filter(|draft| lacks(draft)));
    let with_prose = |column: &Column| {
        let label = column.label();
        let own = lacking.iter().filter(|draft| stray_text(draft, &label).is_some());
        (column.clone(), Vec::from_iter(own.copied()))
    };
    let unknown = reading.columns().filter(|column| column.basis == Basis::Unknown);
    let suspects = unknown.filter(|column| !column.is_front_matter).map(with_prose);
    let Some((column, drafts)) = suspects.max_by_key(|(_, drafts)| drafts.len()) else { return };
    if drafts.is_empty() {
        return;
    }

    let cases = text::counted(drafts.len(), "case");
    let finding = format!(
        "{cases} ({}) would have no {name}, while the text of `{}` goes to custom",
        some_of(&drafts),
        column.label()
    );
    let remedy = column.option_for(field);
    if drafts.len() * 2 > unchecked(reading).count() {
        let accept = column.option_for(Field::Custom);
        reading.ask(format!("{finding}; use it with {remedy}, or keep it so with {accept}"));
    } else {
        reading.warnings.push(format!("{finding}; {remedy} would use it"));
    }
}

fn warn_of_rivals(reading: &mut Reading) {
    let warning = |column: &Column| {
        let field = column.could_be?;
        let name = if field == Field::Title { "title" } else { "expected result" };
        Some(format!(
            "`{}` could also be the {name}; if it is, add {}",
            column.label(),
            column.option_for(field)
        ))
    };
    let warnings = BTreeSet::from_iter(reading.columns().filter_map(warning));
    reading.warnings.extend(warnings);
}

fn warn_of_priorities(reading: &mut Reading) {
    let mut counts = BTreeMap::<&str, usize>::new();
    for unknown in unchecked(reading).filter_map(|draft| draft.unknown_priority.as_deref()) {
        *counts.entry(unknown).or_default() += 1;
    }
    let total = counts.values().sum();
    if total > 0 {
        let names = super::reading::listed(counts.into_keys().take(NAMED_CASES));
        let cases = text::counted(total, "case");
        reading.warnings.push(format!(
            "the priority of {cases} is none that testdeck knows, such as {names}; it counts as \
             medium, and is kept under custom"
        ));
    }
}
