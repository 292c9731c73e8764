//! Tests what locators find on a page, and which are offered.

use super::*;
use crate::healing::locator::{Locator, Style};
use crate::healing::source::typed_locator;

fn page(html: &str) -> Page {
    Page::new(Snapshot::of_html(html)).unwrap()
}

#[test]
fn a_part_that_a_style_sets_apart_is_a_word_of_its_own_in_a_name() {
    let mut snapshot = Snapshot::of_html("<a href=/games>Games<span>(3)</span></a>");
    let name = |snapshot: &Snapshot| {
        let page = Page::new(snapshot.clone()).unwrap();
        page.accessible_name(page.find(&Locator::parse("a"), &[]).unwrap()[0])
    };
    assert_eq!(name(&snapshot), "Games(3)");
    snapshot.nodes.iter_mut().for_each(|node| node.is_block = node.tag == "span");
    assert_eq!(name(&snapshot), "Games (3)");
}

#[test]
fn locators_find_what_playwright_would() {
    let page = page(
        "<h2 n=1>Cart <b n=2>(2)</b></h2><ul><li n=3>Tea <a n=4 href=/t>Remove</a><li n=5>Pot</ul>
         <label>Name <input n=6 placeholder='Your name'></label><button n=7 hidden>Save</button>
         <input n=8 type=submit value='Save all'><img n=9 alt=Logo><script>'Tea'</script>",
    );
    for (typed, expected) in [
        ("ul > li:last-child", "5"),
        ("li:has-text('tea') >> a", "4"),
        ("getByRole('button', { name: 'save' })", "8"),
        ("getByRole('button', { name: 'Save', exact: true })", ""),
        ("getByRole('heading', { name: /cart \\(\\d\\)/i, level: 2 })", "1"),
        ("getByText('(2)')", "2"),
        ("text=Tea", "3"),
        ("getByLabel('Name')", "6"),
        ("get_by_placeholder('your')", "6"),
        ("getByAltText('Logo')", "9"),
        ("locator('li').last()", "5"),
        ("button:visible", ""),
        ("//li[contains(., 'Tea') and a]/a/..", "3"),
        ("(//input)[2]", "8"),
        ("xpath=/html/body/ul[1]/li[normalize-space()='Pot']", "5"),
    ] {
        let found = page.find(&typed_locator(typed).unwrap(), &[]).unwrap();
        assert_eq!(
            String::from_iter(found.iter().map(|&id| page.node(id).get("n"))),
            expected,
            "{typed}"
        );
    }
    for unknown in ["//li/following-sibling::li", "li:near(a)", "a[", "_react=Cart"] {
        assert!(page.find(&Locator::parse(unknown), &[]).unwrap_err().message.contains("browser"));
    }
}

#[test]
fn the_most_stable_locator_that_finds_only_the_element_is_offered() {
    for (html, expected, score) in [
        ("<button it id=go data-testid=t>Go</button>", "getByTestId('t')", 100),
        ("<button it id=go>Go</button>", "getByRole('button', { name: 'Go' })", 90),
        (
            "<button it>Go</button><button>Go on</button>",
            "getByRole('button', { name: 'Go', exact: true })",
            90,
        ),
        ("<button it id=go>Go</button><button>Go</button>", "locator('#go')", 80),
        ("<div it id=ember482 aria-label=Map></div>", "getByLabel('Map')", 70),
        (
            "<input it id=:r1: aria-label=A placeholder=Zip><input aria-label=A>",
            "getByPlaceholder('Zip')",
            60,
        ),
        ("<ul><li it>Tea<li>Pot</ul>", "getByRole('listitem').filter({ hasText: 'Tea' })", 50),
        ("<b it class=total>€30</b>", "locator('.total')", 30),
        ("<div id=box><i></i><i it></i></div>", "locator('#box > i:nth-of-type(2)')", 10),
        (
            "<ul><li>Tea <button>Drop</button><li>Pot <button it>Drop</button></ul>",
            "getByRole('listitem').filter({ hasText: 'Pot' }).getByRole('button', { name: 'Drop' })",
            40,
        ),
    ] {
        let page = page(html);
        let node = page.only(&Locator::parse("[it]")).unwrap();
        let best = &page.offers(node, &[], false)[0];
        assert_eq!((best.to_string().as_str(), stability(best)), (expected, score));
        let in_string = page.offers(node, &[], true)[0].public_selector("data-testid");
        assert!(!in_string.contains("internal:"), "{in_string}");
        assert_eq!(page.only(&Locator::parse(&in_string)), Ok(node));
    }
}

#[test]
fn saved_html_loses_its_typed_values_and_a_huge_page_is_refused() {
    let snapshot = Snapshot::of_html("<input value=secret><textarea>secret</textarea>");
    assert!(!serde_json::to_string(&snapshot).unwrap().contains("secret"));
    assert!(Page::new(Snapshot::of_html(&"<div>".repeat(600))).is_err());
}

#[test]
fn no_mangled_selector_or_call_panics() {
    let page = page(include_str!("../../../assets/demo/site/4.1.0/checkout.html"));
    let samples = [
        "form >> internal:role=button[level=2][name=\"Pay\"i] >> nth=-1",
        "li:has-text('Tea') >> text=/a+/i >> internal:attr=[alt=\"x\"s] >> input[type=text]#a.b",
        "xpath=(//form[@id='a' and contains(text(), \"b\")]/div[2]//input[last()])[1]",
        "getByRole('button', { name: /P\\u{61}y/, exact: true }).filter({ hasText: `a\\x41` }).nth(2)",
    ];
    crate::base::fuzz::never_panics(&samples, |text| {
        let Ok(locator) = typed_locator(text) else { return };
        page.find(&locator, &[]).ok();
        locator.calls(Style::default());
        locator.hint(None);
    });
}

#[test]
fn an_element_is_told_from_its_namesakes_by_its_own_row_alone() {
    for html in [
        "<ul><li>Tea <button>Drop</button><li>Pot <button it>Drop</button><li>Cup <button>Drop</button></ul>",
        "<ul><li data-testid=row>Tea<li it data-testid=row>Pot<li data-testid=row>Cup</ul>",
        "<p><b>Tea</b><button>Drop</button><b>Pot</b><button it>Drop</button><b>Cup</b><button>Drop</button>",
        "<ul><li><button>Tea</button><input type=radio><li><button>Pot</button><input it type=radio></ul>",
    ] {
        let page = page(html);
        assert_eq!(page.words_of_row(page.only(&Locator::parse("[it]")).unwrap()), "Pot", "{html}");
    }
}
