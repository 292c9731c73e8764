//! What was acknowledged outlives its store, and changes to several files are whole.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::console::Console;
use crate::support::mcp::McpClient;
use crate::support::project::{BINARY, Project};

fn state(project: &Project) -> PathBuf {
    project.root().join(".testdeck")
}

fn beside(project: &Project, name: &str) -> PathBuf {
    project.root().with_file_name(name)
}

/// Files and folders, at any depth.
fn entries_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    entries.flat_map(|path| [entries_in(&path), vec![path]].concat()).collect()
}

fn shell(project: &Project, script: &str) {
    let mut shell = Command::new("sh");
    shell.args(["-ec", script]).current_dir(project.root()).envs(project.environment());
    let output = shell.output().unwrap();
    assert!(output.status.success(), "{script}: {output:?}");
}

fn passed(project: &Project) -> Value {
    let report: Value = serde_json::from_str(&project.ok("report --format json")).unwrap();
    report["summary"]["passed"].clone()
}

fn start(project: &Project, arguments: &str) -> String {
    project.ok(&format!("run start {arguments}"))[..8].to_owned()
}

fn pass_next(agent: &mut McpClient) {
    agent.ok("claim_test_case", json!({}));
    agent.ok("advance_test_case", json!({"status": "PASSED"}));
}

fn import_result(project: &Project, body: &str) {
    project.write(
        "unit.xml",
        format!("<testsuite name='s'><testcase name='t'>{body}</testcase></testsuite>"),
    );
    project.run("results import unit.xml --build 1");
}

#[test]
fn an_agent_stands_by_its_verdicts_whatever_replaces_the_database() {
    for mishap in [
        "cp -r .testdeck ../copy; rm -r .testdeck; cp -r ../copy .testdeck",
        "rm -r .testdeck; mv ../earlier .testdeck",
        "mv ../backup.db .testdeck/testdeck.db",
        "rm .testdeck/testdeck.db-wal",
        "rm .testdeck/testdeck.db-shm",
        &format!("rm .testdeck/testdeck.db; '{BINARY}' run list"),
    ] {
        let project = Project::with_cases(4);
        start(&project, "bulk");
        project.ok("doctor --backup ../backup.db");
        shell(&project, "cp -r .testdeck ../earlier");
        let mut agent = McpClient::start(&project, "pilot");
        pass_next(&mut agent);
        shell(&project, mishap);
        pass_next(&mut agent);
        pass_next(&mut agent);
        assert_eq!(passed(&project), 3, "{mishap}");
        assert!(project.run("doctor").stdout.contains("sound"), "{mishap}");
    }
}

#[test]
fn an_agent_refuses_to_record_in_a_project_that_was_moved() {
    let project = Project::with_cases(2);
    start(&project, "bulk");
    let mut agent = McpClient::start(&project, "pilot");
    agent.ok("claim_test_case", json!({}));
    fs::rename(project.root(), beside(&project, "moved")).unwrap();
    let refusal = agent.call("advance_test_case", json!({"status": "PASSED"}));
    assert!(refusal["error"]["message"].as_str().unwrap().contains("is gone"), "{refusal}");
    assert!(!project.root().exists());
}

#[test]
fn a_console_goes_on_once_its_database_is_restored() {
    let project = Project::with_cases(3);
    start(&project, "bulk");
    let mut console = Console::open(&project);
    console.wait_for("0/3");
    project.ok("run record TC-0003 passed");
    console.wait_for("✓ 1");
    fs::remove_dir_all(state(&project)).unwrap();
    console.wait_for("is gone");
    project.ok("doctor --restore");
    project.ok("run record TC-0002 passed");
    console.wait_for("✓ 2");
    console.press("p");
    console.wait_for("✓ 3");
    console.quit();
    assert_eq!(passed(&project), 3);
}

