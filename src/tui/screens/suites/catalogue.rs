//! The cases of the project, and the groups that they are listed under.

use std::collections::HashMap;
use std::sync::Arc;

use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::manual::cases::{
    self, CaseKey, CaseSummary, Finding, Library, Members, Selection, suites,
};
use crate::manual::runs::Outcome;

#[derive(Debug, Clone, PartialEq)]
pub enum GroupKind {
    All,
    Suite { has_suites: bool },
    Selection(Box<Selection>, Members),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Group {
    pub name: String,
    pub kind: GroupKind,
    pub count: usize,
    pub broken: usize,
}

impl Group {
    /// `position` is the case's in the catalogue.
    pub fn has(&self, position: usize, case: &CaseSummary) -> bool {
        match &self.kind {
            GroupKind::All => true,
            GroupKind::Suite { .. } => suites::is_within(&case.key.suite, &self.name),
            GroupKind::Selection(_, members) => members.positions.binary_search(&position).is_ok(),
        }
    }

    pub fn suite(&self) -> Option<&str> {
        matches!(self.kind, GroupKind::Suite { .. }).then_some(&self.name)
    }

    pub fn selection(&self) -> Option<&Selection> {
        match &self.kind {
            GroupKind::Selection(selection, _) => Some(selection),
            _ => None,
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.name == other.name
            && std::mem::discriminant(&self.kind) == std::mem::discriminant(&other.kind)
    }
}

#[derive(Default)]
pub struct Catalogue {
    pub library: Arc<Library>,
    pub groups: Vec<Group>,
    pub broken: Vec<Finding>,
    /// It says why there are no saved selections.
    pub trouble: Option<String>,
}

impl Catalogue {
    pub fn load(ws: &Workspace) -> Result<Self> {
        let library = Library::load(ws)?;
        let all = Group {
            name: "All cases".into(),
            kind: GroupKind::All,
            count: library.cases.len(),
            broken: 0,
        };
        let mut groups = vec![all];

        let mut tree = suites::all(ws)?.into_iter().peekable();
        while let Some(suite) = tree.next() {
            let has_suites =
                tree.peek().is_some_and(|next| suites::is_within(&next.name, &suite.name));
            let kind = GroupKind::Suite { has_suites };
            groups.push(Group {
                name: suite.name,
                kind,
                count: suite.case_count,
                broken: suite.broken_count,
            });
        }

        let selections = cases::selections(ws);
        let trouble = selections.as_ref().err().map(|error| error.message.clone());
        for saved in selections.unwrap_or_default() {
            let members = library.members(ws, &saved)?;
            groups.push(Group {
                name: saved.name.clone(),
                count: members.positions.len(),
                broken: members.missing.len(),
                kind: GroupKind::Selection(Box::new(saved), members),
            });
        }
        Ok(Self { library: Arc::new(library), groups, broken: cases::broken_files(ws)?, trouble })
    }

    pub fn cases(&self) -> &[CaseSummary] {
        &self.library.cases
    }
}

/// How many cases of a group last ended each way.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tally {
    pub passed: usize,
    pub failed: usize,
    pub blocked: usize,
}

/// How each case last ended, and the sums for each of the catalogue's groups.
#[derive(Default, PartialEq)]
pub struct LastResults {
    pub of_cases: HashMap<CaseKey, Outcome>,
    pub of_groups: Vec<Tally>,
}

impl LastResults {
    pub fn new(of_cases: HashMap<CaseKey, Outcome>, catalogue: &Catalogue) -> Self {
        let groups = catalogue.groups.iter().enumerate();
        let of_suite: HashMap<_, _> =
            groups.clone().filter_map(|(at, group)| Some((group.suite()?, at))).collect();
        let others = Vec::from_iter(groups.filter(|(_, group)| group.suite().is_none()));

        let mut of_groups = vec![Tally::default(); catalogue.groups.len()];
        for (position, case) in catalogue.cases().iter().enumerate() {
            let Some(outcome) = of_cases.get(&case.key) else { continue };
            let around = suites::lineage(&case.key.suite).filter_map(|suite| of_suite.get(suite));
            let holding = others.iter().filter(|(_, group)| group.has(position, case));
            for at in around.chain(holding.map(|(at, _)| at)) {
                let tally = &mut of_groups[*at];
                tally.passed += usize::from(*outcome == Outcome::Passed);
                tally.failed += usize::from(*outcome == Outcome::Failed);
                tally.blocked += usize::from(*outcome == Outcome::Blocked);
            }
        }
        Self { of_cases, of_groups }
    }
}
