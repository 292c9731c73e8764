//! How far this store and the server agree. Any number of processes keep these books together:
//! a step counts only if no other process has taken one since it began.

use std::collections::HashSet;

use rusqlite::types::Value as Cell;
use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::Serialize;

use super::server::{PAGE, Position, Stream, Witness};
use super::{NOTES, RESULTS};
use crate::analysis::quality::clocks;
use crate::automated::results::portable;
use crate::base::actor::Actor;
use crate::base::error::Result;
use crate::base::hash::ContentHash;
use crate::base::store::{Durability, Json, journal};
use crate::base::workspace::Workspace;
use crate::manual::runs::{EventId, RunEvent, RunId};

#[derive(Debug, Clone)]
pub struct Books {
    pub project: String,
    epoch: i64,
    version: i64,
    /// `None` until the server has listed its streams.
    pub cursor: Option<Position>,
    pub witness: Witness,
    pub clock_offset_ms: i64,
    /// The project and the server that last had the witness.
    pub place: Option<String>,
}

/// Notes all that this store has as unsent. Reading the server then strikes out what it has.
const LIST_EVERYTHING: &str = "
    INSERT INTO team_unsent (stream, kind, item)
        SELECT 'results', 'execution', id FROM executions ORDER BY seq;
    INSERT INTO team_unsent (stream, kind, item)
        SELECT 'results', 'coverage', seq FROM coverage_reports;
    INSERT INTO team_unsent (stream, kind, item) SELECT 'results', 'scan', seq FROM scans;
    INSERT INTO team_unsent (stream, kind, item)
        SELECT coalesce(run_id, 'notes'), 'event', seq FROM events
        WHERE run_id IS NOT NULL OR kind != 'run_rewritten.v1' ORDER BY seq;
    INSERT INTO team_unsent (stream, kind, item) SELECT 'notes', 'suggestion', id FROM suggestions;
    UPDATE team_unsent SET edits = 1 WHERE (kind, item) IN (SELECT kind, item FROM team_revised);";

/// Forgets what is known of the server, so that the next exchange compares everything.
pub fn compare_again(db: &Connection) -> Result<()> {
    if db.execute("UPDATE team SET epoch = random(), cursor = NULL, witness = 0", [])? > 0 {
        db.execute_batch(
            "DELETE FROM team_unsent; DELETE FROM team_backlog; DELETE FROM team_set_aside",
        )?;
        db.execute_batch(LIST_EVERYTHING)?;
    }
    Ok(())
}

impl Books {
    pub fn load(db: &Connection) -> Result<Option<Self>> {
        let mut query = db.prepare_cached(
            "SELECT project, epoch, version, cursor, witness, witness_us, clock_offset_ms, place
             FROM team",
        )?;
        let books = query.query_row([], |row| {
            Ok(Self {
                project: row.get(0)?,
                epoch: row.get(1)?,
                version: row.get(2)?,
                cursor: row.get(3)?,
                witness: Witness { position: row.get(4)?, received_us: row.get(5)? },
                clock_offset_ms: row.get(6)?,
                place: row.get(7)?,
            })
        });
        Ok(books.optional()?)
    }

    /// The books for that project, which are begun if there are none. Those of another name are
    /// taken over, and their witness then shows whether it is the same history.
    pub fn open(ws: &Workspace, project: &str) -> Result<Self> {
        let load = |db: &Connection| Ok(Self::load(db)?.filter(|books| books.project == project));
        loop {
            if let Some(books) = ws.store().read(load)? {
                return Ok(books);
            }
            ws.store().write(Durability::Cache, |db| {
                if db.execute("UPDATE team SET project = ?", [project])? == 0 {
                    db.execute(
                        "INSERT INTO team (project, machine, epoch) VALUES (?, random(), 0)",
                        [project],
                    )?;
                    compare_again(db)?;
                }
                Ok(())
            })?;
        }
    }

    /// Whether everything has not been compared again since these were read.
    pub fn is_same_epoch(&self, db: &Connection) -> Result<bool> {
        Ok(db.prepare_cached("SELECT 1 FROM team WHERE epoch = ?")?.exists([self.epoch])?)
    }

