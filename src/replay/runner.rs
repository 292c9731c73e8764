//! Replays the cases of a run, several at once, each as a job and in a fresh context.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use serde::Serialize;

use super::application::Application;
use super::browser::{Browser, POLL};
use super::playing::Ending;
use super::recording::Recording;
use super::script::Script;
use super::take::Take;
use crate::base::actor::{Actor, ActorKind};
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, Filter};
use crate::manual::runs::{
    self, Change, Entry, EntryId, Outcome, Run, RunId, RunStatus, Source, StartOptions, Started,
    lookup,
};
use crate::services::chromium;
use crate::services::jobs::{Job, JobId, Kind, Progress, State};

const MAX_BROWSERS: usize = 8;

#[derive(Debug, Clone, Serialize)]
pub struct Replayed {
    #[serde(skip)]
    entry: EntryId,
    pub address: String,
    pub outcome: Ending,
    /// The step at which it failed or stopped, or was first healed.
    pub step: Option<usize>,
    pub reason: Option<String>,
}

pub fn actor() -> Actor {
    Actor::runner("replay")
}

/// What the whole replay comes to.
pub fn conclusion(cases: &[Replayed]) -> Ending {
    let gravest_first = [Ending::Failed, Ending::NeedsPerson, Ending::Healed, Ending::Passed];
    let has = |ending: &Ending| cases.iter().any(|case| case.outcome == *ending);
    gravest_first.into_iter().find(has).unwrap_or(Ending::NotRecorded)
}

/// The cases that wait in an earlier replay of the same suites wait in this one from now on.
fn end_earlier_replays(ws: &Workspace, run: &Run) -> Result<()> {
    for earlier in lookup::active(ws)? {
        let is_same =
            earlier.label == run.plan.label && earlier.environment == run.plan.environment;
        let is_replay =
            earlier.started_by.kind == ActorKind::Runner && earlier.status == RunStatus::Running;
        if !is_same || !is_replay || earlier.id == run.id {
            continue;
        }
        let earlier = runs::load(ws, earlier.id)?;
        let is_untouched = earlier.events().all(|event| event.actor.kind == ActorKind::Runner);
        let addresses: HashSet<_> = run.plan.entries.iter().map(Entry::address).collect();
        if is_untouched
            && earlier.queue(None).all(|id| addresses.contains(&earlier.entry(id).address()))
        {
            runs::record(ws, earlier.id, &actor(), Change::Finalize { force: true })?;
        }
    }
    Ok(())
}

pub struct Replay {
    pub(super) ws: Workspace,
    run: Run,
    /// The run was started for this replay, and ends with it unless cases are left.
    owns_run: bool,
    job: Job,
    total: usize,
    lists: Mutex<Lists>,
}

#[derive(Default)]
struct Lists {
    waiting: Vec<EntryId>,
    under_way: Vec<EntryId>,
    done: Vec<Replayed>,
}

impl Replay {
    /// Also returns what was left out of the run.
    pub fn in_new_run(
        ws: &Workspace,
        source: Source,
        options: StartOptions,
    ) -> Result<(Self, Vec<String>)> {
        Application::of(ws.project(), options.environment.as_deref(), None)?;
        chromium::find()?;
        let Started { run, warnings } = runs::start(ws, &actor(), source, options)?;
        end_earlier_replays(ws, &run)?;
        Ok((Self { owns_run: true, ..Self::of(ws, &run, &Vec::from_iter(run.ids()))? }, warnings))
    }

    /// An empty list of suites or ids stands for all.
    pub fn of_chosen(
        ws: &Workspace,
        run: &Run,
        suites: &[String],
        filter: &Filter,
        ids: &[String],
    ) -> Result<Self> {
        let mut matching = cases::summaries(ws)?;
        matching.retain(|case| filter.matches(case));
        let is_chosen = |id: &EntryId| {
            let key = &run.entry(*id).key;
            (suites.is_empty()
                || suites.iter().any(|suite| cases::suites::is_within_typed(&key.suite, suite)))
                && (ids.is_empty() || ids.iter().any(|id| key.answers_to(id)))
                && (filter.is_empty() || matching.iter().any(|case| case.key == *key))
        };
        Self::of(ws, run, &Vec::from_iter(run.ids().filter(is_chosen)))
    }

