//! A person's decision to release a build in spite of a violation.

use super::gate::{self, Gate, Request};
use super::waiver_log::{self, Act, Terms};
use crate::automated::results::Build;
use crate::base::actor::Actor;
use crate::base::error::{Result, refuse};
use crate::base::metric::Metric;
use crate::base::project::secrets::Secrets;
use crate::base::text;
use crate::base::workspace::Workspace;

const MAX_REASON_CHARS: usize = 2000;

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
    if rule == Metric::TeamServer && check.figure.value.is_none() {
        refuse!(NotAllowed, "this cannot be waived: {}", check.figure.detail);
    }
    let Some(reason) = text::non_blank(Secrets::of(ws.project()).hide(reason)) else {
        refuse!(ReasonRequired, "say why the build may be released all the same");
    };
    if reason.chars().count() > MAX_REASON_CHARS {
        refuse!(LimitExceeded, "a reason has at most {MAX_REASON_CHARS} characters");
    }

    let Build { name: build, commit, .. } = gate.build.clone();
    let value = check.figure.value;
    let culprits = check.figure.culprits.clone();
    let failures = Some(check.figure.failures.clone());
    let terms = Terms { rule, reason, build, commit, value, culprits, failures };
    waiver_log::record(ws, actor, Act::Waived(terms), Vec::new())?;
    gate::evaluate(ws, gate.build.clone(), &Request::default())
}

pub fn withdraw(ws: &Workspace, actor: &Actor, build: Build, rule: Metric) -> Result<Gate> {
    let standing =
        waiver_log::of(ws, &build)?.into_iter().filter(|waiver| waiver.terms.rule == rule);
    let ids: Vec<_> = standing.map(|waiver| waiver.id).collect();
    if ids.is_empty() {
        refuse!(InvalidParams, "{build} has no waiver of {}", rule.name());
    }
    waiver_log::record(ws, actor, Act::Withdrawn(rule), ids)?;
    gate::evaluate(ws, build, &Request::default())
}
