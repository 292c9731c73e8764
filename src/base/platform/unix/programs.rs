//! Finding programs, and the words of their commands.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use crate::base::text;

pub const PYTHON: &str = "python3";
/// Where a project's virtual environment has pytest.
pub const OWN_PYTEST: [&str; 2] = [".venv/bin/pytest", "venv/bin/pytest"];

/// Whether a program of this name, or at this absolute path, can be started.
pub fn is_installed(program: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).any(|folder| folder.join(program).is_file())
}

/// The command that a shell would start in `dir` with these variables. No shell sees its words.
pub fn command(
    program: &OsStr,
    args: &[impl AsRef<OsStr>],
    dir: &Path,
    variables: &[(String, String)],
) -> Command {
    let mut command = Command::new(program);
    command.args(args).current_dir(dir).envs(variables.iter().map(|(name, value)| (name, value)));
    command
}

/// The program and the arguments that have the user's shell run a line.
pub fn in_shell(line: &str) -> (String, Vec<String>) {
    let shell = std::env::var("SHELL").ok().and_then(text::non_blank);
    (shell.unwrap_or("/bin/sh".into()), vec!["-c".into(), line.into()])
}

/// Splits a command into its words, as a shell does.
pub fn split(line: &str) -> Result<Vec<String>, shell_words::ParseError> {
    shell_words::split(line)
}

/// The word as the user would type it in a shell.
pub fn quote(word: &str) -> Cow<'_, str> {
    shell_words::quote(word)
}

/// The words that start a project's script, such as `gradlew`.
pub fn script(path: &Path) -> Vec<String> {
    // A script that was committed on Windows has lost the right to be run.
    let shell = (!is_executable(path)).then(|| "sh".to_owned());
    shell.into_iter().chain([path.to_string_lossy().into_owned()]).collect()
}

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// Writes a `node` into `folder` that adds `option` to `NODE_OPTIONS`, unless it is there, and
/// starts the `node` of `path`. Where that has none, it writes nothing.
pub fn write_node_wrapper(folder: &Path, path: &str, option: &str) -> io::Result<()> {
    let mut places = std::env::split_paths(path).map(|folder| folder.join("node"));
    let Some(node) = places.find(|node| is_executable(node)) else { return Ok(()) };
    let option = quote(option);
    let wrapper = format!(
        "#!/bin/sh\n\
         case $NODE_OPTIONS in *{option}*) ;; *) export NODE_OPTIONS=\"$NODE_OPTIONS \"{option} ;; esac\n\
         exec {} \"$@\"\n",
        quote(&node.to_string_lossy())
    );
    let file = folder.join("node");
    fs::create_dir(folder)?;
    fs::write(&file, wrapper)?;
    fs::set_permissions(file, Permissions::from_mode(0o700))
}

/// Has the command take this process's place. It returns only if that fails.
pub fn become_command(command: &mut Command) -> io::Error {
    command.exec()
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}
