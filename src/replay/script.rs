//! A case as one entry of a run performs it: which part belongs to which step, and how values are
//! stored so that they fit every data row and hold no secret.

use std::collections::BTreeSet;

use lazy_regex::{regex, regex_is_match};

use super::application::Application;
use super::checking::contains;
use super::proof::without_digits;
use super::recording::{Action, Elements, Part, Recording};
use crate::base::error::{Code, Result};
use crate::base::hash::ContentHash;
use crate::base::project::secrets::{MASK, Secrets};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::healing::Style;
use crate::healing::recorded::Recorded;
use crate::manual::cases::Case;
use crate::manual::runs::{Entry, Run, access};

const KEY_BYTES: usize = 6;

#[derive(Clone)]
pub struct Script {
    pub application: Application,
    /// The case with its data row filled in.
    pub case: Case,
    /// The case as it is written.
    template: Case,
    pub configuration: Option<String>,
    unique: String,
}

/// A part of a stored value.
#[derive(Debug, PartialEq)]
pub enum Piece {
    Text(String),
    Variable(String),
    /// It is new each time the case is performed.
    Unique,
}

impl Script {
    pub fn of(ws: &Workspace, run: &Run, entry: &Entry) -> Result<Self> {
        let template = access::case_of(ws, &Entry { row: None, ..entry.clone() })?;
        let application = Application::of_run(ws.project(), run)?;
        Ok(Self {
            configuration: entry.configuration.clone(),
            ..Self::new(application, template, entry.row)
        })
    }

    pub fn new(application: Application, template: Case, row: Option<usize>) -> Self {
        let case = row.map_or_else(|| template.clone(), |row| template.for_row(row));
        let unique = std::iter::repeat_with(fastrand::lowercase).take(8).collect();
        Self { application, case, template, configuration: None, unique }
    }

    pub fn step_count(&self) -> usize {
        self.case.steps.len()
    }

    /// What a step expects. The last one also expects the case's result.
    pub fn expectation(&self, step: usize) -> Option<String> {
        expectation(&self.case, step)
    }

    /// The keys that a part for this step may have: for just this data row, and for any.
    pub fn keys(&self, step: usize) -> [String; 2] {
        [key(&self.case, step), key(&self.template, step)]
    }

