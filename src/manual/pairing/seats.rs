//! Who is here. A seat lives while its file is locked, so a killed process leaves at once.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use crate::base::actor::{Actor, SeatId};
use crate::base::error::{IoContext, Result, refuse};
use crate::base::project::files;
use crate::base::store::{Durability, Json, journal};
use crate::base::workspace::Workspace;
use crate::manual::cases::CaseKey;
use crate::manual::runs::{EntryId, RunId};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Screen {
    #[default]
    Run,
    Suites,
    Healing,
    Fleet,
    History,
}

/// Where someone is.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Focus {
    pub screen: Screen,
    pub run: Option<RunId>,
    pub entry: Option<EntryId>,
    /// Steps are numbered from 1.
    pub step: Option<usize>,
    /// The case previewed on Suites.
    pub browsing: Option<CaseKey>,
    /// This is false while the console only follows an agent.
    pub is_working: bool,
}

pub(super) struct Seat {
    pub id: SeatId,
    ws: Workspace,
    /// With the generation of the database in which the seat was taken.
    lock: Mutex<(u64, File)>,
}

/// The seats that this process has taken.
#[derive(Default)]
struct Own(Mutex<HashSet<SeatId>>);

fn with_own<T>(ws: &Workspace, action: impl FnOnce(&mut HashSet<SeatId>) -> T) -> T {
    action(&mut ws.memory::<Own>().0.lock().unwrap_or_else(PoisonError::into_inner))
}

fn lock_path(ws: &Workspace, id: SeatId) -> PathBuf {
    ws.project().state_dir().join("locks").join(format!("seat-{id}"))
}

fn is_held(ws: &Workspace, id: SeatId) -> bool {
    // The lock is shared, so that two who ask at once do not take each other for the owner.
    let probe = |file: File| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
    File::open(lock_path(ws, id)).is_ok_and(probe)
}

/// Locks the seat's file, and gives it a row unless it has one.
fn occupy(ws: &Workspace, db: &Connection, id: SeatId, actor: &Actor) -> Result<(u64, File)> {
    let path = lock_path(ws, id);
    let lock = files::open_lock(&path).while_trying("create", &path)?;
    if lock.try_lock().is_err() {
        refuse!(InvalidParams, "agent {id} is connected elsewhere; use your own id");
    }
    with_own(ws, |own| own.insert(id));
    let values = params![id, Json(actor), journal::now().as_millisecond(), Json(Focus::default())];
    db.prepare_cached("INSERT OR IGNORE INTO seats VALUES (?, ?, ?, NULL, ?)")?.execute(values)?;
    Ok((ws.store().generation(), lock))
}

impl Seat {
    pub fn take(ws: &Workspace, id: SeatId, actor: &Actor) -> Result<Self> {
        let lock = ws.store().write(Durability::Cache, |db| {
            for gone in rows(db)?.into_iter().filter(|seat| !is_held(ws, seat.id)) {
                vacate(ws, db, gone.id)?;
            }
            occupy(ws, db, id, actor)
        })?;
        Ok(Self { id, ws: ws.clone(), lock: Mutex::new(lock) })
    }

    /// Takes the seat again if the database has been replaced.
    pub fn keep(&self, actor: &Actor) -> Result<()> {
        let store = self.ws.store();
        let mut lock = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        store.follow_replacement()?;
        if lock.0 != store.generation() {
            let _ = lock.1.unlock();
            *lock = store.write(Durability::Cache, |db| occupy(&self.ws, db, self.id, actor))?;
        }
        Ok(())
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        with_own(&self.ws, |own| own.remove(&self.id));
        // Without its lock the row counts for nothing, and the next to join removes it.
        let _ = self.lock.get_mut().unwrap_or_else(PoisonError::into_inner).1.unlock();
        let _ = self.ws.store().write(Durability::Cache, |db| vacate(&self.ws, db, self.id));
    }
}

fn vacate(ws: &Workspace, db: &Connection, id: SeatId) -> Result<()> {
    db.prepare_cached("DELETE FROM seats WHERE id = ?")?.execute([id])?;
    release_claim(db, id)?;
    // An unlocked file that stays behind does no harm.
    let _ = fs::remove_file(lock_path(ws, id));
    Ok(())
}

pub(super) fn release_claim(db: &Connection, seat: SeatId) -> Result<()> {
    db.prepare_cached("DELETE FROM claims WHERE seat = ?")?.execute([seat])?;
    Ok(())
}

/// Marks the seat as seen now. What is `None` stays as it was.
pub(super) fn update(
    db: &Connection,
    id: SeatId,
    action: Option<&str>,
    focus: Option<&Focus>,
) -> Result<()> {
    db.prepare_cached(
        "UPDATE seats SET last_seen_ms = ?, last_action = coalesce(?, last_action),
         focus = coalesce(?, focus) WHERE id = ?",
    )?
    .execute(params![journal::now().as_millisecond(), action, focus.map(Json), id])?;
    Ok(())
}

pub(super) struct Occupant {
    pub id: SeatId,
    pub actor: Actor,
    pub last_seen: Timestamp,
    pub last_action: Option<String>,
    pub focus: Focus,
}

fn rows(db: &Connection) -> Result<Vec<Occupant>> {
    let mut query = db.prepare_cached(
        "SELECT id, actor, last_seen_ms, last_action, focus FROM seats
         ORDER BY last_seen_ms DESC, rowid DESC",
    )?;
    let rows = query.query_map([], |row| {
        let Json(actor) = row.get::<_, Json<Actor>>(1)?;
        let Json(focus) = row.get::<_, Json<Focus>>(4)?;
        Ok(Occupant {
            id: row.get(0)?,
            actor,
            last_seen: journal::time_at(row, 2)?,
            last_action: row.get(3)?,
            focus,
        })
    })?;
    Ok(rows.collect::<rusqlite::Result<_>>()?)
}

/// The live seats, most recently active first.
pub(super) fn occupants(ws: &Workspace, db: &Connection) -> Result<Vec<Occupant>> {
    Ok(rows(db)?.into_iter().filter(|seat| is_held(ws, seat.id)).collect())
}

pub(super) fn of_this_process(ws: &Workspace, db: &Connection) -> Result<Vec<Occupant>> {
    let own = with_own(ws, |own| own.clone());
    Ok(rows(db)?.into_iter().filter(|seat| own.contains(&seat.id)).collect())
}

/// Whether an agent that was last heard from then has lost its claim.
pub(super) fn has_lapsed(ws: &Workspace, last_seen: Timestamp) -> bool {
    let lease = SignedDuration::from_mins(ws.project().settings().pairing.claim_minutes.into());
    journal::now().duration_since(last_seen) > lease
}
