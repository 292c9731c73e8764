//! Visual Studio's TRX, which `dotnet test --logger trx` writes.

use std::collections::HashMap;

use super::{Parsed, UNNAMED, claimed, without_class};
use crate::automated::results::{Attempt, Status, TestResult};
use crate::services::formats::xml::Element;

/// The class of each test, by the test's id.
type Classes<'a> = HashMap<&'a str, &'a str>;

pub fn read(root: &Element) -> Option<Parsed> {
    // CppUnit's root has the same name.
    let has_parts = root.child("Results").or(root.child("ResultSummary")).is_some();
    if root.name != "TestRun" || !has_parts {
        return None;
    }

    let definitions = root.all("TestDefinitions").flat_map(|list| &list.children);
    let classes = definitions.filter_map(class_of).collect();
    let mut report = Parsed::new("TRX");
    let mut parents = Parents::default();
    for result in root.all("Results").flat_map(|list| &list.children) {
        add_result(result, &classes, &mut parents, &mut report);
    }
    if let Some(summary) = root.child("ResultSummary") {
        check_run(summary, &mut report);
        check_counters(summary, &parents, &mut report);
    }
    Some(report)
}

fn class_of(definition: &Element) -> Option<(&str, &str)> {
    let class = definition.child("TestMethod")?.get("className")?;
    // Older versions add the assembly: `Shop.CartTests, Shop, Version=1.0`.
    Some((definition.get("id")?, class.split(", ").next()?))
}

/// Results that only sum up their inner results. The file's counters may include them.
#[derive(Default)]
struct Parents {
    total: usize,
    failed: usize,
}

fn add_result(result: &Element, classes: &Classes<'_>, parents: &mut Parents, report: &mut Parsed) {
    let class = result.get("testId").and_then(|id| classes.get(id).copied()).unwrap_or_default();
    let name = without_class(result.get("testName").unwrap_or(UNNAMED), class);
    let status = status(result.get("outcome").unwrap_or_default(), name, report);
    let error = result.within("Output", "ErrorInfo").next();
    let error_text = |part| error.map_or("", |error| error.text_of(part));

    let rows: Vec<_> = result.all("InnerResults").flat_map(|list| &list.children).collect();
    if rows.is_empty() {
        let attempt = Attempt::new(status, duration_ms(result))
            .explained(error_text("Message"), error_text("StackTrace"));
        report.tests.push(TestResult::new(class, name, attempt));
        return;
    }

    let first_row = report.tests.len();
    for row in rows {
        add_result(row, classes, parents, report);
    }
    parents.total += 1;
    if status == Status::Failed {
        parents.failed += 1;
        if !report.tests[first_row..].iter().any(TestResult::has_failed) {
            report.failed_outside_tests(name, error_text("Message"));
        }
    }
}

fn status(outcome: &str, test: &str, report: &mut Parsed) -> Status {
    match outcome {
        "Passed" => Status::Passed,
        "PassedButRunAborted" => {
            report.problem(format!("the run was aborted after {test}"));
            Status::Passed
        }
        "Failed" | "Error" | "Timeout" | "Aborted" => Status::Failed,
        "NotExecuted" | "Inconclusive" | "Pending" | "Warning" | "Completed" => Status::Skipped,
        other => report.unknown_state(test, other),
    }
}

/// From `00:01:02.5000000`.
fn duration_ms(result: &Element) -> Option<f64> {
    let mut parts = result.get("duration")?.split(':');
    let seconds = parts.try_fold(0.0, |sum, part| Some(sum * 60.0 + part.parse::<f64>().ok()?))?;
    Some(seconds * 1000.0)
}

fn check_run(summary: &Element, report: &mut Parsed) {
    let has_failures = report.counts().failed > 0;
    for note in summary.within("RunInfos", "RunInfo") {
        let message = note.text_of("Text");
        // xUnit.net and Microsoft's testing platform also log failed tests as errors of the run.
        let repeats_failures = has_failures
            && (message.ends_with("[FAIL]") || message.contains("indicates failure: '2'"));
        let is_error = matches!(note.get("outcome"), Some("Error" | "Aborted" | "Timeout"));
        if is_error && !repeats_failures {
            report.failed_outside_tests("the run", message);
        }
    }
    match summary.get("outcome").unwrap_or("Completed") {
        "Completed" | "Passed" | "Warning" | "Inconclusive" | "NotExecuted" => {}
        "Failed" if has_failures || !report.problems.is_empty() => {}
        outcome => report.problem(format!("the run ended as `{outcome}`")),
    }
}

fn check_counters(summary: &Element, parents: &Parents, report: &mut Parsed) {
    let Some(counters) = summary.child("Counters") else { return };
    let listed = report.counts();
    let failures = claimed(counters, &["failed", "error", "timeout", "aborted"]);
    report.check_claim("the run", "failure", failures, listed.failed + parents.failed);
    let total = claimed(counters, &["total"]);
    report.check_claim("the run", "test", total, listed.total + parents.total);
}
