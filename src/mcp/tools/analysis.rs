//! Figures against their thresholds.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::figures::{CoverageFigures, Metrics, error_rate};
use super::gate::metric;
use crate::error::{Result, refuse};
use crate::mcp::tool::Effect::{Reads, Writes};
use crate::mcp::tool::{Call, Tool};
use crate::metric::Metric;
use crate::quality::analysis::{self, Direction, Limits};
use crate::quality::{Check, Given, rounded};
use crate::store::journal;

const SCOPES: [&str; 5] = ["code", "tests", "performance", "security", "all"];
const CULPRITS_SHOWN: usize = 10;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "quality_analyze",
            Writes,
            "Measure figures such as coverage, complexity, duplication, maintainability, \
             code-smells, test-quality and security-issues.",
            analyze,
        ),
        Tool::new("quality_validate_metrics", Reads, "Check figures against thresholds.", validate),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct AnalyzeArgs {
    params: Params,
    data_source: Option<DataSource>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Params {
    #[schemars(extend("enum" = SCOPES))]
    scope: String,
    #[serde(default)]
    metrics: Vec<String>,
    #[serde(default)]
    thresholds: BTreeMap<String, f64>,
    generate_recommendations: Option<bool>,
    #[serde(default)]
    historical_comparison: bool,
}

/// Files in the project
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct DataSource {
    test_results: Option<PathBuf>,
    code_metrics: Option<PathBuf>,
    performance_data: Option<PathBuf>,
}

fn analyze(call: &Call, AnalyzeArgs { params, data_source }: AnalyzeArgs) -> Result<Value> {
    if !SCOPES.contains(&params.scope.as_str()) {
        refuse!(InvalidScope, "there is no scope `{}`; use {}", params.scope, SCOPES.join(", "));
    }
    if params.metrics.is_empty() {
        refuse!(NoMetrics, "name at least one metric, such as coverage or complexity");
    }
    let (project, files, mut given) =
        (call.ws.project(), data_source.unwrap_or_default(), Given::default());
    files.test_results.iter().try_for_each(|file| given.read_tests(project, file))?;
    let mut others = files.code_metrics.iter().chain(&files.performance_data);
    others.try_for_each(|file| given.read_figures(project, file))?;
    let limits = params.thresholds.iter().map(|(name, &limit)| {
        let metric = metric(name)?;
        Ok((metric, metric.limit_from_caller(limit)))
    });
    let limits: Limits = limits.collect::<Result<_>>()?;

    // Replies use the caller's spelling.
    let (mut names, mut metrics, mut unmeasured) = (Vec::new(), Vec::new(), BTreeMap::new());
    for name in params.metrics.iter().chain(params.thresholds.keys()) {
        match metric(name) {
            Ok(metric) if metrics.contains(&metric) => {}
            Ok(metric) => (names.push(name), metrics.push(metric)).0,
            Err(unknown) => drop(unmeasured.insert(name, unknown.message)),
        }
    }
    let analysis = analysis::analyse(&call.ws, &metrics, &limits, &given)?;
    let named = || names.iter().copied().zip(&analysis.checks);
    let with = |is_wanted: &dyn Fn(&Check) -> bool| {
        Vec::from_iter(named().filter(|(_, check)| is_wanted(check)).map(|(name, _)| name))
    };
    let fails =
        |it: &Check| !it.holds() && (it.figure.value.is_some() || limits.contains_key(&it.metric));
    let mut values = BTreeMap::from_iter(unmeasured.keys().map(|name| (*name, None)));
    values.extend(named().map(|(name, check)| (name, check.figure.value)));
    let missing = named().filter(|(_, check)| check.figure.value.is_none());
    unmeasured.extend(missing.map(|(name, check)| (name, check.figure.detail.clone())));
    let details = named().map(|(name, Check { figure, limit, .. })| {
        let worst = Vec::from_iter(figure.culprits.iter().take(CULPRITS_SHOWN));
        (name, json!({"threshold": limit, "source": figure.source, "detail": figure.detail, "worst": worst}))
    });
    let advice = analysis.checks.iter().filter(|check| !check.holds()).map(Check::remedy);
    let comparison = json!({
        "trend": analysis.change().map(Direction::of), "changePercent": analysis.change(),
        "previous": analysis.previous,
        "reason": analysis.change().is_none().then_some("no earlier analysis has measured these"),
    });
    Ok(json!({
        "success": true,
        "analysis": {
            "scope": params.scope, "overallScore": analysis::score(&analysis.checks),
            "passedThresholds": with(&Check::holds), "failedThresholds": with(&fails),
        },
        "metrics": values, "unmeasured": unmeasured, "details": BTreeMap::from_iter(details),
        "recommendations": params.generate_recommendations.unwrap_or(true).then(|| Vec::from_iter(advice)),
        "historicalComparison": params.historical_comparison.then_some(comparison),
    }))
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

impl Thresholds {
    fn by_category(self) -> Result<[(&'static str, Metric, Option<f64>); 17]> {
        use Metric::*;
        let Self { coverage, test_results: tests, security, performance, code_quality: code } =
            self;
        Ok([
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
        ])
    }
}

fn validate(call: &Call, args: ValidateArgs) -> Result<Value> {
    let thresholds = args.thresholds.unwrap_or_default().by_category()?;
    let limits = thresholds
        .iter()
        .filter_map(|&(_, metric, limit)| Some((metric, metric.limit_from_caller(limit?))))
        .collect();
    let validation =
        analysis::validate(&call.ws, &limits, &args.metrics.unwrap_or_default().given()?)?;
    let checks = &validation.checks;
    let validations = checks.iter().map(|check| {
        let severity = if check.is_critical() { "critical" } else { "warning" };
        json!({
            "name": check.metric, "category": thresholds.iter().find(|it| it.1 == check.metric).map(|it| it.0),
            "value": check.figure.value, "threshold": check.limit, "passed": check.holds(),
            "deviation": check.figure.value.map(|value| rounded(value - check.limit, 2)),
            "severity": if check.holds() { "info" } else { severity },
            "message": check.message(), "source": check.figure.source,
        })
    });
    let failed = Vec::from_iter(checks.iter().filter(|check| !check.holds()));
    let critical = failed.iter().filter(|check| check.is_critical()).count();
    let unmeasured = validation.unmeasured.iter().map(|check| (check.metric, &check.figure.detail));
    Ok(json!({
        "success": true, "validationId": uuid::Uuid::new_v4(), "passed": validation.passes(args.strict),
        "overallScore": analysis::score(checks), "validations": Vec::from_iter(validations),
        "summary": {
            "total": checks.len(), "passed": checks.len() - failed.len(), "failed": failed.len(),
            "critical": critical, "warnings": failed.len() - critical,
        },
        "unmeasured": BTreeMap::from_iter(unmeasured),
        "recommendations": Vec::from_iter(failed.iter().map(|check| check.remedy())),
        "timestamp": journal::now(),
    }))
}
