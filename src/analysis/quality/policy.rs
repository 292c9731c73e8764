//! A named set of the gate's rules, from `[policies.NAME]`.

use std::collections::BTreeMap;

use super::gate::{self, Judged, Request, Status};
use super::{Given, gauge};
use crate::automated::results::Build;
use crate::base::error::{Result, refuse};
use crate::base::metric::{Limit, Metric};
use crate::base::project::Project;
use crate::base::workspace::Workspace;

fn limits(project: &Project, name: &str) -> Result<BTreeMap<Metric, Limit>> {
    project.check_settings()?;
    let settings = project.settings();
    let Some(rules) = settings.policies.get(name) else {
        let known = Vec::from_iter(settings.policies.keys().cloned()).join(", ");
        let known = if known.is_empty() { "none" } else { &known };
        refuse!(InvalidParams, "testdeck.toml has no [policies.{name}]; it has {known}");
    };

    let mut limits = BTreeMap::new();
    for (&rule, &limit) in rules.iter().filter(|(rule, _)| **rule != Metric::TeamServer) {
        limits.extend(match limit {
            Limit::IsChecked(false) => None,
            Limit::IsChecked(true) => Some((rule, Limit::At(rule.usual_limit()))),
            Limit::At(_) => Some((rule, limit)),
        });
    }
    if limits.is_empty() {
        refuse!(InvalidConfig, "[policies.{name}] checks nothing; add a rule, as under [gate]");
    }
    Ok(limits)
}

/// Judges the policy's rules as the gate does. A caller's figure counts where testdeck measures
/// none, and where it is the one that violates the rule.
pub fn check(ws: &Workspace, build: &Build, name: &str, given: Given) -> Result<Vec<Judged>> {
    let limits = limits(ws.project(), name)?;
    let judged = |given| {
        let request = Request { given, limits: limits.clone(), is_advisory: false };
        gate::evaluate(ws, build.clone(), &request).map(|gate| gate.checks)
    };
    let mut checks = judged(Given::default())?;
    let needs_measuring = limits.keys().copied().any(gauge::is_from_measuring);
    checks.retain(|own| match own.check.metric {
        Metric::TeamServer => true,
        Metric::UnfinishedMeasurements if needs_measuring => true,
        rule => limits.contains_key(&rule),
    });
    if given.is_empty() {
        return Ok(checks);
    }

    for brought in judged(given)? {
        let Some(own) = checks.iter_mut().find(|own| own.check.metric == brought.check.metric)
        else {
            continue;
        };
        let fills_a_gap = gauge::is_outside(own.check.metric);
        let is_worse = brought.status == Status::Violated && own.status != Status::Violated;
        if fills_a_gap || is_worse {
            *own = brought;
        }
    }
    Ok(checks)
}
