//! A test that passed only because it was healed has not passed once a person refuses that repair.

use std::collections::HashMap;
use std::path::Path;

use jiff::Timestamp;

use super::automated;
use crate::automated::results::Build;
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::healing::{self, Suggestion};
use crate::manual::cases::{self, CaseKey, CaseSummary};

fn refused(ws: &Workspace) -> Result<Vec<(Suggestion, Timestamp)>> {
    let all = healing::list(ws)?.into_iter();
    Ok(all.filter_map(|suggestion| suggestion.refused_at().map(|at| (suggestion, at))).collect())
}

/// When a repair of each case's recording was last refused.
pub fn refusals_by_case(ws: &Workspace) -> Result<HashMap<CaseKey, Timestamp>> {
    let mut refusals = HashMap::new();
    let refused = refused(ws)?;
    let all_cases = if refused.is_empty() { Vec::new() } else { cases::summaries(ws)? };
    for (suggestion, at) in refused {
        let Some(file) = suggestion.recording().map(Path::new) else { continue };
        let folder = ws.project().root().join(file.with_file_name(""));
        let is_its_case = |case: &&CaseSummary| {
            Path::new(&case.path).parent() == file.parent()
                && file.ends_with(cases::recording_name(&folder, &case.key.id))
        };
        for case in all_cases.iter().filter(is_its_case) {
            let last = refusals.entry(case.key.clone()).or_insert(at);
            *last = at.max(*last);
        }
    }
    Ok(refusals)
}

/// The refused repairs whose automated tests have passed on the build, and not run since.
pub fn under_passed_tests(ws: &Workspace, build: &Build) -> Result<Vec<String>> {
    let mut refused = refused(ws)?;
    refused.retain(|(suggestion, _)| !suggestion.tests.is_empty());
    if refused.is_empty() {
        return Ok(Vec::new());
    }

    let passes = automated::last_passes(ws, build)?;
    let has_old_pass = |(suggestion, at): &&(Suggestion, Timestamp)| {
        let is_its_test =
            |name: &str| suggestion.tests.iter().any(|test| name.contains(&test.name));
        passes.iter().any(|(name, passed_at)| passed_at <= at && is_its_test(name))
    };
    let told = |(suggestion, _): &(Suggestion, _)| {
        format!("{}, whose repair was refused, so its tests must run again", suggestion.title())
    };
    Ok(refused.iter().filter(has_old_pass).map(told).collect())
}
