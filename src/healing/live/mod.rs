//! Heals while tests run, through a runtime that Node preloads and that reports back.

mod exec;
mod ingest;
mod protocol;
mod runtime;

pub use self::exec::{Conclusion, Execution, SWITCH, exec};
pub use self::ingest::Findings;
pub use self::protocol::{Outcome, answer};
pub use self::runtime::{Mode, Runtime};
