use std::collections::BTreeSet;

use super::*;

fn claim(agent: &mut McpClient) -> Value {
    agent.ok("claim_test_case", json!({}))
}

/// Every event after a cursor, page by page.
fn events_after(agent: &mut McpClient, mut after: Value) -> Vec<Value> {
    let mut events = Vec::new();
    loop {
        let page = agent.ok("wait_for_activity", json!({"after": after, "timeout_seconds": 0}));
        events.extend(page["events"].as_array().unwrap().clone());
        after = page["cursor"].clone();
        if page["has_more"] == false {
            return events;
        }
    }
}

#[test]
fn two_clients_of_one_name_are_two_agents() {
    let (project, mut first) = in_checkout();
    let mut second = McpClient::start(&project, "bot");
    let firsts = claim(&mut first);
    let seconds = claim(&mut second);
    has(&firsts, "test_handle title preconditions steps expected_result");
    assert_eq!((&firsts["test_id"], &seconds["test_id"]), (&json!("TC-100"), &json!("TC-101")));
    assert_eq!(claim(&mut first)["test_handle"], firsts["test_handle"]);

    let swept = second.ok("bulk_record_results", json!({"status": "PASSED", "remaining": true}));
    assert_eq!(
        swept["left_out"],
        json!([{"test_id": "TC-100", "reason": "claimed by bot (agent)"}])
    );
    let passed = first.ok("advance_test_case", json!({"status": "PASSED"}));
    assert_eq!(passed["recorded"]["test_id"], "TC-100");
    let late = json!({"status": "PASSED", "test_handle": firsts["test_handle"]});
    assert_eq!(second.refused("advance_test_case", late), "TEST_NOT_IN_PROGRESS");
}

#[test]
fn a_killed_clients_case_goes_to_the_next_agent() {
    let (project, mut killed) = in_checkout();
    claim(&mut killed);
    killed.ok("record_step_result", json!({"step": 1, "status": "PASSED"}));
    drop(killed);
    let mut heir = McpClient::start(&project, "bot");
    let case = claim(&mut heir);
    assert_eq!(
        (&case["test_id"], &case["steps"][0]["result"]),
        (&json!("TC-100"), &json!("passed"))
    );
    heir.ok("record_step_result", json!({"step": 2, "status": "FAILED", "notes": "blank page"}));
    heir.ok("advance_test_case", json!({"status": "FAILED", "notes": "blank page"}));
}

#[test]
fn four_agents_split_a_run_and_a_watcher_misses_nothing() {
    const CASES: usize = 120;
    let project = with_cases(CASES);
    let mut watcher = McpClient::start(&project, "watcher");
    watcher.ok("start_execution_run", json!({"suite": "bulk"}));
    let work = || {
        let mut agent = McpClient::start(&project, "bot");
        let mut done = Vec::new();
        loop {
            let case = agent.call("claim_test_case", json!({}));
            if case["error"]["code"] == "NO_PENDING_TESTS" {
                return done;
            }
            agent.ok("advance_test_case", json!({"status": "PASSED"}));
            done.push(case["test_id"].to_string());
        }
    };
    let mut done = Vec::new();
    let mut heard = Vec::new();
    std::thread::scope(|scope| {
        let workers = [(); 4].map(|()| scope.spawn(work));
        while heard.len() < CASES {
            let news = watcher.ok("wait_for_activity", json!({"timeout_seconds": 50}));
            let events = news["events"].as_array().unwrap();
            assert!(!events.is_empty(), "the agents stopped after {} cases", heard.len());
            let verdicts = events.iter().filter(|event| event["kind"] == "verdict");
            heard.extend(verdicts.map(|event| event["test_id"].to_string()));
        }
        done.extend(workers.into_iter().flat_map(|worker| worker.join().unwrap()));
    });
    assert_eq!((done.len(), heard.len()), (CASES, CASES));
    assert_eq!(BTreeSet::from_iter(done), BTreeSet::from_iter(heard));
    assert_eq!(totals(&mut watcher)["passed"], CASES);
    let cursors = column(&json!(events_after(&mut watcher, json!(0))), "cursor");
    assert_eq!(cursors, json!(Vec::from_iter(1..=2 * CASES + 1)));
}

