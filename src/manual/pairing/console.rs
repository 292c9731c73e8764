//! The tester's side: telling others where they are, and seeing where others are.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use rusqlite::Connection;

use super::claims::{self, Claims};
use super::messages::{self, Message, Question};
use super::seats::{self, Focus, Occupant, Seat};
use super::teammates::{self, Presence};
use crate::base::actor::{Actor, SeatId};
use crate::base::error::Result;
use crate::base::store::Durability;
use crate::base::workspace::Workspace;
use crate::manual::runs::{self, EntryId, RunId};

#[derive(Debug, Clone, PartialEq)]
pub struct AgentPresence {
    pub id: SeatId,
    pub name: String,
    pub last_action: Option<String>,
    pub last_seen: Timestamp,
    pub at: Option<(RunId, EntryId)>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Board {
    /// The most recently active agent comes first.
    pub agents: Vec<AgentPresence>,
    /// The people and agents on the team's other machines.
    pub teammates: Arc<Vec<Presence>>,
    /// The cases that others are working on.
    pub claims: HashMap<EntryId, Actor>,
    /// The case that is kept for this console's tester.
    pub reserved: Option<EntryId>,
    /// The oldest message comes first.
    pub messages: Vec<Message>,
    /// The newest notice that is still urgent.
    pub notice: Option<Message>,
    /// The open questions, oldest first, but those of connected agents before the others.
    pub questions: Vec<Question>,
}

impl Board {
    /// Whether someone on another machine is on the case, or will go to it next.
    pub fn is_a_teammates(&self, run: RunId, entry: EntryId) -> bool {
        self.teammates.iter().any(|teammate| {
            let claimed = teammate.claim.map(|claim| (claim.run, claim.target.entry));
            [teammate.at, claimed].contains(&Some((run, entry)))
        })
    }

    pub fn has_company(&self) -> bool {
        !self.agents.is_empty() || !self.teammates.is_empty()
    }
}

/// An open console. It leaves when it is dropped.
pub struct Console {
    ws: Workspace,
    actor: Actor,
    seat: Seat,
}

impl Console {
    pub fn join(ws: &Workspace, actor: &Actor) -> Result<Self> {
        let seat = Seat::take(ws, SeatId::random(), actor)?;
        Ok(Self { ws: ws.clone(), actor: actor.clone(), seat })
    }

    /// A working tester holds their case and the next, so that a key never lands on a case
    /// that an agent took a moment earlier.
    pub fn focus(&self, focus: &Focus) -> Result<()> {
        self.ws.store().write(Durability::Cache, |db| self.set_focus(db, focus))?;
        Ok(())
    }

    /// Keeps another case for the tester if the one that was kept has gone to a teammate.
    pub fn keep_next(&self, focus: &Focus) -> Result<()> {
        let ws = &self.ws;
        let me = self.seat.id;
        let Some(run) = focus.run.filter(|_| focus.is_working && teammates::are_possible(ws))
        else {
            return Ok(());
        };
        let lacks_one = ws.store().read(|db| {
            let run = runs::load_in(ws, db, run)?;
            let claims = Claims::read(ws, db, &run)?;
            Ok(run.status.is_active()
                && claims.held_by(me).is_none()
                && claims.next_for_tester(&run, me, &self.actor.name, focus.entry).is_some())
        })?;
        if lacks_one { self.focus(focus) } else { Ok(()) }
    }

    /// Puts the tester on their next case in one step, so that no agent can take it meanwhile.
    pub fn move_on(&self, from: &Focus) -> Result<Option<EntryId>> {
        self.ws.store().write(Durability::Cache, |db| {
            let next = self.set_focus(db, from)?;
            if next.is_some() {
                self.set_focus(db, &Focus { entry: next, step: None, ..from.clone() })?;
            }
            Ok(next)
        })
    }

    /// Returns the case that is now kept for the tester.
    fn set_focus(&self, db: &Connection, focus: &Focus) -> Result<Option<EntryId>> {
        let ws = &self.ws;
        let me = self.seat.id;
        seats::update(db, me, None, Some(focus))?;
        if let Some(run) = focus.run.filter(|_| focus.is_working) {
            let run = runs::load_in(ws, db, run)?;
            let claims = Claims::read(ws, db, &run)?;
            if let Some(next) = claims.next_for_tester(&run, me, &self.actor.name, focus.entry) {
                claims::hold(db, me, &run, next)?;
                return Ok(Some(next));
            }
        }
        seats::release_claim(db, me)?;
        Ok(None)
    }

    pub fn board(&self, run: Option<RunId>) -> Result<Board> {
        self.seat.keep(&self.actor)?;
        let ws = &self.ws;
        let me = self.seat.id;
        ws.store().read(|db| {
            let live = seats::occupants(ws, db)?;
            let claims = match run {
                Some(run) => Claims::among(ws, db, &runs::load_in(ws, db, run)?, &live)?,
                None => Claims::default(),
            };
            let agents = agents(&live);
            let mut questions = messages::open_questions(db)?;
            // An agent that is still here may be waiting for its answer.
            questions.sort_by_key(|question| {
                agents.iter().all(|agent| Some(agent.id) != question.actor.agent_id)
            });
            Ok(Board {
                agents,
                teammates: teammates::all(ws),
                claims: claims.of_others(me),
                reserved: claims.held_by(me),
                messages: messages::latest(db)?,
                notice: messages::urgent(db)?,
                questions,
            })
        })
    }
}

fn agents(live: &[Occupant]) -> Vec<AgentPresence> {
    // A client without a session first calls anonymously, and then under the id that it got.
    let is_duplicate = |seat: &Occupant| {
        let mut namesakes = live.iter().filter(|other| other.actor.name == seat.actor.name);
        seat.actor.agent_id.is_none() && namesakes.any(|other| other.actor.agent_id.is_some())
    };
    let presence = |seat: &Occupant| AgentPresence {
        id: seat.id,
        name: seat.actor.name.clone(),
        last_action: seat.last_action.clone(),
        last_seen: seat.last_seen,
        at: seat.focus.run.zip(seat.focus.entry),
    };
    live.iter().filter(|seat| seat.actor.is_agent() && !is_duplicate(seat)).map(presence).collect()
}

/// The person at the most recently used console, and where they are.
pub fn tester(ws: &Workspace) -> Result<Option<(Actor, Focus)>> {
    let live = ws.store().read(|db| seats::occupants(ws, db))?;
    Ok(live.into_iter().find(|seat| seat.actor.is_person()).map(|seat| (seat.actor, seat.focus)))
}
