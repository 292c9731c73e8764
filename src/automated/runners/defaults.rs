//! What holds unless a caller says otherwise: testdeck.toml, then `.mcp-devtools.json`.

use std::time::Duration;

use serde::Deserialize;

use super::Framework;
use crate::base::error::{Code, Result, refuse};
use crate::base::project::{Project, files};

const DEVTOOLS_FILE: &str = ".mcp-devtools.json";
const TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Devtools {
    tools: Tools,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tools {
    test: Test,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Test {
    enabled: Option<bool>,
    default_runner: Option<String>,
    coverage: Option<bool>,
    parallel: Option<bool>,
    timeout: Option<std::num::NonZeroU32>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Defaults {
    /// Whether agents may run tests.
    pub enabled: bool,
    pub runner: Option<Framework>,
    pub coverage: bool,
    pub parallel: bool,
    pub timeout: Duration,
}

impl Defaults {
    /// A project can forbid agents to run its code, while its testers still may.
    pub fn check_agents_may_run(&self) -> Result<()> {
        if !self.enabled {
            refuse!(
                NotAllowed,
                "{DEVTOOLS_FILE} turns the test tools off; ask the tester to run the tests"
            );
        }
        Ok(())
    }

    pub fn of(project: &Project) -> Result<Self> {
        let invalid =
            |cause: String| Code::InvalidConfig.error(format!("{DEVTOOLS_FILE}: {cause}"));
        let own = &project.settings().tests;
        let path = project.root().join(DEVTOOLS_FILE);
        let source = if path.exists() { files::read_text(&path, files::MIB)? } else { "{}".into() };
        let theirs = serde_json::from_str::<Devtools>(&source);
        let theirs = theirs.map_err(|cause| invalid(cause.to_string()))?.tools.test;
        let named = theirs.default_runner.filter(|name| name != "auto").map(|name| {
            crate::base::text::parse_name(&name)
                .ok_or_else(|| invalid(format!("there is no runner `{name}`; use \"auto\"")))
        });
        let own_runner = own.runner.or((!own.command.is_empty()).then_some(Framework::Command));
        let own_timeout =
            own.timeout_seconds.map(|seconds| Duration::from_secs(seconds.get().into()));
        let their_timeout = theirs.timeout.map(|ms| Duration::from_millis(ms.get().into()));
        Ok(Self {
            enabled: theirs.enabled.unwrap_or(true),
            runner: own_runner.map(Ok).or(named).transpose()?,
            coverage: own.coverage.or(theirs.coverage).unwrap_or(false),
            parallel: own.parallel.or(theirs.parallel).unwrap_or(false),
            timeout: own_timeout.or(their_timeout).unwrap_or(TIMEOUT),
        })
    }
}
