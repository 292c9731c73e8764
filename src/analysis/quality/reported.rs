//! What follows from counts that a caller reports only in part.

use crate::automated::results::Counts;

/// Counts of security findings.
pub struct Findings {
    pub total: Option<f64>,
    pub critical: Option<f64>,
    pub high: Option<f64>,
    pub medium: Option<f64>,
    pub low: Option<f64>,
}

impl Findings {
    /// The critical and the high ones. Findings that the caller has not graded may be either.
    pub fn grave(&self) -> Option<f64> {
        if let (Some(critical), Some(high)) = (self.critical, self.high) {
            return Some(critical + high);
        }
        let mild = sum(&[self.medium, self.low]).unwrap_or(0.0);
        self.total.map(|total| (total - mild).max(0.0))
    }

    pub fn all(&self) -> Option<f64> {
        self.total.or(sum(&[self.critical, self.high, self.medium, self.low]))
    }
}

fn sum(parts: &[Option<f64>]) -> Option<f64> {
    parts.iter().flatten().copied().reduce(|a, b| a + b)
}

/// Counts of tests.
pub struct Tests {
    pub total: Option<usize>,
    pub passed: Option<usize>,
    pub failed: Option<usize>,
    pub skipped: Option<usize>,
}

impl Tests {
    /// It is `None` where nothing says how many passed. Tests not accounted for have failed.
    pub fn counts(&self) -> Option<Counts> {
        let skipped = self.skipped.unwrap_or(0);
        let passed = match self.passed {
            Some(passed) => passed,
            None => self.total?.saturating_sub(self.failed?).saturating_sub(skipped),
        };
        let accounted_for = passed.saturating_add(self.failed.unwrap_or(0)).saturating_add(skipped);
        let total = self.total.unwrap_or(accounted_for);
        let failed = self.failed.unwrap_or(total.saturating_sub(passed).saturating_sub(skipped));
        Some(Counts { total, passed, failed, skipped, flaky: 0 })
    }
}
