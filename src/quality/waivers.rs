//! A person's decision to release a build in spite of a violation.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Check;
use super::gate::{self, Gate, Request};
use crate::actor::Actor;
use crate::error::{Result, refuse};
use crate::metric::Metric;
use crate::project::secrets::Secrets;
use crate::results::Build;
use crate::store::Durability;
use crate::store::journal::{self, Event, EventId};
use crate::text;
use crate::workspace::Workspace;

const MAX_REASON_CHARS: usize = 2000;

/// The violation as it stood. A worse one is not waived.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub rule: Metric,
    pub reason: String,
    build: Option<String>,
    commit: Option<String>,
    value: Option<f64>,
    culprits: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", content = "data")]
enum Act {
    #[serde(rename = "gate_waived.v1")]
    Waived(Terms),
    #[serde(rename = "gate_waiver_withdrawn.v1")]
    Withdrawn(Metric),
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Waiver {
    #[serde(skip)]
    id: EventId,
    pub by: Actor,
    pub at: Timestamp,
    #[serde(flatten)]
    pub terms: Terms,
}

impl Waiver {
    pub fn covers(&self, check: &Check) -> bool {
        let Terms { rule, value, culprits, .. } = &self.terms;
        let is_no_worse = match (check.figure.value, *value) {
            (Some(now), Some(then)) => !check.is_worse(now, then),
            (now, then) => now == then,
        };
        let culprits = std::collections::HashSet::<&String>::from_iter(culprits);
        *rule == check.metric
            && is_no_worse
            && check.figure.culprits.iter().all(|culprit| culprits.contains(culprit))
    }
}

/// Those that stand, oldest first.
pub(super) fn of(ws: &Workspace, build: &Build) -> Result<Vec<Waiver>> {
    let tail = "WHERE run_id IS NULL AND kind IN ('gate_waived.v1', 'gate_waiver_withdrawn.v1')
                ORDER BY seq";
    let mut waivers = Vec::<Waiver>::new();
    for (_, event) in ws.store().read(|db| journal::select::<Act>(db, tail, []))? {
        waivers.retain(|waiver| !event.supersedes.contains(&waiver.id));
        let Event { id, at, actor: by, body: Act::Waived(terms), .. } = event else { continue };
        // A waiver for one named build is not for another that was made from the same commit.
        let is_for_build = match (&terms.build, &terms.commit) {
            (Some(name), _) if build.name.is_some() => build.answers_to(Some(name)),
            (None, None) => !build.is_known(),
            (name, commit) => name.iter().chain(commit).any(|word| build.answers_to(Some(word))),
        };
        if is_for_build {
            waivers.push(Waiver { id, by, at, terms });
        }
    }
    Ok(waivers)
}

fn record(ws: &Workspace, actor: &Actor, body: Act, supersedes: Vec<EventId>) -> Result<()> {
    if !actor.is_tester() {
        refuse!(NotAllowed, "only a person waives a rule; ask the tester");
    }
    let (id, at, actor) = (EventId::random(), journal::now(), actor.clone());
    let event = Event { id, run: None, clock: 0, at, actor, supersedes, body };
    ws.store().write(Durability::Record, |db| journal::append(db, &event).map(drop))
}

/// `gate` is what the person has seen.
pub fn waive(
    ws: &Workspace,
    actor: &Actor,
    gate: &Gate,
    rule: Metric,
    reason: &str,
) -> Result<Gate> {
    let Some(check) = gate.violations().find(|check| check.metric == rule) else {
        refuse!(InvalidParams, "there is no violation of {}: {}", rule.name(), gate.summary());
    };
    let Some(reason) = text::non_blank(Secrets::of(ws.project()).hide(reason)) else {
        refuse!(ReasonRequired, "say why the build may be released all the same");
    };
    if reason.chars().count() > MAX_REASON_CHARS {
        refuse!(LimitExceeded, "a reason has at most {MAX_REASON_CHARS} characters");
    }
    let Build { name: build, commit, .. } = gate.build.clone();
    let (value, culprits) = (check.figure.value, check.figure.culprits.clone());
    record(
        ws,
        actor,
        Act::Waived(Terms { rule, reason, build, commit, value, culprits }),
        Vec::new(),
    )?;
    gate::evaluate(ws, gate.build.clone(), &Request::default())
}

pub fn withdraw(ws: &Workspace, actor: &Actor, build: Build, rule: Metric) -> Result<Gate> {
    let standing = of(ws, &build)?.into_iter().filter(|waiver| waiver.terms.rule == rule);
    let ids: Vec<_> = standing.map(|waiver| waiver.id).collect();
    if ids.is_empty() {
        refuse!(InvalidParams, "{build} has no waiver of {}", rule.name());
    }
    record(ws, actor, Act::Withdrawn(rule), ids)?;
    gate::evaluate(ws, build, &Request::default())
}
