//! Runs in the store: loading them, and changing them one transaction at a time.

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};

use jiff::Timestamp;
use rusqlite::{Connection, params};

use super::change::{Change, RunEvent};
use super::rules::{Policy, Request};
use super::state::Run;
use super::{history, redaction};
use crate::base::actor::Actor;
use crate::base::error::{Code, Result, refuse};
use crate::base::project::Project;
use crate::base::project::secrets::Secrets;
use crate::base::store::Durability;
use crate::base::store::journal::{self, RunId, Seq};
use crate::base::workspace::Workspace;

const CACHED_RUNS: usize = 6;

/// Recently used runs, each with the last journal position folded into it.
#[derive(Default)]
struct Cache(Mutex<VecDeque<(Seq, Run)>>);

impl Cache {
    fn get(&self, id: RunId) -> Option<(Seq, Run)> {
        let runs = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        runs.iter().find(|(_, run)| run.id == id).cloned()
    }

    fn put(&self, seq: Seq, run: &Run) {
        let mut runs = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        runs.retain(|(_, cached)| cached.id != run.id);
        runs.push_front((seq, run.clone()));
        runs.truncate(CACHED_RUNS);
    }

    fn remove(&self, id: RunId) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).retain(|(_, run)| run.id != id);
    }
}

fn events_after(db: &Connection, id: RunId, seq: Seq) -> Result<(Seq, Vec<Arc<RunEvent>>)> {
    let rows = journal::select(db, "WHERE run_id = ? AND seq > ? ORDER BY seq", params![id, seq])?;
    let last = rows.last().map_or(seq, |(seq, _)| *seq);
    Ok((last, rows.into_iter().map(|(_, event)| Arc::new(event)).collect()))
}

/// Spares a run that was committed up to `seq` its next load. One that has ended is seldom loaded
/// again, and would only take up memory.
pub fn remember(ws: &Workspace, seq: Seq, run: &Run) {
    let cache = ws.cache::<Cache>();
    if run.status.is_active() { cache.put(seq, run) } else { cache.remove(run.id) }
}

pub fn load(ws: &Workspace, id: RunId) -> Result<Run> {
    ws.store().read(|db| load_in(ws, db, id))
}

/// Inside a write, call this before appending to the run, so that only commits are cached.
pub fn load_in(ws: &Workspace, db: &Connection, id: RunId) -> Result<Run> {
    let cache = ws.cache::<Cache>();
    let rewritten = redaction::last_rewrite(db)?;
    let (seq, cached) = cache.get(id).filter(|(seq, _)| *seq >= rewritten).unzip();
    let (seq, new_events) = events_after(db, id, seq.unwrap_or(0))?;
    let run = match cached {
        None if new_events.is_empty() => refuse!(RunNotFound, "there is no run {id}"),
        None => Run::from_events(new_events)?,
        Some(run) => run.with(new_events)?.0,
    };
    cache.put(seq.max(rewritten), &run);
    Ok(run)
}

/// A run under the write lock. Its changes are committed together or not at all.
pub struct Transaction<'a> {
    pub db: &'a Connection,
    run: Run,
    policy: Policy,
    project: &'a Project,
}

impl Transaction<'_> {
    /// The run, with this transaction's changes so far.
    pub fn run(&self) -> &Run {
        &self.run
    }

    pub fn apply(&mut self, actor: &Actor, change: Change) -> Result<Option<Arc<RunEvent>>> {
        self.submit(Request::new(actor, change))
    }

    /// Returns the new event, or `None` for a repeat that changes nothing.
    pub fn submit(&mut self, mut request: Request) -> Result<Option<Arc<RunEvent>>> {
        request.change.hide_secrets(|| Secrets::of(self.project));
        let Some(mut event) = self.run.decide(request, &self.policy)? else { return Ok(None) };
        let targets = event.body.targets();
        if let Change::Verdict(recording) = &mut event.body {
            let cases = targets.iter().map(|target| &self.run.entry(target.entry).key);
            let newest = history::newest_verdict_time(self.db, cases)?;
            recording.follows = Some(newest.unwrap_or(Timestamp::UNIX_EPOCH));
        }
        let event = Arc::new(event);
        journal::append(self.db, &event)?;
        let changed = self.run.apply(event.clone())?;
        history::derive(self.db, &self.run, changed)?;
        Ok(Some(event))
    }
}

