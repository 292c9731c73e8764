//! Each requirement with its cases, their newest results in a release, and their bugs.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use super::release::{Builds, CaseResult, State, tally};
use super::scope::Scope;
use crate::base::error::Result;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::cases;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Requirement {
    pub id: String,
    /// It is the worst of its cases' states, and untested without any case.
    pub state: State,
    pub cases: Vec<CaseResult>,
    pub bugs: Vec<String>,
    /// Where a requirement that no case names was found.
    pub document: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Traceability {
    pub builds: Vec<String>,
    /// The worst come first.
    pub requirements: Vec<Requirement>,
    pub cases_without_requirement: usize,
    /// These case files cannot be read, so what they cover is not known.
    pub unread_files: Vec<String>,
}

impl Requirement {
    fn new(id: &str, document: Option<String>) -> Self {
        Self {
            id: id.trim().into(),
            state: State::Untested,
            cases: Vec::new(),
            bugs: Vec::new(),
            document,
        }
    }

    fn sum_up(&mut self) {
        self.cases.sort_by_key(|case| case.state);
        self.state = self.cases.first().map_or(State::Untested, |worst| worst.state);
        let bugs = BTreeSet::from_iter(self.cases.iter().flat_map(|case| &case.bugs));
        self.bugs = bugs.into_iter().cloned().collect();
    }

    /// Says how its cases stand.
    pub fn standing(&self) -> String {
        match &self.document {
            Some(document) => format!("no case; it is in {document}"),
            None => tally(self.cases.iter().map(|case| case.state)),
        }
    }
}

impl Traceability {
    pub fn of(ws: &Workspace, builds: &Builds) -> Result<Self> {
        let mut links = HashMap::new();
        cases::for_each(ws, |case| {
            let ids = [case.requirements, case.criteria, case.related_work_items].concat();
            links.extend((!ids.is_empty()).then_some((case.key, (ids, case.bugs))));
        })?;

        let scope = Scope::of_gate(ws)?;
        let all = cases::summaries(ws)?;
        let mut by_id = HashMap::new();
        for case in &all {
            let Some((ids, known_bugs)) = links.get(&case.key) else { continue };
            let mut result = builds.result_of(case, &scope);
            result.bugs = BTreeSet::from_iter(result.bugs.iter().chain(known_bugs).cloned())
                .into_iter()
                .collect();
            for id in ids {
                let requirement = by_id
                    .entry(id.trim().to_uppercase())
                    .or_insert_with(|| Requirement::new(id, None));
                if requirement.cases.last() != Some(&result) {
                    requirement.cases.push(result.clone());
                }
            }
        }
        for (id, document) in cases::untested(ws)?.requirements {
            by_id.entry(id.clone()).or_insert_with(|| Requirement::new(&id, Some(document)));
        }

        let mut requirements = Vec::from_iter(by_id.into_values());
        requirements.iter_mut().for_each(Requirement::sum_up);
        requirements
            .sort_by(|a, b| a.state.cmp(&b.state).then_with(|| text::natural_order(&a.id, &b.id)));
        Ok(Self {
            builds: builds.names(),
            requirements,
            cases_without_requirement: all.len().saturating_sub(links.len()),
            unread_files: cases::unread_files(ws)?,
        })
    }

    /// Says `9 requirements on 4.2: 1 failed, 8 passed; 3 cases name none`.
    pub fn headline(&self) -> String {
        if self.requirements.is_empty() {
            return "No case names a requirement. List them under `requirements` in a case's front matter.".into();
        }
        let count = text::counted(self.requirements.len(), "requirement");
        let on = text::non_blank(self.builds.join(", ")).unwrap_or("no build yet".into());
        let states = tally(self.requirements.iter().map(|requirement| requirement.state));
        let mut headline = format!("{count} on {on}: {states}");
        for (count, noun, what) in [
            (self.cases_without_requirement, "case", "without a requirement"),
            (self.unread_files.len(), "case file", "that cannot be read"),
        ] {
            headline
                .extend((count > 0).then(|| format!("; {} {what}", text::counted(count, noun))));
        }
        headline
    }
}
