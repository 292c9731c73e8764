//! Who gets an action: first the overlay, then the screen, and last the shell.

use super::{App, Overlay};
use crate::base::platform::console;
use crate::tui::action::Action;
use crate::tui::context::Effect;
use crate::tui::routing::TABS;
use crate::tui::screens::{Move, Screen};

impl App {
    pub(super) fn perform(&mut self, action: Action) {
        let last_key = &mut self.cx.last_key;
        last_key.is_repeated = last_key.awaits_repeat.take() == Some(action);
        if action == Action::Back {
            return self.back();
        }
        last_key.expects_typing = action.opens_editor();
        self.cx.notices.drop_those_read();

        if let Some(tab) = TABS.iter().find(|tab| tab.action == action) {
            return self.show(tab.id);
        }
        if self.overlay.is_some() && self.perform_in_overlay(action) {
            return;
        }
        if !self.screens.get_mut(self.cx.screen).perform(&mut self.cx, action) {
            self.perform_anywhere(action);
        }
    }

    fn perform_anywhere(&mut self, action: Action) {
        let page = self.cx.geometry.page;
        match action {
            Action::Down => self.go(Move::Cursor(1)),
            Action::Up => self.go(Move::Cursor(-1)),
            Action::First => self.go(Move::List(isize::MIN)),
            Action::Last => self.go(Move::List(isize::MAX)),
            Action::PageDown => self.go(Move::Page(page)),
            Action::PageUp => self.go(Move::Page(-page)),

            // These concern runs, whichever screen is in sight.
            Action::Undo | Action::Activity | Action::Explore | Action::Merge => {
                self.screens.run.perform(&mut self.cx, action);
            }
            Action::Answer => self.write_to_agent(self.cx.board.questions.first().cloned()),
            Action::Message => self.write_to_agent(None),
            Action::Team => self.overlay = Some(Overlay::Team { top: 0 }),
            Action::Docs | Action::SearchDocs => self.ask_docs(),
            Action::Memory | Action::Forget => self.ask_memory(),
            Action::RunOptions => self.ask_run_options(),
            Action::Draft => self.open_unplaced_draft(),
            Action::Purge => self.purge(),
            Action::Connect => self.read_connecting(),
            Action::Palette => self.ask_command(),
            Action::Help => self.read_help(),
            Action::Redraw => self.request(Effect::Redraw),
            Action::Suspend if !console::CAN_SUSPEND => {
                self.cx.inform("This system suspends no program; open another tab instead");
            }
            Action::Suspend => self.request(Effect::Suspend),
            Action::Quit => self.quit(),
            Action::Links => self.ask_link(),
            _ => self.tell_of_dead_key(&self.cx.key(action)),
        }
    }

    pub(super) fn tell_of_dead_key(&mut self, key: &str) {
        let help = self.cx.key(Action::Help);
        self.cx.inform(format!("{key} does nothing here · {help} lists the keys"));
    }

    pub(super) fn go(&mut self, movement: Move) {
        self.screens.get_mut(self.cx.screen).go(&mut self.cx, movement);
    }

    /// Scrolls the main text, which is the overlay's while there is one.
    pub(super) fn scroll(&mut self, by: isize) {
        let top = match &mut self.overlay {
            Some(Overlay::Pager(pager)) => &mut pager.top,
            Some(Overlay::Gallery(gallery)) => &mut gallery.top,
            Some(Overlay::Team { top }) => top,
            None => return self.go(Move::Text(by)),
        };
        *top = self.cx.geometry.scrolled(*top, by);
    }

    /// Returns whether the overlay took the action. It never lets a verdict through.
    fn perform_in_overlay(&mut self, action: Action) -> bool {
        let page = self.cx.geometry.page;
        let is_gallery = matches!(self.overlay, Some(Overlay::Gallery(_)));
        match action {
            Action::Down if is_gallery => self.turn_gallery(1),
            Action::Up if is_gallery => self.turn_gallery(-1),
            Action::Open if is_gallery => self.open_shown_evidence(),
            Action::Undo if is_gallery => return false,
            Action::RemoveEvidence => self.remove_shown_evidence(),

            Action::Down => self.scroll(1),
            Action::Up => self.scroll(-1),
            Action::PageDown | Action::Step => self.scroll(page),
            Action::PageUp => self.scroll(-page),
            Action::First => self.scroll(isize::MIN),
            Action::Last => self.scroll(isize::MAX),
            Action::Open => self.open_pagers_file(),
            Action::Quit | Action::Help | Action::Team => self.overlay = None,

            _ if self.pager_awaits(action) => self.confirm_pager(action),
            Action::SearchDocs
            | Action::Answer
            | Action::ExportAudit
            | Action::Forget
            | Action::Redraw
            | Action::Suspend => return false,
            _ => {
                let back = self.cx.key(Action::Back);
                self.cx.inform(format!(
                    "{} does nothing here · {back} goes back",
                    self.cx.key(action)
                ));
            }
        }
        true
    }

    pub(super) fn pager_awaits(&self, action: Action) -> bool {
        let Some(Overlay::Pager(pager)) = &self.overlay else { return false };
        pager.action == Some(action) && pager.on_action.is_some()
    }

    fn confirm_pager(&mut self, action: Action) {
        if action == Action::Forget && !self.cx.last_key.is_repeated {
            return self.cx.ask_twice(action, "This cannot be undone", "deletes it");
        }
        if let Some(Overlay::Pager(pager)) = self.overlay.take()
            && let Some(message) = pager.on_action
        {
            self.cx.send(*message);
        }
    }

    fn open_pagers_file(&mut self) {
        if let Some(Overlay::Pager(pager)) = &self.overlay
            && let Some(path) = &pager.file
        {
            self.request(Effect::Edit(self.cx.ws.project().root().join(path)));
        }
    }

    /// Goes back by one layer.
    fn back(&mut self) {
        if self.overlay.take().is_some() {
            return;
        }
        let screen = self.screens.get_mut(self.cx.screen);
        self.cx.notices.information = None;
        let had_refusal = self.cx.notices.refusal.take().is_some();
        let had_own_refusal = screen.dismiss_refusal();
        if !had_refusal && !had_own_refusal {
            screen.perform(&mut self.cx, Action::Back);
        }
    }
}
