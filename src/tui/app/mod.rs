//! The console's state, and what each message does to it. Nothing here draws or waits.

mod attaching;
mod commands;
mod editor;
mod filing;
mod fleet;
mod healing;
mod history;
mod importing;
mod input;
mod keeping;
mod lifecycle;
mod mending;
mod moving;
mod output;
mod prompts;
mod quality;
mod reading;
mod recording;
mod remembered;
mod session;
mod suites;
mod sync;
mod testing;
mod writing;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crossterm::event::Event;
use jiff::tz::TimeZone;
use tokio::sync::mpsc::UnboundedSender;

pub use self::attaching::Gallery;
pub use self::editor::{Editor, Purpose};
pub use self::fleet::{FleetScreen, Pane, Shown};
use self::healing::Healing;
pub use self::history::History;
use self::keeping::Unsaved;
pub use self::reading::{Pager, Paragraph};
pub use self::session::{Session, Sheet};
pub use self::suites::{GroupKind, Suites};
use self::sync::Sync;
use super::action::{Action, Context};
use super::keymap::Keymap;
use super::theme::Theme;
use super::view::Geometry;
use super::worker::{Lane, Message, Workers};
use crate::base::actor::Actor;
use crate::base::error::{Error, Result};
use crate::base::workspace::Workspace;
use crate::manual::console_state::Drafts;
use crate::manual::pairing::{Board, Screen};
use crate::manual::runs::StartOptions;

/// What only the event loop can do. Keys wait until it is done.
#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    Quit,
    Suspend,
    Redraw,
    Edit(PathBuf),
    /// At a line.
    EditAt(PathBuf, u32),
    Copy(String),
}

pub enum Overlay {
    Pager(Pager),
    Gallery(Gallery),
}

pub struct Refusal {
    pub text: String,
    since: Instant,
}

/// Keys typed sooner than this were typed before the refusal was read.
const READING_TIME: Duration = Duration::from_secs(4);

/// A wait for the store that is worth telling of.
const LONG_WAIT: Duration = Duration::from_millis(500);

pub struct App {
    pub ws: Workspace,
    pub me: Actor,
    pub keys: Keymap,
    pub theme: Theme,
    pub zone: TimeZone,
    pub http_url: Option<String>,

    pub screen: Screen,
    pub session: Option<Session>,
    pub board: Board,
    pub suites: Suites,
    pub healing: Healing,
    pub fleet: FleetScreen,
    pub history: History,
    pub quality: quality::Quality,
    pub editor: Option<Editor>,
    pub overlay: Option<Overlay>,
    /// Until the next key.
    pub notice: Option<String>,
    pub refusal: Option<Refusal>,
    pub drafts: Drafts,
    pub run_options: StartOptions,
    pub geometry: Geometry,
    pub needs_draw: bool,
    /// A terminal that shrank and grew back has its old size, but not its old contents.
    pub was_resized: bool,
    /// Unset until it is known which screen to show.
    pub is_ready: bool,
    /// Whether the store keeps the console waiting.
    pub is_delayed: bool,

    workers: Workers,
    sync: Sync,
    unsaved: Unsaved,
    /// Whether the last key was one that opens a field for text.
    expects_typing: bool,
    /// Keys that wait for what an earlier key asked for, such as a run to start.
    held: VecDeque<Event>,
    holds: usize,
    effect: Option<Effect>,
    /// The action that the last key asked for, and that wants asking for twice.
    armed: Option<Action>,
    commands_running: usize,
    late_refusal: Option<Error>,
}

