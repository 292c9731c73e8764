//! Test cases: their files, and the catalogue that caches them.
//!
//! Queries read the catalogue as it is. A door calls [`refresh`] first.

mod automation;
mod catalogue;
mod conflicts;
mod create;
mod filter;
mod finding;
mod gaps;
pub mod gherkin;
mod index;
mod layout;
pub mod listing;
mod model;
mod parse;
mod references;
mod render;
mod search;
mod spectra_config;
mod spectra_index;
#[cfg(test)]
mod tests;
mod untested;
mod validate;
mod watch;
mod word_match;

pub use self::automation::add_automation;
pub use self::catalogue::{
    CaseSummary, Suite, broken_files, exists, load, load_many, related_to, row_counts, suite,
    suites, summaries, unread_files, version, with_id,
};
pub use self::conflicts::conflict_marker;
pub use self::create::{NewCase, add, check_suite_name, create};
pub use self::filter::{Filter, Selection, parse_priorities, selection, selections};
pub use self::finding::{Finding, FindingCode};
pub use self::gaps::{CoverageGaps, coverage_gaps};
pub use self::index::refresh;
pub use self::layout::{cases_dir, is_feature, is_plain_name};
pub use self::model::{Case, CaseKey, DataTable, Priority, Section, Step, stable_id};
pub use self::parse::{SharedSteps, parse, steps, table};
pub use self::references::{Dependencies, resolve};
pub use self::render::render;
pub use self::search::{find, search};
pub use self::spectra_index::{RebuiltIndexes, rebuild_indexes};
pub use self::untested::{Untested, untested};
pub use self::validate::{Validation, validate};
pub use self::watch::watch;