#[test]
fn a_restore_brings_back_an_open_run_its_evidence_results_and_waivers() {
    let project = Project::with_cases(2);
    start(&project, "bulk --build 1");
    import_result(&project, "<failure message='no'/>");
    project.write("lcov.info", "SF:a.js\nDA:1,1\nDA:2,0\nend_of_record\n");
    project.ok("coverage import lcov.info --build 1");
    project.ok("gate --build 1 waive pass_rate --reason known");
    project.write("app.log", "charged twice");
    let mut agent = McpClient::start(&project, "pilot");
    agent.ok("claim_test_case", json!({}));
    let failure = json!({"status": "FAILED", "notes": "no", "screenshot_paths": ["app.log"]});
    agent.ok("advance_test_case", failure);
    drop(agent);
    let asked = ["run audit", "results list --json", "gate --build 1"];
    let before = asked.map(|command| project.run(command).stdout);

    fs::remove_dir_all(state(&project)).unwrap();
    assert!(project.run("run list").stderr.contains("doctor --restore"));
    assert_eq!(project.run("doctor").code, 1);
    let restored = project.json("doctor --restore");
    let counts = ["runs", "evidence_files", "results", "other_events"].map(|name| &restored[name]);
    assert_eq!(counts, [1, 1, 2, 1]);
    assert_eq!(asked.map(|command| project.run(command).stdout), before);
    project.ok("run export --output run.zip");
    assert!(!project.run("run list").stderr.contains("--restore"));
    assert!(project.ok("doctor --restore").starts_with("Nothing"));

    for path in entries_in(&beside(&project, "data")) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn a_late_restore_is_a_union_in_which_the_newer_result_counts() {
    let project = Project::with_cases(1);
    let old = start(&project, "bulk");
    import_result(&project, "");
    fs::remove_dir_all(state(&project)).unwrap();
    let new = start(&project, "bulk");
    import_result(&project, "<failure message='broken since'/>");
    assert!(project.run("run list").stderr.contains("doctor --restore"));

    project.ok("doctor --restore");
    let runs = project.ok("run list");
    assert!(runs.contains(&old) && runs.contains(&new), "{runs}");
    assert!(project.ok("results report --format html").contains("broken since"));
}

#[test]
fn a_project_that_was_renamed_and_then_cleaned_finds_its_copy() {
    let project = Project::with_cases(1);
    let run = start(&project, "bulk");
    shell(&project, "rm -r .testdeck; mv ../project ../renamed; mkdir ../project");
    project.ok("-C ../renamed doctor --restore");
    assert!(project.ok("-C ../renamed run list").contains(&run));
}

#[test]
fn a_removed_worktrees_history_is_restored_in_another_checkout_of_its_repository_only() {
    let project = Project::with_cases(1);
    let commit = "git -c user.name=a -c user.email=a@example.invalid commit -q";
    shell(&project, &format!("cp -r . ../stranger; git init -q; git add .; {commit} -m ours"));
    shell(&project, &format!("cd ../stranger; git init -q; git add .; {commit} -m theirs"));
    shell(&project, "git worktree add -q ../gone; git worktree add -q ../alive");
    let [gone, alive] =
        ["gone", "alive"].map(|tree| start(&project, &format!("bulk -C ../{tree}")));
    shell(&project, "git worktree remove --force ../gone");

    assert!(project.run("run list").stderr.contains("doctor --restore"));
    project.ok("doctor --restore");
    let runs = project.ok("run list");
    assert!(runs.contains(&gone) && !runs.contains(&alive), "{runs}");
    assert!(project.ok("-C ../stranger doctor --restore").starts_with("Nothing"));
}

#[test]
fn an_empty_or_damaged_database_is_noticed_set_aside_and_restored() {
    for content in ["", &"not a database".repeat(400)] {
        let project = Project::with_cases(1);
        start(&project, "bulk");
        project.ok("run record TC-0001 passed");
        project.write(".testdeck/testdeck.db", content);
        let examined = project.run("doctor");
        assert!(examined.code == 1 && examined.stdout.contains("--restore"), "{examined:?}");
        let aside = project.json("doctor --restore")["set_aside"].as_str().unwrap().to_owned();
        assert_eq!(fs::read_to_string(aside).unwrap(), content);
        assert_eq!(passed(&project), 1);
    }
}

#[test]
fn on_a_full_disk_a_backup_leaves_no_file_and_the_doctor_says_why() {
    let project = Project::with_cases(1);
    start(&project, "bulk");
    fs::create_dir(beside(&project, "backups")).unwrap();
    let cramped = format!("trap '' XFSZ; ulimit -f 100; '{BINARY}' doctor");
    shell(&project, &format!("{cramped} --backup ../backups/a.db 2>&1 | grep 'cannot write'"));
    assert!(entries_in(&beside(&project, "backups")).is_empty());
    shell(&project, &format!("{cramped} | grep 'PROBLEM.*full'"));
}

#[test]
fn the_demo_keeps_no_second_copy() {
    let project = Project::empty();
    project.ok("demo . --no-open");
    project.ok("run list");
    assert!(!beside(&project, "data").exists());
}

/// Sends the signal as soon as the command has come so far, unless it has ended by then.
fn interrupt(project: &Project, command: &str, signal: Signal, has_begun: impl Fn() -> bool) {
    let mut child = project.command(command).stdout(Stdio::null()).spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        if has_begun() {
            kill_process(Pid::from_child(&child), signal).unwrap();
            break;
        }
    }
    child.wait().unwrap();
}