/// Returns the run as committed, and the operation's value.
pub fn transact<T>(
    ws: &Workspace,
    id: RunId,
    durability: Durability,
    operation: impl FnOnce(&mut Transaction<'_>) -> Result<T>,
) -> Result<(Run, T)> {
    let policy = Policy::of(ws.project());
    // A first load can be slow, so it happens before the lock is taken.
    if ws.cache::<Cache>().get(id).is_none() {
        load(ws, id)?;
    }
    ws.store().write(durability, |db| {
        let run = load_in(ws, db, id)?;
        let mut transaction = Transaction { db, run, policy, project: ws.project() };
        let value = operation(&mut transaction)?;
        Ok((transaction.run, value))
    })
}

/// Makes one change, durably.
pub fn record(ws: &Workspace, id: RunId, actor: &Actor, change: Change) -> Result<Run> {
    let (run, _) = transact(ws, id, Durability::Record, |tx| tx.apply(actor, change))?;
    Ok(run)
}

/// Adds the events that this store lacks to a run, new or known. Returns how many were new.
pub fn adopt(db: &Connection, id: RunId, incoming: Vec<RunEvent>) -> Result<(Run, usize)> {
    let (_, events) = events_after(db, id, 0)?;
    let mut known: HashSet<_> = events.iter().map(|event| event.id).collect();
    let mut new_events: Vec<_> =
        incoming.into_iter().filter(|event| known.insert(event.id)).map(Arc::new).collect();
    if let Some(stray) = new_events.iter().find(|event| event.run != Some(id)) {
        return Err(Code::InvalidBundle.error(format!("event {} is of another run", stray.id)));
    }
    let added = new_events.len();
    new_events.sort_by_key(|event| event.order());

    let run = if events.is_empty() {
        let start = Vec::from_iter(new_events.drain(..added.min(1)));
        let run = Run::from_events(start)?;
        adopt_start(db, &run)?;
        run
    } else {
        Run::from_events(events)?
    };
    Ok((extend(db, run, new_events)?, added))
}

/// Stores a run that has only its start.
pub fn adopt_start(db: &Connection, run: &Run) -> Result<()> {
    run.events().try_for_each(|start| journal::append(db, start).map(drop))?;
    history::derive(db, run, [])
}

/// Adds events from elsewhere that the run lacks. The cost does not grow with the run's history.
pub fn extend(db: &Connection, run: Run, new_events: Vec<Arc<RunEvent>>) -> Result<Run> {
    if new_events.is_empty() {
        return Ok(run);
    }
    for event in &new_events {
        journal::append(db, event)?;
    }
    let (run, changed) = run.with(new_events)?;
    history::derive(db, &run, changed)?;
    Ok(run)
}

/// Derives the totals and past results anew for the runs that a change of format has marked.
pub fn refold_outdated(ws: &Workspace) -> Result<()> {
    let outdated: Vec<RunId> = ws.store().read(|db| {
        let mut query = db.prepare_cached("SELECT run_id FROM outdated_runs")?;
        Ok(query.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
    })?;
    for id in outdated {
        ws.store().write(Durability::Cache, |db| {
            // A run that cannot be read says so when it is opened, and must not cost the others.
            if let Ok(run) = load_in(ws, db, id) {
                history::derive(db, &run, run.ids())?;
            }
            db.execute("DELETE FROM outdated_runs WHERE run_id = ?", [id])?;
            Ok(())
        })?;
    }
    Ok(())
}
