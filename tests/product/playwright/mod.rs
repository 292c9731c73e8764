//! From Gherkin to a Helix-QA project, over MCP. `browser` runs what is generated.

mod browser;
mod regenerating;
pub mod site;

use serde_json::{Value, json};

use crate::support::mcp::McpClient;
use crate::support::project::Project;

const PAYING: &str = "Feature: Paying\n  Scenario: By card\n    Given I am on the checkout page\n    \
                      When I click Pay\n    Then the total is €30.50\n";
const LOCATORS: &str = "qa/src/locators/checkout.locators.ts";

fn in_qa(mut arguments: Value) -> Value {
    arguments["helix_root"] = "qa".into();
    arguments
}

/// Generates for the project in `qa`, and writes it. Returns the generator's reply.
#[track_caller]
fn build(agent: &mut McpClient, arguments: Value) -> Value {
    let generated = agent.ok("generate_playwright_code", in_qa(arguments));
    agent.ok("write_helix_files", in_qa(json!({"generation_id": generated["generation_id"]})));
    generated
}

fn checkout_map(agent: &mut McpClient) -> Value {
    agent.ok("capture_context_map", json!({"html_file": "site/4.1.0/checkout.html"}))
}

#[test]
fn saved_html_is_mapped_and_nothing_is_generated_without_a_map() {
    let project = Project::shop();
    let mut agent = McpClient::start(&project, "agent");
    let map = checkout_map(&mut agent)["context_map"].take();
    assert_eq!((&map["page"], &map["path"]), (&json!("checkout"), &json!("/checkout.html")));
    let entry =
        |key: &str| json!([map["elements"][key]["selector"], map["elements"][key]["stability"]]);
    assert_eq!(entry("payButton"), json!([r#"role=button[name="Pay"]"#, 90]));
    assert_eq!(entry("total"), json!(["#total", 80]));
    assert!(entry("removeTeapotButton")[0].as_str().unwrap().contains("Teapot"), "{map}");

    for arguments in [json!({"gherkin": PAYING}), json!({"gherkin": PAYING, "context_map": {}})] {
        assert_eq!(agent.refused("generate_playwright_code", arguments), "MISSING_REQUIRED");
    }
    let broken = json!({"gherkin": "Scenario: No feature", "context_map": map});
    assert_eq!(agent.refused("generate_playwright_code", broken), "INVALID_GHERKIN");
    for (arguments, code) in [
        (json!({"html": "<b>1</b><b>2</b>", "extra": {"count": "b"}}), "INVALID_SELECTOR"),
        (json!({"html_file": "../page.html"}), "NOT_ALLOWED"),
        (
            json!({"url": format!("file://{}/site/4.1.0/checkout.html", project.root().display())}),
            "INVALID_PARAMS",
        ),
        (json!({}), "INVALID_PARAMS"),
    ] {
        assert_eq!(agent.refused("capture_context_map", arguments), code);
    }
}

#[test]
fn a_second_feature_reuses_steps_and_keeps_a_healed_selector() {
    let project = Project::shop();
    let mut agent = McpClient::start(&project, "agent");
    let state = |agent: &mut McpClient| {
        let seen = agent.ok("inspect_helix_project", in_qa(json!({})));
        json!([seen["framework_state"], seen["recommendation"], seen["features"]])
    };
    assert_eq!(state(&mut agent), json!(["absent", "scaffold_and_tests", 0]));
    let few = json!({"page": "checkout", "path": "/", "elements": {"payButton": "#pay-btn", "total": "#total"}});
    build(&mut agent, json!({"gherkin": PAYING, "context_map": few}));
    assert_eq!(state(&mut agent), json!(["partial", "scaffold_and_tests", 1]));
    agent.ok("scaffold_locator_repository", in_qa(json!({})));
    assert_eq!(state(&mut agent), json!(["present", "tests_only", 1]));
    project.write(LOCATORS, project.read(LOCATORS).replace("#pay-btn", "#healed"));

    let gherkin =
        PAYING.replace("Paying", "Gifts").replace("When", "When I click Add gift wrap\nAnd");
    let arguments =
        json!({"gherkin": gherkin, "context_map": checkout_map(&mut agent)["context_map_file"]});
    let unaware = agent.ok("generate_playwright_code", arguments.clone());
    for overwrite in [false, true] {
        let write = json!({"generation_id": unaware["generation_id"], "overwrite": overwrite});
        assert_eq!(agent.refused("write_helix_files", in_qa(write)), "NOT_ALLOWED");
    }
    assert!(!project.root().join("qa/src/test/features/gifts.feature").exists());
    assert_eq!(
        build(&mut agent, arguments)["step_counts"],
        json!({"mapped": 1, "pending": 0, "reused": 3})
    );
    let locators = project.read(LOCATORS);
    assert!(
        locators.contains("#healed") && locators.contains("  addGiftWrapButton: {"),
        "{locators}"
    );
    assert!(project.read("qa/src/pages/checkout.page.ts").contains("  get addGiftWrapButton()"));
    let unchecked = json!({"gherkin": PAYING.replace("Given I am on the checkout page", "").replace("the total is €30.50", "I am on the checkout page"), "name": "back", "context_map": few});
    assert_eq!(agent.refused("generate_playwright_code", in_qa(unchecked)), "INVALID_GHERKIN");
    let config = project.read("qa/src/config/cucumber.config.ts");
    assert!(
        ["default:", "'paying':", "'gifts':"].iter().all(|name| config.contains(name)),
        "{config}"
    );
}

#[test]
fn a_long_file_is_read_whole_and_nothing_outside_the_root_is_reached() {
    let project = Project::empty();
    let long = "// é \"quoted\" 📚\n".repeat(5000);
    project.write("private/key.ts", "outside");
    project.write("qa/.env", "APP_PASSWORD=open sesame");
    let mut agent = McpClient::start(&project, "agent");
    let file = |path: &str| in_qa(json!({"files": [{"path": path, "content": long}]}));
    assert_eq!(
        agent.ok("write_helix_files", file("Cart.page.ts"))["files"][0]["path"],
        "src/pages/Cart.page.ts"
    );
    let mut read = String::new();
    let mut offset = json!(0);
    while !offset.is_null() {
        let arguments = json!({"path": "src/pages/Cart.page.ts", "offset": offset});
        let mut page = agent.ok("read_helix_file", in_qa(arguments));
        read += page["content"].as_str().unwrap();
        offset = page["next_offset"].take();
    }
    assert!(read == long);

    for (link, target) in
        [("link", "../../private"), ("key.ts", "../../private/key.ts"), ("dead", "../../new")]
    {
        std::os::unix::fs::symlink(target, project.root().join("qa/src").join(link)).unwrap();
    }
    let absolute = project.root().join("private/key.ts").display().to_string();
    for path in
        ["../private/key.ts", "src/link/key.ts", "src/key.ts", "src/dead/a.ts", ".env", &absolute]
    {
        assert_eq!(
            agent.refused("read_helix_file", in_qa(json!({"path": path}))),
            "NOT_ALLOWED",
            "{path}"
        );
        assert_eq!(agent.refused("write_helix_files", file(path)), "NOT_ALLOWED", "{path}");
    }
    assert_eq!(
        agent.ok("list_helix_tree", in_qa(json!({})))["files"],
        json!([".env", "src/pages/Cart.page.ts"])
    );
    for root in ["..", ".testdeck"] {
        assert_eq!(agent.refused("list_helix_tree", json!({"helix_root": root})), "NOT_ALLOWED");
    }
    assert_eq!(project.read("private/key.ts"), "outside");
}
