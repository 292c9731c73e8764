//! A process's link to its team: starting the thread, and asking things of it.

use std::sync::{Arc, OnceLock, mpsc as blocking};
use std::time::Duration;

use tokio::sync::mpsc;

use super::address::Address;
use super::books::{self, Books};
use super::server::Server;
use super::standing::{self, Connection};
use super::worker::{Purger, Request, Wish, Worker};
use crate::analysis::quality::completeness;
use crate::base::blobs::{self, Evidence};
use crate::base::error::{Code, Error, Result};
use crate::base::store::{Durability, journal};
use crate::base::workspace::Workspace;
use crate::manual::pairing::teammates;

/// An agent that hears nothing of its claim in this time goes on as if it were offline.
const CLAIM_PATIENCE: Duration = Duration::from_secs(2);

/// How far a caller wants this machine and the server to agree.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Claims and the newest records have gone both ways.
    News,
    /// The runs that are under way are here too.
    Current,
    /// The whole history is.
    History,
    /// The server has all that this machine has.
    Sent,
    /// Both have the same records. Unlike the two above, it does not wait until teammates' purges
    /// are done here, because those write reports, which ask the gate.
    Agreement,
}

#[derive(Clone)]
pub struct Link {
    project: String,
    requests: mpsc::UnboundedSender<Request>,
    connection: Arc<standing::Shared>,
}

pub(super) fn is_started(ws: &Workspace) -> bool {
    ws.memory::<OnceLock<Link>>().get().is_some()
}

pub(super) fn not_started() -> Error {
    Code::InvalidConfig.error("[team] in testdeck.toml has changed; start testdeck again")
}

impl Link {
    /// `None` for a project that is not shared. It does not wait for the network.
    pub fn start(ws: &Workspace, purger: Purger) -> Result<Option<Self>> {
        let Some(project) = ws.project().settings().team.project.clone() else { return Ok(None) };
        journal::set_clock_offset(Books::open(ws, &project)?.clock_offset_ms);

        let (requests, received) = mpsc::unbounded_channel();
        let worker = Worker::new(ws, &project, received, purger)?;
        let link = Self { project, requests, connection: ws.memory() };
        let runtime = runtime()?;
        let thread = std::thread::Builder::new().name("team".into());
        thread.spawn(move || runtime.block_on(worker.run())).map_err(Error::internal)?;
        link.lend_to_features(ws);
        Ok(Some(link))
    }

    /// Evidence, claims and the gate lie below the team, and reach it through these.
    fn lend_to_features(&self, ws: &Workspace) {
        ws.memory::<OnceLock<Self>>().get_or_init(|| self.clone());

        let link = self.clone();
        let fetch = move |file: &Evidence| {
            link.unless_offline(Wish::File(file.clone())).and_then(wait).map_err(|cause| {
                cause.code.error(format!("{} is not on this machine yet: {cause}", file.name))
            })
        };
        blobs::fetch_with(ws.project(), Box::new(fetch));

        let link = self.clone();
        let confirm = move || {
            if let Ok(answer) = link.unless_offline(Wish::Reach(Reach::News)) {
                let _ = answer.recv_timeout(CLAIM_PATIENCE);
            }
        };
        teammates::confirm_claims_with(ws, Box::new(confirm));

        let link = self.clone();
        let catch_up = move |ws: &Workspace| {
            if ws.project().settings().team.project.as_ref() != Some(&link.project) {
                return Err(not_started());
            }
            link.reach(Reach::Agreement)?;
            Ok(standing::set_aside(ws)?.iter().map(ToString::to_string).collect())
        };
        completeness::catch_up_with(ws, Box::new(catch_up));
    }

    fn ask(&self, wish: Wish) -> blocking::Receiver<Result<()>> {
        let (answer, answered) = blocking::channel();
        // If the thread has ended, the answer's channel closes at once.
        let _ = self.requests.send(Request { wish, answer });
        answered
    }

    fn unless_offline(&self, wish: Wish) -> Result<blocking::Receiver<Result<()>>> {
        match self.connection.get() {
            Connection::Offline { error } => Err(error),
            _ => Ok(self.ask(wish)),
        }
    }

    /// Waits for as long as the server keeps answering.
    pub fn reach(&self, reach: Reach) -> Result<()> {
        wait(self.ask(Wish::Reach(reach)))
    }

    /// Sends what is left before the process ends, unless the server is known to be away.
    pub fn finish(&self) -> Result<()> {
        self.unless_offline(Wish::Reach(Reach::Sent)).and_then(wait)
    }

    /// Like [`Self::finish`], for a person who is waiting. The next process sends the rest.
    pub fn finish_within(&self, patience: Duration) {
        if let Ok(answer) = self.unless_offline(Wish::Reach(Reach::Sent)) {
            let _ = answer.recv_timeout(patience);
        }
    }

    /// Has the next exchange read all of the server again, and send whatever it lacks.
    pub fn compare_everything(&self, ws: &Workspace) -> Result<()> {
        ws.store().write(Durability::Cache, books::compare_again)
    }
}

fn wait(answer: blocking::Receiver<Result<()>>) -> Result<()> {
    answer.recv().map_err(|_| Error::internal("the team's thread has ended"))?
}

fn runtime() -> Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::internal)
}

/// Connects once, and sends no record. Returns where and as whom, and how far the clocks differ.
pub fn examine(ws: &Workspace, project: &str) -> Result<(String, Duration)> {
    let address = Address::of_user(ws.project())?;
    let runtime = runtime()?;
    let examined = runtime.block_on(async {
        let (server, _) = Server::connect(&address, project).await?;
        let offset = server.clock_offset_ms().await?.unwrap_or_default();
        let words = format!("{project} on {address}, as {}, {}", server.role, address.protection());
        Ok((words, Duration::from_millis(offset.unsigned_abs())))
    });
    // A name that is still being looked up must not keep the command waiting.
    runtime.shutdown_background();
    examined
}
