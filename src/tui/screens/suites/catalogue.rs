//! The cases of the project, and the groups that they are listed under.

use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, CaseSummary, Filter, Finding};

#[derive(Debug, Clone, PartialEq)]
pub enum GroupKind {
    All,
    Suite,
    Selection(Filter),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Group {
    pub name: String,
    pub kind: GroupKind,
    pub count: usize,
    pub broken: usize,
}

impl Group {
    pub fn has(&self, case: &CaseSummary) -> bool {
        match &self.kind {
            GroupKind::All => true,
            GroupKind::Suite => case.key.suite == self.name,
            GroupKind::Selection(filter) => filter.matches(case),
        }
    }
}

#[derive(Default, PartialEq)]
pub struct Catalogue {
    pub cases: Vec<CaseSummary>,
    pub groups: Vec<Group>,
    pub broken: Vec<Finding>,
    /// It says why there are no saved selections.
    pub trouble: Option<String>,
}

impl Catalogue {
    pub fn load(ws: &Workspace) -> Result<Self> {
        let cases = cases::summaries(ws)?;
        let broken = cases::broken_files(ws)?;
        let mut groups = vec![Group {
            name: "All cases".into(),
            kind: GroupKind::All,
            count: cases.len(),
            broken: 0,
        }];
        groups.extend(cases::suites(ws)?.into_iter().map(|suite| Group {
            name: suite.name,
            kind: GroupKind::Suite,
            count: suite.case_count,
            broken: suite.broken_count,
        }));

        let selections = cases::selections(ws);
        let trouble = selections.as_ref().err().map(|error| error.message.clone());
        groups.extend(selections.unwrap_or_default().into_iter().map(|saved| Group {
            count: cases.iter().filter(|case| saved.filter.matches(case)).count(),
            name: saved.name,
            kind: GroupKind::Selection(saved.filter),
            broken: 0,
        }));
        Ok(Self { cases, groups, broken, trouble })
    }
}
