//! What the columns' names say, as far as their cells bear it out, and what the user has chosen.

use std::collections::HashMap;

use lazy_regex::regex_captures;

use super::candidates::{Candidate, Candidates, Setting};
use super::profile::{self, Profile};
use crate::manual::import::field::Field;
use crate::manual::import::numbering;
use crate::manual::import::options::Options;
use crate::manual::import::reading::{self, Basis};
use crate::manual::import::vocabulary::{self, Meaning, TitleKind, fold};

/// An id under a header for titles yields to any under a header for ids.
const LAST_RANK: usize = 999;

fn is_step_number(value: &str) -> bool {
    value.chars().all(|letter| letter.is_ascii_digit() || letter == '.')
        || numbering::marker(value).is_some_and(|(_, rest)| rest.is_empty())
}

/// A header can have two meanings, which the values under it tell apart.
fn meaning(name: &str, cells: &Profile) -> Option<Meaning> {
    let meaning = vocabulary::meaning(name)?;
    let has_verdicts = || cells.mostly(profile::is_verdict);
    let field = match meaning.field {
        Field::Steps if cells.mostly(is_step_number) => Field::StepNumber,
        Field::StepNumber if cells.mostly(|value| value.len() > 11) => Field::Steps,
        Field::Title if !meaning.is_a_name() && cells.has_ids() => {
            return Some(Meaning { rank: LAST_RANK, ..Meaning::of(Field::Id) });
        }
        Field::Id if cells.mostly(|value| profile::words(value) >= 3.0) => return None,
        Field::Result | Field::Status if cells.is_empty() || has_verdicts() => Field::Ignore,
        Field::StepExpected if fold(name) == "stepresult" && has_verdicts() => Field::Ignore,
        Field::Status => Field::Custom,
        field => field,
    };
    Some(Meaning { field, ..meaning })
}

pub fn read_names(columns: &mut Candidates) {
    let is_export = columns.setting == Setting::Export;
    for column in &mut columns.all {
        let own_field = Field::named(&column.name).ok().filter(|_| is_export);
        let known = own_field.map(Meaning::of).or_else(|| meaning(&column.name, &column.profile));
        if let Some(meaning) = known {
            column.meaning = meaning;
            column.basis = Basis::Header;
        }
    }
}

/// A choice that names no column of this table may be meant for another.
pub fn apply_choices(columns: &mut Candidates, options: &Options) {
    let position = |wanted: &str| {
        let has_name =
            |column: &Candidate| !column.name.is_empty() && fold(&column.name) == fold(wanted);
        let by_letter = reading::position_of(wanted).filter(|at| *at < columns.all.len());
        columns.all.iter().position(has_name).or(by_letter.filter(|_| !columns.setting.is_labels()))
    };
    let choices = options.map.iter().filter_map(|(field, name)| Some((*field, position(name)?)));
    let choices = Vec::from_iter(choices);

    // Other titles stay, since `choose_title` has a use for them.
    let is_displaced = |field: Field| {
        let is_chosen = choices.iter().any(|(chosen, _)| *chosen == field);
        is_chosen && field != Field::Title && !field.takes_many_columns()
    };
    if !columns.setting.is_labels() {
        for column in columns.all.iter_mut().filter(|column| is_displaced(column.field())) {
            column.assign(Field::Custom, Basis::Header);
        }
    }
    for (field, at) in &choices {
        columns.all[*at].assign(*field, Basis::Chosen);
    }

    let chosen_steps = columns.positions(|column| column.field() == Field::Steps);
    let is_series = chosen_steps.len() > 1 && is_displaced(Field::Steps);
    if is_series && !columns.setting.is_labels() {
        for (at, number) in chosen_steps.into_iter().zip(1..) {
            columns.all[at].series = Some(number);
        }
    }
}

/// Finds `Step 1`, `Expected 1`, `Step 2` and so on. Under unknown words, the first are the steps.
pub fn find_series(columns: &mut Candidates) {
    let mut families: HashMap<String, Vec<(usize, usize)>> = HashMap::new();
    for (at, column) in columns.all.iter().enumerate() {
        let digits = regex_captures!(r"^\D*([0-9]{1,2})\D*$", &column.name);
        if let Some(number) = digits.and_then(|(_, digits)| digits.parse().ok())
            && column.basis != Basis::Chosen
        {
            families.entry(vocabulary::stem(&column.name)).or_default().push((at, number));
        }
    }
    let mut families = Vec::from_iter(families.into_iter().filter(|(stem, _)| !stem.is_empty()));
    families.sort_by_key(|(_, members)| members[0]);

    for (stem, members) in families {
        let Some((field, basis)) = field_of_series(columns, &stem, &members) else { continue };
        for (at, number) in members {
            columns.all[at].assign(field, basis);
            columns.all[at].series = Some(number);
        }
    }
}

