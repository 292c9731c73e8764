//! The user's editor.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use crate::base::error::{Result, refuse};
use crate::base::platform::{desktop, programs};
use crate::base::text;

/// The editor is `$VISUAL`, else `$EDITOR`, else the system's own.
pub fn editor(file: &OsStr, at_line: Option<u32>) -> Result<Command> {
    let variable = |name| std::env::var(name).ok().and_then(text::non_blank);
    let line = variable("VISUAL").or_else(|| variable("EDITOR")).unwrap_or(desktop::EDITOR.into());
    let words = programs::split(&line).unwrap_or_default();
    let Some((program, arguments)) = words.split_first() else {
        refuse!(InvalidConfig, "cannot read `{line}` as a command; check the quotes in $EDITOR");
    };
    let name = Path::new(program).file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let with_line = |number| [file, format!(":{number}").as_ref()].join(OsStr::new(""));
    let place: Vec<OsString> = match (at_line, name.as_str()) {
        (None, _) | (_, "notepad") => vec![file.into()],
        (Some(number), "code" | "codium" | "cursor") => vec!["--goto".into(), with_line(number)],
        (Some(number), "hx" | "helix" | "subl" | "zed") => vec![with_line(number)],
        (Some(number), "notepad++") => vec![format!("-n{number}").into(), file.into()],
        (Some(number), _) => vec![format!("+{number}").into(), file.into()],
    };
    let arguments = Vec::from_iter(arguments.iter().map(OsString::from).chain(place));
    Ok(programs::command(program.as_ref(), &arguments, Path::new("."), &[]))
}
