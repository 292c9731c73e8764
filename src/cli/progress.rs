//! Shows on stderr how long work goes, and cancels a job of tests when the command is interrupted.
//!
//! A write to stderr that fails is ignored, since there is nowhere left to report it.

use std::cell::Cell;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use unicode_width::UnicodeWidthChar;

use crate::automated::fleet::JobObserver;
use crate::automated::results::TestResult;
use crate::base::error::{Error, Result};
use crate::base::platform::console;
use crate::base::platform::signals::Signals;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::services::jobs::{self, JobId, Kind, Record, State};

const REDRAW_INTERVAL: Duration = Duration::from_millis(200);
const BAR_WIDTH: usize = 20;
const USUAL_COLUMNS: u16 = 80;

/// What is printed while the tests run.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Nothing,
    /// Each test gets a line. Beside a progress bar, only the failed ones do.
    Tests,
    RunnerOutput,
}

pub struct Display {
    detail: Detail,
    has_bar: bool,
    is_drawn: AtomicBool,
}

impl Display {
    pub fn new(detail: Detail) -> Self {
        let has_bar = can_redraw() && detail != Detail::RunnerOutput;
        Self { detail, has_bar, is_drawn: AtomicBool::new(false) }
    }

    /// Does the work while it draws the progress, and cancels the job on Ctrl-C or a kill.
    pub fn follow<T: Send>(
        &self,
        ws: &Workspace,
        job: JobId,
        work: impl FnOnce() -> Result<T> + Send,
    ) -> Result<T> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(Error::internal)?;
        let _inside = runtime.enter();
        let mut signals = Signals::catch().map_err(Error::internal)?;

        let (sender, mut done) = tokio::sync::oneshot::channel();
        let result = std::thread::scope(|scope| {
            scope.spawn(move || sender.send(work()).is_ok());
            runtime.block_on(async {
                loop {
                    tokio::select! {
                        result = &mut done => return result.map_err(Error::internal)?,
                        _ = signals.next() => jobs::cancel(ws, job)?,
                        () = tokio::time::sleep(REDRAW_INTERVAL), if self.has_bar => self.draw(ws, job),
                    }
                }
            })
        });
        self.clear();
        result
    }

    pub fn clear(&self) {
        if self.is_drawn.swap(false, Ordering::Relaxed) {
            let _ = write!(io::stderr(), "\r\x1b[K");
        }
    }

    fn draw(&self, ws: &Workspace, id: JobId) {
        // Each run of a watch is a child of its job.
        let newest_run = jobs::children(ws, id).ok().and_then(|mut runs| runs.pop());
        let Some(job) = newest_run.or_else(|| jobs::get(ws, id).ok()) else { return };
        if job.kind != Kind::Tests || job.state.has_ended() {
            return;
        }

        let line = cut_to_terminal(&text::one_line(&progress_line(&job)));
        let _ = write!(io::stderr().lock(), "\r{line}\x1b[K");
        self.is_drawn.store(true, Ordering::Relaxed);
    }
}

/// The last column stays free, since a line that wraps cannot be drawn over.
fn cut_to_terminal(line: &str) -> String {
    let columns = match crossterm::terminal::size() {
        Ok((columns @ 1.., _)) => columns,
        _ => USUAL_COLUMNS,
    };
    let mut width = 0;
    let fits = |letter: &char| {
        width += letter.width().unwrap_or(0);
        width < usize::from(columns)
    };
    line.chars().take_while(fits).collect()
}

fn progress_line(job: &Record) -> String {
    if job.state == State::Pending {
        return "waiting for a free worker".into();
    }
    format!("{} {}", job.share_done().map(bar).unwrap_or_default(), job.progress_in_words())
}

fn bar(share: f64) -> String {
    let filled = ((share * BAR_WIDTH as f64) as usize).min(BAR_WIDTH);
    "█".repeat(filled) + &"░".repeat(BAR_WIDTH - filled)
}

fn can_redraw() -> bool {
    io::stderr().is_terminal() && console::takes_escapes()
}

/// A bar for work in the command's own thread. Quick work shows none, and dropping it clears it.
pub struct Bar {
    due: Cell<Option<Instant>>,
    is_drawn: Cell<bool>,
}

impl Default for Bar {
    fn default() -> Self {
        let due = can_redraw().then(|| Instant::now() + REDRAW_INTERVAL);
        Self { due: Cell::new(due), is_drawn: Cell::new(false) }
    }
}

impl Bar {
    pub fn show(&self, doing: &str, done: usize, total: usize) {
        if self.due.get().is_some_and(|due| Instant::now() >= due) {
            let line = format!("{} {doing} {done}/{total}", bar(done as f64 / total as f64));
            let _ = write!(io::stderr(), "\r{}\x1b[K", cut_to_terminal(&line));
            self.due.set(Some(Instant::now() + REDRAW_INTERVAL));
            self.is_drawn.set(true);
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        if self.is_drawn.get() {
            let _ = write!(io::stderr(), "\r\x1b[K");
        }
    }
}

impl JobObserver for Display {
    fn output(&self, output: &str) {
        if self.detail == Detail::RunnerOutput {
            let plain = text::without_escapes(output);
            let _ = write!(io::stderr().lock(), "{}", text::printable(&plain));
        }
    }

    fn result(&self, test: &TestResult) {
        if self.detail != Detail::Tests || (self.has_bar && !test.has_failed()) {
            return;
        }
        let mut stderr = io::stderr().lock();
        self.clear();
        let _ = writeln!(stderr, "{:<7} {}", test.verdict(), text::one_line(&test.full_name()));
    }
}
