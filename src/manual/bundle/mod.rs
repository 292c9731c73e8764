//! A run in one file, to carry between machines. Runs merge by the union of their events.

mod export;
mod format;
mod merge;
#[cfg(test)]
mod tests;

pub use self::export::{default_path, directory, export};
pub use self::merge::{Bundle, Merged, merge, merge_all};
