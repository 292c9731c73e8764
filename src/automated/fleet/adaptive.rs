//! The choices that the fleet learns to make, and how their outcomes are rewarded.

use std::time::{Duration, Instant};

use super::graph::GraphObserver;
use super::request::Prepared;
use super::{Details, Lane, Policy, StepState, Strategy};
use crate::automated::results::TestResult;
use crate::base::error::Result;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::services::jobs::Job;
use crate::services::knowledge::practice::Choice;

pub const POLICIES: [Policy; 3] = [Policy::LongestFirst, Policy::WorkStealing, Policy::RoundRobin];
pub const STRATEGIES: [Strategy; 2] = [Strategy::Parallel, Strategy::Sequential];
/// A task of this length has the reward 0.5.
const MIDDLING_SECONDS: f64 = 60.0;

/// `title` names the selection of tests.
pub fn of_policy(title: &str, prepared: &Prepared) -> Choice {
    let size = prepared.request.batch_size.map(|size| format!(", batches of {size}"));
    let state = format!("{title}, {} workers{}", prepared.workers, size.unwrap_or_default());
    Choice { task_type: "scheduling", state }
}

/// The share of the workers' time that went into tests. Both come from the one run, so a slower
/// machine or a grown suite does not count against a policy.
pub fn efficiency(tests: &[TestResult], lanes: &[Lane], workers: usize, time: Duration) -> f64 {
    let timed =
        tests.iter().flat_map(TestResult::attempts).filter_map(|attempt| attempt.duration_ms);
    let busy = || lanes.iter().map(|lane| lane.duration_ms as f64).sum();
    let work = timed.reduce(|a, b| a + b).filter(|ms| *ms > 0.0).unwrap_or_else(busy);
    (work / (workers as f64 * text::millis(time).max(1) as f64)).min(1.0)
}

pub fn of_strategy(recipe: &str) -> Choice {
    Choice { task_type: "orchestration", state: recipe.into() }
}

/// Rewards a task's strategy by the clock alone: steps that slow each other down still look busy.
pub struct Stopwatch {
    pub choice: Choice,
    pub strategy: Strategy,
    pub began: Instant,
}

impl GraphObserver for Stopwatch {
    fn ended(&mut self, ws: &Workspace, job: &Job, details: &Details) -> Result<()> {
        let count = |state| details.steps.iter().filter(|step| step.state == state).count();
        // A task that was cut short was quick for another reason, and one step leaves no choice.
        if job.is_cancelled()
            || details.timed_out
            || count(StepState::Failed) > 0
            || count(StepState::Passed) < 2
        {
            return Ok(());
        }
        let time = self.began.elapsed();
        let reward = MIDDLING_SECONDS / (MIDDLING_SECONDS + time.as_secs_f64());
        self.choice.reward(ws, &self.strategy, reward, text::millis(time))
    }
}
