//! The events of `go test -json`, line by line. Parents and subtests each count as a test.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Parsed;
use crate::automated::results::{Attempt, Status, TestResult};

/// Of each test's output, the end is kept.
const MAX_OUTPUT_BYTES: usize = 32 * 1024;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    #[serde(default)]
    package: String,
    test: Option<String>,
    #[serde(default)]
    output: String,
    elapsed: Option<f64>,
}

#[derive(Default)]
pub struct Events {
    pub tests: Vec<TestResult>,
    pub has_build_error: bool,
    /// What each test has printed, by package and name.
    running: BTreeMap<(String, String), String>,
    problems: Vec<String>,
    has_events: bool,
}

impl Events {
    /// Returns the text that `go test -v` would have printed, or `None` if this is no event.
    pub fn line(&mut self, line: &str) -> Option<String> {
        if !line.trim_start().starts_with('{') {
            // Before Go 1.24, this line is the only sign of a build error.
            if line.starts_with("FAIL") && line.trim_end().ends_with(" failed]") {
                self.has_build_error = true;
                self.problems.push(crate::base::text::one_line(line));
            }
            return None;
        }

        let event = serde_json::from_str(line).inspect_err(|cause| {
            if line.contains("\"Action\"") && self.problems.is_empty() {
                self.problems.push(format!("an event cannot be read: {cause}"));
            }
        });
        let Event { action, package, test, output, elapsed } = event.ok()?;
        self.has_events = true;

        let status = match action.as_str() {
            "pass" => Some(Status::Passed),
            "fail" => Some(Status::Failed),
            "skip" => Some(Status::Skipped),
            _ => None,
        };
        self.has_build_error |= action == "build-fail";
        match (test.filter(|test| !test.is_empty()), status) {
            (Some(test), Some(status)) => self.end(package, test, status, elapsed),
            (Some(test), None) if action == "run" => {
                drop(self.running.insert((package, test), String::new()))
            }
            (Some(test), None) => self.note(package, test, &output),
            (None, Some(Status::Failed)) => {
                if !self.tests.iter().any(|test| test.suite == package && test.has_failed()) {
                    self.problems.push(format!("package {package} failed outside its tests"));
                }
            }
            // A benchmark has no event for its end.
            (None, Some(_)) => self.running.retain(|(of, _), _| *of != package),
            (None, None) => {}
        }
        Some(output)
    }

    fn note(&mut self, package: String, test: String, output: &str) {
        let is_frame = ["=== ", "--- "].iter().any(|mark| output.trim_start().starts_with(mark));
        let Some(kept) = self.running.get_mut(&(package, test)).filter(|_| !is_frame) else {
            return;
        };
        kept.push_str(output);
        if kept.len() > 2 * MAX_OUTPUT_BYTES {
            kept.drain(..kept.floor_char_boundary(kept.len() - MAX_OUTPUT_BYTES));
        }
    }

    fn end(&mut self, package: String, name: String, status: Status, elapsed: Option<f64>) {
        let key = (package, name);
        let output = self.running.remove(&key).filter(|_| status != Status::Passed);
        let (package, name) = key;
        let attempt = Attempt::new(status, elapsed.map(|seconds| seconds * 1000.0));
        let attempt = attempt.explained("", &output.unwrap_or_default());
        let unit = name.split('/').next().map(String::from);
        self.tests.push(TestResult { unit, ..TestResult::new(&package, &name, attempt) });
    }

    /// The tests that have begun and not ended.
    pub fn unfinished(&self) -> impl Iterator<Item = String> {
        self.running.keys().map(|(package, test)| format!("{package}::{test}"))
    }

    /// `None` if there was no event.
    pub fn finish(mut self) -> Option<Parsed> {
        let unfinished: Vec<_> =
            self.unfinished().map(|test| format!("{test} did not finish")).collect();
        self.problems.extend(unfinished);
        let Self { tests, problems, has_events, .. } = self;
        has_events.then(|| Parsed { tests, problems, ..Parsed::new("go test -json") })
    }
}
