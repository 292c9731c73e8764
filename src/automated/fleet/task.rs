//! A task: a recipe, made into a graph of steps for this project.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::graph::{self, Action, GateStep, Graph, Step};
use super::recipes::{self, RecipeStep, Run};
use super::requirement::Requirement;
use super::step::CommandStep;
use super::workers::{Need, Workforce};
use super::{Details, Fleet, Priority, Request, StepState, adaptive, fleets, request};
use crate::automated::results::Origin;
use crate::automated::results::history::{self, Forecasts};
use crate::automated::runners::Framework;
use crate::base::actor::Actor;
use crate::base::error::{Result, refuse};
use crate::base::names::named;
use crate::base::workspace::Workspace;
use crate::services::jobs::{Command, JobId};

const MAX_WORKERS: usize = 10;
pub const TIMEOUT: Duration = Duration::from_secs(30 * 60);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    Parallel,
    Sequential,
    #[default]
    Adaptive,
}

named!(Strategy: Parallel, Sequential, Adaptive);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    pub recipe: String,
    pub priority: Priority,
    pub strategy: Strategy,
    pub max_workers: Option<usize>,
    pub timeout: Option<Duration>,
    pub branch: Option<String>,
    pub environment: Option<String>,
    pub requirements: Vec<String>,
    pub fleet: Option<String>,
    /// For the steps that run tests, as in a [`Request`].
    pub paths: Vec<String>,
    pub pattern: Option<String>,
    pub retries: Option<u8>,
    /// For the environment of every step.
    pub variables: Vec<(String, String)>,
}

pub fn orchestrate(ws: &Workspace, actor: &Actor, task: Task, gate: GateStep) -> Result<JobId> {
    let fleet = Fleet::find(ws, task.fleet.as_deref())?;
    let choice = adaptive::of_strategy(&task.recipe);
    let most = task.max_workers.unwrap_or(MAX_WORKERS);
    if !(1..=MAX_WORKERS).contains(&most) {
        refuse!(InvalidParams, "a task takes from 1 to {MAX_WORKERS} workers");
    }
    request::check_timeout(task.timeout)?;
    if task.max_workers > Some(fleet.max_workers) {
        refuse!(
            InsufficientAgents,
            "the fleet has only {} workers; ask for fewer, or start a larger one",
            fleet.max_workers
        );
    }
    let strategy = match task.strategy {
        _ if most == 1 => Strategy::Sequential,
        Strategy::Adaptive => choice.pick(ws, adaptive::STRATEGIES, &mut fastrand::Rng::new())?,
        given => given,
    };
    let mut graph = task.graph(
        ws,
        &fleet,
        &task.recipe,
        if strategy == Strategy::Sequential { 1 } else { most },
    )?;
    task.add_requirements(&mut graph);

    let mut notes = Vec::new();
    if let Some(branch) =
        task.branch.as_ref().filter(|asked| Origin::branch(ws.project()).as_ref() != Some(asked))
    {
        notes.push(format!("`{branch}` is not checked out; the files were tested as they are."));
    }
    let title = task.recipe.clone();
    graph::start(
        ws,
        actor,
        &title,
        graph,
        Details { fleet: fleet.id, task: Some(task), notes, ..Details::default() },
        adaptive::Stopwatch { choice, strategy, began: Instant::now() },
        gate,
    )
}

impl Task {
    /// Each becomes a step, after all the others.
    fn add_requirements(&self, graph: &mut Graph) {
        let after: Vec<_> = graph.steps.iter().map(|step| step.id.clone()).collect();
        for written in BTreeSet::from_iter(&self.requirements) {
            graph.steps.push(Step {
                id: format!("requirement {written}"),
                after: after.clone(),
                action: Action::Require(Requirement::parse(written)),
                threshold: None,
            });
        }
    }

    fn graph(&self, ws: &Workspace, fleet: &Fleet, recipe: &str, width: usize) -> Result<Graph> {
        let step = |step: RecipeStep| {
            Ok(Step {
                action: self.action(ws, fleet, &step)?,
                id: step.id,
                after: step.after,
                threshold: None,
            })
        };
        let steps =
            recipes::find(ws.project(), recipe)?.into_iter().map(step).collect::<Result<_>>()?;
        let graph = Graph { steps, width, timeout: Some(self.timeout.unwrap_or(TIMEOUT)) };
        graph.check().map(|()| graph)
    }

    pub(super) fn action(
        &self,
        ws: &Workspace,
        fleet: &Fleet,
        step: &RecipeStep,
    ) -> Result<Action> {
        let origin = Origin { environment: self.environment.clone(), ..Origin::default() };
        match step.run {
            Run::Command => self.command(ws, fleet, step, origin),
            Run::Gate => Ok(Action::Gate),
            Run::Task => {
                let graph = self.graph(ws, fleet, &step.id, fleets::cores())?;
                Ok(Action::Graph(Box::new(graph)))
            }
            _ => self.tests(ws, fleet, step, origin),
        }
    }

    fn tests(
        &self,
        ws: &Workspace,
        fleet: &Fleet,
        step: &RecipeStep,
        origin: Origin,
    ) -> Result<Action> {
        let mut request = Request {
            paths: self.paths.clone(),
            pattern: self.pattern.clone(),
            retries: self.retries,
            coverage: (step.run == Run::Coverage).then_some(true),
            timeout: Some(self.timeout.unwrap_or(TIMEOUT)),
            max_concurrent: self.max_workers.map(|_| 1),
            fleet: Some(fleet.id.clone()),
            priority: self.priority,
            worker_type: step.worker,
            origin,
            ..Request::default()
        };
        if step.run == Run::LikelyFailures {
            let forecasts = Forecasts::load(ws)?;
            let units = history::known(ws)?.into_iter().filter_map(|test| test.unit);
            let suspects = units.filter(|unit| forecasts.of(unit).is_suspect());
            request.units = BTreeSet::from_iter(suspects).into_iter().collect();
            if request.units.is_empty() {
                return Ok(Action::Nothing(StepState::Skipped, "no test has failed lately".into()));
            }
        }

        let mut prepared = request.prepare(ws)?;
        prepared.env.extend_from_slice(&self.variables);
        Ok(match prepared.runner {
            Some(_) => Action::Tests(Box::new(prepared)),
            None => Action::Nothing(StepState::NotConfigured, Framework::remedy_for_no_tests(None)),
        })
    }

    fn command(
        &self,
        ws: &Workspace,
        fleet: &Fleet,
        step: &RecipeStep,
        origin: Origin,
    ) -> Result<Action> {
        let project = ws.project();
        let id = &step.id;
        let mut env = request::environment(project, self.environment.as_deref())?;
        env.extend_from_slice(&self.variables);
        let settings = project.settings();
        let configured = settings
            .fleet
            .commands
            .get(id)
            .and_then(|command| Some((command.run.split_first()?, &command.sarif)));
        let Some(((program, args), sarif)) = configured else {
            let remedy = format!("add `run` under [fleet.commands.{id}] in testdeck.toml");
            return Ok(Action::Nothing(StepState::NotConfigured, remedy));
        };
        let need = Need { kind: step.worker, capability: id.clone(), runs_tests: false };
        ws.store().read(|db| Workforce::of(db, fleet)?.candidates(&need))?;
        Ok(Action::Command(Box::new(CommandStep {
            command: Command { args: args.into(), env, ..Command::new(program, project.root()) },
            sarif: sarif.as_ref().map(|path| project.confine(path)).transpose()?,
            fleet: fleet.clone(),
            need,
            priority: self.priority,
            origin,
        })))
    }
}
