//! The gate under other names: as a decision, as a checklist, and for a named policy.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uuid::Uuid;

use super::figures::Metrics;
use super::gate::Violation;
use crate::analysis::quality::gate::{self, Decision, Judged, Request, Status};
use crate::analysis::quality::readiness::{Readiness, Verdict};
use crate::analysis::quality::{Source, policy, rounded};
use crate::automated::results::Build;
use crate::base::error::Result;
use crate::base::metric::Metric;
use crate::mcp::tool::Effect::Reads;
use crate::mcp::tool::{Call, Tool};

type Object = Map<String, Value>;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "quality_decision_make",
            Reads,
            "The gate's decision from the recorded results: GO, CONDITIONAL_GO, ESCALATE or NO_GO. \
             No argument overrides it.",
            decide,
        ),
        Tool::new(
            "quality_policy_check",
            Reads,
            "Check a build against the rules under [policies.NAME] in testdeck.toml.",
            check_policy,
        ),
        Tool::new(
            "deployment_readiness_check",
            Reads,
            "The gate as a checklist with remedies, and what is still unfinished.",
            check_readiness,
        ),
    ]
}

fn part_met(checks: &[Judged]) -> f64 {
    let met = checks.iter().filter(|judged| judged.status != Status::Violated).count();
    rounded(met as f64 / checks.len().max(1) as f64, 3)
}

fn remedies(readiness: &Readiness) -> Vec<String> {
    readiness.checks_that(Status::Violated).map(|judged| judged.check.remedy()).collect()
}

