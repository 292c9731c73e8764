//! Events in words, for the activity pane, the audit trail and agents.

use super::change::{AttemptRef, Change, Outcome, Recording, RunEvent};
use super::state::Run;
use crate::base::text;

impl Run {
    /// What the actor did, to follow their name: `failed TC-104 at step 2: no message`.
    pub fn describe(&self, event: &RunEvent) -> String {
        let cases = self.list(&event.body.targets());
        match &event.body {
            Change::Start(plan) => match &plan.charter {
                Some(charter) => format!("started exploring: {}", charter.mission),
                None => {
                    format!("started {}, {}", plan.label, text::counted(plan.entries.len(), "case"))
                }
            },
            Change::Pause => "paused the run".into(),
            Change::Resume => "resumed the run".into(),
            Change::Cancel { reason } => format!("cancelled the run{}", saying(reason.as_deref())),
            Change::Finalize { .. } => "finalized the run".into(),
            Change::Reopen => "reopened the run".into(),
            Change::Begin { .. } => format!("began {cases}"),
            Change::Step { step, outcome, note, .. } => {
                format!("{} step {step} of {cases}{}", outcome.name(), saying(note.as_deref()))
            }
            Change::Verdict(recording) => self.describe_verdict(recording),
            Change::Retest { target, revision, .. } => {
                let text = if revision.is_some() { ", with its edited text" } else { "" };
                format!("queued attempt {} of {cases}{text}", target.attempt)
            }
            Change::Accept { .. } => format!("confirmed the verdict on {cases}"),
            Change::Reject { .. } => format!("rejected the verdict on {cases}"),
            Change::Note { step, text, .. } => {
                format!("noted on {cases}{}: {text}", at_step(*step))
            }
            Change::Observe { step, observation, .. } => match &observation.needs_person {
                Some(reason) => format!("left step {step} of {cases} to a person: {reason}"),
                None => {
                    format!(
                        "observed step {step} of {cases}{}",
                        saying(observation.observed.as_deref())
                    )
                }
            },
            Change::Attach { step, evidence, .. } => {
                format!("attached {} to {cases}{}", evidence.name, at_step(*step))
            }
            Change::Detach { .. } => format!("removed evidence from {cases}"),
            Change::LinkBug { reference, .. } => format!("linked {reference} to {cases}"),
            Change::Assign { to: Some(to), .. } => format!("assigned {cases} to {to}"),
            Change::Assign { to: None, .. } => format!("unassigned {cases}"),
            Change::Undo { .. } => self.describe_undo(event),
        }
    }

    fn describe_verdict(&self, recording: &Recording) -> String {
        let outcome = recording.outcome.name();
        let counted = format!("{outcome} {}", self.list(&recording.targets));
        let proposed = format!("proposed {} as {outcome}", self.list(&recording.proposals));
        let action = if recording.proposals.is_empty() {
            counted
        } else if recording.targets.is_empty() {
            proposed
        } else {
            format!("{counted} and {proposed}")
        };

        let step = recording.step.filter(|_| recording.outcome != Outcome::Passed);
        format!("{action}{}{}", at_step(step), saying(recording.note.as_deref()))
    }

    fn describe_undo(&self, undo: &RunEvent) -> String {
        let first = undo
            .supersedes
            .iter()
            .filter_map(|id| self.event(*id))
            .filter(|undone| !matches!(undone.body, Change::Undo { .. }))
            .min_by_key(|undone| undone.order());
        format!("undid “{}”", first.map(|first| self.describe(first)).unwrap_or_default())
    }

    fn list(&self, targets: &[AttemptRef]) -> String {
        if targets.len() > 3 {
            return text::counted(targets.len(), "case");
        }
        targets.iter().map(|target| self.name_of(target.entry)).collect::<Vec<_>>().join(", ")
    }
}

fn at_step(step: Option<usize>) -> String {
    step.map(|step| format!(" at step {step}")).unwrap_or_default()
}

fn saying(text: Option<&str>) -> String {
    text.map(|text| format!(": {text}")).unwrap_or_default()
}
