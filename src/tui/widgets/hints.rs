//! The actions that a screen offers in the footer, and their words.

use crate::tui::action::Action;

pub struct Hints(pub Vec<(Action, &'static str)>);

impl Hints {
    /// Adds help at the end, and gives a few general actions the words that fit a screen.
    pub fn of(actions: &[Action]) -> Self {
        Self::plain(&[actions, &[Action::Help]].concat())
            .call(Action::Back, "deselect")
            .call(Action::Open, "edit")
            .call(Action::PageDown, "more")
    }

    pub fn plain(actions: &[Action]) -> Self {
        Self(actions.iter().map(|&action| (action, action.label())).collect())
    }

    /// Gives an action other words, if it is among these.
    pub fn call(mut self, action: Action, words: &'static str) -> Self {
        for (_, label) in self.0.iter_mut().filter(|(offered, _)| *offered == action) {
            *label = words;
        }
        self
    }
}
