//! Whether a model or the calling agent writes the tests, and the job in which a model does.

use std::fmt::Display;

use serde::Serialize;

use super::{Goal, Kept, Survey, Writer, Written};
use crate::analysis::sandbox::Snippet;
use crate::base::actor::Actor;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::workspace::Workspace;
use crate::services::jobs::{self, JobId};
use crate::services::llm::Model;

/// The model that writes what a survey found missing. Without one, that is left to the agent.
pub fn for_survey(project: &Project, survey: &Survey) -> Option<Model> {
    Model::configured(project).filter(|_| !survey.briefs.is_empty())
}

/// The model that writes a snippet's tests, unless the caller has declined it.
pub fn for_snippet(project: &Project, is_declined: bool) -> Option<Model> {
    Model::configured(project).filter(|_| !is_declined)
}

/// Starts the job that writes a survey's tests. `answer` makes what the job leaves.
pub fn complete_survey<T: Serialize + Display>(
    ws: &Workspace,
    actor: &Actor,
    model: Model,
    goal: Goal,
    mut survey: Survey,
    answer: impl FnOnce(&Survey, &Goal, Vec<Kept>) -> T + Send + 'static,
) -> Result<JobId> {
    jobs::analyse(ws, actor, "generate tests", move |ws, job| {
        let writer = Writer { project: ws.project(), job, model: &model, goal: &goal };
        let kept = survey.complete(&writer)?;
        Ok(answer(&survey, &goal, kept))
    })
}

/// Starts the job that writes a snippet's tests. `answer` gets the file that was kept, and notes.
pub fn test_snippet<T: Serialize + Display>(
    ws: &Workspace,
    actor: &Actor,
    model: Model,
    goal: Goal,
    snippet: Snippet,
    answer: impl FnOnce(Option<Kept>, Vec<String>) -> T + Send + 'static,
) -> Result<JobId> {
    jobs::analyse(ws, actor, "generate tests for a snippet", move |ws, job| {
        let writer = Writer { project: ws.project(), job, model: &model, goal: &goal };
        let mut written = Written::default();
        let ending = writer.for_snippet(snippet, &mut written);
        let Written { mut kept, notes, .. } = written.settled(ending)?;
        Ok(answer(kept.pop(), notes))
    })
}
