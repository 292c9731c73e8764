//! What agent clients and model APIs rely on.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};

use super::*;
use crate::support::console::Console;
use crate::support::mcp::GROUPS;

/// The hints read-only, destructive and open-world, with the tools that have them.
const HINTS: [([Option<bool>; 3], &str); 5] = [
    (
        [Some(true), None, Some(false)],
        "get_execution_status list_active_runs get_run_history get_execution_summary \
         get_test_execution_history list_available_suites find_test_cases list_saved_selections \
         validate_tests analyze_coverage_gaps get_console_context wait_for_activity search_docs \
         list_healing_suggestions get_healing_suggestion get_healing_stats get_project_test_status \
         task_status fleet_status quality_gate_execute quality_risk_assess quality_validate_metrics \
         regression_risk_analyze \
         flaky_test_detect test_coverage_detailed coverage_analyze_sublinear coverage_analyze_stream \
         api_breaking_changes memory_retrieve memory_query learning_query validate_gherkin_steps \
         inspect_helix_project list_helix_tree read_helix_file blackboard_read \
         quality_decision_make quality_policy_check deployment_readiness_check coverage_gaps_detect \
         predict_defects predict_defects_ai",
    ),
    (
        [Some(true), None, Some(true)],
        "fetch_work_item get_linked_test_cases fetch_feature_hierarchy fetch_work_item_for_gherkin \
         validate_gherkin_content",
    ),
    (
        [Some(false), Some(false), Some(false)],
        "start_execution_run pause_execution_run resume_execution_run get_test_case_details \
         advance_test_case skip_test_case bulk_record_results add_test_note retest_test_case \
         save_screenshot save_clipboard_screenshot post_message ask_tester record_step_result \
         claim_test_case propose_healing fleet_init agent_spawn test_report_comprehensive \
         workflow_create workflow_checkpoint quality_analyze test_optimize_sublinear optimize_tests \
         learning_store_experience learning_store_qvalue learning_store_pattern \
         generate_playwright_code scaffold_locator_repository event_emit event_subscribe \
         blackboard_post consensus_propose consensus_vote visual_test_regression \
         requirements_validate requirements_generate_bdd production_incident_replay \
         production_rum_analyze",
    ),
    (
        [Some(false), Some(true), Some(false)],
        "cancel_execution_run finalize_execution_run cancel_all_active_runs rebuild_indexes import_cases \
         task_cancel memory_store memory_share memory_backup migrate_project write_helix_files \
         artifact_manifest",
    ),
    (
        [Some(false), Some(true), Some(true)],
        "run_tests make_test task_orchestrate test_execute test_execute_parallel \
         test_execute_stream workflow_execute workflow_resume mutation_test_execute test_generate \
         test_generate_enhanced test_verify capture_context_map create_and_link_test_cases \
         attach_gherkin_to_feature attach_gherkin_to_work_item attach_code_to_work_item \
         look_at_page perform_step performance_benchmark_run performance_monitor_realtime \
         security_scan_comprehensive",
    ),
];

fn with_groups(project: &Project, groups: &str) -> McpClient {
    McpClient::connect(project.command(&format!("mcp --tools {groups}")), "bot", "2025-11-25")
}

fn names(tools: &[Value]) -> BTreeSet<String> {
    tools.iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
}

fn words(text: &str) -> BTreeSet<String> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .map(String::from)
        .collect()
}

#[test]
fn every_tool_has_the_annotations_of_what_it_does() {
    let rows = HINTS.iter().flat_map(|(hints, tools)| tools.split(' ').map(|tool| (tool, *hints)));
    let mut expected = BTreeMap::from_iter(rows);
    for tool in McpClient::start(&Project::empty(), "bot").tools() {
        let name = tool["name"].as_str().unwrap();
        let hints = ["readOnlyHint", "destructiveHint", "openWorldHint"];
        let given = hints.map(|hint| tool["annotations"][hint].as_bool());
        assert_eq!(Some(given), expected.remove(name), "{name}");
    }
    assert_eq!(expected, BTreeMap::new());
}

