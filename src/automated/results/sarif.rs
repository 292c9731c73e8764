//! The findings in a SARIF 2.1 log.

use std::path::Path;

use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::{Location, Origin, Record};
use crate::base::error::{Code, Result, refuse};
use crate::base::project::files::{self, MIB};
use crate::base::store::{Durability, Json, journal};
use crate::base::workspace::Workspace;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    #[default]
    Warning,
    Note,
    None,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub tool: String,
    pub rule: Option<String>,
    pub level: Level,
    /// From 0 to 10, where the tool gives GitHub's `security-severity`.
    pub severity: Option<f64>,
    pub message: String,
    pub location: Option<Location>,
}

#[derive(Deserialize)]
struct Log {
    runs: Vec<Run>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    automation_details: Option<Automation>,
    tool: Tool,
    /// Missing where the tool failed to run.
    results: Vec<Reported>,
    invocations: Option<Vec<Invocation>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Invocation {
    execution_successful: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Automation {
    /// A category, then `/` and the run's own name.
    id: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tool {
    driver: Component,
    extensions: Vec<Component>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Component {
    name: String,
    rules: Vec<Rule>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    id: String,
    default_configuration: Configuration,
    properties: Properties,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Configuration {
    level: Level,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Properties {
    /// Text by the convention, and a number from some tools.
    security_severity: serde_json::Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Reported {
    rule_id: Option<String>,
    rule_index: Option<isize>,
    kind: Option<String>,
    level: Option<Level>,
    baseline_state: Option<String>,
    message: Message,
    locations: Vec<Place>,
    suppressions: Option<Vec<Suppression>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    text: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Suppression {
    status: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Place {
    physical_location: Physical,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Physical {
    artifact_location: Artifact,
    region: Region,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Artifact {
    uri: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Region {
    start_line: Option<u32>,
}

/// A word counts as the least score of its band.
fn score(written: &str) -> Option<f64> {
    let bands = [("critical", 9.0), ("high", 7.0), ("medium", 4.0), ("low", 0.1)];
    let band = bands.into_iter().find(|(word, _)| word.eq_ignore_ascii_case(written.trim()));
    band.map(|(_, score)| score).or(written.trim().parse().ok())
}

impl Reported {
    fn counts(&self) -> bool {
        let holds = |suppression: &Suppression| {
            suppression.status.as_deref().is_none_or(|status| status == "accepted")
        };
        self.kind.as_deref().is_none_or(|kind| kind == "fail")
            && self.baseline_state.as_deref() != Some("absent")
            && !self.suppressions.iter().flatten().any(holds)
    }

    fn finding(self, tool: &Tool) -> Finding {
        let mut rules =
            [&tool.driver].into_iter().chain(&tool.extensions).flat_map(|part| &part.rules);
        let by_index = || tool.driver.rules.get(usize::try_from(self.rule_index?).ok()?);
        let rule = rules.find(|rule| Some(&rule.id) == self.rule_id.as_ref()).or_else(by_index);
        let severity = rule.map(|rule| &rule.properties.security_severity);
        let location = self.locations.into_iter().find_map(|Place { physical_location: place }| {
            let file = place.artifact_location.uri?.trim_start_matches("file://").into();
            Some(Location { file, line: place.region.start_line })
        });
        Finding {
            tool: tool.driver.name.clone(),
            rule: self.rule_id.or(rule.map(|rule| rule.id.clone())),
            level: self
                .level
                .or(rule.map(|rule| rule.default_configuration.level))
                .unwrap_or_default(),
            severity: severity.and_then(|value| value.as_f64().or_else(|| score(value.as_str()?))),
            message: self.message.text.chars().take(500).collect(),
            location,
        }
    }
}

/// The gravest first, without those that were suppressed.
pub fn read(path: &Path) -> Result<Vec<Finding>> {
    let mut findings = Vec::from_iter(scans(path)?.into_iter().flat_map(|(_, findings)| findings));
    findings.sort_by_key(|finding| finding.level);
    Ok(findings)
}

/// Each run's findings, under its tool's name and its category.
pub fn scans(path: &Path) -> Result<Vec<(String, Vec<Finding>)>> {
    let log: Log = serde_json::from_str(&files::read_text(path, 256 * MIB)?).map_err(|cause| {
        Code::InvalidResults.error(format!("{} is not SARIF with results: {cause}", path.display()))
    })?;
    let mut scans = Vec::new();
    if log.runs.is_empty() {
        refuse!(InvalidResults, "{} has no runs, so nothing was scanned", path.display());
    }
    for Run { tool, results, invocations, automation_details } in log.runs {
        if invocations
            .iter()
            .flatten()
            .any(|invocation| invocation.execution_successful == Some(false))
        {
            refuse!(
                InvalidResults,
                "{} says that its tool did not finish; see the step's log",
                path.display()
            );
        }
        let id = automation_details.unwrap_or_default().id;
        let name =
            format!("{} {}", tool.driver.name, id.rsplit_once('/').map_or("", |parts| parts.0));
        let findings =
            results.into_iter().filter(Reported::counts).map(|result| result.finding(&tool));
        scans.push((name, findings.collect()));
    }
    Ok(scans)
}

pub fn save(ws: &Workspace, step: &str, origin: &Origin, findings: &[Finding]) -> Result<()> {
    ws.store().write(Durability::Record, |db| {
        let now = journal::now().as_millisecond();
        let values = params![
            Record::SecurityScan.next_rank(db, now)?,
            step,
            now,
            origin.build,
            origin.commit,
            Json(findings),
            origin.changes
        ];
        db.execute("INSERT INTO scans VALUES (?, ?, ?, ?, ?, ?, ?)", values)?;
        Ok(())
    })
}
