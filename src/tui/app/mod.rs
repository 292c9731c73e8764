//! The shell around the screens: it routes messages, holds keys, and owns the editor and overlays.

mod agent;
mod commands;
mod delivery;
mod docs;
mod drafts;
mod editor;
mod gallery;
mod help;
mod input;
mod linked;
mod links;
mod memory;
mod messages;
mod prompts;
mod quitting;
mod sync;
mod view;

use std::collections::VecDeque;
use std::time::Duration;

use crossterm::event::Event;
use tokio::sync::mpsc::UnboundedSender;

use self::editor::Editor;
use self::gallery::Gallery;
use self::linked::LinkedTests;
pub use self::messages::{Message, Prompt};
use self::quitting::Quitting;
use self::sync::Sync;
use super::action::KeyContext;
use super::context::{Context, Effect, Pager, Request, ScreenId};
use super::keymap::Keymap;
use super::routing::{Screens, TABS};
use super::screens::{Happening, Screen};
use super::theme::Theme;
use super::worker::{self, Lane, Outcome};
use crate::base::workspace::Workspace;

/// A wait for the store that is worth telling of.
const LONG_WAIT: Duration = Duration::from_millis(500);
/// An agent that is killed announces nothing, so the console looks this often.
const PRESENCE_CHECK: Duration = Duration::from_secs(2);

enum Overlay {
    Pager(Pager),
    Gallery(Gallery),
    Team { top: usize },
}

pub struct App {
    pub cx: Context,
    pub screens: Screens,
    pub editor: Option<Editor>,
    overlay: Option<Overlay>,
    /// Keys that wait for what an earlier key asked for, such as a run to start.
    held: VecDeque<Event>,

    sync: Sync,
    linked: LinkedTests,
    quitting: Quitting,

    pub http_url: Option<String>,
    /// A terminal that shrank and grew back has its old size, but not its old contents.
    pub was_resized: bool,
    /// It is unset until it is known which screen to show.
    is_ready: bool,
    /// Whether the store keeps the console waiting.
    is_delayed: bool,
}

impl App {
    pub fn new(
        ws: Workspace,
        keys: Keymap,
        theme: Theme,
        sender: UnboundedSender<worker::Message>,
    ) -> Self {
        let mut app = Self {
            cx: Context::new(ws, keys, theme, sender),
            screens: Screens::default(),
            editor: None,
            overlay: None,
            held: VecDeque::new(),
            sync: Sync::default(),
            linked: LinkedTests::default(),
            quitting: Quitting::default(),
            http_url: None,
            was_resized: false,
            is_ready: false,
            is_delayed: false,
        };
        app.join_and_resume();
        app.tell_screens(Happening::Started);
        app
    }

    /// Shows what a slow check finds, if anything.
    pub fn warn_later(&mut self, check: impl FnOnce() -> Option<String> + Send + 'static) {
        self.cx.spawn(Lane::Browsing, |_| Ok(check().map(Request::Warn)));
    }

    pub fn handle(&mut self, message: worker::Message) {
        match message {
            worker::Message::Input(event) => self.held.push_back(event),
            worker::Message::InputClosed => self.shut_down(),
            worker::Message::FilesChanged => {
                self.tell_screens(Happening::FilesChanged);
                self.cx.spawn(Lane::Reading, |ws| ws.project().check_settings());
            }
            worker::Message::StoreChanged => self.refresh(),
            worker::Message::Done(lane, outcome) => self.take_outcome(lane, outcome),
        }
        self.deliver();
        self.take_input();
    }

    fn take_outcome(&mut self, lane: Lane, outcome: Outcome) {
        self.cx.workers.finished(lane);
        self.cx.needs_draw |= matches!(outcome, Outcome::Shown(_));
        match outcome {
            Outcome::Shown(Ok(message)) | Outcome::Quiet(message) => self.cx.send(message),
            Outcome::Shown(Err(error)) => self.cx.refuse(&error),
        }
    }

