//! The small process between testdeck and a command, which sees to it that nothing is left behind.
//!
//! Its stdin is a socket to its owner: the command comes in, and reports go out. When the socket
//! closes, which a kill -9 of the owner does too, it ends the command and all that it started.
//! The command writes to its stderr.

use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{ExitCode, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, kill_process_group};
use serde::{Deserialize, Serialize};

use super::command::{Command, Ending, Usage};
use crate::base::platform::processes;

/// The name under which the binary is a supervisor.
const NAME: &str = "testdeck-supervisor";
/// Between asking processes to end and killing them.
const GRACE: Duration = Duration::from_secs(2);
const FIRST_SAMPLE: Duration = Duration::from_millis(50);
const SAMPLE: Duration = Duration::from_secs(1);
const SAMPLE_UNDER_LIMIT: Duration = Duration::from_millis(100);

#[derive(Serialize, Deserialize)]
pub(super) enum Report {
    Started(i32),
    Measured(Usage),
    Ended(Ending, Usage),
}

enum Event {
    Ended(Ending),
    NoChildLeft,
    OwnerGone,
}

pub fn is_this_process() -> bool {
    std::env::args_os().next().is_some_and(|name| name == NAME)
}

pub(super) fn command() -> io::Result<std::process::Command> {
    let mut command = std::process::Command::new(processes::own_binary()?);
    command.arg0(NAME);
    #[cfg(test)]
    command.args(["--exact", super::tests::SUPERVISING_TEST]);
    Ok(command)
}

pub fn main() -> ExitCode {
    if serve().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn serve() -> io::Result<()> {
    // Without a terminal, Ctrl-C reaches only the owner, and no test can draw on the console.
    rustix::process::setsid()?;
    let owner = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut requests = BufReader::new(owner.try_clone()?);
    let mut line = String::new();
    requests.read_line(&mut line)?;
    let command: Command = serde_json::from_str(&line)?;
    let report = |report: Report| {
        // An owner that has gone is noticed by reading.
        let _ = serde_json::to_string(&report).map(|line| writeln!(&owner, "{line}"));
    };
    let leader = match processes::confine(command.limits.cores).and_then(|()| spawn(&command)) {
        Ok(leader) => leader,
        Err(cause) => {
            let cause = format!("cannot start `{}`: {cause}", command.program);
            report(Report::Ended(Ending::NotStarted(cause), Usage::default()));
            return Ok(());
        }
    };
    report(Report::Started(leader.as_raw_nonzero().get()));

    let (sender, events) = mpsc::channel();
    let from_owner = sender.clone();
    thread::spawn(move || {
        let _ = io::copy(&mut requests, &mut io::sink());
        from_owner.send(Event::OwnerGone)
    });
    thread::spawn(move || reap(leader, &sender));

    let mut meter = Meter { usage: Usage::default(), sampled: Instant::now() };
    let ending = watch(&command, &events, &mut meter, |usage| report(Report::Measured(usage)));
    end_all(leader, &events, matches!(ending, Ending::OverMemory(_)));
    let cpu = processes::cpu_time(&[]);
    let usage = Usage { cpu, peak_memory: meter.usage.peak_memory, ..Usage::default() };
    report(Report::Ended(ending, usage));
    Ok(())
}

fn spawn(command: &Command) -> io::Result<Pid> {
    // One pipe for both streams keeps their lines in order.
    let child = std::process::Command::new(&command.program)
        .args(&command.args)
        .envs(command.env.iter().map(|(name, value)| (name, value)))
        .current_dir(&command.dir)
        .stdin(Stdio::null())
        .stdout(io::stderr())
        .process_group(0)
        .spawn()?;
    Ok(Pid::from_child(&child))
}

fn reap(leader: Pid, events: &mpsc::Sender<Event>) {
    loop {
        match rustix::process::wait(WaitOptions::empty()) {
            Ok(Some((pid, status))) if pid == leader => {
                let exited = status.exit_status().map(Ending::Exited);
                let ending = exited.or(status.terminating_signal().map(Ending::Signalled));
                let _ = events.send(Event::Ended(ending.unwrap_or(Ending::Stopped)));
            }
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(_) => return drop(events.send(Event::NoChildLeft)),
        }
    }
}

struct Meter {
    usage: Usage,
    sampled: Instant,
}

impl Meter {
    fn sample(&mut self) -> Usage {
        let living = processes::descendants();
        let cpu = processes::cpu_time(&living);
        let memory = processes::resident_bytes(&living);
        let spent = cpu.map(|cpu| cpu.saturating_sub(self.usage.cpu.unwrap_or_default()));
        let period = std::mem::replace(&mut self.sampled, Instant::now()).elapsed();
        let cpu_percent = spent.map(|spent| (100.0 * spent.div_duration_f64(period)).round());
        let peak_memory = memory.max(self.usage.peak_memory);
        self.usage = Usage { cpu, cpu_percent, memory, peak_memory };
        self.usage
    }
}

/// Returns when the command has ended, or has to.
fn watch(
    command: &Command,
    events: &Receiver<Event>,
    meter: &mut Meter,
    report: impl Fn(Usage),
) -> Ending {
    let began = Instant::now();
    let limit = command.limits.memory_mb;
    let longest_pause = if limit.is_some() { SAMPLE_UNDER_LIMIT } else { SAMPLE };
    let mut pause = FIRST_SAMPLE;
    loop {
        let left = command.timeout.map_or(pause, |timeout| timeout.saturating_sub(began.elapsed()));
        match events.recv_timeout(pause.min(left)) {
            Ok(Event::Ended(ending)) => return ending,
            Err(RecvTimeoutError::Timeout) => {}
            Ok(_) | Err(RecvTimeoutError::Disconnected) => return Ending::Stopped,
        }
        if let Some(timeout) = command.timeout.filter(|timeout| began.elapsed() >= *timeout) {
            return Ending::TimedOut(timeout);
        }
        let usage = meter.sample();
        if let Some(limit) = limit.filter(|mb| usage.memory > Some(mb.saturating_mul(1 << 20))) {
            return Ending::OverMemory(limit);
        }
        report(usage);
        pause = (pause * 2).min(longest_pause);
    }
}

fn end_all(leader: Pid, events: &Receiver<Event>, is_urgent: bool) {
    // These fail only for what has already gone.
    let signal_all = |signal| {
        let _ = kill_process_group(leader, signal);
        let strays = processes::descendants().into_iter().map(|process| process.pid);
        for stray in strays.filter(|&pid| rustix::process::getpgid(Some(pid)) != Ok(leader)) {
            let _ = kill_process(stray, signal);
        }
    };
    let all_end_within = |time: Duration| {
        let deadline = Instant::now() + time;
        let next = || events.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok();
        std::iter::from_fn(next).any(|event| matches!(event, Event::NoChildLeft))
    };
    let mut have_ended = all_end_within(Duration::from_millis(2));
    if !have_ended && !is_urgent {
        signal_all(Signal::TERM);
        have_ended = all_end_within(GRACE);
    }
    // A process may fork while it is being listed. One that cannot be killed must not hold us.
    let deadline = Instant::now() + GRACE;
    while !have_ended && Instant::now() < deadline {
        signal_all(Signal::KILL);
        have_ended = all_end_within(Duration::from_millis(20));
    }
    // Where orphans go to init, the group is all that can be reached.
    if !processes::ARE_VISIBLE {
        signal_all(Signal::KILL);
    }
}
