//! Finding and starting the Chromium or Chrome that is installed.

pub mod devtools;

use std::path::Path;

use crate::base::error::{Result, refuse};
use crate::services::jobs::{Command, is_installed};

const BROWSERS: [&str; 6] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];
const QUIET: [&str; 6] = [
    "--headless",
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];

pub fn find() -> Result<String> {
    let named = std::env::var("CHROME_BIN").ok();
    match named.as_deref().into_iter().chain(BROWSERS).find(|name| is_installed(name)) {
        Some(browser) => Ok(browser.into()),
        None => refuse!(BrowserNotFound, "install Chromium or Chrome, or name one in CHROME_BIN"),
    }
}

/// The command that starts the browser without a window, and with its profile in `scratch`. That
/// folder should be in the project, because a browser in a snap sees neither /tmp nor hidden
/// folders at the top of the home folder.
pub fn headless(scratch: &Path) -> Result<Command> {
    let mut command = Command::new(find()?, scratch);
    // Chromium does not start as root otherwise.
    command.args(QUIET).args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    command.args([format!("--user-data-dir={}", scratch.join("profile").display())]);
    Ok(command)
}
