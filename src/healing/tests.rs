//! Tests healing from a check of saved pages to approval, undo and export.

use std::fs;

use image::{Rgb, RgbImage};

use super::locator::Locator;
use super::source::Origin;
use super::suggestion::{Runner, Test};
use super::*;
use crate::base::actor::Actor;
use crate::base::error::Code;
use crate::base::store::Durability;
use crate::base::workspace::{Workspace, testing};

const OLD: &str = "<button id=save>Save</button><button id=undo>Undo</button>
    <ul><li>Tea <button id=drop-tea>Drop</button><li>Pot <button>Drop</button></ul>";
const NEW: &str = "<button>Save</button><button>Undo</button><input type=password>
    <ul><li>Tea <button>Drop</button><li>Pot <button>Drop</button></ul>";
const CODE: &str = "\u{feff}page.locator('#drop-tea').click(); page.locator('#save').click();\r\n\
    page.locator('#undo').click();\r\npage.locator('#save').click();\r\n";

struct Site {
    dir: tempfile::TempDir,
    ws: Workspace,
    ann: Actor,
}

impl Site {
    fn new() -> Self {
        let (dir, ws) = testing::workspace(&[("old.html", OLD), ("new.html", NEW), ("a.ts", CODE)]);
        Self { dir, ws, ann: Actor::human("Ann") }
    }

    /// Returns the suggestions in the order of the code.
    fn check(&self) -> Vec<Suggestion> {
        let [old, new, code] =
            ["old.html", "new.html", "a.ts"].map(|name| self.ws.project().root().join(name));
        check::check(&self.ws, &old, &new, &[code]).unwrap().suggestions
    }

    fn code(&self) -> String {
        fs::read_to_string(self.dir.path().join("a.ts")).unwrap()
    }

    fn carry_to(&self, other: &Self) -> transfer::Carried {
        let file = self.dir.path().join("healing.json");
        transfer::export(&self.ws, &file).unwrap();
        transfer::import(&other.ws, &file).unwrap()
    }

    fn time(&self, request: &str, ms: u32) -> Option<Suggestion> {
        let settings = &self.ws.project().settings().healing;
        let compare = |db: &_| timing::compare(db, settings, request, vec![(ms, &test()); 2]);
        self.ws.store().write(Durability::Cache, compare).unwrap()
    }

    /// Compares a white image of 10,000 pixels, of which some are black.
    fn look(&self, black: u32) -> Option<Suggestion> {
        let image =
            RgbImage::from_fn(100, 100, |x, y| Rgb([if y * 100 + x < black { 0 } else { 255 }; 3]));
        let mut png = std::io::Cursor::new(Vec::new());
        image.write_to(&mut png, image::ImageFormat::Png).unwrap();
        visual::compare(
            &self.ws,
            Locator::parse("#logo"),
            "/",
            "here",
            &[(png.into_inner(), test())],
        )
        .unwrap()
    }

    fn approve(&self, suggestion: Option<Suggestion>) {
        review::approve(&self.ws, &self.ann, &[suggestion.unwrap()]).unwrap();
    }
}

fn test() -> Test {
    let [file, title, name, dir] = ["a.ts", "t", "t", ""].map(String::from);
    Test { runner: Runner::Playwright, file, title, name, dir, options: Vec::new() }
}

#[test]
fn approvals_in_any_order_are_undone_to_the_byte() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..8 {
        let site = Site::new();
        let path = site.dir.path().join("a.ts");
        #[cfg(unix)]
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o750)).unwrap();
        let permissions = path.metadata().unwrap().permissions();
        let mut all = site.check();
        random.shuffle(&mut all);
        let batches: Vec<_> = all.chunks(random.usize(1..=4)).collect();
        batches.iter().for_each(|batch| review::approve(&site.ws, &site.ann, batch).unwrap());
        assert_eq!(
            site.code(),
            "\u{feff}page.getByRole('listitem').filter({ hasText: 'Tea' }).getByRole('button', { name: 'Drop' }).click(); \
             page.getByRole('button', { name: 'Save' }).click();\r\n\
             page.getByRole('button', { name: 'Undo' }).click();\r\n\
             page.getByRole('button', { name: 'Save' }).click();\r\n"
        );
        assert_eq!(path.metadata().unwrap().permissions(), permissions);
        for _ in &batches {
            review::undo(&site.ws, &site.ann, None).unwrap();
        }
        assert_eq!((site.code().as_str(), count_pending(&site.ws).unwrap()), (CODE, 4));
        assert_eq!(review::undo(&site.ws, &site.ann, None).unwrap_err().code, Code::UndoRefused);
    }
}

#[test]
fn one_changed_expression_stops_the_whole_approval() {
    let site = Site::new();
    let all = site.check();
    let edited = CODE.replace("#undo", "#back");
    fs::write(site.dir.path().join("a.ts"), &edited).unwrap();
    assert_eq!(review::approve(&site.ws, &site.ann, &all).unwrap_err().code, Code::SourceChanged);
    assert_eq!((site.code(), count_pending(&site.ws).unwrap()), (edited, 4));
}

