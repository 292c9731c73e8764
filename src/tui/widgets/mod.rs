//! What several screens draw with. Nothing here does I/O.

pub mod canvas;
pub mod case;
pub mod format;
pub mod hints;
pub mod lines;
mod markdown;
pub mod marks;

/// Below this width, panes stack.
pub const SIDE_BY_SIDE: u16 = 76;
/// From this width, there is room for a third column.
pub const WIDE: u16 = 140;
