//! Nested suites, the selections that name them, and moving cases between them.

use super::*;
use crate::manual::cases::edit::{self, Edit};

fn tree(settings: &str) -> (tempfile::TempDir, Workspace) {
    indexed(&[
        ("test-cases/web/a.md", &file("T-10", "", "At the top")),
        ("test-cases/web/b.md", &file("T-9", "depends_on: T-10", "Needs the top")),
        ("test-cases/web/pay/a.md", &file("T-10", "custom: {Test Status: In review}", "Below")),
        ("test-cases/web/pay/cards/c.md", &file("T-3", "", "Deep\n![shot](../shot%201.png)")),
        ("test-cases/web/pay/cards/T-3.recording.toml", "recorded"),
        ("test-cases/web/notes/plan.md", "# Ideas"),
        ("test-cases/web-old/a.md", &file("T-1", "", "Beside")),
        ("testdeck.toml", settings),
    ])
}

fn members(ws: &Workspace, name: &str) -> (Vec<String>, Vec<String>) {
    let library = Library::load(ws).unwrap();
    let members = library.members(ws, &selection(ws, name).unwrap()).unwrap();
    (library.at(&members.positions).map(|case| case.key.to_string()).collect(), members.missing)
}

#[test]
fn suites_nest_and_an_address_may_name_any_suite_around_the_case() {
    let (_dir, ws) = tree("");
    assert_eq!(
        keys(&ws),
        ["web/T-9", "web/T-10", "web/pay/T-10", "web/pay/cards/T-3", "web-old/T-1"]
    );
    assert_eq!(suites::all(&ws).unwrap()[0].case_count, 4);
    let all = summaries(&ws).unwrap();
    let found = |reference| {
        resolve(&all, reference).map(|case| case.title.as_str()).map_err(|error| error.code)
    };
    assert_eq!(found("WEB/t-10"), Ok("At the top"));
    assert_eq!(found("web/pay/T-10"), Ok("Below"));
    assert_eq!(found("web/T-3"), Ok("Deep"));
    assert_eq!(found("T-10"), Err(Code::AmbiguousId));
    assert_eq!(found("web/T-1"), Err(Code::TestNotFound));
}

#[test]
fn a_nested_note_is_no_error_and_a_nested_broken_case_is() {
    let (dir, ws) = tree("");
    assert!(validate(&ws, Some("web")).unwrap().is_valid());
    assert!(unread_files(&ws).unwrap().is_empty());
    fs::write(dir.path().join("test-cases/web/notes/plan.md"), "# Pay\n## Steps\n1. Go").unwrap();
    refresh(&ws).unwrap();
    assert_eq!(unread_files(&ws).unwrap(), ["test-cases/web/notes/plan.md"]);
}

#[test]
fn a_selection_adds_named_cases_to_its_matches_and_never_guesses() {
    let (_dir, ws) = tree(
        "[selections.a]\nsuites = ['web/pay', 'gone']\ncases = ['T-1', 'T-10', 'T-404']\n\
         [selections.b]\nsearch = 'test_status:\"in review\"'\n[selections.c]\nsearch = 'besdie'",
    );
    let (found, missing) = members(&ws, "a");
    assert_eq!(found, ["web/pay/T-10", "web/pay/cards/T-3", "web-old/T-1"]);
    assert_eq!(
        missing,
        [
            "T-10 (several suites have this id)",
            "T-404 (there is no such case)",
            "gone (there is no such suite)"
        ]
    );
    assert_eq!(members(&ws, "b").0, ["web/pay/T-10"]);
    assert!(members(&ws, "c").0.is_empty());
}

#[test]
fn saving_a_selection_keeps_the_rest_of_the_settings() {
    let before = "# Ours\r\n[gate]\r\nscope = 'Smoke' # agreed\r\n\r\n[selections.Smoke]\r\ntags = ['x']\r\n";
    let (dir, ws) = tree(before);
    let new =
        Selection { name: "smoke".into(), cases: vec!["web/T-9".into()], ..Selection::default() };
    save_selection(&ws, &new).unwrap();
    let after = fs::read_to_string(dir.path().join("testdeck.toml")).unwrap();
    assert_eq!(after, before.replace("tags = ['x']", "cases = [\"web/T-9\"]"));
}

#[test]
fn a_move_takes_along_what_belongs_to_a_case_and_what_names_it() {
    let (dir, ws) = tree("[selections.a]\ncases = ['web/T-10', 'T-3']\n");
    let read = |path: &str| fs::read_to_string(dir.path().join(path)).unwrap();
    let moving = [CaseKey::new("web", "T-10"), CaseKey::new("web/pay/cards", "T-3")];
    let refusal = edit::apply(&ws, &moving, &Edit::Suite("web/pay".into())).unwrap_err();
    assert!(refusal.message.contains("would have T-10 twice"));

    let before = keys(&ws);
    let edited = edit::apply(&ws, &moving, &Edit::Suite("new".into())).unwrap();
    assert!(read("test-cases/web/b.md").contains("depends_on: new/T-10"));
    assert!(read("test-cases/new/c.md").contains("![shot](../web/pay/shot%201.png)"));
    assert_eq!(read("test-cases/new/T-3.recording.toml"), "recorded");
    assert!(read("testdeck.toml").contains("[\"new/T-10\", 'T-3']"));

    fs::write(dir.path().join("test-cases/new/T-3.recording.toml"), "recorded anew").unwrap();
    assert_eq!(edited.clone().undo(&ws).unwrap_err().code, Code::SourceChanged);
    fs::write(dir.path().join("test-cases/new/T-3.recording.toml"), "recorded").unwrap();
    edited.undo(&ws).unwrap();
    assert_eq!(keys(&ws), before);
}
