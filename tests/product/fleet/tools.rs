//! The fleet through MCP, on tests that are shell scripts.

use serde_json::{Value, json};

use super::{add_settings, scripted, test, until, until_exists};
use crate::support::mcp::McpClient;
use crate::support::project::Project;

const WAITS: &str = "touch up; until [ -e go ]; do sleep 0.05; done; echo 'ok 1 - waits'";

fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

fn four_files() -> Project {
    let script = |name: &str, verdict: &str| {
        format!("echo 1..1; echo \"{name} $$\" >> ran; echo '{verdict} 1 - {name}'")
    };
    let scripts = [("a", "ok"), ("b", "ok"), ("c", "not ok"), ("d", "ok")]
        .map(|(name, verdict)| (name, script(name, verdict)));
    scripted(&Vec::from_iter(scripts.iter().map(|(name, script)| (*name, script.as_str()))))
}

#[test]
fn the_documented_limits_have_their_error_codes() {
    let project = &four_files();
    add_settings(project, "[fleet]\nmax_worker_cores = 2\n[environments.staging]\n");
    let mut agent = McpClient::start(project, "agent");
    let spec = |more: Value| json!({"spec": {"type": "quality-gate", "capabilities": ["x"], "resources": more}});
    for (tool, arguments, code) in [
        ("fleet_init", json!({}), "MISSING_REQUIRED"),
        ("fleet_init", json!({"config": {"topology": "star", "maxAgents": 5}}), "INVALID_TOPOLOGY"),
        (
            "fleet_init",
            json!({"config": {"topology": "mesh", "maxAgents": 51}}),
            "AGENT_LIMIT_EXCEEDED",
        ),
        (
            "agent_spawn",
            json!({"spec": {"type": "cook", "capabilities": ["x"]}}),
            "INVALID_AGENT_TYPE",
        ),
        (
            "agent_spawn",
            json!({"spec": {"type": "quality-gate", "capabilities": []}}),
            "MISSING_CAPABILITIES",
        ),
        ("agent_spawn", spec(json!({"cpu": 4})), "RESOURCE_LIMIT"),
        ("fleet_status", json!({"fleetId": "none"}), "FLEET_NOT_FOUND"),
        ("task_orchestrate", json!({"task": {"type": "dance"}}), "INVALID_TASK_TYPE"),
        ("test_execute", json!({"spec": {"testSuites": []}}), "NO_TEST_SUITES"),
        (
            "test_execute",
            json!({"spec": {"testSuites": ["t"], "environments": ["moon"]}}),
            "ENVIRONMENT_UNAVAILABLE",
        ),
        ("test_execute", json!({"spec": {"testSuites": ["../outside"]}}), "NOT_ALLOWED"),
        ("test_execute_parallel", json!({"testFiles": []}), "NO_TEST_FILES"),
        (
            "test_execute_parallel",
            json!({"testFiles": ["t/a"], "parallelism": 17}),
            "INVALID_PARALLELISM",
        ),
        ("test_report_comprehensive", json!({"format": "docx"}), "UNSUPPORTED_FORMAT"),
        (
            "test_report_comprehensive",
            json!({"format": "html", "results": {"total": 9, "passed": 1, "failed": 1}}),
            "INVALID_RESULTS",
        ),
        ("task_status", json!({"taskId": "ffff"}), "TASK_NOT_FOUND"),
    ] {
        assert_eq!(agent.refused(tool, arguments.clone()), code, "{tool} {arguments}");
    }
    agent.ok("fleet_init", json!({"config": {"topology": "ring", "maxAgents": 5}, "projectContext": {"language": "sh"}}));
    (0..5).for_each(|_| drop(agent.ok("agent_spawn", spec(json!({})))));
    assert_eq!(agent.refused("agent_spawn", spec(json!({}))), "AGENT_LIMIT_EXCEEDED");
    assert_eq!(
        agent.refused("test_execute", json!({"spec": {"testSuites": ["t"]}})),
        "INSUFFICIENT_AGENTS"
    );
    project.write(".mcp-devtools.json", r#"{"tools": {"test": {"enabled": false}}}"#);
    assert_eq!(agent.refused("run_tests", json!({})), "NOT_ALLOWED");
}

#[test]
fn files_are_dealt_to_workers_in_batches_and_a_failure_can_stop_the_rest() {
    let project = &four_files();
    let mut agent = McpClient::start(project, "agent");
    let dealt = agent.ok("test_execute_parallel", json!({"testFiles": ["t/*"], "parallelism": 8, "maxConcurrent": 2, "batchSize": 2, "retryFailures": false}));
    assert_eq!(
        (
            &dealt["success"],
            &dealt["results"]["failed"],
            column(&dealt["workerStats"], "testsExecuted")
        ),
        (&json!(false), &json!(1), json!([2, 2]))
    );
    let ran = project.read("ran");
    assert_eq!(
        std::collections::HashSet::<&str>::from_iter(ran.lines().map(|line| &line[2..])).len(),
        2,
        "{ran}"
    );

    let arguments = json!({"testFiles": ["t/*"], "parallelism": 1, "batchSize": 1, "continueOnFailure": false, "maxRetries": 1, "retryDelay": 0});
    let stopped = agent.ok("test_execute_parallel", arguments);
    assert_eq!(
        (&stopped["results"]["total"], &stopped["results"]["retried"]),
        (&json!(3), &json!(1)),
        "{stopped:#}"
    );
}

#[test]
fn suites_run_in_each_environment_with_progress_and_reports() {
    let project = &scripted(&[(
        "a",
        "echo \"ok 1 - $TESTDECK_ENV $URL\"; until [ -e go ]; do sleep 0.05; done",
    )]);
    add_settings(project, "[environments.staging]\nURL = 'stage.test'\n[environments.live]\n");
    let mut agent = McpClient::start(project, "agent");
    let spec = json!({"spec": {"testSuites": ["t/a"], "environments": ["staging", "live"], "reportFormat": "tap"}});
    agent.send(
        "tools/call",
        json!({"name": "test_execute_stream", "arguments": spec, "_meta": {"progressToken": 7}}),
    );
    until("a test's progress", || (agent.receive()["params"]["progress"] == 1.0).then_some(()));
    project.write("go", "");
    let reply = until("the reply", || agent.receive()["result"].get("structuredContent").cloned());
    assert_eq!(
        (&reply["success"], column(&reply["suites"], "name")),
        (&json!(true), json!(["live", "staging"])),
        "{reply:#}"
    );
    assert!(
        reply["report"].as_str().unwrap().contains("ok 1 - staging::staging stage.test\n"),
        "{reply:#}"
    );

    let html = agent.ok("test_report_comprehensive", json!({"format": "html", "results": reply["results"], "includeCharts": true, "includeTrends": true}));
    let page = std::fs::read_to_string(html["reportPath"].as_str().unwrap()).unwrap();
    assert!(
        page.contains("given by the caller") && page.contains("<circle") && html["report"] == page
    );
    let junit = agent.ok(
        "test_report_comprehensive",
        json!({"format": "junit", "executionId": reply["executionId"]}),
    );
    assert_eq!(junit["report"].as_str().unwrap().matches("<testcase").count(), 2);
}

#[test]
fn a_pdf_without_a_browser_is_a_clear_error() {
    let project = &four_files();
    test(project, "");
    let refused = project
        .command("results report --output r.pdf")
        .env("PATH", "/nowhere")
        .env_remove("CHROME_BIN")
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&refused.stderr).contains("install Chromium"), "{refused:?}");
}

