//! What leaves a run: reports, bug drafts, the audit trail and comparisons.

mod audit;
pub mod automated;
mod bug;
mod compare;
mod contact_sheet;
mod finalizing;
pub mod html;
mod json;
pub mod junit;
mod markdown;
mod model;
mod overview;
mod quality;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

pub use self::audit::{AuditRow, audit, audit_csv, write_audit};
pub use self::bug::{bug_draft, save_bug};
pub use self::compare::{Compared, Comparison, compare};
pub use self::contact_sheet::write_contact_sheet;
pub use self::finalizing::finalize;
pub use self::model::{CaseReport, Report};
use crate::base::blobs;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::store::batch::{Batch, Sequel};
use crate::base::workspace::Workspace;
use crate::manual::runs::file_names::file_stem;
use crate::manual::runs::{self, Run, RunId, RunStatus};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Json,
    Markdown,
    Junit,
    Html,
}

impl Format {
    pub const ALL: [Self; 4] = [Self::Json, Self::Markdown, Self::Junit, Self::Html];

    pub fn extension(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Markdown => "md",
            Self::Junit => "xml",
            Self::Html => "html",
        }
    }

    fn render(self, ws: &Workspace, report: &Report) -> Result<String> {
        match self {
            Self::Json => json::render(report),
            Self::Markdown => Ok(markdown::render(report)),
            Self::Junit => Ok(junit::render(report)),
            Self::Html => html::render(ws, report),
        }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct ReportFiles {
    pub directory: PathBuf,
    pub json: PathBuf,
    pub markdown: PathBuf,
    pub junit: PathBuf,
    pub html: PathBuf,
}

/// No format holds a control character, so each is safe to print.
pub fn render(ws: &Workspace, run: &Run, format: Format) -> Result<String> {
    format.render(ws, &Report::of(ws, run)?)
}

/// Writes every format, or none. A run has one set of files, which a later call replaces.
pub fn write_all(ws: &Workspace, run: &Run) -> Result<ReportFiles> {
    fetch_evidence(ws.project(), run);
    let report = Report::of(ws, run)?;
    let directory = directory(ws.project());
    let mut batch = Batch::in_project(ws)?;
    let mut write = |format: Format| -> Result<PathBuf> {
        let path = directory.join(format!("{}.{}", file_stem(run), format.extension()));
        batch.write(&path, format.render(ws, &report)?.as_bytes())?;
        Ok(path)
    };
    let files = ReportFiles {
        json: write(Format::Json)?,
        markdown: write(Format::Markdown)?,
        junit: write(Format::Junit)?,
        html: write(Format::Html)?,
        directory,
    };
    batch.apply(Sequel::WriteReports(run.id))?;
    batch.keep();
    Ok(files)
}

/// Hold this from before a run is finalized until its reports are written. If the process is
/// killed in between, the next one writes them.
pub fn promise(ws: &Workspace, run: RunId) -> Result<Batch> {
    let mut batch = Batch::in_project(ws)?;
    batch.apply(Sequel::WriteReports(run))?;
    Ok(batch)
}

/// Writes the reports that killed processes had promised or begun.
pub fn finish_interrupted(ws: &Workspace) {
    let project = ws.project();
    let is_of_reports = |sequel| matches!(sequel, Sequel::WriteReports(_));
    for batch in Batch::abandoned(project.root(), &project.state_dir(), is_of_reports) {
        let Sequel::WriteReports(id) = batch.sequel() else { continue };
        let run = runs::load(ws, id).ok().filter(|run| run.status == RunStatus::Completed);
        // A failure must not keep the project from opening; `testdeck report` names its cause.
        if run.is_some_and(|run| write_all(ws, &run).is_ok()) {
            batch.keep();
        }
    }
}

pub fn directory(project: &Project) -> PathBuf {
    project.state_dir().join("reports")
}

/// In this machine's zone, which it names, because reports travel.
pub fn local_time(at: Timestamp) -> String {
    at.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M %Z").to_string()
}

/// Brings teammates' files to this disk, where a report links to them. One that cannot be had shows
/// as missing.
pub fn fetch_evidence(project: &Project, run: &Run) {
    let attempts = run.ids().flat_map(|id| run.state(id).attempts());
    for attached in attempts.flat_map(|attempt| &attempt.attachments) {
        let _ = blobs::local_path(project, &attached.evidence);
    }
}
