//! The team's thread: it connects, takes rounds whenever there is something to do, and connects again.

use std::sync::mpsc as blocking;
use std::time::Duration;

use tokio::sync::{mpsc, watch};
use tokio::task::JoinHandle;
use tokio::time::Instant;
use uuid::Uuid;

use super::address::Address;
use super::books;
use super::link::Reach;
use super::server::{Attendee, Notice, Notices, Server};
use super::session::{Due, Progress, Session};
use super::standing::{self, Connection};
use crate::base::blobs::Evidence;
use crate::base::error::{Error, Result};
use crate::base::hash::ContentHash;
use crate::base::workspace::{WeakWorkspace, Workspace};
use crate::manual::pairing::teammates;

const HEARTBEAT: Duration = Duration::from_secs(3);
/// In a busy team, news is read this often and no more, in larger helpings.
const LEAST_GAP: Duration = Duration::from_millis(40);
/// Each verdict is news to everyone, so a larger team reads less often.
const GAP_PER_TEAMMATE: Duration = Duration::from_millis(12);
const LONGEST_GAP: Duration = Duration::from_millis(400);
const FIRST_RETRY: Duration = Duration::from_millis(250);
const LONGEST_RETRY: Duration = Duration::from_secs(4);
const PURGE_RETRY: Duration = Duration::from_secs(30);

pub enum Wish {
    Reach(Reach),
    File(Evidence),
}

pub struct Request {
    pub wish: Wish,
    pub answer: blocking::Sender<Result<()>>,
}

/// Takes what teammates have purged off this disk.
pub type Purger = fn(&Workspace) -> Result<()>;

/// Why a session has ended.
enum End {
    Closed,
    Failed(Error),
}

impl From<Error> for End {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub struct Worker {
    ws: WeakWorkspace,
    address: Result<Address>,
    project: String,
    machine: ContentHash,
    requests: mpsc::UnboundedReceiver<Request>,
    waiting: Vec<Request>,
    changes: watch::Receiver<()>,
    purger: Purger,
    purge: Option<JoinHandle<Result<()>>>,
    next_purge: Instant,
}

impl Worker {
    pub fn new(
        ws: &Workspace,
        project: &str,
        requests: mpsc::UnboundedReceiver<Request>,
        purger: Purger,
    ) -> Result<Self> {
        Ok(Self {
            ws: ws.downgrade(),
            address: Address::of_user(ws.project()),
            project: project.to_owned(),
            machine: books::name_of_machine(ws)?,
            requests,
            waiting: Vec::new(),
            changes: ws.changes(),
            purger,
            purge: None,
            next_purge: Instant::now(),
        })
    }

    pub async fn run(mut self) {
        let me = Attendee { process: Uuid::new_v4(), machine: self.machine.to_string() };
        let mut pause = FIRST_RETRY;
        loop {
            let began = Instant::now();
            let Err(End::Failed(error)) = self.connect_and_serve(&me).await else { return };
            let Some(ws) = self.ws.upgrade() else { return };
            teammates::set(&ws, Vec::new());
            if show(&ws, &Connection::failed(error.clone())) {
                tracing::warn!(error = error.message, "the team's server is out of reach");
            }
            drop(ws);
            self.take_requests();
            self.waiting.drain(..).for_each(|request| _ = request.answer.send(Err(error.clone())));

            let has_lasted = began.elapsed() > LONGEST_RETRY + HEARTBEAT;
            pause = if has_lasted { FIRST_RETRY } else { (pause * 2).min(LONGEST_RETRY) };
            tokio::select! {
                () = tokio::time::sleep(pause.mul_f32(0.5 + fastrand::f32() / 2.0)) => {}
                request = self.requests.recv() => match request {
                    Some(request) => self.waiting.push(request),
                    None => return,
                },
            }
        }
    }

    fn take_requests(&mut self) {
        self.waiting.extend(std::iter::from_fn(|| self.requests.try_recv().ok()));
    }

