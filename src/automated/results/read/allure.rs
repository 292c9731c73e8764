//! Allure's results: a folder with a file for each attempt at a test, and others for fixtures.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::Parsed;
use crate::automated::results::json::Fields;
use crate::automated::results::{Attempt, Status, TestResult};
use crate::base::text;

/// What one file says.
pub enum Part {
    Attempt(Box<Record>),
    /// The failures of fixtures or of the whole run, and the ids of the attempts they were for.
    Faults {
        messages: Vec<String>,
        attempts: Vec<String>,
    },
}

pub struct Record {
    id: String,
    /// The same for all attempts at one test.
    history_id: Option<String>,
    start: Option<i64>,
    /// The state, if it is no verdict.
    unknown_state: Option<String>,
    test: TestResult,
}

pub fn read(document: &Value) -> Option<Part> {
    let has_any = |keys: &[&str]| keys.iter().any(|key| !document[key].is_null());
    // The pages of a generated report repeat the results, with a `uid`.
    if has_any(&["uid"]) {
        return None;
    }
    if has_any(&["befores", "afters"]) || (has_any(&["children"]) && has_any(&["uuid"])) {
        return Some(fixtures(document));
    }
    if document["errors"].is_array() && document["attachments"].is_array() {
        let errors = document.list("errors").iter();
        let messages = errors.map(|error| format!("the run failed: {}", error.text("message")));
        return Some(Part::Faults { messages: messages.collect(), attempts: Vec::new() });
    }
    let is_attempt = has_any(&["historyId", "testCaseId"])
        || (has_any(&["uuid", "fullName"]) && has_any(&["status", "stage", "labels"]));
    is_attempt.then(|| Part::Attempt(Box::new(record(document))))
}

fn fixtures(container: &Value) -> Part {
    let all = container.list("befores").iter().chain(container.list("afters"));
    let failed = all.filter(|fixture| matches!(fixture.text("status"), "failed" | "broken"));
    let messages = failed.map(|fixture| {
        let message = fixture["statusDetails"].text("message");
        format!("the fixture {} failed: {message}", fixture.text("name"))
    });
    let attempts = container.list("children").iter().filter_map(Value::as_str);
    Part::Faults { messages: messages.collect(), attempts: attempts.map(String::from).collect() }
}

fn record(result: &Value) -> Record {
    let state = result.text("status").to_lowercase();
    let stage = result.text("stage");
    let (status, unknown_state) = match state.as_str() {
        "failed" | "broken" => (Status::Failed, None),
        _ if stage == "interrupted" => (Status::Skipped, Some(stage.to_owned())),
        "passed" => (Status::Passed, None),
        "skipped" | "pending" => (Status::Skipped, None),
        _ => (Status::Skipped, Some(state)),
    };

    let start = result["start"].as_i64();
    let duration_ms = result["stop"].as_f64().zip(start).map(|(stop, start)| stop - start as f64);
    let details = &result["statusDetails"];
    let attempt =
        Attempt::new(status, duration_ms).explained(details.text("message"), details.text("trace"));
    let name = result["name"].as_str().unwrap_or(result.text("fullName"));
    Record {
        id: result.text("uuid").into(),
        history_id: text::non_blank(result.text("historyId")),
        start,
        unknown_state,
        test: TestResult::new(&suite_of(result), name, attempt),
    }
}

fn suite_of(result: &Value) -> String {
    let label = |name: &str| {
        let label = result.list("labels").iter().find(|label| label["name"] == name)?;
        text::non_blank(label.text("value"))
    };
    let suites: Vec<_> =
        ["parentSuite", "suite", "subSuite"].into_iter().filter_map(label).collect();
    let fallback = || ["testClass", "feature", "package"].into_iter().find_map(label);
    text::non_blank(suites.join(" > ")).or_else(fallback).unwrap_or_default()
}

/// The files of one folder as a report. The newest attempt at a test decides.
pub fn join(parts: Vec<Part>) -> Parsed {
    let mut records = Vec::new();
    let mut faults = Vec::new();
    for part in parts {
        match part {
            Part::Attempt(record) => records.push(*record),
            Part::Faults { messages, attempts } => faults.push((messages, attempts)),
        }
    }

    // A fixture's failure is told already if it has failed an attempt.
    let mut report = Parsed::new("Allure");
    let failed = records.iter().filter(|record| record.test.has_failed());
    let failed: HashSet<_> = failed.map(|record| &record.id).collect();
    for (messages, attempts) in faults {
        if !attempts.iter().any(|id| failed.contains(id)) {
            messages.into_iter().for_each(|message| report.problem(message));
        }
    }

    for Record { test, unknown_state, .. } in with_retries_joined(records) {
        if let Some(state) = unknown_state {
            report.unknown_state(&test.full_name(), &state);
        } else if test.last.status == Status::Skipped && test.failure().is_some() {
            report.problem(format!("{} failed, and its retry was skipped", test.full_name()));
        }
        report.tests.push(test);
    }
    report
}

fn with_retries_joined(mut records: Vec<Record>) -> Vec<Record> {
    // Where the times do not show that a pass came after a failure, the failure decides.
    records.sort_by_key(|record| {
        let has_failed = record.test.has_failed();
        (record.start.unwrap_or(if has_failed { i64::MAX } else { i64::MIN }), has_failed)
    });

    let mut joined = Vec::<Record>::new();
    let mut places = HashMap::new();
    for record in records {
        let place = match &record.history_id {
            Some(id) => *places.entry(id.clone()).or_insert(joined.len()),
            None => joined.len(),
        };
        match joined.get_mut(place) {
            Some(first) => {
                first.test.add_attempt(record.test.last);
                first.unknown_state = record.unknown_state;
            }
            None => joined.push(record),
        }
    }
    joined
}
