//! `testdeck mcp`, as agents use it.

mod catalogue;
mod clients;
mod coordination;
mod drafting;
mod findings;
mod measuring;
mod memory;
mod pairing;
mod protocol;
mod python;
mod runs;
mod verdicts;

use serde_json::{Value, json};

use crate::support::mcp::McpClient;
use crate::support::project::Project;

/// One transparent pixel.
const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAAC0lEQVR4nGNgAAIAAAUAAXpeqz8AAAAASUVORK5CYII=";

/// An agent in a new run of the shop's checkout suite, where TC-106 needs TC-105 needs TC-100.
fn in_checkout() -> (Project, McpClient) {
    let project = Project::shop();
    let mut agent = McpClient::start(&project, "bot");
    agent.ok("start_execution_run", json!({"suite": "checkout"}));
    (project, agent)
}

/// A suite `bulk` of plain cases from TC-1000 on.
fn with_cases(count: usize) -> Project {
    let project = Project::empty();
    for id in (1000..1000 + count).map(|number| format!("TC-{number}")) {
        let body = "## Steps\n1. Look\n2. Look again\n## Expected Result\nAll is well";
        project.write(
            &format!("test-cases/bulk/{id}.md"),
            format!("---\nid: {id}\n---\n# The case that is called {id}\n{body}\n"),
        );
    }
    project
}

fn column(rows: &Value, field: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

/// Asserts that an object has each of the space-separated fields, even if as null.
#[track_caller]
fn has(object: &Value, fields: &str) {
    for field in fields.split_whitespace() {
        assert!(object.get(field).is_some(), "no `{field}` in {object}");
    }
}

fn totals(agent: &mut McpClient) -> Value {
    agent.ok("get_execution_summary", json!({}))["summary"].clone()
}
