//! JUnit XML, in its many dialects. Each `testcase` is one test, whatever the headers say.

use super::{Parsed, UNNAMED, claimed, millis};
use crate::automated::results::{Attempt, Location, Status, TestResult};
use crate::services::formats::xml::Element;

pub const FORMAT: &str = "JUnit XML";

/// Values of a case's `status` or `result`, in lower case and with letters only.
const NOT_RUN: [&str; 12] = [
    "notrun",
    "notexecuted",
    "disabled",
    "skipped",
    "skip",
    "ignored",
    "suppressed",
    "filtered",
    "pending",
    "untested",
    "inconclusive",
    "todo",
];
const FAILED: [&str; 11] = [
    "fail",
    "failed",
    "failure",
    "error",
    "errored",
    "broken",
    "crashed",
    "timeout",
    "timedout",
    "aborted",
    "interrupted",
];

const FAILURES: [&str; 2] = ["failure", "error"];
/// Surefire's attempts before a pass, and after a first failure.
const FLAKY: [&str; 2] = ["flakyFailure", "flakyError"];
const RERUNS: [&str; 2] = ["rerunFailure", "rerunError"];

pub fn read(root: &Element) -> Option<Parsed> {
    let mut report = Parsed::new(FORMAT);
    let listed = walk(root, Inherited::default(), &mut report);
    (listed.has_suite || listed.tests > 0).then_some(report)
}

#[derive(Clone, Copy, Default)]
struct Inherited<'a> {
    suite: Option<&'a str>,
    file: Option<&'a str>,
}

/// What an element holds, at any depth.
#[derive(Default)]
struct Listed {
    has_suite: bool,
    tests: usize,
    /// Headers count failed tests, failed assertions or failed attempts. This is the most of them.
    failures: usize,
}

fn walk<'a>(element: &'a Element, mut from: Inherited<'a>, report: &mut Parsed) -> Listed {
    let mut listed = Listed::default();
    match element.name.as_str() {
        "testsuite" => {
            from.suite = element.get("name").or(from.suite);
            from.file = element.get("file").or(from.file);
        }
        "testcase" => {
            let test = test(element, from);
            let failures = [FAILURES, FLAKY, RERUNS].map(|names| children(element, &names).len());
            listed.tests = 1;
            listed.failures = failures.iter().sum::<usize>().max(test.has_failed().into());
            report.tests.push(test);
        }
        _ => {}
    }

    let earlier_problems = report.problems.len();
    for child in &element.children {
        let below = walk(child, from, report);
        listed.has_suite |= below.has_suite;
        listed.tests += below.tests;
        listed.failures += below.failures;
    }

    if ["testsuites", "testsuite"].contains(&element.name.as_str()) {
        listed.has_suite = true;
        let name = element.get("name").map_or("a suite".into(), |name| format!("suite {name}"));
        for fault in children(element, &FAILURES) {
            let message = attempt(Status::Failed, None, &[fault]).message;
            report.failed_outside_tests(&name, &message.unwrap_or_default());
        }
        // A problem inside the suite already explains why its header differs.
        if report.problems.len() == earlier_problems {
            check_header(element, &name, &listed, report);
        }
    }
    listed
}

fn check_header(suite: &Element, name: &str, listed: &Listed, report: &mut Parsed) {
    let mut failures = claimed(suite, &["failures", "errors"]);
    // Web Test Runner counts each failure as an error too.
    let lists_all = claimed(suite, &["tests"]) == listed.tests;
    if lists_all && suite.get("failures") == suite.get("errors") {
        failures /= 2;
    }
    report.check_claim(name, "failure", failures, listed.failures);

    // Dialects differ too much in what `tests` counts to compare it with anything but none.
    if listed.tests == 0 && failures == 0 {
        let not_run = claimed(suite, &["skipped", "disabled"]);
        report.check_claim(name, "test", claimed(suite, &["tests"]).saturating_sub(not_run), 0);
    }
}

fn children<'a>(parent: &'a Element, names: &[&str]) -> Vec<&'a Element> {
    parent.children.iter().filter(|child| names.contains(&child.name.as_str())).collect()
}

fn place(element: &Element) -> Option<Location> {
    Some(Location { file: element.get("file")?.into(), line: Some(element.number("line")?) })
}

fn attempt(status: Status, duration_ms: Option<f64>, causes: &[&Element]) -> Attempt {
    let message = causes.iter().find_map(|cause| cause.get("message")).unwrap_or_default();
    let parts = causes.iter().flat_map(|&cause| [cause].into_iter().chain(cause.all("stackTrace")));
    let detail: Vec<_> = parts.map(|part| part.text.trim()).collect();
    let location = causes.iter().find_map(|cause| place(cause));
    Attempt { location, ..Attempt::new(status, duration_ms) }.explained(message, &detail.join("\n"))
}

/// The case's `status` or `result`, if it is one of these words.
fn stated<'a>(case: &'a Element, words: &[&str]) -> Option<&'a str> {
    ["status", "result"].into_iter().filter_map(|name| case.get(name)).find(|value| {
        let word = value.to_lowercase().replace([' ', '_', '-'], "");
        words.contains(&word.as_str())
    })
}

fn own_attempt(case: &Element) -> Attempt {
    let duration_ms = millis(case, "time");
    let failures = children(case, &FAILURES);
    let skips = children(case, &["skipped", "ignored"]);
    if !failures.is_empty() {
        attempt(Status::Failed, duration_ms, &failures)
    } else if !skips.is_empty() {
        attempt(Status::Skipped, duration_ms, &skips)
    } else if let Some(word) = stated(case, &FAILED) {
        Attempt::new(Status::Failed, duration_ms).explained(&format!("Its status is `{word}`."), "")
    } else if stated(case, &NOT_RUN).is_some() {
        Attempt::new(Status::Skipped, duration_ms)
    } else {
        Attempt::new(Status::Passed, duration_ms)
    }
}

fn test(case: &Element, from: Inherited<'_>) -> TestResult {
    let retries = |names: &[&str]| -> Vec<Attempt> {
        let failed = |retry| attempt(Status::Failed, millis(retry, "time"), &[retry]);
        children(case, names).into_iter().map(failed).collect()
    };
    let mut own = own_attempt(case);
    if own.status == Status::Failed {
        own.location = own.location.or_else(|| place(case));
    }

    let suite = case.get("classname").or(from.suite).unwrap_or_default();
    let unit =
        case.within("properties", "property").find(|property| property.get("name") == Some("unit"));
    let mut test = TestResult {
        file: case.get("file").or(from.file).map(String::from),
        unit: unit.and_then(|unit| unit.get("value")).map(String::from),
        earlier: retries(&FLAKY),
        ..TestResult::new(suite, case.get("name").unwrap_or(UNNAMED), own)
    };
    // Here the case's own failure is the first attempt.
    if test.has_failed() {
        retries(&RERUNS).into_iter().for_each(|rerun| test.add_attempt(rerun));
    }
    test
}
