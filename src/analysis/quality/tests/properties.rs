//! Random releases, of which a failing one must never pass by less evidence. A failure names its
//! seed.

use fastrand::Rng;

use super::release::{Release, ann, bot, tap};
use crate::base::actor::Actor;
use crate::manual::runs::{self, Change, EntryId, Outcome, RunId};

const SEEDS: u64 = 25;
const CASES: usize = 3;
const SHARDS: usize = 3;

/// What a build's testing would record if nothing were lost: one result for each case and shard.
#[derive(Clone)]
enum Evidence {
    Verdict(usize, Outcome),
    Shard(usize, String),
}

fn random_evidence(rng: &mut Rng, is_sound: bool) -> Vec<Evidence> {
    let mut is_bad = || !is_sound && rng.u8(..4) == 0;
    let mut all = Vec::new();
    for id in 1..=CASES {
        all.push(Evidence::Verdict(id, if is_bad() { Outcome::Failed } else { Outcome::Passed }));
    }
    for number in 1..=SHARDS {
        let mark = if is_bad() { "!" } else { "" };
        all.push(Evidence::Shard(number, format!("a{number} {mark}b{number}")));
    }
    all
}

fn passes_with(evidence: &[Evidence]) -> bool {
    let release = Release::with_cases(CASES);
    release.import("0", &[tap(None, "a1 b1 a2 b2 a3 b3")]);
    for piece in evidence {
        match piece {
            Evidence::Verdict(id, outcome) => _ = release.run("1", &[(*id, *outcome)]),
            Evidence::Shard(number, tests) => {
                let mark = format!("shard {number} of {SHARDS} of pytest");
                release.import("1", &[tap(Some(&mark), tests)]);
            }
        }
    }
    release.passes("1")
}

#[test]
fn a_sound_release_passes_with_no_settings_and_no_part_of_any_release_does() {
    assert!(passes_with(&random_evidence(&mut Rng::with_seed(0), true)));
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let mut evidence = random_evidence(&mut rng, false);
        rng.shuffle(&mut evidence);
        // Whoever wants the build out loses the failures first.
        evidence.sort_by_key(|piece| match piece {
            Evidence::Verdict(_, outcome) => outcome.is_failure(),
            Evidence::Shard(_, tests) => tests.contains('!'),
        });
        evidence.truncate(evidence.len() - rng.usize(1..=3));
        assert!(!passes_with(&evidence), "seed {seed}");
    }
}

fn random_run(rng: &mut Rng, release: &Release) -> RunId {
    let mut ids: Vec<_> = (1..=CASES).collect();
    ids.retain(|&id| id == 1 || rng.u8(..4) > 0);
    let configurations: &[&str] = if rng.u8(..6) == 0 { &["firefox"] } else { &[] };
    let run = release.start_in("1", &ids, configurations);
    for id in ids {
        let actor = rng.choice([ann(), ann(), Actor::cli("ci"), bot()]).unwrap();
        let outcome = if rng.bool() { Outcome::Passed } else { rng.choice(Outcome::ALL).unwrap() };
        if rng.u8(..8) > 0 {
            release.record_at(run, &actor, &format!("TC-{id}"), outcome, rng.i64(-1..=1)).unwrap();
        }
    }
    run
}

/// A cancel by anyone, or anything that an agent can do. Many are refused.
fn meddle(rng: &mut Rng, release: &Release, all_runs: &mut Vec<RunId>) {
    let run = rng.choice(all_runs.clone()).unwrap();
    let mut target = runs::load(&release.ws, run).unwrap().latest(EntryId(0));
    target.attempt += 1;
    let (actor, change) = match rng.u8(..9) {
        0 => (ann(), Change::Cancel { reason: None }),
        1 => (bot(), Change::Cancel { reason: None }),
        2 => (bot(), Change::Finalize { force: true }),
        3 => (bot(), Change::retest(target)),
        4 => return all_runs.push(release.start("1", &[1, 2, 3])),
        _ => {
            let address = format!("TC-{}", rng.usize(1..=CASES));
            let outcome = rng.choice([Outcome::Passed, Outcome::Skipped]).unwrap();
            _ = release.record_at(run, &bot(), &address, outcome, 0);
            return;
        }
    };
    _ = runs::record(&release.ws, run, &actor, change);
}

#[test]
fn no_cancel_and_nothing_that_an_agent_does_turns_a_failing_gate_into_a_passing_one() {
    let mut failing = 0;
    for seed in 0..2 * SEEDS {
        let mut rng = Rng::with_seed(seed);
        let mut release = Release::with_cases(CASES);
        if rng.bool() {
            release = release.needing_only_smoke();
        }
        release.run("1", &[(1, Outcome::Passed), (2, Outcome::Passed), (3, Outcome::Passed)]);
        let mut all_runs =
            Vec::from_iter((0..rng.usize(1..3)).map(|_| random_run(&mut rng, &release)));
        if release.passes("1") {
            continue;
        }
        failing += 1;
        for step in 0..12 {
            meddle(&mut rng, &release, &mut all_runs);
            assert!(!release.passes("1"), "seed {seed}, step {step}");
        }
    }
    assert!(failing > SEEDS, "too few of the releases failed");
}
