//! Starting and ending automated tests from the console.

use super::messages::{Message, Prompt};
use super::state::{FleetScreen, Pane};
use crate::automated::fleet;
use crate::automated::fleet::board;
use crate::base::actor::Actor;
use crate::base::error::{Result, refuse};
use crate::base::workspace::Workspace;
use crate::services::jobs::{self, JobId, Record};
use crate::tui::context::{Context, Effect, Field, Request};

/// Later keys wait until the job is there, so that `x` after `Enter` cancels that job.
fn start_job(
    cx: &mut Context,
    start: impl FnOnce(&Workspace, &Actor) -> Result<JobId> + Send + 'static,
) {
    let me = cx.me.clone();
    cx.hold_for(move |ws| jobs::get(ws, start(ws, &me)?).map(Message::JobStarted));
}

fn cancel(cx: &mut Context, id: JobId) {
    cx.hold_for(move |ws| jobs::cancel(ws, id));
}

pub fn run_tests(cx: &mut Context, mut request: fleet::Request) {
    request.origin.build = request.origin.build.or(cx.run_options.build.clone());
    start_job(cx, |ws, me| fleet::start(ws, me, request));
}

pub fn ask_pattern(cx: &mut Context) {
    let field = Field::new(Prompt::TestPattern, "Run some tests", "start");
    cx.ask(field.example("a file, folder, glob or test name"));
}

impl FleetScreen {
    pub(super) fn show_started(&mut self, job: Record) {
        let id = job.id;
        if self.jobs.iter().all(|known| known.id != id) {
            self.jobs.insert(0, job);
        }
        self.await_jobs(vec![id]);
        self.pane = Pane::Jobs;
    }

    pub(super) fn rerun_failed(&self, cx: &mut Context) {
        let Some(id) = self.current().map(|job| job.id) else {
            return cx.inform("No tests have run yet.");
        };
        start_job(cx, move |ws, me| {
            let ended = board::last_ended_run(ws, id)?;
            fleet::start(ws, me, fleet::rerun_failed(ws, ended)?)
        });
    }

    pub(super) fn cancel_job(&self, cx: &mut Context) {
        match self.current().filter(|job| !job.state.has_ended()) {
            Some(job) => cancel(cx, job.id),
            None => cx.inform("The job under the cursor is not running."),
        }
    }

    pub(super) fn toggle_watch(&self, cx: &mut Context) {
        match self.watch() {
            Some(job) => cancel(cx, job.id),
            None => {
                start_job(cx, |ws, me| fleet::start_watching(ws, me, fleet::Request::default()))
            }
        }
    }

    /// Opens the failure's place in the source. From the output, or without one, it opens the log.
    pub(super) fn open_outside(&self, cx: &mut Context) {
        let Some(shown) = self.shown() else { return };
        let Some(test) = self.failure().filter(|_| self.focus() != Pane::Output) else {
            return cx.send(Request::edit(jobs::log_path(cx.ws.project(), shown.source.id)));
        };

        let location = test.failure().and_then(|failure| failure.location.clone());
        let place = location.map(|location| (location.file, location.line));
        let Some((file, line)) = place.or(test.file.clone().map(|file| (file, None))) else {
            return cx.inform("The runner did not say where this test is.");
        };
        cx.hold_for(move |ws| {
            let path = ws.project().confine(file.as_ref())?;
            if !path.is_file() {
                refuse!(FileNotFound, "there is no {file} in the project");
            }
            Ok(Request::Effect(Effect::EditAt(path, line.unwrap_or(1))))
        });
    }
}
