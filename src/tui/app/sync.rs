//! Keeping the screen and the store in step: news comes in; place and focus go out.

use std::sync::Arc;

use super::session::{Arrival, Session, Sheet};
use super::{App, Purpose};
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::manual::console_state::{self, Place};
use crate::manual::docs;
use crate::manual::pairing::{Board, Console, Focus, Screen};
use crate::manual::runs::history::{self, RunQuery, RunSummary};
use crate::manual::runs::{self, EntryId, Estimates, Policy, Run, RunId, snapshots};
use crate::tui::action::Action;
use crate::tui::worker::Lane;

const PAST_RESULTS: u32 = 8;
const KEPT_SHEETS: usize = 64;
const LISTED_RUNS: u32 = 1000;

#[derive(Default)]
pub struct Sync {
    pub is_wanted: bool,
    is_under_way: bool,
    pub seat: Option<Arc<Console>>,
    focus: Focus,
    place: Option<(RunId, Place)>,
    newest_run: Option<RunId>,
    /// The case that the tester was on when the board's reservation was made.
    pub reserved_from: Option<EntryId>,
}

impl Sync {
    pub fn save_time_spent(&mut self) {
        self.place = None;
    }
}

/// One exchange with the store.
struct Exchange {
    seat: Option<Arc<Console>>,
    user: String,
    run: Option<RunId>,
    entry: Option<EntryId>,
    focus: Option<Focus>,
    place: Option<(RunId, Place)>,
    lists_runs: bool,
}

struct News {
    run: Option<Run>,
    entry: Option<EntryId>,
    board: Board,
    /// Newest first: all of them, or just one.
    runs: Vec<RunSummary>,
    lists_runs: bool,
}

impl Exchange {
    fn make(self, ws: &Workspace) -> Result<News> {
        let Self { seat, user, run, entry, focus, place, lists_runs } = self;
        if let Some((run, place)) = place {
            console_state::save_place(ws, &user, run, place)?;
        }
        if let Some((seat, focus)) = seat.as_ref().zip(focus) {
            seat.focus(&focus)?;
        }
        Ok(News {
            run: run.map(|id| runs::load(ws, id)).transpose()?,
            entry,
            board: seat.map(|seat| seat.board(run)).transpose()?.unwrap_or_default(),
            runs: newest_runs(ws, if lists_runs { LISTED_RUNS } else { 1 })?,
            lists_runs,
        })
    }
}

fn newest_runs(ws: &Workspace, limit: u32) -> Result<Vec<RunSummary>> {
    let query = RunQuery { limit: Some(limit), ..RunQuery::default() };
    ws.store().read(|db| history::list(db, &query))
}

/// A run, and where this person left it.
pub struct Opened(pub Run, pub Option<Place>);

impl Opened {
    pub fn load(ws: &Workspace, id: RunId) -> Result<Self> {
        Ok(Self(runs::load(ws, id)?, console_state::place(ws, ws.project().user_name(), id)?))
    }
}

impl App {
    pub(super) fn sit_down(&mut self) {
        let me = self.me.clone();
        let arrive = move |ws: &Workspace| {
            let user = ws.project().user_name();
            let newest = newest_runs(ws, 1)?.pop().map(|run| run.id);
            Ok((Console::join(ws, &me)?, console_state::drafts(ws, user)?, newest))
        };
        self.hold_for(arrive, |app, (seat, drafts, newest)| {
            (app.sync.seat, app.drafts) = (Some(Arc::new(seat)), drafts);
            app.sync.newest_run = newest;
        });
        self.holds += 1;
        let resume = |ws: &Workspace| {
            let run = console_state::run_to_resume(ws, ws.project().user_name())?;
            run.map(|id| Opened::load(ws, id)).transpose()
        };
        self.workers.spawn(Lane::Ordered, resume, |app, opened| {
            (app.holds, app.is_ready, app.sync.is_wanted) = (app.holds - 1, true, true);
            app.conclude(opened, |app, opened| {
                let Some(opened) = opened else { return };
                let was_writing = opened.1.is_some_and(|place| place.is_writing);
                app.enter(opened);
                if was_writing {
                    app.write_note();
                }
            });
        });
    }

    pub(super) fn open_run(&mut self, id: RunId) {
        if self.session.as_ref().is_some_and(|session| session.run.id == id) {
            return self.show(Screen::Run);
        }
        self.hold_for(move |ws| Opened::load(ws, id), Self::enter);
    }

