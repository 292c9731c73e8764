//! What the columns with unknown names hold, by their cells and their place.
//!
//! People write a case from left to right in the order in which it is read: its id and title, what
//! it needs, its steps, and what is expected. Notes and results come last.

use super::candidates::{Candidate, Candidates, Setting};
use super::profile::{Counting, Profile};
use crate::manual::import::field::Field;
use crate::manual::import::numbering;
use crate::manual::import::reading::Basis;
use crate::manual::import::vocabulary::{Meaning, TitleKind};

/// Steps and expectations that are known only by their place must be sentences of this length.
const SENTENCE_WORDS: f64 = 2.5;
/// A later column of lists must have so many more items to be the steps in place of an earlier one.
const MORE_ITEMS: f64 = 0.25;
/// In so many rows, the name of a module would come twice.
const MANY_ROWS: usize = 6;
const MOST_PRIORITIES: usize = 5;

/// Finds ids, the numbers of rows and steps, and priorities.
pub fn find_codes(columns: &mut Candidates) {
    let first_text = columns.all.iter().position(|column| column.profile.is_varied_prose());
    for at in columns.positions(Candidate::is_open) {
        let cells = &columns.all[at].profile;
        let is_leading = first_text.is_none_or(|text| at < text);
        let is_number = cells.mostly(|value| !value.contains(char::is_alphabetic));
        let values = Vec::from_iter(cells.values());
        let never_returns = values.chunk_by(|one, next| one == next).count() == cells.distinct();
        let is_constant = cells.distinct() == 1 && values.len() > 1 && at > 0;

        // `K-1` and `K-2` read like priorities, but those are few, repeat, and have one column.
        let are_keys = at == 0
            && cells.has_ids()
            && (cells.distinct() == values.len()
                || cells.distinct() > MOST_PRIORITIES
                || columns.has(Field::Priority));

        let field = match cells.counting() {
            _ if cells.has_priorities() && !are_keys => Field::Priority,
            // A label's one value may as well be a version.
            _ if columns.setting.is_labels() && cells.distinct() < 2 => continue,
            Some(_) if columns.setting == Setting::Steps => Field::StepNumber,
            Some(Counting::Restarting) if !is_leading || follows_a_cases_id(columns, at) => {
                Field::StepNumber
            }
            Some(Counting::Rising) if is_leading && is_number => Field::Number,
            Some(Counting::Rising) if !is_leading && is_one_case(columns) && values[0] == "1" => {
                Field::StepNumber
            }
            _ if is_leading && cells.has_ids() && never_returns && !is_constant => Field::Id,
            _ => continue,
        };
        if !columns.has(field) {
            columns.all[at].assign(field, Basis::Cells);
        }
    }
}

/// Whether an earlier column of ids is filled just where this one begins to count.
fn follows_a_cases_id(columns: &Candidates, at: usize) -> bool {
    let numbers = columns.all[at].profile.cells();
    let begins_with_one = |column: &Candidate| {
        let mut rows = column.profile.cells().iter().zip(numbers);
        rows.all(|(id, number)| id.is_empty() != (numbering::step_number(number) == Some(1)))
    };
    columns.all[..at]
        .iter()
        .filter(|column| matches!(column.field(), Field::Id | Field::Number))
        .any(begins_with_one)
}

/// A sheet in Arabic or Hebrew may be saved as it looks, with the rows' numbers in its last column.
pub fn is_mirrored(columns: &Candidates) -> bool {
    let is_right_to_left =
        |value: &str| value.contains(|letter| ('\u{590}'..='\u{6ff}').contains(&letter));
    let [first, .., last] = &columns.all[..] else { return false };
    first.profile.is_prose()
        && first.profile.mostly(is_right_to_left)
        && (last.profile.has_ids() || last.profile.counting().is_some())
}

