use super::*;
use crate::base::workspace::testing::workspace;
use crate::manual::cases::{Priority, Section, Step};

fn parse_with(source: &str, files: &[(&str, &str)]) -> Parsed {
    let (_dir, ws) = workspace(files);
    parse(source, "s", "s/a.md", &mut SharedSteps::new(ws.project(), ws.project().root()))
}

fn with_body(body: &str) -> String {
    format!("---\nid: TC-001\n---\n# Title\n{body}")
}

fn case_of(source: &str) -> Case {
    let parsed = parse_with(source, &[]);
    parsed.case.unwrap_or_else(|| unreachable!("{:?}", parsed.findings))
}

fn steps_of(case: &Case) -> Vec<(&str, Option<&str>)> {
    case.steps.iter().map(|step| (step.action.as_str(), step.expected.as_deref())).collect()
}

fn codes(parsed: &Parsed) -> Vec<(FindingCode, usize)> {
    parsed.findings.iter().map(|finding| (finding.code, finding.line.unwrap())).collect()
}

const FULL: &str = "---
id: TC-104
priority: HIGH
tags: smoke
requirements: [1.10, no, 007]
component:
preconditions: loses to the body
estimated_duration: 1h30m
unknown: {a: 1}
custom: {team: pay}
---

# Pay in C#

Why this matters.

## Pre-conditions
A cart

## Test Steps
Use staging.
1. Open
   - first
     1. nested
and go on
2) Send
   ```
   ## not a heading
   3. not a step
   ```
   **Expected:** red
   and loud
10. Pay
    - Expected result: done

## Expected Results
No order

## Cleanup
Empty the cart
";

#[test]
fn front_matter_copied_from_a_web_page_reads_like_typed_text() {
    let typed = "---\nid: TC-001\ntags:\n  - smoke test\n---\n";
    let copied = typed.replace(' ', "\u{a0}");
    assert_eq!(case_of(&(copied + "# Title")), case_of(&format!("{typed}# Title")));
}

#[test]
fn every_part_of_a_file_is_kept() {
    let case = case_of(FULL);
    assert_eq!((case.title.as_str(), case.priority), ("Pay in C#", Priority::High));
    assert_eq!((&case.tags, &case.component), (&vec!["smoke".to_owned()], &None));
    assert_eq!(case.requirements, ["1.10", "no", "007"]);
    assert_eq!(case.estimated_seconds, Some(5400));
    assert_eq!(case.custom["team"], "pay");
    assert_eq!(case.description.as_deref(), Some("Why this matters."));
    assert_eq!(case.preconditions.as_deref(), Some("A cart"));
    assert_eq!(case.expected_result.as_deref(), Some("No order"));
    assert_eq!(
        steps_of(&case),
        [
            ("Open\n- first\n  1. nested\nand go on", None),
            ("Send\n```\n## not a heading\n3. not a step\n```", Some("red\nand loud")),
            ("Pay", Some("done")),
        ]
    );
    let section =
        |heading: &str, text: &str| Section { heading: heading.into(), text: text.into() };
    assert_eq!(
        case.other_sections,
        [section("About the steps", "Use staging."), section("Cleanup", "Empty the cart")]
    );
}

#[test]
fn the_way_a_file_was_saved_makes_no_difference() {
    for variant in [
        FULL.replace('\n', "\r\n"),
        FULL.replace('\n', "\r"),
        format!("\n{}", FULL.replace('\n', "  \n")),
        FULL.replace("## Test Steps", "## STEPS:").replace("Expected Results", "expected result"),
    ] {
        assert_eq!(case_of(&variant), case_of(FULL));
    }
}

#[test]
fn bullets_are_steps_where_nothing_is_numbered() {
    let case = case_of(&with_body("## Steps\n- Open\n  1. detail\n- Close\n- Expected: shut"));
    assert_eq!(steps_of(&case), [("Open\n1. detail", None), ("Close", Some("shut"))]);
    let case = case_of(&with_body("## Steps\n1. Weigh\n1.5 kg\n- twice\n2.Pay"));
    assert_eq!(steps_of(&case), [("Weigh\n1.5 kg\n- twice", None), ("Pay", None)]);
}

