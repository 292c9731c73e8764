//! One pass of a runner over some tests: runs its commands, and judges what came of them.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::adapter::Adapter;
use super::detect::Work;
use super::judge::first_lines;
use super::plan::{COVERAGE_PREFIXES, Plan, Planning, REPORT_PREFIX, Step};
use super::reader::{Heard, Reader};
use super::written::Snapshot;
use super::{Findings, Options, Runner, Slice};
use crate::automated::results::coverage::Coverage;
use crate::automated::results::{self, Outcome, TestResult};
use crate::base::error::Result;
use crate::base::platform::paths::canonical;
use crate::base::project::Project;
use crate::base::text;
use crate::services::jobs::{Ending, Flow, Job, Limits, Observer, Usage};

const THRESHOLD_LIFTED: &str =
    "The project's threshold of coverage was not judged, since only a part of the tests ran.";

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

struct Following<'a> {
    pass: &'a Pass<'a>,
    slice: &'a Slice,
    reader: Reader<'a>,
    listener: &'a mut dyn Listener,
}

impl Observer for Following<'_> {
    fn output(&mut self, text: &str) -> Flow {
        self.listener.output(&self.reader.output(text));
        Flow::Continue
    }

    fn tick(&mut self, usage: &Usage) -> Flow {
        for test in self.reader.news() {
            if self.pass.adapter().was_asked_for(test, self.pass.options, self.slice) {
                let mut test = test.clone();
                self.pass.settle(&mut test);
                self.listener.result(&test);
            }
        }
        self.listener.tick(self.reader.current(), self.reader.heard.expected, usage)
    }
}

