//! What every screen shares, and its only way to reach the shell and the other screens.

mod drafts;
mod field;
mod geometry;
mod pager;
mod reload;
mod request;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::tz::TimeZone;
use tokio::sync::mpsc::UnboundedSender;

pub use self::drafts::Drafts;
pub use self::field::{Field, FieldKind, Offer, Pick, Shortcut, completions};
pub use self::geometry::{Geometry, Hit, ListId, stepped};
pub use self::pager::{Pager, Paragraph};
pub use self::reload::Reload;
pub use self::request::{Effect, Request};
use super::action::Action;
use super::keymap::Keymap;
use super::routing::{Prompt, Routed};
use super::theme::Theme;
use super::worker::{Lane, Message, Outcome, Workers, catch_panic};
use crate::automated::fleet::linked;
use crate::base::actor::Actor;
use crate::base::error::{Code, Error, Result};
use crate::base::workspace::Workspace;
use crate::base::{log, platform};
use crate::manual::evidence;
pub use crate::manual::pairing::Screen as ScreenId;
use crate::manual::pairing::{Board, Console};
use crate::manual::runs::{Evidence, StartOptions};
use crate::team;

/// Keys typed sooner than this were typed before the refusal was read.
const READING_TIME: Duration = Duration::from_secs(4);

pub struct Refusal {
    pub text: String,
    since: Instant,
}

#[derive(Default)]
pub struct Notices {
    /// It stays until the next key.
    pub information: Option<String>,
    pub refusal: Option<Refusal>,
    /// An error that came while the console was closing, to be printed afterwards.
    pub late_refusal: Option<Error>,
}

impl Notices {
    pub fn drop_those_read(&mut self) {
        self.information = None;
        self.refusal.take_if(|refusal| refusal.since.elapsed() > READING_TIME);
    }
}

/// What the last key left open.
#[derive(Default)]
pub struct LastKey {
    /// The action that wants asking for twice.
    pub awaits_repeat: Option<Action>,
    /// Whether the action that is being performed was asked for twice.
    pub is_repeated: bool,
    /// Whether the tester is likely to go on by typing text.
    pub expects_typing: bool,
}

/// The newest results of the tests that the case on screen names.
#[derive(Clone, Default, PartialEq)]
pub struct AutomatedResults {
    pub references: Vec<String>,
    pub latest: Option<linked::Latest>,
}

pub struct Context {
    pub ws: Workspace,
    pub me: Actor,
    pub keys: Keymap,
    pub theme: Theme,
    pub zone: TimeZone,
    pub workers: Workers,

    /// Only the shell sets this; a screen sends [`Request::Show`].
    pub screen: ScreenId,
    /// Only the shell sets this; a screen sends [`Request::Effect`].
    pub effect: Option<Effect>,
    pub notices: Notices,
    pub last_key: LastKey,
    pub geometry: Geometry,
    pub needs_draw: bool,
    pub graphics: Option<super::graphics::Graphics>,
    /// Quitting asks first while any of the tester's commands are running.
    pub commands_running: usize,

    pub drafts: Drafts,
    /// This console's place among those who work on the project.
    pub seat: Option<Arc<Console>>,
    pub board: Board,
    /// There is one if the project is shared.
    pub team: Option<team::Overview>,
    pub run_options: StartOptions,
    pub automated: AutomatedResults,

    outbox: VecDeque<Routed>,
}

impl Context {
    pub fn new(
        ws: Workspace,
        keys: Keymap,
        theme: Theme,
        sender: UnboundedSender<Message>,
    ) -> Self {
        Self {
            me: Actor::human(ws.project().user_name()),
            workers: Workers::new(ws.clone(), sender),
            ws,
            keys,
            theme,
            zone: TimeZone::system(),
            screen: ScreenId::Suites,
            effect: None,
            notices: Notices::default(),
            last_key: LastKey::default(),
            geometry: Geometry::default(),
            needs_draw: false,
            graphics: None,
            commands_running: 0,
            drafts: Drafts::default(),
            seat: None,
            board: Board::default(),
            team: None,
            run_options: StartOptions::default(),
            automated: AutomatedResults::default(),
            outbox: VecDeque::new(),
        }
    }

    /// The shell delivers the message as soon as the sender returns, before any further key.
    pub fn send(&mut self, message: impl Into<Routed>) {
        self.outbox.push_back(message.into());
    }

