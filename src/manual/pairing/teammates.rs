//! Who is at work on the team's other machines, as this process has last heard.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::claims::{self, Claim};
use super::seats::{self, Occupant};
use crate::base::actor::{Actor, SeatId};
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::manual::runs::{EntryId, RunId};

/// A console or an agent, as other machines see it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Presence {
    pub seat: SeatId,
    pub actor: Actor,
    /// The person at its machine.
    pub user: String,
    /// The case that it is working on.
    pub at: Option<(RunId, EntryId)>,
    /// An agent's case, or the one that a console keeps for its tester's next key.
    pub claim: Option<Claim>,
}

impl Presence {
    /// `ana`, or `ana's claude` for an agent.
    pub fn name(&self) -> String {
        match self.actor.is_agent() {
            true => format!("{}'s {}", self.user, self.actor.name),
            false => self.actor.name.clone(),
        }
    }
}

/// Tells the team of this process's claims, and waits briefly for its answer.
type Confirmer = Box<dyn Fn() + Send + Sync>;

#[derive(Default)]
struct Known {
    teammates: Mutex<Arc<Vec<Presence>>>,
    confirmer: OnceLock<Confirmer>,
}

pub fn confirm_claims_with(ws: &Workspace, confirmer: Confirmer) {
    ws.memory::<Known>().confirmer.get_or_init(|| confirmer);
}

pub(super) fn are_possible(ws: &Workspace) -> bool {
    ws.memory::<Known>().confirmer.get().is_some()
}

pub(super) fn confirm_claims(ws: &Workspace) {
    ws.memory::<Known>().confirmer.get().inspect(|confirm| confirm());
}

pub fn all(ws: &Workspace) -> Arc<Vec<Presence>> {
    ws.memory::<Known>().teammates.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

/// Takes every seat of the team in the order of their claims, each with whether it is on this
/// machine. Of two claims on one case, the earlier holds.
pub fn set(ws: &Workspace, seats: Vec<(Presence, bool)>) {
    let mut claimed = HashSet::new();
    let mut teammates = Vec::new();
    for (mut presence, is_here) in seats {
        presence.claim.take_if(|claim| !claimed.insert(*claim));
        teammates.extend((!is_here).then_some(presence));
    }
    teammates.sort_by_key(|presence| (presence.name(), presence.seat.0));

    let known = ws.memory::<Known>();
    let mut known = known.teammates.lock().unwrap_or_else(PoisonError::into_inner);
    if **known != teammates {
        *known = Arc::new(teammates);
        drop(known);
        ws.store().wake();
    }
}

/// This process's consoles and agents.
pub fn own(ws: &Workspace) -> Result<Vec<Presence>> {
    presences(ws, seats::of_this_process)
}

pub fn on_this_machine(ws: &Workspace) -> Result<Vec<Presence>> {
    presences(ws, seats::occupants)
}

/// A seat that has been silent for long claims nothing.
fn presences(
    ws: &Workspace,
    seats: fn(&Workspace, &Connection) -> Result<Vec<Occupant>>,
) -> Result<Vec<Presence>> {
    ws.store().read(|db| {
        let mut own = Vec::new();
        for seat in seats(ws, db)? {
            let has_lapsed = seats::has_lapsed(ws, seat.last_seen);
            let claim = claims::of_seat(db, seat.id)?.filter(|_| !has_lapsed);
            let cursor = seat.focus.run.zip(seat.focus.entry).filter(|_| seat.focus.is_working);
            let claimed = claim.map(|claim| (claim.run, claim.target.entry));
            own.push(Presence {
                seat: seat.id,
                user: ws.project().user_name().to_owned(),
                at: if seat.actor.is_agent() { claimed } else { cursor },
                actor: seat.actor,
                claim,
            });
        }
        own.sort_by_key(|presence| presence.seat.0);
        Ok(own)
    })
}
