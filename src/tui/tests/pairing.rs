use super::*;
use crate::manual::pairing;

#[test]
fn an_agents_verdict_moves_neither_cursor_nor_draft() {
    let mut rig = Rig::in_checkout();
    rig.press(" nhalf");
    rig.agent_records(0, Outcome::Failed);
    rig.press(" more⏎");
    assert_eq!((rig.cursor(), rig.notes("TC-100")), (at("TC-100", 2), vec!["half more".into()]));
    rig.shows("◇ proposed as failed by bot (agent)");
}

#[test]
fn confirming_takes_the_oldest_verdict_even_as_new_ones_arrive() {
    let mut rig = Rig::in_checkout();
    rig.agent_records(3, Outcome::Passed);
    rig.shows("◆ bot passed TC-103");
    rig.agent_records(4, Outcome::Failed);
    rig.press("y");
    assert!(!rig.state("TC-103").latest.verdict().unwrap().is_unconfirmed());
    assert_eq!((rig.stored().totals.unconfirmed, rig.cursor()), (1, at("TC-100", 1)));
    rig.press("x");
    assert_eq!(rig.results(), "...p.......");
}

#[test]
fn reviewing_walks_the_waiting_verdicts_and_returns_to_work() {
    let mut rig = Rig::in_checkout();
    [1, 2, 3, 4].into_iter().for_each(|entry| rig.agent_records(entry, Outcome::Passed));
    rig.press("Yyx");
    assert_eq!((rig.results(), rig.cursor().0), (".p.pp......".into(), "TC-103".into()));
    rig.press("⏎/is:review⏎Vy");
    rig.shows("2 verdicts without evidence");
    rig.press("⎋⎋Yyy");
    assert_eq!(rig.stored().totals.unconfirmed, 0);
}

#[test]
fn a_question_waits_for_its_key_and_takes_an_option_or_words() {
    let mut rig = Rig::in_checkout();
    let ws = testing::reopen(rig.dir.path());
    let bot = Actor::agent("bot", None);
    let options = || vec!["yes".into(), "no".into()];
    let asked = ["Is it up?", "Is it fast?", "Is it right?"]
        .map(|text| pairing::ask(&ws, &bot, text, options()).unwrap());
    rig.hear();
    rig.shows("bot asks: Is it up?");
    rig.press("pa↓⏎a1⏎amostly⏎");
    assert_eq!(rig.results(), "p..........");
    assert_eq!(
        asked.map(|id| pairing::answer_to(&ws, id).unwrap().unwrap().text),
        ["no", "yes", "mostly"]
    );
}

#[test]
fn an_agent_cannot_end_a_run_over_a_persons_failure_or_pass_over_its_own() {
    let mut rig = Rig::in_checkout();
    rig.press("f⏎");
    let run = rig.stored();
    let bot = Actor::agent("bot", None);
    let record = |change| {
        runs::record(&rig.app.cx.ws, run.id, &bot, change).map(drop).map_err(|error| error.message)
    };
    let target = runs::AttemptRef { entry: EntryId(0), attempt: 2 };
    record(Change::retest(target)).unwrap();
    assert!(record(Change::Finalize { force: true }).unwrap_err().contains("ask the tester"));

    let target = run.latest(EntryId(3));
    record(Change::Step { target, step: 2, outcome: Outcome::Failed, note: None }).unwrap();
    let pass = Change::Verdict(Recording::new(Outcome::Passed, vec![target]));
    assert!(record(pass).unwrap_err().contains("step 2"));
}

#[test]
fn an_agents_message_stays_in_sight_until_the_tester_acts() {
    let mut rig = Rig::in_checkout();
    let text = "Step two means the delivery form, not the billing one, so look under Addresses";
    pairing::post_message(&rig.app.cx.ws, &Actor::agent("bot", None), text).unwrap();
    rig.hear();
    rig.shows("Addresses");
    rig.press("athanks⏎");
    rig.hides("to read");
}
