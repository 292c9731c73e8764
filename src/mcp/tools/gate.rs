//! The release decision, and the risk of a release.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::figures::{Metrics, in_percent};
use crate::error::{Code, Result};
use crate::mcp::tool::Effect::Reads;
use crate::mcp::tool::{Call, Tool};
use crate::metric::{Limit, Metric};
use crate::quality::gate::{self, Decision, Gate, Request, Status};
use crate::quality::risk::{self, Area, Assessment, Factor, Level};
use crate::quality::{Check, Gauge, Given, rounded};
use crate::store::journal;

type Object = Map<String, Value>;

/// The original's five, with whether it writes each as a part.
const EVALUATIONS: [(&str, Metric, bool); 5] = [
    ("coverage", Metric::Coverage, true),
    ("testSuccess", Metric::PassRate, true),
    ("security", Metric::SecurityIssues, false),
    ("performance", Metric::ErrorRate, true),
    ("codeQuality", Metric::Maintainability, true),
];

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "quality_gate_execute",
            Reads,
            "Decide whether a build may be released. Only a person can waive a violation.",
            execute,
        ),
        Tool::new("quality_risk_assess", Reads, "Score a release's risk from 0 to 100.", assess),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct GateArgs {
    project_id: Option<String>,
    /// Default: the current commit
    build_id: Option<String>,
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
    deployment_target: Option<String>,
    criticality: Level,
    changes: Vec<Object>,
}

