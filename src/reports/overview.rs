//! What a report says about the run as a whole.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::local_time;
use super::model::{About, CaseReport};
use crate::base::actor::Actor;
use crate::base::store::journal;
use crate::base::text;
use crate::manual::cases::suites;
use crate::manual::runs::{Change, Charter, Plan, Run, RunId, RunStatus, Status, Totals};

#[derive(Serialize)]
pub struct Overview {
    pub run_id: RunId,
    /// What the run covers, as SPECTRA labels it.
    pub suite: String,
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
    pub build: Option<String>,
    pub configurations: Vec<String>,
    pub rerun_of: Option<RunId>,
    pub charter: Option<Charter>,
    pub status: RunStatus,
    pub cancel_reason: Option<String>,
    pub started_at: Timestamp,
    pub completed_at: Option<Timestamp>,
    pub generated_at: Timestamp,
    /// Without pauses.
    pub active_ms: u64,
    pub executed_by: String,
    pub started_by: Actor,
    pub summary: Summary,
    pub breakdowns: Vec<Breakdown>,
    pub bugs: Vec<Bug>,
    #[serde(skip)]
    pub plan: std::sync::Arc<Plan>,
}

#[derive(Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub totals: Totals,
    pub pass_rate: Option<f64>,
}

/// The latest attempts, grouped by one of their properties.
#[derive(Serialize)]
pub struct Breakdown {
    pub by: &'static str,
    pub groups: Vec<Group>,
}

#[derive(Default, Serialize)]
pub struct Group {
    pub name: String,
    pub total: usize,
    pub passed: usize,
    pub failed: usize,
    pub blocked: usize,
    pub skipped: usize,
    pub pending: usize,
}

#[derive(Serialize)]
pub struct Bug {
    pub reference: String,
    pub cases: Vec<String>,
}

impl Overview {
    pub fn of(run: &Run, cases: &[CaseReport]) -> Self {
        let plan = &run.plan;
        let now = journal::now();
        // A session needs no verdict, so without one it has nothing to count.
        let has_results = plan.charter.is_none() || run.totals.done() > 0;
        let totals = if has_results { run.totals } else { Totals::default() };
        let cancel_reason = run.events().rev().find_map(|event| match &event.body {
            Change::Cancel { reason } if run.status == RunStatus::Cancelled => Some(reason.clone()),
            _ => None,
        });
        Self {
            run_id: run.id,
            suite: plan.label.clone(),
            title: run.summary().title().to_owned(),
            environment: plan.environment.clone(),
            build: plan.build.clone(),
            configurations: plan.configurations.clone(),
            rerun_of: plan.rerun_of,
            charter: plan.charter.clone(),
            status: run.status,
            cancel_reason: cancel_reason.flatten(),
            started_at: run.started_at,
            completed_at: run.ended_at,
            generated_at: now,
            active_ms: run.active_time(now).as_millis() as u64,
            executed_by: plan.owner.clone(),
            started_by: run.started_by.clone(),
            summary: Summary { totals, pass_rate: totals.pass_rate() },
            breakdowns: if plan.charter.is_some() { Vec::new() } else { breakdowns(cases) },
            bugs: bugs(cases),
            plan: plan.clone(),
        }
    }

