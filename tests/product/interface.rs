//! What programs and stored data depend on. A change here may break a promise: look twice.
//! `TESTDECK_RENEW=1 cargo test interface` rewrites the two references.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::mcp::{GROUPS, McpClient};
use crate::support::project::Project;

#[track_caller]
fn is_as_committed(file: &str, text: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    if std::env::var_os("TESTDECK_RENEW").is_some() {
        std::fs::write(&path, text).unwrap();
    }
    let committed = std::fs::read_to_string(path).unwrap();
    let changed = committed.lines().zip(text.lines()).find(|(old, new)| old != new);
    assert!(committed == text, "{file} differs from the binary, first in {changed:#?}");
}

fn type_of(schema: &Value) -> String {
    if let Some(choices) = schema["enum"].as_array() {
        let quoted = choices.iter().map(|choice| format!("`{}`", choice.as_str().unwrap()));
        return Vec::from_iter(quoted).join(" or ");
    }
    match schema["type"].as_str().unwrap() {
        "array" => format!("list of {}", type_of(&schema["items"])),
        kind => kind.into(),
    }
}

fn arguments(prefix: &str, schema: &Value, rows: &mut Vec<String>) {
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let is_required =
            schema["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
        let about = property["description"]
            .as_str()
            .unwrap_or_default()
            .replace('|', "\\|")
            .replace('\n', " ");
        let mark = if is_required { "*" } else { "" };
        rows.push(format!("| `{prefix}{name}`{mark} | {} | {about} |", type_of(property)));
        arguments(&format!("{prefix}{name}."), property, rows);
    }
    schema
        .get("items")
        .iter()
        .for_each(|item| arguments(&format!("{}[].", prefix.trim_end_matches('.')), item, rows));
}

#[test]
fn the_tool_reference_is_that_of_the_schemas() {
    let project = Project::empty();
    let mut seen = Vec::new();
    let mut page = "# Tool reference\n\nWritten from the tools' schemas, by a test that fails when they change. \
                    `*` marks what is required.\n[MCP](mcp.md) describes the replies.\n"
        .to_owned();
    for group in GROUPS {
        let mut agent =
            McpClient::connect(project.command(&format!("mcp --tools {group}")), "a", "2025-11-25");
        page += &format!("\n## Group `{group}`\n");
        for tool in agent.tools() {
            if seen.contains(&tool["name"]) {
                continue;
            }
            seen.push(tool["name"].clone());
            page += &format!(
                "\n### `{}`\n\n{}\n",
                tool["name"].as_str().unwrap(),
                tool["description"].as_str().unwrap()
            );
            let mut rows = Vec::new();
            arguments("", &tool["inputSchema"], &mut rows);
            if !rows.is_empty() {
                page += &format!("\n| Argument | Type | |\n|---|---|---|\n{}\n", rows.join("\n"));
            }
        }
    }
    is_as_committed("docs/reference/tools.md", &page);
}

fn help(project: &Project, command: &str) -> String {
    let own = project.ok(&format!("{command} -h"));
    let listed = own
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let names =
        listed.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    let below: String = names.map(|name| help(project, &format!("{command} {name}"))).collect();
    let is_shared = |line: &str| {
        !command.is_empty()
            && ["-C <DIR>", "--json ", "-h, --help"]
                .iter()
                .any(|opening| line.trim_start().starts_with(opening))
    };
    let lines = own.lines().filter(|line| !line.trim().is_empty() && !is_shared(line));
    format!(
        "== testdeck{command}\n{}\n{below}",
        Vec::from_iter(lines.map(str::trim_end)).join("\n")
    )
}

#[test]
fn the_command_line_is_as_committed() {
    is_as_committed("tests/fixtures/command-line.txt", &help(&Project::empty(), ""));
}
