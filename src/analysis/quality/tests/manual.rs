use super::release::{Release, ann, bot, case};
use crate::base::metric::Metric;
use crate::base::store::Durability;
use crate::manual::cases::CaseKey;
use crate::manual::runs::Outcome::{Blocked, Failed, Passed, Skipped};
use crate::manual::runs::{self, RunEvent, Source, StartOptions, history};

#[test]
fn every_case_is_needed_unless_a_scope_is_set() {
    let release = Release::with_cases(2);
    assert_eq!(release.faults("1"), ["untested_cases: shop/TC-1", "untested_cases: shop/TC-2"]);
    release.run("1", &[(1, Passed)]);
    assert_eq!(release.faults("1"), ["untested_cases: shop/TC-2"]);
    let gate = release.gate("1");
    assert!(gate.violations().all(|check| check.message().contains("`scope` under [gate]")));

    release.waive("1", Metric::UntestedCases);
    assert!(release.passes("1"));
    release.write("test-cases/shop/3.md", &case(3, ""));
    assert!(!release.passes("1"));
    assert!(release.needing_only_smoke().passes("1"));
}

#[test]
fn a_waiver_of_an_untested_case_does_not_cover_its_later_failure() {
    let release = Release::with_cases(2);
    let run = release.start("1", &[1, 2]);
    release.record(run, &ann(), "TC-1", Passed);
    release.waive("1", Metric::UntestedCases);
    release.waive("1", Metric::ManualPassRate);
    assert!(release.passes("1"));

    release.record(run, &ann(), "TC-2", Failed);
    assert_eq!(release.faults("1"), ["manual_pass_rate: shop/TC-2"]);
    release.waive("1", Metric::ManualPassRate);
    assert!(release.passes("1"));
}

#[test]
fn a_scope_that_matches_nothing_passes_nothing() {
    let release = Release::with_cases(1);
    release.run("1", &[(1, Passed)]);
    release.write("testdeck.toml", "[gate]\nscope = 'smoke'\n[selections.smoke]\ntags = ['smok']");
    assert_eq!(release.faults("1"), ["untested_cases"]);
}

#[test]
fn a_lower_pass_rate_does_not_excuse_a_case_without_a_verdict() {
    let release = Release::with_cases(2);
    release.write("testdeck.toml", "[gate]\nmanual_pass_rate = 50");
    let run = release.start("1", &[1, 2]);
    release.record(run, &ann(), "TC-1", Passed);
    assert_eq!(release.faults("1"), ["untested_cases: shop/TC-2"]);
}

#[test]
fn a_case_that_cannot_be_read_is_named() {
    let release = Release::with_cases(1).needing_only_smoke();
    release.run("1", &[(1, Passed)]);
    release.write("test-cases/shop/typo.md", &case(2, "description: Pay: by card"));
    release.write("test-cases/shop/twin.md", &case(1, ""));
    release.write("test-cases/loose.md", &case(3, ""));
    release.write("test-cases/notes.md", "# Not a case");
    let unread = ["loose.md", "shop/twin.md", "shop/typo.md"];
    let named = unread.map(|path| format!("untested_cases: test-cases/{path} (cannot be read)"));
    assert_eq!(release.faults("1"), named);
}

#[test]
fn a_data_row_that_was_added_since_is_untested() {
    let release = Release::with_cases(0);
    let with_rows = |rows: &str| {
        format!(
            "{}## Data Rows\n| card |\n|---|\n{rows}",
            case(1, "").replace("Do 1", "Pay <card>")
        )
    };
    release.write("test-cases/shop/1.md", &with_rows("| visa |\n"));
    release.record(release.start("1", &[1]), &ann(), "TC-1#1", Passed);
    assert!(release.passes("1"));
    release.write("test-cases/shop/1.md", &with_rows("| visa |\n| amex |\n"));
    assert_eq!(release.faults("1"), ["untested_cases: shop/TC-1#2"]);
}

