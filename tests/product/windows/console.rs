//! The console in a terminal, with an agent beside it.

use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::json;

use super::{on_windows, statuses};
use crate::support::console::Console;
use crate::support::mcp::McpClient;
use crate::support::project::{Project, in_wine};

fn running(cases: usize) -> (Project, Console) {
    let project = on_windows(&Project::with_cases(cases));
    project.ok("run start bulk");
    let console = Console::open(&project);
    console.wait_for("Case 1");
    (project, console)
}

/// Each key waits for the one before it, since keys that come together are a paste.
fn type_each(console: &mut Console, keys_and_effects: &[(&str, &str)]) {
    for (key, effect) in keys_and_effects {
        console.press(key);
        console.wait_for(effect);
    }
}

#[test]
#[ignore = "needs Wine"]
fn a_tester_and_an_agent_share_a_run() {
    let (project, mut console) = running(4);
    type_each(&mut console, &[(" ", "passed step 1 of TC-0001"), (" ", "╭ TC-0002")]);
    let mut agent = McpClient::start(&project, "pilot");
    let case = agent.ok("claim_test_case", json!({}));
    agent.ok("advance_test_case", json!({"status": "PASSED"}));
    console.wait_for(&format!("pilot passed {}", case["test_id"].as_str().unwrap()));

    type_each(&mut console, &[("f", "What happened"), ("Größe @ 5 € 😀", "Größe @ 5 €")]);
    type_each(&mut console, &[("\r", "failed TC-0002"), ("y", "confirmed")]);
    assert!(agent.close().success());
    console.quit();
    let passed = statuses(&project).iter().filter(|status| status.ends_with("passed")).count();
    assert_eq!((passed, &*statuses(&project)[1]), (2, "TC-0002 failed"));
    assert!(project.ok("report --format json").contains("Größe @ 5 € 😀"));
}

#[test]
#[ignore = "needs Wine"]
fn a_paste_is_no_verdict_and_a_dropped_path_is_attached() {
    let (project, mut console) = running(3);
    project.write("My Shots/Bild ä.txt", "proof");
    let dropped = in_wine(&project.root().join("my shots/BILD ä.txt"));
    type_each(&mut console, &[(&format!("\"{dropped}\""), "ä.txt"), ("pp pass\r", "pp pass")]);
    console.quit();
    assert!(statuses(&project).iter().all(|status| !status.ends_with("passed")));
    assert!(project.ok("report --format json").contains("ä.txt"));
}

#[test]
#[ignore = "needs Wine"]
fn a_kill_loses_nothing_that_was_acknowledged() {
    let (project, mut console) = running(40);
    type_each(&mut console, &[("p", "passed TC-0001")]);
    let mut expected = vec!["TC-0001 passed".to_owned()];
    for _ in 0..3 {
        let mut agent = McpClient::start(&project, "pilot");
        for _ in 0..4 {
            let case = agent.ok("claim_test_case", json!({}));
            agent.ok("advance_test_case", json!({"status": "PASSED"}));
            expected.push(format!("{} passed", case["test_id"].as_str().unwrap()));
        }
        agent.ok("claim_test_case", json!({}));
        // It is killed in the middle of this write.
        agent.begin("advance_test_case", json!({"status": "PASSED"}));
    }
    console.signal(Signal::KILL);
    console.exit_code();

    let kept = statuses(&project);
    assert!(expected.iter().all(|verdict| kept.contains(verdict)), "{expected:?} in {kept:?}");
    assert!(!project.run("doctor").stdout.contains("damaged"));
    let mut console = Console::open(&project);
    type_each(&mut console, &[("p", "passed TC-0002")]);
}

/// Wine shows a file's rights as its mode. It always adds those of the folder, so that is closed.
#[test]
#[ignore = "needs Wine"]
fn the_token_is_its_users_alone_and_one_from_a_clone_is_replaced() {
    let project = on_windows(&Project::with_cases(1));
    let cloned = "0".repeat(64);
    project.write(".testdeck/mcp-token", &cloned);
    let state = project.root().join(".testdeck");
    std::fs::set_permissions(&state, PermissionsExt::from_mode(0o700)).unwrap();
    let token = || {
        Console::open(&project).quit();
        project.read(".testdeck/mcp-token")
    };

    let first = token();
    assert_ne!(first, cloned);
    assert_eq!(token(), first);
    let is_public = |name| state.join(name).metadata().unwrap().permissions().mode() & 0o007 != 0;
    assert_eq!(["mcp-token", ".gitignore"].map(is_public), [false, true]);
}