    /// Returns whether this process may take the step that it has prepared.
    pub fn begin_step(&self, db: &Connection) -> Result<bool> {
        let mut update = db.prepare_cached(
            "UPDATE team SET version = version + 1 WHERE epoch = ? AND version = ?",
        )?;
        Ok(update.execute([self.epoch, self.version])? > 0)
    }
}

/// The same for all processes that share this database and its seats. A copy of the folder is
/// another machine.
pub fn name_of_machine(ws: &Workspace) -> Result<ContentHash> {
    let read =
        |db: &Connection| Ok(db.query_row("SELECT machine FROM team", [], |row| row.get(0))?);
    let random: i64 = ws.store().read(read)?;
    Ok(ContentHash::of(format!("{random} {}", ws.project().root().display())))
}

/// Voids the steps that other processes have prepared.
pub fn interrupt_steps(db: &Connection) -> Result<()> {
    Ok(db.execute_batch("UPDATE team SET version = version + 1")?)
}

/// What `receive` stores is not noted as unsent.
pub fn receiving<T>(db: &Connection, receive: impl FnOnce() -> Result<T>) -> Result<T> {
    let mut update = db.prepare_cached("UPDATE team SET is_receiving = ?")?;
    update.execute([true])?;
    let received = receive()?;
    update.execute([false])?;
    Ok(received)
}

pub fn witness(db: &Connection, row: Witness) -> Result<()> {
    db.prepare_cached("UPDATE team SET witness = ?1, witness_us = ?2 WHERE witness < ?1")?
        .execute([row.position, row.received_us])?;
    Ok(())
}

pub fn move_cursor(db: &Connection, to: Witness) -> Result<()> {
    db.prepare_cached("UPDATE team SET cursor = ?")?.execute([to.position])?;
    witness(db, to)
}

pub fn set_place(db: &Connection, place: &str) -> Result<()> {
    db.execute("UPDATE team SET place = ?", [place])?;
    Ok(())
}

/// What was recorded before the first contact was timed by a clock that is now known to be off.
pub fn set_clock_offset(db: &Connection, actor: &Actor, milliseconds: i64) -> Result<()> {
    journal::set_clock_offset(milliseconds);
    if let Some(books) = Books::load(db)?.filter(|books| books.version == 0) {
        let shift_ms = milliseconds - books.clock_offset_ms;
        portable::shift_ranks(db, shift_ms)?;
        clocks::correct(db, actor, shift_ms)?;
        compare_again(db)?;
    }
    db.execute("UPDATE team SET clock_offset_ms = ?", [milliseconds])?;
    Ok(())
}

/// Puts the cursor at the server's end, and all before it into the backlog. Messages and the runs
/// that have not ended are read first, so that work can begin.
pub fn join(db: &Connection, streams: &[Stream]) -> Result<()> {
    let mut insert = db.prepare("INSERT INTO team_backlog VALUES (?, ?, ?, ?)")?;
    for Stream { name, first, last, last_kind } in streams {
        let has_ended = ["run_finalized.v1", "run_cancelled.v1"].contains(&last_kind.as_str());
        insert.execute(params![name, first - 1, last.position, !has_ended && name != RESULTS])?;
    }
    let ends = streams.iter().map(|stream| stream.last);
    move_cursor(db, ends.max_by_key(|end| end.position).unwrap_or_default())
}

/// The streams to read next, each with how far it has been read.
pub struct Backlog {
    pub streams: Vec<(String, Position)>,
    pub is_current: bool,
}

/// As many streams as surely fit into one page, or else one.
pub fn backlog(db: &Connection) -> Result<Option<Backlog>> {
    let mut query = db.prepare_cached(
        "SELECT stream, after, last - after, is_current FROM team_backlog
         ORDER BY is_current DESC, stream = ?1 DESC,
             EXISTS (SELECT 1 FROM team_unsent WHERE stream = team_backlog.stream) DESC, last DESC",
    )?;
    let mut rows = query.query([NOTES])?;
    let mut backlog = Backlog { streams: Vec::new(), is_current: false };
    let mut most_rows = 0;
    while let Some(row) = rows.next()? {
        most_rows += row.get::<_, i64>(2)?.max(1);
        if most_rows >= PAGE as i64 && !backlog.streams.is_empty() {
            break;
        }
        backlog.streams.push((row.get(0)?, row.get(1)?));
        backlog.is_current |= row.get::<_, bool>(3)?;
    }
    Ok(Some(backlog).filter(|backlog| !backlog.streams.is_empty()))
}

