use super::*;

fn read_only_file(rig: &Rig, folder: &str) -> String {
    let files: Vec<_> = std::fs::read_dir(rig.dir.path().join(folder)).unwrap().collect();
    assert_eq!(files.len(), 1);
    std::fs::read_to_string(files[0].as_ref().unwrap().path()).unwrap()
}

#[test]
fn suites_start_what_is_listed_or_selected_with_the_options_set() {
    let mut rig = Rig::shop();
    rig.press("Estaging⏎4.2⏎firefox, safari⏎/expird⏎");
    rig.shows("Enter runs 1 matching case · staging · 4.2 · firefox, safari");
    rig.press("v⎋gv⏎");
    let run = rig.stored();
    let addresses: Vec<_> = run.plan.entries.iter().map(|entry| entry.address()).collect();
    let expected = [
        "account/TC-200@firefox",
        "checkout/TC-104@firefox",
        "account/TC-200@safari",
        "checkout/TC-104@safari",
    ];
    assert_eq!(addresses, expected);
    assert_eq!(run.plan.build.as_deref(), Some("4.2"));
}

#[test]
fn a_suite_under_way_is_continued_and_a_run_begun_by_mistake_is_undone() {
    let mut rig = Rig::in_checkout();
    let first = rig.session().run.id;
    rig.press("p 2j⏎u");
    assert_eq!(rig.stored().status, runs::RunStatus::Cancelled);
    rig.press("2k⏎");
    assert_eq!((rig.session().run.id, rig.cursor()), (first, at("TC-101", 2)));
}

#[test]
fn a_saved_case_shows_at_once_while_the_run_keeps_its_text() {
    let mut rig = Rig::in_checkout();
    rig.press("2o");
    let [Effect::Edit(file)] = &rig.effects[..] else { panic!("{:?}", rig.effects) };
    let text = std::fs::read_to_string(file).unwrap();
    std::fs::write(file, text.replace("Pay by card", "Pay by cheque")).unwrap();
    std::fs::write(file.with_file_name("bad.md"), "---\nid: [\n---\n# Bad").unwrap();
    rig.app.handle(Message::FilesChanged);
    rig.finish();
    rig.shows("Pay by cheque");
    rig.press("!");
    rig.shows("test-cases/checkout/bad.md");
    rig.press("1");
    rig.hides("cheque");
}

#[test]
fn evidence_is_bound_to_the_step_that_asked_for_it_and_can_be_removed() {
    let mut rig = Rig::in_checkout();
    let file = rig.dir.path().join("my shot.png");
    image::RgbImage::new(8, 8).save(&file).unwrap();
    rig.press(" e!echo the log⏎p");
    assert_eq!(rig.state("TC-100").latest.attachments[0].step, Some(2));
    rig.press("KE");
    rig.shows("the log");
    rig.press("⎋");
    rig.send([Event::Paste(format!("'{}' ", file.display()))]);
    rig.press("E");
    rig.shows("▀▀▀");
    rig.press("x");
    rig.shows("the log");
    assert_eq!(rig.state("TC-100").latest.attachments.len(), 1);
    rig.press("⎋emissing.png⏎");
    rig.shows("missing.png");
}

#[test]
fn a_bug_is_drafted_from_the_failure_just_left_then_copied_saved_and_linked() {
    let mut rig = Rig::in_checkout();
    rig.press(" fno address form⏎i today^y⏎LSHOP-7⏎");
    let [Effect::Copy(copied)] = &rig.effects[..] else { panic!("{:?}", rig.effects) };
    assert!(
        copied.contains("no address form") && copied.lines().next().unwrap().ends_with(" today")
    );
    assert_eq!(read_only_file(&rig, ".testdeck/reports/bugs").trim(), copied.trim());
    assert_eq!(rig.state("TC-100").latest.bugs, ["SHOP-7"]);
}

#[test]
fn a_rerun_shows_the_last_result_and_compares_with_its_source() {
    let mut rig = Rig::in_checkout();
    rig.press("Jfa⏎LSHOP-7⏎pb⏎ZZR");
    assert_eq!(rig.results(), "..");
    rig.shows("SHOP-7");
    rig.press("pf⏎C");
    rig.shows("Fixed: 1");
    rig.press("⎋5jt");
    rig.shows("tester linked SHOP-7 to TC-101");
}

