//! Taking words out of a run's events: secrets, and what was undone or removed. An event keeps
//! its id, its order and its effect on every result, so a redacted journal still merges.

use std::collections::HashSet;
use std::sync::Arc;

use rusqlite::{Connection, params};
use serde::Serialize;

use super::change::{Change, Recording, RunEvent};
use super::history;
use super::state::Run;
use crate::base::actor::Actor;
use crate::base::blobs::Evidence;
use crate::base::error::Result;
use crate::base::hash::ContentHash;
use crate::base::project::secrets::{MASK, Secrets};
use crate::base::store::Json;
use crate::base::store::journal::{self, Event, EventId, RunId, Seq};

/// Why an event has lost its words. The marks are part of the stored format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Erasure {
    /// They stayed on the machine that the event came from.
    LeftOut,
    /// A person purged them here.
    Purged,
}

impl Erasure {
    fn mark(self) -> &'static str {
        match self {
            Self::LeftOut => "[removed]",
            Self::Purged => "[purged]",
        }
    }

    pub fn of(words: &str) -> Option<Self> {
        [Self::LeftOut, Self::Purged].into_iter().find(|erasure| erasure.mark() == words)
    }
}

impl Evidence {
    /// Erased evidence keeps only its type and its hash, by which it is refused to agents.
    pub fn erasure(&self) -> Option<Erasure> {
        Erasure::of(&self.name).filter(|_| self.size == 0)
    }
}

impl Change {
    /// The free text in it.
    pub fn words(&self) -> Vec<String> {
        self.clone().words_mut().into_iter().map(std::mem::take).collect()
    }

    fn words_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Start(plan) => {
                let plan = Arc::make_mut(plan);
                let mission = plan.charter.iter_mut().map(|charter| &mut charter.mission);
                let titles = plan.entries.iter_mut().map(|entry| &mut entry.title);
                plan.name.iter_mut().chain(mission).chain(titles).collect()
            }
            Self::Cancel { reason: words }
            | Self::Step { note: words, .. }
            | Self::Verdict(Recording { note: words, .. }) => words.iter_mut().collect(),
            Self::Note { text: words, .. } | Self::LinkBug { reference: words, .. } => vec![words],
            Self::Retest { revision: Some(revision), .. } => vec![&mut revision.title],
            Self::Observe { observation, .. } => observation.words_mut(),
            Self::Attach { evidence, .. } => {
                [&mut evidence.name].into_iter().chain(&mut evidence.caption).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn hide_secrets(&mut self, secrets: impl FnOnce() -> Secrets) {
        let words = self.words_mut();
        // Most verdicts have no words, and need not wait for the secrets to be read.
        if !words.is_empty() {
            let secrets = secrets();
            words.into_iter().for_each(|words| secrets.hide_in_place(words));
        }
    }

    pub fn erase(&mut self, erasure: Erasure) {
        if let Self::Attach { evidence, .. } = self {
            evidence.caption = None;
            evidence.size = 0;
        }
        self.words_mut().into_iter().for_each(|words| *words = erasure.mark().into());
    }

    /// Without all that redaction may change.
    fn outline(&self) -> Self {
        let mut outline = self.clone();
        outline.erase(Erasure::LeftOut);
        let blank = ContentHash([0; 32]);
        outline.snapshots_mut().into_iter().for_each(|hash| *hash = blank);
        if let Self::Attach { evidence, .. } = &mut outline {
            evidence.hash = blank;
        }
        outline
    }
}

/// Whether they are one event, which either machine may have redacted.
pub fn are_twins(ours: &RunEvent, theirs: &RunEvent) -> bool {
    let outline = |event: &RunEvent| RunEvent { body: event.body.outline(), ..event.clone() };
    let is_redacted = |words: &String| words.contains(MASK) || Erasure::of(words).is_some();
    let words_agree = || {
        let mut pairs = ours.body.words().into_iter().zip(theirs.body.words());
        pairs.all(|(ours, theirs)| ours == theirs || is_redacted(&ours) || is_redacted(&theirs))
    };
    ours == theirs || (outline(ours) == outline(theirs) && words_agree())
}

/// This machine's event after a teammate has purged their twin of it, or has sent the file that
/// was left out. Each text takes whichever form says less.
pub fn reconciled(ours: &Change, theirs: &Change, is_withdrawn: bool) -> Change {
    let is_erased = |change: &Change| change.words().iter().any(|text| Erasure::of(text).is_some());
    // Evidence whose removal was undone stays, or comes back.
    if matches!(ours, Change::Attach { .. })
        && !is_withdrawn
        && is_erased(ours) != is_erased(theirs)
    {
        return if is_erased(ours) { theirs.clone() } else { ours.clone() };
    }

    let mut merged = ours.clone();
    if theirs.words().iter().any(|words| Erasure::of(words) == Some(Erasure::Purged)) {
        if is_withdrawn {
            merged.erase(Erasure::Purged);
        }
        return merged;
    }
    for (ours, theirs) in merged.words_mut().into_iter().zip(theirs.words()) {
        if Erasure::of(ours).is_none() && theirs.matches(MASK).count() > ours.matches(MASK).count()
        {
            *ours = theirs;
        }
    }
    if let (Change::Attach { evidence: file, .. }, Some(masked)) = (&mut merged, theirs.evidence())
        && file.erasure().is_none()
    {
        file.hash = masked.hash;
        file.size = masked.size;
    }
    merged
}

impl Run {
    /// The events that were undone, and those that attached evidence which is now removed.
    pub fn withdrawn(&self) -> HashSet<EventId> {
        let withdrawn = self.events().filter_map(|event| match event.body {
            _ if self.is_undone(event.id) => Some(event.id),
            Change::Detach { attachment, .. } => Some(attachment),
            _ => None,
        });
        withdrawn.collect()
    }

