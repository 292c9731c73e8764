use super::*;
use crate::manual::runs::{self, Status};

#[test]
fn testrail_csv_takes_the_separated_steps_and_the_hierarchy() {
    let csv = "ID,Title,Estimate,Priority,Section,Section Hierarchy,Steps,Steps (Expected Result),Steps (Step)\n\
               C9,Pay,1m 30s,Critical,Card,Till > Card,\"1. Scan\nExpected Result:\nBeep\",\"1. Beep\n2. \",\"1. Scan\n2. Tap\"\n";
    let cases = imported("t.csv", csv);
    assert_eq!(outline(&cases), ["till/card: Pay [Scan > Beep; Tap]"]);
    assert_eq!(
        (&*cases[0].key.id, cases[0].priority, cases[0].estimated_seconds),
        ("C9", Priority::High, Some(90))
    );
    assert!(!cases[0].custom.contains_key("Steps"));
}

#[test]
fn azure_shared_steps_are_written_into_their_cases() {
    let csv = "ID,Work Item Type,Title,Test Step,Step Action,Step Expected,Area Path\n\
               1,Test Case,Pay,,,,Shop\\Till\n2,Shared Steps,Sign in,1,,,\n,,,2,1. a 2. b,Done,\n\
               2,Shared Steps,Sign in,,,,\n,,,1,Type,In,\n";
    assert_eq!(outline(&imported("a.csv", csv)), ["shop/till: Pay [Type > In; 1. a 2. b > Done]"]);
}

#[test]
fn xray_preconditions_and_step_data_are_kept() {
    let csv = "Issue Id;Issue type;Test Summary;Action;Data;Result;Precondition\n\
               1;Precondition;A full till;;;;\n2;Test Set;Smoke;;;;\n3;Test;Pay;Scan;milk;;1\n3;;;Tap;;Paid;\n";
    let cases = imported("x.csv", csv);
    assert_eq!(outline(&cases), ["x: Pay [Scan\nData: milk; Tap > Paid]"]);
    assert_eq!(cases[0].preconditions.as_deref(), Some("A full till"));
}

#[test]
fn zephyr_scale_and_squad_continue_on_rows_without_a_key() {
    let scale = "Key,Name,Folder,Test Script (Step-by-Step) - Step,Test Script (Step-by-Step) - Expected Result,Test Script (Plain Text)\n\
                 S-T1,Pay,/Till,Scan,Beep,\n,,,Tap,,\nS-T2,Look,,,,Walk around\n";
    assert_eq!(
        outline(&imported("z.csv", scale)),
        ["till: Pay [Scan > Beep; Tap]", "z: Look [Walk around]"]
    );
    let squad =
        "issuekey,Summary,TestStep,Test Data,Test Result\nS-1,Pay,Scan,,Beep\n,,Tap,,Paid\n";
    assert_eq!(outline(&imported("z.csv", squad)), ["z: Pay [Scan > Beep; Tap > Paid]"]);
}

#[test]
fn qase_suites_nest_and_its_steps_are_unquoted() {
    let csv = "v2.id,title,steps_actions,steps_result,suite_id,suite_parent_id,suite\n,,,,1,,Till\n,,,,2,1,Card\n\
               5,Pay,\"1. \"\"Scan\\n1. twice\"\"\n2. \"\"Tap\"\"\",\"1. \"\"\"\"\n2. \"\"Paid\"\"\",2,1,Card\n";
    assert_eq!(outline(&imported("q.csv", csv)), ["till/card: Pay [Scan\n1. twice; Tap > Paid]"]);
}

#[test]
fn the_xml_of_three_tools() {
    let testrail = "<suite><name>All</name><sections><section><name>Till</name><cases>\
        <case><id>C1</id><title>Pay &amp; go</title><estimate>60</estimate><custom><steps>1. Scan\n2. Tap</steps>\
        <expected>Paid</expected><mood><id>1</id><value> calm</value></mood></custom></case>\
        <case><title>Void</title><custom><steps_separated><step><index>1</index><content>Void</content>\
        <expected>Gone</expected></step></steps_separated></custom></case></cases></section></sections></suite>";
    let cases = imported("t.xml", testrail);
    assert_eq!(outline(&cases), ["till: Pay & go [Scan; Tap] = Paid", "till: Void [Void > Gone]"]);
    assert_eq!(
        (cases[0].estimated_seconds, cases[0].custom["mood"].as_str()),
        (Some(60), Some("calm"))
    );

    let testlink = "<testsuite name=''><testsuite name='Till'><testcase name='Pay'><externalid>4</externalid>\
        <importance>3</importance><keywords><keyword name='smoke'/></keywords><steps><step>\
        <actions><![CDATA[<p>Tap &quot;Pay&quot;</p>]]></actions></step></steps></testcase></testsuite></testsuite>";
    let cases = imported("l.xml", testlink);
    assert_eq!(outline(&cases), ["till: Pay [Tap \"Pay\"]"]);
    assert_eq!(
        (cases[0].priority, &cases[0].tags[..]),
        (Priority::High, &["smoke".to_owned()][..])
    );

    let zephyr = "<project><testCases><testCase id='9' key='S-T1'><folder>Till</folder><name>Pay</name>\
        <testScript type='steps'><steps><step><description>Tap</description><expectedResult>Paid</expectedResult>\
        </step></steps></testScript></testCase></testCases></project>";
    assert_eq!(outline(&imported("z.xml", zephyr)), ["till: Pay [Tap > Paid]"]);
}

#[test]
fn bad_xml_is_refused_with_its_cause() {
    assert!(refusal("a.xml", "<suite>\n<case></suite>").contains("line 2"));
    assert!(refusal("a.xml", "<suite><case>").contains("ends too early"));
    assert!(refusal("a.xml", "<a>".repeat(100_000)).contains("200 deep"));
    assert!(
        refusal("a.xml", "<testsuite><testcase classname='a' name='b'/></testsuite>")
            .contains("results import")
    );
}

#[test]
fn a_spectra_report_joins_the_history_once() {
    let report = r#"{"run_id": "0b9f3a52-1c1e-4c3e-9d55-6f1f4a0c2b11", "suite": "till", "executed_by": "ana",
        "started_at": "2025-03-01T09:00:00.1234567", "completed_at": "2025-03-01T09:30:00Z", "status": "Completed",
        "results": [
            {"test_id": "TC-1", "status": "Passed", "attempt": 2, "duration_ms": 4000},
            {"test_id": "TC-1", "title": "Pay", "status": "Failed", "attempt": 1, "notes": "No beep"},
            {"test_id": "TC-2", "status": "Blocked", "attempt": 1, "blocked_by": "TC-1"},
            {"test_id": "TC-3", "status": "Pending", "attempt": 1}]}"#;
    let bench = Bench::new();
    let id = bench.import("r.json", report, &[]).runs[0].summary.id;
    assert!(!bench.import("r.json", report, &[]).runs[0].is_new);
    let run = runs::load(&bench.ws, id).unwrap();
    assert_eq!(
        Vec::from_iter(run.ids().map(|id| run.state(id).status())),
        [Status::Passed, Status::Blocked, Status::Pending]
    );
    let first = run.state(runs::EntryId(0));
    assert_eq!(
        (&*first.earlier[0].notes[0].text, first.last_verdict().unwrap().actor.to_string()),
        ("No beep", "ana (cli)".into())
    );
    assert_eq!(run.active_time(jiff::Timestamp::now()).as_secs(), 1799);
}
