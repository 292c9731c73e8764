//! Tests of names, step matching and writing in a Helix-QA project.

use super::expression::{Matcher, escaped};
use super::scaffold::with_our_packages;
use super::{File, Helix, Outcome, Profile, defined, import_path, names};
use crate::base::error::Code;
use crate::services::syntax::{Language, Parsed};

fn cart() -> Profile {
    Profile { name: "cart".into(), paths: vec!["it's.feature".into()] }
}

#[test]
fn any_words_become_names() {
    let all = |text| [names::kebab(text), names::camel(text), names::pascal(text)];
    assert_eq!(all("Café: payNow!"), ["cafe-pay-now", "cafePayNow", "CafePayNow"]);
    assert_eq!(all("2FA ../code"), ["2fa-code", "_2faCode", "_2faCode"]);
    assert_eq!(all("Войти"), ["войти", "войти", "Войти"]);
    assert_eq!(all("🅿️ Park"), ["park", "park", "Park"]);
    assert_eq!(all("⚙️Settings"), ["settings", "settings", "Settings"]);
    assert_eq!(all("Шаг⃣ 1️⃣ →\u{301}go"), ["шаг-1-go", "шаг1Go", "Шаг1Go"]);
    assert_eq!(names::camel("ก็ได้"), "ก็ได้");
    assert_eq!(all("→ ★"), ["", "", ""]);
    assert_eq!(
        import_path("src/test/steps/a.steps.ts", "src/pages/b.page.ts"),
        "../../pages/b.page"
    );
    assert_eq!(import_path("src/a.ts", "src/b/c.ts"), "./b/c");
}

#[test]
fn a_profile_is_appended_once_to_any_object_of_profiles() {
    for config in [
        "export default {};",
        "export default { a: { paths: [] } /* keep */ };",
        "module.exports = {\r\n    a: 'x' // keep\r\n};\r\n",
        "const all = {\n  a: {},\n} satisfies object;\nexport = all;",
        "export const all = { a: 1 };\nexport default all as object;",
    ] {
        let once = cart().appended_to(config).unwrap();
        assert!(Parsed::well_formed(Language::TypeScript, &once, "it").is_ok(), "{once}");
        assert!(
            once.contains("'cart': { requireModule") && once.contains("[\"it's.feature\"]"),
            "{once}"
        );
        assert_eq!(once.contains("keep"), config.contains("keep"));
        assert_eq!(once.replace("\r\n", "").contains('\n'), !config.contains('\r'));
        assert_eq!(cart().appended_to(&once).unwrap(), once);
    }
    for config in
        ["export default load();", "export default { a: ;", "const a = a; export default a;"]
    {
        assert_eq!(cart().appended_to(config).unwrap_err().code, Code::InvalidConfig);
    }
}

#[test]
fn a_package_keeps_its_own_scripts_and_versions() {
    let own = r#"{"scripts": {"test": "jest"}, "dependencies": {"tsx": "3"}}"#;
    let merged: serde_json::Value = serde_json::from_str(&with_our_packages(own).unwrap()).unwrap();
    assert_eq!(merged["scripts"]["test"], "jest");
    assert_eq!(merged["scripts"]["test:heal"], "testdeck heal exec -- cucumber-js");
    assert!(
        merged["devDependencies"]["tsx"].is_null()
            && merged["devDependencies"]["typescript"].is_string()
    );
    assert_eq!(with_our_packages("[]").unwrap_err().code, Code::InvalidConfig);
}

#[test]
fn a_file_from_windows_is_the_same_file() {
    let folder = tempfile::tempdir().unwrap();
    let helix = Helix::at(folder.path()).unwrap();
    helix.write("src/a.ts", "\u{feff}a\r\nb\r\n".as_bytes()).unwrap();
    assert_eq!(helix.foresee("src/a.ts", b"a\nb\n").unwrap(), Outcome::Unchanged);
    assert_eq!(helix.foresee("src/a.ts", b"a\nc\n").unwrap(), Outcome::Replaced);
}

#[test]
fn definitions_match_as_in_cucumber() {
    let content = r"Given('I have {int} book(s) in my bag/cart', f); When(/^I PAY$/i, f);
        Then('it\'s 1\\/2 of {string}', f); log('I sing');";
    let file = File { path: "src/test/steps/a.js".into(), content: content.into() };
    let all = defined::in_file(&file);
    let owner = |step| all.iter().position(|definition| definition.matcher.is_match(step));
    let steps = [
        "I have 1 book in my cart",
        "I have 2 books in my bag",
        "I pay",
        "it's 1/2 of 'x'",
        "I sing",
    ];
    assert_eq!(steps.map(owner), [Some(0), Some(0), Some(1), Some(2), None]);
    assert_eq!(all[2].matcher.arguments(r#"it's 1/2 of "a \"b\"""#).unwrap(), [r#"a "b""#]);
    crate::base::fuzz::never_panics(&[r"a (b) {c} d/e \f [g]* 'h'"], |text| {
        assert!(Matcher::of_expression(&escaped(text)).unwrap().is_match(text), "{text}");
    });
}

#[test]
fn only_a_definition_that_does_not_act_stands_for_a_then() {
    for (keyword, body, is_check) in [
        ("Given", "const p = this.on(P); await p.expectOpen();", true),
        (
            "Given",
            "await expectSteadily((expect) => expect(shownText(p, 'a')).toBeHidden());",
            true,
        ),
        ("When", "assert.equal(await p.title(), 'a');", true),
        ("Given", "await p.go.click(); await expect(p.go).toBeHidden();", false),
        ("Given", "await signIn(p); await expect(p.menu).toBeVisible();", false),
        ("Given", "await p.open(); // as expected", false),
        ("Then", "await inbox.waitForMail();", true),
    ] {
        let content = format!("{keyword}('a', async function () {{ {body}\n}});");
        let file = File { path: "src/test/steps/a.ts".into(), content };
        assert_eq!(defined::in_file(&file)[0].is_check, is_check, "{body}");
    }
}
