//! What a gate, a risk assessment or a survey of flaky tests amounts to.

use super::analysis::Limits;
use super::flaky::Survey;
use super::gate::Gate;
use super::risk::{Assessment, Factor, Level};
use super::{Check, rounded};

impl Check {
    /// A figure that was not measured fails an analysis only if the caller set a limit for it.
    pub fn fails_analysis(&self, callers_limits: &Limits) -> bool {
        !self.holds() && (self.figure.value.is_some() || callers_limits.contains_key(&self.metric))
    }
}

impl Gate {
    /// Whether no rule is violated, including those that the caller's own policy overrode.
    pub fn is_compliant(&self) -> bool {
        self.violations().next().is_none() && self.overridden.is_empty()
    }
}

impl Assessment {
    pub fn level(&self) -> Option<Level> {
        self.score().map(Level::of)
    }

    /// The factors that add to the risk, the gravest first.
    pub fn contributing_factors(&self) -> impl Iterator<Item = &Factor> {
        self.factors.iter().filter(|factor| factor.risk() > Some(0.0))
    }
}

impl Factor {
    pub fn level(&self) -> Option<Level> {
        self.risk().map(|risk| Level::of(100.0 * risk))
    }
}

impl Survey {
    pub fn stable_count(&self) -> usize {
        self.total_tests.saturating_sub(self.tests.len())
    }

    /// The part of the tests that is stable, from 0 to 1.
    pub fn reliability(&self) -> Option<f64> {
        let total = self.total_tests;
        (total > 0).then(|| rounded(self.stable_count() as f64 / total as f64, 3))
    }
}
