//! Records a sample run at a time in the past, under the same rules as a real one.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use crate::base::actor::Actor;
use crate::base::blobs::{self, Evidence};
use crate::base::error::{IoContext, Result};
use crate::base::project::Project;
use crate::base::store::{Durability, journal};
use crate::base::workspace::Workspace;
use crate::manual::runs::{
    self, AttemptRef, Change, Choice, Observation, Outcome, Plan, Policy, Recording, Request, Run,
    RunEvent, Source, StartOptions, snapshots,
};

const SECONDS_A_STEP: i64 = 35;

pub struct SampleRun<'a> {
    ws: &'a Workspace,
    run: Run,
    now: Timestamp,
    /// Who acts next.
    pub actor: Actor,
}

impl<'a> SampleRun<'a> {
    /// A real run always starts now, so this one is planned in a scratch copy and dated back.
    pub fn start(
        ws: &'a Workspace,
        ago: SignedDuration,
        source: Source,
        options: StartOptions,
    ) -> Result<Self> {
        let dir = tempfile::tempdir().while_trying("write to", &std::env::temp_dir())?;
        super::write_project(dir.path())?;
        let scratch = Workspace::open(Project::at(dir.path(), Default::default())?)?;
        let owner = ws.project().user_name().to_owned();
        let actor = Actor::human(&owner);
        let now = journal::now() - ago;
        let planned = runs::start(&scratch, &actor, source, options)?.run;
        let bodies: Vec<_> = scratch.store().read(|db| {
            planned
                .plan
                .entries
                .iter()
                .map(|entry| snapshots::masked_body(db, entry.snapshot, &Default::default()))
                .collect()
        })?;
        snapshots::save(ws, &bodies)?;

        let start = Change::Start(Arc::new(Plan { owner, ..Plan::clone(&planned.plan) }));
        let dated = |event: &Arc<_>| {
            Arc::new(RunEvent { at: now, body: start.clone(), ..RunEvent::clone(event) })
        };
        let run = Run::from_events(planned.events().map(dated).collect())?;
        Ok(Self { ws, run, now, actor })
    }

    pub fn save(self) -> Result<()> {
        let events = self.run.events().map(|event| RunEvent::clone(event)).collect();
        self.ws.store().write(Durability::Record, |db| runs::adopt(db, self.run.id, events))?;
        Ok(())
    }

    pub fn finalize(mut self) -> Result<()> {
        self.apply(Change::Finalize { force: false })?;
        self.save()
    }

    pub fn wait(&mut self, seconds: i64) {
        self.now += SignedDuration::from_secs(seconds);
    }

    fn apply(&mut self, change: Change) -> Result<()> {
        self.wait(1);
        let request = Request { at: self.now, ..Request::new(&self.actor, change) };
        if let Some(event) = self.run.decide(request, &Policy::of(self.ws.project()))? {
            self.run.apply(Arc::new(event))?;
        }
        Ok(())
    }

    fn target(&self, case: &str) -> Result<AttemptRef> {
        Ok(self.run.latest(self.run.resolve_address(case)?))
    }

    /// Passes the steps before `last`, and gives that step and the case the outcome.
    fn work(
        &mut self,
        target: AttemptRef,
        last: usize,
        outcome: Outcome,
        note: Option<&str>,
    ) -> Result<()> {
        let began = self.now;
        // The pace varies a little, so that the times do not all look alike.
        let pace = SECONDS_A_STEP + target.entry.0 as i64 % 5 * 4;
        for step in 1..last {
            self.wait(pace);
            self.apply(Change::Step { target, step, outcome: Outcome::Passed, note: None })?;
        }
        self.wait(pace);
        self.apply(Change::Verdict(Recording {
            step: Some(last),
            note: note.map(Into::into),
            duration_ms: Some(self.run.active_between(began, self.now).as_millis() as u64),
            ..Recording::new(outcome, vec![target])
        }))
    }

    pub fn pass(&mut self, case: &str) -> Result<()> {
        let target = self.target(case)?;
        self.work(target, self.run.entry(target.entry).step_count, Outcome::Passed, None)
    }

    pub fn observe_result(&mut self, case: &str, observed: &str) -> Result<()> {
        let target = self.target(case)?;
        let step = self.run.entry(target.entry).step_count;
        let observation = Observation { observed: Some(observed.into()), ..Observation::default() };
        self.apply(Change::Observe { target, step, observation })
    }

    pub fn pass_the_rest(&mut self) -> Result<()> {
        let open: Vec<_> = self.run.queue(None).map(|id| self.run.entry(id).address()).collect();
        for case in &open {
            self.pass(case)?;
        }
        Ok(())
    }

    pub fn fail(&mut self, case: &str, step: usize, note: &str) -> Result<()> {
        self.work(self.target(case)?, step, Outcome::Failed, Some(note))
    }

    /// Blocks or skips a case without trying its steps.
    pub fn leave(&mut self, case: &str, outcome: Outcome, reason: &str) -> Result<()> {
        let recording = Recording::new(outcome, vec![self.target(case)?]);
        self.apply(Change::Verdict(Recording { note: Some(reason.into()), ..recording }))
    }

    pub fn retest(&mut self, case: &str) -> Result<()> {
        let latest = self.target(case)?;
        let target = AttemptRef { attempt: latest.attempt + 1, ..latest };
        self.apply(Change::retest(target))
    }

    pub fn confirm_all(&mut self) -> Result<()> {
        let choices = self.run.ids().filter_map(|id| {
            let verdict = self.run.state(id).latest.under_review()?.event;
            Some(Choice { target: self.run.latest(id), verdict })
        });
        self.apply(Change::Accept { choices: choices.collect() })
    }

    pub fn note(&mut self, case: &str, text: &str) -> Result<()> {
        let target = self.target(case)?;
        self.apply(Change::Note { target, step: None, text: text.into(), explains: None })
    }

    /// The file goes to the step that failed, if one did.
    pub fn attach(&mut self, case: &str, name: &str, content: &[u8], caption: &str) -> Result<()> {
        let target = self.target(case)?;
        let step = self.run.state(target.entry).latest.failed_step();
        let kept = blobs::from_bytes(self.ws, name, content)?;
        let evidence = Evidence { caption: Some(caption.into()), ..kept };
        self.apply(Change::Attach { target, step, evidence })
    }

    pub fn link(&mut self, case: &str, bug: &str) -> Result<()> {
        self.apply(Change::LinkBug { target: self.target(case)?, reference: bug.into() })
    }

    pub fn take(&mut self, case: &str) -> Result<()> {
        let entries = vec![self.target(case)?.entry];
        let to = Some(self.actor.name.clone());
        self.apply(Change::Assign { entries, to })
    }
}
