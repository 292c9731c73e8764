//! Says why the element that looks most like the old one must not stand in for it. The ranking
//! weighs likeness, and "Delete account" is very like "Export account".

use std::collections::BTreeSet;

use lazy_regex::regex;
use serde::{Deserialize, Serialize};

use super::element::{Element, Kind};
use super::locator::{Locator, Step};
use super::rank::Verdict;

/// Each line means one thing, which an element does not come to mean by a redesign.
const MEANINGS: [&str; 7] = [
    "delete remove erase destroy discard trash drop clear wipe",
    "cancel abort dismiss close",
    "reject decline deny refuse",
    "disable deactivate suspend block revoke unsubscribe unfollow",
    "logout signout",
    "reset revert undo",
    "error failed failure invalid declined denied rejected expired unavailable",
];
/// Shorter numbers count things, or tell versions apart.
const RECORD_DIGITS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Objection {
    AsksForState,
    OtherRecord,
    OtherMeaning,
    OtherNames,
}

impl Objection {
    pub fn verdict(self) -> Verdict {
        match self {
            Self::OtherRecord | Self::OtherMeaning => Verdict::Gone,
            Self::AsksForState | Self::OtherNames => Verdict::Ambiguous,
        }
    }

    pub fn explanation(self) -> &'static str {
        match self {
            Self::AsksForState => {
                "Not healed: the locator asks for a state, and its absence may be the bug."
            }
            Self::OtherRecord => "Gone: the most similar element has another number.",
            Self::OtherMeaning => "Gone: the most similar element means something else.",
            Self::OtherNames => {
                "Ambiguous: the most similar control has another name, in the code and on the page."
            }
        }
    }

    /// `old` is the fingerprint, if there is one.
    pub fn against(locator: &Locator, old: Option<&Element>, new: &Element) -> Option<Self> {
        let sought = words(&[&locator.hint(None).selector]);
        let was = &sought | &old.map(own_words).unwrap_or_default();
        let is = own_words(new);
        let means =
            |words: &Words, meaning: &str| meaning.split(' ').any(|word| words.contains(word));
        if asks_for_state(locator) {
            Some(Self::AsksForState)
        } else if is_other_record(&sought, old, new) {
            Some(Self::OtherRecord)
        } else if MEANINGS.iter().any(|meaning| means(&is, meaning) && !means(&was, meaning)) {
            Some(Self::OtherMeaning)
        } else {
            old.filter(|old| is_renamed_twice(old, new)).map(|_| Self::OtherNames)
        }
    }
}

type Words = BTreeSet<String>;

fn in_order(text: &str) -> impl Iterator<Item = String> {
    let word = regex!(r"(?i:(?:log|sign)[ _-]?out)|[A-Z]?[a-z]+|[A-Z]+|\d+|[^\W_]+");
    let found = word.find_iter(text);
    found.map(|word| word.as_str().to_lowercase().replace([' ', '_', '-'], ""))
}

fn words(texts: &[&str]) -> Words {
    texts.iter().flat_map(|text| in_order(text)).collect()
}

fn is_number(word: &str) -> bool {
    word.chars().all(char::is_numeric)
}

fn code_names(element: &Element) -> Words {
    words(&[&element.id, &element.test_id, &element.name])
}

/// A container's text is its content, which changes; its first words are its own.
fn own_words(element: &Element) -> Words {
    let said = in_order(element.caption()).take(6).chain(in_order(&element.aria_label));
    code_names(element).into_iter().chain(said).collect()
}

