//! The exit codes, and which outcome has which.

use crate::automated::results::Outcome;
use crate::base::error::{Code, Error};

/// Scripts depend on these numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    BadInput = 2,
    NoTests = 3,
    Fault = 4,
    /// Nothing failed, but something is left to review or to test.
    NeedsPerson = 5,
}

impl From<&Error> for Exit {
    fn from(error: &Error) -> Self {
        match error.code {
            Code::NoTestsMatch | Code::NoTestsMatched => Self::NoTests,
            code if code.is_callers_fault() => Self::BadInput,
            _ => Self::Fault,
        }
    }
}

impl From<Outcome> for Exit {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Passed => Self::Done,
            Outcome::Failed => Self::Failed,
            Outcome::NoTests => Self::NoTests,
            _ => Self::Fault,
        }
    }
}
