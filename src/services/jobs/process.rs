//! The owner's side of a supervised command: starts it, and passes on what it prints.

use std::io::{self, ErrorKind, PipeReader, Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};

use super::command::{Command, Ending, Finished, Usage};
use super::supervisor::{self, Report};

const TICK: Duration = Duration::from_millis(50);
/// A longer line is passed on in pieces.
const MAX_LINE: usize = 1 << 20;
/// For the last output, where a process that could not be ended still writes to the pipe.
const DRAIN: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Continue,
    Stop,
}

pub trait Observer {
    /// One or more whole lines, from both streams.
    fn output(&mut self, text: &str) -> Flow;

    /// Called about twenty times a second, with the newest measurement.
    fn tick(&mut self, _usage: &Usage) -> Flow {
        Flow::Continue
    }
}

impl<F: FnMut(&str) -> Flow> Observer for F {
    fn output(&mut self, text: &str) -> Flow {
        self(text)
    }
}

/// Cuts a stream into whole lines.
#[derive(Default)]
struct Lines {
    pending: Vec<u8>,
    is_closed: bool,
}

impl Lines {
    /// Reads once, and returns the lines that this completes.
    fn read(&mut self, mut source: impl Read) -> io::Result<String> {
        let mut buffer = [0; 64 * 1024];
        let count = match source.read(&mut buffer) {
            Err(cause) if cause.kind() == ErrorKind::Interrupted => return Ok(String::new()),
            Err(cause) if cause.kind() == ErrorKind::ConnectionReset => 0,
            read => read?,
        };
        self.is_closed = count == 0;
        let before = self.pending.len();
        self.pending.extend_from_slice(&buffer[..count]);
        let end = match buffer[..count].iter().rposition(|&byte| byte == b'\n') {
            Some(last) => before + last + 1,
            None if self.is_closed || self.pending.len() > MAX_LINE => self.pending.len(),
            None => 0,
        };
        let text = String::from_utf8_lossy(&self.pending[..end]).into_owned();
        self.pending.drain(..end);
        Ok(text)
    }
}

fn readable<const N: usize>(mut sources: [PollFd<'_>; N], wait: Duration) -> io::Result<[bool; N]> {
    match poll(&mut sources, Timespec::try_from(wait).ok().as_ref()) {
        Ok(_) => Ok(sources.map(|source| !source.revents().is_empty())),
        Err(rustix::io::Errno::INTR) => Ok([false; N]),
        Err(cause) => Err(cause.into()),
    }
}

pub fn run(command: &Command, observer: &mut dyn Observer) -> io::Result<Finished> {
    let began = Instant::now();
    let (control, theirs) = UnixStream::pair()?;
    let (output, writer) = io::pipe()?;
    let mut supervisor = supervisor::command()?
        .stdin(OwnedFd::from(theirs))
        .stdout(Stdio::null())
        .stderr(writer)
        .spawn()?;
    let followed = follow(command, control, &output, observer);
    supervisor.wait()?;
    let (ending, usage) = followed?;
    Ok(Finished { ending, usage, duration: began.elapsed() })
}

fn follow(
    command: &Command,
    control: UnixStream,
    output: &PipeReader,
    observer: &mut dyn Observer,
) -> io::Result<(Ending, Usage)> {
    (&control).write_all(format!("{}\n", serde_json::to_string(command)?).as_bytes())?;
    let mut printed = Lines::default();
    let mut reports = Lines::default();
    let mut leader = None;
    let mut usage = Usage::default();
    let mut ending = None;
    let mut ticked = Instant::now();

    while ending.is_none() && !reports.is_closed {
        let sources = [PollFd::new(&control, PollFlags::IN), PollFd::new(output, PollFlags::IN)];
        let [has_report, has_output] = readable(sources, TICK)?;
        let mut must_stop = false;
        if has_output {
            let text = printed.read(output)?;
            must_stop |= !text.is_empty() && observer.output(&text) == Flow::Stop;
        }
        if has_report {
            for line in reports.read(&control)?.lines() {
                match serde_json::from_str(line)? {
                    Report::Started(pid) => leader = Pid::from_raw(pid),
                    Report::Measured(measured) => usage = measured,
                    Report::Ended(how, measured) => {
                        ending = Some(how);
                        usage = measured;
                    }
                }
            }
        }
        if ticked.elapsed() >= TICK {
            ticked = Instant::now();
            must_stop |= observer.tick(&usage) == Flow::Stop;
        }
        if must_stop {
            // The supervisor may have gone already.
            let _ = control.shutdown(Shutdown::Write);
        }
    }

    if let (None, Some(leader)) = (&ending, leader) {
        // Somebody killed the supervisor.
        let _ = kill_process_group(leader, Signal::KILL);
    }
    drain(output, printed, observer)?;
    Ok((ending.unwrap_or(Ending::Signalled(Signal::KILL.as_raw())), usage))
}

fn drain(output: &PipeReader, mut printed: Lines, observer: &mut dyn Observer) -> io::Result<()> {
    let deadline = Instant::now() + DRAIN;
    let mut pass_on = |text: String| (!text.is_empty()).then(|| observer.output(&text));
    while !printed.is_closed
        && readable([PollFd::new(output, PollFlags::IN)], Duration::ZERO)? == [true]
    {
        pass_on(printed.read(output)?);
        if Instant::now() > deadline {
            break;
        }
    }
    pass_on(printed.read(io::empty())?);
    Ok(())
}