/// Whether the first text of the table is one title for all of its rows.
fn is_one_case(columns: &Candidates) -> bool {
    let first_text = columns.all.iter().find(|column| column.profile.is_prose());
    first_text
        .is_some_and(|column| column.profile.distinct() == 1 && column.profile.cells().len() > 1)
}

/// The rows that begin a case, where its steps take a row each.
fn first_rows(columns: &Candidates) -> Option<Vec<usize>> {
    let cells_of = |field| Some(columns.all[columns.used_for(|own| own == field)?].profile.cells());
    if let Some(ids) = cells_of(Field::Id) {
        let begins = |row: &usize| !ids[*row].is_empty() && ids[..*row].last() != Some(&ids[*row]);
        return Some((0..ids.len()).filter(begins).collect());
    }
    let numbers = cells_of(Field::StepNumber)?;
    let begins = |row: &usize| numbering::step_number(&numbers[*row]).is_none_or(|step| step == 1);
    Some((0..numbers.len()).filter(begins).collect())
}

/// The column's cells, once for each case.
fn per_case(columns: &Candidates, at: usize) -> Profile {
    let cells = &columns.all[at].profile;
    let rows = first_rows(columns).filter(|_| !columns.setting.is_labels());
    cells.in_rows(&rows.unwrap_or_else(|| (0..cells.cells().len()).collect()))
}

fn most_filled(columns: &Candidates) -> usize {
    columns.all.iter().map(|column| column.profile.filled()).max().unwrap_or(0)
}

/// Numbered lines are the steps. Preconditions and expectations may be numbered too.
pub fn find_listed_steps(columns: &mut Candidates) {
    if columns.steps().is_some() {
        return;
    }
    let expectation = columns.expectation();
    let least_filled = if columns.setting.is_labels() { most_filled(columns) / 3 } else { 0 };
    let mut lists = columns.positions(|column| {
        let is_vague = matches!(column.field(), Field::Description | Field::TestData);
        (column.is_open() || (is_vague && column.basis == Basis::Header))
            && column.profile.filled() >= least_filled
            && column.profile.has_lists()
    });
    if lists.iter().any(|at| expectation.is_none_or(|expectation| *at < expectation)) {
        lists.retain(|at| expectation.is_none_or(|expectation| *at < expectation));
    }

    let can_be_followed = |at: usize| expectation.is_some() || !texts_after(columns, at).is_empty();
    let items = |at: usize| columns.all[at].profile.mean_items();
    let better = |best: usize, next: usize| {
        if items(next) > items(best) + MORE_ITEMS && can_be_followed(next) { next } else { best }
    };
    if let Some(best) = lists.into_iter().reduce(better) {
        columns.all[best].assign(Field::Steps, Basis::Cells);
    }
}

/// The columns after this one that have text for most cases, and could be expectations.
fn texts_after(columns: &Candidates, before: usize) -> Vec<usize> {
    let cases = per_case(columns, before).filled();
    let is_text = |column: &Candidate| {
        let is_vague = matches!(column.field(), Field::Result | Field::Description);
        (column.is_open() || (is_vague && column.basis == Basis::Header))
            && (column.profile.is_varied_prose() || column.profile.has_lists())
            && column.profile.filled() * 2 >= cases
    };
    columns.positions(is_text).into_iter().filter(|at| *at > before).collect()
}

/// The columns of unknown prose that are left once the title has its own.
fn free_texts(columns: &Candidates) -> Vec<usize> {
    let mut texts = columns.positions(|column| {
        column.is_open() && column.profile.is_varied_prose() && !column.profile.is_data()
    });
    if !columns.setting.needs_title() {
        return texts;
    }
    let mut open = columns.positions(Candidate::is_open).into_iter();
    let first_title = || open.find(|at| per_case(columns, *at).has_clear_titles());
    let title = columns.used_for(|field| field == Field::Title).or_else(first_title);
    texts.retain(|at| title.is_some_and(|title| *at > title));
    texts
}

