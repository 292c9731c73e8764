//! The Fleet screen, and automated tests in a manual run, in a real terminal.

use serde_json::json;

use super::{processes, scripted, until, until_exists};
use crate::support::console::Console;
use crate::support::mcp::McpClient;
use crate::support::project::Project;

#[test]
fn the_demo_runs_its_suite_and_opens_the_failure_at_its_line() {
    let project = &Project::empty();
    project.ok("demo . --no-open");
    let mut console =
        Console::open_with(project, &[], &[("EDITOR", "sh -c 'echo \"$@\" > .edited' editor")]);
    console.press("3\r");
    console.wait_for("6 passed, 1 failed, 1 skipped");
    let screen = console.wait_for("less 10%");
    let line =
        project.read("tests/checkout.rs").lines().position(|line| line.contains("7200")).unwrap()
            + 1;
    assert!(screen.contains(&format!("checkout.rs:{line}")), "{screen}");
    console.press("o");
    until("the editor", || {
        std::fs::read_to_string(project.root().join(".edited"))
            .ok()
            .filter(|text| text.ends_with('\n'))
    });
    assert_eq!(
        project.read(".edited").trim(),
        format!("+{line} {}/tests/checkout.rs", project.root().display())
    );
    console.press("r");
    console.wait_for("0 passed, 1 failed");

    console.press("1");
    console.wait_for("✓ 1 passed");
    console.press("!");
    console.wait_for("(runner)");
    assert!(
        project
            .ok("run audit")
            .lines()
            .any(|line| line.contains("runner") && line.contains("TC-104"))
    );
    console.quit();
}

#[test]
fn an_agents_job_shows_as_it_runs_and_quitting_asks_only_for_ones_own() {
    let project =
        &scripted(&[("a", "echo 1..9; echo needle; seq 99; echo 'not ok 1 - early'; sleep 600")]);
    let mut console = Console::open(project);
    let mut agent = McpClient::start(project, "claude");
    let job = agent.ok("run_tests", json!({"waitSeconds": 0}));
    console.wait_for("Fleet 1");
    console.press("3");
    console.wait_for("✗ early");
    console.press("/needle\r");
    console.wait_for("│ needle");
    console.press("x");
    assert_eq!(
        agent.ok("task_status", json!({"taskId": job["taskId"], "waitSeconds": 50}))["status"],
        "cancelled"
    );
    drop(agent);

    project.write("t/a", "touch up; sleep 600");
    console.press("\r");
    until_exists(project, "up");
    console.press("q");
    console.wait_for("Jobs are still running");
    console.press("q");
    assert_eq!((console.exit_code(), processes(project)), (0, vec![]));
}
