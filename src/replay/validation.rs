//! What `validate` says of cases and their recordings together.

use super::recording::Recording;
use super::script::key;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, Case, CaseKey, Finding, FindingCode, Validation};

pub fn validate(ws: &Workspace, suite: Option<&str>) -> Result<Validation> {
    let mut validation = cases::validate(ws, suite)?;
    let project = ws.project();
    for name in cases::suites::in_scope(ws, suite)?.into_iter().map(|suite| suite.name) {
        let entries = std::fs::read_dir(cases::cases_dir(project)?.join(&name))
            .into_iter()
            .flatten()
            .flatten();
        for path in entries
            .map(|entry| entry.path())
            .filter(|path| path.to_string_lossy().ends_with(cases::RECORDING_ENDING))
        {
            let finding = match Recording::read(&path) {
                Ok(recording) => {
                    let case = cases::load(ws, &CaseKey::new(&name, &recording.case))?;
                    staleness(project, &recording, case.as_ref())
                }
                Err(error) => Some(FindingCode::DamagedRecording.finding(
                    format!("the recording is damaged: {}", error.message),
                    "restore it from git, or delete it and record the case again",
                )),
            };
            let is_valid = !finding.as_ref().is_some_and(Finding::is_error);
            validation.total_files += usize::from(!is_valid);
            validation.findings.extend(
                finding.map(|finding| finding.in_file(&name, &project.relative(&path), None)),
            );
        }
    }
    validation.findings.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    Ok(validation)
}

fn staleness(project: &Project, recording: &Recording, case: Option<&Case>) -> Option<Finding> {
    let stale =
        |message: String, remedy: &str| Some(FindingCode::StaleRecording.finding(message, remedy));
    let Some(case) = case.filter(|case| Recording::path(project, case).is_ok()) else {
        return stale(format!("there is no case {} here", recording.case), "delete the recording");
    };
    let rows: Vec<_> =
        (1..=case.row_count()).map(|row| case.for_row(row)).chain([case.clone()]).collect();
    let is_recorded = |&step: &usize| {
        recording.parts.iter().any(|part| rows.iter().any(|row| key(row, step) == part.key))
    };
    let step = (1..=case.steps.len()).find(|step| !is_recorded(step))?;
    stale(
        format!("step {step} of {} is new or edited, and has no recording", case.key.id),
        "perform it again",
    )
}
