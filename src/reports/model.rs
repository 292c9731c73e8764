//! A run as every format tells it. The field names are public: they reach the JSON report.

use jiff::Timestamp;
use rusqlite::Connection;
use serde::Serialize;

use super::overview::Overview;
use crate::base::actor::Actor;
use crate::base::blobs::{self, Evidence};
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::project::secrets::Secrets;
use crate::base::workspace::Workspace;
use crate::manual::cases::{Case, Priority, Section};
use crate::manual::runs::{
    Attempt, AttemptRef, EntryId, Observation, Outcome, Run, Status, Verdict, snapshots,
};

pub struct Report {
    pub overview: Overview,
    /// In plan order.
    pub cases: Vec<CaseReport>,
}

impl Report {
    pub fn of(ws: &Workspace, run: &Run) -> Result<Self> {
        let secrets = Secrets::of(ws.project());
        let run = &run.masked(&secrets)?;
        let cases: Vec<_> = ws.store().read(|db| {
            run.ids().map(|id| CaseReport::of(ws, db, &secrets, run, id)).collect::<Result<_>>()
        })?;
        Ok(Self { overview: Overview::of(run, &cases), cases })
    }

    /// What a reader must see comes first.
    pub fn failures_first(&self) -> Vec<&CaseReport> {
        let mut cases: Vec<_> = self.cases.iter().collect();
        cases.sort_by_key(|case| match case.latest.status {
            Status::Failed => 0,
            _ if case.latest.proposal.is_some() => 1,
            Status::Blocked => 2,
            Status::Pending | Status::InProgress => 3,
            Status::Skipped => 4,
            Status::Passed => 5,
        });
        cases
    }
}

#[derive(Serialize)]
pub struct CaseReport {
    pub about: About,
    /// Oldest first.
    pub earlier: Vec<AttemptReport>,
    pub latest: AttemptReport,
}

/// The case as the run saw it.
#[derive(Serialize)]
pub struct About {
    pub test_id: String,
    pub title: String,
    pub suite: String,
    pub address: String,
    /// The shortest address that is safe in this run.
    pub name: String,
    #[serde(serialize_with = "capitalized")]
    pub priority: Priority,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub data: Vec<DataValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub configuration: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<String>,
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub about_steps: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preconditions: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_result: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_data: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub component: Option<String>,
    pub tags: Vec<String>,
    pub criteria: Vec<String>,
    pub source_refs: Vec<String>,
}

fn capitalized<S: serde::Serializer>(priority: &Priority, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(match priority {
        Priority::High => "High",
        Priority::Medium => "Medium",
        Priority::Low => "Low",
    })
}

#[derive(Serialize)]
pub struct DataValue {
    pub name: String,
    pub value: String,
}

#[derive(Serialize)]
pub struct AttemptReport {
    pub attempt: usize,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    pub verdict: Option<Decision>,
    pub is_unconfirmed: bool,
    /// An agent's verdict that counts for nothing until a person accepts it.
    pub proposal: Option<Decision>,
    /// A verdict from another machine that disagrees with `verdict`.
    pub conflict: Option<Decision>,
    pub overruled: Vec<Decision>,
    /// Whatever puts the result in doubt, in words.
    pub caveats: Vec<String>,
    pub held_by: Option<Dependency>,
    /// It was made on the case's text as edited since the attempt before.
    pub has_edited_text: bool,
    #[serde(skip)]
    expected_result: Option<String>,
    pub failed_step: Option<usize>,
    pub step_results: Vec<StepReport>,
    /// Notes and evidence, oldest first.
    pub log: Vec<LogItem>,
    pub bugs: Vec<String>,
}

/// The case at the root of a chain of dependencies that has not passed.
#[derive(Serialize)]
pub struct Dependency {
    pub test_id: String,
    pub name: String,
}

#[derive(Serialize)]
pub struct Decision {
    pub outcome: Outcome,
    pub by: Actor,
    pub at: Timestamp,
    pub confirmed_by: Option<Actor>,
    pub overruled_by: Option<Actor>,
    /// All of the above but the time: `passed by bot (agent), confirmed by Ann`.
    pub text: String,
}

