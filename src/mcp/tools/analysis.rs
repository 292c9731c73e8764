//! The tool that measures the figures that a caller names.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::figures::metric;
use crate::analysis::quality::analysis::{self, Analysis, Direction, Limits};
use crate::analysis::quality::{Check, Given, Source};
use crate::base::error::{Result, refuse};
use crate::base::metric::Metric;
use crate::base::project::Project;
use crate::mcp::tool::Effect::Writes;
use crate::mcp::tool::{Call, Tool};

const SCOPES: [&str; 5] = ["code", "tests", "performance", "security", "all"];
const WORST_SHOWN: usize = 10;

pub fn tools() -> Vec<Tool> {
    vec![Tool::new(
        "quality_analyze",
        Writes,
        "Measure figures such as coverage, complexity, duplication, maintainability, \
             code-smells, test-quality and security-issues.",
        analyze,
    )]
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
    /// Ignored: metrics says what is measured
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

impl DataSource {
    fn read(&self, project: &Project) -> Result<Given> {
        let mut given = Given::default();
        if let Some(file) = &self.test_results {
            given.read_tests(project, file)?;
        }
        for file in self.code_metrics.iter().chain(&self.performance_data) {
            given.read_figures(project, file)?;
        }
        Ok(given)
    }
}

/// The figures that a call asks for. Replies use the caller's spelling of each.
#[derive(Default)]
struct Wanted {
    metrics: Vec<Metric>,
    /// The name of each of `metrics`.
    names: Vec<String>,
    /// The names that mean no figure, each with the message that says so.
    unknown: BTreeMap<String, String>,
}

impl Params {
    fn limits(&self) -> Result<Limits> {
        let mut limits = Limits::new();
        for (name, &limit) in &self.thresholds {
            let metric = metric(name)?;
            limits.insert(metric, metric.limit_from_caller(limit));
        }
        Ok(limits)
    }

    fn wanted(&self) -> Wanted {
        let mut wanted = Wanted::default();
        for name in self.metrics.iter().chain(self.thresholds.keys()) {
            match metric(name) {
                Ok(metric) if wanted.metrics.contains(&metric) => {}
                Ok(metric) => {
                    wanted.metrics.push(metric);
                    wanted.names.push(name.clone());
                }
                Err(error) => {
                    wanted.unknown.insert(name.clone(), error.message);
                }
            }
        }
        wanted
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Analysed {
    success: bool,
    analysis: Summary,
    metrics: BTreeMap<String, Option<f64>>,
    unmeasured: BTreeMap<String, String>,
    details: BTreeMap<String, Detail>,
    recommendations: Option<Vec<String>>,
    historical_comparison: Option<Comparison>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    scope: String,
    overall_score: Option<f64>,
    passed_thresholds: Vec<String>,
    failed_thresholds: Vec<String>,
}

#[derive(Serialize)]
struct Detail {
    threshold: f64,
    source: Source,
    detail: String,
    worst: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Comparison {
    trend: Option<Direction>,
    change_percent: Option<f64>,
    previous: BTreeMap<Metric, f64>,
    reason: Option<&'static str>,
}

impl Comparison {
    fn of(analysis: &Analysis) -> Self {
        let change = analysis.change();
        Self {
            trend: change.map(Direction::of),
            change_percent: change,
            previous: analysis.previous.clone(),
            reason: change.is_none().then_some("no earlier analysis has measured these"),
        }
    }
}

impl Analysed {
    fn add(&mut self, name: String, check: &Check, limits: &Limits) {
        if check.holds() {
            self.analysis.passed_thresholds.push(name.clone());
        }
        if check.fails_analysis(limits) {
            self.analysis.failed_thresholds.push(name.clone());
        }

        let figure = &check.figure;
        self.metrics.insert(name.clone(), figure.value);
        if figure.value.is_none() {
            self.unmeasured.insert(name.clone(), figure.detail.clone());
        }
        let detail = Detail {
            threshold: check.limit,
            source: figure.source,
            detail: figure.detail.clone(),
            worst: figure.culprits.iter().take(WORST_SHOWN).cloned().collect(),
        };
        self.details.insert(name, detail);
    }
}

fn analyze(call: &Call, AnalyzeArgs { params, data_source }: AnalyzeArgs) -> Result<Analysed> {
    if !SCOPES.contains(&params.scope.as_str()) {
        refuse!(InvalidScope, "there is no scope `{}`; use {}", params.scope, SCOPES.join(", "));
    }
    if params.metrics.is_empty() {
        refuse!(NoMetrics, "name at least one metric, such as coverage or complexity");
    }

    let given = data_source.unwrap_or_default().read(call.ws.project())?;
    let limits = params.limits()?;
    let Wanted { metrics, names, unknown } = params.wanted();
    let analysis = analysis::analyse(&call.ws, &metrics, &limits, &given)?;

    let mut reply = Analysed { success: true, ..Analysed::default() };
    reply.analysis.scope = params.scope;
    reply.analysis.overall_score = analysis::score(&analysis.checks);
    for (name, message) in unknown {
        reply.metrics.insert(name.clone(), None);
        reply.unmeasured.insert(name, message);
    }
    for (name, check) in names.into_iter().zip(&analysis.checks) {
        reply.add(name, check, &limits);
    }

    if params.generate_recommendations.unwrap_or(true) {
        let missed = analysis.checks.iter().filter(|check| !check.holds());
        reply.recommendations = Some(missed.map(Check::remedy).collect());
    }
    if params.historical_comparison {
        reply.historical_comparison = Some(Comparison::of(&analysis));
    }
    Ok(reply)
}
