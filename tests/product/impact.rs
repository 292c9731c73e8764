//! From a change in git to the tests and cases that it touches, and to a run of them.

use std::process::Command;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::support::console::Console;
use crate::support::mcp::McpClient;
use crate::support::project::Project;

/// It takes the files to run, and each file's first line says how its one test ends.
const RUNNER: &str = r#"tests.command = ['sh', '-c', '''[ $# = 0 ] && set -- t/test_*.py
n=0; for f; do n=$((n+1)); echo "$(head -1 $f | cut -c3-) $n - $f"; done; echo 1..$n''', 'sh', '{paths}']"#;
const GUIDE: &str = "# Shop\n## Paying\nBy card.\n## Shipping\nBy post.\n";

fn git(project: &Project, line: &str) {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=T", "-c", "user.email=t@example.com"]).args(line.split(' '));
    let output = git.current_dir(project.root()).envs(project.environment()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

fn commit(project: &Project) {
    git(project, "add -A");
    git(project, "commit -qm change");
}

fn repository(files: &[(&str, &str)]) -> Project {
    let project = Project::empty();
    git(&project, "init -qb main");
    files.iter().for_each(|(path, text)| project.write(path, text));
    commit(&project);
    project
}

fn case(id: &str, front_matter: &str) -> String {
    format!("---\nid: {id}\n{front_matter}\n---\n# Case {id}\n## Steps\n1. Go\n")
}

fn shop() -> Project {
    repository(&[
        ("testdeck.toml", RUNNER),
        ("shop/cart.py", "from . import tax\n"),
        ("shop/tax.py", "RATE = 1\n"),
        ("shop/users.py", "NAME = 1\n"),
        ("shop/mail.py", "HOST = 1\n"),
        ("t/test_cart.py", "# ok\nimport shop.cart\n"),
        ("t/test_users.py", "# ok\nimport shop.users\n"),
        ("docs/guide.md", GUIDE),
        ("web/pay/form.css", ""),
        ("test-cases/pay/_suite.toml", "covers = ['web/pay']"),
        ("test-cases/pay/cards/1.md", &case("TC-001", "estimated_duration: 2m\npriority: high")),
        ("test-cases/pay/2.md", &case("TC-002", "estimated_duration: 5m")),
        ("test-cases/misc/3.md", &case("TC-003", "source_refs: docs/guide.md#paying")),
        ("test-cases/misc/4.md", &case("TC-004", "source_refs: docs/guide.md#shipping")),
        ("test-cases/misc/5.md", &case("TC-005", "automated_by: t/test_cart.py::test_a")),
        (
            "test-cases/misc/6.md",
            &case("TC-006", "covers: ['**/*.html']\nautomated_by: t/test_users.py"),
        ),
        ("web/home.html", ""),
    ])
}

/// Each chosen test and case, with its first reason.
fn chosen(impact: &Value) -> Vec<String> {
    let all = ["tests", "cases"].into_iter().flat_map(|list| impact[list].as_array().unwrap());
    let words = |value: &Value| value.as_str().unwrap().to_owned();
    let kept = all.filter(|choice| choice["left_out"] == false);
    kept.map(|choice| format!("{} {}", words(&choice["id"]), words(&choice["reasons"][0]["text"])))
        .collect()
}

#[test]
#[ignore = "needs git and pytest"]
fn a_chosen_file_whose_tests_are_all_skipped_leaves_the_change_open() {
    let test =
        |module: &str, body: &str| format!("import pytest, {module}\ndef test_a(): {body}\n");
    let project = repository(&[
        ("pytest.ini", "[pytest]\npythonpath = .\n"),
        (".gitignore", "__pycache__\n"),
        ("tax.py", "RATE = 1\n"),
        ("mail.py", "HOST = 1\n"),
        ("test_tax.py", &test("tax", "pass")),
        ("test_mail.py", &test("mail", "pytest.skip()")),
    ]);
    project.write("tax.py", "RATE = 2\n");
    project.ok("impact --run");
    project.write("mail.py", "HOST = 2\n");
    let ran = project.run("impact --run");
    assert!(ran.code == 5 && ran.stdout.contains("all skipped"), "{}", ran.stdout);
}

#[test]
#[ignore = "needs git and sh"]
fn the_change_is_the_branch_or_else_the_edits_or_else_the_last_commit() {
    let project = shop();
    assert_eq!(project.run("impact").code, 2);
    project.write("shop/tax.py", "RATE = 2\n");
    project.write("shop/new.py", "A = 1\n");
    let impact = project.json("impact");
    assert_eq!(impact["since"], "since HEAD (not yet committed)");
    let expected = [
        "t/test_cart.py imports shop/tax.py through shop/cart.py",
        "misc/TC-005 is automated by t/test_cart.py",
    ];
    assert_eq!(chosen(&impact), expected);
    assert_eq!(impact["untested"], json!([{"file": "shop/new.py", "why": "no_test"}]));
    assert!(impact["tests"][0]["usual_ms"].is_null());

    commit(&project);
    assert!(project.ok("impact").starts_with("2 files changed since HEAD~1"));

    git(&project, "checkout -qb work");
    git(&project, "mv shop/users.py shop/people.py");
    commit(&project);
    let impact = project.json("impact");
    assert_eq!(impact["since"], "since main");
    assert_eq!(chosen(&impact)[0], "t/test_users.py imports shop/users.py");
    assert_eq!(project.json("-C shop impact mail.py")["untested"][0]["file"], "shop/mail.py");
    assert_eq!(project.run("impact --since=--output=x").code, 2);
}

#[test]
#[ignore = "needs git and sh"]
fn cases_are_chosen_by_what_they_declare() {
    let project = shop();
    project.write("docs/guide.md", GUIDE.replace("By card.\n", ""));
    project.write("web/pay/form.css", "a {}");
    project.write("web/home.html", "<p>");
    project.write("test-cases/misc/7.md", case("TC-007", "covers: wbe/pay"));
    let impact = project.json("impact");
    let expected = [
        "t/test_users.py automates misc/TC-006",
        "misc/TC-007 is new or edited",
        "pay/cards/TC-001 its suite covers web/pay/form.css",
        "misc/TC-006 covers web/home.html",
        "pay/TC-002 its suite covers web/pay/form.css",
        "misc/TC-003 is based on docs/guide.md#paying",
    ];
    assert_eq!(chosen(&impact), expected);
    assert_eq!(impact["untested"], json!([]));
    assert!(impact["notes"][0].as_str().unwrap().contains("`wbe/pay`"));

    project.write("test-cases/pay/_suite.toml", "cover = ['web']");
    assert!(project.run("impact").stderr.contains("_suite.toml"));
}

#[test]
#[ignore = "needs git and sh"]
fn a_budget_names_what_it_leaves_out_and_the_run_has_the_rest() {
    let project = shop();
    project.write("web/pay/form.css", "a {}");
    let ran = project.run("impact --budget 3m --run");
    assert_eq!(ran.code, 5, "{ran:?}");
    assert!(ran.stdout.split("OVER THE BUDGET").nth(1).unwrap().contains("pay/TC-002"), "{ran:?}");
    assert!(ran.stdout.contains("1 case to carry out, 1 case left out by the budget"), "{ran:?}");
    let status = project.ok("run status --json");
    assert!(status.contains("TC-001") && !status.contains("TC-002"), "{status}");
    assert_eq!(project.run("impact --budget soon").code, 2);
}

#[test]
#[ignore = "needs git and sh"]
fn a_run_of_some_tests_claims_no_more_than_ran() {
    let project = shop();
    git(&project, "rm -rq test-cases");
    commit(&project);
    project.write("shop/mail.py", "HOST = 2\n");
    assert_eq!(project.run("impact --run").code, 3);
    project.write("shop/users.py", "NAME = 2\n");
    assert_eq!(project.run("impact --run").code, 5);

    git(&project, "checkout shop/mail.py");
    let ran = project.json("impact --run");
    assert_eq!(ran["executions"][0]["counts"]["total"], 1, "{ran}");
    assert_eq!(ran["executions"][0]["is_partial"], true);
    assert!(project.run("gate").stdout.contains("never its whole suite"));

    project.write("t/test_users.py", "# not ok\nimport shop.users\n");
    assert_eq!(project.run("impact --run").code, 1);
    project.write("requirements.txt", "flask");
    let ran: Value = serde_json::from_str(&project.run("impact --run --json").stdout).unwrap();
    assert_eq!(ran["executions"][0]["counts"]["total"], 2, "{ran}");
}

#[test]
#[ignore = "needs git and sh"]
fn what_failed_beside_a_file_before_is_chosen_with_it_again() {
    let project = shop();
    let report = |inside: &str, verdict: &str| {
        let test =
            format!(r#"<testcase name="a" file="t/test_users.py" time="1.5">{inside}</testcase>"#);
        project.write("../junit.xml", format!("<testsuite>{test}</testsuite>"));
        project.run("results import ../junit.xml");
        git(&project, &format!("tag {verdict}"));
        project.ok(&format!("run start --id TC-003 --build {verdict}"));
        project.run(&format!("run record TC-003 {verdict} --note seen"));
        project.run("run finalize");
    };
    report("", "passed");
    project.write("shop/mail.py", "HOST = 2\n");
    commit(&project);
    report("<failure/>", "failed");

    project.write("shop/mail.py", "HOST = 3\n");
    let impact = project.json("impact");
    let chosen = chosen(&impact);
    assert!(chosen[0].starts_with("t/test_users.py failed at"), "{chosen:?}");
    assert!(chosen[1].starts_with("misc/TC-003 failed at"), "{chosen:?}");
    assert_eq!(impact["tests"][0]["usual_ms"], 1500);
}

#[test]
#[ignore = "needs git and sh"]
fn the_suites_screen_lists_a_change_and_starts_it() {
    let project = shop();
    project.write("shop/tax.py", "RATE = 2\n");
    let mut console = Console::open(&project);
    console.wait_for("misc");
    console.press("c");
    assert!(console.wait_for("1 file changed since HEAD").contains("imports shop/tax.py"));
    console.press("\r");
    console.wait_for("Changed since HEAD");
    console.press("3");
    console.wait_for("1 passed");
    console.quit();
}

#[test]
#[ignore = "needs pytest and pytest-cov"]
fn a_measurement_spares_a_test_only_while_it_holds() {
    let code = "def add(a):\n    return a + 1\n\ndef cut(a):\n    return a - 1\n\ndef idle():\n    return 0\n";
    let project = repository(&[
        ("pytest.ini", ""),
        (".gitignore", "__pycache__"),
        ("sums.py", code),
        ("test_add.py", "import sums\ndef test_add():\n    assert sums.add(1) == 2\n"),
        ("test_cut.py", "import sums\ndef test_cut():\n    assert sums.cut(1) == 0\n"),
    ]);
    let after = |code: &str, from: &str, to: &str| {
        project.write("sums.py", code.replace(from, to));
        chosen(&project.json("impact --since HEAD"))
    };
    assert_eq!(after(code, "a - 1", "a - 2").len(), 2);
    project.write("sums.py", code);
    assert_eq!(project.json("impact --measure")["measured"], 2);
    assert_eq!(project.json("impact --measure")["current"], 2);
    assert_eq!(project.json("results list"), json!([]));

    assert_eq!(after(code, "a - 1", "a - 2"), ["test_cut.py runs cut in sums.py"]);
    assert_eq!(after(code, "a - 1", "a -").len(), 2);
    assert_eq!(after(code, "def idle", "1 / 0\ndef idle").len(), 2);
    assert_eq!(after(code, "return 0", "return 1").len(), 0);
    assert_eq!(project.run("impact --run").code, 3);

    // Since it was measured, `add` has come to call `cut`.
    let code = code.replace("a + 1", "cut(a) + 2");
    project.write("sums.py", &code);
    commit(&project);
    assert_eq!(after(&code, "a - 1", "a - 2").len(), 2);

    // Measuring after a change does not make the change look harmless.
    assert_eq!(after(&code, "+ 2", "+ 1 + 1").len(), 1);
    project.ok("impact --measure");
    assert_eq!(after(&code, "+ 2", "+ 1 + 1"), ["test_add.py runs add in sums.py"]);
}

#[test]
#[ignore = "needs git and sh"]
fn an_agent_gets_the_cases_and_test_files_for_a_run() {
    let project = shop();
    let mut agent = McpClient::start(&project, "agent");
    let changes = json!([{"file": "shop/tax.py", "linesChanged": 3}, "shop/mail.py"]);
    let reply = agent.ok("regression_risk_analyze", json!({ "changes": changes }));
    let expected = json!({"test_ids": ["misc/TC-005"], "test_files": ["t/test_cart.py"]});
    assert_eq!(reply["testingStrategy"], expected);
    assert_eq!(reply["impactAnalysis"]["untested"][0]["file"], "shop/mail.py");
    agent.refused("regression_risk_analyze", json!({"changes": ["../outside.py"]}));
}

#[test]
#[ignore = "needs git and sh"]
fn an_agent_gets_the_changed_lines_that_no_test_ran() {
    let project = shop();
    project.write("shop/tax.py", "RATE = 1\ndef low():\n    return 0\n");
    let mut agent = McpClient::start(&project, "agent");
    let mut uncovered = |arguments: Value| {
        agent.ok("regression_risk_analyze", arguments)["fileRisks"][0]["uncoveredLines"].clone()
    };
    assert_eq!(uncovered(json!({})), Value::Null);

    project.write("../lcov.info", "SF:shop/tax.py\nDA:1,0\nDA:2,1\nDA:3,0\nend_of_record\n");
    project.ok("coverage import ../lcov.info");
    assert_eq!(uncovered(json!({})), json!([3]));
    assert_eq!(uncovered(json!({"changes": ["shop/tax.py"]})), json!([1, 3]));

    let edited = std::fs::File::options().append(true).open(project.root().join("shop/tax.py"));
    edited.unwrap().set_modified(SystemTime::now() + Duration::from_mins(1)).unwrap();
    assert_eq!(uncovered(json!({})), Value::Null);
}

#[test]
#[ignore = "needs git and cargo"]
fn a_broken_rust_test_is_run_wherever_its_crate_keeps_it() {
    let package = |name: &str| format!("[package]\nname = '{name}'\nedition = '2021'\n");
    let root = package("shop")
        + "[dependencies]\nlevy.workspace = true\n[workspace]\nmembers = ['tax', 'notes']\n\
           [workspace.dependencies]\nlevy = { package = 'tax', path = 'tax' }";
    let documented = |name: &str| {
        format!("/// ```\n/// assert_eq!({name}::one(), 1);\n/// ```\npub fn one() -> u8 {{ 1 }}\n")
    };
    let tax = documented("tax")
        + "pub fn two() -> u8 { 2 }\npub fn three() -> u8 { 3 }\n\
           #[path = \"../../shared/round.rs\"] pub mod round;\n#[path = \"checks.rs\"] mod unit;";
    let project = repository(&[
        (".gitignore", "target\nCargo.lock"),
        ("Cargo.toml", &root),
        ("src/lib.rs", "#[test] fn pays() { assert_eq!(levy::two() + levy::round::four(), 6); }"),
        ("tax/Cargo.toml", &package("tax")),
        ("tax/src/lib.rs", &tax),
        ("tax/src/checks.rs", "#[test] fn taxes() { assert_eq!(crate::three(), 3); }"),
        ("shared/round.rs", "pub fn four() -> u8 { 4 }"),
        ("notes/Cargo.toml", &package("notes")),
        ("notes/src/lib.rs", &documented("notes")),
    ]);
    for (file, from, to, code) in [
        ("tax/src/lib.rs", "{ 1 }", "{ 9 }", 1),
        ("tax/src/lib.rs", "{ 2 }", "{ 9 }", 1),
        ("tax/src/lib.rs", "{ 3 }", "{ 9 }", 1),
        ("shared/round.rs", "{ 4 }", "{ 9 }", 1),
        ("notes/src/lib.rs", "{ 1 }", "{ 9 }", 1),
        ("tax/src/lib.rs", "{ 3 }", "{ 1 + 2 }", 0),
    ] {
        project.write(file, project.read(file).replace(from, to));
        let ran = project.run("impact --run");
        assert_eq!(ran.code, code, "{from} in {file}: {ran:?}");
        git(&project, "checkout -q .");
    }
}
