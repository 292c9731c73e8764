//! Keeping the suggestions, and the preview of one of them, up to date.

use super::messages::{Loaded, Message};
use super::preview::Preview;
use super::state::Healing;
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::healing;
use crate::tui::context::{Context, ScreenId};
use crate::tui::worker::Lane;

impl Healing {
    pub(super) fn load(&mut self, cx: &mut Context) {
        // Busy agents must not keep the console from closing.
        if cx.effect.is_some() || !self.reload.begin() {
            return;
        }
        let is_in_sight = cx.screen == ScreenId::Healing;
        let read = move |ws: &Workspace| {
            if is_in_sight {
                healing::list(ws).map(Loaded::All)
            } else {
                healing::count_pending(ws).map(Loaded::Pending)
            }
        };
        cx.spawn_quietly(Lane::Ordered, read, Message::Loaded);
    }

    pub(super) fn take_loaded(&mut self, cx: &mut Context, loaded: Result<Loaded>) {
        self.reload.end();
        match loaded {
            Ok(Loaded::Pending(count)) => {
                cx.needs_draw |= self.pending != count;
                self.pending = count;
            }
            Ok(Loaded::All(all)) if self.is_loaded && all == self.all => {}
            Ok(Loaded::All(all)) => {
                self.set(all, None);
                cx.needs_draw = true;
            }
            Err(error) => {
                self.is_loaded = true;
                cx.refuse(&error);
            }
        }
    }

    pub(super) fn load_preview(&mut self, cx: &mut Context) {
        // A held key passes many rows; only the one that it stops on needs loading.
        let lane = cx.unless_shared(Lane::Reading);
        if cx.screen != ScreenId::Healing || cx.workers.is_busy(lane) {
            return;
        }
        let wanted = self.current().filter(|&current| self.previewed.as_ref() != Some(current));
        let Some(suggestion) = wanted.cloned() else { return };
        self.previewed = Some(suggestion.clone());
        cx.spawn(lane, move |ws| Ok(Message::Preview(Preview::load(ws, &suggestion))));
    }
}