#[derive(Serialize)]
pub struct StepReport {
    pub number: usize,
    pub action: String,
    pub expected: Option<String>,
    pub shared: Option<String>,
    pub outcome: Option<Outcome>,
    pub by: Option<Actor>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observation: Option<Observation>,
    /// The observation in words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub proof: Vec<String>,
}

/// A note, or evidence with its caption.
#[derive(Serialize)]
pub struct LogItem {
    pub at: Timestamp,
    /// Since the run started, without pauses.
    pub elapsed_ms: u64,
    pub by: Actor,
    pub step: Option<usize>,
    pub text: Option<String>,
    pub evidence: Option<EvidenceReport>,
}

#[derive(Serialize)]
pub struct EvidenceReport {
    #[serde(flatten)]
    pub file: Evidence,
    /// From the project's root.
    pub path: String,
}

impl CaseReport {
    pub fn of(
        ws: &Workspace,
        db: &Connection,
        secrets: &Secrets,
        run: &Run,
        id: EntryId,
    ) -> Result<Self> {
        let entry = run.entry(id);
        let state = run.state(id);
        let text_in = |target| secrets.hide_in(snapshots::case(db, &run.entry_in(target))?);
        let mut earlier = Vec::new();
        for (past, attempt) in state.earlier.iter().zip(1..) {
            let target = AttemptRef { entry: id, attempt };
            earlier.push(AttemptReport::of(ws.project(), run, target, past, &text_in(target)?));
        }
        let case: Case = text_in(run.latest(id))?;
        let latest = AttemptReport::of(ws.project(), run, run.latest(id), &state.latest, &case);
        let about_steps =
            case.other_sections.into_iter().find(|section| section.heading == Section::ABOUT_STEPS);
        let cells = case.data.into_iter().flat_map(|table| {
            table.columns.into_iter().zip(table.rows.into_iter().next().unwrap_or_default())
        });
        let about = About {
            test_id: entry.key.id.clone(),
            title: entry.title.clone(),
            suite: entry.key.suite.clone(),
            address: entry.address(),
            name: run.name_of(id),
            priority: entry.priority,
            row: entry.row,
            data: cells.map(|(name, value)| DataValue { name, value }).collect(),
            configuration: entry.configuration.clone(),
            assignee: state.assignee.clone(),
            path: case.path,
            description: case.description,
            about_steps: about_steps.map(|section| section.text),
            preconditions: case.preconditions,
            expected_result: case.expected_result,
            test_data: case.test_data,
            component: case.component,
            tags: case.tags,
            criteria: case.criteria,
            source_refs: case.source_refs,
        };
        Ok(Self { about, earlier, latest })
    }

    /// Oldest first.
    pub fn attempts(&self) -> impl Iterator<Item = &AttemptReport> + Clone {
        self.earlier.iter().chain([&self.latest])
    }
}

impl AttemptReport {
    fn of(project: &Project, run: &Run, this: AttemptRef, attempt: &Attempt, case: &Case) -> Self {
        let state = Some(run.state(this.entry)).filter(|_| this == run.latest(this.entry));
        let verdict = attempt.verdict();
        let status = state.map(|state| state.status()).or(attempt.outcome().map(Status::from));
        let steps = case.steps.iter().zip(1..).map(|(step, number)| StepReport {
            number,
            action: step.action.clone(),
            expected: step.expected.clone(),
            shared: step.shared.clone(),
            outcome: attempt.steps.get(&number).map(|result| result.outcome),
            by: attempt.steps.get(&number).map(|result| result.actor.clone()),
            observation: attempt.observation(number).map(|seen| seen.observation.clone()),
            proof: attempt
                .observation(number)
                .map(|seen| proof(&seen.observation))
                .unwrap_or_default(),
        });
        let overruled = attempt.verdicts.iter().filter(|verdict| verdict.overruled_by.is_some());
        Self {
            attempt: this.attempt,
            status: status.unwrap_or(Status::Pending),
            duration_ms: verdict.and_then(|verdict| verdict.duration_ms),
            verdict: verdict.map(Decision::from),
            is_unconfirmed: verdict.is_some_and(Verdict::is_unconfirmed),
            proposal: attempt.proposal().map(Decision::from),
            conflict: attempt.rival().map(Decision::from),
            overruled: overruled.map(Decision::from).collect(),
            caveats: caveats(attempt),
            held_by: state.and_then(|state| state.blocked_by()).map(|root| Dependency {
                test_id: run.entry(root).key.id.clone(),
                name: run.name_of(root),
            }),
            has_edited_text: attempt.revision().is_some(),
            expected_result: case.expected_result.clone(),
            failed_step: attempt.failed_step(),
            step_results: steps.collect(),
            log: log(project, run, attempt),
            bugs: attempt.bugs.clone(),
        }
    }

