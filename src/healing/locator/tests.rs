//! Tests reading and writing locators.

use super::*;
use crate::healing::source::typed_locator;

#[test]
fn selectors_are_written_as_the_calls_that_make_them() {
    for (selector, calls) in [
        ("#a >> nth=0", "locator('#a').first()"),
        (
            r#"internal:role=button[name="a >> \"b\""i]"#,
            r#"getByRole('button', { name: 'a >> "b"' })"#,
        ),
        (
            r#"internal:role=heading[level=2][name="It's"s]"#,
            r"getByRole('heading', { name: 'It\'s', exact: true, level: 2 })",
        ),
        (
            r#"internal:testid=[data-testid="x"s] >> internal:label="Név"i"#,
            "getByTestId('x').getByLabel('Név')",
        ),
        (
            r#"li >> internal:has-text="Tea"i >> nth=2"#,
            "locator('li').filter({ hasText: 'Tea' }).nth(2)",
        ),
        (r#"internal:attr=[placeholder="MM/YY"i]"#, "getByPlaceholder('MM/YY')"),
        ("internal:text=/^a+$/i", "getByText(/^a+$/i)"),
        ("xpath=//a[@x='>>']", r"locator('//a[@x=\'>>\']')"),
    ] {
        let locator = Locator::parse(selector);
        assert_eq!(
            (locator.to_string(), String::from(locator.clone())),
            (calls.into(), selector.into())
        );
        assert_eq!(typed_locator(&format!("await page.{calls};")).unwrap(), locator);
    }
    assert_eq!(Locator::parse("text=it's >> b").to_string(), r"getByText('it\'s').locator('b')");
}

#[test]
fn a_pages_text_stays_text_in_every_language_and_quote() {
    let letters =
        ['\'', '"', '`', '\\', '$', '{', '}', ')', ']', '>', ' ', 'a', 'é', '\u{2028}', '\u{1b}'];
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..150 {
        let text =
            String::from_iter((0..random.usize(1..9)).map(|_| random.choice(letters).unwrap()));
        let locator = Locator(vec![Step::Role {
            role: "link".into(),
            name: Some(Text::Exact(text)),
            level: None,
        }]);
        assert_eq!(Locator::parse(&locator.public_selector(DEFAULT_TEST_ID)), locator);
        for (language, quote) in
            [(Language::JavaScript, '\''), (Language::JavaScript, '`'), (Language::Python, '"')]
        {
            let calls = locator.calls(Style { language, quote });
            assert_eq!(typed_locator(&calls), Ok(locator.clone()), "{calls}");
        }
    }
}

#[test]
fn only_whole_calls_with_plain_strings_can_be_typed() {
    for typed in ["", "getByText(name)", "getByText('a'); rm()", "getByText('a'", "locator(`${x}`)"]
    {
        assert!(typed_locator(typed).is_err(), "{typed}");
    }
}
