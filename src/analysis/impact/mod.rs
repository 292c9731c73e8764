//! Which automated tests and manual cases a change touches.
//!
//! Imports, declarations and past failures only add tests. The one thing that takes a test away is
//! a measurement which still holds.

mod automated;
mod budget;
mod change;
mod failures;
mod imports;
mod manual;
mod measurements;
mod measuring;
mod outcome;
mod reason;
mod shape;
mod sources;
mod suite;
mod survey;
mod test_files;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::time::Duration;

use self::automated::Touched;
pub use self::budget::parse_budget;
use self::change::Change;
use self::measurements::Measurement;
pub use self::measuring::measure;
pub use self::outcome::{Choice, Gap, Impact, Untested};
use self::reason::Reason;
use self::suite::WHOLE_SUITE;
use self::survey::Survey;
use crate::automated::results::history::Forecasts;
use crate::automated::results::{self, About, Outcome};
use crate::base::error::Result;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, Case, Priority};
use crate::manual::runs;

const EXECUTIONS_SEARCHED: u32 = 200;

#[derive(Debug, Clone, Default)]
pub enum Changes {
    /// The work on this branch, or else what is not committed, or else the last commit.
    #[default]
    Latest,
    Since(String),
    Files(Vec<String>),
}

pub fn analyse(ws: &Workspace, changes: &Changes, budget: Option<Duration>) -> Result<Impact> {
    let change = match changes {
        Changes::Latest => Change::latest(ws.project())?,
        Changes::Since(reference) => Change::since(ws.project(), reference)?,
        Changes::Files(files) => Change::of_files(ws.project(), files)?,
    };
    let survey = Survey::of(ws, &change.files)?;
    let measurements = measurements::load(ws)?;
    let mut touched = automated::touched(&survey, &change, &measurements)?;
    for (test, reason) in failures::of_tests(ws, &change)? {
        if survey.suite.tests.contains_key(&test) {
            touched.add(&test, reason);
        }
    }
    let mut notes = Vec::new();
    let cases = manual::touched(ws, &survey, &change, &mut touched, &mut notes)?;
    let unread_case_files = cases::broken_files(ws)?.len();
    notes.extend(notes_on(&survey, &touched, unread_case_files));

    let mut tests = test_choices(ws, &touched, &measurements)?;
    let cases = cases.into_iter().map(|(case, reasons)| case_choice(ws, case, reasons));
    let mut cases = cases.collect::<Result<Vec<_>>>()?;
    tests.sort_by(budget::order);
    cases.sort_by(budget::order);
    if let Some(budget) = budget {
        budget::apply(budget, tests.iter_mut().chain(&mut cases));
    }
    Ok(Impact {
        since: change.since,
        base: change.base,
        changed_files: change.files.into_iter().collect(),
        tests,
        cases,
        untested: touched.gaps.into_iter().map(|(file, why)| Untested { file, why }).collect(),
        budget_ms: budget.map(text::millis),
        unread_case_files,
        notes,
        suite: survey.suite,
    })
}

fn test_choices(
    ws: &Workspace,
    touched: &Touched,
    measurements: &HashMap<String, Measurement>,
) -> Result<Vec<Choice>> {
    let forecasts = Forecasts::load(ws)?;
    let mut choices = Vec::new();
    for (file, reasons) in &touched.tests {
        let forecast = forecasts.of(file);
        let usual_ms = if file == WHOLE_SUITE {
            last_whole_run(ws)?.and_then(|about| about.duration_ms)
        } else {
            let measured = measurements.get(file).and_then(|measured| measured.duration_ms);
            forecast.usual_ms.or(measured).map(|ms| ms.ceil() as u64)
        };
        choices.push(Choice {
            id: file.clone(),
            title: (file == WHOLE_SUITE).then(|| "the whole suite".into()),
            reasons: reasons.clone(),
            usual_ms,
            is_left_out: false,
            risk: forecast.risk,
            case: None,
        });
    }
    Ok(choices)
}

fn last_whole_run(ws: &Workspace) -> Result<Option<About>> {
    let is_whole = |about: &About| {
        let has_ended = matches!(about.outcome, Outcome::Passed | Outcome::Failed);
        has_ended && !about.is_partial && !about.is_imported()
    };
    Ok(results::recent(ws, EXECUTIONS_SEARCHED)?.into_iter().find(is_whole))
}

fn case_choice(ws: &Workspace, case: Case, reasons: Vec<Reason>) -> Result<Choice> {
    let stated = case.estimated_seconds.map(|seconds| u64::from(seconds) * 1000);
    let once = ws.store().read(|db| runs::usual_ms(db, &case.key, None))?.or(stated);
    Ok(Choice {
        id: case.key.to_string(),
        usual_ms: once.map(|ms| ms.saturating_mul(case.row_count().max(1) as u64)),
        is_left_out: false,
        risk: match case.priority {
            Priority::High => 1.0,
            Priority::Medium => 0.5,
            Priority::Low => 0.0,
        },
        title: Some(case.title),
        case: Some(case.key),
        reasons,
    })
}

fn notes_on(survey: &Survey<'_>, touched: &Touched, unread_case_files: usize) -> Vec<String> {
    let mut notes = Vec::new();
    let spared = touched.spared.iter().filter(|test| !touched.tests.contains_key(*test)).count();
    if spared > 0 {
        let files = text::counted(spared, "test file");
        notes.push(format!(
            "Measured not to run the changed functions, and so not chosen: {files}."
        ));
    }
    if !touched.outdated.is_empty() {
        let files = text::counted(touched.outdated.len(), "test file");
        notes.push(format!("`testdeck impact --measure` would renew what is known of {files}."));
    }
    if let Some(first) = survey.suite.without_runner.first() {
        let files = text::counted(survey.suite.without_runner.len(), "test file");
        notes.push(format!("No runner was found for {files}, such as {first}."));
    }
    if unread_case_files > 0 {
        let files = text::counted(unread_case_files, "case file");
        notes.push(format!("{files} could not be read; `testdeck validate` says why."));
    }
    notes
}
