//! What each action does.

use super::{App, Effect, Overlay};
use crate::automated::fleet::Request;
use crate::manual::pairing::Screen;
use crate::manual::runs::{Change, Outcome, RunStatus};
use crate::services::jobs;
use crate::tui::action::{Action, Scope};

impl App {
    pub(super) fn perform(&mut self, action: Action) {
        let is_repeated = self.armed.take() == Some(action);
        if action == Action::Back {
            return self.back();
        }
        self.drop_read_notice();
        self.expects_typing = action.opens_editor();
        if self.overlay.is_some() && self.perform_in_overlay(action) {
            return;
        }
        if action.scope() == Scope::Run && !self.may_act_on_run(action) {
            return;
        }
        match action {
            Action::ShowRun => self.show(Screen::Run),
            Action::ShowSuites => self.show(Screen::Suites),
            Action::ShowHealing => self.show(Screen::Healing),
            Action::ShowFleet => self.show(Screen::Fleet),
            Action::ShowHistory => self.show(Screen::History),
            Action::Down => self.move_by(1),
            Action::Up => self.move_by(-1),
            Action::First => self.leap(isize::MIN),
            Action::Last => self.leap(isize::MAX),
            Action::PageDown => self.page(1),
            Action::PageUp => self.page(-1),
            Action::Select => self.select(),
            Action::SelectAll => self.select_all(),
            Action::Filter => self.ask_filter(),
            Action::Undo if self.screen == Screen::Healing => self.undo_healing(),
            Action::Undo => self.undo(),
            Action::Open => self.open(),
            Action::Answer => self.write_to_agent(self.board.questions.first().cloned()),
            Action::Message => self.write_to_agent(None),
            Action::Activity => self.read_activity(),
            Action::Docs => self.read_docs(),
            Action::SearchDocs => self.ask_docs(),
            Action::Explore => self.ask_charter(),
            Action::Merge => self.ask_bundle(),
            Action::Memory => self.ask_memory(),
            Action::Forget => self.forget(is_repeated),
            Action::Draft => self.open_unplaced_draft(),
            Action::Purge => self.purge(is_repeated),
            Action::Connect => self.read_connecting(),
            Action::Palette => self.ask_command(),
            Action::Help => self.read_help(),
            Action::Redraw => self.request(Effect::Redraw),
            Action::Suspend => self.request(Effect::Suspend),
            Action::Quit if self.commands_running > 0 && !is_repeated => {
                self.ask_twice(action, "A command is still running", "quits without it");
            }
            Action::Quit if jobs::owns_any(&self.ws) && !is_repeated => {
                self.ask_twice(action, "Jobs are still running", "cancels them and quits");
            }
            Action::Quit => self.quit(is_repeated),

            Action::Step => self.pass_step(),
            Action::Pass => self.give_verdict(Outcome::Passed),
            Action::Fail => self.fail(),
            Action::Block => self.give_verdict(Outcome::Blocked),
            Action::Skip => self.give_verdict(Outcome::Skipped),
            Action::Note => self.write_note(),
            Action::Explain => self.explain_last_verdict(),
            Action::Attach => self.ask_evidence(),
            Action::Evidence => self.open_gallery(),
            Action::Retest => self.retest(),
            Action::RunAutomation => self.run_automation(),
            Action::NextCase => self.change_case(1),
            Action::PreviousCase => self.change_case(-1),
            Action::NextOpen => self.go_to_next_open(),
            Action::NextReview => self.go_to_next_review(),
            Action::Accept => self.review(true),
            Action::Reject => self.review(false),
            Action::Bug => self.write_bug(),
            Action::LinkBug => self.ask_bug_reference(),
            Action::Follow => self.toggle_following(),
            Action::Assign => self.ask_assignee(),
            Action::Mine => self.toggle_mine(),
            Action::CaseFromNote => self.ask_note_for_case(),
            Action::Pause => self.toggle_pause(),

            Action::Start => self.start_listed(),
            Action::OtherPane => self.suites.is_on_cases ^= true,
            Action::NewCase => self.write_case(),
            Action::Import => self.ask_import(""),
            Action::Problems => self.read_problems(),
            Action::RunOptions => self.ask_run_options(),

            Action::Approve => self.approve_healing(),
            Action::Dismiss => self.reject_healing(),
            Action::ChangeSelector => self.ask_selector(),
            Action::Verify => self.rerun_healing(),
            Action::Screenshot => self.open_healing_image(),

            Action::RunTests => self.run_tests(Request::default()),
            Action::RunSomeTests => self.ask_test_pattern(),
            Action::MeasureCoverage => {
                self.run_tests(Request { coverage: Some(true), ..Request::default() })
            }
            Action::CancelJob => self.cancel_job(),
            Action::RerunFailedTests => self.rerun_failed_tests(),
            Action::Watch => self.toggle_watch(),
            Action::NextPane => self.fleet.next_pane(),

            Action::Quality => self.toggle_quality(),
            Action::Waive => self.ask_waiver(),
            // These would act on a run that is not in sight.
            Action::OpenRun
            | Action::Finalize
            | Action::Cancel
            | Action::Reopen
            | Action::Rerun
                if self.screen == Screen::History && self.quality.is_shown =>
            {
                self.toggle_quality();
            }
            Action::OpenRun
            | Action::Finalize
            | Action::Cancel
            | Action::Reopen
            | Action::Report
            | Action::Publish
            | Action::Rerun
            | Action::Compare
            | Action::Audit
            | Action::ExportAudit
            | Action::Export => self.perform_on_run(action, is_repeated),
            Action::Back | Action::RemoveEvidence => {}
        }
    }

