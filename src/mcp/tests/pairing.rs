//! How agents on HTTP are told apart, and how they work beside the console.

use super::*;
use crate::manual::cases::CaseKey;
use crate::manual::pairing::{self, Board, Console, Focus, Screen};
use crate::manual::runs::EntryId;

/// The console's board, as soon as a commit makes it meet the condition.
fn board_when(site: &Site, console: &Console, condition: impl Fn(&Board) -> bool) -> Board {
    let mut changes = site.ws.store().changes();
    let watch = async {
        loop {
            let board = console.board(Some(site.run)).unwrap();
            if condition(&board) {
                return board;
            }
            changes.changed().await.unwrap();
        }
    };
    let limit = std::time::Duration::from_secs(60);
    let runtime = crate::mcp::runtime().unwrap();
    runtime.block_on(async { tokio::time::timeout(limit, watch).await }).unwrap()
}

#[test]
fn each_session_is_an_agent_whose_claim_ends_with_it() {
    let site = Site::new();
    let console = Console::join(&site.ws, &ana()).unwrap();
    let first = site.session();
    let second = site.session();
    assert_eq!(first.call("claim_test_case", json!({}))["test_id"], "TC-001");
    assert_eq!(second.call("claim_test_case", json!({}))["test_id"], "TC-002");
    let passed = second.call("advance_test_case", json!({"status": "PASSED"}));
    assert_eq!(passed["data"]["recorded"]["test_id"], "TC-002");
    assert_eq!(console.board(None).unwrap().agents.len(), 2);

    assert_eq!(first.send("DELETE", "").status, 204);
    board_when(&site, &console, |board| board.agents.len() == 1);
    assert_eq!(second.call("claim_test_case", json!({}))["test_id"], "TC-001");
}

#[test]
fn without_a_session_an_agent_is_known_by_its_id() {
    let site = Site::new();
    let client = site.client();
    let [first, second] = [(); 2].map(|()| client.call("claim_test_case", json!({})));
    assert_eq!((&first["test_id"], &second["test_id"]), (&json!("TC-001"), &json!("TC-002")));
    for (tool, arguments) in [
        ("advance_test_case", json!({"status": "PASSED"})),
        ("skip_test_case", json!({"reason": "r"})),
    ] {
        assert_eq!(client.call(tool, arguments)["error"]["code"], "NO_TEST_IN_PROGRESS");
    }
    let pass = json!({"status": "PASSED", "agent_id": first["agent_id"]});
    let passed = client.call("advance_test_case", pass.clone());
    assert_eq!(passed["data"]["recorded"]["test_id"], "TC-001");
    assert_eq!(client.call("advance_test_case", pass)["error"]["code"], "TEST_NOT_IN_PROGRESS");
    let unknown = client.call("list_active_runs", json!({"agent_id": "me"}));
    assert_eq!(unknown["error"]["code"], "INVALID_PARAMS");
}

#[test]
fn without_a_session_handles_alone_are_enough_and_leave_no_agents_behind() {
    let site = Site::new();
    let client = site.client();
    let console = Console::join(&site.ws, &ana()).unwrap();
    client.call("list_active_runs", json!({}));
    for expected in ["TC-001", "TC-002", "TC-003"] {
        let handle = client.call("get_test_case_details", json!({}))["data"]["test_handle"].clone();
        for _retry in 0..2 {
            let pass = json!({"status": "PASSED", "test_handle": handle});
            assert_eq!(
                client.call("advance_test_case", pass)["data"]["recorded"]["test_id"],
                expected
            );
        }
    }
    assert_eq!(client.call("claim_test_case", json!({}))["error"]["code"], "NO_PENDING_TESTS");
    assert_eq!(console.board(None).unwrap().agents.len(), 1);
}

#[test]
fn the_context_is_where_the_tester_is() {
    let site = Site::new();
    let client = site.session();
    let console = Console::join(&site.ws, &ana()).unwrap();
    let run = Some(site.run);
    let entry = Some(EntryId(1));
    console.focus(&Focus { run, entry, step: Some(2), ..Focus::default() }).unwrap();
    let context = client.call("get_console_context", json!({}));
    assert_eq!((&context["screen"], &context["run_id"]), (&json!("run"), &json!(site.run)));
    assert_eq!((&context["test_id"], &context["step"]), (&json!("TC-002"), &json!(2)));
    assert_eq!(context["case"]["steps"][1]["action"], "Pay");

    let browsing = Some(CaseKey::new("shop", "TC-003"));
    console.focus(&Focus { screen: Screen::Suites, browsing, ..Focus::default() }).unwrap();
    assert_eq!(client.call("get_console_context", json!({}))["browsing"]["key"]["id"], "TC-003");
}

#[test]
fn an_answer_returns_to_the_call_that_waits_for_it() {
    let site = Site::new();
    let console = Console::join(&site.ws, &ana()).unwrap();
    for client in [site.session(), site.client()] {
        let question = json!({"question": "Is it up?", "options": ["yes", "no"]});
        let asking = std::thread::spawn(move || client.call("ask_tester", question));
        let board = board_when(&site, &console, |board| !board.questions.is_empty());
        pairing::answer(&site.ws, &ana(), board.questions[0].id, "1").unwrap();
        let reply = asking.join().unwrap();
        assert_eq!(
            (&reply["answer"], &reply["answered_by"]["name"]),
            (&json!("yes"), &json!("ana"))
        );
    }
}

#[test]
fn a_later_answer_comes_as_activity() {
    let site = Site::new();
    let console = Console::join(&site.ws, &ana()).unwrap();
    for client in [site.session(), site.client()] {
        let asked = client.call("ask_tester", json!({"question": "Up?", "timeout_seconds": 0}));
        assert_eq!(asked["answered"], false);
        let question = console.board(None).unwrap().questions[0].id;
        pairing::answer(&site.ws, &ana(), question, "since noon").unwrap();
        // As whoever asked, or with the reply's cursor.
        for wait in [json!({"agent_id": asked["agent_id"]}), json!({"after": asked["cursor"]})] {
            let news = client.call("wait_for_activity", wait);
            let last = news["events"].as_array().unwrap().last().unwrap();
            assert_eq!((&last["kind"], &last["text"]), (&json!("answer"), &json!("since noon")));
            assert_eq!(last["question_id"], asked["question_id"]);
        }
    }
}
