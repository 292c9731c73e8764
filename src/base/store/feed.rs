//! Tells this process that some process has committed.
//!
//! A writer touches a file that the others watch. A slow poll covers missed file events.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{OnceLock, Weak, mpsc};
use std::time::Duration;

use notify::{EventKindMask, RecursiveMode, Watcher};
use tokio::sync::watch;

use super::connections::Database;
use crate::base::platform::FileId;

const POLL_INTERVAL: Duration = Duration::from_secs(1);

pub struct Feed {
    folder: PathBuf,
    database: Weak<Database>,
    sender: watch::Sender<()>,
    /// Started by the first subscriber. Dropping it ends the listening thread.
    listener: OnceLock<mpsc::Sender<()>>,
}

impl Feed {
    pub fn new(folder: PathBuf, database: Weak<Database>) -> Self {
        Self { folder, database, sender: watch::Sender::new(()), listener: OnceLock::new() }
    }

    pub fn wake(&self) {
        self.sender.send_replace(());
    }

    pub fn announce(&self) {
        self.wake();
        let mut options = File::options();
        let file =
            options.create(true).truncate(false).write(true).open(self.folder.join("commit"));
        // The commit stands, and the poll will find it.
        let _ = file.and_then(|mut file| file.write_all(b"."));
    }

    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.listener.get_or_init(|| self.listen());
        self.sender.subscribe()
    }

    fn listen(&self) -> mpsc::Sender<()> {
        let (stop, stopped) = mpsc::channel();
        let folder = self.folder.clone();
        let sender = self.sender.clone();
        let database = self.database.clone();
        let version = move || database.upgrade()?.version();

        let mut watched = (FileId::at(&folder), watch_folder(&folder, &sender));
        let mut seen = version();
        std::thread::spawn(move || {
            while stopped.recv_timeout(POLL_INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout) {
                if FileId::at(&folder) != watched.0 {
                    watched = (FileId::at(&folder), watch_folder(&folder, &sender));
                }
                let now = version();
                if now != seen || now.is_none() {
                    seen = now;
                    sender.send_replace(());
                }
            }
        });
        stop
    }
}

fn watch_folder(folder: &Path, sender: &watch::Sender<()>) -> Option<notify::RecommendedWatcher> {
    let sender = sender.clone();
    let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
    let watcher = notify::RecommendedWatcher::new(move |_| sender.send_replace(()), config);
    let mut watcher = watcher.ok()?;
    watcher.watch(folder, RecursiveMode::NonRecursive).ok()?;
    Some(watcher)
}
