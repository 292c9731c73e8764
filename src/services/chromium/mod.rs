//! Finding and starting the Chromium, Chrome or Edge that is installed.

mod connection;
pub mod devtools;

use std::path::Path;

use serde_json::{Value, json};

pub use self::connection::{Connection, Event, Pipe};
use crate::base::error::{Result, refuse};
use crate::base::platform::{desktop, programs};
use crate::services::jobs::{Command, is_installed};

/// Playwright runs tests in a window of this width and height.
pub const TEST_WINDOW: [u32; 2] = [1280, 720];
const QUIET: [&str; 6] = [
    "--no-default-browser-check",
    "--password-store=basic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];
/// For each new context, Chromium would load its address bar's popups and start a spare process.
const NO_PREPARING: &str =
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess";

pub fn find() -> Result<String> {
    let named = std::env::var("CHROME_BIN").ok();
    match named.into_iter().chain(desktop::browsers()).find(|name| is_installed(name)) {
        Some(browser) => Ok(browser),
        None => refuse!(BrowserNotFound, "install Chromium or Chrome, or name one in CHROME_BIN"),
    }
}

/// The command that starts the browser without a window, and with its profile in `scratch`. That
/// folder should be in the project, because a browser in a snap sees neither /tmp nor hidden
/// folders at the top of the home folder.
pub fn headless(scratch: &Path) -> Result<Command> {
    let mut command = with_window(scratch)?;
    command.args(["--headless", "--disable-gpu", NO_PREPARING]);
    Ok(command)
}

/// The command that starts the browser with its profile in `folder`.
pub fn with_window(folder: &Path) -> Result<Command> {
    let mut command = Command::new(find()?, folder);
    // Chromium does not start as root otherwise.
    command.args(QUIET).args(programs::is_root().then_some("--no-sandbox"));
    command.args([format!("--user-data-dir={}", folder.join("profile").display())]);
    Ok(command)
}

/// The parameters of `Emulation.setDeviceMetricsOverride`.
pub fn viewport([width, height]: [u32; 2]) -> Value {
    json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}
