use base64::Engine;

use super::*;

#[test]
fn a_verdict_without_a_handle_never_marks_an_unseen_case() {
    let (_project, mut agent) = in_checkout();
    let pass = || json!({"status": "passed", "test_handle": "", "notes": null});
    assert_eq!(agent.refused("advance_test_case", pass()), "NO_TEST_IN_PROGRESS");
    agent.ok("get_test_case_details", json!({}));
    agent.ok("advance_test_case", pass());
    assert_eq!(agent.refused("advance_test_case", pass()), "TEST_NOT_IN_PROGRESS");
    assert_eq!(totals(&mut agent)["passed"], 1);
}

#[test]
fn a_case_that_someone_else_finished_meanwhile_is_refused_with_their_name() {
    let (project, mut agent) = in_checkout();
    agent.ok("get_test_case_details", json!({}));
    project.ok("run record TC-100 passed");
    let reply = agent.call("advance_test_case", json!({"status": "FAILED", "notes": "no"}));
    assert!(reply["error"]["message"].as_str().unwrap().contains("tester (cli)"), "{reply}");
    assert_eq!(agent.refused("skip_test_case", json!({"reason": "no"})), "TEST_NOT_IN_PROGRESS");
    let totals = totals(&mut agent);
    assert_eq!((&totals["failed"], &totals["skipped"]), (&json!(0), &json!(0)));
}

#[test]
fn a_case_of_an_ended_run_is_no_longer_in_hand() {
    let (_project, mut agent) = in_checkout();
    agent.ok("get_test_case_details", json!({}));
    agent.ok("cancel_execution_run", json!({}));
    let pass = || json!({"status": "PASSED"});
    assert_eq!(agent.refused("advance_test_case", pass()), "NO_ACTIVE_RUNS");
    agent.ok("start_execution_run", json!({"suite": "checkout"}));
    assert_eq!(agent.refused("advance_test_case", pass()), "NO_TEST_IN_PROGRESS");
}

#[test]
fn a_repeat_with_the_same_handle_changes_nothing() {
    let (_project, mut agent) = in_checkout();
    let handle = agent.ok("get_test_case_details", json!({}))["test_handle"].clone();
    let fail = json!({"status": "FAILED", "test_handle": handle, "notes": "declined"});
    agent.ok("advance_test_case", fail.clone());
    let cursor = agent.ok("wait_for_activity", json!({"after": 0}))["cursor"].clone();
    assert_eq!(agent.ok("advance_test_case", fail)["recorded"]["status"], "FAILED");
    let pass = json!({"status": "PASSED", "test_handle": handle});
    assert_eq!(agent.refused("advance_test_case", pass), "TEST_NOT_IN_PROGRESS");
    let again = json!({"test_handle": handle});
    assert_eq!(agent.refused("get_test_case_details", again), "TEST_NOT_PENDING");
    assert_eq!(agent.ok("wait_for_activity", json!({"after": 0}))["cursor"], cursor);
}

