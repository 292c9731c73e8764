//! The database's history as self-contained JSON records, and back.

use rusqlite::{Connection, OptionalExtension, Params, Row};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::automated::results::Record;
use crate::base::blobs::Evidence;
use crate::base::error::{Code, Error, Result};
use crate::base::project::secrets::Secrets;
use crate::base::store::journal::{self, Event, RunId, Seq};

const REWRITE: &str = "run_rewritten.v1";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Snapshot,
    Event,
    Execution,
    Coverage,
    Scan,
}

/// A row of a table, without its content.
pub struct Head {
    pub seq: Seq,
    /// The same in every database that has the record.
    pub key: String,
    pub at_ms: i64,
}

#[derive(Serialize, Deserialize)]
struct Snapshot {
    hash: String,
    body: String,
}

impl Kind {
    /// Each comes after those that it refers to.
    pub const ALL: [Self; 5] =
        [Self::Snapshot, Self::Event, Self::Execution, Self::Coverage, Self::Scan];

    fn result(self) -> Option<Record> {
        match self {
            Self::Snapshot | Self::Event => None,
            Self::Execution => Some(Record::Execution),
            Self::Coverage => Some(Record::Coverage),
            Self::Scan => Some(Record::SecurityScan),
        }
    }

    pub fn table(self) -> &'static str {
        match self.result() {
            Some(record) => record.table(),
            None if self == Self::Event => "events",
            None => "snapshots",
        }
    }

    fn key_sql(self) -> &'static str {
        match self {
            Self::Snapshot => "hash",
            Self::Event | Self::Execution => "id",
            Self::Coverage => {
                "json_array(at_ms, build, totals,
                    (SELECT min(path) FROM coverage_files WHERE report = seq))"
            }
            Self::Scan => "json_array(at_ms, build, step, length(findings))",
        }
    }

    fn time_sql(self) -> &'static str {
        match self {
            Self::Snapshot => "0",
            Self::Execution => {
                "coalesce(CAST(unixepoch(about ->> '$.at', 'subsec') * 1000 AS INTEGER), 0)"
            }
            Self::Event | Self::Coverage | Self::Scan => "at_ms",
        }
    }

    pub fn heads_after(self, db: &Connection, seq: Seq, limit: usize) -> Result<Vec<Head>> {
        let mut query = db.prepare_cached(&format!(
            "SELECT rowid, {}, {} FROM {} WHERE rowid > ? ORDER BY rowid LIMIT {limit}",
            self.key_sql(),
            self.time_sql(),
            self.table()
        ))?;
        let heads = query.query_map([seq], |row| {
            Ok(Head { seq: row.get(0)?, key: row.get(1)?, at_ms: row.get(2)? })
        })?;
        Ok(heads.collect::<rusqlite::Result<_>>()?)
    }

    pub fn key_at(self, db: &Connection, seq: Seq) -> Result<Option<String>> {
        let sql = format!("SELECT {} FROM {} WHERE rowid = ?", self.key_sql(), self.table());
        Ok(db.prepare_cached(&sql)?.query_row([seq], |row| row.get(0)).optional()?)
    }

    pub fn keys(self, db: &Connection) -> Result<std::collections::HashSet<String>> {
        let mut query = db.prepare(&format!("SELECT {} FROM {}", self.key_sql(), self.table()))?;
        Ok(query.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
    }

    pub fn read(self, db: &Connection, seq: Seq) -> Result<String> {
        match self.result() {
            Some(record) => encode(&record.read(db, seq)?),
            None if self == Self::Event => encode(&journal::at::<Value>(db, seq)?),
            None => {
                let mut query =
                    db.prepare_cached("SELECT hash, body FROM snapshots WHERE rowid = ?")?;
                let read = |row: &Row<'_>| Ok(Snapshot { hash: row.get(0)?, body: row.get(1)? });
                encode(&query.query_row([seq], read)?)
            }
        }
    }

    /// Events of runs go through the runs' own ledger instead.
    pub fn insert(self, db: &Connection, json: &str) -> Result<()> {
        match self.result() {
            Some(record) => {
                let result = record.parse(json).map_err(unreadable)?;
                let rank = record.next_rank(db, result.at_ms())?;
                result.insert(db, rank)
            }
            None if self == Self::Event => {
                journal::append(db, &decode::<Event<Value>>(json)?).map(drop)
            }
            None => {
                let Snapshot { hash, body } = decode(json)?;
                db.prepare_cached("INSERT INTO snapshots VALUES (?, ?)")?.execute([hash, body])?;
                Ok(())
            }
        }
    }

    /// Removes all records of this kind, and what was derived from them.
    pub fn clear(self, db: &Connection) -> Result<()> {
        let dependents: &[&str] = match self {
            Self::Execution => &["test_results", "tests"],
            Self::Coverage => &["coverage_files"],
            Self::Snapshot | Self::Event | Self::Scan => &[],
        };
        for table in dependents.iter().chain([&self.table()]) {
            db.execute(&format!("DELETE FROM {table}"), [])?;
        }
        Ok(())
    }
}

