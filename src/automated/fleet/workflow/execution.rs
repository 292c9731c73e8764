//! Starting a workflow, recording how far it has come, and going on from there.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde_json::{Map, Value};

use super::{Checkpoint, Context, Execution, Frequency, Standing, Workflow, plan, store};
use crate::automated::fleet::graph::{self, Action, GateStep, GraphObserver};
use crate::automated::fleet::{Details, Fleet, StepRecord, StepState};
use crate::automated::results::Origin;
use crate::base::actor::Actor;
use crate::base::error::Result;
use crate::base::store::{Durability, journal};
use crate::base::workspace::Workspace;
use crate::services::jobs::{Job, JobId};

/// Writes down each step's end before another begins, whatever the frequency of checkpoints.
struct Recorder {
    workflow: Workflow,
    line: Option<JobId>,
    takes_checkpoints: bool,
    standing: Standing,
    has_begun: bool,
    last_checkpoint: Instant,
}

impl Recorder {
    fn reason(&self, steps: &[StepRecord]) -> Option<String> {
        let pairs =
            self.standing.steps.iter().zip(steps).filter(|(old, new)| old.state != new.state);
        let mut changed = pairs.map(|(_, new)| new);
        let words = |step: &StepRecord| format!("`{}` {}", step.id, step.state.words());
        let definition = &self.workflow.definition;
        match definition.frequency {
            _ if !self.takes_checkpoints || !self.has_begun => None,
            Frequency::Manual => None,
            Frequency::AfterEachStep => changed.rfind(|step| step.state.has_ended()).map(words),
            Frequency::OnFailure => changed.find(|step| step.state == StepState::Failed).map(words),
            Frequency::Timed => (self.last_checkpoint.elapsed()
                >= definition.interval.unwrap_or(Duration::MAX))
            .then(|| "timed".into()),
        }
    }

    fn record(
        &mut self,
        ws: &Workspace,
        job: &Job,
        details: &Details,
        has_ended: bool,
    ) -> Result<()> {
        // Findings have a table of their own.
        let brief = |step: &StepRecord| StepRecord { findings: None, ..step.clone() };
        let mut steps: Vec<_> = details.steps.iter().map(brief).collect();
        let is_cancelled = job.is_cancelled();
        // A step that a cancel stopped has not failed.
        for (new, old) in
            steps.iter_mut().zip(&self.standing.steps).filter(|_| is_cancelled && self.has_begun)
        {
            if new.state != StepState::Passed && !old.state.has_ended() {
                *new = StepRecord { id: old.id.clone(), ..StepRecord::default() };
            }
        }

        let reason = self.reason(&steps);
        if self.has_begun && !has_ended && reason.is_none() && steps == self.standing.steps {
            return Ok(());
        }

        self.standing.steps = steps;
        let execution = Execution {
            id: job.id,
            workflow: self.workflow.id.clone(),
            line: self.line.unwrap_or(job.id),
            takes_checkpoints: self.takes_checkpoints,
            is_through: has_ended && !is_cancelled,
            standing: self.standing.clone(),
        };
        if reason.is_some() {
            self.last_checkpoint = Instant::now();
        }

        let is_first = !std::mem::replace(&mut self.has_begun, true);
        ws.store().write(Durability::Record, |db| {
            if is_first {
                // Of two who resume at once, only one may.
                store::last_of(ws, db, execution.line)?;
            }
            store::put_execution(db, &execution)?;
            reason.map_or(Ok(()), |reason| {
                store::add_checkpoint(db, &execution.checkpoint(Some(reason), Map::new()))
            })
        })
    }
}

impl GraphObserver for Recorder {
    fn saw(&mut self, ws: &Workspace, job: &Job, details: &Details) -> Result<()> {
        self.record(ws, job, details, false)
    }

    fn ended(&mut self, ws: &Workspace, job: &Job, details: &Details) -> Result<()> {
        self.record(ws, job, details, true)
    }
}

impl Execution {
    fn checkpoint(&self, reason: Option<String>, metadata: Map<String, Value>) -> Checkpoint {
        let id = super::new_id("checkpoint");
        let at = journal::now();
        Checkpoint { id, execution: self.id, at, reason, metadata, standing: self.standing.clone() }
    }
}