#[test]
#[ignore = "needs Chromium"]
fn a_pdf_is_printed() {
    let project = &four_files();
    test(project, "");
    let reply = McpClient::start(project, "agent")
        .ok("test_report_comprehensive", json!({"format": "pdf"}));
    assert!(std::fs::read(reply["reportPath"].as_str().unwrap()).unwrap().starts_with(b"%PDF-"));
}

#[test]
fn capacity_and_priority_hold_across_processes() {
    let project = &scripted(&[("a", WAITS)]);
    add_settings(
        project,
        "[fleet]\nmax_workers = 1\n[fleet.commands.performance]\nrun = ['sh', '-c', 'echo $TESTDECK_ENV >> order']\n",
    );
    let [mut first, mut second] = ["first", "second"].map(|name| McpClient::start(project, name));
    first.ok("run_tests", json!({"waitSeconds": 0}));
    let busy = until("a measurement", || {
        Some(second.ok("fleet_status", json!({})))
            .filter(|status| status["agents"][0]["memoryMb"].is_number())
    });
    assert_eq!(
        (&busy["status"], busy["agents"][0]["cpuPercent"].is_number()),
        (&json!("busy"), true)
    );

    let tasks = ["low", "critical"].map(|priority| {
        let task = json!({"task": {"type": "performance-validation", "priority": priority}, "context": {"environment": priority}, "waitSeconds": 0.5});
        second.ok("task_orchestrate", task)["orchestrationId"].clone()
    });
    assert_eq!(second.ok("run_tests", json!({"waitSeconds": 0.3}))["status"], "pending");
    project.write("go", "");
    tasks
        .iter()
        .for_each(|id| drop(second.ok("task_status", json!({"taskId": id, "waitSeconds": 50}))));
    assert_eq!(project.read("order"), "critical\nlow\n");
}

