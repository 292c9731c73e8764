//! Times one of the project's commands, and compares it with an earlier build.

use std::env::consts::{ARCH, OS};
use std::time::Duration;

use super::{Measuring, completed, not_configured, stop_if_cancelled, timing_intents};
use crate::analysis::quality::measurements::{self, Kind, Measurement, Times};
use crate::analysis::quality::rounded;
use crate::analysis::quality::unfinished::Intent;
use crate::automated::fleet::{CommandStep, WorkerType};
use crate::automated::results::Origin;
use crate::base::error::{Result, refuse};
use crate::base::workspace::Workspace;
use crate::services::jobs::{Command, Flow, Job, Progress};

/// Fewer runs say too little about their spread.
const MIN_ITERATIONS: usize = 5;
const MAX_ITERATIONS: usize = 1000;
const TIMEOUT: Duration = Duration::from_mins(30);
/// A slowdown counts if it is above this part of the earlier time, and above the noise.
const TOLERATED_SLOWDOWN: f64 = 0.1;
const STANDARD_ERRORS_OF_NOISE: f64 = 3.0;

pub struct Benchmark {
    name: String,
    command: Command,
    origin: Origin,
    iterations: usize,
    warmups: usize,
}

pub struct Timed {
    pub measurement: Measurement,
    /// How the command ended, if it failed. The benchmark stops there.
    pub failure: Option<String>,
    pub baseline: Option<Measurement>,
}

impl Timed {
    fn with_earlier_times(&self) -> Option<(Times, Times)> {
        let times = self.measurement.times.filter(|_| self.failure.is_none())?;
        Some((times, self.baseline.as_ref()?.times?))
    }

    pub fn is_slower(&self) -> Option<bool> {
        self.with_earlier_times().map(|(now, then)| is_slower(&now, &then))
    }

    /// How far the median has moved.
    pub fn change_percent(&self) -> Option<f64> {
        let (now, then) = self.with_earlier_times()?;
        (then.median > 0.0).then(|| rounded(100.0 * (now.median / then.median - 1.0), 1))
    }
}

fn is_slower(now: &Times, then: &Times) -> bool {
    let variance = |times: &Times| times.deviation.unwrap_or(0.0).powi(2) / times.count as f64;
    let noise = STANDARD_ERRORS_OF_NOISE * (variance(now) + variance(then)).sqrt();
    // One very slow run widens the spread, and must not hide that all the runs were slower.
    let is_clear = now.median - then.median > noise || now.min > then.max;
    is_clear && now.median > then.median * (1.0 + TOLERATED_SLOWDOWN)
}

fn machine() -> String {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    format!("{OS} {ARCH}, {cores} cores")
}

impl Benchmark {
    pub fn of(
        ws: &Workspace,
        name: &str,
        origin: Origin,
        iterations: usize,
        warmups: usize,
    ) -> Result<Self> {
        if !(MIN_ITERATIONS..=MAX_ITERATIONS).contains(&iterations) || warmups > MAX_ITERATIONS {
            refuse!(
                InvalidParams,
                "a benchmark takes from {MIN_ITERATIONS} to {MAX_ITERATIONS} iterations, and at \
                 most as many to warm up"
            );
        }
        let Some(step) = CommandStep::named(ws, name, WorkerType::PerformanceTester, &origin)?
        else {
            return Err(not_configured(&format!(
                "add `run` under [fleet.commands.{name}] in testdeck.toml"
            )));
        };
        let command = Command { timeout: Some(TIMEOUT), ..step.command };
        let origin = completed(ws, origin)?;
        Ok(Self { name: name.into(), command, origin, iterations, warmups })
    }
}

impl Measuring for Benchmark {
    type Outcome = Timed;

    fn title(&self) -> String {
        format!("benchmark {}", self.name)
    }

    fn intents(&self) -> Vec<Intent> {
        timing_intents(format!("the benchmark {}", self.name), self.iterations, &self.origin)
    }

    fn run(self, ws: &Workspace, job: &Job) -> Result<Timed> {
        let total = self.warmups + self.iterations;
        let mut times = Vec::new();
        let mut failure = None;
        job.log(&format!("$ {}\n", self.command));
        for round in 0..total {
            let finished = job.run(&self.command, &mut |_: &str| Flow::Continue)?;
            stop_if_cancelled(job)?;
            if !finished.ending.is_success() {
                failure = Some(finished.ending.to_string());
                break;
            }
            if round >= self.warmups {
                times.push(1000.0 * finished.duration.as_secs_f64());
            }
            job.report(&Progress { done: round + 1, total: Some(total), ..Progress::default() })?;
        }

        let measurement = Measurement {
            kind: Kind::Benchmark { machine: machine(), is_slower: None },
            subject: self.name,
            origin: self.origin,
            times: Times::of(times),
            failed: failure.iter().count(),
        };
        let baseline = measurements::baseline(ws, &measurement)?;
        let mut timed = Timed { measurement, failure, baseline };
        timed.measurement.kind =
            Kind::Benchmark { machine: machine(), is_slower: timed.is_slower() };
        measurements::record(ws, &job.actor, &timed.measurement)?;
        Ok(timed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slowdown_must_stand_out_from_the_noise() {
        let then = Times::of(vec![98.0, 99.0, 100.0, 101.0, 102.0]).unwrap();
        assert_eq!((then.median, then.deviation), (100.0, Some(1.581)));
        for (now, expected) in [
            ([118.0, 119.0, 120.0, 121.0, 122.0], true),
            ([105.0, 106.0, 107.0, 108.0, 109.0], false),
            ([60.0, 90.0, 120.0, 150.0, 180.0], false),
            ([200.0, 200.0, 200.0, 200.0, 9000.0], true),
        ] {
            assert_eq!(is_slower(&Times::of(now.into()).unwrap(), &then), expected, "{now:?}");
        }
    }
}
