//! Whole runs: ending, reporting on and exchanging them.

use super::messages::{Message, Output, Prompt};
use super::session::Session;
use super::state::RunScreen;
use super::{filing, opening, outputs, reading};
use crate::base::text;
use crate::manual::bundle::{self, Merged};
use crate::manual::console_state::Subject;
use crate::manual::evidence;
use crate::manual::runs::history::RunSummary;
use crate::manual::runs::{Change, RunId, RunStatus, Source, Status};
use crate::tui::action::Action;
use crate::tui::context::{Context, Field, Offer, Request};
use crate::tui::worker::Lane;

impl RunScreen {
    /// The run is the open one or, in History, the one under the cursor.
    pub fn act_on(
        &mut self,
        cx: &mut Context,
        action: Action,
        run: Option<RunSummary>,
        compare_with: Option<RunId>,
    ) {
        let Some(run) = run else {
            let suites = cx.key(Action::ShowSuites);
            return cx.inform(format!("There is no run here · {suites} starts one"));
        };
        let id = run.id;
        match action {
            Action::OpenRun => self.open(cx, id),
            Action::Finalize => self.finalize(cx, &run),
            Action::Cancel => {
                let title = format!("Why is {} cancelled?", run.title());
                let field = Field::new(Prompt::CancelReason(id), title, "cancel the run");
                cx.ask(field.example("a reason, or none"));
            }
            Action::Reopen => {
                self.submit(cx, id, Change::Reopen);
            }
            Action::Publish => filing::ask_destination(cx, id),
            Action::Rerun => {
                opening::start(cx, Source::Rerun(id, Status::UNSUCCESSFUL.into()), None)
            }
            Action::RerunByStatus => {
                let field = Field::new(Prompt::RerunStatuses(id), "Rerun which cases?", "start");
                cx.ask(field.example("choose, or type several with commas"));
            }
            Action::Compare => reading::comparison(cx, id, compare_with),
            Action::Audit => reading::audit_trail(cx, id),
            Action::Report => outputs::request(cx, id, Output::Report),
            Action::ExportAudit => outputs::request(cx, id, Output::AuditTrail),
            Action::Export => outputs::request(cx, id, Output::Bundle),
            _ => {}
        }
    }

    fn finalize(&mut self, cx: &mut Context, run: &RunSummary) {
        let is_repeated = cx.last_key.is_repeated;
        let pending = if run.is_exploratory { 0 } else { run.totals.pending };
        let is_its_note =
            |subject: &&Subject| matches!(subject, Subject::Note(id, _) if *id == run.id);
        let why = match (pending, cx.drafts.texts.keys().filter(is_its_note).count()) {
            (0, 0) => None,
            (0, drafts) => Some(text::counted(drafts, "unsaved note")),
            (_, 0) => Some(format!("{} without a verdict", text::counted(pending, "case"))),
            (_, drafts) => Some(format!(
                "{pending} without a verdict, {}",
                text::counted(drafts, "unsaved note")
            )),
        };

        match why.filter(|_| !is_repeated && run.status.is_active()) {
            Some(why) => cx.ask_twice(Action::Finalize, &why, "finalizes anyway"),
            None => {
                self.submit(cx, run.id, Change::Finalize { force: is_repeated });
            }
        }
    }

    pub(super) fn toggle_pause(&mut self, cx: &mut Context) {
        let Some(Session { run, .. }) = &self.session else { return };
        let change = if run.status == RunStatus::Paused { Change::Resume } else { Change::Pause };
        self.submit(cx, run.id, change);
    }
}

pub fn statuses_like(typed: &str) -> Vec<Offer> {
    let usual = [
        "failed",
        "blocked",
        "skipped",
        "untested",
        "passed",
        "failed, blocked, skipped, untested",
    ];
    usual.into_iter().filter(|statuses| statuses.starts_with(typed)).map(Offer::text).collect()
}

/// Returns whether the answer names statuses.
pub fn rerun(cx: &mut Context, run: RunId, typed: &str) -> bool {
    let names = typed.split([',', ' ']).filter(|name| !name.is_empty());
    match names.map(Status::parse).collect() {
        Ok(statuses) => opening::start(cx, Source::Rerun(run, statuses), None),
        Err(error) => {
            cx.refuse(&error);
            return false;
        }
    }
    true
}

pub fn ask_bundle(cx: &mut Context) {
    cx.ask(
        Field::new(Prompt::Bundle, "Merge a run bundle", "merge").example("type or drop its path"),
    );
}

pub fn merge(cx: &mut Context, typed: String) {
    cx.spawn(Lane::Producing, move |ws| {
        bundle::merge(ws, &evidence::typed_path(ws.project(), &typed)).map(Message::Merged)
    });
}

pub fn tell_of_merge(cx: &mut Context, merged: &Merged) {
    let run = merged.run.summary();
    let changes = text::counted(merged.new_events, "change");
    let mut done = format!("Merged {changes} into {}", run.title());
    if run.totals.conflicts > 0 {
        let conflicts = text::counted(run.totals.conflicts, "conflict");
        let key = cx.key(Action::NextReview);
        done += &format!(" · {conflicts} to settle; {key} in the run goes there");
    }
    cx.send(Request::Refresh);
    cx.inform(done);
}
