//! Votes among agents. The outcome is advice: no verdict, heal or gate reads it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::base::actor::Actor;
use crate::base::error::{Error, Result, refuse};
use crate::base::store::journal;
use crate::base::workspace::Workspace;
use crate::services::knowledge::memory;

const NAMESPACE: &str = "consensus";
/// With these limits, a proposal still fits its record when all have voted.
const MAX_VOTERS: usize = 20;
const MAX_RATIONALE_BYTES: usize = 500;
const MAX_PROPOSAL_BYTES: usize = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Choice {
    Approve,
    Reject,
    Abstain,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    Pending,
    Approved,
    Rejected,
    Expired,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Vote {
    pub vote: Choice,
    pub rationale: Option<String>,
    /// The client that cast it. One client can vote under several agents' names.
    pub client: String,
}

/// This is part of the stored format.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Proposal {
    pub topic: String,
    pub proposal: Value,
    pub voting_agents: BTreeSet<String>,
    /// The part of the voters that must approve.
    pub quorum: f64,
    /// It is in milliseconds since 1970.
    pub expires_at: i64,
    pub metadata: Map<String, Value>,
    pub votes: BTreeMap<String, Vote>,
}

impl Proposal {
    pub fn approvals_needed(&self) -> usize {
        // Without the margin, a rounding error in the product could ask for one vote more.
        let needed = (self.voting_agents.len() as f64 * self.quorum - 1e-9).ceil();
        (needed as usize).max(1)
    }

    pub fn standing(&self) -> Standing {
        let approvals = self.votes.values().filter(|cast| cast.vote == Choice::Approve).count();
        let still_to_vote = self.voting_agents.len().saturating_sub(self.votes.len());
        if approvals >= self.approvals_needed() {
            Standing::Approved
        } else if approvals + still_to_vote < self.approvals_needed() {
            Standing::Rejected
        } else if journal::now().as_millisecond() >= self.expires_at {
            Standing::Expired
        } else {
            Standing::Pending
        }
    }
}

pub fn propose(ws: &Workspace, by: &Actor, id: &str, proposal: &Proposal) -> Result<()> {
    if !(1..=MAX_VOTERS).contains(&proposal.voting_agents.len()) {
        refuse!(InvalidParams, "name from 1 to {MAX_VOTERS} agents to vote");
    }
    if proposal.quorum <= 0.0 || proposal.quorum > 1.0 {
        refuse!(InvalidParams, "a quorum is above 0 and at most 1; write 60% as 0.6");
    }
    if serde_json::to_vec(proposal).map_err(Error::internal)?.len() > MAX_PROPOSAL_BYTES {
        refuse!(LimitExceeded, "a proposal is limited to {MAX_PROPOSAL_BYTES} bytes; shorten it");
    }
    memory::update(ws, by, (NAMESPACE, id), |known: Option<Proposal>| match known {
        Some(_) => refuse!(InvalidParams, "there is a proposal `{id}` already; choose another id"),
        None => Ok(proposal.clone()),
    })?;
    Ok(())
}

pub fn vote(ws: &Workspace, by: &Actor, id: &str, agent: &str, vote: Vote) -> Result<Proposal> {
    if vote.rationale.as_ref().is_some_and(|words| words.len() > MAX_RATIONALE_BYTES) {
        refuse!(LimitExceeded, "a rationale is limited to {MAX_RATIONALE_BYTES} bytes");
    }
    memory::update(ws, by, (NAMESPACE, id), |known: Option<Proposal>| {
        let Some(mut proposal) = known else {
            refuse!(MemoryNotFound, "there is no proposal `{id}`; propose it first");
        };
        if !proposal.voting_agents.contains(agent) {
            refuse!(NotAllowed, "{agent} is not among the voters on `{id}`");
        }
        if proposal.votes.contains_key(agent) {
            refuse!(NotAllowed, "{agent} has voted on `{id}` already");
        }
        if proposal.standing() != Standing::Pending {
            refuse!(NotAllowed, "the vote on `{id}` is over; read {NAMESPACE}:{id} from memory");
        }
        proposal.votes.insert(agent.into(), vote);
        Ok(proposal)
    })
}
