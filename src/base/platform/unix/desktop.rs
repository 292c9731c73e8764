//! The user's folders and programs.

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::flavour;
pub use super::flavour::{browsers, screenshot_folders, system_name};

pub const EDITOR: &str = "vi";
/// As messages name it.
pub const USER_SETTINGS: &str = "~/.config/testdeck/config.toml";

/// Where programs keep the user's settings.
pub fn settings_folder() -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(".config"))
}

/// Where programs keep data that stays on this machine.
pub fn data_folder() -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(".local/share"))
}

/// Hands an address or an absolute path to the desktop. The error says why that failed.
pub fn open(file: &OsStr) -> Result<(), String> {
    let program = flavour::opener().ok_or("there is no display to open it on")?;
    let mut command = Command::new(program);
    command.arg(file).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // Its own group, so that the viewer is not suspended with the console.
    match command.process_group(0).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(_) => Err("no program opens it".into()),
        Err(cause) => Err(format!("cannot start {program}: {cause}")),
    }
}