#[test]
fn an_unclosed_fence_hides_nothing() {
    let case = case_of(&with_body("## Test Data\n```\nx\n## Steps\n1. Open"));
    assert_eq!(steps_of(&case), [("Open", None)]);
}

#[test]
fn durations_read_in_every_written_form() {
    let seconds = ["30s", "5m", "1h 30m", "00:05:00", "2 minutes", "-5m", "5"].map(|written| {
        case_of(&format!("---\nid: a\nestimated_duration: {written}\n---\n# T")).estimated_seconds
    });
    assert_eq!(seconds, [Some(30), Some(300), Some(5400), Some(300), Some(120), None, None]);
}

#[test]
fn a_broken_file_gives_one_reason_and_its_line() {
    use FindingCode::*;
    for (source, expected) in [
        ("", (MissingFrontmatter, 1)),
        ("---\nid: TC-001\n# Title", (MissingFrontmatter, 1)),
        ("---\n\n---\n# Title", (EmptyFrontmatter, 1)),
        ("---\nid: TC-001\ndescription: a: b\n---\n# Title", (InvalidYaml, 3)),
        ("---\nid: TC-001\n\ntags: {a: 1}\n---\n# Title", (DeserializationFailed, 4)),
        ("---\npriority: low\nid:\n---\n# Title", (MissingId, 3)),
        ("---\nid: TC-001\n---\n## Steps", (MissingTitle, 4)),
        (&with_body("## Examples\n|a|\n|-|\n|1|2|"), (InvalidDataRows, 8)),
        (
            &with_body(&format!("## Examples\n|a|\n|-|\n{}", "|1|\n".repeat(201))),
            (InvalidDataRows, 6),
        ),
    ] {
        let parsed = parse_with(source, &[]);
        assert_eq!((codes(&parsed), parsed.case), (vec![expected], None), "{:?}", parsed.findings);
    }
}

#[test]
fn a_careless_case_still_runs() {
    use FindingCode::*;
    let parsed = parse_with("---\nid: login\npriority: urgent\n---\n# Title", &[]);
    assert_eq!(
        codes(&parsed),
        [(InvalidIdFormat, 2), (InvalidPriority, 3), (NoSteps, 5), (MissingExpectedResult, 5)]
    );
    assert_eq!(parsed.case.unwrap().priority, Priority::Medium);
}

#[test]
fn a_table_gives_data_rows() {
    let body =
        "## Steps\n1. Type <A>\n   Expected: ok\n## Data Rows\nWhy\n| a | b |\n|:-|-|\n| x\\|y |";
    let parsed = parse_with(&with_body(body), &[]);
    assert_eq!(codes(&parsed), [(FindingCode::UnusedColumn, 8)]);
    let case = parsed.case.unwrap();
    assert_eq!(case.data.as_ref().unwrap().rows, [["x|y", ""]]);
    assert_eq!(case.for_row(1).steps[0].action, "Type x|y");
    assert_eq!(case.other_sections[0].text, "Why");
}

#[test]
fn shared_steps_expand_in_place() {
    let files = [
        ("_shared/outer.md", "# Outer\n1. @shared inner\n2. Submit"),
        ("_shared/inner.md", "---\na: 1\n---\n## Why\n1. no\n## Steps\n1. Type"),
        ("_shared/loop.md", "1. @shared loop"),
    ];
    let body = "## Steps\n1. @shared outer\n   Expected: in\n2. @shared loop\n3. @shared ../x";
    let parsed = parse_with(&with_body(body), &files);
    let invalid = FindingCode::InvalidSharedSteps;
    assert_eq!(codes(&parsed), [(invalid, 8), (invalid, 9)]);
    let step = |action: &str, expected: Option<&str>| Step {
        action: action.into(),
        expected: expected.map(Into::into),
        shared: Some("outer".into()),
    };
    assert_eq!(parsed.case.unwrap().steps[..2], [step("Type", None), step("Submit", Some("in"))]);
}
