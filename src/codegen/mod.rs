//! Writes Playwright and Helix-QA code, and moves existing tests into that layout.

pub mod helix;
pub mod migration;
pub mod playwright;
