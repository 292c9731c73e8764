use super::coverage::Coverage;
use super::history::Forecasts;
use super::*;
use crate::base::actor::Actor;
use crate::base::error::Code;
use crate::base::workspace::Workspace;
use crate::base::workspace::testing::workspace;

const JUNIT: &str = r#"<?xml version="1.0"?>
<testsuites tests="99"><testsuite name="outer" file="cart.py"><testsuite name="cart">
  <testcase name="adds &amp; removes" time="1,234.5"/>
  <testcase name="pays" time="0,5"><skipped/><error message="a &lt; b">&#27;[31mboom
    at lib (node_modules/x/i.js:1:1)
    at https://shop.example.com:8080
    at pay (src/pay.js:12:3)</error><rerunError message="again"/></testcase>
  <testcase name="ships"><flakyFailure message="slow"><stackTrace>a.java:3</stackTrace></flakyFailure></testcase>
  <testcase classname="tax" name="rounds # up"><skipped message="later"/></testcase>
</testsuite></testsuite></testsuites>"#;

fn verdicts(tests: &[TestResult]) -> Vec<String> {
    tests.iter().map(|test| format!("{} {}", test.full_name(), test.verdict())).collect()
}

fn import_text(ws: &Workspace, content: impl AsRef<[u8]>) -> crate::base::error::Result<Execution> {
    let path = ws.project().root().join("report");
    std::fs::write(&path, content).unwrap();
    import(ws, &Actor::cli("ann"), &[path], Origin::default())
}

#[test]
fn junit_counts_cases_and_keeps_every_attempt() {
    let tests = read::any(JUNIT).unwrap().tests;
    assert_eq!(
        verdicts(&tests),
        [
            "cart::adds & removes passed",
            "cart::pays failed",
            "cart::ships flaky",
            "tax::rounds # up skipped"
        ]
    );
    assert_eq!(tests[0].last.duration_ms, Some(1_234_500.0));
    let first = &tests[1].earlier[0];
    assert_eq!((first.message.as_deref(), first.duration_ms), (Some("a < b"), Some(500.0)));
    assert_eq!(first.location.as_ref().unwrap().to_string(), "src/pay.js:12");
    assert!(first.detail.as_ref().unwrap().starts_with("boom"));
    assert_eq!(tests[2].failure().unwrap().message.as_deref(), Some("slow"));
}

#[test]
fn tap_reads_directives_notes_and_broken_plans() {
    let parsed = read::any(
        "1..6\n    not ok 1 - inner\nok 1 - a \\# skip b\nnot ok 2 c\n  ---\n  message: 'why'\n  ...\n\
         okay\nnot ok 3 # todo later\nok\nBail out! no database\n",
    )
    .unwrap();
    assert_eq!(
        verdicts(&parsed.tests),
        ["a # skip b passed", "c failed", "test 3 skipped", "test 4 passed"]
    );
    assert_eq!(parsed.tests[1].last.message.as_deref(), Some("why"));
    assert!(parsed.problems[0].starts_with("`not ok 1 - inner` is a subtest of `ok 1"));
    assert_eq!(
        parsed.problems[1..],
        ["Bail out! no database", "6 tests were planned, and 4 reported"]
    );
}

#[test]
fn a_report_is_green_only_if_nothing_in_it_says_otherwise() {
    let (_dir, ws) = workspace(&[]);
    let suite = |inside: &str| format!("<testsuite><testcase name='a'/>{inside}</testsuite>");
    for (report, is_green) in [
        (suite("<error message='setup'/>"), false),
        (suite("<testsuite tests='4'/>"), false),
        (suite("<testcase name='b' status='disabled'/>"), true),
        (suite("<testsuite tests='2' skipped='2'/>"), true),
        ("ok 1\n".into(), false),
        ("1..1\nok 1\nBAIL OUT!\n".into(), false),
        ("1..1\n    ok 1\n    Bail out! no database\nok 1\n".into(), false),
        ("1..1\nok 1\n  ---\n  output: |\n    Bail out!\n  ...\n".into(), true),
        ("TAP version 13\nok 1\n1..1\nTAP version 13\n".into(), false),
        ("1..1\n        not ok 1\n    ok 1\nok 1\n".into(), false),
        ("1..1\n        not ok 1\n    not ok 1 # TODO\nok 1\n".into(), true),
        ("ok 1\n  ---\n  output: |\n    not ok 1\n  ...\nok 2\n1..2\n".into(), true),
    ] {
        let about = import_text(&ws, &report).unwrap().about;
        let said = (about.outcome == Outcome::Passed, about.problems.is_empty());
        assert_eq!(said, (is_green, is_green), "{report}");
    }
}

