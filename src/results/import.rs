//! Results that other tools wrote.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::read::{self, Parsed};
use super::{About, Counts, Execution, ExecutionId, Origin, Outcome, Part};
use crate::actor::Actor;
use crate::error::{Code, Result};
use crate::project::files::{self, MIB};
use crate::workspace::Workspace;

const MAX_FILE_BYTES: u64 = 256 * MIB;

/// Tests print any bytes into their reports, and those must not cost the results.
pub(super) fn parse_file<T>(path: &Path, parse: impl Fn(&str) -> Result<T, String>) -> Result<T> {
    let bytes = files::read(path, MAX_FILE_BYTES)?;
    parse(&encoding_rs::UTF_8.decode(&bytes).0)
        .map_err(|cause| Code::InvalidResults.error(format!("{}: {cause}", path.display())))
}

pub fn read_report(path: &Path) -> Result<Parsed> {
    parse_file(path, |source| Ok(Parsed { part: Part::marked_in(source), ..read::any(source)? }))
}

/// Saves the files as one execution, or nothing if one cannot be read.
pub fn import(
    ws: &Workspace,
    actor: &Actor,
    files: &[PathBuf],
    origin: Origin,
) -> Result<Execution> {
    let reports: Vec<_> = files.iter().map(|file| read_report(file)).collect::<Result<_>>()?;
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
    let execution = Execution { about, tests };
    super::save(ws, &execution)?;
    Ok(execution)
}
