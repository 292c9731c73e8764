//! Generated projects, type-checked and run under cucumber-js in Chromium.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::{build, in_qa, site};
use crate::support::console::Console;
use crate::support::mcp::McpClient;
use crate::support::project::{BINARY, Project};

const COUPONS: &str = r#"Feature: Redeem a coupon

  Background:
    Given I am on the checkout page

  @AC-1
  Scenario Outline: A valid coupon lowers the total
    Given the checkout shows a total of €30.50
    When I enter <code> as the coupon and choose Apply
    Then the total is €27.45

    Examples:
      | code     |
      | SPRING10 |
      | spring10 |

  @AC-2
  Scenario: An unknown coupon is refused
    When I enter WINTER99 as the coupon and choose Apply
    Then I see the error "This coupon is not valid"
    And the total is still €30.50

  @AC-3
  Scenario: An order takes one coupon
    Given SPRING10 is applied
    When I enter SPRING10 as the coupon and choose Apply
    Then the total is still €27.45
"#;
const RECEIPTS: &str = "Feature: Receipts\n  Scenario: By mail\n    Given I am on the checkout page\n    \
                        When I enter SPRING10 as the coupon and choose Apply\n    \
                        Then a receipt for \"€27.45\" arrives by mail\n";

fn programs() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect()
}

fn chromium() -> String {
    programs()
        .iter()
        .map(|folder| folder.join("chromium"))
        .find(|path| path.is_file())
        .unwrap()
        .display()
        .to_string()
}

/// A scaffolded project in `qa`, and the application that it tests.
struct Bench {
    agent: McpClient,
    project: Project,
    url: String,
}

impl Bench {
    fn new(project: Project, folders: &[&str]) -> Self {
        let url = site::serve(folders.iter().map(|folder| project.root().join(folder)).collect());
        let mut agent = McpClient::start(&project, "agent");
        agent.ok("scaffold_locator_repository", in_qa(json!({})));
        let modules = std::env::var("TESTDECK_TEST_NODE_MODULES")
            .expect("TESTDECK_TEST_NODE_MODULES names the packages that .ci/run installs");
        std::os::unix::fs::symlink(modules, project.root().join("qa/node_modules")).unwrap();
        Self { agent, project, url }
    }

    fn capture(&mut self, page: &str, mut arguments: Value) -> Value {
        arguments["url"] = format!("{}/{page}", self.url).into();
        self.agent.ok("capture_context_map", arguments)
    }

    /// The output of `npm run …`, which must exit with `code`.
    #[track_caller]
    fn npm(&self, script: &str, code: i32) -> String {
        let mut folders = programs();
        folders.splice(..0, Path::new(BINARY).parent().map(PathBuf::from));
        let mut npm = Command::new("npm");
        npm.arg("run").args(script.split(' ')).current_dir(self.project.root().join("qa"));
        npm.envs(self.project.environment()).env("PATH", std::env::join_paths(folders).unwrap());
        npm.env("CHROME_BIN", chromium()).env("npm_config_update_notifier", "false");
        npm.env("APP_BASE_URL", &self.url);
        npm.envs([("APP_EMAIL", "reader@example.com"), ("APP_PASSWORD", "open sesame")]);
        let output = npm.output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(code), "{script}: {text}");
        text
    }

    #[track_caller]
    fn reports(&self, script: &str, code: i32, summary: &str) {
        let output = self.npm(script, code);
        assert!(output.contains(summary), "{output}");
    }
}