pub fn is_empty(db: &Connection) -> Result<bool> {
    for kind in Kind::ALL {
        if !kind.heads_after(db, 0, 1)?.is_empty() {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The run whose events this event says were rewritten, as by a purge.
pub fn run_rewritten_by(event: &str) -> Option<RunId> {
    let event: Value = event.contains(REWRITE).then(|| decode(event).ok())??;
    let body = &event["body"];
    RunId::deserialize(&body["data"]["run"]).ok().filter(|_| body["kind"] == REWRITE)
}

/// The keys and records of a run's events.
pub fn events_of(db: &Connection, run: RunId) -> Result<Vec<(String, String)>> {
    events_where(db, "WHERE run_id = ?", [run])
}

fn events_where(
    db: &Connection,
    condition: &'static str,
    values: impl Params,
) -> Result<Vec<(String, String)>> {
    let events = journal::select::<Value>(db, condition, values)?;
    events.iter().map(|(_, event)| Ok((event.id.to_string(), encode(event)?))).collect()
}

/// The keys and records of the events that a purge may have changed: those outside runs, such as
/// messages, and those of every run that was ever rewritten.
pub fn rewritten_events(db: &Connection) -> Result<Vec<(String, String)>> {
    let mut query = db.prepare(
        "SELECT DISTINCT body ->> '$.data.run' FROM events WHERE run_id IS NULL AND kind = ?",
    )?;
    let mut events = events_where(db, "WHERE run_id IS NULL", [])?;
    for run in query.query_map([REWRITE], |row| row.get(0))? {
        events.extend(events_of(db, run?)?);
    }
    Ok(events)
}

/// The keys and records of the executions that a purge has changed, here or on another machine.
pub fn revised_executions(db: &Connection) -> Result<Vec<(String, String)>> {
    let mut query = db.prepare(
        "SELECT id, seq FROM executions JOIN team_revised ON kind = 'execution' AND item = id",
    )?;
    let read = |row: &Row<'_>| Ok((row.get(0)?, Kind::Execution.read(db, row.get(1)?)?));
    query.query_and_then([], read)?.collect()
}

/// The record of an execution, without the secrets that are known now.
pub fn masked_execution(json: &str, secrets: &Secrets) -> Result<String> {
    encode(&Record::Execution.parse(json).map_err(unreadable)?.masked(secrets)?)
}

/// The files that an event of any kind names.
pub fn evidence_in(record: &str) -> Result<Vec<Evidence>> {
    if !record.contains("\"media_type\"") {
        return Ok(Vec::new());
    }
    let event: Value = decode(record)?;
    let mut found = Vec::new();
    let mut unvisited = vec![&event];
    while let Some(value) = unvisited.pop() {
        found.extend(Evidence::deserialize(value).ok());
        unvisited.extend(value.as_array().into_iter().flatten());
        unvisited.extend(value.as_object().into_iter().flat_map(Map::values));
    }
    Ok(found)
}

fn encode(record: &impl Serialize) -> Result<String> {
    serde_json::to_string(record).map_err(Error::internal)
}

pub fn decode<T: DeserializeOwned>(record: &str) -> Result<T> {
    serde_json::from_str(record).map_err(unreadable)
}

fn unreadable(cause: serde_json::Error) -> Error {
    let message = format!("a record in the second copy is unreadable ({cause})");
    Code::ReconstructionFailed.error(format!("{message}; upgrade testdeck"))
}
