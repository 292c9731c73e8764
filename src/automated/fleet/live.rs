//! Tells every process how a job's tests are going.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::Details;
use super::lease::Lease;
use crate::automated::results::TestResult;
use crate::automated::runners::Listener;
use crate::base::workspace::Workspace;
use crate::services::jobs::{Flow, Job, Progress, Usage};

const TELL_EVERY: Duration = Duration::from_millis(150);
const MAX_LIVE_FAILURES: usize = 50;

/// For a caller that shows a job as it runs. It is called from the workers' threads.
pub trait JobObserver: Sync {
    fn output(&self, _text: &str) {}
    fn result(&self, _test: &TestResult) {}
}

impl JobObserver for () {}

pub struct Shared {
    pub progress: Progress,
    pub details: Details,
    told: (Instant, Progress, usize),
}

pub struct Live<'a> {
    ws: &'a Workspace,
    job: &'a Job,
    observer: &'a dyn JobObserver,
    shared: Mutex<Shared>,
}

impl<'a> Live<'a> {
    pub fn new(
        ws: &'a Workspace,
        job: &'a Job,
        observer: &'a dyn JobObserver,
        progress: Progress,
        details: Details,
    ) -> Self {
        let told = (Instant::now(), Progress::default(), 0);
        Self { ws, job, observer, shared: Mutex::new(Shared { progress, details, told }) }
    }

    pub fn shared(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn tell(&self) {
        let Shared { progress, details, told: (at, told, failures) } = &mut *self.shared();
        if at.elapsed() < TELL_EVERY || progress == told {
            return;
        }
        // Only the display suffers; saving the results reports a store that fails.
        if std::mem::replace(failures, details.failures.len()) != details.failures.len() {
            let _ = details.save(self.ws, self.job.id);
        }
        let _ = self.job.report(progress);
        *at = Instant::now();
        *told = progress.clone();
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Counting {
    /// Listings and retries.
    Nothing,
    /// The runner's total is the job's.
    Whole,
    /// Other batches have more.
    Part,
}

/// One worker's pass.
pub struct Watcher<'a> {
    pub live: &'a Live<'a>,
    pub lease: &'a mut Lease,
    pub counting: Counting,
    /// Whether other workers write to the same log.
    pub is_one_of_many: bool,
}

impl Listener for Watcher<'_> {
    fn output(&mut self, text: &str) {
        let named = || {
            text.lines().flat_map(|line| ["[", &self.lease.worker.name, "] ", line, "\n"]).collect()
        };
        let named: Option<String> = self.is_one_of_many.then(named);
        let text = self.live.job.hide_secrets(named.as_deref().unwrap_or(text));
        self.live.job.log(&text);
        self.live.observer.output(&text);
    }

    fn result(&mut self, test: &TestResult) {
        if self.counting == Counting::Nothing {
            return;
        }
        // This copy is only shown.
        let mut test = test.clone();
        test.hide_secrets(self.live.job.secrets());
        test.hide_secrets_in_names(self.live.job.secrets());
        self.live.observer.result(&test);
        let Shared { progress, details, .. } = &mut *self.live.shared();
        progress.done += 1;
        progress.failed += usize::from(test.has_failed());
        if test.has_failed() && details.failures.len() < MAX_LIVE_FAILURES {
            details.failures.push(test);
        }
    }

    fn tick(&mut self, current: Option<String>, expected: Option<usize>, usage: &Usage) -> Flow {
        let current = current.map(|name| self.live.job.secrets().hide_in_name(&name));
        {
            let progress = &mut self.live.shared().progress;
            progress.current = current.clone().or(progress.current.take());
            if self.counting == Counting::Whole {
                progress.total = expected.max(progress.total);
            }
            progress.total = progress.total.filter(|total| *total >= progress.done);
        }
        self.live.tell();
        self.lease.tell(current, usage);
        Flow::Continue
    }

    fn command_ended(&mut self, usage: &Usage) {
        self.lease.command_ended(usage);
    }
}
