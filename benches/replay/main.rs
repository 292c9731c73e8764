//! Records seeded random flows on other people's applications, and replays them: on the same
//! build, with scrambled markup, with seeded bugs, and as exported tests under Playwright Test.
//!
//! `TESTDECK_BENCH_APPS` names a folder that has one built single-page application in each of its
//! folders. `TESTDECK_BENCH_FLOWS` is the number of flows for each, 10 unless it is set. With a
//! `DISPLAY`, it also times the console's keys beside a window that records.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod keys;
mod site;
#[expect(dead_code, reason = "the tests use more of it")]
#[path = "../../tests/product/support/mod.rs"]
mod support;
#[expect(dead_code, reason = "the other benchmarks use more of it")]
#[path = "../timing/mod.rs"]
mod timing;

use std::path::Path;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::{Value, json};
use site::Site;
use support::console::Console;
use support::mcp::McpClient;
use support::project::Project;

const STEPS: usize = 3;
const REPEATS: usize = 5;
const TRIES_FOR_A_CHECK: usize = 3;
const PASSWORD: &str = "camomile-42";
const CONFIG: &str = "export default { fullyParallel: true, workers: '100%', timeout: 15000, \
                      use: { launchOptions: { executablePath: '/usr/bin/chromium' } } };";

#[derive(Default, Debug)]
struct Tally {
    flows: usize,
    steady: usize,
    survive_scrambling: usize,
    bugs_passed: usize,
    exported_pass: usize,
    replay_time: Duration,
    playwright_time: Duration,
}

/// Splits the outline's lines into ref, role and name.
fn items(outline: &Value) -> Vec<(&str, &str, &str)> {
    let lines =
        outline.as_str().unwrap_or_default().lines().filter(|line| !line.ends_with("disabled"));
    let parts = lines.filter_map(|line| {
        let (reference, rest) = line.split_once(' ')?;
        let (role, name) = rest.split_once(" '")?;
        Some((reference, role, name.rsplit_once('\'')?.0))
    });
    parts.collect()
}

fn any_action(agent: &mut McpClient, random: &mut Rng) -> Vec<Value> {
    let page = agent.ok("look_at_page", json!({}));
    let action = |(target, role, name): (&str, &str, &str)| match role {
        // A secret is replayed only from a variable.
        "textbox" if name.to_lowercase().contains("password") || name.contains('•') => {
            Some(json!({"do": "fill", "target": target, "value": PASSWORD}))
        }
        "textbox" | "searchbox" => Some(json!({"do": "fill", "target": target, "value": "tea"})),
        "spinbutton" => Some(json!({"do": "fill", "target": target, "value": "3"})),
        "button" | "link" | "tab" | "checkbox" | "radio" | "switch" | "combobox" | "option"
        | "menuitem" => Some(json!({"do": "click", "target": target})),
        _ => None,
    };
    let actions = Vec::from_iter(items(&page["outline"]).into_iter().filter_map(action));
    Vec::from_iter(random.choice(actions))
}

/// Checks a text that the last step has brought, or else any. Returns the text.
fn add_check(agent: &mut McpClient, random: &mut Rng, added: &Value) -> Option<String> {
    let page = agent.ok("look_at_page", json!({}));
    let is_text = |(_, role, name): &(&str, &str, &str)| {
        matches!(*role, "text" | "heading")
            && name.len() < 60
            && name.starts_with(|c: char| c.is_ascii_alphanumeric())
    };
    let mut texts = [items(added), items(&page["outline"])]
        .map(|items| Vec::from_iter(items.into_iter().filter(is_text)));
    texts.iter_mut().for_each(|texts| random.shuffle(texts));
    texts.concat().into_iter().take(TRIES_FOR_A_CHECK).find_map(|(target, _, text)| {
        let checks = json!([{"that": "text", "target": target, "value": text}]);
        let reply = agent.call("perform_step", json!({"step": STEPS, "checks": checks}));
        if reply["ok"] != true {
            println!(
                "  a check of the outline's own text fails: {}{}",
                reply["checks"], reply["error"]
            );
        }
        (reply["ok"] == true).then(|| text.to_owned())
    })
}

/// Returns each recorded case's id, and the text that it checks.
fn record(project: &Project, flows: usize, random: &mut Rng) -> Vec<(String, String)> {
    project.ok("run start flows");
    let mut agent = McpClient::start(project, "walker");
    let mut recorded = Vec::new();
    for _ in 0..flows {
        let id = agent.ok("claim_test_case", json!({}))["test_id"].as_str().unwrap().to_owned();
        let mut reply = Value::Null;
        for step in 1..=STEPS {
            let actions = any_action(&mut agent, random);
            reply = agent.call("perform_step", json!({"step": step, "actions": actions}));
            if reply["ok"] != true {
                println!("  {id} could not do step {step}: {}{}", reply["problem"], reply["error"]);
                reply = agent.ok("perform_step", json!({"step": step}));
            }
        }
        let text = add_check(&mut agent, random, &reply["added"]);
        if text.is_none() {
            println!("  {id} ends on a page without a text to check: {}", reply["errors"]);
        }
        let status = if text.is_some() { "PASSED" } else { "BLOCKED" };
        agent.ok("advance_test_case", json!({"status": status, "notes": "A random walk"}));
        recorded.extend(text.map(|text| (id, text)));
    }
    agent.close();

    let mut console = Console::open(project);
    console.wait_for("confirms");
    // A check that held before its step is not confirmed among many.
    console.press(&"y".repeat(flows + 1));
    console.wait_for("No verdict waits");
    console.quit();
    recorded
}

