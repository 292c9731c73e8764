//! What travels between machines, and that the gate then agrees on all of them.

use super::*;
use crate::support::console::Console;
use crate::support::mcp::McpClient;

#[test]
#[ignore = "needs PostgreSQL"]
fn the_gate_gives_one_answer_on_every_machine() {
    let (postgres, ana, ben) = two_in_a_run();
    let ci = || machine("ci", &postgres.url("lead"), CASES);
    let assert_all = |rules: &[&str]| {
        assert_eq!(violations(&ci(), "1"), rules);
        assert_eq!(gate(&ana, "1"), gate(&ben, "1"));
        assert_eq!(gate(&ana, "1"), gate(&ci(), "1"));
    };
    ana.ok("run assign TC-0002 --to ben");
    assert_eq!(ben.json("run status --mine")["cases"].as_array().unwrap().len(), 1);
    pass_all(&ben);
    assert_all(&[]);

    let builder = ci();
    builder.write("lcov.info", "SF:a.js\nDA:1,1\nDA:2,0\nend_of_record\n");
    builder.ok("coverage import lcov.info --build 1");
    let finding = json!({"level": "error", "ruleId": "sqli", "message": {"text": "bad"}});
    let scan = json!({"runs": [{"tool": {"driver": {"name": "scan"}}, "results": [finding]}]});
    builder.write("scan.sarif", scan.to_string());
    builder.ok("security import scan.sarif --build 1");
    import_results(&builder, "1", true);
    assert_all(&["pass_rate", "coverage", "security_issues"]);

    ana.ok("gate --build 1 waive coverage --reason legacy");
    ben.ok("gate --build 1 waive security_issues --reason false");
    assert_all(&["pass_rate"]);
    ben.ok("gate --build 1 unwaive coverage");
    assert_all(&["pass_rate", "coverage"]);
    assert_eq!(violations(&offline(&ana, &postgres), "1").last().unwrap(), "team_server");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_pass_that_arrives_late_hides_no_failure() {
    let (postgres, ana, ben) = two_in_a_run();
    ben.ok("team sync");
    let away = offline(&ben, &postgres);

    // Ben's results are older than Ana's, and his verdict is newer but knows nothing of hers.
    import_results(&away, "1", false);
    import_results(&ana, "1", true);
    pass_all(&ana);
    ana.ok("run record TC-0001 failed --retest -n broken");
    away.ok("run start --id TC-0001 --build 1");
    let own = away.json("run list")["runs"][0]["id"].as_str().unwrap().to_owned();
    away.ok(&format!("run record TC-0001 passed --run {own}"));

    ben.ok("team sync");
    for project in [&ana, &ben, &machine("ci", &postgres.url("lead"), CASES)] {
        assert_eq!(violations(project, "1"), ["manual_pass_rate", "pass_rate", "flaky_tests"]);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_retest_answers_only_the_failure_that_its_tester_saw() {
    let (postgres, ana, ben) = two_in_a_run();
    ben.ok("team sync");
    ana.ok("run record TC-0001 failed -n one");
    ana.ok("run record TC-0001 passed --retest");
    offline(&ben, &postgres).ok("run record TC-0001 failed -n two");
    ben.ok("team sync");
    assert_eq!(ana.json("run status")["totals"]["conflicts"], 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_failure_that_one_person_keeps_and_another_rejects_stays() {
    let (postgres, ana, ben) = two_in_a_run();
    ben.ok("team sync");
    offline(&ben, &postgres).ok("run record TC-0001 failed -n broken");
    ana.ok("run record TC-0001 passed");
    ben.ok("team sync");
    ana.ok("team sync");
    for (project, key, answer) in [(&ben, "y", "Confirmed"), (&ana, "x", "Rejected")] {
        let mut console = Console::open(&offline(project, &postgres));
        console.wait_for("Queue");
        console.press("Y");
        console.wait_for("take the other");
        console.press(key);
        console.wait_for(answer);
        console.quit();
    }
    ben.ok("team sync");
    assert_eq!(ana.json("run status")["totals"]["failed"], 1);
}

fn noise(length: usize) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(7);
    b"%PDF-1.7 marker-of-the-video "
        .iter()
        .copied()
        .chain((0..length).map(|_| rng.u8(..)))
        .collect()
}

#[test]
#[ignore = "needs PostgreSQL"]
fn large_evidence_comes_when_it_is_needed_and_a_purge_reaches_everyone() {
    let (postgres, ana, ben) = two_in_a_run();
    ben.ok("team sync");
    ana.write("film.pdf", noise(400_000));
    let mut console = Console::open(&ana);
    console.press("nthe words to withdraw\r");
    console.wait_for("the words to withdraw");
    console.press("efilm.pdf\r");
    console.wait_for("attached film.pdf");
    ana.ok("team sync");

    assert!(ben.ok("run audit").contains("the words to withdraw"));
    assert_eq!(ben.stored_files_with("marker-of-the-video"), Vec::<std::path::PathBuf>::new());
    assert!(offline(&ben, &postgres).run("run export").stderr.contains("not on this machine yet"));
    ben.ok("run export");
    ben.ok("report --all");
    assert!(!ben.stored_files_with("marker-of-the-video").is_empty());
    let before_purge = postgres.dump();

    console.press("uu");
    console.wait_for("draft: the words");
    console.quit();
    ana.ok("purge");
    let assert_purged = || {
        let ci = machine("ci", &postgres.url("lead"), CASES);
        for project in [&ana, &ben, &ci] {
            project.ok("team sync");
            for words in ["words to withdraw", "marker-of-the-video"] {
                assert_eq!(project.stored_files_with(words), Vec::<std::path::PathBuf>::new());
            }
        }
        assert!(!postgres.dump().contains("words to withdraw"));
        assert_eq!(postgres.sql("SELECT count(*) FROM testdeck.blobs"), CASES.to_string());
    };
    assert_purged();
    let newcomer = machine("cy", &postgres.url("lead"), CASES);
    newcomer.ok("team sync");
    postgres.sql(&before_purge);
    newcomer.ok("team sync");
    assert!(!postgres.dump().contains("words to withdraw"), "one who never had them purges too");
    assert_purged();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_secret_that_one_machine_learns_of_later_is_purged_on_all() {
    let (postgres, ana, ben) = two_in_a_run();
    ana.write("app.log", "key=open-sesame-42\n");
    let failure = "<testcase name='t'><failure message='401 for open-sesame-42'/></testcase>";
    ana.write("unit.xml", format!("<testsuite name='s'>{failure}</testsuite>"));
    ana.run("results import unit.xml --build 1");
    let mut agent = McpClient::start(&ana, "bot");
    agent.ok("claim_test_case", json!({}));
    agent.ok("post_message", json!({"text": "try open-sesame-42"}));
    let notes = "401 for open-sesame-42";
    agent.ok(
        "advance_test_case",
        json!({"status": "FAILED", "notes": notes, "screenshot_paths": ["app.log"]}),
    );
    agent.close();
    ben.ok("run export");
    assert!(!ben.stored_files_with("sesame").is_empty());

    ana.with("DB_PASSWORD", "open-sesame-42").ok("purge");
    ben.ok("team sync");
    assert_eq!(ben.stored_files_with("sesame"), Vec::<std::path::PathBuf>::new());
    let in_blobs =
        "SELECT count(*) FROM testdeck.blobs WHERE position('sesame'::bytea IN content) > 0";
    assert_eq!((postgres.dump().contains("sesame"), postgres.sql(in_blobs)), (false, "0".into()));
    assert_eq!(gate(&ana, "1"), gate(&ben, "1"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_teammates_approval_settles_a_heal_and_changes_no_file_here() {
    const SPEC: &str =
        "test('pay', async ({ page }) => {\n  await page.locator('#pay').click();\n});\n";
    let (postgres, ana, ben) = two_in_a_run();
    pass_all(&ana);
    let ci = machine("ci", &postgres.url("lead"), CASES);
    for project in [&ana, &ben, &ci] {
        project.write("pay.spec.ts", SPEC);
    }
    ci.write("old.html", "<main><button id='pay' class='primary'>Pay now</button></main>");
    ci.write("new.html", "<main><button id='pay-now' class='primary'>Pay now</button></main>");
    assert_eq!(ci.run("heal check --old old.html --new new.html pay.spec.ts").code, 1);
    assert_eq!(violations(&ben, "1"), ["pending_heals"]);

    let mut console = Console::open(&ana);
    console.press("4");
    console.wait_for("#pay-now");
    console.press("y");
    console.wait_for("Approved");
    ana.ok("team sync");
    assert_ne!(ana.read("pay.spec.ts"), SPEC);
    assert_eq!((gate(&ben, "1").0, ben.read("pay.spec.ts")), (0, SPEC.into()));

    console.press("u");
    console.wait_for("Undid");
    console.quit();
    assert_eq!(violations(&ci, "1"), ["pending_heals"]);
}