    /// Entries that have a verdict or a proposal are left out.
    pub fn of(ws: &Workspace, run: &Run, entries: &[EntryId]) -> Result<Self> {
        run.require_running()?;
        Application::of_run(ws.project(), run)?;
        chromium::find()?;
        let is_open = |id: &EntryId| run.state(*id).latest.standing().next().is_none();
        let waiting: Vec<_> = entries.iter().copied().filter(is_open).collect();
        let job = Job::create(ws, &actor(), Kind::Task, &format!("Replay {}", run.plan.label))?;
        let total = waiting.len();
        Ok(Self {
            ws: ws.clone(),
            run: run.clone(),
            owns_run: false,
            job,
            total,
            lists: Mutex::new(Lists { waiting, ..Lists::default() }),
        })
    }

    fn lists(&self) -> std::sync::MutexGuard<'_, Lists> {
        self.lists.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn run_id(&self) -> RunId {
        self.run.id
    }

    pub fn job_id(&self) -> JobId {
        self.job.id
    }

    /// Carries it out in the background. Its job tells how it has ended.
    pub fn start(self) -> JobId {
        let id = self.job.id;
        std::thread::spawn(move || self.carry_out());
        id
    }

    fn end_run(&self, cases: &[Replayed]) -> Result<()> {
        let end = match conclusion(cases) {
            _ if !self.owns_run => return Ok(()),
            Ending::NotRecorded => {
                Change::Cancel { reason: Some("No case has a recording".into()) }
            }
            _ if runs::load(&self.ws, self.run.id)?.totals.pending == 0 => {
                Change::Finalize { force: false }
            }
            _ => return Ok(()),
        };
        runs::record(&self.ws, self.run.id, &actor(), end).map(drop)
    }

    pub fn carry_out(self) -> Result<Vec<Replayed>> {
        self.job.start()?;
        let usual =
            || std::thread::available_parallelism().map_or(1, usize::from).min(MAX_BROWSERS);
        let browsers = self.ws.project().settings().replay.browsers.map_or_else(usual, usize::from);
        let worked: Result<()> = std::thread::scope(|scope| {
            let workers = Vec::from_iter(
                (0..browsers.min(self.total)).map(|_| scope.spawn(|| self.work_in_one_browser())),
            );
            workers.into_iter().try_for_each(|worker| {
                worker.join().map_err(|_| Error::internal("a replay panicked"))?
            })
        });

        let mut lists = std::mem::take(&mut *self.lists());
        for entry in lists.waiting {
            lists.done.push(self.ended(
                entry,
                Ending::NeedsPerson,
                None,
                "the replay was cancelled",
            ));
        }
        lists.done.sort_by_key(|case| case.entry);
        let worked = worked.and_then(|()| self.end_run(&lists.done));
        let has_failed =
            worked.is_err() || lists.done.iter().any(|case| case.outcome == Ending::Failed);
        let summary = worked
            .as_ref()
            .map_or_else(|error| error.message.clone(), |()| Replayed::summary(&lists.done));
        self.job.finish(if has_failed { State::Failed } else { State::Completed }, &summary)?;
        worked.map(|()| lists.done)
    }

    /// A case waits for those that it depends on.
    fn take(&self) -> Option<EntryId> {
        while !self.job.is_cancelled() {
            let mut lists = self.lists();
            let is_ready = |id: &EntryId| {
                !self.run.needs(*id).any(|needed| {
                    lists.waiting.contains(&needed) || lists.under_way.contains(&needed)
                })
            };
            match lists.waiting.iter().position(is_ready) {
                Some(position) => {
                    let entry = lists.waiting.remove(position);
                    lists.under_way.push(entry);
                    return Some(entry);
                }
                None if lists.waiting.is_empty() => break,
                None => drop(lists),
            }
            std::thread::sleep(POLL);
        }
        None
    }