pub fn metric(name: &str) -> Result<Metric> {
    Metric::parse(name).ok_or_else(|| {
        let nearest = Metric::nearest(name);
        Code::ThresholdInvalid
            .error(format!("there is no figure `{name}`; did you mean `{nearest}`?"))
    })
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

fn violation(check: &Check) -> Value {
    json!({
        "rule": check.metric, "ruleId": check.metric, "ruleName": check.metric.label(),
        "severity": if check.is_critical() { "critical" } else { "warning" },
        "message": check.message(), "actualValue": check.figure.value, "expectedValue": check.limit,
    })
}

fn evaluations(gate: &Gate) -> Object {
    let evaluation = |(name, metric, is_part): (&str, Metric, bool)| {
        let scaled = |value: f64| if is_part { rounded(value / 100.0, 6) } else { value };
        let shown = match gate.checks.iter().find(|judged| judged.check.metric == metric) {
            Some(gate::Judged { check, status, .. }) => json!({
                "passed": *status != Status::Violated, "value": check.figure.value.map(scaled),
                "threshold": scaled(check.limit), "score": check.score().map(|it| rounded(it, 3)),
                "status": status, "reason": check.figure.detail,
            }),
            None => json!({
                "passed": null, "value": null, "threshold": null, "score": null, "status": "unchecked",
                "reason": gate.unchecked.get(&metric).unwrap_or(&"the policy does not name it"),
            }),
        };
        (name.to_owned(), shown)
    };
    EVALUATIONS.map(evaluation).into_iter().collect()
}

fn execute(call: &Call, args: GateArgs) -> Result<Value> {
    let (policy, context) = (args.policy.unwrap_or_default(), args.context.unwrap_or_default());
    let request = Request {
        given: args.metrics.unwrap_or_default().given()?,
        limits: policy.limits()?,
        is_advisory: policy.enforcement == Enforcement::Advisory,
    };
    let build = gate::build(&call.ws, args.build_id.as_deref(), None)?;
    let gate = gate::evaluate(&call.ws, build.clone(), &request)?;
    let risk =
        risk::assess(&mut Gauge::new(&call.ws, Some(build), &request.given), context.criticality)?;
    let decision = gate.decision;
    let violations = Vec::from_iter(gate.violations().map(violation));
    let waived = gate.checks.iter().filter(|judged| judged.status == Status::Waived);
    let warnings =
        waived.map(|it| format!("{}; {}", it.check.message(), it.note().unwrap_or_default()));
    Ok(json!({
        "success": true, "executionId": uuid::Uuid::new_v4(), "passed": decision == Decision::Pass,
        "decision": decision, "summary": gate.summary(), "build": gate.build,
        "score": gate.score().map(|score| rounded(score, 3)), "threshold": 1, "violations": violations,
        "policyCompliance": {
            "compliant": violations.is_empty() && gate.overridden.is_empty(), "violations": violations,
            "warnings": Vec::from_iter(warnings.chain(gate.warnings.clone())),
        },
        "evaluations": evaluations(&gate), "checks": gate.checks, "unchecked": gate.unchecked,
        "changedByCaller": gate.changed_by_caller, "overridden": gate.overridden,
        "riskAssessment": {
            "level": risk.score().map(Level::of),
            "factors": Vec::from_iter(at_work(&risk).map(|factor| factor.check.message())),
            "mitigation": Vec::from_iter(at_work(&risk).map(|factor| factor.check.remedy())),
        },
        "recommendations": Vec::from_iter(gate.violations().map(Check::remedy)),
        "metadata": {
            "projectId": args.project_id, "buildId": args.build_id, "environment": args.environment,
            "deploymentTarget": context.deployment_target, "changes": context.changes.len(),
            "policy": policy.name.or(policy.id), "policyVersion": policy.version,
            "isProjectPolicy": request.limits.is_empty(), "timestamp": journal::now(),
        },
    }))
}

fn at_work(risk: &Assessment) -> impl Iterator<Item = &Factor> {
    risk.factors.iter().filter(|factor| factor.risk() > Some(0.0))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct RiskArgs {
    metrics: Option<Metrics>,
    context: Option<RiskContext>,
    historical_data: Option<OneOrMany>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct RiskContext {
    project_id: Option<String>,
    environment: Option<String>,
    criticality: Level,
    change_set: ChangeSet,
}

/// Its authors and complexity are not weighed.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ChangeSet {
    files_modified: Option<f64>,
    lines_changed: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "{deploymentSuccessRate, averageIncidents, rollbackRate}, or a list of those"
)]
enum OneOrMany {
    One(Deployments),
    Many(Vec<Deployments>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Deployments {
    deployment_success_rate: Option<f64>,
    average_incidents: Option<f64>,
    rollback_rate: Option<f64>,
}

impl OneOrMany {
    /// Of several, the last is the newest.
    fn tell(self, given: &mut Given) -> Result<()> {
        let all = match self {
            Self::One(one) => vec![one],
            Self::Many(all) => all,
        };
        all.into_iter().try_for_each(|past| {
            given
                .set(Metric::DeploymentSuccessRate, past.deployment_success_rate.map(in_percent))?;
            given.set(Metric::RollbackRate, past.rollback_rate.map(in_percent))?;
            given.set(Metric::Incidents, past.average_incidents)
        })
    }
}

fn assess(call: &Call, args: RiskArgs) -> Result<Value> {
    let (mut given, context) =
        (args.metrics.unwrap_or_default().given()?, args.context.unwrap_or_default());
    given.set(Metric::FilesChanged, context.change_set.files_modified)?;
    given.set(Metric::LinesChanged, context.change_set.lines_changed)?;
    args.historical_data.map_or(Ok(()), |past| past.tell(&mut given))?;
    let risk = risk::assess(&mut Gauge::new(&call.ws, None, &given), context.criticality)?;
    let level = |factor: &Factor| factor.risk().map(|risk| Level::of(100.0 * risk));
    let factors = at_work(&risk).map(|factor| {
        json!({
            "id": factor.check.metric, "type": factor.area, "severity": level(factor),
            "probability": factor.extent.map(|it| rounded(it, 3)), "impact": factor.weight,
            "indicators": [factor.check.message()], "mitigation": [factor.check.remedy()],
            "source": factor.check.figure.source, "confidence": null,
        })
    });
    let advice = at_work(&risk).map(|factor| {
        json!({"priority": level(factor), "action": factor.check.remedy(), "rationale": factor.check.message()})
    });
    let areas =
        [Area::Technical, Area::Process, Area::Deployment, Area::Security, Area::Performance];
    let unmeasured =
        risk.factors.iter().filter(|factor| factor.extent.is_none()).map(|it| &it.check);
    Ok(json!({
        "success": true, "assessmentId": uuid::Uuid::new_v4(),
        "overallRisk": risk.score().map(Level::of), "riskScore": risk.score(),
        "confidence": risk.confidence(), "riskFactors": Vec::from_iter(factors),
        "riskMatrix": BTreeMap::from(areas.map(|area| (area, risk.score_of(area)))),
        "recommendations": Vec::from_iter(advice),
        "unmeasured": BTreeMap::from_iter(unmeasured.map(|check| (check.metric, &check.figure.detail))),
        "metadata": {
            "projectId": context.project_id, "environment": context.environment,
            "criticality": context.criticality, "timestamp": journal::now(),
        },
    }))
}
