//! Erasing from the disk, for good, what was undone or removed, and secrets that were stored
//! before they were known.
//!
//! Only the journal knows the words to look for elsewhere, so copies of them go first. A purge
//! that is interrupted is then finished by the next.

mod database;
mod files;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt;

use serde::Serialize;

use crate::base::actor::Actor;
use crate::base::blobs;
use crate::base::error::{Result, refuse};
use crate::base::hash::ContentHash;
use crate::base::project::secrets::Secrets;
use crate::base::store::Durability;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::runs::history::{self, RunQuery};
use crate::manual::runs::redaction::{self, Erasure};
use crate::manual::runs::{self, Change, EventId, Run, RunId};
use crate::setup::second_copy;
use crate::team;

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Purged {
    /// Undone notes, reasons and links.
    pub notes: usize,
    /// Removed evidence.
    pub evidence: usize,
    /// The files in `.testdeck/` that could not be cleaned, each with the reason.
    pub left: Vec<String>,
}

impl fmt::Display for Purged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let notes = text::counted(self.notes, "undone note");
        let evidence = text::counted(self.evidence, "removed file");
        write!(f, "Purged {notes} and {evidence}, and masked the known secrets")
    }
}

/// A run that has something to purge, or had.
struct Cleaning {
    before: Run,
    after: Run,
    /// The events that lose their words.
    withdrawn: HashSet<EventId>,
    /// The withdrawn words, unless the run still says them elsewhere.
    words: BTreeSet<String>,
}

impl Cleaning {
    fn of(ws: &Workspace, before: Run) -> Result<Self> {
        let after =
            before.without_withdrawn(Erasure::Purged)?.masked(&Secrets::of(ws.project()))?;
        let after = after.edited(|_, change| mask_evidence(ws, change))?;
        let withdrawn = before.withdrawn();
        Ok(Self::between(before, after, withdrawn))
    }

    /// Erases only what teammates have, since the rest may yet be brought back here.
    fn following(before: Run, theirs: &HashMap<EventId, Change>) -> Result<Self> {
        let mut withdrawn = before.withdrawn();
        let after = before.edited(|id, ours| {
            if let Some(theirs) = theirs.get(&id) {
                *ours = redaction::reconciled(ours, theirs, withdrawn.contains(&id));
            }
            Ok(())
        })?;
        withdrawn.retain(|id| theirs.contains_key(id));
        Ok(Self::between(before, after, withdrawn))
    }

    fn between(before: Run, after: Run, withdrawn: HashSet<EventId>) -> Self {
        let (gone, staying): (Vec<_>, Vec<_>) =
            before.events().partition(|event| withdrawn.contains(&event.id));
        let mut words = BTreeSet::from_iter(gone.iter().flat_map(|event| event.body.words()));
        words.retain(|words| Erasure::of(words).is_none());
        if !words.is_empty() {
            let still_said = Vec::from_iter(staying.iter().flat_map(|event| event.body.words()));
            words.retain(|words| !still_said.contains(words));
        }
        Self { before, after, withdrawn, words }
    }

    fn is_needed(&self) -> bool {
        !self.withdrawn.is_empty() || self.before.events().ne(self.after.events())
    }

    /// The withdrawn changes that have not lost their words yet.
    fn unpurged(&self) -> impl Iterator<Item = &Change> {
        let events = self.before.events().filter(|event| self.withdrawn.contains(&event.id));
        let has_words =
            |change: &&Change| change.words().iter().any(|words| Erasure::of(words).is_none());
        events.map(|event| &event.body).filter(has_words)
    }

    /// A text that may quote the withdrawn words, without them.
    fn scrub(&self, text: &str) -> String {
        let withdrawn_lines = Vec::from_iter(self.words.iter().flat_map(|words| words.lines()));
        let is_withdrawn = |line: &str| {
            !line.trim().is_empty() && withdrawn_lines.iter().any(|gone| gone.trim() == line.trim())
        };
        let kept = String::from_iter(text.split_inclusive('\n').filter(|line| !is_withdrawn(line)));
        Secrets::of_texts(withdrawn_lines.iter().copied()).hide_known(&kept).into_owned()
    }
}