    pub fn take_sent(&mut self) -> Option<Routed> {
        self.outbox.pop_front()
    }

    /// Runs work off the loop and delivers its message. Its error becomes a refusal on screen.
    pub fn spawn<M: Into<Routed>>(
        &mut self,
        lane: Lane,
        work: impl FnOnce(&Workspace) -> Result<M> + Send + 'static,
    ) {
        let work = move |ws: &Workspace| Outcome::Shown(catch_panic(|| work(ws)).map(Into::into));
        self.workers.spawn(lane, Box::new(work));
    }

    /// Runs work after all writes so far, and holds later keys until it is done.
    pub fn hold_for<M: Into<Routed>>(
        &mut self,
        work: impl FnOnce(&Workspace) -> Result<M> + Send + 'static,
    ) {
        self.spawn(Lane::Holding, work);
    }

    /// The lane for work that may wait for the team's server. There it gets a thread of its own, so
    /// that nothing waits behind it.
    pub fn unless_shared(&self, usual: Lane) -> Lane {
        match usual {
            _ if self.team.is_none() => usual,
            Lane::Reading => Lane::Browsing,
            _ => Lane::Producing,
        }
    }

    /// Delivers the result even if it is an error, and draws nothing by itself.
    pub fn spawn_quietly<T, M: Into<Routed>>(
        &mut self,
        lane: Lane,
        work: impl FnOnce(&Workspace) -> Result<T> + Send + 'static,
        to_message: impl FnOnce(Result<T>) -> M + Send + 'static,
    ) {
        let work =
            move |ws: &Workspace| Outcome::Quiet(to_message(catch_panic(|| work(ws))).into());
        self.workers.spawn(lane, Box::new(work));
    }

    pub fn inform(&mut self, text: impl Into<String>) {
        self.notices.information = Some(text.into());
        self.needs_draw = true;
    }

    pub fn warn(&mut self, text: impl Into<String>) {
        self.notices.refusal = Some(Refusal { text: text.into(), since: Instant::now() });
        self.notices.information = None;
        self.needs_draw = true;
    }

    pub fn refuse(&mut self, error: &Error) {
        log::refusal(error);
        if self.is_quitting() {
            self.notices.late_refusal = Some(error.clone());
        }
        match self.keys_that_help(error.code) {
            Some(keys) => self.warn(format!("{} · {keys}", error.message)),
            None => self.warn(&error.message),
        }
    }

    /// A feature says what to do about a refusal. The console adds the key for it.
    fn keys_that_help(&self, code: Code) -> Option<String> {
        let (action, effect) = match code {
            Code::ActiveRunExists => (Action::ShowHistory, "lists the runs"),
            Code::TestsPending => (Action::NextOpen, "goes to the next"),
            _ => return None,
        };
        Some(format!("{} {effect}", self.key(action)))
    }

    pub fn is_quitting(&self) -> bool {
        self.effect == Some(Effect::Quit)
    }

    /// Names the key for an action, for use in a sentence.
    pub fn key(&self, action: Action) -> String {
        self.keys.hint(action)
    }

    pub fn ask_twice(&mut self, action: Action, why: &str, result: &str) {
        self.last_key.awaits_repeat = Some(action);
        self.inform(format!("{why} · {} again {result}", self.key(action)));
    }

    pub fn ask(&mut self, field: Field) {
        self.send(Request::Ask(field));
    }

    pub fn ask_filter(&mut self, example: &'static str, query: &str) {
        let field = Field::new(Prompt::Filter, "Filter", "keep").kind(FieldKind::Filter);
        self.ask(field.example(example).typed(query));
    }

    /// A teammate's file is fetched first.
    pub fn open_evidence(&mut self, file: &Evidence) {
        let project = self.ws.project();
        self.inform(format!("Opening {}", project.relative(&evidence::path(project, file))));
        let file = file.clone();
        self.spawn(Lane::Browsing, move |ws| open(&evidence::local_path(ws.project(), &file)?));
    }

    /// Hands a file to the desktop's viewer.
    pub fn open_outside(&mut self, file: PathBuf) {
        self.inform(format!("Opening {}", self.ws.project().relative(&file)));
        self.spawn(Lane::Browsing, move |_| open(&file));
    }
}

fn open(file: &Path) -> Result<()> {
    if !file.exists() {
        return Err(Code::FileNotFound.error(format!("{} is missing", file.display())));
    }
    platform::open_outside(file.as_os_str())
}
