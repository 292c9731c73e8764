//! Real Playwright and Chromium, on two versions of a site.

use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};

use super::fixes;
use super::suite::{checkout, exec, passes_without_testdeck};
use crate::support::console::Console;
use crate::support::mcp::McpClient;
use crate::support::project::Project;

const CUCUMBER: &str = "cucumber-js --import features/steps.mjs --parallel 2";

/// Several browsers at once would make the suite miss its short timeouts.
fn alone() -> MutexGuard<'static, ()> {
    static BROWSER: Mutex<()> = Mutex::new(());
    BROWSER.lock().unwrap_or_else(PoisonError::into_inner)
}

fn counts(result: &Value) -> Value {
    json!([result["passed"], result["healed"], result["failed"]])
}

fn carry(from: &Project, to: &Project) -> Value {
    from.ok("heal export");
    to.write("testdeck-healing.json", from.read("testdeck-healing.json"));
    to.json("heal import")
}

fn board(project: &Project) -> Console {
    let mut console = Console::open(project);
    console.press("4");
    console.wait_for("to review");
    console
}

#[test]
#[ignore = "needs Playwright and Chromium"]
fn a_suite_breaks_in_ci_is_mended_in_the_console_and_passes_by_itself() {
    let _alone = alone();
    let ci = checkout();
    let desk = checkout();
    assert_eq!(counts(&exec(&desk, "-- npx playwright test shop limits", 0)), json!([9, 0, 0]));
    assert!(carry(&desk, &ci)["fingerprints"].as_u64().unwrap() > 10);

    ci.write("version.txt", "v2");
    desk.write("version.txt", "v2");
    let broken = exec(&ci, "-- npx playwright test shop limits", 1);
    assert_eq!(counts(&broken), json!([2, 4, 3]));
    assert_eq!(
        fixes(&broken),
        [
            "getByRole('button', { name: 'Log in' }) → getByRole('button', { name: 'Enter the shop' })",
            "getByText('Delivery is free') → getByRole('paragraph').filter({ hasText: 'Delivery is not free' })",
            "locator('#card-no') → getByRole('textbox', { name: 'Card number' })",
            "locator('#checkout-btn') → locator('#place-order')",
            "locator('#email') → getByTestId('sign-in-email')",
            "locator('#gift-wrap') → gone",
            "locator('#pass') → getByRole('textbox', { name: 'Password', exact: true })",
            "locator('#payment') → locator('#payment-frame')",
            "locator('#voucher-box') → locator('#voucher-form')",
            "locator('.greeting') → locator('.greeting-text')",
            "locator('.rate-up') → getByRole('button', { name: 'Like', exact: true })",
            "locator('//tr[td=\"Teapot\"]//button') → gone",
        ]
    );
    // A failure reads as it would without testdeck.
    let output = broken["output"].as_str().unwrap();
    assert!(
        output.contains("locator.click: Timeout 2000ms exceeded") && !output.contains(".cjs"),
        "{output}"
    );

    carry(&ci, &desk);
    let exported = ci.read("testdeck-healing.json");
    assert!(
        ["correct-horse", "ada@example", "4242 4242"].iter().all(|typed| !exported.contains(typed))
    );
    let mut console = board(&desk);
    console.press("/checkout-btn\r\x04");
    console.wait_for("checks out with a voucher");
    console.press("/\x15gone\rxx/\x15\rgvvvvvvvvvvy");
    console.wait_for("Verified 10 suggestions");
    console.quit();
    assert!(desk.read("pages/cart.ts").contains(r##"page.locator("#place-order");"##));
    passes_without_testdeck(&desk, "playwright test shop");

    assert_eq!(carry(&desk, &ci)["rejections"], 2);
    let again = exec(&ci, "-- npx playwright test limits --grep removed", 1);
    assert_eq!((counts(&again), fixes(&again)), (json!([0, 0, 2]), Vec::new()));
}

#[test]
#[ignore = "needs Playwright and Chromium"]
fn a_test_that_passed_by_a_repair_stops_the_gate_when_that_is_rejected() {
    let _alone = alone();
    let project = checkout().with("PLAYWRIGHT_JUNIT_OUTPUT_NAME", "junit.xml");
    project.write(
        "specs/one.spec.ts",
        "import { test } from '@playwright/test';
         test('orders', async ({ page }) => {
           await page.goto('/cart');
           await page.locator('#checkout-btn').click();
         });",
    );
    let command = "-- npx playwright test one.spec --reporter=junit";
    exec(&project, command, 0);
    project.write("version.txt", "v2");
    exec(&project, command, 5);
    project.ok("results import junit.xml --build 2");

    let mut console = board(&project);
    console.press("x");
    console.wait_for("Rejected");
    let gate = project.run("gate --build 2");
    assert!(gate.code != 0 && gate.stdout.contains("whose repair was refused"), "{}", gate.stdout);
    console.press("uy");
    console.wait_for("Verified");
    console.quit();
    project.ok("gate --build 2");
}

#[test]
#[ignore = "needs Playwright and Chromium"]
fn without_a_fingerprint_the_answer_is_unknown_and_a_wrong_choice_is_not_verified() {
    let _alone = alone();
    let project = checkout();
    project.write("version.txt", "v2");
    project.write(
        "specs/one.spec.ts",
        "import { expect, test } from '@playwright/test';
         test('orders', async ({ page }) => {
           await page.goto('/cart');
           await page.locator('#order-btn').click();
           await expect(page.getByRole('status')).toHaveText('Ordered');
         });",
    );
    let command = "-- npx playwright test one.spec";
    let suggested = exec(&project, &format!("--suggest-only {command}"), 1);
    assert_eq!(
        (counts(&suggested), &suggested["suggestions"][0]["basis"]),
        (json!([0, 0, 1]), &json!("selector"))
    );
    let unhealed = exec(&project, command, 1);
    assert_eq!(
        (counts(&unhealed), &unhealed["suggestions"][0]["verdict"]),
        (json!([0, 0, 1]), &json!("unknown"))
    );

    let mut agent = McpClient::start(&project, "bot");
    let arguments = json!({"id": suggested["suggestions"][0]["id"], "include_screenshot": true});
    let reply = agent
        .request("tools/call", json!({"name": "get_healing_suggestion", "arguments": arguments}));
    assert_eq!(reply["result"]["content"][1]["mimeType"], "image/jpeg");
    assert_eq!(reply["result"].get("structuredContent"), None);

    let mut console = board(&project);
    console.press("c#save-later\ry");
    console.wait_for("Not verified: “orders” still fails");
    console.press("uu");
    console.wait_for("Check out' }).click()");
    console.quit();
    assert!(project.read("specs/one.spec.ts").contains("page.locator('#order-btn')"));
}

#[test]
#[ignore = "needs Playwright and Chromium"]
fn lists_and_templates_are_repaired_once_and_a_passing_test_is_left_alone() {
    let _alone = alone();
    let project = checkout();
    assert_eq!(counts(&exec(&project, "-- npx playwright test notes", 0)), json!([4, 0, 0]));
    project.write("version.txt", "v2");
    let changed = exec(&project, "-- npx playwright test notes", 5);
    assert_eq!(counts(&changed), json!([2, 2, 0]));
    let suggestions = changed["suggestions"].as_array().unwrap();
    let mut verdicts =
        Vec::from_iter(suggestions.iter().map(|one| one["verdict"].as_str().unwrap()));
    verdicts.sort_unstable();
    assert_eq!(verdicts, ["drifted", "match", "match"], "{changed:#}");

    let mut console = board(&project);
    console.press("Vy");
    console.wait_for("Verified 2 suggestions");
    console.wait_for("It found button “Keep”, and now finds");
    console.quit();
    let code = project.read("specs/notes.spec.ts");
    assert!(
        code.contains("NOTES = '.notes'") && code.contains(r#"`.views a:has-text("${name}")`"#)
    );

    let mut agent = McpClient::start(&project, "bot");
    let drift = &agent.ok("list_healing_suggestions", json!({}))["suggestions"][0];
    let pictures = &agent.ok("get_healing_suggestion", json!({"id": drift["id"]}))["screenshots"];
    assert_eq!(pictures.as_array().unwrap().len(), 3, "the old, the new, and both");
}

#[test]
#[ignore = "needs Playwright, cucumber-js and Chromium"]
fn cucumber_scenarios_heal_in_parallel_workers() {
    let _alone = alone();
    let project = checkout();
    assert_eq!(counts(&exec(&project, &format!("-- npx {CUCUMBER}"), 0)), json!([2, 0, 0]));
    project.write("version.txt", "v2");
    assert_eq!(
        counts(&exec(&project, &format!("--allow-healed -- npx {CUCUMBER}"), 0)),
        json!([1, 1, 0])
    );
    let mut console = board(&project);
    console.press("/checkout-btn\ry");
    console.wait_for("Verified");
    console.quit();
    assert!(project.read("features/steps.mjs").contains(r#"page.click('#place-order')"#));
}

#[test]
#[ignore = "needs Playwright and Chromium"]
fn a_slower_response_and_a_changed_look_reach_the_board() {
    let _alone = alone();
    let project = checkout();
    exec(&project, "-- npx playwright test layers", 0);
    let mut console = board(&project);
    console.press("yy");
    console.wait_for("2 approved");
    project.write("version.txt", "v2");
    let changed = exec(&project, "-- npx playwright test layers", 0);
    let proposal = |subject: &str| {
        let mut all = changed["suggestions"].as_array().unwrap().iter();
        all.find(|one| one["subject"] == subject).map(|one| one["proposal"].as_str().unwrap())
    };
    assert!(proposal("GET /api/stock").unwrap().contains("ms; allow"));
    assert_eq!(proposal("locator('.logo')"), Some("25.0% of its pixels have changed"));
    assert_eq!(proposal("getByRole('heading')"), None);
    console.press("/pixels\r");
    console.wait_for("Difference");
}

#[test]
#[ignore = "needs Node.js"]
fn an_unsupported_playwright_runs_unhealed_with_a_message() {
    let project = Project::empty();
    project.write("node_modules/playwright-core/package.json", r#"{"version": "1.40.0"}"#);
    project.write("node_modules/playwright-core/index.js", "exports.ran = 'ran'");
    let result = exec(&project, "-- node -p 'require(\"playwright-core\").ran'", 0);
    assert!(
        result["notices"][0].as_str().unwrap().starts_with("Playwright 1.40.0 is not supported")
    );
    assert_eq!(result["output"], "ran\n");
}
