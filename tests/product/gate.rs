//! What the gate asks of a build's code, its shards and its callers, in the real binary.

use serde_json::json;

use crate::quality::{gate, git};
use crate::support::mcp::McpClient;
use crate::support::project::Project;

fn committed(check: &str) -> Project {
    let project = Project::empty();
    project.write("testdeck.toml", "[tests]\ncommand = ['sh', 'check.sh']");
    project.write("check.sh", check);
    ["init -q", "add .", "commit -qm first"].iter().for_each(|line| git(&project, line));
    project
}

#[test]
#[ignore = "needs git"]
fn no_commit_and_no_build_passes_on_uncommitted_changes() {
    let project = committed("sh fix.sh");
    project.run("test");
    project.write("fix.sh", "exit 0");
    for arguments in ["", "--commit HEAD", "--build 9"] {
        project.ok(&format!("test {arguments}"));
        assert_eq!(gate(&project, arguments).0, 1, "{arguments}");
    }
    assert_eq!(gate(&project, "--build 9").1, ["uncommitted_code"]);

    ["add .", "commit -qm fix"].iter().for_each(|line| git(&project, line));
    assert_eq!(gate(&project, "").0, 1);
    project.ok("test");
    assert_eq!(gate(&project, ""), (0, vec![]));
}

#[test]
#[ignore = "needs git"]
fn digits_mean_a_commit_only_if_git_says_so() {
    let project = committed("exit 0");
    let commit = project.json("test")["commit"].as_str().unwrap().to_owned();
    for digits in [&commit[..7], &commit[..20], &commit] {
        assert_eq!(gate(&project, &format!("--build {digits}")).0, 0, "{digits}");
    }
    assert_eq!(gate(&project, &format!("--build {commit}1")).0, 1);

    project.write("r.tap", "1..1\nok 1 pay");
    project.ok("results import r.tap --commit 20261229");
    assert_eq!(gate(&project, "--commit 20261229").0, 0);
    assert_eq!(gate(&project, "--commit 2026122902").0, 1);
}

