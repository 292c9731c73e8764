//! Tells when case files or saved selections change on disk.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::layout::cases_dir;
use crate::base::error::{Code, Result};
use crate::base::project::{DEFAULT_CASES_DIR, SETTINGS_FILE, SPECTRA_CONFIG_FILE};
use crate::base::workspace::Workspace;

/// One save is several events.
const SETTLE: Duration = Duration::from_millis(30);
/// How often to look for a case folder that does not exist yet.
const LOOK_AGAIN: Duration = Duration::from_secs(1);

enum Signal {
    /// No paths means that events were lost.
    Changed(Vec<PathBuf>),
    Stop,
}

/// Watches until it is dropped.
pub struct Watch(Sender<Signal>);

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.0.send(Signal::Stop);
    }
}

/// Calls `on_change` from another thread. Reading a file is no change.
pub fn watch(ws: &Workspace, on_change: impl Fn() + Send + 'static) -> Result<Watch> {
    let failed = |cause: notify::Error| {
        Code::IoError.error(format!("cannot watch the case files for changes: {cause}"))
    };
    let (sender, signals) = mpsc::channel();
    let events = sender.clone();
    let forward = move |event: notify::Result<notify::Event>| {
        let _ = events.send(Signal::Changed(event.map(|event| event.paths).unwrap_or_default()));
    };
    let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
    let watcher = RecommendedWatcher::new(forward, config.with_follow_symlinks(false));
    let mut folders = Folders { ws: ws.clone(), watcher: watcher.map_err(failed)?, cases: None };
    folders.watcher.watch(ws.project().root(), RecursiveMode::NonRecursive).map_err(failed)?;
    folders.follow(false);
    std::thread::spawn(move || {
        while folders.wait(&signals).is_some() {
            on_change()
        }
    });
    Ok(Watch(sender))
}

struct Folders {
    ws: Workspace,
    watcher: RecommendedWatcher,
    cases: Option<PathBuf>,
}

impl Folders {
    /// Returns after the next change has settled, or with None when told to stop.
    fn wait(&mut self, signals: &Receiver<Signal>) -> Option<()> {
        let mut due = None::<Instant>;
        let mut is_replaced = false;
        loop {
            let left = due.map(|due| due.saturating_duration_since(Instant::now()));
            if left == Some(Duration::ZERO) {
                self.follow(is_replaced);
                return Some(());
            }
            let idle = if self.cases.is_some() { Duration::MAX } else { LOOK_AGAIN };
            match signals.recv_timeout(left.unwrap_or(idle)) {
                Ok(Signal::Changed(paths)) => {
                    is_replaced |= paths.iter().any(|path| Some(path) == self.cases.as_ref());
                    if paths.is_empty() || paths.iter().any(|path| self.matters(path)) {
                        due.get_or_insert_with(|| Instant::now() + SETTLE);
                    }
                }
                Err(RecvTimeoutError::Timeout) if due.is_none() && self.follow(false) => {
                    return Some(());
                }
                Err(RecvTimeoutError::Timeout) => {}
                Ok(Signal::Stop) | Err(RecvTimeoutError::Disconnected) => return None,
            }
        }
    }

    fn matters(&self, path: &Path) -> bool {
        let root = self.ws.project().root();
        let inside = self.cases.as_ref().and_then(|cases| path.strip_prefix(cases).ok());
        let is_hidden =
            |path: &Path| path.iter().any(|part| part.to_string_lossy().starts_with('.'));
        inside.is_some_and(|inside| !is_hidden(inside))
            || [SETTINGS_FILE, SPECTRA_CONFIG_FILE, DEFAULT_CASES_DIR]
                .iter()
                .any(|name| root.join(name) == path)
    }

    /// Moves the watch to where the cases are now, and says whether it had to.
    fn follow(&mut self, is_replaced: bool) -> bool {
        let dir = cases_dir(self.ws.project()).ok().filter(|dir| dir.is_dir());
        if dir == self.cases && !is_replaced {
            return false;
        }
        if let Some(old) = self.cases.take().filter(|old| old != self.ws.project().root()) {
            // A removed folder has lost its watch already.
            let _ = self.watcher.unwatch(&old);
        }
        self.cases = dir.filter(|dir| self.watcher.watch(dir, RecursiveMode::Recursive).is_ok());
        self.cases.is_some()
    }
}
