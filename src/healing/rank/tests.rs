//! Tests which element the ranking proposes.

use super::*;
use crate::healing::fingerprints::Fingerprint;
use crate::healing::locator::Locator;
use crate::healing::page::{Page, Snapshot};

fn page(html: &str) -> Page {
    Page::new(Snapshot::of_html(html)).unwrap()
}

/// Returns the `data-is` of the element that is proposed, or the verdict.
fn outcome(ranking: &Ranking, page: &Page) -> String {
    match ranking.proposal() {
        Some(index) => page.node(page.candidates(&[]).nodes[index]).get("data-is").into(),
        None => format!("{:?}", ranking.verdict).to_lowercase(),
    }
}

/// The old page's element is marked `data-it`.
fn healed(old: &str, new: &str) -> String {
    let old = page(old);
    let new = page(new);
    let Fingerprint { element, rivals, .. } =
        Fingerprint::of(&old, old.only(&Locator::parse("[data-it]")).unwrap());
    outcome(&rank(&element, &rivals, &new.candidates(&[]).elements), &new)
}

fn guessed(selector: &str, intent: Option<&str>, html: &str) -> String {
    let page = page(html);
    let hint = Locator::parse(selector).hint(intent);
    outcome(&rank_by_hint(&hint, &page.candidates(&[]).elements), &page)
}

#[test]
fn the_shipped_weights_name_every_signal_and_keep_its_sign() {
    let file = include_str!("../../../assets/healing/weights.json");
    let fitted: BTreeMap<Signal, f32> = serde_json::from_str(file).unwrap();
    assert_eq!(Vec::from_iter(fitted.keys().copied()), Signal::ALL);
    assert!(fitted.iter().all(|(signal, weight)| weight * signal.prior() >= 0.0));
}

#[test]
fn what_the_public_data_lacks_decides_between_look_alikes() {
    for (old, new) in [
        (
            "<button data-it data-testid=pay>Pay</button><button>Back</button>",
            "<button>Pay later</button><div><a href=/p data-is=it data-testid=pay>Order</a></div>",
        ),
        (
            "<button data-it aria-label=Close class=a></button><button aria-label=Help class=a></button>",
            "<button aria-label=Help class=b></button><button data-is=it aria-label=Close class=b></button>",
        ),
        (
            "<form><input data-it id=a type=email><input id=b type=tel></form>",
            "<form><input id=x type=tel><input data-is=it id=y type=email></form>",
        ),
        (
            "<label>Town <input data-it id=f1></label><label>Street <input id=f2></label>",
            "<label for=q>Street</label><input id=q><label for=r>Town</label><input data-is=it id=r>",
        ),
        (
            "<div data-it role=tab class=t>Orders</div>",
            "<h2>Orders</h2><div data-is=it role=tab class=u>Orders</div>",
        ),
    ] {
        assert_eq!(healed(old, new), "it", "{new}");
    }
}

#[test]
fn a_removed_control_is_gone_although_its_neighbour_has_taken_its_place() {
    for (old, new) in [
        (
            "<p><button data-it class=btn>Delete</button><button class=btn>Archive</button></p>",
            "<p><button class=btn>Archive</button></p>",
        ),
        (
            "<p><button data-it class=btn>Save</button><button class=btn>Save as draft</button></p>",
            "<p><button class=btn>Save as draft</button></p>",
        ),
        (
            "<p>Account <button id=e>Edit</button><button data-it id=delete-btn class=btn>Delete</button>",
            "<p>Account <button id=e>Edit</button><button id=export-btn class=btn>Export</button>",
        ),
        (
            "<ul><li>Ann <button data-it>Remove</button><li>Bob <button>Remove</button></ul>",
            "<ul><li>Bob <button>Remove</button></ul>",
        ),
        (
            "<form><input data-it name=first_name placeholder='First name'><input name=last_name placeholder='Last name'></form>",
            "<form><input name=last_name placeholder='Last name'></form>",
        ),
        (
            "<p><button data-it id=pay class=btn>Pay</button></p>",
            "<p><button class=btn>Cancel</button></p>",
        ),
    ] {
        assert_eq!(healed(old, new), "gone", "{old}");
    }
}

#[test]
fn a_repeated_control_follows_its_row_and_true_twins_are_ambiguous() {
    let old = "<ul><li>Ann <button data-it>Remove</button><li>Bob <button>Remove</button></ul>";
    let new = "<ul><li>Bob <button>Remove</button><li>Ann <button data-is=it>Remove</button></ul>";
    assert_eq!(healed(old, new), "it");
    let twins = "<div><p><button>Save</button></p><p><button>Save</button></p></div>";
    assert_eq!(healed("<button data-it>Save</button>", twins), "ambiguous");
}

#[test]
fn a_password_field_becomes_nothing_else() {
    let new = "<a id=password href=/reset>Password</a><input id=password2 placeholder=Password>";
    assert_eq!(
        healed("<input data-it id=password type=password placeholder=Password>", new),
        "gone"
    );
    assert_eq!(guessed("#password", Some("the password field"), new), "gone");
}

#[test]
fn without_a_fingerprint_each_strategy_finds_its_element() {
    let html = "<input data-is=attribute name=billingZipCode><input data-is=type type=password>
        <button data-is=role>Continue</button><a href=/c>Continue</a>
        <label>Company name <input data-is=label></label><a data-is=text href=/t>Terms of sale</a>
        <button>Edit</button><button>Edit</button>";
    for (selector, intent, expected) in [
        ("#billing-zip-code", None, "attribute"),
        ("#pwd", None, "type"),
        ("button.continue", None, "role"),
        ("#f17", Some("the company name field"), "label"),
        ("text=Terms of Sale.", None, "text"),
        ("#edit-btn", None, "ambiguous"),
        ("#delete-account", Some("the button that deletes the account"), "gone"),
        ("#shipping-zip-code", None, "gone"),
    ] {
        assert_eq!(guessed(selector, intent, html), expected, "{selector}");
    }
}

#[test]
fn scores_are_probabilities_whatever_the_input() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut element = || {
        let mut pick = |all: &[&str]| random.choice(all).unwrap().to_string();
        let tag = pick(&["a", "input", ""]);
        let text = pick(&["", "é", "Save", "→"]);
        let xpath = pick(&["", "/a[1]", "/a[1]/b[2]", "///"]);
        let [x, y, width, height] =
            [(); 4].map(|()| random.choice([0.0, -5.0, 40.0, f32::MAX, f32::MIN]).unwrap());
        Element { tag, text, xpath, x, y, width, height, ..Element::default() }
    };
    for size in 0..40 {
        let [targets, candidates] =
            [3, size].map(|count| Vec::from_iter((0..count).map(|_| element())));
        for Ranking { ranking, confidence, .. } in rank_all(&targets, &candidates) {
            assert!((0.0..=1.0).contains(&confidence));
            assert!(ranking.is_sorted_by(|a, b| a.score >= b.score));
            assert!(ranking.iter().map(|ranked| ranked.score).sum::<f32>() <= 1.001);
        }
    }
}
