//! Who has which case of a run, and which one an agent gets next.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::seats::{self, Occupant};
use super::teammates;
use crate::base::actor::{Actor, SeatId};
use crate::base::error::Result;
use crate::base::store::journal;
use crate::base::workspace::Workspace;
use crate::manual::runs::{AttemptRef, EntryId, Run, RunId};

/// How an agent asks for a case.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    /// It walks the run with the tester, and may take the case under their cursor.
    Alongside,
    /// It splits the run with the tester.
    Apart,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Claim {
    pub run: RunId,
    pub target: AttemptRef,
}

struct Holder {
    seat: SeatId,
    actor: Actor,
}

/// The claims that are in force in one run.
#[derive(Default)]
pub(super) struct Claims {
    agents: HashMap<EntryId, Holder>,
    /// A working tester's cursor is their claim.
    cursors: Vec<(EntryId, Holder)>,
    reserved: HashMap<EntryId, Holder>,
    /// What other machines have in any of those ways. Nobody here is given one of these.
    elsewhere: HashSet<EntryId>,
    /// The consoles on other machines that work in this run.
    other_consoles: Vec<SeatId>,
}

/// A run is crowded if this many people are in it, and as many events came in the last moments.
const CROWD: usize = 5;
const CROWDED_WITHIN: Duration = Duration::from_secs(2);

/// Whether it has neither a verdict nor a proposal.
pub(super) fn awaits_verdict(run: &Run, id: EntryId) -> bool {
    let state = run.state(id);
    state.status().is_open() && state.latest.proposal().is_none()
}

impl Claims {
    pub fn read(ws: &Workspace, db: &Connection, run: &Run) -> Result<Self> {
        Self::among(ws, db, run, &seats::occupants(ws, db)?)
    }

    pub fn among(ws: &Workspace, db: &Connection, run: &Run, live: &[Occupant]) -> Result<Self> {
        let mut claims = Self::default();
        if !run.status.is_active() {
            return Ok(claims);
        }

        let is_open = |id: &EntryId| run.contains(*id) && awaits_verdict(run, *id);
        let holder = |seat: &Occupant| Holder { seat: seat.id, actor: seat.actor.clone() };
        let entry_of = |claim: Claim| {
            let Claim { target, .. } = Some(claim).filter(|claim| claim.run == run.id)?;
            Some(target.entry).filter(|id| is_open(id) && run.latest(*id) == target)
        };

        for teammate in teammates::all(ws).iter() {
            let holder = || Holder { seat: teammate.seat, actor: teammate.actor.clone() };
            let claimed = teammate.claim.and_then(entry_of);
            let cursor = teammate.at.filter(|(id, entry)| *id == run.id && is_open(entry));
            let cursor = cursor.map(|(_, entry)| entry).filter(|_| !teammate.actor.is_agent());
            if teammate.actor.is_agent() {
                claims.agents.extend(claimed.map(|entry| (entry, holder())));
            } else if teammate.at.is_some_and(|(id, _)| id == run.id) {
                claims.other_consoles.push(teammate.seat);
            }
            claims.cursors.extend(cursor.map(|entry| (entry, holder())));
            claims.elsewhere.extend(claimed.into_iter().chain(cursor));
        }

        for seat in live {
            let Some(entry) = of_seat(db, seat.id)?.and_then(entry_of) else { continue };
            if !seat.actor.is_agent() {
                if !claims.elsewhere.contains(&entry) {
                    claims.reserved.insert(entry, holder(seat));
                }
            } else if !seats::has_lapsed(ws, seat.last_seen) {
                claims.agents.entry(entry).or_insert(holder(seat));
            }
        }

        for seat in live {
            if seat.focus.is_working
                && seat.focus.run == Some(run.id)
                && let Some(entry) = seat.focus.entry.filter(is_open)
            {
                claims.cursors.push((entry, holder(seat)));
            }
        }
        Ok(claims)
    }

    /// An agent's claim, or a console's reservation.
    pub fn held_by(&self, seat: SeatId) -> Option<EntryId> {
        let mut all = self.agents.iter().chain(&self.reserved);
        all.find(|(_, holder)| holder.seat == seat).map(|(id, _)| *id)
    }

    pub fn other_agent_on(&self, id: EntryId, me: SeatId) -> Option<&Actor> {
        self.agents.get(&id).filter(|holder| holder.seat != me).map(|holder| &holder.actor)
    }

