use super::*;

#[test]
fn a_project_without_cases_says_what_it_lacks() {
    let project = Project::empty();
    let mut agent = McpClient::start(&project, "bot");
    assert_eq!(agent.refused("list_available_suites", json!({})), "NO_SUITES_FOUND");
    let tools = ["validate_tests", "rebuild_indexes", "analyze_coverage_gaps"];
    for tool in tools {
        assert_eq!(agent.refused(tool, json!({})), "TESTS_DIR_NOT_FOUND", "{tool}");
    }
    project.write("test-cases/a/TC-001.md", "---\nid: TC-001\n---\n# New\n");
    assert_eq!(agent.refused("analyze_coverage_gaps", json!({})), "DOCS_DIR_NOT_FOUND");
    project.write("docs/a.md", "# A\n");
    for tool in tools {
        assert_eq!(agent.refused(tool, json!({"suite": "b"})), "SUITE_NOT_FOUND", "{tool}");
    }
    let suites = agent.ok("list_available_suites", json!({"base_path": "/ignored"}));
    has(&suites["suites"][0], "name test_count path stale");
    assert_eq!((&suites["total_tests"], &suites["suite_count"]), (&json!(1), &json!(1)));
}

#[test]
fn cases_are_found_by_words_filters_and_selections() {
    let project = Project::shop();
    let mut agent = McpClient::start(&project, "bot");
    let found =
        agent.ok("find_test_cases", json!({"query": "PAYPAL xyzzy", "suites": ["checkout"]}));
    has(&found, "matched total_estimated_duration warnings");
    has(&found["tests"][0], "suite title description priority tags component");
    has(&found["tests"][0], "estimated_duration has_automation");
    assert_eq!(found["tests"][0]["id"], "TC-101");

    let smoke = &agent.ok("list_saved_selections", json!({}))["selections"][0];
    has(smoke, "name description estimated_duration");
    has(&smoke["filters"], "tags priorities components has_automation");
    let first = agent.ok("find_test_cases", json!({"tags": ["Smoke"], "max_results": 1}));
    assert_eq!(first["matched"], smoke["estimated_test_count"]);
    assert_eq!(first["tests"].as_array().unwrap().len(), 1);
}

#[test]
fn a_broken_file_is_reported_by_validation_and_by_the_index() {
    let project = Project::shop();
    project.write("test-cases/search/broken.md", "---\npriority: high\n---\n# No id\n");
    let mut agent = McpClient::start(&project, "bot");
    assert_eq!(agent.ok("validate_tests", json!({"suite": "account"}))["is_valid"], true);
    let checked = agent.ok("validate_tests", json!({"suite": "search"}));
    assert_eq!((&checked["total_files"], &checked["valid_files"]), (&json!(5), &json!(4)));
    has(&checked["errors"][0], "message file_path line_number field_name test_id");
    assert_eq!(column(&checked["errors"], "code"), json!(["MISSING_ID"]));

    let rebuilt = agent.ok("rebuild_indexes", json!({"suite": "search"}));
    has(&rebuilt, "suites_processed tests_indexed files_added files_removed index_paths");
    assert!(rebuilt.to_string().contains("broken.md"), "{rebuilt}");
    let index: Value =
        serde_json::from_str(&project.read("test-cases/search/_index.json")).unwrap();
    assert_eq!(column(&index["tests"], "id"), json!(["TC-300", "TC-301", "TC-302", "TC-303"]));
}

#[test]
fn a_reference_with_an_anchor_covers_its_document() {
    let project = Project::shop();
    project.write("docs/returns.md", "# Returns\n");
    let mut agent = McpClient::start(&project, "bot");
    let coverage = agent.ok("analyze_coverage_gaps", json!({}));
    has(&coverage, "docs_scanned docs_covered");
    has(&coverage["gaps"][0], "document_title severity size_kb heading_count");
    assert_eq!(column(&coverage["gaps"], "document_path"), json!(["docs/returns.md"]));
    assert_eq!(coverage["coverage_percent"], 75);
    assert_eq!(agent.refused("analyze_coverage_gaps", json!({"docs_path": ".."})), "NOT_ALLOWED");
}

/// Follows `next_offset` to the end, and gives the size of all pages together.
fn count_pages(agent: &mut McpClient, tool: &str, mut arguments: Value, list: &str) -> usize {
    let mut count = 0;
    loop {
        let reply = agent.call(tool, arguments.clone());
        assert_eq!(reply.get("truncated"), None, "{tool}");
        let page = reply.pointer(list).unwrap();
        count += page.as_array().map_or_else(|| page.as_object().unwrap().len(), Vec::len);
        match reply.get("next_offset").or(reply["data"].get("next_offset")) {
            Some(offset) => arguments["offset"] = offset.clone(),
            None => return count,
        }
    }
}

#[test]
fn long_lists_come_in_pages_that_lose_nothing() {
    let project = with_cases(600);
    let steps: String =
        (1..=300).map(|n| format!("{n}. {}\n", "Look closely. ".repeat(20))).collect();
    project
        .write("test-cases/long/1.md", format!("---\nid: TC-001\n---\n# Long\n## Steps\n{steps}"));
    let mut agent = McpClient::start(&project, "bot");
    let all = json!({"max_results": 9999});
    assert_eq!(count_pages(&mut agent, "find_test_cases", all, "/data/tests"), 601);
    assert_eq!(count_pages(&mut agent, "get_test_execution_history", json!({}), "/data"), 601);
    agent.ok("start_execution_run", json!({"suite": "long"}));
    assert_eq!(count_pages(&mut agent, "get_test_case_details", json!({}), "/data/steps"), 300);

    agent.ok("start_execution_run", json!({"suite": "bulk"}));
    let mut seen = 0;
    let mut uri = json!("testdeck://run/active");
    while !uri.is_null() {
        let read = agent.request("resources/read", json!({"uri": uri}));
        let text = read["result"]["contents"][0]["text"].as_str().unwrap();
        let page: Value = serde_json::from_str(text).unwrap();
        seen += page["tests"].as_array().unwrap().len();
        uri = page["next_page"].clone();
    }
    assert_eq!(seen, 600);
    let swept = agent.call("bulk_record_results", json!({"status": "PASSED", "remaining": true}));
    assert_eq!(
        (&swept["data"]["processed_count"], &swept["truncated"]),
        (&json!(600), &json!(true))
    );

    let mut listed = 0;
    let mut params = json!({});
    while params.get("cursor") != Some(&Value::Null) {
        let page = agent.request("resources/list", params)["result"].clone();
        assert!(page.to_string().len() < 40_000);
        listed += page["resources"].as_array().unwrap().len();
        params = json!({"cursor": page["nextCursor"]});
    }
    assert_eq!(listed, 602);
}