impl Pass<'_> {
    /// The units that [`Self::run`] would run, in order and each once.
    pub fn list(&self, slice: &Slice, listener: &mut dyn Listener) -> Result<Findings> {
        let mut found = self.go_through(slice, true, listener)?;
        // Tests that ran, instead of being listed, would run in every part.
        found.has_unlisted_tests |= !std::mem::take(&mut found.tests).is_empty();
        found.units.sort();
        found.units.dedup();
        Ok(found)
    }

    pub fn run(&self, slice: &Slice, listener: &mut dyn Listener) -> Result<Findings> {
        let found = self.go_through(slice, false, listener)?;
        let mut problems = found.problems.iter().filter(|_| self.options.coverage);
        let Some(remedy) = problems.find_map(|problem| self.adapter().remedy_for_coverage(problem))
        else {
            return Ok(found);
        };
        let options = &Options { coverage: false, ..self.options.clone() };
        let mut found = Pass { options, ..*self }.go_through(slice, false, listener)?;
        found.advice.push(format!("No coverage was measured: {remedy}."));
        Ok(found)
    }

    pub(super) fn adapter(&self) -> &'static dyn Adapter {
        self.runner.framework.adapter()
    }

    fn go_through(
        &self,
        slice: &Slice,
        is_listing: bool,
        listener: &mut dyn Listener,
    ) -> Result<Findings> {
        let began = Instant::now();
        let Self { runner, options, env, .. } = *self;
        let folder = self.job.scratch()?;
        let planning = Planning { runner, options, slice, is_listing, scratch: folder.path(), env };
        let plan = planning.plan()?;
        let coverage_files = planning.wants_coverage().then(|| self.coverage_snapshot(&plan));

        let may_hide_failures = runner.work != Work::OneRunner;
        let mut found = Findings { may_hide_failures, ..Findings::default() };
        let mut measured = Vec::new();
        for step in &plan.steps {
            let reports = self.reports_snapshot(&plan);
            let time_left = self.timeout.saturating_sub(began.elapsed());
            let (mut heard, ending) = self.follow(step, &planning, time_left, listener)?;
            if !is_listing {
                self.read_reports(&mut heard, &reports, &planning);
                heard.tests.retain(|test| self.adapter().was_asked_for(test, options, slice));
            }
            let mut failed = heard.tests.iter().filter(|test| test.has_failed());
            found.may_hide_failures |=
                failed.any(|test| self.adapter().may_hide_failure(runner, test));
            measured.append(&mut heard.coverage_files);
            found.merge(self.conclude(step, &planning, heard, &ending));
            if found.verdict > Some(Outcome::Crashed) {
                break;
            }
        }

        for problem in &mut found.problems {
            *problem = self.job.hide_secrets(problem).into();
        }
        if let Some(coverage_files) = coverage_files {
            let others = named_in(planning.scratch, &COVERAGE_PREFIXES).into_iter();
            let others = others.chain(coverage_files.written());
            measured.extend(others.map(|file| (file, runner.dir().to_owned())));
            self.read_coverage(&mut found, &measured, plan.no_coverage);
        }
        Ok(found)
    }

    /// Runs one command to its end.
    fn follow(
        &self,
        step: &Step,
        planning: &Planning<'_>,
        time_left: Duration,
        listener: &mut dyn Listener,
    ) -> Result<(Heard, Ending)> {
        let mut command = step.command.clone();
        listener.output(&format!("$ {}\n", first_lines(&command.to_string())));
        // The plan's variables come last, since they have the project's values in them.
        command.env = [self.env, &command.env].concat();
        command.timeout = Some(time_left);
        command.limits = self.limits;

        let reader = Reader::new(step.dialect, self.runner.dir(), planning.scratch);
        let mut following = Following { pass: self, slice: planning.slice, reader, listener };
        let finished = self.job.run_unlogged(&command, &mut following)?;
        following.tick(&finished.usage);
        let heard = following.reader.finish();
        listener.command_ended(&finished.usage);
        Ok((heard, finished.ending))
    }

    /// What came of one command.
    fn conclude(
        &self,
        step: &Step,
        planning: &Planning<'_>,
        mut heard: Heard,
        ending: &Ending,
    ) -> Findings {
        let has_threshold = heard.has_threshold;
        let undivided = heard.undivided.take();
        let mut found = Findings { undivided, ..self.judge(heard, ending) };
        found.tests.iter_mut().for_each(|test| self.settle(test));

        if has_threshold && !planning.is_part() {
            found.may_hide_failures = true;
            found.undivided = Some("a threshold of coverage judges them together".into());
        } else if has_threshold && !planning.is_listing {
            found.advice.push(THRESHOLD_LIFTED.into());
        }
        let is_uncounted = found.verdict == Some(Outcome::Passed);
        let has_totals = found.summary.is_some_and(|counts| counts.total > 0);
        found.has_unlisted_tests = is_uncounted || has_totals;
        if found.has_unlisted_tests || !found.tests.is_empty() {
            found.tested_paths = match &step.path {
                Some(path) => [path.clone()].into(),
                None => self.paths_with_tests(&planning.slice.paths, &found.tests),
            };
        }
        found
    }

    /// All of them, where the runner does not say which file each test is from.
    fn paths_with_tests(&self, paths: &[String], tests: &[TestResult]) -> BTreeSet<String> {
        let file_of = |test: &TestResult| {
            test.unit.as_ref()?;
            canonical(&self.project.root().join(test.file.as_ref()?)).ok()
        };
        let files: Option<HashSet<_>> = tests.iter().map(file_of).collect();
        let Some(files) = files.filter(|files| !files.is_empty()) else {
            return paths.iter().cloned().collect();
        };
        let places: HashSet<_> = files.iter().flat_map(|file| file.ancestors()).collect();
        let has_tests = |path: &&String| {
            let file = self.runner.dir().join(path.split("::").next().unwrap_or(path));
            canonical(&file).is_ok_and(|file| places.contains(&*file))
        };
        paths.iter().filter(has_tests).cloned().collect()
    }

    /// What `results` in the settings names. A runner that can list its tests reports them itself.
    fn named_reports(&self) -> Vec<String> {
        if self.runner.framework.can_list() {
            Vec::new()
        } else {
            self.project.settings().tests.results.clone()
        }
    }

    fn reports_snapshot(&self, plan: &Plan) -> Snapshot<'_> {
        let globs = match self.named_reports().as_slice() {
            [] => plan.reports.iter().map(ToString::to_string).collect(),
            named => named.to_vec(),
        };
        Snapshot::take(self.project, self.runner.dir(), globs)
    }

    fn coverage_snapshot(&self, plan: &Plan) -> Snapshot<'_> {
        let globs = match &self.project.settings().tests.coverage_file {
            Some(named) => vec![named.to_string_lossy().into_owned()],
            None => plan.coverage_files.iter().map(ToString::to_string).collect(),
        };
        Snapshot::take(self.project, self.runner.dir(), globs)
    }

    fn read_reports(&self, heard: &mut Heard, reports: &Snapshot<'_>, planning: &Planning<'_>) {
        let ours = named_in(planning.scratch, &[REPORT_PREFIX]);
        let theirs = reports.written();
        // A choice of tests may well leave some of the files unwritten.
        let is_whole = planning.slice.paths.is_empty() && self.options.pattern.is_none();
        if !self.named_reports().is_empty() && (theirs.is_empty() || is_whole) {
            heard.problems.extend(reports.unwritten_globs().map(|glob| {
                format!("The command did not write {glob}, which `results` under [tests] names.")
            }));
        }

        let mut tests = Vec::new();
        match results::read_reports(if theirs.is_empty() { &ours } else { &theirs }) {
            Ok(reports) => {
                for (_, report) in reports {
                    tests.extend(report.tests);
                    heard.problems.extend(report.problems);
                }
            }
            Err(error) => heard.problems.push(error.message),
        }
        // The next command of this pass must not find them again.
        ours.iter().for_each(|path| drop(std::fs::remove_file(path)));
        if theirs.is_empty() {
            self.adapter().add_reported(heard, tests);
        } else {
            heard.tests = tests;
        }
    }

    /// Makes its paths start from the project's root, and hides secrets.
    fn settle(&self, test: &mut TestResult) {
        let own_folder = self.adapter().folder_of(self.runner, test);
        let from_root = |file: &str| {
            let places = own_folder.as_deref().into_iter().chain(self.runner.dir().ancestors());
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

    /// `files` has each report with the folder from which its paths start.
    fn read_coverage(
        &self,
        found: &mut Findings,
        files: &[(PathBuf, PathBuf)],
        remedy: Option<String>,
    ) {
        let settings = self.project.settings();
        let named = settings.tests.coverage_file.as_ref();
        let named = named.filter(|_| !self.runner.framework.can_list());
        let mut why_not =
            named.map(|path| format!("the command did not write {}", path.display())).or(remedy);
        let mut coverage = Coverage::default();
        for (path, base) in files.iter().filter(|(path, _)| path.is_file()) {
            match coverage.add_file(self.project, path, base) {
                Ok(warning) => {
                    found.advice.extend(warning);
                    why_not = Some("the report lists no lines".into());
                }
                Err(error) => why_not = Some(error.message),
            }
        }
        // Our reporters run inside the measured process.
        coverage.files.retain(|file, _| !self.job.is_in_scratch(file));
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
        prefixes.iter().any(|prefix| entry.file_name().to_string_lossy().starts_with(prefix))
    };
    entries.filter(is_named).map(|entry| entry.path()).collect()
}
