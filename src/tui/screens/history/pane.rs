//! What History asks of a pane that takes the place of the runs.

use ratatui::layout::Rect;

use crate::tui::context::Geometry;
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::hints::Hints;

pub trait Pane {
    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect);

    /// Lists the keys for the footer, the most useful first.
    fn hints(&self) -> Hints;

    /// Moves the pane's cursor, or scrolls its text. A negative number goes up.
    fn move_by(&mut self, geometry: &Geometry, by: isize);

    /// The tester has just gone to the pane.
    fn enter(&mut self);
}