impl App {
    pub fn new(
        ws: Workspace,
        keys: Keymap,
        theme: Theme,
        sender: UnboundedSender<Message>,
    ) -> Self {
        let mut app = Self {
            me: Actor::human(ws.project().user_name()),
            workers: Workers::new(ws.clone(), sender),
            ws,
            keys,
            theme,
            zone: TimeZone::system(),
            http_url: None,
            screen: Screen::Suites,
            session: None,
            board: Board::default(),
            suites: Suites::default(),
            healing: Healing::unread(),
            fleet: FleetScreen::default(),
            history: History::default(),
            quality: quality::Quality::default(),
            editor: None,
            overlay: None,
            notice: None,
            refusal: None,
            drafts: Drafts::new(),
            run_options: StartOptions::default(),
            geometry: Geometry::default(),
            needs_draw: false,
            was_resized: false,
            is_ready: false,
            is_delayed: false,
            sync: Sync::default(),
            unsaved: Unsaved::default(),
            expects_typing: false,
            held: VecDeque::new(),
            holds: 0,
            effect: None,
            armed: None,
            commands_running: 0,
            late_refusal: None,
        };
        app.sit_down();
        app.load_catalogue();
        app.fleet.is_wanted = true;
        app
    }

    pub fn handle(&mut self, message: Message) {
        self.fleet.is_wanted |= matches!(message, Message::StoreChanged);
        match message {
            Message::Input(event) => self.held.push_back(event),
            Message::InputClosed => self.shut_down(),
            Message::FilesChanged => {
                self.refresh_catalogue();
                self.spawn(Lane::Reading, |ws| ws.project().check_settings(), |_, ()| {});
            }
            Message::StoreChanged => {
                (self.sync.is_wanted, self.healing.is_stale, self.quality.is_stale) =
                    (true, true, true);
            }
            Message::Done(lane, then) => {
                self.workers.finished(lane);
                then(self);
            }
        }
        self.take_input();
    }

    fn take_input(&mut self) {
        while !self.is_holding() {
            self.catch_typing();
            let Some(event) = self.held.pop_front() else { return };
            self.on_input(event);
        }
    }

    fn is_holding(&self) -> bool {
        let is_loading = match self.screen {
            Screen::Run => false,
            Screen::Suites => !self.suites.is_loaded,
            Screen::Healing => !self.healing.is_loaded,
            Screen::Fleet => !self.fleet.is_loaded,
            Screen::History => !self.history.is_loaded,
        };
        self.holds > 0 || self.effect.is_some() || is_loading
    }

    /// Once for a batch of messages: derives what the screen shows, and asks for what it lacks.
    pub fn settle(&mut self) {
        let is_working = self.is_working();
        if let Some(session) = &mut self.session {
            session.settle(is_working);
        }
        self.load_sheets();
        self.load_case_preview();
        self.load_run_preview();
        self.load_quality();
        self.load_healing();
        self.load_fleet();
        if !self.unsaved.is_saving_drafts() {
            self.save_drafts();
        }
        self.start_sync();
        self.ask_before_losing();
        let is_delayed = self.workers.wait().is_some_and(|wait| wait >= LONG_WAIT);
        self.needs_draw |= std::mem::replace(&mut self.is_delayed, is_delayed) != is_delayed;
    }

    /// Whether the tester's cursor stands for work on its case.
    fn is_working(&self) -> bool {
        self.screen == Screen::Run && self.session.as_ref().is_some_and(|s| s.following.is_none())
    }

    pub fn context(&self) -> Context {
        match self.overlay {
            Some(Overlay::Gallery(_)) => Context::Gallery,
            _ => Context::Screen(self.screen),
        }
    }

