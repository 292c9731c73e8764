//! Finding programs, and the words of their commands.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

pub const PYTHON: &str = "python";
/// Where a project's virtual environment has pytest.
pub const OWN_PYTEST: [&str; 2] = [r".venv\Scripts\pytest.exe", r"venv\Scripts\pytest.exe"];
/// With these, cmd.exe runs no start-up script, and takes the rest of its line as it is.
const SHELL_OPTIONS: [&str; 3] = ["/d", "/s", "/c"];
/// No argument can hold this, so it can stand for a backslash while a line is split.
const STAND_IN: &str = "\0";

/// Tries the endings of `PATHEXT`, so that `npm` is `npm.cmd`. Unlike cmd.exe, it never looks for a
/// bare name in `dir`, where a cloned project could have put one.
fn find(program: &OsStr, path: Option<OsString>, dir: &Path) -> Option<PathBuf> {
    which::which_in(program, path.or_else(|| std::env::var_os("PATH")), dir).ok()
}

/// Whether a program of this name, or at this absolute path, can be started.
pub fn is_installed(program: &str) -> bool {
    find(program.as_ref(), None, Path::new("/")).is_some()
}

/// The command that a shell would start in `dir` with these variables.
///
/// A `.cmd` file is run by cmd.exe, for which Rust escapes each argument. One that cannot be
/// escaped, such as one with a line break, fails the start.
pub fn command(
    program: &OsStr,
    args: &[impl AsRef<OsStr>],
    dir: &Path,
    variables: &[(String, String)],
) -> Command {
    let path = variables.iter().rfind(|(name, _)| name.eq_ignore_ascii_case("PATH"));
    let found = find(program, path.map(|(_, path)| path.into()), dir);
    let mut command = Command::new(found.as_deref().map_or(program, Path::as_os_str));
    command.current_dir(dir).envs(variables.iter().map(|(name, value)| (name, value)));
    match args {
        [options @ .., line]
            if program == &*shell() && options.iter().map(AsRef::as_ref).eq(SHELL_OPTIONS) =>
        {
            command.args(options).raw_arg(line)
        }
        _ => command.args(args),
    };
    command
}

fn shell() -> String {
    std::env::var("COMSPEC").unwrap_or("cmd.exe".into())
}

/// The program and the arguments that have cmd.exe run a line, and print in UTF-8.
pub fn in_shell(line: &str) -> (String, Vec<String>) {
    let line = format!("\"chcp 65001 >nul & {line}\"");
    (shell(), SHELL_OPTIONS.into_iter().map(String::from).chain([line]).collect())
}

/// Splits a command into its words. Quotes work as on the other systems, so that a project's
/// settings do, but a backslash is part of a path.
pub fn split(line: &str) -> Result<Vec<String>, shell_words::ParseError> {
    let words = shell_words::split(&line.replace('\\', STAND_IN))?;
    Ok(words.iter().map(|word| word.replace(STAND_IN, "\\")).collect())
}

/// The word as the user would type it in cmd.exe or PowerShell.
pub fn quote(word: &str) -> Cow<'_, str> {
    let is_plain = |letter: char| letter.is_alphanumeric() || r"\/:._-=+".contains(letter);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into();
    }
    format!("\"{}\"", word.replace('"', "\"\"")).into()
}

/// The words that start a project's script, such as `gradlew`, which has a `.bat` beside it.
pub fn script(path: &Path) -> Vec<String> {
    vec![path.to_string_lossy().into_owned()]
}

/// Writes a `node` into `folder` that adds `option` to `NODE_OPTIONS`, and starts the `node` of
/// `path`. Where that has none, it writes nothing. Node.js loads a file only once.
pub fn write_node_wrapper(folder: &Path, path: &str, option: &str) -> io::Result<()> {
    let Some(node) = find("node".as_ref(), Some(path.into()), folder) else { return Ok(()) };
    // cmd.exe reads a script in the console's code page, and so would misread a path in it.
    if !option.is_ascii() || !node.as_os_str().is_ascii() {
        return Ok(());
    }
    let [node, option] = [&*node.to_string_lossy(), option].map(|text| text.replace('%', "%%"));
    let wrapper =
        format!("@setlocal\r\n@set NODE_OPTIONS=%NODE_OPTIONS% {option}\r\n@\"{node}\" %*\r\n");
    fs::create_dir(folder)?;
    fs::write(folder.join("node.cmd"), wrapper)
}

/// Runs the command in this process's place, and ends with it. It returns only if that fails.
pub fn become_command(command: &mut Command) -> io::Error {
    match super::processes::enclose(None).and_then(|_job| command.status()) {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(cause) => cause,
    }
}

pub fn is_root() -> bool {
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backslash_in_a_typed_command_is_part_of_its_path() {
        let words = split(r#""C:\Program Files\Code\code.cmd" --wait 'a b' \\nas\qa"#).unwrap();
        assert_eq!(words, [r"C:\Program Files\Code\code.cmd", "--wait", "a b", r"\\nas\qa"]);
    }

    #[test]
    fn a_bare_name_is_a_script_on_the_path_and_never_one_in_the_project() {
        let dir = tempfile::tempdir().unwrap();
        let tools = dir.path().join("tools");
        fs::create_dir(&tools).unwrap();
        for file in ["tools/npm", "tools/npm.cmd", "npm.cmd", "only-here.cmd"] {
            fs::write(dir.path().join(file), "@echo off").unwrap();
        }
        let found = |name: &str| find(name.as_ref(), Some(tools.clone().into()), dir.path());
        assert_eq!(found("npm"), Some(tools.join("npm.cmd")));
        assert_eq!(found("only-here"), None);
        assert_eq!(found("./only-here"), Some(dir.path().join("only-here.cmd")));
    }
}
