//! Chosen figures against their limits, and how they have moved.

use std::collections::BTreeMap;

use rusqlite::{OptionalExtension, params};
use serde::Serialize;

use super::{Check, Gauge, Given, Source, mean, rounded};
use crate::base::error::Result;
use crate::base::metric::Metric::{self, *};
use crate::base::store::{Durability, Json, journal};
use crate::base::workspace::Workspace;

/// A mean change of less than this, in percent, is no trend.
const STABLE_WITHIN: f64 = 1.0;
/// A figure that misses its limit by more than this part of it is critical.
const TOLERATED_MISS: f64 = 0.1;
const VALIDATED: [(Metric, Option<f64>); 17] = [
    (Coverage, None),
    (BranchCoverage, None),
    (FunctionCoverage, None),
    (StatementCoverage, None),
    (PassRate, Some(95.0)),
    (FailureRate, None),
    (SkippedRate, None),
    (CriticalFindings, None),
    (HighFindings, None),
    (MediumFindings, None),
    (Findings, None),
    (ResponseTime, None),
    (Throughput, None),
    (ErrorRate, None),
    (Complexity, None),
    (Maintainability, None),
    (Duplication, None),
];

pub type Limits = BTreeMap<Metric, f64>;

/// The score runs from 0 to 100, over the figures that were measured.
pub fn score(checks: &[Check]) -> Option<f64> {
    mean(checks.iter().filter_map(Check::score)).map(|score| rounded(100.0 * score, 1))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Improving,
    Stable,
    Declining,
}

impl Direction {
    /// `change` is in percent, and positive for the better.
    pub fn of(change: f64) -> Self {
        match change {
            STABLE_WITHIN.. => Self::Improving,
            _ if change > -STABLE_WITHIN => Self::Stable,
            _ => Self::Declining,
        }
    }
}

pub struct Analysis {
    pub checks: Vec<Check>,
    /// What the last analysis measured for the same figures.
    pub previous: BTreeMap<Metric, f64>,
}

impl Analysis {
    /// The mean of the figures' changes, each in percent of the larger of its two values, and
    /// positive for the better.
    pub fn change(&self) -> Option<f64> {
        let changes = self.checks.iter().filter_map(|check| {
            let now = check.figure.value?;
            let then = *self.previous.get(&check.metric)?;
            let rise = if now == then { 0.0 } else { 100.0 * (now - then) / now.max(then) };
            Some(if check.metric.is_better_high() { rise } else { -rise })
        });
        // Adding zero turns -0.0 into 0.0.
        mean(changes).map(|change| rounded(change, 1) + 0.0)
    }
}

/// Keeps what testdeck measured itself, for the next analysis to compare with.
pub fn analyse(
    ws: &Workspace,
    metrics: &[Metric],
    limits: &Limits,
    given: &Given,
) -> Result<Analysis> {
    let mut gauge = Gauge::new(ws, None, given);
    let limit = |metric: Metric| limits.get(&metric).copied().unwrap_or(metric.usual_limit());
    let checks: Vec<_> =
        metrics.iter().map(|&metric| gauge.check(metric, limit(metric))).collect::<Result<_>>()?;

    let previous = ws.store().write(Durability::Cache, |db| {
        let mut last = db.prepare_cached("SELECT value FROM quality_figures WHERE metric = ?")?;
        let mut keep =
            db.prepare_cached("INSERT OR REPLACE INTO quality_figures VALUES (?, ?, ?)")?;
        let mut previous = BTreeMap::new();
        for Check { metric, figure, .. } in &checks {
            let then = last.query_row([Json(metric)], |row| row.get::<_, f64>(0)).optional()?;
            previous.extend(then.map(|value| (*metric, value)));
            if let Some(value) = figure.value.filter(|_| figure.source != Source::Caller) {
                keep.execute(params![Json(metric), journal::now().as_millisecond(), value])?;
            }
        }
        Ok(previous)
    })?;
    Ok(Analysis { checks, previous })
}

pub struct Validation {
    pub checks: Vec<Check>,
    /// These checks have only a usual limit and no figure. They decide nothing.
    pub unmeasured: Vec<Check>,
}

pub fn validate(ws: &Workspace, limits: &Limits, given: &Given) -> Result<Validation> {
    let usual = VALIDATED.map(|(metric, limit)| (metric, limit.unwrap_or(metric.usual_limit())));
    let all = Limits::from_iter(usual.into_iter().chain(limits.clone()));
    let mut gauge = Gauge::new(ws, None, given);
    let all: Vec<_> =
        all.into_iter().map(|(metric, limit)| gauge.check(metric, limit)).collect::<Result<_>>()?;
    let counts = |check: &Check| check.figure.value.is_some() || limits.contains_key(&check.metric);
    let (checks, unmeasured) = all.into_iter().partition(counts);
    Ok(Validation { checks, unmeasured })
}

impl Validation {
    pub fn passes(&self, is_strict: bool) -> bool {
        let fails = |check: &Check| if is_strict { !check.holds() } else { check.is_critical() };
        !self.checks.is_empty() && !self.checks.iter().any(fails)
    }
}

impl Check {
    /// A miss is critical if the figure is absent, is far from its limit, or concerns failing
    /// tests or critical findings.
    pub fn is_critical(&self) -> bool {
        let is_far = |value: f64| (value - self.limit).abs() > TOLERATED_MISS * self.limit;
        let is_grave = matches!(self.metric, PassRate | FailureRate | CriticalFindings);
        !self.holds() && (is_grave || self.figure.value.is_none_or(is_far))
    }
}