#[track_caller]
fn assert_no_strays(folder: &Path) {
    let mut strays = entries_in(folder);
    strays.retain(|path| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.contains("unfinished") || name.starts_with(".tmp")
    });
    assert!(strays.is_empty(), "{strays:?}");
}

#[test]
fn an_interrupted_import_leaves_all_of_its_cases_or_none() {
    for signal in [Signal::INT, Signal::KILL] {
        let project = Project::with_cases(1);
        let rows = String::from_iter((1000..2000).map(|n| format!("TC-{n},Case {n},1. Pay\n")));
        project.write("many.csv", format!("ID,Title,Steps\n{rows}"));
        let suite = project.root().join("test-cases/many");
        interrupt(&project, "import many.csv", signal, || suite.exists());
        if signal == Signal::KILL {
            project.ok("list");
        }
        assert!([0, 1000].contains(&entries_in(&suite).len()));
        assert_no_strays(project.root());
        project.ok("import many.csv");
        assert_eq!(entries_in(&suite).len(), 1000);
    }
}

#[test]
fn a_killed_finalize_leaves_an_open_run_or_all_of_its_reports() {
    let project = Project::with_cases(600);
    let run = start(&project, "bulk");
    let is_writing = || entries_in(&state(&project)).iter().any(|path| path.ends_with("0.new"));
    interrupt(&project, "run finalize --force", Signal::KILL, is_writing);
    assert!(project.ok(&format!("run status {run}")).contains("ompleted"));
    assert_eq!(entries_in(&state(&project).join("reports")).len(), 4);
    assert_no_strays(project.root());
}

#[test]
fn a_killed_migration_is_made_whole_by_the_next_attempt() {
    let project = Project::copy_of("tests/migration/specs");
    (0..500).for_each(|n| project.write(&format!("data/{n}.json"), "{}"));
    let migrate = |helix: &str| format!("migrate --source . --helix ../{helix}");
    project.ok(&migrate("whole"));
    let helix = beside(&project, "killed");
    interrupt(&project, &migrate("killed"), Signal::KILL, || helix.join("data").exists());
    project.ok(&migrate("killed"));
    assert_eq!(entries_in(&helix).len(), entries_in(&beside(&project, "whole")).len());
    assert_no_strays(&helix);
}

#[test]
fn the_gate_does_not_pass_on_a_history_that_has_lost_a_failure() {
    let project = Project::empty();
    project.write("testdeck.toml", "");
    let import = |name: &str, tap: &str| {
        project.write(name, tap);
        project.run(&format!("results import {name} --build 1"));
    };
    import("good.tap", "ok 1 a\n1..1\n");
    shell(&project, "cp -r .testdeck earlier");
    import("bad.tap", "not ok 1 b\n1..1\n");
    shell(&project, "rm -r .testdeck && mv earlier .testdeck");

    let gate = project.run("gate --build 1");
    assert!(gate.code == 1 && gate.stdout.contains("lost_history"), "{gate:?}");
    project.ok("doctor --restore");
    let gate = project.run("gate --build 1");
    assert!(gate.code == 1 && !gate.stdout.contains("lost_history"), "{gate:?}");
}

#[test]
fn a_purge_takes_a_secret_out_of_a_tests_name() {
    let project = Project::empty();
    project.write("testdeck.toml", "");
    project.write(".env", "DB_PASS=Zq31aaaaBBBB");
    project.write("r.tap", "ok 1 login[Zq31aaaaBBBB]\n1..1\n");
    project.ok("results import r.tap");
    project.ok("purge");
    project.write(".env", "DB_PASS=Other123456");
    project.ok("results report -o r.xml");
    assert!(project.read("r.xml").contains("login[[secret:DB_PASS]]"));
}

#[test]
fn a_file_of_the_same_name_does_not_replace_a_deleted_ones_cases() {
    let project = Project::empty();
    project.write("testdeck.toml", "");
    project
        .write("web/cases.csv", "ID,Title,Steps\n1,Login,Open the site\n2,Logout,Use the menu\n");
    project.ok("import web/cases.csv");
    shell(&project, "rm web/cases.csv");
    project.write("app/cases.csv", "ID,Title,Steps\n1,Login,Tap an icon\n2,Logout,Swipe left\n");
    project.ok("import app/cases.csv");
    shell(&project, "grep -rq 'Open the site' test-cases && grep -rq 'Tap an icon' test-cases");
}
