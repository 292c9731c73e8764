//! What a caller demands of a task's or a step's results. What testdeck cannot check is never met.

use super::{StepRecord, StepState};
use crate::automated::results::{About, Counts, percent};
use crate::base::metric::Metric;

/// Words that change nothing in a requirement such as `unit-coverage-80%`.
const FILLERS: [&str; 14] = [
    "all", "at", "code", "least", "line", "lines", "min", "minimum", "of", "overall", "percent",
    "run", "scan", "unit",
];

#[derive(Debug, Clone, PartialEq)]
pub enum Requirement {
    /// A kind of coverage, or the pass rate, in percent.
    AtLeast(Metric, f64),
    NoFlakyTests,
    /// The step of this id.
    StepPassed(String),
    NotCheckable,
}

impl Requirement {
    /// Reads `unit-coverage-80%`, `pass-rate-95`, `no-flaky-tests` and `security-scan-passed`.
    pub fn parse(written: &str) -> Self {
        let lower = written.to_lowercase();
        let words = lower.split(|c: char| !c.is_alphanumeric() && c != '.');
        let words: Vec<_> =
            words.filter(|word| !word.is_empty() && !FILLERS.contains(word)).collect();
        let has_ceiling = written.contains('<');
        let at_least = |metric: Metric, number: &str| match number.parse::<f64>() {
            Ok(limit) if has_ceiling || !metric.admits(limit) => Self::NotCheckable,
            Ok(limit) if written.contains('%') => Self::AtLeast(metric, limit),
            Ok(limit) => Self::AtLeast(metric, metric.limit_from_caller(limit)),
            Err(_) => Self::NotCheckable,
        };
        match words[..] {
            ["coverage", number] | [number, "coverage"] | ["test", "coverage", number] => {
                at_least(Metric::Coverage, number)
            }
            ["branch", "coverage", number] => at_least(Metric::BranchCoverage, number),
            ["function", "coverage", number] => at_least(Metric::FunctionCoverage, number),
            ["statement", "coverage", number] => at_least(Metric::StatementCoverage, number),
            ["pass", "rate", number] => at_least(Metric::PassRate, number),
            ["tests"] | ["tests", "pass" | "passed" | "passing"] => {
                Self::AtLeast(Metric::PassRate, 100.0)
            }
            ["no" | "zero", "flaky", "tests"] => Self::NoFlakyTests,
            [step, "pass" | "passed" | "passing"] => Self::StepPassed(step.into()),
            _ => Self::NotCheckable,
        }
    }

    /// `executions` are those of these steps alone, oldest first: no older result will do.
    pub fn check(&self, executions: &[About], steps: &[StepRecord]) -> (StepState, String) {
        let verdict = match self {
            Self::AtLeast(metric, limit) => measure(*metric, executions).map(|value| {
                let shown = metric.show(value);
                let needed = metric.show(*limit);
                (value >= *limit, format!("{} is {shown}, needs at least {needed}", metric.label()))
            }),
            Self::NoFlakyTests => counts(executions).map(|counts| {
                (counts.flaky == 0, crate::base::text::counted(counts.flaky, "flaky test"))
            }),
            Self::StepPassed(id) => {
                let step = steps.iter().find(|step| step.id.eq_ignore_ascii_case(id));
                let step = step.filter(|step| step.state != StepState::NotConfigured);
                step.map(|step| {
                    (step.state == StepState::Passed, format!("`{id}` {}", step.state.words()))
                })
            }
            Self::NotCheckable => {
                let why = "not checkable: testdeck measures nothing by that name";
                return (StepState::NotConfigured, why.into());
            }
        };
        match verdict {
            Some((true, words)) => (StepState::Passed, words),
            Some((false, words)) => (StepState::Failed, words),
            None => (StepState::NotConfigured, "not checkable: no step has measured it".into()),
        }
    }
}

fn counts(executions: &[About]) -> Option<Counts> {
    executions.iter().filter_map(|about| about.counts).reduce(Counts::plus)
}

fn measure(metric: Metric, executions: &[About]) -> Option<f64> {
    let coverage = || executions.iter().rev().find_map(|about| about.coverage);
    let share = |covered: Option<usize>, all: Option<usize>| percent(covered?, all?);
    match metric {
        Metric::PassRate => counts(executions)?.pass_rate(),
        Metric::Coverage => coverage()?.percentage,
        Metric::BranchCoverage => share(coverage()?.branches_covered, coverage()?.branches),
        Metric::FunctionCoverage => share(coverage()?.functions_covered, coverage()?.functions),
        Metric::StatementCoverage => share(coverage()?.statements_covered, coverage()?.statements),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::Requirement::{AtLeast, NoFlakyTests, NotCheckable, StepPassed};
    use super::*;

    #[test]
    fn only_what_is_understood_in_full_is_checked() {
        for (written, meant) in [
            ("unit-coverage-80%", AtLeast(Metric::Coverage, 80.0)),
            ("Coverage >= 72.5 %", AtLeast(Metric::Coverage, 72.5)),
            ("coverage 0.9", AtLeast(Metric::Coverage, 90.0)),
            ("branch_coverage_60", AtLeast(Metric::BranchCoverage, 60.0)),
            ("all-tests-pass", AtLeast(Metric::PassRate, 100.0)),
            ("zero-flaky-tests", NoFlakyTests),
            ("security-scan-passed", StepPassed("security".into())),
            ("integration-coverage-70%", NotCheckable),
            ("coverage < 80", NotCheckable),
            ("coverage-180%", NotCheckable),
            ("integration-tests", NotCheckable),
            ("zero-critical-bugs", NotCheckable),
        ] {
            assert_eq!(Requirement::parse(written), meant, "{written}");
        }
    }
}
