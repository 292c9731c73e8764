//! The Fleet screen: what it shows, and how it keeps up with jobs of any process.

use std::sync::Arc;
use std::time::Duration;

use super::output::{self, OutputLine};
use super::{App, stepped};
use crate::automated::fleet::board::{self, Inspection, Post};
use crate::automated::fleet::{self, Fleet, linked};
use crate::automated::results::{self, ExecutionId, TestResult};
use crate::automated::runners::Framework;
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::manual::pairing::Screen;
use crate::services::jobs::{self, JobId, Kind, Record, State};
use crate::tui::worker::Lane;

const LISTED_JOBS: u32 = 100;
/// Output and a killed process announce nothing.
const WHILE_WATCHED: Duration = Duration::from_millis(200);
const WHILE_ELSEWHERE: Duration = Duration::from_secs(2);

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
    /// Whose output it is: of a watch, its newest run.
    pub source: Record,
    pub output: Vec<OutputLine>,
    query: String,
}

/// The newest results of the tests that a case names.
#[derive(Clone, Default, PartialEq)]
pub struct Linked {
    pub references: Vec<String>,
    pub latest: Option<linked::Latest>,
    as_of: Option<ExecutionId>,
}

#[derive(Default)]
pub struct FleetScreen {
    pub is_loaded: bool,
    pub is_wanted: bool,
    is_under_way: bool,
    pub fleet: Fleet,
    pub runner: Option<Framework>,
    pub posts: Vec<Post>,
    /// Newest first, each task followed by its steps.
    pub jobs: Vec<Record>,
    pub selected: Option<JobId>,
    pub shown: Option<Arc<Shown>>,
    pub pane: Pane,
    pub failure_row: usize,
    /// The text's first line, once the tester has scrolled. Until then, output shows its end.
    pub top: Option<usize>,
    pub query: String,
    pub linked: Linked,
    /// Started here, and to be announced when they end.
    pub awaited: Vec<JobId>,
}

impl FleetScreen {
    pub fn row(&self) -> usize {
        self.jobs.iter().position(|job| Some(job.id) == self.selected).unwrap_or(0)
    }

    pub fn current(&self) -> Option<&Record> {
        self.jobs.iter().find(|job| Some(job.id) == self.selected)
    }

    /// Nothing, while it still is that of another job.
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
            (self.failure_row, self.top, self.is_wanted) = (0, None, true);
        }
    }

    pub fn move_to(&mut self, pane: Pane, row: usize) {
        self.pane = pane;
        if pane == Pane::Failures {
            (self.failure_row, self.top) = (stepped(row, 0, self.failures().len()), None);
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
        (self.query, self.top, self.is_wanted, self.pane) =
            (query.into(), None, true, Pane::Output);
    }

    pub fn back(&mut self) {
        let was_searching = !self.query.is_empty();
        self.set_query("");
        self.pane = if was_searching { Pane::Output } else { Pane::Jobs };
    }

    pub fn next_tick(&self, screen: Screen) -> Option<Duration> {
        (self.under_way() > 0).then_some(if screen == Screen::Fleet {
            WHILE_WATCHED
        } else {
            WHILE_ELSEWHERE
        })
    }
}

/// One look at the store.
struct Look {
    is_on_screen: bool,
    is_first: bool,
    selected: Option<JobId>,
    shown: Option<Arc<Shown>>,
    query: String,
    references: Vec<String>,
    linked: Linked,
}

struct Sight {
    jobs: Vec<Record>,
    crew: Option<(Fleet, Vec<Post>)>,
    runner: Option<Option<Framework>>,
    shown: Option<Arc<Shown>>,
    linked: Linked,
}

