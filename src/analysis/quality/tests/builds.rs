//! Selections as the gate's scope, edited cases, and the views over several builds.

use super::release::{Release as Project, ann, bot, case};
use crate::analysis::quality::release::{Builds, Release, State};
use crate::analysis::quality::traceability::Traceability;
use crate::manual::runs::Outcome::{Blocked, Failed, Passed, Skipped};
use crate::manual::runs::{self, AttemptRef, Change, EntryId};

/// `TC-1 passed 4.2-rc2` for each case, in the order of their ids.
fn results(project: &Project, builds: &[&str]) -> Vec<String> {
    let names = Vec::from_iter(builds.iter().map(|name| name.to_string()));
    let builds = Builds::named(&project.ws, &names).unwrap();
    let mut lines = Vec::new();
    for case in Release::of(&project.ws, &builds, None).unwrap().cases {
        let id = case.address.trim_start_matches("shop/");
        lines.push(
            format!("{id} {} {}", case.state.name(), case.build.unwrap_or_default())
                .trim()
                .to_owned(),
        );
    }
    lines.sort();
    lines
}

#[test]
fn a_release_has_each_cases_newest_result_over_the_builds_of_its_version() {
    let project = Project::with_cases(6);
    project.run("4.1.0", &[(6, Passed)]);
    project.run("4.2.0-rc1", &[(1, Failed), (2, Passed), (3, Blocked), (4, Failed), (5, Passed)]);
    let newest = project.start("4.2.0-rc2", &[1, 2, 3, 4, 5]);
    for (id, outcome) in [("TC-1", Passed), ("TC-2", Failed), ("TC-3", Skipped)] {
        project.record(newest, &ann(), id, outcome);
    }
    project.record(newest, &bot(), "TC-4", Passed);
    // A late pass on the older build does not answer the newer one's failure.
    project.run("4.2.0-rc1", &[(2, Passed)]);

    let expected = [
        "TC-1 passed 4.2.0-rc2",
        "TC-2 failed 4.2.0-rc2",
        "TC-3 blocked 4.2.0-rc1",
        "TC-4 failed 4.2.0-rc1",
        "TC-5 passed 4.2.0-rc1",
        "TC-6 untested",
    ];
    assert_eq!(results(&project, &[]), expected);
    assert_eq!(results(&project, &["4.1.0"])[5], "TC-6 passed 4.1.0");
    assert!(Builds::named(&project.ws, &["4.2".into()]).is_err());
}

#[test]
fn a_pass_in_one_configuration_answers_no_failure_in_another() {
    let project = Project::with_cases(1);
    let first = project.start_in("1.0-a", &[1], &["firefox", "safari"]);
    project.record(first, &ann(), "TC-1@safari", Failed);
    let second = project.start_in("1.0-b", &[1], &["firefox"]);
    project.record(second, &ann(), "TC-1", Passed);
    assert_eq!(results(&project, &[]), ["TC-1 failed 1.0-a"]);
}

#[test]
fn a_requirement_is_as_good_as_its_worst_case() {
    let project = Project::with_cases(0);
    project.write("test-cases/shop/1.md", &case(1, "requirements: [REQ-1, REQ-2]\nbugs: [B-7]"));
    project.write("test-cases/shop/2.md", &case(2, "requirements: [req-2]"));
    project.write("docs/spec.md", "REQ-1, REQ-2 and REQ-3");
    project.run("1", &[(1, Passed)]);

    let trace = Traceability::of(&project.ws, &Builds::named(&project.ws, &[]).unwrap()).unwrap();
    let rows = trace
        .requirements
        .iter()
        .map(|it| (it.id.as_str(), it.state, it.cases.len(), it.bugs.len()));
    assert_eq!(
        Vec::from_iter(rows),
        [
            ("REQ-2", State::Untested, 2, 1),
            ("REQ-3", State::Untested, 0, 0),
            ("REQ-1", State::Passed, 1, 1)
        ]
    );
}

#[test]
fn the_gate_needs_each_configuration_and_each_named_case_of_its_scope() {
    let project = Project::with_cases(2);
    project.write("testdeck.toml", "[gate]\nscope = 'plan'\n[selections.plan]\ncases = ['TC-1', 'TC-9']\nconfigurations = ['Firefox', 'safari']");
    let run = project.start_in("1", &[1], &["firefox"]);
    project.record(run, &ann(), "TC-1", Passed);
    assert_eq!(
        project.faults("1"),
        ["untested_cases: TC-9 (there is no such case)", "untested_cases: shop/TC-1@safari"]
    );
}

#[test]
fn only_a_pass_on_the_edited_text_counts_for_it() {
    let project = Project::with_cases(3);
    let run = project.run("1", &[(1, Passed), (2, Passed), (3, Passed)]);
    project.write("test-cases/shop/1.md", &(case(1, "") + "2. Check the receipt\n"));
    let entry = runs::load(&project.ws, run).unwrap().entry(EntryId(0)).clone();
    let revision = runs::revision(&project.ws, &entry).unwrap();
    let target = AttemptRef { entry: EntryId(0), attempt: 2 };
    runs::record(
        &project.ws,
        run,
        &ann(),
        Change::Retest { target, despite_block: false, revision },
    )
    .unwrap();

    project.record(run, &ann(), "TC-1", Skipped);
    let standing =
        Release::of(&project.ws, &Builds::named(&project.ws, &[]).unwrap(), None).unwrap();
    assert_eq!(standing.totals[&State::Passed], 2);
    project.record(run, &ann(), "TC-1", Passed);
    assert!(project.passes("1"));
}

#[test]
fn a_misspelt_tag_or_value_in_the_scope_stops_the_gate() {
    let project = Project::with_cases(2);
    project.run("1", &[(1, Passed)]);
    for (condition, unknown) in [
        ("tags = ['smoke', 'paymnt']", "tag paymnt"),
        ("search = 'priority:hihg'", "priority:hihg"),
    ] {
        project.write(
            "testdeck.toml",
            &format!("[gate]\nscope = 'plan'\n[selections.plan]\ncases = ['TC-1']\n{condition}"),
        );
        assert_eq!(project.faults("1"), [format!("untested_cases: {unknown} (no case has it)")]);
    }
}

#[test]
fn a_pass_does_not_outlast_its_preconditions() {
    let project = Project::with_cases(1);
    project.run("1", &[(1, Passed)]);
    project
        .write("test-cases/shop/1.md", &(case(1, "") + "## Preconditions\nA cart of 500 items\n"));
    assert!(!project.passes("1"));
}

#[test]
fn a_run_without_configurations_answers_no_failure_in_one() {
    let project = Project::with_cases(1);
    let first = project.start_in("1.0-a", &[1], &["safari"]);
    project.record(first, &ann(), "TC-1", Failed);
    project.run("1.0-b", &[(1, Passed)]);
    assert!(!project.passes("1.0-b"));
    assert_eq!(results(&project, &[]), ["TC-1 failed 1.0-a"]);
}

#[test]
fn a_release_keeps_the_failure_of_a_deleted_case() {
    let project = Project::with_cases(2);
    project.run("1", &[(1, Passed), (2, Failed)]);
    project.rename("test-cases/shop/2.md", "gone.md");
    assert_eq!(results(&project, &[]), ["TC-1 passed 1", "TC-2 failed 1"]);
}
