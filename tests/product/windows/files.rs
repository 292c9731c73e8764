//! What is written on Windows is what would be written elsewhere.

use serde_json::json;

use super::{on_windows, statuses};
use crate::support::console::Console;
use crate::support::mcp::McpClient;
use crate::support::project::{Project, in_wine};

/// The path and the content of each file below the folder.
fn contents(project: &Project, folder: &str) -> Vec<(String, Vec<u8>)> {
    let mut walk = ignore::WalkBuilder::new(project.root().join(folder));
    let paths = walk.sort_by_file_name(Ord::cmp).build().map(|entry| entry.unwrap().into_path());
    let read = |path: std::path::PathBuf| {
        let name = path.strip_prefix(project.root()).unwrap().to_str().unwrap().to_owned();
        (name, std::fs::read(path).unwrap())
    };
    paths.filter(|path| path.is_file()).map(read).collect()
}

fn with_crlf(project: &Project, folder: &str) {
    for (path, _) in contents(project, folder) {
        project.write(&path, project.read(&path).replace('\n', "\r\n"));
    }
}

#[test]
#[ignore = "needs Wine"]
fn an_import_writes_the_same_files_and_none_under_a_devices_name() {
    let sheet = "ID,Module,Title,Steps,Expected Result\r\n\
                 NUL,Aux,Mute the line,Press mute,It is silent\r\n\
                 COM1,Con,Open the port,Plug it in,It answers\r\n\
                 K-3,Käse,Weigh it,Put it on,It shows 5 €\r\n";
    let (unix, windows) = (Project::empty(), on_windows(&Project::empty()));
    for project in [&unix, &windows] {
        project.write("Old Cases/Sheet 1.csv", sheet);
    }
    unix.ok("import 'Old Cases/Sheet 1.csv'");
    let typed = in_wine(&windows.root().join("Old Cases/Sheet 1.csv"));
    windows.ok(&format!("import '{typed}'"));

    let written = contents(&windows, "test-cases");
    assert_eq!(written, contents(&unix, "test-cases"));
    let paths = Vec::from_iter(written.iter().map(|(path, _)| path.as_str()));
    assert_eq!(
        paths,
        ["test-cases/aux_/NUL_.md", "test-cases/con_/COM1_.md", "test-cases/käse/K-3.md"]
    );
    assert_eq!(windows.json("list"), unix.json("list"));
    windows.ok(r"import 'Old Cases\Sheet 1.csv'");
    assert_eq!(contents(&windows, "test-cases"), written);
}

#[test]
#[ignore = "needs Wine"]
fn a_heal_is_written_back_and_keeps_the_line_ends() {
    let (unix, windows) = (Project::shop(), on_windows(&Project::shop()));
    let approve = |project: &Project, check: &str| {
        with_crlf(project, "e2e");
        project.write("e2e/cart/pay.spec.ts", "await page.locator('#pay-btn').click();\r\n");
        project.run(check);
        let place = project.json("heal list")["suggestions"][0]["file"].clone();
        let mut console = Console::open(project);
        console.press("4");
        console.wait_for("to review");
        console.press("y");
        console.wait_for("pproved");
        console.quit();
        place
    };

    let place = approve(&unix, "heal check --old site/4.1.0 --new site/4.2.0 e2e/cart");
    assert_eq!(place, "e2e/cart/pay.spec.ts");
    let as_typed = r"heal check --old 'site\4.1.0' --new 'SITE\4.2.0' 'e2e\cart'";
    assert_eq!(approve(&windows, as_typed), place);
    let healed = contents(&windows, "e2e");
    assert_eq!(healed, contents(&unix, "e2e"));
    assert_eq!(
        windows.read("e2e/cart/pay.spec.ts"),
        "await page.getByRole('button', { name: 'Pay now' }).click();\r\n"
    );
}

fn pass_with_evidence(project: &Project, shade: u8) {
    let shot = image::GrayImage::from_pixel(8, 8, [shade].into());
    shot.save(project.root().join("docs/proof.png")).unwrap();
    let mut agent = McpClient::start(project, "pilot");
    agent.ok("claim_test_case", json!({}));
    agent.ok("save_screenshot", json!({"file_path": "docs/proof.png"}));
    agent.ok("advance_test_case", json!({"status": "PASSED"}));
    agent.close();
}

#[test]
#[ignore = "needs Wine"]
fn a_run_travels_between_the_systems_and_crlf_changes_no_case() {
    let (unix, windows) = (Project::shop(), on_windows(&Project::shop()));
    with_crlf(&windows, "test-cases");
    let carry = |from: &Project, to: &Project| {
        from.ok("run export --output out/run.zip");
        to.write("in/run.zip", std::fs::read(from.root().join("out/run.zip")).unwrap());
        to.ok("run merge in/run.zip");
    };

    unix.ok("run start checkout --build 1");
    pass_with_evidence(&unix, 1);
    carry(&unix, &windows);
    pass_with_evidence(&windows, 2);
    carry(&windows, &unix);

    assert_eq!(statuses(&windows), statuses(&unix));
    assert_eq!(statuses(&unix).iter().filter(|status| status.ends_with("passed")).count(), 2);
    assert_eq!(contents(&windows, ".testdeck/evidence"), contents(&unix, ".testdeck/evidence"));
    assert_eq!(windows.json("list"), unix.json("list"));
    // The gate counts a pass only for the text that was tested.
    assert_eq!(windows.run("gate --build 1").stdout, unix.run("gate --build 1").stdout);
}