    async fn connect_and_serve(&mut self, me: &Attendee) -> Result<(), End> {
        let address = self.address.clone()?;
        let project = self.project.clone();
        let (server, mut notices) = Server::connect(&address, &project).await?;
        let online = Connection::Online { server: address.to_string(), role: server.role.clone() };
        let mut session = Session::new(server, &project, &address, me);

        let mut due = Due::ALL;
        let mut next_heartbeat = Instant::now();
        let mut next_reading = Instant::now();
        loop {
            let began = Instant::now();
            if began >= next_heartbeat {
                due = Due { second_look: due.second_look, ..Due::ALL };
                next_heartbeat = began + HEARTBEAT;
            }
            self.changes.mark_unchanged();
            self.take_requests();
            self.note_wishes(&mut due);

            let ws = self.ws.upgrade().ok_or(End::Closed)?;
            if due.records || due.seats {
                let gap = GAP_PER_TEAMMATE * teammates::all(&ws).len() as u32;
                next_reading = began + gap.clamp(LEAST_GAP, LONGEST_GAP);
            }
            self.fetch_files(&ws, &session).await?;
            let progress = session.round(&ws, due).await?;
            let too_new = Connection::failed(super::too_new());
            show(&ws, if progress.is_outdated { &too_new } else { &online });
            let is_purging = self.follow_purges(&ws).await?;
            // The asker's handle must be the last, so that the database is closed in good order.
            drop(ws);
            self.answer(progress, is_purging);

            due = Due { records: progress.has_more, seats: !progress.has_news, ..Due::default() };
            if !progress.has_more {
                let wake_at = if self.purge.is_some() { began + LEAST_GAP } else { next_heartbeat };
                self.rest(&mut notices, (next_reading, wake_at), &mut due, &session).await?;
            }
            if Instant::now() >= next_reading {
                let heard = std::iter::from_fn(|| notices.try_recv().ok());
                heard.for_each(|notice| note(&mut due, notice));
            }
        }
    }

    fn note_wishes(&self, due: &mut Due) {
        for request in &self.waiting {
            due.records = true;
            due.seats = true;
            due.second_look |=
                matches!(request.wish, Wish::Reach(Reach::History | Reach::Agreement));
        }
    }

    /// Waits for something to do. Others' news is left until `earliest`, but not this machine's.
    async fn rest(
        &mut self,
        notices: &mut Notices,
        (earliest, latest): (Instant, Instant),
        due: &mut Due,
        session: &Session<'_>,
    ) -> Result<(), End> {
        let news = async {
            tokio::time::sleep_until(earliest).await;
            notices.recv().await
        };
        tokio::select! {
            request = self.requests.recv() => self.waiting.push(request.ok_or(End::Closed)?),
            changed = self.changes.changed() => changed.map_err(|_| End::Closed)?,
            notice = news => note(due, notice.ok_or_else(|| session.server.closed())?),
            () = tokio::time::sleep_until(latest) => {}
        }
        Ok(())
    }

    async fn fetch_files(&mut self, ws: &Workspace, session: &Session<'_>) -> Result<()> {
        for request in &self.waiting {
            if let Wish::File(file) = &request.wish {
                let _ = request.answer.send(session.fetch(ws, file).await?);
            }
        }
        self.waiting.retain(|request| !matches!(request.wish, Wish::File(_)));
        Ok(())
    }

    /// A purge runs beside this thread, since it may ask for files. Returns whether one is under way.
    async fn follow_purges(&mut self, ws: &Workspace) -> Result<bool> {
        if let Some(ended) = self.purge.take_if(|purge| purge.is_finished()) {
            if let Err(error) = ended.await.map_err(Error::internal).flatten() {
                tracing::warn!(error = error.message, "a teammate's purge is not finished here");
                self.next_purge = Instant::now() + PURGE_RETRY;
            }
            // What it has rewritten is sent in a further round, before anyone is answered.
            self.changes.mark_changed();
            return Ok(true);
        }
        if self.purge.is_none()
            && Instant::now() >= self.next_purge
            && ws.store().read(books::has_erasures)?
        {
            let ws = ws.clone();
            let purger = self.purger;
            self.purge = Some(tokio::task::spawn_blocking(move || purger(&ws)));
        }
        Ok(self.purge.is_some())
    }

    fn answer(&mut self, progress: Progress, is_purging: bool) {
        self.waiting.retain(|Request { wish, answer }| {
            let is_reached = match wish {
                Wish::Reach(Reach::News) => progress.has_news,
                Wish::Reach(Reach::Current) => progress.has_current,
                Wish::Reach(Reach::History) => progress.has_history && !is_purging,
                Wish::Reach(Reach::Sent) => progress.has_sent && !is_purging,
                Wish::Reach(Reach::Agreement) => progress.has_history && progress.has_sent,
                Wish::File(_) => return true,
            };
            if is_reached || progress.is_outdated {
                let _ = answer.send(if is_reached { Ok(()) } else { Err(super::too_new()) });
            }
            !is_reached && !progress.is_outdated
        });
    }
}

fn note(due: &mut Due, notice: Notice) {
    match notice {
        Notice::Records => due.records = true,
        Notice::Seats => due.seats = true,
    }
}

/// Returns whether that is news.
fn show(ws: &Workspace, connection: &Connection) -> bool {
    let has_changed = ws.memory::<standing::Shared>().set(connection);
    if has_changed {
        ws.store().wake();
    }
    has_changed
}
