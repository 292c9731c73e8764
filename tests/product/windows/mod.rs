//! testdeck.exe under Wine, alone and beside this system's binary. `.ci/wine/env` sets Wine up.

mod console;
mod files;
mod jobs;

use std::path::PathBuf;

use crate::support::project::Project;

/// The folder that has Windows' own builds of Node.js and Python.
fn tools() -> PathBuf {
    let folder = std::env::var_os("TESTDECK_TEST_WINDOWS_TOOLS");
    folder.expect("TESTDECK_TEST_WINDOWS_TOOLS, as .ci/run sets it").into()
}

fn on_windows(project: &Project) -> Project {
    project.on_windows(&[tools()])
}

/// Each result's id and status, in the run's order.
fn statuses(project: &Project) -> Vec<String> {
    let report: serde_json::Value =
        serde_json::from_str(&project.ok("report --format json")).unwrap();
    let told = |result: &serde_json::Value| {
        let [id, status] = ["test_id", "status"].map(|field| result[field].as_str().unwrap());
        format!("{id} {}", status.to_lowercase())
    };
    report["results"].as_array().unwrap().iter().map(told).collect()
}
