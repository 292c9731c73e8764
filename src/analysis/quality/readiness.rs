//! The gate's decision as a checklist, with what else a person would ask before a release.

use serde::Serialize;

use super::gate::{self, Decision, Gate, Judged, Request, Status};
use super::{Given, first_few, policy};
use crate::automated::results::{Build, Origin};
use crate::base::error::Result;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::pairing;
use crate::manual::runs::history;
use crate::services::jobs;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Verdict {
    Go,
    /// It passes only by a person's waivers.
    ConditionalGo,
    Escalate,
    NoGo,
}

pub struct Readiness {
    pub gate: Gate,
    /// The checks of a policy, which can only add to the gate's demands.
    pub policy: Vec<Judged>,
    /// What is unfinished, and violates no rule.
    pub loose_ends: Vec<String>,
}

impl Readiness {
    /// It takes no figure and no limit from the caller.
    pub fn of(ws: &Workspace, build: Build, policy: Option<&str>) -> Result<Self> {
        let policy = policy.map(|name| policy::check(ws, &build, name, Given::default()));
        Ok(Self {
            policy: policy.transpose()?.unwrap_or_default(),
            gate: gate::evaluate(ws, build, &Request::default())?,
            loose_ends: loose_ends(ws)?,
        })
    }

    pub fn checks(&self) -> impl Iterator<Item = &Judged> {
        let added = self.policy.iter().filter(|judged| !self.gate.checks.contains(judged));
        self.gate.checks.iter().chain(added)
    }

    pub fn checks_that(&self, status: Status) -> impl Iterator<Item = &Judged> {
        self.checks().filter(move |judged| judged.status == status)
    }

    fn policy_violations(&self) -> Vec<String> {
        let violated = self.policy.iter().filter(|judged| judged.status == Status::Violated);
        violated.map(|judged| judged.check.metric.label()).collect()
    }

    pub fn verdict(&self) -> Verdict {
        match self.gate.decision {
            Decision::Fail => Verdict::NoGo,
            _ if !self.policy_violations().is_empty() => Verdict::NoGo,
            Decision::Escalate => Verdict::Escalate,
            Decision::Pass if self.checks_that(Status::Waived).count() > 0 => {
                Verdict::ConditionalGo
            }
            Decision::Pass => Verdict::Go,
        }
    }

    pub fn summary(&self) -> String {
        match first_few(&self.policy_violations()) {
            Some(rules) => format!("{}; it violates the policy: {rules}", self.gate.summary()),
            None => self.gate.summary(),
        }
    }
}

fn loose_ends(ws: &Workspace) -> Result<Vec<String>> {
    let mut ends = Vec::new();
    let active = ws.store().read(history::active)?;
    let titles = Vec::from_iter(active.iter().map(|run| run.title().to_owned()));
    if let Some(titles) = first_few(&titles) {
        ends.push(format!("{} under way: {titles}", text::counted(active.len(), "run")));
    }

    let running = jobs::every(ws)?.into_iter().filter(|job| !job.state.has_ended());
    let running = Vec::from_iter(running.filter(|job| job.parent.is_none()).map(|job| job.title));
    if let Some(titles) = first_few(&running) {
        ends.push(format!(
            "{} without a result yet: {titles}",
            text::counted(running.len(), "job")
        ));
    }

    let questions = ws.store().read(pairing::open_questions)?.len();
    if questions > 0 {
        ends.push(format!(
            "{} to the tester without an answer",
            text::counted(questions, "question")
        ));
    }
    if Origin::default().completed(ws.project()).changes.is_some() {
        ends.push("the project has uncommitted changes".into());
    }
    Ok(ends)
}
