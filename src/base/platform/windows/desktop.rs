//! The user's folders and programs.

use std::ffi::OsStr;
use std::path::PathBuf;

use known_folders::{KnownFolder, get_known_folder_path};

pub const EDITOR: &str = "notepad";
/// As messages name it.
pub const USER_SETTINGS: &str = r"%APPDATA%\testdeck\config.toml";
const BROWSERS: [&str; 3] = [
    r"Google\Chrome\Application\chrome.exe",
    r"Microsoft\Edge\Application\msedge.exe",
    r"Chromium\Application\chrome.exe",
];

/// Where programs keep the user's settings.
pub fn settings_folder() -> Option<PathBuf> {
    get_known_folder_path(KnownFolder::RoamingAppData)
}

/// Where programs keep data that stays on this machine.
pub fn data_folder() -> Option<PathBuf> {
    get_known_folder_path(KnownFolder::LocalAppData)
}

/// Hands an address or an absolute path to the desktop. The error says why that failed.
pub fn open(file: &OsStr) -> Result<(), String> {
    open::that_detached(file).map_err(|cause| format!("no program opens it: {cause}"))
}

pub fn system_name() -> Option<String> {
    sysinfo::System::long_os_version().ok()
}

/// Windows knows these folders also where OneDrive or the user has moved them.
pub fn screenshot_folders() -> Vec<PathBuf> {
    let pictures = get_known_folder_path(KnownFolder::Pictures);
    let usual = pictures.map(|pictures| pictures.join("Screenshots"));
    let own = get_known_folder_path(KnownFolder::Screenshots);
    let mut folders = Vec::from_iter(own.into_iter().chain(usual));
    folders.dedup();
    folders
}

/// The paths to try, the preferred one first. Every Windows has Edge.
pub fn browsers() -> Vec<String> {
    let homes =
        [KnownFolder::ProgramFiles, KnownFolder::ProgramFilesX86, KnownFolder::LocalAppData];
    let homes = Vec::from_iter(homes.into_iter().filter_map(get_known_folder_path));
    let places = |browser| homes.iter().map(move |home| home.join(browser).display().to_string());
    BROWSERS.into_iter().flat_map(places).collect()
}
