//! The figures that a caller brings, as values or in files.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::automated;
use crate::automated::results::{self, Counts, percent};
use crate::base::error::{Code, Error, Result, refuse};
use crate::base::metric::Metric::{self, FailureRate, PassRate, SkippedRate, TestQuality};
use crate::base::project::Project;
use crate::base::project::files::{self, MIB};

#[derive(Debug, Clone, Default)]
pub struct Given(BTreeMap<Metric, f64>);

impl Given {
    pub fn set(&mut self, metric: Metric, value: Option<f64>) -> Result<()> {
        let Some(value) = value else { return Ok(()) };
        if !metric.admits(value) {
            let range = if metric.is_percent() { "from 0 to 100" } else { "0 or more" };
            refuse!(InvalidParams, "{} cannot be {value}; it is {range}", metric.label());
        }
        self.0.insert(metric, value);
        Ok(())
    }

    /// Where no test ran, none has passed.
    pub fn set_tests(&mut self, counts: Counts) -> Result<()> {
        let Counts { total, passed, failed, skipped, .. } = counts;
        if passed.saturating_add(failed).saturating_add(skipped) > total {
            refuse!(
                InvalidParams,
                "the tests that passed, failed or were skipped exceed the total"
            );
        }
        self.set(PassRate, percent(passed, total - skipped).or(Some(0.0)))?;
        self.set(FailureRate, automated::share(failed, total - skipped))?;
        self.set(SkippedRate, automated::share(skipped, total))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, metric: Metric) -> bool {
        self.0.contains_key(&metric)
    }

    pub(super) fn values(&self) -> impl Iterator<Item = (Metric, f64)> {
        self.0.iter().map(|(&metric, &value)| (metric, value))
    }

    /// Reads the tests from what `results import` reads, or from JSON with the totals.
    pub fn read_tests(&mut self, project: &Project, file: &Path) -> Result<()> {
        let path = project.confine(file).map_err(unreadable)?;
        let counts = match read_json::<Totals>(&path, "totals") {
            Ok(Totals { total, passed, failed, skipped }) => {
                Counts { total, passed, failed, skipped, flaky: 0 }
            }
            Err(_) => Counts::of(&results::read_report(&path).map_err(unreadable)?.tests),
        };
        self.set_tests(counts).map_err(unreadable)?;
        self.set(TestQuality, percent(counts.passed - counts.flaky, counts.passed + counts.failed))
    }

    /// Reads a JSON object that has figures under their names.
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
        for (metric, value) in figures {
            self.set(metric, Some(value)).map_err(unreadable)?;
        }
        Ok(())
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
