//! What input needs to know about the last frame.

use std::collections::BTreeMap;

use ratatui::layout::{Position, Rect};

use crate::tui::action::Action;

/// A list's name, which no other list in the console has.
pub type ListId = &'static str;

/// What the mouse is over.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Hit {
    Action(Action),
    Text,
    /// A numbered part of the main text, such as a step.
    TextPart(usize),
    Row(ListId, usize),
    Offer(usize),
}

#[derive(Default)]
pub struct Geometry {
    hits: Vec<(Rect, Hit)>,
    /// The first row that each list showed.
    pub list_tops: BTreeMap<ListId, usize>,
    /// The first line shown of the main text.
    pub text_top: usize,
    /// The last line of the main text that can be first.
    pub text_end: usize,
    /// How many lines a page has.
    pub page: isize,
    /// Where the terminal is to show the gallery's picture with its own graphics.
    pub picture: Option<Rect>,
    /// Where the tester is typing.
    pub caret: Option<Position>,
}

impl Geometry {
    pub fn for_next_frame(&self) -> Self {
        Self { list_tops: self.list_tops.clone(), page: 10, ..Self::default() }
    }

    pub fn add(&mut self, area: Rect, hit: Hit) {
        self.hits.push((area, hit));
    }

    pub fn hit(&self, x: u16, y: u16) -> Option<Hit> {
        let mut topmost_first = self.hits.iter().rev();
        topmost_first.find(|(area, _)| area.contains(Position { x, y })).map(|(_, hit)| *hit)
    }

    pub fn has_more_text(&self) -> bool {
        self.text_end > 0
    }

    /// Gives the main text's first line after scrolling from `top`.
    pub fn scrolled(&self, top: usize, by: isize) -> usize {
        stepped(top.min(self.text_end), by, self.text_end + 1)
    }
}

/// Moves an index within a list of `len` rows.
pub fn stepped(index: usize, by: isize, len: usize) -> usize {
    index.saturating_add_signed(by).min(len.saturating_sub(1))
}
