//! The Run screen's state, and what the shell reads from it.

use std::time::Duration;

use super::messages::Spot;
use super::session::Session;
use crate::base::actor::Actor;
use crate::base::error::Error;
use crate::manual::console_state::{Place, Subject};
use crate::manual::pairing::Focus;
use crate::manual::runs::{AttemptRef, EntryId, RunId};
use crate::tui::context::{Context, ScreenId};

/// A change that the store did not take.
pub struct FailedChange {
    pub run: RunId,
    pub targets: Vec<AttemptRef>,
    pub error: Error,
}

#[derive(Default)]
pub struct RunScreen {
    pub(super) session: Option<Session>,
    /// Quitting asks first while there are any.
    pub failed_changes: Vec<FailedChange>,
    /// The case that the tester was on when the board's reservation was made.
    pub(super) reserved_from: Option<EntryId>,
    /// The console chose the case on screen, and the tester has done nothing in the run since.
    pub(super) is_untouched: bool,
    /// The tester has opened the browser that records.
    pub(super) has_window: bool,
}

impl RunScreen {
    pub fn session(&self) -> Option<&Session> {
        self.session.as_ref()
    }

    pub fn run_id(&self) -> Option<RunId> {
        self.session().map(|session| session.run.id)
    }

    pub(super) fn session_of(&mut self, id: RunId) -> Option<&mut Session> {
        self.session.as_mut().filter(|session| session.run.id == id)
    }

    /// Names the case of the open run that somebody else is on.
    pub fn case_of(&self, cx: &Context, actor: &Actor) -> Option<String> {
        let (entry, _) = cx.board.claims.iter().find(|(_, holder)| *holder == actor)?;
        let run = &self.session.as_ref()?.run;
        run.contains(*entry).then(|| run.name_of(*entry))
    }

    pub fn stop_following(&mut self) {
        if let Some(session) = &mut self.session {
            session.following = None;
        }
    }

    /// Gives the session for the tester's own work, which ends following.
    pub(super) fn at_work(&mut self) -> Option<&mut Session> {
        self.is_untouched = false;
        self.stop_following();
        self.session.as_mut()
    }

    /// Gives the step under the cursor, and ends following.
    pub(super) fn spot(&mut self) -> Option<Spot> {
        let session = self.at_work()?;
        Some(Spot { run: session.run.id, target: session.target(), step: session.current_step() })
    }

    /// Says whether the tester's cursor stands for work on its case.
    pub(super) fn is_working(&self, cx: &Context) -> bool {
        cx.screen == ScreenId::Run
            && self.session().is_some_and(|session| session.following.is_none())
    }

    pub fn running_timer(&self, cx: &Context) -> Option<Duration> {
        self.session().filter(|session| self.is_working(cx) && session.is_timing())?.timer()
    }

    /// Says where the tester is, for the agents.
    pub fn focus(&self, cx: &Context) -> Focus {
        let session = self.session();
        Focus {
            screen: cx.screen,
            run: self.run_id(),
            entry: session.map(|session| session.entry),
            step: session.and_then(Session::current_step),
            browsing: None,
            is_working: self.is_working(cx),
        }
    }

    /// Says where the tester goes on next time.
    pub fn place(&self, open_note: Option<Subject>) -> Option<(RunId, Place)> {
        let session = self.session().filter(|session| session.following.is_none())?;
        let target = session.target();
        let place = Place {
            target,
            step: session.step,
            spent_ms: session.spent_on(target).as_millis() as u64,
            is_writing: open_note == Some(Subject::Note(session.run.id, target)),
        };
        Some((session.run.id, place))
    }
}
