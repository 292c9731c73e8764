//! Tests finding and rewriting locators in source code.

use super::*;
use crate::base::workspace::testing::workspace;

fn source(file: &str, text: &str) -> Source {
    Source::parse(file.into(), text.into(), file.into()).unwrap()
}

fn anchor_of(source: &Source, selector: &str) -> Anchor {
    let says = |site: &Site| site.locator == Some(Locator::parse(selector));
    source.anchor(source.sites.iter().position(says).unwrap())
}

fn reworded(source: &Source, anchor: &Anchor) -> Result<String> {
    let locator = typed_locator("getByRole('button', { name: \"It's\", exact: true })").unwrap();
    Ok(source.reworded(&[(anchor, &anchor.wording_of(&locator, "data-testid"))])?.text)
}

#[test]
fn only_the_expression_changes_and_it_keeps_its_quotes() {
    for (file, selector, old, new) in [
        (
            "a.ts",
            "#a",
            "// page.locator('#a')\r\nlog(\"#a\"); await page.locator(\"#a\").click();\r\n",
            "// page.locator('#a')\r\nlog(\"#a\"); await page.getByRole(\"button\", { name: \"It's\", exact: true }).click();\r\n",
        ),
        (
            "a.jsx",
            ".a >> nth=0",
            "const b = <i/>; form\n  .locator('.a')\n  .first()\n  .describe('x');",
            "const b = <i/>; form\n  .getByRole('button', { name: 'It\\'s', exact: true })\n  .describe('x');",
        ),
        (
            "a.js",
            "#a",
            "page.click(`#a`, { force: true })",
            "page.click(`role=button[name=\"It's\"]`, { force: true })",
        ),
        (
            "a.ts",
            "#a",
            "export default { a: { stability: 80, selector: '#a', intent: 'x' } } as const",
            "export default { a: { stability: 90, selector: 'role=button[name=\"It\\'s\"]', intent: 'x' } } as const",
        ),
        (
            "a.py",
            "#a >> nth=0",
            "page.locator(r\"#a\").first.click()",
            "page.get_by_role(\"button\", name=\"It's\", exact=True).click()",
        ),
    ] {
        let source = source(file, old);
        assert_eq!(reworded(&source, &anchor_of(&source, selector)).unwrap(), new);
    }
}

#[test]
fn an_expression_is_followed_through_edits_and_never_confused_with_its_twin() {
    let twins = "page.locator('#a').click();\npage.locator('#a').click();\n";
    let second = source("a.ts", twins).anchor(1);
    let moved = reworded(&source("a.ts", &format!("\n{twins}")), &second).unwrap();
    assert!(moved.starts_with("\npage.locator('#a').click();\npage.getByRole("), "{moved}");
    for changed in [
        "page.locator('#a').click();\npage.locator('#b').click();\n",
        "page.locator('#a').click();\npage.locator(name).click();\n",
        "page.locator('#a').click();\n",
        "page.locator('#a').click();\npage.locator('#a').first().click();\n",
    ] {
        let refusal = reworded(&source("a.ts", changed), &second).unwrap_err();
        assert_eq!(refusal.code, Code::SourceChanged, "{changed}");
    }
}

#[test]
fn a_call_leads_to_the_constant_that_it_names_unless_it_is_computed() {
    let test =
        "page.locator(S.save).click();\npage.locator(`#${id}`).click();\nthis.page.click(this.go);";
    let (_dir, ws) = workspace(&[
        ("a.ts", test),
        ("s.ts", "export const S = { other: '#save', save: '#save' };\nclass P { go = '#go'; }"),
        ("node_modules/x/s.ts", "export const S = { save: '#save' };"),
    ]);
    let origin = |line, selector| {
        let frame = Frame { file: "a.ts".into(), line, column: 6 };
        Sources::new(ws.project()).origin(&frame, &Locator::parse(selector)).0
    };
    assert!(origin(1, "#save").anchor().unwrap().before.ends_with(", save: "));
    assert_eq!(origin(3, "#go").place(), ("s.ts", 2));
    assert!(matches!(origin(2, "#save"), Origin::Elsewhere { line: 2, .. }));
    assert!(Source::read(ws.project(), "node_modules/x/s.ts".as_ref()).is_err());
    assert!(Source::read(ws.project(), "../a.ts".as_ref()).is_err());
}

#[test]
fn absence_checks_are_recognised() {
    let absent = |file, code| source(file, code).sites[0].checks_absence;
    for code in [
        "expect(page.locator('a')).not.toBeVisible()",
        "expect(page.locator('a').getByText('b')).toHaveCount(0)",
        "page.locator('a').count()",
        "page.locator('a').waitFor({ state: 'hidden' })",
        "page.waitForSelector('a', { state: 'detached' })",
    ] {
        assert!(absent("a.ts", code), "{code}");
    }
    assert!(absent("a.py", "expect(page.locator('a')).not_to_be_visible()"));
    assert!(!absent("a.ts", "expect(page.locator('a')).toBeVisible()"));
}
