//! The report of Mocha's `json` reporter. As in Mocha's own totals, a failed hook is a failure.

use serde_json::Value;

use super::{Parsed, undescribed_failure};
use crate::automated::results::json::Fields;
use crate::automated::results::{Attempt, Status, TestResult};
use crate::base::text;

const LISTS: [(&str, Status); 3] =
    [("passes", Status::Passed), ("failures", Status::Failed), ("pending", Status::Skipped)];
const HOOKS: [&str; 4] =
    ["\"before all\" hook", "\"before each\" hook", "\"after all\" hook", "\"after each\" hook"];

pub fn read(document: &Value) -> Option<Parsed> {
    let stats = &document["stats"];
    if !stats.is_object() || !LISTS.iter().any(|(list, _)| document[list].is_array()) {
        return None;
    }
    let mut report = Parsed::new("Mocha JSON");
    for (list, status) in LISTS {
        report.tests.extend(document.list(list).iter().map(|entry| test(entry, status)));
    }

    // The tests behind a failed hook are nowhere in the file.
    for failure in document.list("failures") {
        if HOOKS.iter().any(|hook| failure.text("title").starts_with(hook)) {
            let hook = failure.text("fullTitle");
            report.problem(format!("{hook} failed, so tests after it may not have run"));
        }
    }
    let listed = report.counts();
    report.check_claim("the run", "failure", stats.count("failures"), listed.failed);
    report.check_claim("the run", "test", stats.count("tests"), listed.total);
    Some(report)
}

fn test(entry: &Value, status: Status) -> TestResult {
    let name = entry.text("title");
    let suite = entry.text("fullTitle").strip_suffix(name).unwrap_or_default();
    let error = &entry["err"];
    let attempt = Attempt::new(status, entry["duration"].as_f64())
        .explained(error.text("message"), error.text("stack"));
    let was_retried = entry.count("currentRetry") > 0;
    TestResult {
        file: text::non_blank(entry.text("file")),
        earlier: was_retried.then(undescribed_failure).into_iter().collect(),
        ..TestResult::new(suite, name, attempt)
    }
}
