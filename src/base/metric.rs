//! The figures by which quality is judged. docs/reference/quality.md says how each is measured.

use serde::{Deserialize, Serialize};

use crate::base::error::{Result, refuse};
use crate::base::names::{Named, named};
use crate::base::text;

/// Public interface: in snake case, these are the gate's rules and the keys under `[gate]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    ManualPassRate,
    UntestedCases,
    AgentVerdicts,
    PassRate,
    FailureRate,
    SkippedRate,
    UnfinishedRuns,
    UnfinishedMeasurements,
    MissingTests,
    SkippedRuns,
    UncommittedCode,
    FlakyTests,
    TestQuality,
    Coverage,
    BranchCoverage,
    FunctionCoverage,
    StatementCoverage,
    SecurityIssues,
    CriticalFindings,
    HighFindings,
    MediumFindings,
    Findings,
    PendingHeals,
    LostHistory,
    TeamServer,
    Complexity,
    MaxComplexity,
    Maintainability,
    Duplication,
    CodeSmells,
    LinesChanged,
    FilesChanged,
    ResponseTime,
    Throughput,
    ErrorRate,
    PerformanceScore,
    Regressions,
    TechnicalDebt,
    DeploymentSuccessRate,
    RollbackRate,
    Incidents,
}

named!(
    Metric: ManualPassRate, UntestedCases, AgentVerdicts, PassRate, FailureRate, SkippedRate,
    UnfinishedRuns, UnfinishedMeasurements, MissingTests, SkippedRuns, UncommittedCode, FlakyTests,
    TestQuality, Coverage, BranchCoverage, FunctionCoverage, StatementCoverage, SecurityIssues,
    CriticalFindings, HighFindings, MediumFindings, Findings, PendingHeals, LostHistory, TeamServer,
    Complexity, MaxComplexity, Maintainability, Duplication, CodeSmells, LinesChanged, FilesChanged,
    ResponseTime, Throughput, ErrorRate, PerformanceScore, Regressions, TechnicalDebt,
    DeploymentSuccessRate, RollbackRate, Incidents;
    "testsuccess" => PassRate, "flakiness" => FlakyTests, "linecoverage" => Coverage,
    "security" => SecurityIssues, "securityvulns" => SecurityIssues, "quality" => Maintainability,
    "codequality" => Maintainability, "average-response-time" => ResponseTime,
    "performanceregression" => ErrorRate, "performance" => PerformanceScore
);

/// What `[gate]` says of a figure: its limit, or whether it is checked against the usual one.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(untagged, expecting = "a number, true or false")]
pub enum Limit {
    At(f64),
    IsChecked(bool),
}

impl Metric {
    /// Reads a name in any letter case, with or without `-` and `_`.
    pub fn parse(typed: &str) -> Option<Self> {
        let plain = |name: &str| name.to_lowercase().replace(['-', '_', ' '], "");
        let typed = plain(typed);
        Self::VALUES.iter().copied().find(|metric| {
            plain(&metric.name()) == typed || metric.aliases().any(|alias| plain(alias) == typed)
        })
    }

    /// Says what an unknown name may have meant.
    pub fn hint_for(typed: &str) -> String {
        let names = Vec::from_iter(Self::VALUES.iter().map(text::name_of));
        match text::nearest(typed, names.iter().map(String::as_str)) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("use one of {}", names.join(", ")),
        }
    }

    pub fn name(self) -> String {
        text::name_of(&self)
    }

    pub fn label(self) -> String {
        self.name().replace('_', " ")
    }

    pub fn is_percent(self) -> bool {
        self == Self::Duplication
            || self.name().ends_with("rate")
            || self.name().ends_with("coverage")
    }

    pub fn is_better_high(self) -> bool {
        self.name().ends_with("coverage")
            || matches!(
                self,
                Self::ManualPassRate
                    | Self::PassRate
                    | Self::TestQuality
                    | Self::Maintainability
                    | Self::Throughput
                    | Self::PerformanceScore
                    | Self::DeploymentSuccessRate
            )
    }

    pub fn usual_limit(self) -> f64 {
        match self {
            Self::ManualPassRate | Self::PassRate | Self::Throughput | Self::FilesChanged => 100.0,
            Self::DeploymentSuccessRate | Self::TestQuality => 95.0,
            Self::FunctionCoverage => 85.0,
            Self::Coverage | Self::StatementCoverage | Self::PerformanceScore => 80.0,
            Self::BranchCoverage => 75.0,
            Self::Maintainability => 70.0,
            Self::ResponseTime | Self::LinesChanged => 1000.0,
            Self::MaxComplexity => 30.0,
            Self::Findings => 20.0,
            Self::Complexity => 15.0,
            Self::MediumFindings => 10.0,
            Self::FailureRate | Self::Duplication | Self::ErrorRate | Self::RollbackRate => 5.0,
            Self::SkippedRate | Self::HighFindings => 2.0,
            Self::AgentVerdicts
            | Self::UntestedCases
            | Self::UnfinishedRuns
            | Self::UnfinishedMeasurements
            | Self::MissingTests
            | Self::SkippedRuns
            | Self::UncommittedCode
            | Self::FlakyTests
            | Self::SecurityIssues
            | Self::CriticalFindings
            | Self::PendingHeals
            | Self::LostHistory
            | Self::TeamServer
            | Self::CodeSmells
            | Self::Regressions
            | Self::TechnicalDebt
            | Self::Incidents => 0.0,
        }
    }

    /// Whether it could have this value.
    pub fn admits(self, value: f64) -> bool {
        value.is_finite() && value >= 0.0 && (value <= 100.0 || !self.is_percent())
    }

    /// Whether its limit is a minimum out of 100, where 0.95 would let nearly anything pass.
    pub fn is_least_of_a_hundred(self) -> bool {
        self.is_better_high() && self != Self::Throughput
    }

    /// Refuses a limit that it cannot have, or that was surely meant in another unit.
    pub fn check_limit(self, limit: f64) -> Result<()> {
        let name = self.name();
        if !self.admits(limit) {
            refuse!(ThresholdInvalid, "{name} cannot be limited to {limit}");
        }
        if self.is_least_of_a_hundred() && limit > 0.0 && limit <= 1.0 {
            let meant = (limit * 1e6).round() / 1e4;
            refuse!(
                ThresholdInvalid,
                "{name} = {limit} would ask for only {limit} out of 100; write {name} = {meant}"
            );
        }
        Ok(())
    }

    /// Agentic QE's callers write a least value as a part or out of 100. Up to 1 it is a part.
    pub fn limit_from_caller(self, limit: f64) -> f64 {
        if self.is_least_of_a_hundred() && limit <= 1.0 {
            (limit * 1e8).round() / 1e6
        } else {
            limit
        }
    }

    pub fn show(self, value: f64) -> String {
        format!("{}{}", (value * 100.0).round() / 100.0, if self.is_percent() { "%" } else { "" })
    }
}