/// Keeps a masked copy of attached text that has a secret, and makes the change name that copy.
fn mask_evidence(ws: &Workspace, change: &mut Change) -> Result<()> {
    let Change::Attach { evidence: file, .. } = change else { return Ok(()) };
    if file.erasure().is_some() || !blobs::media::may_be_text(file) {
        return Ok(());
    }
    // A file that is missing or changed is no longer this run's evidence.
    let Ok(content) = blobs::read_masked(ws.project(), file) else { return Ok(()) };
    let hash = ContentHash::of(&content);
    if hash != file.hash {
        file.hash = hash;
        file.size = content.len() as u64;
        blobs::keep(ws.project(), file, &content)?;
    }
    Ok(())
}

pub fn purge(ws: &Workspace, actor: &Actor) -> Result<Purged> {
    if actor.is_agent() {
        refuse!(NotAllowed, "only a person can purge; ask the tester");
    }
    let all = ws.store().read(|db| history::list(db, &RunQuery::default()))?;
    clean(ws, actor, all.iter().map(|run| run.id), &|run| Cleaning::of(ws, run))
}

/// Takes off this disk what teammates have purged.
pub fn follow_team(ws: &Workspace) -> Result<()> {
    let Some((mark, events)) = ws.store().read(team::erasures)? else { return Ok(()) };
    let runs = BTreeSet::from_iter(events.iter().filter_map(|event| event.run));
    let theirs = HashMap::from_iter(events.into_iter().map(|event| (event.id, event.body)));
    clean(ws, &Actor::runner("team"), runs, &|run| Cleaning::following(run, &theirs))?;
    ws.store().write(Durability::Cache, |db| team::forget_erasures(db, mark))
}

fn clean(
    ws: &Workspace,
    actor: &Actor,
    runs: impl IntoIterator<Item = RunId>,
    plan: &dyn Fn(Run) -> Result<Cleaning>,
) -> Result<Purged> {
    let mut cleanings = Vec::new();
    for run in runs {
        let cleaning = plan(runs::load(ws, run)?)?;
        cleanings.extend(Some(cleaning).filter(Cleaning::is_needed));
    }
    let (evidence, notes): (Vec<_>, Vec<_>) = cleanings
        .iter()
        .flat_map(Cleaning::unpurged)
        .partition(|change| matches!(change, Change::Attach { .. }));
    let mut purged = Purged { notes: notes.len(), evidence: evidence.len(), left: Vec::new() };

    let secrets = Secrets::of(ws.project());
    purged.left.extend(database::clean_backups(ws, &cleanings, &secrets));
    for cleaning in &cleanings {
        files::clean_bug_drafts(ws, cleaning)?;
        rewrite(ws, actor, cleaning, plan)?;
        purged.left.extend(files::write_anew(ws, &runs::load(ws, cleaning.after.id)?)?);
    }
    ws.store().write(Durability::Record, |db| database::hide_secrets(db, &secrets))?;
    files::hide_secrets(ws, &secrets)?;

    let unwanted = files::unwanted_evidence(ws, &cleanings, &secrets)?;
    second_copy::forget(ws, &unwanted)?;
    unwanted.iter().try_for_each(|path| files::delete(path))?;
    ws.store().compact()?;
    Ok(purged)
}

fn rewrite(
    ws: &Workspace,
    actor: &Actor,
    planned: &Cleaning,
    plan: &dyn Fn(Run) -> Result<Cleaning>,
) -> Result<()> {
    ws.store().write(Durability::Record, |db| {
        // Meanwhile someone may have undone a removal.
        let run = runs::load_in(ws, db, planned.before.id)?;
        let has_changed = run.events().ne(planned.before.events());
        let renewed = has_changed.then(|| plan(run)).transpose()?;
        let cleaning = renewed.as_ref().unwrap_or(planned);

        for job in database::forget_quotations(db, cleaning)? {
            files::delete(&crate::services::jobs::log_path(ws.project(), job))?;
        }
        redaction::rewrite(db, actor, &cleaning.after)
    })
}
