//! Attaching evidence to a step.

use std::path::Path;

use super::messages::{EvidenceSource, Message, Prompt, Spot};
use super::state::RunScreen;
use crate::base::actor::Actor;
use crate::base::error::Result;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::evidence;
use crate::manual::runs::{Change, Evidence, Outcome, Recording};
use crate::tui::action::Action;
use crate::tui::context::{Context, Field, Offer, Request};
use crate::tui::routing::Routed;
use crate::tui::worker::Lane;

const NEWEST_SCREENSHOT: &str = "The newest screenshot";

/// Gives words such as `shot.png, 2m old`.
fn describe_file(path: &Path) -> String {
    let modified = path.metadata().and_then(|file| file.modified()).ok();
    let age = modified.and_then(|time| time.elapsed().ok()).map(text::duration);
    let age = age.and_then(|age| Some(format!(", {} old", age.split(' ').next()?)));
    format!("{}{}", path.file_name().unwrap_or_default().display(), age.unwrap_or_default())
}

/// A typed answer is a command if it begins with `!`, and else a path.
pub fn typed_source(typed: String) -> EvidenceSource {
    match typed.strip_prefix('!').and_then(text::non_blank) {
        Some(command) => EvidenceSource::Command(command),
        None => EvidenceSource::Path(typed),
    }
}

pub fn attach(cx: &mut Context, spot: Spot, source: EvidenceSource) {
    let was_command = matches!(source, EvidenceSource::Command(_));
    if let EvidenceSource::Command(command) = &source {
        cx.inform(format!("Running {command}"));
        cx.commands_running += 1;
    }

    let fetch = move |ws: &Workspace| match source {
        EvidenceSource::Command(command) => evidence::from_command(ws, &command),
        EvidenceSource::Path(path) => evidence::from_typed_path(ws, &path),
        EvidenceSource::NewestScreenshot => {
            let path = evidence::newest_screenshot(ws.project())?;
            evidence::from_typed_path(ws, &path.to_string_lossy())
        }
        EvidenceSource::Clipboard => evidence::from_clipboard(ws),
    };
    cx.spawn_quietly(Lane::Producing, fetch, move |evidence| Message::Fetched {
        spot,
        was_command,
        evidence,
    });
}

/// An image that is dropped on a note is evidence for the same step.
pub fn paste_into_note(cx: &mut Context, spot: Spot, text: String) {
    cx.hold_for(move |ws| -> Result<Routed> {
        let path = evidence::typed_path(ws.project(), &text);
        if image::ImageFormat::from_path(&path).is_ok() && path.is_file() {
            Ok(Message::Attach(spot, EvidenceSource::Path(text)).into())
        } else {
            Ok(Request::Insert(text).into())
        }
    });
}

impl RunScreen {
    pub(super) fn ask_evidence(&mut self, cx: &mut Context) {
        if let Some(spot) = self.spot() {
            self.ask_evidence_at(cx, spot);
        }
    }

    pub(super) fn ask_evidence_at(&self, cx: &mut Context, spot: Spot) {
        let Some(session) = &self.session else { return };
        let title = format!("Evidence for {}", spot.name(&session.run));
        let field = Field::new(Prompt::Evidence(spot), title, "attach");
        cx.ask(field.example("choose, or drop a file, or type a path or !command"));
    }

    /// Finds the failure that the tester has just left, until they begin on the next case.
    fn failure_just_left(&self, me: &Actor) -> Option<(Spot, String)> {
        let run = &self.session()?.run;
        let last = run.undoable(me).find(|event| event.body.is_decision())?;
        let Change::Verdict(Recording { outcome: Outcome::Failed, targets, step, .. }) = &last.body
        else {
            return None;
        };
        let spot = Spot { run: run.id, target: *targets.last()?, step: *step };
        Some((spot, spot.name(run)))
    }

    /// The order never changes, so that the keys can be typed blind.
    pub(super) fn offer_evidence(&self, cx: &mut Context, here: Spot) -> Vec<Offer> {
        cx.spawn(Lane::Reading, |ws| {
            let newest = evidence::newest_screenshot(ws.project());
            let detail = newest.map_or("none found".into(), |path| describe_file(&path));
            Ok(Request::DescribeOffer { label: NEWEST_SCREENSHOT, detail })
        });

        let offer = |label, source| Offer::sending(label, Message::Attach(here, source));
        let mut offers = vec![
            offer("The image on the clipboard", EvidenceSource::Clipboard),
            offer(NEWEST_SCREENSHOT, EvidenceSource::NewestScreenshot),
        ];
        if let Some((spot, name)) = self.failure_just_left(&cx.me)
            && spot.target != here.target
        {
            let label = format!("Evidence for your failure of {name} instead…");
            offers.push(Offer::sending(label, Message::AskEvidence(spot)));
        }
        offers
    }

    pub(super) fn record_evidence(
        &mut self,
        cx: &mut Context,
        spot: Spot,
        fetched: Result<Evidence>,
    ) {
        let evidence = match fetched {
            Ok(evidence) => evidence,
            Err(error) => return cx.refuse(&error),
        };
        let name = evidence.name.clone();
        let Spot { run, target, step } = spot;
        if self.submit(cx, run, Change::Attach { target, step, evidence }) {
            let view = cx.key(Action::Evidence);
            let undo = cx.key(Action::Undo);
            cx.inform(format!("Attached {name} · {view} shows it · {undo} undoes"));
        }
    }

    /// A dropped file is evidence; any other paste begins a note.
    pub fn take_dropped(&mut self, cx: &mut Context, text: String) {
        let Some(spot) = self.spot() else { return };
        cx.hold_for(move |ws| {
            if evidence::typed_path(ws.project(), &text).is_file() {
                Ok(Message::Attach(spot, EvidenceSource::Path(text)))
            } else {
                Ok(Message::Pasted(text))
            }
        });
    }
}