fn start(
    ws: &Workspace,
    actor: &Actor,
    id: &str,
    mut standing: Standing,
    line: Option<JobId>,
    takes_checkpoints: bool,
    gate: GateStep,
) -> Result<JobId> {
    let workflow = store::workflow(ws, id)?;
    let fleet = Fleet::find(ws, None)?;
    let graph = plan::graph(ws, &fleet, &workflow.definition, &standing)?;
    let mut notes = plan::warnings(ws.project(), &workflow.definition)?;
    let now = Origin::default().completed(ws.project());
    if *standing.origin.get_or_insert(now.clone()) != now {
        notes.push("The code has changed since the finished steps ran; execute it anew to judge this code.".into());
    }
    let details =
        Details { fleet: fleet.id, steps: standing.steps.clone(), notes, ..Details::default() };
    let title = format!(
        "workflow {}{}",
        workflow.definition.name,
        if line.is_some() { ", resumed" } else { "" }
    );
    let last_checkpoint = Instant::now();
    let recorder =
        Recorder { workflow, line, takes_checkpoints, standing, has_begun: false, last_checkpoint };
    graph::start(ws, actor, &title, graph, details, recorder, gate)
}

pub fn execute(
    ws: &Workspace,
    actor: &Actor,
    id: &str,
    context: Context,
    takes_checkpoints: bool,
    gate: GateStep,
) -> Result<JobId> {
    start(
        ws,
        actor,
        id,
        Standing { context, steps: Vec::new(), origin: None },
        None,
        takes_checkpoints,
        gate,
    )
}

/// What each step would run, in its summary. It is refused wherever a real execution would be.
pub fn dry_run(ws: &Workspace, id: &str, context: Context) -> Result<Vec<StepRecord>> {
    fn planned(step: &graph::Step) -> StepRecord {
        let (state, summary) = match &step.action {
            Action::Nothing(state, why) => (*state, why.clone()),
            Action::Tests(prepared) => {
                (StepState::Pending, format!("would run {}", prepared.title))
            }
            Action::Command(it) => (StepState::Pending, format!("would run {}", it.command)),
            Action::Gate => (StepState::Pending, "would judge the current commit".into()),
            Action::Require(_) => (StepState::Pending, "would check the results".into()),
            Action::Graph(graph) => {
                let parts = graph
                    .steps
                    .iter()
                    .map(planned)
                    .map(|step| format!("{} ({})", step.id, step.state.words()));
                (StepState::Pending, format!("would run {}", Vec::from_iter(parts).join(", ")))
            }
        };
        StepRecord { id: step.id.clone(), state, summary: Some(summary), ..StepRecord::default() }
    }
    let workflow = store::workflow(ws, id)?;
    let standing = Standing { context, steps: Vec::new(), origin: None };
    let graph = plan::graph(ws, &Fleet::find(ws, None)?, &workflow.definition, &standing)?;
    Ok(graph.steps.iter().map(planned).collect())
}

pub fn checkpoint(
    ws: &Workspace,
    execution: &str,
    reason: Option<String>,
    metadata: Map<String, Value>,
) -> Result<Checkpoint> {
    super::check_size("a checkpoint's reason and metadata", &(&reason, &metadata))?;
    let checkpoint = store::execution(ws, execution)?.checkpoint(reason, metadata);
    ws.store().write(Durability::Record, |db| store::add_checkpoint(db, &checkpoint))?;
    Ok(checkpoint)
}

/// `from` is a checkpoint, an execution or a workflow. Also returns what was restored.
pub fn resume(
    ws: &Workspace,
    actor: &Actor,
    from: &str,
    skips_failed: bool,
    variables: BTreeMap<String, Value>,
    gate: GateStep,
) -> Result<(JobId, Standing)> {
    let checkpoint = store::checkpoint(ws, from)?;
    let named = store::execution(
        ws,
        &checkpoint.as_ref().map_or(from.into(), |checkpoint| checkpoint.execution.to_string()),
    )?;
    let last = ws.store().read(|db| store::last_of(ws, db, named.line))?.unwrap_or(named);
    // After a kill or a cancel, what has finished since the checkpoint counts too.
    let mut restored = checkpoint
        .filter(|_| last.is_through)
        .map_or(last.standing, |checkpoint| checkpoint.standing);
    restored.context.variables.extend(variables);
    let mut kept = restored.clone();
    kept.steps.retain(|step| {
        step.state == StepState::Passed || (skips_failed && step.state == StepState::Failed)
    });
    let id = start(ws, actor, &last.workflow, kept, Some(last.line), last.takes_checkpoints, gate)?;
    Ok((id, restored))
}
