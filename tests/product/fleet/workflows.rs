//! Workflows and the fleet's learning, through MCP.

use serde_json::{Value, json};

use super::{add_settings, processes, scripted, until, until_exists};
use crate::support::mcp::McpClient;
use crate::support::project::Project;

/// Each command and the one test add their name to the file `ran`.
fn project(commands: &[(&str, &str)]) -> Project {
    let project = scripted(&[("a", "echo test >> ran; echo 'ok 1 - a'")]);
    for (name, script) in commands {
        let run = json!(["sh", "-c", format!("echo {name} >> ran; {script}")]);
        add_settings(&project, &format!("[fleet.commands.{name}]\nrun = {run}\n"));
    }
    project
}

fn ran(project: &Project) -> String {
    project.read("ran").trim().replace('\n', " ")
}

/// Steps of these types, each waiting for the one before.
fn chain(types: &[&str]) -> Value {
    let step = |(at, kind): (usize, &&str)| json!({"id": kind, "name": kind, "type": kind, "dependencies": types[at.saturating_sub(1)..at]});
    types.iter().enumerate().map(step).collect()
}

fn create(agent: &mut McpClient, steps: Value, checkpoints: Value) -> Value {
    let workflow = json!({"name": "release", "steps": steps, "checkpoints": checkpoints});
    agent.ok("workflow_create", workflow)["workflowId"].clone()
}

#[test]
fn after_a_kill_no_finished_step_is_repeated() {
    let waits = "touch up; until [ -e go ]; do sleep 0.05; done";
    for frequency in ["manual", "after-each-step"] {
        let project =
            &project(&[("build", "until [ -e built ]; do sleep 0.05; done"), ("security", waits)]);
        let mut agent = McpClient::start(project, "agent");
        let steps = chain(&["build", "test-execution", "security-scan"]);
        let id = create(&mut agent, steps, json!({"frequency": frequency}));
        let execution = &agent.ok("workflow_execute", json!({"workflowId": id, "waitSeconds": 0}))
            ["executionId"];
        let early = agent.ok("workflow_checkpoint", json!({"executionId": execution}));
        assert_eq!(early["state"]["completedSteps"], json!([]));
        let from = json!({"checkpointId": early["checkpointId"]});
        assert_eq!(agent.refused("workflow_resume", from.clone()), "INVALID_TRANSITION");
        project.write("built", "");
        until_exists(project, "up");
        drop(agent);
        until("no process is left", || processes(project).is_empty().then_some(()));

        project.write("go", "");
        let mut agent = McpClient::start(project, "agent");
        assert_eq!(agent.ok("task_status", json!({"taskId": execution}))["status"], "interrupted");
        let resumed = agent.ok("workflow_resume", from);
        assert_eq!(ran(project), "build test security security");
        assert_eq!(
            (&resumed["status"], &resumed["results"]["success"], &resumed["remainingSteps"]),
            (&json!("completed"), &json!(true), &json!(["security-scan"]))
        );
        assert_eq!(
            resumed["checkpoints"].as_array().unwrap().len(),
            usize::from(frequency != "manual")
        );
        let status = agent.ok("task_status", json!({"taskId": resumed["executionId"]}));
        assert_eq!(status["progress"]["completedSteps"], 3);
    }
}

#[test]
fn a_failed_step_is_tried_again_or_skipped_and_never_forgotten() {
    let project = &project(&[("lint", "[ \"$TESTDECK_VAR_LINT_LEVEL\" = lax ]")]);
    let mut agent = McpClient::start(project, "agent");
    let id = create(&mut agent, chain(&["lint", "test"]), json!({"frequency": "on-failure"}));
    let first = agent.ok(
        "workflow_execute",
        json!({"workflowId": id, "context": {"variables": {"lintLevel": 9}}}),
    );
    assert_eq!(first["results"]["stepResults"]["test"]["status"], "blocked");
    assert_eq!(first["checkpoints"].as_array().unwrap().len(), 1);
    let mut resume = |context| {
        agent.ok(
            "workflow_resume",
            json!({"checkpointId": first["checkpoints"][0], "context": context}),
        )
    };
    let skipped = resume(json!({"skipFailedSteps": true}));
    assert_eq!(
        (&skipped["failedSteps"], &skipped["results"]["success"]),
        (&json!(["lint"]), &json!(false))
    );
    assert_eq!(ran(project), "lint test");
    assert_eq!(
        resume(json!({"overrideVariables": {"lintLevel": "lax"}}))["results"]["success"],
        true
    );
    assert_eq!(ran(project), "lint test lint test");
}