    /// An agent's claim comes before a cursor that rests on the same case.
    pub fn of_others(&self, me: SeatId) -> HashMap<EntryId, Actor> {
        let all = self.cursors.iter().map(|(id, holder)| (id, holder)).chain(&self.agents);
        all.filter(|(_, holder)| holder.seat != me)
            .map(|(id, holder)| (*id, holder.actor.clone()))
            .collect()
    }

    pub fn elsewhere(&self) -> &HashSet<EntryId> {
        &self.elsewhere
    }

    pub fn is_under_a_cursor(&self, id: EntryId) -> bool {
        self.cursors.iter().any(|(entry, _)| *entry == id)
    }

    /// The case to keep for a tester who is on `current`.
    pub fn next_for_tester(
        &self,
        run: &Run,
        me: SeatId,
        name: &str,
        current: Option<EntryId>,
    ) -> Option<EntryId> {
        let is_free = |&id: &EntryId| {
            run.is_ready(id)
                && run.state(id).is_open_to(name)
                && !self.agents.contains_key(&id)
                && !self.elsewhere.contains(&id)
                && !self.is_under_a_cursor(id)
                && self.reserved.get(&id).is_none_or(|holder| holder.seat == me)
        };
        let mut free = run.queue(current).filter(is_free).peekable();
        let first = *free.peek()?;
        let Some((lane, lanes)) = self.lane(run, me) else { return Some(first) };
        free.take(2 * lanes).find(|id| id.0 % lanes == lane).or(Some(first))
    }

    /// In a crowd, all would reach for the first free case before they hear of each other. So
    /// each of n consoles takes every nth case. Returns this one's turn, and n.
    fn lane(&self, run: &Run, me: SeatId) -> Option<(usize, usize)> {
        let lanes = self.other_consoles.len() + 1;
        let is_crowded = lanes >= CROWD
            && run.events().nth_back(CROWD)?.at
                > journal::now().checked_sub(CROWDED_WITHIN).ok()?;
        let before_me = self.other_consoles.iter().filter(|seat| seat.0 < me.0);
        is_crowded.then(|| (before_me.count(), lanes))
    }

    pub fn next_for_agent(
        &self,
        run: &Run,
        me: SeatId,
        name: &str,
        manner: Manner,
        after: Option<EntryId>,
    ) -> Option<EntryId> {
        if let Some(own) = self.held_by(me) {
            return Some(own);
        }
        let mut free = run.queue(after).filter(|&id| {
            let state = run.state(id);
            run.is_ready(id)
                && state.is_open_to(name)
                && !self.agents.contains_key(&id)
                && !self.elsewhere.contains(&id)
                && !state.latest.steps.values().any(|step| step.actor.is_person())
                && (manner == Manner::Alongside || !self.is_under_a_cursor(id))
        });
        let first = free.next()?;
        // A tester who only watches an agent walk the run needs no case kept for them.
        let is_testing =
            || run.events().rev().any(|event| event.actor.is_person() && event.body.is_decision());
        if self.reserved.contains_key(&first) && (manner == Manner::Apart || is_testing()) {
            return free.find(|id| !self.reserved.contains_key(id)).or(Some(first));
        }
        Some(first)
    }
}

pub(super) fn of_seat(db: &Connection, seat: SeatId) -> Result<Option<Claim>> {
    let mut query =
        db.prepare_cached("SELECT run_id, entry, attempt FROM claims WHERE seat = ?")?;
    let claim = query.query_row([seat], |row| {
        let number = |column| row.get::<_, u32>(column).map(|number| number as usize);
        let target = AttemptRef { entry: EntryId(number(1)?), attempt: number(2)? };
        Ok(Claim { run: row.get(0)?, target })
    });
    Ok(claim.optional()?)
}

/// Replaces the seat's earlier claim, and any lapsed claim or reservation on the entry.
pub(super) fn hold(db: &Connection, seat: SeatId, run: &Run, id: EntryId) -> Result<()> {
    db.prepare_cached("INSERT OR REPLACE INTO claims VALUES (?, ?, ?, ?)")?.execute(params![
        seat,
        run.id,
        id.0 as i64,
        run.latest(id).attempt as i64
    ])?;
    Ok(())
}