#[test]
fn a_place_has_one_suggestion_and_a_rejected_one_stays_away() {
    let site = Site::new();
    let ids = |all: Vec<Suggestion>| Vec::from_iter(all.iter().map(|suggestion| suggestion.id));
    let first = ids(site.check());
    review::reject(&site.ws, &site.ann, &first[1..2]).unwrap();
    fs::write(site.dir.path().join("a.ts"), CODE.replace("\r\n", "\r\n\r\n")).unwrap();
    assert_eq!(ids(site.check()), [first[0], first[2], first[3]]);
}

#[test]
fn an_agent_proposes_what_the_page_confirms_and_decides_nothing() {
    let site = Site::new();
    let bot = Actor::agent("bot", None);
    let shown = site.check().swap_remove(1);
    let propose = |actor, selector| review::propose(&site.ws, actor, shown.id, selector, None);
    for wrong in ["#save", "button", "[type=password]", "getByText(/Save/)", "a["] {
        assert_eq!(propose(&bot, wrong).unwrap_err().code, Code::InvalidSelector, "{wrong}");
    }
    let proposed = propose(&bot, "text=Undo").unwrap();
    assert_eq!(site.check()[1].fix(), proposed.fix());
    assert_eq!(review::approve(&site.ws, &bot, &[proposed]).unwrap_err().code, Code::NotAllowed);
    let unseen = review::approve(&site.ws, &site.ann, std::slice::from_ref(&shown));
    assert_eq!(unseen.unwrap_err().code, Code::SourceChanged);
    propose(&site.ann, "text=Save").unwrap();
    assert_eq!(propose(&bot, "text=Undo").unwrap_err().code, Code::NotAllowed);
    assert_eq!(site.code(), CODE);
}

#[test]
fn each_decision_that_stands_is_an_experience() {
    use crate::services::knowledge::learning::{Experience, Query, recall};

    let site = Site::new();
    let all = site.check();
    let lessons = || {
        let found = recall::<Experience>(&site.ws, &Query::default(), 0..9).unwrap().lessons;
        let contents = found.into_iter().rev().map(|stored| stored.lesson.content);
        Vec::from_iter(contents.map(|experience| {
            format!("{} {}", experience.outcome["decision"].as_str().unwrap(), experience.reward)
        }))
    };
    review::reject(&site.ws, &site.ann, &[all[0].id]).unwrap();
    review::propose(&site.ws, &site.ann, all[1].id, "text=Undo", None).unwrap();
    review::approve(&site.ws, &site.ann, &all[2..]).unwrap();
    assert_eq!(lessons(), ["rejected 0", "changed 0", "approved 1", "approved 1"]);
    for left in [2, 1, 0] {
        review::undo(&site.ws, &site.ann, None).unwrap();
        assert_eq!(lessons(), ["rejected 0", "changed 0"][..left]);
    }
}

#[test]
fn a_response_drifts_past_a_fifth_and_its_timeout_is_capped() {
    let site = Site::new();
    let proposal = |ms| site.time("GET /a", ms).map(|suggestion| suggestion.proposal());
    assert_eq!([1000, 1200, 300].map(proposal), [None, None, None]);
    assert_eq!(proposal(1201).unwrap(), "1000 ms → 1201 ms; allow 1802 ms");
    assert_eq!(proposal(25_000).unwrap(), "1000 ms → 25000 ms; allow 30000 ms, the cap");
    assert_eq!((count_pending(&site.ws).unwrap(), proposal(1000)), (1, None));
    assert_eq!(count_pending(&site.ws).unwrap(), 0);

    site.approve(site.time("GET /a", 2000));
    assert_eq!(proposal(2100), None);
    review::undo(&site.ws, &site.ann, None).unwrap();
    review::reject(&site.ws, &site.ann, &[site.time("GET /a", 2100).unwrap().id]).unwrap();
    assert_eq!((proposal(2200), proposal(3000).is_some()), (None, true));
    let settings = &site.ws.project().settings().healing;
    let once = |db: &_| timing::compare(db, settings, "GET /a", vec![(20_000, &test())]);
    assert_eq!(site.ws.store().write(Durability::Cache, once).unwrap(), None);
    assert_eq!([5, 50].map(|ms| site.time("GET /quick", ms)), [None, None]);
}

#[test]
fn a_look_changes_past_half_a_percent_of_an_approved_image() {
    let site = Site::new();
    site.approve(site.look(0));
    assert_eq!(site.look(50), None);
    let changed = site.look(60).unwrap();
    assert_eq!(
        (changed.proposal().as_str(), changed.subject.images().len()),
        ("0.6% of its pixels have changed", 3)
    );
    review::reject(&site.ws, &site.ann, &[changed.id]).unwrap();
    assert_eq!(site.look(60), None);
    assert_eq!(visual::difference(&RgbImage::new(10, 10), &RgbImage::new(10, 20)).0, 50.0);
}

