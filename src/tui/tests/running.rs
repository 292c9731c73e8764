use super::*;

#[test]
fn a_burst_lands_in_order_even_before_the_run_has_started() {
    let mut rig = Rig::shop();
    rig.press("jj⏎p fno email⏎sp");
    assert_eq!(rig.results(), "pfsp.......");
    assert_eq!(rig.state("TC-101").latest.failed_step(), Some(2));
    assert_eq!(rig.notes("TC-101"), ["no email"]);
    assert_eq!(rig.cursor(), at("TC-104", 1));
}

#[test]
fn the_last_step_passes_the_case() {
    let mut rig = Rig::in_checkout();
    let steps = rig.session().step_count();
    rig.press(&" ".repeat(steps - 1));
    assert_eq!((rig.results(), rig.cursor()), ("i..........".into(), at("TC-100", steps)));
    rig.press(" ");
    assert_eq!((rig.results(), rig.cursor()), ("p..........".into(), at("TC-101", 1)));
    assert_eq!(rig.state("TC-100").latest.steps.len(), steps);
}

#[test]
fn a_draft_stays_with_its_own_case() {
    let mut rig = Rig::in_checkout();
    rig.press("nfirst^jhalf⎋pn");
    assert_eq!(rig.app.editor.as_ref().unwrap().text(), "");
    rig.press("second⏎K");
    rig.shows("draft: first half");
    rig.press("n done⏎");
    assert_eq!(rig.notes("TC-100"), ["first\nhalf done"]);
    assert_eq!(rig.notes("TC-101"), ["second"]);
    rig.reopen();
    assert!(rig.app.cx.drafts.texts.is_empty());
}

#[test]
fn reopening_resumes_the_step_and_the_half_typed_note() {
    let mut rig = Rig::in_checkout();
    rig.press("pp jfthe total is");
    rig.reopen();
    assert_eq!(rig.cursor(), at("TC-102", 3));
    rig.shows("What happened? TC-102, step 3");
    rig.press(" wrong⏎");
    assert_eq!(
        (rig.notes("TC-102"), rig.cursor()),
        (vec!["the total is wrong".into()], at("TC-103", 1))
    );
}

#[test]
fn undo_goes_back_one_change_at_a_time_and_keeps_the_text() {
    let mut rig = Rig::in_checkout();
    rig.press("p fbroken⏎u");
    assert_eq!((rig.results(), rig.cursor()), ("pi.........".into(), at("TC-101", 2)));
    rig.shows("draft: broken");
    rig.press("uu");
    assert_eq!((rig.results(), rig.cursor()), ("...........".into(), at("TC-100", 1)));
    rig.press("u");
    rig.shows("nothing of yours to undo");
}

#[test]
fn undo_on_a_case_that_was_sought_out_concerns_that_case() {
    let mut rig = Rig::in_checkout();
    rig.press("pppgu");
    assert_eq!(rig.results(), ".pp........");
}

#[test]
fn a_late_refusal_stays_with_its_case() {
    let mut rig = Rig::in_checkout();
    rig.behind_its_back(Change::Pause);
    rig.press("p");
    assert_eq!(rig.results(), "...........");
    rig.press("JJ");
    rig.shows("TC-100 was not changed: the run is paused");
    rig.press("⎋");
    rig.hides("the run is paused");
    rig.press("g");
    rig.shows("! the run is paused");
    rig.press("Pp");
    assert!(rig.session().refusals.is_empty());
}

#[test]
fn a_failure_blocks_dependents_and_a_passing_retest_frees_them() {
    let mut rig = Rig::in_checkout();
    rig.press("pppppf⏎");
    assert_eq!((rig.results(), rig.cursor()), ("pppppfb....".into(), at("TC-107#1", 1)));
    rig.press("KKr");
    rig.shows("Try 1   ✗ failed at step 1");
    rig.press("p");
    assert_eq!((rig.results(), rig.cursor()), ("pppppp.....".into(), at("TC-106", 1)));
}