    /// `failed by Ann`, or why there is no verdict.
    pub fn result(&self) -> String {
        match (&self.verdict, &self.held_by) {
            (Some(verdict), _) => verdict.text.clone(),
            (None, Some(root)) => format!("blocked, because {} has not passed", root.name),
            (None, None) => "no verdict".into(),
        }
    }

    pub fn failing_step(&self) -> Option<&StepReport> {
        self.step_results.iter().find(|step| Some(step.number) == self.failed_step)
    }

    /// What the failing step expects if it says so, else what the case does.
    pub fn expected(&self) -> Option<&String> {
        self.failing_step()
            .and_then(|step| step.expected.as_ref())
            .or(self.expected_result.as_ref())
    }

    pub fn notes(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.log
            .iter()
            .filter(|item| item.evidence.is_none())
            .filter_map(|item| item.text.as_deref())
    }

    pub fn evidence(&self) -> impl Iterator<Item = &EvidenceReport> + Clone {
        self.log.iter().filter_map(|item| item.evidence.as_ref())
    }
}

impl LogItem {
    /// `Ann, at step 2`.
    pub fn origin(&self) -> String {
        let step = self.step.map(|step| format!(", at step {step}")).unwrap_or_default();
        format!("{}{step}", self.by)
    }
}

impl From<&Verdict> for Decision {
    fn from(verdict: &Verdict) -> Self {
        let Verdict { outcome, actor, at, confirmed_by, overruled_by, .. } = verdict.clone();
        let proposed = if verdict.is_proposal { "proposed as " } else { "" };
        let mut text = format!("{proposed}{} by {actor}", outcome.name());
        text.extend(confirmed_by.iter().map(|person| format!(", confirmed by {person}")));
        text.extend(overruled_by.iter().map(|person| format!(", overruled by {person}")));
        Self { outcome, by: actor, at, confirmed_by, overruled_by, text }
    }
}

fn proof(observation: &Observation) -> Vec<String> {
    let line = |(label, text): (&str, String)| {
        format!("{}{}: {text}", label[..1].to_uppercase(), &label[1..])
    };
    observation.lines().into_iter().map(line).collect()
}

fn caveats(attempt: &Attempt) -> Vec<String> {
    let told = |verdict| Decision::from(verdict).text;
    let unconfirmed = attempt.verdict().filter(|verdict| verdict.is_unconfirmed());
    let caveats = [
        unconfirmed.map(|_| "Unconfirmed: no person has confirmed this agent's verdict.".into()),
        attempt
            .is_unproven_pass()
            .then(|| "No evidence: the agent has not said what it observed.".into()),
        attempt
            .step_for_a_person()
            .map(|(step, why)| format!("The replay stopped at step {step}: {why}.")),
        attempt
            .proposal()
            .map(|verdict| format!("Proposal: {}; it counts once accepted.", told(verdict))),
        attempt
            .rival()
            .map(|verdict| format!("Conflict: also {}; a person must settle it.", told(verdict))),
    ];
    caveats.into_iter().flatten().collect()
}

fn log(project: &Project, run: &Run, attempt: &Attempt) -> Vec<LogItem> {
    let item = |at, by: &Actor, step, text, evidence| {
        let elapsed_ms = run.active_between(run.started_at, at).as_millis() as u64;
        LogItem { at, elapsed_ms, by: by.clone(), step, text, evidence }
    };
    let notes = attempt.notes.iter();
    let notes =
        notes.map(|note| item(note.at, &note.actor, note.step, Some(note.text.clone()), None));
    let files = attempt.attachments.iter().map(|attached| {
        let file = attached.evidence.clone();
        let path = blobs::path(project, &file);
        let caption = file.caption.clone();
        let evidence = EvidenceReport { path: project.relative(&path), file };
        item(attached.at, &attached.actor, attached.step, caption, Some(evidence))
    });
    let mut log: Vec<_> = notes.chain(files).collect();
    log.sort_by_key(|item| item.at);
    log
}
