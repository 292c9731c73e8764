//! One run of tests in the sandbox.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::{Engine, Sandbox};
use crate::automated::results::coverage::FileCoverage;
use crate::automated::results::{Outcome, TestResult};
use crate::automated::runners::{Findings, Listener, Options, Pass, Slice, Subject, files};
use crate::base::error::{Result, refuse};
use crate::base::project::files::MIB;
use crate::base::text;
use crate::services::jobs::{Flow, Limits, Usage};
use crate::services::llm::KEY_VARIABLE;

const TAIL_BYTES: usize = 8000;
const QUOTED_FAILURES: usize = 5;
/// Beyond four times what the unchanged code took. A mutant may allocate in an endless loop.
const SPARE_MEMORY_MB: u64 = 2048;

#[derive(Default, Clone, Copy)]
pub struct Trial<'a> {
    /// From the project's root. With none, all tests.
    pub tests: &'a [String],
    pub coverage: bool,
    /// It finds what the last run has left behind, as a second run in the project would.
    pub is_repeat: bool,
    /// For changed code: the run of the unchanged code, and the time allowed beyond twice its own.
    /// The first new failure then ends the run.
    pub against: Option<(&'a Ran, Duration)>,
}

pub struct Ran {
    pub found: Findings,
    /// The end of the output.
    pub tail: String,
    failed: HashSet<String>,
    duration: Duration,
    peak_memory: u64,
}

impl Ran {
    pub fn outcome(&self) -> Outcome {
        self.found.outcome()
    }

    /// Whether something fails that did not before.
    pub fn is_worse_than(&self, before: &Self) -> bool {
        self.outcome() > before.outcome().max(Outcome::Passed)
            || !self.failed.is_subset(&before.failed)
    }

    /// Whether a change that breaks a test would show, despite any that fail already.
    pub fn can_be_compared(&self) -> bool {
        self.outcome() <= Outcome::Passed
            || (self.outcome() == Outcome::Failed && !self.failed.is_empty())
    }

    pub fn passed(&self) -> Option<usize> {
        self.found.counts().map(|counts| counts.passed)
    }

    pub fn skipped(&self) -> usize {
        self.found.counts().map_or(0, |counts| counts.skipped)
    }

    pub fn needed_a_retry(&self) -> bool {
        self.found.counts().is_some_and(|counts| counts.flaky > 0)
    }

    pub fn coverage_of(&self, file: &str) -> Option<&FileCoverage> {
        self.found.coverage.as_ref()?.files.get(file)
    }

    pub fn why_no_coverage(&self) -> String {
        let advice = self.found.advice.iter().find(|advice| advice.starts_with("No coverage"));
        advice.cloned().unwrap_or_else(|| "No coverage of this file was measured.".into())
    }

    /// What went wrong, in the runner's own words.
    pub fn complaint(&self) -> String {
        let failures = self.found.tests.iter().filter(|test| test.has_failed());
        let failures = failures.take(QUOTED_FAILURES).map(|test| {
            format!("{}: {}", test.full_name(), test.last.message.as_deref().unwrap_or("failed"))
        });
        let is_missing = self.outcome() == Outcome::RunnerMissing;
        let remedy = self.found.advice.first().filter(|_| is_missing);
        let rest = self.found.problems.iter().chain(remedy).cloned();
        let lines = [self.outcome().words().to_owned()].into_iter().chain(failures).chain(rest);
        Vec::from_iter(lines).join("\n")
    }
}

pub(super) struct Watch<'a> {
    sandbox: &'a Sandbox<'a>,
    before: Option<&'a Ran>,
    has_new_failure: bool,
    pub tail: String,
    peak_memory: u64,
}

impl Listener for Watch<'_> {
    fn output(&mut self, text: &str) {
        if self.before.is_none() {
            self.sandbox.job.log(text);
        }
        self.tail.push_str(&text::without_escapes(text));
        self.tail
            .drain(..self.tail.floor_char_boundary(self.tail.len().saturating_sub(TAIL_BYTES)));
    }

    fn result(&mut self, test: &TestResult) {
        let is_new = |before: &Ran| !before.failed.contains(&test.full_name());
        self.has_new_failure |= test.has_failed() && self.before.is_some_and(is_new);
    }

    fn tick(&mut self, _: Option<String>, _: Option<usize>, _: &Usage) -> Flow {
        if self.has_new_failure { Flow::Stop } else { Flow::Continue }
    }

    fn command_ended(&mut self, usage: &Usage) {
        self.peak_memory = self.peak_memory.max(usage.peak_memory.unwrap_or(0));
    }
}

impl Sandbox<'_> {
    pub fn run(&self, engine: &Engine, trial: Trial<'_>) -> Result<Ran> {
        if !trial.is_repeat {
            self.tidy()?;
        }
        let began = Instant::now();
        let before = trial.against.map(|(before, _)| before);
        let timeout =
            trial.against.map_or(self.timeout, |(before, spare)| 2 * before.duration + spare);
        let memory_mb = before.map(|before| 4 * before.peak_memory / MIB + SPARE_MEMORY_MB);
        let limits = Limits { memory_mb, cores: None };
        let mut watch = Watch {
            sandbox: self,
            before,
            has_new_failure: false,
            tail: String::new(),
            peak_memory: 0,
        };

        let tests = trial.tests.iter().filter(|_| engine.can_select());
        let paths = tests.map(|test| files::relative(engine.dir(), &self.copy.root().join(test)));
        let slice = Slice { paths: paths.collect(), ..Slice::default() };
        let found = match engine {
            Engine::Runner(runner) => {
                let subject = if before.is_some() { Subject::Mutant } else { Subject::Copy };
                let options = &Options { coverage: trial.coverage, subject, ..Options::default() };
                let project = &self.copy;
                let job = self.job;
                let env = &self.environment();
                Pass { project, job, runner, options, env, limits, timeout }
                    .run(&slice, &mut watch)?
            }
            _ => self.run_java(engine, &slice.paths, timeout, &mut watch)?,
        };
        if self.job.is_cancelled() {
            refuse!(ExecutionInterrupted, "the job was cancelled");
        }

        let failed = found.tests.iter().filter(|test| test.has_failed()).map(TestResult::full_name);
        let failed = failed.collect();
        let Watch { tail, peak_memory, .. } = watch;
        Ok(Ran { found, tail, failed, duration: began.elapsed(), peak_memory })
    }

    pub(super) fn environment(&self) -> Vec<(String, String)> {
        let original = self.original.to_string_lossy();
        let copy = self.copy.root().to_string_lossy();
        let variables = [
            // Python would take a mutant of the same size and second for the cached file.
            ("PYTHONDONTWRITEBYTECODE", "1"),
            ("TESTDECK_ORIGINAL", &original),
            ("TESTDECK_COPY", &copy),
            (KEY_VARIABLE, ""),
        ];
        variables.map(|(name, value)| (name.into(), value.into())).into()
    }
}
