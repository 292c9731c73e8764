//! What each released format stored opens whole. The files in tests/fixtures/format-* never change.

use std::io::Read;

use serde_json::{Value, json};

use crate::playwright::site;
use crate::support::mcp::McpClient;
use crate::support::postgres::Postgres;
use crate::support::project::Project;

/// Each is named after its database's format.
const FORMATS: [&str; 2] = ["tests/fixtures/format-1", WITH_TEAM];
/// The first with a team's tables and a recording.
const WITH_TEAM: &str = "tests/fixtures/format-3";

/// A later release may say more, but nothing less and nothing else.
#[track_caller]
fn assert_includes(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().for_each(|(name, then)| {
                assert_includes(&now[name], then, &format!("{place}.{name}"))
            });
        }
        // The gate may have gained rules.
        (Value::Array(now), Value::Array(then))
            if then.iter().any(|one| one["rule"].is_string()) =>
        {
            for then in then {
                let now = now.iter().find(|now| now["rule"] == then["rule"]);
                assert_includes(now.unwrap_or(&Value::Null), then, &format!("{place}[]"));
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter()
                .zip(then)
                .for_each(|(now, then)| assert_includes(now, then, &format!("{place}[]")));
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

fn unpacked(project: &Project, name: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    let file = std::fs::File::open(project.root().join(name)).unwrap();
    flate2::read::GzDecoder::new(file).read_to_end(&mut bytes).unwrap();
    bytes
}

/// What the release that wrote the files answered: a `command`, or a `tool` with `arguments`.
fn assert_same_answers(project: &Project, part: &str) {
    let answers: Value = serde_json::from_slice(&unpacked(project, "answers.json.gz")).unwrap();
    let mut agent = McpClient::start(project, "reader");
    assert!(answers[part].as_array().unwrap().len() > 1);
    for asked in answers[part].as_array().unwrap() {
        let now = match asked["command"].as_str() {
            Some(command) => {
                serde_json::from_str(&project.run(&format!("{command} --json")).stdout).unwrap()
            }
            None => agent.ok(asked["tool"].as_str().unwrap(), asked["arguments"].clone()),
        };
        assert_includes(
            &now,
            &asked["answer"],
            &json!([asked["command"], asked["tool"]]).to_string(),
        );
    }
}

#[test]
fn a_database_of_each_released_format_opens_whole() {
    for format in FORMATS {
        let project = Project::copy_of(format);
        project.write(".testdeck/testdeck.db", unpacked(&project, "testdeck.db.gz"));
        std::fs::rename(project.root().join("evidence"), project.root().join(".testdeck/evidence"))
            .unwrap();
        assert_same_answers(&project, "database");
        project.ok("run resume");
        project.ok("run finalize --force");
    }
}

#[test]
fn a_bundle_of_each_released_format_merges_whole() {
    for format in FORMATS {
        let project = Project::copy_of(format);
        project.write("testdeck.toml", "");
        project.ok("run merge run.bundle");
        assert_same_answers(&project, "bundle");
        for file in project.root().join("evidence").read_dir().unwrap().map(Result::unwrap) {
            let merged = project.root().join(".testdeck/evidence").join(file.file_name());
            assert_eq!(std::fs::read(merged).unwrap(), std::fs::read(file.path()).unwrap());
        }
    }
}

#[test]
fn a_healing_file_of_each_released_format_is_imported_whole() {
    for format in FORMATS {
        let project = Project::copy_of(format);
        project.write("testdeck.toml", "");
        project.write("healing.json", unpacked(&project, "healing.json.gz"));
        project.ok("heal import healing.json");
        assert_same_answers(&project, "healing");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_new_machine_reads_a_teams_tables_of_a_released_format_whole() {
    let postgres = Postgres::start();
    let project = Project::copy_of(WITH_TEAM).with("TESTDECK_TEAM_URL", &postgres.url("lead"));
    let dump = String::from_utf8(unpacked(&project, "team.sql.gz")).unwrap();
    postgres.sql(&format!("SET ROLE lead; {dump}"));
    project.write("testdeck.toml", "[team]\nproject = \"shop\"\n");
    project.ok("team sync");
    assert_same_answers(&project, "team");
    project.ok("run export");
    project.ok("run cancel");
    assert_eq!(project.json("team status")["unsent"], 0);
}

#[test]
#[ignore = "needs Chromium"]
fn a_recording_of_a_released_format_passes_and_still_finds_a_bug() {
    let project = Project::copy_of(&format!("{WITH_TEAM}/recorded"));
    let url = site::serve(vec![project.root().join("site")]);
    project.write(".env", format!("APP_BASE_URL={url}/app.html\nAPP_PASSWORD=tea-for-2-at-four\n"));
    assert_eq!(project.json("replay")["cases"][0]["outcome"], "passed");

    project.write("site/app.html", project.read("site/app.html").replace("\"€5\"", "\"€50\""));
    assert_eq!(project.run("replay").code, 1);
}
