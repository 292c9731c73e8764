use super::*;
use crate::healing::{self, review};

const PAGE_OBJECT: &str = "e2e/checkout.page.ts";

impl Rig {
    fn on_the_board() -> Self {
        let mut rig = Self::shop();
        let [old, new, tests] = ["site/4.1.0", "site/4.2.0", "e2e"]
            .map(|part| rig.app.cx.ws.project().root().join(part));
        healing::check::check(&rig.app.cx.ws, &old, &new, &[tests]).unwrap();
        rig.hear();
        rig.shows("4 Healing 6");
        rig.press("4");
        rig
    }

    fn file(&self, name: &str) -> String {
        std::fs::read_to_string(self.dir.path().join(name)).unwrap()
    }
}

#[test]
fn the_board_at_three_sizes() {
    let mut rig = Rig::on_the_board();
    for size in [(60, 24), (80, 24), (160, 45)] {
        rig.size = size;
        rig.snapshot("healing");
    }
    rig.size = (30, 10);
    rig.shows("Suggestions");
}

#[test]
fn a_burst_of_keys_decides_one_suggestion_after_another_and_undoes_them() {
    let mut rig = Rig::on_the_board();
    let before = rig.file(PAGE_OBJECT);
    rig.press("/page.ts⏎gyyx");
    rig.shows("2 approved · 1 rejected");
    assert!(rig.file(PAGE_OBJECT).contains("page.locator('[data-testid=\"card-number\"]');"));
    rig.press("uuu");
    rig.shows("6 to review");
    assert_eq!(rig.file(PAGE_OBJECT), before);
}

#[test]
fn undo_takes_back_the_decision_under_the_cursor_first() {
    let mut rig = Rig::on_the_board();
    rig.press("yxGu");
    rig.shows("1 rejected");
    rig.hides("1 approved");
}

#[test]
fn select_all_takes_only_what_is_safe_to_approve_unread() {
    let mut rig = Rig::on_the_board();
    rig.press("Vy");
    rig.shows("4 approved");
    rig.shows("Renamed, or a bug?");
    rig.press("V");
    rig.shows("None is safe to approve unread");
    rig.press("y");
    rig.shows("Gone: nothing on the page");
    rig.press("y");
    rig.shows("nothing is proposed for locator('#gift-wrap')");
    rig.press("⎋G");
    rig.shows("not verified: no test is known");
}

#[test]
fn a_typed_selector_is_checked_and_comes_back_if_refused() {
    let mut rig = Rig::on_the_board();
    rig.press("/gift⏎c.button⏎");
    rig.shows("finds 3 elements");
    rig.press("#save-cart⏎");
    rig.shows("It finds button “Save for later”");
    rig.shows("+ await page.locator('.button#save-cart').click();");
    rig.press("u");
    rig.shows("Gone: nothing on the page");
}

#[test]
fn an_agents_proposal_is_marked_and_moves_no_cursor() {
    let mut rig = Rig::on_the_board();
    rig.press("G");
    let gone = rig.app.screens.healing.current().unwrap().id;
    review::propose(
        &rig.app.cx.ws,
        &Actor::agent("bot", None),
        gone,
        "#save-cart",
        Some("it\x1b[2J moved"),
    )
    .unwrap();
    rig.hear();
    rig.shows("an agent's proposal");
    rig.shows("chosen by bot (agent) · stability 80 · it\u{fffd}[2J moved");
}

#[test]
fn an_empty_board_says_how_to_fill_it() {
    let mut rig = Rig::new(&[]);
    rig.press("4yxcreuoVvj");
    rig.shows("testdeck heal exec -- npx playwright test");
}

#[test]
fn suggestions_with_one_cause_are_one_row_and_one_decision() {
    let old = "<nav id=menu><a href=/a>Home</a><button>Exit</button></nav>";
    let code = "page.click('#menu a');\npage.click('#menu button');";
    let mut rig =
        Rig::new(&[("old.html", old), ("new.html", &old.replace("id=", "class=")), ("a.ts", code)]);
    let [old, new, tests] =
        ["old.html", "new.html", "a.ts"].map(|name| rig.app.cx.ws.project().root().join(name));
    healing::check::check(&rig.app.cx.ws, &old, &new, &[tests]).unwrap();
    rig.hear();
    rig.press("4");
    rig.shows("2 locators: #menu → .menu");
    rig.shows("page.click('.menu a');");
    rig.shows("page.click('.menu button');");
    rig.press("y");
    assert_eq!(rig.file("a.ts"), code.replace('#', "."));
    rig.press("u");
    assert_eq!(rig.file("a.ts"), code);
}
