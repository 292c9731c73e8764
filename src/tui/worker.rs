//! The threads that do what would make the keyboard wait. Their results return as messages.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use tokio::sync::mpsc::UnboundedSender;

use super::app::App;
use crate::base::error::{Error, Result};
use crate::base::workspace::Workspace;

pub enum Message {
    Input(crossterm::event::Event),
    InputClosed,
    StoreChanged,
    FilesChanged,
    Done(Lane, Box<dyn FnOnce(&mut App) + Send>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    /// Writes, and the reads that must see them, in the order asked. Quitting waits for these.
    Ordered,
    /// Short reads of what is on screen.
    Reading,
    /// A thread of its own, for reads that nobody waits for at the end.
    Browsing,
    /// A thread of its own, for evidence and reports. Quitting waits for these too.
    Producing,
}

type Job = Box<dyn FnOnce() + Send>;

pub struct Workers {
    ws: Workspace,
    results: UnboundedSender<Message>,
    ordered: mpsc::Sender<Job>,
    reading: mpsc::Sender<Job>,
    running: [usize; 4],
    /// When the ordered job that is under way began.
    ordered_since: Instant,
}

fn queue() -> mpsc::Sender<Job> {
    let (sender, jobs) = mpsc::channel::<Job>();
    std::thread::spawn(move || jobs.into_iter().for_each(|job| job()));
    sender
}

impl Workers {
    pub fn new(ws: Workspace, results: UnboundedSender<Message>) -> Self {
        Self {
            ws,
            results,
            ordered: queue(),
            reading: queue(),
            running: [0; 4],
            ordered_since: Instant::now(),
        }
    }

    /// `then` runs on the event loop, also if the work panicked.
    pub fn spawn<T: Send + 'static>(
        &mut self,
        lane: Lane,
        work: impl FnOnce(&Workspace) -> Result<T> + Send + 'static,
        then: impl FnOnce(&mut App, Result<T>) + Send + 'static,
    ) {
        let (ws, results) = (self.ws.clone(), self.results.clone());
        let job: Job = Box::new(move || {
            let result = catch_unwind(AssertUnwindSafe(|| work(&ws))).unwrap_or_else(|panic| {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                Err(Error::internal(text.or(panic.downcast_ref().copied()).unwrap_or("a panic")))
            });
            // Nobody listens once the console has closed.
            let _ = results.send(Message::Done(lane, Box::new(move |app| then(app, result))));
        });
        if lane == Lane::Ordered && !self.is_busy(lane) {
            self.ordered_since = Instant::now();
        }
        self.running[lane as usize] += 1;
        match lane {
            Lane::Ordered => drop(self.ordered.send(job)),
            Lane::Reading => drop(self.reading.send(job)),
            Lane::Browsing | Lane::Producing => drop(std::thread::spawn(job)),
        }
    }

    pub fn finished(&mut self, lane: Lane) {
        self.running[lane as usize] -= 1;
        if lane == Lane::Ordered {
            self.ordered_since = Instant::now();
        }
    }

    /// How long the ordered lane has been at one job.
    pub fn wait(&self) -> Option<Duration> {
        self.is_busy(Lane::Ordered).then(|| self.ordered_since.elapsed())
    }

    pub fn is_busy(&self, lane: Lane) -> bool {
        self.running[lane as usize] > 0
    }
}
