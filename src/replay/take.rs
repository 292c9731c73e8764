//! One replay of one case, from a fresh context to its verdict.

use std::time::Instant;

use super::acting::{Stage, is_browsers_fault};
use super::browser::Browser;
use super::playing::{Ending, Played, Player, Stop};
use super::proof::{Proof, last_pass};
use super::recording::{Recording, Verb};
use super::runner::{Replay, Replayed, actor};
use super::script::Script;
use crate::base::error::{Error, Result};
use crate::base::store::Durability;
use crate::base::text;
use crate::manual::runs::{self, Attempt, AttemptRef, Change, CheckResult, Outcome, Run, Verdict};
use crate::services::chromium;
use crate::services::jobs::Job;

/// The note of a healed pass begins with these words. They are part of the stored format.
const HEALED: &str = "Found by healing";

/// The attempt's verdict, if it is a replay's pass.
pub fn pass_of(attempt: &Attempt) -> Option<&Verdict> {
    attempt.verdict().filter(|pass| pass.outcome == Outcome::Passed && pass.actor == actor())
}

pub fn was_healed(attempt: &Attempt) -> bool {
    attempt.notes.iter().any(|note| note.actor == actor() && note.text.starts_with(HEALED))
}

pub struct Take<'a> {
    pub replay: &'a Replay,
    pub run: &'a Run,
    pub target: AttemptRef,
    pub script: &'a Script,
    pub recording: &'a Recording,
    pub job: &'a Job,
}

impl Take<'_> {
    /// Also returns whether the browser can be used again.
    pub fn replay(&self, browser: &mut Browser) -> Result<(Replayed, bool)> {
        let Self { replay, script, recording, .. } = *self;
        let began = Instant::now();
        let last_pass = last_pass(&replay.ws, self.run, self.target.entry)?;
        let mut opening = self.open(browser).err();
        let mut heals = Vec::new();
        let mut allowed_error = None;
        for step in 1..=script.step_count() {
            let stage = Stage { ws: &replay.ws, browser, script, step };
            let stopped = |stop| Played { stop: Some(stop), ..Played::default() };
            let played = match opening.take() {
                Some(error) if is_browsers_fault(&error) => stopped(Stop::Broken(error.message)),
                Some(error) => stopped(Stop::Failed(error.message)),
                None if self.job.is_cancelled() => {
                    stopped(Stop::ForPerson("the replay was cancelled".into()))
                }
                None => Player::new(&stage, recording, self.run.plan.build.as_deref())?.play()?,
            };
            let Played { actions, checks, heals: healed, stop } = played;
            heals.extend(healed.into_iter().map(|element| (step, element)));
            let lines = actions.iter().cloned().chain(checks.iter().map(CheckResult::told));
            self.job.log(&format!(
                "Step {step}\n{}",
                String::from_iter(lines.map(|line| format!("  {line}\n")))
            ));

            allowed_error = allowed_error.or(browser.tracker().faults().into_iter().next());
            let is_sound = !matches!(stop, Some(Stop::Broken(_)));
            let mut proof =
                Proof::take(&replay.ws, browser, script, step, last_pass.as_ref(), is_sound)?;
            proof.observation.actions = actions;
            proof.observation.checks = checks;
            let (outcome, at, reason) = match stop {
                Some(Stop::ForPerson(why)) => (Ending::NeedsPerson, Some(step), why),
                Some(Stop::Failed(why) | Stop::Broken(why)) => (Ending::Failed, Some(step), why),
                None if step < script.step_count() => {
                    self.record(step, proof, None, began)?;
                    continue;
                }
                None if heals.is_empty() => {
                    let note = allowed_error.map(|error| format!("With a known error: {error}"));
                    (Ending::Passed, None, note.unwrap_or_default())
                }
                None => {
                    let told = |(step, element): &(_, _)| format!("{element} in step {step}");
                    let elements = Vec::from_iter(heals.iter().map(told)).join(", ");
                    (Ending::Healed, Some(heals[0].0), format!("{HEALED}: {elements}"))
                }
            };
            let replayed = replay.ended(self.target.entry, outcome, at, &reason);
            self.record(step, proof, Some(&replayed), began)?;
            return Ok((replayed, is_sound));
        }
        Err(Error::internal("a case without steps was replayed"))
    }

    fn open(&self, browser: &mut Browser) -> Result<()> {
        let application = &self.script.application;
        let first = self.script.part(self.recording, 1);
        let window = first.and_then(|part| part.window).unwrap_or(chromium::TEST_WINDOW);
        browser.begin_afresh(&application.origins, window)?;
        open_start(browser, self.script, self.recording)
    }

    fn record(
        &self,
        step: usize,
        mut proof: Proof,
        end: Option<&Replayed>,
        began: Instant,
    ) -> Result<()> {
        let target = self.target;
        let verdict = |outcome, end: &Replayed| {
            let duration_ms = Some(text::millis(began.elapsed()));
            let verdict = runs::Recording::new(outcome, vec![target]);
            Change::Verdict(runs::Recording {
                step: Some(step),
                note: end.reason.clone(),
                duration_ms,
                ..verdict
            })
        };
        let change = match end {
            None => Some(Change::Step { target, step, outcome: Outcome::Passed, note: None }),
            Some(end) if end.outcome == Ending::NeedsPerson => {
                proof.observation.needs_person.clone_from(&end.reason);
                None
            }
            Some(end) if end.outcome == Ending::Failed => Some(verdict(Outcome::Failed, end)),
            Some(end) => Some(verdict(Outcome::Passed, end)),
        };
        let durability = if end.is_some() { Durability::Record } else { Durability::Cache };
        runs::transact(&self.replay.ws, self.run.id, durability, |tx| {
            proof.record(tx, &actor(), target, step)?;
            change.map_or(Ok(None), |change| tx.apply(&actor(), change))
        })
        .map(drop)
    }
}

/// Opens the page at which the recording began.
pub fn open_start(browser: &Browser, script: &Script, recording: &Recording) -> Result<()> {
    let first = script.part(recording, 1);
    if first.and_then(|part| part.actions.first()).is_some_and(|action| action.verb == Verb::Goto) {
        return Ok(());
    }
    let start = first.and_then(|part| part.start.as_deref()).unwrap_or_default();
    browser.goto(&script.application.url(&script.resolve(start, 1)?)?)
}
