//! The Common Test Report Format, a JSON that reporters for many runners write.

use serde_json::Value;

use super::{Parsed, undescribed_failure};
use crate::automated::results::json::Fields;
use crate::automated::results::{Attempt, Location, Status, TestResult};
use crate::base::text;

pub fn read(document: &Value) -> Option<Parsed> {
    let results = &document["results"];
    if !results["tests"].is_array() {
        return None;
    }
    let mut report = Parsed::new("CTRF");
    for entry in results.list("tests") {
        add_test(entry, &mut report);
    }

    let summary = &results["summary"];
    let listed = report.counts();
    report.check_claim("the run", "failure", summary.count("failed"), listed.failed);
    report.check_claim("the run", "test", summary.count("tests"), listed.total);
    Some(report)
}

fn add_test(entry: &Value, report: &mut Parsed) {
    let name = entry.text("name");
    let status = match entry.text("status") {
        "passed" => Status::Passed,
        "failed" => Status::Failed,
        "skipped" | "pending" | "other" => Status::Skipped,
        other => report.unknown_state(name, other),
    };
    // Reporters file what broke off under `other` or `skipped`, and keep the runner's own word.
    let raw_state = entry.text("rawStatus").to_lowercase();
    let broke_off = ["interrupted", "aborted", "timedout", "error", "broken", "undefined"];
    if status == Status::Skipped && broke_off.contains(&raw_state.as_str()) {
        report.unknown_state(name, &raw_state);
    }

    let retries = entry.list("retryAttempts").iter().filter(|retry| retry["status"] == "failed");
    let mut earlier: Vec<_> = retries.map(|retry| attempt(retry, Status::Failed)).collect();
    let is_flaky = entry["flaky"].as_bool().unwrap_or(entry.count("retries") > 0);
    if status == Status::Passed && is_flaky && earlier.is_empty() {
        earlier.push(undescribed_failure());
    }

    let file = text::non_blank(entry.text("filePath"));
    let mut last = attempt(entry, status);
    if status == Status::Failed && last.location.is_none() {
        last.location = file.clone().map(|file| Location { file, line: entry.line("line") });
    }
    report.tests.push(TestResult {
        file,
        earlier,
        ..TestResult::new(&suite_of(entry), name, last)
    });
}

fn attempt(entry: &Value, status: Status) -> Attempt {
    Attempt::new(status, entry["duration"].as_f64())
        .explained(entry.text("message"), entry.text("trace"))
}

/// A text in the first versions of the format, and a list since.
fn suite_of(entry: &Value) -> String {
    let path: Vec<_> = entry.list("suite").iter().filter_map(Value::as_str).collect();
    entry["suite"].as_str().map_or_else(|| path.join(" > "), String::from)
}
