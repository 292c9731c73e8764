//! What results and source code say of a build, and tests that improve on it.

pub mod api_comparison;
pub mod defects;
pub mod generation;
pub mod impact;
pub mod measuring;
pub mod mutation;
pub mod quality;
pub mod sandbox;
