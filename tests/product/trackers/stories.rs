//! Markdown stories, which need no account.

use serde_json::json;

use super::*;
use crate::support::console::Console;
use crate::support::server::serve;

#[test]
fn an_agents_cases_reach_the_open_console_and_are_written_once() {
    let project = Project::shop();
    let mut console = Console::open(&project);
    let mut agent = McpClient::start(&project, "bot");
    let item = agent.ok("fetch_work_item", json!({"item": "coupons"}));
    assert_eq!(column(&item["acceptance_criteria"], "/id"), json!(["AC-1", "AC-2", "AC-3"]));
    assert_eq!(item["test_case_range"], json!({"complexity": "simple", "min": 3, "max": 6}));
    let hints = column(&item["coverage_hints"], "/category");
    assert_eq!(hints, json!(["computed_values", "validation_errors"]));

    let made = create(&mut agent, "coupons", &[proposal("Take SPRING10", "AC-1")]);
    assert_eq!(column(&made["uncovered_criteria"], "/id"), json!(["AC-2", "AC-3"]));
    assert!(project.read(made["cases"][0]["path"].as_str().unwrap()).contains("coupons/AC-1"));
    console.press("2");
    console.wait_for("redeem-a-");

    let again = [proposal("take  spring10.", "AC-1"), proposal("Refuse WINTER99", "2")];
    let made = create(&mut agent, "coupons", &again);
    assert_eq!(column(&made["cases"], "/outcome"), json!(["existing", "created"]));
    let unsound =
        json!({"item": "coupons", "test_cases": [proposal("A", "3"), proposal("B", "9")]});
    assert_eq!(agent.refused("create_and_link_test_cases", unsound), "INVALID_PARAMS");
    let linked = agent.ok("get_linked_test_cases", json!({"item": "stories/coupons.md"}));
    assert_eq!(column(&linked["test_cases"], "/criteria/0"), json!(["AC-1", "AC-2"]));
    assert_eq!(linked["test_cases"][0]["steps"][0]["action"], "Type <b> & pay");
}

#[test]
fn gherkin_is_checked_before_it_is_saved_and_replaces_nothing_unasked() {
    let project = Project::shop();
    let mut agent = McpClient::start(&project, "bot");
    let checked =
        agent.ok("validate_gherkin_content", json!({"content": FEATURE, "item": "coupons"}));
    assert_eq!(checked["valid"], true);
    assert_eq!(checked["warnings"].as_array().unwrap().len(), 2, "{checked}");
    let idle = FEATURE.replace("When", "Given");
    assert_eq!(agent.ok("validate_gherkin_steps", json!({"content": idle}))["valid"], false);

    let tool = "attach_gherkin_to_work_item";
    let with = |content: &str| json!({"item": "coupons", "content": content});
    assert_eq!(agent.refused(tool, with(&idle)), "INVALID_GHERKIN");
    assert_eq!(agent.refused("attach_gherkin_to_feature", with(FEATURE)), "INVALID_PARAMS");
    let path = "features/coupons_redeem-a-coupon-at-the-checkout_regression.feature";
    assert_eq!(agent.ok(tool, with(FEATURE))["path"], path);
    agent.ok(tool, with(&format!("\u{feff}{}", FEATURE.replace('\n', "\r\n"))));
    assert_eq!(agent.refused(tool, with(&FEATURE.replace("Visa", "Amex"))), "NOT_ALLOWED");
    assert_eq!(project.read(path), FEATURE);

    let code = |path| json!({"item": "coupons", "files": [{"path": path}]});
    agent.ok("attach_code_to_work_item", code(path));
    assert_eq!(project.read(&path.replace("features", "stories/attachments/coupons")), FEATURE);
    assert_eq!(agent.refused("attach_code_to_work_item", code("testdeck.toml")), "NOT_ALLOWED");
}

#[test]
fn a_story_whose_parent_is_gone_can_still_be_written_for() {
    let project = project_with("");
    project.write("stories/pay.md", "---\nparent: checkout\n---\n# Pay");
    let mut agent = McpClient::start(&project, "bot");
    let mut parent =
        || agent.ok("fetch_work_item_for_gherkin", json!({"item": "pay"}))["parent"].take();
    assert_eq!(parent(), Value::Null);
    project.write("stories/checkout.md", "---\ntype: feature\n---\n# Checkout");
    assert_eq!(parent()["title"], "Checkout");
}

