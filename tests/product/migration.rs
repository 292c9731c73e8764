//! `testdeck migrate`, and the projects in tests/migration before and after it.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::mcp::McpClient;
use crate::support::project::Project;

const MIGRATE: &str = "migrate --helix new --source";

fn contents(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        let path = entry.path();
        match entry.file_type().unwrap() {
            kind if kind.is_dir() => found.extend(contents(&path)),
            _ => drop(
                found.insert(path.display().to_string(), std::fs::read(&path).unwrap_or_default()),
            ),
        }
    }
    found
}

#[test]
fn a_dry_run_writes_nothing_and_foresees_the_real_one() {
    let project = Project::copy_of("tests/migration");
    let before = contents(project.root());
    let mut foreseen = project.json(&format!("{MIGRATE} specs --dry-run"));
    assert_eq!(contents(project.root()), before);
    foreseen["dry_run"] = false.into();
    assert_eq!(project.json(&format!("{MIGRATE} specs")), foreseen);
    assert!(before.iter().all(|(path, bytes)| std::fs::read(path).unwrap() == *bytes));
    assert_eq!(
        foreseen["clashes"][0]["sources"],
        json!(["e2e/admin/cart.spec.ts", "e2e/shop/cart.spec.ts"])
    );
    assert!(project.read("new/MIGRATION-REPORT.md").contains("tests-examples/unused.spec.ts"));
}

#[test]
fn without_a_terminal_a_conflict_is_refused_by_name() {
    let project = Project::copy_of("tests/migration");
    project.write("new/src/pages/cart.page.js", "// mine");
    let refused = project.run(&format!("{MIGRATE} cucumber"));
    assert!(refused.code == 2 && refused.stderr.contains("src/pages/cart.page.js"), "{refused:?}");
    assert_eq!(contents(&project.root().join("new")).len(), 1);
}

#[test]
fn the_tool_stays_in_the_project() {
    let project = Project::copy_of("tests/migration");
    let mut agent = McpClient::start(&project, "bot");
    let outside = json!({"source": "specs", "helix": "../elsewhere"});
    assert_eq!(agent.refused("migrate_project", outside), "NOT_ALLOWED");
    let done = agent.ok(
        "migrate_project",
        json!({"source": "cucumber", "helix": "new", "integration": "jira"}),
    );
    assert_eq!((&done["locators_hoisted"], &done["next_offset"]), (&json!(3), &Value::Null));
    assert!(project.read("new/.mcp.json").contains("author"));
    let variables = project.read("new/.env.example");
    assert!(variables.contains("JIRA_EMAIL=") && !variables.contains("ADO_"), "{variables}");
}

/// With the packages above both folders, where Node finds them.
fn installed() -> Project {
    let project = Project::copy_of("tests/migration");
    let modules = std::env::var("TESTDECK_TEST_NODE_MODULES").expect("see .ci/run");
    std::os::unix::fs::symlink(modules, project.root().join("node_modules")).unwrap();
    project
}

fn with_browser(mut command: Command, folder: &Path) -> (Option<i32>, String) {
    let path = std::env::var_os("PATH").unwrap();
    let chromium = std::env::split_paths(&path)
        .map(|folder| folder.join("chromium"))
        .find(|path| path.exists());
    let output = command.current_dir(folder).env("CHROME_BIN", chromium.unwrap()).output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    (output.status.code(), text(&output.stdout) + &text(&output.stderr))
}

#[track_caller]
fn npm(project: &Project, folder: &str, line: &str, code: i32) -> String {
    let mut command = Command::new("npm");
    command.args(line.split(' '));
    let (exit, output) = with_browser(command, &project.root().join(folder));
    assert_eq!(exit, Some(code), "{output}");
    output
}

/// The titles, without their files and times.
fn passed(output: &str) -> Vec<&str> {
    let lines = output.lines().filter(|line| line.contains('✓'));
    let mut titles = Vec::from_iter(
        lines.filter_map(|line| Some(line.rsplit_once('›')?.1.rsplit_once('(')?.0.trim())),
    );
    titles.sort_unstable();
    titles
}

#[test]
#[ignore = "needs Node and Chromium"]
fn migrated_specs_pass_as_before_and_heal_into_their_locator_file() {
    let project = installed();
    let before = npm(&project, "specs", "test -- --reporter=list", 0);
    let report = project.json(&format!("{MIGRATE} specs --features=vrt"));
    assert!(report["locators_hoisted"].as_u64() > Some(15), "{report}");
    let after = npm(&project, "new", "test -- --reporter=list", 0);
    assert_eq!((passed(&after), passed(&after).len()), (passed(&before), 4));
    let admin = npm(&project, "new", "run test:admin -- --reporter=list", 0);
    assert_eq!(passed(&admin), ["finds each kind of thing"]);
    npm(&project, "new", "run typecheck", 0);

    let heal = |code| {
        let command = project.command("heal exec -- npx playwright test -g pays");
        let (exit, output) = with_browser(command, &project.root().join("new"));
        assert_eq!(exit, Some(code), "{output}");
    };
    heal(0);
    project.write(
        "new/site/shop.html",
        project.read("new/site/shop.html").replace("pay-btn", "submit-order"),
    );
    heal(5);
    let suggestion = &project.json("-C new heal list")["suggestions"][0];
    assert_eq!(suggestion["file"], "src/locators/cart.locators.ts", "{suggestion}");
}

#[test]
#[ignore = "needs Node and Chromium"]
fn migrated_features_pass_as_before_and_gain_visual_checks() {
    let project = installed();
    let summary = "2 scenarios (2 passed)\n6 steps (6 passed)";
    assert!(npm(&project, "cucumber", "test", 0).contains(summary));
    project.ok(&format!("{MIGRATE} cucumber --features vrt"));
    assert!(npm(&project, "new", "test", 0).contains(summary));

    let feature =
        "Feature: F\nScenario: S\nGiven the cart\nThen the page looks like the baseline \"a/b\"\n";
    project.write("new/src/test/features/cart.feature", feature);
    assert!(npm(&project, "new", "run vrt:test", 1).contains("has no baseline"));
    npm(&project, "new", "run vrt:baseline", 0);
    npm(&project, "new", "run vrt:test", 0);
    project.write(
        "new/site/shop.html",
        project.read("new/site/shop.html") + "<style>h1{background:red}</style>",
    );
    assert!(npm(&project, "new", "run vrt:test", 1).contains("differs in"));
    assert!(project.read("new/test-results/vrt/a%2Fb.html").contains("Baseline"));
}
