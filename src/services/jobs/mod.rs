//! Commands that testdeck starts. A job belongs to one process and is visible to all.
//!
//! [`run`] is the short way: one command as one job. Longer work makes a [`Job`] and runs its
//! commands through that.

mod analysis;
mod command;
mod job;
mod log;
mod process;
mod record;
pub mod supervisor;
#[cfg(test)]
mod tests;

pub use self::analysis::{analyse, analyse_as, answer, conclude};
pub use self::command::{Command, Ending, Finished, Limits, Usage};
pub use self::job::{Job, JobId, end_own, owns_any};
pub use self::log::{log_path, read_tail};
pub use self::process::{Flow, Observer};
pub use self::record::{
    Kind, Progress, Record, State, cancel, cancel_unless_ended, children, every, find, get,
    is_alive, recent, usual_duration,
};
use crate::base::actor::Actor;
use crate::base::error::Result;
pub use crate::base::platform::programs::is_installed;
use crate::base::workspace::Workspace;

/// Returns what a short command prints, if it succeeds. It leaves no job and no log.
pub fn output_of(command: &Command) -> Option<String> {
    let mut output = String::new();
    let mut collect = |lines: &str| {
        output.push_str(lines);
        Flow::Continue
    };
    let finished = process::run(command, &mut collect).ok()?;
    finished.ending.is_success().then_some(output)
}

/// Runs one command as a job, and waits for it. `observer` may be a closure: it gets the output
/// in whole lines, and returns whether to go on.
pub fn run(
    ws: &Workspace,
    actor: &Actor,
    title: &str,
    command: &Command,
    mut observer: impl Observer,
) -> Result<Finished> {
    let job = Job::create(ws, actor, Kind::Command, title)?;
    job.start()?;
    let finished = job.run(command, &mut observer)?;
    let state = if finished.ending.is_success() { State::Completed } else { State::Failed };
    job.finish(state, &finished.ending.to_string())?;
    Ok(finished)
}
