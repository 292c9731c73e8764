//! A change shows at once, and commits in the background.

use std::path::Path;

use super::messages::{Commit, Message};
use super::state::{FailedChange, RunScreen};
use crate::base::error::{Code, Error};
use crate::base::store::batch::Batch;
use crate::base::workspace::Workspace;
use crate::manual::console_state::Subject;
use crate::manual::runs::{self, Change, Recording, Run, RunId, RunStatus, access};
use crate::tui::action::Action;
use crate::tui::context::{Context, Request};
use crate::tui::worker::Lane;
use crate::{replay, reports};

/// Text that is refused or undone goes back to its draft.
pub fn restore_text(cx: &mut Context, run: RunId, change: &Change) {
    let (subject, text) = match change {
        Change::Note { target, text, .. } => (Subject::Note(run, *target), text),
        Change::Verdict(Recording { note: Some(text), .. }) => (Subject::Failures(run), text),
        _ => return,
    };
    let later = cx.drafts.get(subject).map(|later| format!("\n{later}"));
    cx.drafts.set(subject, text.clone() + &later.unwrap_or_default());
}

/// Reports are written on finalizing and after each later change, so they are never out of date.
fn renew_reports(cx: &mut Context, run: Run, promise: Option<Batch>) {
    if cx.team.is_none() {
        return write_reports(cx, run.id, promise);
    }
    cx.spawn(Lane::Producing, move |ws| {
        reports::fetch_evidence(ws.project(), &run);
        Ok(Message::EvidenceFetched(run.id, promise))
    });
}

pub fn write_reports(cx: &mut Context, run: RunId, promise: Option<Batch>) {
    // They are written in order, so that an older state never overwrites a newer.
    cx.spawn(Lane::Ordered, move |ws| {
        let files = reports::write_all(ws, &runs::load(ws, run)?)?;
        drop(promise);
        Ok(Message::ReportsWritten(files.html))
    });
}

pub fn tell_of_reports(cx: &mut Context, html: &Path) {
    let path = cx.ws.project().relative(html);
    cx.inform(format!("Wrote {path} · {} opens it", cx.key(Action::Report)));
}

impl RunScreen {
    /// Returns whether the change holds as far as the console knows.
    pub fn submit(&mut self, cx: &mut Context, run: RunId, change: Change) -> bool {
        let request = runs::Request::new(&cx.me, change);
        match self.session_of(run).map_or(Ok(true), |session| session.propose(&request)) {
            Ok(true) => {}
            Ok(false) => return true,
            Err(error) => {
                self.refuse_change(cx, run, &request.change, &error);
                return false;
            }
        }
        if matches!(request.change, Change::Resume | Change::Reopen)
            && let Some(session) = self.session_of(run)
        {
            session.refusals.clear();
            cx.notices.refusal = None;
        }

        self.record_in_browser(cx, run, &request.change);

        let id = request.id;
        let change = request.change.clone();
        let commit = move |ws: &Workspace| {
            let is_finalizing = matches!(request.change, Change::Finalize { .. });
            let promise = is_finalizing.then(|| reports::promise(ws, run)).transpose()?;
            let change = request.change.clone();
            let run = access::submit(ws, run, request)?;
            let recording_error = replay::follow_review(ws, &run, &change).err();
            Ok((run, promise, recording_error))
        };
        cx.spawn_quietly(Lane::Ordered, commit, move |result| {
            let recording_error = result.as_ref().ok().and_then(|(.., error)| error.clone());
            let result = result.map(|(run, promise, _)| (run, promise));
            Message::Committed(Commit { run, request: id, change, result, recording_error })
        });
        true
    }

    pub(super) fn end_commit(&mut self, cx: &mut Context, commit: Commit) {
        let Commit { run, request, change, result, recording_error } = commit;
        if let Some(session) = self.session_of(run) {
            let committed = result.as_ref().ok().map(|(run, _)| run.clone());
            cx.needs_draw |= session.reconcile(Some(request), committed);
        }
        cx.send(Request::Refresh);

        // A later change to the same attempts takes the place of one that failed.
        let targets = change.targets();
        self.failed_changes.retain(|failed| failed.run != run || failed.targets != targets);

        match result {
            Ok((run, promise)) => {
                if let Some(error) = recording_error {
                    cx.warn(format!("The recording was not updated: {}", error.message));
                }
                if run.status == RunStatus::Completed {
                    renew_reports(cx, run, promise);
                }
            }
            Err(error) => {
                self.refuse_change(cx, run, &change, &error);
                restore_text(cx, run, &change);
                // What a rule refused is settled once the tester has seen why.
                if cx.is_quitting() || !error.code.is_callers_fault() {
                    self.failed_changes.push(FailedChange { run, targets, error });
                }
            }
        }
    }

    /// The refusal stays with the case that it concerns.
    fn refuse_change(&mut self, cx: &mut Context, run: RunId, change: &Change, error: &Error) {
        let mut error = error.clone();
        let status = self.session_of(run).map(|session| session.run.status);
        match status.filter(|_| error.code == Code::InvalidTransition) {
            Some(RunStatus::Paused) => {
                error.message = format!("the run is paused · {} resumes it", cx.key(Action::Pause))
            }
            Some(ended @ (RunStatus::Completed | RunStatus::Cancelled)) => {
                error.message =
                    format!("the run is {} · {} reopens it", ended.name(), cx.key(Action::Reopen));
            }
            _ => {}
        }
        if let Some(session) = self.session_of(run)
            && let [only] = change.targets()[..]
        {
            session.refusals.insert(only.entry, error.message.clone());
            let name = session.run.name_of(only.entry);
            if !error.message.contains(&name) {
                error.message = format!("{name} was not changed: {}", error.message);
            }
        }
        cx.refuse(&error);
    }
}
