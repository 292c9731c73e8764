//! The parts that several tools' arguments and replies share, as SPECTRA names them.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::actor::Actor;
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::manual::cases::{Priority, Section};
use crate::manual::pairing::Manner;
use crate::manual::runs::history::RunSummary;
use crate::manual::runs::{AttemptRef, EntryId, Outcome, Run, RunId, RunStatus, Totals, lookup};
use crate::mcp::reply::Page;
use crate::mcp::tool::Call;

/// This leaves room for the rest of a case.
const STEP_PAGE_BYTES: usize = 20_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoArgs {}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunArgs {
    pub run_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PageArgs {
    #[serde(default)]
    pub offset: usize,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    StartExecutionRun,
    GetExecutionStatus,
    GetTestCaseDetails,
    AdvanceTestCase,
    ResumeExecutionRun,
    FinalizeExecutionRun,
    #[serde(rename = "openBrowserPage")]
    OpenBrowserPage,
}

/// A successful reply of the `run` group.
#[derive(Serialize)]
pub struct Envelope<T> {
    data: T,
    error: (),
    #[serde(skip_serializing_if = "Option::is_none")]
    run_status: Option<RunStatus>,
    #[serde(skip_serializing_if = "Option::is_none")]
    progress: Option<String>,
    next_expected_action: Action,
    #[serde(skip_serializing_if = "Option::is_none")]
    instruction: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
}

impl<T> Envelope<T> {
    pub fn new(data: T) -> Self {
        Self {
            data,
            error: (),
            run_status: None,
            progress: None,
            next_expected_action: Action::StartExecutionRun,
            instruction: None,
            next_offset: None,
        }
    }

    /// Adds the run's progress, and what the agent should do about its next case.
    pub fn in_run(data: T, run: &Run, next: &Next) -> Self {
        Self {
            run_status: Some(run.status),
            progress: Some(progress(&run.totals)),
            next_expected_action: next.action,
            ..Self::new(data)
        }
    }

    pub fn then(self, next_expected_action: Action) -> Self {
        Self { next_expected_action, ..self }
    }

    pub fn paged(self, next_offset: Option<usize>) -> Self {
        Self { next_offset, ..self }
    }

    /// Adds the next action in words.
    pub fn instructed(self) -> Self {
        let instruction = match self.next_expected_action {
            Action::StartExecutionRun => "The run has ended.",
            Action::GetExecutionStatus => {
                "The cases that are left are with others or wait for the tester. Look again later."
            }
            Action::GetTestCaseDetails => "Call get_test_case_details to see the next case.",
            Action::AdvanceTestCase => "Carry out the case, then call advance_test_case.",
            Action::ResumeExecutionRun => "The run is paused, and takes no verdicts.",
            Action::FinalizeExecutionRun => "Every case has a verdict. Finalize the run.",
            Action::OpenBrowserPage => "Show the tester the HTML report.",
        };
        Self { instruction: Some(instruction), ..self }
    }
}

pub fn progress(totals: &Totals) -> String {
    format!("{}/{}", totals.done(), totals.total)
}

/// SPECTRA writes a verdict that was just given in capitals.
pub fn capitals(outcome: Outcome) -> String {
    outcome.name().to_uppercase()
}

pub fn names(run: &Run, ids: &[EntryId]) -> Vec<String> {
    ids.iter().map(|&id| run.name_of(id)).collect()
}

/// What lies ahead of the calling agent.
pub struct Next {
    pub entry: Option<EntryId>,
    action: Action,
}

impl Next {
    pub fn of(call: &Call, run: &Run) -> Result<Self> {
        let entry = call.agent.next(run, Manner::Alongside)?;
        let action = match (run.status, entry) {
            (RunStatus::Paused, _) => Action::ResumeExecutionRun,
            (RunStatus::Completed | RunStatus::Cancelled, _) => Action::StartExecutionRun,
            (_, Some(id)) if call.agent.was_last_shown(&run.handle(run.latest(id))) => {
                Action::AdvanceTestCase
            }
            (_, Some(_)) => Action::GetTestCaseDetails,
            (_, None) if run.totals.pending > 0 => Action::GetExecutionStatus,
            (_, None) => Action::FinalizeExecutionRun,
        };
        Ok(Self { entry, action })
    }

    pub fn case(&self, run: &Run) -> Option<CaseRef> {
        self.entry.map(|id| CaseRef::latest(run, id))
    }
}

#[derive(Serialize)]
pub struct CaseRef {
    test_handle: String,
    test_id: String,
    title: String,
    address: String,
}

impl CaseRef {
    pub fn new(run: &Run, target: AttemptRef) -> Self {
        let entry = run.entry(target.entry);
        Self {
            test_handle: run.handle(target),
            test_id: entry.key.id.clone(),
            title: entry.title.clone(),
            address: entry.address(),
        }
    }

    pub fn latest(run: &Run, id: EntryId) -> Self {
        Self::new(run, run.latest(id))
    }
}

#[derive(Serialize)]
struct StepText {
    number: usize,
    action: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    expected: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    recorded_by: Option<Actor>,
}

/// A case as its run keeps it.
#[derive(Serialize)]
pub struct CaseText {
    priority: Priority,
    tags: Vec<String>,
    component: Option<String>,
    preconditions: Option<String>,
    step_count: usize,
    steps: Vec<StepText>,
    expected_result: Option<String>,
    test_data: Option<String>,
    attempt: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    configuration: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    source_refs: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    other_sections: Vec<Section>,
    /// Why the tester has rejected an agent's verdict on it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    rejections: Vec<String>,
    /// It is set where more steps follow.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
}

impl CaseText {
    pub fn new(ws: &Workspace, run: &Run, target: AttemptRef, offset: usize) -> Result<Self> {
        let entry = run.entry(target.entry);
        let case = lookup::case_of(ws, entry)?;
        let steps = case.steps.into_iter().zip(1..).skip(offset).map(|(step, number)| {
            let done = run.attempt(target).and_then(|attempt| attempt.steps.get(&number));
            let (result, recorded_by) = done.map(|done| (done.outcome, done.actor.clone())).unzip();
            StepText { number, action: step.action, expected: step.expected, result, recorded_by }
        });
        let steps = Page::within(STEP_PAGE_BYTES, steps, offset, None);
        Ok(Self {
            priority: case.priority,
            tags: case.tags,
            component: case.component,
            preconditions: case.preconditions,
            step_count: entry.step_count,
            steps: steps.items,
            expected_result: case.expected_result,
            test_data: case.test_data,
            attempt: target.attempt,
            description: case.description,
            configuration: entry.configuration.clone(),
            source_refs: case.source_refs,
            other_sections: case.other_sections,
            rejections: run
                .state(target.entry)
                .attempts()
                .flat_map(|attempt| attempt.rejection_reasons())
                .map(String::from)
                .collect(),
            next_offset: steps.next_offset,
        })
    }
}

#[derive(Serialize)]
pub struct FullCase {
    #[serde(flatten)]
    case: CaseRef,
    #[serde(flatten)]
    text: CaseText,
}

impl FullCase {
    pub fn new(ws: &Workspace, run: &Run, target: AttemptRef, offset: usize) -> Result<Self> {
        Ok(Self { case: CaseRef::new(run, target), text: CaseText::new(ws, run, target, offset)? })
    }
}

#[derive(Serialize)]
pub struct Counts {
    #[serde(flatten)]
    totals: Totals,
    pass_rate: Option<f64>,
}

impl From<Totals> for Counts {
    fn from(totals: Totals) -> Self {
        Self { totals, pass_rate: totals.pass_rate() }
    }
}

#[derive(Serialize)]
pub struct RunInfo {
    run_id: RunId,
    suite: String,
    name: Option<String>,
    status: RunStatus,
    started_at: Timestamp,
    /// The user who owns the run. `actor` is whoever started it for them.
    started_by: String,
    actor: Actor,
    environment: Option<String>,
    build: Option<String>,
    completed_at: Option<Timestamp>,
    summary: Counts,
}

impl From<RunSummary> for RunInfo {
    fn from(run: RunSummary) -> Self {
        Self {
            run_id: run.id,
            suite: run.label,
            name: run.name,
            status: run.status,
            started_at: run.started_at,
            started_by: run.owner,
            actor: run.started_by,
            environment: run.environment,
            build: run.build,
            completed_at: run.ended_at,
            summary: run.totals.into(),
        }
    }
}