    pub(super) fn enter(&mut self, opened: Opened) {
        self.take_up(opened);
        self.show(Screen::Run);
    }

    fn take_up(&mut self, Opened(run, place): Opened) {
        // The run that is being left keeps its place.
        if let Some((left, place)) = self.place() {
            let save = move |ws: &Workspace| {
                console_state::save_place(ws, ws.project().user_name(), left, place)
            };
            self.spawn(Lane::Ordered, save, |_, ()| {});
        }
        let (id, plan) = (run.id, run.clone());
        self.session = Some(Session::new(run, Policy::of(self.ws.project()), place));
        (self.board.reserved, self.sync.is_wanted) = (None, true);
        self.board.claims.clear();
        if place.is_none() {
            self.go_to_first_open();
        }
        let estimate = move |ws: &Workspace| ws.store().read(|db| Estimates::load(db, &plan));
        self.spawn(Lane::Browsing, estimate, move |app, estimates| {
            if let Some(session) = app.session_of(id) {
                session.set_estimates(estimates);
            }
        });
    }

    pub(super) fn session_of(&mut self, id: RunId) -> Option<&mut Session> {
        self.session.as_mut().filter(|session| session.run.id == id)
    }

    pub(super) fn show(&mut self, screen: Screen) {
        (self.screen, self.overlay) = (screen, None);
        match screen {
            Screen::Run => {}
            Screen::Suites => self.forget_case_preview(),
            Screen::Healing => (self.healing.is_loaded, self.healing.is_stale) = (false, true),
            Screen::Fleet => (self.fleet.is_loaded, self.fleet.is_wanted) = (false, true),
            Screen::History => (self.history.is_loaded, self.sync.is_wanted) = (false, true),
        }
    }

    fn place(&self) -> Option<(RunId, Place)> {
        let session = self.session.as_ref().filter(|session| session.following.is_none())?;
        let (target, step) = (session.target(), session.step);
        let is_writing = matches!(self.editor.as_ref().map(|editor| &editor.purpose),
            Some(Purpose::Note(note)) if note.spot.target == target);
        let spent_ms = session.spent_on(target).as_millis() as u64;
        Some((session.run.id, Place { target, step, spent_ms, is_writing }))
    }

    pub(super) fn focus(&self) -> Focus {
        let session = self.session.as_ref();
        let browsing = self.suites.current().filter(|_| self.screen == Screen::Suites);
        Focus {
            screen: self.screen,
            run: session.map(|session| session.run.id),
            entry: session.map(|session| session.entry),
            step: session.and_then(Session::current_step),
            browsing: browsing.map(|case| case.key.clone()),
            is_working: self.is_working(),
        }
    }

    /// Takes along whatever has changed since the last one.
    fn exchange(&mut self) -> Exchange {
        let (focus, place) = (self.focus(), self.place());
        let timeless = place.map(|(run, place)| (run, Place { spent_ms: 0, ..place }));
        let has_moved = std::mem::replace(&mut self.sync.place, timeless) != timeless;
        let has_turned = std::mem::replace(&mut self.sync.focus, focus.clone()) != focus;
        Exchange {
            seat: self.sync.seat.clone(),
            user: self.ws.project().user_name().to_owned(),
            run: focus.run,
            entry: focus.entry,
            focus: has_turned.then_some(focus),
            place: place.filter(|_| has_moved),
            lists_runs: self.screen == Screen::History,
        }
    }

    pub(super) fn start_sync(&mut self) {
        // While keys are held, the focus is about to change, and must not be written back.
        if self.sync.is_under_way || self.holds > 0 {
            return;
        }
        let exchange = self.exchange();
        let has_writes = exchange.focus.is_some() || exchange.place.is_some();
        // Busy agents must not keep the console from closing.
        if !(has_writes || self.sync.is_wanted && self.effect.is_none()) {
            return;
        }
        (self.sync.is_wanted, self.sync.is_under_way) = (false, true);
        self.workers.spawn(
            Lane::Ordered,
            |ws| exchange.make(ws),
            |app, news| {
                app.sync.is_under_way = false;
                match news {
                    Ok(news) => app.take_in(news),
                    Err(error) => {
                        app.history.is_loaded = true;
                        app.refuse(&error);
                    }
                }
            },
        );
    }