fn assert_plain(place: &str, schema: &Value) {
    let own_keywords: &[&str] = match schema["type"].as_str() {
        Some("object") => &["properties", "required", "additionalProperties"],
        Some("array") => &["items"],
        Some("string") => &["enum"],
        Some("integer" | "number") => &["minimum", "maximum"],
        Some("boolean") => &[],
        _ => panic!("{place} has no single type: {schema}"),
    };
    for keyword in schema.as_object().unwrap().keys().map(String::as_str) {
        let is_known =
            ["type", "description"].contains(&keyword) || own_keywords.contains(&keyword);
        assert!(is_known, "{place} has `{keyword}`");
    }

    let listed = |keyword: &str| schema[keyword].as_array().cloned().unwrap_or_default();
    let is_named = |choice: &Value| choice.as_str().is_some_and(|name| !name.is_empty());
    assert!(listed("enum").iter().all(is_named), "{place}: {schema}");
    for name in listed("required") {
        assert!(schema["properties"][name.as_str().unwrap()].is_object(), "{place}.{name}");
    }

    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        assert_plain(&format!("{place}.{name}"), property);
    }
    if schema["type"] == "array" {
        assert_plain(&format!("{place}[]"), &schema["items"]);
    }
    if let Some(others) = schema.get("additionalProperties").filter(|others| **others != false) {
        assert_plain(&format!("{place}.*"), others);
    }
}

#[test]
fn no_schema_holds_what_a_model_api_refuses_at_any_depth() {
    for tool in McpClient::start(&Project::empty(), "bot").tools() {
        let schema = &tool["inputSchema"];
        assert!(schema["properties"].is_object(), "{tool}");
        assert_plain(tool["name"].as_str().unwrap(), schema);
    }
}

#[test]
fn an_agent_reads_only_of_the_tools_that_it_has() {
    let project = Project::empty();
    let all = names(&McpClient::start(&project, "bot").tools());
    for groups in GROUPS.into_iter().chain(["run,pair,browser,heal,runner", "runner,author"]) {
        let mut agent = with_groups(&project, groups);
        let tools = agent.tools();
        let guide = agent.request("prompts/get", json!({"name": "agent_guide"}));
        let guide = guide["result"]["messages"][0]["content"]["text"].as_str().unwrap();
        let told = words(&format!("{} {guide} {}", agent.instructions, json!(tools)));
        assert_eq!(&told & &all, names(&tools), "{groups}");
        assert!(!guide.contains("\n\n\n") && guide.ends_with('\n'), "{guide}");
    }
}

#[test]
fn a_refusal_advises_only_tools_that_the_agent_has() {
    let (project, _starter) = in_checkout();
    let advice = |groups| {
        let step = json!({"step": 1, "status": "PASSED"});
        with_groups(&project, groups).call("record_step_result", step)["error"]["message"].clone()
    };
    let fault =
        "you have not been shown a case; take a case first; to name a case, pass test_handle";
    assert_eq!(advice("pair"), fault);
    assert_eq!(advice("run,pair"), format!("{fault}; get_test_case_details gives one"));
}

#[test]
fn a_tool_that_is_off_or_has_a_prefix_is_refused_with_the_remedy() {
    let project = Project::empty();
    let mut agent = with_groups(&project, "run,fleet");
    for (name, remedy) in [
        ("test_generate", "`test_generate` is in the group `author`"),
        ("Memory_Store", "`--tools run,fleet,memory`"),
        ("mcp__agentic_qe__fleet_init", "call `fleet_init`"),
        ("mcp__agentic_qe__quality_analyze", "`quality_analyze` is in the group `quality`"),
        ("mcp__agentic_qe__fleet_stats", "the nearest is `fleet_status`"),
    ] {
        let refused = agent.request("tools/call", json!({"name": name}));
        assert!(refused["error"]["message"].as_str().unwrap().contains(remedy), "{refused}");
    }
    let bare = agent.request("run_tests", json!({}));
    assert!(bare["error"]["message"].as_str().unwrap().contains("group `runner`"), "{bare}");
}

#[test]
fn what_init_configures_is_small_and_its_guide_fits_it() {
    let project = Project::shop();
    project.ok("init --agent claude");
    let settings: Value = serde_json::from_str(&project.read(".mcp.json")).unwrap();
    let groups = settings["mcpServers"]["testdeck"]["args"][2].as_str().unwrap();
    let tools = with_groups(&project, groups).tools();
    assert!(json!(tools).to_string().len() < 24_000);

    let all = names(&McpClient::start(&project, "bot").tools());
    let in_guide = || &words(&project.read(".claude/skills/testdeck/SKILL.md")) & &all;
    assert!(in_guide().is_subset(&names(&tools)) && in_guide().contains("run_tests"));

    project.write("testdeck.toml", "[mcp]\ntools = [\"author\", \"quality\"]\n");
    project.ok("init --agent claude");
    assert!(project.read(".mcp.json").contains("\"quality,author\""));
    let named =
        ["deployment_readiness_check", "mutation_test_execute", "test_generate", "test_verify"];
    assert_eq!(in_guide(), named.map(String::from).into());
}

