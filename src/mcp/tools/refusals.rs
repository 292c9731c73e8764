//! A refused call's reply says, in the tools' own terms, what to do next.

use serde::Serialize;

use super::shapes::Action;
use crate::base::error::{Code, Error};
use crate::base::project::tool_groups::Group;
use crate::base::workspace::Workspace;
use crate::manual::pairing::Agent;
use crate::manual::runs::{RunStatus, lookup};

#[derive(Serialize)]
#[serde(untagged)]
pub enum Refusal {
    Plain {
        error: Error,
    },
    /// The `run` group answers in SPECTRA's envelope.
    InRun {
        data: (),
        error: Error,
        #[serde(skip_serializing_if = "Option::is_none")]
        current_run_status: Option<RunStatus>,
        #[serde(skip_serializing_if = "Option::is_none")]
        next_expected_action: Option<Action>,
    },
}

impl Refusal {
    pub fn of(
        ws: &Workspace,
        groups: &[Group],
        error: Error,
        run_id: Option<String>,
        handle: Option<String>,
    ) -> Self {
        if groups != [Group::Run] {
            return Self::Plain { error };
        }

        let run = match handle {
            Some(handle) => lookup::of_handle(ws, &handle),
            None => lookup::resolve(ws, run_id.as_deref()),
        };
        let current_run_status = run.ok().map(|run| run.status);
        let next_expected_action = match (error.code, current_run_status) {
            (Code::NoActiveRun | Code::NoActiveRuns, _) => Some(Action::StartExecutionRun),
            (Code::InvalidTransition, Some(RunStatus::Paused)) => Some(Action::ResumeExecutionRun),
            (Code::TestsPending | Code::NoTestInProgress | Code::TestNotInProgress, Some(_)) => {
                Some(Action::GetTestCaseDetails)
            }
            _ => None,
        };
        Self::InRun { data: (), error, current_run_status, next_expected_action }
    }
}

/// Features do not know the tools' arguments, so the one that would have helped is named here.
pub fn with_advice(error: Error, agent: &Agent, handle: Option<&str>) -> Error {
    let lacks_case = matches!(
        error.code,
        Code::NoTestInProgress
            | Code::NoTestFound
            | Code::TestNotInProgress
            | Code::MultipleTestsInProgress
    );
    if !lacks_case || handle.is_some() {
        return error;
    }
    let advice = match agent.actor().agent_id {
        Some(_) => "; to name a case, pass test_handle; get_test_case_details gives one",
        None => "; pass test_handle or agent_id",
    };
    error.code.error(error.message + advice)
}