    /// Labelled facts for the head of a page.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let minutes = self.charter.as_ref().and_then(|charter| charter.minutes);
        let time_box = minutes.map(|minutes| Duration::from_secs(u64::from(minutes) * 60));
        let facts = [
            (
                "Covers",
                (self.charter.is_none() && self.suite != self.title).then(|| self.suite.clone()),
            ),
            ("Environment", self.environment.clone()),
            ("Build", self.build.clone()),
            ("Configurations", text::non_blank(self.configurations.join(", "))),
            ("Rerun of", self.rerun_of.map(|run| run.short())),
            ("Started", Some(local_time(self.started_at))),
            ("Started by", Some(self.started_by.to_string())),
            ("Ended", self.completed_at.map(local_time)),
            ("Active time", Some(text::duration(Duration::from_millis(self.active_ms)))),
            ("Time box", time_box.map(text::duration)),
        ];
        facts.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
    }

    /// Why the totals may not be the last word.
    pub fn caveats(&self) -> Vec<String> {
        let Totals { unconfirmed, proposed, conflicts, .. } = self.summary.totals;
        let state = match (self.status, &self.cancel_reason) {
            (RunStatus::Completed, _) => None,
            (RunStatus::Cancelled, Some(reason)) => Some(format!("Cancelled: {reason}")),
            (RunStatus::Cancelled, None) => Some("This run was cancelled.".into()),
            (RunStatus::Running, _) => Some("Not final: this run is under way.".into()),
            (RunStatus::Paused, _) => Some("Not final: this run is paused.".into()),
        };
        let counted = [
            (unconfirmed, "Unconfirmed", "counted on an agent's word alone"),
            (proposed, "Proposal", "with an agent's proposal that is not counted"),
            (conflicts, "Conflict", "with verdicts that disagree, counted as failed"),
        ];
        let counted = counted.into_iter().filter(|(count, ..)| *count > 0);
        let counted =
            counted.map(|(n, mark, why)| format!("{mark}: {} {why}.", text::counted(n, "case")));
        state.into_iter().chain(counted).collect()
    }
}

/// More suites than this are added up in the folders around them.
const LISTED_SUITES: usize = 30;

fn breakdowns(cases: &[CaseReport]) -> Vec<Breakdown> {
    let shown_suites =
        suites::in_brief(cases.iter().map(|case| case.about.suite.as_str()), LISTED_SUITES);
    let shown_suite = |case: &About| {
        suites::lineage(&case.suite).rfind(|name| shown_suites.contains(name)).map(String::from)
    };
    let about = |by, name: &dyn Fn(&About) -> Option<String>| {
        Some(breakdown(by, cases, |case| name(&case.about)))
            .filter(|breakdown| breakdown.groups.len() > 1)
    };
    let recorder = |case: &CaseReport| Some(case.latest.verdict.as_ref()?.by.to_string());
    let mut by_priority = about("Priority", &|case| Some(case.priority.name().into()));
    if let Some(Breakdown { groups, .. }) = &mut by_priority {
        groups.sort_by_key(|group| crate::manual::cases::Priority::from_name(&group.name));
    }
    let all = [
        about("Suite", &shown_suite),
        about("Configuration", &|case| case.configuration.clone()),
        by_priority,
        Some(breakdown("Recorded by", cases, recorder))
            .filter(|breakdown| !breakdown.groups.is_empty()),
    ];
    all.into_iter().flatten().collect()
}

fn breakdown(
    by: &'static str,
    cases: &[CaseReport],
    name: impl Fn(&CaseReport) -> Option<String>,
) -> Breakdown {
    let mut groups = BTreeMap::<String, Group>::new();
    for (name, case) in cases.iter().filter_map(|case| Some((name(case)?, case))) {
        let group = groups.entry(name).or_default();
        group.total += 1;
        *match case.latest.status {
            Status::Passed => &mut group.passed,
            Status::Failed => &mut group.failed,
            Status::Blocked => &mut group.blocked,
            Status::Skipped => &mut group.skipped,
            Status::Pending | Status::InProgress => &mut group.pending,
        } += 1;
    }
    let groups = groups.into_iter().map(|(name, group)| Group { name, ..group });
    Breakdown { by, groups: groups.collect() }
}

fn bugs(cases: &[CaseReport]) -> Vec<Bug> {
    let mut bugs = BTreeMap::<&String, Vec<String>>::new();
    for case in cases {
        for reference in case.attempts().flat_map(|attempt| &attempt.bugs) {
            let names = bugs.entry(reference).or_default();
            if names.last() != Some(&case.about.name) {
                names.push(case.about.name.clone());
            }
        }
    }
    bugs.into_iter().map(|(reference, cases)| Bug { reference: reference.clone(), cases }).collect()
}
