//! The report of Playwright's `json` reporter. A test counts once for each project that ran it.

use serde_json::Value;

use super::{Parsed, undescribed_failure};
use crate::automated::results::json::Fields;
use crate::automated::results::{Attempt, Location, Part, ShardOf, Status, TestResult};
use crate::base::text;

pub fn read(document: &Value) -> Option<Parsed> {
    if !document["suites"].is_array() || !document["config"].is_object() {
        return None;
    }
    let mut report = Parsed::new("Playwright JSON");
    report.part = shard(&document["config"]["shard"]).map(|shard| Part::Shards(vec![shard]));
    for error in document.list("errors") {
        report.failed_outside_tests("the run", message_of(error));
    }

    let mut unfinished = 0;
    for file in document.list("suites") {
        for (titles, spec) in specs(file, &[]) {
            for test in spec.list("tests") {
                unfinished += usize::from(is_unfinished(test));
                add_test(file.text("title"), &titles, spec, test, &mut report);
            }
        }
    }
    if unfinished > 0 {
        report.problem(format!("{} did not run to the end", text::counted(unfinished, "test")));
    }
    let failures = document["stats"].count("unexpected");
    report.check_claim("the run", "failure", failures, report.counts().failed);
    Some(report)
}

fn shard(setting: &Value) -> Option<ShardOf> {
    let count = u16::try_from(setting.count("total")).ok()?.into();
    let number = setting.count("current");
    (1..=count).contains(&number).then(|| ShardOf { suite: "playwright".into(), count, number })
}

/// Each spec in the suite, with the titles that lead to it and its own.
fn specs<'a>(suite: &'a Value, titles: &[&'a str]) -> Vec<(Vec<&'a str>, &'a Value)> {
    let titles_of = |child: &'a Value| [titles, &[child.text("title")]].concat();
    let own = suite.list("specs").iter().map(|spec| (titles_of(spec), spec));
    let inner = suite.list("suites").iter().flat_map(|inner| specs(inner, &titles_of(inner)));
    own.chain(inner).collect()
}

/// Playwright calls a test skipped also when it was interrupted or never reached.
fn is_unfinished(test: &Value) -> bool {
    let was_meant_to_run = matches!(test.text("expectedStatus"), "passed" | "failed");
    let was_interrupted = test.list("results").iter().any(|run| run["status"] == "interrupted");
    test["status"] == "skipped" && (was_meant_to_run || was_interrupted)
}

fn message_of(error: &Value) -> &str {
    error["message"].as_str().unwrap_or(error.text("value"))
}

fn add_test(file: &str, titles: &[&str], spec: &Value, test: &Value, report: &mut Parsed) {
    let mut name = titles.join(" › ");
    if let Some(project) = text::non_blank(test.text("projectName")) {
        name = format!("{name} [{project}]");
    }
    let status = match test.text("status") {
        "expected" | "flaky" => Status::Passed,
        "unexpected" => Status::Failed,
        "skipped" => Status::Skipped,
        other => report.unknown_state(&name, other),
    };

    let expected = test["expectedStatus"].as_str().unwrap_or("passed");
    let mut earlier: Vec<_> =
        test.list("results").iter().map(|run| attempt(run, expected)).collect();
    // Playwright's verdict stands, also where a last retry was skipped.
    let deciding = earlier.iter().rposition(|attempt| attempt.status == status);
    let last = deciding.map_or(Attempt::new(status, None), |index| earlier.remove(index));
    let file_name = text::non_blank(spec.text("file"));
    let mut result = TestResult { file: file_name, earlier, ..TestResult::new(file, &name, last) };
    if test["status"] == "flaky" && !result.is_flaky() {
        result.earlier.push(undescribed_failure());
    }
    report.tests.push(result);
}

/// An attempt passes if it ended as expected, which for `test.fail()` is with a failure.
fn attempt(run: &Value, expected: &str) -> Attempt {
    let duration_ms = run["duration"].as_f64();
    match run.text("status") {
        "skipped" | "interrupted" => Attempt::new(Status::Skipped, duration_ms),
        state if state == expected => Attempt::new(Status::Passed, duration_ms),
        "passed" => Attempt::new(Status::Failed, duration_ms)
            .explained("It was expected to fail, and passed.", ""),
        _ => {
            let error = run.get("error").or(run.list("errors").first()).unwrap_or(&Value::Null);
            let place = &error["location"];
            let location = text::non_blank(place.text("file"))
                .map(|file| Location { file, line: place.line("line") });
            Attempt { location, ..Attempt::new(Status::Failed, duration_ms) }
                .explained(message_of(error), error.text("stack"))
        }
    }
}