#[test]
fn steps_do_real_work_or_say_that_they_cannot() {
    let project = &project(&[("slow", "sleep 600")]);
    let mut agent = McpClient::start(project, "agent");
    let mut steps = chain(&["test", "quality-gate", "deploy", "coverage"]);
    steps[0]["config"] = json!({"testSuites": ["t/${file}"], "browsers": 2});
    let made = agent.ok("workflow_create", json!({"name": "release", "steps": steps}));
    let warnings = made["validationStatus"]["warnings"].to_string();
    assert!(warnings.contains("browsers") && warnings.contains("fleet.commands.deploy"), "{made}");
    let with = |context| json!({"workflowId": made["workflowId"], "context": context});
    assert_eq!(agent.refused("workflow_execute", with(json!({}))), "INVALID_PARAMS");
    let secret = json!({"variables": {"file": "a", "apiKey": "0123456789"}});
    assert_eq!(agent.refused("workflow_execute", with(secret)), "NOT_ALLOWED");
    let dry =
        agent.ok("workflow_execute", with(json!({"dryRun": true, "variables": {"file": "a"}})));
    assert_eq!(dry["results"]["stepResults"]["test"]["summary"], "would run command t/a");
    assert!(!project.root().join("ran").exists());
    let results =
        &agent.ok("workflow_execute", with(json!({"variables": {"file": "a"}})))["results"];
    let states = ["test", "quality-gate", "deploy"].map(|id| &results["stepResults"][id]["status"]);
    assert_eq!(
        json!([states, results["success"]]),
        json!([["passed", "not configured", "not configured"], false])
    );
    assert_eq!(results["stepResults"]["coverage"]["status"], "not configured");
    assert_eq!(ran(project), "test test test");

    let mut slow = chain(&["slow"]);
    slow[0]["timeout"] = 2500.into();
    let id = create(&mut agent, slow, json!({"frequency": "timed", "interval": 1000}));
    let late = agent.ok("workflow_execute", json!({"workflowId": id}));
    assert!(late["failedSteps"] == json!(["slow"]) && late["checkpoints"][0].is_string(), "{late}");

    let step =
        |more: Value| json!([{"id": "a", "name": "a", "type": "test", "dependencies": more}]);
    let invented =
        json!([{"id": "a", "name": "a", "type": "command", "config": {"command": "echo hello"}}]);
    for (steps, code) in [
        (json!([]), "INVALID_PARAMS"),
        (step(json!(["a"])), "INVALID_PARAMS"),
        (step(json!(["b"])), "INVALID_PARAMS"),
        (chain(&["test", "test"]), "INVALID_PARAMS"),
        (invented, "NOT_ALLOWED"),
    ] {
        assert_eq!(agent.refused("workflow_create", json!({"name": "bad", "steps": steps})), code);
    }
    assert_eq!(
        agent.refused("workflow_resume", json!({"checkpointId": "x"})),
        "WORKFLOW_NOT_FOUND"
    );
}

#[test]
fn an_adaptive_fleet_tries_each_policy_and_stores_how_it_went() {
    let project = &project(&[("lint", "true")]);
    project.write("t/b", "echo 'ok 1 - b'");
    project
        .write("testdeck.toml", project.read("testdeck.toml") + "\n[gate]\nmissing_tests = false");
    let mut agent = McpClient::start(project, "agent");
    agent.ok("fleet_init", json!({"config": {"topology": "adaptive", "maxAgents": 5}}));
    (0..3).for_each(|_| drop(project.ok("test t/a t/b -j 2")));
    (0..2).for_each(|_| {
        drop(agent.ok("task_orchestrate", json!({"task": {"type": "quality-gate"}})))
    });
    let learnt = agent.ok("learning_query", json!({"agentId": "testdeck"}));
    let actions = learnt["experiences"]
        .as_array()
        .unwrap()
        .iter()
        .rev()
        .map(|experience| &experience["outcome"]["action"]);
    assert_eq!(
        Vec::from_iter(actions),
        ["longest-first", "work-stealing", "round-robin", "parallel", "sequential"]
    );
    assert!(project.ok("memory list scheduling").contains("→ round-robin"));
}

#[test]
fn a_step_that_is_cancelled_before_it_has_a_worker_is_no_success() {
    let project =
        &project(&[("lint", "until [ -e go ]; do sleep 0.05; done"), ("security", "true")]);
    add_settings(project, "[fleet]\nmax_workers = 1\n");
    let mut agent = McpClient::start(project, "agent");
    let mut start = |types| {
        let id = create(&mut agent, chain(types), json!({}));
        let started = agent.ok("workflow_execute", json!({"workflowId": id, "waitSeconds": 0}));
        until_exists(project, "ran");
        started["executionId"].clone()
    };
    start(&["lint"]);
    let queued = json!({"taskId": start(&["security"])});
    let step = until("the step's job", || {
        agent.ok("task_status", queued.clone())["tasks"][0]["taskId"].as_str().map(String::from)
    });
    agent.ok("task_cancel", json!({"taskId": step}));
    let ended = agent.ok("task_status", json!({"taskId": queued["taskId"], "waitSeconds": 50}));
    assert_eq!(ended["tasks"][0]["status"], "failed");
}
