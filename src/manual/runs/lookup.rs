//! Finding runs and past results, for callers that have no connection to the database.

use super::history::{self, PastResult, RunQuery, RunSummary};
use super::{Entry, Run, RunId, snapshots};
use crate::base::error::{Code, Result};
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, Case, CaseKey, CaseSummary};

/// The running and paused runs, newest first.
pub fn active(ws: &Workspace) -> Result<Vec<RunSummary>> {
    ws.store().read(history::active)
}

/// The runs that match, newest first.
pub fn list(ws: &Workspace, query: &RunQuery) -> Result<Vec<RunSummary>> {
    ws.store().read(|db| history::list(db, query))
}

/// The run that an id or its first digits name or, without one, the only active run.
pub fn resolve(ws: &Workspace, reference: Option<&str>) -> Result<RunSummary> {
    ws.store().read(|db| history::resolve(db, reference))
}

/// The run that a test handle belongs to.
pub fn of_handle(ws: &Workspace, handle: &str) -> Result<RunSummary> {
    ws.store().read(|db| {
        let id = history::run_of_handle(db, handle)?;
        history::resolve(db, Some(&id.to_string()))
    })
}

/// The run that [`resolve`] finds or, if none is named or active, the newest. It suits callers
/// that only read.
pub fn load_or_newest(ws: &Workspace, reference: Option<&str>) -> Result<Run> {
    let summary = ws.store().read(|db| {
        if reference.is_none() && history::active(db)?.is_empty() {
            let query = RunQuery { limit: Some(1), ..RunQuery::default() };
            if let Some(newest) = history::list(db, &query)?.pop() {
                return Ok(newest);
            }
        }
        history::resolve(db, reference)
    })?;
    super::load(ws, summary.id)
}

/// The preferred run if it is active, else the newest that is.
pub fn load_active(ws: &Workspace, preferred: Option<RunId>) -> Result<Option<Run>> {
    let runs = active(ws)?;
    let chosen = runs.iter().find(|run| Some(run.id) == preferred).or(runs.first());
    chosen.map(|run| super::load(ws, run.id)).transpose()
}

/// An entry's case as it was when its run began.
pub fn case_of(ws: &Workspace, entry: &Entry) -> Result<Case> {
    ws.store().read(|db| snapshots::case(db, entry))
}

/// The last results of the case that `id` or `suite/id` names, newest first.
pub fn results_of(
    ws: &Workspace,
    catalogue: &[CaseSummary],
    name: &str,
    limit: u32,
) -> Result<Vec<PastResult>> {
    let key = match cases::resolve(catalogue, name) {
        Ok(case) => case.key.clone(),
        Err(error) if error.code == Code::AmbiguousId => return Err(error),
        // A case whose file is gone keeps its history.
        Err(_) => match name.rsplit_once('/') {
            Some((suite, id)) => CaseKey::new(suite, id),
            None => return Ok(Vec::new()),
        },
    };
    ws.store().read(|db| history::results_of(db, &key, limit))
}