    /// Prefers an accepted part, then one of this configuration, then one of this row.
    pub fn part<'a>(&self, recording: &'a Recording, step: usize) -> Option<&'a Part> {
        let keys = self.keys(step);
        let parts = recording.parts.iter().filter(|part| keys.contains(&part.key));
        parts.max_by_key(|part| {
            (
                part.accepted_by.is_some(),
                part.configuration == self.configuration,
                part.key == keys[0],
            )
        })
    }

    /// Why a person must judge a step even if its actions run.
    pub fn doubt(&self, recording: &Recording, step: usize) -> Option<&'static str> {
        let is_checked =
            |step| self.part(recording, step).is_some_and(|part| !part.checks.is_empty());
        let is_last = step == self.step_count();
        if self.part(recording, step)?.accepted_by.is_none() {
            Some("no person has accepted its recording")
        } else if self.expectation(step).is_some() && !is_checked(step) {
            Some("its expected result has no accepted check")
        } else if is_last && !(1..=step).any(is_checked) {
            Some("the case has no accepted check")
        } else {
            None
        }
    }

    /// Why a replay's verdict would be none for this configuration.
    pub fn misfit(&self, recording: &Recording) -> Option<String> {
        let name = self.configuration.as_deref()?;
        let lowercase = name.to_lowercase();
        let words =
            Vec::from_iter(regex!("[a-z]+").find_iter(&lowercase).map(|word| word.as_str()));
        let is_elsewhere = |word: &&str| {
            system_named(word).is_some_and(|system| system != std::env::consts::OS)
                || ["ios", "ie", "ff"].contains(word)
                || regex_is_match!("firefox|safari|webkit|android|iphone|ipad|galaxy|pixel", word)
        };
        let is_what_replays = |word: &&str| {
            system_named(word).is_some() || ["chrome", "chromium", "edge", "desktop"].contains(word)
        };
        let is_recorded =
            recording.parts.iter().any(|part| part.configuration == self.configuration);

        if words.iter().any(is_elsewhere) {
            Some("its configuration names another browser or system than the replay's".into())
        } else if is_recorded || (!words.is_empty() && words.iter().all(is_what_replays)) {
            None
        } else {
            Some(format!("it has not been recorded in the configuration {name}"))
        }
    }

    fn cells(&self) -> impl Iterator<Item = (&String, &String)> {
        let table = self.case.data.iter().filter(|table| table.rows.len() == 1);
        table.flat_map(|table| table.columns.iter().zip(table.rows.iter().flatten()))
    }

    /// Splits a stored value, after its data row is filled in. `$${` stands for `${`.
    pub fn pieces(&self, stored: &str, step: usize) -> Result<Vec<Piece>> {
        let mut pieces = Vec::new();
        let mut end = 0;
        for found in regex!(r"\$\$\{|\$\{(?:STEP:(\d+)-(\d+)|(\w+))\}").captures_iter(stored) {
            let whole = found.get_match();
            pieces.push(Piece::Text(self.case.with_cells(&stored[end..whole.start()])));
            end = whole.end();
            let number =
                |group| found.get(group).and_then(|digits| digits.as_str().parse::<usize>().ok());
            pieces.push(match (found.get(3).map(|name| name.as_str()), number(1).zip(number(2))) {
                (Some("UNIQUE"), _) => Piece::Unique,
                (Some(name), _) => Piece::Variable(name.into()),
                (None, Some((from, to))) => {
                    let text = step_text(&self.template, step);
                    let misfit = || {
                        Code::InvalidParams.error(format!("{} is not in the step", whole.as_str()))
                    };
                    Piece::Text(text.get(from..to).ok_or_else(misfit)?.into())
                }
                (None, None) => Piece::Text("${".into()),
            });
        }
        pieces.push(Piece::Text(self.case.with_cells(&stored[end..])));
        Ok(pieces)
    }

    /// The text that a stored value stands for now.
    pub fn resolve(&self, stored: &str, step: usize) -> Result<String> {
        let text = |piece| match piece {
            Piece::Text(text) => Ok(text),
            Piece::Variable(name) => self.application.variable(&name).map(String::from),
            Piece::Unique => Ok(self.unique.clone()),
        };
        self.pieces(stored, step)?.into_iter().map(text).collect()
    }

    /// How a typed value is stored. Returns `None` for a secret that nothing else holds.
    pub fn stored(&self, typed: &str, step: usize, is_secret: bool) -> Option<String> {
        let is_mentioned = |column: &String| self.mentions(step, column);
        let cell = self
            .cells()
            .filter(|(_, cell)| *cell == typed)
            .max_by_key(|(column, _)| is_mentioned(column));
        if let Some((column, _)) =
            cell.filter(|(column, _)| is_secret || is_mentioned(column) || typed.len() > 2)
        {
            return Some(format!("<{column}>"));
        }
        if let Some(name) = self.application.name_of(typed) {
            return Some(format!("${{{name}}}"));
        }
        if is_secret && !typed.is_empty() {
            let from = step_text(&self.template, step).find(typed)?;
            return Some(format!("${{STEP:{from}-{}}}", from + typed.len()));
        }
        Some(self.with_placeholders(&typed.replace("${", "$${"), step))
    }

    /// Puts in the names of the columns that the step mentions, and of the unique value.
    pub fn with_placeholders(&self, text: &str, step: usize) -> String {
        let mut cells: Vec<_> =
            self.cells().filter(|(column, _)| self.mentions(step, column)).collect();
        cells.retain(|(_, cell)| !cell.trim().is_empty());
        // Where two columns are equal in this row, nothing says which of them is meant.
        let is_distinct =
            |cell: &String| cells.iter().filter(|(_, other)| *other == cell).count() == 1;
        let is_there_once =
            |cell: &String| text.matches(cell.as_str()).count() == 1 && contains(text, cell, false);
        let mut known: Vec<_> =
            cells.iter().filter(|(_, cell)| is_distinct(cell) && is_there_once(cell)).collect();
        known.sort_by_key(|(_, cell)| std::cmp::Reverse(cell.len()));

        let mut general = text.replace(&self.unique, "${UNIQUE}");
        for (column, cell) in known {
            let replaced = general.replacen(cell.as_str(), &format!("<{column}>"), 1);
            if self.case.with_cells(&replaced) == self.case.with_cells(&general) {
                general = replaced;
            }
        }
        general
    }

    /// A text of the page without what differs each time, or in each data row.
    pub fn general_words(&self, text: &str, step: usize) -> String {
        without_digits(&self.with_placeholders(text, step))
    }

    fn mentions(&self, step: usize, column: &str) -> bool {
        step_text(&self.template, step)
            .to_lowercase()
            .contains(&format!("<{}>", column.to_lowercase()))
    }

    /// An element that is known by this row's data is another one in each row.
    pub fn general_element(&self, mut element: Recorded) -> Recorded {
        element.locator = element.locator.replace(&self.unique, "${UNIQUE}");
        element.fingerprint.take_if(|fingerprint| fingerprint.contains(&self.unique));
        let cells = self.cells().map(|(column, cell)| (format!("<{column}>"), cell));
        for (placeholder, value) in cells.filter(|(_, value)| value.len() > 2) {
            element.locator =
                element.locator.replace(&format!("'{value}'"), &format!("'{placeholder}'"));
            element.fingerprint.take_if(|fingerprint| contains(fingerprint, value, false));
        }
        element
    }

    pub fn with_cells(&self, element: &Recorded) -> Recorded {
        let mut locator = element.locator.clone();
        for (column, cell) in self.cells() {
            locator = locator.replace(&format!("'<{column}>'"), &Style::default().string(cell));
        }
        Recorded { locator, ..element.clone() }
    }

    /// The element as it is called now.
    pub fn element(&self, element: &Recorded) -> Recorded {
        let element = self.with_cells(element);
        Recorded { locator: element.locator.replace("${UNIQUE}", &self.unique), ..element }
    }

    /// Says the action in plain words. A variable stays its name.
    pub fn told(&self, action: &Action, elements: &Elements) -> String {
        let told = self.case.with_cells(&action.told(&elements.called(action.target.as_ref())));
        regex!(r"\$\{STEP:[\d-]+\}").replace_all(&told, MASK).replace("${UNIQUE}", &self.unique)
    }

    /// Completes a part and saves it. `typed_secrets` are kept out of the file.
    pub fn save(
        &self,
        ws: &Workspace,
        step: usize,
        mut part: Part,
        elements: &Elements,
        typed_secrets: &[String],
    ) -> Result<Part> {
        let secrets = Secrets::of(ws.project());
        let hide = |text: &str| hide_typed(&secrets.hide_known(text), typed_secrets);
        let mut elements = elements.clone();
        for element in elements.0.values_mut() {
            element.locator = hide(&element.locator);
            element.fingerprint = element.fingerprint.as_deref().map(hide);
        }
        let values = part.actions.iter_mut().map(|action| &mut action.value);
        for value in values
            .chain(part.checks.iter_mut().map(|check| &mut check.value))
            .chain([&mut part.start])
            .flatten()
        {
            let hidden = hide_typed(&secrets.hide(value), typed_secrets);
            if hidden != *value && !value.starts_with("${") {
                part.manual = Some("it uses a secret that no variable holds".into());
                *value = hidden;
            }
        }

        let errors =
            part.known_errors.iter().map(|error| without_digits(&hide(&secrets.hide(error))));
        part.known_errors = BTreeSet::from_iter(errors).into_iter().collect();
        for said in &mut part.dialogs {
            *said = self.general_words(&hide(&secrets.hide(said)), step);
        }
        let [of_row, of_any] = self.keys(step);
        part.key = if self.fits_every_row(step, &part, &elements) { of_any } else { of_row };
        let action = self.template.steps.get(step - 1).map_or("", |step| &step.action);
        part.says = hide_typed(&secrets.hide(&text::shortened(action, 200)), typed_secrets);
        part.configuration.clone_from(&self.configuration);
        Recording::update(ws, &self.case, |recording| recording.put(part.clone(), &elements))?;
        Ok(part)
    }

    /// One row's check must not pass another row that expects something else.
    fn fits_every_row(&self, step: usize, part: &Part, elements: &Elements) -> bool {
        let locator =
            |target: &Option<String>| Some(elements.0.get(target.as_ref()?)?.locator.clone());
        let acts =
            part.actions.iter().flat_map(|action| [action.value.clone(), locator(&action.target)]);
        let checks =
            part.checks.iter().flat_map(|check| [check.value.clone(), locator(&check.target)]);
        let action = self.template.steps.get(step - 1).map(|step| step.action.clone());
        let expected = expectation(&self.template, step).filter(|_| !part.checks.is_empty());
        let covers = |written: Option<String>, recorded: String| {
            let written = written.unwrap_or_default().to_lowercase();
            let mut placeholders =
                self.cells().map(|(column, _)| format!("<{}>", column.to_lowercase()));
            placeholders
                .all(|name| !written.contains(&name) || recorded.to_lowercase().contains(&name))
        };
        let checked: String = checks.flatten().collect();
        covers(action, acts.flatten().chain([checked.clone()]).collect())
            && covers(expected, checked)
    }
}

