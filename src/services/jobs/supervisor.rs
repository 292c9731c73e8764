//! The small process between testdeck and a command, which sees to it that nothing is left behind.
//!
//! The command comes in on its stdin, and reports go out on its stdout. When its stdin closes,
//! which a kill of the owner does too, it ends the command and all that it started. The command
//! writes to its stderr.

use std::io::{self, Write};
use std::process::{ExitCode, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::command::{Command, Ending, Usage};
use crate::base::platform::processes::{self, Tree};
use crate::base::platform::{Exit, Sample};

/// The name under which the binary is a supervisor.
const NAME: &str = "testdeck-supervisor";
const FIRST_SAMPLE: Duration = Duration::from_millis(50);
const SAMPLE: Duration = Duration::from_secs(1);
const SAMPLE_UNDER_LIMIT: Duration = Duration::from_millis(100);

#[derive(Serialize, Deserialize)]
pub(super) enum Report {
    Started(u32),
    Measured(Usage),
    Ended(Ending, Usage),
}

pub fn is_this_process() -> bool {
    processes::is_helper(NAME)
}

pub(super) fn command() -> io::Result<std::process::Command> {
    let mut command = processes::helper(NAME)?;
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    #[cfg(test)]
    command.args(["--exact", super::tests::SUPERVISING_TEST]);
    Ok(command)
}

pub fn main() -> ExitCode {
    if serve().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// An owner that has gone is noticed by reading.
fn report(report: &Report) {
    let _ = serde_json::to_string(report).map(|line| writeln!(io::stdout(), "\n{line}"));
}

fn serve() -> io::Result<()> {
    processes::leave_terminal()?;
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let command: Command = serde_json::from_str(&line)?;

    let (sender, endings) = mpsc::channel();
    let mut tree = match start(&command, sender.clone()) {
        Ok(tree) => tree,
        Err(cause) => {
            let cause = format!("cannot start `{}`: {cause}", command.program);
            report(&Report::Ended(Ending::NotStarted(cause), Usage::default()));
            return Ok(());
        }
    };
    report(&Report::Started(tree.leader()));
    thread::spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        sender.send(Ending::Stopped)
    });

    let mut meter = Meter { usage: Usage::default(), sampled: Instant::now() };
    let ending = watch(&command, &endings, || meter.take(tree.sample()));
    let cpu = tree.end(matches!(ending, Ending::OverMemory(_)));
    let usage = Usage { cpu, peak_memory: meter.usage.peak_memory, ..Usage::default() };
    report(&Report::Ended(ending, usage));
    Ok(())
}

fn start(command: &Command, endings: mpsc::Sender<Ending>) -> io::Result<Tree> {
    let mut process = command.process();
    // One pipe for both streams keeps their lines in order.
    process.stdin(Stdio::null()).stdout(io::stderr());
    Tree::start(process, command.limits.cores, move |exit| {
        let _ = endings.send(match exit {
            Exit::Code(code) => Ending::Exited(code),
            Exit::Signal(signal) => Ending::Signalled(signal),
            Exit::Unknown => Ending::Stopped,
        });
    })
}

struct Meter {
    usage: Usage,
    sampled: Instant,
}

impl Meter {
    fn take(&mut self, Sample { cpu, memory }: Sample) -> Usage {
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
    endings: &Receiver<Ending>,
    mut measure: impl FnMut() -> Usage,
) -> Ending {
    let began = Instant::now();
    let limit = command.limits.memory_mb;
    let longest_pause = if limit.is_some() { SAMPLE_UNDER_LIMIT } else { SAMPLE };
    let mut pause = FIRST_SAMPLE;
    loop {
        let left = command.timeout.map_or(pause, |timeout| timeout.saturating_sub(began.elapsed()));
        match endings.recv_timeout(pause.min(left)) {
            Ok(ending) => return ending,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ending::Stopped,
        }
        if let Some(timeout) = command.timeout.filter(|timeout| began.elapsed() >= *timeout) {
            return Ending::TimedOut(timeout);
        }
        let usage = measure();
        if let Some(limit) = limit.filter(|mb| usage.memory > Some(mb.saturating_mul(1 << 20))) {
            return Ending::OverMemory(limit);
        }
        report(&Report::Measured(usage));
        pause = (pause * 2).min(longest_pause);
    }
}