/// Returns each case's outcome, and prints those that are not among the wanted ones.
fn replay(project: &Project, ids: &str, what: &str, wanted: &[&str]) -> Vec<bool> {
    let reply: Value =
        serde_json::from_str(&project.run(&format!("replay --json --id {ids}")).stdout).unwrap();
    let is_wanted = |case: &Value| {
        let is_wanted = wanted.iter().any(|outcome| case["outcome"] == *outcome);
        if !is_wanted {
            println!("  {what}: {case}");
        }
        is_wanted
    };
    reply["cases"].as_array().unwrap().iter().map(is_wanted).collect()
}

fn project_for(site: &Site, flows: usize) -> Project {
    let project = Project::empty();
    project.write(".env", format!("APP_BASE_URL={}\nWALKER_PASSWORD={PASSWORD}\n", site.url));
    project.write("testdeck.toml", "[replay]\nwait_ms = 3000\n");
    project.write("playwright.config.ts", CONFIG);
    for number in 10..10 + flows {
        let case = format!(
            "---\nid: F-{number}\n---\n# Flow\n## Steps\n{}",
            "1. Do something\n".repeat(STEPS)
        );
        project.write(&format!("test-cases/flows/{number}.md"), case);
    }
    project
}

/// Prints the error of each test in Playwright's report.
fn print_errors(part: &Value) {
    if let Some(message) = part["error"]["message"].as_str() {
        println!("  exported: {message}");
    }
    for list in ["suites", "specs", "tests", "results"] {
        part[list].as_array().into_iter().flatten().for_each(print_errors);
    }
}

/// Returns how many of the exported tests pass, and how long Playwright Test takes for all.
fn under_playwright(project: &Project, site: &Site, ids: &str) -> (usize, Duration) {
    // Without Playwright in the project, the tests are written and not run.
    for id in ids.split(',') {
        project.run(&format!("automate {id}"));
    }
    let modules = std::env::var("TESTDECK_TEST_NODE_MODULES")
        .expect("TESTDECK_TEST_NODE_MODULES, as .ci/run sets it");
    std::os::unix::fs::symlink(modules, project.root().join("node_modules")).unwrap();
    let mut command =
        std::process::Command::new(project.root().join("node_modules/.bin/playwright"));
    command
        .args(["test", "--reporter=json"])
        .current_dir(project.root())
        .envs([("APP_BASE_URL", site.url.as_str()), ("WALKER_PASSWORD", PASSWORD)]);
    let began = Instant::now();
    let report: Value = serde_json::from_slice(&command.output().unwrap().stdout).unwrap();
    let time = began.elapsed();
    print_errors(&report);
    (report["stats"]["expected"].as_u64().unwrap() as usize, time)
}

fn measure(folder: &Path, flows: usize, random: &mut Rng, tally: &mut Tally) {
    let site = Site::serve(folder.to_owned());
    let project = project_for(&site, flows);
    let recorded = record(&project, flows, random);
    if recorded.is_empty() {
        return;
    }
    let ids = Vec::from_iter(recorded.iter().map(|(id, _)| id.as_str())).join(",");
    let count = |results: &[bool]| results.iter().filter(|is_wanted| **is_wanted).count();
    tally.flows += recorded.len();

    let began = Instant::now();
    let repeats = [(); REPEATS].map(|()| replay(&project, &ids, "same build", &["passed"]));
    let replay_time = began.elapsed() / REPEATS as u32;
    let is_steady = |flow: usize| repeats.iter().all(|results| results[flow]);
    let steady = (0..recorded.len()).filter(|&flow| is_steady(flow)).count();
    tally.steady += steady;
    for (_, (id, _)) in recorded.iter().enumerate().filter(|(flow, _)| !is_steady(*flow)) {
        let recording = project.read(&format!("test-cases/flows/{id}.recording.toml"));
        let lines = recording.lines().filter(|line| !line.starts_with("fingerprint"));
        lines.for_each(|line| println!("    {line}"));
    }

    let (passed, playwright_time) = under_playwright(&project, &site, &ids);
    tally.exported_pass += passed;
    // A failure's waiting would be most of either time.
    if passed == recorded.len() && steady == passed {
        tally.replay_time += replay_time;
        tally.playwright_time += playwright_time;
    } else {
        println!("  {passed} of {} exported tests pass", recorded.len());
    }

    site.change(json!({"scramble": true}));
    tally.survive_scrambling += count(&replay(&project, &ids, "scrambled", &["passed", "healed"]));
    site.change(json!({"bugs": Vec::from_iter(recorded.iter().map(|(_, text)| text))}));
    tally.bugs_passed +=
        recorded.len() - count(&replay(&project, &ids, "seeded bug", &["failed", "needs_person"]));
}

fn main() {
    let Ok(apps) = std::env::var("TESTDECK_BENCH_APPS") else {
        return println!("Set TESTDECK_BENCH_APPS to a folder of built applications.");
    };
    let flows = std::env::var("TESTDECK_BENCH_FLOWS").map_or(10, |flows| flows.parse().unwrap());
    let mut folders =
        Vec::from_iter(std::fs::read_dir(apps).unwrap().map(|entry| entry.unwrap().path()));
    folders.sort();
    if let Some((application, display)) = folders.first().zip(std::env::var("DISPLAY").ok()) {
        keys::measure(application, &display);
    }
    let mut tally = Tally::default();
    for folder in &folders {
        // An application has the same flows, whichever others are beside it.
        let name = folder.file_name().unwrap().as_encoded_bytes();
        let seed = name
            .iter()
            .fold(0, |seed: u64, byte| seed.wrapping_mul(31).wrapping_add(u64::from(*byte)));
        measure(folder, flows, &mut Rng::with_seed(seed), &mut tally);
        println!("after {}: {tally:?}", folder.file_name().unwrap().display());
    }
}
