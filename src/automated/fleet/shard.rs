//! Splitting tests so that every machine arrives at the same parts without asking the others.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::automated::results::{About, ShardOf};
use crate::base::error::{Code, Result};
use crate::base::project::files::{self, MIB};

const MAX_SHARDS: usize = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    number: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('/').and_then(|(k, n)| k.parse().ok().zip(n.parse().ok()));
        let valid =
            parts.filter(|(number, count)| (1..=*count).contains(number) && *count <= MAX_SHARDS);
        let shard = valid.map(|(number, count)| Self { number, count });
        shard.ok_or_else(|| {
            format!("write K/N, such as 1/4, with K from 1 to N and N at most {MAX_SHARDS}")
        })
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl Shard {
    /// As the results of this run record it.
    pub fn of(self, about: &About, folder: &str) -> ShardOf {
        let mut suite = about.source.clone();
        if !folder.is_empty() {
            suite += &format!(" in {folder}");
        }
        if let Some(environment) = &about.origin.environment {
            suite += &format!(" on {environment}");
        }
        ShardOf { suite, count: self.count, number: self.number }
    }

    pub fn select(self, units: Vec<String>, seconds: &BTreeMap<String, f64>) -> Vec<String> {
        balance(units, self.count, |unit| seconds.get(unit).copied()).swap_remove(self.number - 1)
    }
}

/// Seconds by unit, as `results durations` prints them.
pub fn read_durations(path: &Path) -> Result<BTreeMap<String, f64>> {
    serde_json::from_str(&files::read_text(path, 64 * MIB)?).map_err(|cause| {
        Code::InvalidParams.error(format!(
            "{}: {cause}; write it anew with `testdeck results durations`",
            path.display()
        ))
    })
}

/// Gives each unit, longest first, to the part with the least so far. One of unknown length counts
/// as the mean. Whole numbers and names decide, so the order of `units` has no say.
pub fn balance(
    units: Vec<String>,
    parts: usize,
    seconds: impl Fn(&str) -> Option<f64>,
) -> Vec<Vec<String>> {
    let micros = |unit: &str| seconds(unit).map(|seconds| u128::from((seconds * 1e6) as u64));
    let known: Vec<_> = units.iter().filter_map(|unit| micros(unit)).collect();
    let mean = known.iter().sum::<u128>() / known.len().max(1) as u128;
    let weighed =
        units.into_iter().map(|unit| (Reverse(micros(&unit).unwrap_or(mean).max(1)), unit));
    let mut weighed: Vec<_> = weighed.collect();
    weighed.sort();
    let mut loads = vec![(0, Vec::new()); parts];
    for (Reverse(weight), unit) in weighed {
        if let Some((load, part)) = loads.iter_mut().min_by_key(|(load, _)| *load) {
            *load += weight;
            part.push(unit);
        }
    }
    loads.into_iter().map(|(_, part)| part).collect()
}
