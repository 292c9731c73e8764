//! The tools that time and scan the project's own commands and application.

mod benchmark;
mod monitor;
mod scan;

use serde::Serialize;

use crate::analysis::quality::measurements::Measurement;
use crate::automated::results::{Build, Origin};
use crate::mcp::tool::Tool;

pub fn tools() -> Vec<Tool> {
    vec![benchmark::tool(), monitor::tool(), scan::tool()]
}

fn origin(build: Option<String>, environment: Option<String>) -> Origin {
    Origin { build, environment, ..Origin::default() }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Recorded {
    build: Build,
    counts_for_gate: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'static str>,
}

impl Recorded {
    fn of(measurement: &Measurement) -> Self {
        let counts_for_gate = measurement.counts_for_gate();
        let note =
            "The project has uncommitted changes. Commit them and measure again for the gate.";
        Self {
            build: Build::of(&measurement.origin),
            counts_for_gate,
            note: (!counts_for_gate).then_some(note),
        }
    }
}
