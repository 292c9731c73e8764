//! Browsing and deleting what agents have stored.

use super::editor::{Offer, Pick};
use super::reading::{Pager, Paragraph, Topic};
use super::{App, Overlay, Purpose};
use crate::services::knowledge::inventory::{self, Item};
use crate::tui::action::Action;
use crate::tui::theme::Role;

const LISTED: u32 = 200;

impl App {
    pub(super) fn ask_memory(&mut self) {
        self.open_editor(Purpose::Memory, "What agents have stored", "words in a key or a value");
    }

    /// Keys wait for the list, so that Enter takes what was searched for.
    pub(super) fn search_memory(&mut self, words: String) {
        self.hold_for(
            move |ws| inventory::browse(ws, &words, LISTED),
            |app, items| {
                let offer = |item: Item| Offer {
                    label: item.title.clone(),
                    detail: format!("{} {}", item.by.as_deref().unwrap_or_default(), item.id),
                    pick: Pick::Stored(item),
                };
                app.set_offers(items.into_iter().map(offer).collect());
            },
        );
    }

    pub(super) fn read_stored(&mut self, item: Item) {
        let rows = [Paragraph::new("", Role::Text, format!("{:#}", item.content))];
        let pager = Pager::new(format!("{} {}", item.id, item.title), rows);
        let topic = Some(Topic::Stored(item.id));
        self.overlay = Some(Overlay::Pager(Pager { topic, action: Some(Action::Forget), ..pager }));
    }

    pub(super) fn forget(&mut self, is_repeated: bool) {
        let Some(Overlay::Pager(Pager { topic: Some(Topic::Stored(id)), .. })) = &self.overlay
        else {
            return self.ask_memory();
        };
        let ids = [id.clone()];
        if !is_repeated {
            return self.ask_twice(Action::Forget, "This cannot be undone", "deletes it");
        }
        self.overlay = None;
        self.hold_for(move |ws| inventory::delete(ws, &ids), |app, ()| app.ask_memory());
    }
}
