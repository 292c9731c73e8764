use serde_json::{Value, json};

use super::{Parsed, any};
use crate::automated::results::{Part, ShardOf, TestResult, read_report};

const TRX: &str = r#"<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010">
<Results>
  <UnitTestResult testId="1" testName="Shop.Cart.Adds" outcome="Passed" duration="00:01:02.5"/>
  <UnitTestResult testId="1" testName="Later" outcome="Inconclusive"/>
  <UnitTestResult testId="1" testName="Rows" outcome="Failed"><InnerResults>
    <UnitTestResult testId="1" testName="Rows (1)" outcome="Passed"/>
    <UnitTestResult testId="1" testName="Rows (2)" outcome="Timeout"><Output><ErrorInfo>
      <Message>slow</Message><StackTrace>at Shop.Cart.Rows() in C:\a b\Cart.cs:line 7</StackTrace>
    </ErrorInfo></Output></UnitTestResult>
  </InnerResults></UnitTestResult>
</Results>
<TestDefinitions><UnitTest id="1"><TestMethod className="Shop.Cart, Shop"/></UnitTest></TestDefinitions>
<ResultSummary outcome="Failed"><Counters total="5" failed="1" timeout="1"/><RunInfos>
  <RunInfo outcome="Error"><Text>[xUnit.net 00:00:01] Shop.Cart.Rows [FAIL]</Text></RunInfo>
</RunInfos></ResultSummary></TestRun>"#;

const NUNIT: &str = r#"<test-run result="Failed" total="3" failed="1">
<test-suite fullname="Cart(2)" result="Failed" site="Child">
  <test-case name="Adds" fullname="Cart(2).Adds" result="Passed" duration="0,5"/>
  <test-case name="Pays" classname="Cart" result="Failed"><failure><message>no</message></failure></test-case>
  <test-case name="Later" classname="Cart" result="Inconclusive"/>
</test-suite></test-run>"#;

const NUNIT_2: &str = r#"<test-results total="2" failures="1"><test-suite success="False"><results>
  <test-case name="Cart.Adds" executed="True" result="Success"/>
  <test-case name="Cart.Pays" executed="True" success="False"/>
  <test-case name="Cart.Later" executed="False"/>
</results></test-suite></test-results>"#;

const XUNIT: &str = r#"<assemblies><assembly name="a.dll" total="3" failed="1"><errors/><collection>
  <test name="Cart.Adds(n: 1)" type="Cart" result="Pass"/>
  <test name="Cart.Pays" type="Cart" result="Fail"><failure><message>no</message></failure></test>
  <test name="Cart.Later" type="Cart" result="NotRun"/>
</collection></assembly></assemblies>"#;

const TESTNG: &str = r#"<testng-results failed="1"><suite><test><class name="Cart">
  <test-method name="setUp" is-config="true" status="PASS"/>
  <test-method name="pays" status="SKIP" retried="true"><params><param><value>2</value></param></params></test-method>
  <test-method name="pays" status="FAIL"><params><param><value>1</value></param></params></test-method>
  <test-method name="pays" status="PASS"><params><param><value>2</value></param></params></test-method>
  <test-method name="later" status="SKIP"/>
</class></test></suite></testng-results>"#;

const ROBOT: &str = r#"<robot generator="Robot 7.0"><suite name="Shop">
<suite name="Cart" source="cart.robot">
  <test name="Adds"><kw><msg level="ERROR">noted</msg><status status="PASS"/></kw>
    <status status="PASS" starttime="20240101 10:00:00.000" endtime="20240101 10:00:01.250"/></test>
  <test name="Ships"><status status="PASS">New status: PASS. Old status: FAIL</status></test>
</suite>
<suite name="Till" source="till.robot">
  <test name="Pays" line="4"><status status="PASS"/></test>
  <test name="Later"><status status="SKIP"/></test>
  <kw type="TEARDOWN"><status status="FAIL">no database</status></kw><status status="FAIL"/>
</suite><status status="FAIL"/></suite>
<statistics><total><stat pass="2" fail="1" skip="1"/></total></statistics>
<errors><msg level="ERROR">noted</msg><msg level="WARN">old syntax</msg></errors></robot>"#;

