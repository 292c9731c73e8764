//! A build's security findings, from SARIF.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::Figure;
use super::check::Figures;
use crate::automated::results::sarif::{self, Finding, Level};
use crate::automated::results::{Build, Origin, Record};
use crate::base::error::Result;
use crate::base::metric::Metric;
use crate::base::store::Json;
use crate::base::text;
use crate::base::workspace::Workspace;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Severity {
    Critical,
    High,
    Medium,
    Low,
}

/// CVSS's bands where the tool gives a score, else by its level.
fn severity(finding: &Finding) -> Severity {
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

    let figure = |severities: &[Severity], what: &str| {
        let findings =
            newest.values().flatten().filter(|finding| severities.contains(&severity(finding)));
        let detail = format!("{what} findings in {}", text::counted(newest.len(), "scan"));
        Figure::counting(findings.map(name).collect(), detail)
    };
    Ok(vec![
        (Metric::SecurityIssues, figure(&[Critical, High], "critical or high")),
        (Metric::CriticalFindings, figure(&[Critical], "critical")),
        (Metric::HighFindings, figure(&[High], "high")),
        (Metric::MediumFindings, figure(&[Medium], "medium")),
        (Metric::Findings, figure(&[Critical, High, Medium, Low], "all")),
    ])
}
