//! Heals selectors, from a locator that finds nothing to an approved and verified fix.

mod advice;
pub mod check;
mod drift;
mod element;
mod fingerprints;
pub mod fitting;
pub mod live;
mod locator;
mod look;
mod objection;
mod page;
pub mod rank;
pub mod review;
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

pub use self::drift::Drift;
pub use self::element::{Element, Kind};
pub use self::locator::{DEFAULT_TEST_ID, Locator, Step, Style, Text};
pub use self::look::Look;
pub use self::page::{Snapshot, stability, survey};
pub use self::source::{Form, Origin, Site, sites_in, string_value};
pub use self::stats::{Stats, stats};
pub use self::store::{count_pending, find, list, list_in};
pub use self::suggestion::{
    Basis, Break, Comparison, Fix, Layer, State, Subject, Suggestion, SuggestionId, Verification,
};
pub use self::summary::Summary;
pub use self::visual::small_jpeg;
