//! Which case comes next.

use super::change::{EntryId, Outcome};
use super::state::Run;

impl Run {
    /// The entries without a verdict, from the one after `after` and wrapping round, with
    /// retests last in the order that they were asked for.
    pub fn queue(&self, after: Option<EntryId>) -> impl Iterator<Item = EntryId> {
        let split = after.map_or(0, |id| id.0 + 1).min(self.totals.total);
        let ids = (split..self.totals.total).chain(0..split).map(EntryId);
        let open = ids.filter(|&id| self.state(id).status().is_open());
        let first_attempts = open.clone().filter(|&id| self.state(id).earlier.is_empty());
        let retests = std::iter::once_with(move || {
            let mut retests: Vec<_> =
                open.filter(|&id| !self.state(id).earlier.is_empty()).collect();
            retests.sort_by_key(|&id| self.state(id).latest.queued_at);
            retests
        });
        first_attempts.chain(retests.flatten())
    }

    /// Whether someone can take it now: it is open, has no proposal waiting, and what it
    /// depends on has passed or is proposed as passed.
    pub fn is_ready(&self, id: EntryId) -> bool {
        let has_passed = |needed| {
            let attempt = &self.state(needed).latest;
            let verdict = attempt.verdict().or(attempt.proposal());
            verdict.is_some_and(|verdict| verdict.outcome == Outcome::Passed)
        };
        let state = self.state(id);
        state.status().is_open()
            && state.latest.proposal().is_none()
            && (state.latest.despite_block || self.needs(id).all(has_passed))
    }
}
