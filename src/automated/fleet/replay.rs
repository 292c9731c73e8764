//! Replays made-up suites on a simulated clock, through the real batching, queues and learning.

use std::time::Duration;

use fastrand::Rng;

use super::adaptive::{self, POLICIES};
use super::batches::Cutter;
use super::policy::Queue;
use super::{Lane, Policy, Request};
use crate::automated::results::history::Forecasts;
use crate::automated::results::{
    self, About, Attempt, Execution, ExecutionId, Origin, Status, TestResult,
};
use crate::base::actor::Actor;
use crate::base::workspace::testing::workspace;

const SUITES: usize = 40;
const RUNS: usize = 40;
const SAMPLES: usize = 200;

/// Each file's time varies by a tenth, and the whole machine's speed by a half.
fn simulate(
    cutter: &Cutter<'_>,
    usual_ms: &[f64],
    policy: Policy,
    random: &mut Rng,
) -> (Vec<Lane>, f64) {
    let workers = cutter.prepared.workers;
    let slowness = 0.5 + random.f64();
    let mut queue = Queue::new(policy, workers, cutter.of_paths(policy));
    let mut lanes = vec![Lane::default(); workers];
    while let Some(free) = (0..workers)
        .filter(|&lane| queue.has_work_for(lane))
        .min_by_key(|&lane| lanes[lane].duration_ms)
    {
        let file: usize = queue.take(free).unwrap().paths[0].parse().unwrap();
        lanes[free].duration_ms += (usual_ms[file] * slowness * (0.9 + 0.2 * random.f64())) as u64;
    }
    (lanes, slowness)
}

fn wall(lanes: &[Lane]) -> u64 {
    lanes.iter().map(|lane| lane.duration_ms).max().unwrap()
}

/// How much slower than the best policy each one is, and then the one that was learnt.
fn replay(is_timed: bool, random: &mut Rng) -> [f64; 4] {
    let usual_ms: Vec<_> =
        (0..random.usize(6..20)).map(|_| 100.0 * 100_f64.powf(random.f64())).collect();
    let paths: Vec<_> = (0..usual_ms.len()).map(|n| n.to_string()).collect();
    let mut files: Vec<_> = paths.iter().map(|path| (path.as_str(), "")).collect();
    files.push(("testdeck.toml", "tests.command = ['run', '{paths}']"));
    let (_dir, ws) = workspace(&files);
    if is_timed {
        let test = |(path, ms): (&String, &f64)| {
            TestResult::new("", path, Attempt::new(Status::Passed, Some(*ms)))
        };
        let about = About::new(
            ExecutionId(uuid::Uuid::nil()),
            &Actor::cli("ann"),
            "run",
            Origin::default(),
        );
        results::save(
            &ws,
            &Execution { about, tests: paths.iter().zip(&usual_ms).map(test).collect() },
        )
        .unwrap();
    }
    let request = Request { paths, workers: Some(random.usize(2..5)), ..Request::default() };
    let prepared = &request.prepare(&ws).unwrap();
    let forecasts = &Forecasts::load(&ws).unwrap();
    let cutter = &Cutter { prepared, forecasts, failures_first: true };
    let choice = adaptive::of_policy("suite", prepared);
    for _ in 0..RUNS {
        let policy = choice.pick(&ws, POLICIES, random).unwrap();
        let (lanes, _) = simulate(cutter, &usual_ms, policy, random);
        let reward = adaptive::efficiency(
            &[],
            &lanes,
            prepared.workers,
            Duration::from_millis(wall(&lanes)),
        );
        choice.reward(&ws, &policy, reward, wall(&lanes)).unwrap();
    }
    let picks: Vec<_> = (0..15).map(|_| choice.pick(&ws, POLICIES, random).unwrap()).collect();
    let learnt = (0..3)
        .max_by_key(|&index| picks.iter().filter(|pick| **pick == POLICIES[index]).count())
        .unwrap();
    let times = POLICIES.map(|policy| {
        let runs = (0..SAMPLES).map(|_| simulate(cutter, &usual_ms, policy, random));
        runs.map(|(lanes, slowness)| wall(&lanes) as f64 / slowness).sum::<f64>()
    });
    let best = times.into_iter().fold(f64::MAX, f64::min);
    [times[0], times[1], times[2], times[learnt]].map(|time| time / best - 1.0)
}

#[test]
fn adaptive_ends_up_on_the_better_policy() {
    let mut random = Rng::with_seed(1);
    let suites: Vec<_> = (0..SUITES).map(|n| replay(n % 2 == 0, &mut random)).collect();
    let near_best =
        [0, 1, 2, 3].map(|index| suites.iter().filter(|suite| suite[index] < 0.01).count());
    let slower = [0, 1, 2, 3]
        .map(|index| suites.iter().map(|suite| suite[index]).sum::<f64>() / SUITES as f64);
    println!(
        "{POLICIES:?} and adaptive: within 1% of the best in {near_best:?}, slower by {slower:.4?}"
    );
    assert!(near_best[3] >= SUITES * 9 / 10);
    assert!((0..3).all(|fixed| slower[3] < slower[fixed] && near_best[3] > near_best[fixed]));
}
