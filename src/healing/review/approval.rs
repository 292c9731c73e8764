//! Approval: the only thing that writes to a test's code, or moves a baseline.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use rusqlite::Connection;

use super::{Act, Before, decide, pending, require_person};
use crate::base::actor::Actor;
use crate::base::error::{Result, refuse};
use crate::base::project::Project;
use crate::base::store::Durability;
use crate::base::store::batch::{Batch, Sequel};
use crate::base::store::journal::EventId;
use crate::base::workspace::Workspace;
use crate::healing::broken::Break;
use crate::healing::locator::Step;
use crate::healing::recorded::Edit;
use crate::healing::source::{Anchor, Source, Wording};
use crate::healing::store::{self, Baseline};
use crate::healing::suggestion::{State, Subject, Suggestion};

/// The files that one act rewrites.
pub(super) struct Files<'a> {
    project: &'a Project,
    batch: Batch,
}

impl Files<'_> {
    /// Checks every edit before it writes any. Returns where each new expression stands.
    /// Nothing changes before [`Self::go_with`].
    pub(super) fn rewrite(&mut self, edits: &[(Anchor, Wording)]) -> Result<Vec<Anchor>> {
        let mut anchors = Vec::new();
        for file in BTreeSet::from_iter(edits.iter().map(|(anchor, _)| &anchor.file)) {
            let own: Vec<_> =
                edits.iter().enumerate().filter(|(_, edit)| edit.0.file == *file).collect();
            let old = Source::read(self.project, file.as_ref())?;
            let new =
                old.reworded(&Vec::from_iter(own.iter().map(|(_, (anchor, new))| (anchor, new))))?;
            for (position, (anchor, wording)) in own {
                anchors.push((position, anchor.after_rewording(&old, &new, wording)?));
            }
            new.save_over(&old, &mut self.batch)?;
        }
        anchors.sort_by_key(|(position, _)| *position);
        Ok(anchors.into_iter().map(|(_, anchor)| anchor).collect())
    }

    /// Returns the edits that undo these.
    pub(super) fn rewrite_recordings(&mut self, edits: &[Edit]) -> Result<Vec<Edit>> {
        let mut recordings = BTreeMap::new();
        let mut undoing = Vec::new();
        for edit in edits {
            let recording = match recordings.entry(&edit.file) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(Edit::read(self.project, &edit.file)?),
            };
            undoing.push(edit.apply(recording)?);
        }
        for (file, recording) in recordings {
            self.batch
                .write(&self.project.confine(file.as_ref())?, recording.to_string().as_bytes())?;
        }
        Ok(undoing)
    }

    /// Changes the files. They stay so only if this event is committed.
    pub(super) fn go_with(&mut self, event: EventId) -> Result<()> {
        self.batch.apply(Sequel::KeepWith(event))
    }
}

/// One transaction. If it fails, the files that it has rewritten are put back.
pub(super) fn with_files<T>(
    ws: &Workspace,
    act: impl FnOnce(&Connection, &mut Files<'_>) -> Result<T>,
) -> Result<T> {
    ws.recover_files()?;
    let mut files = Files { project: ws.project(), batch: Batch::in_project(ws)? };
    let value = ws.store().write(Durability::Record, |db| act(db, &mut files))?;
    files.batch.keep();
    Ok(value)
}

fn edit_of(db: &Connection, broken: &Break) -> Result<(Anchor, Wording)> {
    let Some(fix) = &broken.fix else {
        refuse!(
            InvalidTransition,
            "nothing is proposed for {}; choose a selector, or reject it",
            broken.locator
        );
    };
    if let Some(why) = broken.obstacle() {
        let (file, line) = broken.origin.place();
        refuse!(
            NotAllowed,
            "{file}:{line}: {why}, so nothing was written. Change it by hand to {}",
            fix.locator
        );
    }
    // An imported suggestion has not been checked here yet.
    if fix.rewrites.is_empty() {
        // The stored page lacks what the test has typed, which a browser found the element by.
        let is_filter =
            |step: &Step| matches!(step, Step::HasText(_)) && broken.locator.0.contains(step);
        if !fix.locator.0.iter().any(is_filter) {
            store::page(db, broken.page)?.only(&fix.locator)?;
        }
    } else if broken.locator.rewritten(&fix.rewrites).as_ref() != Some(&fix.locator) {
        refuse!(
            InvalidSelector,
            "the repair of {} is damaged; run its tests again",
            broken.locator
        );
    }
    match broken.edit() {
        Some((anchor, new)) => Ok((anchor.clone(), new)),
        None => refuse!(InternalError, "a written locator with a fix has no edit"),
    }
}

/// All of them or none. `shown` are the suggestions as the person saw them.
pub fn approve(ws: &Workspace, actor: &Actor, shown: &[Suggestion]) -> Result<()> {
    require_person(actor)?;
    let mut edits = Vec::new();
    let mut in_recordings = Vec::new();
    ws.store().read(|db| {
        for broken in shown.iter().filter_map(Suggestion::broken) {
            match Edit::of(|| store::page(db, broken.page), broken)? {
                Some(edit) => in_recordings.push(edit),
                None => edits.push(edit_of(db, broken)?),
            }
        }
        Ok(())
    })?;
    with_files(ws, |db, files| {
        let mut all =
            shown.iter().map(|shown| pending(db, shown.id)).collect::<Result<Vec<_>>>()?;
        let is_as_shown = |(now, shown): &(&Suggestion, &Suggestion)| {
            now.proposal() == shown.proposal()
                && (now.broken().is_some() || now.subject == shown.subject)
        };
        if let Some((now, _)) = all.iter().zip(shown).find(|pair| !is_as_shown(pair)) {
            refuse!(
                SourceChanged,
                "the suggestion for {} has just changed; look at it again",
                now.title()
            );
        }
        let mut written = files.rewrite(&edits)?.into_iter().zip(&edits);
        let mut rerecorded = files.rewrite_recordings(&in_recordings)?.into_iter();
        let mut befores = Vec::new();
        for suggestion in &all {
            let mut before = Before::of(suggestion);
            let key = suggestion.subject.key();
            let baseline = match &suggestion.subject {
                Subject::Locator(_) => None,
                Subject::Timing(slowdown) => Some(Baseline::ResponseMs(slowdown.observed_ms)),
                Subject::Visual(look) => Some(Baseline::Image(look.current.clone())),
            };
            if baseline.is_some() {
                before.baseline = store::baseline(db, &key)?;
                store::set_baseline(db, &key, baseline.as_ref())?;
            } else if suggestion.recording().is_some() {
                before.in_recording = rerecorded.next();
            } else {
                before.edit = written.next().map(|(new, (old, _))| (new, old.wording.clone()));
            }
            befores.push(before);
        }
        files.go_with(decide(db, actor, Act::Approved(befores), State::Approved, &mut all)?)
    })
}