pub fn streams_in_backlog(db: &Connection) -> Result<HashSet<String>> {
    let mut query = db.prepare_cached("SELECT stream FROM team_backlog")?;
    Ok(query.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
}

pub fn is_in_backlog(db: &Connection, run: RunId) -> Result<bool> {
    Ok(db.prepare_cached("SELECT 1 FROM team_backlog WHERE stream = ?")?.exists([run])?)
}

/// A new row of a stream in the backlog is read with the rest of it, which is now of interest.
pub fn postpone(db: &Connection, stream: &str, position: Position) -> Result<()> {
    db.prepare_cached(
        "UPDATE team_backlog SET last = ?, is_current = stream != ? WHERE stream = ?",
    )?
    .execute(params![position, RESULTS, stream])?;
    Ok(())
}

/// Without a position, the stream has been read to its end.
pub fn advance_backlog(db: &Connection, stream: &str, to: Option<Position>) -> Result<()> {
    match to {
        Some(to) => db
            .prepare_cached("UPDATE team_backlog SET after = max(after, ?) WHERE stream = ?")?
            .execute(params![to, stream])?,
        None => {
            db.prepare_cached("DELETE FROM team_backlog WHERE stream = ?")?.execute([stream])?
        }
    };
    Ok(())
}

pub struct Unsent {
    seq: i64,
    pub stream: String,
    pub kind: String,
    pub item: Cell,
    pub edits: i64,
}

/// The stream with the newest change comes first, and each stream keeps its order. One that has
/// not been read yet must wait, since the server may have most of it.
pub fn unsent(db: &Connection, limit: usize) -> Result<Vec<Unsent>> {
    let mut streams = db.prepare_cached(
        "WITH RECURSIVE streams (name) AS (
             SELECT min(stream) FROM team_unsent
             UNION ALL
             SELECT (SELECT min(stream) FROM team_unsent WHERE stream > name) FROM streams
             WHERE name IS NOT NULL
         )
         SELECT name FROM streams
         WHERE name IS NOT NULL AND name NOT IN (SELECT stream FROM team_backlog)
         ORDER BY (SELECT max(seq) FROM team_unsent WHERE stream = name) DESC",
    )?;
    let mut of_stream = db.prepare_cached(
        "SELECT seq, stream, kind, item, edits FROM team_unsent WHERE stream = ? ORDER BY seq",
    )?;
    let read = |row: &Row<'_>| {
        Ok(Unsent {
            seq: row.get(0)?,
            stream: row.get(1)?,
            kind: row.get(2)?,
            item: row.get(3)?,
            edits: row.get(4)?,
        })
    };

    let mut all = Vec::new();
    for stream in streams.query_map([], |row| row.get::<_, String>(0))? {
        for unsent in of_stream.query_map([stream?], read)? {
            all.push(unsent?);
            if all.len() == limit {
                return Ok(all);
            }
        }
    }
    Ok(all)
}

/// It stops counting at `limit`.
pub fn count_unsent(db: &Connection, limit: u32) -> Result<u32> {
    let sql = "SELECT count(*) FROM (SELECT 1 FROM team_unsent LIMIT ?)";
    Ok(db.prepare_cached(sql)?.query_row([limit], |row| row.get(0))?)
}

/// One that has changed again meanwhile stays.
pub fn mark_sent(db: &Connection, sent: &Unsent) -> Result<()> {
    db.prepare_cached("DELETE FROM team_unsent WHERE seq = ? AND edits = ?")?
        .execute([sent.seq, sent.edits])?;
    Ok(())
}

