//! Timings of a build as the journal stores them, and the gate's figures from them.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::check::Figures;
use super::{Figure, mean, rounded, unfinished, waiver_log};
use crate::automated::results::{About, Build, Origin, Record, percent};
use crate::base::actor::Actor;
use crate::base::error::Result;
use crate::base::metric::Metric;
use crate::base::project::secrets::Secrets;
use crate::base::store::journal::{self, Event};
use crate::base::store::{Durability, Json};
use crate::base::workspace::Workspace;

/// In milliseconds.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Times {
    pub count: usize,
    pub mean: f64,
    pub median: f64,
    pub min: f64,
    pub max: f64,
    pub deviation: Option<f64>,
}

impl Times {
    pub fn of(mut times: Vec<f64>) -> Option<Self> {
        times.sort_by(f64::total_cmp);
        let count = times.len();
        let average = mean(times.iter().copied())?;
        let squares: f64 = times.iter().map(|time| (time - average).powi(2)).sum();
        Some(Self {
            count,
            mean: rounded(average, 3),
            median: rounded(f64::midpoint(times[(count - 1) / 2], times[count / 2]), 3),
            min: rounded(times[0], 3),
            max: rounded(times[count - 1], 3),
            deviation: (count > 1).then(|| rounded((squares / (count - 1) as f64).sqrt(), 3)),
        })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Runs of one of the project's commands.
    Benchmark {
        /// Times are only compared between machines of one description.
        machine: String,
        /// It is decided when it is measured, so that every machine of a team agrees.
        is_slower: Option<bool>,
    },
    /// Requests to the application.
    Requests,
}

/// This is part of the stored format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    pub kind: Kind,
    /// The command's name, or the path in the application.
    pub subject: String,
    pub origin: Origin,
    /// Of the runs or requests that succeeded.
    pub times: Option<Times>,
    pub failed: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", content = "data")]
enum Act {
    #[serde(rename = "measured.v1")]
    Measured(Measurement),
}

impl Measurement {
    pub fn size(&self) -> usize {
        self.times.map_or(0, |times| times.count).saturating_add(self.failed)
    }

    pub fn error_percent(&self) -> Option<f64> {
        percent(self.failed, self.size())
    }

    /// Uncommitted changes say nothing of a build.
    pub fn counts_for_gate(&self) -> bool {
        self.origin.changes.is_none()
    }

    fn name(&self) -> String {
        match &self.origin.environment {
            Some(environment) => format!("{} in {environment}", self.subject),
            None => self.subject.clone(),
        }
    }

    /// It is `None` where there was nothing to compare with. A command that fails has regressed.
    fn has_regressed(&self) -> Option<bool> {
        match self.kind {
            Kind::Benchmark { .. } if self.failed > 0 => Some(true),
            Kind::Benchmark { is_slower, .. } => is_slower,
            Kind::Requests => None,
        }
    }

