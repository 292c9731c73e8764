//! Runs a graph's steps, each as soon as those before it have ended.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::graph::{Action, GateStep, Graph, GraphObserver, Step};
use super::request::Prepared;
use super::{Details, StepRecord, StepState, conclude, details, execute};
use crate::automated::results::{self, About, Outcome};
use crate::base::error::Result;
use crate::base::store::journal;
use crate::base::workspace::Workspace;
use crate::services::jobs::{self, Job, Kind, Progress, State};

const TICK: Duration = Duration::from_millis(100);

pub struct Walk<'a> {
    pub ws: &'a Workspace,
    pub job: &'a Job,
    pub graph: &'a Graph,
    pub details: Details,
    pub observer: &'a mut dyn GraphObserver,
    pub gate: GateStep,
}

impl Walk<'_> {
    fn count(&self, state: StepState) -> usize {
        self.details.steps.iter().filter(|step| step.state == state).count()
    }

    /// Also gives the state of the whole, as a step of another graph.
    pub fn run(mut self) -> Result<(State, String, StepState)> {
        let began = Instant::now();
        self.job.start()?;
        std::thread::scope(|scope| -> Result<()> {
            let (sender, ended) = mpsc::channel();
            loop {
                while let Some(index) = self.next() {
                    let job = self.begin(index)?;
                    let Self { ws, graph, gate, .. } = self;
                    let sender = sender.clone();
                    let step = &graph.steps[index];
                    scope.spawn(move || sender.send((index, perform(ws, job, step, gate))).is_ok());
                }
                self.publish()?;
                if self.count(StepState::Running) == 0 {
                    return Ok(());
                }

                let (index, result) = self.wait_for_a_step(&ended, began)?;
                self.end(index, result);
                self.observer.saw(self.ws, self.job, &self.details)?;
            }
        })?;
        self.observer.ended(self.ws, self.job, &self.details)?;

        let has_passed = self.count(StepState::Passed) > 0
            && self.count(StepState::Failed) == 0
            && !self.details.timed_out;
        let state = if has_passed { State::Completed } else { State::Failed };
        Ok((state, self.summary(), self.state_as_a_step()))
    }

    fn state_as_a_step(&self) -> StepState {
        if self.details.timed_out || self.job.is_cancelled() || self.count(StepState::Failed) > 0 {
            StepState::Failed
        } else if self.count(StepState::NotConfigured) > 0 {
            StepState::NotConfigured
        } else if self.count(StepState::Passed) > 0 {
            StepState::Passed
        } else {
            StepState::Skipped
        }
    }

    /// Creates the step's job, and marks the step as running.
    fn begin(&mut self, index: usize) -> Result<Job> {
        let step = &self.graph.steps[index];
        let kind = match step.action {
            Action::Tests(_) => Kind::Tests,
            Action::Graph(_) => Kind::Task,
            _ => Kind::Command,
        };
        let job = self.job.child(kind, &step.id)?;

        let record = &mut self.details.steps[index];
        record.state = StepState::Running;
        record.job = Some(job.id);
        record.started_at = Some(journal::now());
        Ok(job)
    }

    /// Cancels the running steps if the graph's time runs out meanwhile.
    fn wait_for_a_step(
        &mut self,
        ended: &mpsc::Receiver<(usize, StepRecord)>,
        began: Instant,
    ) -> Result<(usize, StepRecord)> {
        loop {
            if let Ok(done) = ended.recv_timeout(TICK) {
                return Ok(done);
            }
            self.observer.saw(self.ws, self.job, &self.details)?;
            let is_late = self.graph.timeout.is_some_and(|limit| began.elapsed() >= limit);
            if is_late && !self.details.timed_out {
                self.details.timed_out = true;
                for job in self.details.steps.iter().filter_map(|step| step.job) {
                    jobs::cancel(self.ws, job)?;
                }
            }
        }
    }

    /// Ends the steps that need no worker, and returns one that can begin.
    fn next(&mut self) -> Option<usize> {
        let is_over = self.details.timed_out || self.job.is_cancelled();
        let graph = self.graph;
        for (index, step) in graph.steps.iter().enumerate() {
            let before =
                || self.details.steps.iter().filter(|other| step.after.contains(&other.id));
            if self.details.steps[index].state != StepState::Pending
                || before().any(|other| !other.state.has_ended())
            {
                continue;
            }
            let obstacle = before()
                .find(|other| matches!(other.state, StepState::Failed | StepState::Blocked));
            let (state, why) = match (&step.action, obstacle) {
                (Action::Nothing(StepState::NotConfigured, why), None) => {
                    (StepState::NotConfigured, why.clone())
                }
                _ if is_over => (StepState::Skipped, "the task ended first".into()),
                (_, Some(other)) => (StepState::Blocked, format!("`{}` did not pass", other.id)),
                (Action::Nothing(state, why), _) => (*state, why.clone()),
                (Action::Require(requirement), _) => {
                    let steps = &self.details.steps;
                    requirement.check(&executions_of(self.ws, steps), steps)
                }
                _ if self.count(StepState::Running) < graph.width => return Some(index),
                _ => continue,
            };
            self.end(index, StepRecord { state, summary: Some(why), ..StepRecord::default() });
            return self.next();
        }
        None
    }

    fn end(&mut self, index: usize, result: StepRecord) {
        let record = &mut self.details.steps[index];
        let id = std::mem::take(&mut record.id);
        let job = record.job;
        let started_at = record.started_at;
        self.job.log(&format!(
            "{id}: {} · {}\n",
            result.state.words(),
            result.summary.as_deref().unwrap_or_default()
        ));
        *record = StepRecord { id, job, started_at, ended_at: Some(journal::now()), ..result };
    }

    fn publish(&self) -> Result<()> {
        let steps = &self.details.steps;
        self.details.save(self.ws, self.job.id)?;
        self.job.report(&Progress {
            done: steps.iter().filter(|step| step.state.has_ended()).count(),
            failed: self.count(StepState::Failed),
            total: Some(steps.len()),
            current: steps
                .iter()
                .find(|step| step.state == StepState::Running)
                .map(|step| step.id.clone()),
            usual_ms: self.details.estimate_ms,
        })
    }

    fn summary(&self) -> String {
        use StepState::{Blocked, Failed, NotConfigured, Passed, Skipped};
        let states = [Passed, Failed, Blocked, NotConfigured, Skipped].into_iter();
        let parts = states
            .filter(|&state| self.count(state) > 0)
            .map(|state| format!("{} {}", self.count(state), state.words()));
        format!(
            "{}{}",
            if self.details.timed_out { "timed out: " } else { "" },
            Vec::from_iter(parts).join(", ")
        )
    }
}