#[test]
fn a_task_runs_what_is_configured_on_its_specialist_and_passes_nothing_else() {
    let project = &scripted(&[("a", "echo 'ok 1 - a'")]);
    let mut agent = McpClient::start(project, "agent");
    let bare = agent.ok("task_orchestrate", json!({"task": {"type": "performance-validation"}}));
    assert_eq!(
        (&bare["status"], column(&bare["tasks"], "status")),
        (&json!("failed"), json!(["not configured", "not configured"]))
    );

    project.write("found", r#"{"runs": [{"tool": {"driver": {"name": "scan"}}, "results": [{"level": "error", "message": {"text": "injection"}}]}]}"#);
    add_settings(
        project,
        "[fleet.commands]\nsecurity = {run = ['cp', 'found', 'out.sarif'], sarif = 'out.sarif'}\nperformance.run = ['true']\n",
    );
    let scanner = agent.ok("agent_spawn", json!({"spec": {"type": "security-scanner", "name": "sam", "capabilities": ["sast"], "resources": {"storage": 9}}}));
    assert!(scanner["notEnforced"][0].as_str().unwrap().starts_with("storage"));
    let done = agent.ok("task_orchestrate", json!({"task": {"type": "comprehensive-testing"}}));
    assert_eq!(
        column(&done["tasks"], "status"),
        json!(["passed", "failed", "not configured", "blocked", "blocked"]),
        "{done:#}"
    );
    assert_eq!(
        (&done["tasks"][1]["agentId"], &done["tasks"][1]["findings"][0]["message"]),
        (&json!("sam"), &json!("injection"))
    );
    assert_eq!(
        (&done["success"], &done["failure"]["code"]),
        (&json!(false), &json!("AGENT_FAILURE"))
    );

    project.write("t/a", WAITS);
    let late = agent.ok(
        "task_orchestrate",
        json!({"task": {"type": "quality-gate", "strategy": "sequential", "timeoutMinutes": 0.01}}),
    );
    assert_eq!(late["failure"]["code"], "TIMEOUT_EXCEEDED", "{late:#}");
    assert_eq!(
        agent.refused(
            "test_execute",
            json!({"spec": {"testSuites": ["t/a"], "timeoutSeconds": 0.2}})
        ),
        "EXECUTION_TIMEOUT"
    );
}

#[test]
fn a_workers_memory_limit_is_enforced() {
    let project =
        &scripted(&[("a", "(head -c 200000000 /dev/zero; sleep 600) | tail -c 200000000")]);
    let mut agent = McpClient::start(project, "agent");
    agent.ok("agent_spawn", json!({"spec": {"type": "test-generator", "capabilities": ["unit-tests"], "resources": {"memory": 40}}}));
    assert_eq!(agent.call("run_tests", json!({}))["outcome"], "over_memory");
    let status = agent.ok("fleet_status", json!({"includeAgentDetails": true}));
    assert!(status["agents"][0]["peakMemoryMb"].as_u64() > Some(40), "{status:#}");
}

#[test]
fn a_watch_follows_edits_and_not_what_its_tests_write() {
    let project = &scripted(&[("a", "echo run >> runs.log; echo 'not ok 1 - a'")]);
    let mut agent = McpClient::start(project, "agent");
    let watch = agent.ok("run_tests", json!({"watch": true}));
    assert_eq!((&watch["status"], &watch["testsFailed"]), (&json!("running"), &json!(1)));
    project.write("t/a", "touch edited; echo run >> runs.log; echo 'ok 1 - a'");
    until_exists(project, "edited");
    let id = json!({"taskId": watch["taskId"], "waitSeconds": 1});
    until("the runs to end", || {
        let before = project.read("runs.log");
        (agent.ok("task_status", id.clone())["result"]["success"] == true
            && project.read("runs.log") == before)
            .then_some(())
    });
    assert!(project.read("runs.log").lines().count() <= 4);
    assert_eq!(agent.ok("task_cancel", json!({"taskId": watch["taskId"]}))["status"], "cancelled");
}

#[test]
fn results_carry_their_commit_and_no_secret() {
    let project = &scripted(&[("a", "echo 'not ok 1 - a'; echo \"# with $SHOP_TOKEN\"")]);
    let output = project
        .command("test --json --commit 0123456789abcdef")
        .env("SHOP_TOKEN", "hunter2hunter2")
        .output()
        .unwrap();
    let result: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (&result["build"], &result["tests"][0]["message"]),
        (&json!("0123456789ab"), &json!("with [secret]"))
    );
    assert!(!project.ok(&format!("jobs log {}", result["id"])).contains("hunter2"));
}
