//! A run's results as a table with a row for each case, data row and configuration.

use super::Table;
use crate::markdown;
use crate::runs::Run;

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
        let review = [
            verdict
                .filter(|verdict| verdict.is_unconfirmed())
                .map(|_| "an agent's, unconfirmed".into()),
            verdict
                .and_then(|verdict| verdict.confirmed_by.as_ref())
                .map(|by| format!("confirmed by {by}")),
            attempt
                .proposal()
                .map(|proposal| format!("{} proposes {}", proposal.actor, proposal.outcome.name())),
            attempt
                .rival()
                .map(|rival| format!("in conflict: {} by {}", rival.outcome.name(), rival.actor)),
        ];
        let values: [String; COLUMNS.len()] = [
            entry.key.suite.clone(),
            entry.key.id.clone(),
            shown(entry.row),
            shown(entry.configuration.as_ref()),
            entry.title.clone(),
            entry.priority.name().into(),
            state.status().name().into(),
            markdown::join(review.iter().flatten()),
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
