//! The parts of `testdeck.toml` that are about automated tests and the fleet.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::names::named;

/// What is `None` may still come from `.mcp-devtools.json`.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TestSettings {
    pub dir: Option<PathBuf>,
    pub runner: Option<Framework>,
    pub command: Vec<String>,
    pub results: Vec<String>,
    pub coverage_file: Option<PathBuf>,
    pub coverage: Option<bool>,
    pub parallel: Option<bool>,
    pub timeout_seconds: Option<NonZeroU32>,
    pub retries: u8,
    pub fail_on_flaky: bool,
    pub failures_first: bool,
    pub durations: PathBuf,
}

impl Default for TestSettings {
    fn default() -> Self {
        Self {
            dir: None,
            runner: None,
            command: Vec::new(),
            results: Vec::new(),
            coverage_file: None,
            coverage: None,
            parallel: None,
            timeout_seconds: None,
            retries: 0,
            fail_on_flaky: false,
            failures_first: true,
            durations: "test-durations.json".into(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Framework {
    /// The `command` in testdeck.toml
    Command,
    Make,
    /// Whichever framework package.json names
    Npm,
    Jest,
    Vitest,
    Mocha,
    Playwright,
    Node,
    Pytest,
    Go,
    Cargo,
    Nextest,
    Maven,
    Gradle,
    Dotnet,
}

named!(
    Framework: Command, Make, Npm, Jest, Vitest, Mocha, Playwright, Node, Pytest, Go, Cargo,
    Nextest, Maven, Gradle, Dotnet
);

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FleetSettings {
    pub max_workers: Option<NonZeroUsize>,
    pub max_worker_memory_mb: Option<u64>,
    pub max_worker_cores: Option<usize>,
    pub commands: BTreeMap<String, StepCommand>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StepCommand {
    pub run: Vec<String>,
    pub sarif: Option<PathBuf>,
}
