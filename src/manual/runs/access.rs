//! Runs for callers that hold a workspace and no connection to the store.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::history::{self, PastResult, RunQuery, RunSummary};
use super::{Entry, Estimates, Outcome, Request, Run, RunId, Source, snapshots, transact};
use crate::base::error::Result;
use crate::base::store::Durability;
use crate::base::workspace::Workspace;
use crate::manual::cases::{Case, CaseKey};

/// Each run may hold a result for each variant of a case, so more results are read than are kept.
const VARIANTS_ALLOWED_FOR: u32 = 8;

pub fn newest(ws: &Workspace, limit: u32) -> Result<Vec<RunSummary>> {
    let query = RunQuery { limit: Some(limit), ..RunQuery::default() };
    ws.store().read(|db| history::list(db, &query))
}

/// Finds this user's active run of the same whole suites, or of the same saved selection.
pub fn under_way(ws: &Workspace, source: &Source, build: Option<&str>) -> Result<Option<RunId>> {
    let label = match source {
        Source::Suites { suites, .. } => {
            Vec::from_iter(BTreeSet::from_iter(suites.iter().map(String::as_str))).join("+")
        }
        Source::Selection(name) => format!("selection:{name}"),
        _ => return Ok(None),
    };
    let is_same = |run: &RunSummary| run.is_same_work(ws.project().user_name(), &label, build);
    Ok(ws.store().read(history::active)?.into_iter().find(is_same).map(|run| run.id))
}

/// Says how each case last ended. Of its rows and configurations the worst counts, and it has
/// passed only if all of them have, with no agent's pass left to confirm.
pub fn last_outcomes(ws: &Workspace) -> Result<HashMap<CaseKey, Outcome>> {
    let results = ws.store().read(history::last_results)?;
    let with_variants = results.iter().filter(|(_, result)| !result.variant.is_empty());
    let mut open = HashSet::new();
    for id in HashSet::<RunId>::from_iter(with_variants.map(|(_, result)| result.run)) {
        let run = super::load(ws, id)?;
        let waiting = run.ids().filter(|entry| run.state(*entry).last_verdict().is_none());
        open.extend(waiting.map(|entry| (id, run.entry(entry).key.clone())));
    }

    let mut outcomes = HashMap::new();
    let mut in_doubt = HashSet::new();
    for (key, result) in results {
        if result.is_unconfirmed || open.contains(&(result.run, key.clone())) {
            in_doubt.insert(key.clone());
        }
        let worst = outcomes.entry(key).or_insert(result.outcome);
        *worst = result.outcome.worse(*worst);
    }
    outcomes.retain(|key, outcome| *outcome != Outcome::Passed || !in_doubt.contains(key));
    Ok(outcomes)
}

/// Finds the last earlier run that covers the same cases.
pub fn previous(ws: &Workspace, run: &Run) -> Result<Option<RunId>> {
    ws.store().read(|db| history::previous(db, run))
}

/// Lists how a case ended in its runs, newest first.
pub fn past_results(ws: &Workspace, key: &CaseKey, limit: u32) -> Result<Vec<PastResult>> {
    ws.store().read(|db| history::results_of(db, key, limit))
}

/// Lists how an entry ended in other runs, newest first, in its own variant if that has been run.
pub fn results_elsewhere(
    ws: &Workspace,
    run: RunId,
    entry: &Entry,
    limit: u32,
) -> Result<Vec<PastResult>> {
    let mut past = past_results(ws, &entry.key, limit * VARIANTS_ALLOWED_FOR)?;
    past.retain(|result| result.run != run);
    if past.iter().any(|result| result.variant == entry.variant()) {
        past.retain(|result| result.variant == entry.variant());
    }
    past.truncate(limit as usize);
    Ok(past)
}

/// Reads a case as it was when its run started.
pub fn case_of(ws: &Workspace, entry: &Entry) -> Result<Case> {
    ws.store().read(|db| snapshots::case(db, entry))
}

pub fn estimates(ws: &Workspace, run: &Run) -> Result<Estimates> {
    ws.store().read(|db| Estimates::load(db, run))
}

/// Commits a request that was made earlier, under the id that it was given then.
pub fn submit(ws: &Workspace, run: RunId, request: Request) -> Result<Run> {
    let (run, _) = transact(ws, run, Durability::Record, |tx| tx.submit(request))?;
    Ok(run)
}
