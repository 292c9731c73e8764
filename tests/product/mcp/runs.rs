use super::*;

const RUN: &str = "run_id suite status started_at started_by environment";
const COUNTS: &str = "total passed failed skipped blocked";
const REF: &str = "test_handle test_id title";

#[test]
fn an_agent_walks_a_suite_as_in_spectras_overview() {
    let project = Project::shop();
    let mut agent = McpClient::start(&project, "bot");
    let suites = agent.call("list_available_suites", json!({}));
    assert_eq!(suites["next_expected_action"], "start_execution_run");
    assert_eq!(suites.get("error"), Some(&Value::Null));

    let started = agent.call("start_execution_run", json!({"suite": "checkout"}));
    has(&started["data"], "run_id suite test_count first_test warnings");
    has(&started["data"]["first_test"], REF);
    assert_eq!(started["run_status"], "Running");
    assert_eq!(started["next_expected_action"], "get_test_case_details");
    let total = &started["data"]["test_count"];

    let shown = agent.call("get_test_case_details", json!({}));
    has(&shown["data"], REF);
    has(&shown["data"], "tags component preconditions step_count expected_result test_data");
    has(&shown["data"]["steps"][0], "number action");
    assert_eq!(shown["data"]["priority"], "high");
    assert_eq!(shown["next_expected_action"], "advance_test_case");

    let passed = agent.call("advance_test_case", json!({"status": "PASSED"}));
    assert_eq!(passed["data"]["recorded"]["test_id"], "TC-100");
    assert_eq!(passed["data"]["recorded"]["status"], "PASSED");
    assert_eq!(passed["data"]["next"]["test_id"], "TC-101");
    assert_eq!(passed["progress"], format!("1/{total}"));
    has(&passed, "instruction");

    let skipped = agent.ok("skip_test_case", json!({"reason": "PayPal sandbox is down"}));
    assert_eq!(skipped["skipped"]["test_id"], "TC-101");
    assert_eq!(skipped["skipped"]["reason"], "PayPal sandbox is down");
    has(&skipped, "blocked_tests next");

    let two = json!({"status": "FAILED", "test_ids": ["TC-102", "TC-103"], "reason": "API down"});
    assert_eq!(agent.ok("bulk_record_results", two)["processed_count"], 2);
    assert_eq!(agent.refused("finalize_execution_run", json!({})), "TESTS_PENDING");
    let rest = agent.call("bulk_record_results", json!({"status": "PASSED", "remaining": true}));
    assert_eq!(rest["next_expected_action"], "finalize_execution_run");
    assert_eq!(rest["data"].get("next"), Some(&Value::Null));
    assert_eq!(agent.refused("get_test_case_details", json!({})), "NO_PENDING_TESTS");

    let done = agent.call("finalize_execution_run", json!({}));
    assert_eq!(done["run_status"], "Completed");
    assert_eq!(done["next_expected_action"], "openBrowserPage");
    has(&done["data"], "run_id completed_at");
    has(&done["data"]["summary"], COUNTS);
    assert_eq!(done["data"]["summary"]["failed"], 2);
    let reports = &done["data"]["reports"];
    has(reports, "note");
    for format in ["json", "markdown", "html", "junit"] {
        let folder = &reports["directory"];
        let name = reports[format].as_str().unwrap();
        let report = project.read(&format!("{}/{name}", folder.as_str().unwrap()));
        assert!(report.contains("API down") && !name.contains('/'), "{format}");
    }
}

