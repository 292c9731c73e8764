//! What a command's end means: failing tests, or one of the faults that are no test's result.

use super::plan::Dialect;
use super::reader::Heard;
use super::{Findings, Pass};
use crate::automated::results::{Outcome, Status, TestResult};
use crate::services::jobs::Ending;

const QUOTED_LINES: usize = 20;
const UNCOUNTED: &str = "The command named no tests, so only its exit code counts. Have it print TAP, or \
    name its JUnit files in `results` under [tests] in testdeck.toml.";
const MISSING: [&str; 6] = [
    "Error 127",
    "No module named pytest",
    ": not found",
    "command not found",
    "no such command",
    "No rule to make target 'test'",
];
const UNLOADABLE: [&str; 6] = [
    "SyntaxError",
    "Cannot find module",
    "ImportError",
    "failed to parse manifest",
    "failed to load manifest",
    "errors parsing go.mod",
];
const UNCOMPILED: [&str; 5] =
    ["[build failed]", "[setup failed]", "COMPILATION ERROR", "Compilation failed", ": error CS"];
/// As Jest, Vitest, c8, nyc, Node and pytest-cov word it.
const BELOW_THRESHOLD: [&str; 5] = [
    "coverage threshold for",
    "does not meet global threshold",
    "does not meet threshold",
    "does not meet \"",
    "FAIL Required test coverage",
];
const FIX_BUILD: &str = "Fix this error first: no test of what does not build has run.";
const EMPTY: [&str; 6] = [
    "No tests found",
    "no tests to run",
    "No test files found",
    "no library targets found",
    "matched no packages",
    "no tests ran",
];

fn has_go_pass(output: &str) -> bool {
    output.lines().any(|line| line.starts_with("ok ") && !line.contains("[no tests to run]"))
}

pub fn first_lines(text: &str) -> String {
    let lines = text.trim().lines().take(QUOTED_LINES);
    Vec::from_iter(lines.map(|line| &line[..line.floor_char_boundary(300)])).join("\n")
}

pub fn last_lines(text: &str) -> String {
    let start = text.trim_end().rmatch_indices('\n').nth(QUOTED_LINES - 1).map_or(0, |(at, _)| at);
    first_lines(&text[start..])
}

/// `, in a, b`, for the tests that had begun and not ended.
fn stuck_in(heard: &Heard) -> String {
    match &heard.unfinished[..] {
        [] => String::new(),
        tests => format!(", in {}", tests[..tests.len().min(5)].join(", ")),
    }
}

impl Heard {
    fn says(&self, marks: &[&str]) -> bool {
        marks.iter().any(|mark| self.tail.contains(mark))
    }

    fn has_failure(&self) -> bool {
        self.tests.iter().any(TestResult::has_failed)
            || self.summary.is_some_and(|counts| counts.failed > 0)
    }

    fn is_silent(&self) -> bool {
        self.tests.is_empty() && self.summary.is_none() && self.expected.is_none()
    }

    /// Whether its exit code is all that can be known of its tests.
    fn is_uncounted(&self) -> bool {
        self.dialect == Dialect::Unknown && self.is_silent() && !self.has_reporter
    }
}

