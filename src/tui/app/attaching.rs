//! Evidence: attaching it to a step, and looking at it.

use std::path::PathBuf;

use super::editor::{Offer, Pick, Spot};
use super::writing::name_of_spot;
use super::{App, Overlay, Purpose, stepped};
use crate::base::error::{Code, Result};
use crate::base::hash::ContentHash;
use crate::base::platform;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::evidence::{self, Preview};
use crate::manual::runs::{
    Attachment, AttemptRef, Change, EntryId, Evidence, Outcome, Recording, Run,
};
use crate::tui::action::Action;
use crate::tui::worker::Lane;

/// The evidence of one case, from all its attempts.
pub struct Gallery {
    pub entry: EntryId,
    pub index: usize,
    pub top: usize,
    pub preview: Option<(ContentHash, Result<Preview>)>,
}

impl Gallery {
    pub fn items<'a>(&self, run: &'a Run) -> Vec<(AttemptRef, &'a Attachment)> {
        let attempts = run.state(self.entry).attempts().zip(1..);
        let items = attempts.flat_map(|(attempt, number)| {
            let target = AttemptRef { entry: self.entry, attempt: number };
            attempt.attachments.iter().map(move |attachment| (target, attachment))
        });
        items.collect()
    }
}

impl App {
    pub(super) fn ask_evidence(&mut self) {
        if let Some((spot, _)) = self.spot() {
            self.ask_evidence_at(spot);
        }
    }

    pub(super) fn ask_evidence_at(&mut self, spot: Spot) {
        let Some(name) = self.session.as_ref().map(|session| name_of_spot(&session.run, spot))
        else {
            return;
        };
        let example = "choose, or drop a file, or type a path or !command";
        self.open_editor(Purpose::Evidence(spot), format!("Evidence for {name}"), example);
    }

    /// The failure that the tester has just left, until they begin on the next case.
    fn failure_just_left(&self) -> Option<(Spot, String)> {
        let run = &self.session.as_ref()?.run;
        let last = run.undoable(&self.me).find(|event| event.body.is_decision())?;
        let Change::Verdict(Recording { outcome: Outcome::Failed, targets, step, .. }) = &last.body
        else {
            return None;
        };
        let spot = Spot { run: run.id, target: *targets.last()?, step: *step };
        Some((spot, name_of_spot(run, spot)))
    }

    /// Always in this order, so that a gesture can be typed blind.
    pub(super) fn offer_evidence(&mut self, here: Spot) {
        let offer = |label: &str, pick| Offer { label: label.into(), detail: String::new(), pick };
        let left = self.failure_just_left().filter(|(spot, _)| spot.target != here.target);
        let mut offers = vec![
            offer("The image on the clipboard", Pick::Clipboard),
            offer("The newest screenshot", Pick::Screenshot),
        ];
        offers.extend(left.map(|(spot, name)| {
            offer(&format!("Evidence for your failure of {name} instead…"), Pick::Elsewhere(spot))
        }));
        self.set_offers(offers);
        let look = |ws: &Workspace| {
            let described = evidence::newest_screenshot(ws.project()).ok().map(|path| {
                let age = path.metadata().and_then(|file| file.modified()).ok();
                let age = age.and_then(|time| time.elapsed().ok()).map(text::duration);
                let age = age.and_then(|age| Some(format!(", {} old", age.split(' ').next()?)));
                format!(
                    "{}{}",
                    path.file_name().unwrap_or_default().display(),
                    age.unwrap_or_default()
                )
            });
            Ok(described.unwrap_or("none found".into()))
        };
        self.spawn(Lane::Reading, look, |app, detail| {
            let mut offers = app.editor.iter_mut().flat_map(|editor| &mut editor.offers);
            if let Some(offer) = offers.find(|offer| matches!(offer.pick, Pick::Screenshot)) {
                offer.detail = detail;
            }
        });
    }

    pub(super) fn attach(&mut self, spot: Spot, pick: Pick) {
        let command = match &pick {
            Pick::Text(text) => text.strip_prefix('!').and_then(text::non_blank),
            _ => None,
        };
        if let Some(command) = &command {
            self.inform(format!("Running {command}"));
        }
        let commands = usize::from(command.is_some());
        self.commands_running += commands;
        let fetch = move |ws: &Workspace| match (command, pick) {
            (Some(command), _) => evidence::from_command(ws, &command),
            (None, Pick::Text(path)) => evidence::from_typed_path(ws, &path),
            (None, Pick::Screenshot) => evidence::from_typed_path(
                ws,
                &evidence::newest_screenshot(ws.project())?.to_string_lossy(),
            ),
            (None, _) => evidence::from_clipboard(ws),
        };
        self.workers.spawn(Lane::Producing, fetch, move |app, evidence| {
            app.commands_running -= commands;
            app.conclude(evidence, |app, evidence| app.record_evidence(spot, evidence));
        });
    }

