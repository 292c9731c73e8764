//! One release decision for a build.

use std::collections::BTreeMap;

use serde::Serialize;

use super::waiver_log::{self, Waiver};
use super::{Check, Gauge, Given, Source, completeness, first_few, manual, mean, security};
use crate::automated::results::{self, Build, Record, coverage};
use crate::base::error::Result;
use crate::base::metric::Limit;
use crate::base::metric::Metric::{self, *};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::runs::Totals;
use crate::manual::runs::history::RunSummary;

/// Decisions are ordered from the best to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Decision {
    Pass,
    /// Only a person's review is lacking.
    Escalate,
    Fail,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Violated,
    Waived,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Judged {
    #[serde(flatten)]
    pub check: Check,
    pub status: Status,
    pub waiver: Option<Waiver>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Gate {
    pub build: Build,
    pub decision: Decision,
    pub checks: Vec<Judged>,
    /// The usual rules that did not apply, and why.
    pub unchecked: BTreeMap<Metric, &'static str>,
    /// The rules that a caller has changed for this decision, and how.
    pub changed_by_caller: BTreeMap<Metric, String>,
    /// The project's own violations that those changes hide. Only a person can waive them.
    pub overridden: Vec<Check>,
    /// The caller's changes and the violations that they hide, in words.
    pub warnings: Vec<String>,
}

/// What a caller brings to one decision. None of it is stored.
#[derive(Default)]
pub struct Request {
    pub given: Given,
    /// These go before the project's.
    pub limits: BTreeMap<Metric, Limit>,
    /// A failure is then left to a person.
    pub is_advisory: bool,
}

/// The usual limit on a pass rate that a caller gives, which is Agentic QE's.
const GIVEN_PASS_RATE: f64 = 95.0;
const UNUSED: &str = "the project has never recorded this";

/// The build that is named, else the current commit, else the last that was recorded.
pub fn build(ws: &Workspace, name: Option<&str>, commit: Option<&str>) -> Result<Build> {
    let named = Build::resolved(ws.project(), name, commit)?;
    if named.is_known() {
        return Ok(named);
    }
    match Build::current(ws.project()) {
        Some(current) => Ok(current),
        None => newest_build(ws),
    }
}

/// Gives the newest build or, if nothing says which build that is, the one that is named.
pub fn newest_build_or(ws: &Workspace, name: Option<&str>) -> Result<Build> {
    let newest = newest_build(ws)?;
    if newest.is_known() || name.is_none() { Ok(newest) } else { build(ws, name, None) }
}

pub fn newest_build(ws: &Workspace) -> Result<Build> {
    // An agent must not choose the build that is judged, just by starting a run of it.
    let counts = |run: &RunSummary| {
        let Totals { passed, failed, blocked, .. } = run.totals;
        !run.started_by.is_agent() || passed + failed + blocked > 0
    };
    let runs = manual::runs(ws)?;
    let run = runs.iter().find(|run| counts(run)).cloned();
    let execution = results::recent(ws, 1)?.pop();
    let named = |name: Option<String>| Build::named(name.as_deref(), None);
    let records = [
        run.map(|run| (run.started_at, named(run.build))),
        execution.map(|about| (about.at, Build::of(&about.origin))),
        coverage::recent(ws, 1)?.pop().map(|(at, name, _)| (at, named(name))),
    ];
    let newest = records.into_iter().flatten().max_by_key(|(at, _)| *at);
    let only_started = || runs.first().map(|run| named(run.build.clone()));
    Ok(newest.map(|(_, build)| build).or_else(only_started).unwrap_or_default())
}

/// The usual rules, and whether each applies without being named.
fn usual_rules(
    ws: &Workspace,
    gauge: &mut Gauge<'_>,
    given: &Given,
) -> Result<BTreeMap<Metric, bool>> {
    // This is read first, so that a measurement which ends meanwhile counts one way or the other.
    let is_measuring = gauge.figure(UnfinishedMeasurements)?.value != Some(0.0);
    let ever = |record: Record| ws.store().read(|db| Ok(record.newest_build(db)?.is_some()));
    let settings = ws.project().settings();
    let is_off = |rule| settings.gate.limits.get(&rule) == Some(&Limit::IsChecked(false));

    let has_cases = manual::is_in_use(ws)?;
    let is_manual = has_cases && !is_off(ManualPassRate);
    let is_automated = ever(Record::Execution)?;
    let is_measured = ever(Record::Coverage)?;
    let is_scanned = ever(Record::SecurityScan)?
        || !security::scanners(ws.project()).is_empty()
        || given.has(CriticalFindings)
        || given.has(HighFindings);
    // A build that nothing has tested does not pass.
    let is_untested = !is_manual || (is_off(UntestedCases) && manual::runs(ws)?.is_empty());

    let mut rules = BTreeMap::from([
        (ManualPassRate, is_manual && !manual::runs(ws)?.is_empty()),
        (UntestedCases, is_manual),
        (AgentVerdicts, has_cases),
        (PassRate, is_automated || is_untested),
        (UnfinishedRuns, is_automated),
        (MissingTests, is_automated),
        (SkippedRuns, is_automated),
        (UncommittedCode, is_automated || is_measured || is_scanned),
        (FlakyTests, is_automated),
        (Coverage, is_measured),
        (SecurityIssues, is_scanned),
        (PendingHeals, true),
    ]);
    if !completeness::losses(ws).is_empty() {
        rules.insert(LostHistory, true);
    }
    if is_measuring {
        rules.insert(UnfinishedMeasurements, true);
    }
    // One agent's measurement must not oblige every later build to have one.
    rules.extend(gauge.measure_family_of(ResponseTime)?.into_iter().map(|rule| (rule, true)));
    let may_be_brought =
        [PassRate, FlakyTests, Coverage, SecurityIssues, Maintainability, ErrorRate];
    rules.extend(
        may_be_brought.into_iter().filter(|&rule| given.has(rule)).map(|rule| (rule, true)),
    );
    Ok(rules)
}

pub fn evaluate(ws: &Workspace, build: Build, request: &Request) -> Result<Gate> {
    ws.project().check_settings()?;
    let team = completeness::of_team(ws);
    let build = build.known_to(ws.project());
    let mut gate = judge(ws, build.clone(), request)?;
    if !request.limits.is_empty() || !request.given.is_empty() {
        gate.compare_with_own(judge(ws, build, &Request::default())?, request);
    }
    if let Some(figure) = team {
        // No setting, caller or waiver excuses a gate that cannot see what the team has recorded.
        let waivers = waiver_log::of(ws, &gate.build)?;
        let waivers = if figure.value.is_some() { &waivers[..] } else { &[] };
        gate.checks.push(Judged::of(Check { metric: TeamServer, figure, limit: 0.0 }, waivers));
    }

    let severity = |check: &Check| match check.metric {
        AgentVerdicts | PendingHeals => Decision::Escalate,
        TeamServer => Decision::Fail,
        _ if request.is_advisory => Decision::Escalate,
        _ => Decision::Fail,
    };
    let overriding = (!gate.overridden.is_empty()).then_some(Decision::Escalate);
    gate.decision =
        gate.violations().map(severity).chain(overriding).max().unwrap_or(Decision::Pass);
    Ok(gate)
}

/// Checks each rule, and leaves the decision open.
fn judge(ws: &Workspace, build: Build, request: &Request) -> Result<Gate> {
    let mut named = ws.project().settings().gate.limits.clone();
    named.extend(request.limits.clone());
    let mut gauge = Gauge::new(ws, Some(build.clone()), &request.given);
    let mut rules = usual_rules(ws, &mut gauge, &request.given)?;
    rules.extend(named.iter().map(|(&rule, &limit)| (rule, limit != Limit::IsChecked(false))));
    rules.remove(&TeamServer);

    let waivers = waiver_log::of(ws, &build)?;
    let mut checks = Vec::new();
    let mut unchecked = BTreeMap::new();
    for (rule, applies) in rules {
        if !applies {
            let reason = match (request.limits.get(&rule), named.get(&rule)) {
                (Some(_), _) => "switched off by the caller",
                (None, Some(_)) => "switched off",
                (None, None) => UNUSED,
            };
            unchecked.insert(rule, reason);
            continue;
        }
        let limit = match named.get(&rule) {
            Some(&Limit::At(limit)) => limit,
            _ if rule == PassRate && request.given.has(rule) => GIVEN_PASS_RATE,
            _ => rule.usual_limit(),
        };
        let check = gauge.check(rule, limit)?;
        // The rule on their results already fails, or the caller has answered for those.
        let is_secondary = matches!(
            rule,
            AgentVerdicts | UnfinishedRuns | MissingTests | SkippedRuns | FlakyTests
        );
        if check.figure.value.is_none() && is_secondary && !named.contains_key(&rule) {
            unchecked.insert(rule, "no results to count it in");
            continue;
        }
        checks.push(Judged::of(check, &waivers));
    }

    Ok(Gate {
        build,
        decision: Decision::Fail,
        checks,
        unchecked,
        changed_by_caller: BTreeMap::new(),
        overridden: Vec::new(),
        warnings: Vec::new(),
    })
}

impl Gate {
    /// Marks what the caller has changed. A caller may bring a figure that the project lacks, but
    /// cannot argue away a violation that the project's own rules find.
    fn compare_with_own(&mut self, own: Self, request: &Request) {
        for (&rule, limit) in &request.limits {
            let change = match limit {
                Limit::IsChecked(false) => "switched off".to_owned(),
                Limit::IsChecked(true) => format!("limited to {}", rule.show(rule.usual_limit())),
                Limit::At(limit) => format!("limited to {}", rule.show(*limit)),
            };
            self.changed_by_caller.insert(rule, change);
        }
        let is_given = |check: &Check| check.figure.source == Source::Caller;
        for judged in self.checks.iter().filter(|judged| is_given(&judged.check)) {
            let change = self.changed_by_caller.entry(judged.check.metric).or_default();
            *change += if change.is_empty() { "given" } else { " and given" };
        }

        for check in own.violations() {
            let here = self.checks.iter().find(|judged| judged.check.metric == check.metric);
            let is_violated = here.is_some_and(|judged| judged.status == Status::Violated);
            let is_brought = here.is_some_and(|judged| is_given(&judged.check));
            let fills_a_gap = is_brought && check.figure.value.is_none();
            if !is_violated && !fills_a_gap {
                self.overridden.push(check.clone());
            }
        }

        let changes = self.changed_by_caller.iter();
        let changes =
            changes.map(|(rule, how)| format!("{} was {how} by the caller", rule.label()));
        let hidden =
            self.overridden.iter().map(|check| format!("as recorded, {}", check.message()));
        self.warnings = changes.chain(hidden).collect();
    }

    pub fn violations(&self) -> impl Iterator<Item = &Check> {
        self.checks
            .iter()
            .filter(|judged| judged.status == Status::Violated)
            .map(|judged| &judged.check)
    }

    /// The score runs from 0 to 1. It decides nothing.
    pub fn score(&self) -> Option<f64> {
        mean(self.checks.iter().map(|judged| judged.check.score().unwrap_or(0.0)))
    }

    /// `build 4.2.0 fails the gate: coverage, flaky tests`
    pub fn summary(&self) -> String {
        let names = |status| {
            let checks = self.checks.iter().filter(|judged| judged.status == status);
            Vec::from_iter(checks.map(|judged| judged.check.metric.label())).join(", ")
        };
        let overridden = self.overridden.iter().map(|check| check.metric.label());
        let open = text::non_blank(names(Status::Violated)).into_iter().chain(overridden);
        let open = Vec::from_iter(open).join(", ");
        let verdict = match (self.decision, names(Status::Waived)) {
            (Decision::Pass, waived) if waived.is_empty() => "passes the gate".into(),
            (Decision::Pass, waived) => format!("passes the gate, waiving {waived}"),
            (Decision::Escalate, _) => format!("waits for review: {open}"),
            (Decision::Fail, _) => format!("fails the gate: {open}"),
        };

        let changes = self.changed_by_caller.iter();
        let changes = changes.map(|(rule, how)| format!("{} {how}", rule.label()));
        match text::non_blank(Vec::from_iter(changes).join(", ")) {
            Some(changes) => format!("{} {verdict} (by the caller: {changes})", self.build),
            None => format!("{} {verdict}", self.build),
        }
    }
}

impl Judged {
    fn of(check: Check, waivers: &[Waiver]) -> Self {
        let waiver = waivers.iter().rfind(|waiver| !check.holds() && waiver.covers(&check));
        let status = match waiver {
            _ if check.holds() => Status::Passed,
            Some(_) => Status::Waived,
            None => Status::Violated,
        };
        Self { check, status, waiver: waiver.cloned() }
    }

    /// Who has waived it and why, or what is at fault.
    pub fn note(&self) -> Option<String> {
        match &self.waiver {
            Some(waiver) => Some(format!("waived by {}: {}", waiver.by.name, waiver.terms.reason)),
            None if self.check.holds() => None,
            None => first_few(&self.check.figure.culprits),
        }
    }
}
