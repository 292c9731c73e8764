//! Twelve ways in which test runners and their MCP servers have failed their users.

use std::process::Stdio;

use serde_json::{Value, json};

use super::{processes, scripted, test, until, until_exists};
use crate::support::mcp::McpClient;
use crate::support::project::Project;

/// Deaf to a polite request, with a grandchild that has left its process group.
const STUBBORN: &str =
    "trap '' TERM INT; (setsid sleep 600 &); echo 'ok 1 - first'; touch up; sleep 600";

fn states(project: &Project) -> Value {
    project.json("jobs").as_array().unwrap().iter().map(|job| job["state"].clone()).collect()
}

#[test]
fn p01_a_timeout_a_cancel_and_a_kill_leave_no_orphan() {
    let project = &scripted(&[("a", STUBBORN)]);
    let (code, late) = test(project, "--timeout 2");
    assert_eq!(
        (code, &late["outcome"], &late["passed"], processes(project)),
        (4, &json!("timed_out"), &json!(1), vec![])
    );
    for is_killed in [false, true] {
        std::fs::remove_file(project.root().join("up")).unwrap();
        let mut child =
            project.command("test").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        until_exists(project, "up");
        if is_killed {
            child.kill().unwrap();
        } else {
            project.ok(&format!("jobs cancel {}", project.json("jobs")[0]["id"]));
        }
        assert!(!child.wait().unwrap().success());
        until("no process is left", || processes(project).is_empty().then_some(()));
    }
    assert_eq!(states(project), json!(["interrupted", "cancelled", "failed"]));
}

#[test]
fn p02_a_grandchild_that_holds_the_pipe_does_not_hold_the_run() {
    let project = &scripted(&[("a", "setsid sleep 600 & echo 'ok 1 - done'")]);
    assert_eq!((test(project, "").0, processes(project)), (0, vec![]));
}

#[test]
fn p03_the_server_and_its_jobs_end_with_the_client() {
    let project = &scripted(&[("a", STUBBORN)]);
    let mut agent = McpClient::start(project, "agent");
    agent.begin("run_tests", json!({}));
    until_exists(project, "up");
    assert!(agent.close().success());
    until("no process is left", || processes(project).is_empty().then_some(()));
    assert_eq!(states(project), json!(["cancelled"]));
}

#[test]
fn p04_a_flood_costs_neither_memory_nor_the_failure_at_its_end() {
    let after = |lines: u32| {
        let flood = format!("yes $(printf '%0999d' 0) | head -n {lines}; echo 'not ok 1 - last'");
        let measure = "grep VmHWM /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/status > peak";
        let project = scripted(&[("a", &format!("{flood}; {measure}"))]);
        let (code, result) = test(&project, "");
        assert_eq!((code, &result["tests"][0]["name"]), (1, &json!("last")));
        let peak_kb: u64 = project.read("peak").split_whitespace().nth(1).unwrap().parse().unwrap();
        (project, result, peak_kb)
    };
    let (.., quiet_kb) = after(1);
    let (project, result, peak_kb) = after(200_000);
    assert!(peak_kb < quiet_kb + 16 * 1024, "{peak_kb} kB, and {quiet_kb} kB without the flood");
    let log = project.root().join(format!(".testdeck/logs/{}.log", result["id"].as_str().unwrap()));
    assert!(log.metadata().unwrap().len() <= 16 << 20);
}

#[test]
fn p05_thousands_of_failures_come_in_pages() {
    let project =
        &scripted(&[("a", "seq 1500 | sed 's/.*/not ok & - a test with the rather long name &/'")]);
    let mut agent = McpClient::start(project, "agent");
    let mut page = agent.ok("run_tests", json!({}));
    let id = page["taskId"].clone();
    let mut seen = page["failures"].as_array().unwrap().len();
    while page["nextOffset"].is_number() {
        page =
            agent.ok("task_status", json!({"taskId": id, "offset": page["nextOffset"]}))["result"]
                .clone();
        seen += page["failures"].as_array().unwrap().len();
    }
    assert_eq!((seen, &page["testsFailed"]), (1500, &json!(1500)));
}

#[test]
fn p06_long_work_answers_with_an_id_and_goes_on() {
    let project = &scripted(&[("a", "until [ -e go ]; do sleep 0.05; done; echo 'ok 1 - late'")]);
    let mut agent = McpClient::start(project, "agent");
    let early = agent.ok("run_tests", json!({"waitSeconds": 0.1}));
    assert_eq!(
        (&early["success"], &early["testsRun"], early["next"].is_string()),
        (&json!(false), &Value::Null, true)
    );
    project.write("go", "");
    let late = McpClient::start(project, "other")
        .ok("task_status", json!({"taskId": early["taskId"], "waitSeconds": 50}));
    assert_eq!((&late["status"], &late["result"]["testsPassed"]), (&json!("completed"), &json!(1)));
}

