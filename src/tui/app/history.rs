//! The History screen: every run, newest first.

use super::{App, stepped};
use crate::manual::pairing::Screen;
use crate::manual::runs::history::RunSummary;
use crate::manual::runs::{self, Run, RunId};
use crate::tui::worker::Lane;

#[derive(Default)]
pub struct History {
    pub runs: Vec<RunSummary>,
    pub is_loaded: bool,
    /// Positions in `runs`.
    pub listed: Vec<usize>,
    pub row: usize,
    pub query: String,
    /// The run to compare with.
    pub selected: Option<RunId>,
    pub preview: Option<Run>,
    /// The preview's first line.
    pub top: usize,
    previewed: Option<RunSummary>,
}

fn searchable(run: &RunSummary) -> String {
    let known = [&run.label, &run.owner, &run.id.short(), run.status.name()];
    let optional = [&run.name, &run.environment, &run.build].into_iter().flatten();
    Vec::from_iter(known.into_iter().chain(optional.map(String::as_str))).join(" ").to_lowercase()
}

impl History {
    pub fn current(&self) -> Option<&RunSummary> {
        self.runs.get(*self.listed.get(self.row)?)
    }

    fn relist(&mut self, keep: Option<RunId>) {
        let query = self.query.to_lowercase();
        let matches = |&index: &usize| {
            query.split_whitespace().all(|word| searchable(&self.runs[index]).contains(word))
        };
        self.listed = (0..self.runs.len()).filter(matches).collect();
        self.row =
            self.listed.iter().position(|&index| Some(self.runs[index].id) == keep).unwrap_or(0);
    }

    /// Returns whether anything changed. The cursor stays on its run, unless the screen has
    /// just been entered.
    pub fn set_runs(&mut self, runs: Vec<RunSummary>) -> bool {
        let was_loaded = std::mem::replace(&mut self.is_loaded, true);
        if was_loaded && runs == self.runs {
            return false;
        }
        let keep = self.current().map(|run| run.id).filter(|_| was_loaded);
        (self.runs, self.previewed) = (runs, None);
        self.relist(keep);
        true
    }

    pub fn set_query(&mut self, query: &str) {
        query.clone_into(&mut self.query);
        self.relist(self.current().map(|run| run.id));
    }

    pub fn move_by(&mut self, by: isize) {
        self.move_to(self.row.saturating_add_signed(by));
    }

    pub fn move_to(&mut self, row: usize) {
        (self.row, self.top) = (stepped(row, 0, self.listed.len()), 0);
    }

    pub fn select(&mut self) {
        self.selected = self.current().map(|run| run.id).filter(|&id| Some(id) != self.selected);
    }

    pub fn back(&mut self) {
        if self.selected.take().is_none() {
            self.set_query("");
        }
    }
}

impl App {
    pub(super) fn load_run_preview(&mut self) {
        let current = self.history.current().filter(|_| self.screen == Screen::History);
        let Some(run) = current.filter(|&run| self.history.previewed.as_ref() != Some(run)) else {
            return;
        };
        // A held key passes many runs; only the one that it stops on needs loading.
        if self.workers.is_busy(Lane::Reading) {
            return;
        }
        let id = run.id;
        self.history.previewed = Some(run.clone());
        self.spawn(
            Lane::Reading,
            move |ws| runs::load(ws, id),
            |app, run| app.history.preview = Some(run),
        );
    }
}