    fn take_input(&mut self) {
        while !self.is_holding() {
            self.catch_typing();
            let Some(event) = self.held.pop_front() else { return };
            self.on_input(event);
            self.deliver();
        }
    }

    fn is_holding(&self) -> bool {
        self.cx.workers.is_busy(Lane::Holding)
            || self.cx.effect.is_some()
            || self.screen().is_loading()
    }

    /// Runs once for a batch of messages, and asks for whatever the screens lack.
    pub fn settle(&mut self) {
        for tab in TABS {
            self.screens.get_mut(tab.id).settle(&mut self.cx);
        }
        self.deliver();
        self.load_linked_tests();
        if !self.cx.drafts.is_saving() {
            self.save_drafts();
        }
        self.start_sync();
        self.ask_before_losing();

        let is_delayed = self.cx.workers.wait().is_some_and(|wait| wait >= LONG_WAIT);
        self.cx.needs_draw |= self.is_delayed != is_delayed;
        self.is_delayed = is_delayed;
    }

    fn screen(&self) -> &dyn Screen {
        self.screens.get(self.cx.screen)
    }

    fn show(&mut self, screen: ScreenId) {
        self.cx.screen = screen;
        self.overlay = None;
        self.screens.get_mut(screen).notice(&mut self.cx, Happening::Entered);
    }

    fn tell_screens(&mut self, happening: Happening) {
        for tab in TABS {
            self.screens.get_mut(tab.id).notice(&mut self.cx, happening);
        }
    }

    fn refresh(&mut self) {
        self.sync.is_wanted = true;
        self.linked.is_stale = true;
        self.tell_screens(Happening::StoreChanged);
    }

    fn key_context(&self) -> KeyContext {
        match self.overlay {
            Some(Overlay::Gallery(_)) => KeyContext::Gallery,
            _ => self.screen().own_keys().unwrap_or(KeyContext::Screen(self.cx.screen)),
        }
    }

    pub fn request(&mut self, effect: Effect) {
        if !self.cx.is_quitting() {
            self.cx.effect = Some(effect);
            self.sync.save_time_spent();
            self.cx.drafts.error = None;
        }
    }

    /// Gives the effect that was requested, once the writes before it are done.
    pub fn due_effect(&self) -> Option<Effect> {
        let cx = &self.cx;
        let effect = cx.effect.as_ref()?;
        let is_producing = (cx.workers.is_busy(Lane::Producing) && cx.commands_running == 0)
            || cx.workers.is_busy(Lane::Window);
        let must_wait = cx.workers.has_ordered_work() || (cx.is_quitting() && is_producing);
        (!must_wait).then(|| effect.clone())
    }

    pub fn carry_on(&mut self) {
        self.cx.effect = None;
        self.cx.needs_draw = true;
        self.take_input();
    }

    /// Says when the screen will change without any message.
    pub fn next_tick(&self) -> Option<Duration> {
        let presence = (!self.cx.board.agents.is_empty()).then_some(PRESENCE_CHECK);
        let delay = self.cx.workers.wait().and_then(|wait| LONG_WAIT.checked_sub(wait));
        let timer =
            self.running_timer().map(|shown| Duration::from_secs(shown.as_secs() + 1) - shown);
        let screens = TABS.iter().map(|tab| self.screens.get(tab.id).next_tick(&self.cx));
        screens.chain([timer, presence, delay]).flatten().min()
    }

    pub fn tick(&mut self) {
        self.tell_screens(Happening::Tick);
        self.cx.needs_draw |= self.running_timer().is_some();
        self.sync.is_wanted |= !self.cx.board.agents.is_empty();
    }

    /// A timer that an overlay covers needs no drawing.
    fn running_timer(&self) -> Option<Duration> {
        self.screens.run.running_timer(&self.cx).filter(|_| self.overlay.is_none())
    }
}
