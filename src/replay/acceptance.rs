//! Confirming an agent's verdict accepts what it recorded, and undoing that takes it back.

use super::recording::Recording;
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::manual::runs::{Attempt, Change, Observed, Outcome, Run, access};

/// Call it once the change has been committed.
pub fn follow_review(ws: &Workspace, run: &Run, change: &Change) -> Result<()> {
    let review = match change {
        Change::Undo { event } => run.event(*event).map(|undone| &undone.body),
        other => Some(other),
    };
    let Some(Change::Accept { choices }) = review else { return Ok(()) };
    for choice in choices {
        let Some(attempt) = run.attempt(choice.target) else { continue };
        let steps = 1..=run.entry(choice.target.entry).step_count;
        let by_agents = |step| {
            attempt
                .observations
                .iter()
                .rfind(|seen| seen.step == step && seen.observation.recording.is_some())
        };
        let recorded: Vec<_> =
            steps.filter_map(by_agents).filter(|seen| seen.actor.is_agent()).collect();
        if recorded.is_empty() {
            continue;
        }
        let case = access::case_of(ws, run.entry(choice.target.entry))?;
        Recording::update(ws, &case, |recording| {
            for seen in &recorded {
                let is_it = |part: &&mut super::recording::Part| {
                    Some(part.hash()) == seen.observation.recording
                };
                if let Some(part) = recording.parts.iter_mut().rfind(is_it) {
                    part.accepted_by = accepter(attempt, seen);
                }
            }
        })?;
    }
    Ok(())
}

/// If a case failed although all its checks held, they miss the fault and would pass it.
fn accepter(attempt: &Attempt, seen: &Observed) -> Option<String> {
    let verdict = attempt.verdict().filter(|verdict| verdict.actor == seen.actor)?;
    let newest =
        attempt.observations.iter().filter_map(|earlier| attempt.observation(earlier.step));
    let has_failed_check =
        newest.flat_map(|seen| &seen.observation.checks).any(|check| !check.holds);
    let agrees = match verdict.outcome {
        Outcome::Passed => !has_failed_check && !attempt.has_evaded_check(),
        Outcome::Failed => has_failed_check,
        Outcome::Blocked | Outcome::Skipped => false,
    };
    Some(verdict.confirmed_by.as_ref().filter(|_| agrees)?.name.clone())
}
