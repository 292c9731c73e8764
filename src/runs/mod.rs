//! Manual runs. A run's state follows from its events, and only [`rules`] makes new ones.

mod attempt;
mod change;
mod describe;
mod estimate;
mod handle;
pub mod history;
mod ledger;
mod plan;
mod precedence;
mod queue;
pub mod redaction;
pub mod renames;
mod rules;
pub mod snapshots;
mod start;
mod state;
#[cfg(test)]
mod tests;
mod undo;
mod view_filter;

pub use self::attempt::{Attachment, Attempt, EntryState, Status, Verdict};
pub use self::change::{
    AttemptRef, Change, Choice, EntryId, Evidence, Outcome, Recording, RunEvent,
};
pub use self::estimate::Estimates;
pub use self::ledger::{Transaction, adopt, load, load_in, record, refold_outdated, transact};
pub use self::plan::{Charter, Entry, Plan};
pub use self::rules::{Policy, Request};
pub use self::start::{Source, StartOptions, Started, start};
pub use self::state::{Run, RunStatus, Totals};
pub use crate::store::journal::{EventId, RunId};
