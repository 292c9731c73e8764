mod folders;

use std::fs;
use std::sync::mpsc;
use std::time::Duration;

use super::*;
use crate::base::error::Code;
use crate::base::workspace::Workspace;
use crate::base::workspace::testing::workspace;

fn file(id: &str, front: &str, title: &str) -> String {
    format!("---\nid: {id}\n{front}\n---\n# {title}\n## Steps\n1. Go\n## Expected Result\nFine\n")
}

fn indexed(files: &[(&str, &str)]) -> (tempfile::TempDir, Workspace) {
    let (dir, ws) = workspace(files);
    refresh(&ws).unwrap();
    (dir, ws)
}

fn keys(ws: &Workspace) -> Vec<String> {
    summaries(ws).unwrap().iter().map(|case| case.key.to_string()).collect()
}

fn shop() -> (tempfile::TempDir, Workspace) {
    indexed(&[
        (
            "test-cases/pay/1.md",
            &file("TC-001", "tags: [Smoke]\ncomponent: Cart", "Apply a coupon"),
        ),
        (
            "test-cases/pay/2.md",
            &file("TC-002", "priority: high\nautomated_by: a.ts", "Pay by card"),
        ),
        ("test-cases/payouts/1.md", &file("TC-001", "tags: [slow]", "Refund a card payment")),
        (
            "spectra.config.json",
            r#"{"selections": {"smoke": {"tags": ["smoke"], "components": null}}}"#,
        ),
        ("testdeck.toml", "[selections.urgent]\npriorities = [\"High\"]"),
    ])
}

