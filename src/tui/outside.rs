//! Other programs: the user's editor, and the shell to suspend to.

use std::ffi::OsStr;
use std::process::Command;

use rustix::process::{self, Signal};

use crate::base::error::{Result, refuse};
use crate::base::text;

/// The editor is `$VISUAL`, else `$EDITOR`, else vi.
pub fn editor(file: &OsStr, at_line: Option<u32>) -> Result<Command> {
    let variable = |name| std::env::var(name).ok().and_then(text::non_blank);
    let line = variable("VISUAL").or_else(|| variable("EDITOR")).unwrap_or("vi".into());
    let words = shell_words::split(&line).unwrap_or_default();
    let Some((program, arguments)) = words.split_first() else {
        refuse!(InvalidConfig, "cannot read `{line}` as a command; check the quotes in $EDITOR");
    };
    let mut command = Command::new(program);
    command.args(arguments);
    let with_line = |number| [file, format!(":{number}").as_ref()].join(OsStr::new(""));
    match (at_line, program.rsplit('/').next().unwrap_or_default()) {
        (None, _) => command.arg(file),
        (Some(number), "code" | "codium" | "cursor") => {
            command.arg("--goto").arg(with_line(number))
        }
        (Some(number), "hx" | "helix" | "subl" | "zed") => command.arg(with_line(number)),
        (Some(number), _) => command.arg(format!("+{number}")).arg(file),
    };
    Ok(command)
}

/// Returns when the process is continued. Under a shell with job control the whole job stops,
/// as it would from Ctrl-Z, so that a wrapper such as `cargo run` stops too.
pub fn stop() {
    let is_a_job = process::getsid(None).is_ok_and(|session| session != process::getpgrp());
    // A process may always signal itself.
    let _ = if is_a_job {
        process::kill_current_process_group(Signal::STOP)
    } else {
        process::kill_process(process::getpid(), Signal::STOP)
    };
}
