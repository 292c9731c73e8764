//! Events, notices, votes and manifests, between processes.

use serde_json::{Value, json};

use super::{column, in_checkout};
use crate::support::console::Console;
use crate::support::mcp::McpClient;
use crate::support::project::Project;

fn subscribe(agent: &mut McpClient, arguments: Value) -> Value {
    agent.ok("event_subscribe", arguments)["subscriptionId"].clone()
}

fn news(agent: &mut McpClient, subscription: &Value, seconds: u32) -> Value {
    let arguments = json!({"subscription": subscription, "timeout_seconds": seconds});
    agent.ok("wait_for_activity", arguments)["events"].clone()
}

#[test]
fn a_subscription_gives_each_wanted_event_once() {
    let (project, mut worker) = in_checkout();
    let project = project.with("SHOP_TOKEN", "hunter2-hunter2");
    let mut listener = McpClient::start(&project, "listener");
    let deploys =
        subscribe(&mut listener, json!({"events": ["deploy:*"], "filter": {"to": "staging"}}));
    let failures =
        subscribe(&mut listener, json!({"events": ["verdict"], "filter": {"outcome": "failed"}}));

    worker.call("event_emit", json!({"event": "deploy:done", "data": {"to": "production"}}));
    worker.call("event_emit", json!({"event": "build:done", "data": {"to": "staging"}}));
    assert_eq!(news(&mut listener, &deploys, 0), json!([]));
    listener.begin("wait_for_activity", json!({"subscription": deploys}));
    worker.call("event_emit", json!({"event": "deploy:done", "data": {"to": "staging"}}));
    let events = listener.finish()["events"].clone();
    assert_eq!(column(&events, "data"), json!([{"to": "staging"}]));
    assert_eq!(events[0]["actor"]["name"], "bot");
    assert_eq!(news(&mut listener, &deploys, 0), json!([]));

    let handle = worker.ok("claim_test_case", json!({}))["test_handle"].clone();
    let verdict = json!({"test_handle": handle, "status": "FAILED", "notes": "no button"});
    worker.ok("advance_test_case", verdict);
    assert_eq!(news(&mut listener, &failures, 5)[0]["kind"], "verdict");

    let data = json!({"to": "staging", "log": "used hunter2-hunter2"});
    let emitted = listener.call("event_emit", json!({"event": "deploy:again", "data": data}));
    assert_eq!(emitted["listenerCount"], 1);
    assert!(project.stored_files_with("hunter2-hunter2").is_empty());
    listener.ok("event_subscribe", json!({"action": "unsubscribe", "subscriptionId": deploys}));
    let gone = listener.refused("wait_for_activity", json!({"subscription": deploys}));
    assert_eq!(gone, "INVALID_PARAMS");
}

#[test]
fn a_subscription_tells_of_a_job_that_ends_after_it_began() {
    let project = Project::empty();
    project.write("lcov.info", "SF:a.py\nDA:1,1\nend_of_record\n");
    project.ok("coverage import lcov.info");
    let mut agent = McpClient::start(&project, "bot");
    agent.ok("coverage_analyze_stream", json!({}));
    let ended = subscribe(&mut agent, json!({"events": ["job_ended"]}));

    let task = McpClient::start(&project, "other").ok("coverage_analyze_stream", json!({}));
    let events = column(&news(&mut agent, &ended, 5), "data");
    assert_eq!(column(&events, "taskId"), json!([task["taskId"]]));
    assert_eq!(news(&mut agent, &ended, 0), json!([]));
}

#[test]
fn a_subscription_tells_of_each_heal_that_comes_to_the_board() {
    let project = Project::shop();
    let mut agent = McpClient::start(&project, "bot");
    let heals = subscribe(&mut agent, json!({"events": ["heal_pending"]}));
    project.run("heal check --old site/4.1.0 --new site/4.2.0 e2e");
    assert_eq!(column(&news(&mut agent, &heals, 5), "kind"), json!(vec!["heal_pending"; 6]));
    assert_eq!(news(&mut agent, &heals, 0), json!([]));
}

#[test]
fn notices_last_and_the_console_shows_an_urgent_one() {
    let project = Project::shop();
    let post = |message: &str, priority: &str| {
        let notice = json!({"topic": "staging", "message": message, "priority": priority});
        McpClient::start(&project, "bot").ok("blackboard_post", notice)["sentToConsole"].clone()
    };
    assert_eq!([post("seeded", "low"), post("slow today", "high")], [false, true]);
    let console = Console::open(&project);
    console.wait_for("Urgent, from bot: staging: slow today");
    post("is down", "critical");
    console.wait_for("Urgent, from bot: staging: is down");
    console.quit();
    post("restarting", "high");

    let mut reader = McpClient::start(&project, "reader");
    let all = reader.ok("blackboard_read", json!({"topic": "staging", "agentId": "reader"}));
    let expected = json!(["is down", "restarting", "slow today", "seeded"]);
    assert_eq!(column(&all["hints"], "message"), expected);
    assert_eq!(all["ignoredArguments"], json!(["agentId"]));
    let worst =
        reader.ok("blackboard_read", json!({"topic": "staging", "minPriority": "critical"}));
    assert_eq!(worst["count"], 1);
    assert_eq!(reader.ok("blackboard_read", json!({"topic": "other"}))["count"], 0);
}

