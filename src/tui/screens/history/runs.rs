//! The list of every run, newest first.

use super::messages::Message;
use crate::base::error::Result;
use crate::manual::runs::history::RunSummary;
use crate::manual::runs::{self, Run, RunId, access, agents_record};
use crate::tui::action::Action;
use crate::tui::context::{Context, Reload, Request, stepped};
use crate::tui::worker::Lane;

const LISTED_RUNS: u32 = 1000;

#[derive(Default)]
pub struct RunList {
    pub runs: Vec<RunSummary>,
    pub is_loaded: bool,
    pub reload: Reload,
    /// These are positions in `runs`.
    pub listed: Vec<usize>,
    pub row: usize,
    pub query: String,
    /// The run to compare with.
    pub selected: Option<RunId>,
    pub preview: Option<Run>,
    /// How each agent's recent verdicts have fared.
    pub agents: agents_record::Records,
    agents_reload: Reload,
    /// The preview's first line.
    pub top: usize,
    previewed: Option<RunSummary>,
}

fn searchable(run: &RunSummary) -> String {
    let known = [&run.label, &run.owner, &run.id.short(), run.status.name()];
    let optional = [&run.name, &run.environment, &run.build].into_iter().flatten();
    Vec::from_iter(known.into_iter().chain(optional.map(String::as_str))).join(" ").to_lowercase()
}

impl RunList {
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
    fn set_runs(&mut self, runs: Vec<RunSummary>) -> bool {
        let was_loaded = std::mem::replace(&mut self.is_loaded, true);
        if was_loaded && runs == self.runs {
            return false;
        }
        let keep = self.current().map(|run| run.id).filter(|_| was_loaded);
        self.runs = runs;
        self.previewed = None;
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
        self.row = stepped(row, 0, self.listed.len());
        self.top = 0;
    }

    pub fn load(&mut self, cx: &mut Context) {
        // Busy agents must not keep the console from closing.
        if cx.effect.is_none() && self.reload.begin() {
            cx.spawn_quietly(Lane::Ordered, |ws| access::newest(ws, LISTED_RUNS), Message::Runs);
        }
    }

    pub fn take_loaded(&mut self, cx: &mut Context, loaded: Result<Vec<RunSummary>>) {
        self.reload.end();
        // Counting reads whole runs, so it is done once for each visit.
        if !self.is_loaded {
            self.agents_reload.want();
        }
        match loaded {
            Ok(runs) => cx.needs_draw |= self.set_runs(runs),
            Err(error) => {
                self.is_loaded = true;
                cx.refuse(&error);
            }
        }
    }

    pub fn load_agents(&mut self, cx: &mut Context) {
        if self.agents_reload.begin() {
            cx.spawn_quietly(Lane::Browsing, agents_record::of_recent_runs, Message::Agents);
        }
    }

    pub fn take_agents(&mut self, cx: &mut Context, counted: Result<agents_record::Records>) {
        self.agents_reload.end();
        match counted {
            Ok(records) => {
                cx.needs_draw |= records != self.agents;
                self.agents = records;
            }
            Err(error) => cx.refuse(&error),
        }
    }

    pub fn load_preview(&mut self, cx: &mut Context) {
        // A held key passes many runs; only the one that it stops on needs loading.
        if cx.workers.is_busy(Lane::Reading) {
            return;
        }
        let Some(run) = self.current().filter(|&run| self.previewed.as_ref() != Some(run)) else {
            return;
        };
        let id = run.id;
        self.previewed = Some(run.clone());
        cx.spawn(Lane::Reading, move |ws| runs::load(ws, id).map(Message::Preview));
    }

    /// The Run screen knows what to do with the run under the cursor.
    pub fn act(&self, cx: &mut Context, action: Action) {
        cx.send(Request::ActOnRun {
            action,
            run: self.current().cloned(),
            compare_with: self.selected,
        });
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
