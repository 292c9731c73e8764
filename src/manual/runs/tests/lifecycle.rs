use std::time::Duration;

use super::Outcome::{Failed, Passed};
use super::*;

const FORCE: Change = Change::Finalize { force: true };
const CANCEL: Change = Change::Cancel { reason: None };

#[test]
fn a_run_that_is_not_running_takes_no_decision() {
    for halt in [Change::Pause, CANCEL, FORCE] {
        let mut b = Bench::independent(2);
        let event = b.records(&ana(), 1, Failed);
        b.does(&ana(), halt);
        let begin = Change::Begin { target: b.at(0) };
        let undo = Change::Undo { event };
        for change in [b.verdict(0, Passed), b.step(0, 1, Passed), b.retest(1), begin, undo] {
            assert_eq!(b.refusal(&ana(), change), Code::InvalidTransition);
        }
        assert_eq!(b.refusal(&agent(1), b.verdict(0, Passed)), Code::InvalidTransition);
    }
}

#[test]
fn each_status_allows_only_its_own_transitions() {
    use RunStatus::{Cancelled, Completed, Paused, Running};
    let changes = [Change::Pause, Change::Resume, CANCEL, FORCE, Change::Reopen];
    for (way_there, expected) in [
        (None, [Some(Paused), None, Some(Cancelled), Some(Completed), None]),
        (Some(Change::Pause), [None, Some(Running), Some(Cancelled), None, None]),
        (Some(CANCEL), [None, None, None, None, Some(Running)]),
        (Some(FORCE), [None, None, None, None, Some(Running)]),
    ] {
        let reached = changes.clone().map(|change| {
            let mut b = Bench::independent(1);
            if let Some(first) = way_there.clone() {
                b.does(&ana(), first);
            }
            b.submit(&ana(), change).ok().map(|_| b.run.status)
        });
        assert_eq!(reached, expected, "after {way_there:?}");
    }
}

#[test]
fn finalizing_needs_force_while_a_case_is_begun_or_only_proposed() {
    let finalize = || Change::Finalize { force: false };
    let mut b = Bench::independent(1).proposing();
    b.does(&agent(1), Change::Begin { target: b.at(0) });
    assert_eq!(b.refusal(&agent(1), finalize()), Code::TestsPending);
    b.records(&agent(1), 0, Passed);
    assert_eq!(b.refusal(&agent(1), finalize()), Code::TestsPending);
    b.does(&ana(), b.accept(0));
    b.does(&agent(1), finalize());
    assert_eq!((b.run.status, b.run.ended_at), (RunStatus::Completed, Some(b.now)));
}

#[test]
fn a_finalized_run_takes_confirmations_and_bugs_but_no_proposal_becomes_a_verdict() {
    let mut b = Bench::independent(2);
    b.records(&agent(1), 0, Failed);
    b = b.proposing();
    b.records(&agent(1), 1, Passed);
    b.does(&ana(), FORCE);
    assert_eq!(b.refusal(&ana(), b.accept(1)), Code::InvalidTransition);
    assert_eq!(b.refusal(&ana(), b.reject(0)), Code::InvalidTransition);
    b.does(&ana(), b.accept(0));
    b.does(&ana(), Change::LinkBug { target: b.at(0), reference: "SHOP-1".into() });
    assert_eq!((b.run.totals.unconfirmed, b.run.status), (0, RunStatus::Completed));
    assert_eq!(b.state(0).latest.bugs, ["SHOP-1"]);
}

#[test]
fn only_a_person_reopens_and_every_handle_changes() {
    let mut b = Bench::independent(1);
    let handle = b.handle(0);
    b.does(&agent(1), FORCE);
    for actor in [agent(1), Actor::cli("ana")] {
        assert_eq!(b.refusal(&actor, Change::Reopen), Code::NotAllowed);
    }
    b.does(&ben(), Change::Reopen);
    assert_eq!(b.run.ended_at, None);
    assert_eq!(b.run.resolve_handle(&handle).unwrap_err().code, Code::InvalidHandle);
    b.records(&agent(1), 0, Passed);
}

#[test]
fn an_agent_pauses_and_resumes_only_its_users_run() {
    let mut b = Bench::independent(1);
    b.policy.user = "ben".into();
    assert_eq!(b.refusal(&agent(1), Change::Pause), Code::NotOwner);
    b.does(&ben(), Change::Pause);
    assert_eq!(b.refusal(&agent(1), Change::Resume), Code::NotOwner);
}

#[test]
fn time_in_which_the_run_was_not_running_does_not_count() {
    let mut b = Bench::independent(1);
    b.wait(1);
    b.does(&agent(1), Change::Begin { target: b.at(0) });
    for (seconds, change) in
        [(10, Change::Pause), (3600, Change::Resume), (20, FORCE), (7200, Change::Reopen)]
    {
        b.wait(seconds);
        b.does(&ana(), change);
    }
    b.wait(5);
    b.records(&agent(1), 0, Passed);
    assert_eq!(b.state(0).latest.verdict().unwrap().duration_ms, Some(35_000));
    b.does(&ana(), Change::Pause);
    b.wait(500);
    assert_eq!(b.run.active_time(b.now), Duration::from_secs(36));
}

#[test]
fn a_time_that_was_not_measured_is_unset() {
    let mut b = Bench::independent(1);
    b.does(&agent(1), Change::Begin { target: b.at(0) });
    b.wait(10);
    b.records(&agent(2), 0, Passed);
    assert_eq!(b.state(0).latest.verdict().unwrap().duration_ms, None);
}
