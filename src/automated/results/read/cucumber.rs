//! Cucumber's JSON, which Behave and others also write. Each scenario or example row is one test.

use serde_json::Value;

use super::Parsed;
use crate::automated::results::json::Fields;
use crate::automated::results::{Attempt, Location, Status, TestResult};
use crate::base::text;

pub fn read(document: &Value) -> Option<Parsed> {
    let features = document.as_array()?;
    let is_feature = |item: &Value| item["elements"].is_array() || item["keyword"].is_string();
    if !features.is_empty() && !features.iter().any(is_feature) {
        return None;
    }
    let mut report = Parsed::new("Cucumber JSON");
    for feature in features {
        add_feature(feature, &mut report);
    }
    Some(report)
}

fn add_feature(feature: &Value, report: &mut Parsed) {
    let first_test = report.tests.len();
    let mut background = Vec::new();
    for element in feature.list("elements") {
        let steps = steps_and_hooks(element);
        let has_run = |step: &&Value| step["result"].is_object();
        match element.text("type") {
            // A background is written before each scenario that it ran for.
            "background" => background.extend(steps.into_iter().filter(has_run)),
            // Older versions write an outline itself before its rows.
            "scenario_outline" if !steps.iter().any(has_run) => {}
            _ => {
                let steps = [std::mem::take(&mut background), steps].concat();
                add_scenario(feature, element, &steps, report);
            }
        }
    }

    // Only Behave gives a feature a status, which tells of the feature's own hooks.
    let has_failed = is_failure(feature.text("status"))
        || background.iter().any(|step| is_failure(state_of(step)));
    let has_failed_test = report.tests[first_test..].iter().any(TestResult::has_failed);
    if has_failed && !has_failed_test && report.problems.is_empty() {
        report.failed_outside_tests(&format!("feature {}", feature.text("name")), "");
    }
}

fn steps_and_hooks(element: &Value) -> Vec<&Value> {
    let mut all = Vec::from_iter(element.list("before"));
    for step in element.list("steps") {
        all.extend(step.list("before"));
        all.push(step);
        all.extend(step.list("after"));
    }
    all.extend(element.list("after"));
    all
}

/// A step without a result did not run.
fn state_of(step: &Value) -> &str {
    step["result"]["status"].as_str().unwrap_or("skipped")
}

fn is_one_of(state: &str, words: &[&str]) -> bool {
    words.iter().any(|word| state.eq_ignore_ascii_case(word))
}

fn is_failure(state: &str) -> bool {
    is_one_of(state, &["failed", "ambiguous", "error", "hook_error", "cleanup_error"])
}

fn title_of(step: &Value) -> String {
    let title = format!("{} {}", step.text("keyword").trim(), step.text("name"));
    text::non_blank(title).unwrap_or_else(|| "A hook".into())
}

fn add_scenario(feature: &Value, scenario: &Value, steps: &[&Value], report: &mut Parsed) {
    // Behave writes `file:line`, where Cucumber has a field for each.
    let place = scenario.text("location").rsplit_once(':');
    let file = text::non_blank(place.map_or(feature.text("uri"), |(file, _)| file));
    let line = scenario.line("line").or_else(|| place?.1.parse().ok());
    let name = text::non_blank(scenario.text("name"))
        .unwrap_or_else(|| format!("scenario {}", report.tests.len() + 1));

    // Behave counts in seconds, and Cucumber in nanoseconds.
    let to_millis = if place.is_some() { 1e3 } else { 1e-6 };
    let durations = steps.iter().filter_map(|step| step["result"]["duration"].as_f64());
    let duration_ms = durations.reduce(|sum, next| sum + next).map(|sum| sum * to_millis);

    let (status, message) = verdict(scenario, &name, steps, report);
    let location = file.clone().map(|file| Location { file, line });
    let attempt = Attempt { location, ..Attempt::new(status, duration_ms) }.explained("", &message);
    report.tests.push(TestResult { file, ..TestResult::new(feature.text("name"), &name, attempt) });
}

/// The scenario's status, and the reason unless it passed.
fn verdict(
    scenario: &Value,
    name: &str,
    steps: &[&Value],
    report: &mut Parsed,
) -> (Status, String) {
    if let Some(step) = steps.iter().find(|step| is_failure(state_of(step))) {
        return (Status::Failed, format!("{}\n{}", title_of(step), error_of(&step["result"])));
    }
    let is_known = |step: &Value| is_one_of(state_of(step), &["passed", "skipped", "pending"]);
    if let Some(step) = steps.iter().find(|step| !is_known(step)) {
        let reason = format!("`{}` is {}", title_of(step), state_of(step));
        if !is_one_of(state_of(step), &["untested"]) {
            report.problem(format!("in {name}, {reason}"));
        }
        return (Status::Skipped, reason);
    }
    if is_failure(scenario.text("status")) {
        return (Status::Failed, format!("Its status is `{}`.", scenario.text("status")));
    }

    match steps.iter().find(|step| !is_one_of(state_of(step), &["passed"])) {
        Some(step) => (Status::Skipped, format!("`{}` is {}", title_of(step), state_of(step))),
        None if scenario.list("steps").is_empty() => (Status::Skipped, "It has no steps.".into()),
        None => (Status::Passed, String::new()),
    }
}

/// Behave writes a message of several lines as a list.
fn error_of(result: &Value) -> String {
    let lines = result.list("error_message").iter().filter_map(Value::as_str);
    Vec::from_iter(lines.chain([result.text("error_message")])).join("\n")
}
