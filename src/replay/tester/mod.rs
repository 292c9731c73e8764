//! The tester's browser window: it records what they do, and replays steps for them.

mod offering;
mod replaying;
mod saving;
mod transcript;

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde_json::json;

pub use self::offering::Offer;
pub use self::replaying::{HandedOver, replay};
use self::saving::Saving;
use self::transcript::Transcript;
use super::application::Application;
use super::browser::{Browser, retry};
use super::outline::{self, Line};
use super::proof::{Proof, last_pass};
use super::script::Script;
use crate::base::actor::Actor;
use crate::base::error::Result;
use crate::base::store::Durability;
use crate::base::workspace::Workspace;
use crate::manual::runs::{self, AttemptRef, Outcome, Run};

const CALM: Duration = Duration::from_millis(60);
const LOOKING_TIME: Duration = Duration::from_secs(2);

#[derive(Default)]
struct Desk(Mutex<Option<Window>>);

struct Window {
    browser: Browser,
    home: String,
    /// The page when the last step ended, and its address.
    before: (Vec<Line>, String),
    typed_secrets: Vec<String>,
    /// The step that was replayed last, if the tester has yet to judge it.
    replayed: Option<(AttemptRef, usize)>,
    /// The application's errors in that step.
    faults: Vec<String>,
}

/// The moment at which a tester has judged a step, or a whole case from that step on.
pub struct Judged {
    pub run: Run,
    pub target: AttemptRef,
    pub step: usize,
    pub outcome: Outcome,
    pub ends_case: bool,
    pub by: Actor,
    pub at: Instant,
}

pub enum Recorded {
    /// The tester has closed the window, and nothing was done in it.
    WindowClosed,
    Saved(Option<Box<Offer>>),
    Manual(String),
}

fn at_desk<T>(ws: &Workspace, work: impl FnOnce(&mut Option<Window>) -> Result<T>) -> Result<T> {
    work(&mut ws.memory::<Desk>().0.lock().unwrap_or_else(PoisonError::into_inner))
}

/// What the browser notes is not the tester's to undo, so it has an actor of its own.
fn witness() -> Actor {
    Actor::runner("browser")
}

/// Opens the application, or brings its window to the front.
pub fn open(ws: &Workspace, run: &Run) -> Result<()> {
    at_desk(ws, |desk| {
        window(ws, run, desk)?.browser.on_tab("Page.bringToFront", json!({})).map(drop)
    })
}

pub fn close(ws: &Workspace) {
    if let Ok(mut desk) = ws.memory::<Desk>().0.try_lock() {
        desk.take();
    }
}

fn window<'a>(ws: &Workspace, run: &Run, desk: &'a mut Option<Window>) -> Result<&'a mut Window> {
    let application = Application::of_run(ws.project(), run)?;
    let is_usable =
        |window: &Window| window.browser.tab().is_ok() && window.home == application.home;
    if let Some(open) = desk.take().filter(is_usable) {
        return Ok(desk.insert(open));
    }
    let browser = Browser::with_window(ws.project(), &application.origins)?;
    browser.goto(&application.home)?;
    let mut window = Window {
        browser,
        home: application.home,
        before: Default::default(),
        typed_secrets: Vec::new(),
        replayed: None,
        faults: Vec::new(),
    };
    window.begin_step();
    window.browser.tracker().reports.clear();
    Ok(desk.insert(window))
}

impl Window {
    /// A page that shows a dialog answers nothing.
    fn is_visible(&self) -> bool {
        self.browser.tab().is_ok() && !self.browser.tracker().is_dialog_open
    }

    fn begin_step(&mut self) {
        let browser = &self.browser;
        let look = || {
            browser.settle(CALM)?;
            Ok((outline::of(&browser.views()?), browser.url()?))
        };
        self.before =
            self.is_visible().then(|| retry(LOOKING_TIME, look).ok()).flatten().unwrap_or_default();
    }
}

/// Gives the step its evidence and its recording, from what was done before it was judged.
pub fn record(ws: &Workspace, judged: &Judged) -> Result<Recorded> {
    at_desk(ws, |desk| {
        let Some(window) = desk else { return Ok(Recorded::WindowClosed) };
        let mut tracker = window.browser.tracker();
        let count = tracker.reports.partition_point(|report| report.at <= judged.at);
        let reports: Vec<_> = tracker.reports.drain(..count).collect();
        drop(tracker);
        if reports.is_empty() && window.browser.has_ended() {
            *desk = None;
            return Ok(Recorded::WindowClosed);
        }
        if matches!(judged.outcome, Outcome::Skipped) {
            window.begin_step();
            return Ok(Recorded::Saved(None));
        }
        let Judged { run, target, step, .. } = judged;
        let script = Script::of(ws, run, run.entry(target.entry))?;
        let mut transcript = Transcript::of(ws, &script, *step, reports);
        window.typed_secrets.append(&mut transcript.typed_secrets);
        let is_idle = transcript.part.actions.is_empty();
        transcript.was_replayed = window.replayed.take() == Some((*target, *step)) && is_idle;
        transcript.part.known_errors = window.browser.tracker().faults();
        transcript.part.dialogs = std::mem::take(&mut window.browser.tracker().dialog_texts);
        transcript.part.known_errors.append(&mut window.faults);
        // The tester may be doing the next step already, so the page is looked at first.
        let before = std::mem::take(&mut window.before);
        window.begin_step();

        if !transcript.was_replayed {
            let last_pass = last_pass(ws, run, target.entry)?;
            let is_visible = window.is_visible();
            let mut proof =
                Proof::take(ws, &window.browser, &script, *step, last_pass.as_ref(), is_visible)?;
            proof.observation.actions = transcript.told(&script);
            proof.hide(&window.typed_secrets);
            runs::transact(ws, run.id, Durability::Record, |tx| {
                proof.record(tx, &witness(), *target, *step)
            })?;
        }
        Saving { ws, window, script: &script, judged, before }.save(transcript)
    })
}
