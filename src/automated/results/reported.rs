//! Totals that a caller reports, without the tests behind them.

use super::Counts;
use crate::base::error::{Result, refuse};

pub struct ReportedTotals {
    pub total: Option<u32>,
    pub passed: u32,
    pub failed: u32,
    pub skipped: u32,
    /// These are among the passed.
    pub flaky: u32,
    pub duration_ms: Option<f64>,
}

impl ReportedTotals {
    /// Figures that contradict each other are refused.
    pub fn counts(&self) -> Result<Counts> {
        let passed = self.passed as usize;
        let failed = self.failed as usize;
        let skipped = self.skipped as usize;
        let flaky = self.flaky as usize;
        let total = passed + failed + skipped;

        let has_other_total = self.total.is_some_and(|given| given as usize != total);
        if has_other_total || flaky > passed || self.duration_ms.is_some_and(|ms| ms < 0.0) {
            refuse!(
                InvalidResults,
                "the figures do not add up: passed, failed and skipped make {total}"
            );
        }
        Ok(Counts { total, passed, failed, skipped, flaky })
    }
}
