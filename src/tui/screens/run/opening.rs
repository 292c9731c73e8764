//! How a run comes on screen: started, opened, resumed, or begun by someone else.

use super::messages::{Message, Opened, Prompt};
use super::session::Session;
use super::state::RunScreen;
use crate::manual::console_state::{self, Subject};
use crate::manual::runs::history::RunSummary;
use crate::manual::runs::{
    self, Charter, EntryId, Policy, Run, RunId, Source, StartOptions, Started, access,
};
use crate::tui::action::Action;
use crate::tui::context::{Context, Field, Request, ScreenId};
use crate::tui::widgets::format;
use crate::tui::worker::Lane;

pub fn ask_charter(cx: &mut Context) {
    let field = Field::new(Prompt::Charter, "Charter", "next").draft(Subject::Charter);
    cx.ask(field.example("what to explore, and what to look for"));
}

pub fn ask_minutes(cx: &mut Context, mission: String) {
    cx.ask(
        Field::new(Prompt::Minutes { mission }, "Time box", "start").example("minutes, or none"),
    );
}

/// Returns whether the answer is a time, or none.
pub fn explore(cx: &mut Context, mission: String, answer: &str) -> bool {
    let number = answer.trim_end_matches(['m', 'i', 'n', ' ']);
    let minutes = number.parse().ok().filter(|&minutes| minutes > 0);
    if minutes.is_none() && !answer.is_empty() {
        cx.warn("Give the time as a number of minutes, such as 45.");
        return false;
    }
    start(cx, Source::Exploration(Charter { mission, minutes }), None);
    true
}

pub fn start(cx: &mut Context, source: Source, name: Option<String>) {
    let me = cx.me.clone();
    let options = StartOptions { name, ..cx.run_options.clone() };
    cx.hold_for(move |ws| runs::start(ws, &me, source, options).map(Message::Started));
}

impl RunScreen {
    pub(super) fn enter_started(&mut self, cx: &mut Context, started: Started) {
        if started.run.plan.charter.is_some() {
            cx.drafts.clear(Subject::Charter);
        }
        cx.send(Request::DeselectCases);
        self.enter(cx, Opened { run: started.run, place: None });
        if let Some(warning) = format::first_warning(&started.warnings) {
            cx.warn(warning);
        }
    }

    pub fn open(&mut self, cx: &mut Context, id: RunId) {
        if self.run_id() == Some(id) {
            cx.send(Request::Show(ScreenId::Run));
        } else {
            cx.hold_for(move |ws| Opened::load(ws, id).map(Message::Opened));
        }
    }

    pub fn resume(&mut self, cx: &mut Context, opened: Opened) {
        let was_writing = opened.place.is_some_and(|place| place.is_writing);
        self.enter(cx, opened);
        if was_writing {
            self.write_note(cx);
        }
    }

    pub(super) fn enter(&mut self, cx: &mut Context, opened: Opened) {
        self.begin_session(cx, opened);
        cx.send(Request::Show(ScreenId::Run));
    }

    pub(super) fn begin_session(&mut self, cx: &mut Context, Opened { run, place }: Opened) {
        // The run that is being left keeps its place.
        if let Some((left, place)) = self.place(None) {
            cx.spawn(Lane::Ordered, move |ws| {
                console_state::save_place(ws, ws.project().user_name(), left, place)
            });
        }

        self.session = Some(Session::new(run.clone(), Policy::of(cx.ws.project()), place));
        cx.board.reserved = None;
        cx.board.claims.clear();
        cx.send(Request::Refresh);
        self.is_untouched = false;
        if place.is_none() {
            self.go_to_first_open(cx);
        }
        cx.spawn(Lane::Browsing, move |ws| {
            Ok(Message::Estimated(run.id, access::estimates(ws, &run)?))
        });
    }

    pub(super) fn follow_into(&mut self, cx: &mut Context, opened: Opened) {
        let is_following = self.session().is_some_and(|session| session.following.is_some());
        if is_following && self.run_id() != Some(opened.run.id) {
            self.begin_session(cx, opened);
            self.toggle_following(cx);
        }
    }

    /// Someone else's run opens by itself only where it displaces none.
    pub fn announce(&self, cx: &mut Context, run: &RunSummary) {
        if run.started_by == cx.me || !run.status.is_active() {
            return;
        }
        let key =
            cx.key(if self.session.is_some() { Action::ShowHistory } else { Action::ShowRun });
        cx.inform(format!("{} started {} · {key} shows it", run.started_by, run.title()));

        if self.session.is_none() {
            let id = run.id;
            cx.spawn(Lane::Ordered, move |ws| Opened::load(ws, id).map(Message::Announced));
        }
    }

    /// Takes in the open run as the store has it.
    pub fn take_news(
        &mut self,
        cx: &mut Context,
        run: Option<Run>,
        reserved_from: Option<EntryId>,
    ) {
        self.reserved_from = reserved_from;
        if let Some(session) = &mut self.session {
            cx.needs_draw |= session.reconcile(None, run);
        }
    }
}