#[test]
fn decisions_and_baselines_travel_and_an_old_file_undoes_none() {
    let ci = Site::new();
    let desk = Site::new();
    ci.check();
    ci.time("GET /a", 1000);
    ci.time("GET /a", 2000);
    ci.look(0);
    assert_eq!(ci.carry_to(&desk).suggestions, 6);
    let (mut locators, layers): (Vec<_>, Vec<_>) =
        list(&desk.ws).unwrap().into_iter().partition(|suggestion| suggestion.broken().is_some());
    review::reject(&desk.ws, &desk.ann, &[locators.pop().unwrap().id]).unwrap();
    review::approve(&desk.ws, &desk.ann, &[locators, layers].concat()).unwrap();
    assert_eq!(ci.carry_to(&desk), transfer::Carried::default());

    let back = desk.carry_to(&ci);
    assert_eq!((back.baselines, back.rejections), (2, 1));
    assert_eq!((ci.time("GET /a", 2000), ci.look(0), ci.check().len()), (None, None, 3));
    assert_eq!(ci.code(), CODE);
}

#[test]
fn an_imported_suggestion_brings_no_code_to_run() {
    let ci = Site::new();
    let desk = Site::new();
    let mut suggestion = ci.check().remove(0);
    let options =
        ["--import=data:text/javascript,1", "--config=../x.js", "--output=a", "--project=web"];
    suggestion.tests =
        vec![Test { options: options.map(String::from).into(), name: "a (b); c".into(), ..test() }];
    ci.ws.store().write(Durability::Cache, |db| store::put(db, &suggestion)).unwrap();
    ci.carry_to(&desk);
    let imported = find(&desk.ws, &suggestion.id.to_string()[..8]).unwrap();
    let commands = review::rerun_commands(desk.ws.project(), &imported).unwrap();
    assert_eq!(
        crate::base::platform::programs::split(&commands[0]).unwrap()[3..],
        ["playwright", "test", "--project=web", r"a\.ts", r"--grep=a \(b\); c"]
    );
}

/// Returns what `heal check` makes of some files, with the pages above unless they bring their own.
fn checked(files: &[(&str, &str)]) -> check::Checked {
    let (_dir, ws) = testing::workspace(&[&[("old.html", OLD), ("new.html", NEW)], files].concat());
    let root = ws.project().root();
    check::check(&ws, &root.join("old.html"), &root.join("new.html"), &[root.into()]).unwrap()
}

#[test]
fn a_control_that_took_anothers_place_is_a_question() {
    let found = checked(&[
        ("old.html", "<button id=edit>Edit</button><button class=act>Export account</button>"),
        ("new.html", "<button id=edit>Edit</button><button class=act>Delete account</button>"),
        ("a.ts", "page.getByText('Export account').click()"),
    ]);
    let broken = found.suggestions[0].broken().unwrap();
    assert_eq!((broken.verdict, found.suggestions[0].is_safe()), (rank::Verdict::Changed, false));
    assert_eq!(broken.fix.as_ref().unwrap().element.text, "Delete account");
}

#[test]
fn an_absence_check_is_left_however_it_is_written() {
    let found = checked(&[
        (
            "page.ts",
            "class Page { constructor(page) { this.saveButton = page.locator('#save'); } }",
        ),
        (
            "a.ts",
            "expect(shop.saveButton).not.toBeVisible();
             const undo = page.locator('#undo'); expect.soft(undo).toHaveCount(0);
             expect(page.locator('#undo')).toBeVisible({ visible: false });
             const drop = page.locator('#drop-tea'); drop.click(); expect(drop).toBeHidden();
             page.locator('#undo').click();",
        ),
    ]);
    let doubts = |one: &Suggestion| (one.title(), one.fix().unwrap().doubts.join(", "));
    let healed: Vec<_> = found.suggestions.iter().map(doubts).collect();
    assert_eq!((found.skipped.len(), healed.len()), (3, 2), "{healed:?}");
    assert!(
        !healed[0].1.contains("absent") && healed[1].1.contains("a.ts:3 expects it to be absent")
    );
}

#[test]
fn a_constant_that_another_selector_is_built_from_is_not_rewritten() {
    let found = checked(&[
        (
            "a.ts",
            "export const SAVE = '#save', UNDO = '#undo'; page.click(SAVE); page.click(UNDO);",
        ),
        ("b.ts", "page.locator(`${SAVE} > svg`).click(); page.fill('#a', `${UNDO}!`);"),
    ]);
    let origins: Vec<_> =
        found.suggestions.iter().map(|suggestion| &suggestion.broken().unwrap().origin).collect();
    assert!(
        matches!(origins[0], Origin::Elsewhere { why, .. } if why.starts_with("b.ts:1 builds"))
    );
    assert!(origins[1].anchor().is_some());
}
