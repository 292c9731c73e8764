use serde_json::{Value, json};

use crate::support::project::Project;

/// The exit code and error code of a command that must be refused.
fn refusal(project: &Project, line: &str) -> (i32, String) {
    let finished = project.run(&format!("{line} --json"));
    assert_eq!(finished.stdout, "");
    let error: Value = serde_json::from_str(&finished.stderr).unwrap();
    (finished.code, error["error"]["code"].as_str().unwrap().into())
}

fn column(rows: &Value, field: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

#[test]
fn reading_leaves_nothing_in_a_folder_that_is_no_project() {
    let project = Project::empty();
    for line in ["list", "validate", "run list", "run status"] {
        assert_eq!(refusal(&project, line), (2, "TESTS_DIR_NOT_FOUND".into()));
    }
    assert_eq!(std::fs::read_dir(project.root()).unwrap().count(), 0);
}

#[test]
fn init_makes_a_project_once() {
    let project = Project::empty();
    let files = &project.json("init --agent claude")["files"];
    assert_eq!(
        column(files, "path"),
        json!(["testdeck.toml", "test-cases/", ".mcp.json", ".claude/skills/testdeck/SKILL.md"])
    );
    project.write("testdeck.toml", "# mine");
    let files = &project.json("init --agent claude")["files"];
    assert_eq!(column(files, "change"), json!(["unchanged", "unchanged", "unchanged"]));
    assert_eq!(project.read("testdeck.toml"), "# mine");
    assert_eq!(project.ok("validate"), "0 files, 0 errors, 0 warnings\n");
}

#[test]
fn list_filters_and_searches_from_any_folder() {
    let project = Project::shop();
    assert_eq!(
        project.ok("-C docs list account --tag smoke"),
        "CASE            PRIORITY  STEPS  TITLE\n\
         account/TC-200  high      4      Create an account\n\
         account/TC-201  high      4      Sign in and out\n"
    );
    assert_eq!(column(&project.json("list -s cupon")["cases"], "title"), json!(["Apply a coupon"]));
    assert_eq!(column(&project.json("list --suites")["suites"], "case_count"), json!([5, 10, 4]));
    assert_eq!(project.json("list --selections")["selections"][0]["case_count"], 5);
    assert_eq!(refusal(&project, "list chekout"), (2, "SUITE_NOT_FOUND".into()));
}

#[test]
fn validate_fails_on_errors_and_names_file_line_and_remedy() {
    let project = Project::shop();
    assert_eq!(project.ok("validate --strict"), "19 files, 0 errors, 0 warnings\n");
    project.write("test-cases/search/new.md", "---\ntags: a\n---\n# New");
    let finished = project.run("validate search");
    assert_eq!(finished.code, 1);
    assert_eq!(
        finished.stdout,
        "error: test-cases/search/new.md:1: the case has no id; add `id: TC-001`\n\
         5 files, 1 error, 0 warnings\n"
    );
    assert!(project.run("list").stderr.starts_with("left out: test-cases/search/new.md:1"));
}

#[test]
fn validate_finds_a_suites_broken_settings_and_what_covers_nothing() {
    let project = Project::shop();
    project.write("src/pay/card.js", "");
    let settings = "test-cases/search/_suite.toml";
    project.write(settings, "covers = ['src/pay', 'src/**/*.js']");
    assert_eq!(project.ok("validate --strict"), "19 files, 0 errors, 0 warnings\n");

    let findings = || {
        let finished = project.run("validate search --json");
        assert_eq!(finished.code, 1);
        let validation: Value = serde_json::from_str(&finished.stdout).unwrap();
        assert_eq!(validation["is_valid"], false);
        ["code", "path", "line"].map(|field| column(&validation["findings"], field))
    };
    project.write(settings, "covers = [\n'src/pay',\n'src/**/*.ts']");
    assert_eq!(findings(), [json!(["UNMATCHED_COVERS"]), json!([settings]), json!([3])]);
    project.write(settings, "\ncover = ['src/pay']");
    assert_eq!(findings(), [json!(["INVALID_SUITE_SETTINGS"]), json!([settings]), json!([2])]);

    project.write(settings, "");
    let case = "test-cases/search/new.md";
    project.write(
        case,
        "---\nid: TC-900\ncovers: scr/pay\n---\n# New\n## Steps\n1. Go\n## Expected Result\nGone",
    );
    assert_eq!(findings(), [json!(["UNMATCHED_COVERS"]), json!([case]), json!([3])]);
}

#[test]
fn a_failure_blocks_dependents_until_a_retest_passes() {
    let project = Project::shop();
    assert_eq!(project.json("run start checkout --id TC-106")["totals"]["total"], 3);
    assert_eq!(project.run("run status --check").code, 3);
    let failed = project.json("run record TC-100 failed --step 3 --note 'No brand' --bug SHOP-1");
    assert_eq!(column(&failed["cases"], "status"), json!(["Failed", "Blocked", "Blocked"]));
    assert_eq!(failed["cases"][0]["recorded_by"], json!({"kind": "cli", "name": "tester"}));
    assert_eq!(project.run("run status --check").code, 1);

    project.ok("run pause");
    assert_eq!(refusal(&project, "run record TC-100 passed --retest").1, "INVALID_TRANSITION");
    project.ok("run resume");
    for case in ["TC-100 --retest", "TC-105", "checkout/tc-106"] {
        project.ok(&format!("run record {case} passed"));
    }
    assert_eq!(column(&project.json("run status --check")["cases"], "attempt"), json!([2, 1, 1]));
}

#[test]
fn rows_and_configurations_have_addresses_and_assignees() {
    let project = Project::shop();
    project.ok("run start --id TC-107,TC-300 --config firefox,safari");
    assert_eq!(refusal(&project, "run record TC-107 passed"), (2, "AMBIGUOUS_ID".into()));
    assert_eq!(project.json("run record 'TC-107#2@safari' passed")["totals"]["pending"], 5);
    project.ok("run assign TC-107@firefox search --to tester");
    assert_eq!(project.json("run status --mine")["cases"].as_array().unwrap().len(), 4);
    assert_eq!(refusal(&project, "run assign TC-9 --to tester").1, "TEST_NOT_FOUND");
}

#[test]
fn exit_codes_tell_bad_input_from_no_tests() {
    let project = Project::shop();
    assert_eq!(refusal(&project, "run start checkout --tag none"), (3, "NO_TESTS_MATCH".into()));
    assert_eq!(refusal(&project, "run start --priority urgent"), (2, "INVALID_PARAMS".into()));
    assert_eq!(project.run("run start --selection smoke --tag smoke").code, 2);
    assert_eq!(project.json("run list"), json!({"runs": []}));
    project.write(".testdeck/testdeck.db", "damaged".repeat(999));
    assert_eq!(refusal(&project, "list"), (4, "DATABASE_ERROR".into()));
}

#[test]
fn control_sequences_never_reach_the_terminal() {
    let project = Project::empty();
    let title = "a\x1b[2Jb\u{9b}c";
    project.write("test-cases/s/a.md", format!("---\nid: TC-001\n---\n# {title}"));
    project.ok("run start s");
    for line in ["list", "list --json", "run status", "run status --json", "list x\x1b"] {
        let finished = project.run(line);
        assert!(!(finished.stdout + &finished.stderr).contains(['\x1b', '\u{9b}']), "{line}");
    }
    assert_eq!(project.json("list")["cases"][0]["title"], title);
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let project = Project::shop();
    for line in ["list --json", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = project.command(line).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
    }
}
