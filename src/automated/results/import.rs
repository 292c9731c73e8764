//! Results that other tools wrote.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::files::read_reports;
use super::{About, Counts, Execution, ExecutionId, Origin, Outcome, Part};
use crate::base::actor::Actor;
use crate::base::error::Result;
use crate::base::project::secrets::Secrets;
use crate::base::workspace::Workspace;

/// Saves the files as one execution, or nothing if one cannot be read.
pub fn import(
    ws: &Workspace,
    actor: &Actor,
    files: &[PathBuf],
    origin: Origin,
) -> Result<Execution> {
    let (files, reports): (Vec<_>, Vec<_>) = read_reports(files)?.into_iter().unzip();
    let formats = Vec::from_iter(BTreeSet::from_iter(reports.iter().map(|report| report.format)));
    let id = ExecutionId(uuid::Uuid::new_v4());
    let mut about = About::new(id, actor, &formats.join(", "), origin.completed(ws.project()));
    about.is_partial = reports.iter().all(|report| report.part.is_some());
    let mut tests = Vec::new();
    for (file, report) in files.iter().zip(reports) {
        let name = ws.project().relative(file);
        if report.tests.is_empty() && report.problems.is_empty() {
            about.advice.push(format!("{name} has no tests."));
        }
        about.has_unlisted_tests |= report.tests.is_empty() && !report.problems.is_empty();
        if let Some(Part::Shards(shards)) = report.part {
            about.shards.extend(shards);
        }
        tests.extend(report.tests);
        let placed = |problem| if files.len() > 1 { format!("{name}: {problem}") } else { problem };
        about.problems.extend(report.problems.into_iter().map(placed));
        about.advice.extend(report.warnings);
    }
    let counts = Counts::of(&tests);
    about.counts = Some(counts);
    about.outcome = match Outcome::of(&counts) {
        Outcome::Passed | Outcome::NoTests if !about.problems.is_empty() => Outcome::Crashed,
        outcome => outcome,
    };
    let execution = Execution { about, tests }.masked(&Secrets::of(ws.project()));
    super::save(ws, &execution)?;
    Ok(execution)
}
