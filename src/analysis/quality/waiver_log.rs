//! Waivers as the journal stores them, and which of them stand for a build.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Check;
use crate::automated::results::Build;
use crate::base::actor::Actor;
use crate::base::error::{Result, refuse};
use crate::base::metric::Metric;
use crate::base::store::Durability;
use crate::base::store::journal::{self, Event, EventId};
use crate::base::workspace::Workspace;

/// The violation as it stood. A worse one is not waived.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub rule: Metric,
    pub reason: String,
    pub(super) build: Option<String>,
    pub(super) commit: Option<String>,
    pub(super) value: Option<f64>,
    pub(super) culprits: Vec<String>,
    /// A waiver in format 1 does not say which of its culprits had failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) failures: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", content = "data")]
pub(super) enum Act {
    #[serde(rename = "gate_waived.v1")]
    Waived(Terms),
    #[serde(rename = "gate_waiver_withdrawn.v1")]
    Withdrawn(Metric),
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Waiver {
    #[serde(skip)]
    pub(super) id: EventId,
    pub by: Actor,
    pub at: Timestamp,
    #[serde(flatten)]
    pub terms: Terms,
}

impl Waiver {
    pub fn covers(&self, check: &Check) -> bool {
        let Terms { rule, value, culprits, failures, .. } = &self.terms;
        let is_no_worse = match (check.figure.value, *value) {
            (Some(now), Some(then)) => !check.is_worse(now, then),
            (now, then) => now == then,
        };
        let are_among = |now: &[String], then: &[String]| {
            HashSet::<&String>::from_iter(now).is_subset(&HashSet::from_iter(then))
        };
        *rule == check.metric
            && is_no_worse
            && are_among(&check.figure.culprits, culprits)
            && are_among(&check.figure.failures, failures.as_ref().unwrap_or(culprits))
    }
}

/// Whether this is the body of a waiver or of its withdrawal.
pub fn is_waiver(body: &serde_json::Value) -> bool {
    Act::deserialize(body).is_ok()
}

/// The waivers that stand, oldest first.
pub(super) fn all(ws: &Workspace) -> Result<Vec<Waiver>> {
    let tail = "WHERE run_id IS NULL AND kind IN ('gate_waived.v1', 'gate_waiver_withdrawn.v1')
                ORDER BY seq";
    let mut waivers = Vec::<Waiver>::new();
    for (_, event) in ws.store().read(|db| journal::select::<Act>(db, tail, []))? {
        waivers.retain(|waiver| !event.supersedes.contains(&waiver.id));
        if let Event { id, at, actor: by, body: Act::Waived(terms), .. } = event {
            waivers.push(Waiver { id, by, at, terms });
        }
    }
    Ok(waivers)
}

/// The build's waivers that stand, oldest first.
pub(super) fn of(ws: &Workspace, build: &Build) -> Result<Vec<Waiver>> {
    let mut waivers = all(ws)?;
    // A waiver for one named build is not for another that was made from the same commit.
    waivers.retain(|Waiver { terms, .. }| match (&terms.build, &terms.commit) {
        (Some(name), _) if build.name.is_some() => build.answers_to(Some(name)),
        (None, None) => !build.is_known(),
        (name, commit) => name.iter().chain(commit).any(|word| build.answers_to(Some(word))),
    });
    Ok(waivers)
}

pub(super) fn record(
    ws: &Workspace,
    actor: &Actor,
    body: Act,
    supersedes: Vec<EventId>,
) -> Result<()> {
    if !actor.is_tester() {
        refuse!(NotAllowed, "only a person waives a rule; ask the tester");
    }
    let id = EventId::random();
    let at = journal::now();
    let actor = actor.clone();
    let event = Event { id, run: None, clock: 0, at, actor, supersedes, body };
    ws.store().write(Durability::Record, |db| journal::append(db, &event))?;
    Ok(())
}
