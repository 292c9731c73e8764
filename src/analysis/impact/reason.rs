//! Why a test or a case is chosen.

use serde::Serialize;

const REASONS_KEPT: usize = 3;

/// The surest comes first, and is the first to get a place in a budget.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Edited,
    Coverage,
    Covers,
    SourceRefs,
    PastFailure,
    Import,
    Data,
    AutomatedBy,
    Configuration,
    /// Nothing shows that the change touches it, and nothing rules that out.
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Reason {
    pub basis: Basis,
    /// How many files lie between the test and the change.
    #[serde(skip)]
    pub distance: usize,
    /// The changed file.
    pub file: String,
    pub text: String,
}

impl Reason {
    pub fn new(basis: Basis, file: &str, text: impl Into<String>) -> Self {
        Self { basis, distance: 0, file: file.into(), text: text.into() }
    }

    /// Puts it among the reasons, if it is one of the best few.
    pub fn add_to(self, reasons: &mut Vec<Self>) {
        if let Err(place) = reasons.binary_search(&self) {
            reasons.insert(place, self);
            reasons.truncate(REASONS_KEPT);
        }
    }
}
