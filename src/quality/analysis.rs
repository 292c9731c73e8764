//! Chosen figures against their limits, and how they have moved.

use std::collections::BTreeMap;
use std::path::Path;

use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::{Check, Gauge, Given, Source, mean, rounded};
use crate::error::{Code, Error, Result, refuse};
use crate::metric::Metric::{self, *};
use crate::project::Project;
use crate::project::files::{self, MIB};
use crate::results::{self, Counts};
use crate::store::{Durability, Json, journal};
use crate::workspace::Workspace;

/// A mean change of less, in percent, is no trend.
const STABLE_WITHIN: f64 = 1.0;
/// A miss by more of its limit is critical.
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

/// From 0 to 100, over the figures that were measured.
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
            let (now, then) = check.figure.value.zip(self.previous.get(&check.metric).copied())?;
            let rise = if now == then { 0.0 } else { 100.0 * (now - then) / now.max(then) };
            Some(if check.metric.is_better_high() { rise } else { -rise })
        });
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
        metrics.iter().map(|&it| gauge.check(it, limit(it))).collect::<Result<_>>()?;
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
    /// Those with only a usual limit and no figure. They decide nothing.
    pub unmeasured: Vec<Check>,
}

pub fn validate(ws: &Workspace, limits: &Limits, given: &Given) -> Result<Validation> {
    let usual = VALIDATED.map(|(metric, limit)| (metric, limit.unwrap_or(metric.usual_limit())));
    let all = Limits::from_iter(usual.into_iter().chain(limits.clone()));
    let mut gauge = Gauge::new(ws, None, given);
    let all: Vec<_> =
        all.into_iter().map(|(it, limit)| gauge.check(it, limit)).collect::<Result<_>>()?;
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
    /// Missing, about failing tests or critical findings, or far from its limit.
    pub fn is_critical(&self) -> bool {
        let is_far = |value: f64| (value - self.limit).abs() > TOLERATED_MISS * self.limit;
        let is_grave = matches!(self.metric, PassRate | FailureRate | CriticalFindings);
        !self.holds() && (is_grave || self.figure.value.is_none_or(is_far))
    }
}

fn unreadable(cause: Error) -> Error {
    Code::DataSourceError.error(cause.message)
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path, shape: &str) -> Result<T> {
    serde_json::from_str(&files::read_text(path, 64 * MIB)?).map_err(|cause| {
        Code::DataSourceError.error(format!("{} is not {shape}: {cause}", path.display()))
    })
}

impl Given {
    /// From what `results import` reads, or from JSON with the totals.
    pub fn read_tests(&mut self, project: &Project, file: &Path) -> Result<()> {
        #[derive(Deserialize)]
        struct Totals {
            #[serde(alias = "numTotalTests")]
            total: usize,
            #[serde(alias = "numPassedTests")]
            passed: usize,
            #[serde(alias = "numFailedTests")]
            failed: usize,
            #[serde(default, alias = "numPendingTests")]
            skipped: usize,
        }
        let path = project.confine(file).map_err(unreadable)?;
        let totals = read_json::<Totals>(&path, "totals").map(
            |Totals { total, passed, failed, skipped }| Counts {
                total,
                passed,
                failed,
                skipped,
                flaky: 0,
            },
        );
        let counts =
            totals.or_else(|_| results::read_report(&path).map(|it| Counts::of(&it.tests)));
        let counts = counts.map_err(unreadable)?;
        self.set_tests(counts).map_err(unreadable)?;
        self.set(
            TestQuality,
            results::percent(counts.passed - counts.flaky, counts.passed + counts.failed),
        )
    }

    /// From a JSON object that has figures under their names.
    pub fn read_figures(&mut self, project: &Project, file: &Path) -> Result<()> {
        let path = project.confine(file).map_err(unreadable)?;
        let fields: BTreeMap<String, serde_json::Value> =
            read_json(&path, "a JSON object").map_err(unreadable)?;
        let figures =
            fields.iter().filter_map(|(name, value)| Metric::parse(name).zip(value.as_f64()));
        let figures: Vec<_> = figures.collect();
        if figures.is_empty() {
            refuse!(
                DataSourceError,
                "{} names no figure; write it as {{\"complexity\": 4.2}}",
                file.display()
            );
        }
        figures
            .into_iter()
            .try_for_each(|(metric, value)| self.set(metric, Some(value)).map_err(unreadable))
    }
}
