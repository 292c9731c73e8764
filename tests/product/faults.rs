//! What the record survives: kills, a full disk, a damaged database, and a terminal that goes away.

use std::collections::BTreeSet;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::console::Console;
use crate::support::mcp::McpClient;
use crate::support::project::{BINARY, Project};

const KILLS: usize = 200;
const AGENTS: usize = 3;

fn in_a_run(cases: usize) -> Project {
    let project = Project::with_cases(cases);
    project.ok("run start bulk");
    project
}

fn passed(project: &Project) -> BTreeSet<String> {
    let report: Value = serde_json::from_str(&project.ok("report --format json")).unwrap();
    let results = report["results"].as_array().unwrap().iter();
    let passed = results.filter(|result| result["status"] == "Passed");
    passed.map(|result| result["test_id"].as_str().unwrap().to_owned()).collect()
}

fn database(project: &Project) -> Value {
    let examined: Value = serde_json::from_str(&project.run("doctor --json").stdout).unwrap();
    let mut checks = examined["checks"].as_array().unwrap().iter();
    checks.find(|check| check["check"] == "database").unwrap()["message"].clone()
}

/// Records verdicts, and kills its server at some moment of the last one.
fn killed_agent(project: &Project, random: &mut fastrand::Rng) -> Vec<String> {
    let mut agent = McpClient::start(project, "pilot");
    let mut acknowledged = Vec::new();
    for left in (0..random.usize(1..4)).rev() {
        let case = agent.ok("claim_test_case", json!({}));
        agent.begin(
            "advance_test_case",
            json!({"test_handle": case["test_handle"], "status": "PASSED"}),
        );
        if left == 0 {
            std::thread::sleep(Duration::from_micros(random.u64(..12_000)));
        } else if agent.finish()["error"].is_null() {
            acknowledged.push(case["test_id"].as_str().unwrap().to_owned());
        }
    }
    acknowledged
}

/// A key is acknowledged once another process can see it.
fn killed_console(project: &Project, random: &mut fastrand::Rng, round: usize) -> String {
    let mut console = Console::open(project);
    let note = format!("note {round} of the tester");
    console.wait_for("Queue");
    console.press(&format!("\x1b[27un\x15{note}\r"));
    while !project.ok("run audit").contains(&note) {
        console.wait_for("Queue");
    }
    console.press("pp");
    std::thread::sleep(Duration::from_micros(random.u64(..20_000)));
    console.signal(Signal::KILL);
    note
}

#[test]
fn two_hundred_kills_lose_nothing_that_was_acknowledged() {
    let project = &in_a_run(900);
    let each = KILLS / (AGENTS + 1);
    let (notes, verdicts) = std::thread::scope(|scope| {
        let agents = (0..AGENTS as u64).map(|seed| {
            let mut random = fastrand::Rng::with_seed(seed);
            scope.spawn(move || {
                Vec::from_iter((0..each).flat_map(|_| killed_agent(project, &mut random)))
            })
        });
        let agents = Vec::from_iter(agents);
        let mut random = fastrand::Rng::with_seed(9);
        let notes =
            Vec::from_iter((0..each).map(|round| killed_console(project, &mut random, round)));
        (notes, Vec::from_iter(agents.into_iter().flat_map(|agent| agent.join().unwrap())))
    });
    let passed = passed(project);
    let audit = project.ok("run audit");
    assert!(verdicts.len() > each && verdicts.iter().all(|id| passed.contains(id)));
    assert!(notes.iter().all(|note| audit.contains(note)));
    assert_eq!(database(project), "sound");
    println!(
        "{} verdicts and {} notes were acknowledged, of {} verdicts",
        verdicts.len(),
        notes.len(),
        passed.len()
    );
}

#[test]
fn a_full_disk_refuses_the_write_and_keeps_the_rest() {
    let project = in_a_run(200);
    let mut cramped = Command::new("sh");
    // No file may grow past 300 KiB, which is all that a program sees of a full disk.
    cramped.args(["-c", "trap '' XFSZ; ulimit -f 600; exec \"$0\" mcp", BINARY]);
    cramped.current_dir(project.root()).envs(project.environment());
    let mut agent = McpClient::connect(cramped, "pilot", "2025-11-25");
    let mut acknowledged = BTreeSet::new();
    let refusal = loop {
        let case = agent.call("claim_test_case", json!({}));
        let reply = match case["test_handle"].as_str() {
            Some(handle) => {
                agent.call("advance_test_case", json!({"test_handle": handle, "status": "PASSED"}))
            }
            None => break case,
        };
        if !reply["error"].is_null() {
            break reply;
        }
        acknowledged.insert(case["test_id"].as_str().unwrap().to_owned());
    };
    assert!(
        refusal["error"]["message"]
            .as_str()
            .is_some_and(|message| message.contains("disk is full")),
        "{refusal}"
    );
    drop(agent);
    assert!(!acknowledged.is_empty() && passed(&project).is_superset(&acknowledged));
    assert_eq!(database(&project), "sound");
}