    fn work_in_one_browser(&self) -> Result<()> {
        let mut browser = None;
        while let Some(entry) = self.take() {
            // Whatever goes wrong with one case, the others are replayed.
            let replayed = self.replay_case(entry, &mut browser).unwrap_or_else(|error| {
                browser = None;
                self.ended(entry, Ending::NeedsPerson, None, &error.message)
            });
            let mut lists = self.lists();
            lists.under_way.retain(|other| *other != entry);
            lists.done.push(replayed);
            let failed = lists.done.iter().filter(|case| case.outcome == Ending::Failed).count();
            let progress = Progress {
                done: lists.done.len(),
                failed,
                total: Some(self.total),
                ..Progress::default()
            };
            drop(lists);
            self.job.report(&progress)?;
        }
        Ok(())
    }

    pub(super) fn ended(
        &self,
        entry: EntryId,
        outcome: Ending,
        step: Option<usize>,
        reason: &str,
    ) -> Replayed {
        let address = self.run.entry(entry).address();
        Replayed {
            entry,
            address,
            outcome,
            step,
            reason: text::non_blank(self.job.hide_secrets(reason)),
        }
    }

    fn replay_case(&self, entry: EntryId, browser: &mut Option<Browser>) -> Result<Replayed> {
        let run = runs::load(&self.ws, self.run.id)?;
        let script = Script::of(&self.ws, &run, run.entry(entry))?;
        let recording = Recording::of(self.ws.project(), &script.case)?;
        if recording.parts.is_empty() || script.step_count() == 0 {
            return Ok(self.ended(entry, Ending::NotRecorded, None, ""));
        }
        if let Some(why) = obstacle(&run, entry).or_else(|| script.misfit(&recording)) {
            return Ok(self.ended(entry, Ending::NeedsPerson, Some(1), &why));
        }

        let job = self
            .job
            .child(Kind::Command, &format!("{} {}", run.name_of(entry), script.case.title))?;
        job.start()?;
        let mut own = match browser.take().filter(|browser| !browser.has_ended()) {
            Some(browser) => browser,
            None => Browser::without_window(self.ws.project())?,
        };
        let take = Take {
            replay: self,
            run: &run,
            target: run.latest(entry),
            script: &script,
            recording: &recording,
            job: &job,
        };
        let (replayed, is_sound) = take.replay(&mut own)?;
        *browser = is_sound.then_some(own);
        let state =
            if replayed.outcome == Ending::Failed { State::Failed } else { State::Completed };
        job.finish(state, &replayed.told())?;
        Ok(replayed)
    }
}

fn obstacle(run: &Run, entry: EntryId) -> Option<String> {
    let has_passed =
        |needed: &EntryId| run.state(*needed).latest.outcome() == Some(Outcome::Passed);
    let mut steps = run.state(entry).latest.steps.values();
    if let Some(needed) = run.needs(entry).find(|needed| !has_passed(needed)) {
        Some(format!("it depends on {}, which has not passed", run.name_of(needed)))
    } else {
        let begun = steps.find(|result| result.actor.kind != ActorKind::Runner);
        begun.map(|result| format!("{} has begun it", result.actor))
    }
}

impl Ending {
    const ALL: [Self; 5] =
        [Self::Passed, Self::Healed, Self::Failed, Self::NeedsPerson, Self::NotRecorded];

    pub fn words(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Healed => "healed",
            Self::NeedsPerson => "left to a person",
            Self::NotRecorded => "not recorded",
        }
    }
}

impl Replayed {
    /// `failed at step 2: …`
    pub fn told(&self) -> String {
        let step = self.step.map(|step| format!(" at step {step}")).unwrap_or_default();
        let reason = self.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        format!("{}{step}{reason}", self.outcome.words())
    }

    /// `3 passed, 1 failed`
    pub fn summary(cases: &[Self]) -> String {
        let counted = |ending: Ending| {
            let count = cases.iter().filter(|case| case.outcome == ending).count();
            (count > 0).then(|| format!("{count} {}", ending.words()))
        };
        let counts = Vec::from_iter(Ending::ALL.into_iter().filter_map(counted)).join(", ");
        text::non_blank(counts).unwrap_or_else(|| "no case is open".into())
    }
}
