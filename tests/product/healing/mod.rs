//! Healing, through commands and tools. `browser` has the tests that need Playwright.

mod browser;
mod suite;

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::mcp::McpClient;
use crate::support::project::Project;

const CHECK: &str = "heal check --old site/4.1.0 --new site/4.2.0";

/// Each suggestion as `locator → new selector`, sorted.
fn fixes(listing: &Value) -> Vec<String> {
    let fix = |one: &Value| {
        let new = one["new_selector"].as_str().or(one["verdict"].as_str())?;
        Some(format!("{} → {new}", one["subject"].as_str()?))
    };
    let mut all: Vec<_> =
        listing["suggestions"].as_array().unwrap().iter().filter_map(fix).collect();
    all.sort();
    all
}

#[test]
fn rank_answers_each_line_and_names_a_bad_one() {
    let link =
        |text: &str| json!({"tag": "a", "text": text, "href": format!("https://a.example/{text}")});
    let line = |texts: &[&str]| json!({"targets": [link("cart")], "candidates": Vec::from_iter(texts.iter().map(|t| link(t)))});
    let project = Project::empty();
    let mut command = project.command("heal rank");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let input = format!(
        "\u{feff}{}\r\n\n{}\n{}\n{{}}\n",
        line(&["help", "cart"]),
        line(&["help"]),
        line(&[])
    );
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let answer = |line: &str| {
        let result = &serde_json::from_str::<Value>(line).unwrap()["results"][0];
        json!([result["ranking"][0]["index"], result["propose"]])
    };
    let answers: Vec<_> = String::from_utf8(output.stdout).unwrap().lines().map(answer).collect();
    assert_eq!(json!(answers), json!([[1, true], [0, false], [null, false]]));
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("line 5: missing field `targets`"));
}

#[test]
fn check_reads_python_and_says_what_it_left_out() {
    let project = Project::shop();
    project.write(
        "test_pay.py",
        "PAY = '#pay-btn'\npage.click(PAY)\npage.get_by_label('Coupon').fill('x')\n\
         page.locator(f'#{name}').click()\nexpect(page.locator('#gift-wrap')).to_have_count(0)\n",
    );
    let finished = project.run(&format!("{CHECK} test_pay.py --json"));
    let checked: Value = serde_json::from_str(&finished.stdout).unwrap();
    assert_eq!(
        (finished.code, &checked["working"], &checked["suggestions"][0]["line"]),
        (1, &json!(1), &json!(1))
    );
    assert_eq!(
        fixes(&checked),
        ["locator('#pay-btn') → getByRole('button', { name: 'Pay now', exact: true })"]
    );
    let skipped = json!([
        {"place": "test_pay.py:4", "why": "the selector is computed, or has options that only a browser knows"},
        {"place": "test_pay.py:5", "why": "it is only probed for, or expected to be absent"},
    ]);
    assert_eq!(checked["skipped"], skipped);
    assert_eq!(project.run("heal check --old site/4.1.0 --new site/4.1.0 e2e").code, 0);
    assert_eq!(project.run(&format!("{CHECK} docs")).code, 3);
    assert_eq!(project.run(&format!("{CHECK} docs/search.md")).code, 2);
}

#[test]
fn a_damaged_or_newer_file_imports_nothing() {
    let from = Project::shop();
    let to = Project::shop();
    from.run(&format!("{CHECK} e2e"));
    from.ok("heal export");
    let whole = from.read("testdeck-healing.json");
    for (content, complaint) in [
        (whole[..whole.len() / 2].to_owned(), "not a whole file"),
        (whole.replace("\"version\":2", "\"version\":3"), "version 3"),
        (whole.replace("Sample shop", "Other shop"), "damaged page"),
    ] {
        to.write("in.json", content);
        let finished = to.run("heal import in.json");
        assert!(finished.code == 2 && finished.stderr.contains(complaint), "{finished:?}");
    }
    assert!(fixes(&to.json("heal list")).is_empty());
    to.write("in.json", format!("\u{feff}{whole}\r\n"));
    to.ok("heal import in.json");
    assert_eq!(to.json("heal list"), from.json("heal list"));
}

#[test]
fn exec_tells_a_failure_from_no_tests_and_from_a_missing_command() {
    let project = Project::empty();
    let codes = ["true", "false", "no-such-command"]
        .map(|command| project.run(&format!("heal exec -- {command}")).code);
    assert_eq!(codes, [3, 1, 2]);
    let mut off = project.command("heal exec -- sh -c 'echo \"[$NODE_OPTIONS]\"'");
    let output =
        off.env("ENABLE_SELF_HEALING", "false").env_remove("NODE_OPTIONS").output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(0), &b"[]\n"[..]));
}

#[test]
fn an_agent_reads_the_demos_board_and_proposes_but_writes_no_code() {
    let project = Project::empty();
    project.ok("demo . --no-open");
    let code = project.read("e2e/checkout.spec.ts");
    let mut agent = McpClient::connect(project.command("mcp --tools heal"), "bot", "2025-11-25");
    let tools = agent.request("tools/list", json!({}));
    let names: Vec<_> =
        tools["result"]["tools"].as_array().unwrap().iter().map(|tool| &tool["name"]).collect();
    assert_eq!(
        names,
        [
            "list_healing_suggestions",
            "get_healing_suggestion",
            "propose_healing",
            "get_healing_stats"
        ]
    );

    let last = agent.ok("list_healing_suggestions", json!({"offset": 5}));
    assert_eq!(fixes(&last), ["locator('#gift-wrap') → gone"]);
    let id = &last["suggestions"][0]["id"];
    let detail = agent.ok("get_healing_suggestion", json!({"id": id}));
    let mut candidates = detail["candidates"].as_array().unwrap().iter();
    let selector =
        &candidates.find(|one| one["element"] == "button “Save for later”").unwrap()["selector"];
    assert_eq!(
        agent.refused("propose_healing", json!({"id": id, "selector": "button"})),
        "INVALID_SELECTOR"
    );
    assert_eq!(agent.refused("get_healing_suggestion", json!({"id": "%"})), "SUGGESTION_NOT_FOUND");
    let proposed = agent.ok("propose_healing", json!({"id": id, "selector": selector}));
    assert_eq!(
        (&proposed["state"], &proposed["proposed_by"]["kind"]),
        (&json!("pending"), &json!("agent"))
    );
    let stats = agent.ok("get_healing_stats", json!({}));
    assert_eq!(
        json!([stats["pending"], stats["without_proposal"], stats["approval_rate"]]),
        json!([6, 0, null])
    );
    assert_eq!(project.read("e2e/checkout.spec.ts"), code);
}
