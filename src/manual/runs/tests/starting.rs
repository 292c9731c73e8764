use std::collections::HashSet;

use super::Outcome::{Failed, Passed, Skipped};
use super::*;
use crate::base::workspace::Workspace;
use crate::base::workspace::testing::workspace;
use crate::manual::cases::{Filter, Priority};

const ROWS: &str = "## Data Rows\n| card |\n|---|\n| visa |\n| amex |\n";

/// Each case is its address, its front matter and the end of its text.
fn project(cases: &[(&str, &str, &str)]) -> (tempfile::TempDir, Workspace) {
    let file = |(address, front, rest): &(&str, &str, &str)| {
        let (_, id) = address.split_once('/').unwrap();
        let text = format!("---\nid: {id}\n{front}\n---\n# Pay\n## Steps\n1. Use <card>\n{rest}");
        (format!("test-cases/{address}.md"), text)
    };
    let files: Vec<_> = cases.iter().map(file).collect();
    workspace(&files.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>())
}

fn suites(names: &[&str], filter: Filter, test_ids: &[&str]) -> Source {
    let owned = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
    Source::Suites { suites: owned(names), filter, test_ids: owned(test_ids) }
}

fn whole(suite: &str) -> Source {
    suites(&[suite], Filter::default(), &[])
}

fn begin(ws: &Workspace, source: Source) -> Result<Started> {
    start(ws, &ana(), source, StartOptions::default())
}

fn addresses(run: &Run) -> Vec<String> {
    run.plan.entries.iter().map(Entry::address).collect()
}

fn decide(ws: &Workspace, run: &Run, address: &str, outcome: Outcome) -> Run {
    let target = run.latest(run.resolve_address(address).unwrap());
    record(ws, run.id, &ana(), Change::Verdict(Recording::new(outcome, vec![target]))).unwrap()
}

fn in_two_browsers(ws: &Workspace) -> Run {
    let configurations = ["firefox", " Firefox", "safari"].map(String::from).into();
    let options =
        StartOptions { configurations, environment: Some("qa".into()), ..Default::default() };
    start(ws, &ana(), whole("a"), options).unwrap().run
}

#[test]
fn the_order_is_priority_then_id_with_dependencies_first() {
    let (_dir, ws) = project(&[
        ("a/TC-001", "priority: low", ""),
        ("a/TC-002", "", ""),
        ("a/TC-003", "priority: low", ""),
        ("a/TC-004", "priority: high\ndepends_on: TC-003", ""),
        ("a/TC-005", "priority: high", ""),
    ]);
    let run = begin(&ws, whole("A")).unwrap().run;
    assert_eq!(addresses(&run), ["a/TC-003", "a/TC-004", "a/TC-005", "a/TC-002", "a/TC-001"]);
}

#[test]
fn only_ids_within_a_suite_bring_their_dependencies() {
    let cases = [("a/TC-001", "", ""), ("a/TC-002", "priority: high\ndepends_on: TC-001", "")];
    let urgent = Filter { priorities: vec![Priority::High], ..Filter::default() };
    for (source, expected) in [
        (suites(&["a"], Filter::default(), &["tc-002"]), &["a/TC-001", "a/TC-002"][..]),
        (suites(&["a"], urgent, &[]), &["a/TC-002"]),
        (Source::Ids(vec!["TC-002".into(), "a/TC-002".into()]), &["a/TC-002"]),
    ] {
        let (_dir, ws) = project(&cases);
        let run = begin(&ws, source).unwrap().run;
        assert_eq!(addresses(&run), expected);
        assert!(run.is_ready(EntryId(0)));
    }
}

#[test]
fn a_cycle_and_a_broken_file_cost_a_warning_each() {
    let (_dir, ws) = project(&[
        ("a/TC-001", "depends_on: TC-002", ""),
        ("a/TC-002", "depends_on: TC-001", ""),
        ("a/TC-003", "tags: [", ""),
    ]);
    let Started { run, warnings } = begin(&ws, whole("a")).unwrap();
    assert_eq!(addresses(&run), ["a/TC-002", "a/TC-001"]);
    assert!(warnings[0].contains("TC-003.md") && warnings[1].contains("cycle"), "{warnings:?}");
}

#[test]
fn an_id_that_repeats_across_suites_needs_its_suite() {
    let (_dir, ws) = project(&[("a/TC-001", "", ""), ("b/TC-001", "", "")]);
    let bare = Source::Ids(vec!["TC-001".into()]);
    assert_eq!(begin(&ws, bare).unwrap_err().code, Code::InvalidTestIds);
    let run = begin(&ws, suites(&["b", "a"], Filter::default(), &[])).unwrap().run;
    assert_eq!(run.plan.label, "a+b");
    assert_eq!(run.resolve_address("TC-001").unwrap_err().code, Code::AmbiguousId);
    assert_eq!(run.resolve_address("b/tc-001"), Ok(EntryId(1)));
}

