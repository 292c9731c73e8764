//! The overlay that shows a case's evidence, one file at a time.

use image::RgbImage;
use ratatui::layout::Rect;

use super::{App, Message, Overlay};
use crate::base::error::Result;
use crate::base::hash::ContentHash;
use crate::manual::evidence::{self, Preview};
use crate::manual::runs::{Attachment, AttemptRef, Change, EntryId, Run};
use crate::tui::action::Action;
use crate::tui::context::stepped;
use crate::tui::worker::Lane;

const SIDE_IN_BLOCKS: u32 = 400;
const SIDE_IN_GRAPHICS: u32 = 1600;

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
    pub(super) fn open_gallery(&mut self, entry: EntryId) {
        let Some(session) = self.screens.run.session() else { return };
        let gallery = Gallery { entry, index: usize::MAX, top: 0, preview: None };
        if gallery.items(&session.run).is_empty() {
            let attach = self.cx.key(Action::Attach);
            return self.cx.inform(format!("This case has no evidence · {attach} attaches some"));
        }
        self.overlay = Some(Overlay::Gallery(gallery));
        self.turn_gallery(0);
    }

    fn shown_evidence(&self) -> Option<(AttemptRef, Attachment)> {
        let Some(Overlay::Gallery(gallery)) = &self.overlay else { return None };
        let items = gallery.items(&self.screens.run.session()?.run);
        items.get(gallery.index).map(|(target, attachment)| (*target, (*attachment).clone()))
    }

    pub(super) fn turn_gallery(&mut self, by: isize) {
        if let Some(Overlay::Gallery(gallery)) = &mut self.overlay
            && let Some(session) = self.screens.run.session()
        {
            gallery.index = stepped(gallery.index, by, gallery.items(&session.run).len());
            gallery.top = 0;
        }
        let Some((_, Attachment { evidence, .. })) = self.shown_evidence() else {
            self.overlay = None;
            return;
        };
        let side = if self.cx.graphics.is_some() { SIDE_IN_GRAPHICS } else { SIDE_IN_BLOCKS };
        self.cx.spawn(self.cx.unless_shared(Lane::Reading), move |ws| {
            Ok(Message::EvidencePreview(
                evidence.hash,
                evidence::preview_within(ws.project(), &evidence, side),
            ))
        });
    }

    /// The picture for which the last frame has left room.
    pub fn picture(&self) -> Option<(Rect, ContentHash, &RgbImage)> {
        match &self.overlay {
            Some(Overlay::Gallery(Gallery {
                preview: Some((hash, Ok(Preview::Image(image)))),
                ..
            })) => Some((self.cx.geometry.picture?, *hash, image)),
            _ => None,
        }
    }

    pub(super) fn remove_shown_evidence(&mut self) {
        let Some((target, shown)) = self.shown_evidence() else { return };
        let Some(run) = self.screens.run.run_id() else { return };
        let change = Change::Detach { target, attachment: shown.event };
        if self.screens.run.submit(&mut self.cx, run, change) {
            let undo = self.cx.key(Action::Undo);
            self.cx.inform(format!("Removed {} · {undo} undoes", shown.evidence.name));
            self.turn_gallery(0);
        }
    }

    pub(super) fn open_shown_evidence(&mut self) {
        if let Some((_, shown)) = self.shown_evidence() {
            self.cx.open_evidence(&shown.evidence);
        }
    }
}