/// Without numbered lines, the steps are the prose just before the expectation.
pub fn find_steps_by_place(columns: &mut Candidates) {
    if columns.steps().is_some() {
        return;
    }
    let mut texts = free_texts(columns);
    let least_filled = most_filled(columns) / 2;
    let named_result = columns.used_for(|field| field == Field::Result);
    if let Some(expectation) = columns.expectation().or(named_result) {
        texts.retain(|at| *at < expectation && columns.all[*at].profile.filled() >= least_filled);
        if let Some(steps) = texts.last().copied().or_else(|| terse_steps(columns, expectation)) {
            columns.all[steps].assign(Field::Steps, Basis::Place);
        }
        return;
    }

    drop_notes_and_results(columns, &mut texts);
    if let [expectation] = texts[..]
        && let Some(steps) = terse_steps(columns, expectation)
    {
        return columns.all[steps].assign(Field::Steps, Basis::Place);
    }
    let has_preconditions = columns.used_for(|field| field == Field::Preconditions).is_some();
    let is_sentences = |at: &usize| columns.all[*at].profile.mean_words() >= SENTENCE_WORDS;
    let (steps, expectation) = match texts[..] {
        [steps] if columns.setting == Setting::Steps => (steps, None),
        [steps, expectation, ..] if columns.setting == Setting::Steps => (steps, Some(expectation)),
        [steps, expectation] => (steps, Some(expectation)),
        [_, steps, expectation] if !has_preconditions => (steps, Some(expectation)),
        _ => return,
    };
    let are_sentences = match expectation {
        Some(expectation) if columns.setting == Setting::Steps => {
            is_sentences(&steps) || is_sentences(&expectation)
        }
        _ => is_sentences(&steps) && expectation.iter().all(is_sentences),
    };
    if are_sentences {
        columns.all[steps].assign(Field::Steps, Basis::Place);
    }
}

/// One case has too few steps to show that they are prose. Brief ones stand before their outcome.
fn terse_steps(columns: &Candidates, expectation: usize) -> Option<usize> {
    let is_terse = |column: &Candidate| column.is_open() && column.profile.has_terse_phrases();
    let found = columns.all[..expectation].iter().rposition(is_terse);
    found.filter(|_| columns.setting == Setting::Steps)
}

/// Notes are written for few cases, and actual results repeat the expected ones.
fn drop_notes_and_results(columns: &Candidates, texts: &mut Vec<usize>) {
    while let [.., before, last] = texts[..] {
        let earlier = &columns.all[before].profile;
        let cells = &columns.all[last].profile;
        let is_sparse = cells.filled() * 4 < earlier.filled() * 3;
        if texts.len() < 3 || !(is_sparse || cells.resembles(earlier)) {
            break;
        }
        texts.pop();
    }
}

/// The prose after the steps is the expectation. Test data may stand between the two.
pub fn find_expectation(columns: &mut Candidates) {
    let Some(steps) = columns.steps().filter(|_| columns.expectation().is_none()) else { return };
    let mut texts = texts_after(columns, steps);
    texts.retain(|at| !columns.all[*at].profile.is_data());
    let Some(&first) = texts.first() else { return };

    if let Some(&second) = texts.get(1) {
        let one = &columns.all[first].profile;
        let other = &columns.all[second].profile;
        let is_much_shorter = one.mean_words() < other.mean_words() * 0.6;
        let has_numbers = |cells: &Profile| {
            cells.values().all(|value| value.contains(|c: char| c.is_ascii_digit()))
        };
        let is_like_data = is_much_shorter
            || (has_numbers(one)
                && !other.mostly(|value| value.contains(|c: char| c.is_ascii_digit())));
        let is_rival = other.filled() >= one.filled() && !other.resembles(one);
        // Actual results are missing where a case was not run, and expected ones never are.
        if is_rival && (is_like_data || other.filled() > one.filled()) {
            let [one, other] = [first, second].map(|at| columns.column(at));
            columns.ask(format!(
                "both `{}` and `{}` could be the expected result; name one, as in {}",
                one.reference,
                other.reference,
                other.option_for(Field::Expected)
            ));
        } else if is_rival && columns.setting == Setting::Cases {
            columns.all[second].could_be = Some(Field::Expected);
        }
    }
    columns.all[first].assign(Field::Expected, Basis::Place);

    let is_data = |column: &&mut Candidate| column.is_open() && column.profile.is_data();
    if !columns.has(Field::TestData)
        && let Some(data) = columns.all[steps..first].iter_mut().find(is_data)
    {
        data.assign(Field::TestData, Basis::Place);
    }
}