#[test]
fn long_messages_fill_pages_without_a_gap() {
    let (_project, mut agent) = in_checkout();
    let texts: Vec<_> = (0..12).map(|number| format!("{number} {}", "é".repeat(7000))).collect();
    for text in &texts {
        agent.ok("post_message", json!({"text": text}));
    }
    assert_eq!(column(&json!(events_after(&mut agent, json!(1))), "text"), json!(texts));
}

#[test]
fn a_wait_leaves_the_server_free_and_ends_with_a_commit_elsewhere() {
    let (project, mut agent) = in_checkout();
    let quiet = agent.ok("wait_for_activity", json!({"timeout_seconds": 0}));
    assert_eq!(quiet["events"], json!([]));
    agent.begin("wait_for_activity", json!({"after": quiet["cursor"], "timeout_seconds": 50}));
    assert_eq!(agent.ok("list_active_runs", json!({}))["count"], 1);
    project.ok("run record TC-101 passed");
    let event = &agent.finish()["events"][0];
    assert_eq!((&event["test_id"], &event["outcome"]), (&json!("TC-101"), &json!("passed")));
    assert_eq!(event["actor"], json!({"kind": "cli", "name": "tester"}));
}

#[test]
fn in_propose_mode_nothing_counts_and_the_agent_moves_on() {
    let (project, mut agent) = in_checkout();
    project.write("testdeck.toml", "[pairing]\nagent_verdicts = \"propose\"\n");
    agent.ok("get_test_case_details", json!({}));
    let passed = agent.ok("advance_test_case", json!({"status": "PASSED"}));
    assert_eq!(passed["recorded"]["proposed"], true);
    assert_eq!(
        agent.refused("advance_test_case", json!({"status": "PASSED"})),
        "TEST_NOT_IN_PROGRESS"
    );
    assert_eq!(claim(&mut agent)["test_id"], "TC-101");
    let rest = json!({"status": "FAILED", "remaining": true, "reason": "down"});
    let swept = agent.ok("bulk_record_results", rest);
    assert!(swept["processed_tests"].as_array().unwrap().iter().all(|t| t["proposed"] == true));

    let totals = totals(&mut agent);
    assert_eq!((&totals["pending"], &totals["proposed"]), (&totals["total"], &totals["total"]));
    assert_eq!(agent.refused("claim_test_case", json!({})), "NO_PENDING_TESTS");
    assert_eq!(agent.refused("finalize_execution_run", json!({})), "TESTS_PENDING");
}

#[test]
fn steps_are_recorded_one_by_one_and_do_not_decide_the_case() {
    let (_project, mut agent) = in_checkout();
    claim(&mut agent);
    let first = agent.ok("record_step_result", json!({"step": 1, "status": "passed"}));
    assert_eq!((&first["status"], &first["next_step"]), (&json!("PASSED"), &json!(2)));
    agent.ok("record_step_result", json!({"step": 2, "status": "FAILED", "notes": "no form"}));
    let steps = &claim(&mut agent)["steps"];
    assert_eq!(steps[1]["result"], "failed");
    assert_eq!(steps[1]["recorded_by"]["kind"], "agent");
    assert_eq!(totals(&mut agent)["failed"], 0);
}

#[test]
fn without_a_console_a_question_stays_open_and_is_asked_once() {
    let (_project, mut agent) = in_checkout();
    let question = json!({"question": "Is the sandbox up?", "options": ["yes", "no"]});
    let asked = agent.ok("ask_tester", question.clone());
    assert_eq!((&asked["answered"], &asked["console_open"]), (&json!(false), &json!(false)));
    assert_eq!(agent.ok("ask_tester", question)["question_id"], asked["question_id"]);
}

#[test]
fn docs_are_searched_and_a_cases_reference_is_read() {
    let (_project, mut agent) = in_checkout();
    let reference = claim(&mut agent)["source_refs"][0].clone();
    let passage = &agent.ok("search_docs", json!({"source_ref": reference}))["results"][0];
    assert!(passage["text"].as_str().unwrap().contains("card"), "{passage}");
    let hits = agent.ok("search_docs", json!({"query": "coupon \"(*"}));
    assert_eq!(hits["results"][0]["path"], "docs/checkout.md");
    assert_eq!(agent.refused("search_docs", json!({})), "INVALID_PARAMS");
}
