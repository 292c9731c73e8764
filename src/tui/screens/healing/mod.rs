//! The Healing screen: reviewing what the healer suggests.

mod actions;
mod loading;
mod messages;
mod preview;
mod state;
mod suggestion_view;
mod view;

use ratatui::layout::Rect;

use self::messages::Decision;
pub use self::messages::{Message, Prompt};
pub use self::state::Healing;
use crate::tui::action::Action;
use crate::tui::context::{Context, Offer};
use crate::tui::screens::{Happening, Move, Screen};
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::hints::Hints;
use crate::tui::widgets::lines::Spans;

impl Screen for Healing {
    type Message = Message;
    type Prompt = Prompt;

    fn perform(&mut self, cx: &mut Context, action: Action) -> bool {
        match action {
            Action::Approve => self.decide(cx, Decision::Approve),
            Action::Dismiss => self.decide(cx, Decision::Reject),
            Action::ChangeSelector => self.change_selector(cx),
            Action::Verify => self.rerun(cx),
            Action::Screenshot => self.open_image(cx),
            Action::Undo => self.undo(cx),
            Action::Select => self.select(),
            Action::SelectAll => {
                if !self.select_safe() && self.pending > 0 {
                    cx.inform("None is safe to approve unread. Look at each one.");
                }
            }
            Action::Filter => cx.ask_filter("selector, file, test, gone, approved", &self.query),
            Action::Open => self.open_source(cx),
            Action::Back => self.back(),
            _ => return false,
        }
        true
    }

    fn go(&mut self, cx: &mut Context, movement: Move) {
        match movement {
            Move::Page(by) if cx.geometry.has_more_text() => self.go(cx, Move::Text(by)),
            Move::Cursor(by) | Move::List(by) | Move::Page(by) | Move::Wheel(_, by) => {
                self.move_by(by)
            }
            Move::Click(_, row) => self.move_to(row),
            Move::Text(by) => self.top = cx.geometry.scrolled(self.top, by),
            Move::ClickText(_) => {}
        }
    }

    fn set_filter(&mut self, query: &str) {
        self.set_query(query);
    }

    fn receive(&mut self, cx: &mut Context, message: Message) {
        match message {
            Message::Loaded(loaded) => self.take_loaded(cx, loaded),
            Message::Preview(preview) => self.preview = Some(preview),
            Message::Decided(decided) => self.take_decided(cx, decided),
            Message::Undone { what, ids, all } => self.take_undone(cx, &what, &ids, all),
            Message::Verified { asked, judged } => self.take_verified(cx, &asked, judged),
            Message::SelectorChecked { id, typed, changed, all } => {
                self.set(all, Some(id));
                match changed {
                    Ok(changed) => actions::tell_of_selector(cx, &changed),
                    // A refused selector comes back into the field, to be corrected.
                    Err(error) => {
                        actions::ask_selector(cx, id, &typed);
                        cx.refuse(&error);
                    }
                }
            }
        }
    }

    fn offers(&self, _cx: &mut Context, prompt: &Prompt, typed: &str) -> Vec<Offer> {
        match prompt {
            Prompt::Selector(id) if typed.is_empty() => self.runners_up(*id),
            Prompt::Selector(_) => Vec::new(),
        }
    }

    fn answer(&mut self, cx: &mut Context, prompt: Prompt, text: String) -> bool {
        match prompt {
            Prompt::Selector(id) => actions::check_selector(cx, id, text),
        }
        true
    }

    fn notice(&mut self, _cx: &mut Context, happening: Happening) {
        match happening {
            Happening::Entered => {
                self.is_loaded = false;
                self.reload.want();
            }
            Happening::Started | Happening::StoreChanged => self.reload.want(),
            Happening::FilesChanged | Happening::CasesChanged | Happening::Tick => {}
        }
    }

    fn settle(&mut self, cx: &mut Context) {
        self.load_preview(cx);
        self.load(cx);
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect) {
        view::draw(canvas, area, self);
    }

    fn summary(&self, cx: &Context, _room: usize) -> (Spans, Spans) {
        view::summary(cx, self)
    }

    fn hints(&self) -> Hints {
        Hints::of(view::offered(self))
    }

    fn is_loading(&self) -> bool {
        !self.is_loaded
    }

    fn badge(&self) -> usize {
        self.pending
    }
}
