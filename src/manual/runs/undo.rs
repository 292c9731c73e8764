//! Undo is a new event that reverses the actor's own, unless something has been built on it.

use std::sync::Arc;

use super::change::{Change, Outcome, RunEvent};
use super::state::Run;
use crate::base::actor::Actor;
use crate::base::error::{Result, refuse};
use crate::base::store::journal::EventId;

impl Run {
    /// What the actor could undo, newest first.
    pub fn undoable<'a>(&'a self, actor: &'a Actor) -> impl Iterator<Item = &'a Arc<RunEvent>> {
        self.events().rev().filter(move |event| {
            event.actor == *actor
                && !self.is_undone(event.id)
                && !matches!(event.body, Change::Begin { .. })
                && !event.body.targets().is_empty()
        })
    }

    /// Returns the events to reverse.
    pub(super) fn judge_undo(&self, id: EventId, actor: &Actor) -> Result<Vec<EventId>> {
        let own = |id| self.undoable(actor).find(|event| event.id == id);
        let Some(mut event) = own(id) else {
            refuse!(UndoRefused, "that is not yours to undo, or is already undone");
        };
        let mut reversed = vec![id];
        if let Change::Note { explains: Some(verdict), .. } = event.body
            && let Some(verdict) = own(verdict)
        {
            event = verdict;
            reversed.push(verdict.id);
        }

        if !event.body.is_decision() {
            return Ok(reversed);
        }
        if !self.only_confirms(event) {
            self.require_running()?;
        }
        if let Some(later) = self.built_on(event) {
            refuse!(
                UndoRefused,
                "cannot undo: since then {} {}",
                later.actor,
                self.describe(later)
            );
        }
        Ok(reversed)
    }

    fn only_confirms(&self, event: &RunEvent) -> bool {
        let Change::Accept { choices } = &event.body else { return false };
        choices.iter().all(|choice| {
            let verdict = self.event(choice.verdict).map(|event| &event.body);
            matches!(verdict, Some(Change::Verdict(recording)) if !recording.proposals.contains(&choice.target))
        })
    }

    fn built_on(&self, event: &RunEvent) -> Option<&Arc<RunEvent>> {
        let is_retest = matches!(event.body, Change::Retest { .. });
        let is_pass = matches!(&event.body, Change::Verdict(recording) if recording.outcome == Outcome::Passed);
        let later =
            |entry| self.state(entry).events.iter().filter(|other| other.order() > event.order());
        event.body.targets().into_iter().find_map(|target| {
            let on_the_case = later(target.entry).find(|later| match &later.body {
                Change::Verdict(verdict) if verdict.proposals.contains(&target) => is_retest,
                Change::Assign { .. } => false,
                body if is_retest => body.targets().contains(&target),
                body => body.is_decision(),
            });
            // A pass let its dependents run.
            let dependents = self.dependents(target.entry).iter().filter(|_| is_pass);
            let mut on_dependents = dependents.flat_map(|&dependent| later(dependent));
            on_the_case.or_else(|| {
                on_dependents.find(|other| other.actor != event.actor && other.body.is_decision())
            })
        })
    }
}
