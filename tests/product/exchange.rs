//! Importing and exporting through the real binary.

use serde_json::json;

use crate::support::console::Console;
use crate::support::mcp::McpClient;
use crate::support::project::Project;

const SHEET: &str = "Ref;What;Steps;Owner\nA1;Pay;1. Scan 2. Tap;ana\n";

#[test]
fn a_dry_run_writes_nothing_and_an_import_can_be_run_and_exported() {
    let project = Project::empty();
    project.write("till.csv", SHEET);
    let import = "import till.csv --map title=What --map id=Ref";
    assert_eq!(
        project.json(&format!("{import} --dry-run"))["cases"][0]["steps"][1]["action"],
        "Tap"
    );
    let shown = project.ok(&format!("{import} --dry-run"));
    assert!(shown.contains("2 rows became 1 case") && shown.contains("Owner → custom"), "{shown}");
    assert_eq!(std::fs::read_dir(project.root()).unwrap().count(), 1);

    assert!(project.ok(import).contains("Imported: 1 new; 1 without an expected result."));
    project.ok("validate");
    project.ok("run start till");
    project.ok("run record A1 failed --step 2 --note =2+2");
    let results = project.ok("export --run");
    assert!(
        results.contains("till,A1,,,Pay,medium,failed,,tester (cli)")
            && results.contains(",2,,'=2+2,"),
        "{results}"
    );
    project.ok("export -o all.xlsx");
    assert!(project.ok("import all.xlsx").contains("Imported: 1 unchanged;"));
}

#[test]
fn the_console_previews_an_import_and_asks_again_where_it_is_unclear() {
    let project = Project::empty();
    project.write("my till.csv", b"Ref;What;Steps\nA1;Caf\xe9;1. Scan 2. Tap\n");
    let mut console = Console::open(&project);
    console.press("Imy till.csv\r");
    console.wait_for("name its encoding");
    console.press(" --encoding windows-1252\r");
    assert!(console.wait_for("2 rows became 1 case").contains("Café"));
    assert!(!project.root().join("test-cases").exists());
    console.press("\r\rp");
    console.wait_for("✓ 1");
}

#[test]
fn an_agent_previews_corrects_and_imports_inside_the_project() {
    let project = Project::empty();
    project.write("till.csv", SHEET);
    let mut agent = McpClient::start(&project, "bot");
    let preview = agent.ok("import_cases", json!({"path": "till.csv"})).to_string();
    assert!(preview.contains("Owner") && !project.root().join("test-cases").exists(), "{preview}");

    agent.ok(
        "import_cases",
        json!({"path": "till.csv", "map": {"Owner": "tags"}, "dry_run": false}),
    );
    assert_eq!(project.json("list")["cases"][0]["tags"], json!(["ana"]));

    let elsewhere = Project::empty();
    elsewhere.write("private.csv", SHEET);
    agent.refused("import_cases", json!({"path": elsewhere.root().join("private.csv")}));
}
