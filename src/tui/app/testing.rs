//! Starting and ending automated tests from the console.

use super::fleet::Pane;
use super::{App, Effect, Purpose};
use crate::automated::fleet::{self, Request, linked};
use crate::base::actor::Actor;
use crate::base::error::{Result, refuse};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::services::jobs::{self, JobId, Kind};
use crate::tui::action::Action;

impl App {
    /// Later keys wait until the job is there, so that `x` after `Enter` means it.
    fn start_job(
        &mut self,
        start: impl FnOnce(&Workspace, &Actor) -> Result<JobId> + Send + 'static,
    ) {
        let me = self.me.clone();
        self.hold_for(
            move |ws| jobs::get(ws, start(ws, &me)?),
            |app, job| {
                let id = job.id;
                if app.fleet.jobs.iter().all(|known| known.id != id) {
                    app.fleet.jobs.insert(0, job);
                }
                app.fleet.awaited.push(id);
                app.fleet.select(id);
                app.fleet.pane = Pane::Jobs;
            },
        );
    }

    pub(super) fn run_tests(&mut self, mut request: Request) {
        request.origin.build = request.origin.build.or(self.run_options.build.clone());
        self.start_job(|ws, me| fleet::start(ws, me, request));
    }

    pub(super) fn run_tests_like(&mut self, pattern: String) {
        self.run_tests(Request { pattern: Some(pattern), ..Request::default() });
    }

    pub(super) fn ask_test_pattern(&mut self) {
        self.ask(Purpose::TestPattern, "Run some tests", "a file, folder, glob or test name", "");
    }

    pub(super) fn rerun_failed_tests(&mut self) {
        let Some(job) = self.fleet.current().cloned() else {
            return self.inform("No tests have run yet.");
        };
        self.start_job(move |ws, me| {
            let mut runs =
                jobs::children(ws, job.id)?.into_iter().filter(|run| run.kind == Kind::Tests);
            let job = runs.rfind(|run| run.state.has_ended()).unwrap_or(jobs::get(ws, job.id)?);
            if !job.state.has_ended() {
                refuse!(InvalidTransition, "{} is still running", job.title);
            }
            fleet::start(ws, me, fleet::rerun_failed(ws, job.id)?)
        });
    }

    fn cancel_job_by_id(&mut self, id: JobId) {
        self.hold_for(move |ws| jobs::cancel(ws, id), |_, ()| {});
    }

    pub(super) fn cancel_job(&mut self) {
        match self.fleet.current().filter(|job| !job.state.has_ended()).cloned() {
            Some(job) => self.cancel_job_by_id(job.id),
            None => self.inform("The job under the cursor is not running."),
        }
    }

    pub(super) fn toggle_watch(&mut self) {
        match self.fleet.watch().map(|job| job.id) {
            Some(id) => self.cancel_job_by_id(id),
            None => self.start_job(|ws, me| fleet::start_watching(ws, me, Request::default())),
        }
    }

    /// The failure's place in the source; from the output, or without a failure, the log.
    pub(super) fn open_from_fleet(&mut self) {
        let Some(log) =
            self.fleet.shown().map(|shown| jobs::log_path(self.ws.project(), shown.source.id))
        else {
            return;
        };
        let Some(test) = self.fleet.failure().filter(|_| self.fleet.focus() != Pane::Output) else {
            return self.request(Effect::Edit(log));
        };
        let place = test.failure().and_then(|failure| failure.location.clone());
        let Some((file, line)) =
            place.map(|at| (at.file, at.line)).or(test.file.clone().map(|file| (file, None)))
        else {
            return self.inform("The runner did not say where this test is.");
        };
        let find = move |ws: &Workspace| match ws.project().confine(file.as_ref())? {
            path if path.is_file() => Ok(path),
            _ => refuse!(FileNotFound, "there is no {file} in the project"),
        };
        self.hold_for(find, move |app, path| app.request(Effect::EditAt(path, line.unwrap_or(1))));
    }

    /// For the case under the cursor, or the selected ones that have automation.
    pub(super) fn run_automation(&mut self) {
        let Some(session) = self.at_work() else { return };
        let selection = std::mem::take(&mut session.selection);
        let entries =
            if selection.is_empty() { vec![session.entry] } else { Vec::from_iter(selection) };
        let (run, me) = (session.run.id, self.me.clone());
        self.hold_for(
            move |ws| linked::start(ws, &me, run, &entries),
            |app, jobs| {
                let cases = text::counted(jobs.len(), "case");
                app.inform(format!(
                    "Running the tests of {cases} · {} shows them",
                    app.keys.hint(Action::ShowFleet)
                ));
                jobs.last().into_iter().for_each(|&job| app.fleet.select(job));
                app.fleet.awaited.extend(jobs);
            },
        );
    }
}