fn field_of_series(
    columns: &Candidates,
    stem: &str,
    members: &[(usize, usize)],
) -> Option<(Field, Basis)> {
    let first = &columns.all[members[0].0];
    let has_step_series = columns.all.iter().any(|column| column.series.is_some());
    let is_unknown_prose = members.len() > 1 && first.is_open() && first.profile.is_prose();
    let named = vocabulary::exact(stem).map(|meaning| meaning.field);
    match named.or_else(|| vocabulary::hint(stem)) {
        Some(Field::Steps) => Some((Field::Steps, Basis::Header)),
        Some(Field::Expected | Field::StepExpected) => Some((Field::StepExpected, Basis::Header)),
        Some(Field::Result) if is_unknown_prose => Some((Field::StepExpected, Basis::Header)),
        Some(Field::TestData | Field::StepData) if has_step_series => {
            Some((Field::StepData, Basis::Header))
        }
        None if is_unknown_prose && !columns.has(Field::Steps) => {
            Some((Field::Steps, Basis::Place))
        }
        None if is_unknown_prose && has_step_series && !columns.has(Field::StepExpected) => {
            Some((Field::StepExpected, Basis::Place))
        }
        _ => None,
    }
}

/// Reads headers such as `Schritte zur Ausführung` by a word in them.
pub fn follow_hints(columns: &mut Candidates) {
    for at in columns.positions(Candidate::is_open) {
        let Candidate { name, profile: cells, .. } = &columns.all[at];
        let Some(hint) = vocabulary::hint(name) else { continue };
        let is_text = cells.is_prose() || cells.has_lists();
        let field = match hint {
            Field::Steps if cells.mostly(is_step_number) => Field::StepNumber,
            Field::Steps | Field::Preconditions | Field::Postconditions if !is_text => continue,
            Field::Expected | Field::StepExpected if cells.mostly(profile::is_verdict) => continue,
            field => field,
        };

        // A document may word one label in several ways, while a table has one column for a field.
        let is_rival =
            |other: Field| other == field || (other.is_expectation() && field.is_expectation());
        let is_taken = !columns.setting.is_labels() && columns.used_for(is_rival).is_some();
        columns.all[at].assign(if is_taken { Field::Custom } else { field }, Basis::Header);
    }
}

/// A header such as `Check` or `Description` gives no title if an unknown column is a better one.
pub fn doubt_loose_title(columns: &mut Candidates) {
    let Some(&at) = columns.ranked(Field::Title).first() else { return };
    let loose = &columns.all[at];
    let is_better = |column: &&Candidate| {
        column.is_open() && column.profile.is_varied_prose() && column.profile.has_clear_titles()
    };
    let Some(better) = columns.all[..at].iter().find(is_better) else { return };
    if !loose.meaning.is_a_loose_title() {
        return;
    }

    let is_text = |column: &&Candidate| {
        column.field() == Field::Steps || (column.is_open() && column.profile.is_varied_prose())
    };
    let texts_before = columns.all[..at].iter().filter(is_text).count();
    let is_last_text = !columns.all[at + 1..].iter().any(|column| is_text(&column));
    let is_longer = loose.profile.mean_words() > better.profile.mean_words();
    if texts_before >= 2 && is_last_text && columns.expectation().is_none() {
        columns.all[at].reopen();
    } else if !loose.meaning.is_more_than_a_description() && is_longer {
        columns.all[at].assign(Field::Description, Basis::Header);
    }
}