    /// The same run, as it is after an edit to each event's body.
    pub fn edited(&self, mut edit: impl FnMut(EventId, &mut Change) -> Result<()>) -> Result<Self> {
        let mut events = Vec::with_capacity(self.events().len());
        let mut has_changed = false;
        for event in self.events() {
            let mut edited = RunEvent::clone(event);
            edit(edited.id, &mut edited.body)?;
            has_changed |= edited != **event;
            events.push(Arc::new(edited));
        }
        if has_changed { Self::from_events(events) } else { Ok(self.clone()) }
    }

    pub fn masked(&self, secrets: &Secrets) -> Result<Self> {
        self.edited(|_, change| {
            change.hide_secrets(|| secrets.clone());
            Ok(())
        })
    }

    pub fn without_withdrawn(&self, erasure: Erasure) -> Result<Self> {
        let withdrawn = self.withdrawn();
        if withdrawn.is_empty() {
            return Ok(self.clone());
        }
        self.edited(|id, change| {
            if withdrawn.contains(&id) {
                change.erase(erasure);
            }
            Ok(())
        })
    }
}

/// Part of the stored format. It belongs to no run, because it is about this machine's copy.
#[derive(Serialize)]
#[serde(tag = "kind", content = "data")]
enum Upkeep {
    #[serde(rename = "run_rewritten.v1")]
    Rewritten { run: RunId },
}

/// Runs that were loaded before this position in the journal must be loaded again.
pub(super) fn last_rewrite(db: &Connection) -> Result<Seq> {
    let mut query = db.prepare_cached(
        "SELECT coalesce(max(seq), 0) FROM events INDEXED BY events_outside_runs
         WHERE run_id IS NULL AND kind = 'run_rewritten.v1'",
    )?;
    Ok(query.query_row([], |row| row.get(0))?)
}

/// Gives the stored events the bodies that they have in `run`, and says in the journal who did.
pub fn rewrite(db: &Connection, actor: &Actor, run: &Run) -> Result<()> {
    if overwrite(db, run)? == 0 {
        return Ok(());
    }
    history::derive(db, run, run.ids().filter(|&id| run.state(id).has_history()))?;
    let event = Event::outside_runs(actor, Upkeep::Rewritten { run: run.id });
    journal::append(db, &event).map(drop)
}

/// Changes only the bodies, so it suits a backup too. Returns how many differed.
pub fn overwrite(db: &Connection, run: &Run) -> Result<usize> {
    let mut update =
        db.prepare_cached("UPDATE events SET body = ?1 WHERE id = ?2 AND body != ?1")?;
    let mut changed = 0;
    for event in run.events() {
        changed += update.execute(params![Json(&event.body), event.id])?;
    }
    Ok(changed)
}

/// The runs in which a file with this content was ever attached.
pub fn runs_with_evidence(db: &Connection, hash: ContentHash) -> Result<Vec<RunId>> {
    let mut query = db.prepare_cached(
        "SELECT DISTINCT run_id FROM events NOT INDEXED
         WHERE run_id IS NOT NULL AND clock > 0 AND instr(body, ?)",
    )?;
    Ok(query.query_map([hash], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
}