const CUCUMBER: &str = r#"[{"name": "Cart", "uri": "cart.feature", "elements": [
  {"type": "background", "steps": [{"result": {"status": "failed", "error_message": "no shop"}}]},
  {"type": "scenario", "name": "Pays", "line": 5, "steps": [{"result": {"status": "skipped"}}]},
  {"type": "scenario_outline", "name": "Adds <n>", "steps": [{"name": "adding"}]},
  {"type": "background", "steps": [{"result": {"status": "passed", "duration": 1000000}}]},
  {"type": "scenario", "name": "Adds 1", "steps": [{"result": {"status": "passed", "duration": 2000000}}]},
  {"name": "Later", "steps": [{"result": {"status": "passed"}}, {"result": {"status": "pending"}}]},
  {"name": "Twice", "steps": [{"result": {"status": "ambiguous"}}]},
  {"name": "Hook", "steps": [{"result": {"status": "passed"}}], "after": [{"result": {"status": "failed"}}]},
  {"name": "Behave", "status": "hook_error", "steps": [{"result": {"status": "passed"}}]}]}]"#;

const PLAYWRIGHT: &str = r#"{"config": {}, "errors": [], "suites": [{"title": "a.spec.ts", "suites": [
  {"title": "cart", "specs": [
    {"title": "adds", "tests": [
      {"projectName": "webkit", "status": "flaky", "results": [{"status": "timedOut"}, {"status": "passed"}]},
      {"projectName": "firefox", "status": "skipped", "expectedStatus": "skipped", "results": []}]},
    {"title": "known bug", "tests": [{"status": "expected", "expectedStatus": "failed", "results": [{"status": "failed"}]}]},
    {"title": "fixed bug", "tests": [{"status": "unexpected", "expectedStatus": "failed", "results": [{"status": "passed"}]}]}
  ]}]}]}"#;

const MOCHA: &str = r#"{"stats": {"tests": 3, "failures": 1},
  "passes": [{"title": "adds", "fullTitle": "cart adds", "currentRetry": 1, "err": {}}],
  "failures": [{"title": "adds", "fullTitle": "cart adds", "err": {"message": "no"}}],
  "pending": [{"title": "later", "fullTitle": "later", "file": null}]}"#;

const CTRF: &str = r#"{"results": {"summary": {"tests": 4, "failed": 1}, "tests": [
  {"name": "adds", "suite": ["shop", "cart"], "status": "passed", "retries": 1},
  {"name": "pays", "suite": "cart", "status": "failed", "message": null},
  {"name": "later", "status": "pending"}, {"name": "odd", "status": "other"}]}}"#;

const ALLURE: &str = r#"{"uuid": "1", "name": "adds", "status": "broken", "start": 5, "stop": 9,
  "labels": [{"name": "suite", "value": "cart"}]}"#;

fn verdicts(report: &Parsed) -> String {
    let verdict = |test: &TestResult| format!("{} {}", test.full_name(), test.verdict());
    Vec::from_iter(report.tests.iter().map(verdict)).join(", ")
}

#[test]
fn each_format_is_told_by_its_content_and_counts_as_its_tool_does() {
    for (source, expected) in [
        (
            TRX,
            "Shop.Cart::Adds passed, Shop.Cart::Later skipped, Shop.Cart::Rows (1) passed, \
             Shop.Cart::Rows (2) failed",
        ),
        (NUNIT, "Cart(2)::Adds passed, Cart::Pays failed, Cart::Later skipped"),
        (NUNIT_2, "Cart.Adds passed, Cart.Pays failed, Cart.Later skipped"),
        (XUNIT, "Cart::Adds(n: 1) passed, Cart::Pays failed, Cart::Later skipped"),
        (TESTNG, "Cart::pays failed, Cart::pays flaky, Cart::later skipped"),
        (
            ROBOT,
            "Shop.Cart::Adds passed, Shop.Cart::Ships flaky, Shop.Till::Pays failed, \
             Shop.Till::Later skipped",
        ),
        (
            CUCUMBER,
            "Cart::Pays failed, Cart::Adds 1 passed, Cart::Later skipped, Cart::Twice failed, \
             Cart::Hook failed, Cart::Behave failed",
        ),
        (
            PLAYWRIGHT,
            "a.spec.ts::cart › adds [webkit] flaky, a.spec.ts::cart › adds [firefox] skipped, \
             a.spec.ts::cart › known bug passed, a.spec.ts::cart › fixed bug failed",
        ),
        (MOCHA, "cart::adds flaky, cart::adds failed, later skipped"),
        (CTRF, "shop > cart::adds flaky, cart::pays failed, later skipped, odd skipped"),
        (ALLURE, "cart::adds failed"),
    ] {
        let report = any(source).unwrap();
        assert_eq!(verdicts(&report), expected);
        assert_eq!(report.problems, [""; 0], "{}", report.format);
        assert!(any(&source[..source.len() - 2]).is_err(), "a cut {} is refused", report.format);
    }
}

