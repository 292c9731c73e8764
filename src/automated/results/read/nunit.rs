//! The XML of NUnit 3 and later, and that of NUnit 2, which Pester and others still write.

use super::{Parsed, UNNAMED, claimed, millis};
use crate::automated::results::{Attempt, Status, TestResult};
use crate::services::formats::xml::Element;

pub fn read(root: &Element) -> Option<Parsed> {
    let failure_counts: &[&str] = match root.name.as_str() {
        "test-run" => &["failed"],
        // Allure's first format has the same root, without a result.
        "test-suite" if root.has("result") => &["failed"],
        "test-results" => &["failures", "errors"],
        _ => return None,
    };
    let mut report = Parsed::new("NUnit");
    add_suite(root, &mut report);

    let listed = report.counts();
    report.check_claim("the run", "failure", claimed(root, failure_counts), listed.failed);
    report.check_claim("the run", "test", claimed(root, &["total"]), listed.total);
    Some(report)
}

/// The result without its label, which some versions add as in `Failed(Child)`.
fn result_of(element: &Element) -> Option<&str> {
    element.get("result")?.split(['(', ':']).next()
}

fn is_failure(result: &str) -> bool {
    matches!(result, "Failed" | "Failure" | "Error" | "Cancelled")
}

/// The message and stack trace of a failure, or the reason for a skip.
fn explanation(element: &Element) -> (&str, &str) {
    let cause = element.child("failure").or(element.child("reason"));
    cause.map_or(("", ""), |cause| (cause.text_of("message"), cause.text_of("stack-trace")))
}

fn add_suite(suite: &Element, report: &mut Parsed) {
    let first_test = report.tests.len();
    let earlier_problems = report.problems.len();
    for child in &suite.children {
        match child.name.as_str() {
            "test-case" => add_test(child, report),
            "test-suite" | "results" => add_suite(child, report),
            _ => {}
        }
    }
    if !result_of(suite).is_some_and(is_failure) {
        return;
    }

    let name = suite.get("fullname").or(suite.get("name")).unwrap_or("the run");
    let has_failed_test = report.tests[first_test..].iter().any(TestResult::has_failed);
    let is_explained = has_failed_test || report.problems.len() > earlier_problems;
    if suite.get("label").or(suite.get("result")) == Some("Cancelled") {
        report.problem(format!("{name} was cancelled"));
    } else if suite.get("site") == Some("TearDown") || !is_explained {
        report.failed_outside_tests(name, explanation(suite).0);
    }
}

fn add_test(case: &Element, report: &mut Parsed) {
    let name = case.get("name").unwrap_or(UNNAMED);
    // The full name has the arguments of a fixture, which the class's name lacks.
    let fixture = case.get("fullname").and_then(|full| full.strip_suffix(name)?.strip_suffix('.'));
    let suite = fixture.or(case.get("classname")).unwrap_or_default();

    let status = status(case, name, report);
    let (message, trace) = explanation(case);
    let duration_ms = millis(case, "duration").or(millis(case, "time"));
    let attempt = Attempt::new(status, duration_ms).explained(message, trace);
    report.tests.push(TestResult::new(suite, name, attempt));
}

fn status(case: &Element, name: &str, report: &mut Parsed) -> Status {
    let says = |key, word: &str| case.get(key).is_some_and(|said| said.eq_ignore_ascii_case(word));
    match result_of(case) {
        Some("Passed" | "Success") => Status::Passed,
        Some(result) if is_failure(result) => Status::Failed,
        Some("Skipped") if says("label", "Invalid") => report.unknown_state(name, "Invalid"),
        Some("Skipped" | "Ignored" | "Inconclusive" | "Warning" | "Explicit") => Status::Skipped,
        // Before version 2.5 there were only these two flags.
        None if says("executed", "false") => Status::Skipped,
        None if says("success", "true") => Status::Passed,
        None if says("success", "false") => Status::Failed,
        other => report.unknown_state(name, other.unwrap_or_default()),
    }
}
