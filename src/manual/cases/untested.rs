//! The documents and requirements that no case refers to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use regex::Regex;
use serde::Serialize;

use super::{catalogue, coverage_gaps, refresh};
use crate::base::error::{Error, Result};
use crate::base::project::files::{self, MIB};
use crate::base::text;
use crate::base::workspace::Workspace;

const USUAL_PREFIXES: [&str; 2] = ["REQ", "AC"];
const EXTENSIONS: [&str; 8] = ["md", "markdown", "mdx", "txt", "rst", "adoc", "yaml", "yml"];

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Untested {
    pub documents_scanned: usize,
    pub documents: Vec<String>,
    pub requirements_found: usize,
    /// Each id, with the first document that has it.
    pub requirements: BTreeMap<String, String>,
}

impl Untested {
    pub fn summary(&self) -> String {
        let parts = [
            (self.requirements.len(), self.requirements_found, "requirement"),
            (self.documents.len(), self.documents_scanned, "document"),
        ];
        let parts = parts.iter().filter(|(_, all, _)| *all > 0);
        let parts =
            parts.map(|(count, all, noun)| format!("{count} of {}", text::counted(*all, noun)));
        text::non_blank(Vec::from_iter(parts).join(", ")).unwrap_or("there are no documents".into())
    }
}

/// A requirement is an id in the docs that begins with `REQ-` or `AC-`, or as those in the cases do.
pub fn untested(ws: &Workspace) -> Result<Untested> {
    let gaps = match refresh(ws).and_then(|_| coverage_gaps(ws, None, None)) {
        Err(error) if error.code.is_callers_fault() => {
            return Ok(Untested::default());
        }
        gaps => gaps?,
    };
    let named = catalogue::listed(ws, &["requirements", "criteria"])?;
    let named: BTreeSet<_> = named.iter().map(|id| id.trim().to_uppercase()).collect();
    let prefixes = named.iter().filter_map(|id| Some(id.split_once('-')?.0));
    let prefixes =
        prefixes.filter(|it| !it.is_empty() && it.chars().all(|c| c.is_ascii_uppercase()));
    let prefixes = Vec::from_iter(BTreeSet::from_iter(prefixes.chain(USUAL_PREFIXES))).join("|");
    let id = Regex::new(&format!(r"\b(?:{prefixes})(?:-[A-Z0-9]+)*-[0-9]+(?:\.[0-9]+)*\b"));
    let id = id.map_err(Error::internal)?;
    let project = ws.project();

    let folder = project.confine(&project.settings().cases.docs)?;
    let entries = ignore::WalkBuilder::new(folder).sort_by_file_name(Ord::cmp).build().flatten();
    let entries = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    let is_text =
        |path: &PathBuf| EXTENSIONS.iter().any(|known| path.extension() == Some(known.as_ref()));
    let mut requirements = BTreeMap::new();
    for path in entries.map(ignore::DirEntry::into_path).filter(is_text) {
        let text = files::read_text(&path, 8 * MIB).unwrap_or_default();
        for found in id.find_iter(&text) {
            requirements
                .entry(found.as_str().to_owned())
                .or_insert_with(|| project.relative(&path));
        }
    }
    let requirements_found = requirements.len();
    requirements.retain(|id, _| !named.contains(id));
    Ok(Untested {
        documents_scanned: gaps.docs_scanned,
        documents: gaps.gaps.into_iter().map(|gap| gap.document_path).collect(),
        requirements_found,
        requirements,
    })
}
