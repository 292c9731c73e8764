//! Keeping up with the jobs of every process.

use std::sync::Arc;

use super::messages::{Details, Loaded, Message};
use super::output;
use super::state::{FleetScreen, Shown};
use crate::automated::fleet::{self, Fleet, board};
use crate::automated::runners::Framework;
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::services::jobs::{self, JobId, Kind, Record, State};
use crate::tui::context::{Context, ScreenId};
use crate::tui::worker::Lane;

const LISTED_JOBS: u32 = 100;

/// What the screen has, so that only what may have changed is read.
struct Known {
    is_loaded: bool,
    runner: Option<Framework>,
    selected: Option<JobId>,
    shown: Option<Arc<Shown>>,
    query: String,
}

fn list_jobs(ws: &Workspace) -> Result<Vec<Record>> {
    let mut all = Vec::new();
    for job in jobs::recent(ws, LISTED_JOBS)? {
        let steps = if job.kind == Kind::Task { jobs::children(ws, job.id)? } else { Vec::new() };
        all.push(job);
        all.extend(steps);
    }
    Ok(all)
}

/// What is wrong with the settings is told when the tests are started.
fn detect_runner(ws: &Workspace) -> Option<Framework> {
    fleet::Request::default().prepare(ws).ok()?.runner.map(|runner| runner.framework)
}

impl Known {
    fn details(&self, ws: &Workspace, jobs: &[Record]) -> Result<Details> {
        let fleet = Fleet::find(ws, None)?;
        let job = jobs.iter().find(|job| Some(job.id) == self.selected).or(jobs.first());
        Ok(Details {
            workers: board::workers(ws, &fleet)?,
            fleet,
            runner: if self.is_loaded { self.runner } else { detect_runner(ws) },
            shown: job.map(|job| self.show(ws, job)).transpose()?,
        })
    }

    fn show(&self, ws: &Workspace, job: &Record) -> Result<Arc<Shown>> {
        let is_final = |shown: &&Arc<Shown>| {
            job.state.has_ended() && shown.inspection.job == *job && shown.query == self.query
        };
        if let Some(shown) = self.shown.as_ref().filter(is_final) {
            return Ok(shown.clone());
        }

        let newest_run =
            if job.kind == Kind::Watch { jobs::children(ws, job.id)?.pop() } else { None };
        let source = newest_run.unwrap_or_else(|| job.clone());
        let output = output::read(ws.project(), source.id, &self.query)?;
        Ok(Arc::new(Shown {
            inspection: board::inspect(ws, job.id)?,
            source,
            output,
            query: self.query.clone(),
        }))
    }
}

impl FleetScreen {
    pub(super) fn load(&mut self, cx: &mut Context) {
        if !self.reload.begin() {
            return;
        }
        let known = (cx.screen == ScreenId::Fleet).then(|| Known {
            is_loaded: self.is_loaded,
            runner: self.runner,
            selected: self.selected,
            shown: self.shown.clone(),
            query: self.query.clone(),
        });
        let read = move |ws: &Workspace| {
            let jobs = list_jobs(ws)?;
            let details = known.map(|known| known.details(ws, &jobs)).transpose()?;
            Ok(Loaded { jobs, details })
        };
        cx.spawn_quietly(Lane::Browsing, read, Message::Loaded);
    }

    pub(super) fn take_loaded(&mut self, cx: &mut Context, loaded: Result<Loaded>) {
        self.reload.end();
        let Loaded { jobs, details } = match loaded {
            Ok(loaded) => loaded,
            Err(error) => {
                self.is_loaded = true;
                return cx.refuse(&error);
            }
        };

        let was_under_way = self.under_way();
        self.jobs = jobs;
        cx.needs_draw |= was_under_way != self.under_way() || details.is_some();
        if let Some(details) = details {
            self.take_details(details);
        }
        self.announce_ended(cx);
    }

    fn take_details(&mut self, details: Details) {
        let awaits_its_row = self.selected.is_some_and(|id| self.awaited.contains(&id));
        if self.current().is_none() && !awaits_its_row {
            self.selected = self.jobs.first().map(|job| job.id);
        }
        self.fleet = details.fleet;
        self.workers = details.workers;
        self.runner = details.runner;
        self.shown = details.shown;
        self.is_loaded = true;
    }

    fn announce_ended(&mut self, cx: &mut Context) {
        for job in &self.jobs {
            if !job.state.has_ended() || !self.awaited.contains(&job.id) {
                continue;
            }
            self.awaited.retain(|id| *id != job.id);
            if cx.screen != ScreenId::Fleet && job.state != State::Cancelled {
                let summary = job.summary.as_deref().unwrap_or(job.state.name());
                cx.inform(format!("{}: {summary}", job.title));
            }
        }
    }
}
