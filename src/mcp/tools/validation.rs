//! The tool that checks figures against thresholds.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::figures::{CoverageFigures, Metrics, error_rate, severity};
use crate::analysis::quality::analysis::{self, Limits};
use crate::analysis::quality::{Check, Source, rounded};
use crate::base::error::Result;
use crate::base::metric::Metric;
use crate::base::store::journal;
use crate::mcp::tool::Effect::Reads;
use crate::mcp::tool::{Call, Tool};

pub fn tools() -> Vec<Tool> {
    let description = "Check figures against thresholds.";
    vec![Tool::new("quality_validate_metrics", Reads, description, validate)]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ValidateArgs {
    metrics: Option<Metrics>,
    thresholds: Option<Thresholds>,
    /// Any miss fails, and not only a critical one
    #[serde(default, alias = "strictMode")]
    strict: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Thresholds {
    coverage: CoverageFigures,
    test_results: TestLimits,
    security: SecurityLimits,
    performance: PerformanceLimits,
    code_quality: CodeLimits,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct TestLimits {
    min_success_rate: Option<f64>,
    max_failure_rate: Option<f64>,
    max_skipped_rate: Option<f64>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct SecurityLimits {
    max_critical: Option<f64>,
    max_high: Option<f64>,
    max_medium: Option<f64>,
    max_total: Option<f64>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct PerformanceLimits {
    max_response_time: Option<f64>,
    min_throughput: Option<f64>,
    max_error_rate: Option<f64>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct CodeLimits {
    max_complexity: Option<f64>,
    min_maintainability: Option<f64>,
    max_duplication: Option<f64>,
}

/// A figure that the tool checks, with the caller's limit if it gave one.
struct Threshold {
    category: &'static str,
    metric: Metric,
    limit: Option<f64>,
}

impl Thresholds {
    fn into_list(self) -> Result<Vec<Threshold>> {
        use Metric::*;
        let Self { coverage, test_results: tests, security, performance, code_quality: code } =
            self;
        let all = [
            ("coverage", Coverage, coverage.line),
            ("coverage", BranchCoverage, coverage.branch),
            ("coverage", FunctionCoverage, coverage.function),
            ("coverage", StatementCoverage, coverage.statement),
            ("testResults", PassRate, tests.min_success_rate),
            ("testResults", FailureRate, tests.max_failure_rate),
            ("testResults", SkippedRate, tests.max_skipped_rate),
            ("security", CriticalFindings, security.max_critical),
            ("security", HighFindings, security.max_high),
            ("security", MediumFindings, security.max_medium),
            ("security", Findings, security.max_total),
            ("performance", ResponseTime, performance.max_response_time),
            ("performance", Throughput, performance.min_throughput),
            ("performance", ErrorRate, error_rate(performance.max_error_rate)?),
            ("codeQuality", Complexity, code.max_complexity),
            ("codeQuality", Maintainability, code.min_maintainability),
            ("codeQuality", Duplication, code.max_duplication),
        ];
        Ok(all.map(|(category, metric, limit)| Threshold { category, metric, limit }).into())
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Validated {
    success: bool,
    validation_id: Uuid,
    passed: bool,
    overall_score: Option<f64>,
    validations: Vec<Checked>,
    summary: Summary,
    unmeasured: BTreeMap<Metric, String>,
    recommendations: Vec<String>,
    timestamp: Timestamp,
}

#[derive(Serialize)]
struct Checked {
    name: Metric,
    category: Option<&'static str>,
    value: Option<f64>,
    threshold: f64,
    passed: bool,
    deviation: Option<f64>,
    severity: &'static str,
    message: String,
    source: Source,
}

impl Checked {
    fn of(check: &Check, thresholds: &[Threshold]) -> Self {
        let threshold = thresholds.iter().find(|threshold| threshold.metric == check.metric);
        Self {
            name: check.metric,
            category: threshold.map(|threshold| threshold.category),
            value: check.figure.value,
            threshold: check.limit,
            passed: check.holds(),
            deviation: check.figure.value.map(|value| rounded(value - check.limit, 2)),
            severity: if check.holds() { "info" } else { severity(check) },
            message: check.message(),
            source: check.figure.source,
        }
    }
}

#[derive(Serialize)]
struct Summary {
    total: usize,
    passed: usize,
    failed: usize,
    critical: usize,
    warnings: usize,
}

impl Summary {
    fn of(checks: &[Check]) -> Self {
        let total = checks.len();
        let failed = checks.iter().filter(|check| !check.holds()).count();
        let critical = checks.iter().filter(|check| !check.holds() && check.is_critical()).count();
        Self { total, passed: total - failed, failed, critical, warnings: failed - critical }
    }
}

fn validate(call: &Call, args: ValidateArgs) -> Result<Validated> {
    let thresholds = args.thresholds.unwrap_or_default().into_list()?;
    let mut limits = Limits::new();
    for threshold in &thresholds {
        if let Some(limit) = threshold.limit {
            limits.insert(threshold.metric, threshold.metric.limit_from_caller(limit));
        }
    }
    let given = args.metrics.unwrap_or_default().given()?;

    let validation = analysis::validate(&call.ws, &limits, &given)?;
    let checks = &validation.checks;
    let unmeasured = validation.unmeasured.iter();
    Ok(Validated {
        success: true,
        validation_id: Uuid::new_v4(),
        passed: validation.passes(args.strict),
        overall_score: analysis::score(checks),
        validations: checks.iter().map(|check| Checked::of(check, &thresholds)).collect(),
        summary: Summary::of(checks),
        unmeasured: unmeasured.map(|check| (check.metric, check.figure.detail.clone())).collect(),
        recommendations: checks.iter().filter(|check| !check.holds()).map(Check::remedy).collect(),
        timestamp: journal::now(),
    })
}
