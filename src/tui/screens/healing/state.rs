//! The Healing screen: the suggestions, and the cursor and selection among them.

use std::collections::{BTreeMap, BTreeSet};

use super::preview::Preview;
use crate::healing::{State, Suggestion, SuggestionId};
use crate::tui::context::{Reload, stepped};

#[derive(Default)]
pub struct Healing {
    /// This count is kept current on every screen, for the tab.
    pub pending: usize,
    pub all: Vec<Suggestion>,
    pub is_loaded: bool,
    pub reload: Reload,
    /// These are positions in `all`.
    pub listed: Vec<usize>,
    /// These are the positions of the others that a listed suggestion stands for.
    same_cause: BTreeMap<SuggestionId, Vec<usize>>,
    pub row: usize,
    pub query: String,
    pub selection: BTreeSet<SuggestionId>,
    pub verifying: BTreeSet<SuggestionId>,
    pub is_rerunning: bool,
    /// These were approved during a rerun, and wait for the next.
    pub waiting: Vec<SuggestionId>,
    pub preview: Option<Preview>,
    /// The details' first line.
    pub top: usize,
    pub previewed: Option<Suggestion>,
}

fn searchable(suggestion: &Suggestion) -> String {
    let own = [
        suggestion.title(),
        suggestion.proposal(),
        suggestion.grade(),
        suggestion.state.name().into(),
    ];
    let tests = suggestion.tests.iter().map(|test| test.title.clone());
    Vec::from_iter(own.into_iter().chain(suggestion.place()).chain(tests)).join(" ").to_lowercase()
}

impl Healing {
    pub fn current(&self) -> Option<&Suggestion> {
        self.all.get(*self.listed.get(self.row)?)
    }

    fn rows(&self) -> impl Iterator<Item = &Suggestion> {
        self.listed.iter().map(|&index| &self.all[index])
    }

    /// Gives what a key acts on: the selection as far as it is listed, or else the cursor's row.
    pub fn chosen(&self) -> Vec<Suggestion> {
        let mut rows = Vec::from_iter(self.rows().filter(|one| self.selection.contains(&one.id)));
        if self.selection.is_empty() {
            rows.extend(self.current());
        }
        rows.into_iter()
            .flat_map(|row| [row].into_iter().chain(self.with_same_cause(row)))
            .cloned()
            .collect()
    }

    /// Gives the other suggestions that a row stands for.
    pub fn with_same_cause(&self, row: &Suggestion) -> impl Iterator<Item = &Suggestion> {
        self.same_cause.get(&row.id).into_iter().flatten().map(|&index| &self.all[index])
    }

    /// Leaves one row for the suggestions that have one cause.
    fn fold_causes(&mut self) {
        let mut firsts = BTreeMap::new();
        self.same_cause.clear();
        self.listed.retain(|&index| {
            let suggestion = &self.all[index];
            let Some(key) = suggestion.decision_key() else { return true };
            let first = *firsts.entry(key).or_insert(suggestion.id);
            if first != suggestion.id {
                self.same_cause.entry(first).or_default().push(index);
            }
            first == suggestion.id
        });
    }

    /// Says where the cursor goes once those are decided: on down the list, and then round.
    pub fn next_pending(&self, decided: &[SuggestionId]) -> Option<SuggestionId> {
        let onward = self.rows().skip(self.row).chain(self.rows());
        let mut open =
            onward.filter(|one| one.state == State::Pending && !decided.contains(&one.id));
        open.next().map(|one| one.id)
    }

    fn relist(&mut self, keep: Option<SuggestionId>) {
        let query = self.query.to_lowercase();
        let is_listed = |one: &Suggestion| {
            let is_shown =
                one.state != State::Obsolete || Some(one.id) == keep || query.contains("obsolete");
            is_shown && query.split_whitespace().all(|word| searchable(one).contains(word))
        };
        self.listed = (0..self.all.len()).filter(|&index| is_listed(&self.all[index])).collect();
        self.fold_causes();
        let is_kept = |one: &Suggestion| Some(one.id) == keep;
        let row =
            self.rows().position(|one| is_kept(one) || self.with_same_cause(one).any(is_kept));
        self.row = row.unwrap_or(0);
    }

    /// The cursor goes to `go_to`, or else stays on its suggestion.
    pub fn set(&mut self, all: Vec<Suggestion>, go_to: Option<SuggestionId>) {
        let here = self.current().map(|one| one.id).filter(|_| self.is_loaded);
        let is_pending = |one: &&Suggestion| one.state == State::Pending;
        self.pending = all.iter().filter(is_pending).count();
        self.selection.retain(|&id| all.iter().filter(is_pending).any(|one| one.id == id));
        self.all = all;
        self.is_loaded = true;
        self.relist(go_to.or(here));
        if go_to.or(here) != here {
            self.top = 0;
        }
    }

    pub fn set_query(&mut self, query: &str) {
        query.clone_into(&mut self.query);
        self.relist(self.current().map(|one| one.id).filter(|_| query.is_empty()));
        self.top = 0;
    }

    pub fn move_by(&mut self, by: isize) {
        self.move_to(self.row.saturating_add_signed(by));
    }

    pub fn move_to(&mut self, row: usize) {
        self.row = stepped(row, 0, self.listed.len());
        self.top = 0;
    }

    pub fn select(&mut self) {
        let Some(id) = self.current().filter(|one| one.state == State::Pending).map(|one| one.id)
        else {
            return;
        };
        if !self.selection.remove(&id) {
            self.selection.insert(id);
        }
        self.move_by(1);
    }

    /// Selects those that are safe to approve unread, and says whether there are any.
    pub fn select_safe(&mut self) -> bool {
        let safe: BTreeSet<_> = self.rows().filter(|one| one.is_safe()).map(|one| one.id).collect();
        let has_any = !safe.is_empty();
        self.selection = if self.selection == safe { BTreeSet::new() } else { safe };
        has_any
    }

    pub fn back(&mut self) {
        if std::mem::take(&mut self.selection).is_empty() {
            self.set_query("");
        }
    }
}
