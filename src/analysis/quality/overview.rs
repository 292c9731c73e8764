//! What History and the HTML reports show of the project as a whole.

use std::time::Duration;

use jiff::Timestamp;

use super::flaky::{self, Criteria, Survey};
use super::gate::{self, Gate, Request};
use super::manual;
use crate::automated::results::{self, Build, coverage};
use crate::base::error::Result;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, Untested};
use crate::manual::runs::RunStatus;

const POINTS: u32 = 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    ManualPassRate,
    PassRate,
    Duration,
    Coverage,
}

impl Measure {
    pub fn title(self) -> &'static str {
        match self {
            Self::ManualPassRate => "Manual pass rate",
            Self::PassRate => "Automated pass rate",
            Self::Duration => "Automated time",
            Self::Coverage => "Line coverage",
        }
    }

    pub fn show(self, value: f64) -> String {
        match self {
            Self::Duration => {
                text::elapsed(Duration::try_from_secs_f64(value / 1000.0).unwrap_or_default())
            }
            _ => format!("{value}%"),
        }
    }

    /// The top of a chart of these values, whose bottom is zero.
    pub fn top(self, values: impl Iterator<Item = f64>) -> f64 {
        values.fold(if self == Self::Duration { 1.0 } else { 100.0 }, f64::max)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Point {
    pub at: Timestamp,
    pub build: Option<String>,
    pub value: f64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Trend {
    pub measure: Measure,
    /// There is at least one point, and the oldest comes first.
    pub points: Vec<Point>,
}

pub fn trends(ws: &Workspace) -> Result<Vec<Trend>> {
    let point = |at, build: &Option<String>, value: Option<f64>| {
        Some(Point { at, build: build.clone(), value: value? })
    };
    let runs = manual::runs(ws)?.into_iter().filter(|run| run.status == RunStatus::Completed);
    let runs = runs.filter_map(|run| point(run.started_at, &run.build, run.totals.pass_rate()));
    let executions = results::recent(ws, POINTS)?;
    let of_executions = |value: fn(&results::About) -> Option<f64>| {
        Vec::from_iter(
            executions
                .iter()
                .filter_map(|about| point(about.at, &about.origin.build, value(about))),
        )
    };
    let reports = coverage::recent(ws, POINTS)?.into_iter();

    let all = [
        (Measure::ManualPassRate, runs.take(POINTS as usize).collect()),
        (Measure::PassRate, of_executions(|about| about.counts?.pass_rate())),
        (Measure::Duration, of_executions(|about| Some(about.duration_ms? as f64))),
        (
            Measure::Coverage,
            reports
                .filter_map(|(at, build, totals)| point(at, &build, totals.percentage))
                .collect(),
        ),
    ];
    let known = all.into_iter().filter(|(_, points)| !points.is_empty());
    Ok(known
        .map(|(measure, points)| Trend { measure, points: points.into_iter().rev().collect() })
        .collect())
}

#[derive(Debug, Clone, PartialEq)]
pub struct Overview {
    /// Broken settings must not cost a report, so their fault is shown in the gate's place.
    pub gate: Result<Gate, String>,
    pub trends: Vec<Trend>,
    pub unsteady: Survey,
    pub untested: Untested,
}

pub fn gate_of(ws: &Workspace, build: Build) -> Result<Gate, String> {
    gate::evaluate(ws, build, &Request::default()).map_err(|error| error.message)
}

impl Overview {
    pub fn of(ws: &Workspace, build: Build) -> Result<Self> {
        Ok(Self {
            gate: gate_of(ws, build),
            trends: trends(ws)?,
            unsteady: flaky::survey(ws, Criteria::default())?,
            untested: cases::untested(ws)?,
        })
    }
}
