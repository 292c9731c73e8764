//! A terminal console in which a tester and an AI agent run tests together.
//!
//! The binary is the product; this library exports only its entry point.
//! docs/architecture.md maps the areas, and says which may import which.

mod analysis;
mod authoring;
mod automated;
mod base;
mod cli;
mod codegen;
mod healing;
mod manual;
mod mcp;
mod replay;
mod reports;
mod services;
mod setup;
mod team;
mod trackers;
mod tui;

use self::services::jobs::supervisor;

/// Runs the command line of the current process.
pub fn main() -> std::process::ExitCode {
    base::platform::processes::run_main(if supervisor::is_this_process() {
        supervisor::main
    } else {
        cli::main
    })
}
