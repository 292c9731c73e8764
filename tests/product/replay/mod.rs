//! Steps that record themselves, in a real browser.

mod agent;
mod proof;
mod shop;
mod window;
