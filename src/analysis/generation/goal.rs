//! Says what kind of tests are wanted, and words that for their writer.

use serde::{Deserialize, Serialize};

use crate::base::error::{Result, refuse};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TestType {
    Unit,
    Integration,
    E2e,
    PropertyBased,
    Mutation,
}

pub struct Goal {
    pub kind: TestType,
    /// This is the percentage of each file's lines that is to be covered.
    pub coverage: Option<f64>,
    pub frameworks: Vec<String>,
    pub invents_data: bool,
}

impl Goal {
    pub fn new(kind: TestType, coverage: Option<f64>) -> Result<Self> {
        if coverage.is_some_and(|percent| !(0.0..=100.0).contains(&percent)) {
            refuse!(CoverageTargetInvalid, "a coverage target is a percentage, from 0 to 100");
        }
        Ok(Self { kind, coverage, frameworks: Vec::new(), invents_data: true })
    }

    /// An agent and an endpoint get the same instructions.
    pub fn instructions(&self) -> String {
        let kind = match self.kind {
            TestType::Unit => "unit tests",
            TestType::Integration => "integration tests, with real collaborators",
            TestType::E2e => "end-to-end tests, through the public entry points",
            TestType::PropertyBased => "property-based tests, with a fixed seed",
            TestType::Mutation => "tests that fail if an operator, boundary or literal is changed",
        };

        let mut sentences = vec![format!(
            "Write {kind}, as one new file for each brief, in its framework and the manner of its \
             example."
        )];
        if let Some(percent) = self.coverage {
            sentences.push(format!("Aim at {percent}% of the lines, the uncovered ones first."));
        }
        if !self.frameworks.is_empty() {
            sentences.push(format!("Where installed, use {}.", self.frameworks.join(", ")));
        }
        let data = if self.invents_data {
            "Make up the data."
        } else {
            "Use only the project's own data."
        };
        sentences.push(data.into());
        sentences.push(
            "A file is kept only if it builds, passes three times, asserts in every test, and adds \
             coverage or kills a mutant. Do not sleep, or use the network."
                .into(),
        );
        sentences.join(" ")
    }
}
