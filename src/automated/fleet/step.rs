//! A step that runs one of the project's own commands.

use std::path::PathBuf;

use super::graph::Action;
use super::lease::{Claim, Lease};
use super::recipes::{RecipeStep, Run};
use super::workers::Need;
use super::{Fleet, Priority, StepRecord, StepState, Task, WorkerType};
use crate::automated::results::Origin;
use crate::automated::results::sarif::{self, Finding, Level};
use crate::base::error::Result;
use crate::base::project::stamp;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::services::jobs::{Command, Flow, Job, Observer, Usage};

const FINDINGS_SHOWN: usize = 20;

pub struct CommandStep {
    pub command: Command,
    pub sarif: Option<PathBuf>,
    pub fleet: Fleet,
    pub need: Need,
    pub priority: Priority,
    pub origin: Origin,
}

impl Observer for Lease {
    fn output(&mut self, _: &str) -> Flow {
        Flow::Continue
    }

    fn tick(&mut self, usage: &Usage) -> Flow {
        self.tell(None, usage);
        Flow::Continue
    }
}

impl CommandStep {
    /// The command under `[fleet.commands.NAME]`, if there is one, for the active fleet.
    pub fn named(
        ws: &Workspace,
        name: &str,
        worker: WorkerType,
        origin: &Origin,
    ) -> Result<Option<Self>> {
        ws.project().check_settings()?;
        let task = Task { environment: origin.environment.clone(), ..Task::default() };
        let step = RecipeStep { id: name.into(), run: Run::Command, worker, after: Vec::new() };
        Ok(match task.action(ws, &Fleet::find(ws, None)?, &step)? {
            Action::Command(step) => Some(Self { origin: origin.clone(), ..*step }),
            _ => None,
        })
    }

    /// It passes if its command does, and its SARIF, if it has one, reports no error.
    pub fn run(&self, ws: &Workspace, job: &Job) -> Result<StepRecord> {
        let claim =
            Claim { ws, job, fleet: &self.fleet, need: &self.need, priority: self.priority };
        let Some(mut lease) = claim.wait(|| true)? else {
            return Ok(StepRecord { state: StepState::Skipped, ..StepRecord::default() });
        };
        job.start()?;
        job.log(&format!("$ {}\n", self.command));
        let written =
            || self.sarif.as_ref()?.metadata().ok().map(|metadata| stamp::of_file(&metadata));
        let before = written();
        let finished = job.run(
            &Command { limits: lease.worker.resources.limits(), ..self.command.clone() },
            &mut lease,
        )?;
        lease.command_ended(&finished.usage);

        let mut has_passed = finished.ending.is_success();
        let mut words = vec![finished.ending.to_string()];
        let mut findings = None;
        let fresh = self.sarif.as_ref().filter(|_| written() != before);
        match (&self.sarif, fresh.map(|path| sarif::read(path)).transpose()?) {
            (Some(path), None) => {
                has_passed = false;
                words.push(format!("it did not write {}", ws.project().relative(path)));
            }
            // Scanners fail when they find something. One that fails without a finding has crashed.
            (_, Some(all)) if !has_passed && all.is_empty() => {
                words.push("it failed without a finding, so this is no scan".into());
            }
            (_, Some(mut all)) => {
                for Finding { message, location, .. } in &mut all {
                    *message = job.hide_secrets(message).into();
                    location
                        .iter_mut()
                        .for_each(|place| place.file = ws.project().relative(place.file.as_ref()));
                }
                sarif::save(
                    ws,
                    &self.need.capability,
                    &self.origin.clone().completed(ws.project()),
                    &all,
                )?;
                let errors = all.iter().filter(|finding| finding.level == Level::Error).count();
                has_passed &= errors == 0;
                words.push(format!(
                    "{}, {}",
                    text::counted(all.len(), "finding"),
                    text::counted(errors, "error")
                ));
                all.truncate(FINDINGS_SHOWN);
                findings = Some(all);
            }
            (None, None) => {}
        }
        Ok(StepRecord {
            state: if has_passed { StepState::Passed } else { StepState::Failed },
            workers: vec![lease.worker.name.clone()],
            summary: Some(words.join("; ")),
            findings,
            ..StepRecord::default()
        })
    }
}
