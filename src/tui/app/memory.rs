//! Browsing and deleting what agents have stored.

use super::{App, Message, Prompt};
use crate::services::knowledge::inventory::{self, Item};
use crate::tui::action::Action;
use crate::tui::context::{Field, FieldKind, Offer, Pager, Paragraph, Request};
use crate::tui::theme::Role;

const LISTED: u32 = 200;

fn search_field() -> Field {
    Field::new(Prompt::Memory, "What agents have stored", "choose")
        .kind(FieldKind::Search)
        .example("words in a key or a value")
}

impl App {
    pub(super) fn ask_memory(&mut self) {
        self.open_editor(search_field());
    }

    /// Keys wait for the list, so that Enter takes what was searched for.
    pub(super) fn search_memory(&mut self, words: String) {
        self.cx.hold_for(move |ws| inventory::browse(ws, &words, LISTED).map(Message::MemoryFound));
    }

    pub(super) fn offer_stored(&mut self, items: Vec<Item>) {
        let offer = |item: Item| {
            let detail = format!("{} {}", item.by.as_deref().unwrap_or_default(), item.id);
            Offer { detail, ..Offer::sending(item.title.clone(), Message::ReadStored(item)) }
        };
        self.set_offers(items.into_iter().map(offer).collect());
    }

    pub(super) fn read_stored(&mut self, item: Item) {
        let rows = [Paragraph::new("", Role::Text, format!("{:#}", item.content))];
        let pager = Pager::new(format!("{} {}", item.id, item.title), rows);
        self.read(pager.confirming(Action::Forget, Message::DeleteStored(item.id)));
    }

    pub(super) fn delete_stored(&mut self, id: String) {
        self.cx.hold_for(move |ws| {
            inventory::delete(ws, &[id])?;
            Ok(Request::Ask(search_field()))
        });
    }
}