    fn record_evidence(&mut self, Spot { run, target, step }: Spot, evidence: Evidence) {
        let name = evidence.name.clone();
        if self.submit(run, Change::Attach { target, step, evidence }) {
            let [view, undo] =
                [Action::Evidence, Action::Undo].map(|action| self.keys.hint(action));
            self.inform(format!("Attached {name} · {view} shows it · {undo} undoes"));
        }
    }

    /// A dropped file is evidence; any other paste begins a note.
    pub(super) fn take_dropped(&mut self, text: String) {
        let Some((spot, _)) = self.spot() else { return };
        let look =
            move |ws: &Workspace| Ok((evidence::typed_path(ws.project(), &text).is_file(), text));
        self.hold_for(look, move |app, (is_file, text)| {
            if is_file {
                app.attach(spot, Pick::Text(text));
            } else {
                app.write_note();
                app.insert(&text);
            }
        });
    }

    /// An image that is dropped on a note is evidence for the same step.
    pub(super) fn paste_into_note(&mut self, spot: Spot, text: String) {
        let look = move |ws: &Workspace| {
            let path = evidence::typed_path(ws.project(), &text);
            Ok((image::ImageFormat::from_path(&path).is_ok() && path.is_file(), text))
        };
        self.hold_for(look, move |app, (is_image, text)| match is_image {
            true => app.attach(spot, Pick::Text(text)),
            false => app.insert(&text),
        });
    }

    pub(super) fn open_gallery(&mut self) {
        let Some(session) = self.at_work() else { return };
        let gallery = Gallery { entry: session.entry, index: usize::MAX, top: 0, preview: None };
        if gallery.items(&session.run).is_empty() {
            let attach = self.keys.hint(Action::Attach);
            return self.inform(format!("This case has no evidence · {attach} attaches some"));
        }
        self.overlay = Some(Overlay::Gallery(gallery));
        self.turn_gallery(0);
    }

    fn shown_evidence(&self) -> Option<(AttemptRef, Attachment)> {
        let Some(Overlay::Gallery(gallery)) = &self.overlay else { return None };
        let items = gallery.items(&self.session.as_ref()?.run);
        items.get(gallery.index).map(|(target, attachment)| (*target, (*attachment).clone()))
    }

    pub(super) fn turn_gallery(&mut self, by: isize) {
        if let (Some(Overlay::Gallery(gallery)), Some(session)) = (&mut self.overlay, &self.session)
        {
            gallery.index = stepped(gallery.index, by, gallery.items(&session.run).len());
            gallery.top = 0;
        }
        let Some((_, Attachment { evidence, .. })) = self.shown_evidence() else {
            self.overlay = None;
            return;
        };
        let look =
            move |ws: &Workspace| Ok((evidence.hash, evidence::preview(ws.project(), &evidence)));
        self.spawn(Lane::Reading, look, |app, preview| {
            if let Some(Overlay::Gallery(gallery)) = &mut app.overlay {
                gallery.preview = Some(preview);
            }
        });
    }

    pub(super) fn remove_shown_evidence(&mut self) {
        let Some((target, shown)) = self.shown_evidence() else { return };
        let Some(run) = self.session.as_ref().map(|session| session.run.id) else { return };
        if self.submit(run, Change::Detach { target, attachment: shown.event }) {
            self.inform(format!(
                "Removed {} · {} undoes",
                shown.evidence.name,
                self.keys.hint(Action::Undo)
            ));
            self.turn_gallery(0);
        }
    }

    pub(super) fn open_shown_evidence(&mut self) {
        if let Some((_, shown)) = self.shown_evidence() {
            self.open_outside(evidence::path(self.ws.project(), &shown.evidence));
        }
    }

    pub(super) fn open_outside(&mut self, file: PathBuf) {
        self.inform(format!("Opening {}", self.ws.project().relative(&file)));
        let open = move |_: &Workspace| match file.exists() {
            true => platform::open_outside(file.as_os_str()),
            false => Err(Code::FileNotFound.error(format!("{} is missing", file.display()))),
        };
        self.spawn(Lane::Browsing, open, |_, ()| {});
    }
}
