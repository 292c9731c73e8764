//! The audit trail: every change to a run, undone ones too.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use super::{directory, file_stem};
use crate::base::actor::{Actor, ActorKind};
use crate::base::error::{Error, Result};
use crate::base::project::files;
use crate::base::project::secrets::Secrets;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::runs::{EventId, Run};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct AuditRow {
    pub event: EventId,
    pub at: Timestamp,
    pub actor: Actor,
    /// What the actor did, to follow their name.
    pub text: String,
    /// The address of every case that it names; `text` may only count them.
    pub cases: Vec<String>,
    pub is_undone: bool,
}

/// Oldest first.
pub fn audit(run: &Run) -> Vec<AuditRow> {
    let rows = run.events().map(|event| AuditRow {
        event: event.id,
        at: event.at,
        actor: event.actor.clone(),
        text: run.describe(event),
        cases: event
            .body
            .targets()
            .iter()
            .map(|target| run.entry(target.entry).address())
            .collect(),
        is_undone: run.is_undone(event.id),
    });
    rows.collect()
}

#[derive(Serialize)]
struct Record {
    time: Timestamp,
    actor: String,
    actor_kind: ActorKind,
    action: String,
    cases: String,
    undone: bool,
    event: EventId,
}

pub fn audit_csv(run: &Run) -> Result<String> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    for row in audit(run) {
        let record = Record {
            time: row.at,
            actor: cell(&row.actor.name),
            actor_kind: row.actor.kind,
            action: cell(&row.text),
            cases: cell(&row.cases.join(" ")),
            undone: row.is_undone,
            event: row.event,
        };
        csv.serialize(record).map_err(Error::internal)?;
    }
    String::from_utf8(csv.into_inner().map_err(Error::internal)?).map_err(Error::internal)
}

fn cell(value: &str) -> String {
    text::guard_formula(&text::printable(value.trim()))
}

/// With a byte order mark, without which Excel does not read UTF-8.
pub fn write_audit(ws: &Workspace, run: &Run) -> Result<PathBuf> {
    let run = run.masked(&Secrets::of(ws.project()))?;
    let path = directory(ws.project()).join(format!("{}_audit.csv", file_stem(&run)));
    files::write_atomically(&path, format!("\u{feff}{}", audit_csv(&run)?))?;
    Ok(path)
}