fn asks_for_state(locator: &Locator) -> bool {
    let state = regex!(
        r"(?x)
        (?: (?: : | \[\s*(?:aria-|data-)? | \.(?:[\w-]+--|is-|has-)? )
            (?:checked|disabled|enabled|selected|pressed|expanded|invalid|valid|open|active)
          | :(?:focus|empty)
          | \[\s*(?:aria-|data-)?(?:current|busy|state)
          | \.(?:[\w-]+--|is-|has-)?(?:current|collapsed|completed|done|loading|error|success)
        )
        (?:[^\w-]|$)"
    );
    let is_state = |text: &str| state.is_match(text);

    // What is quoted is a name, such as "report.open".
    let unquoted = |text: &str| Vec::from_iter(text.split(['"', '\'']).step_by(2)).join(" ");
    locator.0.iter().any(|step| match step {
        Step::Css(text) | Step::Other(text) => is_state(&unquoted(text)),
        Step::XPath(path) => is_state(&unquoted(path).replace('@', "")),
        _ => false,
    })
}

/// The test names a number that the old element showed or was tagged with, and the new one has
/// another. A generated id, such as `ember482`, is neither shown nor a test id.
fn is_other_record(sought: &Words, old: Option<&Element>, new: &Element) -> bool {
    let numbers = |texts: &[&str]| -> Words {
        words(texts).into_iter().filter(|word| is_number(word)).collect()
    };
    let long = |numbers: Words| -> Words {
        numbers.into_iter().filter(|number| number.len() >= RECORD_DIGITS).collect()
    };
    let known = match old {
        Some(old) => {
            &numbers(&[old.caption(), &old.neighbour_text, &old.href])
                | &long(numbers(&[&old.test_id]))
        }
        None => long(sought.iter().filter(|word| is_number(word)).cloned().collect()),
    };
    let now = numbers(&[new.caption(), &new.neighbour_text, &new.href, &new.test_id]);
    let is_lost = |number: &String| !now.contains(number) && !code_names(new).contains(number);
    !now.is_empty() && sought.intersection(&known).any(is_lost)
}

/// Says whether a button has lost its first word, which is its verb, and its name in the code too.
fn is_renamed_twice(old: &Element, new: &Element) -> bool {
    let was = code_names(old);
    let is = code_names(new);
    let has_verb = |of: &Element, other: &Element| {
        in_order(of.caption()).next().is_none_or(|verb| own_words(other).contains(&verb))
    };
    old.kind() == Kind::Button
        && !(was.is_empty() || is.is_empty())
        && was.is_disjoint(&is)
        && !has_verb(old, new)
        && !has_verb(new, old)
}

/// Says whether a message now says something else, numbers aside.
pub fn is_reworded(old: &Element, new: &Element) -> bool {
    let said = |element: &Element| {
        Vec::from_iter(in_order(element.caption()).filter(|word| !is_number(word)))
    };
    !old.kind().is_control() && said(old) != said(new)
}

#[cfg(test)]
mod tests {
    use super::Objection::*;
    use super::*;

    fn button(id: &str, text: &str) -> Element {
        Element { tag: "button".into(), id: id.into(), text: text.into(), ..Element::default() }
    }

    fn against(selector: &str, old: &Element, new: &Element) -> Option<Objection> {
        Objection::against(&Locator::parse(selector), Some(old), new)
    }

    #[test]
    fn a_similar_control_with_another_meaning_is_not_the_old_one() {
        for ((old_id, old_text), (new_id, new_text), expected) in [
            (("export", "Export account"), ("delete", "Delete account"), Some(OtherMeaning)),
            (("", "Log in"), ("", "Log out"), Some(OtherMeaning)),
            (("paymentSuccess", "Paid"), ("paymentError", "Not paid"), Some(OtherMeaning)),
            (("export", "Export account"), ("share", "Share account"), Some(OtherNames)),
            (("remove", "Remove"), ("trash", "Delete"), Some(OtherNames)),
            (("remove", "Remove"), ("", "Delete"), None),
            (("close", "×"), ("", "Close"), None),
            (("pay", "Pay now"), ("checkout-submit", "Pay"), None),
            (("submit", "Send"), ("submit-form", "Continue"), None),
            (("add", "Add to cart"), ("basket", "Add to basket"), None),
        ] {
            let old = button(old_id, old_text);
            let new = button(new_id, new_text);
            assert_eq!(against("button", &old, &new), expected, "{}", new.text);
        }
    }

    #[test]
    fn another_record_is_not_the_old_one_but_a_generated_id_may_change() {
        let row =
            |test_id: &str, text: &str| Element { test_id: test_id.into(), ..button("", text) };
        let selector = "data-testid=order-1002";
        let old = row("order-1002", "Open");
        assert_eq!(against(selector, &old, &row("order-1003", "Open")), Some(OtherRecord));
        assert_eq!(against(selector, &old, &row("row-1002", "Open")), None);
        assert_eq!(against(selector, &old, &row("", "Open")), None);
        let old = button("", "Table 7");
        let new = button("", "Table 8");
        assert_eq!(against("text=Table 7", &old, &new), Some(OtherRecord));
        let old = button("ember482", "Cart (2)");
        let new = button("ember517", "Cart (3)");
        assert_eq!(against("#ember482", &old, &new), None);
    }

    #[test]
    fn a_state_is_never_healed_away() {
        let is_state = |selector| asks_for_state(&Locator::parse(selector));
        for selector in [
            "#save:disabled",
            ".tab.active",
            ".tab--selected a",
            "li.is-open",
            "[aria-expanded=true]",
            "//input[@checked]",
            "internal:role=checkbox[checked=true][name=\"News\"i]",
        ] {
            assert!(is_state(selector), "{selector}");
        }
        for selector in [".open-cart", "#active", "a:visible", "[href='a.open']", "[data-states]"] {
            assert!(!is_state(selector), "{selector}");
        }
    }
}
