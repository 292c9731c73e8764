//! Figures as callers of the quality tools write them.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::analysis::quality::{Check, Given, reported, rounded};
use crate::base::error::{Code, Result, refuse};
use crate::base::metric::Metric::{self, *};

/// What is left out comes from the project's recorded results.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Metrics {
    coverage: CoverageFigures,
    test_results: TestFigures,
    security: SecurityFigures,
    performance: PerformanceFigures,
    code_quality: CodeFigures,
    quality: CodeFigures,
}

/// In percent
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CoverageFigures {
    pub line: Option<f64>,
    pub branch: Option<f64>,
    pub function: Option<f64>,
    pub statement: Option<f64>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct TestFigures {
    total: Option<usize>,
    passed: Option<usize>,
    failed: Option<usize>,
    skipped: Option<usize>,
    flaky_tests: Option<f64>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SecurityFigures {
    vulnerabilities: Option<f64>,
    critical: Option<f64>,
    high: Option<f64>,
    medium: Option<f64>,
    low: Option<f64>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct PerformanceFigures {
    average_response_time: Option<f64>,
    throughput: Option<f64>,
    /// 0-1
    error_rate: Option<f64>,
    regressions: Option<f64>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct CodeFigures {
    complexity: Option<f64>,
    maintainability: Option<f64>,
    duplication: Option<f64>,
    technical_debt: Option<f64>,
}

/// Callers write a rate as a part or in percent, and up to 1 it is a part.
pub fn in_percent(rate: f64) -> f64 {
    if rate <= 1.0 { rounded(100.0 * rate, 6) } else { rate }
}

/// Small rates are usual in either unit, so only one is taken.
pub fn error_rate(part: Option<f64>) -> Result<Option<f64>> {
    if part.is_some_and(|part| part > 1.0) {
        refuse!(InvalidParams, "an error rate is a part from 0 to 1; write 1.5% as 0.015");
    }
    Ok(part.map(in_percent))
}

pub fn metric(name: &str) -> Result<Metric> {
    Metric::parse(name).ok_or_else(|| {
        let message = format!("there is no figure `{name}`; {}", Metric::hint_for(name));
        Code::ThresholdInvalid.error(message)
    })
}

/// How replies grade a check that does not hold.
pub fn severity(check: &Check) -> &'static str {
    if check.is_critical() { "critical" } else { "warning" }
}

impl Metrics {
    pub fn given(self) -> Result<Given> {
        let Self { coverage, test_results, security, performance, code_quality: code, quality } =
            self;
        let SecurityFigures { vulnerabilities, critical, high, medium, low } = security;
        let findings = reported::Findings { total: vulnerabilities, critical, high, medium, low };
        let TestFigures { total, passed, failed, skipped, flaky_tests } = test_results;
        let tests = reported::Tests { total, passed, failed, skipped };

        let mut given = Given::default();
        if let Some(counts) = tests.counts() {
            given.set_tests(counts)?;
        }
        for (metric, value) in [
            (Coverage, coverage.line),
            (BranchCoverage, coverage.branch),
            (FunctionCoverage, coverage.function),
            (StatementCoverage, coverage.statement),
            (FlakyTests, flaky_tests),
            (SecurityIssues, findings.grave()),
            (CriticalFindings, critical),
            (HighFindings, high),
            (MediumFindings, medium),
            (Findings, findings.all()),
            (ResponseTime, performance.average_response_time),
            (Throughput, performance.throughput),
            (ErrorRate, error_rate(performance.error_rate)?),
            (Regressions, performance.regressions),
            (Complexity, code.complexity.or(quality.complexity)),
            (Maintainability, code.maintainability.or(quality.maintainability)),
            (Duplication, code.duplication.or(quality.duplication)),
            (TechnicalDebt, code.technical_debt.or(quality.technical_debt)),
        ] {
            given.set(metric, value)?;
        }
        Ok(given)
    }
}
