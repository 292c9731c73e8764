//! Teammates in the console, and claims between machines.

use std::collections::HashSet;

use super::*;
use crate::support::console::Console;
use crate::support::mcp::McpClient;
use crate::support::postgres::{Condition, Line};

#[test]
#[ignore = "needs PostgreSQL"]
fn two_testers_see_each_other_and_never_get_the_same_case() {
    let postgres = Postgres::start();
    let [ana, ben] = ["ana", "ben"].map(|name| machine(name, &postgres.url("lead"), 9));
    ana.ok("run start bulk");
    let mut hers = Console::open(&ana);
    hers.wait_for("╭ TC-0001");
    while !ben.ok("team status").contains("TC-0001") {}

    // She is on the first case, and the second is kept for her.
    let mut his = Console::open(&ben);
    his.wait_for("● ana");
    his.wait_for("╭ TC-0003");
    hers.wait_for("● ben");
    hers.press("p");
    hers.wait_for("╭ TC-0002");
    assert!(his.wait_for("ana passed TC-0001").contains("╭ TC-0003"));
    his.press("K");
    his.wait_for("ana is on this case");
    his.press("J@");
    his.wait_for("8 left, none assigned; should end about");
    let pane = his.wait_for("with 2 testers");
    let row = pane.lines().find(|line| line.contains("│ ana")).unwrap();
    assert_eq!(
        Vec::from_iter(row.split_whitespace())[1..8],
        ["ana", "1", "0", "0", "0", "0", "TC-0002"]
    );

    let mut agent = McpClient::start(&ben, "bot");
    let taken = agent.ok("claim_test_case", json!({}))["test_id"].as_str().unwrap().to_owned();
    assert!(taken.as_str() > "TC-0005", "{taken} is a tester's");
    hers.wait_for("● ben's bot");
    agent.begin("ask_tester", json!({"question": "Is staging up?", "options": ["yes", "no"]}));
    hers.wait_for("bot asks: Is staging up?");
    hers.press("a2\r");
    assert!(agent.finish().to_string().contains("\"no\""));

    his.press("@");
    his.quit();
    agent.close();
    hers.wait("nobody else", |display| (!display.text().contains("● ben")).then_some(()));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn keys_work_while_the_server_is_frozen_and_the_header_says_so() {
    let (postgres, ana, _) = two_in_a_run();
    let line = Line::to(&postgres, "lead");
    let ben = machine("ben", &line.url, CASES);
    let mut console = Console::open(&ben);
    console.wait_for("1 shows it");
    console.press("1");
    console.wait_for("╭ TC-0001");

    line.set(Condition::Frozen);
    console.press("pp");
    console.wait_for("✓ 2 ");
    console.wait_for("offline · 2 unsent");
    ana.ok("run record TC-0001 failed -n broken");

    line.set(Condition::Open);
    console.wait_for("verdicts on TC-0001 disagree");
    console.wait("it to be online", |display| (!display.text().contains("offline")).then_some(()));
    console.quit();
    let totals = &ana.json("run status")["totals"];
    assert_eq!([&totals["passed"], &totals["conflicts"]], [1, 1]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn agents_on_four_machines_that_race_for_cases_take_each_once() {
    const MANY: usize = 60;
    let postgres = Postgres::start();
    let machines = ["a", "b", "c", "d"].map(|name| machine(name, &postgres.url("lead"), MANY));
    machines[0].ok("run start bulk");

    let work = |project: &Project| {
        let mut agent = McpClient::start(project, "bot");
        let mut taken = Vec::new();
        while let Some(id) = agent.call("claim_test_case", json!({}))["test_id"].as_str() {
            taken.push(id.to_owned());
            agent.ok("advance_test_case", json!({"status": "PASSED"}));
        }
        agent.close();
        taken
    };
    let taken: Vec<_> = std::thread::scope(|scope| {
        let agents = machines.each_ref().map(|project| scope.spawn(move || work(project)));
        agents.into_iter().flat_map(|agent| agent.join().unwrap()).collect()
    });
    assert_eq!((taken.len(), HashSet::<&String>::from_iter(&taken).len()), (MANY, MANY));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_tester_who_joins_later_begins_on_a_case_that_is_free_by_then() {
    let postgres = Postgres::start();
    let [ana, ben] = ["ana", "ben"].map(|name| machine(name, &postgres.url("lead"), 9));
    let mut his = Console::open(&ben);
    his.wait_for("Suites");
    ana.ok("run start bulk");
    his.wait_for("1 shows it");
    let mut hers = Console::open(&ana);
    hers.wait_for("╭ TC-0001");
    hers.press("p");
    his.wait_for("● ana");
    while !ben.ok("team status").contains("TC-0002") {}
    std::thread::sleep(std::time::Duration::from_millis(500));
    his.press("1");
    his.wait_for("╭ TC-0004");
}
