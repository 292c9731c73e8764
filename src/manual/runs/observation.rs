//! What was done and seen in one step. Part of the stored format.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::attempt::{Attachment, Attempt};
use crate::base::actor::{Actor, ActorKind};
use crate::base::hash::ContentHash;
use crate::base::store::journal::EventId;

/// The step's picture is not in here, but attached to the step like any other evidence.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Observation {
    /// What the actor says that they saw.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed: Option<String>,
    /// What was done in the browser, in plain words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub actions: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<CheckResult>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<PageError>,
    /// The page's path after the step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// Why a replay left this step to a person.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs_person: Option<String>,
    /// Names the part of a recording that was made in this step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recording: Option<ContentHash>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CheckResult {
    pub text: String,
    pub holds: bool,
    /// It was true before the step too, so it does not show that the step did anything.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub held_before: bool,
    /// What the page had instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub found: Option<String>,
}

/// An error in the browser's console, or a request that failed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PageError {
    pub text: String,
    /// The case's last pass did not have it.
    pub is_new: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Observed {
    pub event: EventId,
    pub actor: Actor,
    pub at: Timestamp,
    pub step: usize,
    pub observation: Observation,
}

impl Observation {
    pub(super) fn words_mut(&mut self) -> Vec<&mut String> {
        let mut words = Vec::from_iter(&mut self.observed);
        words.extend(&mut self.actions);
        for check in &mut self.checks {
            words.push(&mut check.text);
            words.extend(&mut check.found);
        }
        words.extend(self.errors.iter_mut().map(|error| &mut error.text));
        words.extend(&mut self.address);
        words.extend(&mut self.needs_person);
        words
    }
}

impl Attempt {
    /// The newest observation of a step.
    pub fn observation(&self, step: usize) -> Option<&Observed> {
        self.observations.iter().rfind(|observed| observed.step == step)
    }

    /// The newest image that is attached to a step.
    pub fn picture(&self, step: usize) -> Option<&Attachment> {
        self.attachments.iter().rfind(|attached| {
            attached.step == Some(step) && attached.evidence.media_type.starts_with("image/")
        })
    }

    /// Where the last replay stopped and why, until somebody has done that step or the case.
    pub fn step_for_a_person(&self) -> Option<(usize, &str)> {
        let last = self.observations.iter().rfind(|seen| seen.actor.kind == ActorKind::Runner)?;
        let reason = last.observation.needs_person.as_deref()?;
        let result = self.steps.get(&last.step);
        let is_done = result.is_some_and(|result| result.actor.kind != ActorKind::Runner);
        (!is_done && self.verdict().is_none()).then_some((last.step, reason))
    }
}
