//! Everything that is wrong with the case files, each alone and all together.

use std::collections::{HashMap, HashSet};

use rusqlite::Connection;
use serde::Serialize;

use super::catalogue::{self, number, rows};
use super::covers;
use super::finding::{Finding, FindingCode};
use super::layout;
use super::model::CaseKey;
use super::references::Dependencies;
use super::suites;
use crate::base::error::Result;
use crate::base::store::Json;
use crate::base::workspace::Workspace;

const MAX_CYCLE_SHOWN: usize = 8;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Validation {
    pub total_files: usize,
    /// Files without errors. They may have warnings.
    pub valid_files: usize,
    /// By path and line.
    pub findings: Vec<Finding>,
}

impl Validation {
    pub fn is_valid(&self) -> bool {
        self.valid_files == self.total_files
    }

    /// A strict check fails on warnings too.
    pub fn passes(&self, is_strict: bool) -> bool {
        !self.findings.iter().any(|finding| is_strict || finding.is_error())
    }
}

pub fn validate(ws: &Workspace, suite: Option<&str>) -> Result<Validation> {
    let suites = suites::in_scope(ws, suite)?;
    let mut findings = ws.store().read(|db| {
        let query = "SELECT findings FROM case_texts WHERE findings != '[]'";
        let own = rows(db, query, |row| Ok(row.get::<_, Json<Vec<Finding>>>(0)?.0))?;
        Ok([own.concat(), catalogue::duplicates(db)?, dependency_findings(&links(db)?)].concat())
    })?;
    findings.extend(layout::strays(ws.project(), &layout::cases_dir(ws.project())?));
    findings.extend(covers::findings(ws, &suites)?);
    if suite.is_some() {
        findings.retain(|finding| suites.iter().any(|suite| suite.name == finding.suite));
    }
    findings.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));

    let top = suites.first().map(|first| suites::depth(&first.name));
    let outermost = suites.iter().filter(|suite| Some(suites::depth(&suite.name)) == top);
    let case_files: usize = outermost.map(|suite| suite.case_count + suite.broken_count).sum();
    let invalid: HashSet<_> =
        findings.iter().filter(|finding| finding.is_error()).map(|finding| &finding.path).collect();
    let settings_files = invalid.iter().filter(|path| path.ends_with(suites::SETTINGS_FILE));
    let total_files = case_files + settings_files.count();
    Ok(Validation { total_files, valid_files: total_files.saturating_sub(invalid.len()), findings })
}

struct Link {
    key: CaseKey,
    path: String,
    depends_on: Option<String>,
    line: Option<usize>,
}

impl Link {
    fn finding(&self, code: FindingCode, message: String, remedy: &str) -> Finding {
        let finding = code.finding(message, remedy).at(self.line).about("depends_on");
        finding.in_file(&self.key.suite, &self.path, Some(&self.key.id))
    }
}

fn links(db: &Connection) -> Result<Vec<Link>> {
    let query = "SELECT suite, id, path, content ->> 'depends_on', depends_on_line
        FROM case_files JOIN case_texts USING (file)
        WHERE id IS NOT NULL ORDER BY suite, id, length(path), path";
    let mut links = rows(db, query, |row| {
        let key = CaseKey { suite: row.get(0)?, id: row.get(1)? };
        Ok(Link { key, path: row.get(2)?, depends_on: row.get(3)?, line: number(row, 4)? })
    })?;
    links.dedup_by(|a, b| a.key.suite == b.key.suite && a.key.id.eq_ignore_ascii_case(&b.key.id));
    Ok(links)
}

fn dependency_findings(links: &[Link]) -> Vec<Finding> {
    let dependencies = Dependencies::new(links.iter().map(|link| &link.key));
    let positions: HashMap<_, _> = links.iter().map(|link| &link.key).zip(0..).collect();
    let mut findings = Vec::new();
    let mut next = vec![None; links.len()];
    for (link, next) in links.iter().zip(&mut next) {
        let Some(reference) = &link.depends_on else { continue };
        match dependencies.candidates(&link.key.suite, reference)[..] {
            [only] => *next = positions.get(only).copied(),
            [] => findings.push(link.finding(
                FindingCode::MissingDependency,
                format!("the case depends on `{reference}`, and there is no such case"),
                "correct the id or remove depends_on",
            )),
            [first, ..] => findings.push(link.finding(
                FindingCode::AmbiguousDependency,
                format!("several other suites have a case `{reference}`"),
                &format!("name the suite, as in `{first}`"),
            )),
        }
    }
    for cycle in cycles(&next) {
        for (start, &member) in cycle.iter().enumerate() {
            let round = cycle[start..].iter().chain(&cycle).take(cycle.len() + 1);
            let mut ids: Vec<&str> =
                round.take(MAX_CYCLE_SHOWN).map(|&index| links[index].key.id.as_str()).collect();
            ids.extend((cycle.len() >= MAX_CYCLE_SHOWN).then_some("…"));
            findings.push(links[member].finding(
                FindingCode::DependencyCycle,
                format!("the case depends on itself: {}", ids.join(" → ")),
                "remove depends_on from one of these cases",
            ));
        }
    }
    findings
}

/// A case has one dependency, so a walk that meets its own trail has found a cycle.
fn cycles(next: &[Option<usize>]) -> Vec<Vec<usize>> {
    let mut is_seen = vec![false; next.len()];
    let mut cycles = Vec::new();
    for start in 0..next.len() {
        let mut trail = Vec::new();
        let mut at = Some(start);
        while let Some(index) = at.filter(|&index| !is_seen[index]) {
            is_seen[index] = true;
            trail.push(index);
            at = next[index];
        }
        if let Some(entry) = trail.iter().position(|&index| Some(index) == at) {
            cycles.push(trail.split_off(entry));
        }
    }
    cycles
}
