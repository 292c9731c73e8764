//! Test cases: their files, and the catalogue that caches them.
//!
//! Queries read the catalogue as it is. A door calls [`refresh`] first.

mod catalogue;
mod conflicts;
pub mod covers;
mod create;
pub mod edit;
mod filter;
mod finding;
mod gaps;
pub mod gherkin;
pub mod images;
mod index;
mod layout;
mod library;
pub mod listing;
mod model;
mod parse;
mod references;
mod render;
mod search;
mod selection;
mod spectra_config;
mod spectra_index;
mod spectra_search;
pub mod suites;
#[cfg(test)]
mod tests;
mod untested;
mod validate;
mod watch;
mod word_match;

pub use self::catalogue::{
    CaseSummary, broken_files, exists, for_each, load, load_many, related_to, row_counts,
    summaries, unread_files, version, with_id,
};
pub use self::conflicts::conflict_marker;
pub use self::create::{NewCase, add, create};
pub use self::filter::{Filter, parse_priorities};
pub use self::finding::{Finding, FindingCode};
pub use self::gaps::{CoverageGaps, coverage_gaps};
pub use self::index::refresh;
pub use self::layout::{
    RECORDING_ENDING, SHARED_DIR, cases_dir, is_feature, is_plain_name, portable_name,
    recording_name,
};
pub use self::library::{Library, Members};
pub use self::model::{Case, CaseKey, DataTable, Priority, Section, Step, stable_id};
pub use self::parse::{FRONT_MATTER_KEYS, SharedSteps, parse, steps, table};
pub use self::references::{Dependencies, resolve};
pub use self::render::render;
pub use self::selection::{Selection, make_gate_scope, save_selection, selection, selections};
pub use self::spectra_index::{RebuiltIndexes, rebuild_indexes};
pub use self::spectra_search::find;
pub use self::suites::Suite;
pub use self::untested::{Untested, untested};
pub use self::validate::{Validation, validate};
pub use self::watch::watch;
