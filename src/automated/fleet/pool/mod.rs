//! Runs a request's tests on workers: lists them, and shares them out.

mod divide;
mod retry;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use self::divide::Division;
use super::lease::{Claim, Lease};
use super::live::{Counting, Live, Watcher};
use super::policy::Queue;
use super::request::Prepared;
use super::{Lane, Policy, adaptive};
use crate::automated::results::{Outcome, TestResult};
use crate::automated::runners::{Findings, Options, Pass, Runner, Slice};
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::services::jobs::Job;

const MAX_EMPTY_PATHS: usize = 20;

pub struct Pool<'a> {
    ws: &'a Workspace,
    job: &'a Job,
    prepared: &'a Prepared,
    runner: &'a Runner,
    live: &'a Live<'a>,
    began: Instant,
    is_halted: AtomicBool,
}

struct Work {
    queue: Mutex<Queue<Slice>>,
    workers: usize,
    counting: Counting,
}

fn claim<'a>(ws: &'a Workspace, job: &'a Job, prepared: &'a Prepared) -> Claim<'a> {
    Claim {
        ws,
        job,
        fleet: &prepared.fleet,
        need: &prepared.need,
        priority: prepared.request.priority,
    }
}

/// Waits for a first worker. The job and its time limit start when it has one.
pub fn run(
    ws: &Workspace,
    job: &Job,
    prepared: &Prepared,
    runner: &Runner,
    live: &Live<'_>,
) -> Result<(Findings, Duration)> {
    let Some(lease) = claim(ws, job, prepared).wait(|| true)? else {
        return Ok(Default::default());
    };
    job.start()?;
    let pool =
        Pool { ws, job, prepared, runner, live, began: Instant::now(), is_halted: false.into() };
    let mut found = pool.run(lease)?;
    pool.note_empty_paths(&mut found);
    if found.coverage.is_some() {
        // That was said of a worker that got no test.
        found.advice.retain(|advice| !advice.starts_with("No coverage was measured"));
    }
    Ok((found, pool.began.elapsed()))
}

