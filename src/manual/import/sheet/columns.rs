//! What each column holds, by its header, its values and the other columns.

use std::collections::HashSet;

use super::cells::{Row, filled};
use crate::base::error::{Result, refuse};
use crate::base::text;
use crate::manual::import::vocabulary::{self, Field, Meaning, TitleKind, Word, fold};
use crate::manual::import::{Options, numbering};

const SAMPLED_ROWS: usize = 200;
const CUSTOM: Meaning = Meaning { field: Field::Custom, rank: 0 };

pub struct Columns<'a> {
    names: &'a [String],
    /// For each column, those of its first rows that are filled.
    values: Vec<Vec<&'a str>>,
    sampled: usize,
    pub meanings: Vec<Meaning>,
}

fn mostly(values: &[&str], test: impl Fn(&str) -> bool) -> bool {
    values.iter().filter(|value| test(value)).count() * 2 > values.len()
}

fn is_step_number(value: &str) -> bool {
    value.chars().all(|c| c.is_ascii_digit() || c == '.')
        || numbering::marker(value).is_some_and(|(_, rest)| rest.is_empty())
}

fn is_id(value: &str) -> bool {
    value.is_ascii() && !value.contains(' ') && value.ends_with(|c: char| c.is_ascii_digit())
}

fn is_verdict(value: &str) -> bool {
    vocabulary::is(Word::Verdict, value) || !value.contains(char::is_alphanumeric)
}

/// `Step 1`, `Expected 2`
pub fn in_series(name: &str) -> Option<Meaning> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    vocabulary::exact(stem)
        .filter(|meaning| stem != name && matches!(meaning.field, Field::Steps | Field::Expected))
}

/// A header can have two meanings, which the values under it tell apart.
fn meaning(name: &str, values: &[&str]) -> Meaning {
    let Some(meaning) = vocabulary::meaning(name).or_else(|| in_series(name)) else {
        return CUSTOM;
    };
    let field = match meaning.field {
        Field::Steps if mostly(values, is_step_number) => Field::StepNumber,
        Field::StepNumber if mostly(values, |value| value.len() > 11) => Field::Steps,
        Field::Title if !meaning.is_a_name() && mostly(values, is_id) => {
            return Meaning { field: Field::Id, rank: 999 };
        }
        Field::Result | Field::Status if values.is_empty() || mostly(values, is_verdict) => {
            Field::Ignore
        }
        Field::StepExpected if fold(name) == "stepresult" && mostly(values, is_verdict) => {
            Field::Ignore
        }
        Field::Status => Field::Custom,
        field => field,
    };
    Meaning { field, ..meaning }
}

impl<'a> Columns<'a> {
    /// In testdeck's own export, a header is its field's name.
    pub fn read(names: &'a [String], body: &'a [Row], is_native: bool) -> Self {
        let body = &body[..body.len().min(SAMPLED_ROWS)];
        let values_of = |(at, name): (usize, &String)| {
            let cells = body.iter().filter_map(|row| row.cells.get(at));
            Vec::from_iter(
                cells.filter(|cell| !cell.is_empty() && *cell != name).map(String::as_str),
            )
        };
        let values: Vec<_> = names.iter().enumerate().map(values_of).collect();
        let meaning = |(name, values): (&String, &Vec<&str>)| match Field::named(name) {
            Ok(field) if is_native => Meaning { field, rank: 0 },
            _ => meaning(name, values),
        };
        let meanings = names.iter().zip(&values).map(meaning).collect();
        Self { names, values, sampled: body.len(), meanings }
    }

    fn seen(&self) -> String {
        let quoted =
            filled(self.names).take(40).map(|(_, name)| format!("`{}`", text::shortened(name, 40)));
        Vec::from_iter(quoted).join(", ")
    }

    fn has(&self, field: Field) -> bool {
        self.meanings.iter().any(|meaning| meaning.field == field)
    }

    /// Best first. A column that is hardly used yields to one that is.
    pub fn ranked(&self, field: Field) -> Vec<usize> {
        let mut found =
            Vec::from_iter((0..self.names.len()).filter(|&at| self.meanings[at].field == field));
        found.sort_by_key(|&at| {
            (self.values[at].len() * 30 <= self.sampled, self.meanings[at].rank)
        });
        found
    }