#[test]
fn a_secret_reaches_no_case_and_a_projects_key_is_none() {
    let project = project_with(&format!("APP_PASSWORD={SECRET}\nJIRA_PROJECT_KEY=PLATFORM"));
    let story = format!("# Sign in\nAcceptance criteria:\n- {SECRET} opens PLATFORM");
    project.write("stories/in.md", story);
    assert_eq!(project.json("author in")["cases"][0]["title"], "[secret] opens PLATFORM");
    let leaking = json!({"item": "in", "test_cases": [proposal(&format!("Type {SECRET}"), "1")]});
    let mut agent = McpClient::start(&project, "bot");
    assert_eq!(agent.refused("create_and_link_test_cases", leaking), "NOT_ALLOWED");
    for folder in ["test-cases", ".testdeck"] {
        assert_nowhere(&project.root().join(folder), SECRET);
    }
}

#[test]
fn without_a_model_each_criterion_gets_one_draft() {
    let project = Project::shop();
    let first = printed(project.command("author coupons"), 0);
    assert!(
        first.contains("3 new drafts") && first.contains("An order takes one coupon"),
        "{first}"
    );
    assert!(project.ok("author stories/coupons.md").contains("0 new drafts"));
    assert_eq!(project.ok("list --tag draft").matches("TC-00").count(), 3);
    project.ok("validate");
    fails(project.command("author SHOP-1"), 2, "JIRA_BASE_URL");
}

/// Returns the body of each request so far.
fn configure_model(project: &Project, texts: &[&str]) -> impl Fn() -> Vec<String> + use<> {
    let answer = |text| json!({"choices": [{"message": {"content": text}}]}).to_string();
    let answers = Vec::from_iter(texts.iter().map(answer));
    let (url, heard) =
        serve(&Vec::from_iter(answers.iter().map(|answer| ("200 OK", answer.as_str()))));
    let settings = format!("[model]\napi = 'openai'\nname = 'm'\nurl = '{url}'");
    project.write("../config/testdeck/config.toml", settings);
    move || heard.try_iter().map(|(_, body)| body).collect()
}

#[test]
fn a_model_is_told_what_is_wrong_and_asked_only_for_what_is_missing() {
    let project = Project::shop();
    let cases = |ids: &[&str]| Value::from_iter(ids.iter().map(|id| proposal(id, id))).to_string();
    let idle = FEATURE.replace("When", "Given");
    let answers = [&cases(&["AC-7"]), &cases(&["AC-1", "AC-2"]), &idle, FEATURE, &cases(&["AC-3"])];
    let heard = configure_model(&project, &answers);
    let done = project.json("author coupons");
    assert_eq!(column(&done["uncovered_criteria"], "/id"), json!(["AC-3"]));
    assert_eq!(project.read(done["feature"]["path"].as_str().unwrap()), FEATURE);
    let asked = heard();
    assert!(asked[0].contains("WINTER99") && asked[1].contains("there is no `AC-7`"));
    assert!(asked[3].contains("has no When step"));

    assert_eq!(column(&project.json("author coupons")["cases"], "/title"), json!(["AC-3"]));
    assert_eq!(project.json("author coupons")["cases"], json!([]));
    assert_eq!(heard().len(), 1);
}

const TO_CODE: &str = "author coupons --helix qa --page site/4.1.0/checkout.html";

#[test]
fn without_a_model_scenarios_become_code_that_a_second_run_leaves_alone() {
    let project = Project::shop();
    fails(project.command("author coupons --helix qa --page nowhere.html"), 2, "saved page");
    assert!(!project.root().join("test-cases/redeem-a-coupon-at-the-checkout").exists());
    let code = &project.json(TO_CODE)["code"];
    assert!(column(&code["unmapped_steps"], "/step").to_string().contains("SPRING10 is applied"));
    let steps = "qa/src/test/steps/redeem-a-coupon-at-the-checkout.steps.ts";
    assert!(
        project.read(steps).contains("pending") && project.root().join("qa/package.json").exists()
    );
    assert!(project.ok(TO_CODE).contains("0 new drafts"));

    project.write(steps, "// Finished by a person");
    fails(project.command(TO_CODE), 2, "exist with other content");
    assert_eq!(project.read(steps), "// Finished by a person");
    project.ok(&format!("{TO_CODE} --overwrite"));
    assert!(project.read(steps).contains("pending"));
}

#[test]
fn a_model_is_shown_the_pages_that_its_feature_is_for() {
    let project = Project::shop();
    let feature = "Feature: Coupon\nScenario: Apply\nGiven I am on the checkout page\n\
                   When I click \"Apply\"\nThen the total is \"€30.50\"";
    let heard = configure_model(&project, &[&json!([proposal("A", "1")]).to_string(), feature]);
    assert!(project.ok(TO_CODE).contains("qa: 3 steps in code, 0 pending"));
    assert!(heard()[1].contains("applyButton"));
}
