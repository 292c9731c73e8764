//! A team on one PostgreSQL on loopback, with the release binary. An argument names the only part
//! to run: `live`, `crowd` or `history`.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[expect(dead_code, reason = "the tests use more of it")]
#[path = "../tests/product/support/mod.rs"]
mod support;
mod timing;

use std::sync::Mutex;
use std::time::{Duration, Instant};

use rustix::process::Signal;
use serde_json::json;
use support::console::Console;
use support::mcp::McpClient;
use support::postgres::Postgres;
use support::project::Project;
use timing::{memory, report, timed};

const CASES: usize = 10_000;
const SAMPLES: usize = 300;
const KEY_GAP: Duration = Duration::from_millis(30);
const MACHINES: usize = 30;
const SECONDS: usize = 40;
/// Each past run has a start, a verdict on each case, and an end.
const CASES_IN_PAST_RUN: usize = 998;
const PAST_RUNS: usize = 1000;

/// Only whoever starts a run needs the case files.
fn machine(name: &str, postgres: &Postgres, cases: usize) -> Project {
    let project = Project::with_cases(cases).with("TESTDECK_USER", name);
    project.write("testdeck.toml", "[team]\nproject = \"shop\"\n");
    project.with("TESTDECK_TEAM_URL", &postgres.url("lead"))
}

fn open_run(project: &Project) -> Console {
    project.ok("team sync");
    let console = Console::open(project);
    console.wait_for("Queue");
    console
}

/// The number of passes that the header shows.
fn passes(console: &Console) -> usize {
    let header = console.wait("a frame", |display| display.screen().rows(0, 100).nth(1));
    let count = header.split_once("✓ ").and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
    count.unwrap_or(0)
}

/// From a key in one console to its verdict in `watched`, or else in that console.
fn verdicts(name: &str, console: &mut Console, watched: Option<&Console>, gap: Duration) {
    std::thread::sleep(Duration::from_millis(300));
    let before = passes(console);
    let sample = |n| {
        std::thread::sleep(gap);
        timed(|| {
            console.press("p");
            watched.unwrap_or(console).wait_for(&format!("✓ {} ", before + n));
        })
    };
    report(name, (1..=SAMPLES).map(sample).collect());
}

fn live() {
    let postgres = Postgres::start();
    let ana = machine("ana", &postgres, CASES);
    let ben = machine("ben", &postgres, 0);
    report("starting and sending 10,000 cases", vec![timed(|| drop(ana.ok("run start bulk")))]);
    let mut hers = open_run(&ana);
    let his = open_run(&ben);
    hers.wait_for("● ben");

    verdicts("a verdict on a teammate's screen", &mut hers, Some(&his), 2 * KEY_GAP);
    verdicts("key to frame, server up", &mut hers, None, KEY_GAP);
    postgres.signal(Signal::STOP);
    verdicts("key to frame, server frozen", &mut hers, None, KEY_GAP);
    hers.wait_for("offline");
    postgres.signal(Signal::CONT);
    let caught_up = timed(|| drop(his.wait_for(&format!("✓ {} ", 3 * SAMPLES))));
    report("catching up after that", vec![caught_up]);
    memory("memory of a console", hers.pid().as_raw_nonzero().get() as u32);
}

/// A verdict has reached a console once that shows as many passes as had been pressed with it.
fn crowd() {
    let postgres = Postgres::start();
    machine("lead", &postgres, CASES).ok("run start bulk");
    let machines = Vec::from_iter((0..MACHINES).map(|n| machine(&format!("t{n}"), &postgres, 0)));
    let consoles = machines.iter().map(|project| {
        let console = open_run(project);
        // People do not all sit down in the same instant.
        std::thread::sleep(Duration::from_millis(300));
        Mutex::new(console)
    });
    let consoles = Vec::from_iter(consoles);

    let total = MACHINES * SECONDS;
    let began = Instant::now();
    let mut pressed = Vec::new();
    let mut shown = vec![Vec::new(); MACHINES];
    while shown.iter().any(|times| times.len() < total)
        && began.elapsed().as_secs() < 2 * SECONDS as u64
    {
        let due = began.elapsed().as_secs_f64() * MACHINES as f64;
        while pressed.len() < total.min(due as usize + 1) {
            consoles[pressed.len() % MACHINES].lock().unwrap().press("p");
            pressed.push(Instant::now());
        }
        for (console, times) in consoles.iter().zip(&mut shown) {
            let count = passes(&console.lock().unwrap());
            times.resize(count.max(times.len()), Instant::now());
        }
        std::thread::sleep(Duration::from_millis(10));
    }

    let everywhere = shown.iter().map(Vec::len).min().unwrap();
    let lag = |n: usize| shown.iter().map(|times| times[n] - pressed[n]).max().unwrap();
    let lags = Vec::from_iter((0..everywhere).map(lag));
    println!(
        "{everywhere} of {total} keys passed a case of their own; the slowest took {:?}",
        lags.iter().max().unwrap()
    );
    report("a verdict on all 30 screens", lags);
}

