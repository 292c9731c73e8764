//! The tests that the previous build had, and that this one lacks.

use std::collections::{BTreeSet, HashSet};

use rusqlite::Connection;

use super::tally::{Execution, Tally, TestKey};
use crate::analysis::quality::{Figure, first_few, waiver_log};
use crate::automated::results::{self, About, Build, Status};
use crate::base::error::Result;
use crate::base::metric::Metric;
use crate::base::workspace::Workspace;

/// Tests that went missing without a waiver are still missed in later builds. The comparison goes
/// back until it has read this many results, and by five builds in any case.
const RESULTS_COMPARED: usize = 200_000;
const LEAST_BUILDS: usize = 5;
const EXECUTIONS_SEARCHED: u32 = 1000;

struct EarlierBuild {
    build: Build,
    /// The newest comes first, and each has its row.
    executions: Vec<(i64, About)>,
}

impl EarlierBuild {
    fn load(&self, db: &Connection) -> Result<Vec<Execution>> {
        let oldest_first = self.executions.iter().rev();
        oldest_first.map(|(row, about)| Execution::load(db, *row, about.clone())).collect()
    }
}

/// `own` are this build's executions, oldest first, and `tally` is theirs.
pub fn missing(ws: &Workspace, own: &[Execution], tally: &Tally) -> Result<Figure> {
    let first_row = own.first().map_or(0, |execution| execution.row);
    let earlier = earlier_builds(ws, first_row)?;
    let Some(previous) = earlier.first() else {
        return Ok(Figure::counting(Vec::new(), "no earlier build to compare with"));
    };

    // A build becomes the one to compare with only if it lacked nothing itself.
    let mut expected = Tally::default();
    for build in earlier.iter().rev() {
        let executions = ws.store().read(|db| build.load(db))?;
        if lacking(&expected, &Tally::of(&executions)).is_empty() {
            expected = Tally::default();
        }
        expected.add(&executions);
    }
    let detail = format!("signs of tests lost since {}", previous.build);
    Ok(Figure::counting(lacking(&expected, tally), detail))
}

/// Lists builds from the newest back to the last one whose missing tests a person has explained.
fn earlier_builds(ws: &Workspace, before_row: i64) -> Result<Vec<EarlierBuild>> {
    let executions =
        ws.store().read(|db| results::executions_before(db, before_row, EXECUTIONS_SEARCHED))?;
    let mut builds = Vec::<EarlierBuild>::new();
    for (row, about) in executions {
        let build = Build::of(&about.origin);
        // A developer's edits between two commits are no build.
        if build.name.is_none() && about.origin.changes.is_some() {
            continue;
        }
        match builds.iter_mut().find(|known| known.build == build && build.is_known()) {
            Some(known) => known.executions.push((row, about)),
            None => builds.push(EarlierBuild { build, executions: vec![(row, about)] }),
        }
    }
    let mut results = 0;
    let is_within_reach = |build: &&EarlierBuild| {
        let counts = build.executions.iter().filter_map(|(_, about)| about.counts);
        results += counts.map(|counts| counts.total).sum::<usize>();
        results <= RESULTS_COMPARED
    };
    let reach = builds.iter().take_while(is_within_reach).count();
    builds.truncate(reach.max(LEAST_BUILDS));

    for index in 0..builds.len() {
        let waivers = waiver_log::of(ws, &builds[index].build)?;
        if waivers.iter().any(|waiver| waiver.terms.rule == Metric::MissingTests) {
            builds.truncate(index + 1);
            break;
        }
    }
    Ok(builds)
}

/// Describes each failing test that no longer runs, and a suite that has shrunk by over a tenth.
fn lacking(before: &Tally, now: &Tally) -> Vec<String> {
    // Where the build moved to other environments altogether, a test is known by its name alone.
    let environments =
        |tally: &Tally| BTreeSet::from_iter(tally.tests.keys().map(|key| key.environment.clone()));
    let has_moved = environments(before).is_disjoint(&environments(now));
    let identity = |key: &TestKey| TestKey {
        name: key.name.clone(),
        environment: key.environment.clone().filter(|_| !has_moved),
    };

    let ran = now.tests.iter().filter(|(_, test)| test.status != Status::Skipped);
    let ran: HashSet<_> = ran.map(|(key, _)| identity(key)).collect();
    let failed = before.tests.iter().filter(|(_, test)| test.status == Status::Failed);
    let gone = failed.filter(|(key, _)| !ran.contains(&identity(key)));
    let mut lacking: Vec<_> =
        gone.map(|(key, _)| format!("{key} failed, and no longer runs")).collect();

    let size = |tally: &Tally| {
        let ran = tally.tests.iter().filter(|(_, test)| test.status != Status::Skipped);
        HashSet::<TestKey>::from_iter(ran.map(|(key, _)| identity(key))).len()
    };
    let size_before = size(before);
    let size_now = size(now);
    if 10 * size_now < 9 * size_before {
        lacking.insert(0, format!("the suite has shrunk from {size_before} tests to {size_now}"));
    } else {
        lacking.extend(lost_suites(before, now));
    }
    lacking
}

/// Describes each run or import of which no test is left, as when a CI job has dropped out. One
/// whose tests are all new may be such a suite under other names.
fn lost_suites(before: &Tally, now: &Tally) -> Vec<String> {
    let unknown_to = |tally: &Tally, suites: &BTreeSet<Vec<String>>| {
        let known = HashSet::<&String>::from_iter(tally.tests.keys().map(|key| &key.name));
        let is_unknown = |names: &&Vec<String>| names.iter().all(|name| !known.contains(name));
        Vec::from_iter(suites.iter().filter(is_unknown).filter_map(|names| first_few(names)))
    };
    let lost = unknown_to(now, &before.suites);
    if lost.len() <= unknown_to(before, &now.suites).len() {
        return Vec::new();
    }
    lost.iter().map(|names| format!("no test is left of the suite with {names}")).collect()
}