#[test]
fn a_tester_walks_only_their_own_cases() {
    let mut rig = Rig::in_checkout();
    rig.press("JvvAana⏎vvAtester⏎gp");
    assert_eq!(rig.cursor().0, "TC-103");
    rig.press("mpp");
    assert_eq!(rig.results(), "p..pp......");
    rig.shows("Nothing is left in this filter");
}

#[test]
fn an_exploratory_note_becomes_a_case() {
    let mut rig = Rig::shop();
    rig.press("XTry odd coupons⏎soon⏎");
    rig.shows("number of minutes");
    rig.press("^u30⏎⎋nTwo coupons stack⏎p");
    rig.shows("of 30m");
    assert_eq!(rig.results(), ".");
    rig.press("c⏎coupons⏎^jApply SAVE10 twice^jExpected: one discount⏎");
    let file = read_only_file(&rig, "test-cases/coupons");
    assert!(
        file.contains("# Two coupons stack") && file.contains("1. Apply SAVE10 twice"),
        "{file}"
    );
    rig.press("Z");
    assert_eq!(rig.stored().status, runs::RunStatus::Completed);
}

#[test]
fn docs_open_at_the_passage_and_can_be_searched() {
    let mut rig = Rig::in_checkout();
    rig.press("JJJJd");
    rig.shows("Declined cards");
    rig.press("Dpassword⏎");
    rig.shows("docs/account.md");
}

#[test]
fn a_bundle_from_a_colleague_shows_its_conflict_to_settle() {
    let mut here = Rig::in_checkout();
    let mut there = Rig::shop();
    there.app.cx.me = Actor::human("ana");
    let carry = |from: &mut Rig, to: &mut Rig| {
        from.press("B");
        let bundle = crate::manual::bundle::default_path(from.app.cx.ws.project(), &from.stored());
        to.press(&format!("M{}⏎", bundle.display()));
    };
    carry(&mut here, &mut there);
    here.press("p");
    there.press("1f⏎");
    carry(&mut there, &mut here);
    here.shows("1 conflict to settle");
    here.press("Y");
    here.shows("by ana");
    let counted = here.results();
    here.press("x");
    assert_eq!(here.stored().totals.conflicts, 0);
    assert_ne!(here.results(), counted);
}

#[test]
fn evidence_reaches_the_failure_from_its_note_or_from_the_next_case() {
    let mut rig = Rig::in_checkout();
    let file = rig.dir.path().join("shot.png");
    image::RgbImage::new(8, 8).save(&file).unwrap();
    rig.press("J fgrey");
    rig.send([Event::Paste(file.display().to_string())]);
    rig.press("⇥!echo one⏎");
    rig.press("e↓↓⏎!echo two⏎");
    let steps = Vec::from_iter(rig.state("TC-101").latest.attachments.iter().map(|file| file.step));
    assert_eq!(
        (steps, rig.notes("TC-101"), rig.cursor()),
        (vec![Some(2); 3], vec!["grey".into()], at("TC-102", 1))
    );
}

#[test]
fn a_note_that_comes_after_finalizing_reaches_the_reports() {
    let mut rig = Rig::in_checkout();
    rig.press("fvery late");
    let finalize = Change::Finalize { force: true };
    runs::record(&rig.app.cx.ws, rig.session().run.id, &Actor::cli("ci"), finalize).unwrap();
    rig.hear();
    rig.press("⏎");
    let files = std::fs::read_dir(rig.dir.path().join(".testdeck/reports")).unwrap();
    let texts: Vec<_> =
        files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    assert!(texts.len() == 4 && texts.iter().all(|text| text.contains("very late")));
}

#[test]
fn settings_that_break_are_told_of_and_cover_no_other_news() {
    let mut rig = Rig::in_checkout();
    std::fs::write(rig.dir.path().join("testdeck.toml"), "[pairing]\nagent_verdicts = 'proposed'")
        .unwrap();
    rig.app.handle(Message::FilesChanged);
    rig.press("Js");
    rig.shows("`propose`?");
    rig.press("Js");
    rig.shows("`propose`?");
    rig.shows("TC-103 skipped");
}
