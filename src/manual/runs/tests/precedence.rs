use super::Outcome::{Failed, Passed};
use super::*;

#[test]
fn between_equals_the_first_wins_and_the_second_is_told_who() {
    for (first, second) in [(ana(), ben()), (agent(1), agent(2)), (Actor::cli("ci"), agent(1))] {
        let mut b = Bench::independent(1);
        b.records(&first, 0, Passed);
        for outcome in [Passed, Failed] {
            let error = b.submit(&second, b.verdict(0, outcome)).unwrap_err();
            assert!(error.message.starts_with(&format!("{first} already passed TC-000")));
        }
    }
}

#[test]
fn a_persons_verdict_supersedes_an_agents_which_stays_visible() {
    let mut b = Bench::chain();
    let agents = b.records(&agent(1), 0, Failed);
    let persons = b.records(&ana(), 0, Passed);
    assert_eq!(b.run.event(persons).unwrap().supersedes, [agents]);
    assert_eq!(b.state(0).latest.verdicts[0].overruled_by, Some(ana()));
    assert_eq!(b.run.totals, Totals { total: 3, passed: 1, pending: 2, ..Totals::default() });
}

#[test]
fn an_agent_only_proposes_where_a_person_has_recorded_anything() {
    let after_a_verdict = |b: &mut Bench| {
        b.records(&ana(), 0, Failed);
    };
    let after_a_step = |b: &mut Bench| {
        b.does(&ana(), b.step(0, 1, Passed));
    };
    let in_an_earlier_attempt = |b: &mut Bench| {
        b.records(&ana(), 0, Failed);
        b.does(&agent(1), b.retest(0));
    };
    let after_a_confirmation = |b: &mut Bench| {
        b.records(&agent(1), 0, Failed);
        b.does(&ana(), b.accept(0));
        b.does(&agent(1), b.retest(0));
    };
    for prepare in [after_a_verdict, after_a_step, in_an_earlier_attempt, after_a_confirmation] {
        let mut b = Bench::independent(1);
        prepare(&mut b);
        let before = b.run.totals;
        b.records(&agent(1), 0, Passed);
        assert_eq!(b.run.totals, Totals { proposed: 1, ..before });
        b.does(&ana(), b.accept(0));
        assert_eq!(b.run.totals, Totals { total: 1, passed: 1, ..Totals::default() });
    }
}

#[test]
fn a_persons_step_replaces_an_agents_and_never_the_reverse() {
    let mut b = Bench::independent(1);
    b.does(&agent(1), b.step(0, 1, Passed));
    assert_eq!(b.refusal(&agent(2), b.step(0, 1, Failed)), Code::TestNotInProgress);
    b.does(&ana(), b.step(0, 1, Failed));
    for other in [agent(1), ben()] {
        assert_eq!(b.refusal(&other, b.step(0, 1, Passed)), Code::TestNotInProgress);
    }
    assert_eq!(b.state(0).latest.steps[&1].actor, ana());
}

#[test]
fn an_agents_verdict_counts_as_unconfirmed_until_a_person_confirms_it() {
    let mut b = Bench::independent(1);
    b.records(&agent(1), 0, Passed);
    assert_eq!((b.run.totals.passed, b.run.totals.unconfirmed), (1, 1));
    for actor in [agent(1), agent(2), Actor::cli("ana")] {
        assert_eq!(b.refusal(&actor, b.accept(0)), Code::NotAllowed);
        assert_eq!(b.refusal(&actor, b.reject(0)), Code::NotAllowed);
    }
    let accept = b.accept(0);
    b.does(&ana(), accept.clone());
    assert_eq!((b.run.totals.passed, b.run.totals.unconfirmed), (1, 0));
    let verdict = b.state(0).latest.verdict().unwrap();
    assert_eq!((&verdict.actor, &verdict.confirmed_by), (&agent(1), &Some(ana())));
    assert_eq!(b.refusal(&ben(), accept), Code::NothingToReview);
}

#[test]
fn rejecting_reopens_the_case_under_a_new_handle() {
    let mut b = Bench::chain();
    let handle = b.handle(0);
    b.does(&agent(1), b.step(0, 1, Failed));
    b.records(&agent(1), 0, Failed);
    b.does(&ana(), b.reject(0));
    assert_eq!(b.statuses(), [Status::Pending; 3]);
    assert_eq!(b.run.resolve_handle(&handle).unwrap_err().code, Code::InvalidHandle);
}

