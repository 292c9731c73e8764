//! The owner's side of a supervised command: starts it, and passes on what it prints.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::process::ChildStdin;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use super::command::{Command, Ending, Finished, Usage};
use super::supervisor::{self, Report};
use crate::base::platform::processes;

const TICK: Duration = Duration::from_millis(50);
/// A longer line is passed on in pieces.
const MAX_LINE: usize = 1 << 20;
/// For the last output, where a process that could not be ended still holds the pipe.
const DRAIN: Duration = Duration::from_millis(500);
/// A command that prints more pieces than this ahead of its observer has to wait.
const MAX_WAITING: usize = 2;
/// SIGKILL, which is what ends a supervisor without a report.
const KILLED: i32 = 9;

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

enum News {
    Output(String),
    OutputClosed,
    Report(Report),
    SupervisorGone,
}

/// Passes a stream on in whole lines.
fn read_output(mut source: impl Read, news: &SyncSender<News>) -> Option<()> {
    let mut buffer = vec![0; 64 * 1024];
    let mut pending = Vec::new();
    loop {
        let count = match source.read(&mut buffer) {
            Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
            read => read.unwrap_or(0),
        };
        let before = pending.len();
        pending.extend_from_slice(&buffer[..count]);
        let end = match memchr::memrchr(b'\n', &buffer[..count]) {
            Some(last) => before + last + 1,
            None if count == 0 || pending.len() > MAX_LINE => pending.len(),
            None => 0,
        };
        if end > 0 {
            news.send(News::Output(String::from_utf8_lossy(&pending[..end]).into_owned())).ok()?;
            pending.drain(..end);
        }
        if count == 0 {
            return news.send(News::OutputClosed).ok();
        }
    }
}

fn read_reports(source: impl Read, news: &SyncSender<News>) -> Option<()> {
    let lines = BufReader::new(source).lines().map_while(Result::ok);
    // Where the supervisor is a test binary, its harness prints here too.
    for report in lines.flat_map(|line| serde_json::from_str(&line)) {
        news.send(News::Report(report)).ok()?;
    }
    news.send(News::SupervisorGone).ok()
}

pub fn run(command: &Command, observer: &mut dyn Observer) -> io::Result<Finished> {
    let began = Instant::now();
    let request = format!("{}\n", serde_json::to_string(command)?);
    let (output, writer) = io::pipe()?;
    let mut supervisor = supervisor::command()?.stderr(writer).spawn()?;
    let pipes = supervisor.stdin.take().zip(supervisor.stdout.take());
    let (mut control, reports) = pipes.ok_or(ErrorKind::BrokenPipe)?;

    let (sender, news) = mpsc::sync_channel(MAX_WAITING);
    let for_output = sender.clone();
    thread::spawn(move || read_output(output, &for_output));
    thread::spawn(move || read_reports(reports, &sender));
    let followed = control.write_all(request.as_bytes()).map(|()| follow(control, news, observer));
    supervisor.wait()?;
    let (ending, usage) = followed?;
    Ok(Finished { ending, usage, duration: began.elapsed() })
}

/// Closing `control` stops the command.
fn follow(
    control: ChildStdin,
    news: Receiver<News>,
    observer: &mut dyn Observer,
) -> (Ending, Usage) {
    let mut control = Some(control);
    let mut leader = None;
    let mut usage = Usage::default();
    let mut has_output = true;
    let mut ticked = Instant::now();

    let ending = loop {
        let mut must_stop = false;
        match news.recv_timeout(TICK) {
            Ok(News::Output(text)) => must_stop = observer.output(&text) == Flow::Stop,
            Ok(News::OutputClosed) => has_output = false,
            Ok(News::Report(Report::Started(id))) => leader = Some(id),
            Ok(News::Report(Report::Measured(measured))) => usage = measured,
            Ok(News::Report(Report::Ended(ending, measured))) => {
                usage = measured;
                break ending;
            }
            Ok(News::SupervisorGone) | Err(RecvTimeoutError::Disconnected) => {
                leader.into_iter().for_each(processes::kill_abandoned);
                break Ending::Signalled(KILLED);
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
        if ticked.elapsed() >= TICK {
            ticked = Instant::now();
            must_stop |= observer.tick(&usage) == Flow::Stop;
        }
        if must_stop {
            drop(control.take());
        }
    };

    if has_output {
        drain(&news, observer);
    }
    (ending, usage)
}

/// The time that the observer takes does not count, so a slow one still gets all that is there.
fn drain(news: &Receiver<News>, observer: &mut dyn Observer) {
    let began = Instant::now();
    for pieces in 0.. {
        let is_endless = pieces > 4 * MAX_WAITING && began.elapsed() > DRAIN;
        match news.recv_timeout(DRAIN) {
            Ok(News::Output(text)) if !is_endless => _ = observer.output(&text),
            Ok(News::SupervisorGone) => {}
            _ => return,
        }
    }
}