/// The columns whose headers could be the title, best first.
fn title_order(columns: &mut Candidates) -> Vec<usize> {
    let mut titles = columns.ranked(Field::Title);
    let is_one_word = |value: &str| value.is_ascii() && !value.contains([' ', '_']);

    // A `Name` of single words beside a scenario is an input to the test.
    if let [name, other, ..] = titles[..]
        && columns.all[name].meaning.is_title(TitleKind::Name)
        && columns.all[name].profile.mostly(is_one_word)
        && columns.all[other].meaning.is_more_than_a_description()
    {
        columns.all[titles.remove(0)].assign(Field::Custom, Basis::Header);
    }
    // A scenario that groups no rows is each one's own short name.
    if let [description, scenario, ..] = titles[..]
        && columns.all[description].meaning.is_title(TitleKind::CaseDescription)
        && columns.all[scenario].meaning.is_title(TitleKind::Scenario)
        && columns.all[scenario].profile.distinct() == columns.all[description].profile.filled()
    {
        titles.swap(0, 1);
    }
    titles
}

fn ask_about_tie(columns: &mut Candidates, titles: &[usize]) {
    let [first, second, ..] = titles[..] else { return };
    let one = &columns.all[first];
    let other = &columns.all[second];
    let is_tie = one.basis == other.basis
        && one.meaning.rank == other.meaning.rank
        && !other.profile.is_empty()
        && !one.profile.values().eq(other.profile.values());
    if is_tie {
        let option = columns.column(first).option_for(Field::Title);
        columns.ask(format!(
            "both `{}` and `{}` could be the title; name one, as in {option}",
            one.name, other.name
        ));
    }
}

/// Leaves at most one title, and in a table of steps none.
pub fn choose_title(columns: &mut Candidates) {
    let titles = title_order(columns);
    let is_step_table = columns.setting == Setting::Steps;
    if !is_step_table {
        ask_about_tie(columns, &titles);
    }

    // Beside a step's number and no steps, as in HP ALM's export, a description is the step.
    let describes_steps =
        columns.steps().is_none() && (is_step_table || columns.has(Field::StepNumber));
    for &at in titles.iter().skip(usize::from(!is_step_table)) {
        let column = &mut columns.all[at];
        let is_steps = describes_steps && Some(&at) == titles.last() && !column.profile.is_empty();
        let field = match column.meaning.is_a_loose_title() {
            true if is_steps => Field::Steps,
            true => Field::Description,
            false => Field::Custom,
        };
        column.assign(field, Basis::Header);
    }
}

/// Beside a heading, only a label such as `Title` replaces it. The others describe the case.
pub fn choose_title_among_labels(columns: &mut Candidates) {
    let titles = columns.ranked(Field::Title);
    let has_title = titles.first().is_some_and(|best| {
        columns.setting.needs_title() || columns.all[*best].meaning.is_a_name()
    });
    for at in titles.into_iter().skip(usize::from(has_title)) {
        columns.all[at].assign(Field::Description, Basis::Header);
    }
}

/// What a sheet would ignore stays with a case that was written out by hand.
pub fn keep_every_label(columns: &mut Candidates) {
    use Field::{Ignore, StepNumber, SuiteId, SuiteParent, Type};
    for column in columns.all.iter_mut().filter(|column| column.basis != Basis::Chosen) {
        if matches!(
            column.field(),
            Ignore | Field::Result | StepNumber | SuiteId | SuiteParent | Type
        ) {
            column.meaning.field = Field::Custom;
        }
    }
}

/// Where two columns compete for a field, the second gets another use.
pub fn settle_rivals(columns: &mut Candidates) {
    use Field::{Expected, Id, Number, Priority, StepNumber, SuitePath};
    for field in [Id, Number, Priority, SuitePath, StepNumber, Expected, Field::Result] {
        for at in columns.ranked(field).into_iter().skip(1) {
            columns.all[at].meaning = Meaning::of(Field::Custom);
        }
    }

    let is_named = |column: &Candidate| matches!(column.basis, Basis::Header | Basis::Chosen);
    let expectation = columns.all.iter().find(|column| column.field().is_expectation());
    let use_of_results = match expectation {
        Some(column) if is_named(column) => Field::Ignore,
        Some(_) => Field::Custom,
        None => Expected,
    };
    let has_id = columns.has(Id);
    let has_path = columns.has(SuitePath);
    for column in &mut columns.all {
        column.meaning.field = match column.field() {
            Field::Result => use_of_results,
            Number if columns.setting == Setting::Steps => StepNumber,
            Number if has_id => Field::Ignore,
            Field::Suite if has_path => Field::Custom,
            field => field,
        };
    }
}
