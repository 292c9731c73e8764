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
use crate::manual::runs::{Attempt, EntryId, Run};
use crate::replay;

/// The suggestions about each case's recording.
pub struct Repairs(HashMap<CaseKey, Vec<Suggestion>>);

impl Repairs {
    pub fn load(ws: &Workspace) -> Result<Self> {
        let mut suggestions = healing::list(ws)?;
        suggestions.retain(|suggestion| suggestion.recording().is_some());
        let all_cases = if suggestions.is_empty() { Vec::new() } else { cases::summaries(ws)? };

        let mut by_case = HashMap::<_, Vec<_>>::new();
        for suggestion in &suggestions {
            let file = Path::new(suggestion.recording().unwrap_or_default());
            let folder = ws.project().root().join(file.with_file_name(""));
            let is_its_case = |case: &&CaseSummary| {
                Path::new(&case.path).parent() == file.parent()
                    && file.ends_with(cases::recording_name(&folder, &case.key.id))
            };
            for case in all_cases.iter().filter(is_its_case) {
                by_case.entry(case.key.clone()).or_default().push(suggestion.clone());
            }
        }
        Ok(Self(by_case))
    }

    /// Whether a replay may have passed the attempt with an element that a person has refused, or
    /// that nobody can review here, as after a merge.
    pub fn undermine(&self, case: &CaseKey, attempt: &Attempt) -> bool {
        let Some(pass) = replay::pass_of(attempt) else { return false };
        let was_healed = replay::was_healed(attempt);
        let Some(suggestions) = self.0.get(case) else { return was_healed };
        // A repair may have been approved for a while, and then needed no healing.
        suggestions.iter().any(|suggestion| {
            suggestion.refused_at().is_some_and(|refused_at| pass.at <= refused_at)
                && (was_healed || pass.at >= suggestion.seen_at)
        })
    }

    /// The names of the run's passes that are undermined.
    pub fn undermined_in(&self, run: &Run) -> Vec<String> {
        let is_undermined =
            |id: &EntryId| self.undermine(&run.entry(*id).key, &run.state(*id).latest);
        run.ids().filter(is_undermined).map(|id| run.name_of(id)).collect()
    }
}

/// The refused repairs whose automated tests have passed on the build, and not run since.
pub fn under_passed_tests(
    ws: &Workspace,
    build: &Build,
    all: Vec<Suggestion>,
) -> Result<Vec<String>> {
    let of_tests = all.into_iter().filter(|suggestion| !suggestion.tests.is_empty());
    let refused = Vec::from_iter(of_tests.filter_map(|one| one.refused_at().map(|at| (one, at))));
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