#[test]
fn durations_and_the_places_of_failures_are_kept() {
    let last = |source, index: usize| any(source).unwrap().tests.remove(index).last;
    for (source, index, millis) in [
        (TRX, 0, 62_500.0),
        (NUNIT, 0, 500.0),
        (ROBOT, 0, 1250.0),
        (CUCUMBER, 1, 3.0),
        (ALLURE, 0, 4.0),
    ] {
        assert_eq!(last(source, index).duration_ms, Some(millis));
    }
    assert_eq!(last(TRX, 3).location.unwrap().to_string(), r"C:\a b\Cart.cs:7");
    assert_eq!(last(CUCUMBER, 0).location.unwrap().to_string(), "cart.feature:5");
    assert!(last(ROBOT, 2).message.unwrap().ends_with("no database"));
}

#[test]
fn a_playwright_shard_says_which_part_it_is() {
    let config = r#""config": {"shard": {"current": 2, "total": 3}}"#;
    let report = any(&PLAYWRIGHT.replace(r#""config": {}"#, config)).unwrap();
    let shard = ShardOf { suite: "playwright".into(), count: 3, number: 2 };
    assert_eq!(report.part, Some(Part::Shards(vec![shard])));
    assert_eq!(any(PLAYWRIGHT).unwrap().part, None);
}

#[track_caller]
fn assert_problem(source: &str, expected: &str) {
    let problems = any(source).unwrap().problems;
    assert!(matches!(&problems[..], [only] if only.contains(expected)), "{source}: {problems:?}");
}

#[test]
fn a_dotnet_run_that_failed_outside_its_tests_has_a_problem() {
    let trx = |results: &str, summary: &str| {
        format!(
            "<TestRun><Results><UnitTestResult outcome='Passed'/>{results}</Results>{summary}</TestRun>"
        )
    };
    let crash = "<ResultSummary outcome='Failed'><RunInfos><RunInfo outcome='Error'>\
        <Text>host crashed</Text></RunInfo></RunInfos></ResultSummary>";
    assert_problem(&trx("", crash), "host crashed");
    assert_problem(&trx("<UnitTestResult outcome='Failed'/>", crash), "host crashed");
    assert_problem(&trx("", "<ResultSummary outcome='Aborted'/>"), "`Aborted`");
    assert_problem(&trx("", "<ResultSummary outcome='Failed'/>"), "`Failed`");
    assert_problem(&trx("", "<ResultSummary><Counters total='9'/></ResultSummary>"), "9 tests");
    assert_problem(&trx("<UnitTestResult outcome='InProgress'/>", ""), "`InProgress`");
    let parent = "<UnitTestResult testName='Rows' outcome='Failed'><InnerResults>\
        <UnitTestResult outcome='Passed'/></InnerResults></UnitTestResult>";
    assert_problem(&trx(parent, ""), "Rows failed outside");

    let nunit = |suite: &str| {
        format!(
            "<test-run result='Failed'><test-suite name='Cart' result='Failed' {suite}>\
             <test-case result='Passed'/></test-suite></test-run>"
        )
    };
    assert_problem(&nunit("site='TearDown'"), "Cart failed outside");
    assert_problem(&nunit("label='Invalid'"), "Cart failed outside");
    assert_problem(&nunit("label='Cancelled'"), "cancelled");

    let cleanup =
        "<errors><error><failure><message>no database</message></failure></error></errors>";
    assert_problem(&XUNIT.replace("<errors/>", cleanup), "no database");
    assert_problem(&XUNIT.replace(r#"failed="1""#, r#"failed="2""#), "2 failures, and lists 1");
}

#[test]
fn a_testng_or_robot_run_that_failed_outside_its_tests_has_a_problem() {
    let failed_configuration = TESTNG.replace(r#""true" status="PASS""#, r#""true" status="FAIL""#);
    assert_problem(&failed_configuration, "Cart::setUp");
    assert_problem(&ROBOT.replace("WARN", "ERROR"), "old syntax");
    assert_problem(&ROBOT.replace(r#"fail="1""#, r#"fail="3""#), "3 failures");
    let dry_run = "<robot><suite><test><kw><kw><status status='NOT RUN'/></kw>\
        <status status='PASS'/></kw><status status='PASS'/></test></suite></robot>";
    assert_problem(dry_run, "dry run");
}

#[test]
fn a_json_report_of_a_run_that_was_not_whole_has_a_problem() {
    assert_problem(&CUCUMBER.replace("pending", "undefined"), "is undefined");
    let global_error = r#""errors": [{"message": "\u001b[31mno server"}]"#;
    assert_problem(&PLAYWRIGHT.replace(r#""errors": []"#, global_error), "tests: no server");
    let never_reached = PLAYWRIGHT.replace(r#"dStatus": "skipped""#, r#"dStatus": "passed""#);
    assert_problem(&never_reached, "1 test did not run");
    let hook = r#""failures": [{"title": "\"before all\" hook""#;
    assert_problem(&MOCHA.replace(r#""failures": [{"title": "adds""#, hook), "may not have run");
    assert_problem(&CTRF.replace("other", "exploded"), "`exploded`");
    assert_problem(&CTRF.replace(r#""other""#, r#""other", "rawStatus": "interrupted""#), "odd");
    assert_problem(&CTRF.replace(r#""tests": 4"#, r#""tests": 40"#), "40 tests");
    assert_problem(&ALLURE.replace(r#""broken""#, "null"), "has no result");
}

#[test]
fn a_junit_header_may_not_claim_failures_that_the_file_does_not_list() {
    let passed = "<testcase name='a'/>";
    let failed = "<testcase name='b'><failure/></testcase>";
    let flaky = "<testcase name='c'><flakyFailure/><flakyError/></testcase>";
    let suite = |header: &str, inside: &str| format!("<testsuite {header}>{inside}</testsuite>");

    assert_problem(&suite("failures='2'", passed), "2 failures, and lists none");
    assert_problem(&suite("failures='1' errors='1'", failed), "2 failures, and lists 1");
    assert_problem(
        &format!("<testsuites errors='1'>{}</testsuites>", suite("", passed)),
        "1 failure",
    );
    assert_problem(&suite("failures='1'", &suite("failures='1'", passed)), "1 failure");
    for sound in [
        suite("tests='3' failures='2'", flaky),
        suite("failures='1'", &suite("failures='1'", failed)),
        suite("failures='0' errors='1' skipped='-1'", failed),
        suite("failures='2'", "<testcase><failure/><failure/></testcase>"),
        suite("tests='1' failures='1' errors='1'", failed),
        suite("failures='1'", "<testcase status='failed'/>"),
    ] {
        assert_eq!(any(&sound).unwrap().problems, [""; 0], "{sound}");
    }
}

#[test]
fn a_junit_status_counts_where_no_element_says_otherwise() {
    let source = "<testsuite><testcase name='a' status='run'/><testcase name='b' status='notrun'/>\
        <testcase name='c' status='run' result='suppressed'/><testcase name='d' status='FAILED'/>\
        <testcase name='e' status='disabled'><failure/></testcase></testsuite>";
    assert_eq!(
        verdicts(&any(source).unwrap()),
        "a passed, b skipped, c skipped, d failed, e failed"
    );
}

#[test]
fn another_format_is_refused_with_those_that_are_read() {
    for source in ["<TestRun><FailedTests/></TestRun>", "<html/>", r#"{"name": "shop"}"#, "hello"] {
        assert!(any(source).unwrap_err().contains("TRX, NUnit"), "{source}");
    }
}

#[test]
fn no_mangled_report_makes_a_reader_panic() {
    let samples =
        [TRX, NUNIT, NUNIT_2, XUNIT, TESTNG, ROBOT, CUCUMBER, PLAYWRIGHT, MOCHA, CTRF, ALLURE];
    crate::base::fuzz::never_panics(&samples, |text| drop(any(text)));
}

/// Reads a folder of these files.
fn folder(files: &[(&str, &str)]) -> crate::base::error::Result<Parsed> {
    let dir = tempfile::tempdir().unwrap();
    for (name, content) in files {
        crate::base::project::files::write_atomically(&dir.path().join(name), content).unwrap();
    }
    read_report(dir.path())
}

fn attempt(id: &str, test: &str, status: &str, start: u32) -> String {
    json!({"uuid": id, "historyId": test, "name": test, "status": status, "start": start})
        .to_string()
}

fn failed_fixture(children: Value) -> String {
    json!({"uuid": "f", "children": children, "afters": [{"name": "db", "status": "broken"}]})
        .to_string()
}

#[test]
fn allure_joins_the_attempts_of_one_folder_by_history_and_time() {
    let report = folder(&[
        ("chrome/1-result.json", &attempt("1", "adds", "passed", 2)),
        ("chrome/2-result.json", &attempt("2", "adds", "broken", 1)),
        ("chrome/3-result.json", &attempt("3", "pays", "failed", 3)),
        ("chrome/4-result.json", &attempt("4", "pays", "passed", 3)),
        ("chrome/5-container.json", &failed_fixture(json!(["2"]))),
        ("chrome/6-attachment.json", "{\"cut"),
        ("chrome/categories.json", r#"[{"name": "Timeouts"}]"#),
        ("firefox/7-result.json", &attempt("7", "adds", "failed", 1)),
    ])
    .unwrap();
    assert_eq!(verdicts(&report), "adds flaky, pays failed, adds failed");
    assert_eq!(report.problems, [""; 0]);

    let report = folder(&[
        ("1-result.json", &attempt("1", "adds", "passed", 1)),
        ("2-container.json", &failed_fixture(json!(["1"]))),
        ("3-result.json", &attempt("3", "pays", "failed", 2)),
        ("4-result.json", &attempt("4", "pays", "skipped", 3)),
    ])
    .unwrap();
    assert_eq!(
        report.problems,
        ["the fixture db failed:", "pays failed, and its retry was skipped"]
    );
}

#[test]
fn results_in_two_formats_count_once_and_a_copy_hides_no_failure() {
    let junit = |class: &str, cases: &str| format!("<testsuite name='{class}'>{cases}</testsuite>");
    let copy =
        junit("Cart", "<testcase name='pays[1]'><failure/></testcase><testcase name='later'/>");
    let report = folder(&[
        ("testng-results.xml", TESTNG),
        ("TEST-TestSuite.xml", &copy),
        ("junitreports/TEST-Cart.xml", &copy),
        ("TEST-Tax.xml", &junit("Tax", "<testcase name='rounds'/>")),
        ("TEST-Cart.xml", &junit("Cart", "<testcase name='ships'><error/></testcase>")),
        ("TestSuite.txt", "Tests run: 3"),
        ("testng-failed.xml", "<suite><test/></suite>"),
    ])
    .unwrap();
    assert_eq!(
        verdicts(&report),
        "Cart::pays failed, Cart::pays flaky, Cart::later skipped, Cart::ships failed, \
         Tax::rounds passed"
    );

    let beside_nunit = |cases| {
        let nunit = "<test-run><test-case name='Adds' result='Passed'/></test-run>";
        folder(&[("a.xml", nunit), ("b.xml", &junit("Cart", cases))]).unwrap().tests.len()
    };
    assert_eq!(beside_nunit("<testcase name='Adds'/>"), 1);
    assert_eq!(beside_nunit("<testcase name='Adds'><failure/></testcase>"), 2);
}

#[test]
fn a_folder_with_a_damaged_report_or_none_is_refused() {
    let sound = [("run.trx", TRX), ("1f/coverage.cobertura.xml", "<coverage/>")];
    assert_eq!(folder(&sound).unwrap().tests.len(), 4);
    for damaged in [("b.xml", ""), ("b.xml", "<testsuite>"), ("b.json", "{"), ("b.trx", "Killed")] {
        assert!(folder(&[sound[0], damaged]).unwrap_err().message.contains(damaged.0));
    }
    assert!(folder(&sound[1..]).unwrap_err().message.contains("has no results"));
}

#[test]
fn a_file_is_read_in_the_encoding_that_it_declares() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("latin.xml");
    let source = b"<?xml version='1.0' encoding='ISO-8859-1'?><testsuite><testcase name='caf\xe9'/></testsuite>";
    std::fs::write(&path, source).unwrap();
    assert_eq!(verdicts(&read_report(&path).unwrap()), "café passed");
}