#[test]
fn a_selection_takes_one_verdict_and_one_undo() {
    let mut rig = Rig::in_checkout();
    rig.press("pgvvvfserver down⏎");
    assert_eq!(rig.results(), "pff........");
    assert_eq!(rig.notes("TC-102"), ["server down"]);
    rig.shows("2 cases failed; 1 already had a verdict");
    rig.press("u/decline⏎Vs");
    assert_eq!(rig.results(), "p......ss..");
}

#[test]
fn pasted_text_is_never_keys() {
    let mut rig = Rig::in_checkout();
    rig.send([Event::Paste("ppp\rq\x1b[2J".into())]);
    rig.press("⏎");
    assert_eq!(rig.results(), "...........");
    assert_eq!(rig.notes("TC-100"), ["ppp\nq\u{fffd}[2J"]);
    assert_eq!(rig.effects, []);
}

#[test]
fn esc_fused_with_the_next_key_is_both_but_a_word_move_is_no_verdict() {
    let mut rig = Rig::in_checkout();
    let alt = |c| Event::Key(KeyEvent::new(KeyCode::Char(c), KeyModifiers::ALT));
    rig.press("nlater");
    rig.send([alt('p'), alt('b'), alt('f')]);
    assert_eq!(rig.results(), "p..........");
}

#[test]
fn no_verdict_gets_through_help_or_an_empty_palette() {
    let mut rig = Rig::in_checkout();
    rig.press("?p fbs⎋:⏎⎋");
    assert_eq!(rig.results(), "...........");
    rig.press(":pass⏎");
    assert_eq!(rig.results(), "p..........");
}

#[test]
fn finalizing_early_takes_two_keys_writes_reports_and_can_be_undone() {
    let mut rig = Rig::in_checkout();
    rig.press("pZ");
    rig.shows("10 cases without a verdict");
    rig.press("jZ");
    assert!(rig.stored().status.is_active());
    rig.press("Z");
    rig.shows(".html");
    assert_eq!(std::fs::read_dir(rig.dir.path().join(".testdeck/reports")).unwrap().count(), 4);
    rig.press("p");
    assert_eq!(rig.results(), "p..........");
    rig.press("up");
    assert_eq!(rig.results(), "pp.........");
}

#[test]
fn the_mouse_reaches_cases_steps_and_keys() {
    let mut rig = Rig::in_checkout();
    rig.click("TC-104");
    rig.click("Choose Pay");
    assert_eq!(rig.cursor(), at("TC-104", 3));
    rig.click("p pass");
    assert_eq!(rig.results(), "....p......");
    rig.click("History");
    rig.shows("1 run  ✗");
}

#[test]
fn news_that_changes_nothing_draws_nothing() {
    let mut rig = Rig::in_checkout();
    for screen in ["P", "2", "5"] {
        rig.press(screen);
        rig.app.cx.needs_draw = false;
        rig.hear();
        assert!(!rig.app.cx.needs_draw && rig.app.next_tick().is_none(), "{screen}");
    }
}

#[test]
fn any_keys_at_any_size_leave_the_screen_equal_to_the_store() {
    let keys: Vec<char> =
        "    ppffbsnNeErJKJK⇥YyxiLwAmcPZRCtjkgGvVu/adDXl:?125⏎⏎⏎⏎⎋⎋⎋⎋↓".chars().collect();
    for seed in 0..6 {
        let mut rig = Rig::in_checkout();
        let mut random = fastrand::Rng::with_seed(seed);
        for _ in 0..40 {
            for _ in 0..random.usize(1..6) {
                let key = keys[random.usize(..keys.len())];
                // The clipboard and the screenshots belong to whoever runs the tests.
                rig.press(&if key == 'e' { "e⎋".into() } else { key.to_string() });
            }
            rig.size = (random.u16(1..170), random.u16(1..50));
            rig.screen();
        }
        assert_eq!(rig.session().run, rig.stored(), "seed {seed}");
    }
}