#[test]
fn what_failed_on_an_earlier_build_is_needed_until_it_is_tested_again() {
    let release = Release::with_cases(3).needing_only_smoke();
    release.run("1", &[(1, Passed), (2, Failed), (3, Blocked)]);
    release.run("2", &[(1, Passed), (2, Skipped)]);
    release.run("3", &[(1, Passed), (3, Passed)]);
    assert_eq!(
        release.faults("2"),
        [
            "untested_cases: shop/TC-2 (failed on build 1)",
            "untested_cases: shop/TC-3 (blocked on build 1)"
        ]
    );
    assert_eq!(release.faults("3"), ["untested_cases: shop/TC-2 (failed on build 1)"]);

    release.run("4", &[(1, Passed), (2, Passed)]);
    release.run("5", &[(1, Passed)]);
    release.run("6", &[(2, Failed)]);
    assert!(release.passes("4") && release.passes("5"));
}

#[test]
fn a_failure_in_one_configuration_is_not_answered_in_another() {
    let release = Release::with_cases(1);
    let first = release.start_in("1", &[1], &["chrome", "firefox"]);
    release.record(first, &ann(), "TC-1@chrome", Passed);
    release.record(first, &ann(), "TC-1@firefox", Failed);
    release.record(release.start_in("2", &[1], &["chrome"]), &ann(), "TC-1", Passed);
    assert_eq!(release.faults("2"), ["untested_cases: shop/TC-1@firefox (failed on build 1)"]);
}

#[test]
fn deleting_a_failed_case_needs_a_reason_once() {
    let release = Release::with_cases(2);
    release.run("1", &[(1, Passed), (2, Failed)]);
    release.rename("test-cases/shop/2.md", "gone.md");
    release.run("2", &[(1, Passed)]);
    release.run("3", &[(1, Passed)]);
    assert_eq!(release.faults("1"), ["manual_pass_rate: shop/TC-2"]);
    assert_eq!(
        release.faults("2"),
        ["untested_cases: shop/TC-2 (failed on build 1, and its file is gone)"]
    );
    assert!(release.passes("3"));
}

#[test]
fn the_newest_verdict_counts_whatever_the_run_and_the_clock() {
    for hours in [0, -5] {
        let release = Release::with_cases(1);
        let first = release.start("1", &[1]);
        let second = release.start("1", &[1]);
        release.record(second, &ann(), "TC-1", Passed);
        release.record_at(first, &ann(), "TC-1", Failed, hours).unwrap();
        assert_eq!(release.faults("1"), ["manual_pass_rate: shop/TC-1"], "{hours}");
        release.record_at(second, &ann(), "TC-1", Passed, 2 * hours).unwrap();
        assert!(release.passes("1"), "{hours}");
    }
}

#[test]
fn a_merged_failure_stands_against_a_pass_that_did_not_know_of_it() {
    let here = Release::with_cases(1);
    let there = Release::with_cases(1);
    let theirs = there.start("1", &[1]);
    there.record_at(theirs, &ann(), "TC-1", Failed, -5).unwrap();
    let ours = here.run("1", &[(1, Passed)]);

    let run = runs::load(&there.ws, theirs).unwrap();
    let events = run.events().map(|event| RunEvent::clone(event)).collect();
    here.ws.store().write(Durability::Cache, |db| runs::adopt(db, theirs, events)).unwrap();
    assert_eq!(here.faults("1"), ["manual_pass_rate: shop/TC-1"]);
    here.record(ours, &ann(), "TC-1", Passed);
    assert!(here.passes("1"));
}

#[test]
fn neither_a_cancel_nor_a_skip_nor_an_agent_erases_a_failure() {
    let release = Release::with_cases(1);
    release.run("1", &[(1, Passed)]);
    let failed = release.run("1", &[(1, Failed)]);
    release.record(failed, &ann(), "TC-1", Skipped);
    release.cancel(failed);
    release.run("1", &[(1, Skipped)]);
    release.cancel(release.run("1", &[(1, Passed)]));
    assert_eq!(release.faults("1"), ["manual_pass_rate: shop/TC-1"]);

    release.record(release.start("1", &[1]), &bot(), "TC-1", Passed);
    assert_eq!(release.faults("1"), ["manual_pass_rate: shop/TC-1", "agent_verdicts: shop/TC-1"]);
    release.run("1", &[(1, Passed)]);
    assert!(release.passes("1"));
}

