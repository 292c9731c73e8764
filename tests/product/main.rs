//! The real binary, used as a person or an agent would use it.
//!
//! These tests drive it with Unix tools. `windows` drives the Windows binary so, under Wine.
#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod cli;
mod console;
mod diagnostics;
mod exchange;
mod faults;
mod fleet;
mod formats;
mod gate;
mod generation;
mod healing;
mod impact;
mod interface;
mod layering;
mod limits;
mod losses;
mod mcp;
mod migration;
mod picture;
mod playwright;
mod quality;
mod replay;
mod report_page;
mod reports;
mod secrets;
mod support;
mod team;
mod trackers;
mod windows;