#[test]
fn a_read_only_project_says_so_and_is_unchanged() {
    let project = in_a_run(2);
    let chmod = |mode: &str| {
        let home = project.root().parent().unwrap();
        assert!(Command::new("chmod").args(["-R", mode]).arg(home).status().unwrap().success());
    };
    // The build's folder may be closed to other users.
    std::fs::copy(BINARY, project.root().join("testdeck")).unwrap();
    chmod("a+rX,a-w");
    let mut record = Command::new("./testdeck");
    record
        .args(["run", "record", "TC-0001", "passed"])
        .current_dir(project.root())
        .envs(project.environment());
    // Root may write anywhere.
    if rustix::process::geteuid().is_root() {
        record.uid(65_534);
    }
    let refused = record.output().unwrap();
    chmod("u+w");
    let message = String::from_utf8(refused.stderr).unwrap();
    assert!(refused.status.code() == Some(4) && message.contains("may write"), "{message}");
    assert!(passed(&project).is_empty());
}

#[test]
fn a_damaged_database_is_named_and_a_backup_brings_the_record_back() {
    let project = in_a_run(3);
    project.ok("run record TC-0001 passed");
    project.ok("doctor --backup copy.db");
    assert_eq!(project.run("doctor --backup copy.db").code, 2);
    let path = project.root().join(".testdeck/testdeck.db");
    let mut bytes = std::fs::read(&path).unwrap();
    bytes[4096..].fill(7);
    std::fs::write(&path, &bytes).unwrap();

    let refused = project.run("run record TC-0002 passed");
    assert!(refused.code == 4 && refused.stderr.contains("testdeck.db is damaged"), "{refused:?}");
    assert!(
        database(&project).as_str().unwrap().contains("is damaged")
            && project.run("doctor").code == 1
    );
    assert_eq!(std::fs::read(&path).unwrap(), bytes);
    std::fs::rename(project.root().join("copy.db"), &path).unwrap();
    assert_eq!(Vec::from_iter(passed(&project)), ["TC-0001"]);
}

#[test]
fn the_doctor_names_what_is_missing_and_prunes_only_old_logs() {
    let project = in_a_run(1);
    project.write("testdeck.toml", "[tests]\ncommand = ['sh', '-c', 'echo ok 1']");
    project.ok("test");
    assert!(project.ok("doctor").contains("ok      runner    command"));
    assert_eq!(
        ["", "0"].map(|days| project.ok(&format!("doctor --prune-logs {days}"))),
        ["removed 0 logs\n", "removed 1 log\n"]
    );
    project.ok("jobs");

    project.write("testdeck.toml", "[tests]\ncommand = ['no-such-runner']");
    project.write("test-cases/bulk/bad.md", "---\nid: [\n---\n");
    project.ok("init --agent cursor");
    let examined = project.run("doctor");
    assert_eq!(examined.code, 1);
    for said in ["errors in 1 of 2 files", "`no-such-runner` is not installed", "agent     cursor"]
    {
        assert!(examined.stdout.contains(said), "{examined:?}");
    }
}

#[test]
fn a_terminal_of_one_cell_still_takes_keys() {
    let project = in_a_run(3);
    let mut console = Console::open(&project);
    console.wait_for("0/3");
    let frames = console.wait("a frame", |display| Some(display.frames()));
    console.resize(1, 1);
    console.wait("a redraw", |display| (display.frames() > frames).then_some(()));
    console.resize(100, 30);
    console.wait_for("0/3");
    console.press("p");
    console.wait_for("✓ 1");
    console.quit();
}

#[test]
fn a_terminal_that_shrank_and_grew_back_unseen_is_drawn_whole() {
    let project = in_a_run(3);
    let console = Console::open(&project);
    console.wait_for("0/3");
    console.signal(Signal::STOP);
    console.wait_until_stopped();
    console.resize(1, 1);
    console.resize(100, 30);
    console.signal(Signal::CONT);
    console.wait_for("0/3");
    console.quit();
}

#[test]
fn a_terminal_that_hangs_up_ends_the_console_with_its_work_saved() {
    let project = in_a_run(3);
    assert!(Console::hang_up_on(&project, "p", "✓ 1"));
    assert_eq!(passed(&project).len(), 1);
}

#[test]
fn an_oversized_message_is_refused_and_the_server_goes_on() {
    let project = in_a_run(1);
    let mut agent = McpClient::start(&project, "pilot");
    let params = format!(r#""params": {{"id": 1, "data": "{}"}}"#, "x".repeat(49 << 20));
    for line in [
        format!(r#"{{"id": 70, "method": "ping", {params}}}"#),
        format!(r#"{{{params}, "id": 70}}"#),
    ] {
        agent.write_line(&line);
        let refusal = agent.receive();
        assert!(
            refusal["id"] == 70 && refusal["error"]["message"].as_str().unwrap().contains("48 MiB"),
            "{refusal}"
        );
    }
    assert_eq!(agent.ok("list_active_runs", json!({}))["count"], 1);
}
