//! What to run, and how it ended.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::platform::programs;
use crate::base::text;

/// A program and its arguments. No shell sees them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Command {
    pub program: String,
    pub args: Vec<String>,
    pub dir: PathBuf,
    /// Added to testdeck's own environment.
    pub env: Vec<(String, String)>,
    pub timeout: Option<Duration>,
    pub limits: Limits,
}

/// For a command and all that it starts. macOS does not limit cores.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    pub memory_mb: Option<u64>,
    pub cores: Option<usize>,
}

impl Command {
    pub fn new(program: impl Into<String>, dir: &Path) -> Self {
        Self { program: program.into(), dir: dir.to_owned(), ..Self::default() }
    }

    pub fn args(&mut self, args: impl IntoIterator<Item = impl Into<String>>) -> &mut Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// The same without its timeout and limits, for a process that is no job.
    pub fn process(&self) -> std::process::Command {
        programs::command(self.program.as_ref(), &self.args, &self.dir, &self.env)
    }
}

/// As it would be typed in a shell.
impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = [&self.program].into_iter().chain(&self.args);
        f.write_str(&Vec::from_iter(words.map(|word| programs::quote(word))).join(" "))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    /// The program is missing, or cannot be executed.
    NotStarted(String),
    TimedOut(Duration),
    OverMemory(u64),
    /// Cancelled, or ended by its observer.
    Stopped,
}

impl Ending {
    pub fn is_success(&self) -> bool {
        *self == Self::Exited(0)
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exit status: {code}"),
            Self::Signalled(signal) => write!(f, "killed by signal {signal}"),
            Self::NotStarted(cause) => f.write_str(cause),
            Self::TimedOut(limit) => write!(f, "stopped after {}", text::elapsed(*limit)),
            Self::OverMemory(limit) => write!(f, "stopped at its memory limit of {limit} MB"),
            Self::Stopped => f.write_str("stopped"),
        }
    }
}

/// Of a command and all that it started. What could not be measured is `None`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub cpu: Option<Duration>,
    /// Since the sample before, where 100 is one core.
    pub cpu_percent: Option<f64>,
    /// Resident, in bytes.
    pub memory: Option<u64>,
    pub peak_memory: Option<u64>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Finished {
    pub ending: Ending,
    pub usage: Usage,
    pub duration: Duration,
}
