//! A build's security findings, from SARIF.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rusqlite::OptionalExtension;
use serde::Serialize;

use super::check::Figures;
use super::{Figure, waiver_log};
use crate::automated::results::sarif::{self, Finding, Level};
use crate::automated::results::{Build, Origin, Record};
use crate::base::error::Result;
use crate::base::metric::Metric;
use crate::base::project::Project;
use crate::base::store::{Json, journal};
use crate::base::text;
use crate::base::workspace::Workspace;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Critical,
    High,
    Medium,
    Low,
}

/// CVSS's bands where the tool gives a score, else by its level.
pub fn severity(finding: &Finding) -> Severity {
    match (finding.severity, finding.level) {
        (Some(9.0..), _) => Severity::Critical,
        (Some(7.0..), _) | (None, Level::Error) => Severity::High,
        (Some(4.0..), _) | (None, Level::Warning) => Severity::Medium,
        _ => Severity::Low,
    }
}

fn name(finding: &Finding) -> String {
    let place = finding.location.as_ref().map(|place| format!(" at {place}")).unwrap_or_default();
    format!("{}{place}", finding.rule.as_ref().unwrap_or(&finding.tool))
}

/// The names of the project's commands that are security scanners.
pub fn scanners(project: &Project) -> Vec<String> {
    let settings = project.settings();
    settings.fleet.commands.keys().filter(|name| name.starts_with("security")).cloned().collect()
}

/// What one of those commands found when it last ran, on any build.
pub fn last_findings(ws: &Workspace, scanner: &str) -> Result<Option<Vec<Finding>>> {
    ws.store().read(|db| {
        let sql = "SELECT findings FROM scans WHERE step = ? ORDER BY seq DESC LIMIT 1";
        let findings = db.query_row(sql, [scanner], |row| row.get::<_, Json<_>>(0)).optional()?;
        Ok(findings.map(|Json(findings)| findings))
    })
}

/// Describes the commands that have not scanned the build, once one of them has. A build whose scans
/// were all imported owes none.
fn scanners_left_out(project: &Project, own: &BTreeMap<String, Vec<Finding>>) -> Vec<String> {
    let settings = project.settings();
    let names = scanners(project);
    if !names.iter().any(|name| own.contains_key(name)) {
        return Vec::new();
    }
    let reports = |name| settings.fleet.commands.get(name).is_some_and(|own| own.sarif.is_some());
    let left_out = names.iter().filter(|name| reports(*name) && !own.contains_key(*name));
    left_out.map(|name| format!("{name} has not scanned this build")).collect()
}

/// A scan replaces the build's last one by the same tool in the same category. Nothing is saved if
/// a file cannot be read.
pub fn import(ws: &Workspace, files: &[PathBuf], origin: &Origin) -> Result<Vec<Finding>> {
    let mut scans = BTreeMap::<String, Vec<Finding>>::new();
    for file in files {
        for (name, findings) in sarif::scans(file)? {
            scans.entry(name).or_default().extend(findings);
        }
    }
    for (name, findings) in &scans {
        sarif::save(ws, &format!("security {name}"), origin, findings)?;
    }
    Ok(scans.into_values().flatten().collect())
}

/// Describes the scanners that have not scanned this build, though their last scan before it had a
/// critical or high finding that no waiver has explained since.
fn silent_scanners(
    ws: &Workspace,
    build: &Build,
    own: &BTreeMap<String, Vec<Finding>>,
) -> Result<Vec<String>> {
    let last_scans = ws.store().read(|db| {
        let rows = build.select(db, Record::SecurityScan, |row| row.get::<_, i64>("seq"))?;
        let mut query = db.prepare_cached(
            "SELECT step, findings, at_ms, max(seq) FROM scans
             WHERE step GLOB 'security*' AND seq < ? GROUP BY step",
        )?;
        let scan = |row: &rusqlite::Row<'_>| {
            Ok((
                row.get::<_, String>(0)?,
                row.get::<_, Json<Vec<Finding>>>(1)?.0,
                journal::time_at(row, 2)?,
            ))
        };
        Ok(query.query_map([rows.first()], scan)?.collect::<rusqlite::Result<Vec<_>>>()?)
    })?;

    let waivers = waiver_log::all(ws)?;
    let mut silent = Vec::new();
    for (step, findings, at) in last_scans {
        let is_serious =
            |finding: &&Finding| matches!(severity(finding), Severity::Critical | Severity::High);
        let Some(finding) = findings.iter().find(is_serious).filter(|_| !own.contains_key(&step))
        else {
            continue;
        };
        let culprit =
            format!("{} found {}, and has not scanned this build", finding.tool, name(finding));
        if !waivers.iter().any(|waiver| waiver.at >= at && waiver.terms.culprits.contains(&culprit))
        {
            silent.push(culprit);
        }
    }
    Ok(silent)
}

pub(super) fn figures(ws: &Workspace, build: &Build) -> Result<Figures> {
    use Severity::{Critical, High, Low, Medium};
    let scan = |row: &rusqlite::Row<'_>| {
        let Json(findings) = row.get::<_, Json<Vec<Finding>>>("findings")?;
        Ok((row.get::<_, String>("step")?, findings))
    };
    let scans = ws.store().read(|db| build.select(db, Record::SecurityScan, scan))?;
    let newest = BTreeMap::from_iter(scans);
    if newest.is_empty() {
        return Ok(Vec::new());
    }

    let left_out = scanners_left_out(ws.project(), &newest);
    let silent = [silent_scanners(ws, build, &newest)?, left_out.clone()].concat();
    let figure = |severities: &[Severity], what: &str| {
        let findings =
            newest.values().flatten().filter(|finding| severities.contains(&severity(finding)));
        let detail = format!("{what} findings in {}", text::counted(newest.len(), "scan"));
        Figure::counting(findings.map(name).collect(), detail)
    };
    let Figure { culprits, detail, .. } = figure(&[Critical, High], "critical or high");
    let figure = |severities: &[Severity], what: &str| match left_out.is_empty() {
        true => figure(severities, what),
        false => Figure::missing(left_out.join(", ")),
    };
    Ok(vec![
        (Metric::SecurityIssues, Figure::counting([culprits, silent].concat(), detail)),
        (Metric::CriticalFindings, figure(&[Critical], "critical")),
        (Metric::HighFindings, figure(&[High], "high")),
        (Metric::MediumFindings, figure(&[Medium], "medium")),
        (Metric::Findings, figure(&[Critical, High, Medium, Low], "all")),
    ])
}
