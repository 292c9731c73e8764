//! The gate, trends, flaky tests and untested documents, for both HTML reports.

use minijinja::context;
use minijinja::value::{Serde, Value};
use serde::Serialize;

use super::local_time;
use crate::analysis::quality::Check;
use crate::analysis::quality::overview::{Measure, Overview, Trend};
use crate::base::metric::Metric;

pub const TEMPLATE: (&str, &str) =
    ("quality.html", include_str!("../../assets/reports/quality.html"));

/// A line over a box of 100 by 100, whose bottom is zero.
#[derive(Serialize)]
pub struct Chart {
    title: &'static str,
    top: String,
    /// The newest value. A pass rate has none here, where it would stand beside the report's own.
    latest: Option<String>,
    dots: Vec<Dot>,
}

#[derive(Serialize)]
struct Dot {
    x: f64,
    y: f64,
    label: String,
    value: String,
}

impl Chart {
    /// One point makes no line.
    pub fn new(measure: Measure, points: Vec<(String, f64)>) -> Option<Self> {
        let top = measure.top(points.iter().map(|point| point.1));
        let last = points.len().checked_sub(1)?;
        let dots = points.into_iter().enumerate().map(|(index, (label, value))| Dot {
            x: (1000.0 * index as f64 / last as f64).round() / 10.0,
            y: (1000.0 - 1000.0 * value / top).round() / 10.0,
            label,
            value: measure.show(value),
        });
        let dots: Vec<_> = dots.collect();
        let is_pass_rate = matches!(measure, Measure::ManualPassRate | Measure::PassRate);
        let latest = dots.last().filter(|_| !is_pass_rate).map(|dot| dot.value.clone());
        (last > 0).then(|| Self { title: measure.title(), top: measure.show(top), latest, dots })
    }

    pub fn of(trend: &Trend) -> Option<Self> {
        let points =
            trend.points.iter().map(|point| (label(point.at, point.build.as_deref()), point.value));
        Self::new(trend.measure, points.collect())
    }
}

pub fn label(at: jiff::Timestamp, build: Option<&str>) -> String {
    local_time(at) + &build.map(|build| format!(" · {build}")).unwrap_or_default()
}

fn needed(check: &Check) -> String {
    match check.limit {
        100.0 => "all that were not skipped must pass".into(),
        limit => format!("{limit} in 100 that were not skipped must pass"),
    }
}

pub fn context(overview: &Overview) -> Value {
    let gate = overview.gate.as_ref().ok();
    let checks = gate.iter().flat_map(|gate| &gate.checks).map(|judged| {
        let check = &judged.check;
        // The report has its own pass rate, of other results than the whole build's.
        let (rule, standing) = match check.metric {
            Metric::ManualPassRate => ("manual cases".into(), needed(check)),
            Metric::PassRate => ("automated tests".into(), needed(check)),
            other => (other.label(), check.standing()),
        };
        context! {
            rule,
            status => Serde(judged.status),
            standing,
            detail => check.figure.detail.clone(),
            note => judged.note(),
        }
    });
    let unchecked = gate.iter().flat_map(|gate| gate.unchecked.keys()).map(|rule| rule.label());
    context! {
        decision => Serde(gate.map(|gate| gate.decision)),
        verdict => overview.gate.as_ref().map_or_else(String::clone, |gate| gate.summary()),
        checks => Vec::from_iter(checks),
        unchecked => Vec::from_iter(unchecked),
        unsteady => Serde(&overview.unsteady.tests),
        untested => Serde(&overview.untested),
    }
}
