//! The tools for notices and votes among agents.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uuid::Uuid;

use super::memory::{PageSize, acting_as};
use crate::automated::coordination::blackboard::{self, Notice};
use crate::automated::coordination::consensus::{self, Choice, Proposal, Standing, Vote};
use crate::automated::fleet::Priority;
use crate::base::error::Result;
use crate::base::store::journal;
use crate::manual::pairing;
use crate::mcp::reply::Page;
use crate::mcp::tool::Effect::{Reads, Writes};
use crate::mcp::tool::{Call, Tool};

const PAGE_SIZE: PageSize = PageSize { usual: 50, most: 1000 };
const USUAL_VOTING_SECONDS: u32 = 300;
const ONLY_ADVICE: &str = "A vote is advice. It changes no verdict, heal or gate.";

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "blackboard_post",
            Writes,
            "Leave a notice for other agents. The tester's console shows a high or critical one.",
            post,
        ),
        Tool::new("blackboard_read", Reads, "A topic's notices, the most urgent first.", read),
        Tool::new(
            "consensus_propose",
            Writes,
            "Ask agents to vote. The outcome is advice, and never replaces a person's approval.",
            propose,
        ),
        Tool::new("consensus_vote", Writes, "Cast an agent's one vote on a proposal.", vote),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct PostArgs {
    topic: String,
    message: String,
    priority: Option<Priority>,
    agent_id: Option<String>,
    metadata: Option<Map<String, Value>>,
    /// Seconds; 0 is never
    ttl: Option<u32>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Posted {
    success: bool,
    posted: bool,
    hint_id: Uuid,
    sent_to_console: bool,
    console_open: bool,
    topic: String,
    priority: Priority,
    timestamp: i64,
}

fn post(call: &Call, args: PostArgs) -> Result<Posted> {
    let agent = acting_as(call, args.agent_id);
    let notice = Notice {
        metadata: args.metadata.unwrap_or_default(),
        ..Notice::new(&args.topic, &args.message, args.priority.unwrap_or_default(), agent)
    };
    blackboard::post(&call.ws, call.agent.actor(), &notice, args.ttl)?;
    Ok(Posted {
        success: true,
        posted: true,
        hint_id: notice.id,
        sent_to_console: notice.is_urgent(),
        console_open: pairing::tester(&call.ws)?.is_some(),
        topic: notice.topic,
        priority: notice.priority,
        timestamp: notice.timestamp,
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ReadArgs {
    topic: String,
    /// Ignored: every agent reads the same notices
    _agent_id: Option<String>,
    min_priority: Option<Priority>,
    /// Epoch milliseconds
    since: Option<i64>,
    limit: Option<u32>,
    offset: Option<u32>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Read {
    success: bool,
    topic: String,
    count: usize,
    hints: Vec<Notice>,
    next_offset: Option<usize>,
}

fn read(call: &Call, args: ReadArgs) -> Result<Read> {
    let window = PAGE_SIZE.window(args.offset, args.limit)?;
    let least = args.min_priority.unwrap_or(Priority::Low);
    let all = blackboard::read(&call.ws, &args.topic, least, args.since.unwrap_or(0))?;
    let Page { items: hints, next_offset } = Page::of(all, window.start, Some(window.len()));
    Ok(Read { success: true, topic: args.topic, count: hints.len(), hints, next_offset })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ProposeArgs {
    proposal_id: String,
    topic: String,
    /// Any JSON
    #[schemars(with = "Map<String, Value>")]
    proposal: Value,
    voting_agents: BTreeSet<String>,
    /// 0-1: the part of the voters that must approve
    quorum: f64,
    /// Seconds; default 300
    timeout: Option<u32>,
    metadata: Option<Map<String, Value>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Proposed {
    success: bool,
    created: bool,
    proposal_id: String,
    status: Standing,
    approvals_needed: usize,
    #[serde(flatten)]
    proposal: Proposal,
    note: &'static str,
}

fn propose(Call { ws, agent }: &Call, args: ProposeArgs) -> Result<Proposed> {
    let seconds = args.timeout.unwrap_or(USUAL_VOTING_SECONDS);
    let proposal = Proposal {
        topic: args.topic,
        proposal: args.proposal,
        voting_agents: args.voting_agents,
        quorum: args.quorum,
        expires_at: journal::now().as_millisecond() + 1000 * i64::from(seconds),
        metadata: args.metadata.unwrap_or_default(),
        votes: BTreeMap::new(),
    };
    consensus::propose(ws, agent.actor(), &args.proposal_id, &proposal)?;
    Ok(Proposed {
        success: true,
        created: true,
        proposal_id: args.proposal_id,
        status: proposal.standing(),
        approvals_needed: proposal.approvals_needed(),
        proposal,
        note: ONLY_ADVICE,
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct VoteArgs {
    proposal_id: String,
    agent_id: Option<String>,
    vote: Choice,
    rationale: Option<String>,
    /// Ignored: the votes are always counted
    _check_consensus: Option<bool>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Voted {
    success: bool,
    voted: bool,
    vote_count: usize,
    total_voters: usize,
    consensus_reached: bool,
    consensus_result: Option<Standing>,
    proposal_status: Standing,
    votes: BTreeMap<String, Vote>,
    note: &'static str,
}

fn vote(call: &Call, args: VoteArgs) -> Result<Voted> {
    let by = call.agent.actor();
    let vote = Vote { vote: args.vote, rationale: args.rationale, client: by.name.clone() };
    let agent = acting_as(call, args.agent_id);
    let proposal = consensus::vote(&call.ws, by, &args.proposal_id, &agent, vote)?;

    let standing = proposal.standing();
    let is_decided = matches!(standing, Standing::Approved | Standing::Rejected);
    Ok(Voted {
        success: true,
        voted: true,
        vote_count: proposal.votes.len(),
        total_voters: proposal.voting_agents.len(),
        consensus_reached: is_decided,
        consensus_result: is_decided.then_some(standing),
        proposal_status: standing,
        votes: proposal.votes,
        note: ONLY_ADVICE,
    })
}
