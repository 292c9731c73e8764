//! The release binary as an MCP server. `TESTDECK_BENCH_PEER` names another server's command, to
//! measure beside it.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[expect(dead_code, reason = "the tests use more of it")]
#[path = "../tests/product/support/mod.rs"]
mod support;
mod timing;

use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::json;
use support::mcp::McpClient;
use support::project::Project;
use timing::{memory, report, timed};

const PROTOCOL: &str = "2025-11-25";
const STARTS: usize = 10;
const SAMPLES: usize = 500;
const AGENTS: usize = 4;

fn server(name: &str, command: impl Fn() -> Command) {
    let start = || {
        let began = Instant::now();
        let mut client = McpClient::connect(command(), "bench", PROTOCOL);
        let bytes = client.request("tools/list", json!({})).to_string().len();
        (began.elapsed(), client, bytes)
    };
    let (_, mut client, bytes) = start();
    println!("{:<44} {bytes} bytes", format!("{name}: tool list"));
    std::thread::sleep(Duration::from_secs(3));
    memory(&format!("{name}: idle"), client.pid());
    let store = |n| {
        let arguments = json!({"key": format!("key-{n}"), "value": {"n": n}, "namespace": "bench"});
        timed(|| {
            let reply = client
                .request("tools/call", json!({"name": "memory_store", "arguments": arguments}));
            assert!(reply["result"].is_object() && reply["result"]["isError"] != true, "{reply}");
        })
    };
    report(&format!("{name}: memory_store"), (0..SAMPLES).map(store).collect());
    // A client ends a server by closing its input. After a kill, the next start would first recover.
    client.close();
    let start_and_end = |_| {
        let (time, client, _) = start();
        client.close();
        time
    };
    report(&format!("{name}: start to tool list"), (0..STARTS).map(start_and_end).collect());
}

fn verdict(agent: &mut McpClient) -> Duration {
    let handle = agent.ok("claim_test_case", json!({}))["test_handle"].clone();
    timed(|| {
        drop(agent.ok("advance_test_case", json!({"test_handle": handle, "status": "PASSED"})))
    })
}

fn verdicts() {
    let project = Project::with_cases(10_000);
    project.ok("run start bulk");
    let bare = rusqlite::Connection::open(project.root().join("bare.db")).unwrap();
    bare.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE t (n)")
        .unwrap();
    let mut agent = McpClient::start(&project, "pilot");
    let commit = || timed(|| assert_eq!(bare.execute("INSERT INTO t VALUES (1)", []), Ok(1)));
    let (ours, theirs) = (0..SAMPLES).map(|_| (verdict(&mut agent), commit())).unzip();
    report("a verdict over MCP", ours);
    report("a bare commit with synchronous=FULL", theirs);

    // The console commits in the background, so a fifth writer stands in for the tester.
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        for _ in 0..AGENTS {
            scope.spawn(|| {
                let mut busy = McpClient::start(&project, "busy");
                let handle = busy.ok("claim_test_case", json!({}))["test_handle"].clone();
                while !is_over.load(Ordering::Relaxed) {
                    busy.ok(
                        "add_test_note",
                        json!({"test_handle": handle, "note": "still looking"}),
                    );
                }
            });
        }
        report(
            "a verdict beside four busy agents",
            (0..SAMPLES).map(|_| verdict(&mut agent)).collect(),
        );
        is_over.store(true, Ordering::Relaxed);
    });
}

fn main() {
    let project = Project::shop();
    server("testdeck", || project.command("mcp"));
    if let Ok(line) = std::env::var("TESTDECK_BENCH_PEER") {
        let words = shell_words::split(&line).unwrap();
        server("peer", || {
            let mut peer = Command::new(&words[0]);
            peer.args(&words[1..]).current_dir(project.root()).envs(project.environment());
            peer.stderr(Stdio::null());
            peer
        });
    }
    verdicts();
}
