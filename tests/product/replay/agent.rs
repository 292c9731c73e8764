//! An agent records over MCP, a person confirms, and later builds are replayed.

use serde_json::{Value, json};

use super::shop::{PASSWORD, Shop, click, fill, perform, shows};
use crate::playwright::site;
use crate::support::console::Console;
use crate::support::mcp::McpClient;
use crate::support::project::Project;

const SIGN_IN: &str = "1. Sign in as Ann\n   Expected: It greets her\n\
                       2. Remove the teapot\n## Expected Result\nThe total is €5";
const TEAPOT: &str = "tr:has-text(\"Teapot\") button";

fn sign_in() -> Value {
    json!([
        {
            "actions": [fill("#name", "Ann"), fill("#password", PASSWORD), click("#sign-in")],
            "checks": [shows("#greeting", "Welcome, Ann")],
        },
        {
            "actions": [click(TEAPOT), {"do": "accept_dialog"}],
            "checks": [shows("#total", "€5"), {"that": "absent", "target": "text=Teapot"}],
        },
    ])
}

#[test]
#[ignore = "needs Chromium"]
fn a_recording_passes_only_once_confirmed_and_fails_on_each_seeded_bug() {
    let shop = Shop::with(&[("A", SIGN_IN)]);
    shop.assert_replay(3, &["not_recorded"]);
    shop.record(&[sign_in()]);
    assert!(shop.recording("A").contains("${APP_PASSWORD}"));
    let run = shop.project.json("run status")["run_id"].as_str().unwrap().to_owned();
    shop.confirm_all();
    shop.assert_replay(0, &["passed"]);
    let stored = shop.recording("A") + &shop.project.ok(&format!("report {run} --format json"));
    assert!(stored.contains("Type “Ann” into") && !stored.contains(PASSWORD));

    for (old, new, outcome) in [
        ("\"€5\"", "\"€50\"", "failed 2"),
        ("\"€5\"", "\"-€5\"", "failed 2"),
        ("`Welcome, ${", "`Welcome, Jo${", "failed 1"),
        ("<p id=\"greeting\">", "<p id=\"greeting\" style=\"opacity: 0\">", "failed 1"),
        ("button.closest(\"tr\").remove(), ", "", "failed 2"),
        ("confirm(\"Remove it?\") && ", "", "failed 2"),
        ("id=\"sign-in\">Sign in", "id=\"sign-in\">Delete account", "needs_person 1"),
        (
            "<p id=\"greeting\">",
            "<p id=\"greeting\" style=\"height: 0; overflow: hidden\">",
            "failed 1",
        ),
        (
            "event.preventDefault();\n",
            "event.preventDefault(); fetch('save', { method: 'POST' });",
            "needs_person 1",
        ),
        ("= \"€5\"))", "= \"€5\"), null.save())", "needs_person 2"),
        (
            "<p id=\"greeting\">",
            "<p id=\"greeting\" style=\"position: absolute; left: -9999px\">",
            "failed 1",
        ),
        ("= \"€5\"))", "= \"€5 could not be saved\"))", "needs_person 2"),
        ("Remove it?", "Close your account?", "needs_person 2"),
        ("<td>Teapot", "<td>Tea pot", "needs_person 2"),
    ] {
        shop.deploy(&[(old, new)]);
        assert_eq!(shop.replay("").1, [outcome], "{new}");
    }

    shop.deploy(&[]);
    let case = shop.project.read("test-cases/shop/A.md");
    shop.project.write("test-cases/shop/A.md", case.replace("is €5", "is €6"));
    shop.assert_replay(5, &["needs_person 2"]);
    assert!(shop.project.ok("validate").contains("step 2 of A is new or edited"));
    shop.project.write(
        "test-cases/shop/A.recording.toml",
        shop.recording("A").replace("\"click\"", "\"clack\""),
    );
    let validated = shop.project.run("validate");
    assert!(
        validated.code == 1
            && validated.stdout.contains("A.recording.toml: the recording is damaged")
    );
    shop.assert_replay(5, &["needs_person"]);
}