impl Pool<'_> {
    fn time_left(&self) -> Duration {
        self.prepared.timeout.saturating_sub(self.began.elapsed())
    }

    /// A run is not green if something that was named gave no test.
    fn note_empty_paths(&self, found: &mut Findings) {
        let Prepared { request, named, units, options, .. } = self.prepared;
        // These leave out tests on purpose.
        let is_narrowed = !units.is_empty() || request.shard.is_some() || options.pattern.is_some();
        if is_narrowed || found.verdict > Some(Outcome::Passed) || !self.goes_on() {
            return;
        }
        let mut tested = found.tested_paths.clone();
        // Of two paths that overlap, only the wider one was run.
        let own: BTreeSet<_> = self.prepared.paths.iter().collect();
        let others = named.iter().flat_map(|(_, paths)| paths).filter(|path| !own.contains(path));
        tested.extend(others.cloned());
        let empty =
            named.iter().filter(|(_, paths)| !paths.iter().any(|path| tested.contains(path)));
        for (name, _) in empty.take(MAX_EMPTY_PATHS) {
            found.lacks_tests = true;
            found.advice.push(format!("No test ran in {name}."));
        }
    }

    fn goes_on(&self) -> bool {
        !self.is_halted.load(Ordering::Relaxed)
            && !self.time_left().is_zero()
            && !self.job.is_cancelled()
    }

    fn pass<'p>(&'p self, lease: &Lease, options: &'p Options) -> Pass<'p> {
        Pass {
            project: self.ws.project(),
            job: self.job,
            runner: self.runner,
            options,
            env: &self.prepared.env,
            limits: lease.worker.resources.limits(),
            timeout: self
                .time_left()
                .min(self.prepared.request.batch_timeout.unwrap_or(Duration::MAX)),
        }
    }

    fn run(&self, mut lease: Lease) -> Result<Findings> {
        let Prepared { request, fleet, title, .. } = self.prepared;
        let choice = adaptive::of_policy(&self.job.hide_secrets(title), self.prepared);
        let policy = match request.policy.or(Policy::of(fleet.topology)) {
            Some(policy) => policy,
            None => choice.pick(self.ws, adaptive::POLICIES, &mut fastrand::Rng::new())?,
        };
        let claims = self.job.scratch()?;
        let (batches, counting, undivided) = match self.divide(&mut lease, policy, claims.path())? {
            Division::Nothing(listed) => return Ok(*listed),
            Division::Whole(slice, why) => (vec![slice], Counting::Whole, why),
            Division::Batches(batches, counting) => {
                self.live.shared().details.policy = Some(policy);
                (batches, counting, None)
            }
        };

        let workers = batches.len().min(self.prepared.workers);
        let queue = Mutex::new(Queue::new(policy, workers, batches));
        let mut found = self.share_out(&Work { queue, workers, counting }, lease)?;
        // pytest's workers find that out only once they have started.
        let undivided =
            undivided.or(found.undivided.take().filter(|_| counting == Counting::Whole));
        if let Some(why) = undivided.filter(|_| self.prepared.workers > 1) {
            found.advice.push(format!("The tests ran on one worker, since {why}."));
        }
        // A run that was cut short says nothing of its policy.
        if workers > 1 && found.verdict.is_none() && !found.tests.is_empty() && self.goes_on() {
            let time = self.began.elapsed();
            let lanes = self.live.shared().details.lanes.clone();
            let reward = adaptive::efficiency(&found.tests, &lanes, self.prepared.workers, time);
            choice.reward(self.ws, &policy, reward, text::millis(time))?;
        }
        Ok(found)
    }

    fn share_out(&self, work: &Work, first: Lease) -> Result<Findings> {
        let queue = || work.queue.lock().unwrap_or_else(PoisonError::into_inner);
        let lanes: Vec<_> = std::thread::scope(|scope| {
            let join_in = |number| {
                let is_wanted = || self.goes_on() && queue().has_work_for(number);
                let lease = claim(self.ws, self.job, self.prepared).wait(is_wanted)?;
                lease.map(|lease| self.lane(work, number, lease)).transpose()
            };
            let others: Vec<_> =
                (1..work.workers).map(|number| scope.spawn(move || join_in(number))).collect();
            let own = self.lane(work, 0, first).map(Some);
            let others = others.into_iter().map(|lane| {
                lane.join().unwrap_or_else(|_| Err(Error::internal("a worker panicked")))
            });
            [own].into_iter().chain(others).collect()
        });
        let mut all = Findings::default();
        for (lane, found) in lanes.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            self.live.shared().details.lanes.push(lane);
            all.merge(found);
        }
        let left = queue().left();
        if left > 0 && self.time_left().is_zero() {
            all.fault(
                Outcome::TimedOut,
                format!("Time ran out with {left} of the batches not begun."),
                "",
            );
        } else if left > 0 && all.outcome() == Outcome::Failed {
            all.advice.push(format!(
                "Stopped at the first failure, with {left} of the batches not begun."
            ));
        }
        Ok(all)
    }

    fn lane(&self, work: &Work, number: usize, mut lease: Lease) -> Result<(Lane, Findings)> {
        let began = Instant::now();
        let mut all = Findings::default();
        let next = || work.queue.lock().unwrap_or_else(PoisonError::into_inner).take(number);
        while self.goes_on()
            && let Some(slice) = next()
        {
            let live = self.live;
            let is_one_of_many = work.workers > 1;
            let watcher =
                &mut Watcher { live, lease: &mut lease, counting: work.counting, is_one_of_many };
            let mut found =
                self.pass(watcher.lease, &self.prepared.options).run(&slice, watcher)?;
            watcher.counting = Counting::Nothing;
            self.retry(&slice, &mut found, watcher)?;
            let outcome = found.outcome();
            if outcome == Outcome::RunnerMissing
                || (self.prepared.request.stop_on_failure && outcome > Outcome::Passed)
            {
                self.is_halted.store(true, Ordering::Relaxed);
            }
            all.merge(found);
        }
        let tests = all.counts().map_or(0, |counts| counts.total);
        Ok((
            Lane {
                worker: lease.worker.name.clone(),
                tests,
                duration_ms: text::millis(began.elapsed()),
            },
            all,
        ))
    }
}

/// `None` unless each of the tests has one.
pub fn units_of(tests: &[&TestResult]) -> Option<Vec<String>> {
    let units: Option<BTreeSet<_>> = tests.iter().map(|test| test.unit.clone()).collect();
    units.map(Vec::from_iter)
}
