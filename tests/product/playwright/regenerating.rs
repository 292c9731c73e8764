//! Generating for a project that has code already, some of it a person's.

use serde_json::{Value, json};

use super::{build, in_qa};
use crate::support::mcp::McpClient;
use crate::support::project::Project;

const LOCATORS: &str = "qa/src/locators/shop.locators.ts";
const STEPS: &str = "qa/src/test/steps/a.steps.ts";

fn feature(agent: &mut McpClient, name: &str, html: &str, steps: &str) -> Value {
    let map = agent.ok("capture_context_map", json!({"html": html, "url": "/shop"}));
    json!({"gherkin": format!("Feature: {name}\nScenario: S\n{steps}"), "context_map": map["context_map"]})
}

fn overwriting(generated: &Value) -> Value {
    in_qa(json!({"generation_id": generated["generation_id"], "overwrite": true}))
}

#[test]
fn a_then_never_runs_the_step_that_would_make_it_true() {
    let project = Project::empty();
    let mut agent = McpClient::start(&project, "agent");
    let html = "<label>Email <input></label><input type=password><button>Log in</button>";
    let first =
        feature(&mut agent, "A", html, "Given I am signed in\nWhen I reload\nThen I see \"a\"");
    build(&mut agent, first);
    for name in ["A", "B"] {
        for given in ["", "Given I am signed in\n"] {
            let steps = format!("{given}When I log in\nThen I am signed in");
            let arguments = in_qa(feature(&mut agent, name, html, &steps));
            assert_eq!(agent.refused("generate_playwright_code", arguments), "INVALID_GHERKIN");
        }
    }
}

#[test]
fn a_parameter_does_not_take_over_other_wording() {
    let project = Project::empty();
    let mut agent = McpClient::start(&project, "agent");
    let html = "<p id=total></p><p id=owner></p>";
    let steps = "When I reload\nThen the total is €5\nAnd the owner is <a>\nExamples:\n|a|\n|Ann|";
    let first = feature(&mut agent, "A", html, steps);
    build(&mut agent, first);
    let steps =
        "When I reload\nThen the total is €6\nAnd the total is visible\nAnd the owner is hidden";
    let second = feature(&mut agent, "B", html, steps);
    let second = build(&mut agent, second);
    assert_eq!(second["step_counts"], json!({"mapped": 1, "pending": 0, "reused": 3}));
    let [warning] = &second["warnings"].as_array().unwrap()[..] else { panic!("{second}") };
    assert!(warning.as_str().unwrap().contains("takes `hidden` as a value"), "{warning}");
}

#[test]
fn a_new_element_does_not_take_the_key_of_an_old_one() {
    let project = Project::empty();
    let mut agent = McpClient::start(&project, "agent");
    let [report, invoice] =
        ["report", "invoice"].map(|thing| format!("Send me the weekly {thing}"));
    let click = |name: &str| format!("When I click \"{name}\"\nThen I see \"a\"");
    let first = feature(&mut agent, "A", &format!("<button>{report}</button>"), &click(&report));
    build(&mut agent, first);
    let healed =
        project.read(LOCATORS).replace(&format!("role=button[name=\"{report}\"]"), "#healed");
    project.write(LOCATORS, healed);

    let html = format!("<button>{invoice}</button><button>{report}</button>");
    let steps = format!("When I hover over \"{report}\"\n{}", click(&invoice));
    let mut second = feature(&mut agent, "B", &html, &steps);
    second["context_map"]["path"] = "/store".into();
    let warnings = build(&mut agent, second.clone())["warnings"].to_string();
    assert!(warnings.contains("keeps its path /shop, and the map is of /store"), "{warnings}");
    let code = project.read("qa/src/test/steps/b.steps.ts");
    let locators = project.read(LOCATORS);
    for call in [".sendMeTheWeeklyButton.hover()", ".sendMeTheWeeklyButton3.click()"] {
        assert!(code.contains(call), "{code}");
    }
    let entry =
        format!("sendMeTheWeeklyButton3: {{\n    selector: 'role=button[name=\"{invoice}\"]'");
    assert!(locators.contains(&entry) && locators.contains("#healed"), "{locators}");
    build(&mut agent, second);
    assert_eq!(project.read(LOCATORS), locators);
}

#[test]
fn a_finished_step_outlives_generating_again() {
    let project = Project::empty();
    let mut agent = McpClient::start(&project, "agent");
    let html = "<button>Go</button>";
    let steps = "When I frobnicate\nAnd I click Go\nThen I see \"a\"";
    let first = feature(&mut agent, "A", html, steps);
    build(&mut agent, first);
    let finished =
        project.read(STEPS).replace("return 'pending';", "await twice(this.page);").replace(
            "When('I frob",
            "const twice = (page: Page) => frob(page, 2);\n\n// Mine\nWhen('I frob",
        );
    let imports = "import type { Page } from '@playwright/test';\nimport frob from 'frob';\n";
    project.write(STEPS, format!("{imports}{finished}"));

    let second = in_qa(feature(&mut agent, "A", html, &steps.replace("I click Go", "I reload")));
    let generated = agent.ok("generate_playwright_code", second.clone());
    assert_eq!(generated["step_counts"], json!({"mapped": 2, "pending": 0, "reused": 1}));
    agent.ok("write_helix_files", overwriting(&generated));
    let code = project.read(STEPS);
    for part in [
        "import { expect, type Page } from '@playwright/test';",
        "import frob from 'frob';",
        "const twice = ",
        "// Mine\nWhen('I frobnicate'",
        "await twice(this.page);",
        "When('I reload'",
        "Then('I see {string}'",
    ] {
        assert_eq!(code.matches(part).count(), 1, "{part} in {code}");
    }
    assert!(!code.contains("ShopPage"), "{code}");
    let again = agent.ok("generate_playwright_code", second);
    agent.ok("write_helix_files", overwriting(&again));
    assert_eq!(project.read(STEPS), code);
}

#[test]
fn a_change_made_after_generating_is_not_overwritten() {
    let project = Project::empty();
    let mut agent = McpClient::start(&project, "agent");
    let first =
        feature(&mut agent, "A", "<button>Go</button>", "When I click Go\nThen I see \"a\"");
    build(&mut agent, first);
    for file in [LOCATORS, STEPS] {
        let next =
            feature(&mut agent, "A", "<button>New</button>", "When I click New\nThen I see \"a\"");
        let generated = agent.ok("generate_playwright_code", in_qa(next));
        let edited = project.read(file) + "// Mine\n";
        project.write(file, &edited);
        assert_eq!(agent.refused("write_helix_files", overwriting(&generated)), "NOT_ALLOWED");
        assert_eq!(project.read(file), edited);
    }
}
