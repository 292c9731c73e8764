//! What a bug report needs to say about this testdeck and this machine.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use crate::base::project::{Project, SETTINGS_FILE, SPECTRA_CONFIG_FILE, settings};
use crate::base::workspace::Workspace;
use crate::base::{log, platform, store, text};
use crate::services::chromium;
use crate::services::jobs::{self, Command};

/// Each program is listed with the argument that makes it print its version.
const TOOLS: [(&str, &str); 6] = [
    ("git", "--version"),
    ("node", "--version"),
    (platform::programs::PYTHON, "--version"),
    ("go", "version"),
    ("cargo", "--version"),
    ("java", "-version"),
];
const TOOL_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_VERSION_CHARS: usize = 100;
const TERMINAL_VARIABLES: [&str; 4] = ["TERM", "TERM_PROGRAM", "COLORTERM", "NO_COLOR"];

#[derive(Debug, Serialize)]
pub struct Installation {
    pub version: &'static str,
    pub system: String,
    pub terminal: String,
    pub store: StoreFacts,
    pub settings_files: Vec<PathBuf>,
    pub tools: Vec<Tool>,
    /// It is `None` while the log is off.
    pub log: Option<&'static Path>,
}

#[derive(Debug, Serialize)]
pub struct StoreFacts {
    /// It is `None` if the database does not open.
    pub format: Option<usize>,
    pub bytes: u64,
}

#[derive(Debug, Serialize)]
pub struct Tool {
    pub name: String,
    /// It is `None` if the program failed or took too long.
    pub version: Option<String>,
}

impl Installation {
    pub fn of(project: &Project) -> Self {
        let format = Workspace::open(project.clone()).and_then(|ws| ws.store().format());
        let bytes = store::size_on_disk(&project.state_dir());
        Self {
            version: env!("CARGO_PKG_VERSION"),
            system: platform::system_name(),
            terminal: terminal(),
            store: StoreFacts { format: format.ok(), bytes },
            settings_files: settings_files(project),
            tools: installed_tools(),
            log: log::path(),
        }
    }
}

fn terminal() -> String {
    let variable = |name: &str| std::env::var(name).ok().and_then(text::non_blank);
    let setting = |name: &str| Some(format!("{name}={}", variable(name)?));
    let mut facts: Vec<_> = TERMINAL_VARIABLES.into_iter().filter_map(setting).collect();
    facts.extend(variable("TMUX").map(|_| "in tmux".into()));
    facts.extend(variable("SSH_TTY").map(|_| "over SSH".into()));

    let size = std::io::stdout().is_terminal().then(crossterm::terminal::window_size);
    facts.push(match size {
        Some(Ok(size)) => format!("{}x{}", size.columns, size.rows),
        Some(Err(_)) => "size unknown".into(),
        None => "output redirected".into(),
    });
    facts.join(", ")
}

fn settings_files(project: &Project) -> Vec<PathBuf> {
    let of_project = [SETTINGS_FILE, SPECTRA_CONFIG_FILE, ".env"];
    let mut files = Vec::from(of_project.map(|name| project.root().join(name)));
    if let Some(folder) = settings::user_config_dir() {
        files.extend(["config.toml", "keys.toml"].map(|name| folder.join(name)));
    }
    files.retain(|file| file.is_file());
    files
}

fn installed_tools() -> Vec<Tool> {
    let browser = chromium::find().ok();
    let browser = browser.as_deref().map(|program| (program, "--version"));
    let installed = TOOLS.into_iter().filter(|(program, _)| jobs::is_installed(program));

    std::thread::scope(|scope| {
        let ask = |(program, argument)| scope.spawn(move || ask_version(program, argument));
        let asked: Vec<_> = installed.chain(browser).map(ask).collect();
        asked.into_iter().flat_map(|thread| thread.join()).collect()
    })
}

fn ask_version(program: &str, argument: &str) -> Tool {
    // It runs outside the project, whose files could choose another toolchain to fetch and run.
    let mut command = Command::new(program, Path::new("/"));
    command.args([argument]);
    command.timeout = Some(TOOL_TIMEOUT);

    // Java first repeats the options in its environment, which may hold a password.
    let output = jobs::output_of(&command).unwrap_or_default();
    let is_version = |line: &&str| line.contains(char::is_numeric) && !line.contains("Picked up ");
    let version = output.lines().find(is_version);
    let version = version.map(|line| text::shortened(line, MAX_VERSION_CHARS));
    Tool { name: program.into(), version }
}
