//! How risky a release looks, by a fixed formula over whatever was measured.

use serde::{Deserialize, Serialize};

use super::{Check, Gauge, rounded};
use crate::base::error::Result;
use crate::base::metric::Metric::{self, *};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Area {
    Technical,
    Process,
    Deployment,
    Security,
    Performance,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Low,
    #[default]
    Medium,
    High,
    Critical,
}

impl Level {
    /// What a risk is multiplied by, where this is how much depends on it.
    pub fn stakes(self) -> f64 {
        match self {
            Self::Low => 0.8,
            Self::Medium => 1.0,
            Self::High => 1.15,
            Self::Critical => 1.3,
        }
    }

    pub fn of(score: f64) -> Self {
        match score {
            75.0.. => Self::Critical,
            50.0.. => Self::High,
            25.0.. => Self::Medium,
            _ => Self::Low,
        }
    }
}

/// The figure, where it is harmless, where it is as bad as it gets, and its weight then.
const FACTORS: [(Metric, f64, f64, f64, Area); 19] = [
    (FailureRate, 0.0, 10.0, 0.8, Area::Technical),
    (UnfinishedRuns, 0.0, 1.0, 0.6, Area::Technical),
    (Coverage, 80.0, 40.0, 0.5, Area::Technical),
    (Complexity, 10.0, 25.0, 0.3, Area::Technical),
    (Maintainability, 70.0, 40.0, 0.3, Area::Technical),
    (TechnicalDebt, 0.0, 100.0, 0.2, Area::Technical),
    (ManualPassRate, 100.0, 80.0, 0.7, Area::Process),
    (FlakyTests, 0.0, 10.0, 0.3, Area::Process),
    (AgentVerdicts, 0.0, 10.0, 0.2, Area::Process),
    (PendingHeals, 0.0, 10.0, 0.2, Area::Process),
    (LinesChanged, 200.0, 2000.0, 0.3, Area::Deployment),
    (FilesChanged, 20.0, 100.0, 0.2, Area::Deployment),
    (DeploymentSuccessRate, 95.0, 70.0, 0.4, Area::Deployment),
    (RollbackRate, 5.0, 25.0, 0.4, Area::Deployment),
    (Incidents, 0.0, 5.0, 0.3, Area::Deployment),
    (CriticalFindings, 0.0, 1.0, 0.9, Area::Security),
    (HighFindings, 0.0, 3.0, 0.6, Area::Security),
    (ErrorRate, 1.0, 10.0, 0.6, Area::Performance),
    (Regressions, 0.0, 3.0, 0.5, Area::Performance),
];

pub struct Factor {
    pub check: Check,
    pub area: Area,
    /// This runs from 0 where the figure is harmless to 1.
    pub extent: Option<f64>,
    pub weight: f64,
}

impl Factor {
    pub fn risk(&self) -> Option<f64> {
        Some(self.extent? * self.weight)
    }
}

pub struct Assessment {
    /// The gravest first.
    pub factors: Vec<Factor>,
    criticality: Level,
}

pub fn assess(gauge: &mut Gauge<'_>, criticality: Level) -> Result<Assessment> {
    let mut factors = Vec::new();
    for (metric, harmless, worst, weight, area) in FACTORS {
        let check = gauge.check(metric, harmless)?;
        let extent = check
            .figure
            .value
            .map(|value| ((value - harmless) / (worst - harmless)).clamp(0.0, 1.0));
        factors.push(Factor { check, area, extent, weight });
    }
    factors.sort_by(|a, b| b.risk().unwrap_or(0.0).total_cmp(&a.risk().unwrap_or(0.0)));
    Ok(Assessment { factors, criticality })
}

impl Assessment {
    fn combined(&self, counts: impl Fn(&Factor) -> bool) -> Option<f64> {
        let risks = self.factors.iter().filter(|factor| counts(factor)).filter_map(Factor::risk);
        let safe = risks.map(|risk| 1.0 - risk).reduce(|a, b| a * b)?;
        let stakes = self.criticality.stakes();
        Some(rounded((100.0 * (1.0 - safe) * stakes).min(100.0), 1))
    }

    /// The score runs from 0 to 100. Without any test's result, only a high one says anything.
    pub fn score(&self) -> Option<f64> {
        let is_tested =
            |factor: &Factor| matches!(factor.check.metric, FailureRate | ManualPassRate);
        let is_tested = self.combined(is_tested).is_some();
        self.combined(|_| true).filter(|score| is_tested || Level::of(*score) != Level::Low)
    }

    pub fn score_of(&self, area: Area) -> Option<f64> {
        self.combined(|factor| factor.area == area)
    }

    /// The part of all weight that was measured.
    pub fn confidence(&self) -> f64 {
        let weight = |factor: &Factor| factor.weight;
        let measured: f64 =
            self.factors.iter().filter(|factor| factor.extent.is_some()).map(weight).sum();
        rounded(measured / self.factors.iter().map(weight).sum::<f64>(), 2)
    }
}
