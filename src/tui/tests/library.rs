//! A library in nested folders: browsing, planning, editing and importing it.

use std::fs;

use super::{Rig, events};
use crate::tui::worker::{Lane, Message};

fn case(id: &str, front: &str, title: &str) -> String {
    format!(
        "---\nid: {id}\n{front}\n---\n# {title}\n\n## Steps\n1. Press **Go**\n\n## Expected Result\nIt works\n"
    )
}

fn nested() -> Rig {
    let mut rig = Rig::new(&[
        ("test-cases/web/cart/a.md", &case("T-10", "requirements: [REQ-1]", "Empty the cart")),
        ("test-cases/web/cart/b.md", &case("T-9", "custom: {status: Draft}", "Fill the cart")),
        ("test-cases/web/pay/cards/c.md", &case("T-1", "priority: low # agreed", "Pay by card")),
        ("test-cases/mobile/d.md", &case("T-2", "tags: [smoke]", "Open the app")),
    ]);
    rig.size = (80, 24);
    rig
}

fn read(rig: &Rig, path: &str) -> String {
    fs::read_to_string(rig.dir.path().join(path)).unwrap()
}

#[test]
fn the_tree_unfolds_runs_a_folder_and_rolls_up_its_results() {
    let mut rig = nested();
    rig.shows("▸ web");
    rig.hides("│    cart");
    rig.press("jj→j⏎");
    assert_eq!(rig.cursor().0, "T-9");
    rig.shows("1  Press Go");
    rig.press("pfwrong⏎2");
    rig.shows("▾ web");
    let screen = rig.screen();
    for suite in ["web", " cart"] {
        let row = screen.lines().find(|line| line.contains(suite) && line.contains("✗1 ✓1"));
        assert!(row.is_some(), "{suite} in\n{screen}");
    }
    rig.press(" ");
    rig.hides("Suites ─");
    rig.press("⎋←←←");
    rig.shows("▸ web");
}

#[test]
fn the_tree_shows_a_pass_only_when_it_is_whole_and_a_persons() {
    let mut rig = nested();
    rig.press("jE⏎⏎firefox, safari⏎⏎p2");
    rig.hides("✓1");
    rig.agent_records(1, crate::manual::runs::Outcome::Passed);
    rig.hides("✓1");
    rig.press("1y2");
    rig.shows("✓1 1");
}

#[test]
fn search_reads_steps_and_fields_and_marks_a_guess() {
    let mut rig = nested();
    rig.press("/status:dra");
    rig.shows("runs 1 matching case");
    rig.press("⎋/works");
    rig.shows("runs 4 matching cases");
    rig.hides("≈");
    rig.press("⎋/emtpy");
    rig.shows("≈ T-10 Empty the cart");
}

#[test]
fn a_folder_is_saved_with_its_people_and_becomes_a_named_run_and_the_gates_scope() {
    let mut rig = nested();
    rig.press("jjSrelease⏎firefox, safari⏎ana, ben⏎^g");
    let settings = read(&rig, "testdeck.toml");
    for line in ["suites = [\"web\"]", "assignees = [\"ana\", \"ben\"]", "scope = \"release\""] {
        assert!(settings.contains(line), "{settings}");
    }

    rig.press("E⏎4.2⏎⏎NFirst pass⏎");
    let run = rig.stored();
    assert_eq!((run.plan.name.as_deref(), run.totals.total), (Some("First pass"), 6));
    let people = Vec::from_iter(run.ids().filter_map(|id| run.state(id).assignee.clone()));
    assert_eq!(people, ["ana", "ana", "ana", "ben", "ben", "ben"]);

    rig.press("5r");
    rig.shows("3 cases of release on 4.2: 3 untested");
    rig.shows("3 left, 0 done");
    rig.press("Q");
    rig.shows("REQ-1  1 untested");
}

#[test]
fn a_run_is_repeated_by_any_status() {
    let mut rig = nested();
    rig.press("⏎psZZ^rskipped, untested⏎");
    assert_eq!(rig.results(), "...");
}

#[test]
fn bulk_edits_are_undone_to_the_byte() {
    let mut rig = nested();
    let path = "test-cases/web/pay/cards/c.md";
    let before = read(&rig, path);
    rig.press("jjphigh⏎tnew, -old⏎");
    assert_eq!(read(&rig, path), before.replace("low # agreed", "high # agreed\ntags: [new]"));
    rig.press("mold/web⏎");
    assert!(rig.dir.path().join("test-cases/old/web/c.md").exists());
    rig.press("uuu");
    assert_eq!(read(&rig, path), before);
    assert!(!rig.dir.path().join("test-cases/old/web/c.md").exists());
}

#[test]
fn a_case_is_edited_in_its_run_and_retested_with_the_new_text() {
    let mut rig = nested();
    rig.press("j⏎fno such button⏎^t");
    rig.shows("has not been edited");
    rig.press("^e↓↓↓↓2. Wait⏎^s");
    assert!(read(&rig, "test-cases/mobile/d.md").contains("1. Press **Go**\n2. Wait\n"));
    rig.shows("the case has been edited");
    rig.hides("2  Wait");

    rig.press("^t");
    rig.shows("2  Wait");
    rig.press("  ");
    let run = rig.stored();
    assert_eq!(rig.results(), "p");
    assert!(run.events().any(|event| run.describe(event).ends_with("with its edited text")));
    rig.press("uuu");
    rig.hides("2  Wait");
}

#[test]
fn a_text_that_gives_no_case_or_meets_a_changed_file_comes_back() {
    let mut rig = nested();
    let path = "test-cases/mobile/d.md";
    rig.press("^e^uplain^s");
    rig.shows("the case has no title");
    rig.press("^r^e twice");
    fs::write(rig.dir.path().join(path), case("T-2", "", "Changed elsewhere")).unwrap();
    rig.press("^s");
    rig.shows("has changed meanwhile");
    rig.shows("# Open the app twice");
    assert!(read(&rig, path).contains("Changed elsewhere"));
}

#[test]
fn a_columns_role_is_changed_beside_the_sample_and_remembered() {
    let sheet = "Title,Steps,Expected,Extra\nLog in,1. Open the page,The page shows,Bring a key\n";
    let mut rig = Rig::new(&[("cases.csv", sheet)]);
    rig.press("Icases.csv⏎");
    rig.shows("Extra: Bring a key");
    rig.press("Grprec⏎");
    rig.shows("Preconditions  Bring a key");
    rig.press("⏎");
    rig.shows("Imported: 1 new");
    rig.press("Icases.csv⏎");
    rig.shows("Import: 1 unchanged");
}

#[test]
fn visits_to_history_do_not_pile_up_slow_reads() {
    let mut rig = Rig::in_checkout();
    let mut slow_reads = 0;
    for event in events(&"15".repeat(30)) {
        rig.app.handle(Message::Input(event));
        rig.app.settle();
        while rig.app.cx.workers.has_ordered_work() {
            match rig.messages.blocking_recv().unwrap() {
                Message::Done(Lane::Browsing, _) => slow_reads += 1,
                message => rig.app.handle(message),
            }
            rig.app.settle();
        }
    }
    // One read is for the gate, and one for the agents' record.
    assert!(slow_reads <= 2, "{slow_reads}");
}
