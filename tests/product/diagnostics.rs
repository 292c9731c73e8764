//! The diagnostic log, and what `doctor` gives for a bug report.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::mcp::McpClient;
use crate::support::project::Project;
use crate::support::server::serve;

const IN_ENV_FILE: &str = "file-hunter22";
const IN_ENVIRONMENT: &str = "shell-hunter22";
const ADDED_LATER: &str = "later-hunter22";

fn assert_has(log: &str, parts: &[&str]) {
    for part in parts {
        assert!(log.contains(part), "no {part} in:\n{log}");
    }
}

#[test]
fn the_log_tells_what_commands_did_and_has_no_secret() {
    let project = Project::with_cases(1);
    project.write(".env", format!("SHOP_PASSWORD={IN_ENV_FILE}"));
    project.write("testdeck.toml", "[tests]\ncommand = ['sh', '-c', 'echo ok 1']");
    project.ok("test --log-file a.log");
    let mut refused = project.command(&format!("report {IN_ENV_FILE}-{IN_ENVIRONMENT}"));
    refused.env("TESTDECK_LOG", "a.log").env("SHOP_TOKEN", IN_ENVIRONMENT);
    assert_eq!(refused.output().unwrap().status.code(), Some(2));

    // Nothing tells that this value is a secret, since the file that names it cannot be read.
    project.write("testdeck.toml", "[environments]\nSHOP_PASSWORD = 'broken-hunter22'");
    assert_eq!(project.run("run list --log-file a.log").code, 2);

    let log = project.read("a.log");
    assert_has(&log, &["started version=", "command=run list", "opened the database"]);
    assert_has(&log, &["migrating", "job started", "job ended", "ended exit=2"]);
    assert_has(&log, &["[secret]-[secret]", "testdeck.toml:2:"]);
    assert!(!log.contains("hunter22"), "{log}");
    let mode = project.root().join("a.log").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
}

#[test]
fn the_log_names_an_agents_calls_and_requests_without_their_content() {
    let project = Project::with_cases(1);
    let (address, _requests) = serve(&[("404 Not Found", "{}")]);
    let mut command = project.command("mcp --log-file a.log");
    command.env("TESTDECK_LOG_LEVEL", "trace");
    let mut agent = McpClient::connect(command, "pilot", "2025-11-25");
    agent.ok("start_execution_run", json!({"suite": "bulk", "name": "private words"}));
    project.write(".env", format!("SHOP_PASSWORD={ADDED_LATER}"));
    agent.refused("start_execution_run", json!({"suite": ADDED_LATER}));
    assert!(agent.close().success());

    let mut login = project.command("login github --log-file a.log");
    login.env("GITHUB_API_URL", address).env("GITHUB_REPOSITORY", "shop/web");
    login.env("GITHUB_TOKEN", IN_ENVIRONMENT).output().unwrap();

    let log = project.read("a.log");
    assert_has(&log, &["tool=start_execution_run", "outcome=answered", "outcome=refused"]);
    assert_has(&log, &["[secret]", "method=GET host=127.0.0.1 path=/", "status=404"]);
    for unwanted in ["hunter22", "private words", "rmcp"] {
        assert!(!log.contains(unwanted), "{log}");
    }
}

#[test]
fn the_log_goes_only_to_a_file_of_its_own() {
    let project = Project::with_cases(1);
    project.write(".env", "TESTDECK_LOG=cloned.log");
    project.ok("list");
    assert!(!project.root().join("cloned.log").exists());

    for path in ["/dev/stdout", "/dev/stderr", "test-cases", ".testdeck/testdeck.db"] {
        let refused = project.run(&format!("list --log-file {path}"));
        assert!(refused.code == 2 && refused.stdout.is_empty(), "{path}: {refused:?}");
    }
    let mut redirected = project.command("list --log-file out.txt");
    redirected.stdout(fs::File::create(project.root().join("out.txt")).unwrap());
    assert_eq!(redirected.output().unwrap().status.code(), Some(2));

    let mistaken = project.command("list").env("TESTDECK_LOG", "debug").output().unwrap();
    assert!(String::from_utf8(mistaken.stderr).unwrap().contains("TESTDECK_LOG_LEVEL"));
}

#[test]
fn the_doctor_gives_what_a_bug_report_needs() {
    let project = Project::with_cases(1);
    project.write(".env", format!("SHOP_PASSWORD={IN_ENV_FILE}"));
    project.write("tools/node", format!("#!/bin/sh\necho v22.1.0 {IN_ENV_FILE}"));
    let tools = project.root().join("tools");
    fs::set_permissions(tools.join("node"), fs::Permissions::from_mode(0o700)).unwrap();
    let doctor = |line| {
        let output = project.command(line).env("PATH", &tools).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };

    let reply: serde_json::Value =
        serde_json::from_str(&doctor("doctor --json --log-file a.log")).unwrap();
    let about = &reply["about"];
    assert_eq!(about["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(about["store"]["format"], 3);
    assert!(about["store"]["bytes"].as_u64().unwrap() > 0);
    assert_eq!(about["settings_files"], json!([project.root().join(".env")]));
    assert_eq!(about["tools"][0], json!({"name": "node", "version": "v22.1.0 [secret]"}));
    assert_eq!(about["log"], json!(project.root().join("a.log")));

    project.write(".testdeck/testdeck.db", "damaged".repeat(100));
    assert_has(&doctor("doctor"), &["PROBLEM", "format unknown", "node: v22.1.0 [secret]", "off;"]);
}
