//! Steps that wait for each other, each run as a job of its own.

use std::collections::HashSet;
use std::time::Duration;

use super::request::Prepared;
use super::requirement::Requirement;
use super::step::CommandStep;
use super::walk::Walk;
use super::{Details, StepRecord, StepState, conclude, in_background};
use crate::base::actor::Actor;
use crate::base::error::{Result, refuse};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::services::jobs::{self, Job, JobId, Kind, Progress};

pub enum Action {
    Tests(Box<Prepared>),
    Command(Box<CommandStep>),
    Gate,
    /// Judges the results of the steps before it.
    Require(Requirement),
    Graph(Box<Graph>),
    /// Ends so, for this reason.
    Nothing(StepState, String),
}

/// Does an [`Action::Gate`]. The gate reads the fleet's results, so the caller hands it in.
pub type GateStep = fn(&Workspace, &Job) -> Result<StepRecord>;

pub struct Step {
    pub id: String,
    pub after: Vec<String>,
    pub action: Action,
    /// What its own results must meet for it to pass.
    pub threshold: Option<Requirement>,
}

pub struct Graph {
    pub steps: Vec<Step>,
    /// How many steps may run at once.
    pub width: usize,
    pub timeout: Option<Duration>,
}

/// Follows a graph as it is walked.
pub trait GraphObserver: Send {
    /// Before any step, after each, and several times a second.
    fn saw(&mut self, _ws: &Workspace, _job: &Job, _details: &Details) -> Result<()> {
        Ok(())
    }

    fn ended(&mut self, _ws: &Workspace, _job: &Job, _details: &Details) -> Result<()> {
        Ok(())
    }
}

impl GraphObserver for () {}

impl Graph {
    /// Steps that `earlier` has keep their records.
    pub fn records(&self, earlier: &[StepRecord]) -> Vec<StepRecord> {
        let record = |step: &Step| {
            let kept = earlier.iter().find(|record| record.id == step.id).cloned();
            kept.unwrap_or_else(|| StepRecord { id: step.id.clone(), ..StepRecord::default() })
        };
        self.steps.iter().map(record).collect()
    }

    pub fn check(&self) -> Result<()> {
        let mut ids = HashSet::new();
        if let Some(twice) = self.steps.iter().find(|step| !ids.insert(&step.id)) {
            refuse!(InvalidConfig, "two steps have the id `{}`; rename one", twice.id);
        }
        if let Some(unknown) =
            self.steps.iter().flat_map(|step| &step.after).find(|id| !ids.contains(id))
        {
            refuse!(InvalidConfig, "a step waits for `{unknown}`, and no step has that id");
        }
        let is_free = |step: &&Step, left: &HashSet<_>| {
            left.contains(&step.id) && !step.after.iter().any(|id| left.contains(id))
        };
        while let Some(free) = self.steps.iter().find(|step| is_free(step, &ids)) {
            ids.remove(&free.id);
        }
        match self.steps.iter().find(|step| ids.contains(&step.id)) {
            Some(step) => refuse!(
                InvalidConfig,
                "step `{}` can never begin: steps wait for each other in a circle",
                step.id
            ),
            None => Ok(()),
        }
    }
}

/// The steps that `details` has already are not run again.
pub fn start(
    ws: &Workspace,
    actor: &Actor,
    title: &str,
    graph: Graph,
    mut details: Details,
    mut observer: impl GraphObserver + 'static,
    gate: GateStep,
) -> Result<JobId> {
    graph.check()?;
    details.carried_over = details.steps.iter().map(|step| step.id.clone()).collect();
    details.steps = graph.records(&details.steps);
    let usual_ms = jobs::usual_duration(ws, title)?.map(text::millis);
    details.estimate_ms = usual_ms;
    let job = Job::create(ws, actor, Kind::Task, title)?;
    let ws = ws.clone();
    details.save(&ws, job.id)?;
    job.report(&Progress { total: Some(graph.steps.len()), usual_ms, ..Progress::default() })?;
    if let Err(error) = observer.saw(&ws, &job, &details) {
        return conclude(job, |_| Err(error));
    }
    Ok(in_background(job, move |job| {
        conclude(job, |job| {
            Walk { ws: &ws, job, graph: &graph, details, observer: &mut observer, gate }.run()
        })
    }))
}