#[test]
fn the_console_serves_the_groups_of_the_settings() {
    for (setting, has_memory) in [("", false), ("tools = [\"run\", \"memory\"]", true)] {
        let project = Project::shop();
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap();
        project.write("testdeck.toml", format!("[mcp]\nport = {}\n{setting}", address.port()));
        let console = Console::open(&project);
        console.wait_for("checkout");

        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let body =
            json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {"_meta": meta}});
        let body = body.to_string();
        let token = project.read(".testdeck/mcp-token");
        let mut stream = TcpStream::connect(address).unwrap();
        write!(
            stream,
            "POST /mcp HTTP/1.0\r\nhost: {address}\r\nauthorization: Bearer {token}\r\n\
             accept: application/json, text/event-stream\r\ncontent-type: application/json\r\n\
             mcp-protocol-version: 2026-07-28\r\nmcp-method: tools/list\r\n\
             content-length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        let mut listed = String::new();
        stream.read_to_string(&mut listed).unwrap();

        assert!(listed.contains("\"list_active_runs\""), "{listed}");
        assert_eq!(listed.contains("\"memory_store\""), has_memory);
        assert_eq!(listed.contains("\"run_tests\""), !has_memory);
        console.quit();
    }
}

/// Starts the server as a client would that passes only the variables which its settings name.
fn start_as(client: &str, project: &Project, users: &BTreeMap<&str, &str>) -> McpClient {
    let mut command = project.command("mcp");
    command.env_clear().envs(project.environment()).env("PATH", std::env::var("PATH").unwrap());
    if client == "codex" {
        let settings: Value = toml::from_str(&project.read(".codex/config.toml")).unwrap();
        let names = settings["mcp_servers"]["testdeck"]["env_vars"].as_array().unwrap();
        command.envs(users.iter().filter(|(name, _)| names.contains(&json!(name))));
    } else {
        let settings = project.read(&format!(".{client}/mcp.json"));
        let settings: Value = serde_json::from_str(&settings).unwrap();
        for (name, written) in settings["mcpServers"]["testdeck"]["env"].as_object().unwrap() {
            let written = written.as_str().unwrap();
            let is_placeholder = written == format!("${{env:{name}}}");
            let if_unset = if client == "roo" { written } else { "" };
            let filled = users.get(name.as_str()).copied().unwrap_or(if_unset);
            command.env(name, if is_placeholder { filled } else { written });
        }
        // These keep the test out of the user's own folders.
        command.envs(project.environment().into_iter().filter(|(name, _)| name.starts_with("XDG")));
    }
    McpClient::connect(command, client, "2025-11-25")
}

#[test]
fn tests_get_the_users_variables_in_each_client_and_no_file_gets_their_values() {
    let users = BTreeMap::from([("SHOP_URL", "http://shop"), ("JIRA_API_TOKEN", "very-secret-1")]);
    for (client, file) in
        [("codex", ".codex/config.toml"), ("roo", ".roo/mcp.json"), ("cursor", ".cursor/mcp.json")]
    {
        let project = Project::empty();
        project.write("shop.test.js", "open(process.env.SHOP_URL, process.env.SHOP_PORT ?? 80)");
        project.write("testdeck.toml", "[tests]\ncommand = [\"sh\", \"-c\", \"env > seen\"]\n");
        let init =
            project.command(&format!("init --agent {client}")).envs(&users).output().unwrap();
        assert_eq!(String::from_utf8(init.stderr).unwrap().contains("trust"), client == "codex");
        assert!(users.values().all(|value| !project.read(file).contains(value)));

        start_as(client, &project, &users).ok("run_tests", json!({}));
        let seen = project.read("seen");
        assert!(users.iter().all(|(name, value)| seen.contains(&format!("{name}={value}\n"))));
        assert!(!seen.contains("SHOP_PORT") && !seen.contains("${env:"), "{client}");
    }
}
