//! Opening a project for a person or an agent: what a kill cut short is finished, and its history
//! is kept twice.

use std::sync::mpsc::Receiver;

use crate::analysis::quality::losses;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::workspace::Workspace;
use crate::manual::runs;
use crate::reports;
use crate::setup::second_copy::{Copier, Copies, Pace};

pub struct Opened {
    pub ws: Workspace,
    copier: Option<Copier>,
}

pub fn open(project: Project, pace: Pace) -> Result<Opened> {
    let copies = Copies::of_user(&project);
    let ws = Workspace::open(project)?;
    runs::refold_outdated(&ws)?;
    reports::finish_interrupted(&ws);
    if let Some(copies) = copies.clone() {
        // A copy that cannot be read shows no loss, and has a warning of its own.
        let describe = move |ws: &Workspace| {
            let missing = copies.missing(ws).unwrap_or_default().into_iter();
            missing.filter(|loss| loss.elsewhere.is_none()).map(|loss| loss.describe()).collect()
        };
        losses::find_with(&ws, Box::new(describe));
    }
    let copier = copies.map(|copies| Copier::start(&ws, copies, pace));
    Ok(Opened { ws, copier })
}

impl Opened {
    /// Has the second copy catch up. Calling the result waits for that, and gives what the user
    /// must be told: that history is missing, or that the copy cannot be kept.
    pub fn check(&self) -> impl FnOnce() -> Option<String> + Send + use<> {
        let answer: Option<Receiver<_>> = self.copier.as_ref().map(Copier::check);
        move || answer?.recv().ok()?
    }
}
