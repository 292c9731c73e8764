//! Past a limit in docs/reference/limits.md comes a refusal that names it. The large files are sparse.

use serde_json::json;

use crate::support::mcp::McpClient;
use crate::support::project::Project;

#[track_caller]
fn assert_refused(project: &Project, command: &str, limit: &str) {
    let refused = project.run(command);
    assert!(refused.code == 2 && refused.stderr.contains(limit), "{refused:?}");
}

#[test]
fn a_file_is_refused_by_its_size() {
    let project = Project::shop();
    for (command, mib) in [
        ("author big.md", 1),
        ("import big.csv", 64),
        ("run merge big.zip", 2048),
        ("heal import big.json", 256),
        ("heal check e2e --old site/4.1.0/checkout.html --new big.html", 8),
        ("results import big.xml", 256),
        ("coverage import big.info", 256),
        ("security import big.sarif", 256),
        ("test --shard 1/2 --durations big.json", 64),
    ] {
        let file = project.root().join(command.rsplit(' ').next().unwrap());
        std::fs::File::create(&file).unwrap().set_len((mib << 20) + 1).unwrap();
        assert_refused(&project, command, &format!("{mib} MiB"));
        std::fs::remove_file(file).unwrap();
    }
}

#[test]
fn a_text_or_a_number_is_refused_by_its_limit() {
    let project = Project::shop();
    project.ok("run start checkout");
    for (command, limit) in [
        ("run start search --build", 200),
        ("run start search --name", 200),
        ("run start --charter", 2000),
        ("run assign TC-100 --to", 500),
        ("run record TC-100 failed --note", 20_000),
    ] {
        assert_refused(
            &project,
            &format!("{command} {}", "x".repeat(limit + 1)),
            &limit.to_string(),
        );
    }
    assert_refused(&project, "test --shard 1/10001", "10000");
    assert_refused(&project, "test --retries 6", "5 times");
}

#[test]
fn a_tool_refuses_too_much() {
    let project = Project::shop();
    let mut agent = McpClient::start(&project, "bot");
    agent.ok("memory_store", json!({"key": "a", "value": 1}));
    let names = |count| Vec::from_iter((0..count).map(|n| format!("n{n}")));
    let steps =
        Vec::from_iter(names(51).iter().map(|id| json!({"id": id, "name": id, "type": "test"})));
    for (tool, arguments, limit) in [
        ("post_message", json!({"text": "x".repeat(8001)}), "8000"),
        ("ask_tester", json!({"question": "Which?", "options": names(10)}), "9"),
        ("memory_store", json!({"key": "x".repeat(501), "value": 1}), "500"),
        ("memory_store", json!({"key": "a", "value": "x".repeat(30_001)}), "30000"),
        (
            "memory_share",
            json!({"sourceKey": "a", "sourceNamespace": "default", "targetAgents": names(101)}),
            "100",
        ),
        ("workflow_create", json!({"name": "long", "steps": steps}), "50"),
        (
            "mutation_test_execute",
            json!({"sourceCode": "1", "testCode": "1", "maxMutants": 5001}),
            "5000",
        ),
        ("api_breaking_changes", json!({"oldAPI": "a;".repeat(1 << 21), "newAPI": ""}), "2 MiB"),
    ] {
        let refusal = agent.call(tool, arguments)["error"].to_string();
        assert!(refusal.contains(limit), "{tool}: {refusal}");
    }
}
