//! What each action does on the Run screen.

use super::browser::Extent;
use super::messages::Message;
use super::recording::Review;
use super::state::RunScreen;
use super::{lifecycle, opening, reading};
use crate::manual::cases::{self, Case};
use crate::manual::runs::Outcome;
use crate::tui::action::{Action, Scope};
use crate::tui::context::{Context, Request};

const FILTER_EXAMPLE: &str = "words, is:failed, is:open, is:review, to:NAME";

impl RunScreen {
    /// Returns whether the screen took the action.
    pub(super) fn take_action(&mut self, cx: &mut Context, action: Action) -> bool {
        self.is_untouched &= action == Action::Team;
        match action {
            _ if action.scope() == Scope::Run => {
                if self.may_perform(cx, action) {
                    self.perform_on_case(cx, action);
                }
            }
            _ if action.scope() == Scope::AnyRun => self.act_on_open_run(cx, action),
            Action::Select => self.select(),
            Action::SelectAll => self.select_all(),
            Action::Filter => {
                if let Some(session) = self.at_work() {
                    cx.ask_filter(FILTER_EXAMPLE, &session.query);
                }
            }
            Action::Undo => self.undo(cx),
            Action::Open => self.open_outside(cx),
            Action::Activity => reading::all_activity(cx, self.session()),
            Action::Docs if let Some(session) = self.session() => {
                reading::docs_of_case(cx, session)
            }
            Action::EditCase
                if let Some(session) =
                    self.session().filter(|session| !session.is_exploratory()) =>
            {
                cx.send(Request::EditCase(session.run.entry(session.entry).key.clone()));
            }
            Action::Explore => opening::ask_charter(cx),
            Action::Merge => lifecycle::ask_bundle(cx),
            Action::Back => self.back(cx),
            _ => return false,
        }
        true
    }

    fn perform_on_case(&mut self, cx: &mut Context, action: Action) {
        match action {
            Action::Step => self.pass_step(cx),
            Action::Pass => self.give_verdict(cx, Outcome::Passed),
            Action::Fail => self.give_verdict_with_reason(cx, Outcome::Failed),
            Action::Block => self.give_verdict_with_reason(cx, Outcome::Blocked),
            Action::Skip => self.give_verdict(cx, Outcome::Skipped),
            Action::Retest => self.retest(cx),
            Action::RetestEdited => self.ask_for_edited_text(cx),
            Action::Accept => self.review(cx, Review::Confirm),
            Action::Reject => self.review(cx, Review::Reject),

            Action::Note => self.write_note(cx),
            Action::Explain => self.explain_last_verdict(cx),
            Action::CaseFromNote => self.ask_note_for_case(cx),
            Action::Attach => self.ask_evidence(cx),
            Action::Evidence => {
                if let Some(session) = self.at_work() {
                    cx.send(Request::ShowEvidence(session.entry));
                }
            }
            Action::Bug => self.write_bug(cx),
            Action::LinkBug => self.ask_bug_reference(cx),

            Action::NextCase => self.change_case(1),
            Action::PreviousCase => self.change_case(-1),
            Action::NextOpen => self.go_to_next_open(cx),
            Action::NextReview => self.go_to_next_review(cx),
            Action::Follow => self.toggle_following(cx),
            Action::Mine => self.toggle_mine(cx),

            Action::Assign => self.ask_assignee(cx),
            Action::RunAutomation => self.run_automation(cx),
            Action::OpenBrowser => self.open_browser(cx),
            Action::AcceptChecks => self.accept_checks(cx),
            Action::ReplayStep => self.replay_here(cx, Extent::ThisStep),
            Action::ReplayToHere => self.replay_here(cx, Extent::UpToHere),
            Action::ReplayRun => self.replay_run(cx),
            Action::ContactSheet => self.open_contact_sheet(cx),
            Action::Pause => self.toggle_pause(cx),
            _ => {}
        }
    }

    fn act_on_open_run(&mut self, cx: &mut Context, action: Action) {
        let run = self.session().map(|session| session.run.summary());
        self.act_on(cx, action, run, None);
    }

    fn may_perform(&mut self, cx: &mut Context, action: Action) -> bool {
        let Some(session) = &self.session else {
            cx.inform(format!("No run is open · {} picks a suite", cx.key(Action::ShowSuites)));
            return false;
        };
        if !action.is_verdict() {
            return true;
        }

        if session.following.is_some() {
            self.toggle_following(cx);
            cx.inform("You are back on your own case. Nothing was recorded.");
            return false;
        }
        if session.is_exploratory() {
            let note = cx.key(Action::Note);
            let end = cx.key(Action::Finalize);
            cx.inform(format!("A session has no verdicts · {note} takes a note · {end} ends it"));
            return false;
        }
        true
    }

    fn back(&mut self, cx: &mut Context) {
        let Some(session) = &mut self.session else { return };
        if session.following.is_some() {
            self.toggle_following(cx);
        } else if !session.selection.is_empty() {
            session.selection.clear();
        } else {
            session.set_query("");
        }
    }

    /// Opens the report of a run that has ended, else the newest evidence, else the case's file.
    fn open_outside(&mut self, cx: &mut Context) {
        let Some(session) = &self.session else { return };
        if !session.run.status.is_active() {
            self.act_on_open_run(cx, Action::Report);
        } else if let Some(newest) = session.state().latest.attachments.last() {
            cx.open_evidence(&newest.evidence);
        } else if !session.is_exploratory() {
            // A merged run's snapshot may name any path, so only the catalogue's is opened.
            let key = session.run.entry(session.entry).key.clone();
            cx.hold_for(move |ws| cases::load_many(ws, &[key]).map(Message::CaseFiles));
        }
    }
}

pub fn edit_case_files(cx: &mut Context, cases: Vec<Case>) {
    for case in cases {
        let retest = cx.key(Action::RetestEdited);
        cx.inform(format!(
            "This run keeps the text that it started with · {retest} takes the new one"
        ));
        cx.send(Request::edit(cx.ws.project().root().join(case.path)));
    }
}