    pub(super) fn ask_twice(&mut self, action: Action, why: &str, result: &str) {
        self.armed = Some(action);
        self.inform(format!("{why} · {} again {result}", self.keys.hint(action)));
    }

    fn may_act_on_run(&mut self, action: Action) -> bool {
        let Some(session) = &mut self.session else {
            self.inform(format!(
                "No run is open · {} picks a suite",
                self.keys.hint(Action::ShowSuites)
            ));
            return false;
        };
        if !action.is_verdict() {
            return true;
        }
        if session.following.is_some() {
            self.toggle_following();
            self.inform("You are back on your own case. Nothing was recorded.");
            return false;
        }
        if session.is_exploratory() {
            let [note, end] = [Action::Note, Action::Finalize].map(|action| self.keys.hint(action));
            self.inform(format!("A session has no verdicts · {note} takes a note · {end} ends it"));
            return false;
        }
        true
    }

    /// Returns whether the overlay took the action. It never lets a verdict through.
    fn perform_in_overlay(&mut self, action: Action) -> bool {
        let page = self.geometry.page;
        let is_gallery = matches!(self.overlay, Some(Overlay::Gallery(_)));
        match action {
            Action::Down if is_gallery => self.turn_gallery(1),
            Action::Up if is_gallery => self.turn_gallery(-1),
            Action::Down => self.scroll(1),
            Action::Up => self.scroll(-1),
            Action::PageDown | Action::Step => self.scroll(page),
            Action::PageUp => self.scroll(-page),
            Action::First => self.scroll(isize::MIN),
            Action::Last => self.scroll(isize::MAX),
            Action::Start => self.confirm_import(),
            Action::RemoveEvidence => self.remove_shown_evidence(),
            Action::Quit | Action::Help => self.overlay = None,
            Action::Open
            | Action::ShowRun
            | Action::ShowSuites
            | Action::ShowHealing
            | Action::ShowFleet
            | Action::ShowHistory
            | Action::SearchDocs
            | Action::Answer
            | Action::ExportAudit
            | Action::Forget
            | Action::Redraw
            | Action::Suspend => return false,
            Action::Undo if is_gallery => return false,
            _ => {}
        }
        true
    }

    /// One layer at a time.
    fn back(&mut self) {
        if self.overlay.take().is_some() {
            return;
        }
        self.notice = None;
        let had_refusal = self.refusal.take().is_some();
        match (self.screen, &mut self.session) {
            (Screen::Run, Some(session)) => {
                if session.refusals.remove(&session.entry).is_some() || had_refusal {
                } else if session.following.is_some() {
                    self.toggle_following();
                } else if !session.selection.is_empty() {
                    session.selection.clear();
                } else {
                    session.set_query("");
                }
            }
            _ if had_refusal => {}
            (Screen::Run, None) => {}
            (Screen::Suites, _) => self.suites.back(),
            (Screen::Healing, _) => self.healing.back(),
            (Screen::Fleet, _) => self.fleet.back(),
            (Screen::History, _) if self.quality.is_shown => self.toggle_quality(),
            (Screen::History, _) => self.history.back(),
        }
    }

    fn open(&mut self) {
        match (&self.overlay, self.screen) {
            (Some(Overlay::Pager(pager)), _) => {
                if let Some(path) = &pager.file {
                    self.request(Effect::Edit(self.ws.project().root().join(path)));
                }
            }
            (Some(Overlay::Gallery(_)), _) => self.open_shown_evidence(),
            (None, Screen::Suites) => {
                if let Some(case) = self.suites.current() {
                    self.request(Effect::Edit(self.ws.project().root().join(&case.path)));
                }
            }
            (None, Screen::Healing) => self.open_healing_source(),
            (None, Screen::Fleet) => self.open_from_fleet(),
            (None, Screen::History) => self.perform(Action::Report),
            (None, Screen::Run) => self.open_from_run(),
        }
    }

    fn open_from_run(&mut self) {
        let Some(session) = &self.session else { return };
        let (run, newest) = (&session.run, session.state().latest.attachments.last());
        if !run.status.is_active() {
            self.perform(Action::Report);
        } else if let Some(attachment) = newest {
            self.open_outside(crate::manual::evidence::path(
                self.ws.project(),
                &attachment.evidence,
            ));
        } else if let Some(key) =
            (!session.is_exploratory()).then(|| run.entry(session.entry).key.clone())
        {
            // A merged run's snapshot may name any path, so only the catalogue's is opened.
            self.hold_for(
                move |ws| crate::manual::cases::load_many(ws, &[key]),
                |app, cases| {
                    for case in cases {
                        app.inform("This run keeps the text that it started with.");
                        app.request(Effect::Edit(app.ws.project().root().join(case.path)));
                    }
                },
            );
        }
    }

    fn toggle_pause(&mut self) {
        let Some(run) = self.session.as_ref().map(|session| &session.run) else { return };
        self.submit(
            run.id,
            if run.status == RunStatus::Paused { Change::Resume } else { Change::Pause },
        );
    }
}
