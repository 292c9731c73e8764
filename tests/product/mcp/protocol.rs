use super::*;

const RUN_TOOLS: [(&str, &str); 25] = [
    ("list_available_suites", "base_path"),
    (
        "start_execution_run",
        "suite test_ids selection name environment filters priorities tags components",
    ),
    ("get_execution_status", "run_id"),
    ("pause_execution_run", "run_id"),
    ("resume_execution_run", "run_id"),
    ("cancel_execution_run", "run_id reason"),
    ("finalize_execution_run", "run_id force"),
    ("list_active_runs", ""),
    ("cancel_all_active_runs", "reason"),
    ("get_test_case_details", "test_handle"),
    ("advance_test_case", "status test_handle notes screenshot_paths"),
    ("skip_test_case", "reason test_handle blocked"),
    ("bulk_record_results", "status remaining test_ids reason"),
    ("add_test_note", "note test_handle"),
    ("retest_test_case", "test_id run_id"),
    ("save_screenshot", "image_data file_path test_handle caption filename"),
    ("save_clipboard_screenshot", "test_handle caption"),
    ("get_run_history", "suite user status limit"),
    ("get_execution_summary", "run_id"),
    ("find_test_cases", "query suites priorities tags components has_automation max_results"),
    ("get_test_execution_history", "test_ids limit"),
    ("list_saved_selections", ""),
    ("validate_tests", "suite"),
    ("rebuild_indexes", "suite"),
    ("analyze_coverage_gaps", "suite docs_path"),
];

#[test]
fn the_run_group_is_spectras_tools_with_schemas_and_annotations() {
    let project = Project::shop();
    let mut agent = McpClient::connect(project.command("mcp --tools run"), "bot", "2024-11-05");
    let tools = agent.tools();
    assert_eq!(tools.len(), RUN_TOOLS.len());
    for (name, arguments) in RUN_TOOLS {
        let tool = tools.iter().find(|tool| tool["name"] == name).expect(name);
        has(tool, "description annotations");
        has(&tool["inputSchema"]["properties"], arguments);
        assert_eq!(tool["inputSchema"]["type"], "object");
        assert_eq!(tool["inputSchema"]["additionalProperties"], false);
    }
    assert_eq!(project.run("mcp --tools run,nonsense").code, 2);
}

#[test]
fn every_tool_refuses_an_unknown_argument() {
    let (_project, mut agent) = in_checkout();
    let tools = agent.tools();
    for name in tools.iter().map(|tool| tool["name"].as_str().unwrap()) {
        assert_eq!(agent.refused(name, json!({"actor": "human"})), "INVALID_PARAMS", "{name}");
    }
    for (arguments, hint) in [(json!({"suit": "a"}), "`suite`?"), (json!({"tags": 1}), "`tags`:")] {
        let reply = agent.call("start_execution_run", arguments);
        assert!(reply["error"]["message"].as_str().unwrap().contains(hint), "{reply}");
    }
}

#[test]
fn a_tool_answers_in_any_letter_case_and_as_a_bare_method() {
    let (_project, mut agent) = in_checkout();
    assert_eq!(agent.ok("List_Active_Runs", json!({}))["count"], 1);
    let bare = agent.request("find_test_cases", json!({"query": "coupon"}));
    assert_eq!(bare["result"]["data"]["tests"][0]["id"], "TC-102", "{bare}");
}

