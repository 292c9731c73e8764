use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::services::{Azure, Fault, Jira, Server};
use super::*;

fn publish(project: &Project, place: &str) -> Value {
    project.json(&format!("run publish --to {place}"))
}

#[test]
fn a_run_becomes_one_azure_run_whatever_replies_are_lost() {
    let azure = Server::start(Azure::shop());
    let project = shop_with_failure(&azure.variables());
    project.ok("run bug TC-100 --to azure");
    project.ok("run record TC-101 passed");
    fails(project.command("run publish --to azure"), 2, "finalize it first");
    project.ok("run finalize --force");
    azure.play("POST test/runs", Fault::LoseReply);
    azure.play("POST test/Runs/{run}/results", Fault::LoseReply);
    azure.play("POST test/Runs/{run}/Results/{result}/attachments", Fault::LoseReply);
    printed(project.command("run publish --to azure"), 4);
    assert_eq!(publish(&project, "azure")["outcome"], "created");
    assert_eq!(publish(&project, "azure")["outcome"], "existing");

    let runs = azure.with(|state| json!(state.runs));
    assert_eq!(column(&runs, "/state"), json!(["Completed"]));
    let (results, outcomes) = (&runs[0]["results"], column(&runs[0]["results"], "/outcome"));
    assert_eq!(outcomes.as_array().unwrap().len(), 11, "ten cases, one with two rows of data");
    assert_eq!(outcomes.as_array().unwrap()[..3], ["Failed", "Passed", "NotExecuted"]);
    assert_eq!(results[0]["errorMessage"], "It shows <NaN>");
    assert_eq!(results[0]["associatedBugs"], json!([{"id": "4"}]));
    assert!(column(&results[0]["files"], "/stream") == json!([STANDARD.encode(PICTURE)]));
}

#[test]
fn in_a_plan_the_results_go_to_the_points_of_the_linked_cases() {
    let azure = Server::start(Azure::shop());
    let project = project_with(&azure.variables());
    project.ok("author 3");
    azure.with(|state| {
        (0..250).for_each(|id| state.add_point(id, 6, 5));
        state.add_point(900, 7, 5);
    });
    project.ok("run start pay-by-card");
    project.ok("run record TC-001 passed");
    project.ok("run record TC-002 blocked --note 'No card'");
    project.ok("run finalize");
    fails(project.command("run publish --to azure:8"), 3, "test point in plan 8");
    let warnings = &publish(&project, "azure:7")["warnings"];
    assert_eq!(*warnings, json!(["TC-001 has no test point in plan 7"]));
    let run = azure.with(|state| state.runs[0].clone());
    assert_eq!(json!([run["plan"]["id"], run["pointIds"]]), json!(["7", [900]]));
    assert_eq!(column(&run["results"], "/outcome"), json!(["Blocked"]));
    assert!(run["comment"].as_str().unwrap().contains("for lack of a test point: 1 case"));
}

#[test]
fn a_planned_run_gets_its_evidence_though_azure_has_finished_it() {
    let azure = Server::start(Azure::shop());
    let project = project_with(&azure.variables());
    project.ok("author 3");
    azure.with(|state| [4, 5].map(|case| state.add_point(case, 7, case)));
    fail_first_case(&project, "pay-by-card");
    project.ok("run record TC-002 passed");
    project.ok("run finalize");
    azure.play("POST test/Runs/{run}/Results/{result}/attachments", Fault::LoseRequest);
    printed(project.command("run publish --to azure:7"), 4);

    azure.with(|state| state.runs[0]["state"] = json!("Completed"));
    assert_eq!(publish(&project, "azure:7")["outcome"], "created");
    assert_eq!(publish(&project, "azure:7")["outcome"], "existing");
    let results = azure.with(|state| state.runs[0]["results"].clone());
    assert_eq!(column(&results, "/testCase/id"), json!(["5", "4"]));
    assert_eq!(column(&results, "/outcome"), json!(["Passed", "Failed"]));
    assert!(column(&results[1]["files"], "/stream") == json!([STANDARD.encode(PICTURE)]));
    assert_eq!(azure.heard("PATCH test/runs/"), 0);
}

#[test]
fn a_long_run_is_sent_in_batches_and_read_back_in_pages() {
    let azure = Server::start(Azure::default());
    let project = Project::with_cases(1001);
    project.write(".env", azure.variables());
    project.ok("run start bulk");
    project.ok("run finalize --force");
    azure.play("PATCH test/runs/{run}", Fault::LoseRequest);
    printed(project.command("run publish --to azure"), 4);
    publish(&project, "azure");
    assert_eq!(azure.with(|state| state.runs[0]["results"].as_array().unwrap().len()), 1001);
    assert_eq!(azure.heard("POST test/Runs/{run}/results"), 6);
}

#[test]
fn a_run_becomes_one_jira_comment() {
    let jira = Server::start(Jira::shop());
    jira.with(|state| state.comments = vec![json!({"id": "old", "body": "Looks good"}); 3]);
    let project = shop_with_failure(&jira.variables());
    project.ok("run finalize --force");
    jira.play("POST issue/{key}/comment", Fault::LoseReply);
    assert_eq!(publish(&project, "SHOP-2")["outcome"], "created");
    assert_eq!(publish(&project, "jira:shop-2")["outcome"], "existing");
    let new = jira.with(|state| state.comments.split_off(3));
    let text = json!(new).to_string();
    assert!(
        new.len() == 1 && text.contains("0 passed, 1 failed") && text.contains("NaN"),
        "{text}"
    );
    fails(project.command("run publish --to SHOP-9"), 2, "Issue does not exist");
}