/// The server has the record. This machine's changes to it stay unsent, unless they are `dropped`.
pub fn mark_present(db: &Connection, kind: &str, item: &Cell, dropped: bool) -> Result<()> {
    db.prepare_cached("DELETE FROM team_unsent WHERE kind = ? AND item = ? AND (? OR edits = 0)")?
        .execute(params![kind, item, dropped])?;
    Ok(())
}

pub fn has_unsent_change(db: &Connection, kind: &str, item: &Cell) -> Result<bool> {
    let sql = "SELECT 1 FROM team_unsent WHERE kind = ? AND item = ? AND edits > 0";
    Ok(db.prepare_cached(sql)?.exists(params![kind, item])?)
}

/// Has the event sent again, in place of the form that the server has. While receiving, that is
/// put off until the server is found to have an older form.
pub fn revise_event(db: &Connection, event: EventId) -> Result<()> {
    db.prepare_cached(
        "INSERT INTO team_changes SELECT run_id, 'event', seq, 1 FROM events WHERE id = ?",
    )?
    .execute([event])?;
    Ok(())
}

/// Like [`revise_event`], for a record that goes by its id.
pub fn revise(db: &Connection, stream: &str, kind: &str, id: &str) -> Result<()> {
    db.prepare_cached("INSERT INTO team_changes VALUES (?, ?, ?, 1)")?
        .execute([stream, kind, id])?;
    Ok(())
}

/// A row on the server that could not be read, and counts for nothing.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SetAside {
    pub position: Position,
    /// The database role that sent it.
    pub role: String,
    pub reason: String,
}

impl std::fmt::Display for SetAside {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "row {} from the role {}: {}", self.position, self.role, self.reason)
    }
}

pub fn set_aside(db: &Connection) -> Result<Vec<SetAside>> {
    let mut query = db.prepare_cached("SELECT * FROM team_set_aside ORDER BY position")?;
    let read = |row: &Row<'_>| {
        Ok(SetAside { position: row.get(0)?, role: row.get(1)?, reason: row.get(2)? })
    };
    Ok(query.query_map([], read)?.collect::<rusqlite::Result<_>>()?)
}

pub fn put_aside(db: &Connection, row: &SetAside) -> Result<()> {
    tracing::warn!(position = row.position, "set a row of the team's server aside");
    db.prepare_cached("REPLACE INTO team_set_aside VALUES (?, ?, ?)")?.execute(params![
        row.position,
        row.role,
        row.reason
    ])?;
    Ok(())
}

pub fn take_back(db: &Connection, position: Position) -> Result<()> {
    db.prepare_cached("DELETE FROM team_set_aside WHERE position = ?")?.execute([position])?;
    Ok(())
}

/// `event` is a teammate's purged form of a run's event. Without one, the database has changed
/// already, and only the disk is left to clean.
pub fn note_erasure(db: &Connection, event: Option<&RunEvent>) -> Result<()> {
    db.prepare_cached("INSERT INTO team_erasures VALUES (NULL, ?)")?.execute([event.map(Json)])?;
    Ok(())
}

/// What teammates have purged and this disk still has, with the mark for [`forget_erasures`].
pub fn erasures(db: &Connection) -> Result<Option<(i64, Vec<RunEvent>)>> {
    let mut query = db.prepare_cached("SELECT seq, event FROM team_erasures ORDER BY seq")?;
    let rows = query.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?;
    let rows = rows.collect::<rusqlite::Result<Vec<(i64, Option<Json<RunEvent>>)>>>()?;
    let Some(&(last, _)) = rows.last() else { return Ok(None) };
    Ok(Some((last, rows.into_iter().filter_map(|(_, event)| Some(event?.0)).collect())))
}

pub fn has_erasures(db: &Connection) -> Result<bool> {
    Ok(db.prepare_cached("SELECT 1 FROM team_erasures")?.exists([])?)
}

pub fn forget_erasures(db: &Connection, up_to: i64) -> Result<()> {
    db.execute("DELETE FROM team_erasures WHERE seq <= ?", [up_to])?;
    Ok(())
}

pub fn count_backlog(db: &Connection) -> Result<u32> {
    Ok(db.prepare_cached("SELECT count(*) FROM team_backlog")?.query_row([], |row| row.get(0))?)
}
