//! What the shell asks of a screen. Each screen keeps its state, keys and drawing in its folder.

pub mod fleet;
pub mod healing;
pub mod history;
pub mod run;
pub mod suites;

use std::time::Duration;

use ratatui::layout::Rect;

use super::action::{Action, KeyContext};
use super::context::{Context, ListId, Offer};
use super::widgets::canvas::Canvas;
use super::widgets::hints::Hints;
use super::widgets::lines::Spans;
use crate::manual::cases::Case;

pub trait Screen {
    /// The results of the screen's background work.
    type Message
    where
        Self: Sized;
    /// What the screen asks for in the editor.
    type Prompt
    where
        Self: Sized;

    /// Returns whether the screen took the action. The shell gets the others.
    fn perform(&mut self, cx: &mut Context, action: Action) -> bool;

    fn go(&mut self, cx: &mut Context, movement: Move);

    fn set_filter(&mut self, query: &str);

    fn receive(&mut self, cx: &mut Context, message: Self::Message)
    where
        Self: Sized;

    /// Lists ready answers for what has been typed so far.
    fn offers(&self, _cx: &mut Context, _prompt: &Self::Prompt, _typed: &str) -> Vec<Offer>
    where
        Self: Sized,
    {
        Vec::new()
    }

    /// Returns whether the editor may close.
    fn answer(&mut self, cx: &mut Context, prompt: Self::Prompt, text: String) -> bool
    where
        Self: Sized;

    fn notice(&mut self, _cx: &mut Context, _happening: Happening) {}

    /// Runs once for a batch of messages, also off screen, to ask for what the screen lacks.
    fn settle(&mut self, cx: &mut Context);

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect);

    /// Gives the left and the right part of the line under the tabs.
    fn summary(&self, cx: &Context, room: usize) -> (Spans, Spans);

    /// Lists the keys for the footer, the most useful first.
    fn hints(&self) -> Hints;

    /// A part of a screen may have keys of its own, in place of the screen's.
    fn own_keys(&self) -> Option<KeyContext> {
        None
    }

    /// Keys wait while this holds, since they would act on rows that are not there yet.
    fn is_loading(&self) -> bool {
        false
    }

    /// Counts what waits for the tester here. The tab shows it.
    fn badge(&self) -> usize {
        0
    }

    /// Says how soon the screen wants a [`Happening::Tick`].
    fn next_tick(&self, _cx: &Context) -> Option<Duration> {
        None
    }

    /// The shell keeps this case's automated results up to date in the context.
    fn shown_case(&self) -> Option<&Case> {
        None
    }

    /// Returns whether the screen showed a refusal of its own, which Esc clears first.
    fn dismiss_refusal(&mut self) -> bool {
        false
    }
}

/// A movement by key or mouse. A negative number goes up.
#[derive(Debug, Clone, Copy)]
pub enum Move {
    /// The cursor moves by its smallest unit.
    Cursor(isize),
    /// The cursor moves in the screen's list.
    List(isize),
    /// The main text scrolls by these lines if there is more of it, and else the list does.
    Page(isize),
    /// The main text scrolls.
    Text(isize),
    Wheel(ListId, isize),
    Click(ListId, usize),
    /// A numbered part of the main text was clicked.
    ClickText(usize),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Happening {
    /// The console has started.
    Started,
    /// The tester has gone to this screen.
    Entered,
    StoreChanged,
    FilesChanged,
    /// The catalogue has taken in changed case files.
    CasesChanged,
    Tick,
}
