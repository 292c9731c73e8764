//! Results of automated tests and their coverage, from testdeck's own runs or from any CI.

mod build;
pub mod coverage;
mod execution;
mod files;
pub mod history;
mod import;
mod json;
mod location;
mod masking;
mod model;
mod origin;
mod part;
pub mod portable;
pub mod read;
pub mod reported;
pub mod sarif;
mod store;
#[cfg(test)]
mod tests;

pub use self::build::{Build, Record};
pub use self::execution::{About, Execution, ExecutionId, Outcome, Suite};
pub use self::files::{read_report, read_reports};
pub use self::import::import;
pub use self::location::Location;
pub use self::model::{Attempt, Counts, Status, TestResult, full_name, percent};
pub use self::origin::Origin;
pub use self::part::{Part, ShardOf};
pub use self::store::{executions_before, find, recent, save, tests_of};
