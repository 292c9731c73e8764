//! What listings of cases share: their suites, their names and their estimated time.

use std::collections::HashMap;
use std::time::Duration;

use super::{CaseSummary, suites};
use crate::base::error::Result;
use crate::base::workspace::Workspace;

/// The suites that a listing is limited to. Naming none means all.
pub struct SuiteScope(Vec<String>);

impl SuiteScope {
    /// A name that is no suite's is refused.
    pub fn of(ws: &Workspace, names: &[String]) -> Result<Self> {
        let known = suites::all(ws)?;
        let found = names.iter().map(|name| Ok(suites::find(&known, name)?.name.clone()));
        found.collect::<Result<_>>().map(Self)
    }

    pub fn has(&self, suite: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|outer| suites::is_within(suite, outer))
    }
}

/// Each case's id, with its suite only where another case has the same id.
pub fn shortest_names(catalogue: &[CaseSummary]) -> Vec<String> {
    let mut uses = HashMap::new();
    for case in catalogue {
        *uses.entry(case.key.id.to_lowercase()).or_insert(0) += 1;
    }
    let name = |CaseSummary { key, .. }: &CaseSummary| match uses.get(&key.id.to_lowercase()) {
        Some(1) => key.id.clone(),
        _ => key.to_string(),
    };
    catalogue.iter().map(name).collect()
}

/// The sum of the estimates. It is `None` where no case has one.
pub fn estimated_duration(cases: &[&CaseSummary]) -> Option<Duration> {
    let seconds = cases.iter().filter_map(|case| case.estimated_seconds).map(u64::from);
    seconds.reduce(u64::saturating_add).map(Duration::from_secs)
}