#[test]
#[ignore = "needs Node.js"]
fn shard_files_say_which_they_are_and_all_are_needed() {
    let project = Project::empty();
    project.write("package.json", r#"{"scripts": {"test": "node --test"}}"#);
    for name in ["a", "b"] {
        project.write(
            &format!("test/{name}.test.js"),
            format!("require('node:test')('{name}', () => {{}})"),
        );
    }
    project.ok("test --shard 1/2 --build ran -o 1.xml");
    assert_eq!(gate(&project, "--build ran"), (1, vec!["unfinished_runs".into()]));
    project.ok("test --shard 2/2 --build ran -o 2.tap");
    assert_eq!(gate(&project, "--build ran").0, 0);

    project.ok("results import 2.tap --build merged");
    assert!(project.run("gate --build merged").stdout.contains("shard 1 of 2 of node is missing"));
    project.ok("results import 1.xml --build merged");
    assert_eq!(gate(&project, "--build merged").0, 0);
}

#[test]
#[ignore = "needs Node.js"]
fn one_package_of_a_workspace_is_not_the_whole_suite() {
    let project = Project::empty();
    project.write("testdeck.toml", "");
    project.write("package.json", r#"{"workspaces": ["a", "b"]}"#);
    for name in ["a", "b"] {
        project.write(&format!("{name}/package.json"), r#"{"scripts": {"test": "node --test"}}"#);
        let test = format!("require('node:test')('{name}', () => {{}})");
        project.write(&format!("{name}/test/{name}.js"), test);
    }
    for arguments in ["-o ../a.xml", "--shard 1/1"] {
        let mut in_package = project.command(&format!("test --build 1 {arguments}"));
        let output = in_package.current_dir(project.root().join("a")).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        assert_eq!(gate(&project, "--build 1"), (1, vec!["unfinished_runs".into()]));
    }
    project.ok("results import a.xml --build imported");
    assert_eq!(gate(&project, "--build imported").0, 1);

    project.ok("test --build 1");
    assert_eq!(gate(&project, "--build 1"), (0, vec![]));
}

#[test]
fn each_package_has_its_own_files_with_or_without_the_sources() {
    for has_sources in [true, false] {
        let project = Project::empty();
        for (package, hits) in [("a", 1), ("b", 0)] {
            let report = format!("SF:src/index.js\nDA:1,{hits}\nDA:2,{hits}\nend_of_record\n");
            project.write(&format!("packages/{package}/coverage/lcov.info"), report);
            if has_sources {
                project.write(&format!("packages/{package}/src/index.js"), "one();\ntwo();\n");
                project.write("src/index.js", "");
            }
            project.ok(&format!("coverage import packages/{package}/coverage/lcov.info --build 1"));
        }
        let shown = project.ok("coverage show");
        assert!(
            shown.contains("2 of 4 lines") && shown.contains("packages/b/src/index.js"),
            "{shown}"
        );
    }
}

#[test]
fn every_line_shows_its_limit_and_a_report_one_pass_rate() {
    let project = Project::with_cases(4);
    project.ok("run start bulk --build 1");
    for (case, verdict) in [(1, "passed"), (2, "passed"), (3, "passed"), (4, "skipped")] {
        project.ok(&format!("run record TC-000{case} {verdict}"));
    }
    let shown = project.ok("gate --build 1");
    let checked: Vec<_> = shown.lines().filter(|line| line.starts_with("ok")).collect();
    assert_eq!(checked.len(), 4, "{shown}");
    assert!(
        checked
            .iter()
            .all(|line| line.contains("needs at least") || line.contains("allows at most"))
    );

    let page = project.ok("report --format html");
    let body = page.split("</style>").last().unwrap();
    assert!(body.contains("75%") && !body.contains("100%"), "{body}");
}

#[test]
fn an_agent_is_told_to_ask_the_tester_and_its_changes_to_the_gate_are_marked() {
    let project = Project::with_cases(2);
    project.ok("run start bulk --build 1");
    project.ok("run record TC-0001 failed");
    let mut agent = McpClient::start(&project, "bot");
    for (tool, arguments) in [
        ("cancel_execution_run", json!({})),
        ("pause_execution_run", json!({})),
        ("finalize_execution_run", json!({"force": true})),
    ] {
        assert_eq!(agent.refused(tool, arguments), "NOT_ALLOWED", "{tool}");
    }
    assert_eq!(agent.ok("cancel_all_active_runs", json!({}))["cancelled_count"], 0);

    project.ok("run record TC-0002 passed");
    let policy = json!({"thresholds": {"manual_pass_rate": 0.95}});
    let reply = agent.ok("quality_gate_execute", json!({"policy": policy}));
    assert_eq!((&reply["decision"], &reply["checks"][0]["limit"]), (&json!("FAIL"), &json!(95.0)));
    let policy = json!({"rules": [{"id": "manual_pass_rate", "enabled": false}]});
    let reply = agent.ok("quality_gate_execute", json!({"policy": policy}));
    assert_eq!(reply["passed"], false);
    assert_eq!(reply["changedByCaller"], json!({"manual_pass_rate": "switched off"}));
}

#[test]
fn thresholds_and_requirements_are_checked_or_said_to_be_not_checkable() {
    let project = Project::empty();
    let settings =
        "[tests]\ncommand = ['cp', 'made.info', 'lcov.info']\ncoverage_file = 'lcov.info'";
    project.write("testdeck.toml", settings);
    project.write("recipes.toml", "[[mine]]\nid = 'tests'\nrun = 'coverage'");
    project.write("made.info", "SF:a.py\nDA:1,1\nDA:2,0\nDA:3,0\nDA:4,0\nend_of_record\n");
    let mut agent = McpClient::start(&project, "bot");

    for (threshold, success) in
        [(json!(90), false), (json!(0.9), false), (json!("high"), false), (json!(20), true)]
    {
        let step =
            json!({"id": "c", "name": "c", "type": "coverage", "config": {"threshold": threshold}});
        let made = agent.ok("workflow_create", json!({"name": "w", "steps": [step]}));
        let ran = agent.ok("workflow_execute", json!({"workflowId": made["workflowId"]}));
        assert_eq!(ran["results"]["success"], success, "{ran}");
    }
    for (requirement, status) in [
        ("unit-coverage-80%", "failed"),
        ("unit-coverage-25%", "passed"),
        ("branch-coverage-1%", "not configured"),
        ("zero-critical-bugs", "not configured"),
    ] {
        let task = json!({"task": {"type": "mine"}, "context": {"requirements": [requirement]}});
        let reply = agent.ok("task_orchestrate", task);
        assert_eq!(reply["tasks"][1]["status"], status, "{reply}");
        assert_eq!(reply["success"], status == "passed", "{reply}");
    }
}

#[test]
fn too_many_configurations_are_refused() {
    let project = Project::with_cases(1);
    let names = Vec::from_iter((0..15_000).map(|number| format!("c{number}"))).join(",");
    let refused = project.run(&format!("run start bulk --config {names}"));
    assert!(refused.stderr.contains("at most 200 configurations"), "{refused:?}");
}
