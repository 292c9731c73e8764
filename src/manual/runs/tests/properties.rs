//! Random actors do random things. A failure names its seed.

use std::collections::HashMap;

use fastrand::Rng;

use super::*;

const SEEDS: u64 = 120;
const MOVES: usize = 70;
const CASES: usize = 6;

fn random_bench(rng: &mut Rng) -> Bench {
    let needs = |case| (case > 0 && rng.bool()).then(|| rng.usize(..case));
    let bench = Bench::new(&(0..CASES).map(needs).collect::<Vec<_>>());
    if rng.u8(..4) == 0 { bench.proposing() } else { bench }
}

fn random_move(rng: &mut Rng, b: &Bench) -> (Actor, Change) {
    let actor = rng.choice([ana(), ben(), agent(1), agent(2), Actor::cli("ci")]).unwrap();
    let case = rng.usize(..CASES);
    let outcome = if rng.bool() { Outcome::Passed } else { rng.choice(Outcome::ALL).unwrap() };
    // Now and then an earlier attempt, as a late retry would name it.
    let target = AttemptRef { attempt: rng.usize(1..=b.at(case).attempt), ..b.at(case) };
    let halts = [Change::Pause, Change::Finalize { force: true }, Change::Cancel { reason: None }];
    let change = match rng.u8(..24) {
        0..12 if b.run.status == RunStatus::Paused => Change::Resume,
        0..12 if !b.run.status.is_active() => Change::Reopen,
        0..5 => b.verdict(case, outcome),
        5 => Change::Verdict(Recording { step: Some(2), ..Recording::new(outcome, vec![target]) }),
        6 => Change::Verdict(Recording::new(outcome, vec![b.at(case), b.at(rng.usize(..CASES))])),
        7..9 => b.step(case, rng.usize(1..=3), outcome),
        9 => Change::Begin { target },
        10 => b.note(case, "seen"),
        11 => Change::Assign { entries: vec![target.entry], to: rng.bool().then(|| "ben".into()) },
        12..15 => b.retest(case),
        15..17 => b.accept(case),
        17..19 => b.reject(case),
        19 => rng.choice(halts).unwrap(),
        _ => {
            let own: Vec<_> = b.run.undoable(&actor).take(3).map(|event| event.id).collect();
            Change::Undo { event: rng.choice(own).unwrap_or(EventId(Uuid::nil())) }
        }
    };
    (actor, change)
}

/// A change that was accepted, with the bench before and after it.
struct Move<'a> {
    seed: u64,
    before: &'a Bench,
    after: &'a Bench,
    event: &'a RunEvent,
}

