//! JUnit XML, in its many dialects. Test cases are counted; the totals in headers are often wrong.

use super::Parsed;
use crate::results::xml::{self, Element};
use crate::results::{Attempt, Counts, Location, Status, TestResult};
use crate::text;

const MAX_PROBLEMS: usize = 20;
const NOT_RUN: [&str; 6] = ["notrun", "disabled", "skipped", "skip", "ignored", "suppressed"];
const FAILED: [&str; 5] = ["fail", "failed", "failure", "error", "errored"];

pub fn parse(source: &str) -> Result<Parsed, String> {
    let document = xml::parse(source)?;
    let mut reading = Reading::default();
    reading.walk(&document, Inherited::default());
    let Reading { tests, has_suite, said_not_run, mut problems } = reading;
    if tests.is_empty() && !has_suite {
        let root = document.children.first().map_or("", |root| &root.name);
        return Err(format!("this XML has <{root}> where JUnit has <testsuites> or <testsuite>"));
    }
    let mut warnings = Vec::new();
    if said_not_run > 0 {
        let cases = text::counted(said_not_run, "test case");
        let words =
            format!("{cases} with a status such as `notrun` but no <skipped> counted as passed");
        let has_any_run = Counts::of(&tests).passed > said_not_run;
        if has_any_run { &mut warnings } else { &mut problems }.push(words);
    }
    problems.truncate(MAX_PROBLEMS);
    Ok(Parsed { format: "JUnit XML", tests, warnings, problems, part: None })
}

#[derive(Default)]
struct Reading {
    tests: Vec<TestResult>,
    has_suite: bool,
    said_not_run: usize,
    problems: Vec<String>,
}

#[derive(Clone, Copy, Default)]
struct Inherited<'a> {
    suite: Option<&'a str>,
    file: Option<&'a str>,
}

impl Reading {
    fn walk<'a>(&mut self, element: &'a Element, mut from: Inherited<'a>) {
        match element.name.as_str() {
            "testsuites" => self.has_suite = true,
            "testsuite" => {
                self.has_suite = true;
                from.suite = element.get("name").or(from.suite);
                from.file = element.get("file").or(from.file);
            }
            "testcase" => {
                let test = test(element, from);
                let status = element.get("status").unwrap_or_default().to_lowercase();
                if test.last.status == Status::Passed {
                    self.said_not_run += usize::from(NOT_RUN.contains(&&*status));
                    if FAILED.contains(&&*status) {
                        let name = test.full_name();
                        self.problems
                            .push(format!("{name} has the status `{status}`, and no <failure>"));
                    }
                }
                self.tests.push(test);
            }
            _ => {}
        }
        let before = (self.tests.len(), self.problems.len());
        element.children.iter().for_each(|child| self.walk(child, from));
        if ["testsuites", "testsuite"].contains(&&*element.name) {
            let is_empty = before == (self.tests.len(), self.problems.len());
            self.check_suite(element, is_empty);
        }
    }

    fn check_suite(&mut self, suite: &Element, is_empty: bool) {
        let name = suite.get("name").map_or("a suite".into(), |name| format!("suite {name}"));
        for fault in suite.all("error").chain(suite.all("failure")) {
            let why =
                attempt(Status::Failed, None, &[fault]).message.unwrap_or("no message".into());
            self.problems.push(format!("{name} failed outside its tests: {why}"));
        }
        let count = |key| suite.get(key).and_then(|n| n.parse::<usize>().ok()).unwrap_or(0);
        let claimed =
            count("tests").saturating_sub(count("skipped")).saturating_sub(count("disabled"));
        let claimed = claimed.max(count("failures")).max(count("errors"));
        if is_empty && claimed > 0 {
            self.problems
                .push(format!("{name} claims {}, and lists none", text::counted(claimed, "test")));
        }
    }
}

/// Surefire writes `1,234.5`, and tools in many countries write `0,5`.
fn millis(element: &Element) -> Option<f64> {
    let time = element.get("time")?;
    let time = time.replace(',', if time.contains('.') { "" } else { "." });
    Some(time.parse::<f64>().ok()? * 1000.0)
}

fn place(element: &Element) -> Option<Location> {
    Some(Location {
        file: element.get("file")?.into(),
        line: Some(element.get("line")?.parse().ok()?),
    })
}

fn attempt(status: Status, duration_ms: Option<f64>, causes: &[&Element]) -> Attempt {
    let message = causes.iter().find_map(|cause| cause.get("message")).unwrap_or_default();
    let parts = causes.iter().flat_map(|&cause| [cause].into_iter().chain(cause.all("stackTrace")));
    let detail: Vec<_> = parts.map(|part| part.text.trim()).collect();
    let location = causes.iter().find_map(|cause| place(cause));
    Attempt { location, ..Attempt::new(status, duration_ms) }.explained(message, &detail.join("\n"))
}

fn test(case: &Element, from: Inherited<'_>) -> TestResult {
    let named = |names: &[&str]| -> Vec<_> {
        case.children.iter().filter(|child| names.contains(&child.name.as_str())).collect()
    };
    let retries = |names| {
        named(names).into_iter().map(|retry| attempt(Status::Failed, millis(retry), &[retry]))
    };
    let (failures, skips) = (named(&["failure", "error"]), named(&["skipped"]));
    let mut own = match (&failures[..], &skips[..]) {
        ([], []) => Attempt::new(Status::Passed, millis(case)),
        ([], _) => attempt(Status::Skipped, millis(case), &skips),
        _ => attempt(Status::Failed, millis(case), &failures),
    };
    if own.status == Status::Failed {
        own.location = own.location.or_else(|| place(case));
    }
    let suite = case.get("classname").or(from.suite).unwrap_or_default();
    let unit = case.within("properties", "property").find(|p| p.get("name") == Some("unit"));
    let mut test = TestResult {
        file: case.get("file").or(from.file).map(String::from),
        unit: unit.and_then(|unit| unit.get("value")).map(String::from),
        earlier: retries(&["flakyFailure", "flakyError"]).collect(),
        ..TestResult::new(suite, case.get("name").unwrap_or("(unnamed)"), own)
    };
    // Here the case's own failure is the first attempt.
    if test.has_failed() {
        retries(&["rerunFailure", "rerunError"]).for_each(|rerun| test.add_attempt(rerun));
    }
    test
}
