//! Runs each test file alone with coverage. Its results and its coverage count for no build.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use super::measurements::{self, Present};
use super::suite::Launcher;
use super::survey::{Opacity, Survey};
use crate::automated::fleet::Request;
use crate::automated::results::{Outcome, TestResult};
use crate::automated::runners::{Findings, Listener, Pass, Slice};
use crate::base::error::{Result, refuse};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::services::jobs::{self, Flow, Job, Limits, Progress, State, Usage};

/// After this many files without any coverage, the runner is taken to give none.
const TRIES_FOR_COVERAGE: usize = 3;

#[derive(Debug, Default, Serialize)]
pub struct Measured {
    pub measured: usize,
    /// Their last measurement still holds.
    pub current: usize,
    pub unmeasured: Vec<Unmeasured>,
}

#[derive(Debug, Serialize)]
pub struct Unmeasured {
    pub file: String,
    pub why: String,
}

impl fmt::Display for Measured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Measured {}", text::counted(self.measured, "test file"))?;
        let others = [(self.current, "up to date"), (self.unmeasured.len(), "not measured")];
        others.iter().filter(|(n, _)| *n > 0).try_for_each(|(n, what)| write!(f, ", {n} {what}"))
    }
}

struct Logging<'a>(&'a Job);

impl Listener for Logging<'_> {
    fn output(&mut self, text: &str) {
        self.0.log(text);
    }

    fn result(&mut self, _: &TestResult) {}

    fn tick(&mut self, _: Option<String>, _: Option<usize>, _: &Usage) -> Flow {
        Flow::Continue
    }

    fn command_ended(&mut self, _: &Usage) {}
}

/// Measures the test files whose measurement is missing or out of date, as this job, and ends it.
pub fn measure(ws: &Workspace, job: Job) -> Result<Measured> {
    jobs::conclude(job, |job| {
        job.start()?;
        let measured = measure_all(ws, job)?;
        let has_any = measured.measured + measured.current > 0;
        Ok((if has_any { State::Completed } else { State::Failed }, measured.to_string(), measured))
    })
}

fn measure_all(ws: &Workspace, job: &Job) -> Result<Measured> {
    let survey = Survey::of(ws, &BTreeSet::new())?;
    let earlier = measurements::load(ws)?;
    let mut present = Present::of(&survey)?;
    let mut tally = Measured::default();
    let mut without_coverage = Vec::<&Launcher>::new();
    let mut with_coverage = Vec::<&Launcher>::new();

    for (done, (test, launcher)) in survey.suite.tests.iter().enumerate() {
        let total = Some(survey.suite.tests.len());
        job.report(&Progress { done, total, current: Some(test.clone()), ..Progress::default() })?;
        let gives_none = |launcher| {
            let tries = without_coverage.iter().filter(|tried| **tried == launcher).count();
            tries >= TRIES_FOR_COVERAGE && !with_coverage.contains(&launcher)
        };
        let why = match launcher {
            None => "the runner cannot be told which files to run".into(),
            Some(_) if survey.opacity_of(test) == Some(Opacity::StartsPrograms) => {
                "it starts other programs, which coverage does not follow".into()
            }
            Some(launcher)
                if earlier.get(test).is_some_and(|old| present.is_current(test, old)) =>
            {
                with_coverage.push(launcher);
                tally.current += 1;
                continue;
            }
            Some(launcher) if gives_none(launcher) => "its runner has given no coverage".into(),
            Some(launcher) => {
                let found = run_alone(ws, job, launcher.request(&[test]))?;
                let tried = if found.coverage.is_some() {
                    &mut with_coverage
                } else {
                    &mut without_coverage
                };
                tried.push(launcher);
                let Some(why) = keep(ws, &survey, &mut present, test, &found)? else {
                    tally.measured += 1;
                    continue;
                };
                why
            }
        };
        tally.unmeasured.push(Unmeasured { file: test.clone(), why });
    }
    Ok(tally)
}

fn run_alone(ws: &Workspace, job: &Job, request: Request) -> Result<Findings> {
    let prepared =
        Request { coverage: Some(true), parallel: Some(false), ..request }.prepare(ws)?;
    let Some(runner) = &prepared.runner else { return Ok(Findings::default()) };
    let pass = Pass {
        project: ws.project(),
        job,
        runner,
        options: &prepared.options,
        env: &prepared.env,
        limits: Limits::default(),
        timeout: prepared.timeout,
    };
    let slice = Slice { paths: prepared.paths.clone(), ..Slice::default() };
    let found = pass.run(&slice, &mut Logging(job))?;
    if job.is_cancelled() {
        refuse!(ExecutionInterrupted, "the job was cancelled; what it has measured is kept");
    }
    Ok(found)
}

/// Saves the measurement, or says why it is of no use.
fn keep(
    ws: &Workspace,
    survey: &Survey<'_>,
    present: &mut Present<'_>,
    test: &str,
    found: &Findings,
) -> Result<Option<String>> {
    // A test that fails stops before it has run all that it would.
    if found.outcome() != Outcome::Passed {
        return Ok(Some(format!("when run alone: {}", found.outcome().words())));
    }
    let Some(coverage) = &found.coverage else {
        let advice = found.advice.iter().find(|advice| advice.starts_with("No coverage"));
        return Ok(Some(advice.map_or("No coverage was measured.", String::as_str).into()));
    };
    let sources = &survey.sources;
    let is_edited = |file: &&String| {
        sources.texts.get(*file).is_some_and(|text| sources.on_disk(file).as_ref() != Some(text))
    };
    if let Some(file) = coverage.files.keys().find(is_edited) {
        return Ok(Some(format!("{file} was edited meanwhile")));
    }
    let duration_ms =
        found.tests.iter().filter_map(|test| test.last.duration_ms).reduce(|a, b| a + b);
    measurements::save(ws, test, &present.measurement(test, coverage, duration_ms))?;
    Ok(None)
}
