//! Tests the answer for a line of a test, between an old page and a new one.

use crate::base::actor::Actor;
use crate::base::workspace::testing::workspace;
use crate::healing::rank::Verdict::{self, Ambiguous, Changed, Drifted, Gone, Match};
use crate::healing::{Suggestion, check, review};

/// Returns the suggestions, and the code once the safe ones or else all of them are approved.
fn healed(old: &str, new: &str, code: &str) -> (Vec<Suggestion>, String) {
    let (_dir, ws) = workspace(&[("old.html", old), ("new.html", new), ("a.ts", code)]);
    let [old, new, file] =
        ["old.html", "new.html", "a.ts"].map(|name| ws.project().root().join(name));
    let all = check::check(&ws, &old, &new, std::slice::from_ref(&file)).unwrap().suggestions;
    let ready = Vec::from_iter(all.iter().filter(|one| one.is_ready()).cloned());
    review::approve(&ws, &Actor::human("Ann"), &ready).unwrap();
    (all, std::fs::read_to_string(file).unwrap())
}

fn verdicts(old: &str, new: &str, code: &str) -> Vec<Verdict> {
    healed(old, new, code).0.iter().map(|one| one.broken().unwrap().verdict).collect()
}

/// Each case is an old page, what is replaced in it, its replacement, and a line of a test.
#[track_caller]
fn assert_not_healed(cases: &[[&str; 4]]) {
    for [old, was, is, code] in cases {
        let (all, _) = healed(old, &old.replace(was, is), code);
        let verdict = all[0].broken().unwrap().verdict;
        assert!(
            matches!(verdict, Changed | Gone | Ambiguous) && !all[0].is_safe(),
            "{code}: {verdict:?}"
        );
    }
}

#[test]
fn other_words_are_a_change_in_any_language() {
    assert_not_healed(&[
        [
            "<a id=out href=/s>Выйти</a>",
            "id=out href=/s>Выйти",
            "href=/s>Войти",
            "page.click('#out')",
        ],
        ["<button>ログアウト</button>", "アウト", "イン", "page.getByText('ログアウト').click()"],
        ["<button id=a>Zahle 10 €</button>", "id=a>Zahle 10", "id=b>Zahle 12", "page.click('#a')"],
        [
            "<p class=note>تم الدفع</p>",
            "note>",
            "hint>لم ي",
            "expect(page.locator('.note')).toBeVisible()",
        ],
    ]);
}

#[test]
fn a_lost_state_or_target_is_a_change() {
    assert_not_healed(&[
        [
            "<ul><li class=erledigt>Tee<li>Brot</ul>",
            " class=erledigt",
            "",
            "expect(page.locator('.erledigt')).toBeVisible()",
        ],
        [
            "<b class='lamp lamp-an'>Ofen</b>",
            "-an",
            "-aus",
            "expect(page.locator('.lamp-an')).toBeVisible()",
        ],
        ["<a href=/agb>AGB</a>", "/agb", "/404", "page.click('a[href=\"/agb\"]')"],
        [
            "<button aria-pressed=true>Fett</button>",
            "true",
            "false",
            "page.click('[aria-pressed=true]')",
        ],
        [
            "<p data-phase=fertig>Auftrag</p>",
            "fertig",
            "offen",
            "expect(page.locator('[data-phase=fertig]')).toBeVisible()",
        ],
        [
            "<button id=a><i class=icon-pen></i></button>",
            "a><i class=icon-pen",
            "b><i class=icon-bin",
            "page.click('#a')",
        ],
    ]);
}

#[test]
fn another_row_or_another_figure_is_not_the_old_one() {
    let table = "<table><tr id=kim><td>Kim<td><button>Löschen</button><tr><td>Lou<td><button>Löschen</button></table>";
    let sums = "<dl><dt>Netto<dd>9 €<dt>Brutto<dd id=brutto>9 €</dl>";
    assert_not_healed(&[
        [table, "id=kim><td>Kim", "id=kai><td>Kai", "page.click('#kim button')"],
        [table, "Kim", "Kai", "page.click('tr:has-text(\"Kim\") button')"],
        [
            sums,
            "<dt>Brutto<dd id=brutto>9 €",
            "",
            "expect(page.locator('#brutto')).toHaveText('9 €')",
        ],
        [
            "<p><b class=fee>9</b>",
            "<b class=fee>",
            "<b class=fee-new>7</b><b class=fee-old>",
            "expect(page.locator('.fee')).toHaveText('9')",
        ],
    ]);
}

#[test]
fn a_change_is_described_and_its_fix_can_still_be_approved() {
    let (all, code) = healed(
        "<button>Senden</button>",
        "<button>Senden!? Ja</button>",
        "page.getByText('Senden', { exact: true }).click()",
    );
    let finding = all[0].broken().unwrap().finding().unwrap();
    assert!(
        finding.contains("“Senden!? Ja”") && finding.ends_with("Renamed, or a bug?"),
        "{finding}"
    );
    assert_eq!(code, "page.getByRole('button', { name: 'Senden!? Ja' }).click()");
}