#[test]
fn bad_calls_have_spectras_codes_and_change_nothing() {
    let (_project, mut agent) = in_checkout();
    assert_eq!(agent.refused("add_test_note", json!({"note": "n"})), "NO_TEST_IN_PROGRESS");
    assert_eq!(agent.refused("save_screenshot", json!({"image_data": PNG})), "NO_TEST_FOUND");
    agent.ok("get_test_case_details", json!({}));
    let cursor = agent.ok("wait_for_activity", json!({"after": 0}))["cursor"].clone();
    let advance = "advance_test_case";
    let bulk = "bulk_record_results";
    for (tool, arguments, code) in [
        (advance, json!({}), "INVALID_PARAMS"),
        (advance, json!({"status": "SKIPPED", "notes": "n"}), "INVALID_STATUS"),
        (advance, json!({"status": "FAILED"}), "NOTES_REQUIRED"),
        (advance, json!({"status": "BLOCKED", "notes": " "}), "NOTES_REQUIRED"),
        (advance, json!({"status": "PASSED", "test_handle": "é-TC-100-x"}), "INVALID_HANDLE"),
        (advance, json!({"status": "PASSED", "screenshot_paths": ["no.png"]}), "FILE_NOT_FOUND"),
        ("skip_test_case", json!({"reason": ""}), "INVALID_PARAMS"),
        (bulk, json!({"status": "DONE", "remaining": true}), "INVALID_STATUS"),
        (bulk, json!({"status": "SKIPPED", "remaining": true}), "REASON_REQUIRED"),
        (bulk, json!({"status": "PASSED"}), "INVALID_PARAMS"),
        (bulk, json!({"status": "PASSED", "test_ids": ["TC-999"]}), "NO_TESTS_TO_PROCESS"),
        (bulk, json!({"status": "PASSED", "test_ids": ["TC-101", "TC-107"]}), "AMBIGUOUS_ID"),
        ("add_test_note", json!({"note": " "}), "INVALID_PARAMS"),
        ("retest_test_case", json!({"test_id": "TC-999"}), "TEST_NOT_FOUND"),
        ("retest_test_case", json!({"test_id": "TC-100"}), "TEST_NOT_COMPLETED"),
        ("save_screenshot", json!({}), "INVALID_PARAMS"),
        ("save_screenshot", json!({"image_data": "%%"}), "INVALID_IMAGE_DATA"),
        ("save_screenshot", json!({"file_path": "no.png"}), "FILE_NOT_FOUND"),
        ("record_step_result", json!({"step": 99, "status": "PASSED"}), "INVALID_PARAMS"),
        ("record_step_result", json!({"step": 1, "status": "FAILED"}), "NOTES_REQUIRED"),
        ("wait_for_activity", json!({"after": -1}), "INVALID_PARAMS"),
    ] {
        assert_eq!(agent.refused(tool, arguments.clone()), code, "{tool} {arguments}");
    }
    assert_eq!(agent.ok("wait_for_activity", json!({"after": 0}))["cursor"], cursor);
}

#[test]
fn a_failure_blocks_its_dependents_until_a_retest_passes_in_any_process() {
    let (project, mut first) = in_checkout();
    let skipped = first.ok("skip_test_case", json!({"reason": "no card", "blocked": true}));
    assert_eq!(skipped["skipped"]["status"], "BLOCKED");
    assert_eq!(skipped["blocked_tests"], json!(["TC-105", "TC-106"]));
    drop(first);

    let mut agent = McpClient::start(&project, "bot");
    let before = totals(&mut agent);
    assert_eq!(before["blocked"], 3);
    let retest = agent.ok("retest_test_case", json!({"test_id": "TC-100"}));
    has(&retest, "test_id message");
    assert_eq!(retest["attempt"], 2);
    agent
        .ok("advance_test_case", json!({"status": "PASSED", "test_handle": retest["test_handle"]}));
    let after = totals(&mut agent);
    assert_eq!(after["total"], before["total"]);
    assert_eq!((&after["blocked"], &after["passed"]), (&json!(0), &json!(1)));
}

#[test]
fn bulk_results_block_dependents_and_name_what_they_left_out() {
    let (_project, mut agent) = in_checkout();
    agent.ok("bulk_record_results", json!({"status": "PASSED", "test_ids": ["TC-101"]}));
    let ids = ["TC-100", "TC-101", "TC-105", "TC-107#2", "TC-999"];
    let failed = agent
        .ok("bulk_record_results", json!({"status": "failed", "test_ids": ids, "reason": "r"}));
    assert_eq!(column(&failed["processed_tests"], "test_id"), json!(["TC-100", "TC-107"]));
    assert_eq!(column(&failed["left_out"], "test_id"), json!(["TC-999", "TC-101"]));
    assert_eq!(failed["blocked_tests"], json!(["TC-105", "TC-106"]));
    let rest = json!({"status": "SKIPPED", "remaining": true, "reason": "Environment unavailable"});
    assert_eq!(agent.ok("bulk_record_results", rest)["status"], "SKIPPED");
    assert_eq!(totals(&mut agent)["pending"], 0);
}

