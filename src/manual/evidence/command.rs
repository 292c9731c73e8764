//! The output of a command that the tester typed.

use std::time::Duration;

use crate::base::actor::Actor;
use crate::base::blobs::{self, Evidence};
use crate::base::error::{Result, refuse};
use crate::base::platform::programs;
use crate::base::project::files::MIB;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::services::jobs::{Command, Ending, Flow, Job, Kind, State};

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_OUTPUT: usize = MIB as usize;
const MAX_CAPTION_CHARS: usize = 200;

/// Keeps the command, its output and how it ended. A command that fails is evidence too.
pub fn from_command(ws: &Workspace, line: &str) -> Result<Evidence> {
    let Some(line) = text::non_blank(line) else {
        refuse!(InvalidParams, "type a command whose output to attach");
    };
    let (shell, args) = programs::in_shell(&line);
    let mut command = Command::new(shell, ws.project().root());
    command.args(args).timeout = Some(TIMEOUT);
    let mut output = String::new();
    let mut keep = |text: &str| {
        if output.len() > MAX_OUTPUT {
            return Flow::Stop;
        }
        output.push_str(text);
        Flow::Continue
    };
    let tester = Actor::human(ws.project().user_name());
    // The job keeps neither the line nor the output, which would outlive the evidence's removal.
    let job = Job::create(ws, &tester, Kind::Command, "a command for evidence")?;
    job.start()?;
    let ending = job.run_unlogged(&command, &mut keep)?.ending;
    let secrets = job.secrets().clone();
    let state = if ending.is_success() { State::Completed } else { State::Failed };
    job.finish(state, &ending.to_string())?;

    let ending = match ending {
        Ending::NotStarted(cause) => refuse!(IoError, "{cause}; check $SHELL"),
        _ if output.len() > MAX_OUTPUT => format!("cut at {} MiB", MAX_OUTPUT as u64 / MIB),
        ending => ending.to_string(),
    };
    let line = secrets.hide(&line);
    let output = secrets.hide(&output);
    let output = output[..output.floor_char_boundary(MAX_OUTPUT)].replace('\0', "\u{fffd}");
    let transcript = format!("$ {line}\n{}\n[{ending}]\n", output.trim_end());
    let shown: String = text::one_line(&line).chars().take(MAX_CAPTION_CHARS).collect();
    let evidence = blobs::from_bytes(ws, "output.txt", transcript.as_bytes())?;
    Ok(Evidence { caption: Some(format!("$ {shown} [{ending}]")), ..evidence })
}
