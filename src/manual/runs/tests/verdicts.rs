use super::Outcome::{Blocked, Failed, Passed, Skipped};
use super::*;

#[test]
fn totals_count_a_case_once_by_its_latest_attempt() {
    let mut b = Bench::independent(2);
    b.records(&ana(), 0, Failed);
    b.does(&ana(), b.retest(0));
    assert_eq!(b.run.totals, Totals { total: 2, pending: 2, ..Totals::default() });
    b.records(&ana(), 0, Passed);
    assert_eq!(b.run.totals, Totals { total: 2, passed: 1, pending: 1, ..Totals::default() });
    assert_eq!(b.run.totals.pass_rate(), Some(50.0));
    let outcomes: Vec<_> =
        b.state(0).attempts().map(|attempt| attempt.verdict().unwrap().outcome).collect();
    assert_eq!(outcomes, [Failed, Passed]);
}

#[test]
fn anything_but_a_pass_blocks_the_whole_chain_and_names_its_root() {
    for outcome in [Failed, Blocked, Skipped] {
        let mut b = Bench::chain();
        b.records(&agent(1), 0, outcome);
        assert_eq!(b.statuses(), [outcome.into(), Status::Blocked, Status::Blocked]);
        assert_eq!(b.state(2).blocked_by(), Some(EntryId(0)));
        assert_eq!(b.refusal(&agent(1), b.verdict(1, Passed)), Code::TestNotInProgress);
    }
}

#[test]
fn only_a_retest_that_passes_unblocks_dependents() {
    let mut b = Bench::chain();
    b.records(&ana(), 0, Failed);
    b.does(&ana(), b.retest(0));
    assert_eq!(b.statuses(), [Status::Pending, Status::Blocked, Status::Blocked]);
    b.records(&ana(), 0, Passed);
    assert_eq!(b.statuses(), [Status::Passed, Status::Pending, Status::Pending]);
    assert!(b.run.is_ready(EntryId(1)) && !b.run.is_ready(EntryId(2)));
}

#[test]
fn a_blocked_case_can_be_tried_by_a_person_or_after_its_own_retest() {
    let mut b = Bench::chain();
    b.records(&ana(), 0, Failed);
    let mut retested = b.clone();
    b.records(&ana(), 1, Passed);
    assert_eq!(b.statuses(), [Status::Failed, Status::Passed, Status::Pending]);

    retested.does(&agent(1), retested.retest(1));
    assert_eq!(retested.statuses(), [Status::Failed, Status::Pending, Status::Blocked]);
    retested.records(&agent(1), 1, Passed);
    assert_eq!(retested.statuses(), b.statuses());
}

#[test]
fn a_finished_dependent_keeps_its_verdict() {
    let mut b = Bench::chain();
    b.records(&ana(), 1, Passed);
    b.records(&ana(), 0, Failed);
    assert_eq!(b.statuses(), [Status::Failed, Status::Passed, Status::Pending]);
}

#[test]
fn a_repeat_changes_nothing_even_after_a_retest() {
    for (mut b, actor) in [
        (Bench::independent(1), ana()),
        (Bench::independent(1), agent(1)),
        (Bench::independent(1).proposing(), agent(1)),
    ] {
        let link = Change::LinkBug { target: b.at(0), reference: "SHOP-1".into() };
        for change in [b.step(0, 1, Passed), link, b.verdict(0, Failed)] {
            b.does(&actor, change.clone());
            assert!(b.is_a_repeat(&actor, change));
        }
        assert_eq!(b.refusal(&actor, b.verdict(0, Passed)), Code::TestNotInProgress);
    }
    let mut b = Bench::independent(1);
    let first = b.verdict(0, Failed);
    b.does(&agent(1), first.clone());
    b.does(&agent(1), b.retest(0));
    assert!(b.is_a_repeat(&agent(1), first.clone()));
    assert_eq!(b.refusal(&agent(2), first), Code::TestNotInProgress);
}

#[test]
fn a_retest_needs_a_verdict_and_goes_to_the_end_of_the_queue() {
    let mut b = Bench::independent(4);
    assert_eq!(b.refusal(&ana(), b.retest(0)), Code::TestNotCompleted);
    b.records(&ana(), 0, Failed);
    b.records(&ana(), 1, Failed);
    let retest = b.retest(1);
    b.does(&ana(), retest.clone());
    assert_eq!(b.refusal(&ben(), retest), Code::TestNotCompleted);
    b.does(&ana(), b.retest(0));
    let queue = |after| b.run.queue(after).map(|id| id.0).collect::<Vec<_>>();
    assert_eq!(queue(None), [2, 3, 1, 0]);
    assert_eq!(queue(Some(EntryId(2))), [3, 2, 1, 0]);
}

#[test]
fn a_verdicts_note_joins_the_earlier_notes_and_marks_its_step() {
    let mut b = Bench::independent(1);
    b.does(&agent(1), b.note(0, "slow"));
    b.does(&ana(), b.step(0, 1, Passed));
    let plain = Recording::new(Failed, vec![b.at(0)]);
    let recording = Recording { step: Some(2), note: Some(" no message ".into()), ..plain };
    b.does(&ana(), Change::Verdict(recording));
    b.does(&ben(), b.note(0, "seen too"));
    let attempt = &b.state(0).latest;
    let notes: Vec<_> =
        attempt.notes.iter().map(|note| format!("{}: {}", note.actor, note.text)).collect();
    assert_eq!(notes, ["bot (agent): slow", "ana: no message", "ben: seen too"]);
    assert_eq!(attempt.failed_step(), Some(2));
}

#[test]
fn what_is_not_in_the_run_is_refused() {
    let b = Bench::independent(1);
    for step in [0, 4] {
        assert_eq!(b.refusal(&ana(), b.step(0, step, Passed)), Code::InvalidParams);
    }
    for (entry, attempt) in [(1, 1), (0, 0), (0, 2)] {
        let target = AttemptRef { entry: EntryId(entry), attempt };
        let verdict = Change::Verdict(Recording::new(Passed, vec![target]));
        assert_eq!(b.refusal(&ana(), verdict), Code::InvalidHandle);
    }
    assert_eq!(b.refusal(&ana(), b.note(0, " \n")), Code::InvalidParams);
    assert_eq!(b.refusal(&ana(), b.note(0, &"x".repeat(20_001))), Code::LimitExceeded);
}

#[test]
fn a_handle_names_one_attempt() {
    let mut b = Bench::independent(2);
    let first = b.handle(0);
    let target = b.at(0);
    let code = first.strip_prefix("ffffffff-TC-000-").unwrap();
    assert!(code.len() == 4 && code.chars().all(|c| c.is_ascii_alphanumeric()));
    b.records(&ana(), 0, Failed);
    b.does(&ana(), b.retest(0));
    assert_eq!(b.run.resolve_handle(&first), Ok(target));
    assert_eq!(b.run.resolve_handle(&b.handle(0)), Ok(b.at(0)));
    for wrong in ["", "-", "ffffffff-TC-000", &first.replace("TC-000", "TC-001")] {
        assert_eq!(b.run.resolve_handle(wrong).unwrap_err().code, Code::InvalidHandle);
    }
}
