//! A server that is restored or newer, rows that cannot be read, and clocks that are hours apart.

use super::*;
use crate::support::mcp::McpClient;

fn passed(project: &Project) -> Value {
    project.json("run status")["totals"]["passed"].clone()
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_server_that_was_restored_is_refilled_even_after_others_have_written_past_the_loss() {
    let (postgres, ana, ben) = two_in_a_run();
    ben.ok("team sync");
    let backup = postgres.dump();
    ana.write("shot.png", b"\x89PNG\r\n\x1a\n picture");
    let mut agent = McpClient::start(&ana, "bot");
    agent.ok("claim_test_case", json!({}));
    agent.ok(
        "advance_test_case",
        json!({"status": "FAILED", "notes": "no", "screenshot_paths": ["shot.png"]}),
    );
    agent.close();
    import_results(&ana, "1", true);

    postgres.sql(&backup);
    for case in 2..=CASES {
        ben.ok(&format!("run record TC-{case:04} passed -n fine --bug B-1"));
    }
    ana.ok("team sync");
    assert_eq!(passed(&ana), 3);
    let ci = machine("ci", &postgres.url("lead"), CASES);
    assert_eq!(ci.json("run audit"), ana.json("run audit"));
    assert_eq!(gate(&ci, "1"), gate(&ana, "1"));

    // Any one machine that has the history can refill an empty server, and the files follow.
    postgres.sql("DROP SCHEMA testdeck CASCADE");
    ci.ok("team sync");
    ana.ok("team sync");
    let newcomer = machine("cy", &postgres.url("lead"), CASES);
    assert_eq!(gate(&newcomer, "1"), gate(&ana, "1"));
    newcomer.ok("run export");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_newer_testdeck_stops_an_older_one_at_its_first_record() {
    let (postgres, ana, ben) = two_in_a_run();
    pass_all(&ana);
    ana.ok("run record TC-0001 failed --retest -n late");
    postgres.sql("UPDATE testdeck.records SET format = 2 WHERE kind = 'retest_queued.v1'");

    let refused = ben.run("team sync");
    assert!(refused.code == 4 && refused.stderr.contains("upgrade"), "{refused:?}");
    assert_eq!(passed(&ben), CASES);
    assert_eq!(violations(&ben, "1"), ["team_server"]);

    postgres.sql("UPDATE testdeck.records SET format = 1");
    assert_eq!(violations(&ben, "1"), ["manual_pass_rate"]);
    postgres.sql("UPDATE testdeck.format SET version = 2");
    assert!(ben.run("doctor").stdout.contains("upgrade"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_malformed_row_is_named_and_set_aside_until_it_is_mended_or_deleted() {
    let (postgres, ana, ben) = two_in_a_run();
    ben.ok("team sync");
    pass_all(&ana);
    import_results(&ana, "1", false);
    let verdict = postgres.sql("SELECT body FROM testdeck.records WHERE position = 2");
    postgres.sql(
        "INSERT INTO testdeck.records (project, position, stream, kind, key, rank, body) VALUES
             ('shop', 7, 'notes', 'x', 'a', NULL, 'not json'), ('shop', 8, 'x', 'x', 'b', NULL, NULL),
             ('shop', 9, 'results', 'scan', 'c', 5, '{\"step\":\"s\",\"at_ms\":1,\"findings\":\"?\"}');
         UPDATE testdeck.records SET body = replace(body, '\"entry\":0', '\"entry\":99') WHERE position = 2",
    );

    for project in [&ben, &machine("ci", &postgres.url("lead"), CASES)] {
        let status = project.run("team sync");
        assert_eq!(
            (status.code, status.stdout.matches("set aside: row").count()),
            (1, 4),
            "{status:?}"
        );
        assert!(status.stdout.contains("row 2 from the role lead: it names a case"), "{status:?}");
        assert_eq!(passed(project), CASES - 1);
        assert!(violations(project, "1").contains(&"team_server".into()));
    }

    postgres.sql(&format!("UPDATE testdeck.records SET body = '{verdict}' WHERE position = 2"));
    assert_eq!(violations(&ben, "1"), ["team_server"]);
    postgres.sql("DELETE FROM testdeck.records WHERE position = 8");
    assert_eq!(ben.run("team sync").stdout.matches("set aside: row").count(), 2);
    postgres.sql("DELETE FROM testdeck.records WHERE position > 6");
    assert_eq!(gate(&ben, "1").0, 0);
}

pub fn with_clock(project: &Project, offset: &str) -> Project {
    let library =
        format!("/usr/lib/{}-linux-gnu/faketime/libfaketimeMT.so.1", std::env::consts::ARCH);
    assert!(std::path::Path::new(&library).exists(), "libfaketime, as .ci/run installs it");
    let project = project.with("LD_PRELOAD", &library).with("FAKETIME", offset);
    project.with("FAKETIME_DONT_FAKE_MONOTONIC", "1")
}

#[test]
#[ignore = "needs PostgreSQL and libfaketime"]
fn clocks_that_are_hours_apart_change_no_order() {
    let (postgres, ana, ben) = two_in_a_run();
    let ahead = with_clock(&ana, "+5h");
    let behind = with_clock(&ben, "-7h");
    assert!(ahead.ok("doctor").contains("off, so the server's is used"));
    pass_all(&ahead);

    import_results(&offline(&ahead, &postgres), "1", false);
    import_results(&behind, "1", true);
    behind.ok("run record TC-0001 failed --retest -n later");
    assert_eq!(violations(&ahead, "1"), ["manual_pass_rate", "pass_rate", "flaky_tests"]);
    assert_eq!(gate(&ahead, "1"), gate(&behind, "1"));

    let spread =
        "SELECT max(abs(extract(epoch FROM received - (body::json ->> 'at')::timestamptz))) < 600
                  FROM testdeck.records WHERE stream != 'results'";
    assert_eq!(postgres.sql(spread), "t");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_machine_that_has_lost_its_database_gets_it_back_in_the_teams_order() {
    let (postgres, ana, ben) = two_in_a_run();
    pass_all(&ana);
    import_results(&ana, "1", false);
    import_results(&ben, "1", true);
    offline(&ben, &postgres).ok("run record TC-0001 failed --retest -n unsent");

    std::fs::remove_dir_all(ben.root().join(".testdeck")).unwrap();
    assert!(violations(&ben, "1").contains(&"lost_history".into()));
    ben.ok("doctor --restore");
    assert_eq!(violations(&ben, "1"), ["manual_pass_rate", "pass_rate", "flaky_tests"]);
    assert_eq!(gate(&ana, "1"), gate(&ben, "1"));
}

#[test]
#[ignore = "needs PostgreSQL and libfaketime"]
fn a_scan_from_a_slow_clock_that_never_met_the_server_is_still_the_newest() {
    let (postgres, ana, ben) = two_in_a_run();
    let scan = |project: &Project, results| {
        let run = json!({"tool": {"driver": {"name": "lint"}}, "results": results});
        project.write("scan.sarif", json!({"version": "2.1.0", "runs": [run]}).to_string());
        project.run("security import scan.sarif --build 1");
    };
    pass_all(&ana);
    scan(&ana, json!([]));
    assert_eq!(gate(&ana, "1").0, 0);

    let slow = with_clock(&ben, "-1h");
    let finding = json!([{"ruleId": "r", "level": "error", "message": {"text": "bad"}}]);
    scan(&offline(&slow, &postgres), finding);
    slow.ok("team sync");
    assert_eq!(gate(&ana, "1").0, 1);
}

/// Passing results of build 1, from the commit that is all this digit.
fn test_commit(project: &Project, digit: &str) {
    project.write("unit.xml", "<testsuite name='s'><testcase name='a'/></testsuite>");
    project.ok(&format!("results import unit.xml --build 1 --commit {}", digit.repeat(40)));
}

fn has_stale_passes(project: &Project) -> bool {
    gate(project, "1").1.to_string().contains("passed before its text or the code changed")
}

#[test]
#[ignore = "needs PostgreSQL and libfaketime"]
fn passes_from_a_fast_clock_that_never_met_the_server_stay_older_than_new_code() {
    let (postgres, ana, ben) = two_in_a_run();
    ana.ok("run cancel");
    test_commit(&ana, "a");
    let fast = with_clock(&ben, "+1h");
    offline(&fast, &postgres).ok("run start bulk --build 1");
    pass_all(&offline(&fast, &postgres));
    fast.ok("team sync");
    assert!(!has_stale_passes(&ana));

    test_commit(&ana, "b");
    let in_two_hours = offline(&with_clock(&ana, "+2h"), &postgres);
    assert!(has_stale_passes(&in_two_hours));

    (1..=CASES).for_each(|case| _ = fast.ok(&format!("run record TC-{case:04} passed --retest")));
    assert!(!has_stale_passes(&ana));
}

#[test]
#[ignore = "needs PostgreSQL and libfaketime"]
fn new_code_from_a_slow_clock_that_never_met_the_server_is_still_newer_than_the_passes() {
    let (postgres, ana, ben) = two_in_a_run();
    test_commit(&ana, "a");
    pass_all(&ana);

    let slow = with_clock(&ben, "-1h");
    test_commit(&offline(&slow, &postgres), "b");
    slow.ok("team sync");
    assert!(has_stale_passes(&ana));
}

#[test]
#[ignore = "needs libfaketime"]
fn a_pass_whose_time_has_yet_to_come_does_not_count_for_new_code() {
    let project = Project::with_cases(CASES);
    test_commit(&project, "a");
    project.ok("run start bulk --build 1");
    pass_all(&with_clock(&project, "+1h"));
    test_commit(&project, "b");
    assert!(has_stale_passes(&project));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_gate_that_is_sent_to_another_database_or_project_does_not_pass() {
    let (postgres, ana, _) = two_in_a_run();
    pass_all(&ana);
    assert_eq!(gate(&ana, "1").0, 0);

    let astray = ana.with("TESTDECK_TEAM_URL", &postgres.url("lead").replace("/qa", "/other"));
    postgres.sql_in("postgres", "CREATE DATABASE other OWNER lead");
    assert_eq!(violations(&astray, "1"), ["team_server"]);
    assert_eq!(gate(&ana, "1").0, 0);

    ana.write("testdeck.toml", "[team]\nproject = \"shpo\"\n");
    assert!(ana.run("team sync").stderr.contains("is shared as shop on"));
    assert_eq!(violations(&ana, "1"), ["team_server"]);
    ana.ok("team sync --full");
    assert_eq!(gate(&ana, "1").0, 0);
}

#[test]
fn an_address_in_the_wrong_place_is_refused_without_its_password() {
    let project = Project::with_cases(1);
    let address = "postgres://lead:S3cr3tPw9@localhost/qa";
    project.write("testdeck.toml", format!("team = \"{address}\"\n"));
    for command in ["team sync".to_owned(), format!("team sync {address}")] {
        let said = project.run(&command).stderr;
        assert!(said.contains("postgres://lead:") && !said.contains("S3cr3t"), "{said}");
    }
}