    /// Runs work off the loop. Its error becomes a refusal on screen.
    fn spawn<T: Send + 'static>(
        &mut self,
        lane: Lane,
        work: impl FnOnce(&Workspace) -> Result<T> + Send + 'static,
        then: impl FnOnce(&mut Self, T) + Send + 'static,
    ) {
        self.workers.spawn(lane, work, |app, result| app.conclude(result, then));
    }

    /// Like [`Self::spawn`], after all writes so far, for work on which later keys depend.
    fn hold_for<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&Workspace) -> Result<T> + Send + 'static,
        then: impl FnOnce(&mut Self, T) + Send + 'static,
    ) {
        self.holds += 1;
        self.workers.spawn(Lane::Ordered, work, |app, result| {
            app.holds -= 1;
            app.conclude(result, then);
        });
    }

    fn conclude<T>(&mut self, result: Result<T>, then: impl FnOnce(&mut Self, T)) {
        self.needs_draw = true;
        match result {
            Ok(value) => then(self, value),
            Err(error) => self.refuse(&error),
        }
    }

    fn inform(&mut self, text: impl Into<String>) {
        (self.notice, self.needs_draw) = (Some(text.into()), true);
    }

    /// Shows what a slow check finds, if anything.
    pub fn warn_later(&mut self, check: impl FnOnce() -> Option<String> + Send + 'static) {
        let show = |app: &mut Self, found: Option<String>| {
            found.into_iter().for_each(|text| app.warn(text))
        };
        self.spawn(Lane::Browsing, |_| Ok(check()), show);
    }

    pub fn warn(&mut self, text: impl Into<String>) {
        self.refusal = Some(Refusal { text: text.into(), since: Instant::now() });
        (self.notice, self.needs_draw) = (None, true);
    }

    pub fn refuse(&mut self, error: &Error) {
        crate::base::log::refusal(error);
        if self.effect == Some(Effect::Quit) {
            self.late_refusal = Some(error.clone());
        }
        self.warn(&error.message);
    }

    fn drop_read_notice(&mut self) {
        self.notice = None;
        self.refusal.take_if(|refusal| refusal.since.elapsed() > READING_TIME);
    }

    pub fn request(&mut self, effect: Effect) {
        if self.effect != Some(Effect::Quit) {
            self.effect = Some(effect);
            self.sync.save_time_spent();
            self.unsaved.retry_drafts();
        }
    }

    /// Quits where the tester cannot be asked anything.
    pub fn shut_down(&mut self) {
        self.unsaved.give_up();
        self.request(Effect::Quit);
    }

    /// Pending writes come first.
    pub fn due_effect(&self) -> Option<Effect> {
        let effect = self.effect.as_ref()?;
        let is_producing = self.workers.is_busy(Lane::Producing) && self.commands_running == 0;
        let must_wait =
            self.workers.is_busy(Lane::Ordered) || (*effect == Effect::Quit && is_producing);
        (!must_wait).then(|| effect.clone())
    }

    pub fn carry_on(&mut self) {
        (self.effect, self.needs_draw) = (None, true);
        self.take_input();
    }

    /// When the screen will change without any message.
    pub fn next_tick(&self) -> Option<Duration> {
        self.next_own_tick().into_iter().chain(self.fleet.next_tick(self.screen)).min()
    }

    fn next_own_tick(&self) -> Option<Duration> {
        // An agent that is killed announces nothing.
        let presence = (!self.board.agents.is_empty()).then_some(Duration::from_secs(2));
        let timer =
            self.running_timer().map(|shown| Duration::from_secs(shown.as_secs() + 1) - shown);
        let delay = self.workers.wait().and_then(|wait| LONG_WAIT.checked_sub(wait));
        [timer, presence, delay].into_iter().flatten().min()
    }

    pub fn tick(&mut self) {
        self.fleet.is_wanted |= self.fleet.under_way() > 0;
        self.needs_draw |= self.running_timer().is_some();
        self.sync.is_wanted |= !self.board.agents.is_empty();
    }

    fn running_timer(&self) -> Option<Duration> {
        let is_shown = self.is_working() && self.overlay.is_none();
        self.session.as_ref().filter(|session| is_shown && session.is_timing())?.timer()
    }

    #[cfg(test)]
    pub fn is_idle(&self) -> bool {
        let lanes = [Lane::Ordered, Lane::Reading, Lane::Browsing, Lane::Producing];
        !lanes.into_iter().any(|lane| self.workers.is_busy(lane))
    }
}

/// A move in a list of `len` rows.
fn stepped(index: usize, by: isize, len: usize) -> usize {
    index.saturating_add_signed(by).min(len.saturating_sub(1))
}
