//! Narrowing a run's cases by words, state and assignee.

use super::attempt::{EntryState, Status};
use super::change::EntryId;
use super::state::Run;

/// Whether the entry is in a state whose name starts as typed, so that a half-typed one works.
fn is_in_state(state: &EntryState, typed: &str, user: &str) -> bool {
    let status = state.status();
    let states = [
        ("open", status.is_open()),
        ("passed", status == Status::Passed),
        ("failed", status == Status::Failed),
        ("blocked", status == Status::Blocked),
        ("skipped", status == Status::Skipped),
        ("review", state.latest.under_review().is_some()),
        ("conflict", state.latest.rival().is_some()),
        ("mine", state.is_assigned_to(user)),
        ("unassigned", state.assignee.is_none()),
    ];
    states.iter().any(|(name, holds)| *holds && name.starts_with(typed))
}

impl Run {
    /// The entries that match every word: `is:failed,blocked`, `to:NAME`, `priority:high`, or
    /// any part of the address or title.
    pub fn matching(&self, query: &str, user: &str) -> Vec<EntryId> {
        let query = query.to_lowercase();
        let words: Vec<_> = query.split_whitespace().collect();
        let matches = |id: EntryId, word: &str| {
            let entry = self.entry(id);
            let state = self.state(id);
            let (field, values) = word.split_once(':').unwrap_or_default();
            let mut values = values.split(',');
            match field {
                "is" => values.any(|typed| is_in_state(state, typed, user)),
                "to" => (state.assignee.as_ref())
                    .is_some_and(|name| values.any(|typed| name.to_lowercase().starts_with(typed))),
                "priority" => values.any(|typed| entry.priority.name().starts_with(typed)),
                _ => format!("{} {}", entry.address(), entry.title).to_lowercase().contains(word),
            }
        };
        self.ids().filter(|&id| words.iter().all(|word| matches(id, word))).collect()
    }
}
