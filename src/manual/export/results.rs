//! A run's results as a table with a row for each case, data row and configuration.

use super::Table;
use crate::manual::runs::{Attempt, Run};
use crate::services::formats::markdown;

const COLUMNS: [&str; 21] = [
    "Suite",
    "ID",
    "Row",
    "Configuration",
    "Title",
    "Priority",
    "Status",
    "Review",
    "By",
    "At",
    "Seconds",
    "Attempts",
    "Failed Step",
    "Blocked By",
    "Notes",
    "Bugs",
    "Evidence",
    "Assignee",
    "Environment",
    "Build",
    "Run",
];

fn shown(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub fn results(run: &Run) -> Table {
    let mut table = Table::new(&COLUMNS);
    for id in run.ids() {
        let entry = run.entry(id);
        let state = run.state(id);
        let attempt = &state.latest;
        let verdict = state.latest.verdict();
        let values: [String; COLUMNS.len()] = [
            entry.key.suite.clone(),
            entry.key.id.clone(),
            shown(entry.row),
            shown(entry.configuration.as_ref()),
            entry.title.clone(),
            entry.priority.name().into(),
            state.status().name().into(),
            review(attempt),
            shown(verdict.map(|verdict| &verdict.actor)),
            shown(verdict.map(|verdict| verdict.at)),
            shown(verdict.and_then(|verdict| verdict.duration_ms).map(|ms| (ms + 500) / 1000)),
            state.attempt_count().to_string(),
            shown(attempt.failed_step()),
            shown(state.blocked_by().map(|root| run.name_of(root))),
            markdown::join(attempt.notes.iter().map(|note| &note.text)),
            markdown::join(state.attempts().flat_map(|attempt| &attempt.bugs)),
            markdown::join(attempt.attachments.iter().map(|file| &file.evidence.name)),
            shown(state.assignee.as_ref()),
            shown(run.plan.environment.as_ref()),
            shown(run.plan.build.as_ref()),
            run.id.to_string(),
        ];
        table.push(COLUMNS.into_iter().zip(values));
    }
    table
}

/// Says who has confirmed or disputed the verdict, with a line for each.
fn review(attempt: &Attempt) -> String {
    let mut lines = Vec::new();
    if let Some(verdict) = attempt.verdict() {
        if verdict.is_unconfirmed() {
            lines.push("an agent's, unconfirmed".to_owned());
        }
        if let Some(by) = &verdict.confirmed_by {
            lines.push(format!("confirmed by {by}"));
        }
    }
    if let Some(proposal) = attempt.proposal() {
        lines.push(format!("{} proposes {}", proposal.actor, proposal.outcome.name()));
    }
    if let Some(rival) = attempt.rival() {
        lines.push(format!("in conflict: {} by {}", rival.outcome.name(), rival.actor));
    }
    markdown::join(lines.iter())
}
