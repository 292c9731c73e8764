//! Keeping the console and the store in step: news comes in, and place and focus go out.

use std::sync::Arc;

use jiff::Timestamp;

use super::messages::{Joined, News};
use super::{App, Message};
use crate::base::error::Result;
use crate::manual::console_state::{self, Place};
use crate::manual::pairing::{Console, Focus};

use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::runs::{self, RunId};
use crate::team::{self, Connection};
use crate::tui::context::{FieldKind, ScreenId};
use crate::tui::screens::run::Opened;
use crate::tui::worker::Lane;

#[derive(Default)]
pub struct Sync {
    pub is_wanted: bool,
    is_under_way: bool,
    /// The focus that the store has.
    focus: Focus,
    /// The place that the store has, without its time.
    place: Option<(RunId, Place)>,
    /// When the newest run that the tester knows of was started.
    newest_start: Option<Timestamp>,
}

impl Sync {
    /// Has the next exchange write the place even if the cursor has not moved.
    pub fn save_time_spent(&mut self) {
        self.place = None;
    }
}

/// One exchange with the store.
struct Exchange {
    seat: Option<Arc<Console>>,
    focus: Focus,
    has_new_focus: bool,
    place: Option<(RunId, Place)>,
}

impl Exchange {
    fn make(self, ws: &Workspace) -> Result<News> {
        let Self { seat, focus, has_new_focus, place } = self;
        if let Some((run, place)) = place {
            console_state::save_place(ws, ws.project().user_name(), run, place)?;
        }
        match &seat {
            Some(seat) if has_new_focus => seat.focus(&focus)?,
            Some(seat) => seat.keep_next(&focus)?,
            None => {}
        }
        let Focus { run, entry, .. } = focus;
        // It is read before the board, which is then no older than the state that it tells of.
        let team = team::Overview::of(ws)?;
        Ok(News {
            run: run.map(|id| runs::load(ws, id)).transpose()?,
            entry,
            board: seat.map(|seat| seat.board(run)).transpose()?.unwrap_or_default(),
            team,
            newest_run: team::newest_run(ws)?,
        })
    }
}

impl App {
    pub(super) fn join_and_resume(&mut self) {
        let me = self.cx.me.clone();
        self.cx.hold_for(move |ws| {
            let newest_run = team::newest_run(ws)?;
            let seat = Console::join(ws, &me)?;
            let drafts = console_state::drafts(ws, ws.project().user_name())?;
            Ok(Message::Joined(Joined { seat, drafts, newest_run }))
        });

        let resume = |ws: &Workspace| {
            let run = console_state::run_to_resume(ws, ws.project().user_name())?;
            run.map(|id| Opened::load(ws, id)).transpose()
        };
        self.cx.spawn_quietly(Lane::Holding, resume, Message::Resumed);
    }

    pub(super) fn take_seat(&mut self, joined: Joined) {
        self.cx.seat = Some(Arc::new(joined.seat));
        self.cx.drafts.texts = joined.drafts;
        self.sync.newest_start = joined.newest_run.map(|run| run.started_at);
    }

    pub(super) fn resume(&mut self, opened: Result<Option<Opened>>) {
        self.is_ready = true;
        self.sync.is_wanted = true;
        self.cx.needs_draw = true;
        match opened {
            Ok(Some(opened)) => self.screens.run.resume(&mut self.cx, opened),
            Ok(None) => {}
            Err(error) => self.cx.refuse(&error),
        }
    }

    /// Takes along whatever has changed since the last exchange.
    fn exchange(&mut self) -> Exchange {
        let browsing = self.screens.suites.current().filter(|_| self.cx.screen == ScreenId::Suites);
        let browsing = browsing.map(|case| case.key.clone());
        let focus = Focus { browsing, ..self.screens.run.focus(&self.cx) };
        let has_new_focus = self.sync.focus != focus;
        self.sync.focus = focus.clone();

        let note = self.editor.as_ref().filter(|editor| editor.field.kind == FieldKind::Note);
        let place = self.screens.run.place(note.and_then(|editor| editor.field.subject));
        let timeless = place.map(|(run, place)| (run, Place { spent_ms: 0, ..place }));
        let has_moved = self.sync.place != timeless;
        self.sync.place = timeless;

        Exchange {
            seat: self.cx.seat.clone(),
            focus,
            has_new_focus,
            place: place.filter(|_| has_moved),
        }
    }

    pub(super) fn start_sync(&mut self) {
        // While keys are held, the focus is about to change, and must not be written back.
        if self.sync.is_under_way || self.cx.workers.is_busy(Lane::Holding) {
            return;
        }
        let exchange = self.exchange();
        let has_writes = exchange.has_new_focus || exchange.place.is_some();
        // Busy agents must not keep the console from closing.
        let wants_news = self.sync.is_wanted && self.cx.effect.is_none();
        if has_writes || wants_news {
            self.sync.is_wanted = false;
            self.sync.is_under_way = true;
            self.cx.spawn_quietly(Lane::Ordered, |ws| exchange.make(ws), Message::Synced);
        }
    }

    pub(super) fn end_sync(&mut self, news: Result<News>) {
        self.sync.is_under_way = false;
        let cx = &mut self.cx;
        let screen = &mut self.screens.run;
        let News { run, entry, board, team, newest_run } = match news {
            Ok(news) => news,
            Err(error) => return cx.refuse(&error),
        };
        if run.as_ref().map(|run| run.id) != screen.run_id() {
            self.sync.is_wanted = true;
            return;
        }

        let is_connecting = |team: &Option<team::Overview>| {
            team.as_ref().is_none_or(|team| team.standing.connection == Connection::Connecting)
        };
        let has_met_team = is_connecting(&cx.team) && !is_connecting(&team);
        cx.needs_draw |= board != cx.board || team != cx.team;
        if let Some(notice) = board.notice.as_ref().filter(|_| board.notice != cx.board.notice) {
            cx.warn(format!(
                "Urgent, from {}: {}",
                notice.actor.name,
                text::one_line(&notice.text)
            ));
        }
        cx.board = board;
        cx.team = team;
        screen.take_news(cx, run, entry);
        // On another screen the tester holds no case, and a teammate may take theirs.
        if has_met_team || cx.screen != ScreenId::Run {
            screen.make_way(cx);
        }
        if let Some(newest) = newest_run.filter(|run| Some(run.started_at) > self.sync.newest_start)
        {
            self.sync.newest_start = Some(newest.started_at);
            screen.announce(cx, &newest);
        }
        screen.track_agent(cx);
    }
}
