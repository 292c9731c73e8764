//! Cuts tests into batches, and puts those in the order in which they should begin.

use std::cmp::Reverse;
use std::path::PathBuf;

use super::request::Prepared;
use super::{Policy, shard};
use crate::automated::results::history::Forecasts;
use crate::automated::runners::Slice;

pub struct Cutter<'a> {
    pub prepared: &'a Prepared,
    pub forecasts: &'a Forecasts,
    pub failures_first: bool,
}

impl Cutter<'_> {
    fn is_suspect(&self, item: &str) -> bool {
        self.failures_first && self.forecasts.of(item).is_suspect()
    }

    /// Likely failures, riskiest first, then the rest as the policy wants them.
    fn ordered(&self, items: Vec<String>, policy: Policy) -> (Vec<String>, Vec<String>) {
        let (mut suspects, mut rest): (Vec<_>, Vec<_>) =
            items.into_iter().partition(|item| self.is_suspect(item));
        self.forecasts.order(&mut suspects);
        match policy {
            // What has never been timed may be long.
            Policy::LongestFirst => {
                rest.sort_by_cached_key(|item| {
                    Reverse(self.forecasts.of(item).usual_ms.map_or(u64::MAX, |ms| ms as u64))
                });
            }
            Policy::Random => fastrand::shuffle(&mut rest),
            Policy::RoundRobin | Policy::WorkStealing => {}
        }
        (suspects, rest)
    }

    /// One process for all. Only whole files move, since tests in a file may depend on their order.
    pub fn whole(&self, units: Vec<String>) -> Slice {
        let mut first: Vec<_> = self
            .forecasts
            .names()
            .filter(|name| name.ends_with(".py") && self.is_suspect(name))
            .collect();
        self.forecasts.order(&mut first);
        Slice { paths: self.prepared.paths.clone(), units, first, claims: None }
    }

    /// The same for every worker: they take the tests from each other as they go.
    pub fn shared(&self, units: Vec<String>, claims: PathBuf) -> Slice {
        // Moving a quick test gains nothing, and costs its neighbours' fixtures.
        let is_slow = |name: &str| self.forecasts.of(name).usual_ms > Some(100.0);
        let known = self
            .forecasts
            .names()
            .filter(|name| name.contains(".py::") && (is_slow(name) || self.is_suspect(name)));
        let (suspects, rest) = self.ordered(known.collect(), Policy::LongestFirst);
        Slice {
            paths: self.prepared.paths.clone(),
            units,
            first: [suspects, rest].concat(),
            claims: Some(claims),
        }
    }

    pub fn of_paths(&self, policy: Policy) -> Vec<Slice> {
        let (suspects, rest) = self.ordered(self.prepared.paths.clone(), policy);
        let size = self.prepared.request.batch_size.unwrap_or(1);
        let slice = |paths: &[String]| Slice { paths: paths.into(), ..Slice::default() };
        [suspects, rest].concat().chunks(size).map(slice).collect()
    }

    /// Each batch is a process to start, so without a size there are few.
    pub fn of_units(&self, units: Vec<String>, policy: Policy) -> Vec<Slice> {
        let (suspects, rest) = self.ordered(units, policy);
        let batches = match self.prepared.request.batch_size {
            Some(size) => [suspects, rest].concat().chunks(size).map(Vec::from).collect(),
            None => {
                let seconds = |unit: &str| self.forecasts.of(unit).usual_ms.map(|ms| ms / 1000.0);
                // Without durations, a second round evens out what the first did not.
                let rounds = if rest.iter().all(|unit| seconds(unit).is_some()) { 1 } else { 2 };
                let workers = self.prepared.workers;
                [
                    shard::balance(suspects, workers, seconds),
                    shard::balance(rest, rounds * workers, seconds),
                ]
                .concat()
            }
        };
        let slice = |units| Slice { paths: self.prepared.paths.clone(), units, ..Slice::default() };
        batches.into_iter().filter(|units| !units.is_empty()).map(slice).collect()
    }
}