impl Pass<'_> {
    pub(super) fn judge(&self, mut heard: Heard, ending: &Ending) -> Findings {
        heard.summary = heard.summary.filter(|_| heard.tests.is_empty());
        let stuck = stuck_in(&heard);
        let mut found = Findings::default();
        match ending {
            Ending::Stopped => {
                found.verdict = Some(Outcome::Cancelled).filter(|_| self.job.is_cancelled())
            }
            Ending::NotStarted(cause) => {
                let remedy = self.adapter().facts().how_to_install;
                found.fault(Outcome::RunnerMissing, cause.clone(), remedy)
            }
            Ending::TimedOut(_) => found.fault(
                Outcome::TimedOut,
                format!("The tests were stopped at their time limit{stuck}."),
                "Look for a test that hangs, or raise the timeout.",
            ),
            Ending::OverMemory(_) => found.fault(
                Outcome::OverMemory,
                format!("The tests were {ending}{stuck}."),
                "Look for a test that leaks, or give the worker more memory.",
            ),
            _ if !heard.broken.is_empty() => {
                for error in heard.broken.iter().take(5) {
                    found.fault(Outcome::BuildFailed, self.adapter().quote(error), FIX_BUILD);
                }
            }
            Ending::Exited(0) => self.judge_success(&heard, &mut found),
            _ => self.judge_failure(&heard, ending, &mut found),
        }
        Findings { tests: heard.tests, units: heard.units, summary: heard.summary, ..found }
    }

    fn see_log(&self) -> String {
        format!("`testdeck jobs log {}` has all the output.", self.job.id.short())
    }

    /// The command exited with 0.
    fn judge_success(&self, heard: &Heard, found: &mut Findings) {
        if heard.is_cut_short {
            let name = self.runner.framework.name();
            found.problems.clone_from(&heard.problems);
            found.fault(
                Outcome::Crashed,
                format!("{name} exited with 0 before its tests were done{}.", stuck_in(heard)),
                "Look for code that ends the process, such as a call of `exit`.",
            );
        } else if !heard.problems.is_empty() {
            let outcome = if heard.has_failure() { Outcome::Failed } else { Outcome::Crashed };
            for problem in &heard.problems {
                found.fault(outcome, problem.clone(), &self.see_log());
            }
        } else if heard.is_uncounted() {
            let ran_nothing = heard.says(&["Nothing to be done", "is up to date"])
                || heard.says(&["no tests ran", "No tests found"])
                || (heard.says(&["[no test files]", "[no tests to run]"])
                    && !has_go_pass(&heard.tail));
            if !ran_nothing {
                found.verdict = Some(Outcome::Passed);
                found.advice.push(UNCOUNTED.into());
            }
        }
    }

    /// The command exited with another code, or was killed.
    fn judge_failure(&self, heard: &Heard, ending: &Ending, found: &mut Findings) {
        let facts = self.adapter().facts();
        let is_silent = heard.is_silent();
        let has_exited = matches!(ending, Ending::Exited(_));
        let is_empty = heard.tests.iter().all(|test| test.last.status == Status::Skipped)
            && heard.says(&EMPTY);
        let has_empty_code =
            self.adapter().exit_code_without_tests().map(Ending::Exited).as_ref() == Some(ending);
        let is_by_tests =
            heard.has_failure() && heard.unfinished.is_empty() && !heard.says(&["(signal: "]);
        let tail = last_lines(&heard.tail);

        if is_silent && (heard.says(&MISSING) || *ending == Ending::Exited(127)) {
            found.fault(Outcome::RunnerMissing, tail, facts.how_to_install);
        } else if heard.says(&["error: could not compile"])
            || (heard.is_uncounted() && heard.says(&[": error: "]))
        {
            found.fault(Outcome::BuildFailed, first_lines(&heard.first_error), FIX_BUILD);
        } else if heard.says(&UNCOMPILED) || (is_silent && heard.says(&UNLOADABLE)) {
            found.fault(Outcome::BuildFailed, tail, FIX_BUILD);
        } else if is_empty || has_empty_code {
            // One package of a workspace that fails for want of tests fails the whole.
            found.lacks_tests = self.runner.may_stop_at_a_failure();
        } else if has_exited && is_by_tests {
            found.problems.clone_from(&heard.problems);
            // A retry of the failures must not pass for the tests that never ran.
            if self.has_stopped_early(heard) {
                found
                    .problems
                    .push("The runner stopped at a failure, before its last test.".into());
            }
            found.verdict = (!found.problems.is_empty()).then_some(Outcome::Failed);
        } else if has_exited && heard.is_uncounted() {
            let can_count = self.runner.framework.can_list();
            found.fault(Outcome::Failed, tail, if can_count { "" } else { UNCOUNTED });
        } else if let Some(line) = unmet_threshold(heard) {
            found.fault(Outcome::Failed, line.trim().into(), "");
        } else {
            found.problems.clone_from(&heard.problems);
            let problem = format!("{} ended with {ending}{}:\n{tail}", facts.name, stuck_in(heard));
            found.fault(Outcome::Crashed, problem, &self.see_log());
        }
    }

    fn has_stopped_early(&self, heard: &Heard) -> bool {
        // A reporter of ours says so itself.
        let lacks_announced = !heard.has_reporter
            && heard.summary.is_none()
            && heard.expected > Some(heard.tests.len());
        heard.is_cut_short
            || lacks_announced
            || self.adapter().has_stopped_early(self.options, &heard.tests)
    }
}

/// The line that says so, if nothing else went wrong.
fn unmet_threshold(heard: &Heard) -> Option<&str> {
    let is_unmet = |line: &&str| BELOW_THRESHOLD.iter().any(|mark| line.contains(mark));
    heard.tail.lines().find(is_unmet).filter(|_| heard.problems.is_empty() && !heard.is_cut_short)
}
