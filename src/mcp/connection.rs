//! One MCP connection knows who is calling, and which tools they have.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use hyper::http::request::Parts;
use rmcp::RoleServer;
use rmcp::model::Implementation;
use rmcp::service::RequestContext;
use tokio_util::sync::CancellationToken;

use super::blocking;
use super::known_agents::{KnownAgents, Sender};
use super::offer::Offer;
use super::overdue::Overdue;
use super::tool::Tool;
use crate::base::actor::SeatId;
use crate::base::error::Result;
use crate::base::project::tool_groups::Groups;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::pairing::Agent;

pub type Context = RequestContext<RoleServer>;

/// How long after its start each stage of a call must end. Clients give up after a minute.
#[derive(Clone, Copy)]
pub struct TimeLimits {
    /// This ends a tool's wait for a job or for the tester.
    pub wait: Duration,
    /// This ends the wait for a tool's own work, which then goes on.
    pub work: Duration,
    /// This ends the whole call, also while the database is stuck.
    pub reply: Duration,
}

impl Default for TimeLimits {
    fn default() -> Self {
        Self {
            wait: Duration::from_secs(48),
            work: Duration::from_secs(47),
            reply: Duration::from_millis(49_500),
        }
    }
}

/// What all connections of a process share.
pub struct Service {
    pub ws: Workspace,
    /// These are the tools of every group, whether it is on or off.
    pub tools: Vec<Arc<Tool>>,
    /// The groups that are on, unless a request's address names others.
    pub groups: Groups,
    /// It is set only on HTTP, where a request may come without a session.
    pub known_agents: Option<KnownAgents>,
    pub limits: TimeLimits,
    pub overdue: Overdue,
    /// Cancelling it ends every wait.
    pub closing: CancellationToken,
}

impl Service {
    pub fn new(ws: Workspace, tools: Vec<Arc<Tool>>, groups: Groups) -> Self {
        Self {
            ws,
            tools,
            groups,
            known_agents: None,
            limits: TimeLimits::default(),
            overdue: Overdue::default(),
            closing: CancellationToken::new(),
        }
    }
}

#[derive(Clone)]
pub struct Connection {
    pub service: Arc<Service>,
    agent: Arc<Mutex<Option<Arc<Agent>>>>,
}

pub struct Caller {
    pub agent: Arc<Agent>,
    /// An agent without a session is to pass this as `agent_id`.
    pub id_to_pass: Option<SeatId>,
}

impl Connection {
    pub fn new(service: Arc<Service>) -> Self {
        Self { service, agent: Arc::default() }
    }

    /// Says who is calling. They have yet to [arrive](Agent::arrive).
    pub async fn caller(
        &self,
        name: String,
        opens_session: bool,
        sender: Sender,
    ) -> Result<Caller> {
        if let Some(agent) = self.agent.try_lock().ok().and_then(|own| own.clone()) {
            return Ok(Caller { agent, id_to_pass: None });
        }
        let Self { service, agent: own } = self.clone();
        blocking(move || {
            let mut own = own.lock().unwrap_or_else(PoisonError::into_inner);
            let agent = match (&*own, service.known_agents.as_ref().filter(|_| !opens_session)) {
                (Some(agent), _) => agent.clone(),
                (None, Some(known)) => known.identify(&service.ws, &name, &sender)?,
                (None, None) => {
                    let agent = Agent::new(&service.ws, &name, Some(SeatId::random()))?;
                    let agent = own.insert(Arc::new(agent)).clone();
                    if let Some(known) = &service.known_agents {
                        known.add_session(&agent);
                    }
                    agent
                }
            };

            let known = service.known_agents.as_ref().filter(|_| own.is_none());
            drop(own);
            let id_to_pass = match (known, agent.actor().agent_id) {
                (None, _) => None,
                (Some(_), Some(id)) => Some(id),
                (Some(known), None) => Some(known.issue_id(&service.ws, &name)?),
            };
            Ok(Caller { agent, id_to_pass })
        })
        .await
    }

    async fn arrive(&self, name: String, opens_session: bool) -> Result<Caller> {
        let caller = self.caller(name, opens_session, Sender::default()).await?;
        blocking(move || caller.agent.arrive().map(|()| caller)).await
    }

    /// A failure is ignored here: the first tool call reports what is wrong with the store.
    pub async fn note_arrival(&self, name: String, opens_session: bool) {
        let this = self.clone();
        let arrival = tokio::spawn(async move {
            let _ = this.arrive(name, opens_session).await;
        });
        // On stdio there is only one agent, so its handshake need not wait for the disk.
        if self.service.known_agents.is_some() {
            let _ = arrival.await;
        }
    }

    pub async fn takes_agent_id(&self, name: String) -> bool {
        self.service.known_agents.is_some()
            && self.arrive(name, false).await.is_ok_and(|caller| caller.id_to_pass.is_some())
    }

    pub fn offer(&self, cx: &Context) -> Offer {
        let request = cx.extensions.get::<Parts>();
        let asked = request.and_then(|request| request.extensions.get::<Groups>());
        let groups = asked.unwrap_or(&self.service.groups).clone();
        Offer::new(&self.service.tools, groups, request.is_some())
    }
}

pub fn client_name(cx: &Context) -> String {
    name_of(cx.client_info().as_ref())
}

pub fn name_of(client: Option<&Implementation>) -> String {
    client.and_then(|client| text::non_blank(&client.name)).unwrap_or_else(|| "agent".into())
}