fn perform(ws: &Workspace, job: Job, step: &Step, gate: GateStep) -> StepRecord {
    let performed = conclude(job, |job| {
        let mut record = act(ws, job, &step.action, gate)?;
        if let Some(threshold) = &step.threshold
            && record.state == StepState::Passed
        {
            let own = StepRecord { job: Some(job.id), ..StepRecord::default() };
            let (state, words) = threshold.check(&executions_of(ws, &[own]), &[]);
            record.state = state;
            record.summary =
                Some(format!("{}; threshold: {words}", record.summary.unwrap_or_default()));
        }
        if record.state == StepState::Skipped && job.is_cancelled() {
            record.state = StepState::Failed;
            record.summary = Some("cancelled".into());
        }

        let state =
            if record.state == StepState::Passed { State::Completed } else { State::Failed };
        Ok((state, record.summary.clone().unwrap_or_default(), record))
    });
    performed.unwrap_or_else(|error| StepRecord {
        state: StepState::Failed,
        summary: Some(error.message),
        ..StepRecord::default()
    })
}

fn act(ws: &Workspace, job: &Job, action: &Action, gate: GateStep) -> Result<StepRecord> {
    match action {
        Action::Tests(prepared) => run_tests(ws, job, prepared),
        Action::Command(command) => command.run(ws, job),
        Action::Gate => gate(ws, job),
        Action::Graph(graph) => {
            let details = Details { steps: graph.records(&[]), ..Details::default() };
            let walk = Walk { ws, job, graph, details, observer: &mut (), gate };
            let (_, summary, state) = walk.run()?;
            Ok(StepRecord { state, summary: Some(summary), ..StepRecord::default() })
        }
        // These end without a job.
        Action::Nothing(..) | Action::Require(_) => Ok(StepRecord::default()),
    }
}

fn run_tests(ws: &Workspace, job: &Job, prepared: &Prepared) -> Result<StepRecord> {
    let about = execute::run(ws, job, prepared, &())?.about;
    let request = &prepared.request;
    let state = match about.outcome {
        Outcome::Passed if request.must_measure && about.coverage.is_none() => {
            StepState::NotConfigured
        }
        Outcome::Passed => StepState::Passed,
        // The tests that failed lately may have been removed since.
        Outcome::NoTests if !request.units.is_empty() => StepState::Skipped,
        _ => StepState::Failed,
    };
    let coverage = match about.coverage {
        Some(totals) => format!("; {totals}"),
        None if prepared.options.coverage => "; no coverage was measured".into(),
        None => String::new(),
    };

    let workers = details(ws, job.id)?.lanes.into_iter().map(|lane| lane.worker).collect();
    let summary = Some(about.summary() + &coverage);
    Ok(StepRecord { state, workers, summary, ..StepRecord::default() })
}

/// What the steps that ran tests have recorded.
fn executions_of(ws: &Workspace, steps: &[StepRecord]) -> Vec<About> {
    let jobs = steps.iter().filter_map(|step| step.job);
    let found = jobs.filter_map(|job| results::find(ws, Some(&job.to_string())).ok());
    found.map(|execution| execution.about).collect()
}