#[test]
fn p07_a_retry_keeps_the_first_failure_and_can_fail_the_run() {
    let script = "if mkdir seen; then echo 'not ok 1 - a'; echo '# too slow'; else rmdir seen; echo 'ok 1 - a'; fi";
    let project = &scripted(&[("a", script)]);
    let (code, result) = test(project, "--retries 2");
    assert_eq!(
        (code, &result["flaky"], &result["tests"][0]["earlier_attempts"][0]["message"]),
        (0, &json!(1), &json!("too slow"))
    );
    assert_eq!(test(project, "--retries 2 --fail-on-flaky").0, 1);
}

#[test]
fn p08_what_was_not_measured_is_null_with_a_reason() {
    let project = &scripted(&[("a", "echo all is well")]);
    project.write("old.info", "SF:a\nDA:1,1\n");
    super::add_settings(project, "coverage_file = 'old.info'\n");
    std::fs::File::open(project.root().join("old.info"))
        .unwrap()
        .set_modified(std::time::UNIX_EPOCH)
        .unwrap();
    let reply = McpClient::start(project, "agent").ok("run_tests", json!({"coverage": true}));
    assert_eq!((&reply["coverage"], &reply["testsRun"]), (&Value::Null, &Value::Null));
    let reasons = reply["suggestions"].to_string();
    assert!(
        reasons.contains("No coverage was measured") && reasons.contains("named no tests"),
        "{reasons}"
    );
}

#[test]
fn p09_the_default_tools_are_few_and_small() {
    let project = &scripted(&[]);
    let list = |groups: &str| {
        let mut agent = McpClient::connect(
            project.command(&format!("mcp --tools {groups}")),
            "agent",
            "2025-11-25",
        );
        agent.request("tools/list", json!({}))["result"]["tools"].clone()
    };
    let size = list("run,pair,browser,heal,runner").to_string().len();
    assert!(size < 24_000, "{size} bytes");
    let counts =
        ["runner", "fleet", "runner,fleet"].map(|groups| list(groups).as_array().unwrap().len());
    assert_eq!(counts, [5, 17, 20]);
}

#[test]
fn p10_a_runner_that_crashes_takes_no_other_call_with_it() {
    let project = &scripted(&[
        ("crash", "echo 'ok 1 - a'; kill -SEGV $$"),
        ("slow", "until [ -e go ]; do sleep 0.05; done; echo 'ok 1 - b'"),
    ]);
    let mut agent = McpClient::start(project, "agent");
    let slow = agent.ok("run_tests", json!({"pattern": "t/slow", "waitSeconds": 0}));
    assert_eq!(
        agent.refused("test_execute", json!({"spec": {"testSuites": ["t/crash"]}})),
        "WORKER_FAILURE"
    );
    assert_eq!(agent.refused("run_tests", json!({"timeout": 1e300})), "INVALID_PARAMS");
    project.write("go", "");
    assert_eq!(
        agent.ok("task_status", json!({"taskId": slow["taskId"], "waitSeconds": 50}))["status"],
        "completed"
    );
}

#[test]
fn p11_processes_that_write_at_once_lose_nothing_and_read_nothing_stale() {
    let project = &scripted(&[("a", "echo 'ok 1 - a'")]);
    let mut agent = McpClient::start(project, "agent");
    assert_eq!(agent.ok("fleet_status", json!({}))["metrics"]["totalTasks"], 0);
    std::thread::scope(|scope| {
        (0..10).for_each(|_| drop(scope.spawn(|| assert_eq!(test(project, "").0, 0))))
    });
    assert_eq!(project.json("results list").as_array().unwrap().len(), 10);
    assert_eq!(agent.ok("fleet_status", json!({}))["metrics"]["completedTasks"], 10);
}

#[test]
fn p12_no_tests_a_missing_runner_and_a_lying_header_are_not_green() {
    let project = &scripted(&[("a", "echo 1..0")]);
    let (code, none) = test(project, "");
    assert_eq!(
        (code, &none["outcome"], none["advice"][0].is_string()),
        (3, &json!("no_tests"), true)
    );
    project.write("testdeck.toml", "tests.command = ['no-such-runner']");
    let (code, missing) = test(project, "");
    assert_eq!(
        (code, &missing["outcome"], missing["advice"][0].is_string()),
        (4, &json!("runner_missing"), true)
    );
    assert_eq!(test(&Project::empty(), "").0, 3);
    project.write("empty.xml", "<testsuite tests='5' failures='0'/>");
    assert_eq!(project.run("results import empty.xml").code, 4);
}
