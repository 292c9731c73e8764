//! Robot Framework's output.xml, from version 2 on.

use std::collections::HashSet;

use jiff::civil::DateTime;

use super::{Parsed, UNNAMED, claimed, undescribed_failure};
use crate::automated::results::{Attempt, Location, Status, TestResult};
use crate::services::formats::xml::Element;

pub fn read(root: &Element) -> Option<Parsed> {
    // A robot's description in URDF has the same root.
    if root.name != "robot" || !(root.has("generator") || root.child("suite").is_some()) {
        return None;
    }
    let is_from_rebot = root.get("generator").is_some_and(|name| name.starts_with("Rebot"));
    let mut report = Parsed::new("Robot Framework");
    for suite in root.all("suite") {
        add_suite(suite, "", is_from_rebot, &mut report);
    }

    check_errors(root, &mut report);
    let listed = report.counts();
    if listed.passed > 0 && is_dry_run(root) {
        report.problem("no keyword ran; was this a dry run?");
    }
    // Before version 4, the totals of the critical tests come first.
    let totals = root.within("statistics", "total").flat_map(|total| total.all("stat")).last();
    if let Some(totals) = totals {
        report.check_claim("the run", "failure", claimed(totals, &["fail"]), listed.failed);
    }
    Some(report)
}

fn state_of(element: &Element) -> &str {
    element.child("status").and_then(|status| status.get("status")).unwrap_or_default()
}

fn add_suite(suite: &Element, parent: &str, is_from_rebot: bool, report: &mut Parsed) {
    let own_name = suite.get("name").unwrap_or(UNNAMED);
    let name = if parent.is_empty() { own_name.into() } else { format!("{parent}.{own_name}") };
    let first_test = report.tests.len();
    for child in &suite.children {
        match child.name.as_str() {
            "suite" => add_suite(child, &name, is_from_rebot, report),
            "test" => add_test(child, &name, suite.get("source"), report),
            _ => {}
        }
    }

    // Robot writes each test before the suite's teardown runs. Rebot has applied the teardown.
    let is_teardown = |keyword: &&Element| {
        keyword.get("type").is_some_and(|kind| kind.eq_ignore_ascii_case("teardown"))
    };
    if let Some(teardown) = suite.all("kw").find(is_teardown).filter(|_| !is_from_rebot) {
        apply_teardown(teardown, &mut report.tests[first_test..]);
    }

    let has_failed_test = report.tests[first_test..].iter().any(TestResult::has_failed);
    if state_of(suite) == "FAIL" && !has_failed_test && report.problems.is_empty() {
        report.failed_outside_tests(&format!("suite {name}"), suite.text_of("status"));
    }
}

/// As in Robot's own totals, a suite's teardown fails or skips the suite's tests.
fn apply_teardown(teardown: &Element, tests: &mut [TestResult]) {
    let (status, verb) = match state_of(teardown) {
        "FAIL" => (Status::Failed, "failed"),
        "SKIP" => (Status::Skipped, "skipped it"),
        _ => return,
    };
    let message = format!("The suite's teardown {verb}. {}", teardown.text_of("status"));
    for test in tests {
        if test.last.status != status && test.last.status != Status::Skipped {
            test.last = Attempt::new(status, test.last.duration_ms).explained(&message, "");
        }
    }
}

fn add_test(test: &Element, suite: &str, file: Option<&str>, report: &mut Parsed) {
    let name = test.get("name").unwrap_or(UNNAMED);
    let status = match state_of(test) {
        "PASS" => Status::Passed,
        "FAIL" => Status::Failed,
        "SKIP" | "NOT RUN" | "NOT_RUN" => Status::Skipped,
        other => report.unknown_state(name, other),
    };

    let message = test.text_of("status");
    let mut attempt = Attempt::new(status, test.child("status").and_then(duration_ms));
    if status != Status::Passed {
        attempt.location =
            file.map(|file| Location { file: file.into(), line: test.number("line") });
        attempt = attempt.explained(message, "");
    }
    // `rebot --merge` keeps the result before a rerun only in the message.
    let has_failed_before =
        message.split_once("Old status:").is_some_and(|(_, old)| old.contains("FAIL"));
    report.tests.push(TestResult {
        file: file.map(String::from),
        earlier: has_failed_before.then(undescribed_failure).into_iter().collect(),
        ..TestResult::new(suite, name, attempt)
    });
}

fn duration_ms(status: &Element) -> Option<f64> {
    if let Some(seconds) = status.number::<f64>("elapsed") {
        return Some(seconds * 1000.0);
    }
    let time = |name| DateTime::strptime("%Y%m%d %H:%M:%S%.f", status.get(name)?).ok();
    Some(time("endtime")?.duration_since(time("starttime")?).as_millis_f64())
}

/// Errors such as a file that cannot be parsed. What a keyword logs as an error is listed with
/// them too, but is no fault of the run.
fn check_errors(root: &Element, report: &mut Parsed) {
    let is_error = |message: &&Element| message.get("level") == Some("ERROR");
    let in_keywords = root.all("suite").flat_map(|suite| suite.outermost("msg"));
    let logged: HashSet<_> = in_keywords.filter(is_error).map(|message| &message.text).collect();
    for error in root.within("errors", "msg").filter(is_error) {
        if !logged.contains(&error.text) {
            report.failed_outside_tests("the run", &error.text);
        }
    }
}

/// `robot --dryrun` passes tests without running any keyword of a library.
fn is_dry_run(root: &Element) -> bool {
    let mut unvisited = root.outermost("kw");
    let has_keywords = !unvisited.is_empty();
    while let Some(keyword) = unvisited.pop() {
        let inner = keyword.outermost("kw");
        if inner.is_empty() && !matches!(state_of(keyword), "NOT RUN" | "NOT_RUN") {
            return false;
        }
        unvisited.extend(inner);
    }
    has_keywords
}
