//! Automated tests: their runners, the workers that run them, and their results.

pub mod coordination;
pub mod fleet;
pub mod results;
pub mod runners;
