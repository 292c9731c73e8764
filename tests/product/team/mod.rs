//! Several machines that share a project through a real PostgreSQL.

mod console;
mod faults;
mod seeded;
mod setting_up;
mod sharing;
mod timings;

use serde_json::{Value, json};

use crate::support::postgres::Postgres;
use crate::support::project::Project;

const CASES: usize = 4;

/// A checkout of the shared project, on that person's machine.
fn machine(name: &str, url: &str, cases: usize) -> Project {
    let project = Project::with_cases(cases).with("TESTDECK_USER", name);
    project.write("testdeck.toml", "[team]\nproject = \"shop\"\n");
    project.with("TESTDECK_TEAM_URL", url)
}

/// A server, with Ana and Ben in a run of build 1.
fn two_in_a_run() -> (Postgres, Project, Project) {
    let postgres = Postgres::start();
    let [ana, ben] = ["ana", "ben"].map(|name| machine(name, &postgres.url("lead"), CASES));
    ana.ok("run start bulk --build 1");
    (postgres, ana, ben)
}

fn pass_all(project: &Project) {
    for case in 1..=CASES {
        project.ok(&format!("run record TC-{case:04} passed"));
    }
}

/// The gate's exit code, and all that it says.
fn gate(project: &Project, build: &str) -> (i32, Value) {
    let finished = project.run(&format!("gate --build {build} --json"));
    (finished.code, serde_json::from_str(&finished.stdout).unwrap_or(json!(finished.stderr)))
}

fn violations(project: &Project, build: &str) -> Vec<String> {
    let (_, gate) = gate(project, build);
    let violations = gate["violations"].as_array().unwrap_or_else(|| panic!("{gate}"));
    violations.iter().map(|violation| violation["rule"].as_str().unwrap().to_owned()).collect()
}

fn import_results(project: &Project, build: &str, has_failure: bool) {
    let failure = if has_failure { "<failure message='no'/>" } else { "" };
    let tests = format!("<testcase name='a'/><testcase name='b'>{failure}</testcase>");
    project.write("unit.xml", format!("<testsuite name='s'>{tests}</testsuite>"));
    project.run(&format!("results import unit.xml --build {build}"));
}

/// The same machine, with no way to the server.
fn offline(project: &Project, postgres: &Postgres) -> Project {
    project.with("TESTDECK_TEAM_URL", &postgres.url("lead").replace("/qa", "/nowhere"))
}
