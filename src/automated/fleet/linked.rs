//! The automated tests that a manual case names in `automated_by`.
//!
//! A reference is a file or folder, a test's name, or `file::name`.

use std::path::Path;

use super::{Request, conclude, execute, in_background};
use crate::automated::results::history;
use crate::automated::results::{About, Counts, Execution, Outcome, TestResult};
use crate::automated::runners::files;
use crate::base::actor::Actor;
use crate::base::error::{Result, refuse};
use crate::base::workspace::Workspace;
use crate::manual::runs::{self, AttemptRef, Change, EntryId, Recording, Run, RunId, snapshots};
use crate::services::jobs::{Job, JobId, Kind, State};

/// Whether the reference names this test.
pub fn is_meant(reference: &str, suite: &str, name: &str, file: Option<&str>) -> bool {
    let reference = reference.trim().trim_start_matches("./");
    let is_in = |place: &str| {
        [Some(suite), file].into_iter().flatten().any(|own| Path::new(own).starts_with(place))
    };
    // Rust's harness names a file only by its stem.
    let is_binary = |place: &str| {
        place.strip_suffix(".rs").and_then(|path| path.rsplit('/').next()) == Some(suite)
    };
    // A parameterised test and a subtest go by their parent's name too.
    let is_called = |wanted: &str| {
        name.strip_prefix(wanted).is_some_and(|rest| {
            rest.is_empty()
                || rest.starts_with(['[', '/'])
                || rest.starts_with(" [")
                || rest.starts_with("::")
        })
    };
    let holds = |place: &str| !place.is_empty() && (is_in(place) || is_binary(place));
    is_called(reference)
        || holds(reference)
        || reference.split_once("::").is_some_and(|(place, test)| holds(place) && is_called(test))
}

#[derive(Debug, Clone, PartialEq)]
pub struct Latest {
    pub counts: Counts,
    /// Of the newest of the results.
    pub about: About,
    pub first_failure: Option<TestResult>,
}

/// The newest result of each of the tests. `None` if none has run.
pub fn latest(ws: &Workspace, references: &[String]) -> Result<Option<Latest>> {
    if references.is_empty() {
        return Ok(None);
    }
    let known = history::known(ws)?;
    let meant = known.iter().filter(|test| {
        references
            .iter()
            .any(|reference| is_meant(reference, &test.suite, &test.name, test.file.as_deref()))
    });
    let (tests, abouts): (Vec<_>, Vec<_>) =
        meant.map(|test| history::latest(ws, test)).collect::<Result<_>>()?;
    let counts = Counts::of(&tests);
    let about = abouts.into_iter().max_by_key(|about| about.at);
    Ok(about.map(|about| Latest {
        counts,
        about,
        first_failure: tests.into_iter().find(TestResult::has_failed),
    }))
}

/// The least that covers the references.
fn request(ws: &Workspace, references: &[String]) -> Result<Request> {
    let project = ws.project();
    let whole = Request::default();
    let dir = whole.folder(project)?;
    let as_id = |reference: &String| {
        let (file, test) = reference.split_at(reference.find("::").unwrap_or(reference.len()));
        Some(files::relative(&dir, &project.confine(file.as_ref()).ok()?) + test)
    };
    // pytest takes a reference as it is.
    if let Some(paths) = references.iter().map(as_id).collect() {
        let exact = Request { paths, ..whole.clone() };
        let runner = exact.clone().prepare(ws).ok().and_then(|prepared| prepared.runner);
        if runner.is_some_and(|runner| runner.framework.runs_ids()) {
            return Ok(exact);
        }
    }
    let path = |reference: &String| {
        let path = project
            .confine(reference.split("::").next()?.as_ref())
            .ok()
            .filter(|path| path.exists())?;
        Some(path.to_string_lossy().into_owned())
            .filter(|_| path.is_file() || !reference.contains("::"))
    };
    let paths: Option<Vec<_>> = references.iter().map(path).collect();
    let name = match references {
        [one] if paths.is_none() => Some(one.as_str()),
        [one] => one.rsplit_once("::").map(|(_, name)| name),
        _ => None,
    };
    // What one runner reads as a name, another reads as an expression.
    let is_word = |name: &&str| name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let pattern = name.and_then(|name| name.rsplit("::").next()).filter(is_word).map(String::from);
    let paths = paths.iter().flatten().map(|path| files::relative(&dir, path.as_ref())).collect();
    let narrow = Request { paths, pattern, ..whole.clone() };
    Ok(if narrow.clone().prepare(ws).is_ok() { narrow } else { whole })
}

