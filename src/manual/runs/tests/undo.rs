use super::Outcome::{Failed, Passed};
use super::*;

#[test]
fn undo_is_a_new_event_that_restores_the_case_under_a_new_handle() {
    let mut b = Bench::chain();
    let handle = b.handle(0);
    let neighbours = b.handle(1);
    let event = b.records(&ana(), 0, Failed);
    b.does(&ana(), Change::Undo { event });
    assert_eq!(b.statuses(), [Status::Pending; 3]);
    assert_eq!(b.run.events().len(), 3);
    assert_eq!(b.run.describe(b.run.events().next_back().unwrap()), "undid “failed TC-000”");
    assert_eq!(b.run.resolve_handle(&handle).unwrap_err().code, Code::InvalidHandle);
    assert_eq!(b.handle(1), neighbours);
}

#[test]
fn only_ones_own_is_undone_and_only_once() {
    let mut b = Bench::independent(1);
    let event = b.records(&ana(), 0, Passed);
    for other in [ben(), agent(1), Actor::cli("ana")] {
        assert_eq!(b.refusal(&other, Change::Undo { event }), Code::UndoRefused);
    }
    let undo = b.does(&ana(), Change::Undo { event });
    for event in [event, undo] {
        assert_eq!(b.refusal(&ana(), Change::Undo { event }), Code::UndoRefused);
    }
}

#[test]
fn undo_is_refused_where_another_has_built_on_it() {
    let a_retest = |b: &Bench| b.retest(0);
    let a_dependent = |b: &Bench| b.verdict(1, Passed);
    for built in [a_retest, a_dependent] {
        let mut b = Bench::chain();
        let event = b.records(&ana(), 0, Passed);
        let later = b.does(&ben(), built(&b));
        let error = b.submit(&ana(), Change::Undo { event }).unwrap_err();
        assert!(error.message.starts_with("cannot undo: since then ben"), "{error}");
        b.does(&ben(), Change::Undo { event: later });
        b.does(&ana(), Change::Undo { event });
        assert_eq!(b.statuses(), [Status::Pending; 3]);
    }
}

#[test]
fn a_note_or_a_proposal_does_not_stand_in_the_way_and_is_kept() {
    let mut b = Bench::independent(1);
    let event = b.records(&ana(), 0, Failed);
    b.does(&ben(), b.note(0, "works for me"));
    b.records(&agent(1), 0, Passed);
    b.does(&ana(), Change::Undo { event });
    assert_eq!(b.state(0).latest.notes.len(), 1);
    assert_eq!(b.run.totals, Totals { total: 1, pending: 1, proposed: 1, ..Totals::default() });
}

#[test]
fn undoing_an_overruling_brings_back_the_agents_verdict_as_the_agents() {
    let by_a_verdict = |b: &Bench| b.verdict(0, Failed);
    for overrule in [by_a_verdict, |b: &Bench| b.reject(0), |b: &Bench| b.accept(0)] {
        let mut b = Bench::independent(1);
        b.records(&agent(1), 0, Passed);
        let before = b.state(0).latest.clone();
        let event = b.does(&ana(), overrule(&b));
        b.does(&ana(), Change::Undo { event });
        assert_eq!(b.state(0).latest, before);
        assert_eq!(b.run.totals.unconfirmed, 1);
    }
}

#[test]
fn the_note_that_explains_a_failure_is_undone_with_it() {
    let mut b = Bench::independent(1);
    let explains = Some(b.records(&ana(), 0, Failed));
    let note = Change::Note { target: b.at(0), step: None, text: "no cart".into(), explains };
    let event = b.does(&ana(), note);
    b.does(&ana(), Change::Undo { event });
    assert_eq!(b.state(0).latest, Attempt::default());
    assert_eq!(b.run.undoable(&ana()).count(), 0);
}

#[test]
fn a_retest_is_undone_only_while_its_attempt_is_untouched() {
    let mut b = Bench::independent(1);
    b.records(&ana(), 0, Failed);
    let event = b.does(&ana(), b.retest(0));
    let late = b.verdict(0, Passed);
    let mut begun = b.clone();
    begun.does(&agent(1), Change::Begin { target: b.at(0) });
    assert_eq!(begun.refusal(&ana(), Change::Undo { event }), Code::UndoRefused);

    b.does(&ana(), Change::Undo { event });
    assert_eq!((b.state(0).attempt_count(), b.state(0).status()), (1, Status::Failed));
    assert_eq!(b.refusal(&agent(1), late), Code::InvalidHandle);
}
