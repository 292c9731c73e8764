//! Jobs that write to a tracker take turns, in all processes.

use std::fs::File;

use crate::base::error::{Result, refuse};
use crate::base::project::files;
use crate::base::workspace::Workspace;
use crate::services::jobs::Job;

/// A write skips what the tracker has already, so a retry must wait to see what the first try has
/// filed. The turn lasts until the file is dropped.
pub fn wait_for_turn(ws: &Workspace, job: &Job) -> Result<File> {
    let path = ws.project().state_dir().join("locks").join("tracker-writes");
    let lock = files::lock(&path)?;
    if job.is_cancelled() {
        refuse!(ExecutionInterrupted, "it was cancelled before anything was written");
    }
    Ok(lock)
}