    /// It must be at least as large, so that one lucky request cannot undo a bad minute. A benchmark
    /// with nothing to compare says nothing against a slowdown, and no run undoes a crash.
    fn replaces(&self, old: &Self) -> bool {
        let was_slower = matches!(old.kind, Kind::Benchmark { is_slower: Some(true), .. });
        let has_crashed = old.kind != Kind::Requests && old.failed > 0;
        !has_crashed && self.size() >= old.size() && (!was_slower || self.has_regressed().is_some())
    }
}

/// Whether this is the body of a measurement, or of its beginning or end.
pub fn is_measurement(body: &serde_json::Value) -> bool {
    Act::deserialize(body).is_ok() || unfinished::is_act(body)
}

pub fn record(ws: &Workspace, actor: &Actor, measurement: &Measurement) -> Result<()> {
    let subject = Secrets::of(ws.project()).hide(&measurement.subject).into_owned();
    let event =
        Event::outside_runs(actor, Act::Measured(Measurement { subject, ..measurement.clone() }));
    ws.store().write(Durability::Record, |db| journal::append(db, &event)).map(drop)
}

/// A measurement with the time at which it was recorded.
type Dated = (Timestamp, Measurement);

/// Those that count for the gate, oldest first, in an order that every machine agrees on.
fn all(ws: &Workspace) -> Result<Vec<Dated>> {
    let tail = "WHERE run_id IS NULL AND kind = 'measured.v1' ORDER BY at_ms, id";
    let events = ws.store().read(|db| journal::select::<Act>(db, tail, []))?.into_iter();
    let all = events.map(|(_, Event { at, body: Act::Measured(measured), .. })| (at, measured));
    Ok(all.filter(|(_, measured)| measured.counts_for_gate()).collect())
}

/// Tells whether a person has waived the regression that was measured at that time.
fn waived(ws: &Workspace) -> Result<impl Fn(Timestamp, &Measurement) -> bool> {
    let waivers = waiver_log::all(ws)?;
    Ok(move |at: Timestamp, old: &Measurement| {
        waivers.iter().any(|waiver| {
            waiver.at >= at
                && waiver.terms.rule == Metric::Regressions
                && waiver.terms.culprits.contains(&old.name())
        })
    })
}

/// The benchmarks that the build has not run, though their last run before it had regressed.
fn inherited(
    ws: &Workspace,
    build: &Build,
    all: &[Dated],
    own: &[&Measurement],
) -> Result<Vec<String>> {
    let benchmarks = Vec::from_iter(all.iter().filter(|(_, old)| old.kind != Kind::Requests));
    if benchmarks.is_empty() {
        return Ok(Vec::new());
    }
    let time = |row: &rusqlite::Row<'_>| Ok(row.get::<_, Json<About>>("about")?.0.at);
    let tested_at = ws.store().read(|db| build.select(db, Record::Execution, time))?.pop();
    let earlier = benchmarks.iter().filter(|(at, _)| tested_at.is_none_or(|tested| *at <= tested));
    let mut last = BTreeMap::from_iter(earlier.map(|(at, old)| (old.name(), (*at, old))));

    let is_waived = waived(ws)?;
    last.retain(|name, (at, old)| {
        old.has_regressed() == Some(true)
            && !is_waived(*at, old)
            && own.iter().all(|measured| measured.name() != *name)
    });
    Ok(last.into_keys().collect())
}

/// The newest run of this benchmark on other code or another build. One that regressed is passed
/// over until a person has waived it, or the next commit would hide the regression.
pub fn baseline(ws: &Workspace, new: &Measurement) -> Result<Option<Measurement>> {
    let machine = |measured: &Measurement| match &measured.kind {
        Kind::Benchmark { machine, .. } => Some(machine.clone()),
        Kind::Requests => None,
    };
    let is_waived = waived(ws)?;
    let fits = |(at, old): &Dated| {
        old.name() == new.name()
            && machine(old) == machine(new)
            && (old.origin != new.origin || !Build::of(&new.origin).is_known())
            && old.failed == 0
            && (old.has_regressed() != Some(true) || is_waived(*at, old))
    };
    Ok(all(ws)?.into_iter().rfind(fits).map(|(_, old)| old))
}

/// The build's measurements that no later one has replaced.
fn standing<'a>(
    ws: &Workspace,
    build: Option<&Build>,
    all: &'a [Dated],
) -> Result<Vec<&'a Measurement>> {
    let Some(newest) = all.last().map(|(_, measured)| Build::of(&measured.origin)) else {
        return Ok(Vec::new());
    };
    let build = build.unwrap_or(&newest);
    // What was measured on a build's commit counts, also if the agent did not name the build.
    let build = ws.store().read(|db| build.with_tested_commit(db))?;
    let mut subjects = BTreeMap::<_, Vec<_>>::new();
    for (_, measured) in all {
        let subject = (measured.kind == Kind::Requests, measured.name());
        subjects.entry(subject).or_default().push((measured.origin.clone(), measured));
    }

    let mut standing = Vec::new();
    for rows in subjects.into_values() {
        let own = ws.store().read(|db| build.among(db, rows))?;
        for (index, old) in own.iter().enumerate() {
            if !own[index + 1..].iter().any(|new| new.replaces(old)) {
                standing.push(*old);
            }
        }
    }
    Ok(standing)
}

/// Gives only the figures that the build has. Of several paths, the worst counts.
pub(super) fn figures(ws: &Workspace, build: Option<&Build>) -> Result<Figures> {
    let all = all(ws)?;
    let standing = standing(ws, build, &all)?;
    let worst = |value: fn(&Measurement) -> Option<f64>| {
        let requests = standing.iter().filter(|measured| measured.kind == Kind::Requests);
        let valued = requests.filter_map(|measured| Some((value(measured)?, measured)));
        let (value, measured) = valued.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let detail = format!("{} requests to {}", measured.size(), measured.name());
        Some(Figure::new(Some(value), detail).blaming(vec![measured.name()]))
    };

    let mut figures = Vec::new();
    let response_time = worst(|measured| Some(measured.times?.mean));
    figures.extend(response_time.map(|figure| (Metric::ResponseTime, figure)));
    figures.extend(worst(Measurement::error_percent).map(|figure| (Metric::ErrorRate, figure)));
    let inherited = build.map(|build| inherited(ws, build, &all, &standing)).transpose()?;
    let inherited = inherited.unwrap_or_default();
    if !inherited.is_empty() || standing.iter().any(|measured| measured.has_regressed().is_some()) {
        let regressed = standing.iter().filter(|measured| measured.has_regressed() == Some(true));
        let names = BTreeSet::from_iter(regressed.map(|measured| measured.name()).chain(inherited));
        let names = names.into_iter().collect();
        let figure = Figure::counting(names, "benchmarks that were slower or failed when last run");
        figures.push((Metric::Regressions, figure));
    }
    Ok(figures)
}
