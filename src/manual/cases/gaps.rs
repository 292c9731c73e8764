//! The documents that no case refers to.

use std::collections::HashSet;
use std::path::Path;

use serde::Serialize;

use super::catalogue;
use super::model::Priority;
use super::suites;
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::manual::docs::{self, Document};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CoverageGaps {
    pub docs_scanned: usize,
    pub docs_covered: usize,
    /// None without documents.
    pub coverage_percent: Option<usize>,
    /// The most severe first.
    pub gaps: Vec<Gap>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Gap {
    pub document_path: String,
    pub document_title: String,
    pub severity: Priority,
    pub size_kb: u64,
    pub heading_count: usize,
}

/// Without `docs_path`, the project's docs folder.
pub fn coverage_gaps(
    ws: &Workspace,
    suite: Option<&str>,
    docs_path: Option<&str>,
) -> Result<CoverageGaps> {
    let mut references = HashSet::new();
    for suite in suites::in_scope(ws, suite)? {
        let cases = catalogue::cases_of(ws, &suite.name)?;
        let written = cases.iter().flat_map(|case| &case.source_refs);
        references.extend(written.map(|reference| docs::split_reference(reference).0));
    }
    let project = ws.project();
    let settings = project.settings();
    let files = docs::list(project, docs_path.map_or(&settings.cases.docs, Path::new))?;
    let located = references.iter().filter_map(|path| docs::locate(project, path).ok());
    let paths = located.map(|location| project.relative(&location)).chain(references.clone());
    let covered: HashSet<String> = paths.map(|path| path.to_lowercase()).collect();

    let mut gaps = Vec::new();
    for file in files.iter().filter(|file| !covered.contains(&file.path.to_lowercase())) {
        let document = Document::read(&file.location, &file.path).unwrap_or_default();
        let headings = || document.sections.iter().filter_map(|section| section.heading.clone());
        let heading_count = headings().count();
        gaps.push(Gap {
            document_path: file.path.clone(),
            document_title: headings().next().unwrap_or_else(|| file.path.clone()),
            severity: match (file.size, heading_count) {
                (10_241.., _) | (_, 6..) => Priority::High,
                (5_121.., _) | (_, 3..) => Priority::Medium,
                _ => Priority::Low,
            },
            size_kb: file.size / 1024,
            heading_count,
        });
    }
    gaps.sort_by_key(|gap| gap.severity);
    let docs_covered = files.len() - gaps.len();
    let coverage_percent = (100 * docs_covered).checked_div(files.len());
    Ok(CoverageGaps { docs_scanned: files.len(), docs_covered, coverage_percent, gaps })
}
