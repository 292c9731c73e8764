//! The tool that runs the project's security scanners.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::origin;
use crate::analysis::measuring;
use crate::analysis::measuring::scan::{Found, Scan, Scanned, Scanner};
use crate::analysis::quality::security::Severity;
use crate::base::error::Result;
use crate::base::text;
use crate::mcp::reply::Page;
use crate::mcp::tool::Effect::Runs;
use crate::mcp::tool::{Call, Tool, Wait};
use crate::mcp::tools::answers::when_done;
use crate::mcp::tools::runner::check_enabled;

const FINDINGS_BYTES: usize = 24_000;

pub fn tool() -> Tool {
    Tool::waiting(
        "security_scan_comprehensive",
        Runs,
        "Run the project's configured security scanners, and record their findings for the gate.",
        scan,
    )
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ScanType {
    Sast,
    Dast,
    Dependency,
    #[default]
    Comprehensive,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ScanArgs {
    /// sast runs [fleet.commands.security-sast]; comprehensive runs all whose names start with security
    scan_type: Option<ScanType>,
    build_id: Option<String>,
    environment: Option<String>,
    wait_seconds: Option<f64>,
    /// Ignored: each scanner's command says what it scans
    _target: Option<String>,
    /// Ignored: each scanner's command says how it scans
    _depth: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ScanReport {
    success: bool,
    passed: bool,
    summary: BTreeMap<Severity, Option<usize>>,
    scanners: Vec<Scanner>,
    total_findings: usize,
    vulnerabilities: Vec<Vulnerability>,
    recommendations: Vec<String>,
}

#[derive(Serialize)]
struct Vulnerability {
    id: Option<String>,
    severity: Severity,
    title: String,
    file: Option<String>,
    line: Option<u32>,
    description: String,
    tool: String,
    new: Option<bool>,
}

impl From<Found> for Vulnerability {
    fn from(Found { finding, severity, is_new }: Found) -> Self {
        Self {
            id: finding.rule,
            severity,
            title: text::shortened(&text::one_line(&finding.message), 80),
            line: finding.location.as_ref().and_then(|place| place.line),
            file: finding.location.map(|place| place.file),
            description: finding.message,
            tool: finding.tool,
            new: is_new,
        }
    }
}

impl From<Scanned> for ScanReport {
    fn from(scanned: Scanned) -> Self {
        let severities = [Severity::Critical, Severity::High, Severity::Medium, Severity::Low];
        let silent = scanned.scanners.iter().filter(|scanner| !scanner.reported);
        let advice = |Scanner { name, .. }: &Scanner| {
            format!("{name} left no findings to read: check its log, and its `sarif` setting")
        };
        let recommendations = Vec::from_iter(silent.map(advice));
        Self {
            success: recommendations.is_empty(),
            passed: scanned.has_passed(),
            summary: severities.map(|severity| (severity, scanned.count(severity))).into(),
            total_findings: scanned.found.len(),
            vulnerabilities: {
                let all = scanned.found.into_iter().map(Vulnerability::from);
                Page::within(FINDINGS_BYTES, all, 0, None).items
            },
            scanners: scanned.scanners,
            recommendations,
        }
    }
}

impl fmt::Display for ScanReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each = self.scanners.iter().map(|own| format!("{}: {}", own.name, own.summary));
        f.write_str(&Vec::from_iter(each).join(". "))
    }
}

fn scan(call: &Call, args: ScanArgs) -> Result<Wait> {
    check_enabled(call)?;
    let kind = match args.scan_type.unwrap_or_default() {
        ScanType::Sast => Some("sast"),
        ScanType::Dast => Some("dast"),
        ScanType::Dependency => Some("dependency"),
        ScanType::Comprehensive => None,
    };
    let scan = Scan::of(&call.ws, kind, &origin(args.build_id, args.environment))?;
    let id = measuring::start(&call.ws, call.agent.actor(), scan, ScanReport::from)?;
    Ok(when_done(call, id, args.wait_seconds))
}
