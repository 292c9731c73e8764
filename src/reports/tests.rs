use std::fs;

use serde_json::{Value, json};

use super::*;
use crate::base::actor::Actor;
use crate::base::blobs;
use crate::base::store::Durability;
use crate::base::workspace::testing::workspace;
use crate::manual::evidence;
use crate::manual::runs::{
    self, AttemptRef, Change, EntryId, Outcome, Policy, Recording, Request, Source, StartOptions,
};

const HOSTILE: &str = "<b>&amp;\"]]>\x1b[2J\u{9b}\u{ffff}\0 | [x](y) *z*\n# h [[ATTACHMENT|/x]]";
const PIXEL: &str = "R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs=";

struct Shop {
    _dir: tempfile::TempDir,
    ws: Workspace,
}

impl Shop {
    /// TC-1 to TC-8, of which the second depends on the first.
    fn new() -> Self {
        let files = (1..=8).map(|n| {
            let needs = if n == 2 { "depends_on: TC-1\n" } else { "" };
            let text = format!(
                "---\nid: TC-{n}\npriority: high\ntags: [smoke]\n{needs}---\n# Case {n}\n\
                 ## Steps\n1. Open\n2. Pay\n   Expected: A spinner\n3. Leave\n\
                 ## Expected Result\nAn order\n"
            );
            (format!("test-cases/shop/TC-{n}.md"), text)
        });
        let files: Vec<_> = files.collect();
        let (_dir, ws) = workspace(&files.iter().map(|(a, b)| (&**a, &**b)).collect::<Vec<_>>());
        Self { _dir, ws }
    }

    fn start(&self, name: &str) -> Run {
        let source = Source::Ids((1..=8).map(|n| format!("TC-{n}")).collect());
        let name = Some(name.into());
        let build = Some("4.2".into());
        let options = StartOptions { name, build, ..Default::default() };
        runs::start(&self.ws, &ann(), source, options).unwrap().run
    }

    fn record(&self, run: &mut Run, actor: &Actor, change: Change) {
        *run = runs::record(&self.ws, run.id, actor, change).unwrap();
    }

    fn json(&self, run: &Run) -> Value {
        serde_json::from_str(&render(&self.ws, run, Format::Json).unwrap()).unwrap()
    }
}

fn ann() -> Actor {
    Actor::human("Ann")
}

fn case(number: usize) -> AttemptRef {
    AttemptRef { entry: EntryId(number - 1), attempt: 1 }
}

fn verdict(outcome: Outcome, target: AttemptRef) -> Change {
    Change::Verdict(Recording::new(outcome, vec![target]))
}

fn failure(target: AttemptRef, note: &str) -> Change {
    let step = Some(2);
    let note = Some(note.into());
    let duration_ms = Some(1500);
    let recording = Recording::new(Outcome::Failed, vec![target]);
    Change::Verdict(Recording { step, note, duration_ms, ..recording })
}

#[track_caller]
fn has(actual: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&actual[key], value, "{key}");
    }
}

