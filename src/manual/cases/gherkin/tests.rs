use super::*;
use crate::base::workspace::testing;
use crate::manual::cases;

const LOANS: &str = r#"@library
Feature: Loans
  Given this is only prose

  Background:
    Given a member

  @TC-7 @high # a comment
  Scenario: Borrow
    When they scan
      | title | note   |
      | Dune  | a \| b |
    Then the slip says
      """
      Due in
        21 days
      """

  Rule: Fines
    Background:
      * a late book

    Scenario Outline: Pay <Sum>
      When they pay <Sum> by <sum>
      @cash
      Examples:
        | Sum | sum  |
        | 2   | coin |
        | 50  | note |
"#;

fn cases_of(source: &str) -> Vec<Case> {
    read(source).unwrap().into_iter().map(|scenario| scenario.case).collect()
}

fn actions(case: &Case) -> Vec<&str> {
    case.steps.iter().map(|step| step.action.as_str()).collect()
}

#[test]
fn backgrounds_rules_outlines_and_arguments_become_cases() {
    let [borrow, two, fifty] = &cases_of(LOANS)[..] else { panic!() };
    assert_eq!((&*borrow.key.id, borrow.priority), ("TC-7", Priority::High));
    assert_eq!(
        actions(borrow),
        [
            "Given a member",
            "When they scan\n| title | note |\n| Dune | a \\| b |",
            "Then the slip says\nDue in\n  21 days"
        ]
    );
    assert_eq!((&*two.title, &*fifty.title), ("Pay 2", "Pay 50"));
    assert_eq!(actions(fifty), ["Given a member", "* a late book", "When they pay 50 by note"]);
    assert_eq!(two.tags, ["library", "cash"]);
    assert_eq!(
        cases_of(&LOANS.replace('\n', "\r\n").replace("When ", "When\u{a0}")),
        cases_of(LOANS)
    );
}

#[test]
fn an_id_survives_edits_to_steps_and_neighbours() {
    let edited = LOANS
        .replace("| 2   | coin |", "| 1 | card |\n| 2 | coin |")
        .replace("they pay", "you pay");
    let before = cases_of(LOANS);
    let after = cases_of(&format!("\n\n{edited}"));
    assert_eq!([&before[1].key, &before[2].key], [&after[2].key, &after[3].key]);
    let twins = cases_of("Feature: a\nScenario: b\nScenario: b");
    assert_ne!(twins[0].key, twins[1].key);
}

#[test]
fn another_language_takes_its_longest_keyword() {
    let cases =
        cases_of("# language: fr\nFonctionnalité: a\nScénario: b\nSachant qu'il pleut\nAlors non");
    assert_eq!(actions(&cases[0]), ["Sachant qu'il pleut", "Alors non"]);
}

#[test]
fn a_mistake_names_its_line() {
    for (source, line, part) in [
        ("hello", 1, "before the feature"),
        ("#language: xx", 1, "`xx`"),
        ("Feature: a\n@one two\nScenario: b", 2, "space"),
        ("Feature: a\nScenario: b\nGiven c\noops", 4, "`oops`"),
        ("Feature: a\nScenario: b\nGiven c\n|a|b|\n|c|", 5, "1 cells"),
        ("Feature: a\nScenario: b\nGiven c\n```\nd", 4, "never closed"),
        ("Feature: a\nScenario: b\n@tag\nGiven c", 3, "tags"),
    ] {
        let error = read(source).err().unwrap();
        assert!(error.line == line && error.message.contains(part), "{source}: {error:?}");
    }
}

#[test]
fn features_run_in_place_at_any_depth_and_follow_edits() {
    let (dir, ws) = testing::workspace(&[
        ("test-cases/loans.feature", LOANS),
        ("test-cases/desk/deep/er/fines.feature", LOANS),
        ("test-cases/desk/bad.feature", "Feature: a\n@tag"),
    ]);
    let counts = || {
        cases::refresh(&ws).unwrap();
        let suites = cases::suites::all(&ws).unwrap().into_iter();
        Vec::from_iter(suites.map(|suite| (suite.name, suite.case_count, suite.broken_count)))
    };
    assert_eq!(
        counts(),
        [
            ("desk".into(), 3, 1),
            ("desk/deep".into(), 3, 0),
            ("desk/deep/er".into(), 3, 0),
            ("loans".into(), 3, 0)
        ]
    );
    let findings = cases::validate(&ws, None).unwrap().findings;
    assert_eq!(
        Vec::from_iter(findings.iter().map(|finding| (&*finding.path, finding.line))),
        [("test-cases/desk/bad.feature", Some(2))]
    );
    std::fs::write(dir.path().join("test-cases/loans.feature"), "Feature: a\nScenario: b").unwrap();
    assert_eq!(counts()[3], ("loans".into(), 1, 0));
}
