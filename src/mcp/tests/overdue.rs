//! Work that outlasts its call, with a limit that a held tool soon reaches.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::Value;

use super::*;
use crate::base::error::{Result, refuse};
use crate::mcp::tool::{Call, Effect, Tool};

#[derive(Default)]
struct Filing {
    release: OnceLock<()>,
    count: AtomicUsize,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct FileArgs {
    title: String,
}

fn file(call: &Call, FileArgs { title }: FileArgs) -> Result<Value> {
    let filing = call.ws.memory::<Filing>();
    filing.release.wait();
    if title == "bad" {
        refuse!(TrackerRefused, "the tracker said no");
    }
    Ok(json!({"filed": filing.count.fetch_add(1, Ordering::SeqCst) + 1}))
}

fn site(groups: &str) -> Site {
    Site::with(|service| {
        let tool = Tool::new("file", Effect::Publishes, "", file).in_groups(&[Group::Memory]);
        service.tools.push(tool.into());
        service.groups = groups.parse().unwrap();
        service.limits.work = Duration::from_millis(100);
    })
}

fn release(site: &Site) {
    site.ws.memory::<Filing>().release.set(()).unwrap();
}

fn collect(client: &Client, tool: &str, arguments: &Value) -> Value {
    let mut replies = std::iter::repeat_with(|| client.call(tool, arguments.clone()));
    replies.find(|reply| reply["status"] != "running").unwrap()
}

#[test]
fn the_same_call_collects_the_reply_and_does_nothing_twice() {
    let site = site("memory");
    let bug = json!({"title": "bug"});
    let first = site.session().call("file", bug.clone());
    assert_eq!((&first["status"], &first["filed"]), (&json!("running"), &Value::Null));
    // A client that has given up may come back on another connection.
    assert_eq!(site.client().call("file", bug.clone())["taskId"], first["taskId"]);

    release(&site);
    assert_eq!(collect(&site.session(), "file", &bug)["filed"], 1);
    assert_eq!(collect(&site.session(), "file", &bug)["filed"], 2, "a new call files anew");
}

#[test]
fn other_arguments_are_other_work_and_a_late_refusal_is_still_one() {
    let site = site("memory");
    let client = site.session();
    let [good, bad] = ["good", "bad"].map(|title| json!({"title": title}));
    let tasks = [&good, &bad].map(|bug| client.call("file", bug.clone())["taskId"].clone());
    assert_ne!(tasks[0], tasks[1]);

    release(&site);
    assert_eq!(collect(&client, "file", &bad)["error"]["code"], "TRACKER_REFUSED");
    assert_eq!(collect(&client, "file", &good)["filed"], 1);
}

#[test]
fn task_status_collects_it_too_and_the_next_call_gets_no_old_reply() {
    let site = site("memory,runner");
    let client = site.session();
    let bug = json!({"title": "bug"});
    let task = json!({"taskId": client.call("file", bug.clone())["taskId"], "waitSeconds": 40});

    release(&site);
    let status = collect(&client, "task_status", &task);
    assert_eq!((&status["status"], &status["result"]), (&json!("completed"), &json!({"filed": 1})));
    assert_eq!(collect(&client, "file", &bug)["filed"], 2);
}
