//! The thread that keeps a project's copy up to date.

use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::ThreadId;
use std::time::Duration;

use super::archive::Archive;
use super::{Copies, restore};
use crate::base::error::Result;
use crate::base::store::News;
use crate::base::workspace::{WeakWorkspace, Workspace};

/// Long enough for a verdict to be copied, and too short for a slow disk to hold up the next.
const CONSOLE_PATIENCE: Duration = Duration::from_millis(20);

/// How long a commit waits for its copy.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// Until it is there, so that what a command or tool acknowledges is in both places.
    Command,
    Console,
}

/// It is answered with what the user must be told, if anything.
struct Request {
    looks_for_losses: bool,
    answer: Sender<Option<String>>,
}

#[derive(Clone)]
pub struct Copier {
    requests: Sender<Request>,
    thread: ThreadId,
}

impl Copier {
    /// From now on, every commit to the record is copied.
    pub fn start(ws: &Workspace, copies: Copies, pace: Pace) -> Self {
        ws.memory::<OnceLock<Copies>>().get_or_init(|| copies.clone());
        let (requests, received) = mpsc::channel();
        let worker = Worker { copies, archive: None, generation: ws.store().generation() };
        let weak = ws.downgrade();
        let thread = std::thread::spawn(move || worker.serve(&weak, &received)).thread().id();
        let copier = Self { requests, thread };

        let listener = copier.clone();
        ws.store().tell(move |news| {
            let answer = listener.ask(false);
            if std::thread::current().id() == listener.thread {
                return;
            }
            match (pace, news) {
                (Pace::Console, News::Recorded) => drop(answer.recv_timeout(CONSOLE_PATIENCE)),
                _ => drop(answer.recv()),
            }
        });
        copier
    }

    /// Catches up. The answer says if history is missing, or the copy cannot be kept.
    pub fn check(&self) -> Receiver<Option<String>> {
        self.ask(true)
    }

    fn ask(&self, looks_for_losses: bool) -> Receiver<Option<String>> {
        let (answer, answered) = mpsc::channel();
        // If the thread has ended, the answer's channel closes at once.
        let _ = self.requests.send(Request { looks_for_losses, answer });
        answered
    }
}

struct Worker {
    copies: Copies,
    archive: Option<Archive>,
    /// The database's, when the copy last caught up with it.
    generation: u64,
}

impl Worker {
    fn serve(mut self, ws: &WeakWorkspace, requests: &Receiver<Request>) {
        while let Ok(first) = requests.recv() {
            let waiting = Vec::from_iter([first].into_iter().chain(requests.try_iter()));
            let Some(ws) = ws.upgrade() else { return };
            let looks_for_losses = waiting.iter().any(|request| request.looks_for_losses);
            let warning = self.work(&ws, looks_for_losses).unwrap_or_else(|error| {
                Some(format!("the second copy of the history is not up to date: {error}"))
            });
            // The asker's handle must be the last, so that the database is closed in good order.
            drop(ws);
            for request in waiting {
                let _ = request.answer.send(warning.clone());
            }
        }
    }

    fn work(&mut self, ws: &Workspace, looks_for_losses: bool) -> Result<Option<String>> {
        let generation = ws.store().generation();
        let missing = match self.copies.catch_up(ws, &mut self.archive)? {
            // The database was replaced under this process, which stands by what it acknowledged.
            Some(archive) if generation != self.generation => {
                restore::from_archive(ws, archive)?;
                None
            }
            _ if !looks_for_losses => None,
            Some(archive) => archive.missing(ws, None)?,
            None => self.copies.missing_from_orphans(ws)?.pop(),
        };
        self.generation = generation;
        Ok(missing.map(|missing| missing.describe()))
    }
}
