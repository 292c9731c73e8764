//! Opening a project for a person or an agent: what a kill cut short is finished, its history is
//! kept twice, and its team is joined.

use std::sync::mpsc::Receiver;

use crate::analysis::quality::completeness;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::workspace::Workspace;
use crate::manual::runs;
use crate::reports;
use crate::setup::purge;
use crate::setup::second_copy::{Copier, Copies, Pace};
use crate::team::Link;

pub struct Opened {
    pub ws: Workspace,
    /// There is one if the project is shared.
    pub team: Option<Link>,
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
        completeness::find_losses_with(&ws, Box::new(describe));
    }
    let copier = copies.map(|copies| Copier::start(&ws, copies, pace));
    let team = Link::start(&ws, purge::follow_team)?;
    Ok(Opened { ws, team, copier })
}

impl Opened {
    /// Has the second copy catch up. Calling the result waits for that, and gives what the user
    /// must be told: that history is missing, or that the copy cannot be kept.
    pub fn check(&self) -> impl FnOnce() -> Option<String> + Send + use<> {
        let answer: Option<Receiver<_>> = self.copier.as_ref().map(Copier::check);
        move || answer?.recv().ok()?
    }
}
