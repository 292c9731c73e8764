//! Steps that record themselves: whoever performs a step in testdeck's browser leaves evidence on
//! the attempt and a recording beside the case, which a later build replays without a model.

mod acceptance;
mod acting;
pub mod agent;
mod application;
mod browser;
mod checking;
mod outline;
mod playing;
mod proof;
pub mod recording;
mod runner;
mod sample_shop;
mod script;
mod take;
pub mod tester;
#[cfg(test)]
mod tests;
mod validation;

pub use self::acceptance::follow_review;
pub use self::application::Application;
pub use self::playing::Ending;
pub use self::proof::last_pass;
pub use self::runner::{Replay, Replayed, conclusion};
pub use self::script::{Piece, Script};
pub use self::take::{pass_of, was_healed};
pub use self::validation::validate;

/// Closes this process's browsers, before it ends.
pub fn close_browsers(ws: &crate::base::workspace::Workspace) {
    agent::close_all(ws);
    tester::close(ws);
}