impl Look {
    fn take(self, ws: &Workspace) -> Result<Sight> {
        let mut all = Vec::new();
        for job in jobs::recent(ws, LISTED_JOBS)? {
            let steps =
                if job.kind == Kind::Task { jobs::children(ws, job.id)? } else { Vec::new() };
            all.extend([job].into_iter().chain(steps));
        }
        let mut sight =
            Sight { jobs: all, crew: None, runner: None, shown: None, linked: self.linked(ws)? };
        if self.is_on_screen {
            let fleet = Fleet::find(ws, None)?;
            sight.crew = Some((fleet.clone(), board::posts(ws, &fleet)?));
            // What is wrong with the settings is told when the tests are started.
            let detected =
                || fleet::Request::default().prepare(ws).ok()?.runner.map(|it| it.framework);
            sight.runner = self.is_first.then(detected);
            let job =
                sight.jobs.iter().find(|job| Some(job.id) == self.selected).or(sight.jobs.first());
            sight.shown = job.map(|job| self.show(ws, job)).transpose()?;
        }
        Ok(sight)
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

    fn linked(&self, ws: &Workspace) -> Result<Linked> {
        if self.references.is_empty() {
            return Ok(Linked::default());
        }
        let as_of = results::recent(ws, 1)?.pop().map(|about| about.id);
        if (&self.references, as_of) == (&self.linked.references, self.linked.as_of) {
            return Ok(self.linked.clone());
        }
        Ok(Linked {
            latest: linked::latest(ws, &self.references)?,
            references: self.references.clone(),
            as_of,
        })
    }
}

impl App {
    /// The `automated_by` of the case on screen.
    pub fn references(&self) -> &[String] {
        let sheet = match (self.screen, &self.session) {
            (Screen::Run, Some(session)) => {
                session.sheets.get(&session.entry).and_then(Option::as_ref)
            }
            (Screen::Suites, _) => self.suites.preview.as_ref(),
            _ => None,
        };
        sheet.map_or(&[], |sheet| &sheet.case.automated_by)
    }

    pub(super) fn load_fleet(&mut self) {
        let references = self.references();
        let is_other_case = !references.is_empty() && references != self.fleet.linked.references;
        if self.fleet.is_under_way || !(self.fleet.is_wanted || is_other_case) {
            return;
        }
        let look = Look {
            references: references.into(),
            is_on_screen: self.screen == Screen::Fleet,
            is_first: !self.fleet.is_loaded,
            selected: self.fleet.selected,
            shown: self.fleet.shown.clone(),
            query: self.fleet.query.clone(),
            linked: self.fleet.linked.clone(),
        };
        (self.fleet.is_wanted, self.fleet.is_under_way) = (false, true);
        let references = look.references.clone();
        self.workers.spawn(
            Lane::Browsing,
            |ws| look.take(ws),
            |app, sight| {
                app.fleet.is_under_way = false;
                match sight {
                    Ok(sight) => app.take_sight(sight),
                    Err(error) => {
                        (app.fleet.is_loaded, app.fleet.linked) =
                            (true, Linked { references, ..Linked::default() });
                        app.refuse(&error);
                    }
                }
            },
        );
    }

    fn take_sight(&mut self, Sight { jobs, crew, runner, shown, linked }: Sight) {
        let screen = &mut self.fleet;
        let (was_under_way, has_news) = (screen.under_way(), linked != screen.linked);
        (screen.jobs, screen.linked) = (jobs, linked);
        self.needs_draw |= has_news || was_under_way != screen.under_way() || crew.is_some();
        if let Some((fleet, posts)) = crew {
            let awaits_its_row = screen.selected.is_some_and(|id| screen.awaited.contains(&id));
            if screen.current().is_none() && !awaits_its_row {
                screen.selected = screen.jobs.first().map(|job| job.id);
            }
            (screen.fleet, screen.posts, screen.shown, screen.is_loaded) =
                (fleet, posts, shown, true);
            screen.runner = runner.unwrap_or(screen.runner);
        }
        let ended = screen
            .jobs
            .iter()
            .filter(|job| job.state.has_ended() && screen.awaited.contains(&job.id));
        for job in Vec::from_iter(ended.cloned()) {
            self.fleet.awaited.retain(|id| *id != job.id);
            if self.screen != Screen::Fleet && job.state != State::Cancelled {
                self.inform(format!(
                    "{}: {}",
                    job.title,
                    job.summary.as_deref().unwrap_or(job.state.name())
                ));
            }
        }
    }
}
