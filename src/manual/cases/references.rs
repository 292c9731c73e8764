//! Which case an `id` or a `suite/id` means.

use std::collections::HashMap;

use super::catalogue::CaseSummary;
use super::model::{Case, CaseKey};
use super::suites;
use crate::base::error::{Result, refuse};

const NAMED: usize = 8;

pub fn resolve<'a>(cases: &'a [CaseSummary], reference: &str) -> Result<&'a CaseSummary> {
    let mut found: Vec<_> = cases.iter().filter(|case| case.key.answers_to(reference)).collect();
    if found.iter().any(|case| case.key.is_in_named_suite(reference)) {
        found.retain(|case| case.key.is_in_named_suite(reference));
    }
    // Two suites may differ only in letter case.
    if let Some(exact) = found.iter().find(|case| case.key.to_string() == reference) {
        return Ok(exact);
    }
    match found[..] {
        [case] => Ok(case),
        [] => refuse!(TestNotFound, "there is no case `{reference}`; check its id and suite"),
        _ => {
            let keys: Vec<_> = found.iter().take(NAMED).map(|case| case.key.to_string()).collect();
            refuse!(AmbiguousId, "several suites have `{reference}`; name one: {}", keys.join(", "))
        }
    }
}

/// Resolves `depends_on` among a set of cases.
pub struct Dependencies {
    by_id: HashMap<String, Vec<CaseKey>>,
    by_suite_and_id: HashMap<String, CaseKey>,
}

impl Dependencies {
    pub fn new<'a>(keys: impl IntoIterator<Item = &'a CaseKey>) -> Self {
        let mut known = Self { by_id: HashMap::new(), by_suite_and_id: HashMap::new() };
        for key in keys {
            if known.by_suite_and_id.insert(key.to_string().to_lowercase(), key.clone()).is_none() {
                known.by_id.entry(key.id.to_lowercase()).or_default().push(key.clone());
            }
        }
        known
    }

    /// The case of that id in its own suite, else the only one in the nearest suite around it.
    pub fn of(&self, case: &Case) -> Option<CaseKey> {
        match self.candidates(&case.key.suite, case.depends_on.as_ref()?)[..] {
            [only] => Some(only.clone()),
            _ => None,
        }
    }

    /// `suite` is where the reference is written, and is empty for one in the settings.
    pub(super) fn candidates(&self, suite: &str, reference: &str) -> Vec<&CaseKey> {
        let reference = reference.trim().to_lowercase();
        let in_own_suite =
            || self.by_suite_and_id.get(&format!("{}/{reference}", suite.to_lowercase()));
        if let Some(key) = self.by_suite_and_id.get(&reference).or_else(in_own_suite) {
            return vec![key];
        }

        let namesakes = self.by_id.get(suites::own_name(&reference)).into_iter().flatten();
        let mut found = Vec::from_iter(namesakes.filter(|key| key.answers_to(&reference)));
        let has_any = |outer: &&str| found.iter().any(|key| suites::is_within(&key.suite, outer));
        if let Some(nearest) = suites::lineage(suite).rfind(has_any) {
            found.retain(|key| suites::is_within(&key.suite, nearest));
        }
        found
    }
}
