use super::*;
use crate::manual::console_state::{self, Subject};

impl Rig {
    fn stored_drafts(&self) -> Vec<String> {
        console_state::drafts(&self.app.cx.ws, "tester").unwrap().into_values().collect()
    }

    /// Makes the store fail as a full disk would, for one table.
    fn break_table(&self, table: &str) {
        self.run_sql(&format!(
            "CREATE TRIGGER broken BEFORE INSERT ON {table} BEGIN SELECT raise(FAIL, 'full'); END"
        ));
    }

    fn run_sql(&self, sql: &str) {
        let run = |db: &rusqlite::Connection| Ok(db.execute_batch(sql)?);
        self.app.cx.ws.store().write(crate::base::store::Durability::Cache, run).unwrap();
    }
}

#[test]
fn what_follows_a_refused_key_is_a_draft_of_the_case() {
    // The case has a verdict; the run is paused; no case has failed; there is no note or verdict.
    for keys in ["pKf", "Pf", "i", "c", "N", "U", "?f"] {
        let mut rig = Rig::in_checkout();
        let (before, refused) = keys.split_at(keys.len() - 1);
        rig.press(before);
        let events = rig.stored().events().len();
        rig.press(&format!("{refused}sum is off, pq⏎"));
        assert_eq!(rig.stored().events().len(), events, "{keys}");
        assert_eq!(rig.stored_drafts(), ["sum is off, pq"], "{keys}");
        assert!(rig.effects.is_empty(), "{keys}");
    }
}

#[test]
fn away_from_a_case_it_is_kept_too() {
    let mut rig = Rig::shop();
    rig.press("1n2⏎");
    rig.shows(":draft shows it");
    rig.reopen();
    assert_eq!(rig.app.cx.drafts.texts[&Subject::Unplaced], "2");
    rig.press(":draft⏎");
    assert_eq!(rig.app.editor.as_ref().unwrap().text(), "2");
}

#[test]
fn two_consoles_of_one_user_keep_both_drafts() {
    let mut rig = Rig::in_checkout();
    let mut other = app_in(testing::reopen(rig.dir.path()));
    let mut switch = |rig: &mut Rig| {
        std::mem::swap(&mut rig.app, &mut other.0);
        std::mem::swap(&mut rig.messages, &mut other.1);
        rig.finish();
    };
    for keys in ["", "nleft", "nright", " one"] {
        rig.press(keys);
        switch(&mut rig);
    }
    assert_eq!(rig.stored_drafts(), ["left one\nright"]);
    rig.press("⏎");
    assert_eq!(rig.notes("TC-100"), ["right"]);
    assert_eq!(rig.stored_drafts(), ["left one"]);
}

#[test]
fn quitting_asks_first_when_a_change_was_not_saved() {
    for keys in [["pq", ""], ["p", "q"]] {
        let mut rig = Rig::in_checkout();
        rig.break_table("events");
        keys.into_iter().for_each(|keys| rig.press(keys));
        assert!(rig.effects.is_empty());
        rig.shows("1 change could not be saved · q again quits anyway");
        rig.press("q");
        assert_eq!(rig.effects, [Effect::Quit]);
    }

    let mut rig = Rig::in_checkout();
    rig.break_table("events");
    rig.press("p");
    rig.run_sql("DROP TRIGGER broken");
    rig.press("gpq");
    assert_eq!(rig.effects, [Effect::Quit]);
}

#[test]
fn a_draft_that_was_not_saved_is_tried_again_and_else_shown_in_the_shell() {
    let mut rig = Rig::in_checkout();
    rig.break_table("drafts");
    rig.press("nhalf⎋");
    rig.press("q");
    rig.shows("A draft could not be saved");
    assert!(rig.app.unseen_refusal().unwrap().message.ends_with("Not saved:\nhalf"));

    rig.run_sql("DROP TRIGGER broken");
    rig.press("q");
    assert_eq!(rig.stored_drafts(), ["half"]);
    assert!(rig.app.unseen_refusal().is_none());
}

#[test]
fn purging_asks_twice_and_takes_the_undone_note_from_its_draft() {
    let mut rig = Rig::in_checkout();
    rig.press("nprivate⏎u^p");
    rig.shows("gone for good");
    rig.press("^p");
    rig.shows("Purged 1 undone note");
    rig.hides("private");
    assert!(rig.stored_drafts().is_empty());
}
