//! The cursor, filter and selection of the Suites screen.

use std::collections::BTreeSet;

use super::catalogue::{Catalogue, Group, GroupKind, LastResults};
use super::import_preview::ImportPreview;
use crate::base::text;
use crate::manual::cases::edit::Edited;
use crate::manual::cases::{CaseKey, CaseSummary, Filter, suites};
use crate::manual::runs::Source;
use crate::tui::context::{Reload, stepped};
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
    /// This is a position among all the catalogue's groups.
    pub group: usize,
    /// The suites whose own suites are in sight.
    pub unfolded: BTreeSet<String>,
    pub results: LastResults,
    pub results_reload: Reload,
    /// These are positions in the catalogue.
    pub listed: Vec<usize>,
    pub row: usize,
    pub is_on_cases: bool,
    /// The preview has the whole screen, for as long as the cursor is on the cases.
    pub is_reading: bool,
    pub query: String,
    /// Whether the listed cases only have words like those of the query.
    pub is_approximate: bool,
    pub is_index_asked_for: bool,
    pub selection: BTreeSet<CaseKey>,
    pub preview: Option<Sheet>,
    /// The preview's first line.
    pub top: usize,
    pub previewed: Option<CaseKey>,
    pub refresh: Refresh,
    /// The newest comes last.
    pub undoable: Vec<Edited>,
    pub import: Option<ImportPreview>,
}

impl Suites {
    pub fn current(&self) -> Option<&CaseSummary> {
        self.catalogue.cases().get(*self.listed.get(self.row)?)
    }

    pub fn current_group(&self) -> Option<&Group> {
        self.catalogue.groups.get(self.group)
    }

    pub fn current_suite(&self) -> Option<&str> {
        self.current_group()?.suite()
    }

    pub fn suite_names(&self) -> impl Iterator<Item = &str> {
        self.catalogue.groups.iter().filter_map(Group::suite)
    }

    /// Lists the positions of the groups that no folded suite hides.
    pub fn shown_groups(&self) -> Vec<usize> {
        let is_in_sight =
            |suite| suites::lineage(suite).rev().skip(1).all(|outer| self.unfolded.contains(outer));
        let groups = self.catalogue.groups.iter().enumerate();
        groups
            .filter(|(_, group)| group.suite().is_none_or(is_in_sight))
            .map(|(at, _)| at)
            .collect()
    }

    pub fn unfold(&mut self) {
        let folder = self
            .current_group()
            .filter(|group| group.kind == GroupKind::Suite { has_suites: true });
        let name = folder.filter(|_| !self.is_on_cases).map(|folder| folder.name.clone());
        self.is_on_cases = !name.is_some_and(|name| self.unfolded.insert(name));
    }

    /// On a suite that is folded already, the cursor goes to the one around it.
    pub fn fold(&mut self) {
        let suite = self.current_suite().map(String::from);
        if !std::mem::take(&mut self.is_on_cases)
            && let Some(suite) = suite
            && !self.unfolded.remove(&suite)
            && let Some(outer) = suites::lineage(&suite).nth_back(1)
        {
            self.go_to_suite(outer);
        }
    }

    pub fn go_to_suite(&mut self, suite: &str) {
        self.unfolded.extend(suites::lineage(suite).rev().skip(1).map(String::from));
        self.group = self
            .catalogue
            .groups
            .iter()
            .position(|group| group.suite() == Some(suite))
            .unwrap_or(0);
        self.relist();
    }

    /// Keys wait while this holds, since the list is not yet what the query asks for.
    pub fn awaits_index(&self) -> bool {
        !self.query.trim().is_empty() && self.catalogue.library.ready_index().is_none()
    }

    pub fn relist(&mut self) {
        let cases = self.catalogue.cases();
        let index = self.catalogue.library.ready_index().filter(|_| !self.query.trim().is_empty());
        let hits = index.map(|index| index.search(&self.query));
        self.is_approximate = hits.as_ref().is_some_and(|hits| !hits.guessed.is_empty());
        let mut listed = hits.map_or_else(|| (0..cases.len()).collect(), |hits| hits.positions);
        listed.retain(|&at| self.current_group().is_some_and(|group| group.has(at, &cases[at])));
        self.listed = listed;
        self.row = 0;
        self.top = 0;
    }

    pub fn find(&mut self, key: &CaseKey) -> bool {
        let row = self.listed.iter().position(|&index| self.catalogue.cases()[index].key == *key);
        self.row = row.unwrap_or(self.row);
        row.is_some()
    }

    /// The cursor stays on its suite and case.
    pub fn replace(&mut self, catalogue: Catalogue) {
        let key = self.current().map(|case| case.key.clone());
        let row = self.row;
        let top = self.top;
        let is_same = |group: &Group| self.current_group().is_some_and(|old| old.is_same(group));
        self.group = catalogue.groups.iter().position(is_same).unwrap_or(0);
        self.catalogue = catalogue;
        self.results =
            LastResults::new(std::mem::take(&mut self.results.of_cases), &self.catalogue);
        self.is_index_asked_for = false;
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
        let row = if self.is_on_cases { self.row } else { self.group_row() };
        self.move_to(row.saturating_add_signed(by));
    }

    pub fn group_row(&self) -> usize {
        self.shown_groups().partition_point(|at| *at < self.group)
    }

    pub fn move_to(&mut self, row: usize) {
        if self.is_on_cases {
            self.row = stepped(row, 0, self.listed.len());
            self.top = 0;
        } else {
            let shown = self.shown_groups();
            self.group = shown.get(stepped(row, 0, shown.len())).copied().unwrap_or(0);
            self.relist();
        }
    }

    pub fn listed_keys(&self) -> impl Iterator<Item = &CaseKey> {
        self.listed.iter().map(|&index| &self.catalogue.cases()[index].key)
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

    pub fn shows_only_the_case(&self) -> bool {
        self.is_reading && self.is_on_cases
    }

    pub fn toggle_reading(&mut self) {
        self.is_reading = !self.shows_only_the_case();
        self.is_on_cases = true;
    }

    pub fn back(&mut self) {
        if self.shows_only_the_case() {
            self.is_reading = false;
        } else if !self.query.is_empty() {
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
            GroupKind::All => whole(
                self.suite_names()
                    .filter(|name| suites::depth(name) == 0)
                    .map(Into::into)
                    .collect(),
            ),
            GroupKind::Suite { .. } => whole(vec![group.name.clone()]),
            GroupKind::Selection(..) => Source::Selection(group.name.clone()),
        })
    }
}
