//! One pass of a runner over some tests: runs its commands, and judges what came of them.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super::judge::first_lines;
use super::plan::{COVERAGE_PREFIXES, Dialect, Planning, REPORT_PREFIX};
use super::reader::{Heard, Reader};
use super::{Framework, Options, Runner, Slice, files, libtest, node, pytest};
use crate::error::{IoContext, Result};
use crate::jobs::{Flow, Job, Limits, Observer, Usage};
use crate::project::Project;
use crate::results::coverage::{self, Coverage};
use crate::results::{self, Counts, Outcome, Status, TestResult};
use crate::text;

/// Hears of a pass as it goes.
pub trait Listener {
    fn output(&mut self, text: &str);
    fn result(&mut self, test: &TestResult);
    /// `expected` is how many tests the runner has announced so far.
    fn tick(&mut self, current: Option<String>, expected: Option<usize>, usage: &Usage) -> Flow;
    fn command_ended(&mut self, usage: &Usage);
}

pub struct Pass<'a> {
    pub project: &'a Project,
    pub job: &'a Job,
    pub runner: &'a Runner,
    pub options: &'a Options,
    pub env: &'a [(String, String)],
    pub limits: Limits,
    pub timeout: Duration,
}

#[derive(Default)]
pub struct Findings {
    pub tests: Vec<TestResult>,
    /// Of a listing.
    pub units: Vec<String>,
    /// Totals from runners that named no test.
    pub summary: Option<Counts>,
    /// What the tests' own results do not say: a fault, or the exit code of a silent command.
    pub verdict: Option<Outcome>,
    pub problems: Vec<String>,
    pub advice: Vec<String>,
    pub coverage: Option<Coverage>,
}

impl Findings {
    pub fn counts(&self) -> Option<Counts> {
        let is_silent = self.tests.is_empty()
            && matches!(self.verdict, Some(Outcome::Passed | Outcome::Failed));
        let counts = Counts::of(&self.tests).plus(self.summary.unwrap_or_default());
        (!is_silent || self.summary.is_some()).then_some(counts)
    }

    pub fn outcome(&self) -> Outcome {
        self.counts()
            .map(|counts| Outcome::of(&counts))
            .max(self.verdict)
            .unwrap_or(Outcome::NoTests)
    }

    pub fn merge(&mut self, other: Self) {
        self.tests.extend(other.tests);
        self.units.extend(other.units);
        self.summary = self.summary.into_iter().chain(other.summary).reduce(Counts::plus);
        self.verdict = self.verdict.max(other.verdict);
        other.problems.into_iter().for_each(|problem| add_once(&mut self.problems, problem));
        other.advice.into_iter().for_each(|advice| add_once(&mut self.advice, advice));
        other
            .coverage
            .into_iter()
            .for_each(|other| self.coverage.get_or_insert_default().merge(other));
    }

    pub fn fault(&mut self, outcome: Outcome, problem: String, remedy: &str) {
        self.verdict = self.verdict.max(Some(outcome));
        add_once(&mut self.problems, problem);
        add_once(&mut self.advice, remedy.into());
    }
}

fn add_once(list: &mut Vec<String>, text: String) {
    if !text.is_empty() && !list.contains(&text) {
        list.push(text);
    }
}

struct Following<'a> {
    pass: &'a Pass<'a>,
    slice: &'a Slice,
    dialect: Dialect,
    reader: Reader<'a>,
    listener: &'a mut dyn Listener,
}

impl Observer for Following<'_> {
    fn output(&mut self, text: &str) -> Flow {
        self.listener.output(&self.reader.output(text));
        Flow::Continue
    }

    fn tick(&mut self, usage: &Usage) -> Flow {
        let mut news: Vec<_> = self.reader.news().into_iter().cloned().collect();
        self.pass.drop_filtered(&mut news, self.dialect, self.slice);
        for mut test in news {
            self.pass.settle(&mut test);
            self.listener.result(&test);
        }
        self.listener.tick(self.reader.current(), self.reader.heard.expected, usage)
    }
}

