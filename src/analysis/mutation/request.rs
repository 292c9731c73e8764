//! Says what is to be mutated, and within which limits.

use std::time::Duration;

use super::mutants::Operator;
use crate::analysis::sandbox::Snippet;
use crate::base::error::{Result, refuse};
use crate::services::syntax::Parsed;

pub enum Subject {
    Snippet {
        snippet: Snippet,
        test: Parsed,
    },
    /// Each name is a file, a folder or a glob. Without any tests, all are run.
    Files {
        sources: Vec<String>,
        tests: Vec<String>,
    },
}

impl Subject {
    pub fn snippet(snippet: Snippet, test: Parsed) -> Result<Self> {
        if test.text.trim().is_empty() {
            refuse!(
                MissingRequired,
                "the test code is empty; pass the tests that are to be judged"
            );
        }
        Ok(Self::Snippet { snippet, test })
    }
}

pub struct Request {
    pub subject: Subject,
    pub operators: Vec<Operator>,
    /// A mutant may take this long beyond twice the time of the unchanged code.
    pub spare_time: Duration,
    pub max_mutants: usize,
    pub coverage: bool,
    pub suggestions: bool,
}
