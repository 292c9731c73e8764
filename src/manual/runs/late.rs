//! Folding in events from other machines, which may sort before some that are already here.

use std::collections::HashSet;
use std::sync::Arc;

use super::change::{Change, EntryId, RunEvent};
use super::state::Run;
use crate::base::error::{Result, refuse};

/// No run has this many events, and a clock at its maximum would no longer order them.
const MAX_CLOCK: u32 = 1 << 30;

impl Run {
    /// Gives what [`Run::from_events`] would for all the events, and the entries that may have
    /// changed. It starts afresh only where an event's place in the order matters.
    pub(super) fn with(mut self, mut new: Vec<Arc<RunEvent>>) -> Result<(Self, Vec<EntryId>)> {
        new.sort_by_key(|event| event.order());
        let Some(earliest) = new.first().map(|event| event.order()) else {
            return Ok((self, Vec::new()));
        };
        let later = self.events().rev().take_while(|known| known.order() > earliest);
        let later: Vec<_> = later.cloned().collect();
        let newest_known = later.first().map(|known| known.order());
        let (late, in_order) =
            new.split_at(new.partition_point(|event| Some(event.order()) < newest_known));

        if !self.is_indifferent_to_order(late, &later) {
            let run = Self::from_events(self.events().cloned().chain(new).collect())?;
            let changed = run.ids().filter(|&id| run.state(id).has_history()).collect();
            return Ok((run, changed));
        }

        let mut changed = Vec::new();
        for event in late {
            changed.extend(self.apply(event.clone())?);
        }
        self.sort_last_events(late.len() + later.len());
        for event in in_order {
            changed.extend(self.apply(event.clone())?);
        }
        changed.sort();
        changed.dedup();
        Ok((self, changed))
    }

    /// Whether `late` has the same effect after `later` as among them: they concern different
    /// cases, and none of them bears on the run as a whole.
    fn is_indifferent_to_order(&self, late: &[Arc<RunEvent>], later: &[Arc<RunEvent>]) -> bool {
        let Some(first) = late.first() else { return true };
        let entries = |event: &Arc<RunEvent>| event.body.targets().into_iter().map(|at| at.entry);
        let taken: HashSet<_> = later.iter().flat_map(entries).collect();
        let is_testers =
            |event: &Arc<RunEvent>| event.actor.is_tester() && event.body.is_recording();
        let earlier = || self.events().take_while(|known| known.order() < first.order());

        let mut both = late.iter().chain(later);
        both.clone().all(|event| !event.body.targets().is_empty())
            && late.iter().flat_map(entries).all(|entry| !taken.contains(&entry))
            // A tester's work can resume a run that an agent has halted.
            && (!both.any(is_testers) || (earlier().any(is_testers) && !self.has_agents_halt()))
    }

    /// Refuses an event from outside that testdeck cannot have written in this run.
    pub fn admit(&self, event: &RunEvent) -> Result<()> {
        if matches!(event.body, Change::Start(_)) || !(1..MAX_CLOCK).contains(&event.clock) {
            refuse!(ReconstructionFailed, "it is out of place in its run");
        }
        if event.body.targets().iter().any(|target| !self.contains(target.entry)) {
            refuse!(ReconstructionFailed, "it names a case that its run lacks");
        }
        Ok(())
    }
}