fn play(seed: u64, rng: &mut Rng, b: &mut Bench, moves: usize, check: &mut impl FnMut(Move<'_>)) {
    for _ in 0..moves {
        b.wait(rng.i64(0..3));
        let (actor, change) = random_move(rng, b);
        let before = b.clone();
        if let Ok(Some(id)) = b.submit(&actor, change) {
            check(Move { seed, before: &before, after: b, event: b.run.event(id).unwrap() });
        }
    }
}

fn for_every_move(mut check: impl FnMut(Move<'_>)) {
    let mut checked = 0;
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let mut bench = random_bench(&mut rng);
        play(seed, &mut rng, &mut bench, MOVES, &mut check);
        checked += bench.run.events().len();
    }
    assert!(checked > SEEDS as usize * MOVES / 4, "nearly every move was refused");
}

fn recount(run: &Run) -> Totals {
    let count =
        |test: &dyn Fn(&EntryState) -> bool| run.ids().filter(|&id| test(run.state(id))).count();
    Totals {
        total: run.plan.entries.len(),
        passed: count(&|state| state.status() == Status::Passed),
        failed: count(&|state| state.status() == Status::Failed),
        skipped: count(&|state| state.status() == Status::Skipped),
        blocked: count(&|state| state.status() == Status::Blocked),
        pending: count(&|state| state.status().is_open()),
        unconfirmed: count(&|state| state.latest.verdict().is_some_and(Verdict::is_unconfirmed)),
        proposed: count(&|state| state.latest.proposal().is_some()),
        conflicts: count(&|state| state.latest.rival().is_some()),
    }
}

fn refolded(run: &Run, rng: &mut Rng) -> Run {
    let stored = |event| serde_json::from_str(&serde_json::to_string(event).unwrap()).unwrap();
    let mut events: Vec<_> = run.events().map(stored).collect();
    rng.shuffle(&mut events);
    Run::from_events(events).unwrap()
}

#[test]
fn totals_equal_a_recount_and_one_machine_makes_no_conflict() {
    for_every_move(|Move { seed, after, .. }| {
        assert_eq!(after.run.totals, recount(&after.run), "seed {seed}");
        assert_eq!(after.run.totals.conflicts, 0, "seed {seed}");
    });
}

#[test]
fn a_case_is_held_back_exactly_while_what_it_needs_has_not_passed() {
    for_every_move(|Move { seed, after: Bench { run, .. }, .. }| {
        for (id, needed) in run.ids().flat_map(|id| run.needs(id).map(move |needed| (id, needed))) {
            let state = run.state(id);
            let status = run.state(needed).status();
            if status == Status::Passed {
                assert_eq!(state.blocked_by(), None, "seed {seed}");
            } else if !status.is_open() && !state.latest.despite_block {
                assert!(!state.status().is_open(), "seed {seed}");
            }
        }
    });
}

#[test]
fn an_agent_never_replaces_what_a_person_decided() {
    for_every_move(|Move { seed, before, after, event }| {
        // No door lets an agent undo.
        if !event.actor.is_agent() || matches!(event.body, Change::Undo { .. }) {
            return;
        }
        for case in 0..CASES {
            let was = before.state(case);
            let is = after.state(case);
            if was.last_verdict().is_some_and(Verdict::is_a_persons) {
                assert_eq!(is.last_verdict(), was.last_verdict(), "seed {seed}");
            }
            for (was, is) in was.attempts().zip(is.attempts()) {
                let mut persons = was.steps.iter().filter(|(_, step)| step.actor.is_person());
                assert!(
                    persons.all(|(number, step)| is.steps.get(number) == Some(step)),
                    "seed {seed}"
                );
            }
        }
    });
}

#[test]
fn results_change_only_while_the_run_is_running() {
    for_every_move(|Move { seed, before, after, .. }| {
        if before.run.status != RunStatus::Running {
            let done = |b: &Bench| Totals { unconfirmed: 0, proposed: 0, ..b.run.totals };
            assert_eq!(done(after), done(before), "seed {seed}");
        }
    });
}

#[test]
fn a_repeated_verdict_changes_nothing() {
    for_every_move(|Move { seed, after, event, .. }| {
        if matches!(event.body, Change::Verdict(_) | Change::Step { .. }) {
            assert!(after.is_a_repeat(&event.actor, event.body.clone()), "seed {seed}");
        }
    });
}

#[test]
fn undo_restores_everything_but_the_handle() {
    for_every_move(|Move { seed, before, after, event }| {
        if after.run.undoable(&event.actor).next().is_none_or(|last| last.id != event.id) {
            return;
        }
        let mut undone = after.clone();
        if let Err(error) = undone.submit(&event.actor, Change::Undo { event: event.id }) {
            return assert_ne!(after.run.status, RunStatus::Running, "seed {seed}: {error}");
        }
        assert_eq!(undone.run.totals, before.run.totals, "seed {seed}");
        for case in 0..CASES {
            let generation = before.state(case).generation;
            let restored = EntryState { generation, ..undone.state(case).clone() };
            assert_eq!(&restored, before.state(case), "seed {seed}");
        }
        for target in event.body.targets().into_iter().filter(|_| event.body.is_decision()) {
            assert!(undone.run.resolve_handle(&after.run.handle(target)).is_err(), "seed {seed}");
        }
    });
}

#[test]
fn a_handle_that_was_withdrawn_never_comes_back() {
    let mut is_current = HashMap::new();
    for_every_move(|Move { seed, after, .. }| {
        for ((_, handle), was) in is_current.iter_mut().filter(|((of, _), _)| *of == seed) {
            let is = after.run.resolve_handle(String::as_str(handle)).is_ok();
            assert!(*was || !is, "seed {seed}: {handle}");
            *was = is;
        }
        is_current.retain(|(of, _), _| *of == seed);
        for case in 0..CASES {
            is_current.entry((seed, after.handle(case))).or_insert(true);
        }
    });
}

#[test]
fn the_stored_events_in_any_order_give_the_same_run() {
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let mut b = random_bench(&mut rng);
        play(seed, &mut rng, &mut b, MOVES, &mut |_| ());
        assert!(refolded(&b.run, &mut rng) == b.run, "seed {seed}");
    }
}

