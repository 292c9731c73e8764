//! The system's name, its viewer and its screenshots.

use std::ffi::OsStr;
use std::process::{Command, Stdio};

use crate::base::error::{Code, Result};

/// Where the system's own tool saves them. Wider folders would offer private photos.
pub const SCREENSHOT_FOLDERS: &[&str] = if cfg!(target_os = "macos") {
    &["~/Desktop", "~/Pictures/Screenshots"]
} else {
    &["~/Pictures/Screenshots", "~/Screenshots"]
};

/// Names the system and its processor: `Debian GNU/Linux 13 (trixie), x86_64`.
pub fn system_name() -> String {
    let release = std::fs::read_to_string("/etc/os-release").unwrap_or_default();
    let name = release.lines().find_map(|line| line.strip_prefix("PRETTY_NAME="));
    let name = name.map_or(std::env::consts::OS, |name| name.trim_matches('"'));
    format!("{name}, {}", std::env::consts::ARCH)
}

/// Hands an absolute path to the desktop, and waits for its answer.
pub fn open_outside(file: &OsStr) -> Result<()> {
    let is_mac = cfg!(target_os = "macos");
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let failed = |why: &str| Code::IoError.error(format!("{why}; the file is {}", file.display()));
    if !is_mac && !["DISPLAY", "WAYLAND_DISPLAY", "BROWSER"].into_iter().any(is_set) {
        return Err(failed("there is no display to open it on"));
    }
    let program = if is_mac { "open" } else { "xdg-open" };
    let mut command = Command::new(program);
    command.arg(file).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // Its own group, so that the viewer is not suspended with the console.
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(_) => Err(failed("no program opens it")),
        Err(cause) => Err(failed(&format!("cannot start {program}: {cause}"))),
    }
}
