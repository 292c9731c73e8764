use super::release::{Release, tap};
use crate::analysis::quality::gate::{self, Decision, Request};
use crate::analysis::quality::security;
use crate::automated::results::{Build, Origin, coverage};
use crate::base::error::Code;
use crate::base::metric::{Limit, Metric};

const TEN: &str = "a b c d e f g h i j";

fn after(builds: &[&str]) -> Release {
    let release = Release::with_cases(0);
    for (number, tests) in (1..).zip(builds) {
        release.import(&format!("{number}"), &[tap(None, tests)]);
    }
    release
}

#[test]
fn every_shard_of_each_suite_is_needed() {
    let release = Release::with_cases(0);
    let shard = |words: &str, tests| tap(Some(&format!("shard {words}")), tests);
    release.import("1", &[shard("1 of 2 of jest", "a"), shard("2 of 2 of pytest", "b")]);
    release.import("1", &[tap(None, "c d e"), shard("1 of 2 of jest", "a")]);
    assert_eq!(
        release.faults("1"),
        [
            "unfinished_runs: shard 2 of 2 of jest is missing",
            "unfinished_runs: shard 1 of 2 of pytest is missing"
        ]
    );
    release.import("1", &[shard("2 of 2 of jest", "f"), shard("1 of 2 of pytest", "g")]);
    assert!(release.passes("1"));
}

#[test]
fn chosen_tests_are_not_the_suite_even_if_they_are_all_that_are_known() {
    let release = after(&["a b"]);
    release.import("2", &[tap(Some("chosen tests"), "a b")]);
    assert!(release.faults("2")[0].contains("ran only chosen tests (a, b)"));
    release.import("2", &[tap(None, "a b c")]);
    assert!(release.passes("2"));
}

#[test]
fn a_failing_test_may_neither_vanish_nor_be_skipped() {
    let failing = format!("{TEN} !pay");
    for now in [TEN.to_owned(), format!("{TEN} -pay")] {
        let release = after(&[&failing, &now]);
        assert_eq!(release.faults("2"), ["missing_tests: pay failed, and no longer runs"]);
    }
    assert!(after(&[&failing, &format!("{TEN} pay")]).passes("2"));
}

#[test]
fn a_suite_may_shrink_by_a_tenth_and_no_more_until_a_person_explains_it() {
    assert!(after(&[TEN, "a b c d e f g h i"]).passes("2"));
    let release = after(&[TEN, "a b c d e f g h", "a b c d e f g h"]);
    for build in ["2", "3"] {
        assert_eq!(
            release.faults(build),
            ["missing_tests: the suite has shrunk from 10 tests to 8"]
        );
    }
    release.waive("2", Metric::MissingTests);
    assert!(release.passes("1") && release.passes("2") && release.passes("3"));
}

#[test]
fn a_run_that_is_mostly_skips_stops_the_gate_beside_any_other() {
    assert!(after(&["a -b"]).passes("1"));
    let release = after(&[TEN]);
    release.import("1", &[tap(None, "x -y -z")]);
    assert_eq!(release.faults("1"), ["skipped_runs: TAP skipped 2 of 3 tests"]);
    release.import("1", &[tap(None, "-x y -z")]);
    assert!(release.passes("1"));
}

#[test]
fn other_tests_do_not_make_up_for_a_run_that_broke_off() {
    let release = Release::with_cases(0);
    release.import("1", &[tap(None, "x y") + "Bail out! no database"]);
    release.import("1", &[tap(None, TEN)]);
    assert!(release.faults("1")[0].contains("no database"));

    release.import("2", &[tap(None, &format!("{TEN} x y")), "TAP version 13\nBail out!".into()]);
    release.import("2", &[tap(None, &format!("{TEN} x y"))]);
    assert!(!release.passes("2"));
}

#[test]
fn waiving_the_listed_failures_does_not_waive_the_unlisted() {
    let release = Release::with_cases(0);
    release.import("1", &[tap(None, "a !b") + "Bail out!"]);
    release.waive("1", Metric::PassRate);
    assert!(release.faults("1")[0].starts_with("unfinished_runs"));
}