/// Records one run with the real binary, and has the server repeat it under new ids.
fn record_past_run(postgres: &Postgres) -> Project {
    let lead = machine("lead", postgres, CASES_IN_PAST_RUN);
    lead.ok("run start bulk --build old");
    let mut agent = McpClient::start(&lead, "pilot");
    for _ in 0..CASES_IN_PAST_RUN {
        let handle = agent.ok("claim_test_case", json!({}))["test_handle"].clone();
        agent.ok("advance_test_case", json!({"test_handle": handle, "status": "PASSED"}));
    }
    agent.close();
    lead.ok("run cancel");
    postgres.sql("DELETE FROM testdeck.records WHERE kind = 'case_begun.v1'");
    lead
}

fn repeat_past_run(postgres: &Postgres) {
    postgres.sql(&format!(
        "CREATE TEMP TABLE first AS SELECT row_number() OVER (ORDER BY position) AS place, *
             FROM testdeck.records WHERE stream = (SELECT stream FROM testdeck.records WHERE position = 1);
         INSERT INTO testdeck.records (project, position, stream, kind, key, body)
         SELECT project, head + (copy - 1) * 1000 + place, run, kind, id,
             replace(replace(body, first.key, id), stream, run)
         FROM (SELECT max(position) AS head FROM testdeck.records) AS head,
             generate_series(2, {PAST_RUNS}) AS copies (number), LATERAL (SELECT number - 1 AS copy) AS copy, first,
             LATERAL (SELECT md5(copy || stream)::uuid::text AS run, md5(copy || key)::uuid::text AS id) AS ids
         ORDER BY 2;
         ANALYZE testdeck.records"
    ));
}

fn one_more_event(name: &str, writer: &Project, reader: &Project) {
    let mut hers = open_run(writer);
    let his = open_run(reader);
    hers.wait_for("● ben");
    verdicts(name, &mut hers, Some(&his), 2 * KEY_GAP);
}

fn history() {
    let postgres = Postgres::start();
    let _lead = record_past_run(&postgres);
    let ana = machine("ana", &postgres, CASES_IN_PAST_RUN);
    ana.ok("run start bulk --build now");
    one_more_event("one more event, at 1,000", &ana, &machine("ben", &postgres, 0));
    repeat_past_run(&postgres);
    println!("{} events", postgres.sql("SELECT count(*) FROM testdeck.records"));
    println!(
        "{} on the server",
        postgres.sql("SELECT pg_size_pretty(pg_total_relation_size('testdeck.records'))")
    );
    postgres.sql("CHECKPOINT");

    let ben = machine("ben", &postgres, 0);
    let began = Instant::now();
    let mut console = Console::open(&ben);
    console.wait_for("1 shows it");
    console.press("1");
    console.wait_for("Queue");
    report("joining: the run under way on screen", vec![began.elapsed()]);
    verdicts("key to frame, while joining", &mut console, None, KEY_GAP);
    while console.wait("a frame", |display| Some(display.text().contains("fetching"))) {
        std::thread::sleep(Duration::from_millis(100));
    }
    report("joining: the whole history", vec![began.elapsed()]);
    memory("memory, after joining", console.pid().as_raw_nonzero().get() as u32);
    console.quit();
    assert_eq!(ben.json("run list --limit 2000")["runs"].as_array().unwrap().len(), PAST_RUNS + 1);

    // A copy of the database spares the second machine its own minutes of joining.
    let cy = machine("cy", &postgres, 0).with("XDG_DATA_HOME", "none");
    std::fs::create_dir(cy.root().join(".testdeck")).unwrap();
    std::fs::copy(
        ben.root().join(".testdeck/testdeck.db"),
        cy.root().join(".testdeck/testdeck.db"),
    )
    .unwrap();
    std::process::Command::new("sync").status().unwrap();
    let mut his = open_run(&ben);
    let hers = open_run(&cy);
    his.wait_for("● cy");
    his.press("\t");
    verdicts("one more event, at 1,000,000", &mut his, Some(&hers), 2 * KEY_GAP);
}

fn main() {
    let only = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    for (name, part) in [("live", live as fn()), ("crowd", crowd), ("history", history)] {
        if only.as_ref().is_none_or(|only| only == name) {
            part();
        }
    }
}
