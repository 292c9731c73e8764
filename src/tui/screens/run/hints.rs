//! The keys that the footer offers in a run.

use super::session::Session;
use crate::manual::runs::{RunStatus, Status};
use crate::tui::action::Action;
use crate::tui::action::Action::*;
use crate::tui::widgets::hints::Hints;

pub fn of(session: Option<&Session>) -> Hints {
    let Some(session) = session else { return Hints::of(&[ShowSuites, Explore, Quit]) };
    let mut actions = offered(session).to_vec();

    let is_automated = session.sheet().is_some_and(|sheet| !sheet.case.automated_by.is_empty());
    if is_automated
        && actions.contains(&Step)
        && let Some(undo) = actions.iter().position(|&action| action == Undo)
    {
        actions.insert(undo, RunAutomation);
    }

    if session.offer.is_some() {
        actions.insert(0, AcceptChecks);
    }

    let mut hints = Hints::of(&actions).call(Follow, "stop following");
    if session.selection.is_empty() && session.state().latest.rival().is_some() {
        hints = hints.call(Accept, "keep").call(Reject, "take the other");
    }
    if session.run.status == RunStatus::Paused { hints.call(Pause, "resume") } else { hints }
}

fn offered(session: &Session) -> &'static [Action] {
    let run = &session.run;
    let state = session.state();
    match run.status {
        RunStatus::Paused => &[Pause, Note, NextCase, Audit, Quit],
        RunStatus::Completed | RunStatus::Cancelled if session.is_exploratory() => {
            &[Report, CaseFromNote, Bug, Evidence, Audit, Reopen]
        }
        RunStatus::Completed | RunStatus::Cancelled => {
            &[Report, Rerun, NextCase, Compare, Audit, Reopen, Export]
        }
        _ if session.following.is_some() => &[Follow, Answer, Activity],
        _ if session.is_exploratory() => {
            &[Note, Attach, CaseFromNote, Bug, Finalize, Pause, Evidence, Undo]
        }
        _ if !session.selection.is_empty() => {
            &[Back, Pass, Fail, Skip, Accept, Assign, Block, Reject, Retest]
        }
        _ if state.latest.under_review().is_some() => {
            &[Accept, Reject, Pass, Fail, NextReview, NextOpen, Evidence]
        }
        _ if run.totals.pending == 0 => {
            &[Finalize, NextCase, Retest, Undo, Bug, Note, Attach, Report]
        }
        _ => match state.status() {
            Status::Pending | Status::InProgress => &[
                Step,
                Pass,
                Fail,
                Block,
                Skip,
                Note,
                Attach,
                Undo,
                OpenBrowser,
                ReplayRun,
                NextCase,
                Docs,
                Answer,
                Filter,
                Palette,
            ],
            Status::Failed | Status::Blocked => {
                &[NextOpen, Retest, Bug, LinkBug, Note, Attach, Undo, Evidence]
            }
            Status::Passed | Status::Skipped => &[NextOpen, Retest, Undo, Note, Attach, NextCase],
        },
    }
}
