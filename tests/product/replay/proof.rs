//! An agent's evidence without a browser, and what a tester's rejection tells it.

use serde_json::json;

use crate::support::console::Console;
use crate::support::mcp::McpClient;
use crate::support::project::Project;

fn observe(agent: &mut McpClient) {
    agent.ok(
        "record_step_result",
        json!({"step": 2, "status": "PASSED", "observed": "A green tick"}),
    );
}

#[test]
fn a_pass_without_evidence_is_marked_and_is_not_confirmed_among_many() {
    let project = Project::with_cases(2);
    project.ok("run start bulk");
    let mut agent = McpClient::start(&project, "bot");
    for has_evidence in [false, true] {
        agent.ok("claim_test_case", json!({}));
        if has_evidence {
            observe(&mut agent);
        }
        agent.ok("advance_test_case", json!({"status": "PASSED"}));
    }
    let report = project.ok("report --format html");
    assert_eq!(report.matches("No evidence: the agent").count(), 1);
    assert!(report.contains("Saw: A green tick"));

    let mut console = Console::open(&project);
    console.wait_for("∅");
    console.press("Vy");
    console.wait_for("1 verdict without evidence");
    console.press("x");
    console.wait_for("Why do you reject TC-0001?");
    console.press("You did not look\r");
    console.press("5");
    console.wait_for("bot: 2 verdicts, 2 reviewed, 1 overruled");
    console.quit();
    assert_eq!(agent.ok("claim_test_case", json!({}))["rejections"], json!(["You did not look"]));
}

#[test]
fn a_project_can_refuse_a_pass_without_evidence() {
    let project = Project::with_cases(2);
    project.write("testdeck.toml", "[pairing]\nrequire_evidence = true\n");
    project.ok("run start bulk");
    let mut agent = McpClient::start(&project, "bot");
    agent.ok("claim_test_case", json!({}));
    agent.ok("record_step_result", json!({"step": 1, "status": "PASSED", "observed": " "}));
    assert_eq!(agent.refused("advance_test_case", json!({"status": "PASSED"})), "NOT_ALLOWED");
    assert_eq!(
        agent.refused("bulk_record_results", json!({"status": "PASSED", "remaining": true})),
        "NOT_ALLOWED"
    );
    observe(&mut agent);
    agent.ok("advance_test_case", json!({"status": "PASSED"}));
}