/// The system that a word of a configuration names, as Rust calls it.
fn system_named(word: &str) -> Option<&'static str> {
    match word {
        "linux" | "ubuntu" | "debian" => Some("linux"),
        "mac" | "macos" | "osx" => Some("macos"),
        "win" | "windows" => Some("windows"),
        _ => None,
    }
}

/// A secret of a few letters would garble every text, and is hidden only in its own field.
pub fn hide_typed(text: &str, typed_secrets: &[String]) -> String {
    let secrets = typed_secrets.iter().filter(|secret| secret.len() > 3);
    let secrets = secrets.filter(|secret| !secret.eq_ignore_ascii_case("password"));
    secrets.fold(text.to_owned(), |text, secret| text.replace(secret.as_str(), MASK))
}

fn expectation(case: &Case, step: usize) -> Option<String> {
    let own = case.steps.get(step.checked_sub(1)?)?.expected.as_deref();
    let of_case = case.expected_result.as_deref().filter(|_| step == case.steps.len());
    text::non_blank(Vec::from_iter(own.into_iter().chain(of_case)).join("\n"))
}

/// Wrapping a line anew is no edit.
fn step_text(case: &Case, step: usize) -> String {
    let action =
        step.checked_sub(1).and_then(|index| case.steps.get(index)).map_or("", |step| &step.action);
    format!(
        "{}\n{}",
        text::one_line(action),
        text::one_line(&expectation(case, step).unwrap_or_default())
    )
}

/// A step that stands twice in a case has two keys. The case's test data and its preconditions
/// belong to its first step, since they say what is typed and where it all begins.
pub fn key(case: &Case, step: usize) -> String {
    let text = step_text(case, step);
    let repeats = (1..step).filter(|&earlier| step_text(case, earlier) == text).count();
    let setup = [&case.preconditions, &case.test_data].into_iter().flatten().filter(|_| step == 1);
    let setup: String = setup.map(|text| text::one_line(text)).collect();
    hex::encode(&ContentHash::of(format!("{text}\n{repeats}\n{setup}")).0[..KEY_BYTES])
}
