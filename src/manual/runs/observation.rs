//! What was done and seen in one step. Part of the stored format.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::attempt::{Attachment, Attempt, Verdict};
use super::change::{Choice, Outcome};
use super::state::Run;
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

impl CheckResult {
    pub fn told(&self) -> String {
        match &self.found {
            _ if self.holds && self.held_before => format!("✓ {}, as before the step", self.text),
            _ if self.holds => format!("✓ {}", self.text),
            Some(found) => format!("✗ {}; found: {found}", self.text),
            None => format!("✗ {}", self.text),
        }
    }
}

impl Observation {
    /// Everything that a reader is told, each with its label. Errors that the last pass had too
    /// are left out.
    pub fn lines(&self) -> Vec<(&'static str, String)> {
        let mut lines = Vec::from_iter(self.actions.iter().map(|action| ("did", action.clone())));
        lines.extend(self.observed.clone().map(|observed| ("saw", observed)));
        lines.extend(self.checks.iter().map(|check| ("check", check.told())));
        lines.extend(
            self.errors
                .iter()
                .filter(|error| error.is_new)
                .map(|error| ("error", error.text.clone())),
        );
        lines
    }

    pub fn words_mut(&mut self) -> Vec<&mut String> {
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

    /// Whether the actor has said what they observed, or attached anything, since a verdict of
    /// theirs was last put aside.
    pub fn has_evidence_by(&self, actor: &Actor) -> bool {
        let is_same = |other: &Actor| other.kind == actor.kind && other.name == actor.name;
        let put_aside = self
            .verdicts
            .iter()
            .filter(|verdict| is_same(&verdict.actor) && verdict.overruled_by.is_some());
        let since = put_aside.map(|verdict| verdict.at).max();
        let counts = |by: &Actor, at: Timestamp| is_same(by) && Some(at) > since;
        self.attachments.iter().any(|file| counts(&file.actor, file.at))
            || self
                .observations
                .iter()
                .any(|seen| counts(&seen.actor, seen.at) && !seen.observation.lines().is_empty())
    }

    /// The checks that failed for an agent, which then did the step again without them.
    pub fn dropped_checks(&self) -> Vec<(usize, &CheckResult)> {
        let mut dropped = Vec::new();
        for seen in self.observations.iter().filter(|seen| seen.actor.is_agent()) {
            let newest = self.observation(seen.step).filter(|newest| newest.actor == seen.actor);
            let Some(kept) = newest.map(|newest| &newest.observation.checks) else { continue };
            let is_dropped = |check: &&CheckResult| {
                !check.holds && kept.iter().all(|other| other.text != check.text)
            };
            let checks = seen.observation.checks.iter().filter(is_dropped);
            dropped.extend(checks.map(|check| (seen.step, check)));
        }
        dropped.dedup();
        dropped
    }

    /// Whether a failed check has given way to nothing that shows that its step worked.
    pub fn has_evaded_check(&self) -> bool {
        self.dropped_checks().iter().any(|(step, _)| {
            let newest = self.observation(*step).into_iter();
            newest.flat_map(|seen| &seen.observation.checks).all(|check| check.held_before)
        })
    }

    /// The first step in which an agent did something, and checked only what held before.
    pub fn step_with_idle_checks(&self) -> Option<usize> {
        let newest = self.observations.iter().filter_map(|seen| self.observation(seen.step));
        let is_idle = |Observed { actor, observation, .. }: &&Observed| {
            actor.is_agent()
                && !observation.actions.is_empty()
                && !observation.checks.is_empty()
                && observation.checks.iter().all(|check| check.held_before)
        };
        newest.filter(is_idle).map(|seen| seen.step).next()
    }

    /// Whether what waits for review is an agent's pass without evidence, or with checks that
    /// show nothing.
    pub fn is_unproven_pass(&self) -> bool {
        let is_unproven = |verdict: &Verdict| {
            verdict.is_unconfirmed()
                && verdict.outcome == Outcome::Passed
                && (!self.has_evidence_by(&verdict.actor)
                    || self.has_evaded_check()
                    || self.step_with_idle_checks().is_some())
        };
        self.under_review().is_some_and(is_unproven)
    }

    /// What people have written after overruling an agent here.
    pub fn rejection_reasons(&self) -> impl Iterator<Item = &str> {
        let follows_overruling = |note: &&super::attempt::Note| {
            let mut verdicts = self.verdicts.iter().filter(|verdict| verdict.actor.is_agent());
            verdicts.any(|verdict| {
                verdict.overruled_by.as_ref() == Some(&note.actor) && verdict.at <= note.at
            })
        };
        self.notes.iter().filter(follows_overruling).map(|note| note.text.as_str())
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

impl Run {
    /// A pass without evidence is not confirmed among many. Returns how many there were.
    pub fn leave_out_unproven(&self, choices: &mut Vec<Choice>) -> usize {
        let all = choices.len();
        choices
            .retain(|choice| !self.attempt(choice.target).is_some_and(Attempt::is_unproven_pass));
        all - choices.len()
    }
}
