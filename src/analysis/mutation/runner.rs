//! Runs tests against one mutant, and says whether they noticed it.

use std::time::Duration;

use super::mutants::Mutant;
use crate::analysis::sandbox::{Engine, Ran, Sandbox, Trial};
use crate::automated::results::Outcome;
use crate::base::error::{Result, refuse};
use crate::services::syntax::{Language, Parsed};

/// No language parses this text.
const NONSENSE: &str = ")(\n";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MutantOutcome {
    Killed,
    /// It hung or ate memory, which a test run shows as well as a failure does.
    TimedOut,
    Survived,
    /// The compiler refused it, so it says nothing of the tests.
    Invalid,
}

impl MutantOutcome {
    pub fn is_noticed(self) -> bool {
        matches!(self, Self::Killed | Self::TimedOut)
    }
}

/// A source file, and the tests that judge its mutants.
pub struct MutantRunner<'a> {
    pub sandbox: &'a Sandbox<'a>,
    pub engine: &'a Engine,
    pub file: &'a str,
    pub source: &'a Parsed,
    pub tests: &'a [String],
    /// This is the run of those tests on the unchanged file.
    pub baseline: &'a Ran,
    pub spare_time: Duration,
}

impl MutantRunner<'_> {
    pub fn judge(&self, mutant: &Mutant) -> Result<MutantOutcome> {
        self.judge_text(&mutant.applied_to(&self.source.text))
    }

    /// Says whether the tests notice that the file cannot be parsed.
    pub(super) fn loads_the_file(&self) -> Result<bool> {
        Ok(self.judge_text(NONSENSE)? != MutantOutcome::Survived)
    }

    fn judge_text(&self, text: &str) -> Result<MutantOutcome> {
        self.sandbox.put_source(self.file, text)?;
        let against = Some((self.baseline, self.spare_time));
        let ran =
            self.sandbox.run(self.engine, Trial { tests: self.tests, against, ..Trial::default() });
        self.sandbox.put_source(self.file, &self.source.text)?;
        let ran = ran?;

        // Elsewhere a file that does not load has thrown while it ran, which is a kill.
        let is_compiled = matches!(self.source.language, Language::Go | Language::Java);
        let is_mistyped = || self.source.language.is_script() && ran.tail.contains("error TS");
        Ok(match ran.outcome() {
            _ if !ran.is_worse_than(self.baseline) => MutantOutcome::Survived,
            Outcome::RunnerMissing => refuse!(EnvironmentUnavailable, "{}", ran.complaint()),
            Outcome::BuildFailed if is_compiled => MutantOutcome::Invalid,
            _ if is_mistyped() => MutantOutcome::Invalid,
            Outcome::TimedOut | Outcome::OverMemory => MutantOutcome::TimedOut,
            _ => MutantOutcome::Killed,
        })
    }
}
