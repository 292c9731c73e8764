//! Reports what became of the mutants.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::mutants::{Mutant, Operator};
use super::request::{Request, Subject};
use super::runner::{MutantOutcome, MutantRunner};
use crate::automated::results::percent;

/// The job's log has every mutant.
const LISTED: usize = 60;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    success: bool,
    /// The invalid ones are not counted.
    total_mutants: usize,
    killed_mutants: usize,
    survived_mutants: usize,
    /// These are among the killed.
    timed_out: usize,
    invalid_mutants: usize,
    possible_mutants: usize,
    mutation_score: Option<f64>,
    /// This is the share of mutants on lines that the tests run.
    #[serde(skip_serializing_if = "Option::is_none")]
    mutation_coverage: Option<Option<f64>>,
    mutations_by_operator: BTreeMap<Operator, usize>,
    survivors: Vec<Survivor>,
    #[serde(skip_serializing_if = "Option::is_none")]
    suggestions: Option<Vec<String>>,
    notes: Vec<String>,
    #[serde(skip)]
    reached: Option<usize>,
    #[serde(skip)]
    is_snippet: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Survivor {
    location: String,
    operator: Operator,
    original_code: String,
    mutated_code: String,
    reason: &'static str,
}

impl Report {
    pub(super) fn new(possible_mutants: usize, request: &Request) -> Self {
        Self {
            success: true,
            possible_mutants,
            mutation_coverage: request.coverage.then_some(None),
            mutations_by_operator: request
                .operators
                .iter()
                .map(|&operator| (operator, 0))
                .collect(),
            suggestions: request.suggestions.then(Vec::new),
            reached: Some(0),
            is_snippet: matches!(request.subject, Subject::Snippet { .. }),
            ..Self::default()
        }
    }

    pub(super) fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub(super) fn add(
        &mut self,
        runner: &MutantRunner<'_>,
        mutant: &Mutant,
        outcome: MutantOutcome,
    ) {
        if outcome == MutantOutcome::Invalid {
            self.invalid_mutants += 1;
            return;
        }

        self.total_mutants += 1;
        *self.mutations_by_operator.entry(mutant.operator).or_default() += 1;
        self.killed_mutants += usize::from(outcome.is_noticed());
        self.timed_out += usize::from(outcome == MutantOutcome::TimedOut);

        // A statement of several lines is recorded at its first.
        let is_reached = runner.baseline.found.coverage.as_ref().map(|coverage| {
            let lines = coverage.files.get(runner.file).map(|file| &file.lines);
            let nearest = lines.and_then(|lines| lines.range(..=mutant.line).next_back());
            outcome.is_noticed() || nearest.is_some_and(|(_, ran)| *ran)
        });

        self.reached =
            self.reached.zip(is_reached).map(|(count, reached)| count + usize::from(reached));
        if is_reached.is_none() && self.mutation_coverage.is_some() {
            self.note(runner.baseline.why_no_coverage());
        }

        if outcome == MutantOutcome::Survived {
            self.survived_mutants += 1;
            if self.survivors.len() < LISTED {
                self.list(runner.file, mutant, is_reached == Some(false));
            }
        }
    }

    fn list(&mut self, file: &str, mutant: &Mutant, is_unreached: bool) {
        let Mutant { operator, line, column, original, mutated, .. } = mutant.clone();
        let location =
            format!("{}:{line}:{column}", if self.is_snippet { "sourceCode" } else { file });
        let advice = match operator {
            _ if is_unreached => format!("add a test that reaches `{original}`"),
            Operator::Relational => format!("test `{original}` at its boundary, and on both sides"),
            Operator::Logical => format!("test `{original}` with only one side true"),
            _ => format!("assert a result that tells `{original}` from `{mutated}`"),
        };

        if let Some(suggestions) = &mut self.suggestions {
            suggestions.push(format!("{location}: {advice}"));
        }
        let reason =
            if is_unreached { "no test runs this line" } else { "every test still passes" };
        self.survivors.push(Survivor {
            location,
            operator,
            original_code: original,
            mutated_code: mutated,
            reason,
        });
    }

    pub(super) fn finished(mut self) -> Self {
        let total = self.total_mutants;
        let tried = self.total_mutants + self.invalid_mutants;
        self.mutation_score = percent(self.killed_mutants, total);
        let share = self.reached.and_then(|reached| percent(reached, total));
        self.mutation_coverage = self.mutation_coverage.map(|_| share);
        if let Some(suggestions) = &mut self.suggestions {
            suggestions.dedup();
        }

        if total == 0 {
            self.note(
                "There is no score: these operators make no valid mutant of this code.".into(),
            );
        }

        if tried < self.possible_mutants {
            self.note(format!(
                "An even sample of {tried} was run; raise the limit on mutants for more."
            ));
        }

        if self.survived_mutants > LISTED {
            self.note(format!(
                "The first {LISTED} survivors are listed; `testdeck jobs log` has all."
            ));
        }
        self
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} mutants killed", self.killed_mutants, self.total_mutants)
    }
}
