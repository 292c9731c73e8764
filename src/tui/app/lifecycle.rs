//! Whole runs: starting, ending, reporting on and exchanging them.

use super::sync::Opened;
use super::{App, Purpose};
use crate::base::error::Result;
use crate::base::store::batch::Batch;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::console_state::Subject;
use crate::manual::pairing::Screen;
use crate::manual::runs::history::RunSummary;
use crate::manual::runs::{self, Change, Run, RunId, Source};
use crate::manual::{bundle, evidence};
use crate::reports;
use crate::tui::action::Action;
use crate::tui::worker::Lane;

impl App {
    fn run_at_hand(&self) -> Option<RunSummary> {
        match self.screen {
            Screen::History => self.history.current().cloned(),
            _ => self.session.as_ref().map(|session| session.run.summary()),
        }
    }

    pub(super) fn perform_on_run(&mut self, action: Action, is_repeated: bool) {
        let Some(run) = self.run_at_hand() else {
            return self.inform(format!(
                "There is no run here · {} starts one",
                self.keys.hint(Action::ShowSuites)
            ));
        };
        let id = run.id;
        match action {
            Action::OpenRun => self.open_run(id),
            Action::Finalize => self.finalize(&run, is_repeated),
            Action::Cancel => {
                let title = format!("Why is {} cancelled?", run.title());
                self.open_editor(Purpose::CancelReason(id), title, "a reason, or none");
            }
            Action::Reopen => drop(self.submit(id, Change::Reopen)),
            Action::Publish => self.ask_destination(id),
            Action::Rerun => self.start(Source::Rerun(id)),
            Action::Compare => self.read_comparison(run),
            Action::Audit => self.read_audit(id),
            Action::Report => {
                self.produce(id, reports::write_all, |app, files| app.open_outside(files.html))
            }
            Action::ExportAudit => self.produce(id, reports::write_audit, |app, path| {
                app.inform(format!("Wrote {}", app.ws.project().relative(&path)));
            }),
            Action::Export => {
                let export = |ws: &Workspace, run: &Run| {
                    let path = bundle::default_path(ws.project(), run);
                    bundle::export(ws, run, &path).map(|_| ws.project().relative(&path))
                };
                self.produce(id, export, |app, path| app.inform(format!("Wrote {path}")));
            }
            _ => {}
        }
    }

    /// Makes something of the run as it is once every change so far has committed.
    pub(super) fn produce<T: Send + 'static>(
        &mut self,
        id: RunId,
        make: impl FnOnce(&Workspace, &Run) -> Result<T> + Send + 'static,
        then: impl FnOnce(&mut Self, T) + Send + 'static,
    ) {
        self.spawn(
            Lane::Ordered,
            move |ws| runs::load(ws, id),
            |app, run| {
                app.spawn(Lane::Producing, move |ws| make(ws, &run), then);
            },
        );
    }

    fn finalize(&mut self, run: &RunSummary, is_repeated: bool) {
        let pending = if run.is_exploratory { 0 } else { run.totals.pending };
        let is_its_note =
            |subject: &&Subject| matches!(subject, Subject::Note(id, _) if *id == run.id);
        let why = match (pending, self.drafts.keys().filter(is_its_note).count()) {
            (0, 0) => None,
            (0, drafts) => Some(text::counted(drafts, "unsaved note")),
            (_, 0) => Some(format!("{} without a verdict", text::counted(pending, "case"))),
            (_, drafts) => Some(format!(
                "{pending} without a verdict, {}",
                text::counted(drafts, "unsaved note")
            )),
        };
        match why.filter(|_| !is_repeated && run.status.is_active()) {
            Some(why) => self.ask_twice(Action::Finalize, &why, "finalizes anyway"),
            None => _ = self.submit(run.id, Change::Finalize { force: is_repeated }),
        }
    }

    /// On finalizing, and again after each later change, so that they are never out of date.
    pub(super) fn write_reports(&mut self, run: Run, promise: Option<Batch>) {
        // In order, so that an older state never overwrites a newer.
        self.spawn(
            Lane::Ordered,
            move |ws| reports::write_all(ws, &run).inspect(|_| drop(promise)),
            |app, files| {
                let (path, open) =
                    (app.ws.project().relative(&files.html), app.keys.hint(Action::Report));
                app.inform(format!("Wrote {path} · {open} opens it"));
            },
        );
    }

    pub(super) fn start(&mut self, source: Source) {
        let (me, options) = (self.me.clone(), self.run_options.clone());
        self.hold_for(
            move |ws| runs::start(ws, &me, source, options),
            |app, started| {
                if started.run.plan.charter.is_some() {
                    app.set_draft(Subject::Charter, String::new());
                }
                app.suites.selection.clear();
                app.enter(Opened(started.run, None));
                match &started.warnings[..] {
                    [] => {}
                    [only] => app.warn(only),
                    [first, more @ ..] => app.warn(format!("{first} (and {} more)", more.len())),
                }
            },
        );
    }

    pub(super) fn merge(&mut self, typed: String) {
        let merge =
            move |ws: &Workspace| bundle::merge(ws, &evidence::typed_path(ws.project(), &typed));
        self.spawn(Lane::Producing, merge, |app, merged| {
            let run = merged.run.summary();
            let mut done = format!(
                "Merged {} into {}",
                text::counted(merged.new_events, "change"),
                run.title()
            );
            if run.totals.conflicts > 0 {
                let (conflicts, key) = (
                    text::counted(run.totals.conflicts, "conflict"),
                    app.keys.hint(Action::NextReview),
                );
                done += &format!(" · {conflicts} to settle; {key} in the run goes there");
            }
            app.sync.is_wanted = true;
            app.inform(done);
        });
    }
}
