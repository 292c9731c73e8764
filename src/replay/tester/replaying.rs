//! Replays steps in the tester's window, and hands it over.

use std::ops::RangeInclusive;

use serde_json::json;

use super::{Window, at_desk, window};
use crate::base::error::{Result, refuse};
use crate::base::store::Durability;
use crate::base::workspace::Workspace;
use crate::manual::runs::{self, AttemptRef, Change, Outcome, Run};
use crate::replay::acting::Stage;
use crate::replay::playing::{Played, Player, Stop};
use crate::replay::proof::{Proof, last_pass};
use crate::replay::recording::Recording;
use crate::replay::runner;
use crate::replay::script::Script;
use crate::replay::take::open_start;

/// Where a replay in the window has ended.
pub struct HandedOver {
    /// The step that the tester is to do or to judge next.
    pub step: usize,
    pub problem: Option<String>,
}

/// Replays the steps in the window. It gives no verdict, and passes only the steps that a replay
/// of the whole case would pass.
pub fn replay(
    ws: &Workspace,
    run: &Run,
    target: AttemptRef,
    steps: RangeInclusive<usize>,
) -> Result<HandedOver> {
    let script = Script::of(ws, run, run.entry(target.entry))?;
    let recording = Recording::of(ws.project(), &script.case)?;
    if recording.parts.is_empty() {
        refuse!(InvalidParams, "{} has no recording yet", run.name_of(target.entry));
    }
    at_desk(ws, |desk| {
        let window = window(ws, run, desk)?;
        if !window.is_visible() {
            refuse!(InvalidTransition, "answer the dialog in the browser first");
        }
        window.browser.tracker().is_driven = true;
        let replay = InWindow { ws, run, target, script: &script, recording: &recording };
        let handed = replay.play(window, steps);
        let mut tracker = window.browser.tracker();
        tracker.is_driven = false;
        tracker.reports.clear();
        handed
    })
}

struct InWindow<'a> {
    ws: &'a Workspace,
    run: &'a Run,
    target: AttemptRef,
    script: &'a Script,
    recording: &'a Recording,
}

impl InWindow<'_> {
    fn record(&self, step: usize, proof: Proof, has_passed: bool) -> Result<()> {
        let target = self.target;
        runs::transact(self.ws, self.run.id, Durability::Record, |tx| {
            proof.record(tx, &runner::actor(), target, step)?;
            let is_open = |attempt: &runs::Attempt| {
                !attempt.steps.contains_key(&step) && attempt.verdict().is_none()
            };
            if has_passed && tx.run().attempt(target).is_some_and(is_open) {
                tx.apply(
                    &runner::actor(),
                    Change::Step { target, step, outcome: Outcome::Passed, note: None },
                )?;
            }
            Ok(())
        })
        .map(drop)
    }

    fn play(&self, window: &mut Window, steps: RangeInclusive<usize>) -> Result<HandedOver> {
        let Self { ws, run, target, script, recording } = *self;
        window.browser.on_tab("Page.bringToFront", json!({}))?;
        if *steps.start() == 1 {
            open_start(&window.browser, script, recording)?;
        }
        let last_pass = last_pass(ws, run, target.entry)?;
        let last = *steps.end();
        for step in steps {
            window.begin_step();
            let stage = Stage { ws, browser: &window.browser, script, step };
            let Played { actions, checks, stop, .. } =
                Player::new(&stage, recording, run.plan.build.as_deref())?.play()?;
            window.faults = window.browser.tracker().faults();
            let has_run = script
                .part(recording, step)
                .is_some_and(|part| part.manual.is_none() && part.actions.len() == actions.len());
            let mut proof = Proof::take(
                ws,
                &window.browser,
                script,
                step,
                last_pass.as_ref(),
                !matches!(stop, Some(Stop::Broken(_))),
            )?;
            proof.observation.actions = actions;
            proof.observation.checks = checks;
            let is_last = step == script.step_count();
            self.record(step, proof, stop.is_none() && !is_last)?;
            let problem = match stop {
                // On the way to a later step, the tester has asked for the actions alone.
                Some(Stop::ForPerson(_)) if has_run && step < last => continue,
                Some(Stop::Failed(why) | Stop::ForPerson(why) | Stop::Broken(why)) => Some(why),
                None if is_last => None,
                None => continue,
            };
            window.replayed = has_run.then_some((target, step));
            return Ok(HandedOver { step, problem });
        }
        window.begin_step();
        Ok(HandedOver { step: last + 1, problem: None })
    }
}