    /// By its header, else by a spreadsheet's letter or a number from 1.
    fn position(&self, wanted: &str) -> Option<usize> {
        let by_name =
            self.names.iter().position(|name| !name.is_empty() && fold(name) == fold(wanted));
        let letter = wanted.parse::<char>().ok().filter(char::is_ascii_uppercase);
        let number = wanted.parse().ok().or(letter.map(|letter| letter as usize - 64));
        by_name.or_else(|| number?.checked_sub(1).filter(|&at| at < self.names.len()))
    }

    pub fn apply(&mut self, options: &Options) -> Result<()> {
        let is_mapped = |field| {
            field != Field::Ignore && options.map.iter().any(|(mapped, _)| *mapped == field)
        };
        self.meanings
            .iter_mut()
            .filter(|meaning| is_mapped(meaning.field))
            .for_each(|meaning| *meaning = CUSTOM);
        for (field, name) in &options.map {
            let Some(at) = self.position(name) else {
                refuse!(
                    InvalidParams,
                    "--map names the column `{name}`, and the columns are {}",
                    self.seen()
                );
            };
            self.meanings[at] = Meaning { field: *field, rank: 0 };
        }
        Ok(())
    }

    /// Leaves one title or, in a form's table of steps, none.
    pub fn choose_title(&mut self, is_form: bool) -> Result<()> {
        let mut titles = self.ranked(Field::Title);
        // A `Name` of single words beside a scenario is an input to the test.
        if let [name, other, ..] = titles[..]
            && self.meanings[name].is_title(TitleKind::Name)
            && mostly(&self.values[name], |value| value.is_ascii() && !value.contains([' ', '_']))
            && self.meanings[other].is_more_than_a_description()
        {
            self.meanings[titles.remove(0)] = CUSTOM;
        }
        // A scenario that groups no rows is each one's own short name.
        if let [description, scenario, ..] = titles[..]
            && self.meanings[description].is_title(TitleKind::CaseDescription)
            && self.meanings[scenario].is_title(TitleKind::Scenario)
            && HashSet::<_>::from_iter(&self.values[scenario]).len()
                == self.values[description].len()
        {
            titles.swap(0, 1);
        }
        let is_named = titles.iter().any(|&at| self.meanings[at].is_more_than_a_description());
        let is_step_table = is_form && !is_named && (titles.is_empty() || !self.has(Field::Id));
        let is_tie = |a: usize, b: usize| {
            self.meanings[a].rank == self.meanings[b].rank
                && !self.values[b].is_empty()
                && self.values[a] != self.values[b]
        };
        let seen = self.seen();
        match titles[..] {
            _ if is_step_table => {}
            [] => refuse!(
                InvalidParams,
                "no column is clearly the title, among {seen}; name it with --map title=COLUMN"
            ),
            [a, b, ..] if is_tie(a, b) => {
                let both = format!("both `{}` and `{}`", self.names[a], self.names[b]);
                refuse!(
                    InvalidParams,
                    "{both} could be the title, among {seen}; name one with --map title=COLUMN"
                )
            }
            _ => {}
        }
        // Beside a step's number and no steps, as in HP ALM's export, a description is the step.
        let describes_steps =
            !self.has(Field::Steps) && (is_step_table || self.has(Field::StepNumber));
        for &at in titles.iter().skip(usize::from(!is_step_table)) {
            self.meanings[at].field = match self.meanings[at].is_prose() {
                true if describes_steps && Some(&at) == titles.last() => Field::Steps,
                true => Field::Description,
                false => Field::Custom,
            };
        }
        Ok(())
    }

    /// Where two columns compete for a field, the second gets another use.
    pub fn settle_rivals(&mut self) {
        use Field::{Expected, Id, Number, Priority, StepNumber, SuitePath};
        for field in [Id, Number, Priority, SuitePath, StepNumber, Expected, Field::Result] {
            let rivals = self.ranked(field).into_iter().skip(1);
            for at in rivals.filter(|&at| in_series(&self.names[at]).is_none()) {
                self.meanings[at] = CUSTOM;
            }
        }
        let has_expected = self.has(Expected) || self.has(Field::StepExpected);
        let has_id = self.has(Id);
        let has_path = self.has(SuitePath);
        let has_title = self.has(Field::Title);
        for meaning in &mut self.meanings {
            meaning.field = match meaning.field {
                Field::Result if has_expected => Field::Ignore,
                Field::Result => Expected,
                Number if !has_title => StepNumber,
                Number if has_id => Field::Ignore,
                Field::Suite if has_path => Field::Custom,
                field => field,
            };
        }
    }
}
