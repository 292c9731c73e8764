//! Heals selectors, from a locator that finds nothing to an approved and verified fix.

mod advice;
mod broken;
pub mod check;
mod choice;
mod drift;
mod element;
mod fingerprints;
pub mod fitting;
pub mod live;
mod locator;
mod look;
mod meaning;
mod objection;
mod page;
mod purpose;
pub mod rank;
mod repair;
mod replacement;
pub mod review;
mod slowdown;
mod source;
mod stats;
mod store;
mod suggestion;
mod summary;
#[cfg(test)]
mod tests;
mod timing;
pub mod transfer;
pub mod vision;
mod visual;
mod wording;

pub use self::broken::{Basis, Break, Comparison, Fix};
pub use self::element::{Element, Kind};
pub use self::locator::{DEFAULT_TEST_ID, Locator, Step, Style, Text};
pub use self::look::Look;
pub use self::page::{Snapshot, stability, survey};
pub use self::slowdown::Slowdown;
pub use self::source::{Form, Site, sites_in, string_value};
pub use self::stats::{Stats, stats};
pub use self::store::{count_pending, find, list, list_in};
pub use self::suggestion::{Layer, State, Subject, Suggestion, SuggestionId, Verification};
pub use self::summary::Summary;
pub use self::visual::small_jpeg;
