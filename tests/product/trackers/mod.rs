//! From a work item to cases, and from a result back to the tracker.

mod azure;
mod bugs;
mod jira;
mod network;
mod publishing;
mod services;
mod stories;
mod webhook;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use self::services::SECRET;
use crate::support::mcp::McpClient;
use crate::support::project::Project;

const FEATURE: &str =
    "Feature: Pay\n  @AC-1\n  Scenario: By Visa\n    When I pay\n    Then it is paid\n";
const PICTURE: &[u8] = include_bytes!("../../../assets/demo/evidence/cart.png");

fn project_with(variables: &str) -> Project {
    let project = Project::empty();
    project.write("testdeck.toml", "");
    project.write(".env", variables);
    project
}

/// The command, with these lines of a `.env` in its own environment.
fn as_user(project: &Project, line: &str, variables: &str) -> Command {
    let mut command = project.command(line);
    command.envs(variables.lines().filter_map(|line| line.split_once('=')));
    command
}

/// What it prints, on both streams.
#[track_caller]
fn printed(mut command: Command, code: i32) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{text}");
    assert!(!text.contains(SECRET), "{text}");
    text
}

#[track_caller]
fn fails(command: Command, code: i32, words: &str) {
    let text = printed(command, code);
    assert!(text.contains(words), "{text}");
}

fn column(list: &Value, pointer: &str) -> Value {
    list.as_array().unwrap().iter().map(|row| json!(row.pointer(pointer))).collect()
}

fn proposal(title: &str, criterion: &str) -> Value {
    let steps = json!([{"action": "Type <b> & pay", "expected": "1 < 2"}, {"action": "Leave"}]);
    json!({"title": title, "steps": steps, "priority": "high", "criteria": [criterion]})
}

fn create(agent: &mut McpClient, item: &str, cases: &[Value]) -> Value {
    agent.ok("create_and_link_test_cases", json!({"item": item, "test_cases": cases}))
}

/// Starts a run of the checkout, and fails its first case with a screenshot.
fn shop_with_failure(variables: &str) -> Project {
    let project = Project::shop();
    project.write(".env", variables);
    fail_first_case(&project, "checkout");
    project
}

fn fail_first_case(project: &Project, suite: &str) {
    project.write("shot.png", PICTURE);
    let mut agent = McpClient::start(project, "bot");
    agent.ok("start_execution_run", json!({"suite": suite}));
    agent.ok("get_test_case_details", json!({}));
    let failure =
        json!({"status": "FAILED", "notes": "It shows <NaN>", "screenshot_paths": ["shot.png"]});
    agent.ok("advance_test_case", failure);
}

/// No file but `.env` holds the text.
fn assert_nowhere(folder: &Path, secret: &str) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            assert_nowhere(&path, secret);
        } else if !path.ends_with(".env") {
            let bytes = std::fs::read(&path).unwrap_or_default();
            assert!(!String::from_utf8_lossy(&bytes).contains(secret), "{}", path.display());
        }
    }
}

/// One HTTP request to the binary. Each of `headers` ends its line. Returns the status.
fn send(host: &str, line: &str, headers: &str, body: &str) -> u16 {
    let mut stream = TcpStream::connect(host).unwrap();
    let head = format!("host: {host}\r\ncontent-length: {}\r\n{headers}", body.len());
    // A refusal may come before the body has been read.
    let _ = stream.write_all(format!("{line} HTTP/1.1\r\n{head}\r\n{body}").as_bytes());
    let mut start = [0; 12];
    stream.read_exact(&mut start).unwrap();
    str::from_utf8(&start[9..]).unwrap().parse().unwrap()
}
