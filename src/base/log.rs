//! The diagnostic log, which is off unless the user names a file for it.
//!
//! Write to it with the macros of `tracing`. Give ids, names and numbers, and no arguments,
//! headers or bodies: the masker knows only the secrets that are in variables.

use std::fmt::{self, Write as _};
use std::fs::File;
use std::io::Write as _;
use std::panic::PanicHookInfo;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use lazy_regex::regex_find;
use tracing::field::{Field, Visit};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::base::error::{Error, IoContext, Result, refuse};
use crate::base::project::secrets::Secrets;
use crate::base::project::{Project, files};
use crate::base::{platform, text};

const FILE_VARIABLE: &str = "TESTDECK_LOG";
const LEVEL_VARIABLE: &str = "TESTDECK_LOG_LEVEL";
const MAX_LINE_CHARS: usize = 4000;

static LOG: OnceLock<Log> = OnceLock::new();

struct Log {
    path: PathBuf,
    file: File,
    masking: Mutex<Masking>,
}

struct Masking {
    projects: Vec<Project>,
    /// The secrets of the environment come first, and then those of each project.
    secrets: Vec<Secrets>,
}

/// Switches the log on, if `named` or the environment names its file. A relative path starts
/// from `dir`. The project's own files are not asked, since a clone must not choose what is written.
pub fn start(dir: &Path, named: Option<PathBuf>) -> Result<()> {
    let Some(path) = named.map_or_else(file_in_environment, |path| Ok(Some(path)))? else {
        return Ok(());
    };
    let level = level_in_environment()?;
    let path = std::path::absolute(dir.join(&path)).while_trying("write", &path)?;
    let file = open(&path)?;
    let masking = Masking { projects: Vec::new(), secrets: vec![Secrets::of_environment()] };
    let log = LOG.get_or_init(|| Log { path, file, masking: Mutex::new(masking) });

    // Libraries log whole messages and headers, so only this crate's events are taken.
    let own_events = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let subscriber = tracing_subscriber::registry().with(ToFile(log)).with(own_events);
    tracing::subscriber::set_global_default(subscriber).map_err(Error::internal)?;

    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |details| {
        panic(details);
        print(details);
    }));
    Ok(())
}

fn file_in_environment() -> Result<Option<PathBuf>> {
    let Some(value) = std::env::var_os(FILE_VARIABLE).filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    // Other programs take a level or a switch in such a variable.
    let word = value.to_string_lossy().to_lowercase();
    if word.parse::<Level>().is_ok() || ["0", "true", "false", "on", "off"].contains(&&*word) {
        refuse!(
            InvalidParams,
            "{FILE_VARIABLE} names the log's file, such as testdeck.log; its level goes in \
             {LEVEL_VARIABLE}"
        );
    }
    Ok(Some(value.into()))
}

fn level_in_environment() -> Result<Level> {
    let Some(name) = std::env::var(LEVEL_VARIABLE).ok().and_then(text::non_blank) else {
        return Ok(Level::INFO);
    };
    match name.parse() {
        Ok(level) => Ok(level),
        Err(_) => refuse!(InvalidParams, "{LEVEL_VARIABLE} takes error, warn, info or debug"),
    }
}

fn open(path: &Path) -> Result<File> {
    if platform::disks::is_standard_stream(path) {
        refuse!(InvalidParams, "{} takes testdeck's output; log to another file", path.display());
    }
    if path.exists() {
        // This refuses a terminal, a pipe and the database.
        files::open(path, u64::MAX)?;
    }
    platform::private::append_to_file(path).while_trying("write", path)
}

/// The log's file, if the log is on.
pub fn path() -> Option<&'static Path> {
    LOG.get().map(|log| log.path.as_path())
}

/// From now on, the project's secrets are masked too.
pub fn hide_secrets_of(project: &Project) {
    let Some(log) = LOG.get() else { return };
    let mut masking = log.masking();
    if masking.projects.iter().all(|known| known.root() != project.root()) {
        masking.secrets.push(Secrets::of(project));
        masking.projects.push(project.clone());
    }
}

/// Notes an error that is being shown to a person or an agent.
pub fn refusal(error: &Error) {
    if path().is_none() {
        return;
    }
    // The secrets in a broken settings file are not known, and its error may quote one.
    let reason = regex_find!(r"^.*?\.toml:[0-9]+:", &error.message).unwrap_or(&error.message);
    if error.code.is_callers_fault() {
        tracing::warn!(code = ?error.code, reason, "refused");
    } else {
        tracing::error!(code = ?error.code, reason, "failed");
    }
}

/// Notes a panic. This is for a hook that does not pass it on to the hook before it.
pub fn panic(details: &PanicHookInfo<'_>) {
    let place = details.location().map(ToString::to_string);
    tracing::error!(place, reason = details.payload_as_str(), "panicked");
}

impl Log {
    fn masking(&self) -> MutexGuard<'_, Masking> {
        self.masking.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn masked(&self, mut line: String) -> String {
        let mut masking = self.masking();
        let Masking { projects, secrets } = &mut *masking;
        // A project may have gained a secret. During a panic, the locks for that may be held.
        if !std::thread::panicking() {
            secrets.truncate(1);
            secrets.extend(projects.iter().map(Secrets::of));
        }

        // The last ones include the first, and hide secrets that overlap in one go.
        for known in secrets.iter().rev() {
            known.hide_in_place(&mut line);
        }
        line
    }
}

/// Writes each event as one line. The text is masked before anything in it is escaped or cut.
struct ToFile(&'static Log);

impl<S: Subscriber> Layer<S> for ToFile {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut fields = Fields::default();
        event.record(&mut fields);
        let said = text::shortened(&self.0.masked(fields.0), MAX_LINE_CHARS);

        let now = jiff::Timestamp::now();
        let level = event.metadata().level();
        let process = std::process::id();
        let module = event.metadata().target().trim_start_matches("testdeck::");
        let line = format!("{now:.3} {level:<5} [{process}] {module}: {said}\n");
        // A full disk must not end the work. One write keeps the lines of processes apart.
        let _ = (&self.0.file).write_all(line.as_bytes());
    }
}

#[derive(Default)]
struct Fields(String);

impl Visit for Fields {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.record_debug(field, &format_args!("{value}"));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        // Writing to a string cannot fail.
        let _ = match field.name() {
            "message" => write!(self.0, " {value:?}"),
            name => write!(self.0, " {name}={value:?}"),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FOLDER_OF_CHILD: &str = "TESTDECK_TEST_LOG_FOLDER";

    /// It runs itself again, because a process has only one log.
    #[test]
    fn a_panic_is_logged_and_masked_and_a_librarys_event_is_not() {
        if let Some(folder) = std::env::var_os(FOLDER_OF_CHILD) {
            start(Path::new(&folder), Some("a.log".into())).unwrap();
            tracing::error!(target: "rmcp::service", "a whole message");
            panic!("with\nhunter2-\x1b[1mvalue");
        }
        let folder = tempfile::tempdir().unwrap();
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        child.arg("a_panic_is_logged_and_masked");
        child.env(FOLDER_OF_CHILD, folder.path()).env("SHOP_PASSWORD", "hunter2-value");
        assert!(!child.output().unwrap().status.success());

        let log = std::fs::read_to_string(folder.path().join("a.log")).unwrap();
        assert_eq!(log.lines().count(), 1, "{log}");
        assert!(log.contains("panicked place=src/base/log.rs:"), "{log}");
        assert!(log.ends_with("reason=with [secret]\n"), "{log}");
    }
}