#[test]
#[ignore = "needs Playwright, cucumber-js and Chromium"]
fn a_story_becomes_tests_that_pass_and_then_heal_on_the_next_version() {
    let shop = Project::shop();
    let deploy = |shop: &Project, version: &str| {
        shop.write("site/checkout.html", shop.read(&format!("site/{version}/checkout.html")));
    };
    deploy(&shop, "4.1.0");
    let mut bench = Bench::new(shop, &["site"]);
    let story = bench.agent.ok("fetch_work_item", json!({"item": "coupons"}));
    let cases = story["acceptance_criteria"].as_array().unwrap().iter().map(|criterion| {
        let step = json!({"action": "Apply the coupon", "expected": criterion["text"]});
        json!({"title": format!("Coupons: {}", criterion["id"]), "steps": [step], "criteria": [criterion["id"]]})
    });
    let cases = json!({"item": "coupons", "test_cases": Vec::from_iter(cases)});
    bench.agent.ok("create_and_link_test_cases", cases);
    let linked = bench.agent.ok("get_linked_test_cases", json!({"item": "coupons"}));
    assert_eq!(json!([linked["total"], linked["uncovered_criteria"]]), json!([3, []]));
    let attached = bench
        .agent
        .ok("attach_gherkin_to_work_item", json!({"item": "coupons", "content": COUPONS}));
    let gherkin = bench.project.read(attached["path"].as_str().unwrap());

    let map = bench.capture("checkout.html", json!({}))["context_map_file"].take();
    let meanings =
        json!({"SPRING10 is applied": ["I enter SPRING10 as the coupon", "I click Apply"]});
    let generated = build(
        &mut bench.agent,
        json!({"gherkin": gherkin, "context_map": map, "meanings": meanings}),
    );
    assert_eq!(generated["unmapped_steps"], json!([]));
    let receipts = build(&mut bench.agent, json!({"gherkin": RECEIPTS, "context_map": map}));
    assert_eq!(receipts["unmapped_steps"][0]["line"], 5);
    bench.npm("typecheck", 0);
    bench.reports("test -- -p receipts", 1, "3 steps (1 pending, 2 passed)");
    bench.reports("test:heal -- -p redeem-a-coupon", 0, "4 scenarios (4 passed)");

    deploy(&bench.project, "4.2.0");
    // The locator names the button by its words, which that version leaves alone.
    let respelt = bench.project.read("site/checkout.html").replace(">Apply<", ">Apply!<");
    bench.project.write("site/checkout.html", respelt);
    bench.reports("test:heal -- -p redeem-a-coupon --name unknown", 5, "1 scenario (1 passed)");
    let variables = [("APP_BASE_URL", bench.url.as_str()), ("CHROME_BIN", &chromium())];
    let mut console = Console::open_with(&bench.project, &[], &variables);
    console.press("4");
    console.wait_for("to review");
    console.press("/Apply\ry");
    console.wait_for("Verified");
    console.quit();
    assert!(bench.project.read(super::LOCATORS).contains(r#"'role=button[name="Apply!"]'"#));
    bench.reports("test -- -p redeem-a-coupon", 0, "4 scenarios (4 passed)");

    bench
        .project
        .write("site/coupon.js", bench.project.read("site/coupon.js").replace("0.9", "0.8"));
    bench.reports("test -- -p redeem-a-coupon --name takes", 1, "€24.40");
}

#[test]
#[ignore = "needs Playwright, cucumber-js and Chromium"]
fn another_application_with_sign_in_tables_and_odd_text_is_tested_too() {
    let mut bench = Bench::new(Project::copy_of("tests/playwright"), &["."]);
    let missing = json!({"url": format!("{}/nowhere.html", bench.url)});
    assert_eq!(bench.agent.refused("capture_context_map", missing), "ENVIRONMENT_UNAVAILABLE");
    let turned_away = bench.capture("loans.html", json!({}));
    assert!(turned_away["warnings"][0].as_str().unwrap().contains("/login.html"), "{turned_away}");
    let cookie = json!({"name": "reader", "value": "1", "domain": "127.0.0.1", "path": "/", "expires": -1, "sameSite": "Lax"});
    bench.project.write("state.json", json!({"cookies": [cookie], "origins": []}).to_string());
    let maps = [("login.html", json!({})), ("loans.html", json!({"storage_state": "state.json"}))];
    let maps = maps.map(|(page, arguments)| bench.capture(page, arguments)["context_map"].take());
    for feature in ["loans.feature", "login.feature"] {
        let arguments = json!({"gherkin": bench.project.read(feature), "context_map": maps});
        assert_eq!(build(&mut bench.agent, arguments)["unmapped_steps"], json!([]));
    }
    bench.npm("typecheck -- --noUnusedLocals --noUnusedParameters", 0);
    bench.reports("test", 0, "10 scenarios (10 passed)");
}

const BASKET: &str = r#"<!doctype html><meta charset="utf-8"><title>Basket 10</title>
<p id="count">10</p><p id="total">€150.00</p><p id="note"></p><p id="banner">Sale on</p>
<table id="lines"><tr><th style="text-transform: uppercase">Item<th>Qty<th>Price
<tr><td>Teapot<td>3<td>€12.00<tr><td>Tea<td><input aria-label="Amount" value="1"><td>€4.00</table>
<table id="users"><tr><td>Bob<td>Viewer</table><table id="gifts"><tr><th>Gift</table>
<ul id="tasks"><li>Buy 12 eggs <button>🅿️ Park</button></ul>
<button onclick="banner.hidden = true">Dismiss</button>
<button onclick="setTimeout(() => note.textContent = 'Refused', 300)">Try</button>
<button onclick="setTimeout(() => location = 'next.html?from=/basket.html', 300)">Leave</button>"#;

#[test]
#[ignore = "needs Playwright, cucumber-js and Chromium"]
fn a_check_passes_on_the_right_value_and_fails_on_a_near_one() {
    let right = [
        "Then the lines table lists:\n|Price|Item|\n|€12.00|Teapot|\n|€4.00|Tea|",
        "Then the lines table lists:\n|Teapot|3|\n|Tea|1|",
        "Then the users table contains:\n|Bob|Viewer|",
        "Then the tasks list contains:\n|12 eggs|",
        "Then the count shows \"10\"\nAnd the total is €150.00\nAnd I see \"€150.00\"",
        "Then the lines table contains \"3\"\nAnd the banner contains \"Sale\"",
        "Then the note is \"\"\nAnd the gifts table is empty\nAnd the users table is not empty",
        "Then the page title contains \"10\"\nAnd I should remain on the basket page",
        "When I click Dismiss\nThen I should not see \"Sale on\"\nAnd the count is still 10",
        "When I click Leave\nThen I am redirected to \"/next.html\"\nAnd the URL contains \"from=\"",
    ];
    let wrong = [
        "Then the lines table lists:\n|Item|Qty|Price|\n|Teapot|1|€12.00|",
        "Then the lines table lists:\n|Tea|3|",
        "Then the users table contains:\n|Alice|Admin|\n|Bob|Viewer|",
        "Then the tasks list contains:\n|2 eggs|",
        "Then the count shows \"1\"",
        "Then I see \"€15\"",
        "Then I am redirected to \"/\"",
        "When I click Dismiss\nThen the banner shows \"Sale on\"",
        "When I click Try\nThen I should not see \"Refused\"",
        "When I click Leave\nThen I should remain on the basket page",
    ];
    let project = Project::empty();
    project.write("site/basket.html", BASKET);
    project.write("site/next.html", "<h1>Next</h1>");
    let mut bench = Bench::new(project, &["site"]);
    let map = bench.capture("basket.html", json!({}))["context_map"].take();
    for (name, scenarios) in [("Right", right), ("Wrong", wrong)] {
        let scenarios =
            scenarios.iter().enumerate().map(|(at, it)| format!("Scenario: {at}\n{it}\n"));
        let gherkin = format!(
            "Feature: {name}\nBackground:\nGiven I am on the basket page\n{}",
            String::from_iter(scenarios)
        );
        let generated = build(&mut bench.agent, json!({"gherkin": gherkin, "context_map": map}));
        assert_eq!(generated["unmapped_steps"], json!([]));
    }
    bench.npm("typecheck -- --noUnusedLocals --noUnusedParameters", 0);
    bench.reports("test -- -p right", 0, "10 scenarios (10 passed)");
    bench.reports("test -- -p wrong --parallel 2", 1, "23 steps (10 failed, 13 passed)");
}