#[test]
fn notes_add_up_and_reach_a_finished_case() {
    let (_project, mut agent) = in_checkout();
    agent.ok("get_test_case_details", json!({}));
    assert_eq!(agent.ok("add_test_note", json!({"note": "slow"}))["total_notes"], 1);
    agent.ok("advance_test_case", json!({"status": "FAILED", "notes": "timed out"}));
    let noted = agent.ok("add_test_note", json!({"note": "twice"}));
    assert_eq!(noted, json!({"test_id": "TC-100", "note_added": true, "total_notes": 3}));
}

#[test]
fn a_screenshot_is_copied_into_the_project() {
    let (project, mut agent) = in_checkout();
    let png = base64::engine::general_purpose::STANDARD.decode(PNG).unwrap();
    project.write("shots/a.png", &png);
    agent.ok("get_test_case_details", json!({}));
    let fail = json!({"status": "FAILED", "notes": "n", "screenshot_paths": ["shots/a.png"]});
    agent.ok("advance_test_case", fail);
    for arguments in [
        json!({"image_data": format!("data:image/png;base64,{PNG}"), "filename": "../../b.png"}),
        json!({"file_path": "shots/a.png", "image_data": "ignored", "caption": "The error"}),
    ] {
        let saved = agent.ok("save_screenshot", arguments);
        has(&saved, "screenshot_saved path size_bytes original_size_bytes");
        assert_eq!((&saved["test_id"], &saved["format"]), (&json!("TC-100"), &json!("png")));
        let path = saved["relative_path"].as_str().unwrap();
        assert!(path.starts_with(".testdeck/evidence/"), "{path}");
        assert_eq!(std::fs::read(project.root().join(path)).unwrap(), png);
    }
}

#[test]
fn an_agent_attaches_only_from_the_project_and_folders_that_the_user_allows() {
    let (project, mut agent) = in_checkout();
    project
        .write("../outside/a.png", base64::engine::general_purpose::STANDARD.decode(PNG).unwrap());
    project.write(".env", "SECRET=1");
    let outside = project.root().with_file_name("outside");
    std::os::unix::fs::symlink(&outside, project.root().join("link")).unwrap();
    let handle = agent.ok("get_test_case_details", json!({}))["test_handle"].clone();
    let absolute = outside.join("a.png");
    for path in [
        absolute.to_str().unwrap(),
        "../outside/a.png",
        "link/a.png",
        ".env",
        ".testdeck/testdeck.db",
    ] {
        assert_eq!(agent.refused("save_screenshot", json!({"file_path": path})), "NOT_ALLOWED");
        let pass = json!({"status": "PASSED", "screenshot_paths": [path]});
        assert_eq!(agent.refused("advance_test_case", pass), "NOT_ALLOWED");
    }
    project.write("../config/testdeck/config.toml", format!("allowed_folders = [{outside:?}]"));
    let attach = json!({"file_path": absolute, "test_handle": handle});
    assert_eq!(
        McpClient::start(&project, "bot").ok("save_screenshot", attach)["test_id"],
        "TC-100"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn without_a_display_the_clipboard_has_no_image() {
    let (project, _starter) = in_checkout();
    let mut command = project.command("mcp");
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    let mut agent = McpClient::connect(command, "bot", "2025-11-25");
    agent.ok("get_test_case_details", json!({}));
    assert_eq!(agent.refused("save_clipboard_screenshot", json!({})), "NO_CLIPBOARD_IMAGE");
}

#[test]
fn what_was_acknowledged_survives_a_kill_in_the_next_call() {
    let project = with_cases(30);
    project.ok("run start bulk");
    for _life in 0..10 {
        let mut agent = McpClient::start(&project, "bot");
        let pass = json!({"status": "PASSED"});
        agent.ok("claim_test_case", json!({}));
        agent.ok("advance_test_case", pass.clone());
        let acknowledged = totals(&mut agent)["passed"].as_u64().unwrap();
        agent.ok("claim_test_case", json!({}));
        agent.begin("advance_test_case", pass);
        drop(agent);
        let kept = totals(&mut McpClient::start(&project, "check"))["passed"].as_u64().unwrap();
        assert!((acknowledged..=acknowledged + 1).contains(&kept), "{kept} of {acknowledged}");
    }
}