    fn take_in(&mut self, news: News) {
        let News { run, entry, board, runs, lists_runs } = news;
        if run.as_ref().map(|run| run.id) != self.session.as_ref().map(|session| session.run.id) {
            self.sync.is_wanted = true;
            return;
        }
        if let Some(session) = &mut self.session {
            self.needs_draw |= session.reconcile(None, run);
        }
        self.needs_draw |= board != self.board;
        (self.board, self.sync.reserved_from) = (board, entry);
        if let Some(newest) = runs.first()
            && self.sync.newest_run.replace(newest.id) != Some(newest.id)
        {
            self.announce(newest);
        }
        if lists_runs {
            self.needs_draw |= self.history.set_runs(runs);
        }
        self.track_agent();
    }

    /// Another's run opens by itself only where it displaces none.
    fn announce(&mut self, run: &RunSummary) {
        if run.started_by == self.me || !run.status.is_active() {
            return;
        }
        let (id, started) = (run.id, format!("{} started {}", run.started_by, run.title()));
        let key = self.keys.hint(match self.session {
            Some(_) => Action::ShowHistory,
            None => Action::ShowRun,
        });
        self.inform(format!("{started} · {key} shows it"));
        if self.session.is_none() {
            self.spawn(
                Lane::Ordered,
                move |ws| Opened::load(ws, id),
                |app, opened| {
                    if app.session.is_none() {
                        app.take_up(opened);
                    }
                },
            );
        }
    }

    pub(super) fn track_agent(&mut self) {
        let Some(session) = &mut self.session else { return };
        let Some(following) = &mut session.following else { return };
        let mut placed = self.board.agents.iter().filter(|agent| agent.at.is_some());
        let same = placed.clone().find(|agent| Some(agent.id) == following.agent);
        let Some((agent, (run, entry))) = same.or(placed.next()).and_then(|a| Some((a.id, a.at?)))
        else {
            return;
        };
        following.agent = Some(agent);
        if run != session.run.id {
            self.hold_for(
                move |ws| Opened::load(ws, run),
                move |app, opened| {
                    if app
                        .session
                        .as_ref()
                        .is_some_and(|s| s.following.is_some() && s.run.id != run)
                    {
                        app.take_up(opened);
                        app.toggle_following();
                    }
                },
            );
        } else if session.run.contains(entry) {
            let before = (session.entry, session.step, session.scroll);
            session.go_to(entry, Arrival::ByHand);
            if (before.0, before.1) == (session.entry, session.step) {
                session.scroll = before.2;
            } else {
                self.needs_draw = true;
            }
        }
    }

    /// The case on screen and those that a key could show next.
    pub(super) fn load_sheets(&mut self) {
        let Some(session) = &mut self.session else { return };
        let row = session.row();
        let near = session.listed.iter().skip(row.saturating_sub(1)).take(4).copied();
        let next = session.run.queue(Some(session.entry)).next();
        let wanted: Vec<_> = [session.entry]
            .into_iter()
            .chain(next)
            .chain(self.board.reserved)
            .chain(near)
            .collect();
        if session.sheets.len() > KEPT_SHEETS {
            session.sheets.retain(|id, _| wanted.contains(id));
        }
        let is_new = |id: &EntryId| session.run.contains(*id) && !session.sheets.contains_key(id);
        let missing = std::collections::BTreeSet::from_iter(wanted.into_iter().filter(is_new));
        if missing.is_empty() {
            return;
        }
        session.sheets.extend(missing.iter().map(|&id| (id, None)));
        let (run, plan) = (session.run.id, session.run.plan.clone());
        let read = move |ws: &Workspace| {
            ws.store().read(|db| {
                let sheet = |id: EntryId| {
                    let entry = &plan.entries[id.0];
                    let mut past = history::results_of(db, &entry.key, PAST_RESULTS * 8)?;
                    past.retain(|result| result.run != run);
                    if past.iter().any(|result| result.variant == entry.variant()) {
                        past.retain(|result| result.variant == entry.variant());
                    }
                    past.truncate(PAST_RESULTS as usize);
                    let case = snapshots::case(db, entry)?;
                    let passage =
                        case.source_refs.first().and_then(|at| docs::passage(ws, at).ok());
                    Ok((id, Some(Sheet { case, past, passage })))
                };
                missing.into_iter().map(sheet).collect::<Result<Vec<_>>>()
            })
        };
        self.workers.spawn(Lane::Reading, read, move |app, sheets| match sheets {
            Ok(sheets) => {
                let Some(session) = app.session_of(run) else { return };
                let is_shown = sheets.iter().any(|(id, _)| *id == session.entry);
                session.sheets.extend(sheets);
                app.needs_draw |= is_shown;
            }
            Err(error) => app.refuse(&error),
        });
    }
}
