//! Saving the drafts, and purging them along with all else that the tester has withdrawn.

use super::{App, Message};
use crate::base::error::Result;
use crate::manual::console_state::{self, DraftEdit};
use crate::setup::purge::{self, Purged};
use crate::tui::action::Action;
use crate::tui::worker::Lane;

impl App {
    pub(super) fn save_drafts(&mut self) {
        let Some(edits) = self.cx.drafts.begin_save() else { return };
        let attempted = edits.clone();
        self.cx.spawn_quietly(
            Lane::Ordered,
            move |ws| console_state::save_drafts(ws, ws.project().user_name(), &edits),
            |saved| Message::DraftsSaved(attempted, saved),
        );
    }

    pub(super) fn end_saving_drafts(&mut self, edits: Vec<DraftEdit>, saved: Result<()>) {
        if let Err(error) = &saved {
            self.cx.refuse(error);
        }
        self.cx.drafts.end_save(edits, saved);
    }

    pub(super) fn purge(&mut self) {
        if !self.cx.last_key.is_repeated {
            let why = "Undone notes and removed evidence will be gone for good";
            return self.cx.ask_twice(Action::Purge, why, "purges them");
        }
        // An undone note is also a draft, which must be in the store to be purged.
        self.save_drafts();
        self.cx.inform("Purging…");
        self.cx.hold_for(|_| Ok(Message::ReadyToPurge));
    }

    /// The writes before the key have been made by now.
    pub(super) fn begin_purge(&mut self) {
        let me = self.cx.me.clone();
        self.cx.spawn(self.cx.unless_shared(Lane::Holding), move |ws| {
            let purged = purge::purge(ws, &me)?;
            Ok(Message::Purged(purged, console_state::drafts(ws, ws.project().user_name())?))
        });
    }

    pub(super) fn tell_of_purge(&mut self, purged: &Purged, drafts: console_state::Drafts) {
        if !self.cx.drafts.has_unsaved() {
            self.cx.drafts.texts = drafts;
        }
        self.refresh();
        match purged.left.first() {
            Some(file) => self.cx.warn(format!("{purged}, but not {file}")),
            None => self.cx.inform(format!("{purged}.")),
        }
    }
}
