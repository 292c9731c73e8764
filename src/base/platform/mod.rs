//! Everything that differs between Linux, macOS and Windows.
//!
//! `unix` and `windows` have the same modules, with the same names in them.

mod file_id;
pub mod interrupts;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;
#[cfg(test)]
pub mod testing;

use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use globset::GlobBuilder;
use percent_encoding::percent_decode_str;

pub use self::file_id::FileId;
pub use self::system::{console, desktop, disks, paths, private, processes, programs, signals};
use crate::base::error::{Code, Result};

/// What the system, or the user at the terminal, asks of this process.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signal {
    Interrupt,
    /// Also sent when the terminal is closed.
    Terminate,
    #[cfg_attr(windows, expect(dead_code, reason = "Windows suspends no program"))]
    Suspend,
}

/// How a process has ended.
#[derive(Debug, Clone, Copy)]
pub enum Exit {
    Code(i32),
    #[cfg_attr(windows, expect(dead_code, reason = "Windows has only codes"))]
    Signal(i32),
    Unknown,
}

/// What a command and all that it started have used. What cannot be measured is `None`.
#[derive(Debug, Clone, Copy)]
pub struct Sample {
    pub cpu: Option<Duration>,
    /// Resident, in bytes.
    pub memory: Option<u64>,
}

/// The path with `/` between its parts, which is how paths are stored and compared.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Brackets do not make one, since routes like `app/[id]` are plain folders.
pub fn is_glob(text: &str) -> bool {
    text.contains(['*', '?', '{'])
}

/// A pattern for the user's files, in which letter case counts only where it does for their names.
pub fn glob(pattern: &str) -> GlobBuilder<'_> {
    let mut glob = GlobBuilder::new(pattern);
    glob.case_insensitive(paths::IGNORES_CASE);
    glob
}

/// Reads a `file:` URL. Anything else gives `None`.
pub fn path_of_url(url: &str) -> Option<String> {
    let host_and_path = url.strip_prefix("file://")?;
    let (host, path) = host_and_path.split_at(host_and_path.find('/')?);
    Some(paths::of_url(host, &percent_decode_str(path).decode_utf8().ok()?))
}

/// Names the system and its processor: `Debian GNU/Linux 13 (trixie), x86_64`.
pub fn system_name() -> String {
    let name = desktop::system_name().unwrap_or(std::env::consts::OS.into());
    format!("{name}, {}", std::env::consts::ARCH)
}

/// Hands an address or an absolute path to the desktop, and waits for its answer.
pub fn open_outside(file: &OsStr) -> Result<()> {
    let failed = |why| Code::IoError.error(format!("{why}; the file is {}", file.display()));
    desktop::open(file).map_err(failed)
}

/// Chooses so many of the allowed cores. Each process begins at another, so that limited workers
/// do not all crowd onto the first.
#[cfg(not(target_os = "macos"))]
fn some_cores(allowed: &[usize], count: usize) -> impl Iterator<Item = usize> {
    // The ids of Windows' processes are multiples of four, so they cannot choose the first.
    let first = fastrand::usize(..allowed.len().max(1));
    allowed.iter().copied().cycle().skip(first).take(count.min(allowed.len()))
}