#[test]
fn a_suite_has_one_active_run_and_a_refused_start_leaves_none() {
    let (_dir, ws) = project(&[("a/TC-001", "", "")]);
    let none = Filter { tags: vec!["none".into()], ..Filter::default() };
    for (source, code) in [
        (whole("b"), Code::InvalidSuite),
        (suites(&["a"], none, &[]), Code::NoTestsMatch),
        (Source::Selection("smoke".into()), Code::SelectionNotFound),
    ] {
        assert_eq!(begin(&ws, source).unwrap_err().code, code);
    }
    let run = begin(&ws, whole("a")).unwrap().run;
    record(&ws, run.id, &ana(), Change::Pause).unwrap();
    assert_eq!(begin(&ws, whole("a")).unwrap_err().code, Code::ActiveRunExists);
    record(&ws, run.id, &ana(), Change::Cancel { reason: None }).unwrap();
    begin(&ws, whole("a")).unwrap();
    assert_eq!(ws.store().read(|db| history::list(db, &Default::default())).unwrap().len(), 2);
}

#[test]
fn a_run_keeps_the_text_that_it_started_with() {
    let (dir, ws) = project(&[("a/TC-001", "", ROWS)]);
    let run = begin(&ws, whole("a")).unwrap().run;
    std::fs::remove_file(dir.path().join("test-cases/a/TC-001.md")).unwrap();
    crate::manual::cases::refresh(&ws).unwrap();
    let case = ws.store().read(|db| snapshots::case(db, run.entry(EntryId(1)))).unwrap();
    assert_eq!(case.steps[0].action, "Use amex");
}

#[test]
fn each_row_and_configuration_has_its_own_result_handle_and_address() {
    let (_dir, ws) = project(&[("a/TC-001", "", ROWS), ("a/TC-002", "depends_on: TC-001", "")]);
    let run = in_two_browsers(&ws);
    assert_eq!(addresses(&run)[2..4], ["a/TC-002@firefox", "a/TC-001#1@safari"]);
    let handles: HashSet<_> = run.ids().map(|id| run.handle(run.latest(id))).collect();
    assert_eq!(handles.len(), 6);
    assert_eq!(run.resolve_address("TC-001#2").unwrap_err().code, Code::AmbiguousId);

    let run = decide(&ws, &run, "TC-001#2@Safari", Failed);
    let statuses: Vec<_> = run.ids().map(|id| run.state(id).status()).collect();
    assert_eq!(statuses[..4], [Status::Pending; 4]);
    assert_eq!(statuses[4..], [Status::Failed, Status::Blocked]);
}

#[test]
fn a_rerun_has_only_what_failed_or_was_blocked() {
    let (_dir, ws) = project(&[("a/TC-001", "", ROWS), ("a/TC-002", "depends_on: TC-001", "")]);
    let first = in_two_browsers(&ws);
    assert_eq!(
        begin(&ws, Source::Rerun(first.id, crate::manual::runs::Status::UNSUCCESSFUL.into()))
            .unwrap_err()
            .code,
        Code::NoTestsMatch
    );
    decide(&ws, &first, "TC-001#1@safari", Passed);
    decide(&ws, &first, "TC-001#2@safari", Failed);
    decide(&ws, &first, "TC-002@firefox", Skipped);
    let rerun =
        begin(&ws, Source::Rerun(first.id, crate::manual::runs::Status::UNSUCCESSFUL.into()))
            .unwrap()
            .run;
    assert_eq!(addresses(&rerun), ["a/TC-001#2@safari", "a/TC-002@safari"]);
    assert_eq!(rerun.dependents(EntryId(0)), [EntryId(1)]);
    assert_eq!(rerun.plan.rerun_of, Some(first.id));
    assert_eq!(rerun.plan.environment.as_deref(), Some("qa"));
}

#[test]
fn an_exploration_needs_a_charter_and_ends_without_a_verdict() {
    let (_dir, ws) = project(&[]);
    let explore =
        |mission: &str| Source::Exploration(Charter { mission: mission.into(), minutes: Some(30) });
    assert_eq!(begin(&ws, explore(" ")).unwrap_err().code, Code::InvalidParams);
    let run = begin(&ws, explore("Coupons")).unwrap().run;
    let run = record(&ws, run.id, &ana(), Change::Finalize { force: false }).unwrap();
    assert_eq!((run.summary().title(), run.status), ("Coupons", RunStatus::Completed));
}
