//! The links and images of the case on screen. None is opened until the tester chooses it.

use super::{App, Message, Prompt};
use crate::base::error::refuse;
use crate::base::platform;
use crate::manual::cases::images;
use crate::services::formats::markup::{self, Link};
use crate::tui::context::{Field, Offer};
use crate::tui::worker::Lane;

impl App {
    pub(super) fn ask_link(&mut self) {
        if self.links_like("").is_empty() {
            return self.cx.inform("The case has no links or images.");
        }
        self.open_editor(Field::new(Prompt::Link, "Links and images", "open"));
    }

    pub(super) fn links_like(&self, typed: &str) -> Vec<Offer> {
        let Some(case) = self.screen().shown_case() else { return Vec::new() };
        let offer = |Link { label, address, is_image }| {
            let shown = format!("{}{address}", if is_image { "image " } else { "" });
            let message = Message::OpenLink { case_path: case.path.clone(), address };
            Offer {
                detail: crate::base::text::shortened(&label, 24),
                ..Offer::sending(shown, message)
            }
        };
        let is_like = |link: &Link| {
            format!("{} {}", link.label, link.address)
                .to_lowercase()
                .contains(&typed.to_lowercase())
        };
        case.texts().flat_map(markup::links).filter(is_like).map(offer).collect()
    }

    pub(super) fn open_link(&mut self, case_path: String, address: String) {
        self.cx.inform(format!("Opening {address}"));
        self.cx.spawn(Lane::Browsing, move |ws| {
            if markup::is_web_address(&address) {
                return platform::open_outside(address.as_ref());
            }
            let Some(path) = images::local_path(&address) else {
                refuse!(NotAllowed, "{address} is neither on the web nor beside the case");
            };
            platform::open_outside(images::read(ws.project(), &case_path, &path)?.file.as_os_str())
        });
    }
}
