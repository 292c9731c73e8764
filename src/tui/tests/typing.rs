//! The console as a tester meets it who knows none of its keys.

use ratatui::backend::{Backend, TestBackend};

use super::Rig;

#[test]
fn blocking_asks_why() {
    let mut rig = Rig::in_checkout();
    rig.press("b");
    rig.shows("Why was TC-100 blocked?");
    rig.press("no test card⏎");
    assert_eq!(rig.notes("TC-100"), ["no test card"]);
}

#[test]
fn a_narrow_footer_keeps_block_and_skip() {
    let mut rig = Rig::in_checkout();
    rig.size = (60, 24);
    rig.shows("b block  s skip");
}

#[test]
fn a_dead_key_says_which_one_works() {
    let mut rig = Rig::shop();
    rig.press("f");
    rig.shows("f does nothing here · it is fail in Run, which 1 shows");
    rig.press("i");
    rig.shows("I is import");
    rig.press(":zzz");
    rig.shows("Nothing matches.");
}

#[test]
fn a_long_name_leaves_the_id_the_environment_and_the_build() {
    let suite = ["a-folder-with-a-very-long-name"; 4].join("/");
    let case = |id| format!("---\nid: {id}\n---\n# Title\n## Steps\n1. Go\n");
    let mut rig = Rig::new(&[
        (&format!("test-cases/{suite}/a.md"), &case("TC-001")),
        ("test-cases/b/b.md", &case("TC-002")),
    ]);
    rig.size = (60, 20);
    rig.press(&format!("Estaging⏎4.2.0⏎⏎N{}⏎", "a long name ".repeat(9)));
    rig.shows("… · staging · 4.2.0");
    rig.shows("long-name/TC-001");
}

#[test]
fn the_cursor_is_at_the_caret_and_backspace_takes_a_whole_emoji() {
    let mut rig = Rig::in_checkout();
    rig.press("n支払👨‍👩‍👧⌫");
    assert_eq!(rig.app.editor.as_ref().unwrap().text(), "支払");

    let mut terminal = ratatui::Terminal::new(TestBackend::new(80, 24)).unwrap();
    terminal.draw(|frame| rig.app.draw(frame)).unwrap();
    let caret = terminal.backend_mut().get_cursor_position().unwrap();
    assert_eq!(terminal.backend().buffer()[(caret.x - 4, caret.y)].symbol(), "支");
}