#[test]
fn the_smallest_part_is_repaired_in_the_authors_style() {
    let list = "<ol id=steps><li><b>Wash</b><li><b>Dry</b></ol>";
    let wrapped = "<form class=pay><button>Go</button></form><button>Go</button>";
    for (old, new, code, expected) in [
        (
            list,
            list.replace("id=", "class="),
            "expect(page.locator(\"#steps li b\")).toHaveCount(2)",
            "\".steps li b\"",
        ),
        (
            list,
            list.replace("steps", "stepsList"),
            "page.locator('#steps li').filter({ hasText: /dry/i }).click()",
            "('#stepsList li').filter({ hasText: /dry/i })",
        ),
        (
            list,
            list.replace("id=", "class="),
            "page.click('//ol[@id=\"steps\"]/li[2]')",
            "[contains(@class, \"steps\")]/li[2]",
        ),
        (
            wrapped,
            wrapped.replacen("<button>Go</button>", "<div><button>Go</button></div>", 1),
            "page.click('.pay > button')",
            "'.pay button'",
        ),
        (
            "<i data-act=shut>×</i>",
            "<i data-do=shut>×</i>".into(),
            "page.click('[data-act=shut]')",
            "'[data-do=\"shut\"]'",
        ),
    ] {
        let (all, code) = healed(old, &new, code);
        assert_eq!(all[0].broken().unwrap().verdict, Match, "{code}");
        assert!(code.contains(expected), "{code}");
    }
}

#[test]
fn a_new_locator_does_not_quote_the_asserted_text() {
    let (_, code) = healed(
        "<h2 id=old>Danke</h2>",
        "<h2>Danke</h2>",
        "expect(page.locator('#old')).toHaveText('Danke')",
    );
    assert_eq!(code, "expect(page.getByRole('heading')).toHaveText('Danke')");
}

#[test]
fn two_locators_never_heal_to_one_element() {
    let old = "<p>Mail <button id=a>OK</button></p><p>Post <button id=b>OK</button></p>";
    let found =
        verdicts(old, "<p>Post <button>OK</button></p>", "page.click('#a'); page.click('#b')");
    assert_eq!(found, [Gone, Match]);
}

#[test]
fn a_locator_that_finds_another_control_has_drifted_but_changed_data_has_not() {
    let old = "<button class=main>Keep</button><p class=date>Monday</p>";
    let new = "<button>Keep</button><button class=main>Erase</button><p class=date>Friday</p>";
    let code = "page.click('.main'); expect(page.locator('.date')).toBeVisible()";
    let (all, code) = healed(old, new, code);
    assert_eq!(
        (all.len(), all[0].broken().unwrap().verdict, all[0].is_safe()),
        (1, Drifted, false)
    );
    assert!(code.starts_with("page.click('role=button[name=\"Keep\"]')"), "{code}");
}

#[test]
fn repairs_with_one_cause_are_one_decision() {
    let old = "<nav id=menu><a href=/a>Home</a><button>Exit</button></nav>";
    let (all, _) = healed(
        old,
        &old.replace("id=", "class="),
        "page.click('#menu a'); page.click('#menu button')",
    );
    let key = Some(("#menu → .menu".into(), true));
    assert_eq!([all[0].decision_key(), all[1].decision_key()], [key.clone(), key]);
}

#[test]
fn the_same_words_under_another_heading_or_with_another_target_mean_something_else() {
    let dialog = "<dialog open id=ask><h2>Guardar?</h2><button>Sí</button></dialog>";
    let fields = "<fieldset><legend>Envío</legend><label>CP <input id=cp></label></fieldset>";
    let table = "<table><tr><th>Haber<th>Debe<tr><td class=in>5<td>0</table>";
    assert_not_healed(&[
        [dialog, "ask><h2>Guardar", "box><h2>Borrar", "page.click('#ask button')"],
        [
            fields,
            "Envío</legend><label>CP <input id=cp",
            "Pago</legend><label>CP <input id=zip",
            "page.fill('#cp', '1')",
        ],
        [
            "<form action=/pause><button id=go>OK</button></form>",
            "pause><button id=go",
            "erase><button id=go-on",
            "page.click('#go')",
        ],
        [
            table,
            "<td class=in>5<td>0",
            "<td>0<td class=sum>5",
            "expect(page.locator('.in')).toHaveText('5')",
        ],
        [
            "<p class='job good'><b>Build</b></p>",
            "good",
            "bad",
            "expect(page.locator('.job.good b')).toBeVisible()",
        ],
        [
            "<ul id=hits><li>Tetera</ul>",
            "id=hits><li>Tetera",
            "class=hits><li>Nada",
            "expect(page.locator('#hits li')).toHaveCount(1)",
        ],
    ]);
}

#[test]
fn a_forms_only_file_input_stays_found() {
    let old = "<form><label for=photo>Pick</label><input type=file id=photo></form>";
    let new = "<form><p><input type=file id=f2 hidden><label for=f2>Upload</label></p></form>";
    assert_eq!(verdicts(old, new, "page.setInputFiles('#photo', 'a.png')"), [Match]);
}

#[test]
fn a_locator_that_finds_another_rows_button_has_drifted() {
    let rows = |first, second| {
        format!(
            "<ul><li id=r1>{first} <button>Drop</button><li id=r2>{second} <button>Drop</button></ul>"
        )
    };
    let found = |code| verdicts(&rows("Ann", "Bob"), &rows("Bob", "Ann"), code);
    assert_eq!(found("page.click('#r1 button')"), [Drifted]);
    assert_eq!(found("page.click('li:first-child button')"), []);
}
