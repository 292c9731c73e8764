//! What past results say of a test: how likely it is to fail, and how long it takes.

use std::collections::BTreeMap;

use rusqlite::{Connection, OptionalExtension, Row};

use super::model::full_name;
use super::{About, Status, TestResult, store};
use crate::base::error::Result;
use crate::base::store::Json;
use crate::base::workspace::Workspace;

/// The newest result's share in a moving average.
const WEIGHT: f64 = 0.3;
/// New tests fail often, so they go before those that have been passing.
const UNKNOWN_RISK: f64 = 0.5;
/// One failure after a long clean history stays above this for three runs.
const SUSPECT_RISK: f64 = 0.07;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Track {
    pub runs: u32,
    /// A flaky result counts as half.
    pub failures: f64,
    pub recent_rate: f64,
    pub usual_ms: Option<f64>,
}

impl Track {
    const NEW: Self = Self { runs: 0, failures: 0.0, recent_rate: UNKNOWN_RISK, usual_ms: None };

    fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        let runs = row.get("runs")?;
        let failures = row.get("failures")?;
        Ok(Self {
            runs,
            failures,
            recent_rate: row.get("recent_rate")?,
            usual_ms: row.get("usual_ms")?,
        })
    }

    pub(super) fn after(self, test: &TestResult) -> Self {
        let failure = match test.last.status {
            Status::Skipped => return self,
            Status::Failed => 1.0,
            Status::Passed if test.is_flaky() => 0.5,
            Status::Passed => 0.0,
        };
        let moved = |old: f64, new: f64| old + WEIGHT * (new - old);
        let usual_ms = test.last.duration_ms.map(|ms| moved(self.usual_ms.unwrap_or(ms), ms));
        Self {
            runs: self.runs + 1,
            failures: self.failures + failure,
            recent_rate: moved(self.recent_rate, failure),
            usual_ms: usual_ms.or(self.usual_ms),
        }
    }

    /// The mean of the recent failure rate and the one over all time.
    pub fn risk(&self) -> f64 {
        (self.recent_rate + (self.failures + UNKNOWN_RISK) / f64::from(self.runs + 1)) / 2.0
    }
}

pub(super) fn track(db: &Connection, test: &TestResult) -> Result<Track> {
    let mut query = db.prepare_cached("SELECT * FROM tests WHERE suite = ? AND name = ?")?;
    let known = query.query_row([&test.suite, &test.name], Track::from_row).optional()?;
    Ok(known.unwrap_or(Track::NEW))
}

pub struct Known {
    row: i64,
    pub suite: String,
    pub name: String,
    pub file: Option<String>,
    pub unit: Option<String>,
    pub track: Track,
}

pub fn known(ws: &Workspace) -> Result<Vec<Known>> {
    ws.store().read(|db| {
        let mut query = db.prepare_cached("SELECT * FROM tests")?;
        let rows = query.query_map([], |row| {
            Ok(Known {
                row: row.get("id")?,
                suite: row.get("suite")?,
                name: row.get("name")?,
                file: row.get("file")?,
                unit: row.get("unit")?,
                track: Track::from_row(row)?,
            })
        })?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    })
}

/// For one test, or for a group that runs together.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Forecast {
    /// That of its riskiest test.
    pub risk: f64,
    pub usual_ms: Option<f64>,
    /// Whether a test of it has ever failed.
    pub has_failed: bool,
}

impl Forecast {
    /// Whether it has failed lately, or often.
    pub fn is_suspect(&self) -> bool {
        self.has_failed && self.risk >= SUSPECT_RISK
    }
}

/// Under every name that a test goes by: `suite::name`, `suite.name`, its name, unit and file.
pub struct Forecasts(BTreeMap<String, Forecast>);

impl Forecasts {
    pub fn load(ws: &Workspace) -> Result<Self> {
        let mut forecasts = BTreeMap::<String, Forecast>::new();
        for Known { suite, name, file, unit, track, .. } in known(ws)? {
            let mut names = vec![full_name(&suite, &name), format!("{suite}.{name}"), name];
            names.extend(file.into_iter().chain(unit));
            names.sort();
            names.dedup();
            for name in names {
                let nothing = Forecast { risk: 0.0, usual_ms: None, has_failed: false };
                let sum = forecasts.entry(name).or_insert(nothing);
                sum.risk = sum.risk.max(track.risk());
                sum.usual_ms = sum.usual_ms.into_iter().chain(track.usual_ms).reduce(|a, b| a + b);
                sum.has_failed |= track.failures > 0.0;
            }
        }
        Ok(Self(forecasts))
    }

    pub fn of(&self, name: &str) -> Forecast {
        let unknown = Forecast { risk: UNKNOWN_RISK, usual_ms: None, has_failed: false };
        self.0.get(name.trim()).copied().unwrap_or(unknown)
    }

    /// In alphabetical order.
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.0.keys().cloned()
    }

    /// Likeliest to fail first. Equals keep their order.
    pub fn order<T: AsRef<str>>(&self, names: &mut [T]) {
        // The bits of a positive float sort as the float does.
        names.sort_by_cached_key(|name| std::cmp::Reverse(self.of(name.as_ref()).risk.to_bits()));
    }
}

/// The usual seconds of each unit, which is what shards are balanced by.
pub fn durations(ws: &Workspace) -> Result<BTreeMap<String, f64>> {
    let mut millis = BTreeMap::<String, f64>::new();
    for test in known(ws)? {
        if let Some((unit, ms)) = test.unit.or(test.file).zip(test.track.usual_ms) {
            *millis.entry(unit).or_default() += ms;
        }
    }
    Ok(millis.into_iter().map(|(unit, ms)| (unit, ms.round() / 1000.0)).collect())
}

/// The test's newest result, and the execution that it is from.
pub fn latest(ws: &Workspace, test: &Known) -> Result<(TestResult, About)> {
    ws.store().read(|db| {
        let mut query = db.prepare_cached(
            "SELECT suite, name, file, unit, attempts, about FROM tests
             JOIN test_results ON test = tests.id AND execution = last_seen
             JOIN executions ON seq = execution WHERE tests.id = ? ORDER BY place DESC",
        )?;
        let both = |row: &Row<'_>| Ok((store::result_from(row)?, row.get::<_, Json<_>>(5)?.0));
        Ok(query.query_row([test.row], both)?)
    })
}