#[test]
fn the_case_folder_is_found_in_each_layout() {
    let case = file("TC-001", "", "T");
    let spectra = ("spectra.config.json", r#"{"tests": {"dir": "qa/"}}"#);
    for (files, expected) in [
        (vec![], "test-cases"),
        (vec![("tests/unit/notes.md", "# Notes")], "test-cases"),
        (vec![("tests/s/a.md", case.as_str())], "tests"),
        (vec![spectra], "qa"),
        (vec![spectra, ("test-cases/s/a.md", &case)], "test-cases"),
        (vec![spectra, ("testdeck.toml", "cases.dir = \"m\"")], "m"),
    ] {
        let (_dir, ws) = workspace(&files);
        assert_eq!(ws.project().relative(&cases_dir(ws.project()).unwrap()), expected);
    }
    let (_dir, ws) = workspace(&[("testdeck.toml", "cases.dir = \"../elsewhere\"")]);
    assert_eq!(cases_dir(ws.project()).unwrap_err().code, Code::NotAllowed);
}

#[test]
fn refresh_follows_edits_removals_and_shared_steps() {
    let user = file("TC-001", "", "T").replace("Go", "@shared in");
    let (dir, ws) =
        indexed(&[("test-cases/s/a.md", &user), ("test-cases/s/b.md", &file("TC-002", "", "T"))]);
    assert!(!refresh(&ws).unwrap());

    fs::create_dir(dir.path().join("test-cases/_shared")).unwrap();
    fs::write(dir.path().join("test-cases/_shared/in.md"), "1. Sign in").unwrap();
    fs::remove_file(dir.path().join("test-cases/s/b.md")).unwrap();
    assert!(refresh(&ws).unwrap());
    assert_eq!(keys(&ws), ["s/TC-001"]);
    assert_eq!(
        load(&ws, &CaseKey::new("s", "TC-001")).unwrap().unwrap().steps[0].action,
        "Sign in"
    );
    assert_eq!(
        load_many(&ws, &[CaseKey::new("s", "TC-002")]).unwrap_err().code,
        Code::TestNotFound
    );
}

#[test]
fn a_broken_file_is_reported_and_hides_no_other() {
    let (dir, ws) = workspace(&[
        ("test-cases/s/a.md", &file("TC-001", "", "Original")),
        ("test-cases/s/a copy.md", &file("tc-001", "", "Copy")),
        ("test-cases/s/big.md", &"x".repeat((1 << 20) + 1)),
        ("test-cases/s/README.md", "About"),
        ("test-cases/s/_draft.md", "Later"),
    ]);
    fs::write(dir.path().join("test-cases/s/latin.md"), b"caf\xe9").unwrap();
    refresh(&ws).unwrap();
    assert_eq!(summaries(&ws).unwrap().iter().map(|c| &c.title).collect::<Vec<_>>(), ["Original"]);
    assert_eq!(
        broken_files(&ws).unwrap().iter().map(Finding::to_string).collect::<Vec<_>>(),
        [
            "test-cases/s/a copy.md:2: test-cases/s/a.md already has the id tc-001, so this file \
             is not run; give it an id of its own",
            "test-cases/s/big.md: the file is larger than 1 MiB, the limit; keep large data in a \
             file of its own",
            "test-cases/s/latin.md: the file is not UTF-8 text; save it as UTF-8",
        ]
    );
    let suite = &suites::all(&ws).unwrap()[0];
    assert_eq!((suite.case_count, suite.broken_count), (1, 3));
}

#[test]
#[cfg_attr(windows, ignore = "needs symbolic links, which Wine cannot make")]
fn links_that_leave_the_project_are_not_followed() {
    let (outside, _) = workspace(&[("a.md", &file("TC-009", "", "Private"))]);
    let (dir, ws) = workspace(&[("test-cases/s/_keep", "")]);
    let link = |to: &str, from| {
        crate::base::platform::testing::symlink(outside.path().join(to), from).unwrap()
    };
    link("a.md", dir.path().join("test-cases/s/a.md"));
    link("", dir.path().join("test-cases/t"));
    refresh(&ws).unwrap();
    assert_eq!((keys(&ws).len(), broken_files(&ws).unwrap().len()), (0, 2));
    assert_eq!(rebuild_indexes(&ws, None).unwrap().index_paths, ["test-cases/s/_index.json"]);
}

#[test]
fn validation_looks_across_files() {
    use FindingCode::*;
    let (_dir, ws) = indexed(&[
        ("test-cases/a/1.md", &file("TC-001", "depends_on: TC-002", "T")),
        ("test-cases/a/2.md", &file("TC-002", "depends_on: a/TC-001", "T")),
        ("test-cases/a/3.md", &file("TC-003", "depends_on: TC-001", "Leads into the cycle")),
        ("test-cases/b/1.md", &file("TC-001", "depends_on: TC-404", "T")),
        ("test-cases/c/4.md", &file("TC-004", "depends_on: TC-001", "T")),
        ("test-cases/c/deep/5.md", ""),
        ("test-cases/loose.md", ""),
    ]);
    let all = validate(&ws, None).unwrap();
    assert_eq!((all.total_files, all.valid_files), (6, 2));
    assert_eq!(
        all.findings
            .iter()
            .map(|finding| (&finding.path[11..], finding.code, finding.line))
            .collect::<Vec<_>>(),
        [
            ("a/1.md", DependencyCycle, Some(3)),
            ("a/2.md", DependencyCycle, Some(3)),
            ("b/1.md", MissingDependency, Some(3)),
            ("c/4.md", AmbiguousDependency, Some(3)),
            ("c/deep/5.md", IgnoredFile, None),
            ("loose.md", IgnoredFile, None),
        ]
    );
    assert_eq!(all.findings[0].message, "the case depends on itself: TC-001 → TC-002 → TC-001");
    assert_eq!(validate(&ws, Some("B")).unwrap().findings.len(), 1);
    assert_eq!(validate(&ws, Some("d")).unwrap_err().code, Code::SuiteNotFound);
}

#[test]
fn references_and_selections_name_cases() {
    let (_dir, ws) = shop();
    let all = summaries(&ws).unwrap();
    assert_eq!(resolve(&all, "tc-002").unwrap().title, "Pay by card");
    assert_eq!(resolve(&all, "PAY/TC-001").unwrap().title, "Apply a coupon");
    assert!(resolve(&all, "TC-001").unwrap_err().message.ends_with("pay/TC-001, payouts/TC-001"));

    let matches = |selection: &Selection| all.iter().position(|c| selection.filter.matches(c));
    assert_eq!(
        selections(&ws).unwrap().iter().map(matches).collect::<Vec<_>>(),
        [Some(0), Some(1)]
    );
    assert!(selection(&ws, "smok").unwrap_err().message.ends_with("did you mean `smoke`?"));
}

#[test]
fn search_forgives_a_slip_but_does_not_match_everything() {
    let (_dir, ws) = shop();
    let library = Library::load(&ws).unwrap();
    for (query, expected) in [
        ("", vec![0, 1, 2]),
        ("CARD", vec![1, 2]),
        ("card refund", vec![2]),
        ("cupon", vec![0]),
        ("coupun", vec![0]),
        ("refnud", vec![2]),
        ("tc002", vec![1]),
        ("tc-003", vec![]),
        ("report", vec![]),
        ("tag:s", vec![0, 2]),
        ("suite:pay", vec![0, 1]),
        ("card priority:high,low", vec![1]),
        ("component:cart", vec![0]),
    ] {
        assert_eq!(library.search(&ws, query).unwrap().positions, expected, "{query}");
    }
}

#[test]
fn find_ranks_by_words_then_priority() {
    let (_dir, ws) = shop();
    let all = summaries(&ws).unwrap();
    let found = find(&all, Some("refund card smoke"), &[], &Filter::default());
    let titles: Vec<_> = found.cases.iter().map(|case| &case.title).collect();
    assert_eq!(titles, ["Refund a card payment", "Pay by card", "Apply a coupon"]);
    let found = find(&all, None, &["PAY".into(), "x".into()], &Filter::default());
    assert_eq!((found.cases.len(), found.warnings), (2, vec!["there is no suite `x`".into()]));
}

#[test]
fn typed_text_becomes_a_case_under_a_free_id() {
    let (_dir, ws) =
        indexed(&[("test-cases/pay/TC-008.md", &file("TC-007", "", "Named unlike its id"))]);
    let text = "Gift card\n1. Open\n  Expected: a form\nPay\n  - twice\nExpected: paid\nonce";
    let case = create(&ws, NewCase::from_text("Pay", text)).unwrap();
    assert_eq!(
        (case.path.as_str(), case.title.as_str()),
        ("test-cases/pay/TC-009.md", "Gift card")
    );
    assert_eq!(case.steps[0].expected.as_deref(), Some("a form"));
    assert_eq!(case.steps[1].action, "Pay\n- twice");
    assert_eq!(case.expected_result.as_deref(), Some("paid\nonce"));
    assert_eq!(load(&ws, &case.key).unwrap(), Some(case));
    for suite in ["../out", "..", "_shared", " "] {
        assert_eq!(
            create(&ws, NewCase::from_text(suite, "T")).unwrap_err().code,
            Code::InvalidSuite
        );
    }
}

#[test]
fn any_text_survives_being_written_and_read() {
    let (_dir, ws) = workspace(&[]);
    let pieces = ["## Steps", "```", "---", "1. x", "- y", "Expected: z", "\\# é", "a: b", "*k*"];
    let mut random = fastrand::Rng::with_seed(7);
    let mut text = |most| {
        let lines: Vec<_> = (0..random.usize(1..=most)).map(|_| random.choice(pieces)).collect();
        lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
    };
    for _ in 0..40 {
        let steps = (0..3).map(|_| Step { action: text(4), expected: Some(text(3)), shared: None });
        let new = NewCase {
            steps: steps.collect(),
            suite: "s".into(),
            title: text(1),
            preconditions: Some(text(4)),
            expected_result: Some(text(4)),
            priority: Priority::Low,
            tags: vec![text(1), "null".into()],
        };
        let Case { key, title, steps, preconditions, expected_result, priority, tags, .. } =
            create(&ws, new.clone()).unwrap();
        let suite = key.suite;
        assert_eq!(
            NewCase { suite, title, steps, preconditions, expected_result, priority, tags },
            new
        );
    }
}

#[test]
fn an_index_lists_the_cases_and_reports_the_rest() {
    let old = r#"{"tests": [{"file": "s\\a.md", "redundant_of": "TC-002"}, {"file": "gone.md"}]}"#;
    let (dir, ws) = indexed(&[
        ("test-cases/s/a.md", &file("TC-001", "estimated_duration: 90m", "A")),
        ("test-cases/s/b.md", &file("TC-002", "", "B")),
        ("test-cases/s/c.md", "broken"),
        ("test-cases/s/_index.json", old),
    ]);
    let rebuilt = rebuild_indexes(&ws, None).unwrap();
    assert_eq!((rebuilt.tests_indexed, rebuilt.files_added, rebuilt.files_removed), (2, 1, 1));
    assert_eq!(rebuilt.broken_files[0].path, "test-cases/s/c.md");
    let index = fs::read(dir.path().join("test-cases/s/_index.json")).unwrap();
    let first = &serde_json::from_slice::<serde_json::Value>(&index).unwrap()["tests"][0];
    let fields = ["file", "priority", "estimated_duration", "redundant_of"];
    assert_eq!(fields.map(|field| first[field].clone()), ["a.md", "medium", "1h 30m", "TC-002"]);
}

#[test]
fn a_reference_with_an_anchor_covers_its_document() {
    let (_dir, ws) = indexed(&[
        ("test-cases/s/a.md", &file("TC-001", "source_refs: [./docs/a.md#Part]", "A")),
        ("docs/a.md", "# A"),
        ("docs/deep/b.md", "# B\n## 1\n## 2"),
    ]);
    let coverage = coverage_gaps(&ws, None, None).unwrap();
    assert_eq!(coverage.coverage_percent, Some(50));
    let gap = &coverage.gaps[0];
    assert_eq!((gap.document_path.as_str(), gap.severity), ("docs/deep/b.md", Priority::Medium));
    assert_eq!(coverage_gaps(&ws, None, Some("none")).unwrap_err().code, Code::DocsDirNotFound);
}

#[test]
fn the_watch_finds_a_case_folder_made_later() {
    let (dir, ws) = workspace(&[]);
    let (sender, changes) = mpsc::channel();
    let _watch = watch(&ws, move || sender.send(()).unwrap_or_default()).unwrap();
    fs::create_dir_all(dir.path().join("test-cases/s")).unwrap();
    for count in 1..=2 {
        let path = dir.path().join(format!("test-cases/s/{count}.md"));
        fs::write(path, file(&format!("TC-00{count}"), "", "T")).unwrap();
        while keys(&ws).len() < count {
            changes.recv_timeout(Duration::from_secs(20)).unwrap();
            refresh(&ws).unwrap();
        }
    }
}

#[test]
fn no_mangled_case_or_feature_panics() {
    let (_dir, ws) =
        workspace(&[("_shared/open-checkout.md", "1. Open\n2. @shared open-checkout")]);
    let mut shared = SharedSteps::new(ws.project(), ws.project().root());
    let cases = [
        include_str!("../../../../assets/demo/test-cases/checkout/TC-102.md"),
        include_str!("../../../../assets/demo/test-cases/checkout/TC-107.md"),
    ];
    crate::base::fuzz::never_panics(&cases, |text| {
        parse(text, "a", "a.md", &mut shared).case.iter().for_each(|case| drop(render(case)));
    });
    let feature = "# language: en\n@a\nFeature: Pay\n Background:\n  Given a cart\n Rule: Cards\n  \
        Scenario Outline: With <card>\n   When I pay\n    | a | b\\|c |\n   Then I see\n    \"\"\"\n    <card>\n    \
        \"\"\"\n   @b\n   Examples:\n    | card |\n    | visa |\n";
    crate::base::fuzz::never_panics(&[feature], |text| drop(gherkin::read(text)));
}

#[test]
fn conflict_markers_are_an_error_in_every_kind_of_file() {
    let conflict = "<<<<<<< HEAD\n1. Pay\n=======\n1. Void\n>>>>>>> topic\n";
    let head = |id: &str| format!("---\nid: {id}\n---\n# Pay\n## Steps\n");
    let (_dir, ws) = indexed(&[
        ("test-cases/a/both.md", &(head("TC-001") + conflict).replace('\n', "\r\n")),
        ("test-cases/a/half.md", &(head("TC-002") + "1. Pay\n>>>>>>> topic\n")),
        ("test-cases/a/pay.feature", &format!("Feature: a\n{conflict}Scenario: b\nGiven c\n")),
        ("test-cases/a/shares.md", &(head("TC-003") + "1. @shared pay\n")),
        ("test-cases/_shared/pay.md", conflict),
        ("test-cases/a/shown.md", &(head("TC-004") + "1. See\n   <<<<<<< HEAD\n\nA\n=======\n")),
    ]);
    let broken = broken_files(&ws).unwrap();
    assert!(broken.iter().all(|finding| finding.code == FindingCode::MergeConflict));
    assert_eq!(Vec::from_iter(broken.iter().map(|finding| finding.line)), [6, 7, 2].map(Some));
    assert_eq!(keys(&ws), ["a/TC-003", "a/TC-004"]);
    let findings = serde_json::to_string(&validate(&ws, None).unwrap()).unwrap();
    assert!(findings.contains("_shared/pay.md:1 has one of Git's conflict markers"), "{findings}");
}
