//! Recording a verdict together with its retest and its bugs, all or nothing.

use super::{Change, EntryId, Outcome, Recording, Revision, Run, RunId, transact};
use crate::base::actor::Actor;
use crate::base::error::Result;
use crate::base::store::Durability;
use crate::base::workspace::Workspace;

pub struct VerdictEntry {
    pub entry: EntryId,
    pub outcome: Outcome,
    pub step: Option<usize>,
    pub note: Option<String>,
    pub bugs: Vec<String>,
    /// Whether a case that has a result already gets a new attempt for this one.
    pub may_retest: bool,
    /// The new attempt takes this text.
    pub revision: Option<Revision>,
}

pub fn enter_verdict(ws: &Workspace, id: RunId, actor: &Actor, given: VerdictEntry) -> Result<Run> {
    let VerdictEntry { entry, outcome, step, note, bugs, may_retest, revision } = given;
    let (run, ()) = transact(ws, id, Durability::Record, |tx| {
        let mut target = tx.run().latest(entry);
        if revision.is_some() || (may_retest && !tx.run().state(entry).status().is_open()) {
            target.attempt += 1;
            tx.apply(actor, Change::Retest { target, despite_block: false, revision })?;
        }

        let verdict = Recording { step, note, ..Recording::new(outcome, vec![target]) };
        tx.apply(actor, Change::Verdict(verdict))?;
        for reference in bugs {
            tx.apply(actor, Change::LinkBug { target, reference })?;
        }
        Ok(())
    })?;
    Ok(run)
}

impl Run {
    /// The first step of the entry's latest attempt that has no result, counted from 1.
    pub fn first_step_without_result(&self, entry: EntryId) -> Option<usize> {
        let done = &self.state(entry).latest.steps;
        (1..=self.entry(entry).step_count).find(|number| !done.contains_key(number))
    }
}
