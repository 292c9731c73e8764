//! The Fleet screen: workers and jobs, whichever process started them.

mod actions;
mod job_view;
mod loading;
mod messages;
mod output;
mod state;
mod view;

use std::time::Duration;

use ratatui::layout::Rect;

pub use self::messages::{Message, Prompt};
pub use self::state::FleetScreen;
use self::state::Pane;
use crate::automated::fleet;
use crate::tui::action::Action;
use crate::tui::context::{Context, ScreenId};
use crate::tui::screens::{Happening, Move, Screen};
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::hints::Hints;
use crate::tui::widgets::lines::Spans;

/// Output and a killed process announce nothing, so the screen looks this often.
const WHILE_IN_SIGHT: Duration = Duration::from_millis(200);
const WHILE_ELSEWHERE: Duration = Duration::from_secs(2);

impl Screen for FleetScreen {
    type Message = Message;
    type Prompt = Prompt;

    fn perform(&mut self, cx: &mut Context, action: Action) -> bool {
        match action {
            Action::RunTests => actions::run_tests(cx, fleet::Request::default()),
            Action::RunSomeTests => actions::ask_pattern(cx),
            Action::MeasureCoverage => {
                let request = fleet::Request { coverage: Some(true), ..Default::default() };
                actions::run_tests(cx, request);
            }
            Action::CancelJob => self.cancel_job(cx),
            Action::RerunFailedTests => self.rerun_failed(cx),
            Action::Watch => self.toggle_watch(cx),
            Action::NextPane => self.next_pane(),
            Action::Filter => cx.ask_filter("text to find in the output", &self.query),
            Action::Open => self.open_outside(cx),
            Action::Back => self.back(),
            _ => return false,
        }
        true
    }

    fn go(&mut self, cx: &mut Context, movement: Move) {
        let pane_of = |list| if list == job_view::FAILURES { Pane::Failures } else { Pane::Jobs };
        match movement {
            Move::Text(by) => self.scroll(&cx.geometry, by),
            Move::Page(by) if cx.geometry.has_more_text() => self.scroll(&cx.geometry, by),
            Move::Cursor(by) | Move::List(by) | Move::Page(by) => match self.focus() {
                Pane::Output => self.scroll(&cx.geometry, by),
                pane => self.move_by(pane, by),
            },
            Move::Wheel(list, by) => self.move_by(pane_of(list), by),
            Move::Click(list, row) => self.move_to(pane_of(list), row),
            Move::ClickText(_) => {}
        }
    }

    fn set_filter(&mut self, query: &str) {
        self.set_query(query);
    }

    fn receive(&mut self, cx: &mut Context, message: Message) {
        match message {
            Message::Loaded(loaded) => self.take_loaded(cx, loaded),
            Message::JobStarted(job) => self.show_started(job),
        }
    }

    fn answer(&mut self, cx: &mut Context, prompt: Prompt, text: String) -> bool {
        match prompt {
            _ if text.is_empty() => {}
            Prompt::TestPattern => {
                let request = fleet::Request { pattern: Some(text), ..Default::default() };
                actions::run_tests(cx, request);
            }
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
            Happening::Tick if self.under_way() > 0 => self.reload.want(),
            Happening::Tick | Happening::FilesChanged | Happening::CasesChanged => {}
        }
    }

    fn settle(&mut self, cx: &mut Context) {
        self.load(cx);
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect) {
        view::draw(canvas, area, self);
    }

    fn summary(&self, cx: &Context, room: usize) -> (Spans, Spans) {
        view::summary(cx, self, room)
    }

    fn hints(&self) -> Hints {
        view::hints(self)
    }

    fn is_loading(&self) -> bool {
        !self.is_loaded
    }

    fn badge(&self) -> usize {
        self.under_way()
    }

    fn next_tick(&self, cx: &Context) -> Option<Duration> {
        let wait = if cx.screen == ScreenId::Fleet { WHILE_IN_SIGHT } else { WHILE_ELSEWHERE };
        (self.under_way() > 0).then_some(wait)
    }
}