#[test]
fn proposals_count_for_nothing_until_accepted_in_bulk_too() {
    let mut b = Bench::new(&[None, Some(0), None]).proposing();
    b.does(&agent(1), Change::Verdict(Recording::new(Failed, vec![b.at(0), b.at(2)])));
    assert_eq!(b.run.totals, Totals { total: 3, pending: 3, proposed: 2, ..Totals::default() });
    assert!(b.run.ids().all(|id| !b.run.is_ready(id)));
    assert_eq!(b.refusal(&agent(2), b.verdict(0, Passed)), Code::TestNotInProgress);
    b.does(&ana(), Change::Accept { choices: [b.under_review(0), b.under_review(2)].concat() });
    assert_eq!(b.run.totals, Totals { total: 3, failed: 2, blocked: 1, ..Totals::default() });
}

#[test]
fn a_proposed_pass_lets_the_agent_go_on_and_a_persons_verdict_ends_it() {
    let mut b = Bench::chain().proposing();
    b.records(&agent(1), 0, Passed);
    assert!(b.run.is_ready(EntryId(1)));
    b.records(&ana(), 0, Failed);
    assert_eq!(b.run.totals, Totals { total: 3, failed: 1, blocked: 2, ..Totals::default() });
}

#[test]
fn verdicts_that_did_not_know_of_each_other_conflict_until_a_person_settles() {
    let mut here = Bench::independent(2);
    let mut there = here.copy(1);
    here.records(&ana(), 0, Passed);
    here.records(&ana(), 1, Passed);
    there.wait(1);
    let bens = there.records(&ben(), 0, Failed);
    there.records(&ben(), 1, Passed);
    here.merge(&there);
    let totals = Totals { total: 2, passed: 1, failed: 1, conflicts: 1, ..Totals::default() };
    assert_eq!(here.run.totals, totals);
    let choices = vec![Choice { target: here.at(0), verdict: bens }];
    here.does(&ana(), Change::Accept { choices });
    there.merge(&here);
    assert_eq!(there.run.totals, Totals { total: 2, passed: 1, failed: 1, ..Totals::default() });
}

#[test]
fn after_a_merge_a_persons_verdict_counts_before_an_earlier_agents() {
    let mut here = Bench::independent(1);
    let mut there = here.copy(1);
    here.records(&agent(1), 0, Passed);
    there.wait(1);
    there.records(&ben(), 0, Failed);
    here.merge(&there);
    assert_eq!(here.statuses(), [Status::Failed]);
}

#[test]
fn an_agents_later_attempt_on_another_machine_is_only_a_proposal() {
    for seconds in [0, 9] {
        let mut here = Bench::independent(1);
        let mut there = here.copy(1);
        here.wait(seconds);
        here.records(&ana(), 0, Failed);
        there.wait(1);
        there.records(&agent(1), 0, Failed);
        there.does(&agent(1), there.retest(0));
        there.records(&agent(1), 0, Passed);
        here.merge(&there);
        assert_eq!(
            here.run.totals,
            Totals { total: 1, failed: 1, proposed: 1, ..Totals::default() }
        );
    }
}

#[test]
fn a_retest_does_not_answer_a_failure_that_its_author_never_saw() {
    for notes_first in [0, 5] {
        let mut here = Bench::independent(1);
        let mut there = here.copy(1);
        for _ in 0..notes_first {
            here.does(&ana(), here.note(0, "odd"));
        }
        here.records(&ana(), 0, Failed);
        there.records(&ben(), 0, Passed);
        there.does(&ben(), there.retest(0));
        there.records(&ben(), 0, Passed);
        here.merge(&there);
        assert_eq!((here.statuses(), here.run.totals.conflicts), (vec![Status::Failed], 1));

        here.does(&ana(), here.retest(0));
        here.records(&ana(), 0, Passed);
        assert_eq!(here.run.totals, Totals { total: 1, passed: 1, ..Totals::default() });
    }
}

fn halts() -> [Change; 3] {
    [Change::Pause, Change::Cancel { reason: None }, Change::Finalize { force: true }]
}

#[test]
fn an_agent_stops_a_run_short_only_while_no_tester_has_recorded() {
    for halt in halts() {
        let mut b = Bench::independent(2);
        b.records(&agent(1), 0, Passed);
        b.clone().does(&agent(1), halt.clone());
        for tester in [ana(), Actor::cli("ci")] {
            let mut b = b.clone();
            b.does(&tester, b.note(1, "odd"));
            let error = b.submit(&agent(1), halt.clone()).unwrap_err();
            assert!(error.message.contains("ask the tester"), "{error}");
        }
    }
}

#[test]
fn a_merge_lifts_an_agents_halt_of_a_run_that_a_tester_was_working_in() {
    for (halt, seconds) in halts().into_iter().flat_map(|halt| [(halt.clone(), 0), (halt, 9)]) {
        let mut here = Bench::independent(2);
        let mut there = here.copy(1);
        here.wait(seconds);
        here.records(&ana(), 0, Failed);
        there.wait(1);
        there.does(&agent(1), halt);
        here.merge(&there);
        assert_eq!((here.run.status, here.run.ended_at), (RunStatus::Running, None));
    }
}
