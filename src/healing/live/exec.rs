//! Runs the user's test command with the runtime preloaded.

use std::io;
use std::process::{Command, ExitStatus};

use super::ingest::{Findings, ingest};
use super::runtime::{Mode, Runtime};
use crate::base::error::{IoContext, Result};
use crate::base::platform::signals::Signals;
use crate::base::platform::{Signal, processes};
use crate::base::workspace::Workspace;

pub const SWITCH: &str = "ENABLE_SELF_HEALING";

pub struct Execution {
    pub status: ExitStatus,
    /// This is `None` where healing is switched off.
    pub findings: Option<Findings>,
}

/// What a test command under healing amounts to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Conclusion {
    Passed,
    /// Some test passed only through healing.
    Healed,
    Failed,
    NoTests,
}

impl Execution {
    pub fn conclusion(&self) -> Conclusion {
        if !self.status.success() {
            return Conclusion::Failed;
        }
        let Some(findings) = &self.findings else { return Conclusion::Passed };
        if findings.healed > 0 {
            Conclusion::Healed
        } else if findings.passed + findings.failed == 0 && findings.notices.is_empty() {
            Conclusion::NoTests
        } else {
            Conclusion::Passed
        }
    }
}

fn is_switched_off() -> bool {
    let value = std::env::var(SWITCH).unwrap_or_default().trim().to_lowercase();
    matches!(value.as_str(), "false" | "0" | "no" | "off")
}

/// The command keeps the terminal, as if it had been started by itself.
pub fn exec(ws: &Workspace, mut command: Command, mode: Mode) -> Result<Execution> {
    let runtime = (!is_switched_off()).then(|| Runtime::install(ws, mode)).transpose()?;
    command.envs(runtime.iter().map(Runtime::environment));
    let status = wait_for(&mut command).while_trying("run", command.get_program().as_ref())?;
    Ok(Execution { status, findings: runtime.map(|runtime| ingest(ws, &runtime)).transpose()? })
}

/// Outlives an interruption, so that what the tests found until then is kept.
fn wait_for(command: &mut Command) -> io::Result<ExitStatus> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let mut signals = Signals::catch()?;
        let mut child = command.spawn()?;
        let id = child.id();
        let mut ending = tokio::task::spawn_blocking(move || child.wait());
        loop {
            tokio::select! {
                status = &mut ending => return status?,
                // The terminal sends an interrupt to the command itself.
                signal = signals.next() => if signal == Signal::Terminate {
                    processes::pass_on_termination(id);
                },
            }
        }
    })
}
