//! The cursor, filter and selection of the Suites screen.

use std::collections::BTreeSet;

use super::catalogue::{Catalogue, Group, GroupKind};
use crate::base::text;
use crate::manual::cases::{self, CaseKey, CaseSummary, Filter};
use crate::manual::runs::Source;
use crate::tui::context::stepped;
use crate::tui::widgets::case::Sheet;

/// How far the check of the case files has come.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Refresh {
    #[default]
    Done,
    UnderWay,
    /// Files have changed again since the check began.
    Outdated,
}

#[derive(Default)]
pub struct Suites {
    pub catalogue: Catalogue,
    pub is_loaded: bool,
    pub group: usize,
    /// These are positions in the catalogue.
    pub listed: Vec<usize>,
    pub row: usize,
    pub is_on_cases: bool,
    pub query: String,
    pub selection: BTreeSet<CaseKey>,
    pub preview: Option<Sheet>,
    /// The preview's first line.
    pub top: usize,
    pub previewed: Option<CaseKey>,
    pub refresh: Refresh,
}

impl Suites {
    pub fn current(&self) -> Option<&CaseSummary> {
        self.catalogue.cases.get(*self.listed.get(self.row)?)
    }

    pub fn current_group(&self) -> Option<&Group> {
        self.catalogue.groups.get(self.group)
    }

    pub fn current_suite(&self) -> Option<&str> {
        self.current_group()
            .filter(|group| group.kind == GroupKind::Suite)
            .map(|group| &*group.name)
    }

    pub fn suite_names(&self) -> impl Iterator<Item = &str> {
        let suites = self.catalogue.groups.iter().filter(|group| group.kind == GroupKind::Suite);
        suites.map(|group| group.name.as_str())
    }

    fn relist(&mut self) {
        let cases = &self.catalogue.cases;
        let mut listed = cases::search(cases, &self.query);
        listed.retain(|&index| self.current_group().is_some_and(|group| group.has(&cases[index])));
        self.listed = listed;
        self.row = 0;
        self.top = 0;
    }

    pub fn find(&mut self, key: &CaseKey) -> bool {
        let row = self.listed.iter().position(|&index| self.catalogue.cases[index].key == *key);
        self.row = row.unwrap_or(self.row);
        row.is_some()
    }

    /// The cursor stays on its suite and case.
    pub fn replace(&mut self, catalogue: Catalogue) {
        let key = self.current().map(|case| case.key.clone());
        let row = self.row;
        let top = self.top;
        let is_same = |group: &Group| {
            self.current_group()
                .is_some_and(|old| (&old.name, &old.kind) == (&group.name, &group.kind))
        };
        self.group = catalogue.groups.iter().position(is_same).unwrap_or(0);
        self.catalogue = catalogue;
        self.relist();
        self.row = stepped(row, 0, self.listed.len());
        self.top = top;
        if let Some(key) = key {
            self.find(&key);
        }
    }

    pub fn set_query(&mut self, query: &str) {
        query.clone_into(&mut self.query);
        self.relist();
    }

    pub fn move_by(&mut self, by: isize) {
        let row = if self.is_on_cases { self.row } else { self.group };
        self.move_to(row.saturating_add_signed(by));
    }

    pub fn move_to(&mut self, row: usize) {
        if self.is_on_cases {
            self.row = stepped(row, 0, self.listed.len());
            self.top = 0;
        } else {
            self.group = stepped(row, 0, self.catalogue.groups.len());
            self.relist();
        }
    }

    fn listed_keys(&self) -> impl Iterator<Item = &CaseKey> {
        self.listed.iter().map(|&index| &self.catalogue.cases[index].key)
    }

    pub fn select(&mut self) {
        match self.current().map(|case| case.key.clone()) {
            Some(key) if self.is_on_cases => {
                if !self.selection.remove(&key) {
                    self.selection.insert(key);
                }
            }
            _ => self.select_listed(),
        }
        self.move_by(1);
    }

    /// Selects the listed cases, or deselects them if all are selected.
    pub fn select_listed(&mut self) {
        let listed: BTreeSet<_> = self.listed_keys().cloned().collect();
        let is_selected = listed.is_subset(&self.selection);
        self.selection =
            if is_selected { &self.selection - &listed } else { &self.selection | &listed };
    }

    pub fn deselect(&mut self) {
        self.selection.clear();
    }

    pub fn back(&mut self) {
        if !self.query.is_empty() {
            self.set_query("");
        } else if !self.selection.is_empty() {
            self.selection.clear();
        } else {
            self.is_on_cases = false;
        }
    }

    /// Says what a run would cover now.
    pub fn offer(&self) -> Option<String> {
        if !self.selection.is_empty() {
            return Some(text::counted(self.selection.len(), "selected case"));
        }
        let group = self.current_group().filter(|_| !self.listed.is_empty())?;
        let noun = if self.query.trim().is_empty() { "case" } else { "matching case" };
        let cases = text::counted(self.listed.len(), noun);
        Some(match group.kind {
            GroupKind::All if self.query.trim().is_empty() && self.listed.len() > 1 => {
                format!("all {cases}")
            }
            GroupKind::All => cases,
            _ => format!("{}, {cases}", group.name),
        })
    }

    pub fn source(&self) -> Option<Source> {
        if !self.selection.is_empty() {
            return Some(Source::Cases(self.selection.iter().cloned().collect()));
        }
        let group = self.current_group().filter(|_| !self.listed.is_empty())?;
        let whole =
            |suites| Source::Suites { suites, filter: Filter::default(), test_ids: Vec::new() };
        Some(match group.kind {
            _ if !self.query.trim().is_empty() => {
                Source::Cases(self.listed_keys().cloned().collect())
            }
            GroupKind::All => whole(self.suite_names().map(Into::into).collect()),
            GroupKind::Suite => whole(vec![group.name.clone()]),
            GroupKind::Selection(_) => Source::Selection(group.name.clone()),
        })
    }
}
