//! The Suites screen: browsing the catalogue, and choosing what to run.

mod actions;
mod catalogue;
mod importing;
mod loading;
mod messages;
mod state;
mod view;

use ratatui::layout::Rect;

pub use self::messages::{Message, Prompt};
pub use self::state::Suites;
use crate::manual::cases::{self, Case};
use crate::tui::action::Action;
use crate::tui::context::{Context, Offer, completions};
use crate::tui::screens::{Happening, Move, Screen};
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::hints::Hints;
use crate::tui::widgets::lines::Spans;

const FILTER_EXAMPLE: &str = "words, tag:smoke, priority:high, component:NAME";

impl Screen for Suites {
    type Message = Message;
    type Prompt = Prompt;

    fn perform(&mut self, cx: &mut Context, action: Action) -> bool {
        match action {
            Action::Start => self.start_listed(cx),
            Action::OtherPane => self.is_on_cases = !self.is_on_cases,
            Action::NewCase => self.write_case(cx),
            Action::Import => importing::ask(cx, ""),
            Action::Problems => self.read_problems(cx),
            Action::Select => self.select(),
            Action::SelectAll => self.select_listed(),
            Action::Filter => {
                self.is_on_cases = true;
                cx.ask_filter(FILTER_EXAMPLE, &self.query);
            }
            Action::Open => self.edit_case_file(cx),
            Action::Docs => self.read_docs(cx),
            Action::Back => self.back(),
            _ => return false,
        }
        true
    }

    fn go(&mut self, cx: &mut Context, movement: Move) {
        if let Move::Wheel(list, _) | Move::Click(list, _) = movement {
            self.is_on_cases = list == view::CASES;
        }
        match movement {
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
            Message::Indexed(indexed) => self.take_indexed(cx, indexed),
            Message::Checked(checked) => self.take_checked(cx, checked),
            Message::Reveal(key, catalogue) => self.go_to_case(cx, &key, catalogue),
            Message::Preview(sheet) => self.preview = sheet,
            Message::Continue(run) => actions::continue_run(cx, run),
            Message::CaseWritten(case) => actions::show_written(cx, case),
            Message::ImportRefused { typed, error } => {
                importing::ask(cx, &typed);
                cx.refuse(&error);
            }
            Message::ConfirmImport(typed) => importing::confirm(cx, typed),
            Message::Imported { tally, first } => {
                cx.inform(format!("Imported: {tally}"));
                if let Some(key) = first {
                    loading::reveal(cx, key);
                }
            }
        }
    }

    fn offers(&self, _cx: &mut Context, prompt: &Prompt, typed: &str) -> Vec<Offer> {
        match prompt {
            Prompt::SuiteForCase => completions(typed, self.suite_names()),
            Prompt::Case { .. } | Prompt::Import => Vec::new(),
        }
    }

    fn answer(&mut self, cx: &mut Context, prompt: Prompt, text: String) -> bool {
        match prompt {
            _ if text.is_empty() => {}
            Prompt::SuiteForCase if !cases::is_plain_name(&text) => {
                cx.warn("A suite is a folder; give it a name like `checkout`.");
                return false;
            }
            Prompt::SuiteForCase => actions::write_case_in(cx, text),
            Prompt::Case { suite } => actions::save_case(cx, &suite, &text),
            Prompt::Import => importing::show_preview(cx, text),
        }
        true
    }

    fn notice(&mut self, cx: &mut Context, happening: Happening) {
        match happening {
            Happening::Started => self.load_catalogue(cx),
            Happening::Entered => self.previewed = None,
            Happening::FilesChanged => self.refresh_catalogue(cx),
            Happening::StoreChanged | Happening::Tick => {}
        }
    }

    fn settle(&mut self, cx: &mut Context) {
        self.load_preview(cx);
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect) {
        view::draw(canvas, area, self);
    }

    fn summary(&self, cx: &Context, _room: usize) -> (Spans, Spans) {
        view::summary(cx, self)
    }

    fn hints(&self) -> Hints {
        use Action::*;
        if self.offer().is_none() && self.query.is_empty() {
            return Hints::of(&[NewCase, Import, Explore, Quit]);
        }
        Hints::of(&[
            Start, Filter, Select, RunOptions, OtherPane, Open, NewCase, Import, Docs, Explore,
            Quit,
        ])
    }

    fn is_loading(&self) -> bool {
        !self.is_loaded
    }

    fn shown_case(&self) -> Option<&Case> {
        self.preview.as_ref().map(|sheet| &sheet.case)
    }
}
