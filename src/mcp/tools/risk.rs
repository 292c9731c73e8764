//! The tool that scores the risk of a release.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::figures::{Metrics, in_percent};
use crate::analysis::quality::risk::{self, Area, Factor, Level};
use crate::analysis::quality::{Gauge, Given, Source, rounded};
use crate::base::error::Result;
use crate::base::metric::Metric;
use crate::base::store::journal;
use crate::mcp::tool::Effect::Reads;
use crate::mcp::tool::{Call, Tool};

const AREAS: [Area; 5] =
    [Area::Technical, Area::Process, Area::Deployment, Area::Security, Area::Performance];

pub fn tools() -> Vec<Tool> {
    vec![Tool::new("quality_risk_assess", Reads, "Score a release's risk from 0 to 100.", assess)]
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
    /// Ignored: the server has one project
    project_id: Option<String>,
    /// Ignored: criticality says what is at stake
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
    fn add_to(self, given: &mut Given) -> Result<()> {
        let all = match self {
            Self::One(one) => vec![one],
            Self::Many(all) => all,
        };
        for past in all {
            let success_rate = past.deployment_success_rate.map(in_percent);
            given.set(Metric::DeploymentSuccessRate, success_rate)?;
            given.set(Metric::RollbackRate, past.rollback_rate.map(in_percent))?;
            given.set(Metric::Incidents, past.average_incidents)?;
        }
        Ok(())
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Assessed {
    success: bool,
    assessment_id: Uuid,
    overall_risk: Option<Level>,
    risk_score: Option<f64>,
    confidence: f64,
    risk_factors: Vec<RiskFactor>,
    risk_matrix: BTreeMap<Area, Option<f64>>,
    recommendations: Vec<Recommendation>,
    unmeasured: BTreeMap<Metric, String>,
    metadata: Metadata,
}

#[derive(Serialize)]
struct RiskFactor {
    id: Metric,
    #[serde(rename = "type")]
    area: Area,
    severity: Option<Level>,
    probability: Option<f64>,
    impact: f64,
    indicators: [String; 1],
    mitigation: [String; 1],
    source: Source,
    /// Callers expect the field, and nothing measures it.
    confidence: (),
}

impl RiskFactor {
    fn of(factor: &Factor) -> Self {
        Self {
            id: factor.check.metric,
            area: factor.area,
            severity: factor.level(),
            probability: factor.extent.map(|extent| rounded(extent, 3)),
            impact: factor.weight,
            indicators: [factor.check.message()],
            mitigation: [factor.check.remedy()],
            source: factor.check.figure.source,
            confidence: (),
        }
    }
}

#[derive(Serialize)]
struct Recommendation {
    priority: Option<Level>,
    action: String,
    rationale: String,
}

impl Recommendation {
    fn of(factor: &Factor) -> Self {
        let check = &factor.check;
        Self { priority: factor.level(), action: check.remedy(), rationale: check.message() }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    project_id: Option<String>,
    environment: Option<String>,
    criticality: Level,
    timestamp: Timestamp,
}

fn assess(call: &Call, args: RiskArgs) -> Result<Assessed> {
    let context = args.context.unwrap_or_default();
    let mut given = args.metrics.unwrap_or_default().given()?;
    given.set(Metric::FilesChanged, context.change_set.files_modified)?;
    given.set(Metric::LinesChanged, context.change_set.lines_changed)?;
    if let Some(deployments) = args.historical_data {
        deployments.add_to(&mut given)?;
    }

    let risk = risk::assess(&mut Gauge::new(&call.ws, None, &given), context.criticality)?;
    let mut unmeasured = BTreeMap::new();
    for factor in risk.factors.iter().filter(|factor| factor.extent.is_none()) {
        unmeasured.insert(factor.check.metric, factor.check.figure.detail.clone());
    }

    Ok(Assessed {
        success: true,
        assessment_id: Uuid::new_v4(),
        overall_risk: risk.level(),
        risk_score: risk.score(),
        confidence: risk.confidence(),
        risk_factors: risk.contributing_factors().map(RiskFactor::of).collect(),
        risk_matrix: BTreeMap::from(AREAS.map(|area| (area, risk.score_of(area)))),
        recommendations: risk.contributing_factors().map(Recommendation::of).collect(),
        unmeasured,
        metadata: Metadata {
            project_id: context.project_id,
            environment: context.environment,
            criticality: context.criticality,
            timestamp: journal::now(),
        },
    })
}