impl Pass<'_> {
    /// The units that [`Self::run`] would run, in order and each once.
    pub fn list(&self, slice: &Slice, listener: &mut dyn Listener) -> Result<Findings> {
        let mut found = match self.runner.framework {
            Framework::Node => Findings {
                units: node::units_of_node(self.runner, &slice.paths)?,
                ..Findings::default()
            },
            _ => self.go_through(slice, true, listener)?,
        };
        // Mocha lists by pretending to pass.
        found
            .units
            .extend(std::mem::take(&mut found.tests).into_iter().filter_map(|test| test.unit));
        found.units.sort();
        found.units.dedup();
        Ok(found)
    }

    pub fn run(&self, slice: &Slice, listener: &mut dyn Listener) -> Result<Findings> {
        let mut found = self.go_through(slice, false, listener)?;
        if self.options.coverage
            && found.problems.iter().any(|problem| pytest::lacks_coverage(problem))
        {
            let options = &Options { coverage: false, ..self.options.clone() };
            found = Pass { options, ..*self }.go_through(slice, false, listener)?;
            found.advice.push("No coverage was measured: run `pip install pytest-cov`.".into());
        }
        Ok(found)
    }

    fn go_through(
        &self,
        slice: &Slice,
        is_listing: bool,
        listener: &mut dyn Listener,
    ) -> Result<Findings> {
        let (runner, options) = (self.runner, self.options);
        let scratch = self.job.scratch()?;
        let (began, scratch) = (Instant::now(), scratch.path());
        // The file system's own clock, by which the command's files will be dated.
        let since =
            scratch.metadata().and_then(|it| it.modified()).while_trying("read", scratch)?;
        let plan = Planning { runner, options, slice, is_listing, scratch }.plan()?;
        let mut found = Findings::default();
        for (mut command, dialect) in plan.commands {
            listener.output(&format!("$ {}\n", first_lines(&command.to_string())));
            command.env.extend_from_slice(self.env);
            (command.timeout, command.limits) =
                (Some(self.timeout.saturating_sub(began.elapsed())), self.limits);
            let mut following = Following {
                pass: self,
                slice,
                dialect,
                reader: Reader::new(dialect, runner.dir(), scratch),
                listener,
            };
            let finished = self.job.run_unlogged(&command, &mut following)?;
            following.tick(&finished.usage);
            let mut heard = following.reader.finish();
            listener.command_ended(&finished.usage);
            if !is_listing {
                self.read_reports(&mut heard, dialect, scratch, since, slice);
                self.drop_filtered(&mut heard.tests, dialect, slice);
            }
            found.merge(self.judge(heard, &finished.ending, dialect));
            if found.verdict > Some(Outcome::Crashed) {
                break;
            }
        }
        found.tests.iter_mut().for_each(|test| self.settle(test));
        found
            .problems
            .iter_mut()
            .for_each(|problem| *problem = self.job.hide_secrets(problem).into());
        if options.coverage && !is_listing {
            self.read_coverage(&mut found, scratch, since, plan.no_coverage);
        }
        Ok(found)
    }

    /// Files that the project's settings name, if this pass wrote them.
    fn fresh(&self, globs: &[String], since: SystemTime) -> Vec<PathBuf> {
        let dir = self.runner.dir();
        let names = globs.iter().flat_map(|glob| files::matching(dir, glob).unwrap_or_default());
        let paths = names.filter_map(|name| self.project.confine(&dir.join(name)).ok());
        paths
            .filter(|path| path.metadata().and_then(|it| it.modified()).is_ok_and(|at| at >= since))
            .collect()
    }

    fn read_reports(
        &self,
        heard: &mut Heard,
        dialect: Dialect,
        scratch: &Path,
        since: SystemTime,
        slice: &Slice,
    ) {
        let ours = named_in(scratch, &[REPORT_PREFIX]);
        let globs = if dialect == Dialect::Unknown {
            self.project.settings().tests.results.clone()
        } else {
            vec![]
        };
        let theirs = self.fresh(&globs, since);
        // A choice of tests may well leave some of the files unwritten.
        if theirs.is_empty() || (slice.paths.is_empty() && self.options.pattern.is_none()) {
            let unwritten = globs.chunks(1).filter(|glob| self.fresh(glob, since).is_empty());
            heard.problems.extend(unwritten.flatten().map(|glob| {
                format!("The command did not write {glob}, which `results` under [tests] names.")
            }));
        }
        let mut tests = Vec::new();
        for path in if theirs.is_empty() { &ours } else { &theirs } {
            match results::read_report(path) {
                Ok(parsed) => {
                    tests.extend(parsed.tests);
                    heard.problems.extend(parsed.problems);
                }
                Err(error) => heard.problems.push(error.message),
            }
        }
        // The next command of this pass must not find them again.
        ours.iter().for_each(|path| drop(std::fs::remove_file(path)));
        if dialect == Dialect::Nextest && !tests.is_empty() {
            for test in &mut tests {
                (test.suite, test.unit) =
                    (libtest::binary_name(&test.suite), Some(test.name.clone()));
                for attempt in test.earlier.iter_mut().chain([&mut test.last]) {
                    if let Some(output) = attempt.detail.clone() {
                        *attempt = libtest::explained(attempt.clone(), &output);
                    }
                }
            }
            tests.retain(|test| test.last.status != Status::Skipped);
            heard.tests.retain(|test| test.last.status == Status::Skipped);
        } else if dialect == Dialect::Events {
            tests
                .iter_mut()
                .for_each(|t| (t.file, t.unit) = (Some(t.suite.clone()), Some(t.suite.clone())));
        } else if !theirs.is_empty() {
            heard.tests.clear();
        }
        heard.tests.extend(tests);
    }

    /// Some runners call the tests that were not asked for skipped.
    fn drop_filtered(&self, tests: &mut Vec<TestResult>, dialect: Dialect, slice: &Slice) {
        let pattern = self.options.pattern.as_deref();
        let was_asked_for = |test: &TestResult| match dialect {
            Dialect::Nextest if !slice.units.is_empty() => slice.units.contains(&test.name),
            Dialect::Nextest => pattern
                .map_or(slice.paths.iter().all(|p| !p.contains("src/")), |p| test.name.contains(p)),
            _ => pattern.is_none() || !self.runner.framework.is_javascript(),
        };
        tests.retain(|test| test.last.status != Status::Skipped || was_asked_for(test));
    }

    /// Makes its paths start from the project's root, and hides secrets.
    fn settle(&self, test: &mut TestResult) {
        let dir = self.runner.dir();
        let module =
            (self.runner.framework == Framework::Go).then(|| coverage::go_module(dir)).flatten();
        let package = module
            .and_then(|module| Some(dir.join(format!("{}/", test.suite).strip_prefix(&module)?)));
        let from_root = |file: &str| {
            let places = package.iter().map(PathBuf::as_path).chain(dir.ancestors());
            let path = places.map(|place| place.join(file)).find(|path| path.is_file());
            path.map_or_else(
                || file.into(),
                |path| self.project.relative(&path.components().collect::<PathBuf>()),
            )
        };
        test.file = test.file.as_deref().map(from_root);
        test.hide_secrets(self.job.secrets());
        for attempt in test.earlier.iter_mut().chain([&mut test.last]) {
            attempt.location.iter_mut().for_each(|place| place.file = from_root(&place.file));
        }
    }

    fn read_coverage(
        &self,
        found: &mut Findings,
        scratch: &Path,
        since: SystemTime,
        why_not: Option<String>,
    ) {
        let named = self.project.settings().tests.coverage_file.clone();
        let named = Vec::from_iter(named.map(|path| path.to_string_lossy().into_owned()));
        let ours =
            [scratch, &scratch.join("measured")].map(|folder| named_in(folder, &COVERAGE_PREFIXES));
        let unwritten = named.first().map(|name| format!("the command did not write {name}"));
        let mut why_not = unwritten.filter(|_| !self.runner.framework.is_known()).or(why_not);
        let mut coverage = Coverage::default();
        for path in ours.concat().into_iter().chain(self.fresh(&named, since)) {
            match coverage.add_file(self.project, &path, self.runner.dir()) {
                Ok(warning) => {
                    found.advice.extend(warning);
                    why_not = Some("the report lists no lines".into());
                }
                Err(error) => why_not = Some(error.message),
            }
        }
        // Our reporters run inside the measured process.
        coverage.files.retain(|file, _| {
            !self.project.root().join(file).starts_with(self.project.state_dir())
        });
        if coverage.totals().lines == 0 {
            let why =
                why_not.unwrap_or_else(|| format!("{} wrote none", self.runner.framework.name()));
            found.advice.push(format!("No coverage was measured: {}.", text::one_line(&why)));
        } else {
            found.coverage = Some(coverage);
        }
    }
}

fn named_in(folder: &Path, prefixes: &[&str]) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let is_named = |entry: &std::fs::DirEntry| {
        prefixes.iter().any(|p| entry.file_name().to_string_lossy().starts_with(p))
    };
    entries.filter(is_named).map(|entry| entry.path()).collect()
}
