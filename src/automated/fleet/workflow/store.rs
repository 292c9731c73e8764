//! Workflows, their executions and checkpoints in the database.

use rusqlite::{Connection, Params, params};
use serde::de::DeserializeOwned;

use super::{Checkpoint, Execution, Workflow};
use crate::base::error::{Code, Result, refuse};
use crate::base::store::{Durability, Json};
use crate::base::workspace::Workspace;
use crate::services::jobs::{self, JobId};

const KEPT_EXECUTIONS: u32 = 200;
/// Of each execution.
const KEPT_CHECKPOINTS: u32 = 100;

fn select<T: DeserializeOwned>(db: &Connection, from: &str, values: impl Params) -> Result<Vec<T>> {
    let mut query = db.prepare_cached(&format!("SELECT about FROM {from}"))?;
    let rows = query.query_map(values, |row| Ok(row.get::<_, Json<T>>(0)?.0))?;
    Ok(rows.collect::<rusqlite::Result<_>>()?)
}

pub fn add_workflow(ws: &Workspace, workflow: &Workflow) -> Result<()> {
    ws.store().write(Durability::Record, |db| {
        db.execute("INSERT INTO workflows VALUES (?, ?)", params![workflow.id, Json(workflow)])?;
        Ok(())
    })
}

pub fn workflow(ws: &Workspace, id: &str) -> Result<Workflow> {
    ws.store().read(|db| select(db, "workflows WHERE id = ?", [id]))?.pop().ok_or_else(|| {
        Code::WorkflowNotFound
            .error(format!("there is no workflow `{id}`; workflow_create gives an id"))
    })
}

/// By its id or the first eight digits; or the newest that a workflow's id has.
pub fn execution(ws: &Workspace, id: &str) -> Result<Execution> {
    let from = "workflow_executions WHERE ?1 IN (id, substr(id, 1, 8), workflow) ORDER BY seq DESC LIMIT 1";
    ws.store().read(|db| select(db, from, [id]))?.pop().ok_or_else(|| {
        Code::WorkflowNotFound.error(format!(
            "no execution or checkpoint of a workflow goes by `{id}`; `testdeck jobs` lists executions"
        ))
    })
}

/// The line's newest execution, unless that still runs.
pub fn last_of(ws: &Workspace, db: &Connection, line: JobId) -> Result<Option<Execution>> {
    let from = "workflow_executions WHERE line = ? ORDER BY seq DESC LIMIT 1";
    match select::<Execution>(db, from, [line])?.pop() {
        Some(last) if !last.is_through && jobs::is_alive(ws, last.id) => {
            refuse!(
                InvalidTransition,
                "execution {} still runs; wait for it with task_status, or cancel it",
                last.id
            )
        }
        last => Ok(last),
    }
}

pub fn put_execution(db: &Connection, it: &Execution) -> Result<()> {
    db.prepare_cached(
        "INSERT INTO workflow_executions VALUES (NULL, ?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET about = ?4",
    )?
    .execute(params![it.id, it.workflow, it.line, Json(it)])?;
    db.prepare_cached("DELETE FROM workflow_executions WHERE seq <= (SELECT max(seq) FROM workflow_executions) - ?")?
        .execute([KEPT_EXECUTIONS])?;
    Ok(())
}

pub fn add_checkpoint(db: &Connection, it: &Checkpoint) -> Result<()> {
    db.prepare_cached("INSERT INTO workflow_checkpoints VALUES (NULL, ?, ?, ?)")?
        .execute(params![it.id, it.execution, Json(it)])?;
    db.prepare_cached(
        "DELETE FROM workflow_checkpoints WHERE seq IN (
             SELECT seq FROM workflow_checkpoints WHERE execution = ? ORDER BY seq DESC LIMIT -1 OFFSET ?)",
    )?
    .execute(params![it.execution, KEPT_CHECKPOINTS])?;
    Ok(())
}

pub fn checkpoint(ws: &Workspace, id: &str) -> Result<Option<Checkpoint>> {
    Ok(ws.store().read(|db| select(db, "workflow_checkpoints WHERE id = ?", [id]))?.pop())
}

/// Oldest first.
pub fn checkpoints(ws: &Workspace, execution: JobId) -> Result<Vec<Checkpoint>> {
    ws.store()
        .read(|db| select(db, "workflow_checkpoints WHERE execution = ? ORDER BY seq", [execution]))
}
