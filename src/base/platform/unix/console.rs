//! The terminal's keys, and giving the terminal to the shell.

use std::io::{self, BufWriter, Write};
use std::time::Duration;

use crossterm::event::{self, Event};
use rustix::process::{self, Signal};

pub const CAN_SUSPEND: bool = true;
/// The wait is long, because each poll ends in a millisecond of spinning.
const POLL: Duration = Duration::from_secs(5);

/// Nothing shows until it is flushed, or has filled a large buffer.
pub fn screen() -> impl Write {
    BufWriter::with_capacity(1 << 16, io::stdout())
}

#[derive(Default)]
pub struct Input {}

impl Input {
    /// Returns nothing if nothing has come for a while.
    pub fn read(&mut self) -> io::Result<Vec<Event>> {
        event::poll(POLL)?.then(event::read).into_iter().collect()
    }
}

/// Makes [`Input::read`] return. A resize is the one thing besides a key that does.
pub fn wake_reader() {
    let _ = process::kill_process(process::getpid(), Signal::WINCH);
}

/// Asks the terminal to mark what is pasted, or to stop doing so.
pub fn mark_pastes(is_wanted: bool) -> io::Result<()> {
    if is_wanted {
        crossterm::execute!(io::stdout(), event::EnableBracketedPaste)
    } else {
        crossterm::execute!(io::stdout(), event::DisableBracketedPaste)
    }
}

/// Whether standard error, which is a terminal, takes escape sequences.
pub fn takes_escapes() -> bool {
    std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

/// Returns when the process is continued. Under a shell with job control the whole job stops,
/// as it would from Ctrl-Z, so that a wrapper such as `cargo run` stops too.
pub fn suspend() {
    let is_a_job = process::getsid(None).is_ok_and(|session| session != process::getpgrp());
    // A process may always signal itself.
    let _ = if is_a_job {
        process::kill_current_process_group(Signal::STOP)
    } else {
        process::kill_process(process::getpid(), Signal::STOP)
    };
}
