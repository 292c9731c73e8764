//! What the Fleet screen shows, and where its cursor is.

use std::sync::Arc;

use super::output::OutputLine;
use crate::automated::fleet::Fleet;
use crate::automated::fleet::board::{Inspection, WorkerStatus};
use crate::automated::results::TestResult;
use crate::automated::runners::Framework;
use crate::services::jobs::{JobId, Kind, Record, State};
use crate::tui::context::{Geometry, Reload, stepped};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Pane {
    #[default]
    Jobs,
    Failures,
    Output,
}

#[derive(PartialEq)]
pub struct Shown {
    pub inspection: Inspection,
    /// The job whose output it is, which for a watch is its newest run.
    pub source: Record,
    pub output: Vec<OutputLine>,
    pub query: String,
}

#[derive(Default)]
pub struct FleetScreen {
    pub is_loaded: bool,
    pub reload: Reload,
    pub fleet: Fleet,
    pub runner: Option<Framework>,
    pub workers: Vec<WorkerStatus>,
    /// The newest job is first, and each task is followed by its steps.
    pub jobs: Vec<Record>,
    pub selected: Option<JobId>,
    pub shown: Option<Arc<Shown>>,
    pub pane: Pane,
    pub failure_row: usize,
    /// The text's first line, once the tester has scrolled. Until then, output shows its end.
    pub top: Option<usize>,
    pub query: String,

    /// These jobs were started here, and are announced when they end.
    pub awaited: Vec<JobId>,
}

impl FleetScreen {
    pub fn row(&self) -> usize {
        self.jobs.iter().position(|job| Some(job.id) == self.selected).unwrap_or(0)
    }

    pub fn current(&self) -> Option<&Record> {
        self.jobs.iter().find(|job| Some(job.id) == self.selected)
    }

    /// Gives nothing while the details are still those of another job.
    pub fn shown(&self) -> Option<&Shown> {
        self.shown.as_deref().filter(|shown| Some(shown.inspection.job.id) == self.selected)
    }

    pub fn failures(&self) -> Vec<&TestResult> {
        self.shown().map(|shown| shown.inspection.troubled().collect()).unwrap_or_default()
    }

    pub fn failure(&self) -> Option<&TestResult> {
        self.shown()?.inspection.troubled().take(self.failure_row + 1).last()
    }

    /// The pane with the keyboard, which cannot be one that is not there.
    pub fn focus(&self) -> Pane {
        if self.pane == Pane::Failures && self.failure().is_none() { Pane::Jobs } else { self.pane }
    }

    pub fn count(&self, state: State) -> usize {
        self.jobs.iter().filter(|job| job.parent.is_none() && job.state == state).count()
    }

    pub fn under_way(&self) -> usize {
        self.count(State::Running) + self.count(State::Pending)
    }

    pub fn watch(&self) -> Option<&Record> {
        self.jobs.iter().find(|job| job.kind == Kind::Watch && !job.state.has_ended())
    }

    pub fn select(&mut self, job: JobId) {
        if self.selected.replace(job) != Some(job) {
            self.failure_row = 0;
            self.top = None;
            self.reload.want();
        }
    }

    pub fn move_to(&mut self, pane: Pane, row: usize) {
        self.pane = pane;
        if pane == Pane::Failures {
            self.failure_row = stepped(row, 0, self.failures().len());
            self.top = None;
        } else if let Some(job) = self.jobs.get(stepped(row, 0, self.jobs.len())) {
            self.select(job.id);
        }
    }

    pub fn move_by(&mut self, pane: Pane, by: isize) {
        let row = if pane == Pane::Failures { self.failure_row } else { self.row() };
        self.move_to(pane, row.saturating_add_signed(by));
    }

    pub fn next_pane(&mut self) {
        self.top = None;
        self.pane = match self.focus() {
            Pane::Jobs if self.failure().is_some() => Pane::Failures,
            Pane::Jobs | Pane::Failures => Pane::Output,
            Pane::Output => Pane::Jobs,
        };
    }

    pub fn set_query(&mut self, query: &str) {
        self.query = query.into();
        self.top = None;
        self.pane = Pane::Output;
        self.reload.want();
    }

    pub fn back(&mut self) {
        let was_searching = !self.query.is_empty();
        self.set_query("");
        self.pane = if was_searching { Pane::Output } else { Pane::Jobs };
    }

    /// Puts the cursor on the last of the jobs, and tells when each ends.
    pub fn await_jobs(&mut self, jobs: Vec<JobId>) {
        if let Some(&last) = jobs.last() {
            self.select(last);
        }
        self.awaited.extend(jobs);
    }

    pub fn scroll(&mut self, geometry: &Geometry, by: isize) {
        let top = geometry.scrolled(self.top.unwrap_or(geometry.text_top), by);
        // At its end, the output follows the job again.
        let stays = top < geometry.text_end || self.focus() == Pane::Failures;
        self.top = stays.then_some(top);
    }
}