#[test]
fn a_limit_written_as_a_part_is_refused_with_the_remedy() {
    for (line, remedy) in
        [("pass_rate = 0.95", "pass_rate = 95"), ("coverage = 1", "coverage = 100")]
    {
        let release = after(&["a"]);
        release.write("testdeck.toml", &format!("[gate]\n{line}"));
        let build = Build::named(Some("1"), None);
        let error = gate::evaluate(&release.ws, build, &Request::default()).unwrap_err();
        assert_eq!(error.code, Code::ThresholdInvalid);
        assert!(error.message.ends_with(remedy), "{error}");
    }
}

#[test]
fn a_caller_cannot_argue_a_violation_away() {
    let release = after(&["a !b"]);
    let limited =
        |limit| Request { limits: [(Metric::PassRate, limit)].into(), ..Request::default() };
    let mut giving = Request::default();
    giving.given.set(Metric::PassRate, Some(100.0)).unwrap();
    for (request, how) in [
        (limited(Limit::IsChecked(false)), "switched off"),
        (limited(Limit::At(10.0)), "limited to 10%"),
        (giving, "given"),
    ] {
        let gate = gate::evaluate(&release.ws, Build::named(Some("1"), None), &request).unwrap();
        assert_eq!(gate.decision, Decision::Escalate);
        let summary =
            format!("build 1 waits for review: pass rate (by the caller: pass rate {how})");
        assert_eq!(gate.summary(), summary);
    }
}

#[test]
fn skipping_tests_shrinks_a_suite_and_a_vanished_failure_is_not_forgotten() {
    let release = after(&[TEN, "a b c d e f -g -h -i -j"]);
    assert_eq!(release.faults("2"), ["missing_tests: the suite has shrunk from 10 tests to 6"]);

    let failing = format!("{TEN} !pay");
    let release = after(&[&[failing.as_str()][..], &[TEN; 11]].concat());
    assert_eq!(release.faults("12"), ["missing_tests: pay failed, and no longer runs"]);
}

#[test]
fn a_small_suite_may_be_renamed_but_not_dropped() {
    let with = |second: Option<&str>| {
        let release = after(&[TEN]);
        release.import("1", &[tap(None, "pay")]);
        release.import("2", &[tap(None, TEN)]);
        second.inspect(|tests| release.import("2", &[tap(None, tests)]));
        release.faults("2")
    };
    assert_eq!(with(None), ["missing_tests: no test is left of the suite with pay"]);
    assert_eq!(with(Some("checkout")), [""; 0]);
}

#[test]
fn a_scanner_with_findings_and_a_coverage_report_may_not_drop_out() {
    let release = after(&[TEN, TEN, TEN]);
    let origin = |build: &str| Origin { build: Some(build.into()), ..Origin::default() };
    let scan = |build, tool: &str, results: &str| {
        let run =
            format!(r#"{{"tool": {{"driver": {{"name": "{tool}"}}}}, "results": [{results}]}}"#);
        release.write("scan.sarif", &format!(r#"{{"version": "2.1.0", "runs": [{run}]}}"#));
        security::import(&release.ws, &[release.dir.path().join("scan.sarif")], &origin(build))
            .unwrap();
    };
    scan("1", "A", r#"{"ruleId": "leak", "level": "error", "message": {"text": "x"}}"#);
    for build in ["1", "2", "3"] {
        scan(build, "B", "");
    }
    assert_eq!(
        release.faults("3"),
        ["security_issues: A found leak, and has not scanned this build"]
    );
    release.waive("2", Metric::SecurityIssues);
    assert!(release.passes("3"));

    for (build, file, hits) in [("2", "api.js", 0), ("2", "web.js", 1), ("3", "web.js", 1)] {
        release.write("lcov.info", &format!("SF:{file}\nDA:1,{hits}\nend_of_record\n"));
        coverage::import(&release.ws, &[release.dir.path().join("lcov.info")], &origin(build))
            .unwrap();
    }
    assert_eq!(release.faults("3"), ["coverage: api.js"]);
}
