//! The tests and cases that began to fail when the same files were changed before.

use std::collections::{BTreeSet, HashMap};

use super::change::{self, Change};
use super::reason::{Basis, Reason};
use crate::automated::results::{self, About};
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::manual::cases::CaseKey;
use crate::manual::runs::{Outcome, history};

const EXECUTIONS_SEARCHED: u32 = 200;
const RESULTS_OF_A_CASE: u32 = 20;
/// Each comparison asks git, so only the newest are made.
const MAX_COMPARISONS: usize = 40;
/// A larger change says too little of any one of its files.
const MAX_FILES: usize = 30;

struct Past<'a> {
    ws: &'a Workspace,
    change: &'a Change,
    compared: HashMap<[String; 2], Vec<Reason>>,
}

impl<'a> Past<'a> {
    fn new(ws: &'a Workspace, change: &'a Change) -> Self {
        Self { ws, change, compared: HashMap::new() }
    }

    /// A reason for each file that has changed now, and also did between the two refs.
    fn reasons(&mut self, good: &str, bad: &str) -> Vec<Reason> {
        let pair = [good, bad].map(String::from);
        if !self.compared.contains_key(&pair) && self.compared.len() < MAX_COMPARISONS {
            self.compared.insert(pair.clone(), self.compare(good, bad).unwrap_or_default());
        }
        self.compared.get(&pair).cloned().unwrap_or_default()
    }

    fn compare(&self, good: &str, bad: &str) -> Option<Vec<Reason>> {
        let project = self.ws.project();
        let good = project.commit_of(good).ok()?;
        let bad = project.commit_of(bad).ok()?;
        let files =
            change::differing(project, &[&good, &bad]).filter(|files| files.len() <= MAX_FILES)?;
        let commit = bad.get(..7)?;
        let reason = |file: &String| {
            Reason::new(
                Basis::PastFailure,
                file,
                format!("failed at {commit}, after a change to {file}"),
            )
        };
        Some(files.intersection(&self.change.files).map(reason).collect())
    }
}

/// Each is a test file with a reason.
pub fn of_tests(ws: &Workspace, change: &Change) -> Result<Vec<(String, Reason)>> {
    let mut executions =
        ws.store().read(|db| results::executions_before(db, i64::MAX, EXECUTIONS_SEARCHED))?;
    // Nothing says which files an uncommitted change was in.
    executions.retain(|(_, about)| about.origin.changes.is_none());
    let failed_files = |(row, about): &(i64, About)| -> Result<BTreeSet<String>> {
        if about.counts.is_none_or(|counts| counts.failed == 0) {
            return Ok(BTreeSet::new());
        }
        let tests = ws.store().read(|db| results::tests_of(db, *row))?.into_iter();
        Ok(tests.filter(|test| test.has_failed()).filter_map(|test| test.file).collect())
    };

    let mut past = Past::new(ws, change);
    let mut found = Vec::new();
    for (place, execution @ (_, about)) in executions.iter().enumerate() {
        let is_before = |(_, other): &&(i64, About)| {
            other.source == about.source && other.origin.commit != about.origin.commit
        };
        let failed = failed_files(execution)?;
        if !failed.is_empty()
            && let Some(before @ (_, earlier)) = executions[place..].iter().find(is_before)
            && let (Some(good), Some(bad)) = (&earlier.origin.commit, &about.origin.commit)
        {
            for test in failed.difference(&failed_files(before)?) {
                found.extend(
                    past.reasons(good, bad).into_iter().map(|reason| (test.clone(), reason)),
                );
            }
        }
    }
    Ok(found)
}

/// A manual run has no commit, so this needs builds that are named after a tag or a commit.
pub fn of_cases(ws: &Workspace, change: &Change) -> Result<HashMap<CaseKey, Vec<Reason>>> {
    let mut past = Past::new(ws, change);
    let mut found = HashMap::<_, Vec<_>>::new();
    for key in ws.store().read(history::ever_failed)? {
        let results = ws.store().read(|db| history::results_of(db, &key, RESULTS_OF_A_CASE))?;
        for [later, earlier] in results.array_windows() {
            if (earlier.outcome, later.outcome) == (Outcome::Passed, Outcome::Failed)
                && let (Some(good), Some(bad)) = (&earlier.build, &later.build)
            {
                found.entry(key.clone()).or_default().extend(past.reasons(good, bad));
            }
        }
    }
    Ok(found)
}
