//! Runs the project's security scanners, whose findings go to the gate.

use serde::Serialize;

use super::{Measuring, not_configured, stop_if_cancelled};
use crate::analysis::quality::security::{self, Severity};
use crate::analysis::quality::unfinished::Intent;
use crate::automated::fleet::{CommandStep, StepState, WorkerType};
use crate::automated::results::Origin;
use crate::automated::results::sarif::Finding;
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::services::jobs::Job;

pub struct Scan {
    /// Each scanner's name and command.
    steps: Vec<(String, CommandStep)>,
    origin: Origin,
}

#[derive(Debug, Serialize)]
pub struct Scanner {
    pub name: String,
    pub passed: bool,
    /// Without a SARIF file, nothing says what it found.
    pub reported: bool,
    pub summary: String,
}

pub struct Found {
    pub finding: Finding,
    pub severity: Severity,
    /// It is `None` at a scanner's first scan.
    pub is_new: Option<bool>,
}

#[derive(Default)]
pub struct Scanned {
    pub scanners: Vec<Scanner>,
    /// The gravest come first.
    pub found: Vec<Found>,
}

impl Scanned {
    /// It is `None` unless every scanner has reported.
    pub fn count(&self, severity: Severity) -> Option<usize> {
        let is_whole = self.scanners.iter().all(|scanner| scanner.reported);
        is_whole.then(|| self.found.iter().filter(|found| found.severity == severity).count())
    }

    pub fn has_passed(&self) -> bool {
        self.scanners.iter().all(|scanner| scanner.passed)
            && self.count(Severity::Critical) == Some(0)
            && self.count(Severity::High) == Some(0)
    }
}

/// Lines move, so they do not tell two findings apart.
fn is_same(a: &Finding, b: &Finding) -> bool {
    let file = |finding: &Finding| finding.location.as_ref().map(|place| place.file.clone());
    a.rule == b.rule && a.message == b.message && file(a) == file(b)
}

impl Scan {
    /// With a `kind` such as `sast`, only the command `security-sast` runs.
    pub fn of(ws: &Workspace, kind: Option<&str>, origin: &Origin) -> Result<Self> {
        let all = security::scanners(ws.project());
        let names = kind.map_or(all.clone(), |kind| vec![format!("security-{kind}")]);
        let mut steps = Vec::new();
        for name in names {
            match CommandStep::named(ws, &name, WorkerType::SecurityScanner, origin)? {
                Some(step) => steps.push((name, step)),
                None => return Err(not_configured(&remedy(&name, &all))),
            }
        }
        if steps.is_empty() {
            return Err(not_configured(&remedy("security", &all)));
        }
        Ok(Self { steps, origin: origin.clone().completed(ws.project()) })
    }
}

impl Measuring for Scan {
    type Outcome = Scanned;

    fn title(&self) -> String {
        "security scan".into()
    }

    fn intents(&self) -> Vec<Intent> {
        // A scan replaces the scanner's last one, in whichever environment.
        let origin = Origin { environment: None, ..self.origin.clone() };
        let intent =
            |name| Intent { subject: format!("the scan {name}"), size: 1, origin: origin.clone() };
        self.steps.iter().map(|(name, _)| intent(name)).collect()
    }

    fn run(self, ws: &Workspace, job: &Job) -> Result<Scanned> {
        let mut scanned = Scanned::default();
        for (name, step) in self.steps {
            let before = security::last_findings(ws, &name)?;
            let record = step.run(ws, job);
            stop_if_cancelled(job)?;

            let reported = record.as_ref().is_ok_and(|record| record.findings.is_some());
            let findings = if reported { security::last_findings(ws, &name)? } else { None };
            for finding in findings.into_iter().flatten() {
                let is_new =
                    before.as_ref().map(|all| !all.iter().any(|old| is_same(old, &finding)));
                scanned.found.push(Found {
                    severity: security::severity(&finding),
                    is_new,
                    finding,
                });
            }
            let (passed, summary) = match record {
                Ok(record) => {
                    (record.state == StepState::Passed, record.summary.unwrap_or_default())
                }
                Err(cause) => (false, cause.message),
            };
            scanned.scanners.push(Scanner { name, passed, reported, summary });
        }
        scanned.found.sort_by_key(|found| found.severity);
        Ok(scanned)
    }
}

fn remedy(name: &str, configured: &[String]) -> String {
    let remedy = format!("add `run` and `sarif` under [fleet.commands.{name}] in testdeck.toml");
    match configured {
        [] => remedy,
        _ => format!("{remedy}, or ask for a comprehensive scan: {}", configured.join(", ")),
    }
}
