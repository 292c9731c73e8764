//! Each suite's `_index.json`. Only SPECTRA's own tools need it.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::catalogue;
use super::finding::Finding;
use super::model::{Case, Priority};
use super::suites::{self, Suite};
use crate::base::error::{Code, Error, Result};
use crate::base::project::files;
use crate::base::text;
use crate::base::workspace::Workspace;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct RebuiltIndexes {
    pub suites_processed: usize,
    pub tests_indexed: usize,
    pub files_added: usize,
    pub files_removed: usize,
    pub index_paths: Vec<String>,
    /// The files that are in no index, each with the reason.
    pub broken_files: Vec<Finding>,
}

#[derive(Serialize)]
struct Index<'a> {
    suite: &'a str,
    generated_at: jiff::Timestamp,
    test_count: usize,
    tests: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    id: &'a str,
    file: &'a str,
    title: &'a str,
    priority: Priority,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    component: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    depends_on: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    estimated_duration: Option<String>,
    #[serde(flatten)]
    redundancy: Redundancy,
    tags: &'a [String],
    source_refs: &'a [String],
    automated_by: &'a [String],
    requirements: &'a [String],
    criteria: &'a [String],
    bugs: &'a [String],
}

/// Kept only in the index, so it is carried over from the old one.
#[derive(Default, Serialize, Deserialize)]
struct Redundancy {
    #[serde(skip_serializing_if = "Option::is_none")]
    redundant_of: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    redundant_reason: Option<String>,
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The entries by file name. A missing or broken index has none.
fn old_entries(location: &Path) -> HashMap<String, Redundancy> {
    #[derive(Deserialize)]
    struct OldIndex {
        tests: Vec<OldEntry>,
    }
    #[derive(Deserialize)]
    struct OldEntry {
        file: String,
        #[serde(flatten)]
        redundancy: Redundancy,
    }
    let source = files::read_text(location, 64 * files::MIB).unwrap_or_default();
    let entries = serde_json::from_str(&source).map_or(Vec::new(), |old: OldIndex| old.tests);
    entries.into_iter().map(|entry| (file_name(&entry.file).into(), entry.redundancy)).collect()
}

fn entry(case: &Case, redundancy: Redundancy) -> Entry<'_> {
    let duration = case.estimated_seconds.map(|seconds| Duration::from_secs(seconds.into()));
    Entry {
        id: &case.key.id,
        file: file_name(&case.path),
        title: &case.title,
        priority: case.priority,
        description: case.description.as_deref(),
        component: case.component.as_deref(),
        depends_on: case.depends_on.as_deref(),
        estimated_duration: duration.map(text::duration),
        redundancy,
        tags: &case.tags,
        source_refs: &case.source_refs,
        automated_by: &case.automated_by,
        requirements: &case.requirements,
        criteria: &case.criteria,
        bugs: &case.bugs,
    }
}

pub fn rebuild_indexes(ws: &Workspace, suite: Option<&str>) -> Result<RebuiltIndexes> {
    let suites = suites::in_scope(ws, suite)?;
    let mut broken_files = catalogue::broken_files(ws)?;
    broken_files.retain(|finding| suites.iter().any(|suite| suite.name == finding.suite));
    let mut rebuilt = RebuiltIndexes { broken_files, ..RebuiltIndexes::default() };
    for suite in &suites {
        // A suite that cannot be listed is itself the broken file.
        if !rebuilt.broken_files.iter().any(|finding| finding.path == suite.path) {
            rebuild(ws, suite, &mut rebuilt)?;
        }
    }
    Ok(rebuilt)
}

fn rebuild(ws: &Workspace, suite: &Suite, rebuilt: &mut RebuiltIndexes) -> Result<()> {
    let not_written = |cause: Error| Code::IndexWriteError.error(cause.message);
    let path = format!("{}/_index.json", suite.path);
    // Only the folder is resolved: an index that is a link is replaced, not written through.
    let location = ws.project().confine(suite.path.as_ref())?.join("_index.json");
    let mut old = ws.project().confine(&location).map(|old| old_entries(&old)).unwrap_or_default();
    let cases = catalogue::cases_of(ws, &suite.name)?;
    let mut tests = Vec::new();
    for case in &cases {
        let known = old.remove(file_name(&case.path));
        rebuilt.files_added += usize::from(known.is_none());
        tests.push(entry(case, known.unwrap_or_default()));
    }
    let generated_at = jiff::Timestamp::now();
    let index = Index { suite: &suite.name, generated_at, test_count: tests.len(), tests };
    let json = serde_json::to_string_pretty(&index).map_err(Error::internal)?;
    files::write_atomically(&location, json + "\n").map_err(not_written)?;
    rebuilt.suites_processed += 1;
    rebuilt.tests_indexed += cases.len();
    rebuilt.files_removed += old.len();
    rebuilt.index_paths.push(path);
    Ok(())
}