/// The title is short text that hardly repeats, and it comes before the steps if it can.
pub fn find_title(columns: &mut Candidates) {
    if columns.has(Field::Title) || !columns.setting.needs_title() {
        return;
    }
    let body = columns.steps().or(columns.expectation()).unwrap_or(usize::MAX);
    let open = columns.positions(Candidate::is_open).into_iter();
    let mut titles = Vec::from_iter(open.map(|at| (at, per_case(columns, at))));
    titles.retain(|(at, cells)| {
        let is_in_place = *at < body || (cells.is_prose() && !columns.setting.is_labels());
        is_in_place && cells.could_be_titles()
    });

    let fullest = titles.iter().filter(|(at, _)| *at < body).map(|(_, cells)| cells.filled()).max();
    let unfitness = |(at, cells): &&(usize, Profile)| {
        let has_gaps = cells.filled() * 10 < fullest.unwrap_or(0) * 9;
        let is_like_modules = cells.mean_words() < 1.5
            && (cells.filled() < MANY_ROWS || cells.distinct() < cells.filled());
        (*at > body, has_gaps, !cells.has_clear_titles(), is_like_modules)
    };
    if let Some((at, _)) = titles.iter().min_by_key(unfitness) {
        let never_repeats =
            |cells: &Profile| cells.filled() > 1 && cells.distinct() == cells.filled();
        if let Some((rival, _)) =
            titles.iter().find(|(other, cells)| other < at && never_repeats(cells))
        {
            columns.all[*rival].could_be = Some(Field::Title);
        }
        // In a document, a heading is still the better title.
        columns.all[*at].meaning = Meaning::title(TitleKind::Summary);
        columns.all[*at].basis = Basis::Cells;
    }
}

/// Before the title stands the suite, and between it and the steps what the tester needs first.
pub fn find_surroundings(columns: &mut Candidates) {
    let Some(body) = columns.steps().or(columns.expectation()) else { return };
    let title = columns.used_for(|field| field == Field::Title).filter(|title| *title < body);

    let has_suite = columns.has(Field::Suite) || columns.has(Field::SuitePath);
    if let Some(title) = title.filter(|_| !has_suite && !columns.setting.is_labels()) {
        let before = columns.positions(Candidate::is_open).into_iter().filter(|at| *at < title);
        for at in Vec::from_iter(before.filter(|at| per_case(columns, *at).has_groups())) {
            columns.all[at].assign(Field::Suite, Basis::Cells);
        }
    }

    let mut texts = columns.positions(|column| {
        let is_text = column.profile.is_prose() || column.profile.has_lists();
        column.is_open() && is_text && !column.profile.is_data()
    });
    texts.retain(|at| *at < body && title.is_none_or(|title| *at > title));
    for at in texts.into_iter().rev() {
        let cells = &columns.all[at].profile;
        let repeats_title = title.is_some_and(|title| cells.resembles(&columns.all[title].profile));
        if !columns.has(Field::Preconditions) && !repeats_title {
            columns.all[at].assign(Field::Preconditions, Basis::Place);
        } else if !columns.has(Field::Description) && cells.is_varied_prose() {
            columns.all[at].assign(Field::Description, Basis::Place);
        }
    }
}
