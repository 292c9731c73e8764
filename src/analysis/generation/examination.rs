//! Runs a new test alone, with the others, and against mutants.

use std::collections::BTreeSet;

use super::brief::{ranges, share_covered, uncovered};
use super::verdict::{Gain, Refusal, Rejection, Verdict};
use crate::analysis::mutation::{self, Mutant, MutantOutcome, MutantRunner, Operator, mutants};
use crate::analysis::sandbox::{Engine, Ran, Sandbox, Trial};
use crate::automated::results::Outcome;
use crate::automated::results::coverage::FileCoverage;
use crate::base::error::{Result, refuse};
use crate::services::jobs::Progress;
use crate::services::syntax::Parsed;

const RUNS: usize = 3;
/// Once a mutant is killed, no more are tried than this.
const ENOUGH_MUTANTS: usize = 20;
/// A test that notices none of this many mutants of each sort is given up.
const PROBES: usize = 20;

pub struct Examination<'a> {
    pub sandbox: &'a Sandbox<'a>,
    pub engine: &'a Engine,
    pub file: &'a str,
    pub source: &'a Parsed,
    pub test: &'a Parsed,
    /// This holds the new test's file.
    pub tests: &'a [String; 1],
}

impl Examination<'_> {
    fn run(&self, step: &str, trial: Trial<'_>) -> Result<Ran> {
        self.sandbox.job.report(&Progress { current: Some(step.into()), ..Progress::default() })?;
        let ran = self.sandbox.run(self.engine, trial)?;
        if ran.outcome() == Outcome::RunnerMissing {
            refuse!(EnvironmentUnavailable, "{}", ran.complaint());
        }
        Ok(ran)
    }

    /// Returns why the test is not to be kept, if there is a reason. With `by_mutants`, more
    /// coverage alone is no gain.
    pub fn examine(&self, verdict: &mut Verdict, by_mutants: bool) -> Result<Option<Refusal>> {
        let all = Trial { coverage: true, ..Trial::default() };
        let before = self.run("the existing tests", all)?;
        if !before.can_be_compared() {
            refuse!(
                BaselineFailed,
                "no gain can be measured until the existing tests run: {}",
                before.complaint()
            );
        }

        self.sandbox.put_test(&self.tests[0], self.test)?;
        let mut alone = Vec::new();
        for run in 1..=RUNS {
            let trial = Trial { tests: self.tests, is_repeat: run > 1, ..Trial::default() };
            let ran = self.run(&format!("run {run} of {RUNS}"), trial)?;
            if let Some(refusal) = self.check_alone(run, &ran, &before) {
                return Ok(Some(refusal));
            }
            verdict.passed_runs = run;
            alone.push(ran);
        }

        let after = self.run("all tests", all)?;
        if let Some(refusal) = self.check_with_others(verdict, &before, &after) {
            return Ok(Some(refusal));
        }
        self.compare_coverage(verdict, &before, &after);

        let Self { sandbox, engine, file, source, tests, .. } = *self;
        let baseline = &alone[0];
        let spare_time = mutation::SPARE_TIME;
        let candidate = MutantRunner { sandbox, engine, file, source, tests, baseline, spare_time };
        let covers_more = verdict.gain.lines_gained.max(verdict.gain.branches_gained) > Some(0);
        if covers_more && !by_mutants {
            return self.probe(&candidate, before.coverage_of(file), after.coverage_of(file));
        }

        let (tried, killed) = self.kill_mutants(&candidate, &before, after.coverage_of(file))?;
        verdict.gain.mutants_tried = Some(tried);
        verdict.gain.mutants_killed = Some(killed);
        if killed > 0 {
            return Ok(None);
        }
        let adds_no_coverage = verdict.gain.lines_gained.is_some() && !covers_more;
        let coverage = if adds_no_coverage { "adds no coverage, and " } else { "" };
        let reason = format!("it {coverage}kills no mutant of {file} that the other tests miss");
        Ok(Some(Rejection::NoGain.because(reason)))
    }

    /// Judges one of the runs of the new test by itself. `run` counts from 1.
    fn check_alone(&self, run: usize, ran: &Ran, before: &Ran) -> Option<Refusal> {
        if ran.needed_a_retry() && !before.needed_a_retry() {
            return Some(Rejection::Flaky.because("it passed only when the runner retried it"));
        }
        let has_passed = if self.engine.can_select() {
            ran.outcome() == Outcome::Passed
        } else {
            !ran.is_worse_than(before)
        };
        if has_passed {
            return None;
        }

        let rejection = match ran.outcome() {
            _ if run > 1 => Rejection::Flaky,
            Outcome::BuildFailed => Rejection::DoesNotBuild,
            Outcome::NoTests => Rejection::NotRun,
            _ => Rejection::Fails,
        };
        Some(rejection.because(format!("run {run} of {RUNS}: {}", ran.complaint())))
    }

    /// Compares the runs of all tests without and with the new ones, and counts those.
    fn check_with_others(
        &self,
        verdict: &mut Verdict,
        before: &Ran,
        after: &Ran,
    ) -> Option<Refusal> {
        if after.is_worse_than(before) {
            let reason = format!("with all tests: {}", after.complaint());
            return Some(Rejection::BreaksOtherTests.because(reason));
        }
        if after.skipped() > before.skipped() {
            return Some(Rejection::NotRun.because("a test in it is skipped, or expected to fail"));
        }

        let added =
            after.passed().map(|passed| passed.saturating_sub(before.passed().unwrap_or(0)));
        verdict.test_count = added.unwrap_or(self.test.tests().len());
        if added == Some(0) {
            let runner = self.engine.name();
            let reason =
                format!("{runner} does not pick up {}; name another test file", self.tests[0]);
            return Some(Rejection::NotRun.because(reason));
        }
        None
    }

    fn compare_coverage(&self, verdict: &mut Verdict, before: &Ran, after: &Ran) {
        let is_known = before.found.coverage.is_some() || before.outcome() == Outcome::NoTests;
        let Some(now) = after.coverage_of(self.file).filter(|_| is_known) else {
            verdict.notes.push(after.why_no_coverage());
            return;
        };

        // A file that no test loaded is in no report.
        let then = before.coverage_of(self.file).cloned().unwrap_or_default();
        let lines = |file: &FileCoverage| {
            BTreeSet::from_iter(file.lines.iter().filter(|(_, ran)| **ran).map(|(line, _)| *line))
        };

        // Some tools number branches anew in each run, so they are counted and not matched.
        let branches = |file: &FileCoverage| {
            file.branches
                .values()
                .flat_map(|branches| branches.values())
                .filter(|ran| **ran)
                .count()
        };

        verdict.gain = Gain {
            coverage_before: share_covered(&then).or(Some(0.0)),
            coverage_after: share_covered(now),
            lines_gained: Some(lines(now).difference(&lines(&then)).count()),
            branches_gained: (!now.branches.is_empty())
                .then(|| branches(now).saturating_sub(branches(&then))),
            uncovered_lines: Some(ranges(uncovered(now))),
            ..Gain::default()
        };
        verdict.covered = Some(now.clone());
    }

    /// Returns mutants of code that has run, or may have.
    fn mutants(&self, covered: Option<&FileCoverage>, most: usize) -> Vec<Mutant> {
        let ran = |line| covered.map(|file| file.lines.get(&line).copied());
        let hollow = mutants::hollow(self.source, |line| {
            ran(line).is_none_or(|has_run| has_run == Some(true))
        });
        let mut changed = mutants::of(self.source, &Operator::ALL);
        changed.retain(|mutant| ran(mutant.line) != Some(Some(false)));
        [mutation::sample(hollow, most), mutation::sample(changed, most)].concat()
    }

    /// Running new lines is no gain if the test passes whatever they do.
    fn probe(
        &self,
        candidate: &MutantRunner<'_>,
        before: Option<&FileCoverage>,
        after: Option<&FileCoverage>,
    ) -> Result<Option<Refusal>> {
        let has_run = |file: Option<&FileCoverage>, line| {
            file.is_some_and(|file| file.lines.get(&line) == Some(&true))
        };
        let is_new = |line| has_run(after, line) && !has_run(before, line);

        // Loading a file runs each function's first line.
        let functions = self.source.functions();
        let heads = BTreeSet::from_iter(functions.iter().map(|function| *function.lines.start()));
        let likeliest = mutants::hollow(self.source, |line| is_new(line) && !heads.contains(&line));
        for mutant in mutation::sample(likeliest, PROBES).iter().chain(&self.mutants(after, PROBES))
        {
            if candidate.judge(mutant)?.is_noticed() {
                return Ok(None);
            }
        }

        let reason = format!(
            "it passes whatever {} does; assert on what that code returns or changes",
            self.file
        );
        Ok(Some(Rejection::NoAssertion.because(reason)))
    }

    /// Returns how many were tried, and how many only the candidate kills.
    fn kill_mutants(
        &self,
        candidate: &MutantRunner<'_>,
        before: &Ran,
        covered: Option<&FileCoverage>,
    ) -> Result<(usize, usize)> {
        let Self { sandbox, file, tests, .. } = *self;
        let others = MutantRunner { tests: &[], baseline: before, ..*candidate };
        let all = self.mutants(covered, mutation::USUAL_MUTANTS);
        let mut tried = 0;
        let mut killed = 0;
        for mutant in &all {
            if killed > 0 && tried >= ENOUGH_MUTANTS {
                break;
            }
            let current = Some(format!("{file}:{}", mutant.line));
            sandbox.job.report(&Progress {
                done: tried,
                total: Some(all.len()),
                current,
                ..Progress::default()
            })?;
            tried += 1;
            if candidate.judge(mutant)?.is_noticed() {
                sandbox.remove(&tests[0])?;
                let others_miss_it = before.outcome() == Outcome::NoTests
                    || others.judge(mutant)? == MutantOutcome::Survived;
                if others_miss_it {
                    killed += 1;
                }
                sandbox.put_test(&tests[0], self.test)?;
            }
        }
        Ok((tried, killed))
    }
}