#[test]
fn protocol_faults_are_json_rpc_errors_and_the_server_goes_on() {
    let (_project, mut agent) = in_checkout();
    let unknown = agent.request("tools/call", json!({"name": "advance_testcase"}));
    assert!(unknown["error"]["message"].as_str().unwrap().contains("`advance_test_case`"));
    assert_eq!(agent.request("no/such/method", json!({}))["error"]["code"], -32601);
    agent.write_line("{ not JSON");
    agent.write_line(r#"{"jsonrpc": "2.0", "method": "notifications/unheard_of"}"#);
    // The next message is the reply to the call, so those two lines got none.
    assert_eq!(agent.ok("list_active_runs", json!({}))["count"], 1);
}

#[test]
fn the_server_ends_with_its_input_even_in_a_long_poll() {
    let (project, mut agent) = in_checkout();
    agent.begin("wait_for_activity", json!({"timeout_seconds": 50}));
    assert!(agent.close().success());
    assert_eq!(project.ok("mcp"), "");
}

#[test]
fn the_home_folder_does_not_become_a_project() {
    let project = Project::empty();
    let output = project.command("mcp").env("HOME", project.root()).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(!project.root().join(".testdeck").exists());
}

#[test]
fn the_guide_is_a_prompt_and_names_only_real_tools_and_fields() {
    let (_project, mut agent) = in_checkout();
    let name = agent.request("prompts/list", json!({}))["result"]["prompts"][0]["name"].clone();
    let prompt = agent.request("prompts/get", json!({"name": name}));
    let guide = prompt["result"]["messages"][0]["content"]["text"].as_str().unwrap();
    let listing = json!(agent.tools()).to_string();
    let names: Vec<_> = guide.split('`').skip(1).step_by(2).filter(|w| w.contains('_')).collect();
    assert!(names.contains(&"claim_test_case"));
    for name in names.into_iter().filter(|name| *name != "agent_id" && !name.starts_with('$')) {
        assert!(listing.contains(&format!("\"{name}\"")), "{name}");
    }
}

#[test]
fn the_active_run_and_the_cases_are_resources() {
    let (_project, mut agent) = in_checkout();
    agent.ok("skip_test_case", json!({"reason": "later"}));
    let listed = agent.request("resources/list", json!({}))["result"]["resources"].clone();
    let mut read = |uri: &Value| -> Value {
        let response = agent.request("resources/read", json!({"uri": uri}));
        let text = response["result"]["contents"][0]["text"].as_str();
        text.map_or(response.clone(), |text| serde_json::from_str(text).unwrap())
    };
    let run = read(&listed[0]["uri"]);
    assert_eq!(run["run"]["suite"], "checkout");
    assert_eq!(run["tests"][0]["status"], "Skipped");
    for case in &listed.as_array().unwrap()[1..] {
        assert_eq!(read(&case["uri"])["title"], case["title"]);
    }
    assert_eq!(read(&json!("testdeck://cases/checkout/TC-100"))["title"], "Pay by card");
    let missing = json!("testdeck://cases/checkout/TC-999");
    assert_eq!(read(&missing)["error"]["data"]["uri"], missing);
}

#[test]
fn the_settings_that_init_writes_start_a_server_on_this_project() {
    for (client, file, servers) in [
        ("claude", ".mcp.json", "mcpServers"),
        ("cursor", ".cursor/mcp.json", "mcpServers"),
        ("vscode", ".vscode/mcp.json", "servers"),
        ("roo", ".roo/mcp.json", "mcpServers"),
        ("codex", ".codex/config.toml", "mcp_servers"),
        ("windsurf", "", "mcpServers"),
    ] {
        let project = Project::shop();
        let printed = project.json(&format!("init --agent {client}"))["manual_step"].clone();
        let settings: Value = match client {
            "codex" => toml::from_str(&project.read(file)).unwrap(),
            "windsurf" => serde_json::from_str(printed["settings"].as_str().unwrap()).unwrap(),
            _ => serde_json::from_str(&project.read(file)).unwrap(),
        };
        let entry = &settings[servers]["testdeck"];
        assert_eq!(entry["command"], "testdeck");
        let mut command = project.command("");
        let root = project.root().to_str().unwrap();
        for argument in entry["args"].as_array().unwrap() {
            command.arg(argument.as_str().unwrap().replace("${workspaceFolder}", root));
        }
        let mut agent = McpClient::connect(command, client, "2025-06-18");
        assert_eq!(agent.ok("list_available_suites", json!({}))["suite_count"], 3);
        assert_eq!(agent.ok("get_console_context", json!({}))["console_open"], false);
    }
}

#[test]
fn settings_for_http_have_a_lasting_address_and_no_token() {
    let project = Project::shop();
    project.ok("init --agent claude --http");
    let settings = project.read(".mcp.json");
    let token = project.read(".testdeck/mcp-token");
    assert!(settings.contains("\"http://127.0.0.1:") && !settings.contains(&token));
    assert_eq!(project.read(".testdeck/.gitignore"), "*\n");
    project.ok("init --agent claude --http");
    assert_eq!((project.read(".mcp.json"), project.read(".testdeck/mcp-token")), (settings, token));
}
