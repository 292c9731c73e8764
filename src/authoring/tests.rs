//! Tests of the way from a story to cases and a feature.

use super::*;
use crate::base::error::Code;
use crate::base::workspace::Workspace;
use crate::base::workspace::testing::workspace;
use crate::codegen::playwright::validation::Remark;
use crate::trackers::ItemRef;

const STORY: &str = "---\npoints: 2\n---\n# Pay by card\n\n## Acceptance criteria\n\n- Visa is taken\n\
    - Given a cart\n  When I pay\n  Then I get a receipt\n\n## Notes\n\n- Later: Amex\n";

fn run(ws: &Workspace, name: &str) -> crate::base::error::Result<Authored> {
    author(ws, &ItemRef::resolve(ws.project(), name)?, &Options::default())
}

#[test]
fn drafts_follow_their_criteria_when_those_are_renumbered() {
    let (dir, ws) =
        workspace(&[("stories/pay.md", &format!("\u{feff}{}", STORY.replace('\n', "\r\n")))]);
    assert_eq!(run(&ws, "pay").unwrap().headline(), "pay Pay by card: 2 new drafts");
    let edited = STORY.replace("- Visa", "- Cash is refused\n- Visa");
    std::fs::write(dir.path().join("stories/pay.md"), edited).unwrap();
    assert_eq!(run(&ws, "stories/pay.md").unwrap().created.cases[0].title, "Cash is refused");
    assert!(run(&ws, "PAY").unwrap().created.cases.is_empty());

    let cases = linked_cases(&ws, &Story::named(&ws, "pay").unwrap()).unwrap();
    assert_eq!(
        Vec::from_iter(cases.iter().map(|case| case.criteria.join(" "))),
        ["AC-2", "AC-3", "AC-1"]
    );
    assert!(cases.iter().all(|case| case.is_draft));
    assert_eq!(
        (cases[1].preconditions.as_deref(), &*cases[1].steps[0].action),
        (Some("a cart"), "I pay")
    );
}

#[test]
fn pasted_spaces_and_accents_are_read_as_the_usual_ones() {
    let pasted = "# Pay\u{a0}in the cafe\u{301}\nAcceptance\u{a0}criteria:\nWhen\u{a0}I pay\nThen it is paid";
    let (_dir, ws) = workspace(&[("stories/pay.md", pasted)]);
    assert_eq!(
        run(&ws, "pay").unwrap().created.cases[0].test_id.as_deref(),
        Some("pay-in-the-café/TC-001")
    );
    assert_eq!(
        linked_cases(&ws, &Story::named(&ws, "pay").unwrap()).unwrap()[0].steps[0].action,
        "I pay"
    );
}

#[test]
fn epics_features_and_items_without_criteria_get_no_cases() {
    let typed = |kind| STORY.replace("points: 2", &format!("type: {kind}"));
    let (dir, ws) = workspace(&[
        ("stories/epic.md", &typed("Epic")),
        ("stories/feature.md", &typed("feature")),
        ("stories/bare.md", "# Bare"),
    ]);
    let codes = ["epic", "feature", "bare", "none"].map(|name| run(&ws, name).err().unwrap().code);
    let expected = [
        Code::EpicNotSupported,
        Code::ConfirmationRequired,
        Code::InvalidParams,
        Code::WorkItemNotFound,
    ];
    assert_eq!(codes, expected);
    assert!(!dir.path().join("test-cases").exists());
}

#[test]
fn a_draft_keeps_each_result_and_each_row_with_its_step() {
    let story = "---\ntitle: Pay\npoints: '5'\n---\n# Acceptance criteria\nScenario: Twice\n\
        Given a cart\nWhen I add:\n| tea |\nThen it is full\nWhen I pay\nThen it is empty";
    let (_dir, ws) = workspace(&[("stories/pay.md", story)]);
    assert_eq!(run(&ws, "pay").unwrap().item.story_points, Some(5.0));
    let story = Story::named(&ws, "pay").unwrap();
    let case = linked_cases(&ws, &story).unwrap().remove(0);
    assert_eq!(
        Vec::from_iter(case.steps.iter().map(|step| (&*step.action, step.expected.as_deref()))),
        [("I add:\n| tea |", Some("it is full")), ("I pay", None)]
    );
    assert_eq!(case.expected_result.as_deref(), Some("it is empty"));
    let steps = "When I add:\n      | tea |\n    Then it is full\n    When I pay\n";
    assert!(drafts::feature(&story, "cart").unwrap().contains(steps));
}

#[test]
fn stories_of_one_name_stay_apart_and_a_broken_one_hides_no_other() {
    let (_dir, ws) = workspace(&[
        ("docs/a/spec.md", STORY),
        ("docs/b/spec.md", STORY),
        ("stories/shop.md", "---\ntype: feature\n---\n# All"),
        ("stories/pay.md", &STORY.replace("points: 2", "parent: shop")),
        ("stories/jottings.md", "no title"),
    ]);
    let added = ["docs/a/spec.md", "docs/b/spec.md", "./docs/a/spec.md"];
    assert_eq!(added.map(|path| run(&ws, path).unwrap().created.cases.len()), [2, 2, 0]);
    assert_eq!(Story::named(&ws, "shop").unwrap().children().unwrap().len(), 1);
}

#[test]
fn what_cucumber_would_pass_over_is_reported() {
    let source = "Feature: A\nScenario Outline: B\ngiven a\nWhen b\nThen c\n\
        Scenario Outline: C\nWhen <x>\nThen <price (EUR)>\nExamples:\n|x|\n|1|";
    let verdict = check_feature(source, &[]);
    assert_eq!((lines(&verdict.errors), lines(&verdict.warnings)), (vec![2, 8], vec![2]));
}

fn lines(remarks: &[Remark]) -> Vec<usize> {
    remarks.iter().map(|remark| remark.line.unwrap_or(0)).collect()
}

#[test]
fn a_feature_needs_named_scenarios_that_act_and_check() {
    let source = "Feature: Pay\nScenario: A\nGiven a\nThen b\nScenario: a\nWhen a\n\
        Scenario Outline: C\nWhen <card>\nThen <sum>\nExamples:\n|card|odd|\n|1|2|\n\
        Scenario Outline: D\nWhen <card>\nThen b\n@AC-1\nScenario: E\nWhen I type <b>\nThen b";
    let criteria = ["AC-1", "AC-2"].map(|id| Criterion { id: id.into(), text: "x".into() });
    let verdict = check_feature(source, &criteria);
    assert_eq!(
        (lines(&verdict.errors), lines(&verdict.warnings)),
        (vec![2, 5, 5, 9, 14], vec![10, 0])
    );
    assert!(check_feature("# language: de\nFunktion: A\nSzenario: B\nWenn a\nDann b", &[]).valid);
    for bad in ["", "Feature: A", "Scenario: B"] {
        assert!(!check_feature(bad, &[]).valid, "{bad}");
    }
}

#[test]
fn one_text_may_not_both_act_and_check() {
    let source = "Feature: A\nScenario: B\nGiven a\nWhen b\nAnd b\nThen c\nScenario: C\nWhen a\nThen d\nAnd b";
    let verdict = check_steps(source);
    assert_eq!((lines(&verdict.errors), lines(&verdict.warnings)), (vec![10], vec![5]));
}
