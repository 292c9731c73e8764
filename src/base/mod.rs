//! What every other area stands on: errors, the project, its store and the operating system.

pub mod actor;
pub mod blobs;
pub mod encoding;
pub mod error;
#[cfg(test)]
pub mod fuzz;
pub mod hash;
pub mod log;
pub mod metric;
pub mod names;
pub mod platform;
pub mod project;
pub mod store;
pub mod text;
pub mod workspace;
