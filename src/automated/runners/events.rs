//! The events that our pytest plugin and JavaScript reporters append to a file.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use serde::Deserialize;

use crate::automated::results::{Location, Status};

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Event {
    /// A reporter of ours is in a runner that the command has started.
    Joined {
        /// The runner may print its results as TAP too, which must not count again.
        #[serde(default, rename = "printsTap")]
        prints_tap: bool,
    },
    /// A promise of `Ended`, from reporters that cannot announce a total.
    Began,
    /// The runner got through all its files.
    Ended,
    /// A failure outside any test, as in a hook.
    Problem {
        message: String,
    },
    /// How many tests a process will run. It may correct itself.
    Collected {
        total: usize,
        #[serde(default)]
        process: u32,
    },
    Listed {
        units: Vec<String>,
    },
    /// The project has a threshold of coverage.
    Threshold,
    /// The runner's settings do not allow two of it at once.
    Undivided {
        reason: String,
    },
    /// The runner will write this report, whose paths start from `base`.
    Coverage {
        file: PathBuf,
        base: PathBuf,
    },
    Started {
        file: Option<String>,
        name: String,
    },
    Result(Reported),
    /// A file of tests does not load.
    Broken {
        message: String,
    },
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Reported {
    pub file: String,
    pub name: String,
    /// Unless it is given, the file.
    pub unit: Option<String>,
    /// The runner cannot be told to run its file.
    #[serde(rename = "hasNoUnit")]
    pub has_no_unit: bool,
    pub status: Status,
    pub ms: Option<f64>,
    pub message: String,
    pub detail: String,
    pub location: Option<Location>,
    /// Another attempt at a test that was reported before.
    pub retry: bool,
}

pub struct Tail {
    path: PathBuf,
    file: Option<BufReader<File>>,
    line: Vec<u8>,
}

impl Tail {
    pub fn new(path: PathBuf) -> Self {
        Self { path, file: None, line: Vec::new() }
    }

    /// The next command must not hear the same events.
    pub fn remove(self) {
        let _ = std::fs::remove_file(self.path);
    }

    /// The next event that has been written whole.
    pub fn next(&mut self) -> Option<Event> {
        if self.file.is_none() {
            self.file = File::open(&self.path).ok().map(BufReader::new);
        }
        loop {
            self.file.as_mut()?.read_until(b'\n', &mut self.line).ok()?;
            self.line.last().filter(|&&byte| byte == b'\n')?;
            if let Ok(event) = serde_json::from_slice(&std::mem::take(&mut self.line)) {
                return Some(event);
            }
        }
    }
}
