//! Agents on HTTP, where protocol 2026-07-28 has no session to know them by, and where a
//! client can die without a word.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::base::actor::SeatId;
use crate::base::error::{Result, refuse};
use crate::base::workspace::Workspace;
use crate::manual::pairing::Agent;

/// What a request says about its sender.
#[derive(Default)]
pub struct Sender {
    pub agent_id: Option<String>,
    pub handle: Option<String>,
    pub needs_identity: bool,
}

#[derive(Default)]
pub struct KnownAgents {
    sessionless: Mutex<Agents>,
    in_sessions: Mutex<Vec<Weak<Agent>>>,
}

/// The key is the client's name and the id. No id stands for all of that name who gave none.
type Agents = HashMap<(String, Option<SeatId>), Arc<Agent>>;

impl KnownAgents {
    fn agents(&self) -> MutexGuard<'_, Agents> {
        self.sessionless.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// An id that is not known is taken at its word, so an agent outlives a console's restart.
    pub fn identify(&self, ws: &Workspace, name: &str, sender: &Sender) -> Result<Arc<Agent>> {
        let mut agents = self.agents();
        let id_of_agent_shown = |handle: &String| {
            let mut namesakes = agents.iter().filter(|((known, _), _)| known == name);
            let ((_, id), _) = namesakes.find(|(_, agent)| agent.was_last_shown(handle))?;
            *id
        };
        let id = match sender.agent_id.as_deref().map(str::parse) {
            Some(Ok(id)) => Some(SeatId(id)),
            Some(Err(_)) => refuse!(InvalidParams, "pass the `agent_id` from an earlier reply"),
            None => {
                let known = sender.handle.as_ref().and_then(id_of_agent_shown);
                known.or_else(|| sender.needs_identity.then(SeatId::random))
            }
        };

        let key = (name.to_owned(), id);
        if let Some(agent) = agents.get(&key) {
            return Ok(agent.clone());
        }
        let agent = Arc::new(Agent::new(ws, name, id)?);
        agents.insert(key, agent.clone());
        Ok(agent)
    }

    /// Makes an id for a client that has none. It is known from now on, so that a first wait under
    /// it misses nothing that happened in between.
    pub fn issue_id(&self, ws: &Workspace, name: &str) -> Result<SeatId> {
        let id = SeatId::random();
        let agent = Arc::new(Agent::new(ws, name, Some(id))?);
        self.agents().insert((name.to_owned(), Some(id)), agent);
        Ok(id)
    }

    pub fn add_session(&self, agent: &Arc<Agent>) {
        self.in_sessions.lock().unwrap_or_else(PoisonError::into_inner).push(Arc::downgrade(agent));
    }

    /// Silence is the only sign that a client has gone. If it was only idle, its next call
    /// brings it back.
    pub fn forget_silent(&self) {
        let silent: Vec<_> = self.agents().extract_if(|_, agent| agent.has_lapsed()).collect();
        drop(silent);

        let mut sessions = self.in_sessions.lock().unwrap_or_else(PoisonError::into_inner);
        sessions.retain(|agent| agent.strong_count() > 0);
        let open: Vec<_> = sessions.iter().filter_map(Weak::upgrade).collect();
        drop(sessions);
        for agent in open.iter().filter(|agent| agent.has_lapsed()) {
            agent.leave();
        }
    }
}