#[test]
fn a_go_run_that_broke_off_is_not_green() {
    let (_dir, ws) = workspace(&[]);
    let events = r#"go: downloading something
{"Action":"pass","Package":"p","Test":"TestA/sub","Elapsed":0.25}
{"Action":"run","Package":"p","Test":"TestB"}
{"Action":"pass","Package":"p","Te
{"Action":"fail","Package":"p"}"#;
    let Execution { about, tests } = import_text(&ws, events).unwrap();
    assert_eq!((tests[0].unit.as_deref(), tests[0].last.duration_ms), (Some("TestA"), Some(250.0)));
    assert_eq!(about.summary(), "broke off: 1 passed");
    assert!(about.problems[0].starts_with("an event cannot be read"));
    assert_eq!(
        about.problems[1..],
        ["package p failed outside its tests", "p::TestB did not finish"]
    );
}

#[test]
fn a_file_reads_the_same_however_it_was_saved_and_a_bad_one_saves_nothing() {
    let (_dir, ws) = workspace(&[]);
    for bad in ["", "hello", "<html/>", &JUNIT[..JUNIT.len() - 20], &"<a>".repeat(100_000)] {
        assert_eq!(import_text(&ws, bad).unwrap_err().code, Code::InvalidResults);
    }
    assert_eq!(recent(&ws, 9).unwrap(), []);
    let clean = import_text(&ws, JUNIT).unwrap();
    assert_eq!(find(&ws, None).unwrap(), clean);
    let windows = format!("\u{feff}{}", JUNIT.replace('\n', "\r\n"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [windows.as_bytes(), &utf16] {
        assert_eq!(import_text(&ws, saved).unwrap().tests, clean.tests);
    }
}

#[test]
fn no_mangled_file_makes_a_reader_panic() {
    let (_dir, ws) = workspace(&[]);
    let path = ws.project().root().join("report");
    let samples =
        [JUNIT, "ok 1 é# SKIP é\nnot ok é\n  message: 'é'\n1..2", LCOV, COBERTURA, GO_PROFILE];
    crate::base::fuzz::never_panics(&samples, |text| {
        std::fs::write(&path, text).unwrap();
        let coverage = Coverage::default().add_file(ws.project(), &path, ws.project().root());
        for error in [read_report(&path).err(), coverage.err()].into_iter().flatten() {
            assert_eq!(error.code, Code::InvalidResults);
        }
    });
}

#[test]
fn likely_failures_come_first_under_any_of_their_names() {
    let (_dir, ws) = workspace(&[]);
    for _ in 0..3 {
        import_text(&ws, JUNIT).unwrap();
    }
    import_text(&ws, JUNIT.replace("flakyFailure", "other")).unwrap();
    let mut names = ["adds & removes", "cart.ships", "never seen", "cart::pays"];
    Forecasts::load(&ws).unwrap().order(&mut names);
    assert_eq!(names, ["cart::pays", "never seen", "cart.ships", "adds & removes"]);
}

const LCOV: &str = "TN:\nSF:src/a.js\nFN:1,9,f(a, b)\nFNDA:2,f(a, b)\nFNL:0,5\nFNA:0,0,g\nDA:1,0\n\
    DA:1,18446744073709551616\nDA:2,0,abc\nBRDA:2,0,0,-\nBRDA:2,0,1,1\nLF:77\nend_of_record\n";
const COBERTURA: &str = r#"<coverage lines-valid="77"><sources><source>src</source></sources>
    <packages><package><classes><class name="A" filename="a.js"><methods><method name="m"><lines>
    <line number="9" hits="0"/></lines></method></methods><lines><line number="2" hits="3"/>
    <line number="3" hits="0" condition-coverage="50% (1/2)"/></lines></class></classes></package>
    </packages></coverage>"#;
const GO_PROFILE: &str =
    "mode: set\nshop.io/m/b.go:1.2,3.4 2 0\nmode: set\nshop.io/m/b.go:3.5,4.1 1 1\n";

#[test]
fn coverage_merges_by_the_projects_own_paths() {
    let (dir, ws) = workspace(&[
        ("lcov", LCOV),
        ("cobertura", COBERTURA),
        ("go", GO_PROFILE),
        ("go.mod", "module shop.io/m\n"),
        ("src/a.js", ""),
        ("b.go", ""),
    ]);
    let mut coverage = Coverage::default();
    let mut add = |name: &str| {
        coverage.add_file(ws.project(), &dir.path().join(name), ws.project().root()).unwrap();
        coverage.totals()
    };
    let lcov = add("lcov");
    assert_eq!((lcov.lines, lcov.covered, lcov.statements), (2, 1, None));
    assert_eq!(
        (lcov.functions, lcov.functions_covered, lcov.branches),
        (Some(2), Some(1), Some(2))
    );
    let both = add("cobertura");
    assert_eq!((both.lines, both.covered, both.percentage), (3, 2, Some(66.6)));
    let all = add("go");
    assert_eq!(
        (all.lines, all.covered, all.statements, all.statements_covered),
        (7, 4, Some(3), Some(1))
    );
    assert_eq!(Vec::from_iter(coverage.files.keys()), ["b.go", "src/a.js"]);
}