#[test]
fn diverged_journals_merge_to_the_same_run_in_any_order() {
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let mut common = random_bench(&mut rng);
        play(seed, &mut rng, &mut common, 15, &mut |_| ());
        let mut machines = [1, 2, 3].map(|machine| common.copy(machine));
        for _round in 0..2 {
            machines.iter_mut().for_each(|b| play(seed, &mut rng, b, 20, &mut |_| ()));
            let mut others = machines.clone();
            for machine in &mut machines {
                rng.shuffle(&mut others);
                others.iter().for_each(|other| machine.merge(other));
            }
            let merged = &machines[0].run;
            assert!(machines.iter().all(|b| b.run == *merged), "seed {seed}");
            assert!(refolded(merged, &mut rng) == *merged, "seed {seed}");
            assert_eq!(merged.totals, recount(merged), "seed {seed}");
            merged.ids().for_each(|id| assert_people_decide(merged.state(id), seed));
        }
    }
}

#[test]
fn taking_late_events_one_helping_at_a_time_equals_folding_them_all() {
    for seed in 0..10 * SEEDS {
        let mut rng = Rng::with_seed(seed);
        let mut here = random_bench(&mut rng);
        let shared_moves = rng.usize(..15);
        play(seed, &mut rng, &mut here, shared_moves, &mut |_| {});
        let mut there = here.copy(1);
        let shared = here.run.events().len();
        for bench in [&mut here, &mut there] {
            let moves = rng.usize(1..6);
            play(seed, &mut rng, bench, moves, &mut |_| {});
        }

        let mut run = here.run;
        let late = Vec::from_iter(there.run.events().skip(shared).cloned());
        for helping in late.chunks(rng.usize(1..3)) {
            let before = run.clone();
            let changed;
            (run, changed) = run.with(helping.to_vec()).unwrap();
            assert!(run == refolded(&run, &mut rng), "seed {seed}");
            let mut others = run.ids().filter(|id| !changed.contains(id));
            assert!(
                others.all(|id| run.state(id).last_verdict() == before.state(id).last_verdict()),
                "seed {seed}"
            );
        }
    }
}

/// Once a person has decided a case, no agent's word counts in it, and no dispute is a pass.
fn assert_people_decide(state: &EntryState, seed: u64) {
    let is_a_persons = |attempt: &&Attempt| attempt.standing().any(Verdict::is_a_persons);
    for attempt in state.attempts().skip_while(|attempt| !is_a_persons(attempt)) {
        assert!(!attempt.verdict().is_some_and(Verdict::is_unconfirmed), "seed {seed}");
    }
    if state.status() == Status::Passed {
        let mut counting = state.latest.standing().filter(|verdict| !verdict.is_proposal);
        assert!(counting.all(|verdict| verdict.outcome == Outcome::Passed), "seed {seed}");
    }
}

#[test]
fn the_store_follows_the_rules_and_a_refusal_writes_nothing() {
    use crate::base::store::{Durability, journal};
    use crate::base::workspace::testing::{reopen, workspace};

    let (dir, ws) = workspace(&[]);
    let mut rng = Rng::with_seed(1);
    let mut b = Bench::new(&[None, Some(0), Some(1), None, Some(3), None]);
    let id = b.run.id;
    let start = b.run.events().map(|event| (**event).clone()).collect();
    ws.store().write(Durability::Cache, |db| adopt(db, id, start)).unwrap();
    let processes = [ws, reopen(dir.path())];
    for _ in 0..300 {
        let ws = &processes[rng.usize(..2)];
        let (actor, change) = random_move(&mut rng, &b);
        // The note comes first, so that a refusal has something to roll back.
        let outcome = transact(ws, id, Durability::Cache, |tx| {
            tx.apply(&actor, b.note(0, "seen"))?;
            tx.apply(&actor, change)
        });
        if let Ok((run, _)) = outcome {
            b.run = run;
        }
        assert_eq!(ws.store().read(journal::last_seq).unwrap() as usize, b.run.events().len());
        assert!(load(ws, id).unwrap() == b.run);
    }
    let fresh = reopen(dir.path());
    assert!(load(&fresh, id).unwrap() == b.run);
    let summary = fresh.store().read(|db| history::resolve(db, Some(&id.short())));
    assert_eq!(summary.unwrap(), b.run.summary());
    for case in b.run.ids() {
        let past = fresh.store().read(|db| history::results_of(db, &b.run.entry(case).key, 9));
        let outcomes: Vec<_> = past.unwrap().iter().map(|result| result.outcome).collect();
        assert_eq!(
            outcomes,
            Vec::from_iter(b.run.state(case).last_verdict().map(|verdict| verdict.outcome))
        );
    }
}