#[test]
fn json_has_spectras_fields_and_counts_a_case_once() {
    let shop = Shop::new();
    let mut run = shop.start("Release");
    let evidence = evidence::from_image_data(&shop.ws, PIXEL, None).unwrap();
    let shot = shop.ws.project().relative(&blobs::path(shop.ws.project(), &evidence));
    let again = AttemptRef { attempt: 2, ..case(3) };
    for change in [
        failure(case(1), "No spinner"),
        Change::Attach { target: case(1), step: Some(2), evidence },
        failure(case(3), "Flaky"),
        Change::retest(again),
        verdict(Outcome::Passed, again),
        Change::Finalize { force: true },
    ] {
        shop.record(&mut run, &ann(), change);
    }
    let report = shop.json(&run);
    has(&report, json!({"suite": "shop", "executed_by": "tester", "status": "Completed"}));
    has(
        &report,
        json!({"run_id": run.id, "started_at": run.started_at, "completed_at": run.ended_at}),
    );
    has(
        &report["summary"],
        json!({"total": 8, "passed": 1, "failed": 1, "blocked": 1, "pending": 5, "pass_rate": 12.5}),
    );
    has(
        &report["timing"],
        json!({"total_test_duration_ms": 3000, "average_test_duration_ms": 1500}),
    );
    has(&report["filters"], json!({"has_filters": true, "priority": null}));
    let results = &report["results"];
    has(
        &results[0],
        json!({"test_id": "TC-1", "status": "Failed", "priority": "High", "notes": "No spinner"}),
    );
    has(
        &results[0],
        json!({"steps": ["Open", "Pay", "Leave"], "screenshot_paths": [shot], "failed_step": 2}),
    );
    has(&results[1], json!({"status": "Blocked", "blocked_by": "TC-1", "duration_ms": null}));
    has(
        &results[2],
        json!({"test_id": "TC-3", "attempt": 1, "status": "Failed", "is_latest": false}),
    );
    has(
        &results[3],
        json!({"test_id": "TC-3", "attempt": 2, "status": "Passed", "is_latest": true}),
    );

    let junit = render(&shop.ws, &run, Format::Junit).unwrap();
    assert!(
        junit.contains(r#"name="shop" tests="8" failures="1" errors="0" time="1.500" skipped="6""#)
    );
    assert!(junit.contains(">Step 2: Pay\nExpected: A spinner\nNote: No spinner</failure>"));
    assert!(render(&shop.ws, &run, Format::Html).unwrap().contains(PIXEL));

    let files = write_all(&shop.ws, &run).unwrap();
    write_all(&shop.ws, &run).unwrap();
    assert_eq!(fs::read_dir(files.directory).unwrap().count(), 4);
}

#[test]
fn every_format_marks_what_no_person_has_settled() {
    let shop = Shop::new();
    let mut run = shop.start("Doubts");
    let bot = Actor::agent("bot", None);
    let elsewhere = Request::new(&Actor::human("Bo"), verdict(Outcome::Failed, case(5)));
    let mut elsewhere = run.decide(elsewhere, &Policy::default()).unwrap().unwrap();
    elsewhere.clock = 9;
    shop.record(&mut run, &bot, verdict(Outcome::Passed, case(3)));
    shop.record(&mut run, &ann(), verdict(Outcome::Passed, case(4)));
    shop.record(&mut run, &bot, verdict(Outcome::Failed, case(4)));
    shop.record(&mut run, &ann(), verdict(Outcome::Passed, case(5)));
    let adopt = |db: &_| runs::adopt(db, run.id, vec![elsewhere]);
    let (run, _) = shop.ws.store().write(Durability::Cache, adopt).unwrap();
    for format in Format::ALL {
        let report = render(&shop.ws, &run, format).unwrap();
        for mark in [
            "passed by bot (agent)",
            "Unconfirmed: no person has confirmed",
            "Proposal: proposed as failed by bot (agent)",
            "failed by Bo",
            "Conflict: also passed by Ann",
        ] {
            assert!(report.contains(mark), "{format:?} lacks {mark}");
        }
    }
}

#[test]
fn users_text_stays_text_in_every_format() {
    let shop = Shop::new();
    let mut run = shop.start(HOSTILE);
    let actor = Actor::human(HOSTILE);
    let mut evidence = blobs::from_bytes(&shop.ws, "<b>.txt", b"<b>\x1b").unwrap();
    evidence.caption = Some(HOSTILE.into());
    for change in [
        failure(case(1), HOSTILE),
        Change::Attach { target: case(1), step: None, evidence },
        Change::LinkBug { target: case(1), reference: HOSTILE.into() },
        Change::Assign { entries: vec![case(3).entry], to: Some(HOSTILE.into()) },
        Change::Cancel { reason: Some(HOSTILE.into()) },
    ] {
        shop.record(&mut run, &actor, change);
    }
    let [json, markdown, junit, html] =
        Format::ALL.map(|format| render(&shop.ws, &run, format).unwrap());
    let bug = bug_draft(&shop.ws, &run, case(1)).unwrap();
    let csv = audit_csv(&run).unwrap();
    for report in [&json, &markdown, &junit, &html, &bug, &csv] {
        assert!(!report.contains(crate::base::text::is_unprintable), "{report}");
    }
    assert_eq!(shop.json(&run)["results"][0]["notes"], HOSTILE);
    assert!(
        !html.contains("<b>&amp;") && !html.contains("<b>.txt") && html.contains("<pre>&lt;b&gt;")
    );
    assert!(!junit.contains("<b>") && !junit.contains("\"]]>") && !junit.contains('\u{ffff}'));
    assert_eq!(junit.matches("[[ATTACHMENT|").count(), 1);
    for markdown in [markdown, bug] {
        assert_eq!(markdown.matches("<b>").count(), markdown.matches("\\<b>").count());
        assert!(!markdown.contains("[x](y)") && !markdown.contains(" # h"), "{markdown}");
    }
}

#[test]
fn evidence_that_is_gone_or_too_large_is_named_and_the_page_still_comes() {
    let shop = Shop::new();
    let mut run = shop.start("Evidence");
    let gone = blobs::from_bytes(&shop.ws, "gone.txt", b"gone").unwrap();
    fs::remove_file(blobs::path(shop.ws.project(), &gone)).unwrap();
    let mut huge = evidence::from_image_data(&shop.ws, PIXEL, Some("huge.gif")).unwrap();
    huge.size = blobs::MAX_BYTES;
    for evidence in [gone, huge] {
        shop.record(&mut run, &ann(), Change::Attach { target: case(1), step: None, evidence });
    }
    let html = render(&shop.ws, &run, Format::Html).unwrap();
    assert!(html.contains("gone.txt: missing") && html.contains("huge.gif: left out"));
}

#[test]
fn a_bug_draft_ends_at_the_failing_step_and_never_replaces_another() {
    let shop = Shop::new();
    let mut run = shop.start("Bugs");
    shop.record(&mut run, &ann(), failure(case(1), "No spinner\nat all"));
    let draft = bug_draft(&shop.ws, &run, case(1)).unwrap();
    let head = "# Case 1: No spinner\n\n## Steps to reproduce\n\n1. Open\n2. Pay **(fails here)**\n\n\
                ## Expected result\n\nA spinner\n\n## Actual result\n\nNo spinner  \nat all\n\n\
                ## Found in\n\n- Build: 4.2\n- Case: shop/TC-1, high priority\n";
    assert!(draft.starts_with(head), "{draft}");
    assert!(bug_draft(&shop.ws, &run, case(99)).is_err());

    let saved = ["one", "two"].map(|text| save_bug(&shop.ws, &run, EntryId(0), text).unwrap());
    assert_eq!(saved.map(|path| fs::read_to_string(path).unwrap()), ["one\n", "two\n"]);
}

#[test]
fn the_audit_trail_keeps_what_was_undone_and_runs_no_formula() {
    let shop = Shop::new();
    let mut run = shop.start("Audit");
    let actor = Actor::human("=1+1");
    shop.record(&mut run, &actor, verdict(Outcome::Passed, case(1)));
    let event = run.events().next_back().unwrap().id;
    shop.record(&mut run, &actor, Change::Undo { event });
    let mut csv = csv::Reader::from_path(write_audit(&shop.ws, &run).unwrap()).unwrap();
    let rows: Vec<_> = csv.records().map(Result::unwrap).collect();
    let cells: Vec<_> = rows[1].iter().skip(1).take(5).collect();
    assert_eq!(cells, ["'=1+1", "human", "passed TC-1", "shop/TC-1", "true"]);
    assert_eq!((rows.len(), &rows[2][3]), (3, "undid “passed TC-1”"));
}

#[test]
fn a_comparison_puts_each_case_in_one_group() {
    let shop = Shop::new();
    let play = |outcomes: &str| {
        let mut run = shop.start("Compared");
        for (letter, number) in outcomes.chars().zip(1..) {
            if let Some(outcome) =
                Outcome::ALL.into_iter().find(|outcome| outcome.name().starts_with(letter))
            {
                shop.record(&mut run, &ann(), verdict(outcome, case(number)));
            }
        }
        shop.record(&mut run, &ann(), Change::Finalize { force: true });
        run
    };
    let comparison = compare(&play("ppfff-ps"), &play("f-fpsfpp"));
    let groups = comparison.groups().into_iter().filter(|(_, cases)| !cases.is_empty());
    let addresses = groups.map(|(_, cases)| {
        cases.iter().map(|case| case.address.as_str()).collect::<Vec<_>>().join(" ")
    });
    assert_eq!(Vec::from_iter(addresses), [1, 6, 3, 2, 4, 5].map(|n| format!("shop/TC-{n}")));
    assert_eq!((comparison.unchanged, comparison.not_comparable), (1, 1));
}
