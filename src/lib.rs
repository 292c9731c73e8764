//! A terminal console in which a tester and an AI agent run tests together.
//!
//! The binary is the product; this library exports only its entry point.
//! docs/architecture.md maps the modules.

mod actor;
mod agent_setup;
mod api;
mod authoring;
mod browser;
mod bundle;
mod cases;
mod cli;
mod code;
mod demo;
mod desk;
mod docs;
mod doctor;
mod error;
mod evidence;
mod export;
mod fleet;
#[cfg(test)]
mod fuzz;
mod generation;
mod hash;
mod healing;
mod http;
mod import;
mod jobs;
mod knowledge;
mod markdown;
mod mcp;
mod metric;
mod model;
mod mutation;
mod pairing;
mod platform;
mod project;
mod purge;
mod quality;
mod recovery;
mod reports;
mod results;
mod runners;
mod runs;
mod sandbox;
mod second_copy;
mod store;
mod text;
mod trackers;
mod tui;
mod workspace;
mod xml;

/// Runs the command line of the current process.
pub fn main() -> std::process::ExitCode {
    if jobs::supervisor::is_this_process() { jobs::supervisor::main() } else { cli::main() }
}