#[test]
fn some_cases_may_be_skipped_but_not_most() {
    let release = Release::with_cases(3);
    release.run("1", &[(1, Passed), (2, Passed), (3, Skipped)]);
    release.run("2", &[(1, Passed), (2, Skipped), (3, Skipped)]);
    assert!(release.passes("1"));
    assert_eq!(release.faults("2").len(), 2);
}

#[test]
fn a_renamed_suite_keeps_its_results_and_its_reruns_keep_their_build() {
    let release = Release::with_cases(2);
    let run = release.run("1", &[(1, Passed), (2, Failed)]);
    release.rename("test-cases/shop", "test-cases/store");
    assert_eq!(release.faults("1"), ["manual_pass_rate: store/TC-2"]);
    let key = CaseKey::new("store", "TC-2");
    let past = release.ws.store().read(|db| history::results_of(db, &key, 9)).unwrap();
    assert_eq!(Vec::from_iter(past.iter().map(|result| result.outcome)), [Failed]);

    let rerun = runs::start(
        &release.ws,
        &ann(),
        Source::Rerun(run, crate::manual::runs::Status::UNSUCCESSFUL.into()),
        StartOptions::default(),
    );
    release.record(rerun.unwrap().run.id, &ann(), "store/TC-2", Passed);
    assert!(release.passes("1"));
}

#[test]
fn another_case_with_the_same_id_inherits_no_pass() {
    let release = Release::with_cases(1);
    release.run("1", &[(1, Passed)]);
    release.rename("test-cases/shop", "test-cases/app");
    release.write("test-cases/app/1.md", &case(1, "").replace("Do 1", "Tap"));
    assert!(release.faults("1").contains(&"untested_cases: app/TC-1".into()));
}

#[test]
fn a_build_is_not_one_whose_name_it_begins_with() {
    let release = Release::with_cases(1);
    release.run("20261229", &[(1, Passed)]);
    assert!(release.passes("20261229"));
    assert!(!release.passes("2026122902") && !release.passes("2026122"));
}

#[test]
fn a_pass_is_for_the_text_that_was_tested() {
    let release = Release::with_cases(1);
    release.run("1", &[(1, Passed)]);
    let edit = |old, new| {
        release.write("test-cases/shop/1.md", &case(1, "priority: high").replace(old, new))
    };
    edit("Do 1", "do  1");
    assert!(release.passes("1"));
    for (old, new) in [("Do 1", "Undo 1"), ("Case 1", "Delete the account")] {
        edit(old, new);
        assert!(release.faults("1").contains(&"untested_cases: shop/TC-1".into()), "{new}");
    }
    release.run("1", &[(1, Passed)]);
    assert!(release.passes("1"));
}

#[test]
fn a_pass_does_not_follow_its_builds_name_to_other_code() {
    let release = Release::with_cases(1);
    super::import(&release.ws, "1", "aaaaaaa", "ok 1 a");
    release.run("1", &[(1, Passed)]);
    assert!(release.passes("1"));
    std::thread::sleep(std::time::Duration::from_millis(2));
    super::import(&release.ws, "1", "bbbbbbb", "ok 1 a");
    assert!(!release.passes("1"));
    release.run("1", &[(1, Passed)]);
    assert!(release.passes("1"));

    release.run("bbbbbbb", &[(1, Failed)]);
    assert_eq!(release.faults("1"), ["manual_pass_rate: shop/TC-1"]);
}

#[test]
fn an_agent_does_not_choose_the_build_by_starting_a_run() {
    let release = Release::with_cases(1);
    release.run("1", &[(1, Passed)]);
    release.run("2", &[(1, Failed)]);
    let options = StartOptions { build: Some("1".into()), ..StartOptions::default() };
    runs::start(&release.ws, &bot(), Source::Ids(vec!["TC-1".into()]), options).unwrap();
    let judged = crate::analysis::quality::gate::newest_build(&release.ws).unwrap();
    assert_eq!(judged.name.as_deref(), Some("2"));
}
