//! The database's history as self-contained JSON records, and back.

use rusqlite::types::Value as Cell;
use rusqlite::{Connection, OptionalExtension, Params, params_from_iter};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::automated::results::{self, About, Execution, TestResult};
use crate::base::blobs::Evidence;
use crate::base::error::{Code, Error, Result};
use crate::base::project::secrets::Secrets;
use crate::base::store::Json;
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

/// By the columns' names, so that it can go into a later format's table.
type Columns = Map<String, Value>;

#[derive(Serialize, Deserialize)]
struct ExecutionRecord {
    about: About,
    tests: Vec<TestResult>,
}

#[derive(Serialize, Deserialize)]
struct CoverageRecord {
    report: Columns,
    files: Vec<Columns>,
}

impl Kind {
    /// Each comes after those that it refers to.
    pub const ALL: [Self; 5] =
        [Self::Snapshot, Self::Event, Self::Execution, Self::Coverage, Self::Scan];

    pub fn table(self) -> &'static str {
        match self {
            Self::Snapshot => "snapshots",
            Self::Event => "events",
            Self::Execution => "executions",
            Self::Coverage => "coverage_reports",
            Self::Scan => "scans",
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
        let own_row = || Ok::<_, Error>(rows(db, self.table(), "rowid", seq)?.pop());
        match self {
            Self::Snapshot | Self::Scan => encode(&own_row()?),
            Self::Event => {
                let found = journal::select::<Value>(db, "WHERE seq = ?", [seq])?.pop();
                encode(&found.map(|(_, event)| event))
            }
            Self::Execution => {
                let mut query = db.prepare_cached("SELECT about FROM executions WHERE seq = ?")?;
                let Json(about) = query.query_row([seq], |row| row.get(0))?;
                encode(&ExecutionRecord { about, tests: results::tests_of(db, seq)? })
            }
            Self::Coverage => encode(&CoverageRecord {
                report: own_row()?.unwrap_or_default(),
                files: rows(db, "coverage_files", "report", seq)?,
            }),
        }
    }

    /// Events of runs go through the runs' own ledger instead.
    pub fn insert(self, db: &Connection, record: &str) -> Result<()> {
        match self {
            Self::Snapshot | Self::Scan => insert_row(db, self.table(), decode(record)?),
            Self::Event => journal::append(db, &decode::<Event<Value>>(record)?).map(drop),
            Self::Execution => {
                let ExecutionRecord { about, tests } = decode(record)?;
                results::insert(db, &Execution { about, tests })
            }
            Self::Coverage => {
                let CoverageRecord { report, files } = decode(record)?;
                insert_row(db, self.table(), report)?;
                let report = db.last_insert_rowid();
                files.into_iter().try_for_each(|mut file| {
                    file.insert("report".into(), report.into());
                    insert_row(db, "coverage_files", file)
                })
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

/// The record of an execution, without the secrets that are known now.
pub fn masked_execution(record: &str, secrets: &Secrets) -> Result<String> {
    let ExecutionRecord { about, tests } = decode(record)?;
    let Execution { about, mut tests } = Execution { about, tests }.masked(secrets);
    tests.iter_mut().for_each(|test| test.hide_secrets_in_names(secrets));
    encode(&ExecutionRecord { about, tests })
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
    serde_json::from_str(record).map_err(|cause| {
        let message = format!("a record in the second copy is unreadable ({cause})");
        Code::ReconstructionFailed.error(format!("{message}; upgrade testdeck"))
    })
}

/// Without `seq`, which means nothing in another database.
fn rows(db: &Connection, table: &str, column: &str, value: Seq) -> Result<Vec<Columns>> {
    let mut query = db.prepare_cached(&format!("SELECT * FROM {table} WHERE {column} = ?"))?;
    let names: Vec<String> = query.column_names().map(String::from).collect();
    let rows = query.query_map([value], |row| {
        let mut columns = Columns::new();
        for (index, name) in names.iter().enumerate().filter(|(_, name)| *name != "seq") {
            let value = match row.get(index)? {
                Cell::Integer(number) => number.into(),
                Cell::Real(number) => number.into(),
                Cell::Text(text) => text.into(),
                // None of these tables has a column of bytes.
                Cell::Null | Cell::Blob(_) => Value::Null,
            };
            columns.insert(name.clone(), value);
        }
        Ok(columns)
    })?;
    Ok(rows.collect::<rusqlite::Result<_>>()?)
}

fn insert_row(db: &Connection, table: &str, columns: Columns) -> Result<()> {
    let names = columns.keys().map(|name| format!("\"{}\"", name.replace('"', "")));
    let names = Vec::from_iter(names).join(", ");
    let places = vec!["?"; columns.len()].join(", ");
    let cells = columns.into_values().map(|value| match value {
        Value::String(text) => Cell::Text(text),
        other if let Some(number) = other.as_i64() => Cell::Integer(number),
        other => other.as_f64().map_or(Cell::Null, Cell::Real),
    });
    let mut insert =
        db.prepare_cached(&format!("INSERT INTO {table} ({names}) VALUES ({places})"))?;
    insert.execute(params_from_iter(cells))?;
    Ok(())
}
