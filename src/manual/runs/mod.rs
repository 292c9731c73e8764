//! Manual runs. A run's state follows from its events, and only [`rules`] makes new ones.

pub mod access;
pub mod agents_record;
mod assignment;
mod attempt;
mod change;
mod conclusion;
mod describe;
mod estimate;
pub mod file_names;
mod handle;
pub mod history;
mod late;
mod ledger;
pub mod lookup;
mod observation;
mod plan;
mod precedence;
mod progress;
mod queue;
pub mod redaction;
pub mod renames;
mod revision;
mod rules;
pub mod snapshots;
mod start;
mod state;
#[cfg(test)]
mod tests;
mod undo;
mod verdict_entry;
mod view_filter;

pub use self::attempt::{Attachment, Attempt, EntryState, Status, Verdict};
pub use self::change::{AttemptRef, Change, Choice, EntryId, Outcome, Recording, RunEvent};
pub use self::conclusion::Conclusion;
pub use self::estimate::{Estimates, usual_ms};
pub use self::ledger::{
    Transaction, adopt, adopt_start, extend, load, load_in, record, refold_outdated, remember,
    transact,
};
pub use self::observation::{CheckResult, Observation, Observed, PageError};
pub use self::plan::{Charter, Entry, Plan, Revision};
pub use self::progress::{Progress, Share};
pub use self::revision::{asks_otherwise, revision};
pub use self::rules::{Policy, Request};
pub use self::start::{Source, StartOptions, Started, start};
pub use self::state::{Run, RunStatus, Totals};
pub use self::verdict_entry::{VerdictEntry, enter_verdict};
pub use crate::base::blobs::Evidence;
pub use crate::base::store::journal::{EventId, RunId};
