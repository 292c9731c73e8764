//! The threads that do what would make the keyboard wait. Their results return as messages.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use tokio::sync::mpsc::UnboundedSender;

use super::routing::Routed;
use crate::base::error::{Error, Result};
use crate::base::workspace::Workspace;

/// What wakes the event loop.
pub enum Message {
    Input(crossterm::event::Event),
    InputClosed,
    StoreChanged,
    FilesChanged,
    Done(Lane, Outcome),
}

/// How a piece of work ended.
pub enum Outcome {
    /// The screen is drawn anew, and an error shows as a refusal.
    Shown(Result<Routed>),
    /// The receiver deals with errors, and decides whether there is anything to draw.
    Quiet(Routed),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    /// Writes, and the reads that must see them, in the order asked. Quitting waits for these.
    Ordered,
    /// Work in the same order as [`Self::Ordered`], for which later keys wait.
    Holding,
    /// Short reads of what is on screen.
    Reading,
    /// A thread of its own, for reads that nobody waits for at the end.
    Browsing,
    /// A thread of its own, for evidence and reports. Quitting waits for these too.
    Producing,
    /// The work of the tester's browser, in the order asked. Quitting waits for it.
    Window,
}

impl Lane {
    fn is_ordered(self) -> bool {
        matches!(self, Self::Ordered | Self::Holding)
    }
}

pub type Work = Box<dyn FnOnce(&Workspace) -> Outcome + Send>;
type Job = Box<dyn FnOnce() + Send>;

pub struct Workers {
    ws: Workspace,
    results: UnboundedSender<Message>,
    ordered: mpsc::Sender<Job>,
    reading: mpsc::Sender<Job>,
    window: mpsc::Sender<Job>,
    /// How many jobs each lane has yet to answer.
    running: [usize; 6],
    /// When the ordered job that is under way began.
    ordered_since: Instant,
}

fn queue() -> mpsc::Sender<Job> {
    let (sender, jobs) = mpsc::channel::<Job>();
    std::thread::spawn(move || jobs.into_iter().for_each(|job| job()));
    sender
}

/// Turns a panic into an error, so that every job is answered.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        Err(Error::internal(text.or(panic.downcast_ref().copied()).unwrap_or("a panic")))
    })
}

impl Workers {
    pub fn new(ws: Workspace, results: UnboundedSender<Message>) -> Self {
        Self {
            ws,
            results,
            ordered: queue(),
            reading: queue(),
            window: queue(),
            running: [0; 6],
            ordered_since: Instant::now(),
        }
    }

    pub fn spawn(&mut self, lane: Lane, work: Work) {
        let ws = self.ws.clone();
        let results = self.results.clone();
        let job: Job = Box::new(move || {
            // Nobody listens once the console has closed.
            let _ = results.send(Message::Done(lane, work(&ws)));
        });

        if lane.is_ordered() && !self.has_ordered_work() {
            self.ordered_since = Instant::now();
        }
        self.running[lane as usize] += 1;

        let queue = match lane {
            Lane::Ordered | Lane::Holding => &self.ordered,
            Lane::Reading => &self.reading,
            Lane::Window => &self.window,
            Lane::Browsing | Lane::Producing => {
                std::thread::spawn(job);
                return;
            }
        };
        // A queue's thread lives as long as its sender.
        let _ = queue.send(job);
    }

    pub fn finished(&mut self, lane: Lane) {
        self.running[lane as usize] -= 1;
        if lane.is_ordered() {
            self.ordered_since = Instant::now();
        }
    }

    /// How long the ordered thread has been at one job.
    pub fn wait(&self) -> Option<Duration> {
        self.has_ordered_work().then(|| self.ordered_since.elapsed())
    }

    pub fn is_busy(&self, lane: Lane) -> bool {
        self.running[lane as usize] > 0
    }

    pub fn has_ordered_work(&self) -> bool {
        self.is_busy(Lane::Ordered) || self.is_busy(Lane::Holding)
    }

    #[cfg(test)]
    pub fn is_idle(&self) -> bool {
        self.running.iter().all(|&count| count == 0)
    }
}
