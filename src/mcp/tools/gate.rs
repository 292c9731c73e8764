//! The tool that decides whether a build may be released.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uuid::Uuid;

use super::figures::{Metrics, in_percent, metric, severity};
use crate::analysis::quality::gate::{self, Decision, Gate, Judged, Request, Status};
use crate::analysis::quality::risk::{self, Assessment, Level};
use crate::analysis::quality::{Check, Gauge, rounded};
use crate::automated::results::Build;
use crate::base::error::Result;
use crate::base::metric::{Limit, Metric};
use crate::base::store::journal;
use crate::mcp::tool::Effect::Reads;
use crate::mcp::tool::{Call, Tool};

pub fn tools() -> Vec<Tool> {
    vec![Tool::new(
        "quality_gate_execute",
        Reads,
        "Decide whether a build may be released. Only a person can waive a violation.",
        execute,
    )]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct GateArgs {
    /// Ignored: the server has one project
    project_id: Option<String>,
    /// Default: the current commit
    build_id: Option<String>,
    /// Ignored: the gate is the same for every environment
    environment: Option<String>,
    metrics: Option<Metrics>,
    policy: Option<Policy>,
    context: Option<GateContext>,
}

/// Goes before [gate] in testdeck.toml, for this call
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Policy {
    id: Option<String>,
    name: Option<String>,
    version: Option<String>,
    /// By rule, such as coverage or testSuccess
    thresholds: BTreeMap<String, f64>,
    rules: Vec<PolicyRule>,
    enforcement: Enforcement,
}

/// Its name and description are the caller's own.
#[derive(Deserialize, JsonSchema)]
struct PolicyRule {
    id: String,
    enabled: Option<bool>,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Enforcement {
    #[default]
    Strict,
    Advisory,
    Blocking,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct GateContext {
    /// Ignored: the gate is the same for every target
    deployment_target: Option<String>,
    criticality: Level,
    /// Ignored: git says what has changed
    changes: Vec<Map<String, Value>>,
}

impl Policy {
    fn limits(&self) -> Result<BTreeMap<Metric, Limit>> {
        let mut limits = BTreeMap::new();
        for rule in &self.rules {
            limits.insert(metric(&rule.id)?, Limit::IsChecked(rule.enabled.unwrap_or(true)));
        }
        for (name, &limit) in &self.thresholds {
            let metric = metric(name)?;
            let limit = match metric {
                Metric::ErrorRate => in_percent(limit),
                _ => metric.limit_from_caller(limit),
            };
            limits.insert(metric, Limit::At(limit));
        }
        Ok(limits)
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Decided {
    success: bool,
    execution_id: Uuid,
    passed: bool,
    decision: Decision,
    summary: String,
    build: Build,
    score: Option<f64>,
    /// The score that passing takes.
    threshold: u8,
    violations: Vec<Violation>,
    policy_compliance: Compliance,
    evaluations: Evaluations,
    checks: Vec<Judged>,
    unchecked: BTreeMap<Metric, &'static str>,
    changed_by_caller: BTreeMap<Metric, String>,
    overridden: Vec<Check>,
    risk_assessment: RiskSummary,
    recommendations: Vec<String>,
    metadata: Metadata,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Violation {
    rule: Metric,
    rule_id: Metric,
    rule_name: String,
    severity: &'static str,
    message: String,
    actual_value: Option<f64>,
    expected_value: f64,
}

impl Violation {
    pub fn of(check: &Check) -> Self {
        Self {
            rule: check.metric,
            rule_id: check.metric,
            rule_name: check.metric.label(),
            severity: severity(check),
            message: check.message(),
            actual_value: check.figure.value,
            expected_value: check.limit,
        }
    }
}

fn violations(gate: &Gate) -> Vec<Violation> {
    gate.violations().map(Violation::of).collect()
}

#[derive(Serialize)]
struct Compliance {
    compliant: bool,
    violations: Vec<Violation>,
    warnings: Vec<String>,
}

impl Compliance {
    fn of(gate: &Gate) -> Self {
        let mut warnings = Vec::new();
        for waived in gate.checks.iter().filter(|judged| judged.status == Status::Waived) {
            let note = waived.note().unwrap_or_default();
            warnings.push(format!("{}; {note}", waived.check.message()));
        }
        warnings.extend(gate.warnings.iter().cloned());
        Self { compliant: gate.is_compliant(), violations: violations(gate), warnings }
    }
}

/// The five rules that Agentic QE's gate has, in its units.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Evaluations {
    coverage: Evaluation,
    test_success: Evaluation,
    security: Evaluation,
    performance: Evaluation,
    code_quality: Evaluation,
}

impl Evaluations {
    fn of(gate: &Gate) -> Self {
        let as_part = |percent: f64| rounded(percent / 100.0, 6);
        Self {
            coverage: Evaluation::of(gate, Metric::Coverage, as_part),
            test_success: Evaluation::of(gate, Metric::PassRate, as_part),
            security: Evaluation::of(gate, Metric::SecurityIssues, |count| count),
            performance: Evaluation::of(gate, Metric::ErrorRate, as_part),
            code_quality: Evaluation::of(gate, Metric::Maintainability, as_part),
        }
    }
}

#[derive(Default, Serialize)]
struct Evaluation {
    passed: Option<bool>,
    value: Option<f64>,
    threshold: Option<f64>,
    score: Option<f64>,
    status: &'static str,
    reason: String,
}

impl Evaluation {
    fn of(gate: &Gate, metric: Metric, scaled: fn(f64) -> f64) -> Self {
        let judged = gate.checks.iter().find(|judged| judged.check.metric == metric);
        let Some(Judged { check, status, .. }) = judged else {
            let reason = gate.unchecked.get(&metric).copied();
            let reason = reason.unwrap_or("the policy does not name it").to_owned();
            return Self { status: "unchecked", reason, ..Self::default() };
        };
        Self {
            passed: Some(*status != Status::Violated),
            value: check.figure.value.map(scaled),
            threshold: Some(scaled(check.limit)),
            score: check.score().map(|score| rounded(score, 3)),
            status: match status {
                Status::Passed => "passed",
                Status::Violated => "violated",
                Status::Waived => "waived",
            },
            reason: check.figure.detail.clone(),
        }
    }
}

#[derive(Serialize)]
struct RiskSummary {
    level: Option<Level>,
    factors: Vec<String>,
    mitigation: Vec<String>,
}

impl RiskSummary {
    fn of(risk: &Assessment) -> Self {
        Self {
            level: risk.level(),
            factors: risk.contributing_factors().map(|factor| factor.check.message()).collect(),
            mitigation: risk.contributing_factors().map(|factor| factor.check.remedy()).collect(),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    project_id: Option<String>,
    build_id: Option<String>,
    environment: Option<String>,
    deployment_target: Option<String>,
    changes: usize,
    policy: Option<String>,
    policy_version: Option<String>,
    is_project_policy: bool,
    timestamp: Timestamp,
}

fn execute(call: &Call, args: GateArgs) -> Result<Decided> {
    let policy = args.policy.unwrap_or_default();
    let context = args.context.unwrap_or_default();
    let request = Request {
        given: args.metrics.unwrap_or_default().given()?,
        limits: policy.limits()?,
        is_advisory: policy.enforcement == Enforcement::Advisory,
    };

    let build = gate::build(&call.ws, args.build_id.as_deref(), None)?;
    let gate = gate::evaluate(&call.ws, build.clone(), &request)?;
    let mut gauge = Gauge::new(&call.ws, Some(build), &request.given);
    let risk = risk::assess(&mut gauge, context.criticality)?;

    let metadata = Metadata {
        project_id: args.project_id,
        build_id: args.build_id,
        environment: args.environment,
        deployment_target: context.deployment_target,
        changes: context.changes.len(),
        policy: policy.name.or(policy.id),
        policy_version: policy.version,
        is_project_policy: request.limits.is_empty(),
        timestamp: journal::now(),
    };
    let recommendations = gate.violations().map(Check::remedy).collect();
    Ok(Decided {
        success: true,
        execution_id: Uuid::new_v4(),
        passed: gate.decision == Decision::Pass,
        decision: gate.decision,
        summary: gate.summary(),
        build: gate.build.clone(),
        score: gate.score().map(|score| rounded(score, 3)),
        threshold: 1,
        violations: violations(&gate),
        policy_compliance: Compliance::of(&gate),
        evaluations: Evaluations::of(&gate),
        checks: gate.checks,
        unchecked: gate.unchecked,
        changed_by_caller: gate.changed_by_caller,
        overridden: gate.overridden,
        risk_assessment: RiskSummary::of(&risk),
        recommendations,
        metadata,
    })
}
