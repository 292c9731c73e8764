use super::*;

#[test]
fn a_checklist_has_a_case_for_each_box() {
    let list = "# Release\nRead this first.\n## Build\n- [ ] Tag it\n  and push\n- [x] Sign\n  - mac\n  - [ ] win\n## Ship\n* [ ] Tell\n  Expected: told\n";
    let import = Bench::new().import("r.md", list, &[]);
    let cases: Vec<_> = import.cases.iter().map(|placed| placed.case.clone()).collect();
    assert_eq!(
        outline(&cases),
        ["build: Tag it and push []", "build: Sign [mac]", "build: win []", "ship: Tell [] = told"]
    );
    assert_eq!(import.files[0].left_out[0].text, "Read this first.");
}

#[test]
fn a_plan_has_a_case_for_each_heading_that_reads_like_one() {
    let plan = "# Plan\n## Contents\n1. [Till](#till)\n## Setup\n1. Install\n## Till\n\
        ### TC-01: Pay\n**Priority:** High\n**Preconditions**: a cart\n\n**Steps:**\n1. Scan\n   - twice\n2. Tap\n   Expected: Beep\n\n\
        **Expected Result:**\n- Paid\n\n---\n### Test case 2 - Void\nJust look.\n\
        ### Refund\n#### Steps\n| # | Action | Expected |\n|---|---|---|\n| 1 | Undo | Back |\n#### Hints\nAsk.\n\
        ### Close\n1. Lock\n```\n# not a heading\n```\n";
    let cases = imported("p.md", plan.replace('\n', "\r\n"));
    assert_eq!(
        outline(&cases),
        [
            "till: Pay [Scan\n- twice; Tap > Beep] = - Paid",
            "till: Void []",
            "till: Refund [Undo > Back]",
            "till: Close [Lock\n```\n# not a heading\n```]"
        ]
    );
    assert_eq!(
        (&*cases[0].key.id, cases[0].priority, cases[0].preconditions.as_deref()),
        ("TC-01", Priority::High, Some("a cart"))
    );
    assert_eq!(
        (cases[1].description.as_deref(), &*cases[2].other_sections[0].text),
        (Some("Just look."), "Ask.")
    );
}

#[test]
fn tables_of_cases_and_forms_are_read() {
    let text = "## Till\n| ID | Title | Steps | Expected |\n|--|--|--|--|\n| T1 | Pay | 1. Scan<br>2. Tap | Paid |\n\n\
        ## TC-9\n| Field | Value |\n|--|--|\n| **Title** | Void |\n| **Steps** | Void it |\n";
    assert_eq!(
        outline(&imported("t.md", text)),
        ["till: Pay [Scan; Tap] = Paid", "t: Void [Void it]"]
    );
}

#[test]
fn a_case_file_and_a_feature_come_in_whole() {
    let case = "---\nid: TC-001\ndepends_on: TC-404\n---\n# Pay\n## Steps\n1. Tap\n";
    let import = Bench::new().import("one.md", case, &["--suite", "till"]);
    assert_eq!(import.cases[0].case.path, "test-cases/till/TC-001.md");
    assert!(import.warnings[0].contains("TC-404"));
    let cases =
        imported("till.feature", "Feature: a\nScenario: Pay\nWhen I tap\n| 1. x |\nThen paid");
    assert_eq!(outline(&cases), ["till: Pay [When I tap\n| 1. x |; Then paid]"]);
    assert!(refusal("a.feature", "Feature: a\n@tag").contains("a.feature: line 2"));
}

#[test]
fn cases_and_steps_are_found_however_they_are_marked() {
    let stepwise = "p: Pay [Scan > Beep; Tap > Paid]";
    let plain = "p: Pay [Scan; Tap] = Paid";
    for (text, expected) in [
        ("## TC-1: Pay\n1. Scan\n\n**Expected:** Beep\n\n2. Tap\n\n**Expected:** Paid", stepwise),
        (
            "## TC-1: Pay\n**Step 1:** Scan\n**Expected:** Beep\n\n**Step 2:** Tap\nExpected: Paid",
            stepwise,
        ),
        ("## Pay\n### Step 1: Scan\nExpected: Beep\n### Step 2: Tap\nExpected: Paid", stepwise),
        ("## CT01 -\u{a0}Pay\n**Steps:** 1. Scan 2. Tap\n**Expected:** Paid", plain),
        ("# All\n\n**TC-01: Pay**\n\nSteps:\n1. Scan\n2. Tap\n\nExpected: Paid", plain),
        ("# All\n1. **Pay**\n   - Steps:\n     1. Scan\n     2. Tap\n   - Expected: Paid", plain),
        ("Test Case 1\nTitle: Pay\nSteps:\n  1. Scan\n  2. Tap\nExpected Result: Paid", plain),
        ("All\n===\n\nPay\n---\n1. Scan\n2. Tap\n\nExpected: Paid", plain),
        (
            "#All\n##Scope\n1. Till\n##Pay\n1. Scan\n2. Tap\n\nExpected: Paid\n##3. Risks\n1. Time",
            plain,
        ),
        (
            "# All\n| ID | Test | Steps | Expected |\n|-|-|-|-|\n| 1 | Pay | 1. Scan 2. Tap | Paid |\n\n1. Start the till",
            plain,
        ),
        ("# All\n| # | Check | Status |\n|-|-|-|\n| 1 | Pay | ✅ |", "p: Pay []"),
    ] {
        assert_eq!(outline(&imported("p.md", text)), [expected], "{text}");
    }
}

#[test]
fn no_label_or_column_of_a_case_is_lost() {
    let text = "## TC-1: Pay\n**Tags:** `a`, `b`\n**Type:** Positive\n\n| # | Action | Notes |\n|-|-|-|\n| 1 | Tap | gently |\n\n\
        **Actual Result:** fine\n**Severity:** grave\n\nAfterword";
    let case = &imported("p.md", text)[0];
    assert_eq!(
        (&case.tags[..], &*case.steps[0].action),
        (&["a".to_owned(), "b".into()][..], "Tap\nNotes: gently")
    );
    let custom =
        serde_json::json!({"Type": "Positive", "Actual Result": "fine", "Severity": "grave"});
    assert_eq!(
        (serde_json::json!(case.custom), case.description.as_deref()),
        (custom, Some("Afterword"))
    );
    let cases = imported("p.md", "| ID | What | Steps |\n|-|-|-|\n| 1 | a | b |");
    assert_eq!(outline(&cases), ["p: a [b]"]);
}