#[test]
#[ignore = "needs Chromium"]
fn an_unconfirmed_recording_passes_nothing_and_undo_takes_acceptance_back() {
    let shop = Shop::with(&[("A", SIGN_IN)]);
    shop.record(&[sign_in()]);
    let mut console = Console::open(&shop.project);
    console.wait_for("confirms");
    shop.assert_replay(5, &["needs_person 1"]);
    console.press("yu");
    console.wait_for("You undid");
    console.quit();
    assert!(!shop.recording("A").contains("accepted_by"));
}

#[test]
#[ignore = "needs Chromium"]
fn a_changed_element_is_healed_and_approval_rewrites_the_recording() {
    let shop = Shop::with(&[("A", SIGN_IN)]);
    shop.record(&[sign_in()]);
    shop.confirm_all();
    let recorded = shop.recording("A");
    shop.deploy(&[(
        "<button id=\"sign-in\">Sign in</button>",
        "<div><button class=\"b1\">Sign in</button></div>",
    )]);
    shop.assert_replay(5, &["healed 1"]);
    shop.assert_replay(5, &["healed 1"]);
    assert_eq!(shop.project.ok("heal list").matches("A.recording.toml").count(), 1);

    let mut console = Console::open(&shop.project);
    console.press("3");
    console.wait_for("A Case A");
    console.press("4");
    console.wait_for("A.recording.toml");
    console.press("y");
    console.wait_for("Approved");
    assert!(shop.recording("A").contains("getByRole('button', { name: 'Sign in'"));
    shop.assert_replay(0, &["passed"]);
    console.press("u");
    console.wait_for("Undid");
    console.quit();
    assert!(
        shop.recording("A").contains("locator('#sign-in')")
            && recorded.contains("locator('#sign-in')")
    );

    shop.deploy(&[("<button id=\"sign-in\">Sign in", "<button>Sign out")]);
    shop.assert_replay(1, &["failed 1"]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_healed_pass_stops_counting_when_its_repair_is_rejected() {
    let shop = Shop::with(&[("A", SIGN_IN)]);
    shop.record(&[sign_in()]);
    shop.confirm_all();
    assert_eq!(shop.replay("--build 1").1, ["passed"]);
    shop.deploy(&[("<button id=\"sign-in\">", "<button class=\"b1\">")]);
    let healed = shop.project.run("replay --json --build 2");
    let healed: Value = serde_json::from_str(&healed.stdout).unwrap();
    assert_eq!(healed["cases"][0]["outcome"], "healed");
    let healed_run = healed["run_id"].as_str().unwrap();

    let mut console = Console::open(&shop.project);
    console.press("4");
    console.wait_for("y approve");
    console.press("x");
    console.wait_for("Rejected");
    let gate = shop.project.run("gate --build 2");
    assert!(
        gate.code == 1 && gate.stdout.contains("a repair that is not approved"),
        "{}",
        gate.stdout
    );
    assert_eq!(shop.project.run(&format!("run status {healed_run} --check")).code, 1);
    shop.project.ok("gate --build 1");

    console.press("uy");
    console.wait_for("Approved");
    shop.project.ok("gate --build 2");
    assert_eq!(shop.replay("--build 3").1, ["passed"]);
    console.press("ux");
    console.wait_for("Rejected");
    console.quit();
    assert_eq!(shop.project.run("gate --build 3").code, 1);

    let elsewhere = Shop::with(&[("A", SIGN_IN)]).project;
    let bundle = elsewhere.root().join("run.bundle");
    shop.project.ok(&format!("run export {healed_run} --output {}", bundle.display()));
    elsewhere.ok("run merge run.bundle");
    assert_eq!(elsewhere.run("gate --build 2").code, 1);
}

#[test]
#[ignore = "needs Chromium"]
fn a_failed_check_that_gives_way_to_an_old_truth_is_shown_and_not_accepted() {
    let shop = Shop::with(&[("A", "1. Sync\n   Expected: It says Synced")]);
    let mut agent = shop.agent();
    agent.ok("claim_test_case", json!({}));
    let help = |check| json!({"actions": [click("#help")], "checks": [check]});
    assert_eq!(perform(&mut agent, 1, help(shows("#log", "Synced")))["ok"], false);
    assert_eq!(perform(&mut agent, 1, help(shows("h1", "Orders")))["ok"], true);
    agent.ok("advance_test_case", json!({"status": "PASSED"}));

    let mut console = Console::open(&shop.project);
    console.wait_for("it dropped the check");
    console.press("y");
    console.wait_for("confirmed by");
    console.quit();
    shop.assert_replay(5, &["needs_person 1"]);
}

#[test]
#[ignore = "needs Chromium"]
fn only_a_check_that_held_before_its_whole_step_is_marked() {
    let case = "1. Ask for help\n   Expected: It helps";
    let shop = Shop::with(&[("A", case), ("B", case)]);
    let mut agent = shop.agent();
    for (check, held_before) in
        [(shows("#log", "Help is here"), false), (shows("h1", "Orders"), true)]
    {
        agent.ok("claim_test_case", json!({}));
        perform(&mut agent, 1, json!({"actions": [click("#help")]}));
        let reply = perform(&mut agent, 1, json!({"checks": [check]}));
        assert_eq!(reply["checks"][0]["held_before"] == true, held_before, "{reply}");
        agent.ok("advance_test_case", json!({"status": "PASSED"}));
    }
    shop.confirm_all();
    shop.assert_replay(5, &["passed", "needs_person 1"]);
}

#[test]
#[ignore = "needs Chromium"]
fn arrow_keys_wait_for_what_a_field_suggests() {
    let shop = Shop::with(&[("A", "1. Choose Parma\n   Expected: It ships there")]);
    let suggesting =
        "let isOpen; $('#name').oninput = () => setTimeout(() => (isOpen = true), 400);
        $('#name').onkeydown = (event) => isOpen && event.key === 'ArrowDown' && log('To Parma');
        </script>";
    shop.deploy(&[("</script>", suggesting)]);
    let actions = [fill("#name", "Par"), json!({"do": "press", "value": "ArrowDown"})];
    shop.record(&[json!([{"actions": actions, "checks": [shows("#log", "To Parma")]}])]);
    shop.confirm_all();
    shop.assert_replay(0, &["passed"]);
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn an_exported_test_allows_only_the_errors_that_are_known() {
    let shop = Shop::with(&[("A", "1. Ask for help\n   Expected: It helps")]);
    add_playwright(&shop.project);
    let broken = |how: &str| {
        let faults = format!("log('Help is here'), fetch('visit7', {{ method: 'POST' }}), {how})");
        shop.deploy(&[("log(\"Help is here\"))", &faults)]);
    };
    broken("null.track()");
    shop.record(&[
        json!([{"actions": [click("#help")], "checks": [shows("#log", "Help is here")]}]),
    ]);
    shop.confirm_all();
    shop.project.ok("automate A");
    broken("save()");
    assert_eq!(shop.project.run("automate A").code, 1);
}

fn add_playwright(project: &Project) {
    let modules = std::env::var("TESTDECK_TEST_NODE_MODULES").unwrap();
    std::os::unix::fs::symlink(modules, project.root().join("node_modules")).unwrap();
    let config = "export default { testDir: './e2e', use: { launchOptions: { executablePath: '/usr/bin/chromium' } } };";
    project.write("playwright.config.ts", config);
}

/// One case for each kind of thing that a page may have.
fn every_kind() -> Vec<Value> {
    let steps = [
        json!({"actions": [click("text=Agree")], "checks": [shows("text=You have agreed", "agreed")]}),
        json!({"actions": [fill("role=textbox[name=\"Note\"]", "Hi"), click("text=Add note")], "checks": [shows("#log", "Noted Hi")]}),
        json!({"actions": [{"do": "upload", "target": "#receipt", "value": "receipt.txt"}], "checks": [shows("#log", "Got receipt 7")]}),
        json!({"actions": [{"do": "select", "target": "#size", "value": "Large"}], "checks": [shows("#size", "Large")]}),
        json!({"actions": [{"do": "select", "target": "#country", "value": "Germany"}, {"do": "check", "target": "#wrap"}],
               "checks": [{"that": "value", "target": "#country", "value": "Germany"}, {"that": "checked", "target": "#wrap"}]}),
        json!({"actions": [click("#help")], "checks": [{"that": "url", "value": "/help"}, {"that": "count", "target": "tr", "value": 2}]}),
    ];
    let popup = json!([
        {"actions": [click("a[target]")], "checks": [{"that": "url", "value": "terms.html"}]},
        {"actions": [click("text=Agree")], "checks": [shows("p", "You have agreed")]},
    ]);
    steps.into_iter().map(|step| json!([step])).chain([popup]).collect()
}

fn shop_of_every_kind() -> Shop {
    let one = "1. Do it\n   Expected: It works";
    let names = ["A-frame", "B-shadow", "C-upload", "D-list", "E-form", "F-route"];
    let mut cases = Vec::from_iter(names.map(|id| (id, one)));
    cases.push(("G-popup", "1. Open the terms\n2. Agree\n   Expected: It works"));
    Shop::with(&cases)
}

#[test]
#[ignore = "needs Chromium"]
fn frames_popups_shadow_roots_uploads_lists_and_routes_are_recorded_and_replayed() {
    let shop = shop_of_every_kind();
    // Under another name, the frame is another site, and has a process of its own.
    let other = shop.url.replace("127.0.0.1", "localhost");
    shop.project
        .write(".env", format!("{}APP_ALLOWED_ORIGINS={other}\n", shop.project.read(".env")));
    shop.deploy(&[("<iframe src=\"", &format!("<iframe src=\"{other}/"))]);
    shop.record(&every_kind());
    shop.confirm_all();
    shop.assert_replay(0, &["passed"; 7]);
    shop.deploy(&[]);
    shop.assert_replay(0, &["passed"; 7]);
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn an_exported_test_passes_fails_with_the_application_and_is_linked_only_when_it_passes() {
    let shop = shop_of_every_kind();
    let project = &shop.project;
    project.write(
        "test-cases/shop/H.md",
        format!("---\nid: H\n---\n# Sign in\n## Steps\n{SIGN_IN}\n"),
    );
    add_playwright(project);
    shop.record(&[every_kind(), vec![sign_in()]].concat());
    assert_eq!(project.run("automate D-list").code, 5);
    shop.confirm_all();

    shop.deploy(&[("\"€5\"", "\"€50\"")]);
    assert_eq!(project.run("automate H").code, 1);
    assert!(!project.read("test-cases/shop/H.md").contains("automated_by"));
    shop.deploy(&[]);
    project.ok("automate A-frame B-shadow C-upload D-list E-form F-route G-popup H");
    let case = project.read("test-cases/shop/H.md");
    assert!(case.contains("automated_by: [e2e/recorded/shop-H.spec.ts]"), "{case}");
    let spec = project.read("e2e/recorded/shop-H.spec.ts");
    assert!(spec.contains("test.step('2. Remove the teapot'") && !spec.contains(PASSWORD));

    project.write("e2e/recorded/shop-H.spec.ts", spec + "// Mine\n");
    assert!(project.run("automate H").stderr.contains("has been edited"));
}

#[test]
#[ignore = "needs Chromium"]
fn one_data_row_records_for_all_unless_its_check_is_its_own() {
    let rows = "## Data Rows\n| name | reply |\n|---|---|\n| Ann | yes |\n| Bob | no |";
    let general = format!("1. Sign in as <name>\n   Expected: It greets <name>\n{rows}");
    let own = format!("1. Sign in as <name>\n   Expected: It says <reply>\n{rows}");
    let shop = Shop::with(&[("A", &general), ("B", &own)]);
    let mut agent = shop.agent();
    for (row, is_performed) in [true, false, true, false].into_iter().enumerate() {
        agent.ok("claim_test_case", json!({}));
        if is_performed {
            assert_eq!(perform(&mut agent, 1, sign_in()[0].clone())["ok"], true, "{row}");
        }
        agent.ok("advance_test_case", json!({"status": "PASSED"}));
    }
    shop.confirm_all();
    shop.assert_replay(5, &["passed", "passed", "passed", "needs_person 1"]);
    let (_, outcomes) = shop.replay("--id A --config desktop,firefox,galaxy-s23,german");
    assert_eq!(outcomes.iter().filter(|told| *told == "passed").count(), 2);
    shop.deploy(&[("${$(\"#name\").value}", "Ann")]);
    assert_eq!(shop.replay("--id A").1, ["passed", "failed 1"]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_step_tells_what_changed_and_the_browser_stays_on_the_application() {
    let shop = Shop::with(&[("A", "1. Look\n2. Look again")]);
    let elsewhere = site::serve(vec![shop.project.root().join("site")]);
    shop.deploy(&[(
        "href=\"terms.html\" target=\"_blank\"",
        &format!("href=\"{elsewhere}/terms.html\" target=\"_blank\""),
    )]);
    let mut agent = shop.agent();
    agent.ok("claim_test_case", json!({}));
    let outline = agent.ok("look_at_page", json!({}))["outline"].as_str().unwrap().to_owned();
    let sync = outline
        .lines()
        .find(|line| line.ends_with("button 'Sync'"))
        .expect(&outline)
        .split(' ')
        .next()
        .unwrap();

    let reply = perform(
        &mut agent,
        1,
        json!({"actions": [click(sync), click("#help")], "checks": [shows("h1", "Orders")]}),
    );
    assert_eq!((&reply["ok"], &reply["checks"][0]["held_before"]), (&json!(true), &json!(true)));
    assert!(
        reply["added"].as_str().unwrap().contains("Help is here") && reply.to_string().len() < 2000
    );
    assert_eq!(reply["errors"][0], "GET /missing answered 404");
    assert!(reply["errors"][1].as_str().unwrap().starts_with("Uncaught TypeError"));

    let local_file = format!("file://{}/receipt.txt", shop.project.root().display());
    for url in [&elsewhere, &local_file, "javascript:alert(1)"] {
        let arguments = json!({"step": 2, "actions": [{"do": "goto", "value": url}]});
        assert_eq!(agent.refused("perform_step", arguments), "NOT_ALLOWED");
    }
    let reply = perform(&mut agent, 2, json!({"actions": [click("text=Terms")]}));
    assert!(
        reply["address"] == "/help" && reply["errors"].to_string().contains("APP_ALLOWED_ORIGINS"),
        "{reply}"
    );
    let reply = perform(
        &mut agent,
        2,
        json!({"actions": [{"do": "upload", "target": "#receipt", "value": ".env"}]}),
    );
    assert!(
        reply["error"].is_null() && reply["problem"].as_str().unwrap().contains("may hold secrets")
    );

    let reply = perform(&mut agent, 2, json!({"checks": [shows("#total", "€3")]}));
    assert_eq!((&reply["ok"], &reply["checks"][0]["found"]), (&json!(false), &json!("€30")));
    assert_eq!(agent.refused("advance_test_case", json!({"status": "PASSED"})), "INVALID_STATUS");
}

#[test]
#[ignore = "needs Chromium"]
fn a_page_that_hangs_fails_its_case_alone_and_leaves_no_process() {
    let shop = Shop::with(&[("A", "1. Freeze\n   Expected: It answers"), ("B", SIGN_IN)]);
    shop.project.write("testdeck.toml", "[replay]\nbrowsers = 1\n");
    shop.record(&[
        json!([{"actions": [click("#hang")], "checks": [shows("#log", "Still here")]}]),
        sign_in(),
    ]);
    shop.confirm_all();
    shop.deploy(&[("log(\"Still here\")", "{ for (;;); }")]);
    shop.assert_replay(1, &["failed 1", "passed"]);

    let listed = std::process::Command::new("ps").args(["-ww", "-eo", "args"]).output().unwrap();
    let profile = shop.project.root().join(".testdeck/browser-");
    assert!(!String::from_utf8_lossy(&listed.stdout).contains(profile.to_str().unwrap()));
}

#[test]
#[ignore = "needs Chromium"]
fn the_demo_serves_its_shop_in_both_versions() {
    let shop = Shop { project: Project::empty(), url: String::new() };
    for line in ["demo . --no-open", "run cancel", "run start --id TC-102 --build 4.1.0"] {
        shop.project.ok(line);
    }
    let mut agent = McpClient::start(&shop.project, "bot");
    agent.ok("claim_test_case", json!({}));
    let apply = [fill("[name=coupon]", "SPRING10"), click("getByTestId('apply-coupon')")];
    perform(&mut agent, 1, json!({"actions": [click("header >> text=Cart")]}));
    perform(&mut agent, 2, json!({"actions": apply, "checks": [shows("#discount", "€4.00")]}));
    let doubling = [fill("[name=quantity]", "2")];
    perform(&mut agent, 3, json!({"actions": doubling, "checks": [shows("#total", "€72.00")]}));
    agent.ok("advance_test_case", json!({"status": "PASSED"}));
    shop.confirm_all();

    assert_eq!(shop.replay("--id TC-102 --build 4.1.0").1, ["passed"]);
    assert_eq!(shop.replay("--id TC-102 --build 4.2.0").1, ["healed 2"]);
}
