//! Memory and learning, across processes, and in the hands of the tester.

use serde_json::{Value, json};

use crate::support::console::Console;
use crate::support::mcp::McpClient;
use crate::support::project::Project;

#[test]
fn memory_survives_a_kill_and_is_shared_backed_up_and_restored() {
    let project = Project::shop();
    let mut first = McpClient::start(&project, "planner");
    for value in [json!(0), json!(false), json!(""), Value::Null, json!({"steps": [1]})] {
        first.ok("memory_store", json!({"key": "plan", "value": value, "namespace": "team", "ttl": 86400, "metadata": {"v": 2}}));
        assert_eq!(first.ok("memory_retrieve", json!({"key": "team:plan"}))["value"], value);
    }
    let shared = first.ok("memory_share", json!({"sourceKey": "plan", "sourceNamespace": "team", "targetAgents": ["runner"], "permissions": ["read"]}));
    assert_eq!(shared["targetKeys"], json!(["shared:runner:plan"]));
    assert_eq!(
        first.ok("memory_backup", json!({"action": "create", "namespace": "team"}))["recordCount"],
        1
    );
    drop(first);

    let mut second = McpClient::start(&project, "runner");
    let found = second.ok(
        "memory_retrieve",
        json!({"key": "runner:plan", "namespace": "shared", "includeMetadata": true}),
    );
    assert_eq!((&found["value"]["steps"][0], &found["metadata"]["v"]), (&json!(1), &json!(2)));
    assert_eq!(
        second.refused(
            "memory_store",
            json!({"key": "runner:plan", "namespace": "shared", "value": 1})
        ),
        "NOT_ALLOWED"
    );
    assert_eq!(
        second.refused("memory_retrieve", json!({"key": "shared:runner:plan", "agentId": "other"})),
        "NOT_ALLOWED"
    );
    assert_eq!(
        second.refused("memory_store", json!({"key": "k", "value": "x".repeat(40_000)})),
        "LIMIT_EXCEEDED"
    );
    assert_eq!(second.ok("memory_retrieve", json!({"key": "k"}))["found"], false);

    second.ok("memory_store", json!({"key": "plan", "namespace": "team", "value": "spoilt"}));
    second.ok("memory_backup", json!({"action": "restore", "backupId": "latest"}));
    assert_eq!(
        second.ok("memory_query", json!({"pattern": "team:*"}))["records"][0]["value"],
        json!({"steps": [1]})
    );
    second.ok("memory_backup", json!({"action": "delete", "backupId": "latest"}));
    assert_eq!(second.ok("memory_backup", json!({"action": "list"}))["backups"], json!([]));
}

#[test]
fn large_values_come_in_pages_without_a_gap() {
    let project = Project::shop();
    let mut agent = McpClient::start(&project, "a");
    for n in 0..7 {
        agent.ok("memory_store", json!({"key": format!("k{n}"), "value": "x".repeat(12_000)}));
        agent.ok("learning_store_experience", json!({"agentId": "a", "taskType": "t", "reward": 0, "outcome": {"log": "x".repeat(3000)}}));
    }
    for (tool, list, next) in [
        ("memory_query", "records", "/pagination/nextOffset"),
        ("learning_query", "experiences", "/nextOffset"),
    ] {
        let mut seen = 0;
        let mut offset = json!(0);
        while !offset.is_null() {
            let page = agent.ok(tool, json!({"offset": offset}));
            assert!(page["truncated"].is_null());
            seen += page[list].as_array().unwrap().len();
            offset = page.pointer(next).unwrap().clone();
        }
        assert_eq!(seen, 7, "{tool}");
    }
}

#[test]
fn lessons_are_merged_filtered_and_deleted_by_the_tester() {
    let project = Project::shop();
    let mut agent = McpClient::start(&project, "a");
    assert_eq!(agent.ok("learning_query", json!({}))["stats"]["averageReward"], Value::Null);
    for (task, reward) in [("cover", 1.0), ("cover", 0.5), ("plan", 0.0)] {
        agent.ok(
            "learning_store_experience",
            json!({"agentId": "a", "taskType": task, "reward": reward, "outcome": {"n": 1}}),
        );
    }
    assert_eq!(
        agent.refused(
            "learning_store_experience",
            json!({"agentId": "a", "taskType": "t", "reward": 2, "outcome": {}})
        ),
        "INVALID_PARAMS"
    );
    agent.ok(
        "learning_store_qvalue",
        json!({"agentId": "a", "stateKey": "s", "actionKey": "x", "qValue": 0.85}),
    );
    agent.ok(
        "learning_store_pattern",
        json!({"pattern": "Seed the cart", "confidence": 1, "usageCount": 3}),
    );
    let merged =
        agent.ok("learning_store_pattern", json!({"pattern": "Seed the cart", "confidence": 0}));
    assert_eq!(
        (&merged["pattern"]["confidence"], &merged["pattern"]["usageCount"]),
        (&json!(0.75), &json!(4))
    );
    let found = agent.ok("learning_query", json!({"taskType": "cover"}));
    assert_eq!(
        found["stats"],
        json!({"totalExperiences": 2, "totalQValues": 1, "totalPatterns": 1, "averageReward": 0.75})
    );
    assert_eq!(
        (&found["experiences"][0]["reward"], &found["qValues"][0]["q_value"]),
        (&json!(0.5), &json!(0.85))
    );

    let mut console = Console::open(&project);
    console.press(":memory\rseed\r");
    console.wait_for("\"usage_count\": 4");
    console.press("\x18\x18");
    console.quit();
    let plan = project.json("memory list plan")["items"][0]["id"].as_str().unwrap().to_owned();
    assert_eq!(project.run(&format!("memory delete {plan} mem-99")).code, 2);
    project.ok(&format!("memory delete {plan}"));
    let left = agent.ok("learning_query", json!({}));
    assert_eq!((&left["stats"]["totalExperiences"], &left["patterns"]), (&json!(2), &json!([])));
}