fn waivers<'a>(checks: impl Iterator<Item = &'a Judged>) -> Vec<String> {
    let waived = checks.filter(|judged| judged.status == Status::Waived);
    waived
        .filter_map(|judged| Some(format!("{}; {}", judged.check.message(), judged.note()?)))
        .collect()
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct DecisionArgs {
    /// Default: the current commit
    build_id: Option<String>,
    /// A [policies.NAME] that must hold as well
    policy: Option<String>,
    context: Option<DecisionContext>,
    /// Ignored: the recorded results count
    _analysis_id: Option<String>,
    /// Ignored: the recorded results count
    _data: Option<Object>,
    /// Ignored: the recorded results count
    _inputs: Option<Object>,
    /// Ignored: only a person can waive a rule
    _overrides: Option<Object>,
    /// Ignored: the rules are in testdeck.toml
    _decision_criteria: Option<Object>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct DecisionContext {
    build_id: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Decided {
    success: bool,
    decision_id: Uuid,
    decision: Verdict,
    build: Build,
    reasoning: String,
    /// Callers expect the field, and nothing measures it.
    confidence: (),
    factors: Vec<Judged>,
    conditions: Vec<String>,
    recommendations: Vec<String>,
    approval_required: bool,
}

fn decide(Call { ws, .. }: &Call, args: DecisionArgs) -> Result<Decided> {
    let name = args.build_id.or(args.context.and_then(|context| context.build_id));
    let build = gate::build(ws, name.as_deref(), None)?;
    let readiness = Readiness::of(ws, build, args.policy.as_deref())?;
    Ok(Decided {
        success: true,
        decision_id: Uuid::new_v4(),
        decision: readiness.verdict(),
        build: readiness.gate.build.clone(),
        reasoning: readiness.summary(),
        confidence: (),
        factors: readiness.checks().cloned().collect(),
        conditions: waivers(readiness.checks()),
        recommendations: [remedies(&readiness), readiness.loose_ends.clone()].concat(),
        approval_required: matches!(readiness.verdict(), Verdict::Escalate | Verdict::NoGo),
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct PolicyArgs {
    policy_id: String,
    /// Default: the current commit
    build_id: Option<String>,
    /// They count where testdeck measures nothing, and where they violate a rule
    metrics: Option<Metrics>,
    /// Ignored: the server has one project
    _project_id: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Checked {
    success: bool,
    check_id: Uuid,
    compliant: bool,
    summary: String,
    build: Build,
    /// The part of the policy's rules that is not violated.
    overall_score: f64,
    violations: Vec<PolicyViolation>,
    warnings: Vec<String>,
    policy_evaluations: Vec<Judged>,
    /// Complying with a policy does not pass the gate.
    gate_decision: Decision,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PolicyViolation {
    requirement_id: Metric,
    #[serde(flatten)]
    violation: Violation,
}

fn check_policy(Call { ws, .. }: &Call, args: PolicyArgs) -> Result<Checked> {
    let build = gate::build(ws, args.build_id.as_deref(), None)?;
    let given = args.metrics.unwrap_or_default().given()?;
    let checks = policy::check(ws, &build, &args.policy_id, given)?;
    let gate = gate::evaluate(ws, build, &Request::default())?;

    let violated = checks.iter().filter(|judged| judged.status == Status::Violated);
    let violations = Vec::from_iter(violated.map(|Judged { check, .. }| PolicyViolation {
        requirement_id: check.metric,
        violation: Violation::of(check),
    }));
    let mut warnings = waivers(checks.iter());
    let brought = checks.iter().filter(|judged| judged.check.figure.source == Source::Caller);
    warnings.extend(brought.map(|judged| judged.check.message()));

    let met = checks.len() - violations.len();
    Ok(Checked {
        success: true,
        check_id: Uuid::new_v4(),
        compliant: violations.is_empty(),
        summary: format!(
            "{met} of {} rules of {} are met; {}",
            checks.len(),
            args.policy_id,
            gate.summary()
        ),
        build: gate.build,
        overall_score: part_met(&checks),
        violations,
        warnings,
        policy_evaluations: checks,
        gate_decision: gate.decision,
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ReadinessArgs {
    /// Default: the current commit
    build_id: Option<String>,
    /// A [policies.NAME] that must hold as well
    policy: Option<String>,
    /// Ignored: the server has one project
    _project_id: Option<String>,
    /// Ignored: the gate is the same for every environment
    _environment: Option<String>,
    /// Ignored: every check is made
    _checks: Option<Vec<String>>,
    /// Ignored: buildId names the build
    _deployment: Option<Object>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Checklist {
    success: bool,
    overall_status: &'static str,
    summary: String,
    build: Build,
    /// The part of the checks that is not violated.
    readiness_score: f64,
    blockers: Vec<String>,
    warnings: Vec<String>,
    checks: Vec<Item>,
}

#[derive(Serialize)]
struct Item {
    name: Metric,
    category: &'static str,
    status: Status,
    message: String,
    remedy: Option<String>,
}

fn check_readiness(Call { ws, .. }: &Call, args: ReadinessArgs) -> Result<Checklist> {
    let build = gate::build(ws, args.build_id.as_deref(), None)?;
    let readiness = Readiness::of(ws, build, args.policy.as_deref())?;
    let item = |judged: &Judged| Item {
        name: judged.check.metric,
        category: if readiness.gate.checks.contains(judged) { "gate" } else { "policy" },
        status: judged.status,
        message: judged.check.message(),
        remedy: (judged.status == Status::Violated).then(|| judged.check.remedy()),
    };
    let warnings = [waivers(readiness.checks()), readiness.loose_ends.clone()].concat();
    let blockers = readiness.checks_that(Status::Violated).map(|judged| judged.check.message());

    Ok(Checklist {
        success: true,
        overall_status: match readiness.verdict() {
            Verdict::NoGo | Verdict::Escalate => "not-ready",
            Verdict::Go if warnings.is_empty() => "ready",
            Verdict::Go | Verdict::ConditionalGo => "ready-with-warnings",
        },
        summary: readiness.summary(),
        build: readiness.gate.build.clone(),
        readiness_score: part_met(&Vec::from_iter(readiness.checks().cloned())),
        blockers: blockers.collect(),
        warnings,
        checks: readiness.checks().map(item).collect(),
    })
}
