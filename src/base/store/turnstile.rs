//! A fair queue for writers, across threads and processes.
//!
//! SQLite's busy timeout lets a busy writer take the lock again before a waiting one wakes.
//! Here a writer takes `gate`, then `write`, then releases `gate`: whoever has just written
//! must queue behind the one already waiting.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use crate::base::error::{IoContext, Result, refuse};
use crate::base::project::files;

const DEADLINE: Duration = Duration::from_secs(10);
/// Names who has the turn. On Windows, nobody else could read that in the locked file.
const HOLDER_FILE: &str = "holder";

pub struct Turnstile {
    folder: PathBuf,
    deadline: Duration,
    /// Of fixed width, so that it overwrites the previous holder's without a truncation.
    signature: String,
    holder: Option<File>,
}

/// A lock that is held until this is dropped, or its process dies.
pub struct Turn(File);

impl Drop for Turn {
    fn drop(&mut self) {
        // Closing is not enough while a child that is being spawned shares the descriptor.
        let _ = self.0.unlock();
    }
}

impl Turnstile {
    pub fn new(folder: PathBuf) -> Result<Self> {
        fs::create_dir_all(&folder).while_trying("create", &folder)?;
        let signature = format!("{:32}", format!("process {}", std::process::id()));
        let holder = files::open_lock(&folder.join(HOLDER_FILE)).ok();
        Ok(Self { folder, deadline: DEADLINE, signature, holder })
    }

    pub fn enter(&self) -> Result<Turn> {
        let Some(turn) = self.queue().while_trying("lock", &self.folder)? else {
            let holder = fs::read_to_string(self.folder.join(HOLDER_FILE)).unwrap_or_default();
            refuse!(
                DatabaseBusy,
                "{} has held the database for {} s; resume or end it, then try again",
                Some(holder.trim()).filter(|name| !name.is_empty()).unwrap_or("another process"),
                self.deadline.as_secs()
            );
        };
        // Only a message depends on it.
        if let Some(mut holder) = self.holder.as_ref() {
            let _ = holder.rewind().and_then(|()| holder.write_all(self.signature.as_bytes()));
        }
        Ok(turn)
    }

    fn queue(&self) -> io::Result<Option<Turn>> {
        let gate = open(&self.folder.join("gate"))?;
        let write = open(&self.folder.join("write"))?;
        let has_gate = gate.0.try_lock().is_ok();
        if has_gate && write.0.try_lock().is_ok() {
            return Ok(Some(write));
        }
        // File locks have no timeout, so a thread waits. If we give up, it drops what it gets.
        let (sender, receiver) = mpsc::channel();
        std::thread::Builder::new().name("turnstile".into()).spawn(move || {
            let entered = if has_gate { Ok(()) } else { gate.0.lock() };
            let locked = entered.and_then(|()| write.0.lock());
            drop(gate);
            let _ = sender.send(locked.map(|()| write));
        })?;
        receiver.recv_timeout(self.deadline).ok().transpose()
    }
}

fn open(path: &Path) -> io::Result<Turn> {
    files::open_lock(path).map(Turn)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missed_deadline_names_the_holder_and_leaves_no_lock_behind() {
        let dir = tempfile::tempdir().unwrap();
        let patient = Turnstile::new(dir.path().into()).unwrap();
        let mut hasty = Turnstile::new(dir.path().into()).unwrap();
        hasty.deadline = Duration::from_millis(10);

        let turn = patient.enter().unwrap();
        let refusal = hasty.enter().err().unwrap();
        assert!(refusal.message.starts_with(&format!("process {} has held", std::process::id())));
        drop(turn);
        assert!(patient.enter().is_ok());
    }
}
