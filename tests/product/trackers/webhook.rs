use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use hmac::{Hmac, KeyInit, Mac};

use super::services::{Azure, Jira, Server, basic};
use super::*;

const SHARED: &str = "known-to-both-sides";

/// Dropping it kills the process.
struct Webhook {
    process: Child,
    lines: Receiver<Value>,
    host: String,
}

impl Webhook {
    fn start(project: &Project, flags: &str) -> Self {
        let line = format!("webhook --json --listen 127.0.0.1:0 {flags}");
        let mut command = as_user(project, &line, &format!("TESTDECK_WEBHOOK_SECRET={SHARED}"));
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        let (sender, lines) = channel();
        let parse = |line: String| serde_json::from_str(&line).unwrap();
        let mut parsed = output.lines().map_while(Result::ok).map(parse);
        std::thread::spawn(move || parsed.try_for_each(|line| sender.send(line)));
        let mut webhook = Self { process, lines, host: String::new() };
        webhook.host = webhook.next()["url"].as_str().unwrap().split('/').nth(2).unwrap().into();
        webhook
    }

    fn next(&self) -> Value {
        self.lines.recv_timeout(Duration::from_secs(60)).unwrap()
    }

    fn post_azure(&self, password: &str, body: &str) -> u16 {
        let header = format!("authorization: {}\r\n", basic("hook", password));
        send(&self.host, "POST /webhook/ado", &header, body)
    }

    fn post_jira(&self, signed: &str, body: &str) -> u16 {
        let mac = Hmac::<sha2::Sha256>::new_from_slice(SHARED.as_bytes()).unwrap();
        let signature = hex::encode(mac.chain_update(signed).finalize().into_bytes());
        let headers =
            format!("x-hub-signature: sha256={signature}\r\nx-atlassian-webhook-identifier: 1\r\n");
        send(&self.host, "POST /webhook/jira", &headers, body)
    }
}

impl Drop for Webhook {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn azure_event(id: &str, item: u32, state: &str) -> String {
    let resource =
        json!({"id": 77, "workItemId": item, "fields": {"System.State": {"newValue": state}}});
    json!({"id": id, "eventType": "workitem.updated", "resource": resource}).to_string()
}

#[test]
fn it_does_not_start_without_a_long_secret() {
    let project = project_with("");
    let line = "webhook --listen 127.0.0.1:0";
    fails(project.command(line), 2, "TESTDECK_WEBHOOK_SECRET");
    fails(as_user(&project, line, "TESTDECK_WEBHOOK_SECRET=short"), 2, "too short");
}

#[test]
fn only_a_genuine_change_of_state_in_azure_is_handled_and_only_once() {
    let azure = Server::start(Azure::shop());
    let project = project_with(&azure.variables());
    let webhook = Webhook::start(&project, "");
    let event = azure_event("a", 3, "Committed");
    assert_eq!(webhook.post_azure("wrong", &event), 401);
    assert_eq!(send(&webhook.host, "POST /webhook/ado", "", &event), 401);
    assert_eq!(webhook.post_azure(SHARED, "{"), 400);
    assert_eq!(webhook.post_azure(SHARED, &" ".repeat((1 << 20) + 1)), 413);
    assert_eq!(webhook.post_azure(SHARED, &azure_event("b", 3, "Done")), 200);
    assert_eq!(azure.heard(""), 0);

    assert_eq!([(); 2].map(|()| webhook.post_azure(SHARED, &event)), [202, 200]);
    assert_eq!(column(&webhook.next()["cases"], "/tracker_case/id"), json!(["AB#4", "AB#5"]));
    assert_eq!(webhook.post_azure(SHARED, &azure_event("c", 1, "Active")), 202);
    assert_eq!(webhook.next()["error"]["code"], "EPIC_NOT_SUPPORTED");
    drop(webhook);
    assert_eq!(Webhook::start(&project, "").post_azure(SHARED, &event), 200);
    assert_nowhere(project.root(), SHARED);
}

#[test]
fn a_signed_delivery_from_jira_outlives_an_outage_and_a_kill() {
    let jira = Server::start(Jira::shop());
    let project = project_with(&jira.variables());
    let change = json!({"items": [{"field": "status", "toString": "Ready for QA"}]});
    let event = json!({"issue": {"key": "SHOP-2"}, "changelog": change}).to_string();
    jira.state().is_down = true;
    let webhook = Webhook::start(&project, "--state 'ready for qa'");
    assert_eq!(webhook.post_jira(&event, &event.replace("SHOP-2", "SHOP-1")), 401);
    let other = event.replace("Ready for QA", "In Progress");
    assert_eq!([&other, &event].map(|body| webhook.post_jira(body, body)), [200, 202]);
    assert_eq!(webhook.next()["error"]["code"], "SERVICE_UNAVAILABLE");
    drop(webhook);

    jira.state().is_down = false;
    assert_eq!(Webhook::start(&project, "").next()["item"]["title"], "Pay by card");
    assert_eq!(jira.with(|state| state.of_kind("Test").len()), 3);
}

#[test]
fn a_state_that_the_tracker_calls_an_end_is_ignored_in_any_language() {
    let project = project_with("");
    let webhook = Webhook::start(&project, "");
    let change = json!({"items": [{"field": "status", "toString": "Fertig"}]});
    let issue = json!({"key": "SHOP-2", "fields": {"status": {"statusCategory": {"key": "done"}}}});
    let event = json!({"issue": issue, "changelog": change}).to_string();
    let begun = event.replace("done", "indeterminate");
    assert_eq!([&event, &begun].map(|body| webhook.post_jira(body, body)), [200, 202]);

    let mut event: Value = azure_event("a", 3, "Geschlossen").parse().unwrap();
    event["resource"]["fields"]["Microsoft.VSTS.Common.ClosedDate"] =
        json!({"newValue": "2026-01-01T00:00:00Z"});
    assert_eq!(webhook.post_azure(SHARED, &event.to_string()), 200);
}