/// Runs the tests of each open case that names some. Their verdict is recorded in the runner's name.
pub fn start(ws: &Workspace, actor: &Actor, run: RunId, entries: &[EntryId]) -> Result<Vec<JobId>> {
    let manual = runs::load(ws, run)?;
    let mut started = Vec::new();
    let mut has_any = false;
    for &entry in entries {
        let references =
            ws.store().read(|db| snapshots::case(db, manual.entry(entry)))?.automated_by;
        has_any |= !references.is_empty();
        if !references.is_empty() && manual.state(entry).status().is_open() {
            started.push(start_one(ws, actor, &manual, manual.latest(entry), references)?);
        }
    }
    match (started.is_empty(), has_any) {
        (true, true) => {
            refuse!(TestNotPending, "there is a verdict already; retest the case first")
        }
        (true, false) => {
            refuse!(NoTestsMatch, "no `automated_by` here; name the test or its file in the case")
        }
        (false, _) => Ok(started),
    }
}

fn start_one(
    ws: &Workspace,
    actor: &Actor,
    manual: &Run,
    target: AttemptRef,
    references: Vec<String>,
) -> Result<JobId> {
    let summary = manual.summary();
    let mut request = request(ws, &references)?;
    request.origin.build = summary.build;
    // A manual run's environment is any text, and need not be one that has variables.
    let is_usable = |name: &String| super::request::environment(ws.project(), Some(name)).is_ok();
    request.origin.environment = summary.environment.filter(is_usable);
    let prepared = request.prepare(ws)?;

    let title = format!("{} · {}", manual.name_of(target.entry), prepared.title);
    let job = Job::create(ws, actor, Kind::Tests, &title)?;
    let ws = ws.clone();
    let run = manual.id;
    let work = move |job: &Job| {
        let execution = execute::run(&ws, job, &prepared, &())?;
        record_verdict(&ws, run, target, &references, &execution)
    };
    Ok(in_background(job, |job| conclude(job, work)))
}

fn tests_of<'a>(references: &[String], tests: &'a [TestResult]) -> Vec<&'a TestResult> {
    let is_named = |test: &&TestResult| {
        let file = test.file.as_deref();
        references.iter().any(|reference| is_meant(reference, &test.suite, &test.name, file))
    };
    tests.iter().filter(is_named).collect()
}

/// The references whose tests have not passed. They may be skipped, renamed or gone.
fn unproven<'a>(references: &'a [String], tests: &[TestResult]) -> Vec<&'a str> {
    let has_passed = |reference: &String| {
        let own = tests_of(std::slice::from_ref(reference), tests);
        Outcome::of(&Counts::of(own)) == Outcome::Passed
    };
    references.iter().filter(|reference| !has_passed(reference)).map(String::as_str).collect()
}

/// Gives the case the verdict of the tests that it names, and returns how the job ends.
fn record_verdict(
    ws: &Workspace,
    run: RunId,
    target: AttemptRef,
    references: &[String],
    execution: &Execution,
) -> Result<(State, String, ())> {
    if !matches!(execution.about.outcome, Outcome::Passed | Outcome::Failed) {
        refuse!(NoTestsMatch, "no verdict: {}", execution.about.summary());
    }
    let named = tests_of(references, &execution.tests);
    let counts = Counts::of(named.iter().copied());
    let (verdict, state) = match (Outcome::of(&counts), &unproven(references, &execution.tests)[..])
    {
        (Outcome::Failed, _) => (runs::Outcome::Failed, State::Failed),
        (Outcome::Passed, []) => (runs::Outcome::Passed, State::Completed),
        (_, unproven) => {
            refuse!(NoTestsMatch, "no verdict: no test of {} ran", unproven.join(", "))
        }
    };

    let mut note = format!("{}: {counts}", references.join(", "));
    if let Some(test) = named.iter().find(|test| test.has_failed()) {
        let place = test.last.location.as_ref().map(|place| format!(" at {place}"));
        let message = test.last.message.as_deref().unwrap_or("failed");
        note += &format!("\n{}{}: {message}", test.full_name(), place.unwrap_or_default());
    }
    let recording = Recording { note: Some(note), ..Recording::new(verdict, vec![target]) };
    runs::record(ws, run, &Actor::runner(&execution.about.source), Change::Verdict(recording))?;
    Ok((state, counts.to_string(), ()))
}

#[cfg(test)]
mod tests {
    use crate::automated::results::{Attempt, Status, TestResult};

    #[test]
    fn each_reference_needs_a_test_that_has_passed() {
        let tests = [("pay", Status::Passed), ("refund", Status::Skipped)]
            .map(|(name, status)| TestResult::new("cart", name, Attempt::new(status, None)));
        let references = ["pay", "refund", "renamed", "cart"].map(String::from);
        assert_eq!(super::unproven(&references, &tests), ["refund", "renamed"]);
    }

    #[test]
    fn a_pytest_id_runs_that_test_alone() {
        let (_dir, ws) =
            crate::base::workspace::testing::workspace(&[("pytest.ini", ""), ("t/test_a.py", "")]);
        let ids = ["t/test_a.py::test_a", "t/test_a.py::Cart::test_b[1]"].map(String::from);
        let request = super::request(&ws, &ids).unwrap();
        assert_eq!((request.paths, request.pattern), (ids.to_vec(), None));
    }
}
