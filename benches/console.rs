//! The release binary in a pseudo-terminal, with 10,000 cases. `cargo bench` runs it, on Linux.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[expect(dead_code, reason = "the tests use more of it")]
#[path = "../tests/product/support/mod.rs"]
mod support;
mod timing;

use std::time::{Duration, Instant};

use serde_json::json;
use support::console::Console;
use support::mcp::McpClient;
use support::project::Project;
use timing::{report, timed};

const SUITES: usize = 20;
const CASES: usize = 10_000;
const SAMPLES: usize = 500;
const STARTS: usize = 20;
/// Between keys, as from a key that is held down.
const KEY_GAP: Duration = Duration::from_millis(30);
const IDLE: Duration = Duration::from_secs(10);

fn project() -> Project {
    let project = Project::empty();
    let words = ["cart", "coupon", "refund", "address", "invoice", "password", "search", "basket"];
    for n in 0..CASES {
        let a = words[n % 8];
        let b = words[n / 8 % 8];
        let steps: String =
            (1..=5).map(|s| format!("{s}. Open the {a} page and check {b} {s}\n")).collect();
        let case = format!(
            "---\nid: TC-{n:05}\npriority: medium\ntags: [{a}, {b}]\n---\n# Check the {a} against \
             the {b}, variant {n}\n## Preconditions\nA signed-in customer\n## Steps\n{steps}\
             ## Expected Result\nThe {a} and the {b} agree, and nothing else changes\n"
        );
        project.write(&format!("test-cases/suite-{:02}/{n}.md", n % SUITES), case);
    }
    project
}

/// `next` gives a key, and the text that only the frame after it shows.
fn keys(name: &str, console: &mut Console, next: impl Fn(usize) -> (String, String)) {
    let sample = |n| {
        let (key, shown) = next(n);
        std::thread::sleep(KEY_GAP);
        timed(|| {
            console.press(&key);
            console.wait_for(&shown);
        })
    };
    report(name, (1..=SAMPLES).map(sample).collect());
}

fn first_frames(name: &str, project: &Project, shown: &str) {
    let sample = |_| {
        let start = Instant::now();
        let console = Console::open(project);
        console.wait_for(shown);
        let time = start.elapsed();
        console.quit();
        time
    };
    report(name, (0..STARTS).map(sample).collect());
}

fn process_file(console: &Console, name: &str) -> String {
    std::fs::read_to_string(format!("/proc/{}/{name}", console.pid().as_raw_nonzero())).unwrap()
}

fn memory(name: &str, console: &Console) {
    timing::memory(name, console.pid().as_raw_nonzero().get() as u32);
}

fn idle(name: &str, console: &Console) {
    let reading = || {
        let stat = process_file(console, "stat");
        let ticks = stat.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<u32>().unwrap());
        (console.wait("a frame", |display| Some(display.frames())), ticks.sum::<u32>())
    };
    std::thread::sleep(Duration::from_secs(1));
    let before = reading();
    std::thread::sleep(IDLE);
    let (frames, ticks) = reading();
    // Linux counts processor time in hundredths of a second.
    let percent = f64::from(ticks - before.1) / IDLE.as_secs_f64();
    println!("{name:<44} {} frames in {IDLE:?}, {percent:.1}% of a core", frames - before.0);
}

fn main() {
    let project = project();
    report("first indexing", vec![timed(|| drop(project.ok("list --suites")))]);
    first_frames("first frame, on Suites", &project, "all 10000 cases");

    let mut console = Console::open(&project);
    console.wait_for("all 10000 cases");
    idle("idle, on Suites", &console);
    console.press("\t");
    keys("key to frame, moving through cases", &mut console, |n| {
        ("j".into(), format!(" {}/10000", n + 1))
    });
    console.press("/");
    let query = "refund coupon 12";
    keys("key to frame, searching", &mut console, |n| match n % (query.len() + 1) {
        0 => ("\x15".into(), "╭ Cases".into()),
        typed => (query[typed - 1..typed].into(), format!("╭ /{} ─", &query[..typed])),
    });
    memory("memory, browsing", &console);
    console.press("\x15\r");
    let start = timed(|| {
        console.press("\r");
        console.wait_for("0/10000");
    });
    report("starting a run of all cases", vec![start]);
    memory("memory, after starting it", &console);
    console.quit();

    first_frames("first frame, in that run", &project, "A signed-in customer");
    let mut console = Console::open(&project);
    console.wait_for("0/10000");
    idle("idle, with the case's timer running", &console);
    keys("key to frame, a verdict", &mut console, |n| ("p".into(), format!("✓ {n} ")));
    let mut agent = McpClient::start(&project, "pilot");
    let verdict = |n| {
        let handle = agent.ok("claim_test_case", json!({}))["test_handle"].clone();
        std::thread::sleep(KEY_GAP);
        let time = timed(|| {
            agent.begin("advance_test_case", json!({"test_handle": handle, "status": "PASSED"}));
            console.wait_for(&format!("◆ {n} "));
        });
        agent.finish();
        time
    };
    report("an agent's call to its verdict on screen", (1..=SAMPLES).map(verdict).collect());
    keys("key to frame, a verdict beside that agent", &mut console, |n| {
        ("p".into(), format!("✓ {} ", 2 * SAMPLES + n))
    });
    console.press("P");
    idle("idle, in a paused run beside an agent", &console);
    memory("memory, in that run", &console);
    console.quit();
}
