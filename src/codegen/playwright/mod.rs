//! From Gherkin to Playwright code, with selectors that were seen on the page.
//!
//! `capture` maps a page. `steps` and `reader` turn each step into actions, by the English in
//! `phrases`. `definitions` groups them, and `steps_file` and `page_files` write TypeScript.

mod account;
mod action;
mod capture;
mod clause;
mod context_map;
mod definitions;
mod generate;
mod generation;
mod live_page;
mod lookup;
mod page_files;
mod pattern;
mod phrases;
mod reader;
pub mod recorded;
mod sentence;
mod steps;
mod steps_file;
#[cfg(test)]
mod tests;
pub mod validation;

pub use self::capture::{Capture, Captured};
pub use self::context_map::ContextMap;
pub use self::generate::{Generated, Request, Reused, Unmapped, generate};
pub use self::generation::Additions;
pub use self::steps::Meanings;