#[test]
fn starting_says_what_is_wrong() {
    let (project, mut agent) = in_checkout();
    project.write("spectra.config.json", r#"{"selections": {"none": {"tags": ["none"]}}}"#);
    for (arguments, code) in [
        (json!({}), "INVALID_PARAMS"),
        (json!({"suite": "search", "selection": "smoke", "name": "n"}), "INVALID_PARAMS"),
        (json!({"test_ids": ["TC-300"]}), "INVALID_PARAMS"),
        (json!({"suite": "search", "priorities": ["urgent"]}), "INVALID_PARAMS"),
        (json!({"suite": "nothing"}), "INVALID_SUITE"),
        (json!({"test_ids": ["TC-300", "TC-999"], "name": "n"}), "INVALID_TEST_IDS"),
        (json!({"selection": "nothing", "name": "n"}), "SELECTION_NOT_FOUND"),
        (json!({"suite": "search", "filters": {"tags": ["none"]}}), "NO_TESTS_MATCH"),
        (json!({"selection": "none", "name": "n"}), "NO_TESTS_MATCHED"),
        (json!({"suite": "checkout"}), "ACTIVE_RUN_EXISTS"),
    ] {
        assert_eq!(agent.refused("start_execution_run", arguments.clone()), code, "{arguments}");
    }
    assert_eq!(agent.ok("get_run_history", json!({}))["count"], 1);
}

#[test]
fn filters_ids_and_selections_choose_cases_that_come_with_their_steps() {
    let project = Project::shop();
    let twin = project.read("test-cases/checkout/TC-100.md").replace("Pay by card", "Twin");
    project.write("test-cases/search/twin.md", twin);
    let mut agent = McpClient::start(&project, "bot");
    let overridden =
        json!({"suite": "search", "filters": {"priority": "high"}, "priorities": ["LOW"]});
    for (arguments, label, count) in [
        (overridden, "search", Some(1)),
        (json!({"suite": "checkout", "filters": {"test_ids": ["TC-106"]}}), "checkout", Some(3)),
        (json!({"test_ids": ["TC-106", "TC-200"], "name": "n"}), "account+checkout", Some(2)),
        (json!({"suites": ["search", "account"]}), "account+search", Some(10)),
        (json!({"selection": "smoke", "name": "n"}), "selection:smoke", None),
    ] {
        let started = agent.ok("start_execution_run", arguments);
        assert_eq!(started["suite"], label);
        assert!(count.is_none_or(|count| started["test_count"] == count), "{started}");
        // Another process knows the run only from the store, as after a restart.
        let case = McpClient::start(&project, "next").ok("get_test_case_details", json!({}));
        has(&case["steps"][0], "action");
        agent.ok("cancel_execution_run", json!({}));
    }
}

#[test]
fn a_run_that_is_paused_cancelled_or_finalized_takes_no_verdict() {
    for (halt, arguments, status, fields) in [
        ("pause_execution_run", json!({}), "Paused", "run_id paused_at"),
        ("cancel_execution_run", json!({"reason": "r"}), "Cancelled", "run_id cancelled_at reason"),
        ("finalize_execution_run", json!({"force": true}), "Completed", "run_id completed_at"),
    ] {
        let (_project, mut agent) = in_checkout();
        let handle = agent.ok("get_test_case_details", json!({}))["test_handle"].clone();
        let halted = agent.ok(halt, arguments);
        has(&halted, fields);
        let reply =
            agent.call("advance_test_case", json!({"status": "PASSED", "test_handle": handle}));
        assert_eq!(reply["error"]["code"], "INVALID_TRANSITION");
        assert_eq!(
            (reply.get("data"), &reply["current_run_status"]),
            (Some(&Value::Null), &json!(status))
        );
        agent.refused("advance_test_case", json!({"status": "PASSED"}));
        agent.refused("skip_test_case", json!({"reason": "r"}));
        agent.refused("bulk_record_results", json!({"status": "PASSED", "remaining": true}));
        let summary = agent.ok("get_execution_summary", json!({"run_id": halted["run_id"]}));
        assert_eq!(summary["summary"]["pending"], summary["summary"]["total"]);
    }
}

#[test]
fn a_paused_run_resumes_for_its_owner() {
    let (project, mut agent) = in_checkout();
    assert_eq!(agent.refused("resume_execution_run", json!({})), "INVALID_TRANSITION");
    let paused = agent.call("pause_execution_run", json!({}));
    assert_eq!(paused["next_expected_action"], "resume_execution_run");
    let mut colleagues = project.command("mcp");
    colleagues.env("TESTDECK_USER", "colleague");
    let mut other = McpClient::connect(colleagues, "bot", "2025-11-25");
    assert_eq!(other.refused("resume_execution_run", json!({})), "NOT_OWNER");
    assert_eq!(agent.ok("resume_execution_run", json!({}))["next_test"]["test_id"], "TC-100");
}

#[test]
fn without_an_id_a_call_means_the_only_active_run() {
    let (_project, mut agent) = in_checkout();
    let status = agent.ok("get_execution_status", json!({}));
    has(&status, "run_id suite started_at started_by");
    has(&status["current_test"], REF);
    has(&status["current_test"]["details"], "preconditions steps expected_result step_count");
    has(&status["summary"], &format!("{COUNTS} pending"));

    agent.ok("start_execution_run", json!({"suite": "search"}));
    assert_eq!(agent.refused("get_execution_status", json!({})), "MULTIPLE_ACTIVE_RUNS");
    assert_eq!(agent.refused("get_execution_status", json!({"run_id": "x"})), "RUN_NOT_FOUND");
    agent.ok("bulk_record_results", json!({"status": "PASSED", "test_ids": ["TC-300"]}));
    let active = agent.ok("list_active_runs", json!({}));
    has(&active["runs"][0], RUN);
    assert_eq!(active["runs"][0]["progress"], "1/4 completed, 1 passed, 0 failed");

    let all = agent.ok("cancel_all_active_runs", json!({"reason": "evening"}));
    has(&all["cancelled"][0], "run_id suite previous_status");
    assert_eq!((&all["cancelled_count"], &all["failed"]), (&json!(2), &json!([])));
    for tool in ["list_active_runs", "cancel_all_active_runs"] {
        has(&agent.ok(tool, json!({})), "message");
    }
    assert_eq!(agent.refused("get_execution_status", json!({})), "NO_ACTIVE_RUNS");
    let sweep = json!({"status": "PASSED", "remaining": true});
    assert_eq!(agent.refused("bulk_record_results", sweep), "NO_ACTIVE_RUN");
}

#[test]
fn history_has_runs_newest_first_and_each_cases_results() {
    let project = Project::shop();
    let mut agent = McpClient::start(&project, "bot");
    let mut ids = Vec::new();
    for status in ["FAILED", "PASSED"] {
        agent.ok("start_execution_run", json!({"suite": "search"}));
        agent
            .ok("bulk_record_results", json!({"status": status, "remaining": true, "reason": "r"}));
        ids.insert(0, agent.ok("finalize_execution_run", json!({}))["run_id"].clone());
    }
    let history = agent.ok("get_run_history", json!({"status": "completed", "user": "tester"}));
    assert_eq!(column(&history["runs"], "run_id"), json!(ids));
    has(&history["runs"][0], &format!("{RUN} completed_at summary"));
    assert_eq!(agent.call("get_run_history", json!({"limit": 1}))["next_offset"], 1);
    assert_eq!(agent.ok("get_run_history", json!({"suite": "account"}))["count"], 0);
    assert_eq!(agent.refused("get_run_history", json!({"status": "done"})), "INVALID_STATUS");

    let past = agent.ok("get_test_execution_history", json!({"test_ids": ["TC-300", "TC-100"]}));
    let ran = &past["TC-300"];
    let never = &past["TC-100"];
    assert_eq!((&ran["last_status"], &ran["last_run_id"]), (&json!("Passed"), &ids[0]));
    assert_eq!((&ran["total_runs"], &ran["pass_rate"]), (&json!(2), &json!(50.0)));
    assert_eq!((&never["total_runs"], never.get("last_executed")), (&json!(0), Some(&Value::Null)));
}
