//! No secret is stored or leaves, whether it was known before its text was stored or after.

use std::path::PathBuf;

use serde_json::json;

use crate::support::mcp::McpClient;
use crate::support::project::Project;

/// Every escaped form of it keeps `sesame`.
const SECRET: &str = "open&sesame/42";
const IN_XML: &str = "open&amp;sesame/42";

fn learn_secret(project: &Project) {
    project.write(".env.staging", format!("DB_PASS='{SECRET}'"));
}

fn record_everywhere(project: &Project) {
    // The message is clipped in the middle of its second secret.
    let message = format!("401 for {IN_XML} {}{IN_XML}{}", "x".repeat(465), "y".repeat(900));
    let failure = format!("<testcase name='t'><failure message='{message}'/></testcase>");
    project.write("unit.xml", format!("<testsuite name='s'>{failure}</testsuite>"));
    project.run("results import unit.xml --build 1");

    project.write("app.log", "GET /in?key=open%26sesame%2F42\n");
    project.ok("run start bulk --build 1");
    let mut agent = McpClient::start(project, "bot");
    agent.ok("claim_test_case", json!({}));
    let notes = format!("401 for {SECRET}");
    let failure = json!({"status": "FAILED", "notes": notes, "screenshot_paths": ["app.log"]});
    agent.ok("advance_test_case", failure);
    agent.ok("memory_store", json!({"key": "login", "value": {"with": SECRET}}));
    project.ok("run finalize --force");
}

#[test]
fn a_known_secret_is_not_stored() {
    let project = Project::with_cases(1);
    learn_secret(&project);
    record_everywhere(&project);
    assert!(!project.stored_files_with("401 for [secret]").is_empty());
    assert_eq!(project.stored_files_with("sesame"), [] as [PathBuf; 0]);
}

#[test]
fn a_secret_that_was_stored_before_it_was_known_does_not_leave_and_can_be_purged() {
    let project = Project::with_cases(1);
    record_everywhere(&project);
    learn_secret(&project);

    let of_runs = ["html", "markdown", "json", "junit"].map(|to| format!("report --format {to}"));
    let of_results = ["html", "markdown", "json", "junit", "tap"]
        .map(|format| format!("results report --format {format}"));
    let others = ["run audit", "run audit --csv", "export --run", "run bug TC-0001"];
    for command in of_runs.into_iter().chain(of_results).chain(others.map(String::from)) {
        let shown = project.ok(&command);
        assert!(shown.contains("401 for") && !shown.contains("sesame"), "{command}: {shown}");
    }
    let mut agent = McpClient::start(&project, "bot");
    for (tool, arguments) in
        [("wait_for_activity", json!({"after": 0})), ("memory_retrieve", json!({"key": "login"}))]
    {
        let reply = agent.ok(tool, arguments).to_string();
        assert!(reply.contains("[secret]") && !reply.contains("sesame"), "{reply}");
    }

    assert!(!project.stored_files_with("sesame").is_empty());
    project.ok("purge");
    assert_eq!(project.stored_files_with("sesame"), [] as [PathBuf; 0]);
}

#[test]
fn tests_that_differ_only_in_a_secret_stay_two_tests() {
    let project = Project::empty();
    project.write(".env", "A_PASS=first-one\nB_PASS=second-one");
    project.write("out.tap", "1..2\nnot ok 1 - with first-one\nok 2 - with second-one\n");
    project.write("testdeck.toml", "[tests]\ncommand = ['cat', 'out.tap']");
    let ran = project.run("test");
    assert_eq!(ran.code, 1);
    assert!(!format!("{ran:?}").contains("-one"), "{ran:?}");

    let report = project.ok("results report --format junit");
    assert!(report.contains("with [secret:A_PASS]") && report.contains("with [secret:B_PASS]"));
}