#[test]
fn each_voter_counts_once_also_when_all_vote_together() {
    let project = Project::empty();
    let names = ["a", "b", "c", "d"];
    let mut voters = names.map(|name| McpClient::start(&project, name));
    let proposal = |id: &str, timeout: u32| {
        json!({"proposalId": id, "topic": "heal", "proposal": {"accept": true},
               "votingAgents": names, "quorum": 1, "timeout": timeout})
    };
    let vote = |id: &str, vote: &str| json!({"proposalId": id, "vote": vote});
    assert_eq!(voters[0].ok("consensus_propose", proposal("all", 300))["approvalsNeeded"], 4);
    voters.iter_mut().for_each(|voter| voter.begin("consensus_vote", vote("all", "approve")));
    let replies = voters.each_mut().map(McpClient::finish);
    let last = replies.iter().find(|reply| reply["voteCount"] == 4).unwrap();
    assert_eq!(last["proposalStatus"], "approved");

    let [first, second, ..] = &mut voters;
    assert_eq!(first.refused("consensus_propose", proposal("all", 300)), "INVALID_PARAMS");
    first.ok("consensus_propose", proposal("split", 300));
    assert_eq!(first.ok("consensus_vote", vote("split", "approve"))["consensusReached"], false);
    assert_eq!(first.refused("consensus_vote", vote("split", "approve")), "NOT_ALLOWED");
    let stranger = json!({"proposalId": "split", "vote": "approve", "agentId": "e"});
    assert_eq!(first.refused("consensus_vote", stranger), "NOT_ALLOWED");
    assert_eq!(second.ok("consensus_vote", vote("split", "abstain"))["proposalStatus"], "rejected");
    first.ok("consensus_propose", proposal("late", 0));
    assert_eq!(first.refused("consensus_vote", vote("late", "approve")), "NOT_ALLOWED");
}

#[test]
fn a_manifest_says_which_files_have_changed_or_gone() {
    let project = Project::empty();
    let paths = ["kept.txt", "edited.txt", "removed.txt"];
    paths.iter().for_each(|path| project.write(path, "abc"));
    let mut agent = McpClient::start(&project, "bot");
    let create = |paths: &[&str]| {
        let artifacts =
            Vec::from_iter(paths.iter().map(|path| json!({"type": "log", "path": path})));
        json!({"action": "create", "manifestId": "m", "artifacts": artifacts})
    };
    assert_eq!(agent.refused("artifact_manifest", create(&["../outside.txt"])), "NOT_ALLOWED");
    assert_eq!(agent.ok("artifact_manifest", create(&paths))["artifactCount"], 3);

    project.write("edited.txt", "abd");
    std::fs::remove_file(project.root().join("removed.txt")).unwrap();
    let update = json!({"action": "update", "manifestId": "m", "updates": {"status": "sent"}});
    agent.ok("artifact_manifest", update);
    let found = agent.ok("artifact_manifest", json!({"action": "get", "manifestId": "m"}));
    let states = json!({"kept.txt": "unchanged", "edited.txt": "changed", "removed.txt": "gone"});
    assert_eq!((&found["files"], &found["intact"]), (&states, &json!(false)));
    let sha256 = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(found["manifest"]["artifacts"][0]["sha256"], sha256);

    let list = |status: &str| json!({"action": "list", "filterBy": {"status": status}});
    assert_eq!(agent.ok("artifact_manifest", list("sent"))["count"], 1);
    assert_eq!(agent.ok("artifact_manifest", list("active"))["count"], 0);
    agent.ok("artifact_manifest", json!({"action": "delete", "manifestId": "m"}));
    assert_eq!(agent.ok("artifact_manifest", list("sent"))["count"], 0);
}

#[test]
fn a_worker_may_have_the_prefix_and_its_idle_argument_is_named() {
    let project = Project::empty();
    let spec = json!({"type": "qe-coverage-analyzer", "capabilities": ["coverage"],
                      "resources": {"storage": 100}});
    let spawned = McpClient::start(&project, "bot").ok("agent_spawn", json!({"spec": spec}));
    assert_eq!(spawned["type"], "coverage-analyzer");
    assert_eq!(spawned["ignoredArguments"], json!(["spec.resources.storage"]));
}
