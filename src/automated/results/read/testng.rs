//! TestNG's testng-results.xml. Configuration methods are no tests, but their failures count.

use super::{Parsed, UNNAMED, claimed};
use crate::automated::results::{Attempt, Status, TestResult, full_name};
use crate::services::formats::xml::Element;

pub const FORMAT: &str = "TestNG";

pub fn read(root: &Element) -> Option<Parsed> {
    if root.name != "testng-results" {
        return None;
    }
    let mut report = Parsed::new(FORMAT);
    for class in root.outermost("class") {
        add_class(class, &mut report);
    }

    // Some versions count the attempts that were retried among the failures.
    let attempts = report.tests.iter().flat_map(TestResult::attempts);
    let failures = attempts.filter(|attempt| attempt.status == Status::Failed).count();
    if report.problems.is_empty() {
        report.check_claim("the run", "failure", claimed(root, &["failed"]), failures);
    }
    Some(report)
}

fn name_of(method: &Element) -> &str {
    method.get("name").unwrap_or(UNNAMED)
}

fn arguments(method: &Element) -> Vec<&str> {
    method.within("params", "param").map(|param| param.text_of("value")).collect()
}

fn attempt(method: &Element, status: Status) -> Attempt {
    let attempt = Attempt::new(status, method.number("duration-ms"));
    // A test that expects an exception passes with one.
    match method.child("exception").filter(|_| status != Status::Passed) {
        Some(cause) => {
            attempt.explained(cause.text_of("message"), cause.text_of("full-stacktrace"))
        }
        None => attempt,
    }
}

fn add_class(class: &Element, report: &mut Parsed) {
    let suite = class.get("name").unwrap_or_default();
    let mut retried = Vec::new();
    let mut tests = Vec::new();
    for method in class.all("test-method") {
        let state = method.get("status").unwrap_or_default();
        if method.get("is-config") == Some("true") {
            if state == "FAIL" {
                let name = full_name(suite, name_of(method));
                let message = attempt(method, Status::Failed).message.unwrap_or_default();
                report.problem(format!("the configuration method {name} failed: {message}"));
            }
        } else if method.get("retried") == Some("true") {
            retried.push(method);
        } else {
            let status = match state {
                "PASS" => Status::Passed,
                "FAIL" => Status::Failed,
                "SKIP" | "SUCCESS_PERCENTAGE_FAILURE" => Status::Skipped,
                other => report.unknown_state(name_of(method), other),
            };
            tests.push((method, TestResult::new(suite, name_of(method), attempt(method, status))));
        }
    }

    for method in retried {
        let failure = attempt(method, Status::Failed);
        match last_attempt_of(method, &tests) {
            Some(index) => tests[index].1.earlier.push(failure),
            None => tests.push((method, TestResult::new(suite, name_of(method), failure))),
        }
    }
    report.tests.extend(tests.into_iter().map(|(_, test)| test));
}

/// Finds the test that a retried attempt belongs to. An argument may print differently on each
/// attempt, so the name alone decides when no arguments match.
fn last_attempt_of(retried: &Element, tests: &[(&Element, TestResult)]) -> Option<usize> {
    let has_name = |method: &Element| name_of(method) == name_of(retried);
    let wanted = arguments(retried);
    let exact =
        tests.iter().position(|(method, _)| has_name(method) && arguments(method) == wanted);
    exact.or_else(|| tests.iter().position(|(method, _)| has_name(method)))
}
