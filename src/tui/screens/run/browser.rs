//! The tester's browser window, and replays. No key waits for the browser.

use std::time::Instant;

use super::messages::{Message, Spot};
use super::state::RunScreen;
use crate::base::error::Result;
use crate::manual::runs::{Change, Outcome, Recording, RunId};
use crate::replay::Replay;
use crate::replay::tester::{self, HandedOver, Judged, Recorded};
use crate::reports;
use crate::services::jobs::JobId;
use crate::tui::action::Action;
use crate::tui::context::{Context, Request};
use crate::tui::worker::Lane;

/// What comes back from the browser.
pub enum News {
    Opened,
    Recorded(Spot, Result<Recorded>),
    ChecksAccepted(String),
    HandedOver(Spot, HandedOver),
    ReplayStarted(JobId),
}

#[derive(Clone, Copy)]
pub enum Extent {
    ThisStep,
    UpToHere,
}

impl RunScreen {
    pub(super) fn open_browser(&mut self, cx: &mut Context) {
        let Some(run) = self.at_work().map(|session| session.run.clone()) else { return };
        self.has_window = true;
        cx.inform("Opening the browser…");
        cx.spawn(Lane::Window, move |ws| {
            tester::open(ws, &run).map(|()| Message::Browser(News::Opened))
        });
    }

    /// Has the window's record of a step taken, if this change of the tester's judges one.
    pub(super) fn record_in_browser(&mut self, cx: &mut Context, run: RunId, change: &Change) {
        let Some(session) =
            self.session.as_ref().filter(|session| self.has_window && session.run.id == run)
        else {
            return;
        };
        let (target, step, outcome) = match change {
            Change::Step { target, step, outcome, .. } => (*target, Some(*step), *outcome),
            Change::Verdict(Recording { targets, outcome, .. })
                if targets[..] == [session.target()] =>
            {
                (session.target(), session.current_step(), *outcome)
            }
            _ => return,
        };
        let Some(step) = step else { return };
        let judged = Judged {
            run: session.run.clone(),
            target,
            step,
            outcome,
            ends_case: matches!(change, Change::Verdict(_)),
            by: cx.me.clone(),
            at: Instant::now(),
        };
        let spot = Spot { run, target, step: Some(step).filter(|_| outcome != Outcome::Skipped) };
        cx.spawn_quietly(
            Lane::Window,
            move |ws| tester::record(ws, &judged),
            move |recorded| Message::Browser(News::Recorded(spot, recorded)),
        );
    }

    pub(super) fn accept_checks(&mut self, cx: &mut Context) {
        let Some(offer) = self.session.as_mut().and_then(|session| session.offer.take()) else {
            let open = cx.key(Action::OpenBrowser);
            return cx.inform(format!(
                "No check is offered · {open} opens the browser that records your steps"
            ));
        };
        cx.spawn(Lane::Window, move |ws| {
            offer.accept(ws).map(|()| Message::Browser(News::ChecksAccepted(offer.summary())))
        });
    }

    pub(super) fn replay_here(&mut self, cx: &mut Context, extent: Extent) {
        let Some((spot, session)) = self.spot().zip(self.session.as_ref()) else { return };
        let step = spot.step.unwrap_or(1);
        let steps = match extent {
            Extent::ThisStep => step..=step,
            Extent::UpToHere => 1..=step - 1,
        };
        let run = session.run.clone();
        self.has_window = true;
        cx.inform("Replaying in the browser…");
        cx.spawn(Lane::Window, move |ws| {
            tester::replay(ws, &run, spot.target, steps)
                .map(|handed| Message::Browser(News::HandedOver(spot, handed)))
        });
    }

    /// Replays the selection, or else the whole run.
    pub(super) fn replay_run(&mut self, cx: &mut Context) {
        let Some(session) = self.at_work() else { return };
        let run = session.run.clone();
        let entries =
            if session.selection.is_empty() { run.ids().collect() } else { session.chosen() };
        session.selection.clear();
        cx.hold_for(move |ws| {
            Ok(Message::Browser(News::ReplayStarted(Replay::of(ws, &run, &entries)?.start())))
        });
    }

    pub(super) fn open_contact_sheet(&mut self, cx: &mut Context) {
        let Some(session) = self.session() else { return };
        let (run, entry) = (session.run.clone(), session.entry);
        cx.spawn(Lane::Producing, move |ws| {
            reports::write_contact_sheet(ws, &run, entry).map(Message::OpenReport)
        });
    }

    pub(super) fn hear_from_browser(&mut self, cx: &mut Context, news: News) {
        match news {
            News::Opened => cx.inform("The browser records each step that you pass or fail."),
            News::Recorded(spot, recorded) => self.take_recorded(cx, spot, recorded),
            News::ChecksAccepted(what) => cx.inform(format!("Saved {what} with the recording.")),
            News::HandedOver(spot, HandedOver { step, problem }) => {
                if let Some(session) =
                    self.session_of(spot.run).filter(|session| session.target() == spot.target)
                {
                    session.set_step(step);
                }
                match problem {
                    Some(problem) => cx.warn(format!("Step {step} is yours to judge: {problem}")),
                    None => cx.inform(format!("Replayed. The browser is yours, at step {step}.")),
                }
            }
            News::ReplayStarted(job) => {
                cx.inform(format!(
                    "Replaying the recorded cases · {} shows them",
                    cx.key(Action::ShowFleet)
                ));
                cx.send(Request::AwaitJobs(vec![job]));
            }
        }
    }

    fn take_recorded(&mut self, cx: &mut Context, spot: Spot, recorded: Result<Recorded>) {
        cx.needs_draw = true;
        let Some(session) = self.session_of(spot.run) else { return };
        session.offer = None;
        match recorded {
            Ok(Recorded::Saved(offer)) => session.offer = offer,
            Ok(Recorded::Manual(why)) => {
                cx.warn(format!("{} stays manual: {why}", spot.name(&session.run)))
            }
            Ok(Recorded::WindowClosed) => self.has_window = false,
            Err(error) => {
                cx.warn(format!("{} was not recorded: {}", spot.name(&session.run), error.message))
            }
        }
    }
}
