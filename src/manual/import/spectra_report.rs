//! One of SPECTRA's JSON run reports, as a finished run in the history.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Deserialize;
use uuid::Uuid;

use crate::base::actor::Actor;
use crate::base::error::{Code, Result, refuse};
use crate::base::hash::ContentHash;
use crate::base::text;
use crate::manual::cases::{Case, CaseKey, Priority, Step};
use crate::manual::runs::{
    AttemptRef, Change, Entry, EntryId, EventId, Outcome, Plan, Policy, Recording, Request, Run,
    RunEvent, RunId, snapshots,
};
use crate::services::formats::markdown;

#[derive(Deserialize)]
struct Report {
    report_version: Option<u32>,
    run_id: String,
    suite: String,
    environment: Option<String>,
    started_at: String,
    completed_at: Option<String>,
    executed_by: Option<String>,
    status: Option<String>,
    results: Vec<Attempt>,
}

#[derive(Deserialize)]
struct Attempt {
    test_id: String,
    status: String,
    title: Option<String>,
    attempt: Option<u32>,
    duration_ms: Option<u64>,
    notes: Option<String>,
    blocked_by: Option<String>,
    priority: Option<String>,
    component: Option<String>,
    preconditions: Option<String>,
    expected_result: Option<String>,
    test_data: Option<String>,
    steps: Option<Vec<String>>,
    tags: Option<Vec<String>>,
    source_refs: Option<Vec<String>>,
    screenshot_paths: Option<Vec<String>>,
}

pub struct PastRun {
    pub run: Run,
    pub snapshots: Vec<String>,
}

/// SPECTRA keeps UTC, and does not always say so.
fn time(text: &str) -> Result<Timestamp> {
    let as_utc = || TimeZone::UTC.to_timestamp(text.parse().ok()?).ok();
    let exact = text.parse::<Timestamp>().ok().or_else(as_utc);
    let kept = exact.and_then(|time| Timestamp::from_millisecond(time.as_millisecond()).ok());
    kept.ok_or_else(|| Code::InvalidParams.error(format!("`{text}` is not a time")))
}

/// The same on every machine, so that runs imported twice merge as one.
fn derived_id(seed: &str) -> Uuid {
    let ContentHash(bytes) = ContentHash::of(seed);
    uuid::Builder::from_random_bytes(std::array::from_fn(|index| bytes[index])).into_uuid()
}

impl Attempt {
    fn case(&self, suite: &str) -> Case {
        let step = |action: &String| Step { action: action.clone(), ..Step::default() };
        Case {
            key: CaseKey::new(suite, &self.test_id),
            title: self.title.clone().unwrap_or_else(|| self.test_id.clone()),
            priority: self.priority.as_deref().and_then(Priority::from_name).unwrap_or_default(),
            component: self.component.clone(),
            preconditions: self.preconditions.clone(),
            steps: self.steps.iter().flatten().map(step).collect(),
            expected_result: self.expected_result.clone(),
            test_data: self.test_data.clone(),
            tags: self.tags.clone().unwrap_or_default(),
            source_refs: self.source_refs.clone().unwrap_or_default(),
            ..Case::default()
        }
    }

    fn note(&self) -> Option<String> {
        let blocker = self.blocked_by.iter().map(|id| format!("Blocked by {id}"));
        let shots =
            self.screenshot_paths.iter().flatten().map(|path| format!("Screenshot: {path}"));
        text::non_blank(markdown::join(self.notes.iter().cloned().chain(blocker).chain(shots)))
    }

    fn outcome(&self) -> Result<Option<Outcome>> {
        let is_open = ["pending", "inprogress"].contains(&&*super::vocabulary::fold(&self.status));
        (!is_open).then(|| Outcome::parse(&self.status)).transpose()
    }
}

pub fn read(json: &str) -> Result<PastRun> {
    let report: Report = serde_json::from_str(json).map_err(|cause| {
        Code::InvalidParams.error(format!("it is not one of SPECTRA's run reports: {cause}"))
    })?;
    if report.report_version.is_some() {
        refuse!(
            InvalidParams,
            "it is testdeck's own report; move runs with `run export` and `run merge`"
        );
    }
    if report.results.is_empty() {
        refuse!(InvalidParams, "the report has no results");
    }
    let mut by_case: BTreeMap<&str, Vec<&Attempt>> = BTreeMap::new();
    for attempt in &report.results {
        by_case.entry(&attempt.test_id).or_default().push(attempt);
    }

    let mut plan = Plan {
        label: report.suite.clone(),
        environment: report.environment.clone(),
        owner: report.executed_by.clone().unwrap_or("SPECTRA".into()),
        ..Plan::default()
    };
    let mut bodies = Vec::new();
    let mut changes = Vec::new();
    for (attempts, entry) in by_case.values_mut().zip((0..).map(EntryId)) {
        attempts.sort_by_key(|attempt| attempt.attempt);
        let case = attempts[0].case(&report.suite);
        let body = snapshots::encode(&case)?;
        plan.entries.push(Entry::of(&case, ContentHash::of(&body)));
        bodies.push(body);
        changes.extend(changes_of(entry, attempts)?);
    }
    changes.push(match report.status.as_deref().map(str::to_lowercase).as_deref() {
        Some("cancelled" | "abandoned") => Change::Cancel { reason: None },
        _ => Change::Finalize { force: true },
    });

    Ok(PastRun { run: fold(&report, plan, changes)?, snapshots: bodies })
}

/// Lists what a tester would have done to record these attempts at one case.
fn changes_of(entry: EntryId, attempts: &[&Attempt]) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    let mut target = AttemptRef { entry, attempt: 1 };
    let mut is_decided = false;
    for attempt in attempts {
        if is_decided {
            target.attempt += 1;
            changes.push(Change::retest(target));
        }
        let outcome = attempt.outcome()?;
        let note = attempt.note();
        is_decided = outcome.is_some();
        changes.extend(match outcome {
            Some(outcome) => Some(Change::Verdict(Recording {
                note,
                duration_ms: attempt.duration_ms,
                ..Recording::new(outcome, vec![target])
            })),
            None => note.map(|text| Change::Note { target, step: None, text, explains: None }),
        });
    }
    Ok(changes)
}

/// Starts the run, and puts the changes through its rules.
fn fold(report: &Report, plan: Plan, changes: Vec<Change>) -> Result<Run> {
    let id = RunId(report.run_id.parse().unwrap_or_else(|_| derived_id(&report.run_id)));
    let event_id = |clock: usize| EventId(derived_id(&format!("{id} {clock}")));
    let actor = Actor::cli(&plan.owner);
    let started = time(&report.started_at)?;
    let ended = report.completed_at.as_deref().map_or(Ok(started), time)?;

    let start = RunEvent {
        id: event_id(0),
        run: Some(id),
        clock: 0,
        at: started,
        actor: actor.clone(),
        supersedes: vec![],
        body: Change::Start(Arc::new(plan)),
    };
    let mut run = Run::from_events(vec![Arc::new(start)])?;
    for (change, clock) in changes.into_iter().zip(1..) {
        let request = Request { id: event_id(clock), at: ended, actor: actor.clone(), change };
        if let Some(event) = run.decide(request, &Policy::default())? {
            run.apply(Arc::new(event))?;
        }
    }
    Ok(run)
}
