//! Whether a run as a whole has passed.

use super::Totals;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Conclusion {
    /// Every case passed or was skipped, and no verdicts are in conflict.
    Passed,
    NotPassed,
    /// No case has passed or failed.
    NothingTested,
}

impl Totals {
    pub fn conclusion(&self) -> Conclusion {
        if self.passed + self.failed == 0 {
            Conclusion::NothingTested
        } else if self.passed + self.skipped < self.total || self.conflicts > 0 {
            Conclusion::NotPassed
        } else {
            Conclusion::Passed
        }
    }
}
